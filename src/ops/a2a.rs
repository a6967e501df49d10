//! Outside agents: which of them this device admits, and the tasks that they give the team.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use sha2::{Digest, Sha256};
use subtle::ConstantTimeEq;

use super::{Context, inbox, peers, roster, task};
use crate::{
    format::{inbox::Letter, text::line},
    model::{AgentId, Code, Error, MailType, Permission, Result, Role, Task, WithBody},
    store::{Durability, replace_with},
};

const CLIENTS: &str = "a2a/clients.json";
/// The frontmatter key of the fingerprint of the message that a task was made from.
const MESSAGE_KEY: &str = "a2a_message";
pub(crate) const TITLE_BYTES: usize = 120;

/// A client as it is stored. Of its token only a hash is kept.
#[derive(Serialize, Deserialize)]
struct Admission {
    agent: String,
    hash: String,
    created_at: String,
}

impl Admission {
    fn agent(&self) -> AgentId {
        AgentId::written(&self.agent)
    }

    fn client(&self, context: &Context) -> Client {
        let agent_id = self.agent();
        let role = roster::badge(context, &agent_id).ok().map(|badge| badge.role);
        Client { agent_id, role, created_at: self.created_at.clone() }
    }
}

#[derive(Serialize)]
pub(crate) struct Client {
    pub agent_id: AgentId,
    /// `None` while its badge is revoked or gone, which shuts it out too.
    pub role: Option<Role>,
    pub created_at: String,
}

fn hash(token: &str) -> String {
    hex::encode(Sha256::digest(token))
}

fn admissions(context: &Context) -> Vec<Admission> {
    context.store().here().read_json(CLIENTS).unwrap_or_default()
}

fn change_admissions<T>(
    context: &Context,
    change: impl FnOnce(&mut Vec<Admission>) -> Result<T>,
) -> Result<T> {
    context.administrator(Permission::ManageBadges)?;
    let _lock = context.store().lock()?;
    let mut all = admissions(context);
    let outcome = change(&mut all)?;
    let save = || {
        let place = context.store().here().path(CLIENTS)?;
        replace_with(&place, &serde_json::to_vec_pretty(&all)?, Durability::Secret)
    };
    save().map_err(|error| Error::io("save the A2A clients in .local/", &error))?;
    Ok(outcome)
}

/// Makes the token with which a client acts as `agent`, which must have a badge. Takes L4.
pub(crate) fn add(context: &Context, agent: &AgentId) -> Result<(Client, String)> {
    if agent.is_user() {
        return Err(Error::denied("an outside agent cannot act as the human")
            .with_hint("give it a badge of its own: collab badge issue ID --role L1"));
    }
    change_admissions(context, |all| {
        let agent = roster::member(context, agent)?;
        if all.iter().any(|other| other.agent() == agent) {
            return Err(Error::new(Code::Exists, format!("{agent} already has a token"))
                .with_hint(format!("for a new one, first run `collab a2a revoke {agent}`")));
        }
        let token = peers::new_token()?;
        let admission = Admission {
            agent: agent.to_string(),
            hash: hash(&token),
            created_at: context.timestamp(),
        };
        let client = admission.client(context);
        all.push(admission);
        Ok((client, token))
    })
}

pub(crate) fn list(context: &Context) -> Result<Vec<Client>> {
    context.may_read()?;
    Ok(admissions(context).iter().map(|admission| admission.client(context)).collect())
}

/// Withdraws an agent's token. Takes L4.
pub(crate) fn revoke(context: &Context, agent: &AgentId) -> Result<Client> {
    change_admissions(context, |all| {
        let Some(index) = all.iter().position(|one| one.agent() == *agent) else {
            let known = all.iter().map(|one| &one.agent);
            return Err(Error::unknown("client", agent.as_str(), known, "see `collab a2a list`"));
        };
        Ok(all.remove(index).client(context))
    })
}

/// The agent that `token` stands for, while both the token and its badge are valid.
pub(crate) fn bearer(context: &Context, token: &str) -> Option<AgentId> {
    let hash = hash(token);
    let has_hash = |one: &Admission| one.hash.as_bytes().ct_eq(hash.as_bytes()).into();
    let admission = admissions(context).into_iter().find(has_hash)?;
    let badge = roster::badge(context, &admission.agent()).ok()?;
    Some(badge.agent_id).filter(|id| !id.is_user())
}

fn extra<'a>(task: &'a Task, key: &str) -> Option<&'a str> {
    match task.extra.0.iter().find(|(name, _)| name == key) {
        Some((_, Value::String(value))) => Some(value),
        _ => None,
    }
}

/// The `contextId` that a task was created with, or else its id.
pub(crate) fn context_id(task: &Task) -> String {
    extra(task, Task::A2A_CONTEXT.name).unwrap_or(task.id.as_str()).to_owned()
}

/// A task that a client asks for.
pub(crate) struct Submit {
    pub task: task::Create,
    pub context_id: Option<String>,
    /// The same whenever this client sends this message, and different for any other.
    pub fingerprint: String,
}

/// Creates a client's task, or gives the one that the same message made before.
///
/// The fingerprint is written in the task itself, in the same write. So however a node dies, a
/// client that heard no answer and sends its message again ends with exactly one task.
pub(crate) fn submit(context: &Context, request: &Submit) -> Result<WithBody<Task>> {
    let actor = context.allowed(Permission::WriteOwnTasks)?;
    let _lock = context.store().lock()?;
    let is_from_message = |task: &Task| extra(task, MESSAGE_KEY) == Some(&request.fingerprint);
    if let Some(earlier) = task::all_with_pruned(context)?.into_iter().find(is_from_message) {
        return task::show(context, &earlier.path);
    }
    task::create_with(context, &request.task, |tx, task| {
        task.document.set(MESSAGE_KEY, request.fingerprint.as_str());
        if let Some(context_id) = &request.context_id {
            task.document.set(Task::A2A_CONTEXT, context_id.as_str());
        }
        if task.item.assignee.is_some() {
            return Ok(());
        }
        // No person sits beside an outside agent to say that there is work, so the chief is told.
        let id = &task.item.id;
        let title = format!("New task {id}: {}", line(&task.item.title, TITLE_BYTES));
        let letter = Letter {
            text: format!("It came over A2A. Give it out with `collab task assign {id} AGENT`."),
            priority: task.item.priority,
            kind: MailType::Task,
            task: Some(id.clone()),
            ..Letter::new(&actor.id, &context.manifest().chief(), title)
        };
        inbox::notify(context, tx, letter)
    })
}
