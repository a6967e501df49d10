//! What the documents of a tree mean. Each serialises as its frontmatter plus `title` and `path`.

use std::ops::Deref;

use chrono::{DateTime, Utc};
use serde::Serialize;

use super::{
    AgentId, ConflictStatus, Lang, MailStatus, MailType, Priority, Role, Status, TaskId, Time,
};

/// The frontmatter keys that `collab` gives no meaning to, so that JSON shows them too.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Extra(pub Vec<(String, serde_json::Value)>);

impl Serialize for Extra {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|(key, value)| (key, value)))
    }
}

/// One thing with the Markdown below its frontmatter.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct WithBody<T> {
    /// The thing.
    #[serde(flatten)]
    pub item: T,
    /// Its Markdown.
    pub body: String,
}

impl<T> Deref for WithBody<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.item
    }
}

/// A piece of work, in `tasks/`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Task {
    /// Its id.
    pub id: TaskId,
    /// What is to be done, in one line.
    pub title: String,
    /// Where it stands.
    pub status: Status,
    /// How urgent it is.
    pub priority: Priority,
    /// Who does it.
    pub assignee: Option<AgentId>,
    /// Who has the last word. With `user`, the human confirms an agent's approval.
    pub reviewer: AgentId,
    /// Who created it.
    pub created_by: Option<AgentId>,
    /// When it was created.
    pub created_at: Option<Time>,
    /// When a command last changed it.
    pub last_updated_at: Option<Time>,
    /// When it is due.
    pub deadline: Option<Time>,
    /// The tasks that must finish first.
    pub depends_on: Vec<TaskId>,
    /// Who has approved it since it entered REVIEW.
    pub approvals: Vec<AgentId>,
    /// The batch that was open when it was created.
    pub batch: Option<String>,
    /// The id or name of its project.
    pub project: Option<String>,
    /// The addresses of its pull requests.
    pub pull_requests: Vec<String>,
    /// Its file, relative to `.shared/`.
    pub path: String,
    #[serde(flatten)]
    pub(crate) extra: Extra,
}

impl Task {
    /// Whether `agent` is the assignee.
    pub fn is_held_by(&self, agent: &AgentId) -> bool {
        self.assignee.as_ref() == Some(agent)
    }

    /// Whether it is unfinished after its deadline.
    pub(crate) fn is_overdue(&self, now: DateTime<Utc>) -> bool {
        !self.status.is_final()
            && self.deadline.as_ref().and_then(Time::end).is_some_and(|end| end < now)
    }
}

/// A piece of mail, in `inbox/{to}/`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Message {
    /// Its id, such as `MSG-5f4634fc`.
    pub id: String,
    /// Its first heading.
    pub title: String,
    /// The sender.
    pub from: AgentId,
    /// Whose inbox it is in.
    pub to: AgentId,
    /// How urgent it is.
    pub priority: Priority,
    /// What it is for.
    #[serde(rename = "type")]
    pub kind: MailType,
    /// How far the recipient has got with it.
    pub status: MailStatus,
    /// When it was sent.
    pub created_at: Option<Time>,
    /// The task it is about.
    pub related_task: Option<TaskId>,
    /// Whether the sender waits for an answer.
    pub requires_response: bool,
    /// The message it answers.
    pub reply_to: Option<String>,
    /// The first message of the conversation, if this is a reply.
    pub thread: Option<String>,
    /// When it was opened.
    pub read_at: Option<Time>,
    /// When it was dealt with.
    pub done_at: Option<Time>,
    /// Its file, relative to `.shared/`.
    pub path: String,
    #[serde(flatten)]
    pub(crate) extra: Extra,
}

/// An agent's role and scope, in `BADGE-{agent}.md`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Badge {
    /// Whose it is.
    pub agent_id: AgentId,
    /// Its first heading.
    pub title: String,
    /// The role in force.
    pub role: Role,
    /// The role to return to, while `role` is only lent.
    pub standing_role: Option<Role>,
    /// Which tool the agent runs in, such as `claude`.
    #[serde(rename = "type")]
    pub kind: Option<String>,
    /// The device that the agent lives on.
    pub device: Option<String>,
    /// Who issued it.
    pub assigned_by: Option<AgentId>,
    /// Globs of the project's paths that the agent may claim and edit.
    pub scope: Vec<String>,
    /// When it was issued.
    pub issued_at: Option<Time>,
    /// When a lent role ends: a time, or `session_end`.
    pub expires_at: Option<Time>,
    /// Whether it was withdrawn.
    pub revoked: bool,
    /// Its file, relative to `.shared/`.
    pub path: String,
    #[serde(flatten)]
    pub(crate) extra: Extra,
}

/// A disagreement that needs a ruling, in `conflicts/`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Conflict {
    /// Its id.
    pub id: String,
    /// Its first heading.
    pub title: String,
    /// Whether it has been ruled on.
    pub status: ConflictStatus,
    /// The file in dispute.
    pub file: String,
    /// One party, if known.
    pub agent1: Option<AgentId>,
    /// The other.
    pub agent2: Option<AgentId>,
    /// When it arose. A record made by sync has no time, since every device must make the same.
    pub created_at: Option<Time>,
    /// Who ruled.
    pub resolved_by: Option<AgentId>,
    /// When.
    pub resolved_at: Option<Time>,
    /// Its own file, relative to `.shared/`.
    pub path: String,
    #[serde(flatten)]
    pub(crate) extra: Extra,
}

/// The state of the project now, in `SHARD.md`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Shard {
    /// Rises with every write by a command.
    pub version: u64,
    /// Its first heading.
    pub title: String,
    /// Who wrote last.
    pub last_updated_by: Option<AgentId>,
    /// When.
    pub last_updated_at: Option<Time>,
    /// Its file, relative to `.shared/`.
    pub path: String,
    #[serde(flatten)]
    pub(crate) extra: Extra,
}

impl Badge {
    /// Its role, or the higher one that returns when a loan ends.
    pub(crate) fn rank(&self) -> Role {
        self.standing_role.map_or(self.role, |standing| standing.max(self.role))
    }
}

/// The settings and the registry of a tree, in `MANIFEST.md`.
#[derive(Clone, Debug)]
pub(crate) struct Manifest {
    pub project: String,
    /// `None` in a tree that the Node `collab-cli` made.
    pub format: Option<u32>,
    pub lang: Lang,
    pub chief_engineer: AgentId,
    /// Whether the human confirms tasks whose reviewer is `user`.
    pub human_gate: bool,
    /// Each agent's standing role.
    pub registry: Vec<(AgentId, Role)>,
}

impl Default for Manifest {
    fn default() -> Self {
        Self {
            project: String::new(),
            format: None,
            lang: Lang::default(),
            chief_engineer: AgentId::user(),
            human_gate: true,
            registry: Vec::new(),
        }
    }
}

impl Manifest {
    pub fn standing_role(&self, agent: &AgentId) -> Option<Role> {
        self.registry.iter().find(|(id, _)| id == agent).map(|(_, role)| *role)
    }

    /// Who rules on conflicts: the named chief while it is an L4, else the first L4, else the human.
    pub fn chief(&self) -> AgentId {
        let chiefs =
            || self.registry.iter().filter(|(_, role)| *role == Role::L4).map(|(id, _)| id);
        let named = chiefs().find(|id| **id == self.chief_engineer);
        named.or(chiefs().next()).cloned().unwrap_or_else(AgentId::user)
    }
}
