//! Two machines that wrote while apart, brought together by the git carrier.

use crate::{
    support::room::{append, chatter, entry, mentions, numbers},
    tree::TestTree,
};

struct Pair {
    a: TestTree,
    b: TestTree,
}

impl Pair {
    fn new() -> Self {
        let (a, b) = (TestTree::team(), TestTree::empty());
        a.git("init --bare ../remote");
        a.ok("room post design start --as chief");
        let remote = a.project.with_file_name("remote");
        for tree in [&a, &b] {
            tree.ok(&format!("git init --remote '{}'", remote.display()));
            tree.ok("git sync");
        }
        Self { a, b }
    }

    fn meet(&self) {
        for tree in [&self.a, &self.b, &self.a] {
            tree.ok("git sync");
        }
        assert_eq!(self.a.json("room read design"), self.b.json("room read design"));
        assert_eq!(self.a.json("conflict list"), serde_json::json!([]));
    }
}

#[test]
fn an_earlier_entry_that_sync_inserts_reaches_its_reader_once() {
    let pair = Pair::new();
    let Pair { a, b } = &pair;
    b.ok("room post design '@eve first' --as carl");
    a.ok("room post design '@eve second' --as rita");
    a.ok("room post design third --as eve");
    assert_eq!(mentions(a, "eve"), ["@eve second"]);
    for tree in [a, b] {
        tree.ok("room post new hello --as chief");
    }
    pair.meet();
    assert_eq!(
        a.column("room read design", "text"),
        ["start", "@eve first", "@eve second", "third"]
    );
    assert_eq!(numbers(a, "room read design"), [1, 2, 2, 3]);
    assert_eq!(numbers(a, "room read new"), [1, 1]);
    assert_eq!(mentions(a, "eve"), ["@eve first"]);
    assert!(mentions(a, "eve").is_empty());
}

#[test]
fn rooms_that_both_machines_archived_keep_every_entry_once() {
    let pair = Pair::new();
    let Pair { a, b } = &pair;
    let room = "rooms/design.md";
    append(a, room, &(entry(2, "chief", 2, "@eve shared") + &chatter("chief", 3..=100)));
    pair.meet();
    assert_eq!(mentions(a, "eve"), ["@eve shared"]);
    append(a, room, &chatter("rita", 101..=400));
    append(b, room, &(entry(101, "carl", 0, "@eve buried") + &chatter("carl", 102..=250)));
    for tree in [a, b] {
        tree.ok("room post design end --as chief");
    }
    pair.meet();
    let mut wanted: Vec<u64> = (1..=401).chain(101..=251).collect();
    wanted.sort_unstable();
    assert_eq!(numbers(a, "room read design"), wanted);
    assert_eq!(numbers(b, "room read design --limit 100"), Vec::from_iter(302..=401));
    assert_eq!(mentions(a, "eve"), ["@eve buried"]);
    assert_eq!(b.json("room post design on")["n"], 402);
}

#[test]
fn uses_of_a_note_on_two_machines_add_up() {
    let pair = Pair::new();
    pair.a.ok("memory add deploy 'Use the script'");
    pair.meet();
    pair.a.ok("memory used deploy");
    pair.b.ok("memory used deploy");
    pair.meet();
    assert_eq!(pair.a.json("memory show deploy")["uses"], 2);
}
