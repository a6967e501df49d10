//! A team whose agents are shell scripts.

use std::{
    fs,
    process::{Child, Stdio},
};

use serde_json::Value;

use crate::tree::{Ran, TestTree};

/// Saves its prompt and logs its turn. `$TITLE` is its task's, and `$N` counts the turns of this kind
/// on that task. What the test's own lines do not exit on, it does well.
pub const AGENT: &str = r#"
TITLE=$(collab task show "$COLLAB_TASK" | sed -n '1s/.*: //p')
echo "$COLLAB_JOB $TITLE $COLLAB_AGENT" >> ~/turns
N=$(grep -c "^$COLLAB_JOB $TITLE " ~/turns)
cat > ~/"$COLLAB_JOB-$TITLE-$N"
case "$COLLAB_JOB $TITLE $N" in
LINES
esac
if [ "$COLLAB_JOB" = review ]; then
  collab review submit "$COLLAB_TASK" --verdict approved
else
  echo "$N" > "$TITLE.txt"
  echo "Wrote $TITLE.txt"
fi
"#;

pub struct Team(TestTree);

impl std::ops::Deref for Team {
    type Target = TestTree;

    fn deref(&self) -> &TestTree {
        &self.0
    }
}

impl Team {
    /// `carl` and `rita` can be run. `lines` are more cases of their script.
    pub fn new(lines: &str) -> Self {
        let tree = TestTree::with_repository(&[("shared.txt", "start\n")]);
        let script = tree.home().join("agent.sh");
        fs::write(&script, AGENT.replace("LINES", lines)).unwrap();
        for agent in ["carl", "rita"] {
            tree.ok(&format!("config agent.{agent}.command 'sh {}'", script.display()));
        }
        Self(tree)
    }

    pub fn note(&self, name: &str) -> String {
        fs::read_to_string(self.home().join(name)).unwrap_or_default()
    }

    /// Who took each turn of this kind on the task.
    pub fn turns(&self, job_and_title: &str) -> Vec<String> {
        let turns = self.note("turns");
        let agents =
            turns.lines().filter_map(|line| line.strip_prefix(job_and_title)?.strip_prefix(' '));
        agents.map(str::to_owned).collect()
    }

    /// The summary of a run that ends with `code`.
    #[track_caller]
    pub fn summary(&self, flags: &str, code: i32) -> Value {
        let ran = self.run(&format!("run --json {flags}"));
        assert_eq!(ran.code, code, "{}{}", ran.err, ran.out);
        serde_json::from_str(&ran.out).unwrap_or_else(|_| panic!("{}", ran.err))
    }

    pub fn start(&self) -> Child {
        self.command("run").stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
    }

    pub fn status(&self, task: &str) -> String {
        self.field(&format!("task show {task}"), "status")
    }

    pub fn landed(&self, file: &str) -> String {
        self.git(&format!("show collab/team:{file}"))
    }

    pub fn signal(&self, signal: &str, process: &str) -> bool {
        Ran::of(self.program("sh").args(["-c", &format!("kill -{signal} {process}")])).code == 0
    }

    /// Whether the process whose id is in the note has ended.
    pub fn has_ended(&self, note: &str) -> bool {
        let id = self.note(note);
        let state = Ran::of(self.program("ps").args(["-o", "stat=", "-p", id.trim()])).out;
        state.trim().is_empty() || state.trim().starts_with('Z')
    }
}

pub fn why_left(summary: &Value, task: &str) -> String {
    let left = summary["left"].as_array().unwrap().iter().find(|left| left["task"] == task);
    left.unwrap_or_else(|| panic!("{task} is not left: {summary}"))["why"]
        .as_str()
        .unwrap()
        .to_owned()
}
