//! Personal notes, and tags.

use crate::tree::{Ran, TestTree};

fn with_origin(tree: TestTree, url: &str) -> TestTree {
    tree.git("init -q");
    tree.git(&format!("remote add origin {url}"));
    tree
}

/// Runs `line` in `other`, as the user of `tree`.
fn as_same_user(tree: &TestTree, other: &TestTree, line: &str) -> Ran {
    Ran::of(tree.command(line).current_dir(&other.project))
}

#[test]
fn a_personal_note_is_in_no_tree_and_is_found_from_every_clone_of_that_repository() {
    let tree = with_origin(TestTree::team(), "git@example.com:team/shop.git");
    let before = tree.files();
    tree.ok("memory add gotchas 'Staging needs the VPN' --personal --as carl");
    assert_eq!(tree.files(), before);
    tree.prints("search vpn", &["Staging needs the VPN"]);

    for clone in [TestTree::new(), TestTree::empty()] {
        let clone = with_origin(clone, "https://example.com/Team/shop");
        assert!(as_same_user(&tree, &clone, "search vpn").ok().contains("Staging"));
        assert!(
            as_same_user(&tree, &clone, "memory show gotchas --personal").ok().contains("Staging")
        );
    }
    let other = with_origin(TestTree::new(), "git@example.com:team/other.git");
    assert!(!as_same_user(&tree, &other, "search vpn").ok().contains("Staging"));
}

#[test]
fn only_the_human_shares_a_topic_and_sharing_again_adds_only_what_is_new() {
    let tree = with_origin(TestTree::team(), "git@example.com:team/shop.git");
    tree.ok("memory add gotchas First --personal --tag ops");
    tree.refused("memory share gotchas --as chief", "only the human");
    tree.ok("memory share gotchas");
    tree.ok("memory add gotchas Second --personal");
    let shared = tree.json("memory share gotchas");
    assert_eq!(shared["tags"][0], "ops");
    let text = tree.read("memory/gotchas.md");
    assert_eq!([text.matches("First").count(), text.matches("Second").count()], [1, 1]);
}

#[test]
fn tags_are_searched_and_narrow_a_search() {
    let tree = TestTree::new();
    tree.ok("memory add deploys 'Use the blue slot' --tag '#Ops' --tag release");
    tree.ok("memory add deploys 'Never on Friday' --tag ops");
    tree.ok("memory add colours 'The logo is blue' --tag opsec");
    assert_eq!(tree.json("memory show deploys")["tags"], serde_json::json!(["ops", "release"]));
    for line in ["search release", "search blue --tag OPS", "search --tag ops"] {
        assert_eq!(tree.column(line, "path"), ["memory/deploys.md"], "{line}");
    }
}

#[test]
fn bad_tags_low_roles_and_a_missing_origin_change_nothing() {
    TestTree::team().refuses_all(&[
        ("memory add a b --tag 'two words'", "a tag"),
        ("memory add a b --personal --as eve", "L2"),
        ("memory add a b --personal", "origin"),
        ("memory show a --personal", "no personal notes"),
    ]);
}
