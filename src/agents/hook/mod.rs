//! `collab hook TOOL`: one event in, one answer out, and never a failure that stops the agent.

mod event;
mod files;
mod identity;
mod process;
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
use serde_json::json;

use super::{
    monitor,
    tools::{Dialect, Moment, NativeWake, Tool},
    usage, wake,
};
use crate::{
    format::document::decode,
    model::{AgentId, Code, Result},
    ops::{
        Caller, Context, ToolSession,
        delivery::{
            self,
            arrival::{self, Start, StartEvent},
            hook_log,
            news::{self, Occasion},
        },
        session::{self, Condition, Phase},
        storage,
    },
};

/// An event is read whole only up to this size, since that can take 40 times the memory.
const WHOLE_EVENT_BYTES: usize = 4 << 20;
const AGENT: &str = "COLLAB_AGENT";

fn is_nobody(name: &str) -> bool {
    AgentId::written(name) == AgentId::written(session::NOBODY)
}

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
        // Codex's hooks have the environment of its first window, so there the window is asked.
        let asked_for = if hooks.dialect == Dialect::Codex { None } else { self.var(AGENT) };
        if self.agent.as_deref().or(asked_for.as_deref()).is_some_and(is_nobody) {
            return Output::default();
        }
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
        // A session has its agent only after its start, and no longer after its end.
        if moment != Moment::Start {
            hook.note_usage(&text);
        }
        // A waiter that could not note what it has told would wake its session without end.
        if !self.wait {
            storage::tolerate_unwritable(&hook.context);
        }
        let reply = hook.reply();
        if moment == Moment::Start {
            hook.note_usage(&text);
        }
        record(&event.name, reply.as_ref().err().map(|error| error.message.as_str()));
        hook.with_trouble(reply).spoken(hooks.dialect, &event.name)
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

    /// Several tools also run the hooks in Claude Code's settings, and Grok CLI Cursor's too. A tool
    /// that Claude Code started inherits its variables, so only the session's id proves it is Claude.
    fn is_meant_for_another(&self, event: &Event, dialect: Dialect) -> bool {
        const OF_OTHERS: [&str; 5] = [
            "COPILOT_CLI",
            "DEVIN_PROJECT_DIR",
            "CODEBUDDY_PROJECT_DIR",
            "GROK_HOOK_EVENT",
            "GROK_SESSION_ID",
        ];
        if dialect != Dialect::Claude {
            return dialect == Dialect::Cursor && event.from_grok;
        }
        if event.session.is_some() && event.session == self.var("CLAUDE_CODE_SESSION_ID") {
            return false;
        }
        event.from_cursor
            || event.from_grok
            || (event.has_timestamp && self.var("CLAUDECODE").is_none())
            || OF_OTHERS.iter().any(|name| self.var(name).is_some())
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
        if self.call.wait {
            return self.wait();
        }
        if self.moment == Moment::AfterTool {
            self.note_accesses();
        }
        let cause = self.event.cause.as_str();
        match self.moment {
            Moment::BeforeTool => self.before_edit(),
            // A subagent's question holds the whole session up.
            Moment::Asking => self.note(Phase::Waiting),
            Moment::Answered => self.note(Phase::Busy),
            // Whatever a subagent were told, the agent itself would never hear.
            Moment::AfterTool if self.event.subagent.is_some() => {
                Ok(context(self.own_faults() + &self.overlaps()))
            }
            _ if self.event.subagent.is_some() => Ok(Reply::Nothing),
            Moment::Start => self.start(),
            Moment::Prompt => {
                Ok(context(self.news(Occasion::Prompt { by_person: self.is_by_person() }, 0)?))
            }
            Moment::AfterTool => {
                let faults = self.own_faults() + &self.overlaps();
                let news = self.news(Occasion::Working, faults.len())?;
                Ok(context(faults + &news))
            }
            Moment::Notice => match cause {
                "permission_prompt" | "elicitation_dialog" | "ToolPermission" => {
                    self.note(Phase::Waiting)
                }
                "idle_prompt" if self.phase() != Some(Phase::Limited) => self.note(Phase::Idle),
                _ => Ok(Reply::Nothing),
            },
            Moment::Used => Ok(Reply::Nothing),
            Moment::Compacting => self.compacting(),
            Moment::Interrupted => self.note(Condition::interrupted()),
            Moment::Failed => self.note(Phase::Limited),
            Moment::Stop => self.stop(),
            Moment::End => {
                self.check_format()?;
                session::end(&self.context, &self.session, cause == "clear")?;
                Ok(Reply::Nothing)
            }
        }
    }

    /// Adds to `reply` what does not work, if the tree cannot be written. Then the log of hooks cannot
    /// be written either, so the agent is the only one who can be told.
    fn with_trouble(&self, reply: Result<Reply>) -> Reply {
        let (reply, trouble) = match reply {
            Ok(reply) => (reply, storage::notice(&self.context)),
            Err(error) if error.code == Code::Io => (
                Reply::Nothing,
                Some(format!(
                    "{}. This session gets no briefing or mail until that is mended.",
                    error.message
                )),
            ),
            Err(_) => (Reply::Nothing, None),
        };
        let Some(trouble) = trouble else { return reply };
        let notice = format!("[collab] Tell the user: {trouble}\n");
        // With nothing else to say, it is said once a turn, not after every tool.
        let is_turn_start =
            matches!(self.moment, Moment::Start | Moment::Prompt) && !self.call.wait;
        match reply {
            Reply::Context(text) => Reply::Context(text + &notice),
            Reply::Continue(text) => Reply::Continue(text + &notice),
            Reply::Nothing if is_turn_start && is_heard(self.dialect, self.moment) => {
                Reply::Context(notice)
            }
            other => other,
        }
    }

    /// Records the session's usage between turns, and after a call that may have changed its task.
    /// A failure must not cost the agent its news, so it is only logged.
    fn note_usage(&self, input: &str) {
        let input = match self.moment {
            _ if self.call.wait => return,
            Moment::AfterTool if self.event.calls_us && self.event.transcript.is_some() => {
                json!({ "transcript_path": self.event.transcript })
            }
            Moment::Start | Moment::Stop | Moment::Failed | Moment::End | Moment::Used => {
                if input.len() > WHOLE_EVENT_BYTES {
                    json!({ "transcript_path": self.event.transcript })
                } else {
                    serde_json::from_str(input.trim_start_matches('\u{feff}')).unwrap_or_default()
                }
            }
            _ => return,
        };
        let outcome = self.current_agent().and_then(|agent| match agent {
            Some(agent) => usage::observe(&self.context, &agent, &self.session, &input),
            None => Ok(()),
        });
        if let Err(error) = outcome {
            hook_log::record(&self.context, self.call.tool.name, "usage", Some(&error.message));
        }
    }

    fn is_by_person(&self) -> bool {
        !self.event.prompt.contains(wake::MARK) && self.call.var(wake::WOKEN).is_none()
    }

    /// Refuses a tree in a newer format. It costs a read, so it comes only before a write.
    fn check_format(&self) -> Result<()> {
        self.context.clone().checked().map(drop)
    }

    /// A variable that Claude Code set. Any other tool can only have inherited it.
    fn claude_var(&self, name: &str) -> Option<String> {
        if self.dialect == Dialect::Claude { self.call.var(name) } else { None }
    }

    /// `claude -p` and the SDK do not end their run until every hook has, so there none may wait.
    fn is_one_shot(&self) -> bool {
        self.claude_var("CLAUDE_CODE_SESSION_ATTENDED").is_some_and(|attended| attended == "0")
            || self.claude_var("CLAUDE_CODE_ENTRYPOINT").is_some_and(|way| way.starts_with("sdk"))
    }

    fn start(&self) -> Result<Reply> {
        self.check_format()?;
        let Some(arrival) = self.arrival() else {
            return self.stay_outside().map(|()| Reply::Nothing);
        };
        let event = StartEvent {
            only_once: self.event.cause == "startup" && self.dialect != Dialect::OpenCode,
            is_heard: !(self.dialect == Dialect::Gemini && self.event.cause == "clear"),
        };
        let briefing = match arrival::start(&self.context, &arrival, &event)? {
            Start::Briefed(briefing) => briefing,
            Start::Repeated(agent) => format!("{} You are {agent}.\n", wake::MARK),
            Start::Outside => return Ok(Reply::Nothing),
        };
        // Wakers do not outlive a restart of the machine.
        let mut agents = delivery::wake::configured(&self.context);
        agents.extend(session::bound_agent(&self.context, &self.session));
        self.start_helpers(&agents);
        Ok(context(briefing))
    }

    /// Starts the monitor, and the wakers of `agents`, where they are needed and do not run. The
    /// session's news must not be lost to a failure here, so that is only recorded.
    fn start_helpers(&self, agents: &[AgentId]) {
        let mut outcomes = vec![monitor::start(&self.context)];
        for (index, agent) in agents.iter().enumerate() {
            if !agents[..index].contains(agent) {
                outcomes.push(wake::start_waker(&self.context, agent, false));
            }
        }
        if let Some(error) = outcomes.into_iter().find_map(Result::err) {
            hook_log::record(
                &self.context,
                self.call.tool.name,
                &self.event.name,
                Some(&error.message),
            );
        }
    }

    /// Notes the session's new condition. If it is stuck, the event says why.
    fn note(&self, condition: impl Into<Condition>) -> Result<Reply> {
        if let Some(agent) = self.current_agent()? {
            let mut condition = condition.into();
            if matches!(condition.phase, Phase::Waiting | Phase::Limited) {
                condition.reason.clone_from(&self.event.detail);
                condition.resets_at = self.event.resets_at;
            }
            session::note_condition(&self.context, &agent, condition)?;
        }
        Ok(Reply::Nothing)
    }

    /// Gemini CLI sends no start after a compaction. It announces an automatic one before every
    /// request, whether or not it then compacts, so only one that a person asked for counts.
    fn compacting(&self) -> Result<Reply> {
        if self.event.cause == "manual"
            && let Some(agent) = self.current_agent()?
        {
            news::owe_briefing(&self.context, &agent)?;
            session::note_condition(&self.context, &agent, Phase::Idle.into())?;
        }
        Ok(Reply::Nothing)
    }

    /// What the agent has not been told, leaving room for `used` bytes of other text.
    fn news(&self, occasion: Occasion, used: usize) -> Result<String> {
        if news::nothing_new(&self.context, &self.session, occasion).is_some() {
            return Ok(String::new());
        }
        let Some(agent) = self.agent()? else { return Ok(String::new()) };
        if self.moment == Moment::Prompt {
            self.start_helpers(std::slice::from_ref(&agent));
        }
        if !is_heard(self.dialect, self.moment) {
            news::note_only(&self.context, &agent, occasion);
            return Ok(String::new());
        }
        let news = news::take(&self.context, occasion, CONTEXT_BYTES.saturating_sub(used))?;
        Ok(news.unwrap_or_default())
    }

    fn stop(&self) -> Result<Reply> {
        let agent = match news::nothing_new(&self.context, &self.session, Occasion::Stopping) {
            Some(agent) => agent,
            None => {
                let Some(agent) = self.current_agent()? else { return Ok(Reply::Nothing) };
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

    /// Stays until the session is to be woken. Claude Code runs no hook when a turn is interrupted,
    /// so there this also begins at a start and at each prompt, beside the hook that answers those.
    fn wait(&self) -> Result<Reply> {
        if self.event.subagent.is_some() || self.is_one_shot() {
            return Ok(Reply::Nothing);
        }
        let agent = match self.moment {
            Moment::Start | Moment::Prompt => self.agent_once_bound()?,
            Moment::Stop | Moment::Failed => self.current_agent()?,
            _ => None,
        };
        let Some(agent) = agent else { return Ok(Reply::Nothing) };
        if self.moment == Moment::Stop {
            news::note_only(&self.context, &agent, Occasion::Stopping);
        } else if self.moment == Moment::Failed {
            self.note(Phase::Limited)?;
        }
        let tool = self.claude_var("CLAUDE_PID").and_then(|pid| pid.parse().ok());
        match wake::wait_in_hook(&self.context, &agent, &self.session, tool)? {
            Some(wake::Ask::Turn) => {}
            Some(wake::Ask::Refresh(refresh)) => return Ok(Reply::Refresh(refresh)),
            None => return Ok(Reply::Nothing),
        }
        // Claude Code is sure to pass these words on. OpenCode's plugin may fail to, so there the
        // news waits for the prompt that proves the turn began.
        let woken = Occasion::Prompt { by_person: false };
        let mut news = None;
        if self.dialect == Dialect::Claude {
            news = news::take(&self.context, woken, CONTEXT_BYTES)?;
        }
        Ok(Reply::Wake(news.unwrap_or_else(|| wake::prompt(&agent))))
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
