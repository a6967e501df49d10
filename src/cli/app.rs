//! What every command shares: the global flags, the environment, and the way out.

use std::{
    cell::{Cell, RefCell},
    env,
    path::PathBuf,
    process::ExitCode,
};

use super::output::Output;
use crate::{
    agents,
    model::{AgentId, Code, Error, Result},
    ops::{Caller, Context, ToolSession, notify, tree},
};

#[derive(clap::Args, Default)]
#[command(next_help_heading = "Global options")]
pub(super) struct Globals {
    /// The tree [default: $COLLAB_SHARED, or the nearest .shared upward]
    #[arg(long, global = true, value_name = "DIR")]
    pub shared: Option<PathBuf>,
    /// Who is acting [default: this session's agent, $COLLAB_AGENT, or the human]
    #[arg(long = "as", global = true, value_name = "ID")]
    pub actor: Option<AgentId>,
    /// Print one JSON value
    #[arg(long, global = true)]
    pub json: bool,
    /// Rows in a list, 0 for all [default: 50, or all with --json]
    #[arg(long, global = true, value_name = "N")]
    pub limit: Option<usize>,
}

/// One run of the program.
pub(super) struct App {
    pub globals: Globals,
    pub out: Output,
    /// The trees that were opened, whose warnings are still to be shown.
    opened: RefCell<Vec<Context>>,
    exit: Cell<u8>,
}

/// An environment variable that is set and not empty.
pub(super) fn variable(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.trim().is_empty())
}

pub(super) fn current_folder() -> Result<PathBuf> {
    env::current_dir().map_err(|error| Error::io("find the current folder", &error))
}

/// Sees that the `notify` command has a monitor to run it, which after a reboot it has not. An
/// agent's shell may be a sandbox that the monitor would share, so there it is left to the hooks.
pub(super) fn start_notifying(context: &Context) {
    let is_monitor = variable(agents::monitor::MARK).is_some();
    if context.caller.session.is_none()
        && !is_monitor
        && notify::is_set(context)
        && let Err(error) = agents::monitor::start(context)
    {
        context.warn(error.message);
    }
}

impl App {
    pub fn new(globals: Globals) -> Self {
        Self {
            out: Output::new(globals.json, globals.limit),
            globals,
            opened: RefCell::default(),
            exit: Cell::new(0),
        }
    }

    /// The tree that `--shared` or the environment names.
    pub fn named_root(&self) -> Option<PathBuf> {
        self.globals.shared.clone().or_else(|| {
            env::var_os("COLLAB_SHARED").filter(|path| !path.is_empty()).map(PathBuf::from)
        })
    }

    /// Where a command that may make a tree is to make it.
    pub fn root_to_make(&self) -> Result<PathBuf> {
        match self.named_root() {
            Some(root) => Ok(root),
            None => Ok(tree::place_from(&current_folder()?)),
        }
    }

    /// Who is calling. `synonym` is a command's own way of naming the actor, such as `--by`.
    pub fn caller(&self, synonym: Option<AgentId>) -> Result<Caller> {
        if let (Some(named), Some(other)) = (&self.globals.actor, &synonym)
            && named != other
        {
            return Err(Error::denied(format!(
                "--as says {named}, but the command names {other} as the one acting"
            ))
            .with_hint("name one actor; nobody acts for another"));
        }
        let in_variable =
            |error: Error| Error { message: format!("COLLAB_AGENT: {}", error.message), ..error };
        Ok(Caller {
            named: synonym.or_else(|| self.globals.actor.clone()),
            default_agent: variable("COLLAB_AGENT")
                .map(|id| id.parse())
                .transpose()
                .map_err(in_variable)?,
            session: agents::shell_session(&variable)
                .map(|(tool, id)| ToolSession { tool: tool.to_owned(), id }),
        })
    }

    pub fn context(&self) -> Result<Context> {
        self.context_as(None)
    }

    /// The tree, for a command with its own way of naming the actor.
    pub fn context_as(&self, synonym: Option<AgentId>) -> Result<Context> {
        let context = match self.named_root() {
            Some(root) => {
                let context = Context::open(root)?;
                // A tree that is named needs no current folder, which may have been deleted.
                current_folder()
                    .map_or_else(|_| context.clone(), |folder| context.seen_from(&folder))
            }
            None => Context::discover(current_folder()?)?,
        };
        let context = self.adopt(&context).with_caller(self.caller(synonym)?);
        start_notifying(&context);
        Ok(context)
    }

    /// As [`App::context_as`], for a command that also works where there is no tree.
    pub fn context_if_any(&self, synonym: Option<AgentId>) -> Result<Option<Context>> {
        match self.context_as(synonym) {
            Err(error) if error.code == Code::NoTree && self.named_root().is_none() => Ok(None),
            context => context.map(Some),
        }
    }

    /// Sees that the warnings of a tree that was opened in another way get shown.
    pub fn adopt<'a>(&self, context: &'a Context) -> &'a Context {
        self.opened.borrow_mut().push(context.clone());
        context
    }

    /// Shows the warnings so far. Only a command that runs for long needs to call this.
    pub fn show_warnings(&self) {
        let warnings: Vec<_> =
            self.opened.borrow().iter().flat_map(Context::take_warnings).collect();
        self.out.warnings(&warnings);
    }

    /// Sets the exit code of a command that did its job but has something to signal.
    pub fn exit_with(&self, code: u8) {
        self.exit.set(code);
    }

    pub fn finish(self, result: Result<()>) -> ExitCode {
        self.show_warnings();
        match result.and_then(|()| self.out.failure()) {
            Ok(()) => self.exit.get().into(),
            Err(error) => {
                self.out.error(&error);
                ExitCode::FAILURE
            }
        }
    }
}
