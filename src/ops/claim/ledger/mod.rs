//! Which claims are in force. Every machine works that out alike from the same files.

mod starts;

use std::collections::HashMap;

use chrono::{DateTime, TimeDelta, Utc};
use starts::Starts;

use super::place;
use crate::{
    model::{AgentId, Claim, Pattern, Permission, Result, Task, TaskId, Time},
    ops::{Context, presence, repository, roster, task},
    store::Tx,
};

/// One path of a claim that lost to another agent's.
pub(crate) struct Loss {
    pub claim: Claim,
    pub path: String,
    pub winner: Claim,
}

/// The claims of a tree, sorted by what has become of them.
#[derive(Default)]
pub(crate) struct Ledger {
    /// Those in force, each with only the paths that it holds.
    pub live: Vec<Claim>,
    /// Those whose time ran out.
    pub expired: Vec<Claim>,
    /// Those that were released, outlived their task, or whose holder may not claim.
    pub ended: Vec<Claim>,
    pub lost: Vec<Loss>,
    /// Each path in force: its claim's place in `live`, its text and its meaning.
    held: Vec<(usize, String, Pattern)>,
    /// The places in `held`, so that a path is not compared with every other.
    starts: Starts,
    /// The names of the team's joined repositories.
    joined: Vec<String>,
}

pub(super) fn lifetime(claim: &Claim) -> TimeDelta {
    i64::try_from(claim.ttl).ok().and_then(TimeDelta::try_seconds).unwrap_or_default()
}

/// When a claim ends. One that was written by hand need not say.
pub(super) fn expiry(context: &Context, claim: &Claim) -> DateTime<Utc> {
    let edited = || {
        let edited = DateTime::<Utc>::from(context.store().stat(&claim.path)?.modified());
        edited.checked_add_signed(lifetime(claim))
    };
    claim.expires_at.as_ref().and_then(Time::end).or_else(edited).unwrap_or_default()
}

/// How long a claim has left, such as `59m`.
pub(crate) fn time_left(context: &Context, claim: &Claim) -> String {
    let left = expiry(context, claim) - presence::clock_of(context, &claim.agent);
    presence::age(left.num_seconds().max(0).unsigned_abs())
}

/// Of two overlapping claims the lesser stands. A command's comes before one written by hand,
/// which nothing checked. Nothing that a renewal or a clock can change has a say.
fn rank(claim: &Claim) -> (bool, String, String) {
    let drawn = claim.id.strip_prefix(Claim::KIND.prefix).is_some_and(|serial| serial.len() == 8);
    (!drawn, claim.id.to_lowercase(), claim.path.clone())
}

impl Ledger {
    /// Reads the claims, and warns of any broken file. `tasks` saves looking each one up.
    pub fn read(context: &Context, tasks: Option<&[Task]>) -> Result<Self> {
        Ok(Self::of(context, context.store().list(Claim::FOLDER)?, tasks))
    }

    pub fn of(context: &Context, mut claims: Vec<Claim>, tasks: Option<&[Task]>) -> Self {
        claims.sort_by_cached_key(rank);
        let mut ledger = Self::default();
        if !claims.is_empty() {
            ledger.joined = repository::joined_names(context);
        }
        let mut holders: HashMap<AgentId, Option<DateTime<Utc>>> = HashMap::new();
        let mut known: HashMap<TaskId, Option<Task>> = HashMap::new();
        for mut claim in claims {
            let clock = *holders.entry(claim.agent.clone()).or_insert_with_key(|agent| {
                let agent = roster::able(context, agent, Permission::ClaimFiles).ok()?;
                Some(presence::clock_of(context, &agent))
            });
            let task = claim.task.clone().and_then(|id| {
                let look_up = |id: &TaskId| {
                    let listed = tasks.into_iter().flatten().find(|task| task.id == *id).cloned();
                    listed.or_else(|| task::find(context, id.as_str()).ok().map(|task| task.item))
                };
                known.entry(id).or_insert_with_key(look_up).as_ref()
            });
            let over =
                claim.released || task.is_some_and(|task| !may_claim_for(task, &claim.agent));
            let end = expiry(context, &claim);
            claim.expires_at = Some(Time::at(end));
            match clock {
                _ if over => ledger.ended.push(claim),
                None => ledger.ended.push(claim),
                Some(now) if end <= now => ledger.expired.push(claim),
                Some(_) => ledger.add_if_unopposed(context, claim),
            }
        }
        ledger
    }

    /// Puts in force the paths of `claim` that no claim of a better rank holds.
    fn add_if_unopposed(&mut self, context: &Context, claim: Claim) {
        let mut kept = Vec::new();
        for path in &claim.paths {
            let Ok(pattern) = place::pattern(context, path) else { continue };
            match self.against(&claim.agent, path, &pattern).map(|(winner, _)| winner.clone()) {
                Some(winner) => {
                    self.lost.push(Loss { claim: claim.clone(), path: path.clone(), winner });
                }
                None => kept.push((self.live.len(), path.clone(), pattern)),
            }
        }
        if !kept.is_empty() {
            let paths = kept.iter().map(|(_, path, _)| path.clone()).collect();
            self.live.push(Claim { paths, ..claim });
            for (place, path, pattern) in kept {
                self.starts.add(self.held.len(), &pattern);
                self.held.push((place, path, pattern));
            }
        }
    }

    /// The first claim of anyone but `agent` that overlaps `wanted`, which means `pattern`, and its
    /// path that does. A glob such as `**` ends at its own repository.
    pub fn against(
        &self,
        agent: &AgentId,
        wanted: &str,
        pattern: &Pattern,
    ) -> Option<(&Claim, &str)> {
        let repository = repository::of_path(&self.joined, wanted);
        self.starts.near(pattern).into_iter().find_map(|number| {
            let (place, path, held) = self.held.get(number)?;
            let claim = self.live.get(*place)?;
            let is_in_the_way = claim.agent != *agent
                && held.overlaps(pattern)
                && repository::of_path(&self.joined, path) == repository;
            is_in_the_way.then_some((claim, path.as_str()))
        })
    }
}

/// Whether `agent` can hold files for `task`.
pub(super) fn may_claim_for(task: &Task, agent: &AgentId) -> bool {
    !task.status.is_final() && task.assignee.as_ref().is_none_or(|assignee| assignee == agent)
}

/// Takes the paths that `unwanted` picks out of a claim's file, which goes with the last of them.
pub(super) fn strip(tx: &mut Tx, claim: &Claim, unwanted: impl Fn(&str) -> bool) -> Result<()> {
    let Some(mut file) = tx.open::<Claim>(&claim.path)? else { return Ok(()) };
    let kept: Vec<_> = file.item.paths.iter().filter(|path| !unwanted(path)).cloned().collect();
    if kept.is_empty() {
        tx.remove(&claim.path)
    } else if kept.len() < file.item.paths.len() {
        file.document.set(Claim::PATHS, kept);
        file.save(tx).map(drop)
    } else {
        Ok(())
    }
}
