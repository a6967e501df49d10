//! Files that are not UTF-8. Version 2.0 guessed at some of these, so this is also their migration.

use encoding_rs::{GBK, SHIFT_JIS, WINDOWS_1252};

use crate::tree::TestTree;

fn task(title: &str) -> String {
    format!("---\r\nid: T-1\r\ntitle: {title}\r\n---\r\n")
}

fn utf16(text: &str) -> Vec<u8> {
    text.encode_utf16().flat_map(u16::to_le_bytes).collect()
}

#[test]
fn a_file_in_another_encoding_is_named_with_its_cure_and_converted_undoably() {
    for (name, title, bytes) in [
        ("gbk", "验收标准", GBK.encode(&task("验收标准")).0.into_owned()),
        ("Shift_JIS", "API 配置", SHIFT_JIS.encode(&task("API 配置")).0.into_owned()),
        ("latin1", "The café menu", WINDOWS_1252.encode(&task("The café menu")).0.into_owned()),
        ("utf-16le", "Menu", utf16(&task("Menu"))),
    ] {
        let tree = TestTree::new();
        tree.write("tasks/T-1.md", &bytes);
        let listed = tree.run("task list");
        assert!(!listed.out.contains("T-1"), "{listed:?}");
        assert!(listed.err.contains("tasks/T-1.md") && listed.err.contains("--encoding NAME"));
        assert_eq!(tree.run("doctor --fix").code, 1);

        tree.ok(&format!("doctor --fix --encoding {name}"));
        assert_eq!(tree.read("tasks/T-1.md"), task(title));
        assert_eq!(tree.column("task list", "title"), [title]);

        let first = tree.column("log tasks/T-1.md", "rev").pop().unwrap();
        tree.ok(&format!("restore tasks/T-1.md {first}"));
        assert_eq!(std::fs::read(tree.path("tasks/T-1.md")).unwrap(), bytes);
    }
}

#[test]
fn conversion_leaves_alone_what_is_not_named_or_not_in_that_encoding() {
    let tree = TestTree::new();
    tree.write("memory/good.md", "café\n");
    tree.write("memory/one.md", b"caf\xe9\n");
    tree.write("memory/two.md", b"th\xe9\n");
    let before = tree.files();
    tree.refused("doctor --fix --encoding klingon", "not the name of an encoding");
    assert!(tree.run("doctor --fix --encoding gbk").out.contains("is not GBK"));
    assert_eq!(tree.files(), before);

    tree.run("doctor --fix --encoding windows-1252 memory/one.md memory/good.md");
    assert_eq!([tree.read("memory/one.md"), tree.read("memory/good.md")], ["café\n"; 2]);
    assert_eq!(std::fs::read(tree.path("memory/two.md")).unwrap(), b"th\xe9\n");
}

#[test]
fn a_gitignore_in_utf16_is_made_one_that_git_reads() {
    let tree = TestTree::empty();
    tree.git("init -q");
    let file = tree.path("").with_file_name(".gitignore");
    let text = utf16("\u{feff}target/\r\n.shared/\r\n");
    std::fs::write(&file, &text).unwrap();
    assert!(tree.run("init").err.contains("UTF-16"));
    assert_eq!(std::fs::read_to_string(&file).unwrap(), "target/\r\n.shared/\r\n");
    tree.git("check-ignore .shared/peers.yaml");

    std::fs::write(&file, &text).unwrap();
    assert!(tree.run("doctor").out.contains(".gitignore"));
}
