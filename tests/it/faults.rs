//! Many writers, kills, and a disk or a `.local/` that fails.

use std::{fs, process::Stdio, thread, time::Duration};

use crate::tree::TestTree;

#[test]
fn eight_processes_each_comment_25_times_and_all_200_comments_are_there() {
    let tree = TestTree::team();
    let id = tree.task("Busy");
    thread::scope(|scope| {
        for writer in 0..8 {
            let (tree, id) = (&tree, &id);
            scope.spawn(move || {
                (0..25).for_each(|n| {
                    drop(tree.ok(&format!("task comment {id} note-{writer}-{n} --as eve")))
                })
            });
        }
    });
    let body = tree.field(&format!("task show {id}"), "body");
    for (writer, n) in (0..8).flat_map(|writer| (0..25).map(move |n| (writer, n))) {
        assert_eq!(body.matches(&format!(" note-{writer}-{n} ")).count(), 1);
    }
}

#[test]
fn simultaneous_creators_each_get_a_task_of_their_own() {
    let tree = TestTree::new();
    thread::scope(|scope| (0..16).for_each(|_| drop(scope.spawn(|| tree.task("Same")))));
    assert_eq!(
        tree.column("task list", "id").into_iter().collect::<std::collections::HashSet<_>>().len(),
        16
    );
}

#[test]
fn a_kill_at_any_moment_leaves_whole_files_no_lock_and_every_reported_write() {
    let tree = TestTree::team();
    let id = tree.task("Busy --assignee eve");
    let mut random = fastrand::Rng::with_seed(7);
    // Kills are spread over the time that a command takes here and now.
    let started = std::time::Instant::now();
    tree.ok("memory add notes first");
    let span = started.elapsed().as_micros() as u64 * 3 / 2;
    let mut reported = Vec::new();
    for n in 0..150 {
        let word = format!("word-{n}.");
        let line = if n % 2 == 0 {
            format!("task comment {id} {word}")
        } else {
            format!("memory add notes '{word}\na\nb\nc\nd\ne'")
        };
        let mut child = tree.command(&line).stdout(Stdio::null()).spawn().unwrap();
        if n % 5 != 0 {
            thread::sleep(Duration::from_micros(random.u64(..span)));
            child.kill().unwrap();
        }
        reported.extend(child.wait().unwrap().success().then_some(word));
    }
    assert_eq!(tree.ok("doctor"), "Nothing is amiss.\n");
    let text = |folder: &str| {
        tree.files()
            .into_iter()
            .filter(|(path, _)| path.starts_with(folder))
            .map(|(_, bytes)| String::from_utf8(bytes).unwrap())
            .collect::<String>()
    };
    let (task, mail, memory) = (text("tasks"), text("inbox"), text("memory") + &text("archive"));
    assert!(reported.iter().all(|word| task.contains(word) || memory.contains(word)));
    // An update that got through has its mail, whether or not the process lived to report it.
    assert!(
        (0..150)
            .map(|n| format!("word-{n}."))
            .all(|word| !task.contains(&word) || mail.contains(&word))
    );
}

#[test]
fn a_damaged_or_deleted_local_folder_loses_no_document() {
    let tree = TestTree::team();
    let id = tree.task("Kept --assignee eve");
    let local = tree.path(".local");
    let each_file = |damage: &dyn Fn(&std::path::Path)| {
        let files: Vec<_> = walkdir::WalkDir::new(&local)
            .into_iter()
            .flatten()
            .filter(|entry| entry.file_type().is_file())
            .collect();
        files.iter().for_each(|file| damage(file.path()));
    };
    let damages: [&dyn Fn(); 5] = [
        &|| each_file(&|file| fs::write(file, b"\xff\0written\t99\n").unwrap()),
        &|| {
            each_file(&|file| {
                fs::write(
                    file,
                    fs::read(file).map(|bytes| bytes[..bytes.len() / 2].to_vec()).unwrap(),
                )
                .unwrap()
            })
        },
        &|| each_file(&|file| fs::remove_file(file).and_then(|()| fs::create_dir(file)).unwrap()),
        &|| fs::remove_dir_all(&local).unwrap(),
        &|| fs::remove_dir_all(&local).and_then(|()| fs::write(&local, "a file")).unwrap(),
    ];
    for (n, damage) in damages.iter().enumerate() {
        tree.ok("handshake eve");
        damage();
        let before = tree.files();
        assert_eq!(tree.column("task list", "title"), ["Kept"]);
        assert_eq!(tree.files(), before);
        let body = tree.field(&format!("task comment {id} after-{n}"), "body");
        assert!((0..=n).all(|earlier| body.contains(&format!("after-{earlier}"))));
        assert_eq!(tree.column(&format!("log {id}"), "by")[0], "user");
    }
}

#[cfg(unix)]
#[test]
fn a_write_that_the_disk_refuses_changes_nothing_then_or_later() {
    let tree = TestTree::team();
    let id = tree.task(&format!("Long --assignee eve --description {}", "x".repeat(5000)));
    let before = tree.files();
    // The limit lets the mail through and stops the task, as a disk that fills up half way would.
    let script = format!("trap '' XFSZ; ulimit -f 4; exec \"$0\" task comment {id} Lost");
    crate::tree::Ran::of(tree.program("sh").args(["-c", &script, crate::tree::PROGRAM]))
        .refused("cannot write tasks/");
    tree.ok("doctor");
    assert_eq!(tree.files(), before);
}

#[test]
fn a_file_that_cannot_be_written_is_merged_in_memory() {
    let tree = TestTree::new();
    let old = tree.read("SHARD.md");
    tree.ok("shard set todo Command");
    tree.write("SHARD.md", old + "\nDirect\n");
    let mut permissions = fs::metadata(tree.path("SHARD.md")).unwrap().permissions();
    permissions.set_readonly(true);
    fs::set_permissions(tree.path("SHARD.md"), permissions).unwrap();
    let before = tree.files();
    let shown = tree.ok("shard show");
    assert!(shown.contains("Command") && shown.contains("Direct"));
    tree.refused("shard set focus New", "cannot write SHARD.md");
    assert_eq!(tree.files(), before);
}
