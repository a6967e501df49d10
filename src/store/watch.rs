//! Hearing of changes to the tree. Events only make things faster: some file systems send none,
//! so every listener also looks again from time to time.

use std::{sync::mpsc, time::Duration};

use notify::{
    Event, EventKind, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher as _,
    event::{CreateKind, ModifyKind, RemoveKind, RenameMode},
};

use super::{Store, local, walk::relative};
use crate::model::is_document;

/// The one folder in `.local/` whose changes others show or pass on.
pub(crate) const PRESENCE: &str = "presence";

/// Something that happened in the tree.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Change {
    /// A document was written or removed. `renamed` means that it arrived whole.
    Document { path: String, renamed: bool },
    /// A file in `.local/presence/` changed.
    Presence,
    /// A folder changed, or events were lost: anything may be different.
    Rescan,
}

/// Reports changes until it is dropped.
pub(crate) struct Watcher {
    _watcher: Option<RecommendedWatcher>,
    changes: mpsc::Receiver<Change>,
    /// Keeps the channel open, so that waiting still waits when there is no watcher.
    _sender: mpsc::Sender<Change>,
}

impl Store {
    /// Starts watching. Do this before the first look at the tree, so that nothing falls between.
    pub fn watch(&self) -> Watcher {
        let (sender, changes) = mpsc::channel();
        let _sender = sender.clone();
        let _watcher = self.watch_with(move |change| drop(sender.send(change)));
        Watcher { _watcher, changes, _sender }
    }

    /// Calls `report` from another thread for as long as the result is kept.
    /// `None` if the system has no watches to give.
    pub fn watch_with(
        &self,
        report: impl Fn(Change) + Send + 'static,
    ) -> Option<RecommendedWatcher> {
        let root = self.root.clone();
        let presence = format!("{}/{PRESENCE}/", local::FOLDER);
        // A folder that is made later is watched only after a delay.
        let _ = self.local().path(&format!("{PRESENCE}/_"));
        let handle = move |event: notify::Result<Event>| {
            let Some(event) = event.ok().filter(|event| !event.need_rescan()) else {
                return report(Change::Rescan);
            };
            let folder = matches!(
                event.kind,
                EventKind::Create(CreateKind::Folder) | EventKind::Remove(RemoveKind::Folder)
            );
            let renamed = match event.kind {
                // Each end of a rename is also reported on its own.
                EventKind::Access(_) | EventKind::Modify(ModifyKind::Name(RenameMode::Both)) => {
                    return;
                }
                // A file that is swapped into place is reported as leaving too, yet is there.
                EventKind::Modify(ModifyKind::Name(RenameMode::From)) => {
                    event.paths.iter().all(|place| place.is_file())
                }
                EventKind::Modify(ModifyKind::Name(_)) => true,
                _ => false,
            };
            for (place, path) in
                event.paths.iter().filter_map(|place| Some((place, relative(&root, place)?)))
            {
                if path.starts_with(&presence) {
                    report(Change::Presence);
                } else if is_document(&path) {
                    let rescan = folder || path.is_empty() || renamed && place.is_dir();
                    report(if rescan {
                        Change::Rescan
                    } else {
                        Change::Document { path, renamed }
                    });
                }
            }
        };
        let config = notify::Config::default()
            .with_follow_symlinks(false)
            .with_event_kinds(EventKindMask::CORE);
        let mut watcher = RecommendedWatcher::new(handle, config).ok()?;
        watcher.watch(&self.root, RecursiveMode::Recursive).ok()?;
        Some(watcher)
    }
}

impl Watcher {
    /// Waits for changes and gives all that are pending; none if `timeout` passed first.
    pub fn wait(&self, timeout: Duration) -> Vec<Change> {
        self.changes.recv_timeout(timeout).into_iter().chain(self.changes.try_iter()).collect()
    }
}
