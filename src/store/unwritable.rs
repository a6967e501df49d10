//! A tree that cannot be written: its disk is full, it is read-only, or parts are another user's.
//!
//! A hook must still brief its agent, deliver mail and guard claims then, but it notes each of
//! these in `.local/` and reads the note back. So a store can be told to keep in memory what it
//! fails to write there. The work goes on for the life of the process, and the caller says what
//! was not saved. Documents are never kept that way: a write to the tree succeeds or is an error.

use std::{collections::BTreeMap, fs, io, path::Path};

use walkdir::WalkDir;

use super::{Store, guard};
use crate::platform;

/// More than one block of any usual disk, so that a file's last free bytes do not pass for room.
const PROBE_BYTES: usize = 64 << 10;

/// What could not be written in `.local/`.
#[derive(Default)]
pub(super) struct Unsaved {
    /// By path in the tree; `None` for a file that could not be removed.
    files: BTreeMap<String, Option<Vec<u8>>>,
    /// The first failure.
    cause: Option<String>,
}

impl Store {
    /// From now on, what cannot be written in `.local/` is kept in memory instead of failing.
    pub fn keep_unsaved(&self) {
        guard(&self.unsaved).get_or_insert_default();
    }

    /// Why something was kept only in memory, if anything was.
    pub fn unsaved_cause(&self) -> Option<String> {
        guard(&self.unsaved).as_ref()?.cause.clone()
    }

    /// Passes on how the writing of `bytes` at `path` went, unless a failure is to be kept.
    pub(super) fn saved_or_kept(
        &self,
        path: &str,
        bytes: Option<&[u8]>,
        written: io::Result<()>,
    ) -> io::Result<()> {
        let mut unsaved = guard(&self.unsaved);
        let Some(unsaved) = unsaved.as_mut() else { return written };
        match written {
            Ok(()) => drop(unsaved.files.remove(path)),
            Err(error) => {
                unsaved.cause.get_or_insert_with(|| format!("cannot write {path}: {error}"));
                unsaved.files.insert(path.to_owned(), bytes.map(<[u8]>::to_vec));
            }
        }
        Ok(())
    }

    /// What is kept in memory for `path`, if anything: its bytes, or that it was removed.
    pub(super) fn kept(&self, path: &str) -> Option<Option<Vec<u8>>> {
        guard(&self.unsaved).as_ref()?.files.get(path).cloned()
    }

    /// Brings the names that the disk has in `folder` in line with what is kept in memory.
    pub(super) fn apply_kept(&self, folder: &str, names: &mut Vec<String>) {
        let unsaved = guard(&self.unsaved);
        for (path, bytes) in unsaved.iter().flat_map(|unsaved| &unsaved.files) {
            let (own_folder, name) = super::split(path);
            if own_folder == folder {
                names.retain(|other| other != name);
                names.extend(bytes.as_ref().map(|_| name.to_owned()));
                names.sort_unstable();
            }
        }
    }

    /// Checks, by writing a file and removing it, that the tree has room and takes writes.
    pub fn probe(&self) -> io::Result<()> {
        let serial = getrandom::u64().map_err(|error| io::Error::other(error.to_string()))?;
        let place = self.local().path(&format!(".probe-{serial:x}"))?;
        let written = fs::write(&place, vec![0; PROBE_BYTES]);
        let removed = fs::remove_file(&place);
        written.and(removed)
    }

    /// The folders of the tree, and the files of `.local/`, that this user may not write, each with
    /// the reason. What lies within such a folder is left out. Documents are replaced, not written
    /// in place, so they depend only on their folder.
    pub fn unwritable_places(&self) -> Vec<(String, io::Error)> {
        let local = self.root.join(super::local::FOLDER);
        let matters = |place: &Path, is_folder: bool| is_folder || place.starts_with(&local);
        let mut found = Vec::new();
        let mut entries = WalkDir::new(&self.root).sort_by_file_name().into_iter();
        while let Some(entry) = entries.next() {
            let Ok(entry) = entry else { continue };
            let is_folder = entry.file_type().is_dir();
            if is_folder && entry.file_name() == ".git" {
                entries.skip_current_dir();
            } else if matters(entry.path(), is_folder)
                && let Err(error) = platform::check_writable(entry.path())
                && error.kind() != io::ErrorKind::NotFound
            {
                found.push((self.relative(entry.path()).unwrap_or_default(), error));
                if is_folder {
                    entries.skip_current_dir();
                }
            }
        }
        found
    }
}
