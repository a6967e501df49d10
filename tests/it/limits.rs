//! Files that are too large, lead elsewhere, or would take over a terminal.

use crate::tree::{Ran, TestTree};

#[cfg(target_os = "linux")]
#[test]
fn files_past_the_limits_are_named_within_a_memory_cap() {
    let tree = TestTree::new();
    tree.task("Whole");
    std::fs::File::create(tree.path("tasks/huge.md")).unwrap().set_len(8 << 30).unwrap();
    tree.write("tasks/wide.md", format!("---\ntitle: {}\n---\n", "x".repeat(70_000)));
    tree.write(
        "tasks/deep.md",
        format!("---\nstatus: DRAFT\nx: {}{}\n---\n", "[".repeat(20_000), "]".repeat(20_000)),
    );
    let levels: String =
        (1..30).map(|n| format!("a{n}: &a{n} [{}]\n", format!("*a{},", n - 1).repeat(9))).collect();
    tree.write("tasks/bomb.md", format!("---\na0: &a0 [x]\n{levels}---\n"));
    let ran = Ran::of(tree.program("sh").args([
        "-c",
        "ulimit -d 65536; exec \"$0\" task list --json",
        crate::tree::PROGRAM,
    ]));
    for name in ["huge", "wide", "deep", "bomb"] {
        assert!(ran.err.contains(&format!("tasks/{name}.md:")), "{name}: {}", ran.err);
    }
    assert_eq!(ran.json().as_array().unwrap().len(), 1);
}

#[test]
fn a_write_past_the_limit_is_refused() {
    let tree = TestTree::new();
    for size in [4 << 20, 5 << 20] {
        Ran::fed(&mut tree.command("inbox send --to user --title Big --body -"), &vec![b'x'; size])
            .refused("4 MiB");
    }
    assert!(tree.column("inbox check", "id").is_empty());
}

#[cfg(unix)]
#[test]
fn links_never_lead_a_read_or_write_out_of_the_tree() {
    use std::{fs, os::unix::fs::symlink};
    let tree = TestTree::team();
    let outside = tree.home();
    fs::write(outside.join("secret.md"), "---\nid: T-1\ntitle: Secret\n---\n").unwrap();
    symlink(outside.join("secret.md"), tree.path("tasks/T-1.md")).unwrap();
    symlink(outside.join("secret.md"), tree.path("memory/linked.md")).unwrap();
    for folder in ["inbox/eve", ".local"] {
        fs::remove_dir_all(tree.path(folder)).unwrap();
        symlink(&outside, tree.path(folder)).unwrap();
    }
    for line in [
        "task list",
        "inbox check eve",
        "memory show linked",
        "task comment T-1 x",
        "memory add linked x",
        "inbox send --to eve --title x",
    ] {
        let ran = tree.run(line);
        assert!(
            ran.err.contains("symbolic link") && !ran.out.contains("Secret"),
            "{line}: {ran:#?}"
        );
    }
    assert_eq!(fs::read_dir(&outside).unwrap().count(), 1);
    assert!(!fs::read_to_string(outside.join("secret.md")).unwrap().contains("rev"));
}

#[test]
fn control_characters_never_reach_the_terminal() {
    let tree = TestTree::team();
    let nasty = "a\u{1b}[2J\u{7}\u{9b}31m\u{202e}b";
    tree.write(
        "tasks/T-1.md",
        format!("---\ntitle: {nasty}\nassignee: eve\npriority: {nasty}\n---\n{nasty}\n"),
    );
    tree.write("inbox/eve/m.md", format!("---\nfrom: {nasty}\n---\n# {nasty}\n"));
    for line in [
        "task list",
        "task show T-1",
        "task list --json",
        "handshake eve",
        "inbox read eve m",
        "log",
        "doctor",
    ] {
        let ran = tree.run(line);
        assert!(
            ran.out.contains("[2J")
                && !(ran.out + &ran.err).contains(['\u{1b}', '\u{7}', '\u{9b}', '\u{202e}']),
            "{line}"
        );
    }
    assert_eq!(tree.field("task show T-1", "title"), nasty);
}
