//! Which documents have changed since a view last looked.

use std::{
    collections::{BTreeSet, HashMap, HashSet},
    time::SystemTime,
};

use crate::{
    model::Result,
    ops::{
        Context,
        watch::{self, Stat},
    },
};

/// Where to look for changes.
pub(super) enum Scope {
    /// Everywhere, which takes a `stat` for each file of the tree.
    Tree,
    /// Only at the documents that the file system has reported.
    Reported(BTreeSet<String>),
}

/// Each changed document with its size and times, or with `None` if it has gone.
pub(super) type Changes = Vec<(String, Option<Stat>)>;

#[derive(Default)]
pub(super) struct Files {
    stats: HashMap<String, Stat>,
    /// Those that were seen so soon after a write that a second one may have left the same stat.
    unsettled: HashSet<String>,
    /// Rises whenever a document is known to have changed.
    pub version: u64,
}

impl Files {
    pub fn changes(&mut self, context: &Context, scope: Scope) -> Result<Changes> {
        let now = SystemTime::now();
        let changes = match scope {
            Scope::Tree => self.compare_with(watch::files(context)?),
            Scope::Reported(paths) => {
                self.version += u64::from(!paths.is_empty());
                paths.into_iter().map(|path| (path.clone(), watch::stat(context, &path))).collect()
            }
        };
        for (path, stat) in &changes {
            let Some(stat) = stat else {
                self.stats.remove(path);
                continue;
            };
            self.stats.insert(path.clone(), *stat);
            if !stat.is_settled(now) {
                self.unsettled.insert(path.clone());
            }
        }
        Ok(changes)
    }

    /// The changes that lead to `present`, which is every document of the tree.
    fn compare_with(&mut self, present: Vec<(String, Stat)>) -> Changes {
        let mut known = std::mem::take(&mut self.stats);
        let unsettled = std::mem::take(&mut self.unsettled);
        let mut changes = Vec::new();
        let mut differs = false;
        self.stats.reserve(present.len());
        for (path, stat) in present {
            let is_same = known.remove(&path) == Some(stat);
            differs |= !is_same;
            if is_same && !unsettled.contains(&path) {
                self.stats.insert(path, stat);
            } else {
                changes.push((path, Some(stat)));
            }
        }
        self.version += u64::from(differs || !known.is_empty());
        changes.extend(known.into_keys().map(|path| (path, None)));
        changes
    }
}
