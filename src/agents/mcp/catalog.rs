//! The tools. Every byte here is in each prompt of each agent, so the list stays under 8,000.

use rmcp::model::{MetaObject, Tool};

use super::{
    arguments::{Arguments, schema},
    conversation, mail, state, tasks, teamwork,
};
use crate::{format::text, model::Result, ops::Context};

const ROWS: usize = 30;

pub(super) struct Entry {
    pub name: &'static str,
    about: &'static str,
    pub parameters: &'static str,
    pub run: fn(&Context, &Arguments) -> Result<String>,
    /// Whether a call may last long.
    pub waits: bool,
}

const fn tool(
    name: &'static str,
    about: &'static str,
    parameters: &'static str,
    run: fn(&Context, &Arguments) -> Result<String>,
) -> Entry {
    Entry { name, about, parameters, run, waits: false }
}

#[rustfmt::skip]
pub(super) const CATALOG: &[Entry] = &[
    tool("collab_status", "Overview of the project, agents and tasks", "", state::status),
    tool("collab_handshake", "Start as an agent and get its briefing", "agent_id*@", state::handshake),
    tool("collab_inbox_check", "List unread mail", "agent_id* priority", mail::check),
    tool("collab_inbox_send", "Send mail. Priority P0 (urgent) to P3",
        "from*@ to* title* body priority type related_task requires_response?", mail::send),
    tool("collab_inbox_read", "Read a message and mark it read, or done", "agent_id*@ message_id* done?", mail::read),
    tool("collab_inbox_reply", "Answer a message", "message_id* body*", mail::reply),
    tool("collab_task_create", "Create a task",
        "title* assignee priority deadline description acceptance[] depends_on[]", tasks::create),
    tool("collab_task_list", "List tasks, or show one by task_id", "status assignee priority ready? task_id", tasks::list),
    tool("collab_task_update", "Move a task: IN_PROGRESS, REVIEW, DONE, REWORK, BLOCKED",
        "task_id* status* operator@ note", tasks::update),
    tool("collab_badge_issue", "Give an agent a role, L0 to L3", "agent_id* role* assigned_by@ scope[]", state::issue_badge),
    tool("collab_memory_stats", "Sizes of SHARD and memory topics", "", state::memory_stats),
    tool("collab_memory_compact", "Archive old state", "agent_id@", state::compact),
    tool("collab_memory_write", "Add a note to a memory topic", "filename* content* agent_id@", state::remember),
    tool("collab_shard_update", "Replace a section of SHARD, the shared state", "section* content* agent_id*@ if_version#", state::set_section),
    tool("collab_conflict_list", "List conflicts", "status", state::conflicts),
    tool("collab_conflict_create", "Report a conflict", "file* agent1* agent2* reason*", state::report_conflict),
    tool("collab_peer_list", "List devices and their agents", "", state::devices),
    tool("collab_task_claim", "Take and start a task; without task_id, the next ready one", "task_id", teamwork::take_task),
    tool("collab_claim", "Reserve files or globs before editing, or release them. No paths: list claims",
        "paths[] release? task_id reason", teamwork::claim),
    tool("collab_handoff", "Hand a task to a reviewer. Without to: show its handoff", "task_id* to commit summary", teamwork::handoff),
    tool("collab_review", "Review a task. Verdict: approved, changes-requested, needs-discussion",
        "task_id* verdict* summary blocking[] nits[]", teamwork::review),
    tool("collab_who", "Who is doing what. working says what you do", "working", teamwork::who),
    tool("collab_room", "Post text in a room (@id calls on an agent). No text: read it. No room: list rooms",
        "room text kind since#", conversation::room),
    Entry { waits: true, ..tool("collab_wait", "Wait for mail or a mention, or for an entry in a room", "room seconds#", conversation::wait) },
    tool("collab_search", "Search memory, tasks, mail, rooms and the archive", "query*", conversation::search),
];

impl Entry {
    pub fn described(&self) -> Tool {
        let tool = Tool::new(self.name, self.about, schema(self.parameters));
        // Claude Code shows other tools by name alone until the model asks for them.
        let everyday =
            matches!(self.name, "collab_inbox_send" | "collab_inbox_read" | "collab_task_update");
        let meta =
            MetaObject([("anthropic/alwaysLoad".to_owned(), true.into())].into_iter().collect());
        if everyday { tool.with_meta(meta) } else { tool }
    }
}

/// A short list, one line each.
pub(super) fn rows<T>(items: &[T], empty: &str, row: impl Fn(&T) -> String) -> String {
    let mut lines: Vec<_> =
        items.iter().take(ROWS).map(|item| text::line(&row(item), 200)).collect();
    match items.len() - lines.len() {
        _ if items.is_empty() => lines.push(empty.to_owned()),
        0 => {}
        more => lines.push(format!("… {more} more")),
    }
    lines.join("\n")
}
