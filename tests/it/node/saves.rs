//! Direct saves and git's own changes, on devices that sync.

use super::*;

/// Two linked machines, and the path of a task that both have.
fn pair(founder: Machine) -> (Machine, Machine, String) {
    let task = founder.json("task create Login --acceptance first --description Argon2");
    let other = founder.admit("b");
    converge(&[&founder, &other]);
    (founder, other, task["path"].as_str().unwrap().to_owned())
}

fn commit(machine: &Machine) {
    machine.tree.git("add -A");
    machine.tree.git("commit -qm work");
}

/// As [`pair`], where the first tracks its tree and has a branch `old` from before the other's work.
fn tracked_pair() -> (Machine, Machine, String) {
    let mut a = Machine::with_tree();
    a.tree.git("init -q");
    a.run("init --track");
    a.start("");
    let (a, b, path) = pair(a);
    commit(&a);
    a.tree.git("branch old");
    b.run("task comment T- Newer");
    b.write("memory/new.md", "Made on b\n");
    converge(&[&a, &b]);
    commit(&a);
    (a, b, path)
}

fn await_held(machine: &Machine, count: usize) {
    eventually("files are held", || machine.status()["held"].as_array().unwrap().len() == count);
}

#[test]
fn a_line_from_a_peer_can_be_ticked_and_added_to() {
    let (a, b, path) = pair(Machine::founder());
    a.edit(&path, "- [ ] first", "- [ ] first\n- [ ] write the docs");
    b.awaits(&path, "write the docs");
    b.edit(&path, "[ ] write the docs", "[x] write the docs (done)");
    a.awaits(&path, "(done)");
    a.edit(&path, "(done)", "(done)\n- [ ] tell the users");
    b.awaits(&path, "tell the users");
    b.edit(&path, "[ ] tell", "[x] tell");
    a.awaits(&path, "[x] tell");
    a.edit(&path, "the users", "the users today");
    converge(&[&a, &b]);
    for line in ["write the docs", "tell the users"] {
        assert_eq!(b.read(&path).matches(line).count(), 1);
    }
    assert_eq!(b.conflicts(), [""; 0]);
}

#[test]
fn a_save_that_undoes_a_peers_edit_stands_beside_a_record_that_can_bring_it_back() {
    let (a, b, path) = pair(Machine::founder());
    let copy = b.read(&path);
    a.edit(&path, "priority: P2", "priority: P0");
    b.awaits(&path, "P0");
    b.write(&path, &copy.replace("Argon2", "scrypt"));
    a.awaits(&path, "scrypt");
    eventually("a record is made", || a.conflicts().len() == 1);
    assert!(a.read(&path).contains("priority: P2"));
    a.run("conflict resolve C- --take other");
    b.awaits(&path, "priority: P0");
    assert!(b.read(&path).contains("scrypt"));
}

#[test]
fn devices_take_turns_at_a_tasks_status_by_hand_with_no_record() {
    let (a, b, path) = pair(Machine::founder());
    let statuses = ["DRAFT", "ASSIGNED", "IN_PROGRESS", "REVIEW", "DONE"];
    let lines = statuses.map(|status| format!("status: {status}"));
    for (step, [here, there]) in lines.windows(2).zip([[&a, &b], [&b, &a]].into_iter().cycle()) {
        here.edit(&path, &step[0], &step[1]);
        there.awaits(&path, &step[1]);
    }
    converge(&[&a, &b]);
    assert_eq!(a.conflicts(), [""; 0]);
}

#[test]
fn what_git_clean_takes_stays_on_peers_and_what_is_deleted_by_hand_does_not() {
    let (a, b, _) = tracked_pair();
    for name in ["memory/kept.md", "memory/deleted.md"] {
        b.write(name, "Never committed\n");
        a.awaits(name, "Never committed");
    }
    std::fs::remove_file(a.path("memory/deleted.md")).unwrap();
    eventually("the deletion arrives", || !b.path("memory/deleted.md").exists());
    a.tree.git("clean -fq");
    await_held(&a, 1);
    a.flush_to(&b);
    assert!(b.path("memory/kept.md").exists());
}

#[test]
fn a_checkout_is_not_sent_and_going_back_rejoins_the_team() {
    let (a, b, _) = tracked_pair();
    let before = b.documents();
    a.tree.git("checkout -q old");
    await_held(&a, 2);
    assert_eq!(b.documents(), before);
    assert_eq!(a.tree.git("status --porcelain"), "");
    a.tree.git("checkout -q main");
    await_held(&a, 0);
    assert_eq!(a.documents(), before);
}

#[test]
fn work_on_an_old_branch_is_added_to_the_teams_text() {
    let (a, b, path) = tracked_pair();
    a.tree.git("checkout -q old");
    await_held(&a, 2);
    a.run("task comment T- OnOld");
    b.edit("memory/new.md", "Made on b", "Made on b, and edited");
    b.awaits(&path, "OnOld");
    converge(&[&a, &b]);
    assert!(b.read(&path).contains("Newer"));
    assert_eq!(b.conflicts(), [""; 0]);
}

#[test]
fn a_stash_that_git_could_not_merge_is_sent_once_it_is_resolved() {
    let (mut a, b, path) = tracked_pair();
    a.kill();
    a.run("task comment T- Stashed");
    a.tree.git("stash -q");
    a.start(&format!("--peer {}", b.address()));
    b.run("task comment T- Meanwhile");
    a.awaits(&path, "Meanwhile");
    commit(&a);
    let mut pop = a.tree.program("git");
    assert!(!pop.args(["stash", "pop"]).output().unwrap().status.success());
    a.run("doctor --fix");
    eventually("the file waits for git", || a.status()["held"].to_string().contains("git add"));
    a.tree.git("add -A");
    b.awaits(&path, "Stashed");
    assert!(b.read(&path).contains("Meanwhile"));
}

#[test]
fn an_edit_or_a_deletion_that_is_committed_at_once_is_still_sent() {
    let (mut a, b, path) = tracked_pair();
    a.kill();
    a.edit(&path, "Argon2", "scrypt");
    a.tree.git("rm -q .shared/memory/new.md");
    commit(&a);
    a.start(&format!("--peer {}", b.address()));
    b.awaits(&path, "scrypt");
    eventually("the deletion arrives", || !b.path("memory/new.md").exists());
}

#[cfg(target_os = "linux")]
#[test]
fn a_peers_post_waits_for_an_open_append() {
    use std::io::Write;
    let (a, b, _) = pair(Machine::founder());
    let room = "rooms/design.md";
    a.run("room post design Hello");
    b.awaits(room, "Hello");
    let mut file = std::fs::File::options().append(true).open(b.path(room)).unwrap();
    a.run("room post design Meanwhile");
    a.flush_to(&b);
    file.write_all(b"\n### Entry 2 -- eve [note]\n\n41 passed\n").unwrap();
    drop(file);
    a.awaits(room, "41 passed");
    b.awaits(room, "Meanwhile");
}

#[test]
fn a_peers_edit_that_a_kill_left_in_history_alone_is_completed_with_no_record() {
    let (a, mut b, path) = pair(Machine::founder());
    let before = b.read(&path);
    let long_ago = std::time::SystemTime::now() - std::time::Duration::from_secs(60);
    a.edit(&path, "[ ] first", "[x] first");
    b.awaits(&path, "[x] first");
    b.kill();
    // This is what is left if the node dies after noting the text, and before replacing the file.
    b.write(&path, &before);
    let file = std::fs::File::options().write(true).open(b.path(&path)).unwrap();
    file.set_modified(long_ago).unwrap();
    drop(file);
    b.start("");
    converge(&[&a, &b]);
    assert!(b.read(&path).contains("[x] first"));
    assert_eq!(b.json("conflict list"), serde_json::json!([]));
}
