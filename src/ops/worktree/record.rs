//! What `collab` knows of one worktree. It is kept in git's own folder for that worktree, so it goes
//! when the worktree goes, and no sandboxed agent can change it.

use std::{collections::BTreeMap, fs, path::Path};

use serde::{Deserialize, Serialize};

use crate::{
    git::git_folder,
    model::{Error, Result},
    store::replace_file,
};

const FILE: &str = "collab.json";

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Record {
    /// The agent or task that it was made for.
    pub name: Option<String>,
    /// The agent that a session started there is.
    pub agent: Option<String>,
    pub port: Option<u16>,
    /// Whether the files were copied and `worktree.setup` has succeeded.
    pub prepared: bool,
    /// The files that are hidden from git, by their path from the top.
    pub hidden: BTreeMap<String, Hidden>,
}

/// A file that preparing the worktree made or changed.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Hidden {
    pub tracked: bool,
    /// Of its content then; `None` if it was no readable file.
    pub hash: Option<u64>,
}

impl Record {
    /// Empty for a checkout that has none.
    pub fn read(path: &Path) -> Self {
        let bytes = git_folder(path).ok().and_then(|folder| fs::read(folder.join(FILE)).ok());
        bytes.and_then(|bytes| serde_json::from_slice(&bytes).ok()).unwrap_or_default()
    }

    pub fn change(path: &Path, edit: impl FnOnce(&mut Self)) -> Result<()> {
        let before = Self::read(path);
        let mut record = before.clone();
        edit(&mut record);
        if record == before {
            return Ok(());
        }
        let file = git_folder(path)?.join(FILE);
        let bytes = serde_json::to_vec(&record).map_err(std::io::Error::from);
        bytes
            .and_then(|bytes| replace_file(&file, &bytes))
            .map_err(|error| Error::io(format!("write {}", file.display()), &error))
    }
}
