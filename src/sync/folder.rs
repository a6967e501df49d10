//! Keeps the files of a tree and its replica in step.

use std::{
    collections::{BTreeMap, BTreeSet, HashSet},
    path::Path,
    time::{Duration, Instant, SystemTime},
};

use serde::{Deserialize, Serialize};

use super::{
    Change, Clock, Digest,
    disk::{Disk, Outcome},
    exclusive::Exclusive,
    journal::Journal,
    pending::{DOUBT, Pending, Verdict, judge},
    random,
    replica::{Edit, MANIFEST, Replica},
};
use crate::{
    model::{Claim, Code, Conflict, Error, Result, Warning},
    ops::{Context, claim, tree::is_untouched_template},
    platform, store,
};

/// A batch holds the tree's lock, and its texts in memory.
const BATCH_FILES: usize = 1000;
const BATCH_BYTES: usize = 8 << 20;
/// Lets a burst of changes to folders cost one listing.
const RESCAN_DELAY: Duration = Duration::from_millis(5);
/// The longest that one-off work waits for files that keep changing.
const SETTLING: Duration = Duration::from_secs(5);

/// The replica as a carrier sees it, whether this process holds it or a running node does.
pub(crate) trait Trader {
    /// The clock, after taking in every edit on disk.
    fn settled_clock(&mut self) -> Result<Clock>;
    /// Applies `changes` to the files, and answers with what a replica at `theirs` lacks.
    fn trade(&mut self, changes: Vec<Change>, theirs: &Clock) -> Result<Trade>;
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Trade {
    pub changes: Vec<Change>,
    pub warnings: Vec<String>,
}

pub(crate) struct Folder {
    disk: Disk,
    replica: Replica,
    journal: Journal,
    pending: Pending,
    /// When the whole tree is to be listed ahead of the next round.
    rescan: Option<Instant>,
    /// Paths whose incoming version waits for what is on disk to be sorted out.
    blocked: BTreeSet<String>,
    held: BTreeMap<String, String>,
    /// Claims and conflict records that have arrived, and may have a loser to be told.
    contested: Vec<String>,
    warnings: Vec<Warning>,
    _exclusive: Exclusive,
}

impl Folder {
    /// Opens the replica. One that is damaged is begun again, and then filled from the files.
    pub fn open(context: &Context) -> Result<Self> {
        let folder = super::replica_folder(context)?;
        let exclusive = Exclusive::wait(&folder.join("lock"))?;
        let (path, mut warnings) = (folder.join("journal"), Vec::new());
        let (journal, replica) = match load(&path) {
            Err(error) if matches!(error.code, Code::BrokenFile | Code::Network) => {
                warnings.push(Warning::new(format!("{error}; rebuilding it from the Markdown")));
                Journal::create(&path, &[])?;
                load(&path)?
            }
            loaded => loaded?,
        };
        Ok(Self {
            disk: Disk::new(context.clone()),
            replica,
            journal,
            pending: Pending::default(),
            rescan: None,
            blocked: BTreeSet::new(),
            held: BTreeMap::new(),
            contested: Vec::new(),
            warnings,
            _exclusive: exclusive,
        })
    }

    pub fn clock(&self) -> &Clock {
        self.replica.clock()
    }

    pub fn changes_beyond(&self, theirs: &Clock) -> Vec<Change> {
        self.replica.changes_beyond(theirs)
    }

    /// The changes made on this device since the last call.
    pub fn made(&mut self) -> Vec<Change> {
        self.replica.made()
    }

    pub fn files(&self) -> usize {
        self.replica.files().count()
    }

    /// How many paths [`Self::write_batch`] has yet to bring up to date.
    pub fn backlog(&self) -> usize {
        self.replica.backlog()
    }

    /// The files that are not being synced, and why.
    pub fn held(&self) -> impl Iterator<Item = (&str, &str)> {
        self.held.iter().map(|(path, why)| (path.as_str(), why.as_str()))
    }

    /// What has gone wrong since the last call.
    pub fn warnings(&mut self) -> Vec<Warning> {
        self.warnings.drain(..).chain(self.replica.refused()).chain(self.disk.warnings()).collect()
    }

    pub fn is_settled(&self) -> bool {
        self.backlog() == 0 && self.next_look().is_none()
    }

    /// Takes in other devices' changes; [`Self::write_batch`] then writes them.
    pub fn receive(&mut self, changes: Vec<Change>) -> Result<()> {
        if !self.replica.receive(changes)? {
            return Err(Error::new(Code::Network, "changes came without those they build on"));
        }
        self.save()
    }

    pub fn touch(&mut self, change: store::Change) {
        let now = Instant::now();
        match change {
            store::Change::Document { path, renamed } => self.pending.touch(path, renamed, now),
            store::Change::Rescan => self.rescan = self.rescan.or(Some(now + RESCAN_DELAY)),
            store::Change::Presence => {}
        }
    }

    pub fn next_look(&self) -> Option<Instant> {
        self.pending.next_due().into_iter().chain(self.rescan).min()
    }

    /// Reads a batch of the changed files that are due. Says whether there were any.
    pub fn look(&mut self) -> Result<bool> {
        let now = Instant::now();
        if self.rescan.take_if(|due| *due <= now).is_some() {
            self.scan()?;
        }
        let paths = self.pending.due(now, BATCH_FILES);
        if paths.is_empty() {
            return Ok(false);
        }
        self.check_present()?;
        let found = self.disk.read(paths, BATCH_BYTES as u64);
        let edits: Vec<_> =
            found.into_iter().filter_map(|(p, t)| self.believe(p, t, now)).collect();
        if edits.iter().any(|edit| edit.text.is_none()) && self.missing_if_emptied()?.is_some() {
            return Err(self.emptied());
        }
        self.replica.record(edits)?;
        self.save().map(|()| true)
    }

    fn believe(
        &mut self,
        path: String,
        text: Result<Option<Vec<u8>>>,
        now: Instant,
    ) -> Option<Edit> {
        let text = text.map_err(|error| self.hold(&path, error.message)).ok()?;
        let (digest, known) = (text.as_deref().map(Digest::of), self.replica.digest(&path));
        let mut is_template = false;
        if digest != known {
            let is_certain = match &text {
                Some(text) => {
                    is_template = is_untouched_template(&path, text);
                    match judge(&path, text, self.replica.text(&path).as_deref()) {
                        Verdict::Damaged(why) => {
                            self.hold(&path, why);
                            return None;
                        }
                        // It may be `init` run over an emptied tree, which the deletes will show.
                        _ if is_template && known.is_some() => false,
                        Verdict::Doubtful => self.pending.is_finished(&path),
                        Verdict::Sound => true,
                    }
                }
                None => false,
            };
            if !is_certain && !self.pending.has_lasted(&path, digest, now) {
                return None;
            }
        }
        self.pending.clear(&path);
        self.held.remove(&path);
        if let Some(path) = self.blocked.take(&path) {
            self.replica.retry(path);
        }
        (digest != known).then_some(Edit { path, text, is_template })
    }

    fn hold(&mut self, path: &str, why: String) {
        self.pending.clear(path);
        if self.held.get(path) != Some(&why) {
            self.warnings.push(Warning::about(path, format!("not synced until mended: {why}")));
            self.held.insert(path.to_owned(), why);
        }
    }

    /// Lists the tree, and marks every file that may have changed for a look.
    fn scan(&mut self) -> Result<()> {
        self.check_present()?;
        let listing = self.disk.list()?;
        let present: HashSet<&str> = listing.iter().map(|file| file.path.as_str()).collect();
        let gone = self.replica.files().filter(|path| !present.contains(path));
        let gone: Vec<_> = gone.map(|path| (path.to_owned(), false)).collect();
        self.held.retain(|path, _| present.contains(path.as_str()) || self.blocked.contains(path));
        let changed = listing.into_iter().filter(|file| file.may_have_changed);
        let now = Instant::now();
        let is_old = |modified: SystemTime| modified.elapsed().is_ok_and(|age| age > DOUBT);
        let changed = changed.map(|file| (file.path, is_old(file.modified)));
        for (path, is_finished) in changed.chain(gone) {
            if !self.pending.contains(&path) {
                self.pending.touch(path, is_finished, now);
            }
        }
        Ok(())
    }

    /// The periodic work: finds what the watcher missed, retries what failed, and tidies the journal.
    pub fn round(&mut self) -> Result<()> {
        self.scan()?;
        self.unblock();
        self.flush()
    }

    fn unblock(&mut self) {
        for path in std::mem::take(&mut self.blocked) {
            self.replica.retry(path);
        }
    }

    pub fn flush(&mut self) -> Result<()> {
        self.check_present()?;
        if self.journal.is_worth_compacting() {
            // Automerge saves through two copies of the whole, which is a node's peak of memory.
            platform::release_freed_memory();
            self.journal = Journal::create(self.journal.path(), &self.replica.snapshot())?;
            platform::release_freed_memory();
        }
        self.journal.flush()
    }

    /// Takes in every edit on disk, waiting for those that may be unfinished.
    pub fn settle(&mut self) -> Result<()> {
        self.scan()?;
        self.look_until_quiet()
    }

    fn look_until_quiet(&mut self) -> Result<()> {
        let mut waited = Duration::ZERO;
        while let Some(due) = self.next_look().filter(|_| waited < SETTLING) {
            let pause = due.saturating_duration_since(Instant::now());
            std::thread::sleep(pause);
            waited += pause;
            self.look()?;
        }
        Ok(())
    }

    /// Writes a batch of other devices' edits. A file that has changed meanwhile is read first.
    pub fn write_batch(&mut self) -> Result<()> {
        self.check_present()?;
        let mut writes = self.replica.plan(BATCH_FILES, BATCH_BYTES)?;
        self.save()?;
        for (path, twin) in self.disk.misspelled(&mut writes) {
            self.hold(&path, format!("this disk cannot tell it from {twin}; rename one of them"));
            self.blocked.insert(path);
        }
        let outcomes = self.disk.replace(&writes);
        let mut written = Vec::new();
        for (write, outcome) in writes.into_iter().zip(outcomes) {
            let path = &write.path;
            match outcome {
                Outcome::Written => {
                    self.held.remove(path);
                    self.contested.extend(may_be_contested(path).then(|| path.clone()));
                    written.push(write);
                    continue;
                }
                Outcome::Failed(error) => self.hold(path, error.message),
                Outcome::Changed if self.pending.contains(path) => {}
                Outcome::Changed => self.pending.touch(path.clone(), false, Instant::now()),
            }
            self.blocked.insert(write.path);
        }
        // A delete may have made way for a file of much the same name.
        if written.iter().any(|write| write.text.is_none()) {
            self.unblock();
        }
        self.replica.written(written);
        self.save()
    }

    /// Has [`Self::settle_claims`] look at every claim and record, since a crash may have cut it short.
    pub fn recall_claims(&mut self) {
        let paths = self.replica.files().filter(|path| may_be_contested(path));
        self.contested = paths.map(str::to_owned).collect();
    }

    /// Once all that arrived is on disk, settles the tasks and paths that were claimed twice while
    /// apart. Says whether it may have edited the tree.
    pub fn settle_claims(&mut self) -> bool {
        let is_coming = |path: &String| self.pending.contains(path);
        if self.contested.is_empty() || self.backlog() > 0 || self.blocked.iter().any(is_coming) {
            return false;
        }
        if let Err(error) = claim::settle(self.disk.context(), &std::mem::take(&mut self.contested))
        {
            self.warnings.push(Warning::new(format!("cannot settle claims made apart: {error}")));
        }
        true
    }

    /// Fails if the tree, or its `.local/`, has been removed from under this process.
    pub fn check_present(&self) -> Result<()> {
        if self.journal.is_gone() {
            let root = self.disk.root().display();
            let message = format!("{root} or its .local/ is gone; no other device was emptied");
            return Err(Error::new(Code::NoTree, message)
                .with_hint("put it back and start again, or fetch it with `collab node join`"));
        }
        Ok(())
    }

    /// The files that are gone, if so much is gone that nobody can have meant it for every device.
    fn missing_if_emptied(&mut self) -> Result<Option<Vec<String>>> {
        let manifest = self.disk.read(vec![MANIFEST.to_owned()], u64::MAX).pop();
        let manifest = manifest.and_then(|(_, text)| text.ok());
        let is_lost = self.replica.digest(MANIFEST).is_some() && manifest == Some(None);
        let is_reset = manifest.flatten().is_some_and(|text| {
            is_untouched_template(MANIFEST, &text)
                && self.replica.digest(MANIFEST).is_some_and(|known| known != Digest::of(&text))
        });
        if !is_lost && !is_reset && self.replica.digest(MANIFEST).is_some() {
            return Ok(None);
        }
        let present: HashSet<_> = self.disk.list()?.into_iter().map(|file| file.path).collect();
        let missing = self.replica.files().filter(|path| !present.contains(*path));
        let missing: Vec<_> = missing.map(str::to_owned).collect();
        let is_bare = if is_reset { missing.len() * 2 >= self.files() } else { present.is_empty() };
        Ok((is_lost || (is_bare && missing.len() > 1)).then_some(missing))
    }

    fn emptied(&self) -> Error {
        let root = self.disk.root().display();
        let message = format!("{root} has been emptied or has lost {MANIFEST}; no delete was sent");
        Error::new(Code::NoTree, message).with_hint(
            "put the files back, or have them written again by `collab node pull` or `collab git init`",
        )
    }

    /// If the tree has been emptied, arranges for its files to be written again.
    pub fn refill(&mut self) -> Result<()> {
        let Some(mut lost) = self.missing_if_emptied()? else { return Ok(()) };
        let present = self.disk.list()?.into_iter().map(|file| file.path);
        let top = present.filter(|path| !path.contains('/')).collect();
        for (path, text) in self.disk.read(top, u64::MAX) {
            if text.ok().flatten().is_some_and(|text| is_untouched_template(&path, &text)) {
                lost.push(path);
            }
        }
        self.replica.forget(lost);
        self.save()
    }

    fn save(&mut self) -> Result<()> {
        self.journal.append(&self.replica.unsaved())
    }
}

impl Trader for Folder {
    fn settled_clock(&mut self) -> Result<Clock> {
        self.settle().map(|()| self.clock().clone())
    }

    fn trade(&mut self, changes: Vec<Change>, theirs: &Clock) -> Result<Trade> {
        self.receive(changes)?;
        while self.backlog() > 0 {
            self.write_batch()?;
            self.look_until_quiet()?;
            if self.settle_claims() {
                self.settle()?;
            }
        }
        self.flush()?;
        let warnings = self.warnings().iter().map(Warning::to_string).collect();
        Ok(Trade { changes: self.changes_beyond(theirs), warnings })
    }
}

fn may_be_contested(path: &str) -> bool {
    let folder = path.split('/').next();
    folder == Some(Claim::FOLDER) || folder == Some(Conflict::FOLDER)
}

fn load(path: &Path) -> Result<(Journal, Replica)> {
    let (journal, records) = Journal::open(path)?;
    Ok((journal, Replica::load(records, random()?)?))
}
