//! Long-term memory: topics of at most 50 lines, and the archive behind them and SHARD.

use chrono::NaiveDate;
use serde::Serialize;

use super::{
    Context, archive,
    named::{self, bare, paths},
    shard,
};
use crate::{
    format::{
        document::{Document, Value},
        markdown,
        outline::{self, line_count, slice},
        overflow,
    },
    model::{
        AgentId, ArchiveFile, Error, Key, Permission, Result, Shard, TopicFile, WithBody,
        check_name, limits, same_id, stem,
    },
};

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
    /// Words to find it by.
    pub tags: Vec<String>,
    /// Its file, relative to `.shared/`.
    pub path: String,
}

/// How often [`used`] was called on a document.
pub(super) fn uses(document: &Document) -> u64 {
    document.text(TopicFile::USES).and_then(|uses| uses.trim().parse().ok()).unwrap_or(0)
}

/// The tags that a document has under `key`, without the `#` that people put before them.
pub(super) fn tags(document: &Document, key: Key) -> Vec<String> {
    let written = match document.field(key).map(|field| &field.value) {
        Some(Value::List(items)) => key.shape.items_in_list(items.iter().map(String::as_str)),
        Some(Value::Text(text)) => key.shape.items_in_text(text),
        _ => Vec::new(),
    };
    written.iter().map(|tag| tag.trim_start_matches('#').to_owned()).collect()
}

impl Note {
    fn of_document(path: &str, document: &Document) -> Self {
        Self {
            uses: uses(document),
            tags: tags(document, TopicFile::TAGS),
            ..Self::of(path, document.body())
        }
    }

    fn of(path: &str, body: &str) -> Self {
        let topic = path.starts_with(TopicFile::FOLDER).then_some(limits::MEMORY_LINES);
        let limit = if path == Shard::PATH { Some(limits::SHARD_LINES) } else { topic };
        let title = stem(path).to_owned();
        Self {
            title,
            lines: line_count(body),
            limit,
            uses: 0,
            tags: Vec::new(),
            path: path.to_owned(),
        }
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
    /// SHARD, unless it is missing or broken.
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

/// An entry to add to a topic.
pub(crate) struct NewEntry {
    topic: String,
    text: String,
    /// For the topic, beside those that it has.
    tags: Vec<String>,
}

impl NewEntry {
    pub fn new(topic: &str, text: &str, tags: &[String]) -> Result<Self> {
        let check_tag =
            |tag: &String| check_name("a tag", &tag.trim_start_matches('#').to_lowercase());
        let tags = tags.iter().map(check_tag).collect::<Result<_>>()?;
        Ok(Self { topic: topic.to_owned(), text: check_text(text)?, tags })
    }
}

/// Adds an entry to a topic, and archives its oldest if it is then too long. Takes L2.
pub fn add(context: &Context, topic: &str, text: &str) -> Result<WithBody<Note>> {
    add_entry(context, &NewEntry::new(topic, text, &[])?)
}

/// As [`add`], with tags.
pub(crate) fn add_entry(context: &Context, entry: &NewEntry) -> Result<WithBody<Note>> {
    add_by(context, &context.allowed(Permission::WriteMemory)?.id, entry)
}

/// As [`add_entry`]. The caller has checked that `by` may.
pub(super) fn add_by(context: &Context, by: &AgentId, entry: &NewEntry) -> Result<WithBody<Note>> {
    extend(context, by, &entry.topic, &entry.tags, |body| {
        outline::append_section(body, &archive::entry_title(context, by), &entry.text)
    })
}

/// Gives the topic of the same name those entries of another tree's `note` that it lacks.
pub(super) fn copy(
    context: &Context,
    by: &AgentId,
    note: &WithBody<Note>,
) -> Result<WithBody<Note>> {
    let headings = markdown::sections(&note.body).into_iter().filter(|section| section.level == 2);
    let mut starts = vec![0];
    starts.extend(headings.map(|section| section.range.start));
    starts.push(note.body.len());
    extend(context, by, &note.item.title, &note.item.tags, |body| {
        let mut body = body.to_owned();
        for bounds in starts.windows(2) {
            let entry = slice(&note.body, &(bounds[0]..bounds[1])).trim();
            if !body.contains(entry) {
                body = outline::append(&body, entry);
            }
        }
        body
    })
}

/// Gives a topic, which may be new, more tags and the body that `longer` makes of its own.
fn extend(
    context: &Context,
    by: &AgentId,
    topic: &str,
    new_tags: &[String],
    longer: impl Fn(&str) -> String,
) -> Result<WithBody<Note>> {
    context.store().write(by, |tx| {
        let new = || {
            check_name("a topic", &bare(topic))
                .map(|name| format!("{}/{name}.md", TopicFile::FOLDER))
        };
        let path = existing(context, topic).map_or_else(new, Ok)?;
        // An empty file is an empty topic, and holds nothing that could be lost.
        let empty = tx.read_bytes(&path)?.is_none_or(|bytes| bytes.trim_ascii().is_empty());
        let mut document =
            if empty { None } else { tx.read(&path)? }.unwrap_or_else(|| Document::new(""));
        document.set_body(&longer(document.body()));
        for tag in new_tags {
            let mut all = tags(&document, TopicFile::TAGS);
            if !all.iter().any(|old| same_id(old, tag)) {
                all.push(tag.clone());
                document.set(TopicFile::TAGS, all);
            }
        }
        if let Some(split) = overflow::of_topic(document.body()) {
            archive::move_overflow(context, tx, by, &path, &mut document, &split)?;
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

/// How full SHARD and each topic are, and which archives there are.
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

/// SHARD and the topics that are over their limit.
pub(super) fn overlong(context: &Context) -> Vec<Note> {
    let shard = shard::read_if_intact(context).map(|shard| Note::of(Shard::PATH, &shard.body));
    shard.into_iter().chain(topics(context)).filter(Note::is_overlong).collect()
}

/// Archives what is over the limits, and work that SHARD lists as completed more than three days
/// ago. Takes L2.
pub fn compact(context: &Context) -> Result<Vec<Compacted>> {
    let actor = context.allowed(Permission::WriteMemory)?;
    let topics = topics(context).into_iter().filter(Note::is_overlong).map(|note| note.path);
    let paths =
        shard::read_if_intact(context).map(|shard| shard.item.path).into_iter().chain(topics);
    paths.filter_map(|path| shorten(context, &actor.id, &path, true).transpose()).collect()
}

/// Brings SHARD or one topic within its limit. Nothing is lost, so it takes no role.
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
