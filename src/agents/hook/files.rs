//! What a hook does about the files that a tool call reads and edits.

use std::path::PathBuf;

use super::{Hook, reply::Reply};
use crate::{
    model::{Code, Result},
    ops::{
        delivery::{
            guard::{
                self,
                saves::{self, Access},
            },
            hook_log,
        },
        overlap, session,
    },
};

impl Hook<'_> {
    fn places(&self, paths: &[PathBuf]) -> Vec<PathBuf> {
        paths.iter().map(|path| self.cwd.join(path)).collect()
    }

    fn reader(&self) -> String {
        saves::reader(&self.session, self.event.subagent.as_deref())
    }

    fn edit_access(&self) -> Access {
        if self.event.is_patch { Access::Patch } else { Access::Rewrite }
    }

    pub(super) fn note_accesses(&self) {
        let reader = self.reader();
        // Codex sends a patch as a command that names its files. The edit comes last, so it counts.
        for (access, paths) in [
            (Access::Unknown, &self.event.named_in_tree),
            (Access::Read, &self.event.reads),
            (self.edit_access(), &self.event.edits),
        ] {
            saves::note(&self.context, &reader, access, &self.places(paths));
        }
    }

    pub(super) fn own_faults(&self) -> String {
        let edited = self.places(&self.event.edits);
        let named = self.places(&self.event.named_in_tree);
        guard::faults(&self.context, &edited, &named)
    }

    /// New conflicts of the edited files with other checkouts. The session's news must not be lost
    /// to a failure here, so that is only recorded, for `doctor`.
    pub(super) fn overlaps(&self) -> String {
        let edited = self.places(&self.event.edits);
        overlap::after_edit(&self.context, &edited, || self.agent()).unwrap_or_else(|error| {
            hook_log::record(&self.context, self.call.tool.name, "overlap", Some(&error.message));
            String::new()
        })
    }

    pub(super) fn before_edit(&self) -> Result<Reply> {
        let places = self.places(&self.event.edits);
        if places.is_empty()
            || guard::surely_allowed(&self.context, &self.session, &self.cwd, &places)
        {
            return Ok(Reply::Nothing);
        }
        let agent = match self.agent() {
            Err(error) if error.code == Code::Io => {
                let refusal = guard::refusal_of_stranger(&self.context, &self.cwd, &places)?;
                return Ok(refusal.map_or(Reply::Nothing, Reply::Deny));
            }
            agent => agent?,
        };
        // A conversation that its window has left gets no news, but is kept off claimed files.
        if agent.is_none() && session::find(&self.context, &self.session).is_none() {
            return Ok(Reply::Nothing);
        }
        if let Some(refusal) = guard::refusal(&self.context, &self.cwd, &places)? {
            return Ok(Reply::Deny(refusal));
        }
        saves::announce(&self.context, &self.reader(), self.edit_access(), &places);
        Ok(Reply::Nothing)
    }
}
