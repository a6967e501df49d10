//! `.local/`: this machine's own files. Any of them may be missing or damaged at any time.

use std::{
    fs::{self, File, OpenOptions},
    io::{self, Read},
    path::{Path, PathBuf},
};

use serde::{Serialize, de::DeserializeOwned};

use super::{
    Stat, Store,
    atomic::{Durability, replace_with},
};
use crate::{
    model::{Error, Result},
    platform,
};

pub(super) const FOLDER: &str = ".local";
const HERE: &str = "here-";

/// A folder within `.local/`. Names are relative to it.
#[derive(Clone)]
pub(crate) struct Local<'a> {
    store: &'a Store,
    folder: String,
}

impl Store {
    /// The files that a copy of the tree may keep: history, indexes, presence.
    pub fn local(&self) -> Local<'_> {
        Local { store: self, folder: FOLDER.to_owned() }
    }

    /// The files that a copy of the tree must not inherit: bindings, process ids, wake settings
    /// and the device's identity. Their folder is named after the identity of `.local/` itself.
    pub fn here(&self) -> Local<'_> {
        // It only has to be made once. If it cannot be, whatever is then written there says why.
        let existing = || fs::symlink_metadata(self.root.join(FOLDER)).ok().filter(|m| m.is_dir());
        let metadata = existing().or_else(|| {
            self.local().folder().ok()?;
            existing()
        });
        let identity = metadata.map_or(0, |metadata| platform::identity(&metadata));
        Local { store: self, folder: format!("{FOLDER}/{HERE}{identity:016x}") }
    }

    /// Replaces a file of the tree that is a secret and not a document, such as `peers.yaml`.
    pub fn write_secret(&self, path: &str, bytes: &[u8]) -> Result<()> {
        let written =
            self.locate(path).and_then(|place| replace_with(&place, bytes, Durability::Secret));
        written.map_err(|error| Error::io(format!("write {path}"), &error))
    }
}

impl Local<'_> {
    fn relative(&self, name: &str) -> String {
        format!("{}/{name}", self.folder)
    }

    /// This folder on disk, made if need be.
    pub fn folder(&self) -> io::Result<PathBuf> {
        self.make(&self.folder)
    }

    /// The place for `name` on disk, with the folders above it made.
    pub fn path(&self, name: &str) -> io::Result<PathBuf> {
        let relative = self.relative(name);
        let (folder, name) = super::split(&relative);
        let place = self.make(folder)?.join(plain(name)?);
        if place.is_symlink() {
            fs::remove_file(&place)?;
        }
        Ok(place)
    }

    /// Makes `folder`, clearing away any file or link that stands in its place. It never makes
    /// the tree itself: one that has vanished must stay so.
    fn make(&self, folder: &str) -> io::Result<PathBuf> {
        let mut place = self.store.root.clone();
        for name in folder.split('/') {
            place.push(plain(name)?);
            match fs::symlink_metadata(&place) {
                Ok(metadata) if metadata.is_dir() => continue,
                Ok(_) => drop(fs::remove_file(&place)),
                Err(_) => {}
            }
            let made = fs::create_dir(&place);
            platform::give_to_folder_owner(&place);
            match made {
                Err(error) if !fs::symlink_metadata(&place).is_ok_and(|m| m.is_dir()) => {
                    return Err(error);
                }
                // Whatever the project's own ignore rules say, this is never committed.
                Ok(()) if name == FOLDER => {
                    drop(replace_with(&place.join(".gitignore"), b"*\n", Durability::Unflushed))
                }
                Ok(()) if name.starts_with(HERE) => drop_inherited(&place),
                _ => {}
            }
        }
        Ok(place)
    }

    /// Opens a file that exists, for reading.
    pub fn open(&self, name: &str) -> io::Result<File> {
        platform::open_plain(
            &self.store.locate(&self.relative(name))?,
            OpenOptions::new().read(true),
        )
    }

    /// Opens or creates a file for reading and appending, clearing away a folder in its place.
    pub fn open_to_append(&self, name: &str) -> io::Result<File> {
        let place = self.path(name)?;
        let open = || {
            platform::open_plain(&place, OpenOptions::new().read(true).append(true).create(true))
        };
        let file = match open() {
            Err(_) if place.is_dir() => {
                fs::remove_dir_all(&place)?;
                open()?
            }
            opened => opened?,
        };
        platform::give_to_folder_owner(&place);
        Ok(file)
    }

    pub fn read(&self, name: &str) -> Option<Vec<u8>> {
        if let Some(kept) = self.store.kept(&self.relative(name)) {
            return kept;
        }
        let mut bytes = Vec::new();
        self.open(name).ok()?.read_to_end(&mut bytes).ok()?;
        Some(bytes)
    }

    /// Replaces a file atomically, clearing away a folder in its place. It does not wait for the disk.
    pub fn write(&self, name: &str, bytes: &[u8]) -> io::Result<()> {
        let written = self.path(name).and_then(|place| {
            let replace = || replace_with(&place, bytes, Durability::Unflushed);
            match replace() {
                Err(_) if place.is_dir() => fs::remove_dir_all(&place).and_then(|()| replace()),
                replaced => replaced,
            }
        });
        self.store.saved_or_kept(&self.relative(name), Some(bytes), written)
    }

    /// The value in a file; `None` if it is missing or damaged.
    pub fn read_json<T: DeserializeOwned>(&self, name: &str) -> Option<T> {
        serde_json::from_slice(&self.read(name)?).ok()
    }

    pub fn write_json(&self, name: &str, value: &impl Serialize) -> io::Result<()> {
        self.write(name, &serde_json::to_vec(value)?)
    }

    pub fn remove(&self, name: &str) -> io::Result<()> {
        let path = self.relative(name);
        let removed = match fs::remove_file(self.store.locate(&path)?) {
            // A read-only disk refuses even to remove what is not there.
            Err(_) if self.stat(name).is_none() => Ok(()),
            result => result,
        };
        self.store.saved_or_kept(&path, None, removed)
    }

    pub fn stat(&self, name: &str) -> Option<Stat> {
        self.store.stat(&self.relative(name))
    }

    /// The names in a folder, sorted, without hidden ones.
    pub fn names(&self, folder: &str) -> Vec<String> {
        let folder = self.relative(folder);
        let mut names = self.store.names(&folder);
        self.store.apply_kept(&folder, &mut names);
        names
    }
}

fn plain(name: &str) -> io::Result<&str> {
    let escapes = matches!(name, "" | "." | "..") || name.contains(['\\', ':']);
    if escapes { Err(io::Error::other("the path leads out of the tree")) } else { Ok(name) }
}

/// Removes the `here` folders that came with a copy of the tree.
fn drop_inherited(own: &Path) {
    let siblings = own.parent().and_then(|local| fs::read_dir(local).ok());
    for entry in siblings.into_iter().flatten().flatten() {
        if entry.file_name().to_string_lossy().starts_with(HERE) && entry.path() != own {
            let _ = fs::remove_dir_all(entry.path());
        }
    }
}
