//! Trees that the Node `collab-cli` wrote.

use std::path::Path;

use serde_json::Value;

use crate::tree::{TestTree, copy_folder};

/// A tree with that program's habits: Chinese headings, no blank lines, and the registry's rows in
/// the table of roles.
fn node_tree() -> TestTree {
    let tree = TestTree::empty();
    tree.write("MANIFEST.md", "---\nsystem: collab\nversion: 1.0.0\nproject: 书店\ncreated: \"'2026-06-06'\"\nchief_engineer: user\n---\n\n# 协作体系声明\n\n## Agent 注册表\n\n| Agent ID | 类型 | 默认角色 | 最高级别 | 备注 |\n|---|---|---|---|---|\n\n## 角色级别\n\n| 级别 | 名称 | a | b | c | d |\n|---|---|---|---|---|---|\n| L4 | 总工 | ✅ | ✅ | ✅ | ✅ |\n| boss | Agent | 总工 | L4 | auto-registered |\n| hand | Agent | 执行者 | L1 | auto-registered |\n");
    tree.write("SHARD.md", "---\nversion: 1\nlast_updated_by: system\n---\n\n# 项目状态\n\n## 当前焦点\n\n上架新书\n## 待办\n\n_（列出待办）_\n");
    for (id, role) in [("boss", "L4"), ("hand", "L1")] {
        tree.write(&format!("BADGE-{id}.md"), format!("---\nagent_id: {id}\nrole: {role}\ncapabilities:\n  - read_all\nscope:\n  - '**'\nexpires_at: session_end\n---\n\n# 工牌: {id}\n- **角色**: {role}"));
    }
    tree.write("tasks/T-001-书目.md", "---\nid: T-001\ntitle: \"\\U0001F680 书目\"\nstatus: IN_PROGRESS\npriority: P1\nassignee: hand\nreviewer: user\ndeadline: '-'\ncreatedAt: '2026-06-06T10:00:00+08:00'\n---\n\n# T-001: 书目\n## 验收标准\n_（由总工定义）_\n## 进度日志\n| 时间 | 操作人 | 内容 |\n|------|--------|------|\n| 2026-06-06T10:00:00+08:00 | boss | 任务创建 |");
    tree.write("inbox/hand/001-开工.md", "---\nid: MSG-001\nfrom: boss\nto: hand\npriority: P0\ntype: task\nstatus: unread\n---\n\n# 开工\n\n\n");
    tree.write("conflicts/C-2026-06-06T10-00-00+08-00-ab12.md", "---\nid: C-2026-06-06T10-00-00+08-00-ab12\nstatus: open\nfile: a.js\nagent1: boss\nagent2: hand\ncreated_at: '2026-06-06T10:00:00+08:00'\n---\n\n# 冲突记录\n\n## 裁定\n\n_（由总工填写）_");
    tree.write("memory/decisions.md", "\n\n## 2026-06-06T10:00:00+08:00 (boss)\n\n按分计价");
    tree.write("commands/CMD-12345678.yaml", "---\nid: CMD-12345678\n---\n");
    tree
}

fn assert_reading_changes_nothing(tree: &TestTree, agent: &str) {
    let before = tree.files();
    for line in [
        "status",
        "task list",
        "badge list",
        "shard show",
        "memory stats",
        "conflict list",
        "log",
        "doctor",
        "inbox check user",
        &format!("handshake {agent}"),
    ] {
        let ran = tree.run(line);
        assert_eq!((ran.code, ran.err.as_str()), (0, ""), "{line}: {}", ran.out);
    }
    assert_eq!(tree.files(), before);
}

#[test]
fn reading_a_node_tree_changes_none_of_its_files() {
    let tree = node_tree();
    assert_reading_changes_nothing(&tree, "hand");
    assert_eq!(tree.field("task show T-001", "title"), "🚀 书目");
    assert!(tree.ok("handshake boss").contains("L4"));
}

#[test]
fn a_node_tree_can_be_worked_in_and_stays_chinese() {
    let tree = node_tree();
    tree.ok("inbox read hand 001");
    tree.ok("task update T-001 REVIEW --by hand");
    assert!(
        tree.read("tasks/T-001-书目.md").contains("| hand | IN_PROGRESS → REVIEW |\n| 2026-06-06")
    );
    assert_eq!(tree.column("inbox check boss", "type"), ["review_request"]);
    assert!(tree.field("task create 新任务", "body").contains("## 进度日志"));
    tree.ok("shard set focus 结账");
    tree.ok("memory add decisions 用整数");
    tree.ok("conflict resolve C-2026 --resolution 已解决");
    tree.ok("badge issue hand --role L2");
    assert!(!tree.read("BADGE-hand.md").contains("L1"));
    assert_eq!(tree.ok("doctor"), "Nothing is amiss.\n");
}

/// A copy of reference files from beside the checkout, and what they should list as, if they are there.
pub fn reference(name: &str, folder: &str) -> Option<(TestTree, Value)> {
    let sample = Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared/samples").join(name);
    let expected =
        serde_json::from_slice(&std::fs::read(sample.join("expected.json")).ok()?).unwrap();
    let tree = TestTree::empty();
    copy_folder(&sample.join(folder), &tree.path(""));
    Some((tree, expected))
}

/// Asserts that `actual` has each key of `expected` with the same value.
pub fn assert_has(actual: &Value, expected: &Value, but: &[&str]) {
    for (key, value) in
        expected.as_object().unwrap().iter().filter(|(key, _)| !but.contains(&key.as_str()))
    {
        assert_eq!(&actual[key], value, "{key} of {actual}");
    }
}

#[test]
fn a_reference_tree_lists_as_the_node_program_lists_it() {
    let Some((tree, expected)) = reference("original-tree", ".shared") else { return };
    assert_reading_changes_nothing(&tree, "claude-01");
    let mut lists = vec![
        ("task list".to_owned(), &expected["tasks"]),
        ("conflict list".to_owned(), &expected["conflicts"]),
    ];
    lists.extend(
        expected["messages"]
            .as_object()
            .unwrap()
            .iter()
            .map(|(agent, mail)| (format!("inbox check {agent} --all"), mail)),
    );
    for (line, items) in lists {
        let (actual, items) = (tree.json(&line), items.as_array().unwrap());
        assert_eq!(actual.as_array().unwrap().len(), items.len());
        items
            .iter()
            .enumerate()
            .for_each(|(position, item)| assert_has(&actual[position], item, &[]));
    }
    assert_eq!(tree.json("memory stats")["shard"]["lines"], expected["shard"]["lines"]);
}
