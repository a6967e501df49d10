//! A repository with a team, a check and worktrees, for the tests of landing to build on.

use std::{
    fs,
    ops::Deref,
    path::PathBuf,
    process::{Child, Stdio},
};

use serde_json::Value;

use crate::tree::{Ran, TestTree, eventually};

pub const TEAM: &str = "collab/team";
/// Each file in `uses/` needs one of the same name in `names/`, and no file may be called `broken`.
pub const CHECK: &str = r#"for use in uses/*; do test -e "names/${use#uses/}" || { echo "undefined: $use"; exit 3; }; done; test ! -e broken || { echo "it is broken"; exit 1; }"#;

pub struct Project(TestTree);

impl Deref for Project {
    type Target = TestTree;

    fn deref(&self) -> &TestTree {
        &self.0
    }
}

impl Project {
    pub fn new() -> Self {
        let project = Self(TestTree::team());
        project.git("init -q");
        fs::write(project.project.join(".git/info/exclude"), ".shared\n").unwrap();
        let files = [("names/old", ""), ("names/kept", ""), ("uses/kept", ""), ("notes", "one\n")];
        project.commit_in("", &files);
        project.set_check(CHECK);
        project
    }

    pub fn set_check(&self, check: &str) {
        Ran::of(self.command("config check").arg(check)).ok();
    }

    /// The worktree of a task, or for `""` the main checkout.
    pub fn folder(&self, task: &str) -> PathBuf {
        match task {
            "" => self.project.clone(),
            task => self.project.with_extension("worktrees").join(task),
        }
    }

    pub fn git_in(&self, task: &str, line: &str) -> String {
        self.git(&format!("-C '{}' {line}", self.folder(task).display())).trim().to_owned()
    }

    pub fn run_in(&self, task: &str, line: &str) -> Ran {
        Ran::of(self.command(line).current_dir(self.folder(task)))
    }

    /// Writes files and commits them. The content `-` deletes a file.
    pub fn commit_in(&self, task: &str, files: &[(&str, &str)]) -> String {
        for (name, content) in files {
            let path = self.folder(task).join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            if *content == "-" { fs::remove_file(path) } else { fs::write(path, content) }.unwrap();
            self.git_in(task, &format!("add -- {name}"));
        }
        self.git_in(task, &format!("commit -qm 'change {}'", files[0].0));
        self.git_in(task, "rev-parse HEAD")
    }

    /// Gives a task a worktree, cut from the team branch if there is one.
    pub fn add_worktree(&self, task: &str) {
        let start = if self.git_in("", &format!("branch --list {TEAM}")).is_empty() {
            "main"
        } else {
            TEAM
        };
        let folder = self.folder(task);
        self.git(&format!("worktree add -q -b collab/work/{task} '{}' {start}", folder.display()));
    }

    /// A task that `eve` has started in a worktree of its own.
    pub fn start(&self, arguments: &str) -> String {
        let task = self.started_task(arguments);
        self.add_worktree(&task);
        task
    }

    /// Hands `task` to `carl` from the worktree of `place`.
    pub fn hand_off(&self, place: &str, task: &str) -> Value {
        self.run_in(place, &format!("handoff create --task {task} --to carl --as eve --json"))
            .json()
    }

    pub fn approve(&self, task: &str) {
        self.ok(&format!("review submit {task} --verdict approved --as carl"));
    }

    /// Commits in the task's worktree, hands that off, and approves it.
    pub fn deliver(&self, task: &str, files: &[(&str, &str)]) {
        self.commit_in(task, files);
        self.hand_off(task, task);
        self.approve(task);
    }

    pub fn approved(&self, files: &[(&str, &str)]) -> String {
        let task = self.start("Work");
        self.deliver(&task, files);
        task
    }

    pub fn landed(&self, files: &[(&str, &str)]) -> String {
        let task = self.approved(files);
        assert_eq!(self.land(&task), ["landed"]);
        task
    }

    /// The outcomes of a `land`, whose exit code must agree with them.
    pub fn land(&self, arguments: &str) -> Vec<String> {
        outcomes(&self.run(&format!("land {arguments} --json --as eve")))
    }

    pub fn status_of(&self, task: &str) -> String {
        self.field(&format!("task show {task}"), "status")
    }

    pub fn landed_as(&self, task: &str) -> Option<String> {
        self.json(&format!("task show {task}"))["landed"].as_str().map(str::to_owned)
    }

    pub fn tip(&self, branch: &str) -> String {
        self.git_in("", &format!("rev-parse {branch}"))
    }

    pub fn has(&self, branch: &str, file: &str) -> bool {
        !self.git_in("", &format!("ls-tree {branch} -- {file}")).is_empty()
    }

    /// All that is in an agent's inbox.
    pub fn mail_of(&self, agent: &str) -> String {
        let files = fs::read_dir(self.path(&format!("inbox/{agent}"))).unwrap();
        files.map(|file| fs::read_to_string(file.unwrap().path()).unwrap()).collect()
    }

    pub fn spawn(&self, line: &str) -> Child {
        self.command(line).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
    }

    /// Starts a command whose check waits, once it has begun, until [`Project::resume`].
    pub fn spawn_paused(&self, line: &str) -> Child {
        self.set_check(r#"echo $$ > "$HOME/begun"; while ! test -e "$HOME/go"; do test -d "$HOME" || exit 1; sleep 0.05; done"#);
        let child = self.spawn(line);
        eventually("the check begins", || {
            fs::read(self.home().join("begun")).is_ok_and(|id| !id.is_empty())
        });
        child
    }

    pub fn resume(&self, child: Child) -> Ran {
        fs::write(self.home().join("go"), "").unwrap();
        child.wait_with_output().unwrap().into()
    }
}

pub fn outcomes(ran: &Ran) -> Vec<String> {
    let landings: Vec<Value> =
        serde_json::from_str(&ran.out).unwrap_or_else(|_| panic!("{ran:#?}"));
    let outcomes: Vec<_> =
        landings.iter().map(|l| l["outcome"].as_str().unwrap().to_owned()).collect();
    let is_success = outcomes.iter().all(|outcome| outcome == "landed" || outcome == "reverted");
    assert_eq!(ran.code, i32::from(!is_success), "{ran:#?}");
    outcomes
}
