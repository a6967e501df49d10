//! What was released keeps working. `tests/fixtures/format-1/` holds a tree that version 2.0.0 wrote,
//! what that version answered about it, and its commands and flags. Never change those files.

use std::fs;

use serde_json::Value;

use crate::{
    manual::{Grammar, source},
    node::machine::{Machine, converge},
    tree::copy_folder,
};

const FIXTURE: &str = "tests/fixtures/format-1";

fn released() -> Machine {
    let machine = Machine::empty();
    copy_folder(&source(FIXTURE).join("tree"), &machine.path(""));
    machine
}

/// Where `actual` lacks something of `expected`. New fields are fine. A value that depends on the
/// time or place is recorded as its type, such as `"<string>"`, or as `"<any>"`.
fn shortfall(expected: &Value, actual: &Value) -> Option<String> {
    let holds = match (expected, actual) {
        (Value::Object(fields), Value::Object(found)) => {
            return fields.iter().find_map(|(key, value)| match found.get(key) {
                Some(found) => shortfall(value, found).map(|rest| format!(".{key}{rest}")),
                None => Some(format!(".{key} is missing")),
            });
        }
        (Value::Array(items), Value::Array(found)) if items.len() == found.len() => {
            return items.iter().zip(found).find_map(|(item, found)| shortfall(item, found));
        }
        (Value::String(kind), _) if kind == "<string>" => actual.is_string(),
        (Value::String(kind), _) if kind == "<number>" => actual.is_number(),
        (Value::String(kind), _) if kind == "<any>" => true,
        (Value::String(path), Value::String(found)) if path.starts_with("./") => {
            *path == found.replace(std::path::MAIN_SEPARATOR, "/")
        }
        _ => expected == actual,
    };
    (!holds).then(|| format!(" is {actual}, not {expected}"))
}

#[test]
fn a_released_tree_gives_every_field_and_value_that_it_gave() {
    let machine = released();
    let answers: Value =
        serde_json::from_slice(&fs::read(source(FIXTURE).join("answers.json")).unwrap()).unwrap();
    for (command, expected) in answers.as_object().unwrap() {
        assert_eq!(shortfall(expected, &machine.json(command)), None, "{command}");
    }
    assert!(
        shortfall(&answers["task list"], &machine.json("task list")).is_some(),
        "the writes should show"
    );
}

#[test]
fn a_released_tree_is_whole_and_its_history_still_serves() {
    let machine = released();
    let before = machine.documents();
    for command in ["task list", "status", "doctor", "search parser"] {
        let ran = machine.tree.run(command);
        assert_eq!((ran.code, ran.err.as_str()), (0, ""), "{command}: {}", ran.out);
    }
    assert_eq!(machine.documents(), before);

    machine.run("restore memory/deleted.md");
    assert!(machine.read("memory/deleted.md").contains("Kept only in history"));
    let stale = fs::read_to_string(source(FIXTURE).join("earlier-SHARD.md")).unwrap();
    machine.write("SHARD.md", &(stale + "\nAdded to an old copy\n"));
    let merged = machine.run("shard show");
    assert!(
        merged.contains("Ship the exporter") && merged.contains("Added to an old copy"),
        "{merged}"
    );
}

#[test]
fn a_released_replica_syncs_and_still_knows_what_was_deleted() {
    let (mut first, mut second) = (released(), released());
    // Only the replica can tell the second copy's file from a new one.
    fs::remove_file(first.path("memory/decisions.md")).unwrap();
    second.run("memory add later 'Written by a later version'");
    first.start("");
    second.run(&format!("node join {} --bind 127.0.0.1 --no-discovery", first.invite()));
    second.start("");
    let newcomer = first.admit("newcomer");
    crate::tree::eventually("the delete arrives", || !second.path("memory/decisions.md").exists());
    converge(&[&first, &second, &newcomer]);

    let mut expected = released().documents();
    expected.remove("memory/decisions.md");
    expected.insert("memory/later.md".to_owned(), second.read("memory/later.md"));
    assert_eq!(newcomer.documents(), expected);
    assert!(!first.log().contains("rebuilding"), "{}", first.log());
}

#[test]
fn every_released_command_and_flag_is_still_known() {
    let mut grammar = Grammar::new();
    for line in fs::read_to_string(source(FIXTURE).join("commands.txt")).unwrap().lines() {
        assert_eq!(grammar.unknown(line), None, "{line}");
    }
}
