//! Bringing a folder's index up to date, reading only the files that changed since last time.

use std::{borrow::Cow, fs, io, time::SystemTime};

use super::{
    Stat, Store, in_parallel,
    index::{Cached, Index},
    join,
};
use crate::{
    format::{copy::original_of, document::Document},
    model::{Fault, Warning, is_document, is_markdown},
    platform,
};

pub(super) type Files = Vec<(String, Option<Stat>)>;

/// One file of the folder.
pub(super) struct Row<'a> {
    name: &'a str,
    stat: Stat,
    /// What the index keeps of it, once that is known.
    packed: Option<Cow<'a, [u8]>>,
    /// Whether that came from the index.
    is_cached: bool,
    /// Whether a writer still had it open. Closing changes no stat, but the save is judged only then.
    is_unfinished: bool,
}

/// Pairs each file with its entry if that still holds. Both are sorted by name.
pub(super) fn rows<'a>(files: &'a Files, entries: &[Cached<'a>]) -> Vec<Row<'a>> {
    let mut entries = entries.iter().peekable();
    let mut rows = Vec::with_capacity(files.len());
    for (name, stat) in files {
        // Pass over the entries of files that have changed or gone.
        while entries.next_if(|entry| entry.name < name.as_bytes()).is_some() {}
        let entry = entries.next_if(|entry| stat.is_some_and(|stat| entry.is_of(name, stat)));
        rows.push(Row {
            name,
            stat: stat.unwrap_or_default(),
            packed: entry.map(|entry| Cow::Borrowed(entry.packed)),
            is_cached: entry.is_some(),
            is_unfinished: false,
        });
    }
    rows
}

impl Row<'_> {
    /// Its name and what the index keeps of it, unless it is broken or gone.
    pub fn known(&self) -> Option<(&str, &[u8])> {
        Some((self.name, self.packed.as_deref()?))
    }

    /// Whether what was read after `started` holds for as long as the stat does.
    fn is_settled(&self, started: SystemTime) -> bool {
        !self.is_unfinished && self.stat.is_settled(started)
    }
}

impl Store {
    /// The Markdown files in `folder` that are `wanted`, with their stats, sorted by name.
    pub(super) fn files(&self, folder: &str, wanted: fn(&str) -> bool) -> io::Result<Files> {
        let entries = match self.locate_folder(folder).and_then(fs::read_dir) {
            Ok(entries) => entries,
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
            Err(error) => {
                self.warn(Warning::about(folder, format!("cannot be listed: {error}")));
                return Ok(Vec::new());
            }
        };
        let mut names = Vec::new();
        let mut files = Vec::new();
        for entry in entries {
            let entry = entry?;
            match entry.file_name().into_string() {
                Ok(name) if is_markdown(&name) && is_document(&name) && wanted(&name) => {
                    if original_of(&name).is_some()
                        && let Some(original) = original_of(&join(folder, &name))
                    {
                        let message = format!(
                            "is left out as a sync tool's conflict copy of {original}; `collab doctor --fix` merges it"
                        );
                        self.warn(Warning::about(&join(folder, &name), message));
                        continue;
                    }
                    names.push(name);
                    files.push(entry);
                }
                Ok(_) => {}
                Err(name) => {
                    let path = join(folder, &name.to_string_lossy());
                    self.warn(Warning::about(&path, "its name is not valid Unicode; rename it"));
                }
            }
        }
        let stats = in_parallel(&files, files.len(), |part| {
            part.iter().map(platform::stat_entry).collect::<Vec<_>>()
        });
        let mut files: Vec<_> = names.into_iter().zip(stats.into_iter().flatten()).collect();
        files.sort_unstable_by(|a, b| a.0.cmp(&b.0));
        Ok(files)
    }

    /// Reads the files that have no entry, saves what `pack` makes of them in the index called
    /// `index`, and names the broken ones. The stats must have been taken after `started`.
    pub(super) fn complete(
        &self,
        folder: &str,
        index: &str,
        rows: &mut [Row],
        started: SystemTime,
        pack: impl Fn(&str, &Document) -> Vec<u8> + Sync,
    ) -> Vec<(String, Fault)> {
        let unknown: Vec<_> = rows.iter_mut().filter(|row| row.packed.is_none()).collect();
        let paths: Vec<_> = unknown.iter().map(|row| join(folder, row.name)).collect();
        let read = self.read_many(&paths, |path, content| {
            Ok((pack(path, &content.document?), content.is_unfinished))
        });
        let mut broken = Vec::new();
        let mut learned = 0;
        for ((row, path), found) in unknown.into_iter().zip(paths).zip(read) {
            match found.and_then(Option::transpose) {
                Ok(Some((packed, is_unfinished))) => {
                    row.packed = Some(Cow::Owned(packed));
                    row.is_unfinished = is_unfinished;
                }
                Ok(None) => {}
                Err(fault) => broken.push((path, fault)),
            }
            if row.packed.is_some() && row.is_settled(started) {
                learned += 1;
            }
        }
        // Rewriting an index costs more than reading a few files again next time.
        let few = if rows.iter().any(|row| row.is_cached) { 4 } else { 0 };
        let needed =
            rows.iter().filter_map(Row::known).map(|(name, packed)| name.len() + packed.len());
        if learned > few + rows.len() / 500 || Index::is_bloated(self, index, needed.sum()) {
            let settled = rows.iter().filter(|row| row.is_settled(started));
            let entries =
                settled.filter_map(|row| Some((row.name, row.stat, row.packed.as_deref()?)));
            Index::save(self, index, entries);
        }
        broken
    }
}
