//! All that the views show of the team at one moment.

use std::{
    collections::HashMap,
    hash::{DefaultHasher, Hash, Hasher},
    sync::Arc,
    time::SystemTime,
};

use chrono::{DateTime, SubsecRound, Utc};
use serde::Serialize;

use super::{
    board::{Board, FLOW},
    rooms::{self, Room},
    timeline::{Line, Timeline, as_time},
    verb::{self, Noun, Verb, as_offers},
};
use crate::{
    format::text,
    model::{
        Activity, AgentId, ArchiveFile, Claim, ConflictStatus, Error, Kind, Result, Role, Status,
        Tally, Task, TaskId, Time, TopicFile,
    },
    ops::{
        Context, conflict, document,
        status::{self, Need, NeedKind, Overview},
        task,
        watch::{self, Stat},
    },
};

/// How many colours the speakers share.
pub(super) const COLOURS: usize = 8;
/// So that a flood of one kind does not bury the others.
const NEEDS_OF_A_KIND: usize = 50;
const WARNINGS: usize = 100;

pub(super) struct Snapshot {
    pub team: Team,
    pub board: Arc<Board>,
    /// In the order of serials.
    pub timeline: Vec<Arc<Line>>,
    /// Changes with any document, since a view may have one open.
    files: u64,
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
    /// Its model, context, quota and cost, as far as they are known.
    pub usage: String,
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

/// Takes snapshots of one tree.
pub(super) struct Reader {
    context: Context,
    demo: bool,
    rights: Option<String>,
    timeline: Timeline,
    /// The topics and archives as they were last read, each with its fault if it has one.
    notes: HashMap<String, (Stat, Option<String>)>,
}

impl Reader {
    pub fn new(context: Context, demo: bool) -> Self {
        let rights = match context.actor() {
            Ok(actor) if actor.is_human() => None,
            Ok(actor) => Some(format!("{}, an {}", actor.id, actor.role)),
            Err(_) => Some("an agent's session".to_owned()),
        };
        let rights = rights.map(|who| {
            format!("This view acts as {who}, not as you. Start it in a terminal of your own.")
        });
        Self { context, demo, rights, timeline: Timeline::default(), notes: HashMap::new() }
    }

    /// What is wrong with the topics and archives among `files`, which nothing else here reads.
    fn broken_notes(&mut self, files: &[(String, Stat)]) -> Vec<String> {
        let is_note = |kind: &Kind| [TopicFile::FOLDER, ArchiveFile::FOLDER].contains(&kind.folder);
        let mut known = std::mem::take(&mut self.notes);
        for (path, stat) in files {
            let is_in_folder =
                path.starts_with(TopicFile::FOLDER) || path.starts_with(ArchiveFile::FOLDER);
            if !is_in_folder || !Kind::of(path).is_some_and(is_note) {
                continue;
            }
            let fault = match known.remove(path) {
                Some((old, fault)) if old == *stat => fault,
                _ => document::body(&self.context, path).err().map(|error| error.message),
            };
            self.notes.insert(path.clone(), (*stat, fault));
        }
        let mut faults: Vec<_> =
            self.notes.values().filter_map(|(_, fault)| fault.clone()).collect();
        faults.sort();
        faults
    }

    pub fn read(&mut self) -> Result<Snapshot> {
        let now = SystemTime::now();
        let files = watch::files(&self.context)?;
        let broken_notes = self.broken_notes(&files);
        let context = &self.context;
        let digest = |file| {
            let mut hasher = DefaultHasher::new();
            Hash::hash(file, &mut hasher);
            hasher.finish()
        };
        let fingerprint = files.iter().map(digest).fold(0, u64::wrapping_add);
        self.timeline.update(context, files, now);

        let tasks = task::all(context)?;
        let overview = status::overview_of(context, &tasks)?;
        let (needs, more_needs) = needs(context, &overview)?;
        let rooms = rooms::list(context)?;

        let batch = overview.batch.iter().filter(|batch| batch.tally.total > 0);
        let warnings = context.take_warnings().into_iter().map(|warning| warning.to_string());
        let warnings = warnings.chain(broken_notes).take(WARNINGS);
        let team = Team {
            demo: self.demo,
            agents: (0..)
                .zip(&overview.agents)
                .map(|(n, a)| member(a, n, &overview.claims, &tasks))
                .collect(),
            batches: batch.map(|b| Batch { title: b.item.title.clone(), tally: b.tally }).collect(),
            counts: FLOW.map(|s| (s, overview.tasks.get(&s).copied().unwrap_or(0))).to_vec(),
            needs,
            more_needs,
            conflicts: overview.conflicts,
            room: rooms::default_name(&rooms),
            tree: text::serial_of(&[&context.root().to_string_lossy()]),
            rights: self.rights.clone(),
            steps: next_steps(&overview, &tasks),
            rooms,
            warnings: warnings.map(|warning| text::line(&warning, 1000)).collect(),
            project: overview.project,
            focus: overview.focus,
        };
        let board = Arc::new(Board::new(tasks));
        Ok(Snapshot { team, board, timeline: self.timeline.lines.clone(), files: fingerprint })
    }
}

fn next_steps(overview: &Overview, tasks: &[Task]) -> Vec<&'static str> {
    let mut steps = Vec::new();
    if overview.agents.is_empty() {
        steps.push("Run `collab setup` in the project, to connect your agent tools.");
    }
    if tasks.is_empty() {
        steps.push("Press n to write the first task.");
        if overview.agents.iter().all(|agent| agent.presence.state == Activity::Unseen) {
            steps.push("Start an agent tool in the project. It is briefed, and takes the task.");
        }
    }
    steps
}

fn member(agent: &status::Member, number: usize, claims: &[Claim], tasks: &[Task]) -> Member {
    let is_started =
        |task: &&Task| task.status == Status::InProgress && task.is_held_by(&agent.agent_id);
    let presence = &agent.presence;
    let place: Vec<_> = presence.machine.iter().chain(&presence.branch).cloned().collect();
    let held = claims.iter().filter(|claim| claim.agent == agent.agent_id);
    Member {
        id: agent.agent_id.clone(),
        role: agent.role,
        colour: number % COLOURS,
        state: presence.state,
        objective: presence.remark().map(|remark| text::line(&remark, 300)),
        place: text::line(&place.join(" · "), 200),
        since: presence.seen_at.as_ref().and_then(Time::instant).map(|at| at.round_subsecs(0)),
        claims: held.flat_map(|claim| &claim.paths).map(|path| text::line(path, 200)).collect(),
        tasks: agent.tasks,
        unread: agent.unread,
        task: tasks.iter().find(is_started).map(|task| task.id.clone()),
        usage: text::line(&presence.usage.summary(), 200),
    }
}

/// What `status` lists, and also the conflicts that are still the chief engineer's, since the
/// human may rule on those too. Gives as well how many are left out.
fn needs(context: &Context, overview: &Overview) -> Result<(Vec<Waiting>, usize)> {
    let mut all = overview.needs_you.clone();
    for open in conflict::list(context, Some(ConflictStatus::Open))? {
        if !all.iter().any(|need| need.id == open.id) {
            let command = format!("collab conflict show {}", open.id);
            all.push(Need::new(NeedKind::Conflict, open.id, open.file, command));
        }
    }
    all.sort_by_key(|need| need.kind);
    let kinds = all.chunk_by(|a, b| a.kind == b.kind);
    let shown = kinds.flat_map(|kind| kind.iter().take(NEEDS_OF_A_KIND));
    let waiting = |need: &Need| {
        let is_from_member =
            overview.agents.iter().any(|agent| Some(&agent.agent_id) == need.agent.as_ref());
        let (subject, offers) = verb::for_need(need, is_from_member);
        Waiting {
            need: Need { title: text::line(&need.title, 600), ..need.clone() },
            subject,
            offers: offers.to_vec(),
        }
    };
    let shown: Vec<_> = shown.map(waiting).collect();
    let more = all.len() - shown.len();
    Ok((shown, more))
}
