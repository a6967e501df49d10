//! The names of the files in a tree.

use std::{
    fs, io,
    path::{MAIN_SEPARATOR, Path, PathBuf},
};

use super::{Stat, Store, in_parallel, join};
use crate::{
    model::{Error, Result, Warning, is_document},
    platform,
};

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
        let failed = |folder: &str, error: io::Error| match folder {
            "" => Error::io("list the tree", &error),
            _ => Error::io(format!("list {folder}/"), &error),
        };
        let start = self.locate_folder(folder).map_err(|error| failed(folder, error))?;
        let mut folders = vec![(folder.to_owned(), start)];
        let mut documents = Vec::new();
        while let Some((folder, place)) = folders.pop() {
            match self.list_into(&folder, &place, &mut documents) {
                Ok(inner) => folders.extend(inner),
                // Anything may vanish during the walk, except the tree itself.
                Err(error) if is_gone(&error) && !folder.is_empty() => {}
                Err(error) => return Err(failed(&folder, error)),
            }
        }
        Ok(documents)
    }

    /// Adds the documents of one folder, and gives the folders within it.
    fn list_into(
        &self,
        folder: &str,
        place: &Path,
        documents: &mut Vec<(String, Stat)>,
    ) -> io::Result<Vec<(String, PathBuf)>> {
        let mut folders = Vec::new();
        let mut paths = Vec::new();
        let mut files = Vec::new();
        for entry in fs::read_dir(place)? {
            let entry = entry?;
            let name = entry.file_name();
            let Some(name) = name.to_str().filter(|name| !name.starts_with('.')) else { continue };
            let path = join(folder, name);
            let kind = match entry.file_type() {
                Err(error) if is_gone(&error) => continue,
                kind => kind?,
            };
            if kind.is_dir() {
                folders.push((path, entry.path()));
            } else if kind.is_file() && is_document(&path) {
                paths.push(path);
                files.push(entry);
            } else if kind.is_symlink() && is_document(&path) {
                let message = "is a symbolic link, and links are never followed";
                self.warn(Warning::about(&path, message));
            }
        }
        let stats = in_parallel(&files, files.len(), |part| {
            part.iter().map(platform::stat_entry).collect::<Vec<_>>()
        });
        let stats = stats.into_iter().flatten();
        documents
            .extend(paths.into_iter().zip(stats).filter_map(|(path, stat)| Some((path, stat?))));
        Ok(folders)
    }

    /// The path within the tree of a place on disk.
    pub fn relative(&self, place: &Path) -> Option<String> {
        relative(&self.root, place)
    }
}

fn is_gone(error: &io::Error) -> bool {
    matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory)
}

pub(super) fn relative(root: &Path, place: &Path) -> Option<String> {
    Some(place.strip_prefix(root).ok()?.to_str()?.replace(MAIN_SEPARATOR, "/"))
}
