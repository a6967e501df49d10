use proptest::{prelude::*, test_runner::RngSeed};

use super::*;

const TIGHT: &str = "# T-1: Fix *it* #\n## Checks\n- [x] one\n  - [ ] two\n```\n## no\n- [ ] no\n```\n## Log\n_(rows)_\n| a | b |\n|---|---|\n| 1 | 2 |\nprose\n### Deep\nend";

#[test]
fn sections_nest_and_skip_fenced_headings() {
    let found = sections(TIGHT);
    let titles: Vec<_> = found.iter().map(|section| (section.level, &*section.title)).collect();
    assert_eq!(titles, [(1, "T-1: Fix *it*"), (2, "Checks"), (2, "Log"), (3, "Deep")]);
    assert_eq!(
        &TIGHT[found[1].content.clone()],
        "- [x] one\n  - [ ] two\n```\n## no\n- [ ] no\n```\n"
    );
    assert_eq!(found[2].range.end, TIGHT.len());
}

#[test]
fn the_first_heading_is_verbatim() {
    assert_eq!(first_heading(TIGHT).unwrap(), "T-1: Fix *it* #");
    assert_eq!(first_heading("```\n# no\n```\n## no\n# C #\n").unwrap(), "C #");
    assert_eq!(first_heading("## no\n"), None);
}

#[test]
fn blocks_need_no_blank_lines_between_them() {
    use BlockKind::*;
    let found = blocks(TIGHT);
    let kinds: Vec<_> = found.iter().map(|block| block.kind).collect();
    assert_eq!(
        kinds,
        [
            Heading, Heading, Item, Other, Heading, Paragraph, TableHead, TableRow, Paragraph,
            Heading, Paragraph
        ]
    );
    assert_eq!(&TIGHT[found[2].range.clone()], "- [x] one\n  - [ ] two\n");
    assert_eq!(&TIGHT[found[6].range.clone()], "| a | b |\n|---|---|\n");
}

#[test]
fn checkboxes_are_found_outside_code() {
    let found: Vec<_> = checkboxes(TIGHT)
        .into_iter()
        .map(|c| (c.checked, &TIGHT[c.mark..=c.mark], c.text))
        .collect();
    assert_eq!(found, [(true, "x", "one".to_owned()), (false, " ", "two".to_owned())]);
}

#[test]
fn rows_stay_readable() {
    assert_eq!(row(&["C:\\dir", "a|b", "one\ntwo"]), "| C:\\dir | a\\|b | one<br>two |\n");
    assert_eq!(cells("a | b"), ["a", "b"]);
}

#[test]
fn embedded_text_changes_only_where_it_must() {
    assert_eq!(inert("### fine\n```\n# code\n```\n", 2), "### fine\n```\n# code\n```\n");
    assert_eq!(
        inert("## a\n\nb\n===\n\n<!-- c\n\n~~~~\nd", 2),
        "\\## a\n\nb\n\\===\n\n\\<!-- c\n\n~~~~\nd\n~~~~"
    );
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, cases: 500, ..ProptestConfig::default() })]

    #[test]
    fn any_text_is_covered_by_blocks_and_can_be_embedded(
        pieces in prop::collection::vec(prop::sample::select(&[
            "\n", "\n", "\n", " ", "  ", "# ", "## ", "- ", "[x] ", "```", "---", "|", "|-|", "\\", "<br>", "<!--", "<pre>", "> ", "a", "[a]: b",
        ][..]), 0..16),
    ) {
        laws::structure(&pieces.concat());
    }
}
