//! What the terminal view remembers between one drawing and the next.

use std::sync::Arc;

use super::{chat::Chat, field::Field, sheet::Sheet};
use crate::{
    model::{ConflictStatus, Status, Task},
    ops::{
        Context,
        status::{Need, NeedKind},
    },
    ui::{action::Verb, snapshot::Snapshot},
};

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
    pub kind: Kind,
    pub id: String,
    pub title: String,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Task { in_review: bool },
    Question,
    Conflict,
    Claim,
    Agent,
}

impl Subject {
    fn of_need(need: &Need) -> Self {
        let kind = match need.kind {
            NeedKind::Confirm | NeedKind::Review => Kind::Task { in_review: true },
            NeedKind::Question => Kind::Question,
            NeedKind::Conflict => Kind::Conflict,
            NeedKind::Claim => Kind::Claim,
            kind if kind.is_about_agent() => Kind::Agent,
            _ => Kind::Task { in_review: false },
        };
        Self { kind, id: need.id.clone(), title: need.title.clone() }
    }

    fn of_task(task: &Task) -> Self {
        let kind = Kind::Task { in_review: task.status == Status::Review };
        Self { kind, id: task.path.clone(), title: task.title.clone() }
    }
}

/// The line at the bottom, while it takes text.
pub(super) struct Prompt {
    /// What Enter does; `None` for the board's filter.
    pub verb: Option<Verb>,
    /// Fixed when the prompt opens, so that a list that moves cannot change what is acted on.
    pub id: String,
    pub label: String,
    pub field: Field,
}

pub(super) struct State {
    pub context: Context,
    pub snapshot: Arc<Snapshot>,
    pub pane: Pane,
    pub zoomed: bool,
    pub needs: Cursor,
    pub team: Cursor,
    pub board: Cursor,
    pub filter: String,
    pub chat: Chat,
    pub sheet: Option<Sheet>,
    pub prompt: Option<Prompt>,
    /// A post that was begun and left.
    pub draft: String,
    /// How the last action went, until the next key.
    pub outcome: Option<Result<String, String>>,
    /// How far PgUp and PgDn move.
    pub page: isize,
    pub quit: bool,
}

impl State {
    pub fn new(context: Context, snapshot: Arc<Snapshot>) -> Self {
        Self {
            context,
            snapshot,
            pane: Pane::Needs,
            zoomed: false,
            needs: Cursor::default(),
            team: Cursor::default(),
            board: Cursor::default(),
            filter: String::new(),
            chat: Chat::default(),
            sheet: None,
            prompt: None,
            draft: String::new(),
            outcome: None,
            page: 1,
            quit: false,
        }
    }

    /// Takes in a new snapshot, and says whether it holds something for the human.
    pub fn update(&mut self, new: Arc<Snapshot>) -> bool {
        let old = std::mem::replace(&mut self.snapshot, Arc::clone(&new));
        self.needs.follow(&old.team.needs, &new.team.needs, |a, b| a.id == b.id);
        self.team.follow(&old.team.agents, &new.team.agents, |a, b| a.id == b.id);
        // Left at the top, the board shows what is most pressing instead of chasing one task.
        if self.board.at > 0 || self.pane == Pane::Board {
            let [old, new] = [&old, &new].map(|snapshot| snapshot.board.matching(&self.filter));
            self.board.follow(&old, &new, |a, b| a.path == b.path);
        }
        if let Some(sheet) = &mut self.sheet {
            sheet.reload(&self.context, &new);
        }
        new.since(old.newest()).iter().any(|line| line.for_you)
    }

    /// What is open, or else under the cursor.
    pub fn subject(&self) -> Option<Subject> {
        match (&self.sheet, self.pane) {
            (Some(sheet), _) => sheet.subject.clone(),
            (None, Pane::Needs) => {
                self.snapshot.team.needs.get(self.needs.at).map(Subject::of_need)
            }
            (None, Pane::Board) => {
                let tasks = self.snapshot.board.matching(&self.filter);
                tasks.get(self.board.at).copied().map(Subject::of_task)
            }
            (None, Pane::Team | Pane::Chat) => None,
        }
    }

    /// The actions on offer, each with its key and its name.
    pub fn offers(&self) -> Vec<(char, &'static str, Verb)> {
        let comment = ('m', "comment", Verb::Comment);
        let comparison = self.sheet.as_ref().and_then(Sheet::comparison);
        match (self.subject().map(|subject| subject.kind), comparison) {
            (Some(Kind::Task { in_review: true }), _) => {
                vec![('c', "confirm", Verb::Confirm), ('r', "return", Verb::Return), comment]
            }
            (Some(Kind::Task { in_review: false }), _) => vec![comment],
            (Some(Kind::Question), _) => vec![('a', "answer", Verb::Answer)],
            (Some(Kind::Claim), _) => vec![('x', "clear", Verb::Clear)],
            // A ruling is offered only in the opened conflict, and a new text only with the old in sight.
            (_, Some(conflict)) if conflict.status == ConflictStatus::Open => {
                let keep = if conflict.has_other { "keep this text" } else { "resolve" };
                let mut offers = vec![('1', keep, Verb::Keep)];
                offers.extend(conflict.has_other.then_some(('2', "take the other", Verb::Swap)));
                if !conflict.places.is_empty() {
                    offers.push(('e', "write a new text", Verb::Rewrite));
                }
                offers
            }
            _ => Vec::new(),
        }
    }

    /// The agents or rooms whose names start with what is being typed.
    pub fn completions(&self) -> Vec<String> {
        let (Some(prompt), team) = (&self.prompt, &self.snapshot.team) else { return Vec::new() };
        let agents = team.agents.iter().map(|agent| agent.id.as_str()).chain(["all"]);
        let rooms = team.rooms.iter().filter(|room| room.open).map(|room| room.name.as_str());
        let rooms = rooms.filter(|_| prompt.verb == Some(Verb::Post));
        let names = agents.map(|id| ('@', id)).chain(rooms.map(|name| ('#', name)));
        let fits = |(sign, name): &(char, &str)| {
            let typed = prompt.field.partial(*sign).filter(|_| prompt.verb.is_some());
            typed.is_some_and(|typed| name.to_lowercase().starts_with(&typed.to_lowercase()))
        };
        names.filter(fits).map(|(sign, name)| format!("{sign}{name}")).collect()
    }
}
