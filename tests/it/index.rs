//! The index is only a cache.

use std::{fs, thread, time::Duration};

use collab::{Context, ops::task};

use crate::tree::TestTree;

fn text(n: u32, priority: u8) -> String {
    format!("---\nid: T-{n}\nstatus: DRAFT\npriority: P{priority}\n---\n# Task\n")
}

/// Long enough for the index to trust what was last written.
fn settle() {
    thread::sleep(Duration::from_millis(40));
}

#[test]
fn indexed_and_unindexed_lists_agree_after_any_direct_edits() {
    let (indexed, plain) = (TestTree::new(), TestTree::new());
    let contexts = [&indexed, &plain].map(|tree| Context::open(tree.path("")).unwrap());
    let mut random = fastrand::Rng::with_seed(11);
    for step in 0..300 {
        let (n, priority, action) = (random.u32(..12), random.u8(..4), random.u8(..10));
        for tree in [&indexed, &plain] {
            let path = tree.path(&format!("tasks/T-{n}.md"));
            let modified = fs::metadata(&path).and_then(|old| old.modified());
            match (action, modified) {
                (0, _) => drop(fs::remove_file(&path)),
                (1, _) => drop(fs::rename(&path, tree.path(&format!("tasks/T-{priority}.md")))),
                (2, _) => fs::write(&path, "").unwrap(),
                // The same size, and the same modification time.
                (3..6, Ok(time)) if cfg!(unix) => {
                    fs::write(&path, text(n, priority)).unwrap();
                    fs::File::options()
                        .write(true)
                        .open(&path)
                        .unwrap()
                        .set_modified(time)
                        .unwrap();
                }
                _ => fs::write(&path, text(n, priority)).unwrap(),
            }
        }
        if step % 10 == 0 {
            settle();
        }
        let _ = fs::remove_dir_all(plain.path(".local/index"));
        // A fork by another test can keep a file open for an instant, and its save out of one tree's
        // history. Later saves would then be judged differently, which is none of the index's doing.
        for tree in [&indexed, &plain] {
            let _ = fs::remove_dir_all(tree.path(".local/history"));
        }
        let [a, b] = contexts.each_ref().map(|context| {
            (task::list(context, &task::Filter::default()).unwrap(), context.take_warnings())
        });
        assert_eq!(a, b, "step {step}");
    }
    assert!(indexed.path(".local/index").exists());
}

#[test]
fn in_a_large_folder_a_task_is_found_after_any_direct_rename_or_creation() {
    let tree = TestTree::new();
    (0..500).for_each(|n| tree.write(&format!("tasks/T-{n}-old.md"), text(n, 2)));
    tree.ok("task comment T-7 first");
    assert!(tree.path(".local/names").exists());
    fs::rename(tree.path("tasks/T-7-old.md"), tree.path("tasks/T-7-new.md")).unwrap();
    tree.write("tasks/own-name.md", text(900, 1));
    assert_eq!(tree.field("task show T-7", "path"), "tasks/T-7-new.md");
    assert_eq!(tree.field("task show T-900", "path"), "tasks/own-name.md");
    assert_eq!(tree.column("task list", "id").len(), 501);
}

#[test]
fn a_folder_large_enough_for_threads_lists_the_same_with_its_index() {
    let tree = TestTree::new();
    (0..2500).for_each(|n| tree.write(&format!("tasks/T-{n}.md"), text(n, (n % 4) as u8)));
    tree.write("tasks/T-70.md", text(70, 9));
    tree.write("tasks/T-80.md", text(80, 9));
    settle();
    tree.ok("task list");

    tree.write("tasks/T-80.md", text(80, 0));
    tree.write("tasks/T-1200.md", text(1200, 3));
    tree.write("tasks/T-1200a.md", text(9000, 1));
    tree.write("tasks/T-5.md", "");
    for gone in [0, 999] {
        fs::remove_file(tree.path(&format!("tasks/T-{gone}.md"))).unwrap();
    }
    let indexed = tree.run("task list --json");
    fs::remove_dir_all(tree.path(".local/index")).unwrap();
    let plain = tree.run("task list --json");
    assert!(indexed.out == plain.out && indexed.out.contains("T-9000"));
    assert_eq!((indexed.err.lines().count(), &indexed.err), (2, &plain.err));
}
