//! Conflicts: records of a disagreement, and rulings on them.

mod ruling;

use chrono::{DateTime, TimeDelta, Utc};
pub(super) use ruling::side;
pub use ruling::{Choice, Ruling, resolve, rule};

use super::{Context, inbox, roster};
use crate::{
    format::{conflict as file, inbox::Letter, markdown},
    model::{
        AgentId, Conflict, ConflictStatus, MailType, Permission, Priority, Result, Time, WithBody,
        check_line,
    },
    store::Open,
};

/// How long the chief engineer has before a conflict is raised to the human.
const PATIENCE: TimeDelta = TimeDelta::hours(24);

/// A disagreement to report.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Create {
    /// The file in dispute, in the project or the tree.
    pub file: String,
    /// What it is about.
    pub reason: String,
    /// One party; the actor by default.
    pub agent1: Option<AgentId>,
    /// The other.
    pub agent2: Option<AgentId>,
}

impl Create {
    /// A disagreement of the actor's, with nobody in particular.
    pub fn new(file: impl Into<String>, reason: impl Into<String>) -> Self {
        Self { file: file.into(), reason: reason.into(), agent1: None, agent2: None }
    }
}

/// The conflicts, or those of one status: open ones first.
pub fn list(context: &Context, status: Option<ConflictStatus>) -> Result<Vec<Conflict>> {
    context.may_read()?;
    let mut conflicts = context.store().list::<Conflict>(Conflict::FOLDER)?;
    raise(context, &conflicts);
    conflicts.retain(|conflict| status.is_none_or(|status| conflict.status == status));
    conflicts.sort_by_key(|conflict| conflict.status);
    Ok(conflicts)
}

/// One conflict with its texts.
pub fn show(context: &Context, id: &str) -> Result<WithBody<Conflict>> {
    context.may_read()?;
    Ok(context.store().find(Conflict::FOLDER, id)?.with_body())
}

/// Records a disagreement and tells the chief engineer. Takes L1.
pub fn create(context: &Context, request: &Create) -> Result<WithBody<Conflict>> {
    let actor = context.allowed(Permission::WriteInbox)?;
    let disputed = check_line("the name of the file in dispute", &request.file)?;
    let agent1 = roster::member(context, request.agent1.as_ref().unwrap_or(&actor.id))?;
    let agent2 = request.agent2.as_ref().map(|agent| roster::member(context, agent)).transpose()?;
    let settings = context.manifest();
    context.store().write(&actor.id, |tx| {
        let id = context.store().fresh_id(Conflict::FOLDER, Conflict::KIND.prefix)?;
        let reason = markdown::inert(&request.reason, 3);
        let mut document =
            file::record(&id, disputed, &reason, Some(&Time::at(context.now())), settings.lang);
        document.set(Conflict::AGENT1, agent1.as_str());
        document.set(Conflict::AGENT2, agent2.as_ref().map(AgentId::as_str));
        let letter = Letter {
            text: format!(
                "{reason}\n\nRule with `collab conflict resolve {id} --resolution TEXT`."
            ),
            priority: Priority::P1,
            kind: MailType::Task,
            ..Letter::new(&actor.id, &settings.chief(), format!("Conflict {id} in {disputed}"))
        };
        inbox::notify(context, tx, letter)?;
        Open::new(&file::path_of(&id), document)?.save(tx)
    })
}

/// Whether a conflict has been open for a day. One that sync recorded has no time of its own.
pub(super) fn is_overdue(context: &Context, conflict: &Conflict) -> bool {
    let written =
        || context.store().stat(&conflict.path).map(|stat| DateTime::<Utc>::from(stat.modified()));
    let since = || conflict.created_at.as_ref().and_then(Time::instant).or_else(written);
    conflict.status == ConflictStatus::Open
        && since().is_some_and(|since| context.now() - since >= PATIENCE)
}

/// Mails the human about each conflict that has been open for a day, once.
pub(super) fn raise_overdue(context: &Context) -> Result<()> {
    raise(context, &context.store().scan(Conflict::FOLDER)?.items);
    Ok(())
}

fn raise(context: &Context, conflicts: &[Conflict]) {
    // Looking at a tree of the Node `collab-cli` changes nothing in it; `status` names these anyway.
    let overdue = conflicts
        .iter()
        .filter(|conflict| is_overdue(context, conflict) && context.manifest().format.is_some());
    for Conflict { id, file, .. } in overdue {
        let letter = Letter {
            text: format!("Nobody has ruled on {file} for a day. See `collab conflict show {id}`."),
            priority: Priority::P1,
            kind: MailType::Task,
            ..Letter::new(&AgentId::system(), &AgentId::user(), format!("Conflict {id} is overdue"))
        };
        // A reader does not fail for a tree that it cannot write.
        let _ = inbox::post_once(context, &letter, &["overdue", id]);
    }
}
