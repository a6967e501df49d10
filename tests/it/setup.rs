//! `setup` and the protocol blocks.

use crate::support::session::{read, write};
use crate::tree::TestTree;

#[test]
fn the_first_agent_is_chief_and_each_gets_its_tools_file() {
    let tree = TestTree::empty();
    write(&tree, "CLAUDE.md", "# Mine\n");
    write(&tree, ".reasonix/system.md", "");
    let out = tree.ok(
        "setup --agents claude-01,cx:Codex,g:Gemini,c:Cursor,r:Reasonix,w:WorkBuddy,小明:Robot",
    );
    assert!(out.contains("/hooks") && out.contains("Tell 小明"), "{out}");
    assert_eq!(tree.field("badge show claude-01", "role"), "L4");
    assert_eq!(tree.field("badge show 小明", "role"), "L2");
    let files = "CLAUDE.md AGENTS.md GEMINI.md .cursor/rules/collab.mdc .reasonix/system.md \
                 .workbuddy/memory/MEMORY.md AGENT_PROTOCOL.md";
    for file in files.split_whitespace() {
        let text = read(&tree, file);
        assert!(text.contains("collab handshake ME") && text.len() <= 2500, "{file}: {text}");
    }
    assert!(read(&tree, "CLAUDE.md").starts_with("# Mine\n\n<!-- collab:begin"));
    assert!(read(&tree, ".cursor/rules/collab.mdc").contains("alwaysApply: true"));
}

#[test]
fn setting_up_again_changes_nothing() {
    let tree = TestTree::empty();
    let line = "setup --devices 2 --device-1 A:codex-01@Codex,opencode-01@OpenCode --device-2 B:claude-01@Claude";
    tree.ok(line);
    let before = tree.files();
    for line in [line, "setup"] {
        assert_eq!(tree.json(line)["install"]["changes"], serde_json::json!([]));
        assert_eq!(tree.files(), before);
    }
}

#[test]
fn each_device_is_told_its_next_command_and_only_this_one_is_wired_up() {
    let tree = TestTree::empty();
    let out =
        tree.ok("setup --devices 12 --agents codex-01 --device-12 \"Bob's Mac:gemini-01@Gemini\"");
    assert!(out.contains("On device-1 (this device): collab node start"), "{out}");
    assert!(out.contains("--name device-11") && out.contains("--name \"Bob's Mac\""), "{out}");
    assert!(tree.read("peers.yaml").contains("gemini-01"));
    assert!(tree.project.join("AGENTS.md").exists() && !tree.project.join("GEMINI.md").exists());
}

#[test]
fn a_folder_with_no_team_names_both_ways_to_get_one() {
    let tree = TestTree::empty();
    tree.prints("", &["collab setup", "collab node join"]);
    tree.refused("status", "collab setup");
    tree.refused("status", "collab node join");
}

#[test]
fn a_team_that_cannot_be_set_up_leaves_nothing_behind() {
    let tree = TestTree::empty();
    tree.refused("setup --agents a,A:Codex", "given twice");
    tree.refused("setup --agents ../a", "cannot be used");
    tree.refused("setup --agents user", "reserved");
    tree.refused("setup --devices 2 --device-3 C:c@Codex", "--devices is 2");
    tree.refused("setup --devices 0", "--devices");
    assert_eq!(std::fs::read_dir(&tree.project).unwrap().count(), 0);
}

#[test]
fn doing_what_the_block_says_with_files_alone_works() {
    for (lang, heading) in [("en", "## Progress log"), ("zh", "## 进度日志")] {
        let tree = TestTree::empty();
        tree.ok(&format!("setup --lang {lang} --agents boss:Other,worker:Other"));
        let task = tree.json("task create Paint --assignee worker");
        let (id, path) = (task["id"].as_str().unwrap(), task["path"].as_str().unwrap());
        let block = read(&tree, "AGENT_PROTOCOL.md");
        assert!(block.contains(tree.ok("template agent").trim()));
        let example = |number: usize| {
            let text =
                block.split("```markdown\n").nth(number).unwrap().split("```").next().unwrap();
            text.replace("TIME", "2026-01-02 10:00").replace("ME", "worker").replace("ID", "boss")
        };

        for file in ["MANIFEST.md", "SHARD.md", "BADGE-ME.md"] {
            assert!(block.contains(file) && tree.path(&file.replace("ME", "worker")).exists());
        }
        assert!(tree.read(path).contains("assignee: worker"));
        let notice = tree.column("inbox check worker", "path").remove(0);
        tree.edit(&notice, "status: unread", "status: read");
        assert!(tree.column("inbox check worker", "id").is_empty());

        tree.write("inbox/boss/any-name.md", example(1));
        assert_eq!(tree.column("inbox check boss", "from"), ["worker"]);

        assert!(block.contains(heading));
        tree.edit(path, "status: ASSIGNED", "status: IN_PROGRESS");
        let text = tree.read(path);
        let rule =
            text.split_once(heading).unwrap().1.lines().find(|line| line.contains("---")).unwrap();
        let row = example(2).replace("OLD", "ASSIGNED").replace("NEW", "IN_PROGRESS");
        tree.edit(path, &format!("{rule}\n"), &format!("{rule}\n{row}"));
        assert_eq!(tree.field(&format!("task show {id}"), "status"), "IN_PROGRESS");
        tree.ok("doctor");
    }
}

#[test]
fn templates_print_without_a_tree() {
    let tree = TestTree::empty();
    assert_eq!(tree.ok("template CLAUDE_PROTOCOL.md"), tree.ok("template claude"));
    assert!(tree.ok("template reasonix --lang zh").contains("握手"));
    tree.refused("template gemni", "gemini");
}
