//! Listing a folder as entities, from the index where that is safe and from the files otherwise.

use std::{borrow::Cow, cell::OnceCell, fs, io, time::SystemTime};

use super::{
    Stat, Store, digest, discard, in_parallel,
    index::{Entry, Index},
    join,
    parallel::side_by_side,
};
use crate::{
    format::{Entity, Fields, fields::pack},
    model::{Error, Fault, Result, Warning, is_document, is_markdown, same_id},
    platform,
};

/// All that a folder holds of one kind, in the order of file names.
pub(crate) struct Listing<E> {
    pub items: Vec<E>,
    /// The files that could not be listed.
    pub broken: Vec<(String, Fault)>,
    /// Oddities in files that were listed all the same.
    pub doubts: Vec<Warning>,
}

impl<E: Entity> Listing<E> {
    fn with_capacity(items: usize) -> Self {
        Self { items: Vec::with_capacity(items), broken: Vec::new(), doubts: Vec::new() }
    }

    fn add(&mut self, path: &str, packed: &[u8]) {
        let fields = Fields::unpack(path, packed);
        match E::read(&fields) {
            Ok(item) => self.items.push(item),
            Err(fault) => self.broken.push((path.to_owned(), fault)),
        }
        self.doubts.extend(fields.into_doubts().iter().map(|doubt| doubt.warning(path)));
    }

    fn append(&mut self, more: Self) {
        self.items.extend(more.items);
        self.broken.extend(more.broken);
        self.doubts.extend(more.doubts);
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

/// One file of the folder, with its packed frontmatter once that is known.
struct Row<'a> {
    name: &'a str,
    stat: Stat,
    packed: Option<Cow<'a, [u8]>>,
    /// Whether its item came straight from the index.
    is_listed: bool,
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
        listing.doubts.into_iter().for_each(|doubt| self.warn(doubt));
        Ok(listing.items)
    }

    /// As [`Store::list`], but leaves it to the caller to speak of broken files.
    /// A folder must always be scanned for the same kind, since it has one index.
    pub fn scan<E: Entity>(&self, folder: &str) -> Result<Listing<E>> {
        let started = SystemTime::now();
        // Nearly all of the index will still hold, so it is decoded while the files are checked.
        let index = OnceCell::new();
        let (files, (known, mut listing)) = side_by_side(
            Index::estimate(self, folder),
            || self.files::<E>(folder),
            || recall::<E>(folder, index.get_or_init(|| Index::load(self, folder))),
        );
        let files = files.map_err(|error| Error::io(format!("list {folder}/"), &error))?;
        let mut rows = reconcile(&files, &known, &mut listing.items);

        let unknown = rows.iter().filter(|row| row.packed.is_none());
        let paths: Vec<_> = unknown.map(|row| join(folder, row.name)).collect();
        let read =
            self.read_many(&paths, |_, content| content.document.map(|document| pack(&document)));
        let (mut broken, mut learned) = (Vec::new(), 0);
        for ((row, path), found) in
            rows.iter_mut().filter(|row| row.packed.is_none()).zip(paths).zip(read)
        {
            match found.and_then(Option::transpose) {
                Ok(packed) => row.packed = packed.map(Cow::Owned),
                Err(fault) => broken.push((path, fault)),
            }
            learned += usize::from(row.packed.is_some() && row.stat.is_settled(started));
        }
        // Rewriting a large index costs more than reading a few files again next time.
        if learned * 500 > rows.len() {
            let settled = rows.iter().filter(|row| row.stat.is_settled(started));
            Index::save(
                self,
                folder,
                settled.filter_map(|row| Some((row.name, row.stat, row.packed.as_deref()?))),
            );
        }

        rows.retain(|row| !row.is_listed);
        let rest = decode(folder, &rows);
        if listing.items.is_empty() {
            listing = rest;
        } else if !rows.is_empty() {
            listing.append(rest);
            listing.items.sort_by(|a, b| a.path().cmp(b.path()));
        }
        listing.broken.append(&mut broken);
        listing.broken.sort_by(|a, b| a.0.cmp(&b.0));
        drop(rows);
        discard(files);
        Ok(listing)
    }

    /// The files in `folder` that are meant to be of this kind, with their stats, sorted by name.
    fn files<E: Entity>(&self, folder: &str) -> io::Result<Vec<(String, Option<Stat>)>> {
        let entries = match self.locate_folder(folder).and_then(fs::read_dir) {
            Ok(entries) => entries,
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
            Err(error) => {
                self.warn(Warning::about(folder, format!("cannot be listed: {error}")));
                return Ok(Vec::new());
            }
        };
        let (mut names, mut files) = (Vec::new(), Vec::new());
        for entry in entries {
            let entry = entry?;
            match entry.file_name().into_string() {
                Ok(name) if is_markdown(&name) && is_document(&name) && E::is_named(&name) => {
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
        discard(files);
        let mut files: Vec<_> = names.into_iter().zip(stats.into_iter().flatten()).collect();
        // The first bytes nearly always decide, and as a number they compare much faster.
        let start = |name: &str| {
            name.bytes().chain([0; 8]).take(8).fold(0, |start, byte| start << 8 | u64::from(byte))
        };
        files.sort_by_cached_key(|(name, _)| start(name));
        for alike in files.chunk_by_mut(|a, b| start(&a.0) == start(&b.0)) {
            alike.sort_unstable_by(|a, b| a.0.cmp(&b.0));
        }
        Ok(files)
    }
}

/// The index's entries, each with whether the listing has its item. Those with a fault or a doubt
/// are left for later, so that nothing is said of a file that has changed since.
fn recall<'a, E: Entity>(folder: &str, index: &'a Index) -> (Vec<(Entry<'a>, bool)>, Listing<E>) {
    let entries = index.entries();
    let mut listing = Listing::with_capacity(entries.len() + entries.len() / 100);
    let mut path = join(folder, "");
    let start = path.len();
    let recall_one = |entry: Entry<'a>| {
        path.truncate(start);
        path.push_str(str::from_utf8(entry.name).unwrap_or_default());
        let fields = Fields::unpack(&path, entry.packed);
        let item = E::read(&fields).ok().filter(|_| fields.into_doubts().is_empty());
        (entry, item.map(|item| listing.items.push(item)).is_some())
    };
    (entries.into_iter().map(recall_one).collect(), listing)
}

/// Pairs each file with its entry if that still holds, and drops the `items` of the other entries.
/// All three are sorted by name.
fn reconcile<'a, E>(
    files: &'a [(String, Option<Stat>)],
    known: &[(Entry<'a>, bool)],
    items: &mut Vec<E>,
) -> Vec<Row<'a>> {
    let mut holds = vec![false; known.len()];
    let mut entries = known.iter().zip(&mut holds).peekable();
    let row = |(name, stat): &'a (String, Option<Stat>)| {
        while entries.next_if(|((entry, _), _)| entry.name < name.as_bytes()).is_some() {}
        let mut row = Row { name, stat: stat.unwrap_or_default(), packed: None, is_listed: false };
        let is_current = |entry: &Entry| stat.is_some_and(|stat| entry.is_of(name, stat));
        if let Some(((entry, is_listed), holds)) =
            entries.next_if(|((entry, _), _)| is_current(entry))
        {
            (*holds, row.packed, row.is_listed) = (true, Some(entry.packed.into()), *is_listed);
        }
        row
    };
    let rows = files.iter().map(row).collect();
    let mut kept = known.iter().zip(holds).filter(|((_, is_listed), _)| *is_listed);
    items.retain(|_| kept.next().is_some_and(|(_, holds)| holds));
    rows
}

fn decode<E: Entity>(folder: &str, rows: &[Row]) -> Listing<E> {
    let decode_part = |part: &[Row]| {
        // The first part has room for all, so that the others join it without a second copy.
        let first = std::ptr::eq(part.as_ptr(), rows.as_ptr());
        let mut listing = Listing::with_capacity(if first { rows.len() } else { part.len() });
        let mut path = join(folder, "");
        let start = path.len();
        for (name, packed) in part.iter().filter_map(|row| Some((row.name, row.packed.as_deref()?)))
        {
            path.replace_range(start.., name);
            listing.add(&path, packed);
        }
        listing
    };
    let whole = in_parallel(rows, rows.len(), decode_part).into_iter().reduce(|mut whole, part| {
        whole.append(part);
        whole
    });
    whole.unwrap_or_else(|| Listing::with_capacity(0))
}
