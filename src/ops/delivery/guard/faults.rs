//! What an agent's direct edit of the tree has broken.

use std::{path::PathBuf, time::Duration};

use super::looks_shared;
use crate::{
    format::{
        Entity, batch,
        claim::FOLDER as CLAIMS,
        conflict,
        document::Document,
        file::{self, Attachment},
        handoff, inbox, manifest, project, review, text,
    },
    model::{
        AgentId, Batch, Claim, Conflict, Error, Fault, Handoff, Message, Project, Result, Review,
        Warning, is_document, is_markdown,
    },
    ops::{Context, claim, delivery::without_end_tags, roster, rules},
};

/// A file that a shell command names counts as its work if it changed this recently.
const JUST_NOW: Duration = Duration::from_secs(60);
const SHOWN: usize = 5;

/// A word on each file of the tree that is amiss after the agent `edited` it, or `named` it in a
/// command. It is empty if there is nothing to say.
pub(crate) fn faults(context: &Context, edited: &[PathBuf], named: &[PathBuf]) -> String {
    let store = context.store();
    let in_tree = |place: &PathBuf| {
        let path =
            store.relative(&looks_shared(context, place).then(|| claim::resolved(place))?)?;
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
    let word = |warning: &Warning| {
        let fault = text::line(&without_end_tags(&warning.to_string()), 500);
        format!("[collab] Check your edit: {fault}\n")
    };
    own.take(SHOWN).map(word).collect()
}

/// Checks that a file which is named as an `E` can be read as one.
fn check<E: Entity>(name: &str, path: &str, document: &Document) -> Result<(), Fault> {
    if E::is_named(name) { E::of(path, document).map(drop) } else { Ok(()) }
}

fn breach(context: &Context, path: &str, document: &Document) -> Result<Option<String>, Fault> {
    match path.split('/').collect::<Vec<_>>()[..] {
        [manifest::PATH] => manifest::read(document)?.1.into_iter().try_for_each(Err)?,
        [CLAIMS, name] if Claim::is_named(name) => {
            return Ok(claim::faults(&Claim::of(path, document)?)
                .next()
                .map(|error| error.message));
        }
        [file::FOLDER, name] => check::<Attachment>(name, path, document)?,
        [batch::FOLDER, name] => check::<Batch>(name, path, document)?,
        [conflict::FOLDER, name] => check::<Conflict>(name, path, document)?,
        [handoff::FOLDER, name] => check::<Handoff>(name, path, document)?,
        [project::FOLDER, name] => check::<Project>(name, path, document)?,
        [review::FOLDER, name] => check::<Review>(name, path, document)?,
        [inbox::FOLDER, name] if Message::is_named(name) => {
            return Ok(Some(rules::NO_INBOX.to_owned()));
        }
        [inbox::FOLDER, owner, name] if Message::is_named(name) => {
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
