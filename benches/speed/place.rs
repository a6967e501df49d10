//! A scratch project and home, and programs run there with an empty environment.

use std::{
    env, fs,
    io::{Read, Write},
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
    time::{Duration, Instant},
};

use crate::Result;

pub const COLLAB: &str = env!("CARGO_BIN_EXE_collab");

pub struct Place(tempfile::TempDir);

impl Place {
    /// On the disk of the build folder, since `/tmp` may be memory, where a flush is free.
    pub fn new() -> Result<Self> {
        let scratch = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))?;
        // The `.git` keeps every program from looking further up, in this repository.
        for folder in ["home", "project/.git"] {
            fs::create_dir_all(scratch.path().join(folder))?;
        }
        let place = Self(scratch);
        place.run("git", "init --quiet")?;
        Ok(place)
    }

    /// Leaves the project on disk, and gives its folder.
    pub fn keep(self) -> PathBuf {
        self.0.keep().join("project")
    }

    pub fn home(&self) -> PathBuf {
        self.0.path().join("home")
    }

    pub fn project(&self) -> PathBuf {
        self.0.path().join("project")
    }

    pub fn shared(&self, path: &str) -> PathBuf {
        self.project().join(".shared").join(path)
    }

    pub fn command(&self, program: &str, line: &str) -> Command {
        let mut command = Command::new(program);
        command.args(shlex::Shlex::new(line)).current_dir(self.project()).env_clear();
        command.env("HOME", self.home()).envs(env::var_os("PATH").map(|path| ("PATH", path)));
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    /// The output of a command that must succeed.
    pub fn run(&self, program: &str, line: &str) -> Result<String> {
        self.fed(program, line, "")
    }

    pub fn fed(&self, program: &str, line: &str, input: &str) -> Result<String> {
        Self::feed(self.command(program, line), input)
    }

    /// The output of `command`, which must succeed, with `input` on its stdin.
    pub fn feed(mut command: Command, input: &str) -> Result<String> {
        let mut child = command.stdin(Stdio::piped()).spawn()?;
        child.stdin.take().ok_or("no stdin")?.write_all(input.as_bytes())?;
        let output = child.wait_with_output()?;
        if !output.status.success() {
            return Err(format!("{command:?}: {}", String::from_utf8_lossy(&output.stderr)).into());
        }
        Ok(String::from_utf8(output.stdout)?)
    }

    pub fn collab(&self, line: &str) -> Result<String> {
        self.run(COLLAB, line)
    }

    pub fn json(&self, line: &str) -> Result<serde_json::Value> {
        Ok(serde_json::from_str(&self.collab(&format!("{line} --json"))?)?)
    }

    /// One text field of what a `collab` command prints as JSON.
    pub fn field(&self, line: &str, key: &str) -> Result<String> {
        Ok(self.json(line)?[key].as_str().ok_or(format!("{line} gave no {key}"))?.to_owned())
    }

    /// The peak resident memory of a `collab` command in MB, by GNU time.
    pub fn peak_memory(&self, line: &str) -> Result<f64> {
        let report = self.home().join("peak");
        self.run("time", &format!("-f %M -o '{}' '{COLLAB}' {line}", report.display()))?;
        Ok(megabytes(fs::read_to_string(report)?.trim().parse()?))
    }

    /// Starts a `collab` command that stays, and waits for its first output.
    pub fn open(&self, line: &str) -> Result<Server> {
        let mut server = Server(self.command(COLLAB, line).spawn()?);
        server.0.stdout.as_mut().ok_or("no stdout")?.read_exact(&mut [0])?;
        Ok(server)
    }

    pub fn serve(&self, program: &str, line: &str) -> Result<Server> {
        Ok(Server(self.command(program, line).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?))
    }
}

/// A process that runs until this is dropped.
pub struct Server(Child);

impl Server {
    /// The peak resident memory so far, in MB.
    pub fn peak_memory(&self) -> Result<f64> {
        self.status("VmHWM:")
    }

    /// The resident memory now, in MB.
    pub fn memory(&self) -> Result<f64> {
        self.status("VmRSS:")
    }

    fn status(&self, key: &str) -> Result<f64> {
        let status = fs::read_to_string(format!("/proc/{}/status", self.0.id()))?;
        let size = status.lines().find_map(|line| line.strip_prefix(key)).ok_or(key)?;
        Ok(megabytes(size.trim_end_matches("kB").trim().parse()?))
    }

    /// The share of one core that it uses over `span`, in percent.
    pub fn load(&self, span: Duration) -> Result<f64> {
        // User and system time, in hundredths of a second.
        let used = || -> Result<f64> {
            let stat = fs::read_to_string(format!("/proc/{}/stat", self.0.id()))?;
            stat.split(' ').skip(13).take(2).map(|ticks| Ok(ticks.parse::<f64>()?)).sum()
        };
        let before = used()?;
        std::thread::sleep(span);
        Ok((used()? - before) / span.as_secs_f64())
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        // Asked rather than killed, so that it takes its own children along.
        let _ = Command::new("sh").arg("-c").arg(format!("kill {}", self.0.id())).status();
        let _ = self.0.wait();
    }
}

fn megabytes(kibibytes: f64) -> f64 {
    kibibytes * 1024.0 / 1e6
}

/// The program's path, or a notice if it is not installed.
pub fn installed(name: &str) -> Option<String> {
    let folders = env::var_os("PATH")?;
    let found =
        env::split_paths(&folders).map(|folder| folder.join(name)).find(|path| path.is_file());
    if found.is_none() {
        eprintln!("{name} is not on the PATH, so it is skipped");
    }
    Some(found?.to_str()?.to_owned())
}

/// Polls until `check` holds.
pub fn until(what: &str, pause: Duration, mut check: impl FnMut() -> bool) -> Result {
    let started = Instant::now();
    while !check() {
        if started.elapsed() > Duration::from_secs(600) {
            return Err(format!("gave up waiting until {what}").into());
        }
        std::thread::sleep(pause);
    }
    Ok(())
}

/// The number of Markdown files in a folder.
pub fn count(folder: &Path) -> usize {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.filter(|entry| entry.path().extension().is_some_and(|end| end == "md")).count()
}
