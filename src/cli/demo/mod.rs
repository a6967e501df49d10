//! `collab demo`: a plan goes through the real runner, checks and git, in a temporary repository.
//!
//! Each step is this program, run as a user would run it. The agents and the check are this program
//! too, playing a [`Part`].

mod parts;

use std::{
    env, fs,
    path::PathBuf,
    process::Command,
    sync::{Arc, atomic::AtomicBool},
};

pub(super) use parts::Part;

use super::{App, interrupt};
use crate::{
    agents::tools::TOOLS,
    git::{Repository, scratch_folder},
    model::{Code, Error, Result},
    platform::{self, Job, JobEnd},
};

const PLAN: &str = "\
1. List the prices
2. Write the sign
3. Print a receipt (depends on 1, 2)
";

struct Stage<'a> {
    app: &'a App,
    program: PathBuf,
    /// Holds the project, its worktrees, and the approvals of its commands.
    folder: PathBuf,
    stop: Arc<AtomicBool>,
}

fn failed(error: std::io::Error) -> Error {
    Error::io("run the demo", &error)
}

/// Plays the whole path. Says whether it was left to finish.
pub(super) fn play(app: &App) -> Result<bool> {
    let folder = scratch_folder()?;
    let program = env::current_exe().map_err(failed)?;
    let stage = Stage { app, program, folder: folder.path().to_owned(), stop: interrupt::flag()? };
    match stage.play() {
        Err(error) if error.code == Code::Busy => Ok(false),
        played => played.map(|()| !app.out.is_closed()),
    }
}

impl Stage<'_> {
    fn project(&self) -> PathBuf {
        self.folder.join("shop")
    }

    fn play(&self) -> Result<()> {
        let say = |text: &str| self.app.out.text(text);
        say(
            "A demo in a temporary repository. The two agents are scripts; the runner, the check and git are real.",
        );
        fs::create_dir(self.project()).map_err(failed)?;
        let repository = Repository::at(self.project()).committing_as("demo");
        repository.git(&["init", "--quiet", "--template=", "--initial-branch=main"]).run()?;
        self.collab(&["init"], false)?;
        fs::write(self.project().join(parts::NEWS), "# News\n").map_err(failed)?;
        fs::write(self.project().join("plan.md"), PLAN).map_err(failed)?;
        // The user's own hooks and signing are not for these commits.
        for setting in [["core.hooksPath", "no-hooks"], ["commit.gpgSign", "false"]] {
            repository.git(&["config"]).args(setting).run()?;
        }
        repository.git(&["add", "--all"]).run()?;
        repository.git(&["commit", "--quiet", "--message", "Plan the shop"]).run()?;

        let program = platform::quoted_for_shell(&self.program);
        self.collab(&["config", "check", &format!("{program} demo --part check")], false)?;
        for agent in ["ada", "bob"] {
            self.collab(&["badge", "issue", agent, "--role", "L2"], false)?;
            let key = format!("agent.{agent}.command");
            self.collab(&["config", &key, &format!("{program} demo --part agent")], false)?;
        }
        say(&format!("\n$ cat plan.md\n{}", PLAN.trim_end()));
        for step in [&["import", "plan.md"][..], &["run"], &["accept"]] {
            say(&format!("\n$ collab {}", step.join(" ")));
            self.collab(step, true)?;
        }
        say("\n$ git log --first-parent --format=%s main");
        say(&repository.git(&["log", "--first-parent", "--format=%s", "main"]).text()?);
        say("\nTo see a team in the live views: collab demo --watch, or collab demo --dashboard");
        Ok(())
    }

    fn collab(&self, args: &[&str], is_shown: bool) -> Result<()> {
        let mut command = Command::new(&self.program);
        command.args(args).current_dir(self.project());
        command.env("COLLAB_SHARED", self.project().join(".shared")).env_remove("COLLAB_AGENT");
        command.env("XDG_STATE_HOME", self.folder.join("state"));
        for marker in TOOLS.iter().filter_map(|tool| tool.shell_marker) {
            command.env_remove(marker);
        }
        let show = |_, line: &str| {
            if is_shown {
                self.app.out.text(line);
            }
        };
        let running = Job::new(command).stop_on(&self.stop).start();
        let finished = running.and_then(|running| running.finish(show)).map_err(failed)?;
        match finished.end {
            _ if finished.succeeded() => Ok(()),
            JobEnd::Stopped => Err(Error::new(Code::Busy, "the demo was interrupted")),
            end => {
                let last = finished.log.trim_end().lines().last().unwrap_or_default();
                Err(Error::new(
                    Code::Io,
                    format!("in the demo, `collab {}` {end}: {last}", args.join(" ")),
                ))
            }
        }
    }
}
