//! Edits that a hook has announced as patches.
//!
//! An agent's tool that replaces a string or applies a patch works on the file as it is on disk.
//! What it saves is therefore made from the current text, whatever it undoes.

use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

use super::{Store, digest};
use crate::model::{Error, Result};

/// The tool may be refused, and a later save by someone else must not pass for its patch.
const LIFE: Duration = Duration::from_secs(10);

#[derive(Serialize, Deserialize)]
struct Announcement {
    /// The digest of the text that is about to be patched.
    text: u64,
    at: SystemTime,
}

/// Files share 256 names, so that these never pile up. The digest tells whose one is.
fn name_of(path: &str) -> String {
    format!("patched/{:02x}", digest(path.as_bytes()) as u8)
}

impl Store {
    /// Notes that a tool is about to patch the file.
    pub fn announce_patch(&self, path: &str) -> Result<()> {
        let Some(text) = self.read_bytes(path)? else { return Ok(()) };
        let announcement = Announcement { text: digest(&text), at: SystemTime::now() };
        self.local()
            .write_json(&name_of(path), &announcement)
            .map_err(|error| Error::io(format!("note the edit of {path}"), &error))
    }

    /// Whether the file's last save is an announced patch of `current`.
    pub(super) fn is_patch_of(&self, path: &str, current: &[u8]) -> bool {
        let Some(announcement) = self.local().read_json::<Announcement>(&name_of(path)) else {
            return false;
        };
        let is_in_time =
            self.stat(path).is_some_and(|stat| stat.modified() < announcement.at + LIFE);
        is_in_time && announcement.text == digest(current)
    }
}
