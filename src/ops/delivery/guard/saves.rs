//! Telling the store what an agent's tools read and save in the tree, so that it can judge a save
//! on evidence. The tool goes ahead even if that cannot be noted, and its save is judged as any other.

use std::path::PathBuf;

use super::documents_among;
use crate::{
    model::Result,
    ops::{Context, ToolSession},
};

/// What a tool call does with a file.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Access {
    /// It shows the agent the whole file.
    Read,
    /// It changes the file in place.
    Patch,
    /// It writes the file whole.
    Rewrite,
    /// It is a shell command that names the file, and may do any of these.
    Unknown,
}

/// Who has a text in its context. A subagent has a context of its own.
pub(crate) fn reader(session: &ToolSession, subagent: Option<&str>) -> String {
    let conversation = session.id.as_deref().unwrap_or_default();
    format!("{} {conversation} {}", session.tool, subagent.unwrap_or_default())
}

/// Notes that a tool of `reader` is about to write these files.
pub(crate) fn announce(context: &Context, reader: &str, access: Access, places: &[PathBuf]) {
    let store = context.store();
    for_each_document(context, places, |path| match access {
        Access::Patch => store.announce_patch(path),
        Access::Rewrite => store.announce_rewrite(path, reader),
        Access::Read | Access::Unknown => Ok(()),
    });
}

/// Notes what `reader` knows of these files, now that its tool has run.
pub(crate) fn note(context: &Context, reader: &str, access: Access, places: &[PathBuf]) {
    let store = context.store();
    for_each_document(context, places, |path| match access {
        Access::Read => store.note_read(path, reader),
        Access::Patch | Access::Rewrite => store.note_saved(path, reader, access == Access::Patch),
        Access::Unknown => store.forget_read(path, reader),
    });
}

fn for_each_document(context: &Context, places: &[PathBuf], act: impl Fn(&str) -> Result<()>) {
    for path in documents_among(context, places) {
        if let Err(error) = act(&path) {
            context.warn(error.message);
        }
    }
}
