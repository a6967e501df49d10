//! Starting an agent for one headless turn. The runner, `collab run AGENT`, `collab agent test` and a
//! headless wake all start it this way.

mod arguments;
mod events;
pub(crate) mod interactive;
mod preflight;
pub(crate) mod probe;
mod turn;

use std::{
    env,
    path::{Path, PathBuf},
    process::Command,
};

use arguments::Permissions;
use serde::Serialize;
pub(crate) use turn::{End, Request, Turn};

use super::{
    discover::which,
    install::{Site, is_installed},
    tools::{Dialect, TOOLS, Tool},
};
use crate::{
    model::{AgentId, Badge, Code, Error, Result, Role},
    ops::{
        Context,
        config::{self, setting},
        run, worktree,
    },
    platform,
};

/// An agent that this machine knows how to start.
#[derive(Clone)]
pub(crate) struct Launcher {
    pub agent: AgentId,
    pub role: Role,
    /// The agent's tool, or the type on its badge. A review by another vendor is preferred.
    pub vendor: String,
    program: Program,
    model: Option<String>,
}

#[derive(Clone)]
enum Program {
    /// The line of `agent.ID.command`.
    Command(String),
    Tool {
        tool: &'static Tool,
        file: PathBuf,
        permissions: Permissions,
    },
}

/// How an agent would be started, or why it cannot be.
#[derive(Serialize)]
pub(crate) struct Description {
    pub agent_id: AgentId,
    pub role: Role,
    pub vendor: Option<String>,
    pub command: Option<String>,
    /// What it may do, in words.
    pub permissions: Option<String>,
    /// Whether a cap on cost can bind it.
    pub reports_cost: bool,
    pub problem: Option<String>,
}

fn find_program(name: &str) -> Result<PathBuf> {
    which(name, &env::var_os("PATH").unwrap_or_default()).ok_or_else(|| {
        Error::new(Code::NotFound, format!("`{name}` is not on the PATH"))
            .with_hint("install it; `collab discover` lists the tools that were found")
    })
}

impl Launcher {
    /// By the agent's command if it has one, and else by its tool.
    pub fn of(context: &Context, badge: &Badge) -> Result<Self> {
        let agent = &badge.agent_id;
        let tool = Tool::of(badge).filter(|tool| !tool.headless.is_empty());
        match (config::text(context, setting::AGENT_COMMAND.of(agent))?, tool) {
            (Some(line), _) => Self::new(context, badge, Program::Command(line)),
            (None, Some(tool)) => Self::with_tool(context, badge, tool),
            (None, None) => Err(Error::invalid(format!("it is not known how to start {agent}"))
                .with_hint(format!(
                    "set its command: collab config agent.{agent}.command COMMAND"
                ))),
        }
    }

    pub fn with_tool(context: &Context, badge: &Badge, tool: &'static Tool) -> Result<Self> {
        let file = find_program(tool.headless.first().unwrap_or(&tool.name))?;
        let permissions = Permissions::of(context, &badge.agent_id)?;
        Self::new(context, badge, Program::Tool { tool, file, permissions })
    }

    fn new(context: &Context, badge: &Badge, program: Program) -> Result<Self> {
        let agent = badge.agent_id.clone();
        let vendor = Tool::of(badge).map(|tool| tool.name.to_owned()).or(badge.kind.clone());
        Ok(Self {
            model: config::text(context, setting::AGENT_MODEL.of(&agent))?,
            vendor: vendor.unwrap_or_else(|| "command".to_owned()).to_lowercase(),
            role: badge.role,
            agent,
            program,
        })
    }

    /// As [`Launcher::of`], and checks all that can be known without starting the tool.
    pub fn ready(context: &Context, badge: &Badge) -> Result<Self> {
        let launcher = Self::of(context, badge)?;
        run::check_free(context, &launcher.agent)?;
        if let Some(tool) = launcher.tool()
            && !is_installed(&Site::project_alone(Some(context), &context.project_root())?, tool)
        {
            let message = format!("{} lacks this project's hooks", tool.title);
            return Err(Error::invalid(message)
                .with_hint(format!("run `collab install --tool {}`", tool.name)));
        }
        Ok(launcher)
    }

    pub fn with_model(mut self, model: Option<String>) -> Self {
        self.model = model.or(self.model);
        self
    }

    pub fn tool(&self) -> Option<&'static Tool> {
        match self.program {
            Program::Command(_) => None,
            Program::Tool { tool, .. } => Some(tool),
        }
    }

    fn dialect(&self) -> Option<Dialect> {
        Some(self.tool()?.hooks.as_ref()?.dialect)
    }

    pub fn reports_cost(&self) -> bool {
        matches!(self.dialect(), Some(Dialect::Claude | Dialect::OpenCode))
    }

    /// The program, ready to run in `folder`. `allowance` is the most that it may spend, in dollars.
    fn command(&self, context: &Context, folder: &Path, allowance: Option<f64>) -> Command {
        let mut command = match &self.program {
            Program::Command(line) => platform::shell(line),
            Program::Tool { tool, file, permissions } => {
                let mut command = Command::new(file);
                command.args(tool.headless.iter().skip(1));
                let turn = arguments::Turn {
                    context,
                    permissions,
                    model: self.model.as_deref(),
                    allowance,
                };
                turn.configure(self.dialect(), &mut command);
                command
            }
        };
        command.envs(self.model.iter().map(|model| ("COLLAB_MODEL", model)));
        act_as(context, &self.agent, folder, &mut command);
        command
    }

    pub fn describe(&self, context: &Context) -> Description {
        let (command, permissions) = match &self.program {
            Program::Command(line) => {
                (line.clone(), "all of your rights; collab does not limit a command".to_owned())
            }
            Program::Tool { permissions, .. } => {
                let command = self.command(context, &context.project_root(), None);
                let words = std::iter::once(command.get_program()).chain(command.get_args());
                let words: Vec<_> = words.map(|word| word.to_string_lossy()).collect();
                let line = shlex::try_join(words.iter().map(AsRef::as_ref)).unwrap_or_default();
                (line, permissions.in_words(self.dialect()))
            }
        };
        Description {
            agent_id: self.agent.clone(),
            role: self.role,
            vendor: Some(self.vendor.clone()),
            command: Some(command),
            permissions: Some(permissions),
            reports_cost: self.reports_cost(),
            problem: None,
        }
    }
}

impl Description {
    pub fn of_problem(badge: &Badge, error: &Error) -> Self {
        let hint = error.hint.as_ref().map(|hint| format!(": {hint}")).unwrap_or_default();
        Self {
            agent_id: badge.agent_id.clone(),
            role: badge.role,
            vendor: badge.kind.clone(),
            command: None,
            permissions: None,
            reports_cost: false,
            problem: Some(format!("{error}{hint}")),
        }
    }
}

/// Makes `command` run in `folder` as `agent`, and as no session that started us.
fn act_as(context: &Context, agent: &AgentId, folder: &Path, command: &mut Command) {
    for marker in TOOLS.iter().flat_map(|tool| [tool.shell_marker, tool.shell_id]).flatten() {
        command.env_remove(marker);
    }
    // Some tools take their folder from this variable and not from the system.
    command.current_dir(folder).env("PWD", folder);
    command.env("COLLAB_AGENT", agent.as_str()).env("COLLAB_SHARED", context.root());
    command.envs(worktree::environment(folder));
    // The agent's `collab` must be this very program.
    let path = env::var_os("PATH").unwrap_or_default();
    if let Ok(own) = env::current_exe()
        && which("collab", &path).and_then(|found| found.canonicalize().ok())
            != own.canonicalize().ok()
        && let Some(own_folder) = own.parent()
        && let Ok(path) =
            env::join_paths([own_folder.to_owned()].into_iter().chain(env::split_paths(&path)))
    {
        command.env("PATH", path);
    }
}
