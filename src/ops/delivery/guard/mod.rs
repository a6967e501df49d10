//! Whether an agent may edit a file with its own tools.

mod faults;
pub(crate) mod saves;

use std::path::{Path, PathBuf};

pub(crate) use faults::faults;
use serde::{Deserialize, Serialize};

use super::{
    Topic,
    cache::{Cached, Sources},
    without_end_tags,
};
use crate::{
    format::{badge, text},
    model::{
        AgentId, Claim, Code, Conflict, Entity, Error, Kind, Message, Pattern, Permission, Result,
        Task, is_document, is_markdown, same_id,
    },
    ops::{
        Actor, Context, ToolSession,
        claim::{self, Obstacle},
    },
    store::root,
};

/// What is cached about edits. It is kept only for an agent whose scope is everything.
#[derive(Serialize, Deserialize)]
struct OthersClaims {
    /// The paths and globs in other agents' claims.
    claimed: Vec<String>,
}

/// Whether the spelling of `place` suggests the tree. It asks the disk nothing.
fn looks_shared(context: &Context, place: &Path) -> bool {
    place.starts_with(context.root())
        || place.iter().any(|name| name.eq_ignore_ascii_case(root::NAME))
}

/// The paths in the tree of those of `places` that are its Markdown documents.
fn documents_among(context: &Context, places: &[PathBuf]) -> Vec<String> {
    let candidates = places.iter().filter(|place| looks_shared(context, place));
    let paths = candidates.filter_map(|place| context.store().relative(&claim::resolved(place)));
    paths.filter(|path| is_markdown(path) && is_document(path)).collect()
}

/// Whether it is sure, from a few stats, that nothing keeps the session from these files.
pub(crate) fn surely_allowed(
    context: &Context,
    session: &ToolSession,
    folder: &Path,
    places: &[PathBuf],
) -> bool {
    let name = Topic::Edits.cache_name(session);
    let Some(cached) = Cached::<OthersClaims>::load(context.store(), &name) else {
        return false;
    };
    // Taken as a folder, a name covers all that it could mean.
    let claimed =
        cached.answer.claimed.iter().filter_map(|text| Pattern::new(text, |_| false).ok());
    let claimed: Vec<_> = claimed.collect();
    let is_named = |place: &Path| {
        let file = claim::relative(context, folder, place).map(|path| Pattern::file(&path));
        file.is_some_and(|file| claimed.iter().any(|pattern| pattern.overlaps(&file)))
    };
    places
        .iter()
        .all(|place| !looks_shared(context, place) && (claimed.is_empty() || !is_named(place)))
}

/// Why the actor may not edit these files, as seen from `folder`, and what to do instead.
pub(crate) fn refusal(
    context: &Context,
    folder: &Path,
    places: &[PathBuf],
) -> Result<Option<String>> {
    let _lock = context.store().lock()?;
    let checked = actor_for_edits(context)
        .and_then(|me| places.iter().try_for_each(|place| check(context, &me, folder, place)));
    as_refusal(checked)
}

fn as_refusal(checked: Result<()>) -> Result<Option<String>> {
    match checked {
        Ok(()) => Ok(None),
        Err(Error { code: Code::Denied | Code::Held, message, hint, .. }) => {
            let hint = hint.map(|hint| format!(" What to do: {hint}")).unwrap_or_default();
            Ok(Some(text::line(&without_end_tags(&format!("[collab] {message}.{hint}")), 3000)))
        }
        Err(error) => Err(error),
    }
}

/// As [`refusal`], for a session that could not be given an agent. It holds no claims, so it is
/// kept off all that others have claimed.
pub(crate) fn refusal_of_stranger(
    context: &Context,
    folder: &Path,
    places: &[PathBuf],
) -> Result<Option<String>> {
    let stranger = Actor { id: AgentId::system(), ..Actor::human() };
    as_refusal(places.iter().try_for_each(|place| check(context, &stranger, folder, place)))
}

/// The actor. On the way it caches what lets [`surely_allowed`] answer for the session's next edits.
fn actor_for_edits(context: &Context) -> Result<Actor> {
    let store = context.store();
    let mut sources = Sources::new(store);
    sources.add_file(store, &badge::path_of(&context.actor()?.id));
    sources.add_folder(store, Claim::FOLDER, 8);
    // Read again, now that any later change to the badge is sure to show.
    let me = context.actor()?;
    if let Some(session) = &context.caller.session
        && me.scope == ["**"]
    {
        let claims = store.scan::<Claim>(Claim::FOLDER)?.items;
        let others = claims.into_iter().filter(|claim| claim.agent != me.id);
        let answer = OthersClaims { claimed: others.flat_map(|claim| claim.paths).collect() };
        Cached { sources, answer }.save(store, &Topic::Edits.cache_name(session));
    }
    Ok(me)
}

fn check(context: &Context, me: &Actor, folder: &Path, place: &Path) -> Result<()> {
    let real = claim::resolved(place);
    if let Some(path) = context.store().relative(&real) {
        return check_in_tree(context, me, &path);
    }
    if let Some(path) =
        root::in_main_checkout(&real).filter(|main| main.starts_with(context.root()))
    {
        return Err(Error::denied("nobody reads a .shared folder in a worktree")
            .with_hint(format!("edit {} instead", path.display())));
    }
    let Some(path) = claim::relative(context, folder, place) else { return Ok(()) };
    match claim::may_edit(context, me, &path)? {
        None => Ok(()),
        Some(Obstacle { claim: Some(Claim { agent, .. }), message, .. }) => {
            Err(Error::new(Code::Held, message).with_hint(format!(
                "work on something else, or ask with `collab inbox send --to {agent} --title TITLE`"
            )))
        }
        Some(Obstacle { message, .. }) => Err(Error::denied(message)
            .with_hint("ask the chief engineer or the human to widen your scope")),
    }
}

/// Asks of a direct edit what the commands that change this file would ask.
fn check_in_tree(context: &Context, me: &Actor, path: &str) -> Result<()> {
    let store = context.store();
    // Some file systems ignore case, so every one is treated as if it did.
    let lower = path.to_lowercase();
    let is_new = store.stat(path).is_none();
    let needed = match lower.split('/').collect::<Vec<_>>()[..] {
        [".local", ..] => {
            return Err(Error::denied(".shared/.local/ holds collab's own state")
                .with_hint("leave it alone"));
        }
        [Message::FOLDER, owner, _] if same_id(owner, me.id.as_str()) => return Ok(()),
        [Message::FOLDER, owner, _]
            if !is_new && found::<Message>(context, path).is_some_and(|m| m.from != me.id) =>
        {
            return Err(Error::denied(format!("{path} is mail for {owner}, and not from you"))
                .with_hint("send a new message under another file name"));
        }
        [Claim::FOLDER, _]
            if found::<Claim>(context, path).is_some_and(|claim| claim.agent != me.id) =>
        {
            return Err(Error::denied(format!("{path} is another agent's claim"))
                .with_hint("ask its holder to release it"));
        }
        [Conflict::FOLDER, _] if is_new => Permission::WriteInbox,
        [Task::FOLDER, _] => match found::<Task>(context, path).and_then(|task| task.assignee) {
            Some(holder) if holder != me.id => Permission::SubmitReview,
            _ => Permission::WriteOwnTasks,
        },
        _ => Kind::permission_to_write(path),
    };
    me.require(needed).map_err(|error| Error {
        message: format!("you may not edit {path}: {}", error.message),
        ..error
    })
}

fn found<E: Entity>(context: &Context, path: &str) -> Option<E> {
    context.store().open(path).ok().flatten().map(|open| open.item)
}
