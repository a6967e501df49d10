//! `collab hook TOOL`: one event in, one answer out, and never a failure that stops the agent.

mod event;
mod reply;
mod runs;

use std::{
    borrow::Cow,
    path::{Path, PathBuf},
};

use event::Event;
pub(crate) use reply::Output;
use reply::{CONTEXT_BYTES, Reply, is_heard};
pub(crate) use runs::hook_report;

use super::{
    tools::{Dialect, Moment, NativeWake, Tool},
    wake,
};
use crate::{
    format::document::decode,
    model::{AgentId, Badge, Result},
    ops::{
        Caller, Context, ToolSession,
        delivery::{
            self,
            arrival::{self, Start},
            guard, hook_log,
            news::{self, Occasion},
        },
        session::{self, Arrival},
    },
};

/// One run of a hook.
pub(crate) struct Call<'a> {
    pub tool: &'static Tool,
    pub input: &'a [u8],
    /// Whether to stay until there is a reason to wake the session.
    pub wait: bool,
    /// The tree, if the command line names it.
    pub shared: Option<PathBuf>,
    /// The agent, if the command line names it.
    pub agent: Option<String>,
    pub env: &'a dyn Fn(&str) -> Option<String>,
}

impl Call<'_> {
    pub fn answer(&self) -> Output {
        let Some(hooks) = &self.tool.hooks else { return Output::default() };
        let text = text_of(self.input);
        let event = Event::parse(&text, hooks);
        let cwd = event.as_ref().ok().and_then(|event| event.cwd.clone());
        let cwd = cwd
            .filter(|cwd| cwd.is_absolute())
            .or_else(|| std::env::current_dir().ok())
            .unwrap_or_default();
        let Some(tree) = self.find_tree(&cwd) else { return Output::default() };
        let record = |event: &str, error: Option<&str>| {
            hook_log::record(&tree, self.tool.name, event, error);
        };
        let event = match event {
            Ok(event) if self.is_meant_for_another(&event, hooks.dialect) => {
                return Output::default();
            }
            Ok(event) => event,
            Err(why) => {
                record("input", Some(&why));
                return Output::default();
            }
        };
        let Some(moment) = event.moment else { return Output::default() };
        // Reasonix names no sessions, so all of them are one.
        let id = event.session.clone().unwrap_or_else(|| "unnamed".to_owned());
        let session = ToolSession { tool: self.tool.name.to_owned(), id: Some(id) };
        let context =
            tree.with_caller(Caller { session: Some(session.clone()), ..Caller::default() });
        let hook = Hook {
            call: self,
            dialect: hooks.dialect,
            event: &event,
            moment,
            cwd,
            session,
            context,
        };
        let reply = hook.reply();
        record(&event.name, reply.as_ref().err().map(|error| error.message.as_str()));
        reply.unwrap_or(Reply::Nothing).spoken(hooks.dialect, &event.name)
    }

    fn var(&self, name: &str) -> Option<String> {
        (self.env)(name).filter(|value| !value.is_empty())
    }

    fn find_tree(&self, cwd: &Path) -> Option<Context> {
        let named = self.shared.clone().or_else(|| self.var("COLLAB_SHARED").map(PathBuf::from));
        // The agent may have changed to a folder outside its project.
        let project = self.var("CLAUDE_PROJECT_DIR").map(PathBuf::from);
        let folders: Vec<_> = [cwd].into_iter().chain(project.as_deref()).collect();
        Context::locate(named.as_deref(), &folders)
    }

    /// Cursor and Copilot also run the hooks in Claude Code's settings.
    fn is_meant_for_another(&self, event: &Event, dialect: Dialect) -> bool {
        dialect == Dialect::Claude
            && (event.from_cursor || event.has_timestamp && self.var("CLAUDECODE").is_none())
    }
}

struct Hook<'a> {
    call: &'a Call<'a>,
    dialect: Dialect,
    event: &'a Event,
    moment: Moment,
    cwd: PathBuf,
    session: ToolSession,
    context: Context,
}

impl Hook<'_> {
    fn reply(&self) -> Result<Reply> {
        let by_person =
            !self.event.prompt.contains(wake::MARK) && self.call.var(wake::WOKEN).is_none();
        match self.moment {
            Moment::BeforeTool => self.before_edit(),
            // Whatever a subagent were told, the agent itself would never hear.
            Moment::AfterTool if self.event.from_subagent => Ok(context(self.own_faults())),
            _ if self.event.from_subagent => Ok(Reply::Nothing),
            Moment::Start => self.start(),
            Moment::Prompt => Ok(context(self.news(Occasion::Prompt { by_person }, 0)?)),
            Moment::AfterTool => {
                let faults = self.own_faults();
                let news = self.news(Occasion::Working, faults.len())?;
                Ok(context(faults + &news))
            }
            Moment::Stop if self.call.wait && self.is_one_shot() => Ok(Reply::Nothing),
            Moment::Stop if self.call.wait => self.wait(),
            Moment::Stop => self.stop(),
            Moment::End => {
                self.check_format()?;
                session::end(&self.context, &self.session, self.event.cause == "clear")
                    .map(|()| Reply::Nothing)
            }
        }
    }

    /// Refuses a tree in a newer format. It costs a read, so it comes only before a write.
    fn check_format(&self) -> Result<()> {
        self.context.clone().checked().map(drop)
    }

    /// A variable that Claude Code set. Any other tool can only have inherited it.
    fn claude_var(&self, name: &str) -> Option<String> {
        self.call.var(name).filter(|_| self.dialect == Dialect::Claude)
    }

    /// `claude -p` and the SDK do not end their run until every hook has, so there none may wait.
    fn is_one_shot(&self) -> bool {
        self.claude_var("CLAUDE_CODE_SESSION_ATTENDED").is_some_and(|attended| attended == "0")
            || self.claude_var("CLAUDE_CODE_ENTRYPOINT").is_some_and(|way| way.starts_with("sdk"))
    }

    fn arrive<T>(&self, act: impl FnOnce(&Arrival) -> Result<T>) -> Result<T> {
        self.check_format()?;
        let tool = self.call.tool;
        // Codex's sessions share a daemon, whose environment is that of the first.
        let from_env = self.call.var("COLLAB_AGENT").filter(|_| self.dialect != Dialect::Codex);
        let fits = |badge: &Badge| Tool::of(badge).is_some_and(|own| own.name == tool.name);
        act(&Arrival {
            session: &self.session,
            carries_on: matches!(self.event.cause.as_str(), "clear" | "compact"),
            process: self.claude_var("CLAUDE_PID"),
            wanted: self.call.agent.clone().or(from_env).and_then(|id| id.parse().ok()),
            fits: &fits,
        })
    }

    fn agent(&self) -> Result<AgentId> {
        self.arrive(|arrival| arrival::agent_of(&self.context, arrival))
    }

    fn start(&self) -> Result<Reply> {
        let only_once = self.event.cause == "startup" && self.dialect != Dialect::OpenCode;
        let briefing =
            match self.arrive(|arrival| arrival::start(&self.context, arrival, only_once))? {
                Start::Briefed(briefing) => briefing,
                Start::Repeated(agent) => {
                    return Ok(Reply::Context(format!("{} You are {agent}.\n", wake::MARK)));
                }
            };
        // Wakers do not outlive a restart of the machine.
        for agent in delivery::wake::configured(&self.context) {
            let _ = wake::start_waker(&self.context, &agent, false);
        }
        Ok(Reply::Context(briefing))
    }

    /// What the agent has not been told, leaving room for `used` bytes of other text.
    fn news(&self, occasion: Occasion, used: usize) -> Result<String> {
        if news::nothing_new(&self.context, &self.session, occasion).is_some() {
            return Ok(String::new());
        }
        let agent = self.agent()?;
        if !is_heard(self.dialect, self.moment) {
            news::note_only(&self.context, &agent, occasion);
            return Ok(String::new());
        }
        Ok(news::take(&self.context, occasion, CONTEXT_BYTES.saturating_sub(used))?
            .unwrap_or_default())
    }

    fn places(&self, paths: &[PathBuf]) -> Vec<PathBuf> {
        paths.iter().map(|path| self.cwd.join(path)).collect()
    }

    fn own_faults(&self) -> String {
        let (edited, named) =
            (self.places(&self.event.edits), self.places(&self.event.named_in_tree));
        guard::faults(&self.context, &edited, &named)
    }

    fn before_edit(&self) -> Result<Reply> {
        let places = self.places(&self.event.edits);
        if places.is_empty()
            || guard::surely_allowed(&self.context, &self.session, &self.cwd, &places)
        {
            return Ok(Reply::Nothing);
        }
        self.agent()?;
        Ok(guard::refusal(&self.context, &self.cwd, &places)?.map_or(Reply::Nothing, Reply::Deny))
    }

    fn stop(&self) -> Result<Reply> {
        let agent = match news::nothing_new(&self.context, &self.session, Occasion::Stopping) {
            Some(agent) => agent,
            None => {
                self.check_format()?;
                let Some(agent) = session::bound_agent(&self.context, &self.session) else {
                    return Ok(Reply::Nothing);
                };
                if self.event.must_stop || !is_heard(self.dialect, self.moment) {
                    news::note_only(&self.context, &agent, Occasion::Stopping);
                } else if let Some(text) =
                    news::take(&self.context, Occasion::Stopping, CONTEXT_BYTES)?
                {
                    return Ok(Reply::Continue(text));
                }
                agent
            }
        };
        if matches!(self.call.tool.wake, Some(NativeWake::Queue(_))) {
            wake::start_waker(&self.context, &agent, false)?;
        }
        Ok(Reply::Nothing)
    }

    fn wait(&self) -> Result<Reply> {
        self.check_format()?;
        let Some(agent) = session::bound_agent(&self.context, &self.session) else {
            return Ok(Reply::Nothing);
        };
        news::note_only(&self.context, &agent, Occasion::Stopping);
        let tool = self.claude_var("CLAUDE_PID").and_then(|pid| pid.parse().ok());
        if !wake::wait_in_hook(&self.context, &agent, &self.session, tool)? {
            return Ok(Reply::Nothing);
        }
        // Claude Code is sure to pass these words on. OpenCode's plugin may fail to, so there the
        // news waits for the prompt that proves the turn began.
        let woken = Occasion::Prompt { by_person: false };
        let news = (self.dialect == Dialect::Claude)
            .then(|| news::take(&self.context, woken, CONTEXT_BYTES));
        Ok(Reply::Wake(news.transpose()?.flatten().unwrap_or_else(|| wake::prompt(&agent))))
    }
}

fn context(text: String) -> Reply {
    if text.is_empty() { Reply::Nothing } else { Reply::Context(text) }
}

/// Windows shells may pass the input on as UTF-16, which has a zero among its first bytes.
fn text_of(input: &[u8]) -> Cow<'_, str> {
    let wide = input.iter().take(8).any(|byte| *byte == 0).then(|| decode(input).ok());
    wide.flatten().map_or_else(|| String::from_utf8_lossy(input), Cow::Owned)
}
