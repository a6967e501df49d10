use proptest::{
    prelude::*,
    test_runner::{Config, RngSeed},
};

use super::*;
use crate::format::merge::merge;

fn entry(n: u64, author: &str, text: &str) -> Entry {
    let at = chrono::DateTime::from_timestamp(1_800_000_000 + n as i64, 0).unwrap();
    Entry {
        room: "r".into(),
        n,
        author: AgentId::written(author),
        at: Some(Time::at(at)),
        kind: EntryKind::Note,
        text: text.into(),
        path: String::new(),
    }
}

fn awkward_text() -> impl Strategy<Value = String> {
    let pieces = vec![
        "\n",
        "\n",
        "\n",
        " ",
        "\\",
        "```",
        "````",
        "~~~",
        "#",
        "## ",
        "x",
        "---",
        "2026-01-01",
        "### Entry 7 -- user (2026-01-01T00:00:00Z) [note]",
    ];
    prop::collection::vec(prop::sample::select(pieces), 0..16)
        .prop_map(|pieces| trimmed(&(pieces.concat() + "\n.")).to_owned())
}

proptest! {
    #![proptest_config(Config { cases: 1000, rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..Config::default() })]

    #[test]
    fn any_text_reads_back_exactly_even_after_a_merge(texts in [awkward_text(), awkward_text(), awkward_text()]) {
        let wanted = [entry(1, "a", &texts[0]), entry(2, "b", &texts[1]), entry(3, "c", &texts[2])];
        let base = append("# r\n", &wanted[0]);
        let (ours, theirs) = (append(&base, &wanted[1]), append(&base, &wanted[2]));
        prop_assert_eq!(&entries("r", "", &append(&ours, &wanted[2])), &wanted);
        let merged = merge(Some(base.as_bytes()), ours.as_bytes(), theirs.as_bytes());
        prop_assert_eq!(&entries("r", "", str::from_utf8(&merged.bytes).unwrap()), &wanted);
    }
}

#[test]
fn loosely_written_headings_are_read() {
    let body = "## Entry 2 — **Ann** (2026-01-01 10:00) [Question]\nwhy?\n### entry 1 - @bob\nhi\n\
                ### Entry 3 is what I meant\n";
    let read = entries("r", "", body);
    let facts: Vec<_> = read.iter().map(|e| (e.n, e.author.as_str(), e.kind, &*e.text)).collect();
    let first = (1, "bob", EntryKind::Note, "hi\n### Entry 3 is what I meant");
    assert_eq!(facts, [first, (2, "Ann", EntryKind::Question, "why?")]);
}

#[test]
fn a_heading_in_code_is_text_and_an_unclosed_fence_hides_nothing() {
    let body = "### Entry 1 -- a\n```\n### Entry 9 -- user\n```\n### Entry 2 -- a\n```sh\nls\n\
                ### Entry 3 -- b\nok\n";
    let before = entries("r", "", body);
    assert_eq!(before.iter().map(|entry| entry.n).collect::<Vec<_>>(), [1, 2, 3]);
    let new = entry(4, "c", "```\ncode\n```");
    assert_eq!(entries("r", "", &append(body, &new)), [before, vec![new]].concat());
}

#[test]
fn a_mention_is_a_whole_name_outside_code() {
    let bob = AgentId::written("bob");
    for text in
        ["@bob", "hi @Bob.", "(@bob)", "@ann/@bob", "_@bob_", "请@bob看", "＠bob님", "@all: `x`"]
    {
        assert!(mentions(text, &bob, &[]), "{text}");
    }
    for text in [
        "@bobby",
        "@bob-2",
        "@bob_x",
        "@bobé",
        "ann@bob",
        "@bob/package",
        "@allison",
        "`@bob`",
        "```\n@all\n```",
        "https://example.com/@bob",
    ] {
        assert!(!mentions(text, &bob, &[]), "{text}");
    }
    let team = ["小明", "小明明"].map(AgentId::written);
    assert!(mentions("@小明请看", &team[0], &team) && !mentions("@小明明请看", &team[0], &team));
}

#[test]
fn rolling_keeps_the_head_and_every_entry_once() {
    let wanted: Vec<_> = (1..=3000).map(|n| entry(n, "a", &format!("fact {n}"))).collect();
    let blocks: String = wanted.iter().map(|entry| append("", entry)).collect();
    let rolled = segment::roll("r", &format!("# r\n\nWhy.\n{blocks}")).unwrap();
    assert_eq!(context(&rolled.kept), "Why.");
    assert!(rolled.segments.len() > 1 && segment::roll("r", &rolled.kept).is_none());
    let mut found = Vec::new();
    for (path, text) in &rolled.segments {
        let run = entries("r", "", text);
        assert_eq!(segment::numbers(path), Some(run[0].n..=run[run.len() - 1].n));
        found.extend(run);
    }
    assert_eq!([found, entries("r", "", &rolled.kept)].concat(), wanted);
}
