//! Each mention reaches each of its readers once.

use crate::tree::eventually;
use crate::{
    support::room::{append, chatter, entry, mentions},
    tree::TestTree,
};

#[test]
fn a_mention_reaches_whom_it_names_once() {
    let tree = TestTree::team();
    for text in ["@eve look", "@evelyn not you", "@all lunch"] {
        tree.ok(&format!("room post design '{text}' --as carl"));
    }
    assert_eq!(mentions(&tree, "eve"), ["@eve look", "@all lunch"]);
    assert_eq!(mentions(&tree, "otto"), ["@all lunch"]);
    for agent in ["eve", "otto", "carl"] {
        assert!(mentions(&tree, agent).is_empty(), "{agent}");
    }
}

#[test]
fn only_what_was_shown_counts_as_read() {
    let tree = TestTree::team();
    for n in 1..=3 {
        tree.ok(&format!("room post design '@eve {n}'"));
    }
    tree.ok("room read design --limit 1 --as eve");
    assert!(tree.ok("room mentions --limit 1 --as eve").contains("… 1 more"));
    assert_eq!(mentions(&tree, "eve"), ["@eve 2"]);
}

#[test]
fn a_mention_survives_the_archive_and_is_not_repeated_by_it() {
    let tree = TestTree::team();
    tree.ok("room post design '@all early'");
    assert_eq!(mentions(&tree, "eve"), ["@all early"]);
    append(&tree, "rooms/design.md", &chatter("carl", 2..=300));
    tree.ok("room post design last --as carl");
    assert!(!tree.read("rooms/design.md").contains("early"));
    assert!(mentions(&tree, "eve").is_empty());
    assert_eq!(mentions(&tree, "rita"), ["@all early"]);
    assert!(mentions(&tree, "rita").is_empty());
}

#[test]
fn a_mention_that_arrives_in_an_archive_already_looked_through_is_found() {
    let tree = TestTree::team();
    append(&tree, "rooms/design.md", &chatter("carl", 1..=300));
    tree.ok("room post design last --as carl");
    eventually("the archive is noted as clear", || {
        mentions(&tree, "eve").is_empty() && tree.path(".local/cursors").exists()
    });
    tree.write("archive/rooms/design/000002-000002.md", entry(2, "rita", 0, "@eve from afar"));
    assert_eq!(mentions(&tree, "eve"), ["@eve from afar"]);
}
