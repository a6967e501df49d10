//! Keeps the files of a tree and its replica in step.

mod emptied;
mod settle;

use std::{
    collections::{BTreeMap, BTreeSet, HashMap, HashSet},
    path::Path,
    time::{Duration, Instant, SystemTime},
};

use serde::{Deserialize, Serialize};

use super::{
    Change, Clock, Digest,
    disk::{AUTHOR, Disk, Found, Outcome},
    exclusive::Exclusive,
    journal::Journal,
    moved::{self, Departure},
    pending::{DOUBT, Pending, Verdict, judge},
    random,
    replica::{Edit, Replica},
};
use crate::{
    model::{Code, Error, Result, Warning},
    ops::{Context, tree::is_untouched_template},
    platform,
    store::{self, git::GitView},
};

/// A batch holds the tree's lock, and its texts in memory.
const BATCH_FILES: usize = 1000;
const BATCH_BYTES: usize = 8 << 20;
/// Lets a burst of changes to folders cost one listing.
const RESCAN_DELAY: Duration = Duration::from_millis(5);
/// A large tree is listed less often than each round, so that an idle node costs the same however
/// much the team has written.
const SCAN_PAUSE_PER_FILE: Duration = Duration::from_micros(900);
/// The longest that one-off work waits for files that keep changing.
const LONGEST_WAIT: Duration = Duration::from_secs(5);

/// The replica as a carrier sees it, whether this process holds it or a running node does.
pub(crate) trait Trader {
    /// The clock, after taking in every edit on disk.
    fn current_clock(&mut self) -> Result<Clock>;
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
    /// When it was last listed.
    scanned: Instant,
    /// Paths whose incoming version waits for what is on disk to be sorted out.
    blocked: BTreeSet<String>,
    /// The files that are not being synced, and why.
    held: BTreeMap<String, String>,
    /// What each file holds that git has moved away from the team's text; `None` if it is gone.
    moved: HashMap<String, Option<Digest>>,
    /// Whether such files are to get the team's text back at once.
    is_refilling: bool,
    /// Claims and conflict records that have arrived, and may have a loser to be told.
    contested: Vec<String>,
    /// Files that have arrived and may have a twin, and those that could not be written.
    arrived: Vec<String>,
    unwritten: Vec<String>,
    warnings: Vec<Warning>,
    _exclusive: Exclusive,
}

impl Folder {
    /// Opens the replica. One that is damaged is begun again, and then filled from the files.
    pub fn open(context: &Context) -> Result<Self> {
        let folder = super::replica_folder(context)?;
        let exclusive = Exclusive::wait(&folder.join("lock"))?;
        let path = folder.join("journal");
        let mut warnings = Vec::new();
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
            scanned: Instant::now(),
            blocked: BTreeSet::new(),
            held: BTreeMap::new(),
            moved: HashMap::new(),
            is_refilling: false,
            contested: Vec::new(),
            arrived: Vec::new(),
            unwritten: Vec::new(),
            warnings,
            _exclusive: exclusive,
        })
    }

    pub fn clock(&self) -> &Clock {
        self.replica.clock()
    }

    pub fn changes_beyond(&self, theirs: &Clock) -> Result<Vec<Change>> {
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

    pub fn is_idle(&self) -> bool {
        // A file that stays open is held, and would otherwise be waited for without end.
        self.backlog() == 0
            && self.rescan.is_none()
            && self.pending.paths().all(|path| self.held.contains_key(path))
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
        self.outlast_clean();
        let context = self.disk.context().clone();
        let store = context.store();
        let git = store.git();
        let mut edits = Vec::new();
        for (path, found) in self.disk.read(paths, BATCH_BYTES as u64) {
            match found {
                Found::Text(text) => edits.extend(self.take_in(path, Some(text), now, &git)?),
                Found::Absent => edits.extend(self.take_in(path, None, now, &git)?),
                Found::Unreadable(why) => self.hold(&path, why),
                Found::Unfinished => {
                    if self.pending.wait_for_writer(&path, now) {
                        self.name_held(&path, "another program is still writing it".to_owned());
                    }
                }
            }
        }
        let deleted: Vec<_> = edits.iter().filter(|edit| edit.text.is_none()).collect();
        if !deleted.is_empty() && self.missing_if_emptied()?.is_some() {
            return Err(self.emptied());
        }
        for edit in deleted {
            store.note_deleted(&edit.path);
        }
        self.replica.record(edits)?;
        self.save().map(|()| true)
    }

    /// The edit to send for what was found at `path`, if there is one and it is to be sent now.
    fn take_in(
        &mut self,
        path: String,
        text: Option<Vec<u8>>,
        now: Instant,
        git: &GitView,
    ) -> Result<Option<Edit>> {
        let digest = text.as_deref().map(Digest::of);
        if digest == self.replica.digest(&path) {
            self.release(&path);
            return Ok(None);
        }
        let is_wanted = self.is_refilling || self.blocked.contains(&path);
        if self.moved.get(&path) == Some(&digest) && !is_wanted {
            self.pending.clear(&path);
            return Ok(None);
        }
        let team = self.replica.text(&path)?;
        let is_template = text.as_ref().is_some_and(|text| is_untouched_template(&path, text));
        let is_certain = match text.as_ref().map(|text| judge(&path, text, team.as_deref())) {
            Some(Verdict::Damaged(why)) => {
                self.hold(&path, why);
                return Ok(None);
            }
            // It may be `init` run over an emptied tree, which the deletes will show.
            Some(_) if is_template && team.is_some() => false,
            Some(Verdict::Sound) => true,
            Some(Verdict::Doubtful) => self.pending.is_finished(&path),
            None => false,
        };
        if !is_certain && !self.pending.has_lasted(&path, digest, now) {
            return Ok(None);
        }
        let text = match (text, team) {
            (Some(text), Some(team)) => match self.undo_gits_part(&path, text, &team, git) {
                None => return Ok(None),
                text => text,
            },
            (None, Some(team)) => match moved::why_gone(self.disk.store(), git, &path, &team) {
                None => None,
                Some(_) if is_wanted => {
                    self.release(&path);
                    self.replica.forget(vec![path]);
                    return Ok(None);
                }
                Some(why) => {
                    self.hold_moved(&path, None, why);
                    return Ok(None);
                }
            },
            (text, None) => text,
        };
        self.release(&path);
        Ok(Some(Edit { path, text, is_template }))
    }

    /// The text to send for `found`, which is `found` itself unless git has moved the file.
    /// `None` if nothing is to be sent for now.
    fn undo_gits_part(
        &mut self,
        path: &str,
        found: Vec<u8>,
        team: &[u8],
        git: &GitView,
    ) -> Option<Vec<u8>> {
        let Some(departure) = Departure::of(self.disk.store(), git, path, &found, team) else {
            return Some(found);
        };
        let is_due = departure.is_edited || self.is_refilling || self.blocked.contains(path);
        if git.is_unmerged(path) {
            // `git add` ends this without touching the file, so each listing has to look again.
            self.hold(path, moved::UNMERGED.to_owned());
            return None;
        }
        if !is_due {
            self.hold_moved(path, Some(Digest::of(&found)), moved::HELD);
            return None;
        }
        let merged = departure.rejoin(&found, team);
        match self.disk.store().write_merged(path, &found, &merged, AUTHOR) {
            Ok(true) => return Some(merged.bytes),
            Ok(false) => self.pending.touch(path.to_owned(), false, Instant::now()),
            Err(error) => self.hold(path, error.message),
        }
        None
    }

    /// The file is in step with the replica again, so any version that waits for it can be written.
    fn release(&mut self, path: &str) {
        self.pending.clear(path);
        self.held.remove(path);
        self.moved.remove(path);
        if let Some(path) = self.blocked.take(path) {
            self.replica.retry(path);
        }
    }

    fn hold_moved(&mut self, path: &str, digest: Option<Digest>, why: &str) {
        self.moved.insert(path.to_owned(), digest);
        self.hold(path, why.to_owned());
    }

    /// Leaves a file out of sync until it changes again.
    fn hold(&mut self, path: &str, why: String) {
        self.pending.clear(path);
        self.name_held(path, why);
    }

    fn name_held(&mut self, path: &str, why: String) {
        if self.held.get(path) != Some(&why) {
            self.warnings.push(Warning::about(path, format!("not synced until mended: {why}")));
            self.held.insert(path.to_owned(), why);
        }
    }

    /// What `git clean` took must be back before its absence is believed.
    fn outlast_clean(&mut self) {
        if let Err(error) = self.disk.store().outlast_clean() {
            self.warnings.push(Warning::new(error.message));
        }
    }

    /// Lists the tree, and marks every file that may have changed for a look.
    fn scan(&mut self) -> Result<()> {
        self.check_present()?;
        self.outlast_clean();
        self.scanned = Instant::now();
        let listing = self.disk.store().walk()?;
        let present: HashSet<&str> = listing.iter().map(|(path, _)| path.as_str()).collect();
        let gone = self.replica.files().filter(|path| !present.contains(path));
        let gone: Vec<_> = gone.map(|path| (path.to_owned(), false)).collect();
        self.held.retain(|path, _| {
            present.contains(path.as_str())
                || self.blocked.contains(path)
                || self.moved.contains_key(path)
        });
        let changed = self.disk.changed(listing, |path| self.replica.digest(path));
        let now = Instant::now();
        let is_old = |modified: SystemTime| modified.elapsed().is_ok_and(|age| age > DOUBT);
        let changed = changed.into_iter().map(|(path, stat)| (path, is_old(stat.modified())));
        for (path, is_finished) in changed.chain(gone) {
            if !self.pending.contains(&path) {
                self.pending.touch(path, is_finished, now);
            }
        }
        Ok(())
    }

    /// The periodic work: finds what the watcher missed, retries what failed, and tidies the journal.
    pub fn round(&mut self) -> Result<()> {
        if self.scanned.elapsed() >= SCAN_PAUSE_PER_FILE * self.files() as u32 {
            self.scan()?;
        }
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
        self.save()?;
        self.disk.save_sightings();
        if self.journal.is_worth_compacting() {
            // Automerge saves through two copies of the whole, which is a node's peak of memory.
            platform::release_freed_memory();
            self.journal = Journal::create(self.journal.path(), &self.replica.snapshot()?)?;
            platform::release_freed_memory();
        }
        self.journal.flush()
    }

    /// Takes in every edit on disk, waiting for those that may be unfinished.
    pub fn catch_up(&mut self) -> Result<()> {
        self.scan()?;
        self.look_until_quiet()?;
        self.disk.save_sightings();
        Ok(())
    }

    fn look_until_quiet(&mut self) -> Result<()> {
        let mut waited = Duration::ZERO;
        while let Some(due) = self.next_look()
            && waited < LONGEST_WAIT
        {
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
                    self.note_arrival(path);
                    written.push(write);
                    continue;
                }
                Outcome::Failed(error) => {
                    self.unwritten.push(path.clone());
                    self.hold(path, error.message);
                }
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

    fn save(&mut self) -> Result<()> {
        self.journal.append(&self.replica.unsaved())
    }
}

impl Trader for Folder {
    fn current_clock(&mut self) -> Result<Clock> {
        self.catch_up().map(|()| self.clock().clone())
    }

    fn trade(&mut self, changes: Vec<Change>, theirs: &Clock) -> Result<Trade> {
        self.receive(changes)?;
        while self.backlog() > 0 {
            self.write_batch()?;
            self.look_until_quiet()?;
            if self.resolve_claims() {
                self.catch_up()?;
            }
        }
        self.flush()?;
        let warnings = self.warnings().iter().map(Warning::to_string).collect();
        Ok(Trade { changes: self.changes_beyond(theirs)?, warnings })
    }
}

fn load(path: &Path) -> Result<(Journal, Replica)> {
    let (journal, records) = Journal::open(path)?;
    Ok((journal, Replica::load(records, random()?)?))
}
