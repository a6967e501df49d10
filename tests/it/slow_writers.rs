//! A file that another program is still writing is left alone.

use std::{
    fs::{self, File},
    io::Write,
    process::Stdio,
    thread,
    time::Duration,
};

use crate::tree::{Ran, TestTree, eventually};

const ROOM: &str = "rooms/design.md";

fn open_room(tree: &TestTree) -> File {
    tree.ok("room post design Hello");
    let mut room = File::options().append(true).open(tree.path(ROOM)).unwrap();
    room.write_all(b"\n### Entry 2 -- eve [note]\n\nThe test run:\n").unwrap();
    room
}

#[test]
fn a_command_on_a_half_written_task_waits_for_the_rest_or_is_refused() {
    let tree = TestTree::team();
    let path = tree.field("task create Login --description Middle --acceptance End", "path");
    let whole = tree.read(&path).replace("Middle", "Middle\n\nFinding");
    let (first, rest) = whole.split_at(whole.find("Middle").unwrap() + 3);
    let mut file = File::create(tree.path(&path)).unwrap();
    file.write_all(first.as_bytes()).unwrap();
    tree.refused("task comment T- Early", "still writing");

    let mut command = tree.command("task comment T- Waited");
    let waiting = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    file.write_all(rest.as_bytes()).unwrap();
    drop(file);
    Ran::from(waiting.wait_with_output().unwrap()).ok();
    let text = tree.read(&path);
    assert!(["Finding", "End", "Waited"].iter().all(|word| text.contains(word)), "{text}");
    assert!(!text.contains("Early") && tree.column("conflict list", "id").is_empty());
}

#[test]
fn a_save_whose_writer_closes_the_file_between_its_pieces_is_waited_for() {
    let tree = TestTree::team();
    let path = tree.field("task create Login --description Middle --acceptance End", "path");
    let whole = tree.read(&path).replace("P2", "P0");
    tree.write(&path, &whole[..whole.find("## ").unwrap()]);
    let written = fs::metadata(tree.path(&path)).unwrap().modified().unwrap();
    tree.ok("task show T-");
    assert!(written.elapsed().unwrap().as_secs() >= 1);
}

#[test]
fn a_post_beside_an_append_that_stays_open_keeps_both() {
    let tree = TestTree::team();
    let mut room = open_room(&tree);
    tree.ok("room post design Meanwhile");
    room.write_all(b"41 passed\n").unwrap();
    drop(room);
    tree.prints("room read design", &["The test run", "Meanwhile", "41 passed"]);
    assert!(tree.column("conflict list", "id").is_empty());
}

#[test]
fn a_room_that_is_open_can_be_read_and_is_not_replaced() {
    let tree = TestTree::team();
    let _room = open_room(&tree);
    let before = fs::read(tree.path(ROOM)).unwrap();
    tree.prints("room read design", &["The test run"]);
    tree.refused("room close design", "still writing");
    assert_eq!(fs::read(tree.path(ROOM)).unwrap(), before);
}

#[test]
fn a_stale_save_that_was_listed_while_open_is_merged_once_it_is_closed() {
    let tree = TestTree::team();
    let path = tree.field("task create Login --description Middle", "path");
    let copy = tree.read(&path).replace("Middle", "Finding");
    tree.ok("task edit T- --priority P0");
    let mut file = File::create(tree.path(&path)).unwrap();
    file.write_all(copy.as_bytes()).unwrap();
    // Long enough for the index to trust the file's times, which closing it does not change.
    thread::sleep(Duration::from_millis(100));
    let _ = fs::remove_dir_all(tree.path(".local/index"));
    tree.ok("task list");
    drop(file);
    eventually("the list has both changes", || tree.column("task list", "priority") == ["P0"]);
    assert!(tree.read(&path).contains("Finding"));
}
