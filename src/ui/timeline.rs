//! Rooms, mail and task logs as one timeline. What was there at the start is in the order of
//! time, and the rest in the order of arrival, so that nothing appears above what has been read.

use std::{
    cmp::Reverse,
    collections::{HashMap, HashSet},
    fmt,
    hash::{DefaultHasher, Hash, Hasher},
    sync::Arc,
};

use chrono::{DateTime, Local, SubsecRound, Utc};
use serde::Serialize;

use super::{files::Changes, rooms};
use crate::{
    format::{copy::original_of, inbox, room, task, text},
    model::{AgentId, Message, Room, Status, Task, Time, WithBody, is_markdown, keywords, stem},
    ops::{Context, document, watch::Stat},
};

/// How many lines are kept, and so how many files are worth reading at once.
pub(super) const KEPT: usize = 300;
const LINE_BYTES: usize = 6000;

keywords! {
    /// Where something was said.
    pub(super) enum Channel as "channel" {
        Task = "task",
        Room = "room",
        Mail = "mail",
    }
}

/// One room entry, message or row of a task's log.
#[derive(Clone, Serialize)]
pub(super) struct Line {
    /// Rises with each line that arrives.
    pub serial: u64,
    #[serde(serialize_with = "as_time")]
    pub at: Option<DateTime<Utc>>,
    pub from: AgentId,
    pub channel: Channel,
    /// The room, the recipient or the task's id.
    pub place: String,
    /// A word on what kind of thing it is, if that is worth saying.
    pub label: String,
    pub path: String,
    /// The title of the message or task.
    pub subject: String,
    /// Markdown.
    #[serde(skip)]
    pub text: String,
    /// Whether `text` is only the start, as it is of a long one in the timeline.
    pub is_cut: bool,
    /// Whether it is mail to the human, or mentions them.
    pub for_you: bool,
    /// The status that a task went to; `text` then has only the note.
    pub status: Option<Status>,
}

pub(super) fn as_time<S: serde::Serializer>(
    at: &Option<DateTime<Utc>>,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    at.map(Time::at).serialize(serializer)
}

/// The local time of day.
pub(super) fn clock(at: DateTime<Utc>) -> String {
    at.with_timezone(&Local).format("%H:%M").to_string()
}

pub(super) fn day_and_clock(at: DateTime<Utc>) -> String {
    at.with_timezone(&Local).format("%b %e %H:%M").to_string()
}

impl Line {
    /// Something that `from` said in the file at `path`.
    pub fn new(channel: Channel, path: &str, from: &AgentId, said: &str) -> Self {
        Self {
            serial: 0,
            at: None,
            from: from.clone(),
            channel,
            place: String::new(),
            label: String::new(),
            path: path.to_owned(),
            subject: String::new(),
            text: said.to_owned(),
            is_cut: false,
            status: None,
            for_you: !from.is_user() && room::mentions(said, &AgentId::user(), &[]),
        }
    }

    fn shortened(mut self) -> Self {
        self.is_cut = self.text.len() > LINE_BYTES;
        self.text.truncate(self.text.floor_char_boundary(LINE_BYTES));
        self
    }

    /// Tells it from the other lines of its file, however often that is read.
    pub fn key(&self) -> u64 {
        let mut hasher = DefaultHasher::new();
        let subject = (self.channel != Channel::Task).then_some(&self.subject);
        (&self.path, self.at, &self.from, subject, self.status, &self.text).hash(&mut hasher);
        hasher.finish()
    }

    pub fn address(&self) -> String {
        match self.channel {
            Channel::Room => format!("#{}", self.place),
            Channel::Mail => format!("→ {}", self.place),
            Channel::Task => self.place.clone(),
        }
    }
}

impl fmt::Display for Line {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let status = self.status.map_or("", Status::as_str);
        let parts: Vec<_> =
            [&*self.subject, status, &self.text].into_iter().filter(|p| !p.is_empty()).collect();
        write!(f, "{} {}: {}", self.from, self.address(), parts.join(" · "))?;
        if self.is_cut {
            write!(f, "… The rest is in {}.", self.path)?;
        }
        Ok(())
    }
}

/// A task's log, oldest first.
pub(super) fn of_task(task: &WithBody<Task>) -> Vec<Line> {
    let line = |row: task::LogRow| {
        let status = row.transition().map(|(_, to)| to);
        let note = || row.text.split_once([':', '：']).map_or("", |(_, note)| note.trim());
        let said = if status.is_some() { note() } else { &row.text };
        Line {
            status,
            at: Time::new(&row.at).instant(),
            place: task.id.to_string(),
            subject: text::line(&task.title, 200),
            ..Line::new(Channel::Task, &task.path, &row.by, said)
        }
    };
    task::log(&task.body).into_iter().rev().map(line).collect()
}

/// `None` for word of a task's move to an agent, which only repeats a row of the task's log.
fn of_mail(message: &WithBody<Message>) -> Option<Line> {
    let notice = inbox::is_task_notice(message);
    // The rest of what `collab` itself writes is the command to run next.
    let said = if notice || message.from == AgentId::system() {
        ""
    } else {
        inbox::text_of(&message.body)
    };
    let line = Line::new(Channel::Mail, &message.path, &message.from, said);
    let urgent = (!notice && message.priority.is_urgent()).then(|| message.priority.as_str());
    let label = urgent.into_iter().chain(message.requires_response.then_some("question"));
    (!notice || message.to.is_user()).then(|| Line {
        at: message.created_at.as_ref().and_then(Time::instant),
        place: message.to.to_string(),
        label: label.collect::<Vec<_>>().join(" "),
        subject: text::line(&message.title, 400),
        for_you: line.for_you || message.to.is_user() && !message.from.is_user(),
        ..line
    })
}

fn channel_of(path: &str) -> Option<Channel> {
    if !is_markdown(path) || original_of(path).is_some() {
        return None;
    }
    let (folder, name) = path.split_once('/')?;
    match (folder, name.matches('/').count()) {
        (Task::FOLDER, 0) => Some(Channel::Task),
        (Room::FOLDER, 0) => Some(Channel::Room),
        (Message::FOLDER, 1) => Some(Channel::Mail),
        _ => None,
    }
}

/// `None` if the file is broken, which the lists report.
fn read(context: &Context, path: &str, channel: Channel) -> Option<Vec<Line>> {
    let lines = match channel {
        Channel::Task => of_task(&document::open(context, path).ok()??),
        Channel::Mail => Vec::from_iter(of_mail(&document::open(context, path).ok()??)),
        Channel::Room => rooms::transcript(context, stem(path), None).ok()?.lines,
    };
    Some(lines.into_iter().map(Line::shortened).collect())
}

/// The keys of a file's lines, each with which of its like it is.
type Keys = HashSet<(u64, usize)>;

#[derive(Default)]
pub(super) struct Timeline {
    pub lines: Vec<Arc<Line>>,
    /// By path; `None` for a file that was too old to be worth reading.
    known: HashMap<String, Option<Keys>>,
    started: Option<DateTime<Utc>>,
    serial: u64,
}

impl Timeline {
    /// Reads what is new in the files that have changed.
    pub fn update(&mut self, context: &Context, changes: Changes) {
        let now = Utc::now();
        let mut changed = Vec::new();
        let mut gone = HashSet::new();
        for (path, stat) in changes {
            let Some(channel) = channel_of(&path) else { continue };
            let old = self.known.remove(&path);
            match stat {
                Some(stat) => changed.push((path, stat, channel, old)),
                None => drop(gone.insert(path)),
            }
        }
        self.lines.retain(|line| !gone.contains(&line.path));
        changed.sort_by_key(|(_, stat, channel, _)| (*channel, Reverse(stat.modified())));
        let mut arrived = Vec::new();
        let mut taken = HashMap::new();
        for (path, stat, channel, old) in changed {
            let rank = *taken.entry(channel).and_modify(|rank| *rank += 1).or_insert(0);
            let lines = if rank < KEPT { read(context, &path, channel) } else { None };
            let before = old.unwrap_or_else(|| Some(Keys::new()));
            let keys = match lines {
                Some(lines) => Some(self.take_new_lines(&path, stat, lines, before, &mut arrived)),
                None => before.filter(|keys| !keys.is_empty() || self.started.is_some()),
            };
            self.known.insert(path, keys);
        }
        arrived.sort_by_key(|(order, _)| *order);
        for (_, line) in arrived {
            self.serial += 1;
            self.lines.push(Arc::new(Line { serial: self.serial, ..line }));
        }
        self.lines.drain(..self.lines.len().saturating_sub(KEPT));
        self.started.get_or_insert(now.trunc_subsecs(0));
    }

    /// Moves the lines of a file that are news to `arrived`, each with its place in time, forgets
    /// those that are gone from it, and gives the keys of all.
    fn take_new_lines(
        &mut self,
        path: &str,
        stat: Stat,
        lines: Vec<Line>,
        before: Option<Keys>,
        arrived: &mut Vec<(DateTime<Utc>, Line)>,
    ) -> Keys {
        let mut keys = HashSet::new();
        let mut likes = HashMap::new();
        let written = DateTime::from(stat.modified());
        let skipped = lines.len().saturating_sub(KEPT);
        let mut order = DateTime::<Utc>::MIN_UTC;
        for (number, line) in lines.into_iter().enumerate() {
            let key = line.key();
            let key = (key, *likes.entry(key).and_modify(|n| *n += 1).or_insert(0));
            keys.insert(key);
            // A wrong clock neither reorders a file nor pins a line to the end.
            // A log has whole seconds, so the file's own time tells more of its last rows.
            let at = line.at.filter(|at| *at < written && *at != written.trunc_subsecs(0));
            order = order.max(at.unwrap_or(written));
            let news = before.as_ref().map_or(line.at >= self.started, |old| !old.contains(&key));
            if news && number >= skipped {
                arrived.push((order, line));
            }
        }
        self.lines.retain(|line| line.path != path || keys.contains(&(line.key(), 0)));
        keys
    }
}
