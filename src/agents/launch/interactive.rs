//! `collab start`: opening an agent's own tool for a person to watch and talk to.

use std::{
    ffi::{OsStr, OsString},
    path::Path,
    process::{Command, Stdio},
};

use super::{act_as, arguments::extend_gemini_trust, find_program};
use crate::{
    agents::tools::{Dialect, Tool},
    format::text,
    model::{Badge, Error, Result},
    ops::{
        Context,
        config::{self, setting},
        run,
    },
};

/// An agent's tool, ready to be opened.
pub(crate) struct Opening {
    badge: Badge,
    tool: &'static Tool,
    command: Command,
}

impl Opening {
    /// Fails before anything is made if the agent is in use or its tool is missing.
    pub fn new(context: &Context, badge: Badge) -> Result<Self> {
        let agent = &badge.agent_id;
        let tool = Tool::of(&badge).filter(|tool| !tool.headless.is_empty()).ok_or_else(|| {
            Error::invalid(format!("{agent} has no tool that opens in a terminal")).with_hint(
                format!("run `collab worktree add {agent}`, and open that folder yourself"),
            )
        })?;
        run::check_free(context, agent)?;
        let mut command = Command::new(find_program(tool.headless.first().unwrap_or(&tool.name))?);
        if let Some(model) = config::text(context, setting::AGENT_MODEL.of(agent))? {
            command.args(["--model", &model]);
        }
        match tool.hooks.as_ref().map(|hooks| hooks.dialect) {
            Some(Dialect::Gemini) => {
                extend_gemini_trust(context, command.arg("--prompt-interactive"))
            }
            Some(Dialect::OpenCode) => drop(command.arg("--prompt")),
            _ => {}
        }
        command.arg(format!(
            "You are {agent}, in a git worktree of your own. Run `collab next` and do what it gives you. Commit your work and hand it off, then run `collab next` again."
        ));
        Ok(Self { badge, tool, command })
    }

    pub fn agent(&self) -> &crate::model::AgentId {
        &self.badge.agent_id
    }

    pub fn title(&self) -> &'static str {
        self.tool.title
    }

    /// The command that opens it in `folder`, as that agent.
    pub fn in_folder(mut self, context: &Context, folder: &Path) -> Command {
        act_as(context, &self.badge.agent_id, folder, &mut self.command);
        self.command
    }
}

fn tmux(args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Result<std::process::Output> {
    let mut command = Command::new(find_program("tmux").map_err(|error| {
        error.with_hint("install tmux, or run `collab start AGENT` in a terminal for each agent")
    })?);
    command.args(args).stdin(Stdio::null()).output().map_err(|error| Error::io("run tmux", &error))
}

/// The name of the project's tmux session. Tmux reads a dot or colon in one as a separator.
pub(crate) fn session_name(context: &Context) -> String {
    let project = context.project_root();
    let name = project.file_name().unwrap_or_default().to_string_lossy();
    let name = name.replace(|c: char| !c.is_alphanumeric(), "-");
    format!("collab-{name}-{:.4}", text::serial_of(&[&project.to_string_lossy()]))
}

/// Runs `command` in a new window of the tmux session, which is made if need be.
pub(crate) fn open_in_tmux(session: &str, window: &str, command: &Command) -> Result<()> {
    let target = format!("={session}:");
    let place = if tmux(["has-session", "-t", &target])?.status.success() {
        ["new-window", "-d", "-t", &target]
    } else {
        ["new-session", "-d", "-s", session]
    };
    let mut args: Vec<OsString> = place.into_iter().chain(["-n", window]).map(Into::into).collect();
    args.extend(
        command.get_current_dir().into_iter().flat_map(|folder| ["-c".into(), folder.into()]),
    );
    // A window gets the environment of the tmux server, which may have started long ago.
    args.push("env".into());
    for (name, _) in command.get_envs().filter(|(_, value)| value.is_none()) {
        args.extend(["-u".into(), name.into()]);
    }
    for (name, value) in command.get_envs() {
        args.extend(value.map(|value| [name, value].join(OsStr::new("="))));
    }
    args.extend([command.get_program()].into_iter().chain(command.get_args()).map(Into::into));
    let output = tmux(args)?;
    if output.status.success() {
        return Ok(());
    }
    let complaint = text::line(String::from_utf8_lossy(&output.stderr).trim(), 300);
    Err(Error::invalid(format!("tmux could not open {window}: {complaint}")))
}
