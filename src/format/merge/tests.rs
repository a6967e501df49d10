use proptest::{prelude::*, test_runner::RngSeed};

use super::*;
use crate::format::markdown;

fn run(base: &str, a: &str, b: &str) -> (String, Vec<Collision>) {
    let base = Some(base.as_bytes()).filter(|base| !base.is_empty());
    laws::merging(base, a.as_bytes(), b.as_bytes());
    let merged = merge(base, a.as_bytes(), b.as_bytes());
    (String::from_utf8(merged.bytes).unwrap(), merged.collisions)
}

#[track_caller]
fn clean(base: &str, a: &str, b: &str) -> String {
    let (text, collisions) = run(base, a, b);
    assert_eq!(collisions, [], "{text}");
    text
}

/// Merges frontmatter given as `key: value; key: value`, and names the places that collide.
fn fields(base: &str, a: &str, b: &str) -> (String, Vec<String>) {
    let file = |fields: &str| format!("---\n{}\n---\n", fields.replace("; ", "\n"));
    let (text, collisions) = run(&file(base), &file(a), &file(b));
    (
        text.replace("---\n", "").trim().replace('\n', "; "),
        collisions.into_iter().map(|c| c.place.name().to_owned()).collect(),
    )
}

#[test]
fn frontmatter_merges_by_key_without_needless_collisions() {
    for [base, a, b, expected] in [
        ["a: 1; b: 1; c: 1", "a: 2; b: 1", "a: 1; b: 2; c: 1", "a: 2; b: 2"],
        ["a: 1; b: 1", "b: 1", "a: 2; b: 1", "b: 1; a: 2"],
        ["status: unread", "status: read", "status: done", "status: done"],
        ["status: new", "status: open", "status: resolved", "status: resolved"],
        ["status: DRAFT", "status: in progress", "status: IN_PROGRESS", "status: in progress"],
        ["status: DRAFT", "status: draft", "status: BLOCKED", "status: BLOCKED"],
        ["version: 3; a: 1", "version: 5; a: 1", "version: 3; a: 2", "version: 6; a: 2"],
        ["uses: 2; a: 1", "uses: 3; a: 1", "uses: 3; a: 2", "uses: 4; a: 2"],
        ["tags: [a, b]", "tags: a, b, c", "tags: [b, d]", "tags: [b, c, d]"],
        ["a: 1 # old", "a: 1 # new", "# why; a: 2 # old", "a: 2 # old; # new; # why"],
        [
            "last_updated_by: a; last_updated_at: 2026-01-01",
            "last_updated_by: z; last_updated_at: 2026-01-02T09:00+08:00",
            "last_updated_by: a; last_updated_at: 2026-01-02T02:00Z",
            "last_updated_by: a; last_updated_at: 2026-01-02T02:00Z",
        ],
        [
            "status: REVIEW; approvals: []",
            "status: REWORK; approvals: []",
            "status: REVIEW; approvals: [a]",
            "status: REWORK; approvals: []",
        ],
    ] {
        assert_eq!(fields(base, a, b), (expected.to_owned(), Vec::new()), "{a} with {b}");
    }
}

#[test]
fn a_list_of_ids_is_split_as_the_reader_splits_it() {
    let file = |ids: &str| format!("---\ndepends_on: {ids}\n---\n");
    assert_eq!(clean(&file("A; B"), &file("A; B; C"), &file("B D")), file("[B, C, D]"));
}

#[test]
fn a_formatters_padding_is_no_edit() {
    let table = |width: usize, rows: &[[&str; 2]]| {
        let dashes = "-".repeat(width.max(3));
        let line = |[a, b]: [&str; 2]| format!("| {a:width$} | {b:width$} |\n");
        let rows: String = rows.iter().copied().map(line).collect();
        line(["Job", "State"]) + &line([&dashes, &dashes]) + &rows
    };
    let base = table(0, &[["a", "open"], ["b", "open"], ["c", "open"]]);
    let first = table(6, &[["a", "done"], ["b", "open"], ["c", "open"], ["d", "new"]]);
    let second = table(9, &[["a", "open"], ["b", "late"], ["d", "new"], ["e", "new"]]);
    let merged: String = clean(&base, &first, &second).lines().map(markdown::unpadded).collect();
    assert_eq!(merged, table(0, &[["a", "done"], ["b", "late"], ["d", "new"], ["e", "new"]]));
    // One side's padding alone is kept.
    let padded = table(6, &[["a", "open"], ["b", "open"], ["c", "open"]]);
    assert_eq!(clean(&base, &padded, &format!("{base}\nnote\n")), format!("{padded}\nnote\n"));
}

#[test]
fn the_later_status_stands_with_its_assignee_and_approvals() {
    let done = "status: DONE; assignee: a; approvals: [c]";
    let merged = fields(
        "status: REVIEW; assignee: a; approvals: []",
        done,
        "status: REWORK; assignee: b; approvals: []",
    );
    assert_eq!(merged, (done.to_owned(), vec!["assignee".to_owned(), "status".to_owned()]));
}

#[test]
fn two_takers_of_one_task_collide() {
    let merged = fields(
        "status: DRAFT; assignee:",
        "status: ASSIGNED; assignee: a",
        "status: ASSIGNED; assignee: b",
    );
    assert_eq!(merged, ("status: ASSIGNED; assignee: b".to_owned(), vec!["assignee".to_owned()]));
}

#[test]
fn a_merge_is_stamped_anew() {
    let text = clean(
        "---\nrev: a\n---\none\n",
        "---\nrev: b\n---\none\ntwo\n",
        "---\nrev: a\n---\nzero\none\n",
    );
    let document = Document::parse(text.as_bytes()).unwrap();
    assert_eq!(
        (document.text("rev"), document.body()),
        (Some(&*document.revision()), "zero\none\ntwo\n")
    );
}

#[test]
fn bodies_merge_by_line_without_needless_collisions() {
    for [base, a, b, expected] in [
        ["one\ntwo\n", "first\ntwo\n", "one\nsecond\n", "first\nsecond\n"],
        [
            "- [ ] a\n- [ ] b\n",
            "- [x] a\n- [ ] b\n",
            "- [ ] a\n- [x] b\n- [ ] c\n",
            "- [x] a\n- [x] b\n- [ ] c\n",
        ],
        ["a\nold\n", "a\nnew\n", "a\nnew\nmore\n", "a\nnew\nmore\n"],
        ["a\nold\nz\n", "a\nz\n", "a\nnew\nz\n", "a\nnew\nz\n"],
        ["## A\n", "## A\n\n- y\n", "## A\n\n- x\n  more\n", "## A\n\n- x\n  more\n- y\n"],
        ["## A\n", "## A\n\n## B\nb\n", "## A\nz\n", "## A\nz\n\n## B\nb\n"],
        ["_(to do)_\n", "- b\n", "- a\n", "- a\n- b\n"],
        ["- m\n", "- n\n- m\n", "- m\n- n\n", "- n\n- m\n"],
        [
            "x\n",
            "x\n```\na\n}\n```\n",
            "x\n```\nb\n}\n```\n",
            "x\n```\nb\n}\n```\n```\na\n}\n```\n",
        ],
        ["x\n```\nlet a\nb\n```\n", "x\n", "x\n```\nlet a2\nb\n```\n", "x\n```\nlet a2\n```\n"],
        [
            "x\n## A\n|k|\n|-|\n|1|\n",
            "x\n",
            "x\n## A\n|k|\n|-|\n|1|\n|2|\n",
            "x\n## A\n|k|\n|-|\n|2|\n",
        ],
        [
            "|k|\n|-|\n|1|\n",
            "|k|\n|-|\n|1|\n\nafter\n",
            "|k|\n|-|\n|1|\n|2|\n",
            "|k|\n|-|\n|1|\n|2|\n\nafter\n",
        ],
        ["- one\n- b\n- c\n", "- b\n- c\n- one\n", "- one!\n- b\n- c\n", "- b\n- c\n- one!\n"],
        ["", "# T\n## A\na\n## B\n", "# T\n## A\n## B\nb\n", "# T\n## A\na\n## B\nb\n"],
    ] {
        assert_eq!(clean(base, a, b), expected, "{a:?} with {b:?}");
    }
}

#[test]
fn a_collision_keeps_one_whole_text_and_offers_the_other() {
    let file =
        |focus: &str, last: &str| format!("## Focus\n\n{focus}\n\n## Next\n{last}\n").into_bytes();
    let merged =
        merge(Some(&file("_(none)_", "x")), &file("Billing\nthen tax", "x"), &file("Search", "y"));
    assert_eq!(
        (merged.bytes, merged.other),
        (file("Search", "y"), Some(file("Billing\nthen tax", "y")))
    );
    assert_eq!(
        merged.collisions,
        [Collision {
            place: Place::Text("Focus".into()),
            kept: "Search".into(),
            other: "Billing\nthen tax".into()
        }]
    );
}

fn log(seconds: &[u32]) -> String {
    let rows: String =
        seconds.iter().map(|s| format!("| 2026-01-01T00:00:{s:02}Z | ada | ok |\n")).collect();
    format!("## Log\n\n| Time | Who | What |\n|---|---|---|\n{rows}")
}

fn memory(seconds: &[u32]) -> String {
    seconds
        .iter()
        .map(|s| format!("\n## 2026-01-01T00:00:{s:02}Z (ada)\n\n- ok\n- same\n"))
        .collect()
}

fn room(seconds: &[u32]) -> String {
    seconds
        .iter()
        .map(|s| format!("\n### Entry {} -- ada (2026-01-01T00:00:{s:02}Z) [say]\n\nyes\n", 60 - s))
        .collect()
}

#[test]
fn log_rows_are_joined_newest_first_and_removals_hold() {
    assert_eq!(clean(&log(&[2, 1]), &log(&[6, 3, 2]), &log(&[5, 4, 2, 1])), log(&[6, 5, 4, 3, 2]));
    assert_eq!(clean(&log(&[1]), &log(&[2]), &log(&[3])), log(&[3, 2]));
}

#[test]
fn entries_are_joined_whole_and_oldest_first() {
    for file in [memory, room] {
        assert_eq!(
            clean(&file(&[1, 2]), &file(&[2, 3, 6]), &file(&[1, 2, 4, 5])),
            file(&[2, 3, 4, 5, 6])
        );
        assert_eq!(clean("", &file(&[1, 3]), &file(&[1, 2])), file(&[1, 2, 3]));
    }
}

#[test]
fn edits_inside_one_entry_merge_by_line() {
    let base = memory(&[1]);
    let merged = clean(&base, &base.replace("ok", "good"), &format!("{base}- more\n"));
    assert_eq!(merged, base.replace("ok", "good") + "- more\n");
}

#[test]
fn a_side_that_cannot_be_read_loses_as_a_whole() {
    let merged = merge(Some(b"old\n"), b"\xff\x00\x01", b"new\n");
    assert_eq!(
        (&*merged.bytes, merged.other.as_deref()),
        (&b"new\n"[..], Some(&b"\xff\x00\x01"[..]))
    );
    assert_eq!(merged.collisions[0].place, Place::Whole);
}

#[test]
fn a_result_beyond_the_limits_is_a_whole_file_collision() {
    let big = |key: &str| format!("---\n{key}: {}\n---\n", "x".repeat(40_000));
    assert_eq!(run("", &big("a"), &big("b")).1[0].place, Place::Whole);
}

#[test]
fn scattered_edits_to_a_long_repetitive_text_all_stand() {
    let file = |edited: &[usize]| -> String {
        let line = |n: usize| {
            if edited.contains(&(n % 500)) { format!("new {n}\n") } else { format!("{}\n", n % 7) }
        };
        (0..5000).map(|n| if n % 100 == 50 { format!("## {n}\n") } else { line(n) }).collect()
    };
    assert!(clean(&file(&[]), &file(&[3]), &file(&[4, 260])) == file(&[3, 4, 260]));
}

#[test]
fn distance_counts_lines_but_not_blanks_or_the_stamp() {
    let (old, new) = ("rev: 1\na\na\nb\n", "rev: 2\n\na\nb\nc\nd\n");
    assert_eq!((distance(old, new), dropped(old, new), dropped(new, old)), (3, 1, 2));
}

fn edited(base: &[&'static str], edits: &[(usize, usize, &'static str)]) -> String {
    let mut lines = base.to_vec();
    for &(at, removed, line) in edits {
        let at = at % (lines.len() + 1);
        lines.splice(at..lines.len().min(at + removed), Some(line).filter(|line| *line != "-"));
    }
    lines.iter().flat_map(|line| [line, "\n"]).collect()
}

fn line() -> impl Strategy<Value = &'static str> + Clone {
    const LINES: &str = ";;-;-;## A;## B;### C;## 2026-01-01 (a);## 2026-01-02 (b);```;| h |\n|---|;| 1 | a |;| 1 | b |;\
        | 2026-01-01 | a |;- [ ] one;- [x] one;- two;  more;some words;some more words;other;---;id: 1;status: DONE";
    prop::sample::select(LINES.split(';').collect::<Vec<_>>())
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, cases: 500, ..ProptestConfig::default() })]

    #[test]
    fn a_merge_is_symmetric_and_keeps_every_added_line(
        base in prop::collection::vec(line(), 0..10),
        a in prop::collection::vec((0..12usize, 0..3usize, line()), 1..5),
        b in prop::collection::vec((0..12usize, 0..3usize, line()), 1..5),
    ) {
        run(&edited(&base, &[]), &edited(&base, &a), &edited(&base, &b));
    }

    #[test]
    fn replicas_that_merge_in_any_order_hold_each_record_once(owners in prop::collection::vec(1..8u32, 1..10)) {
        let newest_first = |seconds: &[u32]| log(&seconds.iter().rev().copied().collect::<Vec<_>>());
        for file in [memory, room, newest_first] {
            let of = |mask: u32| {
                let owned = (1..).zip(&owners).filter(|(_, owner)| *owner & mask != 0).map(|(second, _)| second);
                file(&[0].into_iter().chain(owned).collect::<Vec<_>>())
            };
            let (base, all) = (of(0), of(7));
            let (left, right) = (clean(&base, &of(1), &of(2)), clean(&base, &of(2), &of(4)));
            prop_assert_eq!(&clean(&of(2), &left, &right), &all);
            prop_assert_eq!(&clean(&base, &left, &right), &all);
            prop_assert_eq!(&clean(&base, &all, &of(1)), &all);
        }
    }
}
