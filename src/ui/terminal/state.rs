//! What the terminal view remembers between one drawing and the next.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
    time::{Duration, Instant},
};

use super::{
    chat::Chat,
    prompt::{Draft, Prompt, Purpose},
    sheet::{Sheet, Source},
    waiting::SlowAction,
};
use crate::{
    model::{AgentId, Conflict, Error, Message, Room, Task, stem},
    ops::{Context, digest, watch},
    ui::{
        Node,
        snapshot::{Snapshot, Waiting},
        verb::{Noun, Verb},
    },
};

/// Under this name the tree keeps what was typed and not sent, for the next time the view opens.
const DRAFTS: &str = "drafts";
/// How often the use of the view is noted, for the digest to know of an absence.
const BETWEEN_VISITS: Duration = Duration::from_secs(60);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Pane {
    Needs,
    Team,
    Board,
    Chat,
}

impl Pane {
    pub const ALL: [Self; 4] = [Self::Needs, Self::Team, Self::Board, Self::Chat];
}

/// A place in a list, which stays with its item when the list changes around it.
#[derive(Default)]
pub(super) struct Cursor {
    pub at: usize,
    /// The first item in sight.
    pub top: usize,
}

impl Cursor {
    pub fn step(&mut self, by: isize, items: usize) {
        self.at = self.at.saturating_add_signed(by).min(items.saturating_sub(1));
    }

    fn follow<T>(&mut self, old: &[T], new: &[T], same: impl Fn(&T, &T) -> bool) {
        let moved = old.get(self.at).and_then(|old| new.iter().position(|new| same(old, new)));
        self.at = moved.unwrap_or(self.at);
        self.step(0, new.len());
    }
}

/// What the keys for acting apply to.
#[derive(Clone)]
pub(super) struct Subject {
    pub noun: Noun,
    pub id: String,
    pub title: String,
    pub offers: Vec<Verb>,
}

impl Subject {
    pub fn new(noun: Noun, id: &str, title: &str) -> Self {
        Self { noun, id: id.to_owned(), title: title.to_owned(), offers: Vec::new() }
    }

    fn of_need(Waiting { need, subject, offers }: &Waiting) -> Self {
        Self { offers: offers.clone(), ..Self::new(*subject, &need.id, &need.title) }
    }

    pub fn of_agent(id: &AgentId) -> Self {
        Self::new(Noun::Agent, id.as_str(), id.as_str())
    }

    fn of_task(task: &Task, snapshot: &Snapshot) -> Self {
        Self {
            offers: Verb::for_task(&snapshot.board.card(task), &snapshot.team),
            ..Self::new(Noun::Task, &task.path, &task.title)
        }
    }

    /// What opens the file at `path`.
    pub fn of_file(path: &str, title: &str) -> Self {
        match path.split('/').next().unwrap_or(path) {
            Task::FOLDER => Self::new(Noun::Task, path, title),
            Message::FOLDER => Self::new(Noun::Mail, path, title),
            Conflict::FOLDER => Self::new(Noun::Conflict, path, title),
            Room::FOLDER => Self::new(Noun::Room, stem(path), title),
            _ => Self::new(Noun::Document, path, title),
        }
    }
}

pub(super) fn with_hint(error: Error) -> String {
    match error.hint {
        Some(hint) => format!("{} ({hint})", error.message),
        None => error.message,
    }
}

pub(super) struct State {
    pub context: Context,
    pub node: Node,
    pub snapshot: Arc<Snapshot>,
    pub pane: Pane,
    pub zoomed: bool,
    pub needs: Cursor,
    pub team: Cursor,
    pub board: Cursor,
    pub filter: String,
    pub chat: Chat,
    /// What is open over the panes. The last is in sight, and Esc goes back to the one before.
    pub sheets: Vec<Sheet>,
    /// The paths of the tasks that are marked, to be acted on together.
    pub marked: BTreeSet<String>,
    pub prompt: Option<Prompt>,
    pub drafts: BTreeMap<String, Draft>,
    pub slow_action: Option<SlowAction>,
    visited: Option<Instant>,
    /// How the last action went, until the next key.
    pub outcome: Option<Result<String, String>>,
    /// How far PgUp and PgDn move.
    pub page: isize,
    pub quit: bool,
}

impl State {
    pub fn new(context: Context, snapshot: Arc<Snapshot>, node: Node) -> Self {
        Self {
            drafts: watch::remembered(&context, DRAFTS).unwrap_or_default(),
            context,
            node,
            snapshot,
            pane: Pane::Needs,
            zoomed: false,
            needs: Cursor::default(),
            team: Cursor::default(),
            board: Cursor::default(),
            filter: String::new(),
            chat: Chat::default(),
            sheets: Vec::new(),
            marked: BTreeSet::new(),
            prompt: None,
            slow_action: None,
            visited: None,
            outcome: None,
            page: 1,
            quit: false,
        }
    }

    /// Takes in a new snapshot, and says whether it holds something for the human.
    pub fn update(&mut self, new: Arc<Snapshot>) -> bool {
        let old = std::mem::replace(&mut self.snapshot, Arc::clone(&new));
        self.needs.follow(&old.team.needs, &new.team.needs, |a, b| a.need.id == b.need.id);
        self.team.follow(&old.team.agents, &new.team.agents, |a, b| a.id == b.id);
        // Left at the top, the board shows what is most pressing instead of chasing one task.
        if self.board.at > 0 || self.pane == Pane::Board {
            let [old, new] = [&old, &new].map(|snapshot| snapshot.board.matching(&self.filter));
            self.board.follow(&old, &new, |a, b| a.path == b.path);
        }
        for sheet in &mut self.sheets {
            if !sheet.is_of(Noun::Task) || old.team.work != new.team.work {
                sheet.reload(&self.context, &new);
            }
        }
        let is_new =
            |one: &Waiting| !old.team.needs.iter().any(|known| known.need.id == one.need.id);
        new.team.needs.iter().any(is_new) || new.since(old.newest()).iter().any(|line| line.for_you)
    }

    pub fn open(&mut self, source: Source) {
        self.sheets.push(Sheet::of(source, &self.context, &self.snapshot));
    }

    /// Notes that the human is here. If that ends an absence, it opens the digest and says so.
    pub fn note_visit(&mut self) -> bool {
        if self.visited.is_some_and(|at| at.elapsed() < BETWEEN_VISITS) {
            return false;
        }
        self.visited = Some(Instant::now());
        // Over a form the digest would take the place of what the form is about.
        let opens = digest::note_visit(&self.context) && self.prompt.is_none();
        if opens {
            self.open(Source::Digest);
        }
        opens
    }

    /// Takes in what other threads have finished, and reads again what changes by itself.
    pub fn advance(&mut self) {
        if let Some(sheet) = self.sheets.last_mut() {
            sheet.advance(&self.context, &self.snapshot, self.node);
        }
        if let Some(outcome) = self.slow_action.as_mut().and_then(SlowAction::outcome) {
            self.outcome = Some(outcome.map_err(with_hint));
            self.slow_action = None;
        }
    }

    /// How long the view may wait for a key or a change before it must [`advance`](Self::advance).
    pub fn patience(&self) -> Duration {
        match self.sheets.last() {
            Some(sheet) if sheet.is_reading() => Duration::from_millis(40),
            _ if self.slow_action.is_some() => Duration::from_millis(200),
            Some(sheet) if sheet.is_live() => Duration::from_secs(1),
            _ => Duration::MAX,
        }
    }

    /// What is open, or else under the cursor.
    pub fn subject(&self) -> Option<Subject> {
        match (self.sheets.last(), self.pane) {
            (Some(sheet), _) => sheet.subject().cloned(),
            (None, Pane::Needs) => {
                self.snapshot.team.needs.get(self.needs.at).map(Subject::of_need)
            }
            (None, Pane::Board) => {
                let tasks = self.snapshot.board.matching(&self.filter);
                tasks.get(self.board.at).map(|task| Subject::of_task(task, &self.snapshot))
            }
            (None, Pane::Team | Pane::Chat) => None,
        }
    }

    /// Whether the keys for acting apply to the marked tasks.
    pub fn acts_on_marked(&self) -> bool {
        self.pane == Pane::Board && self.sheets.is_empty() && !self.marked.is_empty()
    }

    /// The actions on offer for what is open, marked or under the cursor.
    pub fn offers(&self) -> Vec<Verb> {
        if self.acts_on_marked() {
            return Verb::FOR_SEVERAL.to_vec();
        }
        match self.sheets.last() {
            Some(sheet) => sheet.offers.clone(),
            None => self.subject().map(|subject| subject.offers).unwrap_or_default(),
        }
    }

    /// Keeps `draft` under `name`, on disk too, so that it outlives the view however that ends.
    pub fn keep_draft(&mut self, name: String, draft: Option<Draft>) {
        let old = match draft {
            Some(draft) => self.drafts.insert(name.clone(), draft),
            None => self.drafts.remove(&name),
        };
        if old.is_none() && !self.drafts.contains_key(&name) {
            return;
        }
        if let Err(error) = watch::remember(&self.context, DRAFTS, &self.drafts) {
            self.outcome
                .get_or_insert(Err(format!("what you type is kept only until you quit: {error}")));
        }
    }

    /// The agents or rooms whose names start with what is being typed.
    pub fn completions(&self) -> Vec<String> {
        let Some(prompt) = &self.prompt else { return Vec::new() };
        let (Purpose::Act(verb), Some(input)) = (prompt.purpose, prompt.input()) else {
            return Vec::new();
        };
        let team = &self.snapshot.team;
        let agents = team.agents.iter().map(|agent| agent.id.as_str()).chain(["all"]);
        let mut names: Vec<_> = agents.map(|id| ('@', id)).collect();
        if verb == Verb::Post {
            names.extend(
                team.rooms.iter().filter(|room| room.open).map(|room| ('#', room.name.as_str())),
            );
        }
        let fits = |(sign, name): &(char, &str)| {
            input
                .partial(*sign)
                .is_some_and(|typed| name.to_lowercase().starts_with(&typed.to_lowercase()))
        };
        names.into_iter().filter(fits).map(|(sign, name)| format!("{sign}{name}")).collect()
    }
}
