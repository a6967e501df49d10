//! All that the views show of the team at one moment.

use std::sync::Arc;

use chrono::{DateTime, Utc};
use serde::Serialize;

use super::{
    board::Board,
    rooms::Room,
    timeline::{Line, as_time},
    verb::{Noun, Verb, as_offers},
};
use crate::{
    model::{Activity, AgentId, Error, Role, Status, Tally, TaskId, Usage},
    ops::status::Need,
};

/// How many colours the speakers share.
pub(super) const COLOURS: usize = 8;

pub(super) struct Snapshot {
    pub team: Team,
    pub board: Arc<Board>,
    /// In the order of serials.
    pub timeline: Vec<Arc<Line>>,
    /// Changes with any document, since a view may have one open.
    pub files: u64,
}

#[derive(Clone, Serialize)]
pub(super) struct Team {
    pub project: String,
    pub focus: Option<String>,
    pub demo: bool,
    pub agents: Vec<Member>,
    pub batches: Vec<Batch>,
    pub counts: Vec<(Status, usize)>,
    pub needs: Vec<Waiting>,
    pub more_needs: usize,
    pub conflicts: usize,
    pub rooms: Vec<Room>,
    /// Where a post goes unless it names a room: the open one that was last spoken in.
    pub room: String,
    pub warnings: Vec<String>,
    /// Tells this tree from others.
    pub tree: String,
    /// Says so if the view does not act as the human.
    pub rights: Option<String>,
    /// What to do next, in a team that has no agents or no tasks yet.
    pub steps: Vec<&'static str>,
    /// The approved tasks whose next step is to land.
    pub landable: Vec<TaskId>,
    /// Rises when those change, or any task, handoff or review.
    pub work: u64,
}

/// Something that needs the human, and the ways of settling it.
#[derive(Clone, Serialize)]
pub(super) struct Waiting {
    #[serde(flatten)]
    pub need: Need,
    pub subject: Noun,
    #[serde(serialize_with = "as_offers")]
    pub offers: Vec<Verb>,
}

#[derive(Clone, Serialize)]
pub(super) struct Member {
    pub id: AgentId,
    pub role: Role,
    pub colour: usize,
    pub state: Activity,
    pub objective: Option<String>,
    /// Its machine and branch.
    pub place: String,
    #[serde(serialize_with = "as_time")]
    pub since: Option<DateTime<Utc>>,
    /// The paths that it holds.
    pub claims: Vec<String>,
    pub tasks: usize,
    pub unread: usize,
    /// The id of the task that it has started.
    pub task: Option<TaskId>,
    pub task_title: Option<String>,
    /// Its model, context, quota and cost as far as they are known, in a few words and one by one.
    pub usage: String,
    pub figures: Usage,
}

#[derive(Clone, Serialize)]
pub(super) struct Batch {
    pub title: String,
    #[serde(flatten)]
    pub tally: Tally,
}

impl Snapshot {
    /// The serial of the last line.
    pub fn newest(&self) -> u64 {
        self.timeline.last().map_or(0, |line| line.serial)
    }

    /// The lines that arrived after the one with `serial`.
    pub fn since(&self, serial: u64) -> &[Arc<Line>] {
        let start = self.timeline.partition_point(|line| line.serial <= serial);
        self.timeline.get(start..).unwrap_or_default()
    }

    pub fn differs_from(&self, other: &Self) -> bool {
        let [ours, theirs] = [self, other].map(|snapshot| serde_json::to_vec(&snapshot.team).ok());
        (self.files, self.newest(), ours) != (other.files, other.newest(), theirs)
    }

    /// The same, with a warning that the tree can no longer be read.
    pub fn outdated(&self, error: &Error) -> Self {
        let warnings = vec![format!("this view is out of date: {}", error.message)];
        Self {
            team: Team { warnings, ..self.team.clone() },
            board: Arc::clone(&self.board),
            timeline: self.timeline.clone(),
            files: self.files,
        }
    }
}
