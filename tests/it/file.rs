//! Attachments, on one machine and between nodes.

use std::fs;

use crate::{
    node::machine::{Machine, converge},
    tree::eventually,
};

impl Machine {
    /// Sends `size` bytes as `data.bin`, and gives the id and the bytes.
    fn attach(&self, size: usize) -> (String, Vec<u8>) {
        let mut bytes = vec![0; size];
        fastrand::Rng::with_seed(size as u64).fill(&mut bytes);
        let source = self.tree.home().join("data.bin");
        fs::write(&source, &bytes).unwrap();
        let mut send = self.command("file send --to chief --json");
        let sent = crate::tree::Ran::of(send.arg(&source)).json();
        fs::remove_file(source).unwrap();
        (sent["id"].as_str().unwrap().to_owned(), bytes)
    }

    fn saved(&self, name: &str) -> Option<Vec<u8>> {
        fs::read(self.project().join(name)).ok()
    }

    fn blobs(&self) -> Vec<std::path::PathBuf> {
        let entries = fs::read_dir(self.path("files/.blobs")).into_iter().flatten().flatten();
        entries
            .filter(|entry| entry.file_name() != ".gitignore")
            .map(|entry| entry.path())
            .collect()
    }

    fn damage_blob(&self) {
        let mut bytes = fs::read(&self.blobs()[0]).unwrap();
        bytes[7] ^= 1;
        fs::write(&self.blobs()[0], bytes).unwrap();
    }
}

#[test]
fn a_file_is_announced_by_mail_and_outlasts_its_source_and_the_local_folder() {
    let a = Machine::with_tree();
    let (id, bytes) = a.attach(300_000);
    assert_eq!(
        a.tree.column("inbox check chief", "title"),
        [format!("File {id}: data.bin (293.0 KiB)")]
    );
    fs::remove_dir_all(a.path(".local")).unwrap();
    let saved = a.json(&format!("file get {} --as chief", &id[..6]));
    assert_eq!(saved["size"], 300_000);
    assert!(a.saved(saved["saved_to"].as_str().unwrap()) == Some(bytes));
    assert_eq!(a.tree.column("file list", "id"), [id]);
    a.run("doctor");
}

#[test]
fn nothing_is_overwritten_without_force() {
    let a = Machine::with_tree();
    let (id, bytes) = a.attach(10);
    fs::write(a.project().join("data.bin"), "mine").unwrap();
    a.tree.refused(&format!("file get {id}"), "--force");
    a.run(&format!("file get {id} --out other"));
    assert_eq!(a.saved("data.bin").unwrap(), b"mine");
    a.run(&format!("file get {id} --force"));
    assert_eq!([a.saved("data.bin").unwrap(), a.saved("other").unwrap()], [&*bytes; 2]);
}

#[test]
fn what_cannot_be_sent_is_refused_and_leaves_nothing() {
    let a = Machine::with_tree();
    a.run("badge issue otto --role L0");
    fs::write(a.project().join("a.txt"), "text").unwrap();
    fs::File::create(a.project().join("huge")).unwrap().set_len((1 << 30) + 1).unwrap();
    let before = a.tree.files();
    for (arguments, words) in [
        ("missing --to chief", "cannot read missing"),
        (". --to chief", "not a plain file"),
        ("huge --to chief", "limit of 1.0 GiB"),
        ("a.txt --to chef", "did you mean chief"),
        ("a.txt --to chief --task T-9", "unknown task"),
        ("a.txt --to chief --as otto", "takes L1"),
    ] {
        a.tree.refused(&format!("file send {arguments}"), words);
    }
    assert_eq!(a.tree.files(), before);
}

#[test]
fn damaged_bytes_are_never_saved() {
    let a = Machine::with_tree();
    let (id, _) = a.attach(100);
    a.damage_blob();
    fs::create_dir(a.project().join("out")).unwrap();
    a.tree.refused(&format!("file get {id} --out out"), "fail their checksum");
    assert_eq!(fs::read_dir(a.project().join("out")).unwrap().count(), 0);
}

#[test]
fn a_record_written_directly_works_and_cannot_choose_the_folder() {
    let a = Machine::with_tree();
    a.write("files/notes.md", "# Notes\n");
    a.write("files/F-1.md", "---\nname: ../../notes.md\nto: chief\n---\n");
    a.run("file get F-1");
    assert_eq!(a.saved("notes.md").unwrap(), b"# Notes\n");
    a.write("files/F-2.md", "---\nname: x\nsize: 9\nsha256: ../../peers.yaml\n---\n");
    a.tree.refused("file get F-2", "files/F-2.md:4: sha256");
}

#[test]
fn bytes_go_with_the_last_record_that_names_them() {
    let a = Machine::with_tree();
    a.run("badge issue eve --role L1");
    let [(first, _), (second, _)] = [a.attach(10), a.attach(10)];
    a.tree.refused(&format!("file remove {first} --as eve"), "takes L3");
    a.run(&format!("file remove {first}"));
    assert_eq!(a.blobs().len(), 1);
    a.run(&format!("file remove {second}"));
    assert_eq!(a.blobs().len(), 0);
}

#[test]
fn bytes_travel_only_on_demand_and_through_a_device_that_lacks_them() {
    let a = Machine::founder();
    let (b, mut c) = (a.admit("b"), a.admit("c"));
    let ((id, bytes), (empty, _)) = (b.attach(3_000_001), b.attach(0));
    converge(&[&a, &b, &c]);
    assert_eq!((c.blobs().len(), c.online()), (0, 1));
    c.run(&format!("file get {id}"));
    assert!(c.saved("data.bin") == Some(bytes));
    assert_eq!(a.blobs().len(), 0);

    c.kill();
    c.run(&format!("file get {id} --out again"));
    c.tree.refused(&format!("file get {empty} --out empty"), "collab node start");
    c.start("");
    c.run(&format!("file get {empty} --out empty"));
    assert_eq!(c.saved("empty").unwrap(), b"");
}

#[test]
fn a_damaged_copy_is_passed_over_and_an_absent_sender_is_said_plainly() {
    let a = Machine::founder();
    let (mut b, c) = (a.admit("b"), a.admit("c"));
    let (id, bytes) = b.attach(600_000);
    converge(&[&a, &b, &c]);
    b.kill();
    eventually("the sender is offline", || a.online() == 1);
    a.tree.refused(&format!("file get {id}"), "no device that is online has it");

    b.start("");
    eventually("the sender is back", || a.online() == 2);
    a.run(&format!("file get {id}"));
    a.damage_blob();
    c.run(&format!("file get {id}"));
    a.run(&format!("file get {id} --force"));
    assert!([a.saved("data.bin"), c.saved("data.bin")] == [Some(bytes.clone()), Some(bytes)]);
}
