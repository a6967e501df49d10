//! What hooks know of a direct save: which text its author had in front of them.
//!
//! An agent's tool that replaces a string or applies a patch works on the file as it is on disk.
//! What it saves is therefore made from the current text, whatever it undoes. A tool that writes a
//! file whole saves what the agent made of the text that it last read or saved, and so hooks keep
//! the digest of that text for each reader.

use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

use super::{Store, digest};
use crate::model::{Error, Result};

/// The tool may be refused, and a later save by someone else must not pass for its save.
const LIFE: Duration = Duration::from_secs(10);
/// A hook runs a moment after its tool, so a text that is younger may not be the one that was read.
const HOOK_DELAY: Duration = Duration::from_millis(250);

/// What a save is made from.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) enum Basis {
    /// The file as it is on disk.
    Patch,
    /// What its author last read or saved, by its digest. `None` if that is not known for sure.
    /// Every later text is somebody else's work.
    LastRead(Option<u64>),
}

#[derive(Serialize, Deserialize)]
struct Announcement {
    /// The digest of the text that is about to be replaced.
    text: u64,
    basis: Basis,
    at: SystemTime,
}

/// The text of one file that one reader last read or saved.
#[derive(Serialize, Deserialize)]
struct LastRead {
    reader: String,
    path: String,
    text: Option<u64>,
}

/// Files share 256 names, so that these never pile up. The digest tells whose one is.
fn announcement_name(path: &str) -> String {
    format!("announced/{:02x}", digest(path.as_bytes()) as u8)
}

/// These share 256 names too. A note that another has displaced is only evidence that is missing.
fn last_read_name(reader: &str, path: &str) -> String {
    format!("read/{:02x}", digest(format!("{reader}\n{path}").as_bytes()) as u8)
}

impl Store {
    /// Notes that a tool is about to patch the file.
    pub fn announce_patch(&self, path: &str) -> Result<()> {
        self.announce(path, Basis::Patch)
    }

    /// Notes that a tool of `reader` is about to write the file whole.
    pub fn announce_rewrite(&self, path: &str, reader: &str) -> Result<()> {
        match self.last_read(path, reader) {
            Some(last) => self.announce(path, Basis::LastRead(last.text)),
            // An announcement that another tool has left must not speak for this save.
            None => self.remove_note(&announcement_name(path), path),
        }
    }

    fn announce(&self, path: &str, basis: Basis) -> Result<()> {
        let Some(text) = self.read_bytes(path)? else { return Ok(()) };
        let announcement = Announcement { text: digest(&text), basis, at: SystemTime::now() };
        self.write_note(&announcement_name(path), path, &announcement)
    }

    /// What the file's last save was made from, if a hook announced it as a save over `current`.
    pub(super) fn announced_basis(&self, path: &str, current: &[u8]) -> Option<Basis> {
        let announcement = self.announcement(path)?;
        let is_in_time = self.stat(path)?.modified() < announcement.at + LIFE;
        (is_in_time && announcement.text == digest(current)).then_some(announcement.basis)
    }

    fn announcement(&self, path: &str) -> Option<Announcement> {
        self.local().read_json(&announcement_name(path))
    }

    /// Notes that `reader` has just read the whole file.
    pub fn note_read(&self, path: &str, reader: &str) -> Result<()> {
        let Some(text) = self.digest_on_disk(path) else { return Ok(()) };
        let age = self.stat(path).and_then(|stat| stat.modified().elapsed().ok());
        if age.is_some_and(|age| age > HOOK_DELAY) {
            return self.set_last_read(path, reader, Some(text));
        }
        let earlier = self.last_read(path, reader).and_then(|last| last.text);
        self.set_last_read(path, reader, earlier)
    }

    /// Notes that `reader` has just saved the file. After a patch it knows the whole of the new text
    /// only if it knew the whole of the old one.
    pub fn note_saved(&self, path: &str, reader: &str, is_patch: bool) -> Result<()> {
        if is_patch {
            let known = self.last_read(path, reader).and_then(|last| last.text);
            let patched = self.announcement(path).map(|announcement| announcement.text);
            if known.is_none() || known != patched {
                return Ok(());
            }
        }
        self.set_last_read(path, reader, self.digest_on_disk(path))
    }

    /// Notes that `reader` may have read or changed the file in a way that hooks cannot follow.
    pub fn forget_read(&self, path: &str, reader: &str) -> Result<()> {
        match self.last_read(path, reader) {
            Some(_) => self.remove_note(&last_read_name(reader, path), path),
            None => Ok(()),
        }
    }

    /// The reader saw these bytes, and not what a merge would make of them.
    fn digest_on_disk(&self, path: &str) -> Option<u64> {
        self.read_raw(path).ok().flatten().map(|bytes| digest(&bytes))
    }

    fn last_read(&self, path: &str, reader: &str) -> Option<LastRead> {
        let last: LastRead = self.local().read_json(&last_read_name(reader, path))?;
        (last.reader == reader && last.path == path).then_some(last)
    }

    fn set_last_read(&self, path: &str, reader: &str, text: Option<u64>) -> Result<()> {
        let last = LastRead { reader: reader.to_owned(), path: path.to_owned(), text };
        self.write_note(&last_read_name(reader, path), path, &last)
    }

    fn write_note(&self, name: &str, path: &str, note: &impl Serialize) -> Result<()> {
        self.local().write_json(name, note).map_err(|error| unnoted(path, &error))
    }

    fn remove_note(&self, name: &str, path: &str) -> Result<()> {
        self.local().remove(name).map_err(|error| unnoted(path, &error))
    }
}

fn unnoted(path: &str, error: &std::io::Error) -> Error {
    Error::io(format!("note which text of {path} was read"), error)
}
