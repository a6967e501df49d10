//! Listing a folder as entities, from the index where that is safe and from the files otherwise.

use std::{cell::OnceCell, time::SystemTime};

use super::{
    Store, digest, in_parallel,
    index::{Cached, Index},
    parallel::side_by_side,
    survey::{self, Row},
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
        self.warnings.extend(fields.into_warnings().iter().map(|doubt| doubt.warning(path)));
    }

    fn append(&mut self, more: Self) {
        self.items.extend(more.items);
        self.broken.extend(more.broken);
        self.warnings.extend(more.warnings);
    }

    /// Each item whose id an earlier one has too, with that earlier one.
    pub fn duplicates(&self) -> Vec<(&E, &E)> {
        let mut folded = String::new();
        let key = |item: &E| {
            item.id().clone_into(&mut folded);
            folded.make_ascii_lowercase();
            if !folded.is_ascii() {
                folded = folded.to_lowercase();
            }
            digest(folded.as_bytes())
        };
        let mut ids: Vec<_> = self.items.iter().map(key).zip(0..).collect();
        ids.sort_unstable();
        let pair = |pair: &[(u64, usize)]| match pair {
            [(a, earlier), (b, later)] if a == b => {
                self.items.get(*later).zip(self.items.get(*earlier))
            }
            _ => None,
        };
        ids.windows(2).filter_map(pair).filter(|(a, b)| same_id(a.id(), b.id())).collect()
    }
}

impl Store {
    /// The entities in `folder`. Whatever is wrong with any file becomes a warning.
    pub fn list<E: Entity>(&self, folder: &str) -> Result<Vec<E>> {
        let listing = self.scan::<E>(folder)?;
        for (item, earlier) in listing.duplicates() {
            self.warn(Warning::about(
                item.path(),
                format!("has the id {} of {}", item.id(), earlier.path()),
            ));
        }
        listing.broken.iter().for_each(|(path, fault)| self.warn(fault.warning(path)));
        listing.warnings.into_iter().for_each(|warning| self.warn(warning));
        Ok(listing.items)
    }

    /// As [`Store::list`], but leaves it to the caller to speak of broken files.
    /// A folder must always be scanned for the same kind, since it has one index.
    pub fn scan<E: Entity>(&self, folder: &str) -> Result<Listing<E>> {
        let started = SystemTime::now();
        // Nearly all of the index will still hold, so it is decoded while the files are checked.
        let index = OnceCell::new();
        let (files, (entries, listed, mut listing)) = side_by_side(
            Index::estimate(self, folder),
            || self.files(folder, E::is_named),
            || recall::<E>(folder, index.get_or_init(|| Index::load(self, folder))),
        );
        let files = files.map_err(|error| Error::io(format!("list {folder}/"), &error))?;
        let mut rows = survey::rows(&files, &entries);
        drop_outdated(&mut listing.items, &listed, &rows);
        let mut broken =
            self.complete(folder, folder, &mut rows, started, |_, document| pack(document));

        rows.retain(|row| row.entry.and_then(|at| listed.get(at)) != Some(&true));
        let rest = decode(folder, &rows);
        if listing.items.is_empty() {
            listing = rest;
        } else if !rows.is_empty() {
            listing.append(rest);
            listing.items.sort_by(|a, b| a.path().cmp(b.path()));
        }
        listing.broken.append(&mut broken);
        listing.broken.sort_by(|a, b| a.0.cmp(&b.0));
        Ok(listing)
    }
}

/// The index's entries, whether each has an item, and those items. Entries with a fault or a doubt
/// are left for later, so that nothing is said of a file that has changed since.
fn recall<'a, E: Entity>(
    folder: &str,
    index: &'a Index,
) -> (Vec<Cached<'a>>, Vec<bool>, Listing<E>) {
    let entries = index.entries();
    let mut listing = Listing::with_capacity(entries.len() + entries.len() / 100);
    let mut listed = Vec::with_capacity(entries.len());
    let files = entries.iter().map(|e| (str::from_utf8(e.name).unwrap_or_default(), e.packed));
    survey::visit(folder, files, |path, packed| {
        let fields = Fields::unpack(path, packed);
        let item = E::read(&fields).ok().filter(|_| fields.into_warnings().is_empty());
        listed.push(item.is_some());
        listing.items.extend(item);
    });
    (entries, listed, listing)
}

/// Keeps those of the recalled `items` whose entry still holds.
fn drop_outdated<E>(items: &mut Vec<E>, listed: &[bool], rows: &[Row]) {
    let mut holding = rows.iter().filter_map(|row| row.entry).peekable();
    let entries = listed.iter().enumerate();
    let mut kept = entries.filter_map(|(at, listed)| {
        let holds = holding.next_if_eq(&at).is_some();
        listed.then_some(holds)
    });
    items.retain(|_| kept.next() == Some(true));
}

fn decode<E: Entity>(folder: &str, rows: &[Row]) -> Listing<E> {
    let decode_part = |part: &[Row]| {
        // The first part has room for all, so that the others join it without a second copy.
        let first = std::ptr::eq(part.as_ptr(), rows.as_ptr());
        let mut listing = Listing::with_capacity(if first { rows.len() } else { part.len() });
        let files = part.iter().filter_map(Row::known);
        survey::visit(folder, files, |path, packed| listing.add(path, packed));
        listing
    };
    let whole = in_parallel(rows, rows.len(), decode_part).into_iter().reduce(|mut whole, part| {
        whole.append(part);
        whole
    });
    whole.unwrap_or_else(|| Listing::with_capacity(0))
}
