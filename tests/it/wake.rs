//! Waking an idle agent by a waiting hook or a command.

use std::{
    fs,
    io::Write,
    os::unix::fs::PermissionsExt,
    process::{Child, Stdio},
};

use serde_json::json;

use crate::support::session::{Session, local_file};
use crate::tree::{Ran, TestTree, eventually};

fn wait_at(session: &Session, event: &str) -> Child {
    let mut command = session.command();
    let mut child =
        command.arg("--wait").stdin(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(session.event(event, json!({})).as_bytes()).unwrap();
    child
}

fn wait_at_stop(session: &Session) -> Child {
    let child = wait_at(session, "Stop");
    eventually("the hook waits", || session.tree.json("wake show eve")[0]["waiting"] == true);
    child
}

fn finish(mut child: Child) -> Ran {
    eventually("the hook exits", || child.try_wait().unwrap().is_some());
    child.wait_with_output().unwrap().into()
}

/// Arms a script for `agent` that notes each run in `AGENT.log` and then does `rest`.
fn arm(tree: &TestTree, agent: &str, rest: &str, flags: &str) {
    crate::support::session::write(
        tree,
        &format!("{agent}.sh"),
        &format!("echo \"$COLLAB_AGENT $*\" >> {agent}.log\n{rest}"),
    );
    tree.ok(&format!("wake set {agent} --command 'sh {agent}.sh' --settle 0 --gap 0 {flags}"));
}

fn runs(tree: &TestTree, agent: &str) -> Vec<String> {
    let log = fs::read_to_string(tree.project.join(format!("{agent}.log"))).unwrap_or_default();
    log.lines().map(str::to_owned).collect()
}

fn report(tree: &TestTree) -> String {
    eventually("the human is told", || !tree.column("inbox check user", "path").is_empty());
    tree.read(&tree.column("inbox check user", "path")[0])
}

#[test]
fn the_waiting_hook_exits_2_with_the_mail() {
    let tree = TestTree::team();
    tree.ok("wake set eve --settle 0");
    let eve = Session::of(&tree, "eve");
    let waiting = wait_at_stop(&eve);
    tree.ok("inbox send --as carl --to eve --title Morning");
    let woke = finish(waiting);
    assert!(woke.code == 2 && woke.err.contains("Morning"), "{woke:?}");
    assert_eq!(eve.context("UserPromptSubmit", json!({ "prompt": woke.err })), "");
}

#[test]
fn a_ready_task_wakes_an_idle_agent() {
    let tree = TestTree::team();
    tree.ok("wake set eve --settle 0");
    let eve = Session::of(&tree, "eve");
    let waiting = wait_at_stop(&eve);
    let id = tree.task("Paint");
    let woke = finish(waiting);
    assert!(woke.code == 2 && woke.err.contains(&format!("Ready {id}")), "{woke:?}");
}

#[test]
fn a_waiting_hook_leaves_when_relieved_or_when_its_session_ends() {
    let tree = TestTree::team();
    let eve = Session::of(&tree, "eve");
    let (first, second) = (wait_at_stop(&eve), wait_at_stop(&eve));
    finish(first).ok();
    eve.end("other");
    finish(second).ok();
}

#[test]
fn a_command_runs_with_nothing_of_the_message_in_it() {
    let tree = TestTree::team();
    arm(&tree, "eve", "env > env.txt", "");
    tree.ok("inbox send --to eve --title '$(touch marker)' --body '; touch marker'");
    eventually("it is woken", || tree.json("wake show eve")[0]["streak"] == 1);
    assert_eq!(runs(&tree, "eve"), ["eve "]);
    assert!(
        !crate::support::session::read(&tree, "env.txt").contains("marker")
            && !tree.project.join("marker").exists()
    );
    tree.ok("wake off");
    eventually("the waker leaves", || tree.json("wake show eve")[0]["waiting"] == false);
}

#[test]
fn arming_a_route_reports_a_waker_that_is_waiting() {
    let tree = TestTree::team();
    assert_eq!(tree.json("wake set eve --command true")["waiting"], true);
    tree.ok("wake off");
}

#[test]
fn a_relative_command_is_the_projects_and_not_one_of_that_name_on_the_path() {
    let tree = TestTree::team();
    for (file, word) in [("notify.sh", "project"), ("bin/notify.sh", "path")] {
        crate::support::session::write(
            &tree,
            file,
            &format!("#!/bin/sh\necho {word} >> eve.log\n"),
        );
        fs::set_permissions(tree.project.join(file), fs::Permissions::from_mode(0o755)).unwrap();
    }
    let mut set = tree.command("wake set eve --command ./notify.sh --settle 0");
    Ran::of(set.env("PATH", tree.project.join("bin"))).ok();
    tree.ok("inbox send --to eve --title Hi");
    eventually("it is woken", || tree.json("wake show eve")[0]["streak"] == 1);
    assert_eq!(runs(&tree, "eve"), ["project"]);
}

#[test]
fn a_failing_command_is_retried_then_reported_and_the_mail_is_kept() {
    let tree = TestTree::team();
    arm(&tree, "eve", "echo no luck >&2; exit 7", "");
    tree.ok("inbox send --to eve --title Kept");
    assert!(report(&tree).contains("no luck"));
    assert_eq!(runs(&tree, "eve").len(), 3);
    assert_eq!(tree.column("inbox check eve", "title"), ["Kept"]);
    arm(&tree, "eve", "", "");
    eventually("it is tried again", || runs(&tree, "eve").len() == 4);
}

#[test]
fn a_command_that_hangs_is_stopped() {
    let tree = TestTree::team();
    arm(&tree, "eve", "sleep 100", "--timeout 1s");
    tree.ok("inbox send --to eve --title Hi");
    eventually("it times out", || {
        tree.json("wake show eve")[0]["last_error"].to_string().contains("was stopped")
    });
    tree.ok("wake off eve");
}

#[test]
fn two_agents_cannot_wake_each_other_without_bound() {
    let tree = TestTree::team();
    for (agent, other) in [("eve", "carl"), ("carl", "eve")] {
        arm(
            &tree,
            agent,
            &format!("'{}' inbox send --to {other} --title Ping", crate::tree::PROGRAM),
            "--max-wakes 3",
        );
    }
    tree.ok("inbox send --as carl --to eve --title Ping");
    assert!(report(&tree).contains("3 times in a row"));
    assert_eq!((runs(&tree, "eve").len(), runs(&tree, "carl").len()), (3, 3));
}

#[test]
fn only_a_route_that_the_human_armed_is_run() {
    let tree = TestTree::team();
    Session::of(&tree, "chief").shell("wake set eve --command true").refused("only the human");
    arm(&tree, "eve", "", "");
    let settings = local_file(&tree, "wake/eve.settings");
    fs::write(
        &settings,
        fs::read_to_string(&settings).unwrap().replace("\"eve.sh\"", "\"eve.sh\",\"more\""),
    )
    .unwrap();
    tree.ok("inbox send --to eve --title Hi");
    assert!(report(&tree).contains("not armed"));
    assert!(runs(&tree, "eve").is_empty());
}

#[test]
fn a_reminder_that_is_due_wakes_the_agents_of_its_role() {
    let tree = TestTree::team();
    arm(&tree, "eve", "", "");
    tree.ok("remind set L1 'Look for work' --every 1h");
    eventually("it is woken", || tree.json("wake show eve")[0]["streak"] == 1);
    assert_eq!(runs(&tree, "eve").len(), 1);
}

#[test]
fn a_hook_does_not_wait_in_a_one_shot_run_or_for_a_tool_that_is_gone() {
    let tree = TestTree::team();
    let eve = Session::of(&tree, "eve");
    let mut gone = tree.program("true").spawn().unwrap();
    gone.wait().unwrap();
    for (name, value) in [
        ("CLAUDE_CODE_SESSION_ATTENDED", "0"),
        ("CLAUDE_CODE_ENTRYPOINT", "sdk-cli"),
        ("CLAUDE_PID", &gone.id().to_string()),
    ] {
        let mut command = eve.command();
        let mut child =
            command.arg("--wait").env(name, value).stdin(Stdio::piped()).spawn().unwrap();
        child.stdin.take().unwrap().write_all(eve.event("Stop", json!({})).as_bytes()).unwrap();
        finish(child).ok();
    }
}

#[test]
fn a_hook_that_waits_from_the_start_wakes_a_session_that_was_never_prompted() {
    let tree = TestTree::team();
    let eve = Session::new(&tree, "claude", "a");
    let waiting = wait_at(&eve, "SessionStart");
    eve.start_as("eve");
    tree.ok("inbox send --as carl --to eve --title Morning");
    let woke = finish(waiting);
    assert!(woke.code == 2 && woke.err.contains("Morning"), "{woke:?}");
}

#[test]
fn a_hook_that_waits_from_the_prompt_wakes_after_an_error_or_an_unreported_interrupt() {
    for event in ["StopFailure", "PermissionRequest", "PostToolUse"] {
        let tree = TestTree::team();
        let eve = Session::of(&tree, "eve");
        eve.context("UserPromptSubmit", json!({ "prompt": "go" }));
        let waiting = wait_at(&eve, "UserPromptSubmit");
        eve.send(event, json!({}));
        tree.ok("inbox send --as carl --to eve --title Morning");
        assert_eq!(finish(waiting).code, 2, "{event}");
    }
}

#[test]
fn the_hook_of_a_cleared_conversation_leaves_without_waking_it() {
    let tree = TestTree::team();
    let old = Session::of(&tree, "eve");
    let waiting = wait_at_stop(&old);
    old.end("clear");
    Session::new(&tree, "claude", "new").start("clear");
    tree.ok("inbox send --as carl --to eve --title Morning");
    finish(waiting).ok();
}

#[test]
fn an_agent_of_another_machine_is_not_called_unreachable() {
    let tree = TestTree::empty();
    tree.ok("setup --devices 2 --device-1 desk:codex-01@Codex --device-2 laptop:claude-01@Claude");
    tree.prints("wake show codex-01", &["not reachable now: it has no session"]);
    tree.prints("wake show claude-01", &["is on laptop"]);
    let report = &tree.json("wake show claude-01")[0];
    assert_eq!(report["elsewhere"], "laptop");
    assert!(report["obstacle"].is_null(), "{report}");
}
