//! Finding one entity by its id, a unique start of it, or its file name.

use super::{Listing, Store, Tx, join, names::LARGE, split};
use crate::{
    format::document::Document,
    model::{Code, Entity, Error, Message, Result, WithBody, id_in_name, inert_id, same_id, stem},
};

/// An entity with its document, to show or to edit.
#[derive(Clone)]
pub(crate) struct Open<E> {
    pub item: E,
    pub document: Document,
}

impl<E: Entity> Open<E> {
    pub fn new(path: &str, document: Document) -> Result<Self> {
        Ok(Self { item: E::of(path, &document).map_err(|fault| fault.error(path))?, document })
    }

    /// Writes the document, and gives it as it now reads.
    pub fn save(mut self, tx: &mut Tx) -> Result<WithBody<E>> {
        tx.put(self.item.path(), &mut self.document)?;
        Ok(Self::new(self.item.path(), self.document)?.with_body())
    }

    pub fn with_body(self) -> WithBody<E> {
        WithBody { body: self.document.body().trim_start_matches('\n').to_owned(), item: self.item }
    }
}

fn starts_with(text: &str, start: &str) -> bool {
    text.get(..start.len()).is_some_and(|text| same_id(text, start))
}

/// How well a query names a file, best first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Match {
    /// By its path, file name or id.
    Exact,
    /// By its id without the prefix, or its name without the extension.
    Bare,
    /// By the start of one of those.
    Start,
}

/// `inert` is the query as an id would be read.
fn match_of(query: &str, inert: &str, id: &str, path: &str) -> Option<Match> {
    let serial = id.split_once('-').map_or(id, |(_, serial)| serial);
    if query.is_empty() {
        None
    } else if [path, split(path).1].contains(&query) || same_id(id, query) || same_id(id, inert) {
        Some(Match::Exact)
    } else if same_id(serial, query) || same_id(stem(path), query) {
        Some(Match::Bare)
    } else if [id, serial, stem(path)].iter().any(|text| starts_with(text, query)) {
        Some(Match::Start)
    } else {
        None
    }
}

impl<E: Entity> Listing<E> {
    /// The one item that `query` names. If it names a broken file, that file's fault is the error.
    pub fn pick(&self, query: &str) -> Result<&E> {
        let query = query.trim();
        let inert = inert_id(query);
        let whole = self.items.iter().map(|item| (item.id(), item.path(), Ok(item)));
        let broken =
            self.broken.iter().map(|(path, fault)| (id_in_name(path), path.as_str(), Err(fault)));
        let rank = |(id, path, item)| Some((match_of(query, &inert, id, path)?, id, path, item));
        let mut matches: Vec<_> = whole.chain(broken).filter_map(rank).collect();
        let best = matches.iter().map(|(rank, ..)| *rank).min();
        matches.retain(|(rank, ..)| Some(*rank) == best);
        match matches.as_slice() {
            [] => Err(Error::unknown(
                E::NOUN,
                query,
                self.items.iter().map(E::id),
                &format!("see `{}`", E::LIST),
            )),
            [(_, _, path, item)] => item.map_err(|fault| fault.error(path)),
            several => {
                let names = several.iter().take(5).map(|(_, id, path, _)| {
                    if best == Some(Match::Exact) { split(path).1 } else { id }
                });
                Err(Error::new(
                    Code::Ambiguous,
                    format!("'{query}' matches {} files", several.len()),
                )
                .with_hint(format!("name one of them: {}", names.collect::<Vec<_>>().join(", "))))
            }
        }
    }
}

impl Store {
    /// The entity at `path`, if the file is there.
    pub fn open<E: Entity>(&self, path: &str) -> Result<Option<Open<E>>> {
        self.read(path)?.map(|document| Open::new(path, document)).transpose()
    }

    /// The entity in `folder` that `query` names, even if it was pruned. Saving that brings it back.
    pub fn find<E: Entity>(&self, folder: &str, query: &str) -> Result<Open<E>> {
        self.find_with(folder, query, |path| self.open(path))
    }

    fn find_with<E: Entity>(
        &self,
        folder: &str,
        query: &str,
        mut open: impl FnMut(&str) -> Result<Option<Open<E>>>,
    ) -> Result<Open<E>> {
        // A message's file name has its id without the prefix.
        let start = query.strip_prefix(Message::KIND.prefix).unwrap_or(query);
        if let Some([name]) = self.hinted(folder, start).as_deref()
            && let Ok(Some(found)) = open(&join(folder, name))
            && same_id(found.item.id(), query)
        {
            return Ok(found);
        }
        let mut listing = self.scan::<E>(folder)?;
        self.add_pruned_matches(folder, query, &mut listing);
        let path = listing.pick(query)?.path();
        if listing.items.len() >= LARGE && same_id(id_in_name(path), start) {
            let broken = listing.broken.iter().map(|(path, _)| path.as_str());
            self.save_hints(
                folder,
                listing.items.iter().map(E::path).chain(broken).map(|path| split(path).1),
            );
        }
        let found = match open(path)? {
            None => self.open_pruned(path)?,
            found => found,
        };
        found.ok_or_else(|| Error::new(Code::NotFound, format!("{path} was just deleted")))
    }

    /// Adds what was pruned, where `query` names it better than any file. So a pruned `T-1` is never
    /// taken for the start of `T-10`.
    fn add_pruned_matches<E: Entity>(&self, folder: &str, query: &str, listing: &mut Listing<E>) {
        let query = query.trim();
        let inert = inert_id(query);
        let rank = |id: &str, path: &str| match_of(query, &inert, id, path);
        let best = listing.items.iter().filter_map(|item| rank(item.id(), item.path())).min();
        if best != Some(Match::Exact) {
            let is_better = |id: &str, path: &str| {
                rank(id, path).is_some_and(|rank| best.is_none_or(|best| rank < best))
            };
            self.add_pruned(folder, &mut listing.items, is_better);
        }
    }
}

impl Tx<'_> {
    /// As [`Store::open`], for editing.
    pub fn open<E: Entity>(&mut self, path: &str) -> Result<Option<Open<E>>> {
        self.read(path)?.map(|document| Open::new(path, document)).transpose()
    }

    /// As [`Store::find`], for editing.
    pub fn find<E: Entity>(&mut self, folder: &str, query: &str) -> Result<Open<E>> {
        self.store().find_with(folder, query, |path| self.open(path))
    }
}
