//! `collab hook`

use std::{
    ffi::OsString,
    io::{self, IsTerminal, Read, Write},
    path::PathBuf,
    process::ExitCode,
};

use super::{
    App,
    app::{current_folder, variable},
};
use crate::{
    agents::{
        hook::Call,
        install,
        tools::{TOOLS, Tool},
    },
    model::{Error, Result},
};

/// More than any event, even one that holds a whole file twice.
const INPUT_BYTES: u64 = 256 << 20;

/// Answer an agent tool's hook event, read from stdin
///
/// `collab install` sets this up. It exits 0 whatever the event holds; `collab doctor` shows errors.
#[derive(clap::Args)]
#[command(
    after_help = r#"Example: echo '{"hook_event_name":"SessionStart","session_id":"1"}' | collab hook claude"#
)]
pub(crate) struct Args {
    /// The tool, by the name that `collab install --tool` takes
    #[arg(value_parser = hooked)]
    tool: &'static Tool,
    /// At a stop, stay until the agent is to be woken, then exit 2
    #[arg(long)]
    wait: bool,
    /// The call is our plugin's: do nothing where the tool also runs the project's own hooks
    #[arg(long)]
    plugin: bool,
}

fn hooked(name: &str) -> Result<&'static Tool> {
    let tool = Tool::named(name)?;
    let without = || Error::invalid(format!("{} has no hooks that collab can answer", tool.title));
    tool.hooks.as_ref().map(|_| tool).ok_or_else(without)
}

impl Args {
    pub(super) fn run(self, app: &App) -> Result<()> {
        let agent = app.globals.actor.as_ref().map(ToString::to_string);
        app.exit_with(self.answer(app.globals.shared.clone(), agent));
        Ok(())
    }

    fn has_project_hooks(&self) -> bool {
        // Claude Code's hooks follow the agent into other folders, but its settings do not.
        let started_in = match self.tool.name {
            "claude" => variable("CLAUDE_PROJECT_DIR").map(PathBuf::from),
            _ => None,
        };
        let folder = started_in.or_else(|| current_folder().ok());
        folder.is_some_and(|folder| install::finds_project_hooks(self.tool, &folder))
    }

    fn answer(self, shared: Option<PathBuf>, agent: Option<String>) -> u8 {
        let mut input = Vec::with_capacity(8192);
        if !io::stdin().is_terminal() {
            let _ = io::stdin().take(INPUT_BYTES).read_to_end(&mut input);
        }
        if self.plugin && self.has_project_hooks() {
            return 0;
        }
        let call =
            Call { tool: self.tool, input: &input, wait: self.wait, shared, agent, env: &variable };
        let output = call.answer();
        let _ = io::stdout().write_all(output.stdout.as_bytes());
        let _ = io::stderr().write_all(output.stderr.as_bytes());
        output.status
    }
}

/// Answers a hook without building the command tree; `None` for any other command.
pub(crate) fn fast_hook(args: &[OsString]) -> Option<ExitCode> {
    let (command, name, plugin) = match args {
        [_, command, name] => (command, name, false),
        [_, command, name, flag] if flag == "--plugin" => (command, name, true),
        _ => return None,
    };
    let tool =
        TOOLS.iter().find(|tool| command == "hook" && name == tool.name && tool.hooks.is_some())?;
    Some(Args { tool, wait: false, plugin }.answer(None, None).into())
}
