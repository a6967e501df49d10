//! Moving what is finished into a few archive files, and back. `store/pruned.rs` reads them.
//!
//! In both directions a document is safe in its new place before it leaves the old one. So a prune
//! or an undo can be killed at any moment, and running it again finishes it.

mod selection;

use std::collections::{BTreeMap, HashMap, HashSet};

use chrono::TimeDelta;
use serde::Serialize;

use super::{Context, handoff::Step};
use crate::{
    format::{document::Document, pruned, text},
    model::{
        AgentId, ArchiveFile, Entity, Fault, Handoff, Message, Permission, Result, Review, Task,
        TaskId, is_markdown,
    },
    store::{
        Tx,
        pruned::{entries_of, holders_of},
    },
};

/// How long a document stays after its last change, unless the caller says. A month of a busy
/// team's mail is enough to make `status` several times slower; docs/performance.md has the figures.
pub(crate) const USUAL_AGE: TimeDelta = TimeDelta::days(7);
/// A holding file ends at this size. `task show` reads a whole one, and a document may have 4 MiB.
const HOLDER_BYTES: usize = 1 << 20;
/// How many files are read, removed or put back under the lock at a time.
const BATCH: usize = 2000;
/// From this many files on, `doctor` suggests a prune.
const WORTH_IT: usize = 1000;

/// What was moved, or would be.
#[derive(Default, Serialize)]
pub(crate) struct Moved {
    pub tasks: u64,
    pub messages: u64,
    pub handoffs: u64,
    pub reviews: u64,
    /// The archive files that were written, or by an undo removed.
    pub archives: Vec<String>,
    pub dry_run: bool,
}

impl Moved {
    fn count(&mut self, path: &str) {
        match path.split('/').next() {
            Some(Task::FOLDER) => self.tasks += 1,
            Some(Handoff::FOLDER) => self.handoffs += 1,
            Some(Review::FOLDER) => self.reviews += 1,
            _ => self.messages += 1,
        }
    }
}

/// A file with its bytes.
type File = (String, Vec<u8>);

fn folder_of(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

/// Prunes what is finished and has not changed for `age`. `progress` hears how many files are gone,
/// and of how many. Takes L4.
pub(crate) fn prune(
    context: &Context,
    age: TimeDelta,
    dry_run: bool,
    progress: impl Fn(usize, usize),
) -> Result<Moved> {
    let actor = context.allowed(Permission::ManageManifest)?;
    let before = context.now() - age;
    let mut files = read(context, &selection::select(context, before)?);
    // A task may have been reopened between the list and the read.
    let still: HashSet<_> = selection::select(context, before)?.into_iter().collect();
    files.retain(|(path, _)| still.contains(path));

    let mut moved = Moved { dry_run, ..Moved::default() };
    let Packing { holders, holder_of } = pack(context, &files)?;
    files.retain(|(path, _)| holder_of.contains_key(path));
    moved.archives = holders.iter().map(|(path, _)| path.clone()).collect();
    if dry_run {
        files.iter().for_each(|(path, _)| moved.count(path));
        return Ok(moved);
    }
    for (path, holder) in &holders {
        context.store().write(&actor.id, |tx| tx.put(path, &mut holder.clone()))?;
    }
    for (batch, part) in files.chunks(BATCH).enumerate() {
        let removed = context.store().write(&actor.id, |tx| {
            let mut removed = Vec::new();
            for (path, bytes) in part {
                // An undo may have taken the holder away meanwhile.
                let is_held = holder_of.get(path).is_some_and(|h| tx.store().stat(h).is_some());
                if is_held && tx.remove_if_unchanged(path, bytes)? {
                    removed.push(path);
                }
            }
            Ok(removed)
        })?;
        removed.into_iter().for_each(|path| moved.count(path));
        progress(batch * BATCH + part.len(), files.len());
    }
    Ok(moved)
}

/// Those of `paths` that are whole documents now.
fn read(context: &Context, paths: &[String]) -> Vec<File> {
    let mut files = Vec::new();
    for part in paths.chunks(4 * BATCH) {
        let contents = context.store().read_many(part, |path, content| {
            let is_whole = !content.is_unfinished && content.document.is_ok();
            is_whole.then(|| (path.to_owned(), content.bytes))
        });
        files.extend(contents.into_iter().flatten().flatten().flatten());
    }
    files
}

struct Packing {
    /// The holding files that are to be written.
    holders: Vec<(String, Document)>,
    /// For each file that can go, the path of its holder.
    holder_of: HashMap<String, String>,
}

fn pack(context: &Context, files: &[File]) -> Result<Packing> {
    let mut by_folder: BTreeMap<&str, Vec<&File>> = BTreeMap::new();
    for file in files {
        by_folder.entry(folder_of(&file.0)).or_default().push(file);
    }
    let mut holders = Vec::new();
    let mut holder_of = HashMap::new();
    for (folder, files) in by_folder {
        let earlier = current(context, folder, |path| context.store().stat(path).is_some())?;
        let mut parts: Vec<(String, Vec<&String>)> = Vec::new();
        for (path, bytes) in files {
            // A prune that was cut short has packed it already.
            if let Some((holder, _)) = earlier.get(path).filter(|(_, held)| held == bytes) {
                holder_of.insert(path.clone(), holder.clone());
                continue;
            }
            let section = pruned::section(path, bytes).filter(|text| text.len() <= HOLDER_BYTES);
            match (section, parts.last_mut()) {
                (None, _) => context.warn(format!(
                    "{path} stays: it is over 1 MiB, is not UTF-8, or has line ends of several sorts"
                )),
                (Some(section), Some((body, paths))) if body.len() < HOLDER_BYTES => {
                    body.push_str(&section);
                    paths.push(path);
                }
                (Some(section), _) => parts.push((section, vec![path])),
            }
        }
        for (sections, paths) in parts {
            let (holder, document) = holder(context, folder, &sections);
            holder_of.extend(paths.into_iter().map(|path| (path.clone(), holder.clone())));
            holders.push((holder, document));
        }
    }
    Ok(Packing { holders, holder_of })
}

fn holder(context: &Context, folder: &str, sections: &str) -> (String, Document) {
    let now = context.now();
    let name = format!("{}-{}", now.format("%Y%m%d-%H%M%S%3f"), text::serial_of(&[sections]));
    let mut document = Document::new(&format!(
        "\n# Pruned from {folder}\n\nDo not edit this file. `collab prune --undo` puts these back.\n{sections}"
    ));
    document.set(ArchiveFile::DATE, now.date_naive().to_string());
    (format!("{}/{name}.md", holders_of(folder)), document)
}

/// For each `wanted` path that was pruned from `folder`, the holder and bytes of the copy that counts.
fn current(
    context: &Context,
    folder: &str,
    wanted: impl Fn(&str) -> bool + Sync,
) -> Result<HashMap<String, (String, Vec<u8>)>> {
    fn of<E: Entity>(
        context: &Context,
        folder: &str,
        wanted: &(dyn Fn(&str) -> bool + Sync),
    ) -> Result<HashMap<String, (String, Vec<u8>)>> {
        let pruned = context.store().pruned::<E>(folder, |_, path| wanted(path));
        let mut bytes = context.store().pruned_bytes(&pruned)?;
        let copies = pruned.into_iter().filter_map(|pruned| {
            let bytes = bytes.remove(&pruned.path)?;
            Some((pruned.path, (pruned.holder, bytes)))
        });
        Ok(copies.collect())
    }
    match folder {
        Task::FOLDER => of::<Task>(context, folder, &wanted),
        Handoff::FOLDER => of::<Handoff>(context, folder, &wanted),
        Review::FOLDER => of::<Review>(context, folder, &wanted),
        _ => of::<Message>(context, folder, &wanted),
    }
}

/// The folders from which something was pruned.
fn folders(context: &Context) -> Vec<String> {
    let inboxes = context.store().names(&holders_of(Message::FOLDER));
    let inboxes = inboxes.iter().map(|agent| format!("{}/{agent}", Message::FOLDER));
    let others = [Review::FOLDER, Handoff::FOLDER, Task::FOLDER].map(str::to_owned);
    others.into_iter().chain(inboxes).filter(|folder| context.store().has_pruned(folder)).collect()
}

/// Puts back all that was ever pruned, and removes the holding files. Takes L4.
pub(crate) fn undo(
    context: &Context,
    dry_run: bool,
    progress: impl Fn(usize, usize),
) -> Result<Moved> {
    let actor = context.allowed(Permission::ManageManifest)?;
    let mut moved = Moved { dry_run, ..Moved::default() };
    let mut files: Vec<File> = Vec::new();
    for folder in folders(context) {
        let copies = current(context, &folder, |_| true)?;
        let names = context.store().names(&holders_of(&folder));
        for name in names.iter().filter(|name| is_markdown(name)) {
            let holder = format!("{}/{name}", holders_of(&folder));
            check_holder(context, &holder, &copies)?;
            moved.archives.push(holder);
        }
        let absent = copies.into_iter().filter(|(path, _)| context.store().stat(path).is_none());
        files.extend(absent.map(|(path, (_, bytes))| (path, bytes)));
    }
    files.iter().for_each(|(path, _)| moved.count(path));
    if dry_run {
        return Ok(moved);
    }
    for (batch, part) in files.chunks(BATCH).enumerate() {
        context.store().write(&actor.id, |tx| put_back(tx, part.iter().cloned()))?;
        progress(batch * BATCH + part.len(), files.len());
    }
    remove_holders(context, &actor.id, &moved.archives)?;
    Ok(moved)
}

/// Fails unless every document of a holder has a copy that counts, and names those that lose to another.
fn check_holder(
    context: &Context,
    path: &str,
    copies: &HashMap<String, (String, Vec<u8>)>,
) -> Result<()> {
    let Some(holder) = context.store().read(path)? else { return Ok(()) };
    for entry in entries_of(path, &holder).map_err(|fault| fault.error(path))? {
        let Some((_, bytes)) = copies.get(entry.path) else {
            let fault = Fault::new(entry.line, "a document in this file cannot be read");
            return Err(fault.error(path));
        };
        if *bytes != entry.bytes() {
            let older = entry.path;
            context.warn(format!(
                "{older} was pruned twice; `collab log {path}` keeps the older copy"
            ));
        }
    }
    Ok(())
}

/// Removes each holder whose documents are all in their places. A prune may be running too.
fn remove_holders(context: &Context, by: &AgentId, paths: &[String]) -> Result<()> {
    for path in paths {
        context.store().write(by, |tx| {
            let Some(holder) = tx.read(path)? else { return Ok(()) };
            let entries = entries_of(path, &holder).map_err(|fault| fault.error(path))?;
            put_back(tx, entries.iter().map(|entry| (entry.path.to_owned(), entry.bytes())))?;
            tx.remove(path)
        })?;
    }
    Ok(())
}

fn put_back(tx: &mut Tx, mut files: impl Iterator<Item = File>) -> Result<()> {
    files.try_for_each(|(path, bytes)| match tx.store().stat(&path) {
        None => tx.put_bytes(&path, bytes),
        Some(_) => Ok(()),
    })
}

/// Puts back the handoffs and reviews of a task that is open again.
pub(crate) fn restore_steps(tx: &mut Tx, task: &TaskId) -> Result<()> {
    fn restore<S: Step>(tx: &mut Tx, task: &TaskId) -> Result<()> {
        let mut steps = tx.store().pruned::<S>(S::KIND.folder, |_, _| true);
        steps.retain(|step| step.item.task() == task);
        let files = tx.store().pruned_bytes(&steps)?;
        put_back(tx, files.into_iter())
    }
    restore::<Handoff>(tx, task)?;
    restore::<Review>(tx, task)
}

/// A sentence that suggests a prune, if one would move enough to be felt.
pub(crate) fn advice(context: &Context) -> Result<Option<String>> {
    let files = selection::select(context, context.now() - USUAL_AGE)?.len();
    Ok((files >= WORTH_IT).then(|| {
        format!(
            "{files} files are finished and over {} days old, and slow every list; \
             `collab prune` moves them to the archive.",
            USUAL_AGE.num_days()
        )
    }))
}
