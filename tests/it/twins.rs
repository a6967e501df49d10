//! What devices, or other sync tools, double or split is joined again.

use tempfile::TempDir;

use crate::{git::remote, node::machine::Machine, tree::TestTree};

/// Two devices with the same tree, which `prepare` has added to.
fn pair(prepare: impl FnOnce(&Machine)) -> (TempDir, Machine, Machine) {
    let remote = remote();
    let a = Machine::with_tree();
    prepare(&a);
    let a = a.using(&remote);
    let b = Machine::empty().using(&remote);
    (remote, a, b)
}

#[track_caller]
fn meet(a: &Machine, b: &Machine) {
    for machine in [a, b, a, b, a] {
        machine.run("git sync");
    }
    assert_eq!(a.documents(), b.documents());
}

fn archived(machine: &Machine, text: &str) -> usize {
    let archives = machine.documents().into_iter().filter(|(path, _)| path.starts_with("archive/"));
    archives.map(|(_, body)| body.matches(text).count()).sum()
}

#[test]
fn an_entry_that_both_devices_archive_is_there_once() {
    let entries: String = (0..25).map(|n| format!("## day {n} (a)\n\nfact {n}.\n\n")).collect();
    let (_remote, a, b) = pair(|a| a.write("memory/d.md", &entries));
    a.run("memory add d 'from a' --as chief");
    b.run("memory add d 'from b\nand more\nand more still'");
    meet(&a, &b);
    assert_eq!([archived(&a, "fact 0."), archived(&a, "fact 1."), archived(&a, "day 0")], [1; 3]);
    assert_eq!(a.conflicts(), [""; 0]);
}

#[test]
fn a_row_of_shard_that_both_devices_archive_is_there_once() {
    let rows: String = (10..99).map(|n| format!("| 20{n}-01-01 | job {n}. | a |\n")).collect();
    let shard = format!(
        "---\nversion: 1\n---\n## Recently completed\n\n| Date | Task | By |\n|---|---|---|\n{rows}"
    );
    let (_remote, a, b) = pair(|a| a.write("SHARD.md", &shard));
    a.run("memory compact --as chief");
    b.run("shard set Ports 8080");
    meet(&a, &b);
    for n in 10..99 {
        let job = format!("job {n}.");
        assert_eq!(archived(&a, &job) + a.read("SHARD.md").matches(&job).count(), 1, "{job}");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn names_that_differ_only_in_case_become_one() {
    let (_remote, a, b) = pair(|_| {});
    for (machine, name, agent) in [(&a, "Design", "Bob"), (&b, "design", "bob")] {
        machine.run(&format!("room post {name} 'said in {name}'"));
        machine.run(&format!("memory add {name} 'noted in {name}'"));
        machine.run(&format!("badge issue {agent} --role L1"));
        machine.run(&format!("inbox send --to {agent} --title 'for {agent}'"));
    }
    meet(&a, &b);
    assert_eq!(a.tree.column("room read design", "text").len(), 2);
    assert_eq!(a.read("rooms/Design.md").matches("\n# ").count(), 1);
    assert_eq!(a.run("memory show design").matches("noted in").count(), 2);
    assert_eq!(b.run("inbox check bob").to_lowercase().matches("for bob").count(), 2);
}

#[test]
fn a_file_makes_way_for_a_folder_of_its_name() {
    let (_remote, a, b) = pair(|_| {});
    a.write("notes", "a file\n");
    b.write("notes/plan.md", "in a folder\n");
    meet(&a, &b);
    assert_eq!([b.read("notes-file"), a.read("notes/plan.md")], ["a file\n", "in a folder\n"]);
}

#[test]
fn a_conflict_copy_is_no_task_agent_or_room_and_doctor_merges_it() {
    for mark in [
        ".sync-conflict-20260102-030405-AAAAAAA",
        " (Ann's conflicted copy 2026-01-02)",
        " (conflicted copy 2026-01-02 030405)",
        "_conflict-20260102-030405",
    ] {
        let tree = TestTree::team();
        let id = tree.task("Paint");
        tree.ok("room post plan Hello");
        let task = tree.field(&format!("task show {id}"), "path");
        let copy_of = |path: &str| path.replace(".md", &format!("{mark}.md"));
        let paths = [&*task, "BADGE-eve.md", "SHARD.md", "rooms/plan.md"];
        let agents = tree.column("badge list", "agent_id");
        for path in paths {
            tree.write(&copy_of(path), tree.read(path) + "\nOnly on the laptop.\n");
        }
        assert_eq!(tree.column("task list", "id"), [&*id]);
        assert_eq!(tree.column("badge list", "agent_id"), agents);
        assert_eq!(tree.column("room list", "name"), ["plan"]);
        let report = tree.run("doctor").out;
        assert!(paths.iter().all(|path| report.contains(&copy_of(path))), "{report}");

        tree.run("doctor --fix");
        for path in paths {
            assert!(
                tree.read(path).contains("Only on the laptop.")
                    && !tree.path(&copy_of(path)).exists()
            );
        }
    }
}
