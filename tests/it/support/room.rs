//! Room entries, as tests write and read them.

use std::{io::Write, ops::RangeInclusive};

use crate::tree::TestTree;

/// An entry as an agent without `collab` writes it, `second` seconds into 2026.
pub fn entry(n: u64, author: &str, second: u64, text: &str) -> String {
    let at = chrono::DateTime::from_timestamp(1_767_225_600 + second as i64, 0).unwrap();
    format!("\n### Entry {n} -- {author} ({}) [note]\n\n{text}\n", at.format("%FT%TZ"))
}

/// Entries that say `AUTHOR says N`.
pub fn chatter(author: &str, numbers: RangeInclusive<u64>) -> String {
    numbers.map(|n| entry(n, author, n, &format!("{author} says {n}"))).collect()
}

/// Appends in place, as `>>` does.
pub fn append(tree: &TestTree, path: &str, text: &str) {
    std::fs::create_dir_all(tree.path(path).parent().unwrap()).unwrap();
    let mut file =
        std::fs::File::options().append(true).create(true).open(tree.path(path)).unwrap();
    file.write_all(text.as_bytes()).unwrap();
}

#[track_caller]
pub fn numbers(tree: &TestTree, line: &str) -> Vec<u64> {
    tree.json(line).as_array().unwrap().iter().map(|entry| entry["n"].as_u64().unwrap()).collect()
}

/// Takes the unread mentions of `agent`.
#[track_caller]
pub fn mentions(tree: &TestTree, agent: &str) -> Vec<String> {
    tree.column(&format!("room mentions --as {agent}"), "text")
}
