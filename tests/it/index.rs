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
