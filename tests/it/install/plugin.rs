//! The plugins for Claude Code and Codex in `plugins/`.

use std::{fs, path::Path};

use serde_json::{Value, json};

use crate::{
    support::session::{Session, read},
    tree::{Ran, TestTree},
};

fn shipped(file: &str) -> String {
    fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("plugins").join(file)).unwrap()
}

#[test]
fn each_plugin_has_the_hooks_that_install_writes_and_this_version() {
    let tree = TestTree::empty();
    let hook_files = [("claude", ".claude/settings.json"), ("codex", ".codex/hooks.json")];
    // A file that git tracks names the program as a plugin must, without its path.
    tree.git("init -q");
    tree.ok("setup --agents claude-01,codex-01");
    tree.git("add -A");
    tree.ok("install");
    let parse = |text: String| text.parse::<Value>().unwrap();
    for (tool, file) in hook_files {
        let call = format!("collab hook {tool}");
        let installed = parse(read(&tree, file).replace(&call, &format!("{call} --plugin")));
        assert_eq!(
            parse(shipped(&format!("{tool}/hooks/hooks.json")))["hooks"],
            installed["hooks"]
        );
        let manifest = parse(shipped(&format!("{tool}/.{tool}-plugin/plugin.json")));
        assert_eq!(manifest["version"], env!("CARGO_PKG_VERSION"));
    }
}

#[test]
fn a_plugin_answers_only_where_the_projects_hooks_do_not_and_doctor_counts_it() {
    let tree = TestTree::empty();
    tree.git("init -q");
    tree.commit_file("a.txt");
    tree.ok("setup --agents codex-01");
    tree.git("worktree add -q ../side");
    let start_in = |folder: &str| {
        let folder = tree.project.join(folder);
        let fields = json!({ "source": "startup", "cwd": folder });
        let event = Session::new(&tree, "codex", "one").event("SessionStart", fields);
        Ran::fed(tree.command("hook codex --plugin").current_dir(folder), event.as_bytes()).ok()
    };
    assert_eq!(start_in("."), "");
    assert!(start_in("../side").contains("You are codex-01"));

    fs::create_dir(tree.home().join(".codex")).unwrap();
    for is_enabled in [false, true] {
        let settings = format!("[plugins.\"collab@collab\"]\nenabled = {is_enabled}\n");
        fs::write(tree.home().join(".codex/config.toml"), settings).unwrap();
        assert_eq!(tree.run("doctor").out.contains("Codex has no hooks"), !is_enabled);
    }
}
