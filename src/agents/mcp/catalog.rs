//! The tools. Every byte here is in each prompt of each agent: `tests/it/budget.rs` has the limit.

use rmcp::model::{JsonObject, MetaObject, ToolAnnotations};
use serde_json::Value;

use super::{
    arguments::{self, Argument, Parameter, Values, is_blank},
    badge, briefing,
    call::{Call, Run},
    claim, conflict, handoff, inbox, land, memory, next, peers, presence, review, room, search,
    shard, status, task, wait,
};
use crate::model::{AgentId, Error, Result};
use Effect::{Adds, Reads, Replaces};

/// Any tool takes this to name the caller, since some clients do not tell which session is calling.
const AGENT_ID: &str = "agent_id";

#[rustfmt::skip]
pub(super) const CATALOG: &[Tool] = &[
    tool::<status::Status>("collab_status", Reads, "Team overview"),
    tool::<briefing::Handshake>("collab_handshake", Adds, "Start as an agent").caller(AGENT_ID),
    tool::<next::Next>("collab_next", Adds, "Get your mail, else a review, else a task, else wait").waiting().everyday(),
    tool::<inbox::Check>("collab_inbox_check", Reads, "List unread mail"),
    tool::<inbox::Send>("collab_inbox_send", Adds, "Send mail. Priority P0 (urgent) to P3").caller("from").everyday(),
    tool::<inbox::Read>("collab_inbox_read", Adds, "Read a message").caller(AGENT_ID),
    tool::<inbox::Reply>("collab_inbox_reply", Adds, "Answer mail"),
    tool::<task::Create>("collab_task_create", Adds, "Create a task"),
    tool::<task::List>("collab_task_list", Reads, "List tasks, or show one"),
    tool::<task::Update>("collab_task_update", Adds, "Move a task: IN_PROGRESS, REVIEW, DONE, REWORK, BLOCKED").optional_caller("operator").everyday(),
    tool::<task::Edit>("collab_task_edit", Adds, "Comment, assign, or tick criteria (from 1)"),
    tool::<badge::Issue>("collab_badge_issue", Replaces, "Give a role, L0 to L3").optional_caller("assigned_by"),
    tool::<memory::Stats>("collab_memory_stats", Reads, "Memory sizes"),
    tool::<memory::Compact>("collab_memory_compact", Replaces, "Archive old state").optional_caller(AGENT_ID),
    tool::<memory::Write>("collab_memory_write", Adds, "Add a note to a topic").optional_caller(AGENT_ID),
    tool::<shard::Update>("collab_shard_update", Replaces, "Replace a section of the shared state").caller(AGENT_ID),
    tool::<conflict::List>("collab_conflict_list", Reads, "List conflicts"),
    tool::<conflict::Create>("collab_conflict_create", Adds, "Report a conflict"),
    tool::<peers::List>("collab_peer_list", Reads, "List devices"),
    tool::<task::Claim>("collab_task_claim", Adds, "Start a task, or the next one"),
    tool::<claim::Claim>("collab_claim", Adds, "Reserve files before editing. No paths: list"),
    tool::<handoff::Handoff>("collab_handoff", Adds, "Hand a task to a reviewer. No to: show it"),
    tool::<review::Submit>("collab_review", Adds, "Verdict: approved, changes-requested, needs-discussion"),
    tool::<land::Diff>("collab_diff", Reads, "A handoff's changes"),
    tool::<land::Land>("collab_land", Adds, "Merge approved work to the team branch. verify: only check").waiting(),
    tool::<presence::Who>("collab_who", Adds, "Who does what; working: what you do"),
    tool::<room::Room>("collab_room", Adds, "Post (@id calls). No text: read. No room: list"),
    tool::<wait::Wait>("collab_wait", Adds, "Wait for mail, or in a room").waiting(),
    tool::<search::Search>("collab_search", Reads, "Search memory, tasks, mail, rooms"),
];

/// What a tool may do to the tree. Clients ask the user first, or not, by this.
#[derive(Clone, Copy)]
enum Effect {
    Reads,
    /// It adds something, or moves something on.
    Adds,
    /// It may replace or remove what others rely on.
    Replaces,
}

pub(super) struct Tool {
    pub name: &'static str,
    about: &'static str,
    effect: Effect,
    own_parameters: &'static [Parameter],
    /// The argument by which this tool's schema lets a call name its caller. One that the schema
    /// requires may still be left out by a session that is known.
    caller: Option<Parameter>,
    pub run: fn(&Call, &Values) -> Result<String>,
    /// Whether a call may last long.
    pub waits: bool,
    is_everyday: bool,
}

const fn tool<A: Run>(name: &'static str, effect: Effect, about: &'static str) -> Tool {
    Tool {
        name,
        about,
        effect,
        own_parameters: A::PARAMETERS,
        caller: None,
        run: |call, values| A::read(values)?.run(call),
        waits: false,
        is_everyday: false,
    }
}

impl Tool {
    const fn caller(self, name: &'static str) -> Self {
        Self { caller: Some(arguments::parameter::<AgentId>(name)), ..self }
    }

    const fn optional_caller(self, name: &'static str) -> Self {
        Self { caller: Some(arguments::parameter::<Option<AgentId>>(name)), ..self }
    }

    const fn waiting(self) -> Self {
        Self { waits: true, ..self }
    }

    /// Claude Code shows other tools by name alone until the model asks for them.
    const fn everyday(self) -> Self {
        Self { is_everyday: true, ..self }
    }

    fn parameters(&self) -> impl Iterator<Item = &Parameter> {
        self.caller.iter().chain(self.own_parameters)
    }

    /// Refuses an argument that this tool does not have.
    pub fn check_names(&self, values: &Values) -> Result<()> {
        let mut known: Vec<_> = self.parameters().map(|parameter| parameter.name).collect();
        if !known.contains(&AGENT_ID) {
            known.push(AGENT_ID);
        }
        for (name, value) in values {
            if !is_blank(value) && !known.contains(&name.as_str()) {
                let all = format!("the arguments are {}", known.join(", "));
                return Err(Error::unknown("argument", name, &known, &all));
            }
        }
        Ok(())
    }

    /// Who a call says that it comes from.
    pub fn named_caller(&self, values: &Values) -> Result<Option<AgentId>> {
        let mut names: Vec<_> = self.caller.iter().map(|caller| caller.name).collect();
        // To some tools, `agent_id` is whom the call is about.
        if !self.own_parameters.iter().any(|parameter| parameter.name == AGENT_ID) {
            names.push(AGENT_ID);
        }
        for name in names {
            if let Some(value) = values.get(name).filter(|value| !is_blank(value)) {
                return AgentId::read(name, value).map(Some);
            }
        }
        Ok(None)
    }

    fn schema(&self) -> JsonObject {
        let mut properties = JsonObject::new();
        let mut required = Vec::new();
        for parameter in self.parameters() {
            properties.insert(parameter.name.to_owned(), parameter.shape.schema());
            if parameter.is_required {
                required.push(parameter.name);
            }
        }
        let mut schema = JsonObject::new();
        schema.insert("type".to_owned(), "object".into());
        schema.insert("properties".to_owned(), Value::Object(properties));
        if !required.is_empty() {
            schema.insert("required".to_owned(), required.into());
        }
        schema
    }

    /// Hints that only repeat the protocol's default are left out. `codex exec` refuses a tool that
    /// writes unless it is marked as neither destructive nor open to the world.
    fn annotations(&self) -> ToolAnnotations {
        let hints = ToolAnnotations::new();
        match self.effect {
            Reads => hints.read_only(true),
            Adds => hints.destructive(false).open_world(false),
            Replaces => hints.open_world(false),
        }
    }

    /// The tool as `tools/list` gives it.
    pub fn described(&self) -> rmcp::model::Tool {
        let tool = rmcp::model::Tool::new(self.name, self.about, self.schema())
            .with_annotations(self.annotations());
        if !self.is_everyday {
            return tool;
        }
        let mut meta = JsonObject::new();
        meta.insert("anthropic/alwaysLoad".to_owned(), true.into());
        tool.with_meta(MetaObject(meta))
    }
}
