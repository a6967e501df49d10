//! The work as it runs: what is on its way to the main line, the agents' turns, and overlaps.

use serde::Serialize;

use super::{board::Card, snapshot::Snapshot};
use crate::{
    model::{AgentId, Result, Task},
    ops::{
        Context,
        check::{self, Checking},
        overlap,
        turn::{self, Turn},
    },
};

/// How many tasks are listed at each stage.
const CARDS: usize = 100;

#[derive(Serialize)]
pub(super) struct Run {
    /// The check that is running on this machine.
    pub checking: Option<Checking>,
    /// Approved, and still to land.
    pub approved: Vec<Card>,
    /// Landed, and still to be accepted.
    pub landed: Vec<Card>,
    /// The latest turn of each agent that has had one on this machine.
    pub turns: Vec<AgentTurn>,
}

#[derive(Serialize)]
pub(super) struct AgentTurn {
    pub agent: AgentId,
    #[serde(flatten)]
    pub turn: Turn,
}

#[derive(Serialize)]
pub(super) struct Overlap {
    /// The file, and the lines in it.
    pub place: String,
    pub agents: [String; 2],
    pub reason: &'static str,
}

pub(super) fn of(context: &Context, snapshot: &Snapshot) -> Run {
    let Snapshot { team, board, .. } = snapshot;
    let cards = |is_wanted: &dyn Fn(&&Task) -> bool| {
        board.tasks.iter().filter(is_wanted).take(CARDS).map(|task| board.card(task)).collect()
    };
    let turn_of = |agent: &AgentId| {
        Some(AgentTurn { turn: turn::latest(context, agent)?, agent: agent.clone() })
    };
    Run {
        checking: check::under_way(context),
        approved: cards(&|task| team.landable.contains(&task.id)),
        landed: cards(&|task| task.is_landed()),
        turns: team.agents.iter().filter_map(|agent| turn_of(&agent.id)).collect(),
    }
}

#[derive(Serialize)]
pub(super) struct Overlaps {
    pub found: Vec<Overlap>,
    /// Each checkout that could not be compared, and why.
    pub remarks: Vec<String>,
}

/// This has git merge every checkout with every other, so a view asks for it only now and then.
pub(super) fn overlaps(context: &Context) -> Result<Overlaps> {
    let context = &context.with_own_warnings();
    let shown = |overlap: overlap::Overlap| {
        let place = match overlap.stretches().as_slice() {
            [] => overlap.file,
            lines => format!("{}:{}", overlap.file, lines.join(",")),
        };
        Overlap { place, agents: overlap.agents, reason: overlap.reason.words() }
    };
    let found = overlap::list(context)?.into_iter().map(shown).collect();
    let warnings = context.take_warnings().into_iter().filter(|warning| warning.path.is_none());
    Ok(Overlaps { found, remarks: warnings.map(|warning| warning.to_string()).collect() })
}
