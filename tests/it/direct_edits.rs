//! Files as people and models save them.

use serde_json::json;

use crate::{
    original::{assert_has, reference},
    tree::TestTree,
};

fn utf16(text: &str) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect()
}

/// The same document, saved in each way and in all of them at once.
fn spellings(text: &str) -> Vec<Vec<u8>> {
    let fenced = format!("```markdown\n{text}```\n");
    let all = fenced.replace("status: ", "Status：").replace('\n', "\r\n");
    let texts = [
        format!("\u{feff}{text}"),
        text.replace('\n', "\r\n"),
        text.replace("status: ", "STATUS：\t"),
        format!("\n{text}"),
        fenced,
    ];
    texts.into_iter().map(String::into_bytes).chain([utf16(text), utf16(&all)]).collect()
}

#[test]
fn a_sloppy_task_reads_the_same_however_it_is_saved() {
    let tree = TestTree::team();
    let text = "---\nid: 12e45678\ntitle: [API] Fix: the guest's #123\n  cart\nstatus: in progress\npriority: p1 # soon\nassignee: @Eve\ndepends_on: T-1，T-2\ndeadline: 15 Jan 2027\n---\nBody\n";
    let expected = serde_json::json!({
        "id": "12e45678", "title": "[API] Fix: the guest's #123 cart", "status": "IN_PROGRESS", "priority": "P1",
        "assignee": "Eve", "depends_on": ["T-1", "T-2"], "deadline": "2027-01-15",
    });
    for (n, bytes) in spellings(text).into_iter().enumerate() {
        let path = format!("tasks/{n}.md");
        tree.write(&path, bytes);
        assert_has(&tree.json("task list --assignee eve")[0], &expected, &[]);
        assert_eq!(tree.field("task update 12e45678 REVIEW --as eve", "status"), "REVIEW");
        std::fs::remove_file(tree.path(&path)).unwrap();
    }
}

#[test]
fn mail_badges_and_shard_are_forgiven_as_much() {
    let tree = TestTree::new();
    let badges = spellings("---\nRole: l3\nstatus: active\nscope: src/**, docs/**\n---\n");
    let mail = spellings(
        "---\nFrom: @user\nstatus: Unread\npriority: high\nrequires_response: Yes\n---\n# Hi: there\n",
    );
    let shards = spellings("---\nversion: '4'\nstatus: fine\n---\n## current focus\nGo\n");
    for ((badge, mail), shard) in badges.into_iter().zip(mail).zip(shards) {
        tree.write("BADGE-ada.md", badge);
        tree.write("inbox/ada/note.md", mail);
        tree.write("SHARD.md", shard);
        let briefing = tree.ok("handshake ada");
        for words in
            ["L3", "src/**, docs/**", "P1 from user, needs reply: Hi: there", "version 4", "Go"]
        {
            assert!(briefing.contains(words), "{words} in {briefing}");
        }
    }
}

#[test]
fn everyday_words_and_other_names_of_keys_are_understood() {
    let tree = TestTree::team();
    for (lines, expected) in [
        ("status: open", json!({"status": "DRAFT"})),
        ("state: Not started\nassigned_to: eve", json!({"status": "ASSIGNED", "assignee": "eve"})),
        ("status: on hold\npriority: Highest", json!({"status": "BLOCKED", "priority": "P0"})),
        (
            "status: Won’t do\nassignee: null\nowner: eve",
            json!({"status": "CANCELLED", "assignee": "eve"}),
        ),
        (
            "status: needs\u{a0}review\nassignee:\u{a0}eve\u{200b}",
            json!({"status": "REVIEW", "assignee": "eve"}),
        ),
        ("depends_on: [A]\nblockedBy: B; A\ndeps: C", json!({"depends_on": ["A", "C", "B"]})),
        ("created_date: 2026-06-17 22:05 (JST)", json!({"created_at": "2026-06-17T13:05:00Z"})),
    ] {
        tree.write("tasks/T-1.md", format!("---\n{lines}\n---\n"));
        let ran = tree.run("task list --json");
        assert_eq!(ran.err, "", "{lines}");
        assert_has(&ran.json()[0], &expected, &[]);
    }
}

#[test]
fn what_is_not_understood_gets_a_warning_and_the_task_still_lists() {
    let tree = TestTree::team();
    for (lines, warning) in [
        ("status: nearly", "counts as BLOCKED"),
        ("priority: whenever", "'whenever' is not a priority"),
        ("deadline: 2026-06-17 17:00 CST", "is no clear date"),
        ("asignee: eve", "did you mean assignee?"),
        ("status: DRAFT\nstate: done", "state: is ignored, since status says otherwise"),
    ] {
        tree.write("tasks/T-1.md", format!("---\n{lines}\n---\n"));
        let ran = tree.run("task list");
        assert!(ran.out.contains("T-1") && ran.err.contains(warning), "{ran:?}");
        assert!(tree.run("doctor").out.contains(warning), "{lines}");
    }
}

#[test]
fn a_command_overrules_a_key_under_another_name() {
    let tree = TestTree::team();
    tree.write("tasks/T-1.md", "---\nstate: open\nowner: eve\nblocked_by: [T-2]\n---\n");
    tree.ok("task edit T-1 --depends-on none");
    tree.ok("task update T-1 DRAFT");
    let ran = tree.run("task list --json");
    assert_eq!(ran.err, "");
    assert_has(
        &ran.json()[0],
        &json!({"status": "DRAFT", "assignee": null, "depends_on": []}),
        &[],
    );
    assert_eq!(tree.field("task claim --next --as carl", "assignee"), "carl");
}

#[test]
fn a_lent_role_whose_end_cannot_be_read_has_ended() {
    let tree = TestTree::team();
    tree.write("BADGE-eve.md", "---\nrole: L3\nstanding_role: L1\nexpires_at: tonight\n---\n");
    let ran = tree.run("badge list --json");
    assert!(ran.err.contains("counts as ended"), "{ran:?}");
    tree.refused("shard set focus Mine --as eve", "L3");
}

#[test]
fn mail_for_an_agent_without_a_badge_can_be_listed() {
    let tree = TestTree::team();
    tree.write("inbox/ghost/a.md", "# Hello\n");
    assert_eq!(tree.column("inbox check ghost", "title"), ["Hello"]);
    tree.refused("inbox check ghoul", "ghoul");
}

#[test]
fn another_tools_files_in_the_folder_stay_visible_to_git() {
    let tree = TestTree::empty();
    tree.git("init -q");
    tree.write("palettes/warm.txt", "red\n");
    tree.git("add -A");
    assert!(tree.run("init").err.contains("palettes/warm.txt"));
    tree.task("Ours");
    tree.write("palettes/cold.txt", "blue\n");
    assert_eq!(
        tree.git("ls-files --others --exclude-standard .shared").trim(),
        ".shared/palettes/cold.txt"
    );
}

#[test]
fn a_broken_file_is_named_with_its_line_and_neither_hides_others_nor_is_overwritten() {
    let tree = TestTree::new();
    tree.task("Whole");
    tree.write("tasks/T-1-twice.md", "---\nid: T-1\nstatus: DRAFT\nstatus: DONE\n---\n");
    tree.write("tasks/T-2-odd.md", "---\nid: T-2\nstatus: nearly\n---\n");
    tree.write("tasks/T-3-empty.md", "");
    for leftover in [".T-1.md.swp", "T-1.md~", "#T-1.md#", ".#T-1.md", "T-1.md.bak"] {
        tree.write(&format!("tasks/{leftover}"), "\0");
    }
    let before = tree.files();
    let listed = tree.run("task list");
    assert!(
        listed.code == 0 && listed.out.contains("Whole") && listed.err.lines().count() == 3,
        "{listed:#?}"
    );
    for place in
        ["tasks/T-1-twice.md:4:", "tasks/T-2-odd.md:3: status: 'nearly'", "tasks/T-3-empty.md:1:"]
    {
        assert!(listed.err.contains(place), "{place} in {}", listed.err);
    }
    tree.refused("task cancel T-1", "tasks/T-1-twice.md:4:");
    assert_eq!(tree.files(), before);
}

#[test]
fn a_broken_shard_or_manifest_stops_only_what_needs_it() {
    let tree = TestTree::team();
    for path in ["SHARD.md", "MANIFEST.md"] {
        tree.write(path, "---\n<<<<<<< HEAD\na: 1\n=======\na: 2\n>>>>>>> b\n---\n");
    }
    let ran = tree.run("handshake eve");
    assert!(
        ran.code == 0 && ran.err.contains("SHARD.md:2:") && ran.err.contains("MANIFEST.md:2:"),
        "{ran:#?}"
    );
    tree.ok("task create Still");
    tree.refused("shard set focus New", "SHARD.md:2:");
    tree.ok("restore SHARD.md");
    tree.ok("shard set focus New");
}

#[test]
fn a_status_change_alters_only_the_lines_it_must() {
    let tree = TestTree::team();
    let lines = [
        "---",
        "# planning",
        "labels: [a,  b]",
        "status: assigned  # today",
        "title: Cache: #12",
        "assignee: @eve",
        "previous:",
        "  status: DRAFT",
        "---",
        "Text  ",
        "",
        "## Progress log",
        "| a | b | c |",
        "|-|-|-|",
        "| x | y | z |",
        "",
        "---",
        "end",
    ];
    tree.write("tasks/T-1.md", lines.join("\r\n"));
    tree.ok("task update T-1 IN_PROGRESS --as eve");
    let written = tree.read("tasks/T-1.md");
    let added = |line: &&str| {
        ["rev:", "last_updated_at:", "| 20"].iter().any(|start| line.starts_with(start))
    };
    let rest: Vec<_> = written.split("\r\n").filter(|line| !added(line)).collect();
    assert_eq!(rest, lines.map(|line| line.replace("assigned", "IN_PROGRESS")));
}

#[test]
fn reference_files_read_or_are_reported_as_labelled() {
    let Some((tree, expected)) = reference("hand-edited", "") else { return };
    let ran = tree.run("task list --json");
    let tasks: Vec<serde_json::Value> = serde_json::from_str(&ran.out).unwrap();
    for sample in expected.as_array().unwrap() {
        let task = tasks.iter().find(|task| task["path"] == sample["file"]);
        assert_eq!(
            ran.err.contains(sample["file"].as_str().unwrap()),
            sample["expect"] == "report",
            "{sample}: {}",
            ran.err
        );
        assert_eq!(task.is_some(), sample["expect"] == "read", "{sample}");
        task.into_iter().for_each(|task| assert_has(task, sample, &["file", "kind", "expect"]));
    }
}

#[test]
fn a_remark_beside_a_word_is_read_only_if_it_cannot_change_the_meaning() {
    let tree = TestTree::team();
    for (keys, status, priority, is_clear) in [
        ("status: Done (2026-01-02)\npriority: P1 - High", "DONE", "P1", true),
        ("状态: 进行中\n优先级: P0 (critical)\n负责人: eve", "IN_PROGRESS", "P0", true),
        ("status: Done (almost)\npriority: P0 (low)", "BLOCKED", "P3", false),
    ] {
        tree.write("tasks/T-1.md", format!("---\n{keys}\n---\n"));
        assert_eq!(tree.column("task list", "status"), [status]);
        assert_eq!(tree.column("task list", "priority"), [priority]);
        assert_eq!(tree.run("task list").err.is_empty(), is_clear, "{keys}");
    }
}

#[test]
fn dependencies_in_words_are_read_and_a_doubtful_key_is_named() {
    let tree = TestTree::new();
    let keys = "depends_on: '#T-2 and [[T-3]]'\nrequires: [docker]\nafter: T-4";
    tree.write("tasks/T-1.md", format!("---\n{keys}\n---\n"));
    assert_eq!(tree.json("task show T-1")["depends_on"], serde_json::json!(["T-2", "T-3"]));
    assert_eq!(
        tree.run("task list").err,
        "warning: tasks/T-1.md:4: after: is ignored; did you mean depends_on?\n"
    );
}
