//! What happened while the human was away. It is read from the tree, so it covers every device.

use std::cmp::Reverse;

use chrono::{DateTime, TimeDelta, Utc};
use serde::{Deserialize, Serialize};

use super::{
    Context, conflict, inbox, named,
    needs::{self, Need},
    presence, room, task,
    usage::{self, Amount},
};
use crate::{
    format::{
        conflict::RULING,
        document::Document,
        markdown,
        outline::slice,
        render::handoff::abbreviated,
        review as review_file,
        task::{self as task_file, LogRow},
        text,
    },
    model::{
        AgentId, ArchiveFile, ConflictStatus, Entity, Result, Review, Status, Task, Time,
        TopicFile, stem,
    },
};

const VISITS_FILE: &str = "visits.json";
/// A pause this long between two looks at the team is an absence.
const ABSENCE: TimeDelta = TimeDelta::minutes(30);
/// How far back the digest goes while no absence is known.
const USUAL_PERIOD: TimeDelta = TimeDelta::days(1);
const LINE_BYTES: usize = 120;

/// What happened since a moment. Each list has the newest first.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Digest {
    pub since: Time,
    /// Tasks that reached the team branch.
    pub landed: Vec<Item>,
    /// Tasks that became DONE without landing in this time.
    pub done: Vec<Item>,
    /// Tasks that were sent back for rework.
    pub returned: Vec<Item>,
    pub blocked: Vec<Item>,
    /// Entries added to memory, and rulings on conflicts.
    pub decided: Vec<Item>,
    /// Questions and mentions for the human, with older ones that are still open.
    pub asked: Vec<Item>,
    /// What this machine's agents reported.
    pub spent: Amount,
    /// How many things wait for the human now.
    pub needs_you: usize,
}

/// One thing that happened.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Item {
    /// The task, message, conflict, room or topic.
    pub id: String,
    pub title: String,
    /// Who did it. For a task that has landed or is done, whose work it is.
    pub by: Option<AgentId>,
    pub at: Option<Time>,
    /// Why, or what has become of it.
    pub note: String,
}

/// When the human looked at the team on this machine, in milliseconds since 1970.
#[derive(Default, Serialize, Deserialize)]
struct Visits {
    last: Option<i64>,
    /// The last look before the latest absence.
    left: Option<i64>,
}

impl Visits {
    fn load(context: &Context) -> Self {
        context.store().here().read_json(VISITS_FILE).unwrap_or_default()
    }

    fn is_away(&self, now: DateTime<Utc>) -> bool {
        self.last.is_some_and(|last| now.timestamp_millis() - last >= ABSENCE.num_milliseconds())
    }

    fn left_at(&self, now: DateTime<Utc>) -> Option<i64> {
        if self.is_away(now) { self.last } else { self.left }
    }
}

/// Notes that the human is looking at the team, and says whether that ends an absence. A view calls
/// this when it opens, and now and then while it is used. An agent's look does not count.
pub(crate) fn note_visit(context: &Context) -> bool {
    if !context.actor().is_ok_and(|actor| actor.is_human()) {
        return false;
    }
    let now = context.now();
    let before = Visits::load(context);
    let visits = Visits { last: Some(now.timestamp_millis()), left: before.left_at(now) };
    if let Err(error) = context.store().here().write_json(VISITS_FILE, &visits) {
        context.warn(format!("this visit could not be noted for the next digest: {error}"));
    }
    before.is_away(now)
}

/// What happened after `since`. By default that is the start of the human's latest absence, so
/// asking twice gives the same digest.
pub(crate) fn digest(context: &Context, since: Option<DateTime<Utc>>) -> Result<Digest> {
    context.may_read()?;
    let now = context.now();
    let left = || DateTime::from_timestamp_millis(Visits::load(context).left_at(now)?);
    let since = since.or_else(left).unwrap_or(now - USUAL_PERIOD);
    let needs = needs::list(context)?;
    let period = (now - since).to_std().unwrap_or_default();
    let mut digest = Digest {
        since: Time::at(since),
        landed: Vec::new(),
        done: Vec::new(),
        returned: Vec::new(),
        blocked: Vec::new(),
        decided: remembered(context, since),
        asked: asked(context, since, &needs)?,
        spent: usage::report(context, Some(period))?.total,
        needs_you: needs.len(),
    };
    digest.decided.extend(rulings(context, since)?);
    for task in task::all(context)? {
        if has_changed(context, &task.path, since)
            && let Some(opened) = context.store().open::<Task>(&task.path)?
        {
            digest.add_task(&task, task_file::log(opened.document.body()), since);
        }
    }
    let mut pruned = context.store().pruned::<Task>(Task::FOLDER, |_, _| true);
    pruned.retain(|pruned| {
        let changed = pruned.item.last_updated_at.as_ref().and_then(Time::instant);
        changed >= Some(since) && context.store().stat(&pruned.path).is_none()
    });
    for (path, bytes) in context.store().pruned_bytes(&pruned)? {
        let document = Document::parse(&bytes).map_err(|fault| fault.error(&path))?;
        let task = Task::of(&path, &document).map_err(|fault| fault.error(&path))?;
        digest.add_task(&task, task_file::log(document.body()), since);
    }
    for item in &mut digest.returned {
        if let Some(finding) = first_finding(context, &item.note) {
            item.note = finding;
        }
    }
    let Digest { landed, done, returned, blocked, decided, asked, .. } = &mut digest;
    for items in [landed, done, returned, blocked, decided, asked] {
        items.sort_by_cached_key(|item| Reverse(item.at.as_ref().and_then(Time::instant)));
    }
    Ok(digest)
}

/// What a review asks for first, if `note` is the row of a log that only names that review.
fn first_finding(context: &Context, note: &str) -> Option<String> {
    let id = note.split(' ').next().filter(|id| id.starts_with(Review::KIND.prefix))?;
    let review = context.store().find::<Review>(Review::FOLDER, id).ok()?;
    review_file::items(review.document.body(), review_file::BLOCKING).first().map(|s| first_line(s))
}

/// A file that was last written before `since` can hold nothing newer, so it need not be read.
fn has_changed(context: &Context, path: &str, since: DateTime<Utc>) -> bool {
    context.store().stat(path).is_some_and(|stat| DateTime::<Utc>::from(stat.modified()) >= since)
}

/// Logs and memory keep times to the second, so the comparison is in seconds.
fn is_since(time: Option<&Time>, since: DateTime<Utc>) -> bool {
    time.and_then(Time::instant).is_some_and(|time| time.timestamp() >= since.timestamp())
}

impl Digest {
    /// Adds what the task's log, which has the newest row first, says of the period.
    fn add_task(&mut self, task: &Task, mut log: Vec<LogRow>, since: DateTime<Utc>) {
        log.retain(|row| is_since(Some(&Time::new(&row.at)), since));
        let last_move_to = |status: Status| {
            log.iter().find(|row| row.transition().is_some_and(|(_, to)| to == status))
        };
        let item = |row: &LogRow, note: String| Item {
            id: task.id.to_string(),
            title: task.title.clone(),
            by: Some(row.by.clone()),
            at: Some(Time::new(&row.at)),
            note,
        };

        // A landing that was reverted, or a task that was reopened, is not reported as achieved.
        let commit = task.landed.as_deref().map(abbreviated);
        let landing = commit.and_then(|commit| log.iter().find(|row| row.text.ends_with(&commit)));
        if let Some(row) = landing {
            let note = if task.status == Status::Done { "accepted" } else { "" };
            self.landed.push(Item { by: task.assignee.clone(), ..item(row, note.to_owned()) });
        } else if let (Some(row), Status::Done) = (last_move_to(Status::Done), task.status) {
            self.done.push(Item { by: task.assignee.clone(), ..item(row, String::new()) });
        }
        for (status, items) in
            [(Status::Rework, &mut self.returned), (Status::Blocked, &mut self.blocked)]
        {
            let Some(row) = last_move_to(status) else { continue };
            let note = if task.status == status {
                row.text.split_once([':', '：']).map_or("", |(_, why)| why.trim()).to_owned()
            } else {
                format!("now {}", task.status)
            };
            items.push(item(row, note));
        }
    }

    /// Each list that has items, with its title.
    pub fn sections(&self) -> Vec<(&'static str, &[Item])> {
        let all = [
            ("Landed", &self.landed),
            ("Done", &self.done),
            ("Returned", &self.returned),
            ("Blocked", &self.blocked),
            ("Decided", &self.decided),
            ("Asked", &self.asked),
        ];
        let filled = all.into_iter().filter(|(_, items)| !items.is_empty());
        filled.map(|(title, items)| (title, items.as_slice())).collect()
    }

    /// The digest as text, with at most `rows` items in a section.
    pub fn text(&self, now: DateTime<Utc>, rows: usize) -> String {
        let since = self.since.instant().unwrap_or(now);
        let age = presence::age((now - since).num_seconds().max(0).unsigned_abs());
        let mut text = format!("Since {} ({age} ago)\n", since.format("%Y-%m-%d %H:%MZ"));
        let sections = self.sections();
        if sections.is_empty() {
            text += "Nothing was landed, finished, returned, blocked, decided or asked.\n";
        }
        for (title, items) in sections {
            text += &match items.len() {
                count if count > rows => format!("{title} (the latest {rows} of {count})\n"),
                count => format!("{title} ({count})\n"),
            };
            for item in items.iter().take(rows) {
                text += &format!("  {}\n", item.line());
            }
        }
        text += &format!("Spent on this machine: {}\n", self.spent_in_words());
        if self.needs_you > 0 {
            text += &format!("Waiting for you: {} (collab status)\n", self.needs_you);
        }
        text
    }

    pub fn spent_in_words(&self) -> String {
        match (self.spent.tokens, self.spent.cost_usd) {
            (None, None) => "nothing was reported".to_owned(),
            (Some(tokens), None) => format!("{tokens} tokens, cost unknown"),
            (None, Some(cost)) => cost.to_string(),
            (Some(tokens), Some(cost)) => format!("{tokens} tokens, {cost}"),
        }
    }
}

impl Item {
    pub fn line(&self) -> String {
        let mut facts: Vec<&str> = self.by.iter().map(AgentId::as_str).collect();
        if !self.note.is_empty() {
            facts.push(&self.note);
        }
        let mut line = format!("{}  {}", self.id, text::line(&self.title, LINE_BYTES / 2));
        if !facts.is_empty() {
            line += &format!(" ({})", facts.join(": "));
        }
        text::line(&line, LINE_BYTES)
    }
}

fn first_line(text: &str) -> String {
    text.trim().lines().next().unwrap_or_default().to_owned()
}

/// The entries that were added to memory, including those that a full topic has since archived.
fn remembered(context: &Context, since: DateTime<Utc>) -> Vec<Item> {
    let mut paths = named::paths(context, TopicFile::FOLDER);
    paths.extend(named::paths(context, ArchiveFile::FOLDER));
    let mut items = Vec::new();
    for path in paths.iter().filter(|path| has_changed(context, path, since)) {
        let body = context.store().read_or_warn(path, |document| Ok(document.body().to_owned()));
        let body = body.unwrap_or_default();
        for section in markdown::sections(&body) {
            // An entry is headed `TIME (AUTHOR)`.
            let heading = section.title.strip_suffix(')').and_then(|rest| rest.split_once(" ("));
            let Some((time, author)) = heading else { continue };
            let at = Time::new(time);
            if is_since(Some(&at), since) {
                items.push(Item {
                    id: stem(path).to_owned(),
                    title: first_line(slice(&body, &section.content)),
                    by: Some(AgentId::written(author)),
                    at: Some(at),
                    note: String::new(),
                });
            }
        }
    }
    items
}

fn rulings(context: &Context, since: DateTime<Utc>) -> Result<Vec<Item>> {
    let mut items = Vec::new();
    for resolved in conflict::list(context, Some(ConflictStatus::Resolved))? {
        if is_since(resolved.resolved_at.as_ref(), since) {
            let body = conflict::show(context, &resolved.path)?.body;
            items.push(Item {
                id: resolved.id,
                title: resolved.file,
                by: resolved.resolved_by,
                at: resolved.resolved_at,
                note: first_line(RULING.content(&body).unwrap_or_default()),
            });
        }
    }
    Ok(items)
}

fn asked(context: &Context, since: DateTime<Utc>, needs: &[Need]) -> Result<Vec<Item>> {
    let human = AgentId::user();
    let mut items = Vec::new();
    for message in inbox::of(context, &human)? {
        let is_open = needs.iter().any(|need| need.id == message.id);
        if message.requires_response && (is_open || is_since(message.created_at.as_ref(), since)) {
            items.push(Item {
                id: message.id,
                title: message.title,
                by: Some(message.from),
                at: message.created_at,
                note: if is_open { "waits for your answer" } else { "answered" }.to_owned(),
            });
        }
    }
    for entry in room::mentions(context, &human)? {
        items.push(Item {
            id: format!("{} #{}", entry.room, entry.n),
            title: first_line(&entry.text),
            by: Some(entry.author),
            at: entry.at,
            note: "unread".to_owned(),
        });
    }
    Ok(items)
}
