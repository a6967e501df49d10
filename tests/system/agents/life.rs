//! One window of an interactive CLI, through all that can happen to a session. After each event the
//! agent must be the same, `who` must be true, and mail must reach the model.

use std::{cell::Cell, thread, time::Duration};

use serde_json::json;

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
    pub scratch: &'a Scratch,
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

    pub fn screen(&self) -> String {
        self.scratch.run("tmux", &["capture-pane", "-p"])
    }

    #[track_caller]
    pub fn shows(&self, text: &str) {
        self.scratch.until(&format!("the screen shows {text:?}"), || self.screen().contains(text));
    }

    fn press(&self, key: &str) {
        self.scratch.run("tmux", &["send-keys", key]);
        // Keys that follow each other at once are taken for a paste, or for one escape sequence.
        thread::sleep(Duration::from_millis(700));
    }

    #[track_caller]
    pub fn enter(&self, line: &str) {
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

    pub fn prompt(&self) -> Request {
        self.enter("carry on");
        self.model.next()
    }

    #[track_caller]
    pub fn is(&self, state: &str) {
        self.scratch.until(&format!("`who` says {state}"), || {
            let all = self.scratch.json("who");
            all.as_array()
                .unwrap()
                .iter()
                .any(|row| row["agent_id"] == "me" && row["state"] == state)
        });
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
    pub fn mail_wakes_it(&self) {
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

    /// Answers the requests for a summary.
    pub fn summarise(&self) {
        while let Some(request) = self.model.next_within(QUIET) {
            request.answer(Move::Say("<summary>So far, so good</summary>"));
        }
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
    window.summarise();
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
    window.mail_wakes_it();

    println!("a permission prompt");
    window.ask_permission();
    window.is("waiting");
    let title = window.mail_waits();
    window.press("Escape");
    window.carries(window.model.next(), &title);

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
