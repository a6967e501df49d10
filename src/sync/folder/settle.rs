//! Settling what devices did twice while they were apart, once all that arrived is on disk.

use super::Folder;
use crate::{
    model::{ArchiveFile, Claim, Conflict, Proposal, Room, TopicFile, Warning},
    ops::{claim, session::proposal, twins},
};

impl Folder {
    /// Notes a file that another device's edit was written to.
    pub(super) fn note_arrival(&mut self, path: &str) {
        if twins::may_have_twin(path) {
            self.arrived.push(path.to_owned());
        }
        if may_be_contested(path) {
            self.contested.push(path.to_owned());
        }
    }

    /// Has [`Self::resolve_claims`] look at every claim and record, since a crash may have cut it short.
    pub fn recheck_claims(&mut self) {
        let paths = self.replica.files().filter(|path| may_be_contested(path));
        self.contested = paths.map(str::to_owned).collect();
        // One file of each kind is enough to have every twin looked for.
        let last = |folder| {
            self.replica
                .files()
                .filter(|path| path.rsplit_once('/').is_some_and(|(own, _)| own == folder))
                .max()
        };
        self.arrived = [Room::FOLDER, TopicFile::FOLDER, ArchiveFile::FOLDER]
            .into_iter()
            .filter_map(last)
            .map(str::to_owned)
            .collect();
    }

    /// Once all that arrived is on disk, settles the tasks and paths that were claimed twice while
    /// apart, joins what was doubled or split, and acts on votes. Says whether it may have edited
    /// the tree.
    pub fn resolve_claims(&mut self) -> bool {
        let is_coming = |path: &String| self.pending.contains(path);
        if self.backlog() > 0 || self.blocked.iter().any(is_coming) {
            return false;
        }
        let context = self.disk.context();
        let contested = std::mem::take(&mut self.contested);
        let mut outcomes = vec![twins::reconcile(context, &std::mem::take(&mut self.arrived))];
        if !contested.is_empty() {
            outcomes.push(claim::settle(context, &contested).map(|_| true));
            outcomes.push(proposal::settle(context).map(|()| true));
        }
        let mut has_made_way = false;
        for path in std::mem::take(&mut self.unwritten) {
            let made = twins::make_way_for(context, &path);
            has_made_way |= made.as_ref().is_ok_and(|made| *made);
            outcomes.push(made);
        }
        if has_made_way {
            self.unblock();
        }
        let mut has_edited = false;
        for outcome in outcomes {
            has_edited |= outcome.unwrap_or_else(|error| {
                self.warnings
                    .push(Warning::new(format!("cannot join what was done apart: {error}")));
                true
            });
        }
        has_edited
    }
}

fn may_be_contested(path: &str) -> bool {
    let folder = path.split('/').next().unwrap_or_default();
    [Claim::FOLDER, Conflict::FOLDER, Proposal::FOLDER].contains(&folder)
}
