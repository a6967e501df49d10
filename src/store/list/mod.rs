//! Listing a folder as entities, from the index where that is safe and from the files otherwise.

mod shortlist;

use std::time::SystemTime;

pub(super) use shortlist::Shortlist;

use super::{
    Store, digest, in_parallel,
    index::Index,
    join,
    survey::{self, Files, Row},
};
use crate::{
    format::fields::pack,
    model::{Entity, Error, Fault, Fields, Result, Warning, same_id},
};

/// All that a folder holds of one kind, in the order of file names.
pub(crate) struct Listing<E> {
    pub items: Vec<E>,
    /// The files that could not be listed.
    pub broken: Vec<(String, Fault)>,
    /// Oddities in files that were listed all the same.
    pub warnings: Vec<Warning>,
}

impl<E: Entity> Listing<E> {
    fn with_capacity(items: usize) -> Self {
        Self { items: Vec::with_capacity(items), broken: Vec::new(), warnings: Vec::new() }
    }

    fn add(&mut self, path: &str, packed: &[u8]) {
        let fields = Fields::unpack(path, packed);
        match E::read(&fields) {
            Ok(item) => self.items.push(item),
            Err(fault) => self.broken.push((path.to_owned(), fault)),
        }
        self.warnings.extend(fields.into_warnings().iter().map(|fault| fault.warning(path)));
    }

    fn append(&mut self, more: Self) {
        self.items.extend(more.items);
        self.broken.extend(more.broken);
        self.warnings.extend(more.warnings);
    }

    /// Each item whose id an earlier one has too, with that earlier one.
    pub fn duplicates(&self) -> Vec<(&E, &E)> {
        // Sorting digests puts equal ids side by side, each run in the order of the files.
        let key = |item: &E| digest(item.id().to_lowercase().as_bytes());
        let mut sorted: Vec<_> = self.items.iter().map(|item| (key(item), item)).collect();
        sorted.sort_by_key(|(key, _)| *key);
        let mut duplicates = Vec::new();
        for ((earlier_key, earlier), (key, item)) in sorted.iter().zip(sorted.iter().skip(1)) {
            if key == earlier_key && same_id(item.id(), earlier.id()) {
                duplicates.push((*item, *earlier));
            }
        }
        duplicates
    }
}

impl Store {
    /// The entities in `folder`. Whatever is wrong with any file becomes a warning.
    pub fn list<E: Entity>(&self, folder: &str) -> Result<Vec<E>> {
        Ok(self.report(self.scan(folder)?))
    }

    /// Warns of all that is wrong in `listing`, and gives its items.
    fn report<E: Entity>(&self, listing: Listing<E>) -> Vec<E> {
        for (item, earlier) in listing.duplicates() {
            self.warn(Warning::about(
                item.path(),
                format!("has the id {} of {}", item.id(), earlier.path()),
            ));
        }
        listing.broken.iter().for_each(|(path, fault)| self.warn(fault.warning(path)));
        listing.warnings.into_iter().for_each(|warning| self.warn(warning));
        listing.items
    }

    /// As [`Store::list`], but leaves it to the caller to speak of broken files.
    /// A folder must always be scanned for the same kind, since it has one index.
    pub fn scan<E: Entity>(&self, folder: &str) -> Result<Listing<E>> {
        let started = SystemTime::now();
        Ok(self.scan_files(folder, folder, &self.files_of::<E>(folder)?, started))
    }

    fn files_of<E: Entity>(&self, folder: &str) -> Result<Files> {
        self.files(folder, E::is_named)
            .map_err(|error| Error::io(format!("list {folder}/"), &error))
    }

    /// Reads `files` of `folder` with the help of the index called `index`. Their stats must have
    /// been taken after `started`.
    fn scan_files<E: Entity>(
        &self,
        folder: &str,
        index: &str,
        files: &Files,
        started: SystemTime,
    ) -> Listing<E> {
        let cached = Index::load(self, index);
        let mut rows = survey::rows(files, &cached.entries());
        let unreadable =
            self.complete(folder, index, &mut rows, started, |_, document| pack(document));

        let mut parts = in_parallel(&rows, rows.len(), |rows| decode(folder, rows)).into_iter();
        let mut listing = parts.next().unwrap_or_else(|| Listing::with_capacity(0));
        parts.for_each(|part| listing.append(part));
        listing.broken.extend(unreadable);
        listing.broken.sort_by(|a, b| a.0.cmp(&b.0));
        listing
    }
}

fn decode<E: Entity>(folder: &str, rows: &[Row]) -> Listing<E> {
    let mut listing = Listing::with_capacity(rows.len());
    for (name, packed) in rows.iter().filter_map(Row::known) {
        listing.add(&join(folder, name), packed);
    }
    listing
}
