//! Settings, and the trust that commands need.

use serde_json::{Value, json};

use crate::tree::{Ran, TestTree};

#[test]
fn a_team_setting_is_in_manifest_and_a_machine_setting_is_in_no_document() {
    let tree = TestTree::team();
    assert_eq!(tree.json("config land.branch")["value"], "collab/team");
    tree.ok("config Land-Branch work/all");
    assert!(tree.read("MANIFEST.md").contains("\nland_branch: work/all\n"));

    let before = tree.files();
    tree.ok("config agent.EVE.model opus");
    assert_eq!(tree.files(), before);
    assert_eq!(tree.json("config agent.eve.model")["value"], "opus");
    assert_eq!(tree.json("config agent.carl.model")["value"], Value::Null);
    assert!(tree.column("config", "key").contains(&"agent.eve.model".to_owned()));

    assert_eq!(tree.json("config land.branch --unset")["value"], "collab/team");
    assert_eq!(tree.json("config agent.eve.model --unset")["value"], Value::Null);
}

#[test]
fn switching_the_human_gate_off_lets_a_reviewer_finish_a_task() {
    let tree = TestTree::team();
    assert_eq!(tree.json("config human_gate Off")["value"], "false");
    let id = tree.started_task("Login");
    tree.ok(&format!("task update {id} REVIEW --as eve"));
    assert_eq!(tree.field(&format!("task update {id} DONE --as rita"), "status"), "DONE");
}

#[test]
fn a_command_is_trusted_only_with_the_exact_text_that_this_machines_human_saw() {
    let tree = TestTree::team();
    let command = r#"make test && echo "a: #1""#;
    let set = tree.json(&format!("config check '{command}'"));
    assert_eq!((&set["value"], &set["trusted"]), (&json!(command), &json!(true)));

    tree.edit("MANIFEST.md", "make test", "make other");
    assert_eq!(tree.json("config check")["trusted"], false);
    tree.prints("config", &["collab config check --trust"]);
    tree.prints("config --trust", &["Approved check = make other"]);
    assert_eq!(tree.json("config check")["trusted"], true);

    // Neither another setting nor another user's machine inherits the approval.
    tree.edit("MANIFEST.md", "\ncheck:", "\nworktree.setup:");
    assert_eq!(tree.json("config worktree.setup")["trusted"], false);
    tree.ok("config worktree.setup --trust");
    let mut elsewhere = tree.command("config worktree.setup --json");
    elsewhere.env("XDG_STATE_HOME", tree.home().join("other"));
    assert_eq!(Ran::of(&mut elsewhere).json()["trusted"], false);
}

#[test]
fn a_value_planted_in_the_machines_file_is_not_trusted_and_a_damaged_file_is_named() {
    let tree = TestTree::team();
    tree.write(".local/settings.json", r#"{"notify": "true", "agent.eve.permissions": "all"}"#);
    assert_eq!(tree.json("config notify")["trusted"], false);
    assert_eq!(tree.json("config agent.eve.permissions")["trusted"], false);

    tree.write(".local/settings.json", "{");
    tree.refused("config notify true", "settings.json");
    assert_eq!(tree.read(".local/settings.json"), "{");
}

#[test]
fn agents_and_bad_values_change_nothing() {
    let tree = TestTree::team();
    tree.refuses_all(&[
        ("config check true --as chief", "only the human"),
        ("config human_gate --unset --as chief", "only the human"),
        ("config --trust --as chief", "only the human"),
        ("config human_gate maybe", "true or false"),
        ("config land.branch a..b", "git branch"),
        ("config land.target -- --force", "git branch"),
        ("config check 'true \u{202e}eslaf'", "invisible"),
        ("config check 'tr\u{200b}ue'", "invisible"),
        ("config check ''", "--unset"),
        ("config check --trust", "not set"),
        ("config agent.nobody.model opus", "nobody"),
    ]);
    Ran::of(tree.command("config check true").env("CLAUDECODE", "1")).refused("only the human");
    assert!(tree.run("config chek").err.contains("did you mean check?"));
}

#[test]
fn a_value_that_cannot_be_used_hides_no_other_and_doctor_names_it() {
    let tree = TestTree::new();
    tree.edit("MANIFEST.md", "\nproject:", "\ncheck: make\nproject:");
    assert!(tree.run("doctor").err.contains("until you approve it"));
    tree.edit("MANIFEST.md", "check: make", "check: [a, b]\nnew_at: 7");
    tree.prints("config", &["check takes one text", "from 50 to 95", "collab/team"]);
    let doctor = tree.run("doctor");
    assert!(doctor.code == 1 && doctor.out.contains("new_at takes a whole number"), "{doctor:?}");
}

#[test]
fn a_threshold_is_switched_off_by_that_word() {
    let tree = TestTree::new();
    tree.ok("config compact_at 80%");
    assert_eq!(tree.json("config compact_at off")["is_default"], true);
    tree.edit("MANIFEST.md", "\nproject:", "\nnew_at: Off\nproject:");
    assert_eq!(tree.json("config new_at")["is_default"], true);
}

#[test]
fn the_manual_lists_every_setting() {
    let manual = include_str!("../../docs/settings.md");
    for key in TestTree::new().column("config", "key") {
        assert!(manual.contains(&format!("| `{key}` |")), "{key} is not in docs/settings.md");
    }
}
