//! Running a program to its end: with input, a time limit, and nothing left running afterwards.

use std::{
    fmt,
    io::{self, BufRead, BufReader, IsTerminal, Read, Write},
    process::{Child, ChildStdin, Command, ExitStatus, Stdio},
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
        mpsc::{self, Receiver, RecvTimeoutError, SyncSender},
    },
    thread::{self, JoinHandle},
    time::{Duration, Instant},
};

use super::{in_own_group, kill_group};

/// How much of the end of the output is kept.
const LOG_BYTES: usize = 64 << 10;
/// A longer line is passed on in pieces.
const LINE_BYTES: u64 = 16 << 20;
/// How long a program has to clean up once it is asked to end.
const GRACE: Duration = Duration::from_secs(2);
/// The least and the most time between two looks at a program that prints nothing.
const SHORTEST_PAUSE: Duration = Duration::from_millis(2);
const LONGEST_PAUSE: Duration = Duration::from_millis(500);

/// The platform's shell, ready to run `line`.
pub(crate) fn shell(line: &str) -> Command {
    #[cfg(unix)]
    {
        let mut command = Command::new("/bin/sh");
        command.args(["-c", line]);
        command
    }
    #[cfg(windows)]
    {
        use std::os::windows::process::CommandExt;
        // With /S, `cmd` drops the outer quotes and takes the rest as it stands.
        let mut command = Command::new("cmd.exe");
        command.args(["/D", "/S", "/C"]).raw_arg(format!("\"{line}\""));
        command
    }
}

/// A shell like `sh`, ready to run a line that was written for Claude Code. On Windows that is the
/// Git Bash which Claude Code names in `SHELL`, if there is one.
pub(crate) fn posix_shell(line: &str) -> Command {
    match std::env::var_os("SHELL") {
        Some(bash) if cfg!(windows) => {
            let mut command = Command::new(bash);
            command.args(["-c", line]);
            command
        }
        _ => shell(line),
    }
}

/// The path of a program, as one word of a line for [`shell`].
pub(crate) fn quoted_for_shell(program: &std::path::Path) -> String {
    let text = program.to_string_lossy();
    if cfg!(windows) { format!("\"{text}\"") } else { format!("'{}'", text.replace('\'', r"'\''")) }
}

/// A program to run in a process group of its own.
pub(crate) struct Job {
    command: Command,
    input: Vec<u8>,
    timeout: Option<Duration>,
    stop: Arc<AtomicBool>,
    keeps_terminal: bool,
    keeps_input_open: bool,
    ends_as_by_ctrl_c: bool,
}

/// Where a line of output came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Stream {
    Stdout,
    Stderr,
}

/// How a job came to its end. Its text completes a sentence that begins with the program's name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum JobEnd {
    Exited(ExitStatus),
    TimedOut(Duration),
    Stopped,
}

impl fmt::Display for JobEnd {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Exited(status) => write!(f, "ended with {status}"),
            Self::TimedOut(limit) => write!(f, "was stopped after {} seconds", limit.as_secs()),
            Self::Stopped => f.write_str("was interrupted"),
        }
    }
}

/// A job that is over.
#[derive(Debug)]
pub(crate) struct Finished {
    pub end: JobEnd,
    /// The last 64 KiB of stdout and stderr together.
    pub log: String,
}

impl Finished {
    /// The exit code, if the program ended by itself.
    pub fn code(&self) -> Option<i32> {
        match self.end {
            JobEnd::Exited(status) => status.code(),
            JobEnd::TimedOut(_) | JobEnd::Stopped => None,
        }
    }

    pub fn succeeded(&self) -> bool {
        self.code() == Some(0)
    }
}

impl Job {
    /// With empty input and no time limit.
    pub fn new(command: Command) -> Self {
        Self {
            command,
            input: Vec::new(),
            timeout: None,
            stop: Arc::default(),
            keeps_terminal: false,
            keeps_input_open: false,
            ends_as_by_ctrl_c: false,
        }
    }

    pub fn input(self, input: impl Into<Vec<u8>>) -> Self {
        Self { input: input.into(), ..self }
    }

    /// The program does not see its input end.
    pub fn keep_input_open(self) -> Self {
        Self { keeps_input_open: true, ..self }
    }

    /// Asks the program to end with SIGINT, and not with SIGTERM.
    pub fn end_as_by_ctrl_c(self) -> Self {
        Self { ends_as_by_ctrl_c: true, ..self }
    }

    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout: Some(timeout), ..self }
    }

    /// Ends the job once `stop` is set. Ctrl-C does not reach a group of its own, so a caller in a
    /// terminal sets this from `on_interrupt`.
    pub fn stop_on(self, stop: &Arc<AtomicBool>) -> Self {
        Self { stop: Arc::clone(stop), ..self }
    }

    /// If we run in a terminal, leaves the program in our own process group, where it can ask for a
    /// password and hears Ctrl-C. A time limit then ends only the program itself.
    pub fn may_ask_user(self) -> Self {
        Self { keeps_terminal: io::stderr().is_terminal(), ..self }
    }

    pub fn run(self) -> io::Result<Finished> {
        self.start()?.finish(|_, _| {})
    }

    pub fn start(mut self) -> io::Result<RunningJob> {
        if !self.keeps_terminal {
            in_own_group(&mut self.command);
        }
        self.command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = self.command.spawn()?;
        let writer = child.stdin.take().map(|mut stdin| {
            thread::spawn(move || {
                // A program need not read its input, so a closed pipe is no failure.
                let _ = stdin.write_all(&self.input);
                self.keeps_input_open.then_some(stdin)
            })
        });
        let (sender, lines) = mpsc::sync_channel(64);
        if let Some(stdout) = child.stdout.take() {
            forward(stdout, Stream::Stdout, sender.clone());
        }
        if let Some(stderr) = child.stderr.take() {
            forward(stderr, Stream::Stderr, sender);
        }
        Ok(RunningJob {
            child,
            lines,
            started: Instant::now(),
            pause: SHORTEST_PAUSE,
            is_output_closed: false,
            timeout: self.timeout,
            stop: self.stop,
            ends_as_by_ctrl_c: self.ends_as_by_ctrl_c,
            _writer: writer,
        })
    }
}

fn forward(pipe: impl Read + Send + 'static, stream: Stream, lines: SyncSender<(Stream, String)>) {
    thread::spawn(move || {
        let mut pipe = BufReader::new(pipe);
        let mut line = Vec::new();
        while let Ok(1..) = pipe.by_ref().take(LINE_BYTES).read_until(b'\n', &mut line) {
            if lines.send((stream, String::from_utf8_lossy(&line).into_owned())).is_err() {
                return;
            }
            line.clear();
        }
    });
}

/// A job that has started. Dropping it ends its whole process group.
pub(crate) struct RunningJob {
    child: Child,
    lines: Receiver<(Stream, String)>,
    started: Instant,
    pause: Duration,
    is_output_closed: bool,
    timeout: Option<Duration>,
    stop: Arc<AtomicBool>,
    ends_as_by_ctrl_c: bool,
    /// Holds the input, if that is to stay open.
    _writer: Option<JoinHandle<Option<ChildStdin>>>,
}

impl RunningJob {
    /// The id of the process, which on Unix is that of its group too.
    pub fn id(&self) -> u32 {
        self.child.id()
    }

    /// Waits for the end, and passes on each line of output, without its line end, as it comes.
    pub fn finish(mut self, mut on_line: impl FnMut(Stream, &str)) -> io::Result<Finished> {
        let mut log = String::new();
        let mut take = |(stream, line): (Stream, String)| {
            on_line(stream, line.trim_end_matches(['\r', '\n']));
            log.push_str(&line);
            if log.len() > 2 * LOG_BYTES {
                keep_end(&mut log);
            }
        };
        let end = loop {
            if let Some(end) = self.end()? {
                break end;
            }
            self.wait_for_line().map(&mut take);
        };
        if !matches!(end, JobEnd::Exited(_)) {
            let deadline = Instant::now() + GRACE;
            let was_asked = ask_group_to_end(&self.child, self.ends_as_by_ctrl_c);
            while was_asked && Instant::now() < deadline && self.child.try_wait()?.is_none() {
                self.wait_for_line().map(&mut take);
            }
        }
        kill_group(&mut self.child);
        // The pipes close now, unless a daemon that left the group holds them open. Only the time
        // spent waiting counts against it, so that a slow `on_line` loses no output.
        let mut patience = GRACE;
        while !patience.is_zero() {
            let asked = Instant::now();
            let Ok(line) = self.lines.recv_timeout(patience) else { break };
            patience = patience.saturating_sub(asked.elapsed());
            take(line);
        }
        keep_end(&mut log);
        Ok(Finished { end, log })
    }

    fn end(&mut self) -> io::Result<Option<JobEnd>> {
        if let Some(status) = self.child.try_wait()? {
            return Ok(Some(JobEnd::Exited(status)));
        }
        if self.stop.load(Ordering::Relaxed) {
            return Ok(Some(JobEnd::Stopped));
        }
        Ok(self.timeout.filter(|limit| self.started.elapsed() >= *limit).map(JobEnd::TimedOut))
    }

    /// The pauses grow while nothing happens, so that waiting for a silent program takes no CPU.
    /// Its exit is still seen at once, since that closes its output.
    fn wait_for_line(&mut self) -> Option<(Stream, String)> {
        let pause = self.pause;
        self.pause = pause.mul_f32(1.25).min(LONGEST_PAUSE);
        if self.is_output_closed {
            thread::sleep(pause);
            return None;
        }
        let received = self.lines.recv_timeout(pause);
        if received != Err(RecvTimeoutError::Timeout) {
            self.pause = SHORTEST_PAUSE;
        }
        self.is_output_closed = received == Err(RecvTimeoutError::Disconnected);
        received.ok()
    }
}

impl Drop for RunningJob {
    fn drop(&mut self) {
        if matches!(self.child.try_wait(), Ok(None)) {
            kill_group(&mut self.child);
            let _ = self.child.kill();
            let _ = self.child.wait();
        }
    }
}

fn keep_end(log: &mut String) {
    let cut = log.ceil_char_boundary(log.len().saturating_sub(LOG_BYTES));
    log.drain(..cut);
}

/// Gives a group the chance to end what it started in other groups. Says whether it could be asked.
#[cfg(unix)]
fn ask_group_to_end(child: &Child, as_by_ctrl_c: bool) -> bool {
    use rustix::process::{Pid, Signal, kill_process_group};
    let signal = if as_by_ctrl_c { Signal::INT } else { Signal::TERM };
    kill_process_group(Pid::from_child(child), signal).is_ok()
}

/// Windows has no such request for a program with a hidden console.
#[cfg(windows)]
fn ask_group_to_end(_: &Child, _: bool) -> bool {
    false
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn input_reaches_the_program_and_both_streams_come_back() {
        let mut seen = Vec::new();
        let job = Job::new(shell("cat; echo err >&2; exit 3")).input("one\r\ntwo\n");
        let running = job.start().unwrap();
        let finished = running.finish(|stream, line| seen.push((stream, line.to_owned()))).unwrap();
        assert_eq!(finished.code(), Some(3));
        assert_eq!(seen.len(), 3);
        assert!(seen.contains(&(Stream::Stdout, "one".to_owned())));
        assert!(seen.contains(&(Stream::Stderr, "err".to_owned())));
    }

    #[test]
    fn only_the_end_of_a_long_output_is_kept_and_unread_input_does_not_block() {
        let finished = Job::new(shell("seq 50000")).input(vec![b'x'; 1 << 20]).run().unwrap();
        assert!(finished.succeeded());
        assert_eq!(finished.log.len(), LOG_BYTES);
        assert!(finished.log.ends_with("\n50000\n"));
    }

    #[test]
    fn a_program_that_ignores_the_request_to_end_is_killed() {
        let limit = Duration::from_millis(100);
        let finished = Job::new(shell("trap '' TERM; sleep 600")).timeout(limit).run().unwrap();
        assert_eq!(finished.end, JobEnd::TimedOut(limit));
    }

    #[test]
    fn what_a_program_leaves_in_the_background_ends_with_it() {
        // The pipe reaches its end only when the last process that holds it has gone.
        let folder = tempfile::tempdir().unwrap();
        let fifo = folder.path().join("fifo");
        assert!(Command::new("mkfifo").arg(&fifo).status().unwrap().success());
        let mut command = shell("exec 3>fifo; sleep 600 &");
        command.current_dir(folder.path());
        let running = Job::new(command).start().unwrap();
        let mut reader = std::fs::File::open(&fifo).unwrap();
        assert!(running.finish(|_, _| {}).unwrap().succeeded());
        assert_eq!(reader.read(&mut [0]).unwrap(), 0);
    }
}
