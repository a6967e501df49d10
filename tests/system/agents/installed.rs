//! What the installer and the plugins promise: hooks in any folder, few prompts, and Copilot CLI.

use std::{path::Path, process::Child};

use serde_json::json;

use super::{
    cli::Cli,
    create_task, finish,
    model::{Model, Move},
    scratch::{Scratch, isolated},
    sender, set_up,
};

/// Starts one headless turn with no flag that allows anything.
fn start_plainly(scratch: &Scratch, cli: Cli, model: &Model, folder: &Path) -> Child {
    let mut command = scratch.command(cli.name());
    cli.prepare(scratch, model, folder, &mut command);
    command.args(["-p", "go"]).spawn().unwrap()
}

fn asks_only_about_the_humans_commands(scratch: &Scratch, cli: Cli) {
    // The first agent is L4, so only the tool can keep it from issuing a badge.
    scratch.collab(&format!("setup --agents me:{},peer:Other", cli.name()));
    let model = Model::start();
    let child = start_plainly(scratch, cli, &model, &scratch.project);
    model.next().answer(cli.shell("collab inbox send --to peer --title Unasked"));
    model.next().answer(cli.shell("collab badge issue peer --role L3"));
    model.next().answer(Move::Say("done"));
    finish(scratch, child);
    assert_eq!(sender(scratch, "Unasked"), "me");
    assert_eq!(scratch.json("badge show peer")["role"], "L2");
    // The scripted model reports 20 tokens for each of its three answers.
    assert_eq!(scratch.json("usage")["total"]["tokens"], 60);
}

#[test]
#[ignore = "needs root and .ci/install/agents.sh"]
fn claude_runs_daily_commands_unasked() {
    let test = |scratch: &Scratch| asks_only_about_the_humans_commands(scratch, Cli::Claude);
    isolated("agents::installed::claude_runs_daily_commands_unasked", test);
}

#[test]
#[ignore = "needs root and .ci/install/agents.sh"]
fn gemini_runs_them_unasked_with_the_manuals_policy() {
    let test = |scratch: &Scratch| {
        let manual = include_str!("../../../docs/install.md");
        let (_, from_policy) = manual.split_once("```toml").unwrap();
        let (policy, _) = from_policy.split_once("```").unwrap();
        scratch.write(".gemini/policies/collab.toml", policy);
        asks_only_about_the_humans_commands(scratch, Cli::Gemini);
    };
    isolated("agents::installed::gemini_runs_them_unasked_with_the_manuals_policy", test);
}

fn is_briefed_through_the_plugin(scratch: &Scratch, cli: Cli) {
    let model = set_up(scratch, cli);
    create_task(scratch, "me");
    scratch.collab("uninstall");
    let worktree = scratch.dir.join("worktree");
    scratch.run("git", &["worktree", "add", "-q", worktree.to_str().unwrap()]);
    let mut command = scratch.command(cli.name());
    cli.prepare(scratch, &model, &worktree, &mut command);
    scratch.run(cli.name(), &["plugin", "marketplace", "add", env!("CARGO_MANIFEST_DIR")]);
    if cli == Cli::Codex {
        scratch.run("codex", &["plugin", "add", "collab@collab"]);
        // This stands for the approval that a user gives at the first start.
        command.args(["exec", "--dangerously-bypass-hook-trust", "go"]);
    } else {
        scratch.run("claude", &["plugin", "install", "collab@collab"]);
        command.args(["-p", "go"]);
    }
    let child = command.spawn().unwrap();
    model.next().expect("You are me,").expect("Paint the shed").answer(Move::Say("done"));
    finish(scratch, child);
}

#[test]
#[ignore = "needs root and .ci/install/agents.sh"]
fn claudes_plugin_reaches_a_new_worktree() {
    let test = |scratch: &Scratch| is_briefed_through_the_plugin(scratch, Cli::Claude);
    isolated("agents::installed::claudes_plugin_reaches_a_new_worktree", test);
}

#[test]
#[ignore = "needs root and .ci/install/agents.sh"]
fn codexs_plugin_reaches_a_new_worktree() {
    let test = |scratch: &Scratch| is_briefed_through_the_plugin(scratch, Cli::Codex);
    isolated("agents::installed::codexs_plugin_reaches_a_new_worktree", test);
}

fn start_copilot(scratch: &Scratch, model: &Model) -> Child {
    scratch.write(".copilot/config.json", json!({ "trustedFolders": [scratch.project] }));
    let mut command = scratch.command("copilot");
    command.envs([
        ("COPILOT_OFFLINE", "true"),
        ("COPILOT_PROVIDER_BASE_URL", &model.url),
        ("COPILOT_PROVIDER_TYPE", "anthropic"),
        ("COPILOT_MODEL", "claude-sonnet-4.5"),
        ("GITHUB_COPILOT_PROMPT_MODE_WORKSPACE_MCP", "true"),
    ]);
    command.args(["-p", "go", "--allow-all-tools"]).spawn().unwrap()
}

fn copilot_works_in_the_team(scratch: &Scratch) {
    // Copilot CLI also runs Claude Code's hooks, and must not become that agent.
    scratch.collab("setup --agents peer:Claude,me:Copilot");
    create_task(scratch, "me");
    scratch.collab("claim add held.txt --as peer");
    let model = Model::start();
    let child = start_copilot(scratch, &model);
    let create = |name: &str| {
        Move::Call("create", json!({ "path": scratch.project.join(name), "file_text": "new" }))
    };

    let first = model.next().expect("You are me,").expect("Team protocol (collab)");
    assert_eq!(first.count("You are peer"), 0);
    scratch.collab("inbox send --as peer --to me --title Colour --body 'Use the green paint'");
    first.answer(create("free.txt"));
    model.next().expect("Use the green paint").answer(create("held.txt"));
    let line = json!({ "command": "collab inbox send --to peer --title Shell", "description": "" });
    model.next().expect("held.txt is claimed by peer").answer(Move::Call("bash", line));
    let mail = json!({ "to": "peer", "title": "Server" });
    model.next().answer(Move::Call("collab-collab_inbox_send", mail));
    model.next().answer(Move::Say("done"));
    finish(scratch, child);

    assert!(
        scratch.project.join("free.txt").exists() && !scratch.project.join("held.txt").exists()
    );
    assert_eq!([sender(scratch, "Shell"), sender(scratch, "Server")], ["me", "me"]);
    assert_eq!(scratch.json("usage")["total"]["tokens"], 100);
}

#[test]
#[ignore = "needs root and .ci/install/agents.sh"]
fn copilot_is_briefed_mailed_and_guarded_mid_task() {
    let name = "agents::installed::copilot_is_briefed_mailed_and_guarded_mid_task";
    isolated(name, copilot_works_in_the_team);
}
