//! The view as plain lines: the state at the start, and then whatever is new.

use std::{collections::HashSet, fmt};

use serde::Serialize;

use super::{
    Live,
    snapshot::{Snapshot, Waiting},
    timeline::clock,
};
use crate::{format::text, model::Time};

/// How much of the earlier conversation is printed at the start.
const BACKLOG: usize = 20;

/// One thing to print.
#[derive(Serialize)]
pub(crate) struct Item {
    /// `project`, `agent`, `tasks`, `batch`, `need`, `room`, `mail`, `task` or `warning`.
    pub kind: &'static str,
    at: Option<Time>,
    pub text: String,
}

impl fmt::Display for Item {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let at = self.at.as_ref().and_then(Time::instant).map(clock).unwrap_or_default();
        // On one line, so that nobody's text can pass for an item of its own.
        write!(f, "{at:5} {:7} {}", self.kind, text::line(&self.text, usize::MAX))
    }
}

/// What holds now, to be printed whenever it did not hold before.
fn state(snapshot: &Snapshot) -> Vec<(&'static str, String)> {
    let team = &snapshot.team;
    let demo = if team.demo { " (demo: a scripted team)" } else { "" };
    let focus = team.focus.as_ref().map(|focus| format!(": {focus}")).unwrap_or_default();
    let mut state = vec![("project", format!("{}{demo}{focus}", team.project))];
    for agent in &team.agents {
        let mut text = format!("{} {}", agent.id, agent.state);
        text.extend(agent.objective.iter().map(|objective| format!(": {objective}")));
        text.extend(agent.claims.iter().map(|path| format!(" [{path}]")));
        state.push(("agent", text));
    }
    let counts = team.counts.iter().filter(|(_, count)| *count > 0);
    let counts: Vec<_> = counts.map(|(status, count)| format!("{count} {status}")).collect();
    state.extend((!counts.is_empty()).then(|| ("tasks", counts.join(", "))));
    state.extend(team.batches.iter().map(|b| ("batch", format!("{} {}", b.title, b.tally))));
    for Waiting { need, .. } in &team.needs {
        state.push(("need", format!("{}: {} ({})", need.kind, need.title, need.command)));
    }
    state.extend((team.more_needs > 0).then(|| ("need", format!("{} more", team.more_needs))));
    state.extend(
        team.rights.iter().chain(&team.warnings).map(|warning| ("warning", warning.clone())),
    );
    state
}

/// Gives `print` each item, until it returns false or the view is stopped.
pub(crate) fn run(live: &Live, mut print: impl FnMut(&Item) -> bool) {
    let mut printed = live.first.timeline.iter().rev().nth(BACKLOG).map_or(0, |l| l.serial);
    let mut before = HashSet::new();
    let mut next = Some(live.first.clone());
    while let Some(snapshot) = next {
        let now = state(&snapshot);
        let changed = now.iter().filter(|fact| !before.contains(*fact));
        let changed = changed.map(|(kind, text)| Item { kind, at: None, text: text.clone() });
        let said = snapshot.since(printed).iter().map(|line| Item {
            kind: line.channel.as_str(),
            at: line.at.map(Time::at),
            text: line.to_string(),
        });
        if !changed.chain(said).all(|item| print(&item)) {
            return;
        }
        before = now.into_iter().collect();
        printed = snapshot.newest().max(printed);
        next = live.next();
    }
}
