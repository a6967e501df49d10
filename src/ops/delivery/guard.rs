//! Whether an agent may edit a file with its own tools, and what such an edit has broken.

use std::{
    path::{Component, Path, PathBuf},
    time::Duration,
};

use serde::{Deserialize, Serialize};

use super::pass::{Evidence, Kind, Pass};
use crate::{
    format::{
        Entity, badge, claim::FOLDER as CLAIMS, conflict, document::Document, mail, manifest, task,
        text,
    },
    model::{
        AgentId, Claim, Code, Conflict, Error, Fault, Message, Pattern, Permission, Result, Task,
        Warning, is_document, is_markdown, same_id,
    },
    ops::{
        Actor, Context, ToolSession,
        claim::{self, Obstacle},
        roster, rules,
    },
    platform::real_path,
    store::root,
};

/// A file that a shell command names counts as its work if it changed this recently.
const JUST_NOW: Duration = Duration::from_secs(60);
const SHOWN: usize = 5;

/// What a pass of [`Kind::Edits`] remembers. Only an agent with no scope gets one.
#[derive(Serialize, Deserialize)]
struct Elsewhere {
    /// The paths and globs in other agents' claims.
    claimed: Vec<String>,
}

/// Whether the spelling of `place` suggests the tree. It asks the disk nothing.
fn looks_shared(context: &Context, place: &Path) -> bool {
    place.starts_with(context.root())
        || place.iter().any(|name| name.eq_ignore_ascii_case(root::NAME))
}

/// `place` without `..` or links. It need not exist.
fn settled(place: &Path) -> PathBuf {
    place.components().fold(PathBuf::new(), |mut known, part| {
        if part == Component::ParentDir {
            known.pop();
            return known;
        }
        known.push(part);
        real_path(&known).unwrap_or(known)
    })
}

/// Whether it is sure, from a few stats, that nothing keeps the session from these files.
pub(crate) fn surely_allowed(
    context: &Context,
    session: &ToolSession,
    folder: &Path,
    places: &[PathBuf],
) -> bool {
    let Some(pass) = Pass::<Elsewhere>::valid(context.store(), session, Kind::Edits) else {
        return false;
    };
    // Taken as a folder, a name covers all that it could mean.
    let claimed = pass.facts.claimed.iter().filter_map(|text| Pattern::new(text, |_| false).ok());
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
    let store = context.store();
    let _lock = store.lock()?;
    let checked = context.actor().and_then(|me| {
        let mut evidence = Evidence::new(store);
        evidence.file(store, &badge::path_of(&me.id));
        evidence.folder(store, CLAIMS, 8);
        // Read again, now that any later change to the badge is sure to show.
        let me = context.actor()?;
        if let Some(session) = context.caller.session.as_ref().filter(|_| me.scope == ["**"]) {
            let others =
                store.scan::<Claim>(CLAIMS)?.items.into_iter().filter(|c| c.agent != me.id);
            let claimed = others.flat_map(|claim| claim.paths).collect();
            Pass { evidence, facts: Elsewhere { claimed } }.grant(store, session, Kind::Edits);
        }
        places.iter().try_for_each(|place| check(context, &me, folder, place))
    });
    match checked {
        Ok(()) => Ok(None),
        Err(Error { code: Code::Denied | Code::Held, message, hint, .. }) => {
            let hint = hint.map(|hint| format!(" What to do: {hint}")).unwrap_or_default();
            Ok(Some(text::line(&format!("[collab] {message}.{hint}"), 3000)))
        }
        Err(error) => Err(error),
    }
}

fn check(context: &Context, me: &Actor, folder: &Path, place: &Path) -> Result<()> {
    let real = settled(place);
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
    let (lower, upper) = (path.to_lowercase(), path.to_uppercase().replace(".MD", ".md"));
    let is_new = store.stat(path).is_none();
    let needed = match lower.split('/').collect::<Vec<_>>()[..] {
        [".local", ..] => {
            return Err(Error::denied(".shared/.local/ holds collab's own state")
                .with_hint("leave it alone"));
        }
        [mail::FOLDER, owner, _] if same_id(owner, me.id.as_str()) => return Ok(()),
        [mail::FOLDER, owner, _]
            if !is_new && found::<Message>(context, path).is_some_and(|m| m.from != me.id) =>
        {
            return Err(Error::denied(format!("{path} is mail for {owner}, and not from you"))
                .with_hint("send a new message under another file name"));
        }
        [CLAIMS, _] if found::<Claim>(context, path).is_some_and(|claim| claim.agent != me.id) => {
            return Err(Error::denied(format!("{path} is another agent's claim"))
                .with_hint("ask its holder to release it"));
        }
        [conflict::FOLDER, _] if is_new => Permission::WriteInbox,
        [task::FOLDER, _] => match found::<Task>(context, path).and_then(|task| task.assignee) {
            Some(holder) if holder != me.id => Permission::SubmitReview,
            _ => Permission::WriteOwnTasks,
        },
        _ => {
            std::cmp::max_by_key(Permission::to_write(&lower), Permission::to_write(&upper), |p| {
                p.least_role()
            })
        }
    };
    me.require(needed).map_err(|error| Error {
        message: format!("you may not edit {path}: {}", error.message),
        ..error
    })
}

fn found<E: Entity>(context: &Context, path: &str) -> Option<E> {
    context.store().open(path).ok().flatten().map(|open| open.item)
}

/// A word on each file of the tree that is amiss after the agent `edited` it, or `named` it in a
/// command. It is empty if there is nothing to say.
pub(crate) fn faults(context: &Context, edited: &[PathBuf], named: &[PathBuf]) -> String {
    let store = context.store();
    let in_tree = |place: &PathBuf| {
        let path = store.relative(&looks_shared(context, place).then(|| settled(place))?)?;
        (is_markdown(&path) && is_document(&path)).then_some(path)
    };
    let is_fresh = |path: &String| {
        store
            .stat(path)
            .is_some_and(|stat| stat.modified().elapsed().map_or(true, |age| age < JUST_NOW))
    };
    let mut paths: Vec<_> = edited.iter().filter_map(in_tree).collect();
    paths.extend(named.iter().filter_map(in_tree).filter(is_fresh));
    // Reading may merge, which must not happen to a tree in a newer format.
    if paths.is_empty() || context.clone().checked().is_err() {
        return String::new();
    }
    for path in &paths {
        if let Some(Some(breach)) =
            store.read_or_warn(path, |document| breach(context, path, &document))
        {
            store.warn(Warning::about(path, breach));
        }
    }
    let warnings = context.take_warnings();
    let own = warnings
        .iter()
        .filter(|warning| warning.path.as_ref().is_some_and(|path| paths.contains(path)));
    let word =
        |warning| format!("[collab] Check your edit: {}\n", text::line(&format!("{warning}"), 500));
    own.take(SHOWN).map(word).collect()
}

fn breach(context: &Context, path: &str, document: &Document) -> Result<Option<String>, Fault> {
    match path.split('/').collect::<Vec<_>>()[..] {
        [manifest::PATH] => drop(manifest::read(document)?),
        [CLAIMS, name] if Claim::is_named(name) => {
            return Ok(claim::faults(&Claim::of(path, document)?)
                .next()
                .map(|error| error.message));
        }
        [conflict::FOLDER, name] if Conflict::is_named(name) => drop(Conflict::of(path, document)?),
        [mail::FOLDER, name] if Message::is_named(name) => {
            return Ok(Some("is in nobody's inbox; move it to inbox/AGENT/".to_owned()));
        }
        [mail::FOLDER, owner, name] if Message::is_named(name) => {
            Message::of(path, document)?;
            if let Err(Error { message, hint, .. }) =
                roster::member(context, &AgentId::written(owner))
            {
                return Ok(Some(format!(
                    "will reach nobody: {message}; {}",
                    hint.unwrap_or_default()
                )));
            }
        }
        _ => {}
    }
    rules::breach(context, path, document)
}
