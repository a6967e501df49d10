//! The agents of a run: which are free, and which should take a step.

use std::time::{Duration, Instant};

use chrono::{DateTime, Utc};

use crate::{
    agents::launch::{End, Launcher},
    model::{AgentId, Handoff, Permission, Task},
    ops::{
        Context,
        presence::age,
        run::{self, History, Hold},
    },
};

/// The wait at a limit whose reset is not known, or in an outage. It doubles each time in a row.
const FIRST_WAIT: Duration = Duration::from_secs(10);
const LONGEST_WAIT: Duration = Duration::from_secs(15 * 60);

/// The agent to start now; `None` if the right ones are all busy; or why there is none.
type Choice = Result<Option<Launcher>, Hold>;

struct Member {
    launcher: Launcher,
    is_busy: bool,
    /// Whether someone has opened a session as this agent since the run began.
    is_in_session: bool,
    is_unfit: bool,
    limited_until: Option<Instant>,
    limits_in_a_row: u32,
    failures_in_a_row: u32,
}

impl Member {
    fn id(&self) -> &AgentId {
        &self.launcher.agent
    }

    fn is_limited(&self) -> bool {
        self.limited_until.is_some_and(|until| until > Instant::now())
    }

    /// Leaves it alone until `reset`, or for a guess. Gives what there is to say.
    fn rest(&mut self, reset: Option<DateTime<Utc>>) -> String {
        let guess = FIRST_WAIT.saturating_mul(2u32.saturating_pow(self.limits_in_a_row));
        let known = reset.and_then(|reset| (reset - Utc::now()).to_std().ok());
        let wait = known.unwrap_or(guess.min(LONGEST_WAIT));
        self.limited_until = Instant::now().checked_add(wait);
        self.limits_in_a_row += 1;
        format!("rests for {}", age(wait.as_secs()))
    }

    fn may(&self, permission: Permission) -> bool {
        !self.is_unfit && !self.is_in_session && self.launcher.role.allows(permission)
    }
}

pub(super) struct Crew {
    members: Vec<Member>,
    /// What a reviewer needs for its approval to land a task.
    to_approve: Permission,
}

/// Keeps those of `members` that are `preferred`, if there are any.
fn prefer(members: &mut Vec<&Member>, preferred: impl Fn(&Member) -> bool) {
    if members.iter().any(|member| preferred(member)) {
        members.retain(|member| preferred(member));
    }
}

/// The free one of `members` that has failed the least of late.
fn choose(members: &[&Member]) -> Choice {
    if members.iter().all(|member| member.is_limited()) {
        return Err(Hold::passing("waits for a usage limit or an outage to end"));
    }
    let free = members.iter().filter(|member| !member.is_busy && !member.is_limited());
    let best = free.min_by_key(|member| (member.limits_in_a_row, member.failures_in_a_row));
    Ok(best.map(|member| member.launcher.clone()))
}

impl Crew {
    pub fn new(launchers: Vec<Launcher>, to_approve: Permission) -> Self {
        let member = |launcher| Member {
            launcher,
            is_busy: false,
            is_in_session: false,
            is_unfit: false,
            limited_until: None,
            limits_in_a_row: 0,
            failures_in_a_row: 0,
        };
        Self { members: launchers.into_iter().map(member).collect(), to_approve }
    }

    pub fn ids(&self) -> Vec<AgentId> {
        self.members.iter().map(|member| member.id().clone()).collect()
    }

    /// When each limited agent is to be tried again.
    pub fn resets(&self) -> impl Iterator<Item = Instant> {
        self.members.iter().filter_map(|member| member.limited_until)
    }

    /// How many agents that report their cost could start a turn now.
    pub fn idle_spenders(&self) -> usize {
        let is_idle =
            |member: &&Member| !member.is_busy && !member.is_unfit && !member.is_limited();
        self.members.iter().filter(is_idle).filter(|member| member.launcher.reports_cost()).count()
    }

    pub fn notice_sessions(&mut self, context: &Context) {
        for member in self.members.iter_mut().filter(|member| !member.is_busy) {
            member.is_in_session = run::check_free(context, member.id()).is_err();
        }
    }

    fn find(&self, agent: &AgentId) -> Option<&Member> {
        self.members.iter().find(|member| member.id() == agent)
    }

    /// A task stays with its assignee, unless that is at a limit or has failed at it twice.
    pub fn worker_for(&self, task: &Task, history: &History) -> Choice {
        let holder = task.assignee.as_ref().and_then(|agent| self.find(agent));
        if let Some(holder) = holder.filter(|holder| holder.is_in_session) {
            return Err(Hold::lasting(format!(
                "is held by {}, which is in a session",
                holder.id()
            )));
        }
        let can = |member: &&Member| {
            member.may(Permission::WriteOwnTasks) && *member.id() != task.reviewer
        };
        let mut able: Vec<_> = self.members.iter().filter(can).collect();
        if able.is_empty() {
            return Err(Hold::lasting("has no agent that can work on it"));
        }
        prefer(&mut able, |member| !member.is_limited());
        prefer(&mut able, |member| {
            history.failures.iter().filter(|id| *id == member.id()).count() < 2
        });
        prefer(&mut able, |member| task.is_held_by(member.id()) && member.limits_in_a_row == 0);
        // Were the only agent that may review to do the work, nobody could review it.
        prefer(&mut able, |member| !self.reviewers(task, member.id()).is_empty());
        choose(&able)
    }

    /// Those who may review `author`'s work: the task's own reviewer if it names one.
    fn reviewers(&self, task: &Task, author: &AgentId) -> Vec<&Member> {
        let can = |member: &&Member| {
            member.may(self.to_approve)
                && member.id() != author
                && (task.reviewer.is_user() || task.reviewer == *member.id())
        };
        self.members.iter().filter(can).collect()
    }

    fn prefer_other_vendor(&self, reviewers: &mut Vec<&Member>, author: &AgentId) {
        let vendor = self.find(author).map(|author| &author.launcher.vendor);
        prefer(reviewers, |member| Some(&member.launcher.vendor) != vendor);
    }

    /// Whom the handoff of `author`'s work is to name.
    pub fn reviewer_to_ask(&self, context: &Context, task: &Task, author: &AgentId) -> AgentId {
        let mut reviewers = self.reviewers(task, author);
        self.prefer_other_vendor(&mut reviewers, author);
        match reviewers.first() {
            Some(member) => member.id().clone(),
            None => run::outside_reviewer(context, task, author),
        }
    }

    pub fn reviewer_for(
        &self,
        context: &Context,
        task: &Task,
        history: &History,
        handoff: &Handoff,
    ) -> Choice {
        let author = task.assignee.clone().unwrap_or_else(AgentId::user);
        let mut able = self.reviewers(task, &author);
        if able.is_empty() {
            return Err(run::awaiting_review(context, task, &handoff.to));
        }
        prefer(&mut able, |member| !member.is_limited());
        prefer(&mut able, |member| !history.failed_reviews.contains(member.id()));
        self.prefer_other_vendor(&mut able, &author);
        prefer(&mut able, |member| *member.id() == handoff.to && !member.is_busy);
        choose(&able)
    }

    pub fn occupy(&mut self, agent: &AgentId) {
        for member in self.members.iter_mut().filter(|member| member.id() == agent) {
            member.is_busy = true;
        }
    }

    /// Frees an agent after its turn. Gives what there is to say if it cannot go on.
    pub fn release(
        &mut self,
        agent: &AgentId,
        end: Option<&End>,
        has_failed: bool,
    ) -> Option<String> {
        let member = self.members.iter_mut().find(|member| member.id() == agent)?;
        member.is_busy = false;
        member.failures_in_a_row = if has_failed { member.failures_in_a_row + 1 } else { 0 };
        match end? {
            End::Limited(reset) => Some(member.rest(*reset)),
            End::Unavailable(_) => Some(member.rest(None)),
            End::Unfit(_) => {
                member.is_unfit = true;
                Some(format!("is left out of this run; try `collab agent test {agent}`"))
            }
            _ => {
                member.limits_in_a_row = 0;
                None
            }
        }
    }
}
