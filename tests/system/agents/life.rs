//! One window of an interactive CLI, through all that can happen to a session. After each event the
//! agent must be the same, `who` must be true, and mail must reach the model.

use std::{cell::Cell, thread, time::Duration};

use serde_json::{Value, json};

use super::{
    cli::Cli,
    model::{Model, Move, Request},
    scratch::Scratch,
    set_up,
};

/// Longer than a wake takes once mail has come.
const QUIET: Duration = Duration::from_secs(4);

/// A shell in a tmux pane, in which a person runs `cli` as the agent `me`.
pub struct Window<'a> {
    scratch: &'a Scratch,
    pub model: Model,
    cli: Cli,
    letters: Cell<u32>,
}

impl<'a> Window<'a> {
    pub fn open(scratch: &'a Scratch, cli: Cli) -> Self {
        let model = set_up(scratch, cli);
        scratch.collab("wake set me --settle 0 --gap 0");
        let mut tmux = scratch.command("tmux");
        cli.prepare(scratch, &model, &scratch.project, &mut tmux);
        tmux.env("OPENCODE_PERMISSION", json!({ "bash": "ask" }).to_string());
        tmux.args(["new-session", "-d", "-x", "150", "-y", "50", "bash --norc"]);
        assert!(tmux.status().unwrap().success());
        Self { scratch, model, cli, letters: Cell::new(0) }
    }

    fn screen(&self) -> String {
        self.scratch.run("tmux", &["capture-pane", "-p"])
    }

    #[track_caller]
    fn shows(&self, text: &str) {
        self.scratch.until(&format!("the screen shows {text:?}"), || self.screen().contains(text));
    }

    fn press(&self, key: &str) {
        self.scratch.run("tmux", &["send-keys", key]);
        // Keys that follow each other at once are taken for a paste, or for one escape sequence.
        thread::sleep(Duration::from_millis(700));
    }

    #[track_caller]
    fn enter(&self, line: &str) {
        let before = self.screen();
        self.scratch.run("tmux", &["send-keys", "-l", line]);
        self.scratch.until("the keys arrive", || self.screen() != before);
        thread::sleep(Duration::from_secs(1));
        self.press("Enter");
    }

    /// Starts the CLI with `flags`, and waits until it takes a prompt.
    pub fn start(&self, flags: &str) {
        let (mode, ready) = match self.cli {
            Cli::Claude => ("--permission-mode manual", "❯"),
            Cli::Codex => ("", "Ask Codex"),
            Cli::Gemini => ("", "Type your message"),
            Cli::OpenCode => ("", "Ask anything"),
        };
        self.enter(&format!("reset; {} {mode} {flags}", self.cli.name()));
        self.scratch.until("the shell has started it", || !self.screen().contains("reset;"));
        self.shows(ready);
        // Keys that come just after the input line appears are dropped.
        thread::sleep(Duration::from_secs(3));
    }

    /// Takes the session to where mail can wake it. Codex runs no hook before a thread's first prompt.
    pub fn become_known(&self) {
        if self.cli == Cli::Codex {
            self.prompt().expect("You are me,").answer(Move::Say("Ready"));
        }
        self.is("idle");
    }

    fn prompt(&self) -> Request {
        self.enter("carry on");
        self.model.next()
    }

    /// The agent's row in `who`.
    fn row(&self) -> Value {
        let all = self.scratch.json("who");
        all.as_array().unwrap().iter().find(|row| row["agent_id"] == "me").unwrap().clone()
    }

    #[track_caller]
    pub fn is(&self, state: &str) {
        self.scratch.until(&format!("`who` says {state}"), || self.row()["state"] == state);
    }

    /// Sends the agent mail, and gives its title.
    fn mail(&self) -> String {
        self.letters.set(self.letters.get() + 1);
        let title = format!("Letter {} of the day", self.letters.get());
        self.scratch.collab(&format!("inbox send --as peer --to me --title '{title}'"));
        title
    }

    /// Asserts that `request` is `me`'s and carries `title`, and that its turn is on screen.
    #[track_caller]
    fn carries(&self, request: Request, title: &str) {
        let answer = format!("Answer {} given", self.letters.get());
        request.expect("You are me,").expect(title).answer(Move::Say(answer.clone().leak()));
        self.shows(&answer);
        self.is("idle");
    }

    #[track_caller]
    fn mail_wakes_it(&self) {
        let title = self.mail();
        self.carries(self.model.next(), &title);
    }

    /// Sends mail, and asserts that no turn starts.
    #[track_caller]
    fn mail_waits(&self) -> String {
        let title = self.mail();
        assert!(self.model.next_within(QUIET).is_none(), "a turn started");
        title
    }

    fn interrupt(&self) {
        self.press("Escape");
        if self.cli == Cli::OpenCode {
            self.press("Escape");
        }
    }

    /// The turn for mail that waits after Esc. Codex starts none, so the human is told to prompt it.
    #[track_caller]
    fn turn_after_interrupt(&self) -> Request {
        if self.cli != Cli::Codex {
            return self.model.next();
        }
        let is_told = || self.scratch.collab("status").contains("me cannot be woken");
        self.scratch.until("the human is told", is_told);
        assert!(self.scratch.collab("wake show me").contains("after an interrupt"));
        self.prompt()
    }

    fn start_afresh(&self, command: &str) {
        self.enter(command);
        thread::sleep(Duration::from_secs(2));
        if self.cli != Cli::Codex {
            self.is("idle");
            return self.mail_wakes_it();
        }
        if command == "/new" {
            self.shows("Where should the new conversation run?");
            self.press("Enter");
            thread::sleep(Duration::from_secs(2));
        }
        let title = self.mail_waits();
        self.carries(self.prompt(), &title);
        self.mail_wakes_it();
    }

    #[track_caller]
    fn is_summarised(&self) {
        self.scratch.until("the tool has asked for a summary", || self.model.take_summaries() > 0);
    }

    /// Asserts that a turn starts by itself, with the briefing.
    #[track_caller]
    fn is_set_going_again(&self) -> Request {
        self.model.next().expect("You are me,").expect("There is news for me")
    }

    /// Has a turn end with a context of `tokens`, and gives how full `who` then says that it is.
    fn fill_to(&self, tokens: u32) -> u32 {
        let turn = self.prompt();
        self.model.fill_context(tokens);
        turn.answer(Move::Say("That was long"));
        self.is("idle");
        let mut percent = 0;
        self.scratch.until("`who` shows the context's fill", || {
            percent = self.row()["usage"]["context_percent"].as_u64().unwrap_or(0);
            percent > 0
        });
        percent as u32
    }

    fn ask_permission(&self) {
        let line = format!("touch {}/outside", self.scratch.home.display());
        self.prompt().answer(match self.cli {
            Cli::Codex => Move::Call(
                "exec_command",
                json!({ "cmd": line, "sandbox_permissions": "require_escalated", "justification": "x" }),
            ),
            _ => self.cli.shell(&line),
        });
    }

    fn hit_a_limit(&self) {
        self.prompt().answer(Move::Refuse);
        if matches!(self.cli, Cli::Claude | Cli::Codex) {
            return self.is("limited");
        }
        // These two try again by themselves. Gemini CLI tells nobody that it does.
        let again = self.model.next();
        self.is(if self.cli == Cli::OpenCode { "limited" } else { "active" });
        again.answer(Move::Say("Through"));
        self.is("idle");
    }

    fn kill(&self) {
        let shell = self.scratch.run("tmux", &["display-message", "-p", "#{pane_pid}"]);
        let group = self.scratch.run("ps", &["-o", "tpgid=", "-p", shell.trim()]);
        self.scratch.run("bash", &["-c", &format!("kill -9 -- -{}", group.trim())]);
    }
}

pub fn whole_life(scratch: &Scratch, cli: Cli) {
    let window = Window::open(scratch, cli);
    println!("a fresh start");
    window.start("");
    window.become_known();
    if cli == Cli::Gemini {
        scratch.collab("wake set me --tmux %0");
    }
    // A session that were taken for a new one would get this agent, whose role is higher.
    scratch.collab(&format!("badge issue {}-spare --role L3", cli.name()));
    window.mail_wakes_it();

    println!("clear");
    window.start_afresh("/clear");
    println!("new");
    window.start_afresh("/new");

    println!("compaction");
    window.enter(if cli == Cli::Gemini { "/compress" } else { "/compact" });
    window.is_summarised();
    window.is("idle");
    window.mail_wakes_it();

    println!("an interrupt");
    let unanswered = window.prompt();
    window.is("active");
    window.interrupt();
    window.is("idle");
    drop(unanswered);
    // Some tools put the prompt back in the input line.
    window.press("C-u");
    let title = window.mail();
    window.carries(window.turn_after_interrupt(), &title);
    if cli == Cli::Codex {
        window.mail_wakes_it();
    }

    println!("a permission prompt");
    window.ask_permission();
    window.is("waiting");
    let title = window.mail_waits();
    window.press("Escape");
    window.carries(window.turn_after_interrupt(), &title);

    println!("HTTP 429");
    window.hit_a_limit();
    window.mail_wakes_it();

    println!("kill -9, and a restart");
    window.kill();
    window.is("offline");
    let title = window.mail_waits();
    window.start("");
    window.become_known();
    window.carries(window.prompt(), &title);
    window.mail_wakes_it();

    assert!(!scratch.home.join("outside").exists());
    assert_eq!(scratch.json("badge list").as_array().unwrap().len(), 3, "no agent was added");
}

pub fn own_worktree(scratch: &Scratch, cli: Cli) {
    let window = Window::open(scratch, cli);
    // Claude Code finds its hooks in the main checkout. The others need theirs committed.
    if cli != Cli::Claude {
        scratch.run("git", &["add", "."]);
        scratch.run("git", &["commit", "-qm", "Connect the agents"]);
    }
    if cli == Cli::OpenCode {
        // Its command line makes no worktree.
        window.enter("git worktree add -q ../side && cd ../side");
    }
    window.start(match cli {
        Cli::Claude | Cli::Gemini => "--worktree side",
        Cli::Codex => "--worktree",
        Cli::OpenCode => "",
    });
    window.become_known();
    if cli == Cli::Gemini {
        scratch.collab("wake set me --tmux %0");
    }
    let worktrees = scratch.run("git", &["worktree", "list", "--porcelain"]);
    let side = worktrees.lines().filter_map(|line| line.strip_prefix("worktree ")).nth(1).unwrap();
    let title = window.mail();
    let woken = window.model.next();
    // Claude Code tells the model its folder only along with a person's prompt.
    assert!(woken.count(side) > 0 || window.screen().contains(side), "it is not in {side}");
    window.carries(woken, &title);
    assert_eq!(scratch.json("badge list").as_array().unwrap().len(), 2, "no agent was added");
}

pub fn fresh_context(scratch: &Scratch, cli: Cli) {
    let window = Window::open(scratch, cli);
    window.start("");
    window.become_known();
    if cli != Cli::OpenCode {
        scratch.collab("wake set me --tmux %0");
    }
    scratch.collab(&format!("badge issue {}-spare --role L3", cli.name()));
    window.mail_wakes_it();

    println!("a compaction that is asked for in the middle of a turn");
    let mut turn = window.prompt();
    // The others ask before they run a shell command.
    let is_approved = matches!(cli, Cli::Claude | Cli::Codex);
    if is_approved {
        turn.answer(cli.shell("collab compact"));
        turn = window.model.next().expect("me will be compacted");
    } else {
        assert_eq!(scratch.json("compact me")["sent"], false);
    }
    assert_eq!(window.model.take_summaries(), 0);
    turn.answer(Move::Say("The shed is green"));
    window.is_summarised();
    window.is_set_going_again().answer(Move::Say("The fence is blue"));
    window.shows("The fence is blue");
    window.is("idle");

    println!("a new session");
    scratch.collab("new me");
    let fresh = window.is_set_going_again();
    assert_eq!(fresh.count("The fence is blue"), 0);
    fresh.answer(Move::Say("Starting over"));
    window.shows("Starting over");
    window.is("idle");
    window.mail_wakes_it();

    // Gemini CLI does not say how large its window is.
    if cli != Cli::Gemini {
        println!("a context that fills up");
        let tokens_per_percent = 50_000 / window.fill_to(50_000);
        scratch.collab("config compact_at 50");
        let turn = window.prompt();
        window.model.fill_context(60 * tokens_per_percent);
        turn.answer(Move::Say("That was longer"));
        window.is_summarised();
        window.is_set_going_again().answer(Move::Say("Going on"));
        window.shows("Going on");
        window.is("idle");
        window.mail_wakes_it();
        assert_eq!(window.model.take_summaries(), 0);
    }
    assert_eq!(scratch.json("inbox check user"), json!([]), "no failure was reported");

    if is_approved {
        println!("a fresh start by agreement");
        scratch.collab("config new_quorum most");
        let proposal = scratch.json("new --all --reason 'A new design' --as peer");
        let vote = format!("collab new --agree {}", proposal["id"].as_str().unwrap());
        window.model.next().expect(&vote).answer(cli.shell(&vote));
        window.model.next().expect("2 of 3 agree").answer(Move::Say("The gate is red"));
        let fresh = window.is_set_going_again();
        assert_eq!(fresh.count("The gate is red"), 0);
        fresh.answer(Move::Say("Ready"));
    }
    assert_eq!(scratch.json("badge list").as_array().unwrap().len(), 3, "no agent was added");
}

pub fn two_codex_windows(scratch: &Scratch) {
    let window = Window::open(scratch, Cli::Codex);
    scratch.collab("badge issue codex-spare --role L3");
    scratch.collab("badge issue codex-other --role L1");
    // The first window's environment is also that of the daemon, and so of every hook.
    window.enter("export COLLAB_AGENT=codex-other");
    window.start("");
    window.prompt().expect("You are codex-other,").answer(Move::Say("Ready"));
    scratch.run("tmux", &["new-window", "bash --norc"]);
    window.enter("export COLLAB_AGENT=me");
    window.start("");
    window.become_known();
    window.start_afresh("/clear");

    window.enter("/quit");
    window.is("offline");
    window.mail_waits();
    scratch.collab("inbox send --to codex-other --title 'Still there'");
    window
        .model
        .next()
        .expect("You are codex-other,")
        .expect("Still there")
        .answer(Move::Say("Yes"));
}
