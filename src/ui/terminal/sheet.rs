//! One thing opened over the panes: a task, message, room, document or conflict, or a list of them.

use std::{
    sync::Arc,
    thread::{self, JoinHandle},
    time::{Duration, Instant},
};

use ratatui::{style::Stylize, text::Line};

use super::{
    lists::{self, Item},
    paint::prose,
    rows::{self, Layout},
    state::Subject,
    waiting::take_finished,
};
use crate::{
    model::{AgentId, Kind, Result, Shard, TopicFile},
    ops::{
        self, Context, document,
        turn::{Step, Turn},
    },
    ui::{
        Node,
        comparison::{self, Comparison},
        detail::{self, TaskDetail},
        diff::Diff,
        digest::{self, Digest},
        landed::{self, Landed},
        mail,
        rooms::{self, Transcript},
        run::{self, Overlaps},
        search,
        snapshot::{Snapshot, Team},
        verb::{Noun, Verb},
    },
};

const HITS: usize = 500;
const BETWEEN_STATUSES: Duration = Duration::from_secs(2);
const BETWEEN_OVERLAPS: Duration = Duration::from_secs(20);

/// Where the content comes from.
#[derive(Clone)]
pub(super) enum Source {
    Fixed,
    Subject(Subject),
    Rooms,
    Memory,
    Conflicts,
    Search(String),
    Digest,
    Run,
    Devices,
}

enum Content {
    Text(String),
    Task(Box<TaskDetail>),
    Room(Transcript),
    Conflict(Comparison),
    Landed(Landed),
    /// An agent, and its latest turn on this machine.
    Agent(AgentId, Option<Turn>, Vec<Step>),
    List(Vec<Item>),
}

/// The part of a sheet that is read on another thread.
enum SlowPart {
    Changes(Diff),
    Landed(Landed),
    Digest(Digest),
    Overlaps(Result<Overlaps>),
    Devices(serde_json::Value),
}

pub(super) struct Sheet {
    pub title: String,
    pub offers: Vec<Verb>,
    source: Source,
    content: Content,
    /// A task's changes as they were when it was opened. A verdict is on these, whatever comes later.
    diff: Option<Diff>,
    overlaps: Option<Result<Overlaps>>,
    reading: Option<JoinHandle<Result<SlowPart>>>,
    /// When the slow part was last asked for.
    asked: Option<Instant>,
    /// The first row in sight, and how many are.
    top: usize,
    height: usize,
    /// Whether the end stays in sight as the content grows.
    follows_end: bool,
    /// Which of the layout's stops is chosen: an item of a list, or a line of a diff.
    chosen: Option<usize>,
    /// The words to scroll to, when it is next laid out.
    sought: Option<String>,
    /// The rows, and the width that they are for. A long diff or room is slow to lay out.
    layout: Layout,
    width: Option<usize>,
}

impl Sheet {
    pub fn text(title: &str, text: &str) -> Self {
        Self {
            title: title.to_owned(),
            offers: Vec::new(),
            source: Source::Fixed,
            content: Content::Text(text.to_owned()),
            diff: None,
            overlaps: None,
            reading: None,
            asked: None,
            top: 0,
            height: 0,
            follows_end: false,
            chosen: None,
            sought: None,
            layout: Layout::default(),
            width: None,
        }
    }

    pub fn of(source: Source, context: &Context, snapshot: &Snapshot) -> Self {
        let title = match &source {
            Source::Fixed => String::new(),
            Source::Subject(subject) => subject.title.clone(),
            Source::Rooms => "Rooms".to_owned(),
            Source::Memory => "SHARD and memory".to_owned(),
            Source::Conflicts => "Conflicts".to_owned(),
            Source::Search(words) => format!("Search for “{words}”"),
            Source::Digest => "While you were away".to_owned(),
            Source::Run => "The run".to_owned(),
            Source::Devices => "Devices".to_owned(),
        };
        let mut sheet = Self { source, ..Self::text(&title, "Reading…") };
        sheet.follows_end = sheet.is_of(Noun::Room) || sheet.is_of(Noun::Agent);
        sheet.reload(context, snapshot);
        sheet
    }

    pub fn subject(&self) -> Option<&Subject> {
        match &self.source {
            Source::Subject(subject) => Some(subject),
            _ => None,
        }
    }

    pub fn is_of(&self, noun: Noun) -> bool {
        self.subject().is_some_and(|subject| subject.noun == noun)
    }

    /// Whether what it shows changes without any document changing.
    pub fn is_live(&self) -> bool {
        matches!(self.source, Source::Run | Source::Devices) || self.is_of(Noun::Agent)
    }

    pub fn is_reading(&self) -> bool {
        self.reading.is_some()
    }

    pub fn reload(&mut self, context: &Context, snapshot: &Snapshot) {
        let context = &context.with_own_warnings();
        let loaded = match self.source.clone() {
            Source::Fixed | Source::Digest | Source::Devices => return,
            Source::Subject(subject) if subject.noun == Noun::Landed => return,
            Source::Subject(subject) => self.load_subject(&subject, context, snapshot),
            Source::Rooms => {
                self.offers = vec![Verb::OpenRoom];
                Ok(Content::List(lists::rooms(&snapshot.team)))
            }
            Source::Memory => {
                self.offers = vec![Verb::Remember];
                lists::memory(context).map(Content::List)
            }
            Source::Conflicts => lists::conflicts(context).map(Content::List),
            Source::Search(words) => {
                search::find(context, &words, HITS).map(lists::hits).map(Content::List)
            }
            Source::Run => Ok(Content::List(lists::run(context, snapshot, self.overlaps.as_ref()))),
        };
        self.show(loaded);
    }

    fn show(&mut self, content: Result<Content>) {
        self.content = content.unwrap_or_else(|error| {
            self.offers.clear();
            Content::Text(format!("{}\n\n{}", error.message, error.hint.unwrap_or_default()))
        });
        if self.is_list() {
            self.chosen =
                Some(self.chosen.unwrap_or(0).min(self.links().count().saturating_sub(1)));
        }
        self.width = None;
    }

    fn load_subject(
        &mut self,
        subject: &Subject,
        context: &Context,
        snapshot: &Snapshot,
    ) -> Result<Content> {
        let id = &subject.id;
        Ok(match subject.noun {
            Noun::Task => {
                let task = detail::of(context, &snapshot.board, id)?;
                self.offers = Verb::for_task(&task.card, &snapshot.team);
                Content::Task(Box::new(task))
            }
            Noun::Mail => {
                let thread = mail::thread(context, id)?;
                self.offers = thread.offers;
                Content::Text(thread.text)
            }
            Noun::Room => {
                let room = rooms::transcript(context, id, Some(0))?;
                self.offers = [subject.offers.as_slice(), &room.offers].concat();
                Content::Room(room)
            }
            Noun::Conflict => {
                let conflict = comparison::of(context, id)?;
                self.offers.clone_from(&conflict.offers);
                Content::Conflict(conflict)
            }
            Noun::Document => {
                if id == Shard::PATH
                    || Kind::of(id).is_some_and(|kind| kind.folder == TopicFile::FOLDER)
                {
                    self.offers = vec![Verb::EditDocument];
                }
                Content::Text(document::body(context, id)?.trim_matches('\n').to_owned())
            }
            Noun::Agent => {
                let agent = id.parse()?;
                let turn = ops::turn::latest(context, &agent);
                let steps = ops::turn::steps(context, &agent);
                Content::Agent(agent, turn, steps)
            }
            Noun::Claim | Noun::Landed => {
                self.offers.clone_from(&subject.offers);
                let need = snapshot.team.needs.iter().find(|one| one.need.id == *id);
                let command = need.map_or("", |one| &one.need.command);
                Content::Text(format!("{}\n\n{command}", subject.title))
            }
        })
    }

    /// Starts reading the slow part when it is due, and takes it in once it has been read.
    pub fn advance(&mut self, context: &Context, snapshot: &Snapshot, node: Node) {
        let pause = match self.source {
            Source::Run => BETWEEN_OVERLAPS,
            Source::Devices => BETWEEN_STATUSES,
            _ => Duration::MAX,
        };
        let is_due = self.asked.is_none_or(|at| at.elapsed() > pause);
        if is_due && self.reading.is_none() {
            self.asked = Some(Instant::now());
            self.reading = self.read_slow_part(context.with_own_warnings(), node);
        }
        match take_finished(&mut self.reading) {
            None => {}
            Some(Ok(SlowPart::Changes(diff))) => {
                self.diff = Some(diff);
                self.width = None;
            }
            Some(Ok(SlowPart::Landed(landed))) => {
                self.offers = landed.diff.commit.iter().map(|_| Verb::Accept).collect();
                self.show(Ok(Content::Landed(landed)));
            }
            Some(Ok(SlowPart::Digest(digest))) => {
                self.show(Ok(Content::List(lists::digest(&digest, &snapshot.team))));
            }
            Some(Ok(SlowPart::Overlaps(overlaps))) => self.overlaps = Some(overlaps),
            Some(Ok(SlowPart::Devices(status))) => {
                self.show(Ok(Content::List(lists::devices(&status))))
            }
            Some(Err(error)) => self.show(Err(error)),
        }
        if self.is_live() {
            self.reload(context, snapshot);
        }
    }

    fn read_slow_part(&self, context: Context, node: Node) -> Option<JoinHandle<Result<SlowPart>>> {
        Some(match (&self.source, &self.content) {
            (_, Content::Task(task)) => {
                let id = task.card.id.clone();
                thread::spawn(move || {
                    node.with_control(&context, Arc::default(), |control| {
                        detail::changes(&context, id.as_str(), control).map(SlowPart::Changes)
                    })
                })
            }
            (Source::Digest, _) => {
                thread::spawn(move || digest::of(&context).map(SlowPart::Digest))
            }
            (Source::Run, _) => {
                thread::spawn(move || Ok(SlowPart::Overlaps(run::overlaps(&context))))
            }
            (Source::Devices, _) => {
                thread::spawn(move || (node.status)(&context).map(SlowPart::Devices))
            }
            _ if self.is_of(Noun::Landed) => {
                thread::spawn(move || landed::show(&context).map(SlowPart::Landed))
            }
            _ => return None,
        })
    }

    /// The commit whose changes are shown; empty if a task is shown without any.
    pub fn commit(&self) -> Option<&str> {
        let diff = match &self.content {
            Content::Landed(landed) => &landed.diff,
            _ => self.diff.as_ref()?,
        };
        Some(diff.commit.as_deref().unwrap_or_default())
    }

    /// The name of the room that is shown, if one is.
    pub fn room(&self) -> Option<&String> {
        self.subject().filter(|subject| subject.noun == Noun::Room).map(|room| &room.id)
    }

    pub fn is_list(&self) -> bool {
        matches!(self.content, Content::List(_))
    }

    /// Whether it shows lines of code that the task can be returned with notes on.
    pub fn takes_notes(&self) -> bool {
        self.offers.contains(&Verb::Return) && !self.layout.places.is_empty()
    }

    fn links(&self) -> impl Iterator<Item = &Subject> {
        let items = match &self.content {
            Content::List(items) => items.as_slice(),
            _ => &[],
        };
        items.iter().filter_map(|item| match item {
            Item::Link(subject, _) => Some(subject),
            _ => None,
        })
    }

    /// Moves through a list's items, and scrolls anything else, as it does a list past its ends.
    pub fn step(&mut self, by: isize) {
        let before = self.chosen;
        if self.is_list() {
            self.choose(before.unwrap_or(0).saturating_add_signed(by), self.links().count());
        }
        if self.chosen == before || by.unsigned_abs() == isize::MAX.unsigned_abs() {
            self.top = self.top.saturating_add_signed(by);
        }
        self.follows_end = self.is_live() && !self.is_list() && self.top >= self.last_top();
    }

    /// Moves through the lines of a diff. If the chosen one is out of sight, the first in sight or below is next.
    pub fn step_line(&mut self, by: isize) {
        let stops = &self.layout.stops;
        let is_in_sight = |at: &usize| {
            stops.get(*at).is_some_and(|row| (self.top..self.top + self.height).contains(row))
        };
        let next = match self.chosen.filter(is_in_sight) {
            Some(at) => at.saturating_add_signed(by),
            None => stops.partition_point(|row| *row < self.top),
        };
        self.choose(next, stops.len());
    }

    /// `FILE:LINE` of the chosen line of a diff.
    pub fn chosen_place(&self) -> Option<&str> {
        self.layout.places.get(self.chosen?).map(String::as_str)
    }

    /// Chooses one of `count` stops, and scrolls as little as brings it in sight.
    fn choose(&mut self, at: usize, count: usize) {
        let at = at.min(count.saturating_sub(1));
        let has_moved = self.chosen.replace(at) != Some(at);
        if has_moved && let Some(&row) = self.layout.stops.get(at) {
            self.top = self.top.min(row).max((row + 1).saturating_sub(self.height));
        }
    }

    fn last_top(&self) -> usize {
        self.layout.rows.len().saturating_sub(self.height)
    }

    /// What is chosen in a list. A hit opens at its match.
    pub fn open_chosen(&self, context: &Context, snapshot: &Snapshot) -> Option<Self> {
        let subject = self.links().nth(self.chosen?)?;
        let mut sheet = Self::of(Source::Subject(subject.clone()), context, snapshot);
        if let Source::Search(words) = &self.source {
            sheet.sought = Some(words.to_lowercase());
        }
        Some(sheet)
    }

    fn lay_out(&self, team: &Team, width: usize) -> Layout {
        match &self.content {
            Content::Text(text) => prose(text, width).into(),
            Content::Task(detail) => rows::task(detail, self.diff.as_ref(), team, width),
            Content::Room(room) => rows::room(room, team, width).into(),
            Content::Conflict(comparison) => rows::conflict(comparison, width).into(),
            Content::Landed(landed) => rows::landed(landed, width),
            Content::Agent(id, turn, steps) => {
                rows::agent(id, turn.as_ref(), steps, team, width).into()
            }
            Content::List(items) => rows::list(items, width),
        }
    }

    /// Marks the first row that has the most of `words`, and scrolls to it.
    fn seek(&mut self, words: &str) {
        let score = |row: &Line| {
            let text = row.to_string().to_lowercase();
            words.split_whitespace().filter(|word| text.contains(word)).count()
        };
        let best = self.layout.rows.iter_mut().enumerate().rev().max_by_key(|(_, row)| score(row));
        if let Some((at, row)) = best.filter(|(_, row)| score(row) > 0) {
            *row = row.clone().reversed();
            self.top = at.saturating_sub(2);
        }
    }

    /// The rows in sight, and how many more lie below them.
    pub fn visible(
        &mut self,
        team: &Team,
        width: usize,
        height: usize,
    ) -> (Vec<Line<'static>>, usize) {
        if self.width.replace(width) != Some(width) {
            self.layout = self.lay_out(team, width);
        }
        self.height = height;
        if self.follows_end {
            self.top = usize::MAX;
            self.follows_end = self.is_live();
        }
        // The slow part moves the rows when it comes, so the match is sought in the whole.
        if !self.is_reading()
            && let Some(words) = self.sought.take()
        {
            self.seek(&words);
        }
        self.top = self.top.min(self.last_top());
        let marked = self.chosen.and_then(|at| self.layout.stops.get(at));
        let in_sight = self.layout.rows.iter().enumerate().skip(self.top).take(height);
        let shown = in_sight
            .map(|(at, row)| if marked == Some(&at) { rows::chosen(row) } else { row.clone() });
        (shown.collect(), self.last_top() - self.top)
    }
}
