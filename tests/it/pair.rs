//! `collab pair`: two agents and one question, with no team.

use std::fs;

use crate::tree::{Ran, TestTree};

/// The command in a paragraph that begins with `start`, without the program's name.
fn command_in<'a>(paragraph: &'a str, start: &str) -> &'a str {
    let mut commands = paragraph.split('`').filter_map(|part| part.strip_prefix("collab "));
    commands.find(|command| command.starts_with(start)).unwrap()
}

#[test]
fn two_agents_that_follow_the_printed_paragraphs_take_turns_and_git_sees_nothing() {
    let tree = TestTree::empty();
    tree.git("init -q");
    let pair = tree.json("pair 'Tabs or spaces?'");
    let run = |paragraph: &str, marker: &str, start: &str| {
        let line = command_in(pair[paragraph].as_str().unwrap(), start).replace("TEXT", marker);
        Ran::of(tree.command(&line).env(marker, "1"))
    };
    run("next", "CLAUDECODE", "room post").refused("turn of second");
    assert!(run("paste", "GEMINI_CLI", "wait").ok().contains("Tabs or spaces?"));
    run("paste", "GEMINI_CLI", "room post").ok();
    assert!(run("next", "CLAUDECODE", "wait").ok().contains("GEMINI_CLI"));
    run("next", "CLAUDECODE", "room close").ok();
    assert!(run("paste", "GEMINI_CLI", "wait").out.contains("complete"));
    assert_eq!(tree.git("status --porcelain"), "");
    tree.refused("status", "no .shared");
}

#[test]
fn a_question_that_is_refused_leaves_nothing_behind() {
    let tree = TestTree::empty();
    tree.refused("pair ' '", "empty");
    Ran::fed(&mut tree.command("pair -"), &[b'x'; 200_000]).refused("limit");
    assert_eq!(fs::read_dir(&tree.project).unwrap().count(), 0);
}

#[test]
fn the_skill_goes_to_the_account_on_request_but_never_over_the_users_own() {
    let tree = TestTree::empty();
    tree.ok("pair --install-skill");
    let skill = tree.home().join(".claude/skills/collab-pair/SKILL.md");
    assert!(fs::read_to_string(&skill).unwrap().contains("collab pair"));
    fs::write(&skill, "mine").unwrap();
    tree.refused("pair --install-skill", "not the file that collab wrote");
}
