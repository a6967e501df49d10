//! Running a program to wake an agent. No message's text is ever among its arguments.

use std::{
    env,
    io::{Read, Seek, SeekFrom},
    path::Path,
    process::{Command, Stdio},
    thread,
    time::{Duration, Instant},
};

use crate::{
    agents::{discover::which, tools::TOOLS},
    format::text,
    model::AgentId,
    ops::{Context, delivery::wake::Attempt},
    platform,
};

/// Set for whatever a wake starts, so that its prompts are not taken for a person's.
pub(crate) const WOKEN: &str = "COLLAB_WOKEN";

/// The words of a command line; `None` if it has none, or an unclosed quote.
pub(crate) fn words(line: &str) -> Option<Vec<String>> {
    split(line, platform::SHELL_IS_POSIX).filter(|words| !words.is_empty())
}

fn split(line: &str, posix: bool) -> Option<Vec<String>> {
    if posix {
        return shlex::split(line);
    }
    // There a backslash is part of a path. No argument can hold the NUL that stands in for it.
    let words = shlex::split(&line.replace('\\', "\0"))?;
    Some(words.iter().map(|word| word.replace('\0', "\\")).collect())
}

/// A command that belongs to no session and outlives its caller.
pub(in crate::agents) fn detached(
    context: &Context,
    program: impl AsRef<std::ffi::OsStr>,
) -> Command {
    let mut command = Command::new(program);
    let marks = TOOLS.iter().flat_map(|tool| [tool.shell_marker, tool.shell_id]).flatten();
    for name in marks.chain(["COLLAB_AGENT"]) {
        command.env_remove(name);
    }
    command.current_dir(context.project_root()).env("COLLAB_SHARED", context.root());
    platform::in_own_group(&mut command)
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(Stdio::null());
    command
}

/// Runs `words` as `agent`, and ends it after `timeout`.
pub(super) fn run(
    context: &Context,
    agent: &AgentId,
    words: &[String],
    timeout: Duration,
) -> Attempt {
    let Some((program, arguments)) = words.split_first() else {
        return Attempt::Failed("the command is empty".to_owned());
    };
    let found = match Path::new(program).components().count() {
        // Windows finds a `.cmd` launcher only by its full name.
        1 => which(program, &env::var_os("PATH").unwrap_or_default()),
        _ => Some(context.project_root().join(program)),
    };
    let mut command = detached(context, found.unwrap_or_else(|| program.into()));
    command.args(arguments).env("COLLAB_AGENT", agent.as_str()).env(WOKEN, "1");
    match failure_of(command, timeout) {
        Ok(None) => Attempt::Delivered,
        Ok(Some(why)) => Attempt::Failed(format!("`{program}` {why}")),
        Err(error) => Attempt::Failed(format!("`{program}` cannot be run: {error}")),
    }
}

/// Runs `command`, and says what went wrong if anything did. Unlike a [`platform::Job`], it leaves
/// alone what the command starts in the background, which may be the agent itself.
fn failure_of(mut command: Command, timeout: Duration) -> std::io::Result<Option<String>> {
    let mut log = tempfile::tempfile()?;
    let mut child = command.stderr(log.try_clone()?).spawn()?;
    let started = Instant::now();
    let status = loop {
        match child.try_wait()? {
            Some(status) => break status,
            None if started.elapsed() < timeout => thread::sleep(Duration::from_millis(50)),
            None => {
                platform::kill_group(&mut child);
                child.wait()?;
                return Ok(Some(format!("was stopped after {} seconds", timeout.as_secs())));
            }
        }
    };
    if status.success() {
        return Ok(None);
    }
    let mut tail = Vec::new();
    log.seek(SeekFrom::Start(log.metadata()?.len().saturating_sub(300)))?;
    log.take(300).read_to_end(&mut tail)?;
    let said = text::line(String::from_utf8_lossy(&tail).trim(), 300);
    Ok(Some(format!("ended with {status} {said}").trim_end().to_owned()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_backslash_escapes_in_a_posix_command_and_is_kept_in_a_windows_one() {
        assert_eq!(split(r"./my\ tool 'a b'", true).unwrap(), ["./my tool", "a b"]);
        assert_eq!(
            split(r#"C:\bin\notify.exe "\\host\my share\""#, false).unwrap(),
            [r"C:\bin\notify.exe", r"\\host\my share\"]
        );
    }
}
