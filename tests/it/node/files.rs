//! What reaches the other machine, and what must not.

use std::{fs, thread::sleep, time::Duration};

use super::*;

#[test]
fn commands_direct_edits_renames_and_deletes_all_sync() {
    let a = Machine::founder();
    let b = a.admit("b");
    let mail = a.json("inbox send --to chief --title Hello");
    let (id, path) = (mail["id"].as_str().unwrap(), mail["path"].as_str().unwrap());
    b.awaits(path, "Hello");
    b.run(&format!("inbox read chief {id}"));
    a.awaits(path, "status: read");

    b.write("odd/deep/数据.txt", "any file\n");
    b.write("memory/gone.md", "soon gone\n");
    a.awaits("memory/gone.md", "soon gone");
    fs::remove_file(a.path("memory/gone.md")).unwrap();
    fs::rename(a.path(NOTE), a.path("memory/renamed.md")).unwrap();
    eventually("the old names go", || !b.path(NOTE).exists() && !b.path("memory/gone.md").exists());
    converge(&[&a, &b]);
    assert_eq!(b.read("memory/renamed.md"), PLAN);
    assert_eq!(a.read("odd/deep/数据.txt"), "any file\n");
}

#[test]
fn edits_made_apart_merge_and_a_collision_gives_one_record() {
    let a = Machine::founder();
    let (mut b, mut c) = (a.admit("b"), a.admit("c"));
    b.kill();
    c.kill();
    a.edit(NOTE, "Monday", "Tuesday");
    b.edit(NOTE, "Monday", "Friday");
    c.edit(NOTE, "soup", "bread");
    b.start("");
    c.start("");
    eventually("a record is made", || !c.conflicts().is_empty());
    converge(&[&a, &b, &c]);
    assert!(a.read(NOTE).contains("bread"));
    let records = a.conflicts();
    assert_eq!(records.len(), 1, "{records:?}");
    assert!(records[0].contains("Tuesday") && records[0].contains("Friday"));
    assert_eq!(a.json("inbox check chief").as_array().unwrap().len(), 1);
}

#[test]
fn changes_relay_through_a_third_node() {
    let hub = Machine::founder();
    let (left, right) = (hub.admit("left"), hub.admit("right"));
    left.edit(NOTE, "Oslo", "Lima");
    right.awaits(NOTE, "Lima");
    assert_eq!(right.online(), 1);
}

#[test]
fn a_half_saved_file_is_held_back_until_it_is_whole() {
    let a = Machine::founder();
    let b = a.admit("b");
    let path = a.json("task create Parse")["path"].as_str().unwrap().to_owned();
    b.awaits(&path, "Parse");
    let whole = a.read(&path);
    a.write(&path, &whole[..25]);
    eventually("it is named", || a.status()["held"][0]["path"] == path);
    a.flush_to(&b);
    assert_eq!(b.read(&path), whole);
    a.write(&path, &whole.replace("Parse", "Print"));
    b.awaits(&path, "Print");
    eventually("it is no longer named", || a.status()["held"][0].is_null());
}

#[test]
fn a_file_that_vanishes_during_a_save_is_never_deleted_elsewhere() {
    let a = Machine::founder();
    let b = a.admit("b");
    fs::rename(a.path(NOTE), a.path("memory/plan.md~")).unwrap();
    sleep(Duration::from_millis(150));
    a.write(NOTE, &PLAN.replace("Oslo", "Lima"));
    eventually("the save arrives", || fs::read_to_string(b.path(NOTE)).unwrap().contains("Lima"));
    assert!(!b.path("memory/plan.md~").exists());
}

#[test]
fn an_emptied_tree_stops_its_node_and_can_be_pulled_again() {
    let a = Machine::founder();
    let mut b = a.admit("b");
    let before = a.documents();
    for path in before.keys() {
        fs::remove_file(b.path(path)).unwrap();
    }
    eventually("the node stops", || b.has_exited());
    assert!(b.log().contains("has been emptied"), "{}", b.log());
    assert!(b.fail(&format!("node start {PRIVATE} --port 0")).contains("has been emptied"));
    b.run(&format!("node pull {PRIVATE}"));
    assert_eq!(a.documents(), before);
    assert_eq!(b.documents(), before);
}

#[test]
fn a_missing_tree_stops_its_node_and_is_not_made_again() {
    let a = Machine::founder();
    let mut b = a.admit("b");
    let before = a.documents();
    fs::rename(b.project().join(".shared"), b.project().join("away")).unwrap();
    eventually("the node stops", || b.has_exited());
    assert!(b.log().contains("is gone"), "{}", b.log());
    assert!(!b.project().join(".shared").exists());
    assert_eq!(a.documents(), before);
}

#[test]
fn a_damaged_replica_is_rebuilt_without_bringing_old_text_back() {
    let a = Machine::founder();
    let mut b = a.admit("b");
    b.kill();
    let journal = b.path(".local/replica/journal");
    let mut bytes = fs::read(&journal).unwrap();
    bytes[100..200].fill(0);
    fs::write(&journal, bytes).unwrap();
    a.edit(NOTE, "Monday", "Tuesday");
    b.write("memory/new.md", "written while damaged\n");
    b.start("");
    a.awaits("memory/new.md", "written while damaged");
    converge(&[&a, &b]);
    assert!(b.log().contains("rebuilding"), "{}", b.log());
    assert_eq!(b.read(NOTE), PLAN.replace("Monday", "Tuesday"));
    assert_eq!(b.conflicts(), [""; 0]);
}

#[cfg(unix)]
#[test]
fn a_linked_folder_does_not_lead_a_write_out_of_the_tree() {
    let a = Machine::founder();
    let b = a.admit("b");
    let outside = b.project().join("outside");
    fs::create_dir(&outside).unwrap();
    std::os::unix::fs::symlink(&outside, b.path("notes")).unwrap();
    a.write("notes/x.md", "text\n");
    eventually("it is named", || b.status()["held"].to_string().contains("notes/x.md"));
    a.flush_to(&b);
    assert_eq!(fs::read_dir(&outside).unwrap().count(), 0);
}

#[test]
fn an_edit_that_raises_no_event_is_caught_by_the_round() {
    let a = Machine::founder();
    let b = a.admit("b");
    // A write through another name of the file is not reported to a watcher of its folder.
    let alias = a.project().join("alias.md");
    fs::hard_link(a.path(NOTE), &alias).unwrap();
    a.flush_to(&b);
    fs::write(alias, PLAN.replace("Oslo", "Bergen")).unwrap();
    b.awaits(NOTE, "Bergen");
}

#[test]
fn an_id_minted_on_two_devices_keeps_both_tasks_and_is_reported() {
    let a = Machine::founder();
    let mut b = a.admit("b");
    b.kill();
    a.write("tasks/T-001-login.md", "---\nid: T-001\ntitle: Login\n---\n");
    b.write("tasks/T-001-export.md", "---\nid: T-001\ntitle: Export\n---\n");
    b.start("");
    converge(&[&a, &b]);
    let listed = a.tree.run("task list");
    assert!(listed.out.contains("Login") && listed.out.contains("Export"), "{listed:?}");
    assert!(listed.err.contains("has the id T-001"), "{listed:?}");
}
