//! File claims: reserving paths of the project, so that two agents do not edit the same file.

mod check;
mod end;
mod ledger;
mod lost;
mod place;

use std::{path::PathBuf, time::Duration};

pub use check::{Obstacle, check, check_staged};
pub(super) use check::{breaches, may_edit};
use chrono::TimeDelta;
pub use end::{Clear, clear, release};
pub(super) use end::{end_with, renew};
pub(super) use ledger::Ledger;
pub(crate) use ledger::time_left;
pub(crate) use lost::tell_losers as settle;
pub(super) use place::{in_main_checkout, project_path, relative, resolved};

use super::{Actor, Context, presence, task};
use crate::{
    format::document::Document,
    model::{
        Claim, Code, Error, Intent, Pattern, Permission, Result, Task, Time, WithBody, check_line,
    },
    store::{Open, Tx},
};

/// In place of a task's id, for a claim that is to outlast its holder's current task.
const NO_TASK: &str = "none";
const PATHS: usize = 500;
const LONGEST: Duration = Duration::from_secs(365 * 86_400);
/// For how long a claim that ran out is shown to the human, before the next claim sweeps it away.
const LINGER: TimeDelta = TimeDelta::days(1);

/// Files to claim.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Add {
    /// Paths or globs.
    pub paths: Vec<String>,
    /// The folder that they are seen from; the project's by default.
    pub folder: Option<PathBuf>,
    /// What is to be done with them.
    pub intent: Intent,
    /// The id of the task that the claim ends with, or `none`; by default the actor's current one.
    pub task: Option<String>,
    /// Why, in one line; the task's title by default.
    pub reason: Option<String>,
    /// How long the claim outlasts its last renewal.
    pub ttl: Duration,
}

impl Add {
    /// A claim to modify `paths`, for an hour.
    pub fn new(paths: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self {
            paths: paths.into_iter().map(Into::into).collect(),
            folder: None,
            intent: Intent::default(),
            task: None,
            reason: None,
            ttl: Duration::from_secs(Claim::DEFAULT_TTL),
        }
    }
}

/// The claims in force, by holder.
pub fn list(context: &Context) -> Result<Vec<Claim>> {
    context.may_read()?;
    in_force(context, None)
}

/// As [`list`]. `tasks` saves looking up each claim's task.
pub(super) fn in_force(context: &Context, tasks: Option<&[Task]>) -> Result<Vec<Claim>> {
    let mut claims = Ledger::read(context, tasks)?.live;
    claims.sort_by(|a, b| (&a.agent, &a.paths).cmp(&(&b.agent, &b.paths)));
    Ok(claims)
}

/// Why each path of a claim that cannot be understood cannot.
pub(super) fn faults(claim: &Claim) -> impl Iterator<Item = Error> {
    claim.paths.iter().filter_map(|path| Pattern::new(path, |_| false).err())
}

/// Claims all of the paths or, if any is another agent's or out of scope, none. Takes L1.
pub fn add(context: &Context, request: &Add) -> Result<WithBody<Claim>> {
    let actor = context.allowed(Permission::ClaimFiles)?;
    let folder = request.folder.clone().unwrap_or_else(|| context.project_root());
    if !(1..=PATHS).contains(&request.paths.len()) {
        return Err(Error::invalid(format!("a claim takes from 1 to {PATHS} paths"))
            .with_hint("name a folder, or a glob in quotes, for many files"));
    } else if request.ttl > LONGEST || request.ttl < Duration::from_secs(1) {
        return Err(Error::invalid("a claim lasts from a second to a year")
            .with_hint("activity renews it, so an hour is usually enough"));
    }
    let mut wanted: Vec<(String, Pattern)> = Vec::new();
    for path in &request.paths {
        let path = project_path(context, &folder, path)?;
        if place::is_in_tree(&path) {
            return Err(Error::invalid(format!(
                "{path} is part of the tree, and cannot be claimed"
            ))
            .with_hint("edit it freely: changes to the tree are merged"));
        } else if !wanted.iter().any(|(known, _)| *known == path) {
            wanted.push((path.clone(), place::pattern(context, &path)?));
        }
    }
    let reason = request.reason.as_deref().map(|why| check_line("the reason", why)).transpose()?;
    let claim = context.store().write(&actor.id, |tx| {
        let ledger = Ledger::read(context, None)?;
        refuse_obstacles(context, &ledger, &actor, &wanted)?;
        let paths: Vec<_> = wanted.iter().map(|(path, _)| path.clone()).collect();
        let again = ledger.live.iter().find(|old| old.agent == actor.id && old.paths == paths);
        sweep(context, tx, &ledger, &actor, &wanted, again)?;
        let task = match request.task.as_deref() {
            Some(NO_TASK) => None,
            Some(id) => Some(own_task(context, &actor, id)?),
            // Claiming the same paths again renews the claim, and leaves it with its task.
            None if again.is_some_and(|old| old.task.is_some()) => None,
            None => task::current_of(context, &actor.id)?,
        };

        let old = again.map(|old| tx.open::<Claim>(&old.path)).transpose()?.flatten();
        let (path, mut document) = match old {
            Some(old) => (old.item.path, old.document),
            None => {
                let id = context.store().fresh_id(Claim::FOLDER, Claim::KIND.prefix)?;
                let mut document = Document::new("");
                document.set(Claim::ID, id.as_str());
                document.set(Claim::AGENT, actor.id.as_str());
                document.set(Claim::CREATED_AT, context.timestamp());
                (Claim::KIND.path(&id), document)
            }
        };
        if let Some(reason) = reason.or(task.as_ref().map(|task| task.title.as_str())) {
            document.set(Claim::TITLE, reason);
        }
        if let Some(task) = &task {
            document.set(Claim::TASK, task.id.as_str());
        } else if request.task.as_deref() == Some(NO_TASK) {
            document.remove(Claim::TASK);
        }
        let ttl = request.ttl.as_secs();
        document.set(Claim::PATHS, paths);
        document.set(Claim::INTENT, request.intent.as_str());
        document.set(Claim::TTL, ttl);
        document
            .set(Claim::EXPIRES_AT, Time::at(context.now() + Duration::from_secs(ttl)).to_string());
        Open::<Claim>::new(&path, document)?.save(tx)
    })?;
    presence::claimed(context, &folder, &claim);
    Ok(claim)
}

fn own_task(context: &Context, actor: &Actor, id: &str) -> Result<Task> {
    let task = task::find(context, id)?.item;
    let (code, why) = match &task.assignee {
        _ if ledger::may_claim_for(&task, &actor.id) => return Ok(task),
        Some(holder) if !task.status.is_final() => (Code::Held, format!("is held by {holder}")),
        _ => (Code::InvalidTransition, format!("is {}", task.status)),
    };
    Err(Error::new(code, format!("{} {why}, so you cannot claim files for it", task.id))
        .with_hint("name a task of your own, or give --task none"))
}

fn refuse_obstacles(
    context: &Context,
    ledger: &Ledger,
    actor: &Actor,
    wanted: &[(String, Pattern)],
) -> Result<()> {
    let found =
        wanted.iter().filter_map(|(path, p)| check::obstacle(context, ledger, actor, path, p));
    let found: Vec<_> = found.take(5).collect();
    let Some(first) = found.first() else { return Ok(()) };
    let message = found.iter().map(|found| found.message.as_str()).collect::<Vec<_>>().join("; ");
    Err(match &first.claim {
        Some(Claim { agent, .. }) => Error::new(Code::Held, message).with_hint(format!(
            "nothing was claimed: work on something else, or ask with `collab inbox send --to {agent}`"
        )),
        None => Error::denied(message)
            .with_hint("nothing was claimed: the chief engineer or the human can widen your scope"),
    })
}

/// Clears away what a new claim replaces, so that it cannot come back, and what is long dead.
fn sweep(
    context: &Context,
    tx: &mut Tx,
    ledger: &Ledger,
    actor: &Actor,
    wanted: &[(String, Pattern)],
    spared: Option<&Claim>,
) -> Result<()> {
    for old in ledger.live.iter().filter(|old| old.agent == actor.id && Some(*old) != spared) {
        ledger::strip(tx, old, |path| wanted.iter().any(|(new, _)| new == path))?;
    }
    let taken = |path: &str| {
        place::pattern(context, path)
            .is_ok_and(|old| wanted.iter().any(|(_, new)| new.overlaps(&old)))
    };
    for old in ledger.expired.iter().chain(&ledger.ended) {
        let dead = context.now() - ledger::expiry(context, old) > LINGER;
        ledger::strip(tx, old, |path| dead || taken(path))?;
    }
    Ok(())
}
