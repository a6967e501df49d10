//! One thing opened over the panes: a task, message, room, document or conflict, or a list of them.

use ratatui::{style::Stylize, text::Line};

use super::{
    paint::{ACCENT, fit, muted, plain, prose},
    rows,
    state::{Cursor, Subject},
};
use crate::{
    model::{Kind, Result, Shard, TopicFile},
    ops::{Context, conflict, document, memory},
    ui::{
        comparison::{self, Comparison},
        detail::{self, TaskDetail},
        diff::Diff,
        mail,
        rooms::{self, Transcript},
        search,
        snapshot::{Snapshot, Team},
        verb::{Noun, Verb},
    },
};

const HITS: usize = 500;

/// Where the content comes from, each time the tree changes.
enum Source {
    Fixed,
    Subject,
    Rooms,
    Memory,
    Conflicts,
    Search(String),
}

enum Content {
    Text(String),
    Task(Box<TaskDetail>),
    Room(Transcript),
    Conflict(Comparison),
    /// Things to open, each with a remark.
    List(Vec<(Subject, String)>),
}

pub(super) struct Sheet {
    pub title: String,
    pub subject: Option<Subject>,
    pub offers: Vec<Verb>,
    /// In a list, the chosen row too.
    pub cursor: Cursor,
    source: Source,
    content: Content,
    /// A task's changes as they were when it was opened. A verdict is on these, whatever comes later.
    diff: Option<Diff>,
    /// The words to scroll to, when it is next laid out.
    sought: Option<String>,
    /// The rows, and the width that they are for. A long diff or room is slow to lay out.
    laid_out: Option<(usize, Vec<Line<'static>>)>,
}

impl Sheet {
    pub fn text(title: &str, text: &str) -> Self {
        Self {
            title: title.to_owned(),
            subject: None,
            offers: Vec::new(),
            cursor: Cursor::default(),
            source: Source::Fixed,
            content: Content::Text(text.to_owned()),
            diff: None,
            sought: None,
            laid_out: None,
        }
    }

    fn loaded(title: &str, source: Source, context: &Context, snapshot: &Snapshot) -> Self {
        let mut sheet = Self { source, ..Self::text(title, "") };
        sheet.reload(context, snapshot);
        sheet
    }

    pub fn of(subject: Subject, context: &Context, snapshot: &Snapshot) -> Self {
        let mut sheet = Self { source: Source::Subject, ..Self::text(&subject.title, "") };
        if subject.noun == Noun::Room {
            sheet.cursor.top = usize::MAX;
        }
        sheet.subject = Some(subject);
        sheet.reload(context, snapshot);
        sheet
    }

    pub fn rooms(context: &Context, snapshot: &Snapshot) -> Self {
        Self::loaded("Rooms", Source::Rooms, context, snapshot)
    }

    pub fn memory(context: &Context, snapshot: &Snapshot) -> Self {
        Self::loaded("SHARD and memory", Source::Memory, context, snapshot)
    }

    pub fn conflicts(context: &Context, snapshot: &Snapshot) -> Self {
        Self::loaded("Conflicts", Source::Conflicts, context, snapshot)
    }

    pub fn search(words: String, context: &Context, snapshot: &Snapshot) -> Self {
        Self::loaded("Search", Source::Search(words), context, snapshot)
    }

    pub fn reload(&mut self, context: &Context, snapshot: &Snapshot) {
        let context = &context.with_own_warnings();
        self.offers.clear();
        let loaded = match (&self.source, self.subject.clone()) {
            (Source::Subject, Some(subject)) => self.load_subject(&subject, context, snapshot),
            (Source::Fixed | Source::Subject, _) => return,
            _ => self.load_list(context, snapshot).map(Content::List),
        };
        self.content = loaded.unwrap_or_else(|error| Content::Text(error.message));
        self.laid_out = None;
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
                self.offers = Verb::for_task(task.card.status);
                if self.diff.is_none() {
                    self.diff = Some(detail::changes(context, task.card.id.as_str())?);
                }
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
            Noun::Claim | Noun::Agent => {
                self.offers.clone_from(&subject.offers);
                let need = snapshot.team.needs.iter().find(|one| one.need.id == *id);
                let command = need.map_or("", |one| &one.need.command);
                Content::Text(format!("{}\n\n{command}", subject.title))
            }
        })
    }

    fn load_list(
        &mut self,
        context: &Context,
        snapshot: &Snapshot,
    ) -> Result<Vec<(Subject, String)>> {
        let mut items = Vec::new();
        match &self.source {
            Source::Rooms => {
                self.offers = vec![Verb::OpenRoom];
                for room in &snapshot.team.rooms {
                    let remark = if room.open {
                        format!("{} entries", room.entries)
                    } else {
                        "closed".to_owned()
                    };
                    items.push((
                        Subject::new(Noun::Room, &room.name, &format!("#{}", room.name)),
                        remark,
                    ));
                }
            }
            Source::Memory => {
                self.offers = vec![Verb::Remember];
                let stats = memory::stats(context)?;
                for note in stats.shard.iter().chain(&stats.memory) {
                    items.push((
                        Subject::of_file(&note.path, &note.title),
                        format!("{} lines", note.lines),
                    ));
                }
                items.extend(
                    stats
                        .archive
                        .iter()
                        .rev()
                        .map(|path| (Subject::of_file(path, path), String::new())),
                );
            }
            Source::Conflicts => {
                for record in conflict::list(context, None)? {
                    let remark =
                        format!("{}  {}", record.status, comparison::summary(context, &record));
                    items.push((Subject::new(Noun::Conflict, &record.id, &record.file), remark));
                }
            }
            Source::Search(words) => {
                let found = search::find(context, words, HITS)?;
                let mut title = vec![format!("Search for “{words}”")];
                title.extend(found.warnings);
                if found.more > 0 {
                    title.push(format!("{} more are left out", found.more));
                }
                self.title = title.join(": ");
                for search::Hit { hit, byline } in found.hits {
                    let remark =
                        format!("{}  {}", byline.unwrap_or_else(|| hit.path.clone()), hit.snippet);
                    items.push((Subject::of_file(&hit.path, &hit.title), remark));
                }
            }
            Source::Fixed | Source::Subject => {}
        }
        self.cursor.step(0, items.len());
        Ok(items)
    }

    /// The commit whose changes are shown; empty if a task is shown without any.
    pub fn commit(&self) -> Option<&str> {
        self.diff.as_ref().map(|diff| diff.commit.as_deref().unwrap_or_default())
    }

    /// The name of the room that is shown, if one is.
    pub fn room(&self) -> Option<&String> {
        self.subject.as_ref().filter(|subject| subject.noun == Noun::Room).map(|room| &room.id)
    }

    pub fn is_list(&self) -> bool {
        matches!(self.content, Content::List(_))
    }

    pub fn step(&mut self, by: isize) {
        match &self.content {
            Content::List(items) => {
                self.cursor.step(by, items.len());
                self.laid_out = None;
            }
            _ => self.cursor.top = self.cursor.top.saturating_add_signed(by),
        }
    }

    /// What is chosen in a list. A hit opens at its match.
    pub fn open_chosen(&self, context: &Context, snapshot: &Snapshot) -> Option<Self> {
        let Content::List(items) = &self.content else { return None };
        let (subject, _) = items.get(self.cursor.at)?;
        let mut sheet = Self::of(subject.clone(), context, snapshot);
        if let Source::Search(words) = &self.source {
            sheet.sought = Some(words.to_lowercase());
        }
        Some(sheet)
    }

    fn lay_out(&self, team: &Team, width: usize) -> Vec<Line<'static>> {
        match &self.content {
            Content::Text(text) => prose(text, width),
            Content::Task(detail) => {
                rows::task(detail, self.diff.as_ref().unwrap_or(&Diff::default()), team, width)
            }
            Content::Room(room) => rows::room(room, team, width),
            Content::Conflict(comparison) => rows::conflict(comparison, width),
            Content::List(items) if items.is_empty() => vec![muted("There are none.").into()],
            Content::List(items) => {
                let row = |(at, (subject, remark)): (usize, &(Subject, String))| {
                    let mark = if at == self.cursor.at { "▌" } else { " " };
                    Line::from(fit(
                        &[
                            mark.fg(ACCENT),
                            plain(&subject.title).bold(),
                            muted(format!("  {remark}")),
                        ],
                        width,
                    ))
                };
                items.iter().enumerate().map(row).collect()
            }
        }
    }

    /// The rows in sight, and how many more lie below them.
    pub fn visible(
        &mut self,
        team: &Team,
        width: usize,
        height: usize,
    ) -> (Vec<Line<'static>>, usize) {
        let mut all = match self.laid_out.take() {
            Some((known, rows)) if known == width => rows,
            _ => self.lay_out(team, width),
        };
        if let Some(words) = self.sought.take() {
            let score = |row: &Line| {
                let text = row.to_string().to_lowercase();
                words.split_whitespace().filter(|word| text.contains(word)).count()
            };
            let best = all.iter_mut().enumerate().rev().max_by_key(|(_, row)| score(row));
            if let Some((at, row)) = best.filter(|(_, row)| score(row) > 0) {
                *row = row.clone().reversed();
                self.cursor.top = at.saturating_sub(2);
            }
        }
        if self.is_list() {
            self.cursor.top = self
                .cursor
                .top
                .min(self.cursor.at)
                .max((self.cursor.at + 1).saturating_sub(height));
        }
        let last = all.len().saturating_sub(height);
        self.cursor.top = self.cursor.top.min(last);
        let shown = all.iter().skip(self.cursor.top).take(height).cloned().collect();
        self.laid_out = Some((width, all));
        (shown, last - self.cursor.top)
    }
}
