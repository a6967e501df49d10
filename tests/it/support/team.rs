//! Agents that take tasks, claim files and commit, for tests to build on.

use std::{fs, process::Stdio};

use chrono::{TimeDelta, Utc};
use serde_json::{Value, json};

use crate::tree::{Ran, TestTree};

pub fn minutes_from_now(minutes: i64) -> String {
    (Utc::now() + TimeDelta::minutes(minutes)).to_rfc3339()
}

impl TestTree {
    /// A tree with eight L1 agents, `a0` to `a7`.
    pub fn crowd() -> Self {
        let tree = Self::new();
        for n in 0..8 {
            tree.ok(&format!("badge issue a{n} --role L1"));
        }
        tree
    }

    /// Runs `line` as each agent of a crowd, all at once.
    pub fn race(&self, line: &str) -> Vec<Ran> {
        let start = |n| {
            let mut command = self.command(&format!("{line} --as a{n} --json"));
            command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
        };
        let children: Vec<_> = (0..8).map(start).collect();
        children.into_iter().map(|child| child.wait_with_output().unwrap().into()).collect()
    }

    /// Creates a task that `eve` has started.
    pub fn started_task(&self, arguments: &str) -> String {
        self.field(&format!("task claim {} --as eve", self.task(arguments)), "id")
    }

    /// Takes a task that is ready all the way to DONE.
    pub fn finish_task(&self, id: &str) {
        self.ok(&format!("task claim {id} --as eve"));
        self.ok(&format!("task update {id} REVIEW --as eve"));
        self.ok(&format!("task update {id} DONE"));
    }

    /// Changes one file of the project and commits it. Gives the commit.
    pub fn commit_file(&self, path: &str) -> String {
        let place = self.project.join(path);
        fs::create_dir_all(place.parent().unwrap()).unwrap();
        fs::write(place, fastrand::u64(..).to_string()).unwrap();
        self.git(&format!("add -- '{path}'"));
        self.git("commit -qm change");
        self.git("rev-parse HEAD").trim().to_owned()
    }

    /// Asserts that each line is refused with its words, and that no document changes.
    #[track_caller]
    pub fn refuses_all(&self, cases: &[(&str, &str)]) {
        let before = self.files();
        for (line, words) in cases {
            self.refused(line, words);
        }
        assert_eq!(self.files(), before);
    }

    /// Asserts that a command prints all of `words`.
    #[track_caller]
    pub fn prints(&self, line: &str, words: &[&str]) {
        let out = self.run(line).out;
        for words in words {
            assert!(out.contains(words), "{words:?} is not in:\n{out}");
        }
    }

    /// Moves one of the times in an agent's presence by `minutes`.
    pub fn shift_presence(&self, agent: &str, key: &str, minutes: i64) {
        let path = format!(".local/presence/{agent}.json");
        let mut record: Value = serde_json::from_str(&self.read(&path)).unwrap();
        record[key] = json!(record[key].as_i64().unwrap() + minutes * 60_000);
        self.write(&path, record.to_string());
    }
}
