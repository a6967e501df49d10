//! The names of the files in a tree.

use std::{
    fs, io,
    path::{MAIN_SEPARATOR, Path},
};

use walkdir::WalkDir;

use super::{Stat, Store};
use crate::model::{Code, Error, Result, Warning, is_document};

impl Store {
    /// The names in one folder, sorted, without hidden files and editors' leftovers.
    pub fn names(&self, folder: &str) -> Vec<String> {
        let entries =
            self.locate_folder(folder).and_then(fs::read_dir).into_iter().flatten().flatten();
        let names = entries.filter_map(|entry| entry.file_name().into_string().ok());
        let mut names: Vec<_> = names.filter(|name| is_document(name)).collect();
        names.sort_unstable();
        names
    }

    /// Every document, in no order. A folder that cannot be read is an error, so that its files are
    /// never taken for deleted.
    pub fn walk(&self) -> Result<Vec<(String, Stat)>> {
        self.walk_folder("")
    }

    /// As [`Store::walk`], for one folder, which need not exist.
    pub fn walk_folder(&self, folder: &str) -> Result<Vec<(String, Stat)>> {
        let start = self
            .locate_folder(folder)
            .map_err(|error| Error::io(format!("list {folder}/"), &error))?;
        let visible = |entry: &walkdir::DirEntry| {
            entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".")
        };
        let mut documents = Vec::new();
        for entry in WalkDir::new(start).into_iter().filter_entry(visible) {
            let entry = match entry {
                Ok(entry) => entry,
                Err(error) => {
                    let gone = error
                        .io_error()
                        .is_some_and(|error| error.kind() == io::ErrorKind::NotFound);
                    // Anything may vanish during the walk, except the tree itself.
                    let is_tree = error.depth() == 0 && folder.is_empty();
                    if gone && !is_tree {
                        continue;
                    }
                    return Err(Error::new(Code::Io, format!("cannot list the tree: {error}")));
                }
            };
            let Some(path) = self.relative(entry.path()).filter(|path| is_document(path)) else {
                continue;
            };
            if entry.file_type().is_symlink() {
                self.warn(Warning::about(
                    &path,
                    "is a symbolic link, and links are never followed",
                ));
            } else if entry.file_type().is_file()
                && let Ok(metadata) = fs::symlink_metadata(entry.path())
            {
                documents.push((path, Stat::of(&metadata)));
            }
        }
        Ok(documents)
    }

    /// The path within the tree of a place on disk.
    pub fn relative(&self, place: &Path) -> Option<String> {
        relative(&self.root, place)
    }
}

pub(super) fn relative(root: &Path, place: &Path) -> Option<String> {
    Some(place.strip_prefix(root).ok()?.to_str()?.replace(MAIN_SEPARATOR, "/"))
}
