//! Overlap between worktrees, and between machines.

use std::{
    collections::BTreeSet,
    fs,
    path::{Path, PathBuf},
};

use serde_json::{Value, json};

use crate::{
    node::machine::Machine,
    support::session::Session,
    tree::{Ran, TestTree, eventually},
};

fn numbered(lines: usize) -> String {
    (1..=lines).map(|n| format!("line {n}\n")).collect()
}

/// An agent's session in its worktree.
struct Worker<'a> {
    session: Session<'a>,
    folder: PathBuf,
}

impl<'a> Worker<'a> {
    fn new(tree: &'a TestTree, agent: &'static str) -> Self {
        let folder = tree.worktree(agent);
        let session = Session::new(tree, "claude", agent);
        let briefing =
            session.context("SessionStart", json!({ "source": "startup", "cwd": folder }));
        assert!(briefing.contains(&format!("You are {agent}")), "{briefing}");
        Self { session, folder }
    }

    /// Replaces a whole line of `a.txt`, and gives what the hook then says.
    fn change(&self, old: &str, new: &str) -> String {
        let file = self.folder.join("a.txt");
        let text = fs::read_to_string(&file).unwrap();
        assert!(text.contains(&format!("{old}\n")));
        fs::write(file, text.replacen(&format!("{old}\n"), &format!("{new}\n"), 1)).unwrap();
        self.edited("a.txt")
    }

    fn edited(&self, name: &str) -> String {
        let input = json!({ "file_path": self.folder.join(name) });
        let event = json!({ "tool_name": "Edit", "tool_input": input, "cwd": self.folder });
        self.session.context("PostToolUse", event)
    }
}

#[test]
fn both_agents_hear_of_a_conflict_once_and_of_a_clean_merge_never() {
    let tree = TestTree::with_repository(&[("a.txt", &numbered(40))]);
    let [eve, carl, rita] = ["eve", "carl", "rita"].map(|agent| Worker::new(&tree, agent));
    assert_eq!(eve.change("line 10", "eve was here"), "");
    assert_eq!(rita.change("line 12", "rita was near"), "");
    tree.commit_all_in(&eve.folder);
    assert_eq!(tree.json("overlap"), json!([]));

    let warning = carl.change("line 9", "carl was here");
    assert!(
        warning.contains("conflict with eve") && warning.contains("> eve was here"),
        "{warning}"
    );
    let mail = eve.session.after_tool();
    assert!(
        mail.contains("Overlap with carl in a.txt") && mail.contains("carl was here"),
        "{mail}"
    );
    assert_eq!(carl.change("carl was here", "carl again"), "");
    assert_eq!(eve.change("line 30", "eve elsewhere"), "");
    assert_eq!(rita.session.after_tool(), "");
    let expected = json!([{ "file": "a.txt", "agents": ["carl", "eve"], "lines": [[9, 10]], "reason": "lines" }]);
    assert_eq!(tree.json("overlap"), expected);

    // A second place is news, and so is one that was mended and has come back.
    assert!(carl.change("line 30", "carl too").contains("eve elsewhere"));
    carl.change("carl too", "line 30");
    assert_eq!(carl.change("carl again", "line 9"), "");
    assert!(carl.change("line 9", "once more").contains("eve was here"));
}

#[test]
fn a_conflict_with_landed_work_is_with_the_team_branch_alone() {
    let tree = TestTree::with_repository(&[("a.txt", &numbered(9))]);
    let [eve, carl] = ["eve", "carl"].map(|agent| Worker::new(&tree, agent));
    eve.change("line 5", "landed");
    tree.git(&format!("branch collab/team {}", tree.commit_all_in(&eve.folder)));
    fs::write(tree.worktree("rita").join("b.txt"), "other work").unwrap();
    let warning = carl.change("line 5", "late");
    assert!(warning.contains("collab/team") && !warning.contains("eve"), "{warning}");
    let found = tree.json("overlap");
    assert_eq!(
        (found[0]["agents"].clone(), &found[1]),
        (json!(["carl", "collab/team"]), &Value::Null)
    );
}

#[test]
fn what_git_merges_by_attribute_or_rename_or_ignores_is_no_conflict() {
    let files =
        [(".gitattributes", "log merge=union\n"), ("log", "a\n"), ("a.txt", &*numbered(40))];
    let tree = TestTree::with_repository(&files);
    fs::write(tree.project.join(".git/info/exclude"), ".env\n").unwrap();
    let [eve, carl] = ["eve", "carl"].map(|agent| Worker::new(&tree, agent));
    for name in ["log", ".env"] {
        for worker in [&eve, &carl] {
            fs::write(worker.folder.join(name), worker.session.id).unwrap();
            assert_eq!(worker.edited(name), "", "{name}");
        }
    }
    eve.change("line 3", "eve");
    fs::rename(eve.folder.join("a.txt"), eve.folder.join("b.txt")).unwrap();
    assert_eq!(carl.change("line 20", "carl"), "");
    assert!(carl.change("line 3", "carl").contains("> eve"));
}

/// Changes a checkout at random, in ways that often meet those of another.
fn scramble(random: &mut fastrand::Rng, folder: &Path) {
    for _ in 0..random.usize(1..4) {
        let file = folder.join(random.choice(["a.txt", "a.txt", "dir/b.txt", "image"]).unwrap());
        let Ok(text) = fs::read_to_string(&file) else { continue };
        let mut lines: Vec<_> = text.lines().map(str::to_owned).collect();
        let at = random.usize(..lines.len());
        match random.u8(..12) {
            0 => fs::remove_file(file).unwrap(),
            1 | 2 => fs::rename(file, folder.join(format!("moved{}", random.u8(..2)))).unwrap(),
            3 => fs::write(folder.join("new"), format!("{}\n", random.u8(..2))).unwrap(),
            edit => {
                match edit {
                    4 | 5 => lines.insert(at, "}".to_owned()),
                    6 if lines.len() > 1 => drop(lines.remove(at)),
                    _ => lines[at] += &format!(" {}", random.u8(..3)),
                }
                fs::write(file, lines.join("\n") + "\n").unwrap();
            }
        }
    }
}

#[test]
fn overlap_agrees_with_the_merge_that_git_makes() {
    let code = "fn a() {\n}\n\nfn b() {\none\n}\n}\n\nfn c() {\ntwo\n}\n";
    let tree = TestTree::with_repository(&[
        ("a.txt", code),
        ("dir/b.txt", &numbered(6)),
        ("image", "\0\nb\nc\nd\n"),
    ]);
    let workers = ["eve", "carl"].map(|agent| Worker::new(&tree, agent));
    let [eve, carl] = &workers;
    let rounds = std::env::var("OVERLAP_ROUNDS").map_or(40, |rounds| rounds.parse().unwrap());
    let mut conflicted = 0;
    for seed in 0..rounds {
        let mut random = fastrand::Rng::with_seed(seed);
        for worker in &workers {
            tree.git_in(&worker.folder, "reset -q --hard main");
        }
        // The hook sees that the conflicts of the last round are gone.
        carl.edited("a.txt");
        for worker in &workers {
            scramble(&mut random, &worker.folder);
            if random.bool() {
                tree.commit_all_in(&worker.folder);
                scramble(&mut random, &worker.folder);
            }
        }
        let listed: BTreeSet<_> = tree.column("overlap", "file").into_iter().collect();
        let warned = carl.edited("a.txt").contains("Overlap");
        let is_in_both = workers.iter().all(|worker| worker.folder.join("a.txt").exists());

        let theirs = tree.commit_all_in(&eve.folder);
        tree.commit_all_in(&carl.folder);
        let mut merge = tree.program("git");
        merge.current_dir(&carl.folder).args(["-c", "user.name=a", "-c", "user.email=a@b"]);
        let is_clean = Ran::of(merge.args(["merge", "--no-edit", &theirs])).code == 0;
        let unmerged = tree.git_in(&carl.folder, "diff --name-only --diff-filter=U");
        assert_eq!(listed, unmerged.lines().map(str::to_owned).collect(), "seed {seed}");
        assert_eq!(listed.is_empty(), is_clean, "seed {seed}");
        if is_in_both {
            assert_eq!(warned, listed.contains("a.txt"), "seed {seed}");
        }
        conflicted += u64::from(!is_clean);
    }
    assert!((rounds / 5..rounds * 9 / 10).contains(&conflicted), "{conflicted} of {rounds}");
}

#[test]
fn changed_lines_are_compared_between_machines() {
    let mut desk = Machine::with_tree();
    desk.run("badge issue eve --role L1");
    desk.run("badge issue carl --role L1");
    desk.start("");
    let laptop = desk.admit_with("");
    desk.flush_to(&laptop);
    for machine in [&desk, &laptop] {
        machine.tree.git("init -q");
        fs::write(machine.tree.project.join("a.txt"), numbered(40)).unwrap();
        machine.tree.git("add a.txt");
        machine.tree.git("commit -qm start");
    }
    let eve = Worker::new(&desk.tree, "eve");
    let carl = Worker::new(&laptop.tree, "carl");
    let has_arrived = |machine: &Machine, agent: &str, words: &str| {
        let record = machine.tree.path(&format!(".local/presence/{agent}.json"));
        eventually("presence arrives", || {
            fs::read_to_string(&record).is_ok_and(|text| text.contains(words))
        });
    };
    eve.change("line 10", "eve was here");
    has_arrived(&laptop, "eve", "eve was here");
    assert_eq!(carl.change("line 12", "carl was near"), "");
    assert!(carl.change("line 10", "carl was here").contains("> eve was here"));
    has_arrived(&desk, "carl", "carl was here");
    laptop.flush_to(&desk);
    let heard = eve.change("line 30", "eve elsewhere");
    assert_eq!(heard.matches("carl was here").count(), 1, "{heard}");
    assert_eq!(desk.json("overlap")[0]["agents"], json!(["eve", "carl"]));

    // An edit by the shell is passed on by `collab overlap`.
    fs::write(carl.folder.join("a.txt"), numbered(40).replace("line 20\n", "by the shell\n"))
        .unwrap();
    assert_eq!(laptop.json("overlap"), json!([]));
    has_arrived(&desk, "carl", "by the shell");
    assert_eq!(desk.json("overlap"), json!([]));
}
