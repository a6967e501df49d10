//! The real agent CLIs against a scripted model, after nothing but `collab setup` and their trust step.
#![cfg(target_os = "linux")]

mod cli;
mod installed;
mod life;
mod model;
mod page;
mod run;
mod scratch;
mod terminal;

use std::{process::Child, time::Duration};

use cli::Cli;
use model::{Model, Move};
use scratch::Scratch;
use serde_json::json;

const PATIENCE: Duration = Duration::from_secs(120);

macro_rules! isolated_tests {
    ($($name:ident: $test:expr,)+) => {$(
        #[test]
        #[ignore = "needs root and .ci/install/agents.sh"]
        fn $name() {
            scratch::isolated(concat!("agents::", stringify!($name)), $test);
        }
    )+};
}

isolated_tests! {
    claude_is_briefed_mailed_and_guarded_mid_task: |s| works_in_the_team(s, Cli::Claude),
    codex_is_briefed_mailed_and_guarded_mid_task: |s| works_in_the_team(s, Cli::Codex),
    gemini_is_briefed_mailed_and_guarded_mid_task: |s| works_in_the_team(s, Cli::Gemini),
    opencode_is_briefed_mailed_and_guarded_mid_task: |s| works_in_the_team(s, Cli::OpenCode),
    idle_claude_is_woken_by_its_stop_hook: |s| is_woken(s, Cli::Claude),
    idle_codex_is_woken_through_its_queue: |s| is_woken(s, Cli::Codex),
    idle_gemini_is_woken_through_its_tmux_pane: |s| is_woken(s, Cli::Gemini),
    idle_opencode_is_woken_by_the_plugin: |s| is_woken(s, Cli::OpenCode),
    claude_is_itself_and_reachable_through_a_sessions_life: |s| life::whole_life(s, Cli::Claude),
    codex_is_itself_and_reachable_through_a_sessions_life: |s| life::whole_life(s, Cli::Codex),
    gemini_is_itself_and_reachable_through_a_sessions_life: |s| life::whole_life(s, Cli::Gemini),
    opencode_is_itself_and_reachable_through_a_sessions_life: |s| life::whole_life(s, Cli::OpenCode),
    claude_is_an_agent_in_its_own_worktree: |s| life::own_worktree(s, Cli::Claude),
    codex_is_an_agent_in_its_own_worktree: |s| life::own_worktree(s, Cli::Codex),
    gemini_is_an_agent_in_its_own_worktree: |s| life::own_worktree(s, Cli::Gemini),
    opencode_is_an_agent_in_its_own_worktree: |s| life::own_worktree(s, Cli::OpenCode),
    claude_is_compacted_and_restarted: |s| life::fresh_context(s, Cli::Claude),
    codex_is_compacted_and_restarted: |s| life::fresh_context(s, Cli::Codex),
    gemini_is_compacted_and_restarted: |s| life::fresh_context(s, Cli::Gemini),
    opencode_is_compacted_and_restarted: |s| life::fresh_context(s, Cli::OpenCode),
    two_codex_windows_are_told_apart: life::two_codex_windows,
    claude_sends_mail_from_a_worktree: |s| mails_from_a_worktree(s, Cli::Claude),
    codex_sends_mail_from_a_worktree: |s| mails_from_a_worktree(s, Cli::Codex),
    gemini_sends_mail_from_a_worktree: |s| mails_from_a_worktree(s, Cli::Gemini),
    claude_is_run_headless_for_mail: |s| is_run_headless(s, Cli::Claude),
    codex_is_run_headless_for_mail: |s| is_run_headless(s, Cli::Codex),
    gemini_is_run_headless_for_mail: |s| is_run_headless(s, Cli::Gemini),
    claude_hears_a_post_and_an_answer_from_the_page: |s| page::a_post_and_an_answer_wake(s, Cli::Claude),
    the_wizard_sets_a_team_up: terminal::the_wizard_sets_a_team_up,
    a_pane_is_left_alone_unless_it_is_safe: terminal::a_pane_is_left_alone_unless_it_is_safe,
    claude_hands_a_task_to_codex_for_review: hands_over_for_review,
    run_lands_a_plan_with_claude_and_codex: run::claude_and_codex_land_a_plan,
    run_has_gemini_and_opencode_review_each_other: run::gemini_and_opencode_review_each_other,
    run_takes_a_task_from_a_limited_opencode: run::a_limited_opencode_hands_over,
    run_counts_the_cost_of_a_stopped_claude: run::a_stopped_claude_still_tells_its_cost,
    run_finds_out_for_free_which_tools_are_not_ready: run::tools_that_are_not_ready_are_found_out_for_free,
    claude_passes_agent_test: |s| run::passes_its_test(s, Cli::Claude),
    codex_passes_agent_test: |s| run::passes_its_test(s, Cli::Codex),
    gemini_passes_agent_test: |s| run::passes_its_test(s, Cli::Gemini),
    opencode_passes_agent_test: |s| run::passes_its_test(s, Cli::OpenCode),
}

/// Sets up `peer`, and `me` in `cli`.
fn set_up(scratch: &Scratch, cli: Cli) -> Model {
    scratch.collab(&format!("setup --agents peer:Other,me:{}", cli.name()));
    Model::start()
}

fn create_task(scratch: &Scratch, assignee: &str) -> String {
    let task = scratch.json(&format!("task create 'Paint the shed' --assignee {assignee}"));
    task["id"].as_str().unwrap().to_owned()
}

#[track_caller]
fn finish(scratch: &Scratch, mut child: Child) {
    scratch.until("the CLI exits", || child.try_wait().unwrap().is_some());
    assert!(child.wait().unwrap().success());
}

fn works_in_the_team(scratch: &Scratch, cli: Cli) {
    let model = set_up(scratch, cli);
    let task = create_task(scratch, "me");
    scratch.collab("claim add held.txt --as peer");
    let file = |name: &str| scratch.project.join(name);
    let child = cli.start(scratch, &model, &scratch.project);

    let first = model.next().expect("Paint the shed").expect("Team protocol (collab)");
    // Codex lists skills by their files alone.
    let skill = if cli == Cli::Codex { "collab/SKILL.md" } else { "Work with the other agents" };
    let first = first.expect(skill);
    scratch.collab("inbox send --as peer --to me --title Colour --body 'Use the green paint'");
    first.answer(cli.write(&file("free.txt")));

    model.next().expect("Use the green paint").answer(cli.write(&file("held.txt")));

    let denied = model.next().expect("held.txt is claimed by peer");
    assert!(file("free.txt").exists() && !file("held.txt").exists());
    cli.update_task(&model, denied, json!({ "task_id": task, "status": "IN_PROGRESS" }));

    let moved = model.next();
    assert_eq!(scratch.json(&format!("task show {task}"))["status"], "IN_PROGRESS");
    scratch.collab("shard set 'Current focus' 'The shed leans north'");
    moved.answer(cli.read(&file(".shared/SHARD.md")));

    let read = model.next().expect("The shed leans north");
    read.answer(cli.shell("collab inbox send --to peer --title 'From the shell'"));

    let sent = model.next();
    assert_eq!(sent.count("Use the green paint"), 1, "mail is injected once");
    assert_eq!(sender(scratch, "From the shell"), "me");
    sent.answer(Move::Say("done"));
    finish(scratch, child);

    let inbox = scratch.json("inbox check me");
    assert!(
        inbox.as_array().unwrap().iter().any(|m| m["title"] == "Colour" && m["status"] == "unread")
    );
    assert_eq!(scratch.json("badge list").as_array().unwrap().len(), 2, "no agent was added");
}

#[track_caller]
fn sender(scratch: &Scratch, title: &str) -> String {
    let inbox = scratch.json("inbox check peer");
    let message = inbox.as_array().unwrap().iter().find(|message| message["title"] == title);
    message.expect("the message was not sent")["from"].as_str().unwrap().to_owned()
}

fn is_woken(scratch: &Scratch, cli: Cli) {
    let model = set_up(scratch, cli);
    cli.open(scratch, &model);
    model.next().answer(Move::Say("Nothing to do"));
    if cli == Cli::Gemini {
        scratch.collab("wake set me --tmux %0");
    }
    scratch.until("the agent is idle", || scratch.json("wake show me")[0]["waiting"] == true);
    assert!(model.next_within(Duration::from_secs(3)).is_none(), "it woke for nothing");

    for body in ["First of the burst", "Second of the burst"] {
        scratch.collab(&format!("inbox send --as peer --to me --title Wake --body '{body}'"));
    }
    let woken = model.next().expect("First of the burst").expect("Second of the burst");
    woken.answer(Move::Say("Seen"));
    assert!(model.next_within(Duration::from_secs(8)).is_none(), "a burst costs one turn");
}

fn is_run_headless(scratch: &Scratch, cli: Cli) {
    let model = set_up(scratch, cli);
    // The waker passes its own environment on to the tool.
    let mut arm = scratch.command("collab");
    cli.prepare(scratch, &model, &scratch.project, &mut arm);
    assert!(arm.args(["wake", "set", "me", "--headless"]).status().unwrap().success());
    scratch.collab("inbox send --as peer --to me --title 'Paint the shed'");
    model.next().expect("You are me,").expect("Paint the shed").answer(Move::Say("Seen"));
    scratch.until("the run has ended", || scratch.json("wake show me")[0]["streak"] == 1);
    assert!(scratch.json("wake show me")[0]["last_error"].is_null());
}

fn mails_from_a_worktree(scratch: &Scratch, cli: Cli) {
    let worktree = scratch.dir.join("worktree");
    scratch.run("git", &["worktree", "add", "-q", worktree.to_str().unwrap()]);
    let model = set_up(scratch, cli);
    create_task(scratch, "me");
    let child = cli.start(scratch, &model, &worktree);

    let first = model.next().expect("Paint the shed");
    first.answer(cli.shell("collab inbox send --to peer --title 'From the worktree'"));
    let sent = model.next();
    scratch.collab("shard set 'Current focus' 'The shed leans north'");
    sent.answer(cli.read(&scratch.project.join(".shared/SHARD.md")));
    model.next().expect("The shed leans north").answer(Move::Say("done"));
    finish(scratch, child);

    assert_eq!(sender(scratch, "From the worktree"), "me");
    assert!(!worktree.join(".shared").exists());
}

fn hands_over_for_review(scratch: &Scratch) {
    scratch.collab("setup --agents codex-01:Codex,claude-01:Claude");
    let task = create_task(scratch, "claude-01");
    let (reviewer, author) = (Model::start(), Model::start());
    let codex = Cli::Codex.start(scratch, &reviewer, &scratch.project);
    let busy = reviewer.next();

    let claude = Cli::Claude.start(scratch, &author, &scratch.project);
    let first = author.next().expect("Paint the shed");
    Cli::Claude.update_task(&author, first, json!({ "task_id": task, "status": "IN_PROGRESS" }));
    author.next().answer(Cli::Claude.write(&scratch.project.join("shed.txt")));
    author.next().answer(Cli::Claude.shell(&format!(
        "git add shed.txt && git commit -qm Paint && collab handoff create --task {task} --to codex-01"
    )));
    let handed = author.next();
    assert_eq!(scratch.json(&format!("task show {task}"))["status"], "REVIEW");

    busy.answer(Cli::Codex.shell("true"));
    reviewer.next().expect(&task).answer(Cli::Codex.shell(&format!(
        "collab review submit {task} --verdict changes-requested --blocking 'shed.txt:1 One coat only'"
    )));
    reviewer.next().answer(Move::Say("Reviewed"));
    finish(scratch, codex);
    assert_eq!(scratch.json(&format!("task show {task}"))["status"], "REWORK");

    handed.answer(Move::Say("Handed over"));
    author.next().expect("One coat only").answer(Move::Say("I will repaint it"));
    finish(scratch, claude);
}
