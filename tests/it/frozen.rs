//! What was released keeps working. Each folder in `tests/fixtures/` holds a tree that a release
//! wrote, what that release answered about it, and the commands and flags that it added. The later
//! one also holds the steps that made its tree, and the MCP tools. Never change those files.

use std::fs;

use serde_json::{Map, Value, json};

use crate::{
    manual::{Grammar, source},
    mcp::Client,
    node::machine::{Machine, converge},
    tree::{Ran, TestTree, copy_folder},
};

const FIXTURE: &str = "tests/fixtures/format-1";
/// The same format, with the keys and files of settings, landing, importing and pruning.
const WITH_LANDING: &str = "tests/fixtures/format-1-landing";

fn tree_of(fixture: &str) -> Machine {
    let machine = Machine::empty();
    copy_folder(&source(fixture).join("tree"), &machine.path(""));
    machine
}

fn released() -> Machine {
    tree_of(FIXTURE)
}

fn recorded(fixture: &str, name: &str) -> Value {
    serde_json::from_slice(&fs::read(source(fixture).join(name)).unwrap()).unwrap()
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
    let answers = recorded(FIXTURE, "answers.json");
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
    for fixture in [FIXTURE, WITH_LANDING] {
        for line in fs::read_to_string(source(fixture).join("commands.txt")).unwrap().lines() {
            assert_eq!(grammar.unknown(line), None, "{line}");
        }
    }
}

#[test]
fn a_tree_with_landed_imported_and_pruned_tasks_gives_what_it_gave() {
    let machine = tree_of(WITH_LANDING);
    for (command, expected) in recorded(WITH_LANDING, "answers.json").as_object().unwrap() {
        assert_eq!(shortfall(expected, &machine.json(command)), None, "{command}");
    }
    machine.run("prune --undo");
    assert!(machine.read("tasks/T-3.md").contains("Paint the door"));
}

/// Landing needs a repository, which a fixture cannot hold, so its steps are played again.
#[test]
fn the_steps_from_a_plan_to_the_main_line_answer_with_the_same_fields() {
    let tree = TestTree::empty();
    for step in recorded(WITH_LANDING, "steps.json").as_array().unwrap() {
        let text = |key: &str| step[key].as_str();
        let folder = match text("in") {
            Some(worktree) => tree.project.with_extension("worktrees").join(worktree),
            None => tree.project.clone(),
        };
        if let Some(line) = text("collab") {
            let answer = Ran::of(tree.command(line).arg("--json").current_dir(folder)).json();
            assert_eq!(shortfall(&step["answer"], &answer), None, "{line}");
        } else if let Some(line) = text("git") {
            tree.git(&format!("-C '{}' {line}", folder.display()));
        } else {
            let file = folder.join(text("write").unwrap());
            fs::create_dir_all(file.parent().unwrap()).unwrap();
            fs::write(file, text("text").unwrap()).unwrap();
        }
    }
    assert_eq!(tree.git("show main:notes"), "ada\n");
}

#[test]
fn every_released_mcp_tool_still_has_its_arguments() {
    let tree = TestTree::empty();
    let reply = Client::start(&tree, "test").ask("tools/list", json!({}));
    let mut arguments = Map::new();
    for tool in reply["result"]["tools"].as_array().unwrap() {
        let known = tool["inputSchema"]["properties"].as_object().cloned().unwrap_or_default();
        arguments.insert(tool["name"].as_str().unwrap().to_owned(), known.into());
    }
    assert_eq!(shortfall(&recorded(WITH_LANDING, "tools.json"), &arguments.into()), None);
}
