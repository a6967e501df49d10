//! What a briefing says of tasks: the reader's own, those it is to review, and stalled ones.

use std::{
    cmp::Reverse,
    collections::{HashMap, HashSet},
};

use super::Part;
use crate::{
    format::render,
    model::{Permission, Result, Status, Task, TaskId},
    ops::{Actor, Context, handoff::Round, presence, task::approval},
};

/// The tasks of a tree, as one agent is to be told of them.
pub(super) struct Tasks<'a> {
    context: &'a Context,
    me: &'a Actor,
    all: &'a [Task],
    rounds: HashMap<TaskId, Round>,
}

impl<'a> Tasks<'a> {
    pub fn new(context: &'a Context, me: &'a Actor, all: &'a [Task]) -> Result<Self> {
        let concerns_me = |task: &&Task| match task.status {
            Status::Review => me.may(Permission::SubmitReview) || task.is_held_by(&me.id),
            Status::Rework => task.is_held_by(&me.id),
            _ => false,
        };
        let ids: HashSet<_> = all.iter().filter(concerns_me).map(|task| &task.id).collect();
        // Handoffs and reviews are listed only if one of them could matter.
        let rounds = if ids.is_empty() {
            HashMap::new()
        } else {
            Round::all(context, |id| ids.contains(id))?
        };
        Ok(Self { context, me, all, rounds })
    }

    fn line(&self, task: &Task, note: Option<String>) -> String {
        let short = render::task::short(task, self.context.now());
        short.read_by(&self.me.id).with_note(note).to_string()
    }

    fn line_with_last_step(&self, task: &Task) -> String {
        self.line(task, self.rounds.get(&task.id).and_then(last_step))
    }

    /// The reader's unfinished tasks, first those that it can work on.
    pub fn mine(&self) -> Part {
        let id = &self.me.id;
        let is_mine = |task: &&Task| task.is_held_by(id) && !task.status.is_final();
        let mut tasks: Vec<_> = self.all.iter().filter(is_mine).collect();
        let now = self.context.now();
        tasks.sort_by_cached_key(|task| {
            let waits_for_others = matches!(task.status, Status::Review | Status::Blocked);
            (waits_for_others, task.priority, !task.is_overdue(now), Reverse(task.status))
        });
        let lines = tasks.iter().map(|task| self.line_with_last_step(task));
        Part::list("My tasks", lines, &format!("task list --assignee {id}"))
    }

    pub fn to_review(&self) -> Part {
        let awaits_me =
            |task: &&Task| approval::awaits(self.context, self.me, task, self.rounds.get(&task.id));
        let mut tasks: Vec<_> = self.all.iter().filter(awaits_me).collect();
        tasks.sort_by_key(|task| task.priority);
        let lines = tasks.iter().map(|task| self.line_with_last_step(task));
        Part::list("Waiting for my review", lines, "task list --status REVIEW")
    }

    /// Work whose holder has gone silent, for a reader who may give it to someone else.
    pub fn stalled(&self) -> Option<Part> {
        if !self.me.may(Permission::AssignTasks) {
            return None;
        }
        let mut stalled = presence::abandoned(self.context, self.all);
        stalled.retain(|(task, _)| !task.is_held_by(&self.me.id));
        let lines = stalled.iter().map(|(task, seconds)| {
            self.line(task, Some(format!("quiet for {}", presence::age(*seconds))))
        });
        Some(Part::list("Stalled work to reassign", lines, "status"))
    }
}

fn last_step(round: &Round) -> Option<String> {
    match round.reviews.first() {
        Some(review) => Some(format!("{} {} by {}", review.id, review.verdict, review.reviewer)),
        None => round.handoff().map(|handoff| format!("{} to {}", handoff.id, handoff.to)),
    }
}
