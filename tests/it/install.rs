//! `install`, `uninstall` and `discover`.

use std::{collections::BTreeMap, fs, path::PathBuf};

use serde_json::{Value, json};

use crate::support::session::{read, write};
use crate::tree::{Ran, TestTree};

const ALL: &str = "claude,codex,gemini,cursor,opencode,reasonix,workbuddy,codebuddy,copilot,windsurf,cline,generic";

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
    assert!(read(&tree, "../side/.claude/settings.json").contains(&real));
    assert!(!read(&tree, ".claude/settings.json").contains(&real));
    tree.ok("uninstall");
    assert_eq!(fs::read_dir(tree.project.join("../side")).unwrap().count(), 1);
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
    fn uninstall_leaves_the_folder_that_a_link_leads_to() {
        let tree = TestTree::new();
        fs::create_dir(tree.home().join("claude")).unwrap();
        symlink(tree.home().join("claude"), tree.project.join(".claude")).unwrap();
        tree.ok("install --tool claude");
        tree.ok("uninstall");
        assert_eq!(fs::read_dir(tree.project.join(".claude")).unwrap().count(), 0);
    }

    #[test]
    fn a_git_hook_that_git_would_skip_is_pointed_out() {
        let tree = TestTree::new();
        tree.git("init -q");
        write(&tree, ".git/hooks/pre-commit", "#!/bin/sh\n");
        let install = || tree.ok("install --tool generic --git-hook");
        assert!(install().contains("make it executable"));
        fs::remove_file(tree.project.join(".git/hooks/pre-commit")).unwrap();
        assert!(!(install() + &install()).contains("make it executable"));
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

    #[test]
    fn the_git_hook_refuses_a_commit_of_a_claimed_file() {
        let tree = TestTree::team();
        tree.git("init -q");
        let own = "#!/bin/sh\nexit 0\n";
        write(&tree, ".git/hooks/pre-commit", own);
        fs::set_permissions(
            tree.project.join(".git/hooks/pre-commit"),
            fs::Permissions::from_mode(0o755),
        )
        .unwrap();
        tree.ok("install --tool generic --git-hook");
        tree.ok("claim add a.txt --as eve");
        write(&tree, "a.txt", "a");
        tree.git("add a.txt");
        let commit = |agent: &str| {
            let words =
                ["-c", "user.name=t", "-c", "user.email=t@example.invalid", "commit", "-qm", "a"];
            Ran::of(tree.program("git").args(words).env("COLLAB_AGENT", agent))
        };
        commit("carl").refused("eve");
        commit("eve").ok();
        tree.ok("uninstall");
        assert_eq!(read(&tree, ".git/hooks/pre-commit"), own);
    }
}
