//! What an agent's direct edit of the tree has broken.

use std::{path::PathBuf, time::Duration};

use super::documents_among;
use crate::{
    format::{document::Document, text},
    model::{Claim, Entity, Fault, HasFields, Kind, Message, Result, Warning},
    ops::{Context, claim, delivery::without_end_tags, roster, rules},
};

/// A file that a shell command names counts as its work if it changed this recently.
const JUST_NOW: Duration = Duration::from_secs(60);
const SHOWN: usize = 5;

/// A word on each file of the tree that is amiss after the agent `edited` it, or `named` it in a
/// command. It is empty if there is nothing to say.
pub(crate) fn faults(context: &Context, edited: &[PathBuf], named: &[PathBuf]) -> String {
    let store = context.store();
    let is_fresh = |path: &String| {
        store
            .stat(path)
            .is_some_and(|stat| stat.modified().elapsed().map_or(true, |age| age < JUST_NOW))
    };
    let mut paths = documents_among(context, edited);
    paths.extend(documents_among(context, named).into_iter().filter(is_fresh));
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

/// The rule that the document breaks, if any. It is a fault if it cannot be read as its kind.
fn breach(context: &Context, path: &str, document: &Document) -> Result<Option<String>, Fault> {
    if let Some(kind) = Kind::of(path) {
        let fields = document.fields_at(path);
        (kind.read)(&fields)?;
        for warning in fields.into_warnings() {
            context.store().warn(warning.warning(path));
        }
    }
    match path.split('/').collect::<Vec<_>>()[..] {
        [Claim::FOLDER, name] if Claim::is_named(name) => {
            let claim = Claim::of(path, document)?;
            Ok(claim::faults(&claim).next().map(|error| error.message))
        }
        [Message::FOLDER, name] if Message::is_named(name) => Ok(Some(rules::NO_INBOX.to_owned())),
        [Message::FOLDER, _, name] if Message::is_named(name) => {
            let recipient = Message::of(path, document)?.to;
            Ok(roster::member(context, &recipient).err().map(|error| {
                format!("will reach nobody: {}; {}", error.message, error.hint.unwrap_or_default())
            }))
        }
        _ => rules::breach(context, path, document),
    }
}
