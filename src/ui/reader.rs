//! Taking snapshots. Only what has changed is read again, so a new message costs an old team
//! no more than a new one.

use std::{
    collections::{BTreeMap, HashMap},
    sync::Arc,
};

use chrono::SubsecRound;

use super::{
    board::{Board, FLOW},
    files::{Changes, Files, Scope},
    rooms,
    snapshot::{Batch, COLOURS, Member, Snapshot, Team, Waiting},
    timeline::Timeline,
    verb,
};
use crate::{
    format::{copy::original_of, text},
    model::{
        Activity, ArchiveFile, Claim, ConflictStatus, Handoff, Kind, Message, Result, Review,
        Status, Task, TaskId, Time, TopicFile, Warning,
    },
    ops::{
        Context, conflict, document,
        needs::Lists,
        status::{self, Need, NeedKind, Overview},
    },
};

/// So that a flood of one kind does not bury the others.
const NEEDS_OF_A_KIND: usize = 50;
const WARNINGS: usize = 100;
/// For more changed messages than this, a listing from the index is quicker than opening each.
const MESSAGES_OPENED: usize = 200;

/// Takes snapshots of one tree.
pub(super) struct Reader {
    context: Context,
    demo: bool,
    rights: Option<String>,
    files: Files,
    timeline: Timeline,
    lists: Lists,
    /// Whether the tasks, and the mail, must be listed again. That stays so if a listing fails.
    is_work_outdated: bool,
    is_mail_outdated: bool,
    board: Arc<Board>,
    /// As [`Team::work`] and [`Team::landable`] last were.
    work: u64,
    landable: Vec<TaskId>,
    faults: Faults,
}

/// The warnings of each part that is not read for every snapshot.
#[derive(Default)]
struct Faults {
    walk: Vec<Warning>,
    work: Vec<Warning>,
    mail: Vec<Warning>,
    /// By the path of the topic or archive.
    notes: BTreeMap<String, String>,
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
        Self {
            context,
            demo,
            rights,
            files: Files::default(),
            timeline: Timeline::default(),
            lists: Lists::default(),
            is_work_outdated: true,
            is_mail_outdated: true,
            board: Arc::new(Board::new(Vec::new())),
            work: 0,
            landable: Vec::new(),
            faults: Faults::default(),
        }
    }

    pub fn read(&mut self, scope: Scope) -> Result<Snapshot> {
        let is_walk = matches!(scope, Scope::Tree);
        let changes = self.files.changes(&self.context, scope)?;
        if is_walk {
            self.faults.walk = self.context.take_warnings();
        }
        self.take_in(&changes);
        self.timeline.update(&self.context, changes);
        let passing = self.context.take_warnings();
        self.list_again()?;
        Ok(Snapshot {
            team: self.team(passing)?,
            board: Arc::clone(&self.board),
            timeline: self.timeline.lines.clone(),
            files: self.files.version,
        })
    }

    /// Reads the changed messages and notes, and marks the lists that other changes outdate.
    fn take_in(&mut self, changes: &Changes) {
        let mut messages = Vec::new();
        for (path, stat) in changes {
            match Kind::of(path).map(|kind| kind.folder) {
                Some(Task::FOLDER | Handoff::FOLDER | Review::FOLDER) => {
                    self.is_work_outdated = true;
                }
                // Only a listing knows what to make of the copy that a sync tool has left.
                Some(Message::FOLDER) if original_of(path).is_some() => {
                    self.is_mail_outdated = true
                }
                Some(Message::FOLDER) => messages.push(path),
                // Nothing else here reads these, and a broken one is worth a warning.
                Some(TopicFile::FOLDER | ArchiveFile::FOLDER) => {
                    match stat.and_then(|_| document::body(&self.context, path).err()) {
                        Some(error) => self.faults.notes.insert(path.clone(), error.message),
                        None => self.faults.notes.remove(path),
                    };
                }
                _ => {}
            }
        }
        self.is_mail_outdated |= messages.len() > MESSAGES_OPENED;
        if self.is_mail_outdated {
            return;
        }
        for path in messages {
            let context = &self.context.with_own_warnings();
            self.lists.read_message(context, path);
            self.faults.mail.retain(|warning| warning.path.as_ref() != Some(path));
            self.faults.mail.extend(context.take_warnings());
        }
    }

    fn list_again(&mut self) -> Result<()> {
        if self.is_work_outdated {
            self.lists.read_work(&self.context)?;
            self.faults.work = self.context.take_warnings();
            self.board = Arc::new(Board::new(self.lists.tasks.clone()));
            self.work += 1;
            self.is_work_outdated = false;
        }
        if self.is_mail_outdated {
            self.lists.read_mail(&self.context)?;
            self.faults.mail = self.context.take_warnings();
            self.is_mail_outdated = false;
        }
        Ok(())
    }

    /// `passing` are the warnings that this reading has given so far.
    fn team(&mut self, passing: Vec<Warning>) -> Result<Team> {
        let Self { context, lists, faults, .. } = &*self;
        let tasks = &lists.tasks;
        let overview = status::overview_of(context, lists)?;
        let ready = tasks.iter().filter(|task| lists.is_ready_to_land(context, task));
        let landable: Vec<_> = ready.map(|task| task.id.clone()).collect();
        let (needs, more_needs) = needs(context, &overview, &landable)?;
        let rooms = rooms::list(context)?;
        let batch = overview.batch.iter().filter(|batch| batch.tally.total > 0);

        let latest = context.take_warnings();
        let all = [&faults.walk, &faults.work, &faults.mail, &passing, &latest];
        let mut warnings = Vec::new();
        for warning in all.into_iter().flatten().map(Warning::to_string).take(WARNINGS) {
            if !warnings.contains(&warning) {
                warnings.push(warning);
            }
        }
        warnings.extend(faults.notes.values().take(WARNINGS).cloned());

        let started = tasks.iter().rev().filter(|task| task.status == Status::InProgress);
        let started: HashMap<_, _> =
            started.filter_map(|task| Some((task.assignee.as_ref()?, task))).collect();
        let agents = overview.agents.iter().enumerate().map(|(number, agent)| {
            member(agent, number, &overview.claims, started.get(&agent.agent_id).copied())
        });
        let team = Team {
            demo: self.demo,
            agents: agents.collect(),
            batches: batch.map(|b| Batch { title: b.item.title.clone(), tally: b.tally }).collect(),
            counts: FLOW.map(|s| (s, overview.tasks.get(&s).copied().unwrap_or(0))).to_vec(),
            needs,
            more_needs,
            conflicts: overview.conflicts,
            room: rooms::default_name(&rooms),
            tree: text::serial_of(&[&context.root().to_string_lossy()]),
            rights: self.rights.clone(),
            steps: next_steps(&overview, tasks),
            rooms,
            warnings: warnings.iter().map(|warning| text::line(warning, 1000)).collect(),
            project: overview.project,
            focus: overview.focus,
            work: self.work + u64::from(landable != self.landable),
            landable,
        };
        self.work = team.work;
        self.landable.clone_from(&team.landable);
        Ok(team)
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

fn member(agent: &status::Member, number: usize, claims: &[Claim], task: Option<&Task>) -> Member {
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
        task: task.map(|task| task.id.clone()),
        task_title: task.map(|task| text::line(&task.title, 300)),
        figures: presence.usage.clone(),
        usage: text::line(&presence.usage.summary(), 200),
    }
}

/// What `status` lists, and also the conflicts that are still the chief engineer's, since the
/// human may rule on those too. Gives as well how many are left out.
fn needs(
    context: &Context,
    overview: &Overview,
    landable: &[TaskId],
) -> Result<(Vec<Waiting>, usize)> {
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
        let can_land = need.task.as_ref().is_some_and(|task| landable.contains(task));
        let (subject, offers) = verb::for_need(need, is_from_member, can_land);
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
