//! The handshake, and the one briefing that it ends in.

mod part;
mod shard;
mod task;
mod team;

use std::path::PathBuf;

use part::Part;
use serde::Serialize;

use super::{
    Actor, Context, batch, claim, conflict, inbox, memory, presence, project, room, roster,
    session, status,
};
use crate::{
    format::{render, text},
    model::{
        Activity, AgentId, Code, ConflictStatus, Error, Lang, Permission, ProjectStatus, Result,
        Role, Task, limits,
    },
};

const FOOT: &str = "\n`collab next` gives your mail in full, a review or a task.\n";

/// All that an agent needs to know to start.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Briefing {
    /// Who it is for.
    pub agent_id: AgentId,
    /// Its role in force.
    pub role: Role,
    /// The `.shared/` folder.
    pub root: PathBuf,
    /// How much unread mail it has.
    pub unread: usize,
    /// How many unfinished tasks it has.
    pub tasks: usize,
    /// How many tasks wait for its review.
    pub reviews: usize,
    /// The briefing itself: at most 2,250 bytes, urgent things first.
    pub text: String,
}

/// Starts a session as `agent`, or as the actor: binds the session, archives what direct edits have
/// made overlong, and reads MANIFEST, SHARD, the badge, the inbox and the tasks into a briefing.
pub fn handshake(context: &Context, agent: Option<&AgentId>) -> Result<Briefing> {
    let id = match agent {
        Some(agent) => agent.clone(),
        None => context.actor()?.id,
    };
    if id.is_user() {
        return Err(Error::new(Code::NoActor, "a handshake is for an agent")
            .with_hint("run `collab handshake ID`; the human's overview is `collab status`"));
    }
    let id = roster::member(context, &id)?;
    match session::bind(context, &id) {
        Err(error) if error.code == Code::Io => context.warn(format!(
            "{}; until that is mended, add --as {id} to each command",
            error.message
        )),
        bound => bound?,
    }
    if let Err(error) = super::repository::note_agent(context, &id) {
        context.warn(format!("the repository that {id} works in was not noted: {error}"));
    }
    for note in memory::overlong(context) {
        if let Err(error) = memory::shorten(context, &id, &note.path, false) {
            context.warn(format!("{} is overlong and could not be shortened: {error}", note.path));
        }
    }
    brief(&context.acting_as(id))
}

/// The actor's briefing. Nothing is bound or marked read.
fn brief(context: &Context) -> Result<Briefing> {
    let me = context.actor()?;
    let all_tasks = super::task::all(context)?;
    let tasks = task::Tasks::new(context, &me, &all_tasks)?;
    let my_tasks = tasks.mine();
    let to_review = tasks.to_review();
    let [urgent_mail, other_mail] = mail(context, &me)?;
    let mentions = mentions(context, &me)?;

    let mut briefing = Briefing {
        agent_id: me.id.clone(),
        role: me.role,
        root: context.root().to_owned(),
        unread: urgent_mail.total + other_mail.total,
        tasks: my_tasks.total,
        reviews: to_review.total,
        text: head(context, &me, &all_tasks)?,
    };

    let mut parts = vec![urgent_mail.with_share(2), my_tasks, to_review];
    parts.extend(conflicts(context, &me)?);
    parts.extend([mentions, other_mail]);
    parts.extend(tasks.stalled());
    parts.extend(claims(context, &me, &all_tasks)?);
    parts.push(others_at_work(context, &me)?);
    parts.push(projects(context, &me, &all_tasks)?);
    parts.extend(team::others(context, &me)?);
    parts.extend(shard::state(context));

    let budget = limits::BRIEFING_BYTES.saturating_sub(briefing.text.len() + FOOT.len());
    briefing.text += &part::share_out(parts, budget);
    briefing.text += FOOT;
    Ok(briefing)
}

/// Who and where the reader is, and how far the open batch has got.
fn head(context: &Context, me: &Actor, tasks: &[Task]) -> Result<String> {
    let project = text::line(&status::project_name(context, &context.manifest().project), 80);
    let title = me.role.title(Lang::En);
    let mut head = format!("You are {}, {} {title}, on {project}.", me.id, me.role);
    if me.scope != ["**"] {
        head += &format!(" Scope: {}.", text::line(&me.scope.join(", "), 150));
    }
    head += &format!("\nTree: {}\n", text::line(&context.root().to_string_lossy(), 400));
    head += &team::own_place(context, me)?;
    if let Some(batch) = batch::current(context, tasks)?
        && !batch.tally.is_empty()
    {
        head += &format!("Batch {}: {}\n", text::line(&batch.item.title, 80), batch.tally);
    }
    Ok(head)
}

/// The urgent mail, and the rest.
fn mail(context: &Context, me: &Actor) -> Result<[Part; 2]> {
    let unread = super::task::outdated::unread_and_current(context, &me.id)?;
    let unread = inbox::order::foremost_first(context, &unread);
    let (urgent, other): (Vec<_>, Vec<_>) =
        unread.into_iter().partition(|message| message.priority.is_urgent());
    let more = format!("inbox check {}", me.id);
    Ok([
        Part::list("Urgent mail", urgent.into_iter().map(render::inbox::short), &more),
        Part::list("Mail", other.into_iter().map(render::inbox::short), &more),
    ])
}

fn mentions(context: &Context, me: &Actor) -> Result<Part> {
    let entries = room::mentions(context, &me.id)?;
    let lines = entries.iter().map(render::room::short);
    Ok(Part::list("Mentions (collab room mentions)", lines, "room mentions"))
}

/// The open conflicts, for a reader who may rule on them.
fn conflicts(context: &Context, me: &Actor) -> Result<Option<Part>> {
    if !me.may(Permission::ManageConflicts) {
        return Ok(None);
    }
    let open = conflict::list(context, Some(ConflictStatus::Open))?;
    let lines = open.iter().map(|conflict| format!("{} in {}", conflict.id, conflict.file));
    Ok(Some(Part::list("Open conflicts", lines, "conflict list")))
}

/// The reader's claims, and those of others.
fn claims(context: &Context, me: &Actor, tasks: &[Task]) -> Result<[Part; 2]> {
    let in_force = claim::in_force(context, Some(tasks))?;
    let (mine, others): (Vec<_>, Vec<_>) = in_force.iter().partition(|claim| claim.agent == me.id);
    let mine = mine.iter().map(|claim| claim.paths.join(", "));
    let others = others.iter().map(|claim| format!("{}: {}", claim.agent, claim.paths.join(", ")));
    Ok([
        Part::list("My claims", mine, "claim list"),
        Part::list("Claimed by others, do not edit", others, "claim list"),
    ])
}

fn others_at_work(context: &Context, me: &Actor) -> Result<Part> {
    let mut lines = Vec::new();
    for badge in roster::active(context)?.iter().filter(|badge| badge.agent_id != me.id) {
        let peer = presence::of(context, &badge.agent_id);
        if peer.state == Activity::Working
            && let Some(objective) = peer.objective
        {
            lines.push(format!("{}: {objective}", peer.agent_id));
        }
    }
    Ok(Part::list("Others at work", lines.into_iter(), "who"))
}

fn projects(context: &Context, me: &Actor, tasks: &[Task]) -> Result<Part> {
    let projects = project::counted(context, tasks, |project| {
        project.owner == me.id && project.status == ProjectStatus::Active
    })?;
    let lines = projects.iter().map(|project| {
        let line = format!("{} {} {}", project.item.id, project.item.title, project.tally);
        line.trim_end().to_owned()
    });
    Ok(Part::list("My projects", lines, "project list"))
}
