//! Following every document of a tree.

use std::{
    collections::{BTreeSet, HashMap},
    time::{Duration, Instant},
};

use crate::{
    model::Result,
    ops::Context,
    store::{Change, Stat, Watcher},
};

/// How often the whole tree is compared, for file systems that report nothing.
const COMPARE_ALL: Duration = Duration::from_secs(10);

/// The documents that are added, changed or removed from now on, by a command, an editor or sync.
pub struct Changes {
    context: Context,
    watcher: Watcher,
    known: HashMap<String, Stat>,
    next_comparison: Instant,
}

impl std::fmt::Debug for Changes {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Changes").field("root", &self.context.root()).finish_non_exhaustive()
    }
}

impl Changes {
    /// Starts to follow the tree. Do this before the first look at it, so that nothing falls between.
    pub fn start(context: &Context) -> Result<Self> {
        context.may_read()?;
        let watcher = context.store().watch();
        Ok(Self {
            context: context.clone(),
            watcher,
            known: context.store().walk()?.into_iter().collect(),
            next_comparison: Instant::now() + COMPARE_ALL,
        })
    }

    /// The paths within the tree that have changed since the last call, sorted, as soon as there
    /// are any; none if `patience` ends first. A file that changed twice meanwhile is given once.
    pub fn next(&mut self, patience: Duration) -> Result<Vec<String>> {
        let started = Instant::now();
        loop {
            let left = patience.saturating_sub(started.elapsed());
            let until_comparison = self.next_comparison.saturating_duration_since(Instant::now());
            let reported = self.watcher.wait(left.min(until_comparison));
            let changed = if reported.contains(&Change::Rescan) {
                // What comes into a new folder before it is watched is not reported.
                self.next_comparison = Instant::now() + super::NEW_FOLDER;
                self.compare_all()?
            } else if Instant::now() >= self.next_comparison {
                self.next_comparison = Instant::now() + COMPARE_ALL;
                self.compare_all()?
            } else {
                self.compare(reported)
            };
            if !changed.is_empty() || started.elapsed() >= patience {
                return Ok(changed.into_iter().collect());
            }
        }
    }

    fn compare(&mut self, reported: Vec<Change>) -> BTreeSet<String> {
        let mut changed = BTreeSet::new();
        for change in reported {
            let Change::Document { path, .. } = change else { continue };
            let is_file = self.context.root().join(&path).is_file();
            let now = if is_file { self.context.store().stat(&path) } else { None };
            let before = match now {
                Some(stat) => self.known.insert(path.clone(), stat),
                None => self.known.remove(&path),
            };
            if before != now {
                changed.insert(path);
            }
        }
        changed
    }

    fn compare_all(&mut self) -> Result<BTreeSet<String>> {
        let now: HashMap<_, _> = self.context.store().walk()?.into_iter().collect();
        let paths = now.keys().chain(self.known.keys());
        let changed = paths.filter(|path| now.get(*path) != self.known.get(*path));
        let changed = changed.cloned().collect();
        self.known = now;
        Ok(changed)
    }
}
