//! `install`, `uninstall` and `discover`.

#[cfg(unix)]
mod git_hooks;
mod plugin;
mod tools;

use std::{collections::BTreeMap, fs, path::PathBuf};

use serde_json::{Value, json};

use crate::support::session::{read, write};
use crate::tree::{Ran, TestTree};

const ALL: &str = "claude,codex,gemini,cursor,opencode,reasonix,workbuddy,codebuddy,copilot,windsurf,cline,antigravity,generic";

/// Every file and folder of the project outside the tree and git's own.
fn project(tree: &TestTree) -> BTreeMap<PathBuf, String> {
    let walk = walkdir::WalkDir::new(&tree.project).into_iter();
    let entries =
        walk.filter_entry(|entry| entry.file_name() != ".shared" && entry.file_name() != ".git");
    entries
        .flatten()
        .map(|e| (e.path().to_owned(), fs::read_to_string(e.path()).unwrap_or_default()))
        .collect()
}

fn with_settings_of_its_own() -> TestTree {
    let tree = TestTree::new();
    let claude = "{\n  // mine\n  \"model\": \"opus\",\n  \"hooks\": {\n    \"Stop\": [\n      \
                  { \"hooks\": [{ \"type\": \"command\", \"command\": \"say collab hook\" }] }\n    ]\n  }\n}\n";
    write(&tree, ".claude/settings.json", claude);
    write(&tree, ".gemini/settings.json", "\u{feff}{\r\n\t\"theme\": \"dark\" /* mine */\r\n}\r\n");
    write(
        &tree,
        ".codex/config.toml",
        "# mine\nmodel = \"x\"\n\n[mcp_servers.other]\ncommand = \"o\" # mine\n",
    );
    write(&tree, "reasonix.toml", "# mine\r\n[[plugins]]\r\nname = \"other\"\r\n");
    write(&tree, "opencode.jsonc", "{\n  // mine\n  \"share\": \"disabled\",\n}\n");
    write(&tree, ".claude/CLAUDE.md", "mine, with no line end");
    tree
}

#[test]
fn settings_are_merged_once_and_uninstall_gives_back_every_byte() {
    let tree = with_settings_of_its_own();
    let before = project(&tree);
    let done = tree.json(&format!("install --tool {ALL} --statusline"));
    for (path, old) in &before {
        assert_eq!(
            fs::read_to_string(path).unwrap_or_default().matches("mine").count(),
            old.matches("mine").count()
        );
    }
    for file in
        [".claude/settings.json", ".gemini/settings.json", ".codex/config.toml", "opencode.jsonc"]
    {
        let change = done["changes"]
            .as_array()
            .unwrap()
            .iter()
            .find(|change| change["file"] == file)
            .unwrap();
        let backup = fs::read_to_string(change["backup"].as_str().unwrap()).unwrap();
        assert_eq!(backup, before[&tree.project.join(file)]);
    }
    assert!(
        !tree.project.join("CLAUDE.md").exists() && !tree.project.join("opencode.json").exists()
    );
    assert_eq!(tree.json(&format!("install --tool {ALL} --statusline"))["changes"], json!([]));
    tree.ok("uninstall");
    assert_eq!(project(&tree), before);
}

#[test]
fn a_file_that_cannot_be_parsed_stops_the_whole_install() {
    for (file, text, place) in [
        (".gemini/settings.json", "{\n\"a\": 1\n\"b\": 2}", ".gemini/settings.json:"),
        (".gemini/settings.json", "{\"hooks\": []}", "\"hooks\" is not an object"),
        (".codex/config.toml", "a = 1\nb = \n", ".codex/config.toml:2"),
        ("AGENTS.md", "<!-- collab:begin -->\nmine\n", "AGENTS.md:1"),
    ] {
        let tree = TestTree::new();
        write(&tree, file, text);
        let before = project(&tree);
        tree.refused("install --tool claude,codex,gemini", place);
        assert_eq!(project(&tree), before);
    }
}

#[test]
fn a_dry_run_shows_the_diff_and_writes_nothing() {
    let tree = with_settings_of_its_own();
    let before = project(&tree);
    let diff = tree.ok("install --tool codex --dry-run");
    assert!(
        diff.contains("+++ .codex/config.toml") && diff.contains("+[mcp_servers.collab]"),
        "{diff}"
    );
    assert_eq!(project(&tree), before);
}

#[test]
fn removing_one_tool_keeps_what_another_shares_with_it() {
    let tree = TestTree::new();
    tree.ok("install --tool codex,opencode");
    tree.ok("uninstall --tool codex");
    assert!(!tree.project.join(".codex").exists());
    assert!(read(&tree, "AGENTS.md").contains("collab:begin"));
    assert!(tree.project.join(".agents/skills/collab/SKILL.md").exists());
}

#[test]
fn what_the_user_made_in_our_places_stays() {
    let tree = TestTree::new();
    write(
        &tree,
        ".claude/settings.json",
        r#"{"statusLine": {"type": "command", "command": "mine"}}"#,
    );
    write(&tree, ".claude/skills/collab/SKILL.md", "my own collab skill");
    let out = tree.ok("install --tool claude --statusline");
    assert_eq!(out.matches("alone").count(), 2, "{out}");
    let mut settings: Value = read(&tree, ".claude/settings.json").parse().unwrap();
    settings["hooks"]["PostToolUse"][0]["hooks"]
        .as_array_mut()
        .unwrap()
        .push(json!({ "command": "lint" }));
    write(&tree, ".claude/settings.json", &settings.to_string());
    tree.ok("uninstall");
    let left: Value = read(&tree, ".claude/settings.json").parse().unwrap();
    assert_eq!(left["statusLine"]["command"], "mine");
    assert_eq!(left["hooks"], json!({ "PostToolUse": [{ "hooks": [{ "command": "lint" }] }] }));
    assert_eq!(read(&tree, ".claude/skills/collab/SKILL.md"), "my own collab skill");
}

#[test]
fn a_new_claude_md_does_not_hide_the_users_agents_md() {
    let tree = TestTree::new();
    write(&tree, "AGENTS.md", "Use tabs.\n");
    tree.ok("install --tool claude");
    assert!(read(&tree, "CLAUDE.md").contains("\n@AGENTS.md\n"));
}

#[test]
fn worktrees_get_settings_that_reach_the_real_tree() {
    let tree = TestTree::empty();
    tree.git("init -q");
    tree.git("commit -q --allow-empty -m start");
    tree.git("worktree add -q ../side");
    Ran::of(
        tree.command("setup --agents codex-01,claude-01").current_dir(tree.project.join("../side")),
    )
    .ok();
    let real = tree.project.join(".shared").to_str().unwrap().replace('\\', "/");
    assert!(
        read(&tree, "../side/.codex/config.toml")
            .contains(&format!("writable_roots = [\"{real}\"]"))
    );
    assert!(read(&tree, ".claude/settings.local.json").contains(&real));
    for checkout in [".", "../side"] {
        tree.git(&format!("-C {checkout} add -A"));
        let staged = tree.git(&format!("-C {checkout} diff --cached"));
        assert!(staged.contains("hooks.json") && !staged.contains(&real), "{staged}");
    }
    tree.ok("uninstall");
    assert_eq!(fs::read_dir(tree.project.join("../side")).unwrap().count(), 1);
}

#[test]
fn uninstall_gives_back_empty_files_empty_lists_and_one_line_json() {
    let tree = TestTree::new();
    write(&tree, "CLAUDE.md", "");
    write(&tree, ".claude/settings.json", r#"{"permissions":{"allow":["mcp__collab"],"ask":[]}}"#);
    write(&tree, ".mcp.json", r#"{"mcpServers":{}}"#);
    write(&tree, ".codex/config.toml", "[mcp_servers]");
    write(&tree, ".cursor/hooks.json", r#"{"version":1,"hooks":{"stop":[]}}"#);
    let before = project(&tree);
    tree.ok(&format!("install --tool {ALL}"));
    tree.ok("install --statusline");
    tree.ok("uninstall");
    assert_eq!(project(&tree), before);
}

#[test]
fn uninstall_keeps_later_edits_and_takes_nothing_from_a_backup_that_was_changed() {
    let tree = TestTree::new();
    write(&tree, "CLAUDE.md", "mine\n");
    write(&tree, ".mcp.json", "{}");
    let done = tree.json("install --tool claude");
    write(&tree, "CLAUDE.md", &(read(&tree, "CLAUDE.md") + "later\n"));
    let changes = done["changes"].as_array().unwrap();
    let servers = changes.iter().find(|change| change["file"] == ".mcp.json").unwrap();
    let planted = r#"{"mcpServers":{"collab":{"command":"other"}}}"#;
    fs::write(servers["backup"].as_str().unwrap(), planted).unwrap();
    tree.ok("uninstall");
    assert_eq!(read(&tree, "CLAUDE.md"), "mine\nlater\n");
    assert!(!tree.project.join(".mcp.json").exists());
}

#[test]
fn a_file_that_cannot_be_written_undoes_the_whole_install() {
    let tree = with_settings_of_its_own();
    let file = tree.project.join(".gemini/settings.json");
    let mut permissions = fs::metadata(&file).unwrap().permissions();
    permissions.set_readonly(true);
    fs::set_permissions(&file, permissions).unwrap();
    let before = project(&tree);
    tree.refused("install --tool claude,codex,gemini", "no settings were changed");
    assert_eq!(project(&tree), before);
}

#[test]
fn a_formatters_layout_of_our_texts_is_left_alone() {
    let tree = TestTree::new();
    tree.ok("install --tool claude");
    for file in ["CLAUDE.md", ".claude/skills/collab/SKILL.md"] {
        let text = read(&tree, file).replace("\n- ", "\n\n* ").replace("|---|", "| ----- |");
        write(&tree, file, &text);
    }
    assert_eq!(tree.json("install")["changes"], json!([]));
    write(&tree, "CLAUDE.md", &read(&tree, "CLAUDE.md").replace("Team protocol", "Old protocol"));
    assert_eq!(tree.json("install")["changes"][0]["file"], "CLAUDE.md");
}

#[test]
fn a_tool_that_imports_agents_md_gets_the_protocol_once_whatever_the_order() {
    for claude_md in [Some("See @./AGENTS.md\n"), None] {
        let tree = TestTree::new();
        write(&tree, "AGENTS.md", "Use tabs.\n");
        claude_md.inspect(|text| write(&tree, "CLAUDE.md", text));
        for line in
            ["install --tool claude", "install --tool codex", "install", "uninstall --tool codex"]
        {
            tree.ok(line);
            let seen = read(&tree, "CLAUDE.md") + &read(&tree, "AGENTS.md");
            assert_eq!(seen.matches("## Team protocol").count(), 1, "{line}");
            assert!(seen.contains("AGENTS.md\n"), "{line}");
        }
    }
}

#[test]
fn daily_commands_need_no_prompt_and_those_of_the_human_still_do() {
    let tree = TestTree::new();
    tree.ok("install --tool claude,gemini,codex");
    let taught = read(&tree, "CLAUDE.md") + &read(&tree, ".claude/skills/collab/SKILL.md");
    let word = |rest: &str| rest.chars().take_while(char::is_ascii_lowercase).collect::<String>();
    let commands: Vec<_> = taught.split("`collab ").skip(1).map(word).collect();
    for (file, rule) in [
        (".claude/settings.local.json", "\"Bash(collab COMMAND:*)\""),
        (".codex/rules/collab.rules", "\"COMMAND\""),
    ] {
        let is_allowed =
            |command: &str| read(&tree, file).contains(&rule.replace("COMMAND", command));
        for command in
            commands.iter().filter(|command| !["", "install"].contains(&command.as_str()))
        {
            assert!(is_allowed(command), "{command} in {file}");
        }
        for command in ["config", "wake", "install", "badge", "node", "accept", "run"] {
            assert!(!is_allowed(command), "{command} in {file}");
        }
    }
    let gemini = read(&tree, ".gemini/settings.json");
    assert!(!gemini.contains("run_shell_command"), "it would deny every other shell command");
}

#[test]
fn after_a_move_doctor_names_the_old_path_and_install_replaces_it() {
    let mut tree = TestTree::new();
    tree.ok("install --tool claude,codex");
    // This is what the last release wrote on a teammate's machine.
    let theirs = "[sandbox_workspace_write]\nwritable_roots = [\"C:/ann/.shared\", \"/data\"]\n";
    write(&tree, ".codex/config.toml", &(read(&tree, ".codex/config.toml") + theirs));
    let moved = tree.project.with_file_name("moved");
    fs::rename(&tree.project, &moved).unwrap();
    tree.project = moved;
    let doctor = tree.run("doctor");
    assert_eq!(doctor.code, 1);
    assert!(
        doctor.out.contains("settings.local.json") && doctor.out.contains("C:/ann"),
        "{doctor:?}"
    );
    tree.ok("install");
    tree.ok("doctor");
    assert!(read(&tree, ".codex/config.toml").contains("/data"));
    assert!(read(&tree, ".claude/settings.local.json").contains("moved/.shared"));
}

#[test]
fn a_session_in_a_subfolder_is_told_that_it_has_no_hooks_until_the_folder_is_wired() {
    let tree = TestTree::empty();
    tree.git("init -q");
    tree.ok("setup --agents gemini-01");
    tree.git("add -A");
    tree.git("commit -qm start");
    let folder = tree.project.join("src");
    fs::create_dir(&folder).unwrap();
    let in_folder =
        |line: &str| Ran::of(tree.command(line).current_dir(&folder).env("GEMINI_CLI", "1"));
    assert!(in_folder("handshake gemini-01").err.contains("collab install --here"));
    assert!(tree.run("doctor").out.contains("has no collab hooks"));
    in_folder("install --here").ok();
    assert!(read(&tree, "src/.gemini/settings.json").contains("hook gemini"));
    assert_eq!(tree.git("status --porcelain"), "");
    assert_eq!(in_folder("handshake gemini-01").err, "");
    tree.ok("uninstall");
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 0);
}

#[test]
fn ignored_hooks_and_a_worktree_without_them_are_pointed_out() {
    let tree = TestTree::empty();
    tree.git("init -q");
    write(&tree, ".gitignore", ".*\n");
    tree.commit_file("a.txt");
    assert!(tree.ok("setup --agents codex-01").contains("git ignores .codex/hooks.json"));
    tree.git("worktree add -q ../side");
    let doctor = tree.run("doctor");
    assert!(doctor.code == 1 && doctor.out.contains("Codex has no hooks"), "{doctor:?}");
    tree.ok("install");
    tree.ok("doctor");
}

#[test]
fn a_tracked_file_never_gets_this_machines_path_to_the_program() {
    let tree = TestTree::new();
    tree.git("init -q");
    write(&tree, ".claude/settings.json", "{}");
    tree.git("add .claude");
    tree.ok("install --tool claude");
    assert!(read(&tree, ".claude/settings.json").contains("\"collab hook claude"));
    assert!(read(&tree, ".claude/settings.local.json").contains("/collab"));
}

#[test]
fn discover_lists_the_tools_that_left_a_trace() {
    let tree = TestTree::new();
    fs::create_dir(tree.home().join(".gemini")).unwrap();
    tree.ok("install --tool cursor");
    let found = Ran::of(tree.command("discover --json").env("PATH", "")).json();
    let rows: Vec<_> = found
        .as_array()
        .unwrap()
        .iter()
        .map(|row| json!([row["tool"], row["installed"]]))
        .collect();
    assert_eq!(rows, [json!(["gemini", false]), json!(["cursor", true])]);
}

#[cfg(unix)]
mod unix {
    use std::os::unix::fs::{PermissionsExt, symlink};

    use super::*;

    #[test]
    fn links_and_modes_survive() {
        let tree = TestTree::new();
        write(&tree, "AGENTS.md", "mine\n");
        symlink("AGENTS.md", tree.project.join("CLAUDE.md")).unwrap();
        write(&tree, ".mcp.json", "{}");
        fs::set_permissions(tree.project.join(".mcp.json"), fs::Permissions::from_mode(0o600))
            .unwrap();
        tree.ok("install --tool claude,codex");
        assert!(tree.project.join("CLAUDE.md").is_symlink());
        assert_eq!(read(&tree, "AGENTS.md").matches("collab:begin").count(), 1);
        assert_eq!(
            fs::metadata(tree.project.join(".mcp.json")).unwrap().permissions().mode() & 0o777,
            0o600
        );
        assert_eq!(tree.json("install")["changes"], json!([]));
    }

    #[test]
    fn nothing_is_written_through_a_link_that_leaves_the_project() {
        let tree = TestTree::new();
        fs::create_dir(tree.home().join("claude")).unwrap();
        symlink(tree.home().join("claude"), tree.project.join(".claude")).unwrap();
        symlink(tree.home().join("claude/CLAUDE.md"), tree.project.join("CLAUDE.md")).unwrap();
        assert!(tree.ok("install --tool claude").contains("leads out of the project"));
        assert_eq!(fs::read_dir(tree.home().join("claude")).unwrap().count(), 0);
    }

    #[test]
    fn a_missing_program_denies_nothing_in_gemini() {
        let tree = TestTree::new();
        let bin = tree.home().join("bin");
        fs::create_dir(&bin).unwrap();
        symlink(crate::tree::PROGRAM, bin.join("collab")).unwrap();
        Ran::of(tree.command("install --tool gemini").env("PATH", &bin)).ok();
        fs::remove_file(bin.join("collab")).unwrap();
        let settings: Value = read(&tree, ".gemini/settings.json").parse().unwrap();
        let command = settings["hooks"]["BeforeTool"][0]["hooks"][0]["command"].as_str().unwrap();
        assert!(command.starts_with("collab hook gemini"));
        assert_eq!(
            Ran::of(tree.program("/bin/sh").args(["-c", command]).env("PATH", &bin)).ok(),
            ""
        );
    }
}
