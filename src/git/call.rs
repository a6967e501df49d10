//! One run of git: its arguments, its input, and the ways to read its answer.

use std::{
    ffi::OsStr,
    io::{self, Write},
    path::Path,
    process::{Command, Output, Stdio},
    sync::{Arc, atomic::AtomicBool},
    thread,
    time::Duration,
};

use crate::{
    model::{Code, Error, Result},
    platform::{Job, JobEnd, Stream},
};

/// Git sets these for its hooks. Inherited, they would turn every call to the hook's repository,
/// whatever folder it is made in.
const REPOSITORY_VARIABLES: [&str; 11] = [
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_PREFIX",
    "GIT_COMMON_DIR",
    "GIT_OBJECT_DIRECTORY",
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_NAMESPACE",
    "GIT_SHALLOW_FILE",
    "GIT_GRAFT_FILE",
    "GIT_QUARANTINE_PATH",
];

/// A git command that has not run yet.
#[must_use]
pub(crate) struct Call {
    command: Command,
    input: Vec<u8>,
    /// The subcommand, for error messages.
    name: String,
}

impl Call {
    /// `git ARGS` in `folder`, unaware of any git hook that this process runs in.
    pub fn new(folder: &Path, args: &[&str]) -> Self {
        let mut call = Self::within_hook(folder, args);
        for name in REPOSITORY_VARIABLES {
            call.command.env_remove(name);
        }
        call
    }

    /// As [`Call::new`], but about the commit that is being made, if this process is a git hook.
    pub fn within_hook(folder: &Path, args: &[&str]) -> Self {
        let mut command = Command::new("git");
        // Looking must not take the index's lock from someone who is committing, nor start the
        // monitor program that a repository's settings may name.
        command.args(["--no-optional-locks", "-c", "core.fsmonitor=false"]);
        command.args(args).current_dir(folder);
        let is_subcommand = |arg: &&&str| !arg.starts_with('-') && !arg.contains('=');
        let name = args.iter().find(is_subcommand).copied().unwrap_or_default();
        Self { command, input: Vec::new(), name: name.to_owned() }
    }

    pub fn arg(mut self, arg: impl AsRef<OsStr>) -> Self {
        self.command.arg(arg);
        self
    }

    pub fn args(mut self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.command.args(args);
        self
    }

    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.command.env(name, value);
        self
    }

    /// Gives git these bytes on its standard input.
    pub fn input(mut self, bytes: impl Into<Vec<u8>>) -> Self {
        self.input = bytes.into();
        self
    }

    /// Runs git and leaves its exit status to the caller. It fails only if git cannot be started.
    pub fn output(mut self) -> Result<Output> {
        self.finish().map_err(|error| match self.command.get_current_dir() {
            Some(folder) if !folder.is_dir() => {
                Error::io(format!("run git in {}", folder.display()), &error)
            }
            _ if error.kind() == io::ErrorKind::NotFound => {
                Error::new(Code::NotFound, "git is not installed, or not on PATH")
            }
            _ => Error::io("run git", &error),
        })
    }

    /// As [`Call::output`], for a command that talks to a remote. `None` if it ran out of time.
    /// With `stop`, nobody is there to type a password, and git is ended once the flag is set.
    pub fn output_within(
        mut self,
        limit: Duration,
        stop: Option<&Arc<AtomicBool>>,
    ) -> Result<Option<Output>> {
        let mut stdout = Vec::new();
        let mut stderr = Vec::new();
        let keep = |stream, line: &str| {
            let kept = if stream == Stream::Stdout { &mut stdout } else { &mut stderr };
            kept.extend(line.bytes().chain([b'\n']));
        };
        if stop.is_some() {
            self.command.env("GIT_TERMINAL_PROMPT", "0");
        }
        let job = Job::new(self.command).input(self.input).timeout(limit);
        let job = match stop {
            Some(stop) => job.stop_on(stop),
            None => job.may_ask_user(),
        };
        let finished = job.start().and_then(|running| running.finish(keep));
        match finished.map_err(|error| Error::io("run git", &error))?.end {
            JobEnd::Exited(status) => Ok(Some(Output { status, stdout, stderr })),
            JobEnd::TimedOut(_) | JobEnd::Stopped => Ok(None),
        }
    }

    fn finish(&mut self) -> io::Result<Output> {
        if self.input.is_empty() {
            return self.command.stdin(Stdio::null()).output();
        }
        self.command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = self.command.spawn()?;
        let stdin = child.stdin.take();
        // Written from another thread, since git may fill its output before it has read all input.
        // If git stops reading, its exit status says why.
        thread::scope(|scope| {
            scope.spawn(|| stdin.map(|mut stdin| stdin.write_all(&self.input)));
            child.wait_with_output()
        })
    }

    /// As [`Call::output`], with an error for any exit status but those `expected`.
    pub fn expecting(self, expected: &[i32]) -> Result<Output> {
        let name = self.name.clone();
        let output = self.output()?;
        if output.status.code().is_some_and(|code| expected.contains(&code)) {
            return Ok(output);
        }
        Err(Error::new(Code::Io, format!("git {name} failed: {}", complaint(&output))))
    }

    /// Runs a command for its effect.
    pub fn run(self) -> Result<()> {
        self.bytes().map(drop)
    }

    /// What git printed, exactly.
    pub fn bytes(self) -> Result<Vec<u8>> {
        Ok(self.expecting(&[0])?.stdout)
    }

    /// What git printed, without the last line end.
    pub fn text(self) -> Result<String> {
        Ok(text_of(&self.bytes()?))
    }

    pub fn lines(self) -> Result<Vec<String>> {
        Ok(self.text()?.lines().map(str::to_owned).collect())
    }

    /// The entries that a command with `-z` printed.
    pub fn entries(self) -> Result<Vec<String>> {
        let bytes = self.bytes()?;
        Ok(String::from_utf8_lossy(&bytes).split_terminator('\0').map(str::to_owned).collect())
    }

    /// As [`Call::text`], for a question that git answers "no" with exit status 1.
    pub fn answer(self) -> Result<Option<String>> {
        let output = self.expecting(&[0, 1])?;
        Ok(output.status.success().then(|| text_of(&output.stdout)))
    }
}

fn text_of(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).trim_end_matches('\n').to_owned()
}

/// What git said of its failure, on one line and without anything that a terminal would obey.
pub(crate) fn complaint(output: &Output) -> String {
    let said = if output.stderr.is_empty() { &output.stdout } else { &output.stderr };
    let text = String::from_utf8_lossy(said).replace(char::is_control, " ");
    let words: Vec<_> = text.split_whitespace().take(80).collect();
    if words.is_empty() { output.status.to_string() } else { words.join(" ") }
}
