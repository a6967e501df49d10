//! On macOS and Windows, several spellings of a path reach one file: other letter case, another
//! Unicode form, a short name such as `LOCAL~1`. Sync takes a file only under the name it is listed by.

use std::collections::{HashMap, HashSet};

use unicode_normalization::UnicodeNormalization;

use crate::store::Store;

/// Whether the tree's disk takes different spellings for one name.
pub(super) fn is_loose(store: &Store) -> bool {
    crate::platform::FOLDS_UNICODE || store.stat(".LOCAL").is_some()
}

fn fold(path: &str) -> String {
    path.to_uppercase().to_lowercase().nfd().collect()
}

/// The names on a loose disk, for one batch of reads or writes.
pub(super) struct Spelling<'a> {
    store: &'a Store,
    listed: HashMap<String, HashSet<String>>,
    /// The files and folders that this batch will make, by their folded paths.
    planned: HashMap<String, String>,
}

/// Each folder on the way to `path`, and then `path` itself.
fn steps(path: &str) -> impl Iterator<Item = &str> {
    path.match_indices('/').map(|(end, _)| path.split_at(end).0).chain([path])
}

impl<'a> Spelling<'a> {
    pub fn new(store: &'a Store) -> Self {
        Self { store, listed: HashMap::new(), planned: HashMap::new() }
    }

    /// The file or folder of another spelling that `path` would reach, if any.
    pub fn twin(&mut self, path: &str) -> Option<String> {
        steps(path).find_map(|step| {
            let name = step.rsplit('/').next().unwrap_or(step);
            let folder = step.strip_suffix(name).unwrap_or_default();
            let list = || self.store.names(folder.trim_end_matches('/')).into_iter().collect();
            let names = self.listed.entry(folder.to_owned()).or_insert_with(list);
            if names.contains(name) || self.store.stat(step).is_none() {
                return None;
            }
            // It may have been made since the folder was listed.
            *names = list();
            let folded = fold(name);
            (!names.contains(name)).then(|| {
                match names.iter().find(|other| fold(other) == folded) {
                    Some(other) => format!("{folder}{other}"),
                    None => "a file of another name".to_owned(),
                }
            })
        })
    }

    /// As [`Self::twin`], for a file that is about to be made, and so also among the others that are.
    pub fn plan(&mut self, path: &str) -> Option<String> {
        self.twin(path).or_else(|| {
            steps(path).find_map(|step| {
                let first = self.planned.entry(fold(step)).or_insert_with(|| step.to_owned());
                (first != step).then(|| first.clone())
            })
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_batch_never_makes_two_spellings_of_a_file_or_folder() {
        let scratch = tempfile::tempdir().unwrap();
        let store = Store::new(scratch.path().to_owned());
        let mut spelling = Spelling::new(&store);
        for path in ["notes/Plan.md", "notes/caf\u{e9}.md", "notes/other.md"] {
            assert_eq!(spelling.plan(path), None);
        }
        assert_eq!(spelling.plan("notes/plan.md").unwrap(), "notes/Plan.md");
        assert_eq!(spelling.plan("notes/cafe\u{301}.md").unwrap(), "notes/caf\u{e9}.md");
        assert_eq!(spelling.plan("Notes/new.md").unwrap(), "notes");
    }
}
