//! `wait` and `listen`.

use std::{
    io::{BufRead, BufReader},
    process::{Child, Stdio},
    sync::mpsc,
    time::Duration,
};

use serde_json::Value;

use crate::tree::Ran;
use crate::{
    support::room::{append, entry, mentions},
    tree::TestTree,
};

fn start(tree: &TestTree, line: &str) -> Child {
    tree.command(line).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
}

fn finish(child: Child) -> Value {
    Ran::from(child.wait_with_output().unwrap()).json()
}

#[test]
fn a_wait_for_nothing_exits_3() {
    let tree = TestTree::team();
    tree.ok("room post design 'not for @evelyn' --as carl");
    tree.ok("inbox send --to carl --title Other");
    let ran = tree.run("wait --timeout 0.1 --as eve --json");
    assert_eq!((ran.code, ran.out.as_str()), (3, "[]\n"));
    tree.refused("wait --timeout soon", "not a length of time");
    tree.refused("wait --room ../x", "cannot be used as a room's name");
    tree.refused("wait --as nobody-here", "unknown agent");
}

#[test]
fn mail_is_pending_until_read_and_a_mention_until_shown() {
    let tree = TestTree::team();
    let id = tree.field("inbox send --to eve --title Hello", "id");
    tree.ok("room post design '@eve look'");
    assert_eq!(tree.column("wait --timeout 0 --as eve", "event"), ["mail", "mention"]);
    assert_eq!(tree.column("wait --timeout 0 --as eve", "id"), [id.as_str()]);
    tree.ok(&format!("inbox read eve {id}"));
    assert_eq!(tree.run("wait --timeout 0 --as eve").code, 3);
}

#[test]
fn what_arrives_while_a_wait_starts_is_not_missed() {
    let tree = TestTree::team();
    for n in 0..8 {
        let waiting = start(&tree, "wait --timeout 60 --as eve --json");
        std::thread::sleep(Duration::from_millis(n * 5));
        append(&tree, "rooms/design.md", &entry(n, "guest", n, "@eve now"));
        assert_eq!(finish(waiting)[0]["n"], n);
    }
}

#[test]
fn a_wait_on_a_room_ends_with_any_entry_of_another_or_with_the_room() {
    let tree = TestTree::team();
    tree.ok("inbox send --to eve --title Elsewhere");
    tree.ok("room post other '@eve elsewhere'");
    tree.ok("room post design mine --as eve");
    assert_eq!(tree.run("wait --room design --timeout 0 --as eve").code, 3);
    assert!(tree.run("wait --room desing --timeout 0").err.contains("no room desing"));

    let line = "wait --room design --timeout 60 --as eve --json";
    let waiting = start(&tree, line);
    tree.ok("room post design reply --as carl");
    assert_eq!(finish(waiting)[0]["text"], "reply");
    let waiting = start(&tree, line);
    tree.ok("room close design");
    assert_eq!(finish(waiting)[0]["event"], "closed");
    assert_eq!(tree.ok("listen --room design --as eve"), "design is complete.\n");
}

struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

#[test]
fn listen_prints_each_event_once_on_one_line() {
    let tree = TestTree::team();
    tree.ok("inbox send --to eve --title Before");
    let mut listening = Running(start(&tree, "listen --as eve"));
    let (stdout, (sender, lines)) = (listening.0.stdout.take().unwrap(), mpsc::channel());
    std::thread::spawn(move || BufReader::new(stdout).lines().try_for_each(|l| sender.send(l)));
    let next = || lines.recv_timeout(Duration::from_secs(60)).unwrap().unwrap();
    assert!(next().ends_with("P2 from user: Before"));
    tree.ok("room post design '@eve two\nlines' --as carl");
    assert_eq!(next(), "design #1 carl: @eve two lines");
    tree.write("inbox/eve/by-hand.md", "---\nfrom: rita\npriority: P0\n---\n# Direct\n");
    assert_eq!(next(), "by-hand P0 from rita: Direct");
    assert!(mentions(&tree, "eve").is_empty());
}

#[test]
fn the_library_waits_once_for_a_mention() {
    let tree = TestTree::team();
    tree.ok("room post design 'over to @eve'");
    let eve = collab::Context::open(tree.path("")).unwrap().acting_as("eve".parse().unwrap());
    let wait = || collab::ops::wait::wait(&eve, None, Duration::ZERO).unwrap();
    assert!(matches!(wait()[..], [collab::ops::wait::Event::Mention(_)]));
    assert!(wait().is_empty());
}

#[test]
fn the_library_follows_every_change_of_a_tree() {
    let tree = TestTree::team();
    let context = collab::Context::discover(&tree.project).unwrap();
    let mut changes = collab::ops::wait::Changes::start(&context).unwrap();
    let mut expect = |path: &str| {
        loop {
            let paths = changes.next(Duration::from_secs(60)).unwrap();
            assert!(!paths.is_empty(), "{path} was not reported");
            if paths.iter().any(|changed| changed == path) {
                return;
            }
        }
    };
    let task = tree.field("task create Paint", "path");
    expect(&task);
    tree.write("notes/in/a/new-folder.md", "Hello");
    expect("notes/in/a/new-folder.md");
    std::fs::remove_file(tree.path(&task)).unwrap();
    expect(&task);
    tree.ok("task list");
    assert_eq!(changes.next(Duration::from_millis(100)).unwrap(), [""; 0]);
}
