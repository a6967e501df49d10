//! `collab run`, with shell scripts for agents.

use std::{
    fs,
    path::PathBuf,
    process::{Child, Stdio},
};

use serde_json::{Value, json};

use crate::tree::{Ran, TestTree, eventually};

/// Saves its prompt and logs its turn. `$TITLE` is its task's, and `$N` counts the turns of this kind
/// on that task. What the test's own lines do not exit on, it does well.
const AGENT: &str = r#"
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

struct Team(TestTree);

impl std::ops::Deref for Team {
    type Target = TestTree;

    fn deref(&self) -> &TestTree {
        &self.0
    }
}

impl Team {
    /// `carl` and `rita` can be run. `lines` are more cases of their script.
    fn new(lines: &str) -> Self {
        let tree = TestTree::with_repository(&[("shared.txt", "start\n")]);
        let script = tree.home().join("agent.sh");
        fs::write(&script, AGENT.replace("LINES", lines)).unwrap();
        for agent in ["carl", "rita"] {
            tree.ok(&format!("config agent.{agent}.command 'sh {}'", script.display()));
        }
        Self(tree)
    }

    fn note(&self, name: &str) -> String {
        fs::read_to_string(self.home().join(name)).unwrap_or_default()
    }

    /// Who took each turn of this kind on the task.
    fn turns(&self, job_and_title: &str) -> Vec<String> {
        let turns = self.note("turns");
        let agents =
            turns.lines().filter_map(|line| line.strip_prefix(job_and_title)?.strip_prefix(' '));
        agents.map(str::to_owned).collect()
    }

    /// The summary of a run that ends with `code`.
    #[track_caller]
    fn summary(&self, flags: &str, code: i32) -> Value {
        let ran = self.run(&format!("run --json {flags}"));
        assert_eq!(ran.code, code, "{}{}", ran.err, ran.out);
        serde_json::from_str(&ran.out).unwrap_or_else(|_| panic!("{}", ran.err))
    }

    fn start(&self) -> Child {
        self.command("run").stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
    }

    fn status(&self, task: &str) -> String {
        self.field(&format!("task show {task}"), "status")
    }

    fn landed(&self, file: &str) -> String {
        self.git(&format!("show collab/team:{file}"))
    }

    fn signal(&self, signal: &str, process: &str) -> bool {
        Ran::of(self.program("sh").args(["-c", &format!("kill -{signal} {process}")])).code == 0
    }

    /// Whether the process whose id is in the note has ended.
    fn has_ended(&self, note: &str) -> bool {
        let id = self.note(note);
        let state = Ran::of(self.program("ps").args(["-o", "stat=", "-p", id.trim()])).out;
        state.trim().is_empty() || state.trim().starts_with('Z')
    }
}

fn why_left(summary: &Value, task: &str) -> String {
    let left = summary["left"].as_array().unwrap().iter().find(|left| left["task"] == task);
    left.unwrap_or_else(|| panic!("{task} is not left: {summary}"))["why"]
        .as_str()
        .unwrap()
        .to_owned()
}

#[test]
fn a_plan_lands_through_a_failed_check_a_requested_change_and_a_conflict() {
    let team = Team::new(
        r#"
"work base 1") echo BAD > base.txt; exit;;
"review base 1") collab review submit $COLLAB_TASK --verdict changes-requested --blocking 'say more'; exit;;
"review base 2") echo scribble > base.txt;;
"work top 1") test -f base.txt || exit 1;;
"work left 1"|"work right 1") echo $TITLE >> shared.txt; touch ~/$TITLE; until [ -f ~/left -a -f ~/right ]; do sleep 0.1; done;;
"work left 2"|"work right 2") grep -q '<<<<<<<' shared.txt && printf 'start\nleft\nright\n' > shared.txt;;
"#,
    );
    team.ok("config check '! grep -r BAD --include=*.txt .'");
    team.ok("memory add style 'The base is always blue'");
    team.task("left --priority P0");
    team.task("right --priority P0");
    let base = team.task("base");
    team.task(&format!("top --depends-on {base}"));

    let summary = team.summary("", 0);
    assert_eq!(summary["landed"].as_array().unwrap().len(), 4);
    assert_eq!(summary["cost_usd"], Value::Null);
    assert_eq!(team.landed("base.txt"), "3\n", "what a reviewer scribbles does not land");
    assert_eq!(team.landed("shared.txt"), "start\nleft\nright\n");
    assert!(team.note("work-base-1").contains("always blue"));
    assert!(team.note("work-base-2").contains("base.txt:BAD"), "{}", team.note("work-base-2"));
    assert!(team.note("work-base-3").contains("say more"));
    assert!(team.note("work-top-1").contains("Wrote base.txt"));
    assert!(team.note("review-top-1").contains("+++ b/top.txt"));
    assert_ne!(team.turns("work top"), team.turns("review top"));
    assert_eq!(team.json("worktree list"), json!([]));
    assert_eq!(team.git("branch --list collab/work/*"), "");
    assert_eq!(team.summary("", 0)["turns"], 0);
    team.ok("accept");
    assert!(team.project.join("top.txt").exists());
}

#[test]
fn a_crash_a_hang_an_empty_turn_and_endless_rework_block_only_their_task() {
    let team = Team::new(
        r#"
"work crash "*) echo half > half.txt; echo boom >&2; exit 3;;
"work empty "*|"review mute "*) exit;;
"review picky "*) collab review submit $COLLAB_TASK --verdict changes-requested --blocking no; exit;;
"work hang "*) sleep 600;;
"#,
    );
    let [crash, empty, mute, picky, _] =
        ["crash", "empty", "mute", "picky", "good"].map(|title| team.task(title));
    let after = team.task(&format!("after --depends-on {crash}"));
    let summary = team.summary("", 1);
    assert_eq!(summary["landed"][0]["title"], "good");
    for (task, words) in
        [(&crash, "boom"), (&empty, "changed nothing"), (&mute, "no verdict"), (&picky, "5 times")]
    {
        assert!(why_left(&summary, task).contains(words), "{summary}");
        assert_eq!(team.status(task), "BLOCKED");
    }
    assert_eq!(why_left(&summary, &after), format!("waits for {crash}"));
    let tried = team.turns("work crash");
    assert!(tried.len() == 3 && tried[0] == tried[1] && tried[1] != tried[2], "{tried:?}");
    assert_eq!(team.git(&format!("show collab/work/{crash}:half.txt")), "half\n");
    let log = PathBuf::from(why_left(&summary, &crash).rsplit_once("the log is ").unwrap().1);
    assert!(fs::read_to_string(log).unwrap().contains("boom"));

    let hang = team.task("hang");
    assert!(why_left(&team.summary("--timeout 1s", 1), &hang).contains("stopped after 1 seconds"));
    assert_eq!(team.turns("work crash").len(), 3, "a blocked task stays so");
}

#[test]
fn at_a_limit_the_task_moves_with_its_work_and_no_attempt_is_counted() {
    let team =
        Team::new(r#""work big 1") echo half > half.txt; echo 'The rest is easy'; exit 75;;"#);
    let task = team.task("big --assignee carl");
    team.summary("", 0);
    assert_eq!(team.turns("work big"), ["carl", "rita"]);
    assert_eq!(team.turns("review big"), ["carl"], "it is used again after its rest");
    assert_eq!(team.landed("half.txt"), "half\n");
    assert!(team.note("work-big-2").contains("The rest is easy"));
    assert!(!team.ok(&format!("task show {task}")).contains("failed"));
}

#[test]
fn a_question_parks_its_task_until_the_human_answers() {
    let team = Team::new(
        r#""work paint 1") collab inbox send --to user --type question --title 'Which colour?'; exit;;"#,
    );
    let task = team.task("paint");
    team.task("other");
    let runner = team.start();
    eventually("the rest has landed", || {
        team.json("task list").as_array().unwrap().iter().any(|task| task["landed"].is_string())
    });
    eventually("it is parked", || team.status(&task) == "BLOCKED");
    team.refused("run", "running here already");
    team.ok(&format!("inbox reply {} Teal", team.column("inbox pending", "id")[0]));
    Ran::from(runner.wait_with_output().unwrap()).ok();
    let prompt = team.note("work-paint-2");
    assert!(prompt.contains("Which colour?") && prompt.contains("Teal"), "{prompt}");
}

#[test]
fn an_interrupt_or_a_kill_keeps_the_work_and_the_next_run_goes_on() {
    let team = Team::new(
        r#""work long 1"|"work long 2") echo kept > part$N.txt; sleep 600 & echo $! > ~/sleeper$N; wait;;"#,
    );
    let task = team.task("long");
    let runner = team.start();
    eventually("the first turn runs", || team.note("sleeper1").ends_with('\n'));
    assert!(team.signal("INT", &runner.id().to_string()));
    let ran = Ran::from(runner.wait_with_output().unwrap());
    assert!(ran.code == 1 && ran.out.contains("interrupted"), "{ran:?}");
    eventually("its child has ended", || team.has_ended("sleeper1"));
    assert_eq!(team.git(&format!("show collab/work/{task}:part1.txt")), "kept\n");

    let mut runner = team.start();
    eventually("the second turn runs", || team.note("sleeper2").ends_with('\n'));
    runner.kill().unwrap();
    runner.wait().unwrap();
    assert!(!team.has_ended("sleeper2"));
    team.summary("", 0);
    assert!(team.has_ended("sleeper2"));
    assert_eq!(team.landed("part2.txt"), "kept\n");
}

#[test]
fn others_tasks_are_left_alone_and_caps_hold() {
    let team = Team::new(r#""work slow "*) sleep 600;;"#);
    let held = team.field(&format!("task claim {} --as carl", team.task("held")), "id");
    let theirs = team.task("theirs --assignee eve");
    team.task("one");
    team.task("two");
    let before = team.files();
    let plan = team.run("run --dry-run");
    assert!(
        plan.err.contains("--max-cost cannot bind") && plan.out.contains("agent.sh"),
        "{plan:?}"
    );
    assert_eq!(team.files(), before);

    let summary = team.summary("--max-turns 2 --max-agents 1", 1);
    assert_eq!(team.note("turns").lines().count(), 2);
    assert!(summary["stopped"].as_str().unwrap().contains("--max-turns"), "{summary}");
    assert!(why_left(&summary, &held).contains("outside this run"));
    assert_eq!(why_left(&summary, &theirs), "is assigned to eve");

    team.task("slow");
    assert!(team.summary("--max-time 2s", 1)["stopped"].as_str().unwrap().contains("--max-time"));
    team.refused("run --as chief", "only the human");
    team.refused("run --agents eve", "agent.eve.command");
}

/// A team whose `claude` is a script that logs its arguments and then runs `lines`.
fn with_fake_claude(lines: &str) -> (Team, impl Fn(&Team, &str) -> Ran) {
    let team = Team::new("");
    team.ok("badge issue claude-01 --role L2");
    team.ok("install --tool claude");
    let program = team.home().join("bin/claude");
    fs::create_dir(team.home().join("bin")).unwrap();
    fs::write(
        team.home().join("claude"),
        format!("#!/bin/sh\necho \"$@\" >> ~/arguments\n{lines}\n"),
    )
    .unwrap();
    // Made by another process, so that no fork of this one can hold it open for writing.
    Ran::of(team.program("install").arg(team.home().join("claude")).arg(program)).ok();
    let run = |team: &Team, line: &str| {
        let path =
            format!("{}:{}", team.home().join("bin").display(), std::env::var("PATH").unwrap());
        Ran::of(team.command(line).env("PATH", path))
    };
    (team, run)
}

#[test]
fn the_cap_on_cost_is_passed_to_the_tool_and_ends_the_run() {
    let (team, run) = with_fake_claude(
        r#"date > made.txt; echo '{"type":"result","result":"Done","total_cost_usd":0.5}'"#,
    );
    for title in ["a", "b", "c"] {
        team.task(title);
    }
    let ran = run(&team, "run --json --agents claude-01 --max-cost 1");
    let summary: Value = serde_json::from_str(&ran.out).unwrap();
    assert_eq!([&summary["turns"], &summary["cost_usd"]], [&json!(2), &json!(1.0)], "{ran:?}");
    let arguments = team.note("arguments");
    assert!(
        arguments.contains("--max-budget-usd 1.0") && arguments.contains("--max-budget-usd 0.5")
    );
    assert!(arguments.contains("acceptEdits") && !arguments.contains("bypass"));
    assert!(
        ran.err.contains("fired none of the hooks") && ran.out.contains("waits for your review"),
        "{ran:?}"
    );
}

#[test]
fn refused_tools_and_a_missing_login_are_reported() {
    let refused = r#"echo '{"type":"result","result":"Sorry","permission_denials":[{"tool_name":"Write","tool_input":{"file_path":"a"}}]}'"#;
    let (team, run) = with_fake_claude(refused);
    run(&team, "run claude-01 hello").refused("was refused Write a");
    let test = run(&team, "agent test claude-01");
    assert!(test.code == 1 && test.out.contains("FAILED  may edit"), "{test:?}");

    let (team, run) = with_fake_claude(
        r#"echo '{"type":"result","is_error":true,"result":"Not logged in"}'; exit 1"#,
    );
    let task = team.task("a");
    let ran = run(&team, "run --agents claude-01");
    assert!(ran.code == 1 && ran.err.contains("left out of this run"), "{ran:?}");
    assert_eq!(
        (team.note("arguments").lines().count(), team.status(&task)),
        (1, "IN_PROGRESS".to_owned())
    );
}

#[test]
fn one_turn_prints_its_answer_and_its_prompt_is_never_executed() {
    let tree = TestTree::team();
    tree.ok("config agent.eve.command 'echo $COLLAB_AGENT $COLLAB_MODEL; cat'");
    assert_eq!(tree.ok("run eve '$(touch pwned)' --model small"), "eve small\n$(touch pwned)\n");
    assert!(!tree.project.join("pwned").exists());
    tree.ok("config agent.eve.command 'sleep 600'");
    tree.refused("run eve hello --timeout 1s", "stopped after");
    tree.refused("run", "not in a git repository");
    let agents = tree.json("agent list");
    assert!(agents[0]["problem"].is_string() && agents[2]["command"] == "sleep 600", "{agents}");
}

#[test]
fn start_opens_the_tool_in_the_agents_worktree() {
    let (team, run) = with_fake_claude("echo $COLLAB_AGENT $COLLAB_PORT $(pwd -P); ls .claude");
    let out = run(&team, "start claude-01").ok();
    let worktree = &team.json("worktree list")[0];
    assert!(
        out.starts_with(&format!(
            "claude-01 {} {}\n",
            worktree["port"],
            worktree["path"].as_str().unwrap()
        )),
        "{out}"
    );
    assert!(out.contains("settings") && team.note("arguments").contains("You are claude-01"));
    run(&team, "start carl").refused("no tool that opens");
}
