//! `collab run` with the real tools, from a plan to the team branch with no human act.

use std::{
    collections::{HashMap, VecDeque},
    fs::{self, File},
    path::Path,
    process::Command,
    time::{Duration, Instant},
};

use serde_json::{Value, json};

use super::{
    PATIENCE,
    cli::Cli,
    model::{Model, Move, Request},
    scratch::Scratch,
};

/// The first two conflict, the third fails the check, the fourth is sent back by its reviewer, and
/// the last two each meet an HTTP 429.
const PLAN: &str = "\
1. left (P0)
   - Assignee: claude
2. right (P0)
   - Assignee: codex
3. checked
4. picky (depends on 3)
5. limited (depends on 1, 2, 4)
   - Assignee: claude
6. throttled (depends on 5)
   - Assignee: codex
";
const LAST_WORDS: &str = "That is all";

/// Sets up one agent for each tool, and gives `collab LINE` with the user's trust and keys.
fn collab_with(scratch: &Scratch, model: &Model, tools: &[Cli], line: &str) -> Command {
    let mut command = scratch.command("collab");
    for cli in tools {
        cli.prepare(scratch, model, &scratch.project, &mut command);
    }
    let log = File::options().create(true).append(true).open(scratch.dir.join("cli.log")).unwrap();
    command.args(line.split(' ')).arg("--json").stderr(log);
    command.stdout(File::create(scratch.dir.join("result.json")).unwrap());
    command
}

/// Plays the model until the command ends, which it must do well. Gives what it printed.
fn play(
    scratch: &Scratch,
    model: &Model,
    mut command: Command,
    mut answer: impl FnMut(&Request) -> Move,
) -> Value {
    let mut child = command.spawn().unwrap();
    let mut last_request = Instant::now();
    while child.try_wait().unwrap().is_none() {
        assert!(last_request.elapsed() < 2 * PATIENCE, "nothing happens");
        if let Some(request) = model.next_within(Duration::from_millis(200)) {
            let next = answer(&request);
            request.answer(next);
            last_request = Instant::now();
        }
    }
    let printed = fs::read_to_string(scratch.dir.join("result.json")).unwrap();
    assert!(child.wait().unwrap().success(), "{printed}");
    serde_json::from_str(&printed).unwrap()
}

/// The calls with which a tool gives `file` this text.
fn write(cli: Cli, file: &Path, text: &str) -> Vec<Move> {
    let write = match cli {
        Cli::Claude => Move::Call("Write", json!({ "file_path": file, "content": text })),
        Cli::Gemini => Move::Call("write_file", json!({ "file_path": file, "content": text })),
        Cli::OpenCode => Move::Call("write", json!({ "filePath": file, "content": text })),
        Cli::Codex => {
            let lines: String = text.lines().map(|line| format!("+{line}\n")).collect();
            let patch = format!(
                "*** Begin Patch\n*** Add File: {}\n{lines}*** End Patch\n",
                file.display()
            );
            Move::Item(json!({ "type": "custom_tool_call", "name": "apply_patch", "input": patch }))
        }
    };
    if file.exists() { vec![cli.read(file), write] } else { vec![write] }
}

/// The model behind both agents of a run.
struct Script<'a> {
    scratch: &'a Scratch,
    tools: [Cli; 2],
    /// Each task's title and id.
    tasks: Vec<(&'static str, String)>,
    /// What is left of each agent's turn.
    turns: HashMap<&'static str, VecDeque<Move>>,
    /// Each turn so far, as its job, task and agent.
    played: Vec<(&'static str, &'static str, &'static str)>,
    has_heard_of_overlap: bool,
}

impl<'a> Script<'a> {
    fn new(scratch: &'a Scratch, tools: [Cli; 2]) -> Self {
        let [first, second] = tools.map(Cli::name);
        scratch.collab(&format!("setup --agents {first}:{first},{second}:{second}"));
        scratch.collab("config check '! grep -s BROKEN *.txt'");
        Self {
            scratch,
            tools,
            tasks: Vec::new(),
            turns: HashMap::new(),
            played: Vec::new(),
            has_heard_of_overlap: false,
        }
    }

    /// Imports a Markdown plan, in which each title is one word.
    fn plan(&mut self, plan: &'static str) {
        fs::write(self.scratch.dir.join("plan.md"), plan).unwrap();
        let imported = self.scratch.json("import ../plan.md");
        for task in imported["tasks"].as_array().unwrap() {
            let title = plan.split_whitespace().find(|word| task["title"] == *word).unwrap();
            self.tasks.push((title, task["id"].as_str().unwrap().to_owned()));
        }
    }

    fn agents_of(&self, job: &str, title: &str) -> Vec<&'static str> {
        self.played
            .iter()
            .filter(|turn| (turn.0, turn.1) == (job, title))
            .map(|turn| turn.2)
            .collect()
    }

    fn answer(&mut self, request: &Request) -> Move {
        self.has_heard_of_overlap |= request.count("would conflict with") > 0;
        // Mail that comes during a turn earns it one more round.
        if request.count(&format!("\"{LAST_WORDS}\"")) > 0 {
            return Move::Say(LAST_WORDS);
        }
        let is_asking =
            |cli: &Cli| request.count(&format!("[collab] You are {}. ", cli.name())) > 0;
        let cli = self.tools.into_iter().find(is_asking).expect("the prompt names the agent");
        if self.turns.get(cli.name()).is_none_or(VecDeque::is_empty) {
            let moves = self.new_turn(cli, request);
            self.turns.insert(cli.name(), moves.into());
        }
        self.turns.get_mut(cli.name()).unwrap().pop_front().unwrap()
    }

    fn new_turn(&mut self, cli: Cli, request: &Request) -> Vec<Move> {
        let (title, id) = self
            .tasks
            .iter()
            .find(|(_, id)| request.count(&format!(" the task {id},")) > 0)
            .unwrap()
            .clone();
        let job = if request.count("Review the work on") > 0 { "review" } else { "work" };
        self.played.push((job, title, cli.name()));
        let folder = self.scratch.dir.join("project.worktrees").join(&id);
        let own_file = folder.join(format!("{title}.txt"));
        let submit = |verdict: &str| {
            vec![cli.shell(&format!("collab review submit {id} --verdict {verdict}"))]
        };
        let mut moves = match (job, title, self.agents_of(job, title).len()) {
            ("review", "picky", 1) => submit("changes-requested --blocking 'needs a cherry'"),
            ("review", ..) => submit("approved"),
            (_, "limited" | "throttled", 1) => return vec![Move::Refuse],
            (_, "slowed", _) if cli == Cli::OpenCode => return vec![Move::Refuse],
            (_, "left" | "right", 1) => write(cli, &folder.join("both.txt"), &format!("{title}\n")),
            (_, "left" | "right", _) => {
                assert!(request.count("Conflicts to resolve") > 0);
                write(cli, &folder.join("both.txt"), "left\nright\n")
            }
            (_, "checked", 1) => write(cli, &own_file, "BROKEN at first\n"),
            (_, "checked", _) => {
                assert!(request.count("BROKEN at first") > 0, "the check's log is in the prompt");
                write(cli, &own_file, "mended\n")
            }
            (_, "picky", 2) => {
                assert!(request.count("needs a cherry") > 0 && folder.join("checked.txt").exists());
                write(cli, &own_file, "cherry\n")
            }
            _ => write(cli, &own_file, "plain\n"),
        };
        moves.push(Move::Say(LAST_WORDS));
        moves
    }

    fn run(&mut self) -> Value {
        let model = Model::start();
        let command = collab_with(self.scratch, &model, &self.tools, "run");
        let summary = play(self.scratch, &model, command, |request| self.answer(request));
        let live = fs::read_to_string(self.scratch.dir.join("cli.log")).unwrap();
        println!("{live}");
        assert!(!live.contains("fired none") && !live.contains("failed: "));
        summary
    }

    fn landed(&self, file: &str) -> String {
        self.scratch.run("git", &["show", &format!("collab/team:{file}")])
    }
}

pub fn claude_and_codex_land_a_plan(scratch: &Scratch) {
    let mut script = Script::new(scratch, [Cli::Claude, Cli::Codex]);
    script.plan(PLAN);
    let summary = script.run();
    assert_eq!(summary["landed"].as_array().unwrap().len(), 6);
    assert_eq!(summary["cost_unknown_for"], json!(["codex"]));
    let files = scratch.run("git", &["ls-tree", "-r", "--name-only", "collab/team"]);
    assert_eq!(files, "both.txt\nchecked.txt\nlimited.txt\npicky.txt\nthrottled.txt\n");
    assert_eq!(
        ["both.txt", "checked.txt", "picky.txt"].map(|file| script.landed(file)),
        ["left\nright\n", "mended\n", "cherry\n"]
    );
    assert_eq!(script.agents_of("work", "limited"), ["claude", "codex"]);
    assert_eq!(script.agents_of("work", "throttled"), ["codex", "claude"]);
    assert_ne!(script.agents_of("work", "picky")[1], script.agents_of("review", "picky")[1]);
    assert!(script.has_heard_of_overlap);
    scratch.collab("accept");
    assert!(scratch.project.join("throttled.txt").exists());
}

pub fn gemini_and_opencode_review_each_other(scratch: &Scratch) {
    let mut script = Script::new(scratch, [Cli::Gemini, Cli::OpenCode]);
    script.plan("1. one\n   - Assignee: gemini\n2. two\n   - Assignee: opencode\n");
    script.run();
    assert_eq!(["one.txt", "two.txt"].map(|file| script.landed(file)), ["plain\n"; 2]);
}

pub fn passes_its_test(scratch: &Scratch, cli: Cli) {
    scratch.collab(&format!("setup --agents me:{}", cli.name()));
    let model = Model::start();
    let command = collab_with(scratch, &model, &[cli], "agent test me");
    let mut moves = write(cli, &scratch.project.join("collab-test.txt"), "ok\n").into_iter();
    let probe = play(scratch, &model, command, |_| moves.next().unwrap_or(Move::Say(LAST_WORDS)));
    assert_eq!([&probe["edits"], &probe["hooks"]], [true, true]);
}

pub fn a_limited_opencode_hands_over(scratch: &Scratch) {
    let mut script = Script::new(scratch, [Cli::Claude, Cli::OpenCode]);
    script.plan("1. slowed\n   - Assignee: opencode\n");
    script.run();
    assert_eq!(script.agents_of("work", "slowed").last(), Some(&"claude"));
}

/// The cap on cost could not hold if a turn that runs out of time were free.
pub fn a_stopped_claude_still_tells_its_cost(scratch: &Scratch) {
    scratch.collab("setup --agents me:claude");
    scratch.collab("config agent.me.permissions 'sh hang.sh'");
    fs::write(scratch.project.join("hang.sh"), "echo $$ > ~/shell; exec sleep 600").unwrap();
    scratch.run("git", &["add", "hang.sh"]);
    scratch.run("git", &["commit", "-qm", "Add a script that hangs"]);
    scratch.collab("task create Hang");
    let model = Model::start();
    let mut runner = collab_with(scratch, &model, &[Cli::Claude], "run").spawn().unwrap();
    model.next().answer(Cli::Claude.shell("sh hang.sh"));
    let shell = || fs::read_to_string(scratch.home.join("shell")).unwrap_or_default();
    scratch.until("the command runs", || shell().ends_with('\n'));
    scratch.run("kill", &["-INT", &runner.id().to_string()]);
    assert_eq!(runner.wait().unwrap().code(), Some(1));
    let summary: Value =
        fs::read_to_string(scratch.dir.join("result.json")).unwrap().parse().unwrap();
    assert!(summary["cost_usd"].as_f64().is_some_and(|cost| cost > 0.0), "{summary}");
    let program = Path::new("/proc").join(shell().trim()).join("exe");
    scratch.until("the command has ended", || !program.exists());
}

pub fn tools_that_are_not_ready_are_found_out_for_free(scratch: &Scratch) {
    scratch.collab("setup --agents claude:claude,codex:codex");
    let complaint = |command: &mut Command| {
        let output = command.args(["run", "--dry-run"]).output().unwrap();
        String::from_utf8(output.stderr).unwrap()
    };
    let said = complaint(&mut scratch.command("collab"));
    assert!(said.contains("claude auth login") && said.contains("codex login"), "{said}");
    let said = complaint(scratch.command("collab").env("CODEX_API_KEY", "not-a-real-key"));
    assert!(said.contains("approve each hook"), "{said}");
}
