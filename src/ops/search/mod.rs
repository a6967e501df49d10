//! Searching what the team has written: SHARD, memory, the archive, tasks, rooms, conflicts and mail.

mod page;
mod pruned;
mod query;

use std::path::Path;

use serde::Serialize;

use self::{page::Page, query::Query};
use super::{Context, inbox, personal};
use crate::model::{ArchiveFile, KINDS, Kind, Layout, Result};

/// The usual constants of BM25: how soon repeats stop counting, and how much length weighs.
const SATURATION: f64 = 1.2;
const LENGTH_WEIGHT: f64 = 0.75;
const PHRASE_BOOST: f64 = 1.5;
/// What has been archived is less likely to hold now.
const ARCHIVE_WEIGHT: f64 = 0.7;

/// A file that matches.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Hit {
    /// The file, relative to `.shared/`; a personal note's is absolute.
    pub path: String,
    /// Its title, or else its name.
    pub title: String,
    /// The line that matches best, counted from 1.
    pub line: usize,
    /// That line, or the part of it round the match.
    pub snippet: String,
}

/// A file that has at least one of the words.
struct Candidate {
    /// For each word, how much it occurs.
    counts: Vec<f64>,
    /// The share of the query that occurs.
    coverage: f64,
    boost: f64,
    /// Absent if it has too little of the query to be shown.
    hit: Option<Hit>,
}

fn candidate(query: &Query, path: &str, page: &Page) -> Option<Candidate> {
    let (counts, coverage) = query.measure(page.folded_title, &page.folded)?;
    let phrase = query.is_phrase_in(&page.folded) || query.is_phrase_in(page.folded_title);
    let boost = (1.0 + (page.uses as f64).ln_1p() / 2.0)
        * if phrase { PHRASE_BOOST } else { 1.0 }
        * if path.starts_with(ArchiveFile::FOLDER) { ARCHIVE_WEIGHT } else { 1.0 };
    let hit = (coverage >= 0.5).then(|| page.hit(path, query));
    Some(Candidate { counts, coverage, boost, hit })
}

/// The folders of the kinds that are searched. Of those that belong to an agent, only the actor's,
/// though the human searches everyone's.
fn folders(context: &Context) -> Vec<String> {
    let mut folders = Vec::new();
    for kind in KINDS.iter().filter(|kind| kind.searched) {
        let subfolders = match kind.layout {
            Layout::Subfolders => context.store().names(kind.folder),
            // A session that is no agent yet has none.
            Layout::ByAgent => match context.actor() {
                Ok(actor) if actor.is_human() => {
                    inbox::folders(context).iter().map(ToString::to_string).collect()
                }
                actor => Vec::from_iter(actor.map(|actor| actor.id.to_string())),
            },
            _ => {
                folders.push(kind.folder.to_owned());
                continue;
            }
        };
        folders.extend(subfolders.iter().map(|name| format!("{}/{name}", kind.folder)));
    }
    folders
}

/// The files that have all of `words`, best first, at most `limit`. If none has, those that have
/// at least half are given, with a warning.
pub fn search(context: &Context, words: &str, limit: Option<usize>) -> Result<Vec<Hit>> {
    context.may_read()?;
    let query = Query::parse(words)?;
    Ok(rank(context, &query, measure(context, &query, None), limit))
}

/// As [`search`], also in the user's personal notes on the repository around `folder`. With a `tag`,
/// only what has that tag or label is found, and `words` may be empty.
pub(crate) fn with_personal(
    context: &Context,
    folder: &Path,
    words: &str,
    tag: Option<&str>,
    limit: Option<usize>,
) -> Result<Vec<Hit>> {
    context.may_read()?;
    let tag = tag.map(|tag| query::fold(tag.trim_start_matches('#')));
    let query = match &tag {
        Some(tag) if words.is_empty() => Query::parse(tag)?,
        _ => Query::parse(words)?,
    };
    let notes = personal::existing(folder).unwrap_or_else(|error| {
        context.warn(format!("your personal notes were not searched: {error}"));
        None
    });
    let mut files = Vec::new();
    // Where there is no team, the notes are the only tree.
    if notes.as_ref().is_none_or(|notes| notes.root() != context.root()) {
        files = measure(context, &query, tag.as_deref());
    }
    if let Some(notes) = notes {
        for (length, mut candidate) in measure(&notes, &query, tag.as_deref()) {
            if let Some(Candidate { hit: Some(hit), .. }) = &mut candidate {
                hit.path = personal::full_path(&notes, &hit.path);
            }
            files.push((length, candidate));
        }
        for warning in notes.take_warnings() {
            context.warn(format!("in {}: {warning}", notes.root().display()));
        }
    }
    Ok(rank(context, &query, files, limit))
}

/// The length of a file, and what it has of the query.
type Measured = (f64, Option<Candidate>);

fn measure(context: &Context, query: &Query, tag: Option<&str>) -> Vec<Measured> {
    let judge = |path: &str, packed: &[u8]| {
        // SHARD shares its folder with kinds that are not searched.
        if !path.contains('/') && !Kind::of(path).is_some_and(|kind| kind.searched) {
            return None;
        }
        let page = Page::unpack(packed)?;
        if tag.is_some_and(|tag| !page.has_tag(tag)) {
            return None;
        }
        Some((page.folded.len() as f64, candidate(query, path, &page)))
    };
    let search_folder = |folder: &String| {
        let mut files = context.store().scan_texts(folder, page::PURPOSE, page::pack, judge);
        if !folder.is_empty() {
            files.append(&mut pruned::search(context, folder, judge));
        }
        files
    };
    folders(context).iter().flat_map(search_folder).collect()
}

fn rank(context: &Context, query: &Query, files: Vec<Measured>, limit: Option<usize>) -> Vec<Hit> {
    let total = files.len() as f64;
    let usual_length = (files.iter().map(|(length, _)| length).sum::<f64>() / total).max(1.0);
    let candidates = || files.iter().filter_map(|(_, candidate)| candidate.as_ref());
    let rarity = |word: usize| {
        let having = candidates().filter(|file| file.counts.get(word) > Some(&0.0)).count() as f64;
        ((total - having + 0.5) / (having + 0.5)).ln_1p()
    };
    let rarities: Vec<_> = (0..query.words()).map(rarity).collect();
    let complete = candidates().any(|file| file.coverage >= 1.0);

    let score = |(length, candidate): Measured| {
        let file = candidate.filter(|file| !complete || file.coverage >= 1.0)?;
        let damping = SATURATION * (1.0 - LENGTH_WEIGHT + LENGTH_WEIGHT * length / usual_length);
        let words = file.counts.iter().zip(&rarities);
        let sum: f64 = words.map(|(count, rarity)| rarity * count / (count + damping)).sum();
        Some((sum * file.boost * file.coverage, file.hit?))
    };
    let mut hits: Vec<_> = files.into_iter().filter_map(score).collect();
    hits.sort_unstable_by(|a, b| b.0.total_cmp(&a.0).then_with(|| a.1.path.cmp(&b.1.path)));
    if !complete && !hits.is_empty() {
        context.warn("nothing has all of the words; these have some");
    }
    hits.into_iter().take(limit.unwrap_or(usize::MAX)).map(|(_, hit)| hit).collect()
}
