//! Long-term memory: topics of at most 50 lines, and the archive behind them and Shard::PATH.

use chrono::NaiveDate;
use serde::Serialize;

use super::{
    Context, archive,
    named::{self, bare, paths},
    shard,
};
use crate::{
    format::{
        document::Document,
        markdown,
        outline::{self, line_count},
        overflow,
    },
    model::{
        AgentId, ArchiveFile, Error, Permission, Result, Shard, TopicFile, WithBody, check_name,
        limits, stem,
    },
};

pub(super) const FOLDER: &str = TopicFile::FOLDER;

/// A file of memory, and how full it is.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Note {
    /// The topic, or the date of an archive.
    pub title: String,
    /// Its non-blank lines.
    pub lines: usize,
    /// The most it should have; none for an archive.
    pub limit: Option<usize>,
    /// How often someone has said that it helped.
    pub uses: u64,
    /// Its file, relative to `.shared/`.
    pub path: String,
}

/// How often [`used`] was called on a document.
pub(super) fn uses(document: &Document) -> u64 {
    document.text(TopicFile::USES).and_then(|uses| uses.trim().parse().ok()).unwrap_or(0)
}

impl Note {
    fn of_document(path: &str, document: &Document) -> Self {
        Self { uses: uses(document), ..Self::of(path, document.body()) }
    }

    fn of(path: &str, body: &str) -> Self {
        let topic = path.starts_with(TopicFile::FOLDER).then_some(limits::MEMORY_LINES);
        let limit = if path == Shard::PATH { Some(limits::SHARD_LINES) } else { topic };
        let title = stem(path).to_owned();
        Self { title, lines: line_count(body), limit, uses: 0, path: path.to_owned() }
    }

    fn with_body(path: &str, document: &Document) -> WithBody<Self> {
        WithBody {
            item: Self::of_document(path, document),
            body: document.body().trim_start_matches('\n').to_owned(),
        }
    }

    /// Whether it has more lines than its limit.
    pub fn is_overlong(&self) -> bool {
        self.limit.is_some_and(|limit| self.lines > limit)
    }
}

/// How full the three layers are.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Stats {
    /// Shard::PATH, unless it is missing or broken.
    pub shard: Option<Note>,
    /// The topics.
    pub memory: Vec<Note>,
    /// The paths of the archives.
    pub archive: Vec<String>,
}

/// What compaction took from one file.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Compacted {
    /// The file that was shortened.
    pub path: String,
    /// How many entries left it.
    pub moved: usize,
    /// Where they are now.
    pub archive: String,
}

fn existing(context: &Context, topic: &str) -> Option<String> {
    named::find(paths(context, TopicFile::FOLDER), topic)
}

/// The path of a topic that must exist.
fn path_of(context: &Context, topic: &str) -> Result<String> {
    let known = || paths(context, TopicFile::FOLDER).into_iter().map(|path| stem(&path).to_owned());
    existing(context, topic)
        .ok_or_else(|| Error::unknown("topic", topic, known(), "see `collab memory stats`"))
}

fn check_text(text: &str) -> Result<String> {
    if text.trim().is_empty() {
        return Err(
            Error::invalid("the text is empty").with_hint("give some, or - to read it from stdin")
        );
    }
    Ok(markdown::inert(text.trim_matches('\n').trim_end(), 2))
}

/// Adds an entry to a topic, and archives its oldest if it is then too long. Takes L2.
pub fn add(context: &Context, topic: &str, text: &str) -> Result<WithBody<Note>> {
    let actor = context.allowed(Permission::WriteMemory)?;
    let text = check_text(text)?;
    context.store().write(&actor.id, |tx| {
        let new = || {
            check_name("a topic", &bare(topic))
                .map(|name| format!("{}/{name}.md", TopicFile::FOLDER))
        };
        let path = existing(context, topic).map_or_else(new, Ok)?;
        // An empty file is an empty topic, and holds nothing that could be lost.
        let empty = tx.read_bytes(&path)?.is_none_or(|bytes| bytes.trim_ascii().is_empty());
        let mut document =
            if empty { None } else { tx.read(&path)? }.unwrap_or_else(|| Document::new(""));
        let title = archive::entry_title(context, &actor.id);
        document.set_body(&outline::append_section(document.body(), &title, &text));
        if let Some(split) = overflow::of_topic(document.body()) {
            archive::move_overflow(context, tx, &actor.id, &path, &mut document, &split)?;
        }
        tx.put(&path, &mut document)?;
        Ok(Note::with_body(&path, &document))
    })
}

/// One topic with its text.
pub fn show(context: &Context, topic: &str) -> Result<WithBody<Note>> {
    context.may_read()?;
    let path = path_of(context, topic)?;
    Ok(Note::with_body(&path, &context.store().read(&path)?.unwrap_or_else(|| Document::new(""))))
}

/// Notes that a topic helped, which raises its rank in a search. Takes L1.
pub fn used(context: &Context, topic: &str) -> Result<Note> {
    let actor = context.allowed(Permission::WriteInbox)?;
    let path = path_of(context, topic)?;
    context.store().write(&actor.id, |tx| {
        let mut document = tx.read(&path)?.unwrap_or_else(|| Document::new(""));
        document.set(TopicFile::USES, uses(&document).saturating_add(1));
        // Without the time, one use on each of two machines would be one and the same edit.
        document.set(TopicFile::USED_AT, context.timestamp());
        tx.put(&path, &mut document)?;
        Ok(Note::of_document(&path, &document))
    })
}

/// Adds an entry to the archive of `date`. Takes L2.
pub fn archive(context: &Context, date: NaiveDate, text: &str) -> Result<Note> {
    let actor = context.allowed(Permission::WriteMemory)?;
    let text = check_text(text)?;
    context.store().write(&actor.id, |tx| {
        let path =
            archive::append(context, tx, date, &archive::entry_title(context, &actor.id), &text)?;
        Ok(Note::of(&path, tx.read(&path)?.as_ref().map_or("", Document::body)))
    })
}

/// How full Shard::PATH and each topic are, and which archives there are.
pub fn stats(context: &Context) -> Result<Stats> {
    context.may_read()?;
    let shard = shard::read_if_intact(context).map(|shard| Note::of(Shard::PATH, &shard.body));
    Ok(Stats { shard, memory: topics(context), archive: paths(context, ArchiveFile::FOLDER) })
}

fn topics(context: &Context) -> Vec<Note> {
    let paths = paths(context, TopicFile::FOLDER);
    let read = context
        .store()
        .read_many(&paths, |path, content| content.document.map(|d| Note::of_document(path, &d)));
    let note = |(path, found): (&String, Result<Option<_>, crate::model::Fault>)| {
        found
            .and_then(Option::transpose)
            .map_err(|fault| context.store().warn(fault.warning(path)))
            .ok()
            .flatten()
    };
    paths.iter().zip(read).filter_map(note).collect()
}

/// Shard::PATH and the topics that are over their limit.
pub(super) fn overlong(context: &Context) -> Vec<Note> {
    let shard = shard::read_if_intact(context).map(|shard| Note::of(Shard::PATH, &shard.body));
    shard.into_iter().chain(topics(context)).filter(Note::is_overlong).collect()
}

/// Archives what is over the limits, and work that Shard::PATH lists as completed more than three days
/// ago. Takes L2.
pub fn compact(context: &Context) -> Result<Vec<Compacted>> {
    let actor = context.allowed(Permission::WriteMemory)?;
    let topics = topics(context).into_iter().filter(Note::is_overlong).map(|note| note.path);
    let paths =
        shard::read_if_intact(context).map(|shard| shard.item.path).into_iter().chain(topics);
    paths.filter_map(|path| shorten(context, &actor.id, &path, true).transpose()).collect()
}

/// Brings Shard::PATH or one topic within its limit. Nothing is lost, so it takes no role.
pub(super) fn shorten(
    context: &Context,
    by: &AgentId,
    path: &str,
    by_age: bool,
) -> Result<Option<Compacted>> {
    context.store().write(by, |tx| {
        let Some(mut document) = tx.read(path)? else { return Ok(None) };
        let split = match path {
            Shard::PATH => overflow::of_shard(document.body(), by_age.then(|| context.now())),
            _ => overflow::of_topic(document.body()),
        };
        let Some(split) = split else { return Ok(None) };
        let archive = archive::move_overflow(context, tx, by, path, &mut document, &split)?;
        match path {
            Shard::PATH => drop(shard::save(
                context,
                tx,
                crate::store::Open::<Shard>::new(path, document)?,
                by,
            )?),
            _ => tx.put(path, &mut document)?,
        }
        Ok(Some(Compacted { path: path.to_owned(), moved: split.entries, archive }))
    })
}
