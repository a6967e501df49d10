//! Starting an agent's own tool, played here by a script.

use std::{fs, process::Stdio};

use serde_json::{Value, json};

use super::team::Team;
use crate::{
    support::session::who,
    tree::{PROGRAM, Ran, eventually},
};

/// A team whose `claude` is a script that logs its arguments and then runs `lines`.
fn with_fake_claude(lines: &str) -> (Team, impl Fn(&Team, &str) -> Ran + use<>) {
    let team = Team::new("");
    team.ok("badge issue claude-01 --role L2");
    team.ok("install --tool claude");
    team.add_script("claude", &format!("#!/bin/sh\ntest \"$1\" = auth && exec cat ~/login\necho \"$@\" >> ~/arguments\n{lines}\n"));
    (team, |team: &Team, line: &str| Ran::of(&mut team.finding_scripts(team.command(line))))
}

#[test]
fn the_cap_on_cost_is_passed_to_the_tool_and_ends_the_run() {
    let (team, run) = with_fake_claude(
        r#"date > made.txt; echo '{"type":"result","result":"Done","total_cost_usd":0.5}'"#,
    );
    for title in ["a", "b", "c"] {
        team.task(title);
    }
    let ran = run(&team, "run --json --agents claude-01 --max-cost 1");
    let summary: Value = serde_json::from_str(&ran.out).unwrap();
    assert_eq!([&summary["turns"], &summary["cost_usd"]], [&json!(2), &json!(1.0)], "{ran:?}");
    let arguments = team.note("arguments");
    assert!(
        arguments.contains("--max-budget-usd 1.0") && arguments.contains("--max-budget-usd 0.5")
    );
    assert!(arguments.contains("acceptEdits") && !arguments.contains("bypass"));
    assert!(
        ran.err.contains("fired none of the hooks") && ran.out.contains("waits for your review"),
        "{ran:?}"
    );
}

#[test]
fn refused_tools_and_a_missing_login_are_reported() {
    let refused = r#"echo '{"type":"result","result":"Sorry","permission_denials":[{"tool_name":"Write","tool_input":{"file_path":"a"}}]}'"#;
    let (team, run) = with_fake_claude(refused);
    run(&team, "run claude-01 hello").refused("was refused Write a");
    let test = run(&team, "agent test claude-01");
    assert!(test.code == 1 && test.out.contains("FAILED  may edit"), "{test:?}");

    let (team, run) = with_fake_claude(
        r#"echo '{"type":"result","is_error":true,"result":"Not logged in"}'; exit 1"#,
    );
    let task = team.task("a");
    let ran = run(&team, "run --agents claude-01");
    assert!(ran.code == 1 && ran.err.contains("left out of this run"), "{ran:?}");
    assert_eq!(
        (team.note("arguments").lines().count(), team.status(&task)),
        (1, "IN_PROGRESS".to_owned())
    );
}

#[test]
fn a_tool_that_says_it_is_not_logged_in_gets_no_turn() {
    let (team, run) = with_fake_claude("");
    fs::write(team.home().join("login"), r#"{ "loggedIn": false }"#).unwrap();
    let task = team.task("a");
    run(&team, "run --agents claude-01").refused("claude auth login");
    assert_eq!(team.status(&task), "DRAFT");
    let ran = run(&team, "run");
    assert!(ran.code == 0 && ran.err.contains("claude-01 is left out"), "{ran:?}");
    assert_eq!(team.note("arguments"), "");
}

#[test]
fn an_outage_is_no_failed_attempt() {
    let (team, run) = with_fake_claude(
        r#"echo '{"type":"assistant","error":"server_error","message":{"content":[{"type":"text","text":"Connection refused"}]}}'; exit 1"#,
    );
    let task = team.task("a --assignee claude-01");
    let live = run(&team, "run").err;
    assert!(live.contains("got no answer from its model: Connection refused"), "{live}");
    assert_eq!(team.landed("a.txt"), "1\n");
    assert!(!team.ok(&format!("task show {task}")).contains("failed"));
}

#[test]
fn start_opens_the_tool_in_the_agents_worktree() {
    let (team, run) = with_fake_claude("echo $COLLAB_AGENT $COLLAB_PORT $(pwd -P); ls .claude");
    let out = run(&team, "start claude-01").ok();
    let worktree = &team.json("worktree list")[0];
    assert!(
        out.starts_with(&format!(
            "claude-01 {} {}\n",
            worktree["port"],
            worktree["path"].as_str().unwrap()
        )),
        "{out}"
    );
    assert!(out.contains("settings") && team.note("arguments").contains("You are claude-01"));
    run(&team, "start carl").refused("no tool that opens");
}

#[test]
fn a_tool_that_refuses_its_flags_is_left_out_and_blocks_no_task() {
    let (team, run) = with_fake_claude("echo \"error: unknown option '--x'\" >&2; exit 1");
    team.task("a --assignee claude-01");
    let ran = run(&team, "run");
    assert!(ran.code == 0 && ran.err.contains("unknown option '--x'"), "{ran:?}");
    assert_eq!(team.note("arguments").lines().count(), 1);
}

/// Starts a turn that tells the hooks of itself, as the real tool does.
const SESSION_START: &str = r#"
hook() { echo "{\"hook_event_name\":\"$1\",\"session_id\":\"s$$\",\"cwd\":\"$PWD\"}" | CLAUDE_PID=$$ collab hook claude >/dev/null; }
hook SessionStart
"#;

/// A review that notes what the human is shown while the task is approved and the agent has mail.
const WATCHED_REVIEW: &str = r#"
collab review submit "$COLLAB_TASK" --verdict approved >/dev/null
collab inbox send --to claude-01 --title Hello --body There --as carl >/dev/null
(collab status; collab who; collab doctor) >> ~/seen
hook SessionEnd
echo '{"type":"result","result":"Done"}'"#;

#[test]
fn what_a_run_deals_with_does_not_need_the_human_and_its_agents_leave_with_it() {
    let (team, run) = with_fake_claude(&format!("{SESSION_START}{WATCHED_REVIEW}"));
    let first = team.task("a --assignee carl");
    team.task(&format!("b --assignee carl --depends-on {first}"));
    // The second task is checked while it waits for a reviewer whose last session has ended.
    team.ok(&format!("config check '{PROGRAM} status >> ~/seen'"));
    run(&team, "run --agents carl,claude-01").ok();
    let seen = team.note("seen");
    assert!(seen.contains("Review: b") && seen.contains("Needs you"), "{seen}");
    for untrue in ["offline", "cannot be woken", "collab land"] {
        assert!(!seen.contains(untrue), "{untrue}: {seen}");
    }
    for agent in ["carl", "claude-01"] {
        assert_eq!(who(&team, agent)["state"], "offline", "{agent}");
    }
    team.ok("working 'by hand' --as carl");
    assert_eq!(who(&team, "carl")["state"], "working");
}

#[test]
fn an_agent_whose_turn_outlived_a_killed_run_works_in_the_next() {
    let turn = r#"test -f ~/turn || { echo $$ > ~/turn; sleep 600; }
date > made.txt; echo '{"type":"result","result":"Done"}'"#;
    let (team, run) = with_fake_claude(&format!("{SESSION_START}{turn}"));
    team.task("a --assignee claude-01");
    let line = "run --agents claude-01,rita";
    let mut killed =
        team.finding_scripts(team.command(line)).stderr(Stdio::null()).spawn().unwrap();
    eventually("its session has begun", || team.note("turn").ends_with('\n'));
    killed.kill().unwrap();
    killed.wait().unwrap();

    let ran = run(&team, line);
    assert!(ran.code == 0 && ran.err.contains("left running"), "{ran:#?}");
    assert!(team.has_ended("turn") && !team.landed("made.txt").is_empty());
}
