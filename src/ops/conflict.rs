//! Conflicts: records of a disagreement, and rulings on them.

use chrono::{DateTime, TimeDelta, Utc};

use super::{Context, inbox, roster};
use crate::{
    format::{
        collision::{self, Dispute, Place},
        conflict::{self as file, RULING},
        document::{Document, Patch},
        inbox::Letter,
        markdown,
    },
    model::{
        AgentId, Code, Conflict, ConflictStatus, Entity, Error, MailType, Permission, Priority,
        Result, Shard, Task, Time, WithBody, check_line,
    },
    store::{Open, Tx},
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

/// What the file is to hold where two edits collided.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Choice {
    /// What it holds now.
    #[default]
    Kept,
    /// The text that the merge set aside.
    Other,
    /// This.
    Text(String),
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

/// Rules on a conflict, changing the file as `choice` says, and tells the parties. Takes L4.
pub fn resolve(
    context: &Context,
    id: &str,
    choice: &Choice,
    ruling: Option<&str>,
) -> Result<WithBody<Conflict>> {
    let actor = context.allowed(Permission::ManageConflicts)?;
    context.store().write(&actor.id, |tx| {
        let mut record = tx.find::<Conflict>(Conflict::FOLDER, id)?;
        let conflict = &record.item;
        if conflict.status == ConflictStatus::Resolved {
            return Err(Error::new(
                Code::InvalidTransition,
                format!("{} is resolved already", conflict.id),
            )
            .with_hint(format!("see the ruling with `collab conflict show {}`", conflict.id)));
        }
        let outcome = match choice {
            Choice::Kept => "Resolved; the file stays as it is.",
            Choice::Other => "Took the other text.",
            Choice::Text(_) => "Wrote a new text.",
        };
        if *choice != Choice::Kept {
            apply(context, tx, &actor.id, &record, choice)?;
        }
        let ruling = markdown::inert(
            ruling.filter(|ruling| !ruling.trim().is_empty()).unwrap_or(outcome),
            3,
        );
        for party in [&conflict.agent1, &conflict.agent2].into_iter().flatten() {
            let letter = Letter::new(&actor.id, party, format!("Ruling on {}", conflict.file));
            inbox::notify(context, tx, Letter { text: ruling.clone(), ..letter })?;
        }
        record.document.set_body(&RULING.set(
            record.document.body(),
            context.manifest().lang,
            &ruling,
        ));
        record.document.set(Conflict::STATUS, ConflictStatus::Resolved.as_str());
        record.document.set(Conflict::RESOLVED_BY, actor.id.as_str());
        record.document.set(Conflict::RESOLVED_AT, context.timestamp());
        record.save(tx)
    })
}

/// One side of a dispute over a key, as a document that has only those lines of frontmatter.
pub(super) fn side(lines: &str) -> Option<Document> {
    Document::parse(format!("---\n{}\n---\n", lines.trim_end()).as_bytes()).ok()
}

/// Puts the chosen text into the disputed file.
fn apply(
    context: &Context,
    tx: &mut Tx,
    by: &AgentId,
    record: &Open<Conflict>,
    choice: &Choice,
) -> Result<()> {
    let (id, path) = (&record.item.id, record.item.file.as_str());
    let by_hand = |code, why: String| {
        Error::new(code, why)
            .with_hint(format!("edit {path} yourself, then run `collab conflict resolve {id}`"))
    };
    let disputes = collision::read(record.document.body());
    let aside = tx.read_bytes(&collision::other_side_path(id)).ok().flatten();
    let whole = disputes
        .iter()
        .find(|dispute| dispute.place == Place::Whole)
        .map(|dispute| dispute.other.clone().into_bytes());
    match (choice, aside.or(whole)) {
        (Choice::Text(text), Some(_)) => return tx.put_bytes(path, text.clone().into_bytes()),
        (_, Some(other)) => return tx.put_bytes(path, other),
        _ if disputes.is_empty() => {
            return Err(by_hand(
                Code::InvalidInput,
                format!("{id} holds no two texts to choose between"),
            ));
        }
        _ => {}
    }
    let leading = collision::leading(&disputes);
    let chosen = match choice {
        Choice::Text(_) if leading.len() != 1 => {
            return Err(by_hand(
                Code::InvalidInput,
                format!("{id} is about several places, and one text cannot go to all"),
            ));
        }
        Choice::Text(_) => leading,
        _ => disputes.iter().collect(),
    };
    let changed =
        || by_hand(Code::Stale, format!("{path} has changed there since the conflict arose"));
    let mut document = tx.read(path)?.ok_or_else(changed)?;
    for Dispute { place, kept, other } in chosen {
        let new = if let Choice::Text(text) = choice { Some(text.as_str()) } else { None };
        match (place, new) {
            (Place::Key(key), Some(text)) => document.set(key, text.trim()),
            (Place::Key(key), None) => match side(other).filter(|side| side.field(key).is_some()) {
                Some(side) => document.patch(&[(key, Patch::Copy(&side))]),
                None => document.remove(key),
            },
            (Place::Text(heading), _) => {
                let body =
                    collision::replace_lines(document.body(), heading, kept, new.unwrap_or(other));
                document.set_body(&body.ok_or_else(changed)?);
            }
            (Place::Whole, _) => {}
        }
    }
    if path == Shard::PATH {
        return super::shard::save(context, tx, Open::<Shard>::new(path, document)?, by).map(drop);
    }
    if path.starts_with(Task::FOLDER) {
        Task::of(path, &document).map_err(|fault| {
            Error::invalid(format!("that text does not fit {path}: {}", fault.cause))
        })?;
    }
    tx.put(path, &mut document)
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
