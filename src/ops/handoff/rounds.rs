//! Where the review of each task stands: its last handoff, and the reviews that answer it.

use std::collections::HashMap;

use chrono::{DateTime, TimeDelta, Utc};

use crate::{
    format::task as task_file,
    format::text,
    model::{
        AgentId, Code, Entity, Error, Handoff, Result, Review, TaskId, Time, Verdict, same_id,
    },
    model::{Status, Task},
    ops::Context,
    store::Open,
};

/// A handoff or a review.
pub(crate) trait Step: Entity {
    fn task(&self) -> &TaskId;
    fn created_at(&self) -> Option<&Time>;

    /// When it was made. One that was written by hand need not say.
    fn made(&self, context: &Context) -> Option<DateTime<Utc>> {
        let edited = || Some(context.store().stat(self.path())?.modified().into());
        self.created_at().and_then(Time::instant).or_else(edited)
    }

    /// Those about the tasks that are `wanted`, the newest first.
    fn about(context: &Context, wanted: impl Fn(&TaskId) -> bool) -> Result<Vec<Self>> {
        let mut steps = context.store().list::<Self>(Self::KIND.folder)?;
        steps.retain(|step| wanted(step.task()));
        steps.sort_by_cached_key(|step| std::cmp::Reverse(step.made(context)));
        Ok(steps)
    }

    /// As [`Step::about`] for one task, with those that were pruned.
    fn ever_about(context: &Context, task: &TaskId) -> Result<Vec<Self>> {
        let mut steps = Self::about(context, |id| id == task)?;
        context.store().add_pruned(Self::KIND.folder, &mut steps, |_, _| true);
        steps.retain(|step| step.task() == task);
        steps.sort_by_cached_key(|step| std::cmp::Reverse(step.made(context)));
        Ok(steps)
    }
}

impl Step for Handoff {
    fn task(&self) -> &TaskId {
        &self.task
    }

    fn created_at(&self) -> Option<&Time> {
        self.created_at.as_ref()
    }
}

impl Step for Review {
    fn task(&self) -> &TaskId {
        &self.task
    }

    fn created_at(&self) -> Option<&Time> {
        self.created_at.as_ref()
    }
}

/// One task's last handoff and what has been said since.
#[derive(Default)]
pub(crate) struct Round {
    handoff: Option<Handoff>,
    /// The newest first.
    pub reviews: Vec<Review>,
    last: Option<DateTime<Utc>>,
}

impl Round {
    /// The round of each task that is `wanted` and has had one.
    pub fn all(
        context: &Context,
        wanted: impl Fn(&TaskId) -> bool,
    ) -> Result<HashMap<TaskId, Self>> {
        let handoffs = Handoff::about(context, &wanted)?;
        Ok(Self::among(context, handoffs, Review::about(context, &wanted)?))
    }

    /// Both lists have the newest first.
    fn among(
        context: &Context,
        handoffs: Vec<Handoff>,
        reviews: Vec<Review>,
    ) -> HashMap<TaskId, Self> {
        let mut rounds: HashMap<TaskId, Self> = HashMap::new();
        for handoff in handoffs {
            rounds.entry(handoff.task.clone()).or_insert_with(|| Self {
                last: handoff.made(context),
                handoff: Some(handoff),
                reviews: Vec::new(),
            });
        }
        for review in reviews {
            let round = rounds.entry(review.task.clone()).or_default();
            let made = review.made(context);
            let answers = |handoff: &Handoff| match &review.handoff {
                Some(id) => same_id(id, &handoff.id),
                None => made >= handoff.made(context),
            };
            round.last = round.last.max(made);
            if round.handoff.as_ref().is_none_or(answers) {
                round.reviews.push(review);
            }
        }
        rounds
    }

    pub fn of(context: &Context, task: &TaskId) -> Result<Self> {
        let round = Self::all(context, |id| id == task)?.remove(task).unwrap_or_default();
        // The task may be pruned, or have been reopened on one device while another pruned it.
        let is_task = |id: &str, _: &str| same_id(id, task.as_str());
        if round.handoff.is_some()
            || context.store().pruned::<Task>(Task::FOLDER, is_task).is_empty()
        {
            return Ok(round);
        }
        let (handoffs, reviews) =
            (Handoff::ever_about(context, task)?, Review::ever_about(context, task)?);
        Ok(Self::among(context, handoffs, reviews).remove(task).unwrap_or_default())
    }

    /// The handoff, unless its work was sent back: what is in REVIEW after that is other work.
    pub fn handoff(&self) -> Option<&Handoff> {
        let returned = self.reviews.iter().any(|r| r.verdict == Verdict::ChangesRequested);
        if returned { None } else { self.handoff.as_ref() }
    }

    /// The last handoff, even if its work was sent back.
    pub fn last_handoff(&self) -> Option<&Handoff> {
        self.handoff.as_ref()
    }

    /// As [`Round::handoff`], unless the log of `task` shows that it has entered REVIEW again since,
    /// with work that nobody handed off.
    pub fn handoff_of(&self, task: &Open<Task>) -> Option<&Handoff> {
        let handoff = self.handoff()?;
        let mut entries = task_file::log(task.document.body());
        entries.retain(|row| {
            matches!(row.transition(), Some((_, Status::Review))) && !row.text.contains("reopened")
        });
        // The log is newest first. A handoff that was written by hand is in no row of it.
        let position = entries.iter().position(|row| row.text.contains(&handoff.id));
        if position.is_some_and(|position| position > 0) { None } else { Some(handoff) }
    }

    /// The commit that is in review.
    pub fn commit(&self) -> Option<&str> {
        self.handoff()?.commit.as_deref()
    }

    /// Refuses a verdict on `seen`, a commit's id or the start of one, unless that is the commit
    /// which is in review now.
    pub fn check_seen(&self, task: &TaskId, seen: &str) -> Result<()> {
        let current = self.commit();
        let start = seen.trim().to_ascii_lowercase();
        // Whoever saw no commit has seen all there is, as long as none has been handed off.
        if start.is_empty() && current.is_none() {
            return Ok(());
        }
        if start.len() >= 4 && current.is_some_and(|commit| commit.starts_with(&start)) {
            return Ok(());
        }
        let message = match start.as_str() {
            "" => format!("a commit has been handed off for {task} meanwhile"),
            _ => format!("{} is not the commit that {task} has in review", text::line(seen, 64)),
        };
        Err(Error::new(Code::Stale, message)
            .with_hint(format!("see `collab handoff show {task}`, and judge what is there now")))
    }

    /// Whether `agent` was asked to review, and has yet to approve.
    pub fn awaits(&self, agent: &AgentId) -> bool {
        let approves = |r: &Review| r.reviewer == *agent && r.verdict == Verdict::Approved;
        self.handoff().is_some_and(|handoff| handoff.to == *agent)
            && !self.reviews.iter().any(approves)
    }

    /// The time for the next step, which sorts after the others even if their clock ran ahead.
    pub fn next_time(&self, context: &Context) -> String {
        let after = self.last.and_then(|last| last.checked_add_signed(TimeDelta::milliseconds(1)));
        Time::at(after.map_or(context.now(), |after| after.max(context.now()))).to_string()
    }
}
