//! A tree that is full, read-only or partly another user's.

use std::{
    fs,
    os::unix::{fs::MetadataExt, process::CommandExt},
    path::PathBuf,
    process::Command,
};

use serde_json::json;

use crate::{
    node::machine::Machine,
    tree::{Ran, TestTree, eventually},
};

const NOBODY: u32 = 65534;

/// A small disk over a project's folder.
struct Disk(PathBuf);

impl Disk {
    fn under(tree: &TestTree) -> Self {
        Ran::of(
            Command::new("mount").args(["-t", "tmpfs", "-o", "size=4m", "none"]).arg(&tree.project),
        )
        .ok();
        Self(tree.project.clone())
    }

    fn fill(&self) {
        assert!(fs::write(self.0.join("fill"), vec![1; 5 << 20]).is_err());
    }

    fn make_read_only(&self) {
        Ran::of(Command::new("mount").args(["-o", "remount,ro"]).arg(&self.0)).ok();
    }
}

impl Drop for Disk {
    fn drop(&mut self) {
        let _ = Command::new("umount").arg("--lazy").arg(&self.0).status();
    }
}

/// What a Claude Code hook answers, in a session that asks to be `agent`.
fn hook(tree: &TestTree, agent: &str, event: &str) -> String {
    let input = json!({
        "hook_event_name": event, "session_id": agent, "cwd": tree.project, "source": "startup",
        "tool_name": "Edit", "tool_input": { "file_path": tree.project.join("src/a.rs") },
    });
    Ran::fed(tree.command("hook claude").env("COLLAB_AGENT", agent), input.to_string().as_bytes())
        .ok()
}

#[test]
#[ignore = "needs root"]
fn reading_briefings_mail_and_claims_work_and_the_cause_is_named() {
    let troubles =
        [(Disk::fill as fn(&Disk), "No space left"), (Disk::make_read_only, "Read-only")];
    for (trouble, cause) in troubles {
        let tree = TestTree::empty();
        let disk = Disk::under(&tree);
        tree.ok("init");
        for agent in ["eve", "carl", "rita"] {
            tree.ok(&format!("badge issue {agent} --role L2"));
        }
        tree.task("Login --assignee carl");
        tree.ok("--as rita claim add src/a.rs");
        hook(&tree, "eve", "SessionStart");
        let id =
            tree.field("inbox send --to eve --title Stop --body 'At once' --priority P0", "id");
        trouble(&disk);

        let told = hook(&tree, "eve", "PostToolUse");
        assert!(told.contains("At once") && told.contains(cause), "{told}");
        let briefing = hook(&tree, "carl", "SessionStart");
        assert!(briefing.contains("Login") && briefing.contains(cause), "{briefing}");
        // The last has no badge, and cannot be given one.
        for agent in ["eve", "carl", "newcomer"] {
            assert!(hook(&tree, agent, "PreToolUse").contains("deny"), "{agent}");
        }
        assert!(hook(&tree, "newcomer", "SessionStart").contains(cause));
        let read = tree.run(&format!("inbox read eve {id}"));
        assert!(
            read.code == 0 && read.out.contains("At once") && read.err.contains(cause),
            "{read:?}"
        );
        for line in [
            "status",
            "task list",
            "who",
            "search login",
            "handshake carl",
            "inbox check",
            "claim list",
        ] {
            tree.ok(line);
        }
        assert!(tree.run("doctor").out.contains(cause));
        tree.refused("task create More", cause);
    }
}

#[test]
#[ignore = "needs root"]
fn what_root_makes_in_anothers_tree_is_theirs_and_doctor_names_what_is_not() {
    let tree = TestTree::team();
    let chown = |owner: &str, place: PathBuf| {
        Ran::of(Command::new("chown").args(["-R", owner]).arg(place)).ok()
    };
    chown(&NOBODY.to_string(), tree.project.parent().unwrap().to_owned());
    let id = tree.task("Login --assignee eve");
    tree.ok("--as eve room post plan Hello");
    hook(&tree, "eve", "SessionStart");
    tree.ok("node start --detach --bind 127.0.0.1 --no-discovery --port 0");
    tree.ok("node stop");
    for entry in walkdir::WalkDir::new(tree.path("")).into_iter().flatten() {
        assert_eq!(entry.path().symlink_metadata().unwrap().uid(), NOBODY, "{entry:?}");
    }

    chown("0", tree.path(".local/history"));
    let as_owner = |line: &str| Ran::of(tree.command(line).uid(NOBODY).gid(NOBODY));
    assert!(as_owner(&format!("task comment {id} Hello")).err.contains("history"));
    assert!(as_owner("doctor").out.contains(".local/history"));
}

#[test]
#[ignore = "needs root"]
fn a_node_outlasts_a_full_disk() {
    let flags = "--bind 127.0.0.1 --no-discovery --port 0 --token a-shared-secret-phrase";
    let mut a = Machine::under(Vec::new());
    let mut b = Machine::under(Vec::new());
    let disk = Disk::under(&b.tree);
    for machine in [&a, &b] {
        machine.run("init");
    }
    a.start_with(flags);
    b.start_with(&format!("{flags} --peer 127.0.0.1:{}", a.status()["port"]));
    b.write("memory/own.md", "from b\n");
    a.awaits("memory/own.md", "from b");

    disk.fill();
    let noise: String = (0..60_000).map(|_| fastrand::alphanumeric()).collect();
    a.write("memory/large.md", &noise);
    eventually("it says that it is paused", || b.status()["paused"] == true);
    assert!(b.run("node status").contains("No space left"));
    fs::remove_file(disk.0.join("fill")).unwrap();
    b.awaits("memory/large.md", &noise);
    b.write("memory/own.md", "again\n");
    a.awaits("memory/own.md", "again");
    assert_eq!(b.status()["paused"], false);
}
