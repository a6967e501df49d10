//! Typing a line into the tmux pane that an agent runs in.

use std::{
    process::{Command, Stdio},
    thread,
    time::{Duration, Instant},
};

use crate::{
    model::{Error, Result},
    ops::delivery::wake::{Attempt, Pane},
    platform::Process,
};

/// How long after a key press a person still counts as typing.
const TYPING_SECONDS: i64 = 60;
/// How long a pane must stand still before its program counts as having read our keys.
const STILLNESS: Duration = Duration::from_millis(500);
/// The longest wait for that. A pane may never stand still, or may not show what is typed.
const LONGEST_ECHO: Duration = Duration::from_secs(10);

fn output(command: &mut Command) -> Result<String, String> {
    let program = command.get_program().to_string_lossy().into_owned();
    let output =
        command.stdin(Stdio::null()).output().map_err(|e| format!("cannot run {program}: {e}"))?;
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).trim().to_owned();
    match output.status.success() {
        true => Ok(text(&output.stdout)),
        false => Err(format!("{program} failed: {}", text(&output.stderr))),
    }
}

fn tmux(socket: Option<&str>, args: &[&str]) -> Result<String, String> {
    let server = socket.into_iter().flat_map(|socket| ["-S", socket]);
    output(Command::new("tmux").args(server).args(args))
}

/// The id, start time and command line of the process that reads the pane's keys.
fn foreground(pane_pid: &str) -> Result<(String, String), String> {
    let ps = |field: &str, pid: &str| {
        // The start time must read the same to whoever asks later.
        output(
            Command::new("ps")
                .args(["-o", field, "-p", pid])
                .env("LC_ALL", "C")
                .env("TZ", "UTC")
                .env("COLUMNS", "200"),
        )
    };
    let leader = ps("tpgid=", pane_pid)?;
    Ok((format!("{leader} {}", ps("lstart=", &leader)?), ps("args=", &leader)?))
}

fn is_bare_shell(command_line: &str) -> bool {
    const SHELLS: [&str; 9] = ["sh", "bash", "dash", "zsh", "ksh", "fish", "tcsh", "nu", "pwsh"];
    let mut words = command_line.split_whitespace();
    let program = words.next().and_then(|program| program.rsplit(['/', '-']).next());
    program.is_some_and(|name| SHELLS.contains(&name)) && words.all(|word| word.starts_with('-'))
}

fn look(socket: Option<&str>, target: &str) -> Result<Pane, String> {
    // `display-message` takes a pane that does not exist for the current one; this does not.
    tmux(socket, &["has-session", "-t", target])?;
    let format = "#{pane_id} #{pane_pid} #{socket_path}";
    let facts = tmux(socket, &["display-message", "-p", "-t", target, format])?;
    let [id, pid, socket] = facts.splitn(3, ' ').collect::<Vec<_>>()[..] else {
        return Err("tmux has no such pane".to_owned());
    };
    let (process, command) = foreground(pid)?;
    Ok(Pane { socket: socket.to_owned(), id: id.to_owned(), process, command })
}

/// Records the pane `target` and the process now in it.
pub(crate) fn pane(target: &str) -> Result<Pane> {
    let pane = look(None, target).map_err(|why| {
        Error::invalid(format!("cannot use the tmux pane '{target}': {why}"))
            .with_hint("`tmux list-panes -a` shows each pane's id, such as %3")
    })?;
    if is_bare_shell(&pane.command) {
        return Err(Error::invalid(format!("the tmux pane '{target}' holds only a shell"))
            .with_hint("start the agent in it first, and run this from another pane"));
    }
    Ok(pane)
}

/// Whether the process that reads the pane's keys is `agent`, or a launcher of it.
fn shows(pane: &Pane, agent: &Process) -> bool {
    let leader = pane.process.split(' ').next().and_then(|id| id.parse().ok());
    let mut lineage = std::iter::successors(Some(agent.clone()), Process::parent);
    !is_bare_shell(&pane.command) && lineage.any(|process| Some(process.id) == leader)
}

/// Types `line` and Enter, if the pane holds the process that it did or else `agent`, the process
/// of the agent's session. That lets a route outlast a restart of the tool.
pub(super) fn type_line(pane: &Pane, agent: Option<&Process>, line: &str, now: i64) -> Attempt {
    let tmux = |args: &[&str]| tmux(Some(&pane.socket), args);
    let still_there = || {
        let found = look(Some(&pane.socket), &pane.id)?;
        if found == *pane || agent.is_some_and(|agent| shows(&found, agent)) {
            return Ok(());
        }
        Err(format!("another process is now in the tmux pane {}", pane.id))
    };
    let attempt = || -> Result<Attempt, String> {
        still_there()?;
        let scrolling = tmux(&["display-message", "-p", "-t", &pane.id, "#{pane_in_mode}"])? != "0";
        let clients = tmux(&["list-clients", "-F", "#{pane_id} #{client_activity}"])?;
        let typing = clients.lines().filter_map(|line| line.split_once(' ')).any(|(id, active)| {
            id == pane.id && active.parse().is_ok_and(|at: i64| now - at < TYPING_SECONDS)
        });
        if scrolling || typing {
            return Ok(Attempt::Later);
        }
        let screen = || tmux(&["capture-pane", "-p", "-t", &pane.id]);
        let before = screen()?;
        tmux(&["send-keys", "-t", &pane.id, "-l", line])?;
        wait_for_echo(&before, screen)?;
        still_there()?;
        tmux(&["send-keys", "-t", &pane.id, "Enter"])?;
        Ok(Attempt::Delivered)
    };
    attempt().unwrap_or_else(Attempt::Failed)
}

/// Waits until the screen has changed from `before`, and come to rest. An Enter that a program reads
/// along with the line is taken for part of a paste, and on a busy machine it may read late.
fn wait_for_echo(
    before: &str,
    mut screen: impl FnMut() -> Result<String, String>,
) -> Result<(), String> {
    let started = Instant::now();
    let mut last = screen()?;
    while started.elapsed() < LONGEST_ECHO {
        thread::sleep(STILLNESS);
        let now = screen()?;
        if now != before && now == last {
            break;
        }
        last = now;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn enter_waits_for_a_program_that_reads_the_line_late() {
        let mut screens = ["> ", "> ", "> he", "> hello", "> hello", "unseen"].into_iter();
        wait_for_echo("> ", || Ok(screens.next().unwrap().to_owned())).unwrap();
        assert_eq!(screens.next(), Some("unseen"));
    }

    #[test]
    fn an_interactive_shell_is_told_from_a_wrapper_script() {
        for line in ["-bash", "/bin/zsh -l", "bash --norc -i"] {
            assert!(is_bare_shell(line), "{line}");
        }
        for line in ["sh -c gemini", "node /usr/bin/gemini", "claude", "/bin/sh ./agent.sh"] {
            assert!(!is_bare_shell(line), "{line}");
        }
    }
}
