//! Roles, and who is taken to be acting.

use crate::tree::{Ran, TestTree};

fn in_claude(tree: &TestTree, session: &str, line: &str) -> Ran {
    Ran::of(tree.command(line).envs([("CLAUDECODE", "1"), ("CLAUDE_CODE_SESSION_ID", session)]))
}

#[test]
fn each_operation_is_refused_one_role_below_the_one_it_takes() {
    let tree = TestTree::team();
    let conflict = tree.field("conflict create --file a.rs --reason why", "id");
    let agents = ["otto", "eve", "carl", "rita", "chief"];
    for (level, line) in [
        (1, "inbox send --to user --title Hi".to_owned()),
        (1, "task create Mine".to_owned()),
        (1, "conflict create --file b.rs --reason why".to_owned()),
        (2, "memory add notes fact".to_owned()),
        (2, "memory compact".to_owned()),
        (2, "memory archive 2026-01-02 --content old".to_owned()),
        (3, "shard set focus Ship".to_owned()),
        (3, "task create Yours --assignee eve".to_owned()),
        (4, "badge issue newcomer --role L3".to_owned()),
        (4, "badge revoke newcomer".to_owned()),
        (4, format!("conflict resolve {conflict}")),
        (4, "doctor --fix".to_owned()),
    ] {
        let before = tree.files();
        tree.refused(&format!("{line} --as {}", agents[level - 1]), &format!("takes L{level}"));
        assert_eq!(tree.files(), before, "{line}");
        tree.ok(&format!("{line} --as {}", agents[level]));
    }
}

#[test]
fn only_the_human_makes_or_changes_an_l4() {
    let tree = TestTree::team();
    tree.refused("badge issue eve --role L4 --assigned-by chief", "only the human");
    tree.ok("badge issue rita --role L4");
    tree.refused("badge issue rita --role L1 --as chief", "only the human");
    tree.refused("badge revoke rita --as chief", "only the human");
}

#[test]
fn the_registry_keeps_the_standing_role_while_another_is_lent() {
    let tree = TestTree::team();
    let lent = tree.json("badge issue eve --role L3 --ttl 1h --scope 'src/**,docs/{a,b}.md'");
    assert_eq!(lent["scope"], serde_json::json!(["src/**", "docs/{a,b}.md"]));
    assert!(tree.read("MANIFEST.md").contains("| eve | Agent | Executor | L1 |"));
    tree.ok("badge check eve write_shard");
    tree.edit("BADGE-eve.md", lent["expires_at"].as_str().unwrap(), "2020-01-01T00:00:00Z");
    assert_eq!(tree.run("badge check eve write_shard").code, 1);
    assert_eq!(tree.field("badge show eve", "role"), "L1");
}

#[test]
fn a_role_lent_for_a_session_ends_when_the_next_begins() {
    let tree = TestTree::team();
    in_claude(&tree, "one", "handshake eve").ok();
    tree.ok("badge issue eve --role L3 --session");
    in_claude(&tree, "one", "handshake eve").ok();
    assert_eq!(tree.field("badge show eve", "role"), "L3");
    in_claude(&tree, "two", "handshake eve").ok();
    assert_eq!(tree.field("badge show eve", "role"), "L1");
}

#[test]
fn a_revoked_agent_can_do_nothing_until_it_gets_a_new_badge() {
    let tree = TestTree::team();
    tree.ok("badge revoke eve --as chief");
    for line in ["task list --as eve", "handshake eve", "inbox send --to eve --title Hi"] {
        tree.refused(line, "revoked");
    }
    assert!(
        !tree.read("MANIFEST.md").contains("| eve |") && !tree.ok("badge list").contains("eve")
    );
    tree.ok("badge issue eve --role L1");
    tree.ok("handshake eve");
}

#[test]
fn an_agent_tools_shell_is_never_the_human_and_never_another_agent() {
    let tree = TestTree::team();
    in_claude(&tree, "s", "task create Mine").refused("--as ID");
    in_claude(&tree, "s", "task create Mine --as user").refused("cannot act as the human");
    in_claude(&tree, "s", "task list").ok();
    in_claude(&tree, "s", "badge issue helper --role L1").ok();
    in_claude(&tree, "s", "handshake eve").ok();
    assert_eq!(in_claude(&tree, "s", "task create Mine --json").json()["created_by"], "eve");
    in_claude(&tree, "s", "task create Mine --as chief").refused("cannot act as chief");
    in_claude(&tree, "s", "badge issue eve --role L3").refused("takes L4");
}

#[test]
fn the_environment_names_the_actor_unless_a_flag_does() {
    let tree = TestTree::team();
    let creator =
        |line| Ran::of(tree.command(line).env("COLLAB_AGENT", "carl")).json()["created_by"].clone();
    assert_eq!(creator("task create A --json"), "carl");
    assert_eq!(creator("task create A --json --by EVE"), "eve");
}

#[test]
fn ids_may_be_cjk_but_never_paths_or_reserved_names() {
    let tree = TestTree::new();
    let before = tree.files();
    for id in ["../x", "a/b", r"'a\b'", "CON", "nul.txt", "user", "all", "''"] {
        assert_eq!(tree.run(&format!("badge issue {id} --role L1")).code, 1, "{id}");
    }
    tree.refused("memory add ../../x text", "cannot be used");
    assert_eq!(tree.files(), before);
    for id in ["审查员", "レビュー", "검토자"] {
        tree.ok(&format!("badge issue {id} --role L1"));
        tree.ok(&format!("inbox send --to {id} --title 你好"));
        assert!(tree.ok(&format!("handshake {id}")).contains("你好"));
    }
}

#[test]
fn a_chief_on_loan_to_a_lower_role_is_still_the_humans_to_change() {
    let tree = TestTree::team();
    tree.ok("badge issue eve --role L4");
    tree.ok("badge issue eve --role L1 --ttl 1h");
    tree.refused("badge issue eve --role L2 --as chief", "only the human");
}

#[test]
fn a_scope_that_could_not_be_enforced_is_refused() {
    let tree = TestTree::team();
    tree.refused("badge issue eve --role L1 --scope '../other/**'", "leads out of the project");
}

#[test]
fn a_new_role_keeps_the_columns_that_someone_added_to_the_registry() {
    let tree = TestTree::team();
    tree.edit("MANIFEST.md", "| L1 |  |", "| L1 | nights | room 4 |");
    tree.ok("badge issue eve --role L2");
    assert!(tree.read("MANIFEST.md").contains("| L2 | nights | room 4 |"));
}
