//! A program that names all of the released public API, with its types. It is a check made by the
//! compiler: if this stops compiling, so does some user's program. Add what a later release makes
//! public, and never change or remove a line.

#![allow(dead_code, clippy::type_complexity)]

use std::{
    collections::BTreeMap,
    fmt::{Debug, Display},
    hash::Hash,
    ops::Deref,
    path::{Path, PathBuf},
    str::FromStr,
    time::Duration,
};

use chrono::{DateTime, NaiveDate, Utc};
use collab::{
    model::{
        Activity, AgentId, Badge, Batch, BatchStatus, Claim, Code, Conflict, ConflictStatus, Entry,
        EntryKind, Error, Handoff, Intent, Lang, MailStatus, MailType, Message, Permission,
        Presence, Priority, Progress, Project, ProjectStatus, Remark, Result, Review, Role, Room,
        RoomStatus, Shard, Status, Tally, Task, TaskId, Time, Verdict, Warning, WithBody,
    },
    ops::{
        Context, badge, batch, briefing, claim, conflict, doctor, file, handoff, history, inbox,
        memory, presence, project, review, room, search, shard, status, task, tree, wait,
    },
};
use serde::Serialize;

/// Compiles only if the type has these traits.
macro_rules! implements {
    ($type:ty: $($traits:tt)+) => {{
        fn holds<T: $($traits)+>() {}
        holds::<$type>();
    }};
}

/// Compiles only if the type has these public fields, of exactly these types.
macro_rules! fields {
    ($type:ty { $($name:ident: $field:ty),+ }) => {
        $(let _: fn(&mut $type) -> *mut $field = |value| &raw mut value.$name;)+
    };
}

fn main() {}

fn model() {
    implements!(Badge: Clone + Debug + Eq + Send + Serialize + Sync);
    fields!(Badge {
        agent_id: AgentId, title: String, role: Role, standing_role: Option<Role>,
        kind: Option<String>, device: Option<String>, assigned_by: Option<AgentId>,
        scope: Vec<String>, issued_at: Option<Time>, expires_at: Option<Time>, revoked: bool,
        path: String
    });

    implements!(Conflict: Clone + Debug + Eq + Send + Serialize + Sync);
    fields!(Conflict {
        id: String, title: String, status: ConflictStatus, file: String, agent1: Option<AgentId>,
        agent2: Option<AgentId>, created_at: Option<Time>, resolved_by: Option<AgentId>,
        resolved_at: Option<Time>, path: String
    });

    implements!(Message: Clone + Debug + Eq + Send + Serialize + Sync);
    fields!(Message {
        id: String, title: String, from: AgentId, to: AgentId, priority: Priority, kind: MailType,
        status: MailStatus, created_at: Option<Time>, related_task: Option<TaskId>,
        requires_response: bool, reply_to: Option<String>, thread: Option<String>,
        read_at: Option<Time>, done_at: Option<Time>, path: String
    });

    implements!(Shard: Clone + Debug + Eq + Send + Serialize + Sync);
    fields!(Shard {
        version: u64, title: String, last_updated_by: Option<AgentId>,
        last_updated_at: Option<Time>, path: String
    });

    implements!(Task: Clone + Debug + Eq + Send + Serialize + Sync);
    fields!(Task {
        id: TaskId, title: String, status: Status, priority: Priority, assignee: Option<AgentId>,
        reviewer: AgentId, created_by: Option<AgentId>, created_at: Option<Time>,
        last_updated_at: Option<Time>, deadline: Option<Time>, depends_on: Vec<TaskId>,
        approvals: Vec<AgentId>, batch: Option<String>, project: Option<String>,
        pull_requests: Vec<String>, path: String
    });
    let _: fn(&Task, &AgentId) -> bool = Task::is_held_by;

    implements!(WithBody<Task>: Clone + Debug + Deref<Target = Task> + Eq + Send + Serialize + Sync);
    fields!(WithBody<Task> { item: Task, body: String });

    implements!(Code: Copy + Debug + Eq + Send + Serialize + Sync);
    let _ = |value: Code| {
        matches!(
            value,
            Code::Usage
                | Code::InvalidInput
                | Code::NoTree
                | Code::NewerFormat
                | Code::NotFound
                | Code::Ambiguous
                | Code::Exists
                | Code::NoActor
                | Code::Denied
                | Code::InvalidTransition
                | Code::Stale
                | Code::Held
                | Code::BrokenFile
                | Code::TooLarge
                | Code::Busy
                | Code::Io
                | Code::Network
        )
    };
    let _: fn(collab::Error) -> Error = |same| same;

    implements!(Error: Clone + Debug + Display + Eq + Send + Serialize + Sync + std::error::Error);
    fields!(Error { code: Code, message: String, hint: Option<String> });
    let _: fn(collab::Result<u8>) -> std::result::Result<u8, collab::Error> =
        |result: Result<u8, Error>| result;

    implements!(Warning: Clone + Debug + Display + Eq + Hash + Send + Serialize + Sync);
    fields!(Warning { path: Option<String>, line: Option<usize>, message: String });

    implements!(AgentId: AsRef<str> + Clone + Debug + Display + FromStr<Err = Error> + Hash + Ord + Send + Serialize + Sync);
    let _: fn(&AgentId) -> &str = AgentId::as_str;
    let _: fn() -> AgentId = AgentId::user;
    let _: fn(&AgentId) -> bool = AgentId::is_user;

    implements!(TaskId: AsRef<str> + Clone + Debug + Display + Hash + Ord + Send + Serialize + Sync);
    let _: fn(&TaskId) -> &str = TaskId::as_str;

    implements!(Permission: Copy + Debug + Display + FromStr<Err = Error> + Hash + Ord + Send + Serialize + Sync);
    let _ = |value: Permission| {
        matches!(
            value,
            Permission::ReadShard
                | Permission::ReadMemory
                | Permission::WriteOwnTasks
                | Permission::WriteInbox
                | Permission::ClaimFiles
                | Permission::WriteMemory
                | Permission::SubmitReview
                | Permission::WriteShard
                | Permission::ReviewTasks
                | Permission::AssignTasks
                | Permission::ManageBadges
                | Permission::ManageConflicts
                | Permission::ManageManifest
        )
    };
    let _: &'static [Permission] = Permission::ALL;
    let _: fn(Permission) -> &'static str = Permission::as_str;
    let _: fn(Permission) -> Role = Permission::least_role;

    implements!(Role: Copy + Debug + Display + FromStr<Err = Error> + Hash + Ord + Send + Serialize + Sync);
    let _ = |value: Role| matches!(value, Role::L0 | Role::L1 | Role::L2 | Role::L3 | Role::L4);
    let _: &'static [Role] = Role::ALL;
    let _: fn(Role) -> &'static str = Role::as_str;
    let _: fn(Role, Lang) -> &'static str = Role::title;
    let _: fn(Role, Permission) -> bool = Role::allows;

    implements!(ConflictStatus: Copy + Debug + Display + FromStr<Err = Error> + Hash + Ord + Send + Serialize + Sync);
    let _ =
        |value: ConflictStatus| matches!(value, ConflictStatus::Open | ConflictStatus::Resolved);
    let _: &'static [ConflictStatus] = ConflictStatus::ALL;
    let _: fn(ConflictStatus) -> &'static str = ConflictStatus::as_str;

    implements!(Lang: Copy + Debug + Default + Display + FromStr<Err = Error> + Hash + Ord + Send + Serialize + Sync);
    let _ = |value: Lang| matches!(value, Lang::En | Lang::Zh);
    let _: &'static [Lang] = Lang::ALL;
    let _: fn(Lang) -> &'static str = Lang::as_str;

    implements!(MailStatus: Copy + Debug + Display + FromStr<Err = Error> + Hash + Ord + Send + Serialize + Sync);
    let _ = |value: MailStatus| {
        matches!(value, MailStatus::Unread | MailStatus::Read | MailStatus::Done)
    };
    let _: &'static [MailStatus] = MailStatus::ALL;
    let _: fn(MailStatus) -> &'static str = MailStatus::as_str;

    implements!(MailType: Copy + Debug + Default + Display + FromStr<Err = Error> + Hash + Ord + Send + Serialize + Sync);
    let _ = |value: MailType| {
        matches!(
            value,
            MailType::Notification
                | MailType::Approval
                | MailType::ReviewRequest
                | MailType::Question
                | MailType::Task
                | MailType::Response
        )
    };
    let _: &'static [MailType] = MailType::ALL;
    let _: fn(MailType) -> &'static str = MailType::as_str;

    implements!(Priority: Copy + Debug + Default + Display + FromStr<Err = Error> + Hash + Ord + Send + Serialize + Sync);
    let _ = |value: Priority| {
        matches!(value, Priority::P0 | Priority::P1 | Priority::P2 | Priority::P3)
    };
    let _: &'static [Priority] = Priority::ALL;
    let _: fn(Priority) -> &'static str = Priority::as_str;
    let _: fn(Priority) -> bool = Priority::is_urgent;

    implements!(Status: Copy + Debug + Display + FromStr<Err = Error> + Hash + Ord + Send + Serialize + Sync);
    let _ = |value: Status| {
        matches!(
            value,
            Status::Draft
                | Status::Assigned
                | Status::InProgress
                | Status::Blocked
                | Status::Review
                | Status::Rework
                | Status::Cancelled
                | Status::Done
        )
    };
    let _: &'static [Status] = Status::ALL;
    let _: fn(Status) -> &'static str = Status::as_str;
    let _: fn(Status) -> &'static [Status] = Status::next;
    let _: fn(Status) -> bool = Status::is_final;

    implements!(Time: Clone + Debug + Display + Eq + FromStr<Err = Error> + Send + Serialize + Sync);
    let _: fn(&str) -> Time = Time::new;
    let _: fn(DateTime<Utc>) -> Time = Time::at;
    let _: fn(&Time) -> Option<DateTime<Utc>> = Time::instant;
    let _: fn(&Time) -> Option<DateTime<Utc>> = Time::end;

    implements!(RoomStatus: Copy + Debug + Display + FromStr<Err = Error> + Hash + Ord + Send + Serialize + Sync);
    let _ = |value: RoomStatus| matches!(value, RoomStatus::Open | RoomStatus::Complete);
    let _: &'static [RoomStatus] = RoomStatus::ALL;
    let _: fn(RoomStatus) -> &'static str = RoomStatus::as_str;

    implements!(EntryKind: Copy + Debug + Display + FromStr<Err = Error> + Hash + Ord + Send + Serialize + Sync);
    let _ = |value: EntryKind| {
        matches!(value, EntryKind::Question | EntryKind::Answer | EntryKind::Note)
    };
    let _: &'static [EntryKind] = EntryKind::ALL;
    let _: fn(EntryKind) -> &'static str = EntryKind::as_str;

    implements!(Room: Clone + Debug + Eq + Send + Serialize + Sync);
    fields!(Room {
        name: String, title: String, status: RoomStatus, task: Option<TaskId>, turns: Vec<AgentId>,
        turn: Option<AgentId>, entries: u64, last_at: Option<Time>, path: String
    });

    implements!(Entry: Clone + Debug + Eq + Send + Serialize + Sync);
    fields!(Entry {
        room: String, n: u64, author: AgentId, at: Option<Time>, kind: EntryKind, text: String,
        path: String
    });

    implements!(Intent: Copy + Debug + Default + Display + FromStr<Err = Error> + Hash + Ord + Send + Serialize + Sync);
    let _ = |value: Intent| matches!(value, Intent::Create | Intent::Modify | Intent::Delete);
    let _: &'static [Intent] = Intent::ALL;
    let _: fn(Intent) -> &'static str = Intent::as_str;

    implements!(Claim: Clone + Debug + Eq + Send + Serialize + Sync);
    fields!(Claim {
        id: String, title: String, agent: AgentId, paths: Vec<String>, intent: Intent,
        task: Option<TaskId>, ttl: u64, created_at: Option<Time>, expires_at: Option<Time>,
        path: String
    });

    implements!(Handoff: Clone + Debug + Eq + Send + Serialize + Sync);
    fields!(Handoff {
        id: String, title: String, task: TaskId, from: Option<AgentId>, to: AgentId,
        commit: Option<String>, branch: Option<String>, base: Option<String>, files: Vec<String>,
        files_total: u64, uncommitted: Vec<String>, created_at: Option<Time>, path: String
    });

    implements!(Verdict: Copy + Debug + Display + FromStr<Err = Error> + Hash + Ord + Send + Serialize + Sync);
    let _ = |value: Verdict| {
        matches!(value, Verdict::Approved | Verdict::ChangesRequested | Verdict::NeedsDiscussion)
    };
    let _: &'static [Verdict] = Verdict::ALL;
    let _: fn(Verdict) -> &'static str = Verdict::as_str;

    implements!(Review: Clone + Debug + Eq + Send + Serialize + Sync);
    fields!(Review {
        id: String, title: String, task: TaskId, handoff: Option<String>, reviewer: AgentId,
        verdict: Verdict, commit: Option<String>, created_at: Option<Time>, path: String
    });

    implements!(Remark: Clone + Debug + Eq + Send + Serialize + Sync);
    fields!(Remark { file: Option<String>, line: Option<u64>, text: String });

    implements!(BatchStatus: Copy + Debug + Display + FromStr<Err = Error> + Hash + Ord + Send + Serialize + Sync);
    let _ = |value: BatchStatus| matches!(value, BatchStatus::Open | BatchStatus::Closed);
    let _: &'static [BatchStatus] = BatchStatus::ALL;
    let _: fn(BatchStatus) -> &'static str = BatchStatus::as_str;

    implements!(Batch: Clone + Debug + Eq + Send + Serialize + Sync);
    fields!(Batch {
        id: String, title: String, status: BatchStatus, created_by: Option<AgentId>,
        created_at: Option<Time>, closed_at: Option<Time>, path: String
    });

    implements!(ProjectStatus: Copy + Debug + Display + FromStr<Err = Error> + Hash + Ord + Send + Serialize + Sync);
    let _ = |value: ProjectStatus| matches!(value, ProjectStatus::Active | ProjectStatus::Archived);
    let _: &'static [ProjectStatus] = ProjectStatus::ALL;
    let _: fn(ProjectStatus) -> &'static str = ProjectStatus::as_str;

    implements!(Project: Clone + Debug + Eq + Send + Serialize + Sync);
    fields!(Project {
        id: String, title: String, status: ProjectStatus, owner: AgentId, created_at: Option<Time>,
        path: String
    });

    implements!(Tally: Copy + Debug + Default + Display + Eq + Send + Serialize + Sync);
    fields!(Tally { done: usize, total: usize, cancelled: usize, percent: Option<u8> });

    implements!(Progress<Task>: Clone + Debug + Eq + Send + Serialize + Sync);
    fields!(Progress<Task> { item: Task, tally: Tally });

    implements!(Activity: Copy + Debug + Display + FromStr<Err = Error> + Hash + Ord + Send + Serialize + Sync);
    let _ = |value: Activity| {
        matches!(
            value,
            Activity::Working
                | Activity::Active
                | Activity::Idle
                | Activity::Quiet
                | Activity::Unseen
        )
    };
    let _: &'static [Activity] = Activity::ALL;
    let _: fn(Activity) -> &'static str = Activity::as_str;

    implements!(Presence: Clone + Debug + Eq + Send + Serialize + Sync);
    fields!(Presence {
        agent_id: AgentId, state: Activity, objective: Option<String>, task: Option<TaskId>,
        files: Vec<String>, branch: Option<String>, machine: Option<String>, local: bool,
        seen_at: Option<Time>, age_seconds: Option<u64>
    });
}

fn badge() {
    implements!(badge::Term: Copy + Debug + Default + Eq + Send + Sync);
    let _ = |value: badge::Term| {
        matches!(value, badge::Term::Standing | badge::Term::Session | badge::Term::For(..))
    };
    let _: fn(Duration) -> badge::Term = badge::Term::For;

    implements!(badge::Issue: Clone + Debug + Send + Sync);
    fields!(badge::Issue {
        agent: AgentId, role: Role, term: badge::Term, scope: Option<Vec<String>>,
        kind: Option<String>, device: Option<String>
    });
    let _: fn(AgentId, Role) -> badge::Issue = badge::Issue::new;
    let _: fn(&Context, &badge::Issue) -> Result<WithBody<Badge>> = badge::issue;
    let _: fn(&Context, &AgentId) -> Result<WithBody<Badge>> = badge::revoke;
    let _: fn(&Context) -> Result<Vec<Badge>> = badge::list;
    let _: fn(&Context, &AgentId) -> Result<WithBody<Badge>> = badge::show;
    let _: fn(&Context, &AgentId, Permission) -> Result<()> = badge::check;
}

fn batch() {
    let _: fn(&Context, Option<&str>) -> Result<Progress<Batch>> = batch::start;
    let _: fn(&Context, Option<&str>) -> Result<Option<Progress<Batch>>> = batch::status;
    let _: fn(&Context) -> Result<Vec<Progress<Batch>>> = batch::list;
    let _: fn(&Context, Option<&str>) -> Result<Progress<Batch>> = batch::close;
}

fn briefing() {
    implements!(briefing::Briefing: Clone + Debug + Send + Serialize + Sync);
    fields!(briefing::Briefing {
        agent_id: AgentId,
        role: Role,
        root: PathBuf,
        unread: usize,
        tasks: usize,
        reviews: usize,
        text: String
    });
    let _: fn(&Context, Option<&AgentId>) -> Result<briefing::Briefing> = briefing::handshake;
}

fn claim() {
    implements!(claim::Obstacle: Clone + Debug + Send + Serialize + Sync);
    fields!(claim::Obstacle { path: String, claim: Option<Claim>, message: String });
    let _: fn(&Context, &Path, &[String]) -> Result<Vec<claim::Obstacle>> = claim::check;
    let _: fn(&Context, &Path) -> Result<Vec<claim::Obstacle>> = claim::check_staged;

    implements!(claim::Clear: Clone + Debug + Default + Send + Sync);
    fields!(claim::Clear { targets: Vec<String>, agent: Option<AgentId>, expired: bool });
    let _: fn(&Context, &Path, &claim::Clear) -> Result<Vec<Claim>> = claim::clear;
    let _: fn(&Context, &Path, &[String]) -> Result<Vec<Claim>> = claim::release;

    implements!(claim::Add: Clone + Debug + Send + Sync);
    fields!(claim::Add {
        paths: Vec<String>, folder: Option<PathBuf>, intent: Intent, task: Option<String>,
        reason: Option<String>, ttl: Duration
    });
    fn new_add(paths: impl IntoIterator<Item = impl Into<String>>) -> claim::Add {
        claim::Add::new(paths)
    }
    let _: fn(&Context) -> Result<Vec<Claim>> = claim::list;
    let _: fn(&Context, &claim::Add) -> Result<WithBody<Claim>> = claim::add;
}

fn conflict() {
    implements!(conflict::Create: Clone + Debug + Send + Sync);
    fields!(conflict::Create {
        file: String, reason: String, agent1: Option<AgentId>, agent2: Option<AgentId>
    });
    fn new_create(file: impl Into<String>, reason: impl Into<String>) -> conflict::Create {
        conflict::Create::new(file, reason)
    }

    implements!(conflict::Choice: Clone + Debug + Default + Eq + Send + Sync);
    let _ = |value: conflict::Choice| {
        matches!(
            value,
            conflict::Choice::Kept | conflict::Choice::Other | conflict::Choice::Text(..)
        )
    };
    let _: fn(String) -> conflict::Choice = conflict::Choice::Text;
    let _: fn(&Context, Option<ConflictStatus>) -> Result<Vec<Conflict>> = conflict::list;
    let _: fn(&Context, &str) -> Result<WithBody<Conflict>> = conflict::show;
    let _: fn(&Context, &conflict::Create) -> Result<WithBody<Conflict>> = conflict::create;
    let _: fn(&Context, &str, &conflict::Choice, Option<&str>) -> Result<WithBody<Conflict>> =
        conflict::resolve;
}

fn doctor() {
    implements!(doctor::Problem: Copy + Debug + Display + FromStr<Err = Error> + Hash + Ord + Send + Serialize + Sync);
    let _ = |value: doctor::Problem| {
        matches!(
            value,
            doctor::Problem::Broken
                | doctor::Problem::DuplicateId
                | doctor::Problem::BrokenRule
                | doctor::Problem::DanglingReference
                | doctor::Problem::UnknownAgent
                | doctor::Problem::Overlong
                | doctor::Problem::LooseYaml
        )
    };
    let _: &'static [doctor::Problem] = doctor::Problem::ALL;
    let _: fn(doctor::Problem) -> &'static str = doctor::Problem::as_str;

    implements!(doctor::Finding: Clone + Debug + Send + Serialize + Sync);
    fields!(doctor::Finding {
        kind: doctor::Problem, path: String, line: Option<usize>, message: String, fixable: bool,
        fixed: bool
    });
    let _: fn(&Context) -> Result<Vec<doctor::Finding>> = doctor::check;
    let _: fn(&Context) -> Result<Vec<doctor::Finding>> = doctor::fix;
}

fn file() {
    implements!(file::Attachment: Clone + Debug + Eq + Send + Serialize + Sync);
    fields!(file::Attachment {
        id: String, title: String, name: String, size: Option<u64>, sha256: Option<String>,
        from: Option<AgentId>, to: Option<AgentId>, related_task: Option<TaskId>,
        created_at: Option<Time>, path: String
    });

    implements!(file::Send: Clone + Debug + Send + Sync);
    fields!(file::Send { source: PathBuf, to: AgentId, note: String, task: Option<String> });
    fn new_send(source: impl Into<PathBuf>, to: AgentId) -> file::Send {
        file::Send::new(source, to)
    }
    let _: fn(&Context, &file::Send) -> Result<WithBody<file::Attachment>> = file::send;
    let _: fn(&Context) -> Result<Vec<file::Attachment>> = file::list;

    implements!(file::Get: Clone + Debug + Send + Sync);
    fields!(file::Get { id: String, target: PathBuf, overwrite: bool });
    fn new_get(id: impl Into<String>, target: impl Into<PathBuf>) -> file::Get {
        file::Get::new(id, target)
    }

    implements!(file::Saved: Clone + Debug + Send + Serialize + Sync);
    fields!(file::Saved { attachment: WithBody<file::Attachment>, saved_to: String });
    let _: fn(&Context, &file::Get) -> Result<file::Saved> = file::get;
    let _: fn(&Context, &str) -> Result<file::Attachment> = file::remove;
}

fn handoff() {
    implements!(handoff::Create: Clone + Debug + Send + Sync);
    fields!(handoff::Create {
        task: String, to: AgentId, folder: Option<PathBuf>, commit: Option<String>,
        base: Option<String>, done: String, review: String, next: String
    });
    fn new_create(task: impl Into<String>, to: AgentId) -> handoff::Create {
        handoff::Create::new(task, to)
    }

    implements!(handoff::Details: Clone + Debug + Send + Serialize + Sync);
    fields!(handoff::Details { handoff: WithBody<Handoff>, missing_commit: Option<String> });
    let _: fn(&Context, &handoff::Create) -> Result<WithBody<Handoff>> = handoff::create;
    let _: fn(&Context, &Path, &str) -> Result<handoff::Details> = handoff::show;
    let _: fn(&Context, Option<&str>) -> Result<Vec<Handoff>> = handoff::list;
}

fn history() {
    implements!(history::Revision: Clone + Debug + Send + Serialize + Sync);
    fields!(history::Revision {
        rev: String, at: Time, by: String, event: &'static str, path: String, diff: String
    });
    let _: fn(&Context, Option<&str>, Option<usize>) -> Result<Vec<history::Revision>> =
        history::log;
    let _: fn(&Context, &str, Option<&str>) -> Result<history::Revision> = history::restore;
}

fn inbox() {
    implements!(inbox::Send: Clone + Debug + Send + Sync);
    fields!(inbox::Send {
        to: AgentId, title: String, body: String, priority: Priority, kind: MailType,
        task: Option<String>, needs_reply: bool
    });
    fn new_send(to: AgentId, title: impl Into<String>) -> inbox::Send {
        inbox::Send::new(to, title)
    }
    let _: fn(&Context, &inbox::Send) -> Result<WithBody<Message>> = inbox::send;

    implements!(inbox::Check: Clone + Debug + Default + Send + Sync);
    fields!(inbox::Check { agent: Option<AgentId>, all: bool, priority: Option<Priority> });
    let _: fn(&Context, &inbox::Check) -> Result<Vec<Message>> = inbox::check;
    let _: fn(&Context, &str) -> Result<WithBody<Message>> = inbox::read;
    let _: fn(&Context, &str) -> Result<WithBody<Message>> = inbox::done;
    let _: fn(&Context, &str, &str, bool) -> Result<WithBody<Message>> = inbox::reply;
    let _: fn(&Context, &str) -> Result<Vec<WithBody<Message>>> = inbox::thread;
    let _: fn(&Context) -> Result<Vec<Message>> = inbox::pending;
}

fn memory() {
    implements!(memory::Note: Clone + Debug + Eq + Send + Serialize + Sync);
    fields!(memory::Note {
        title: String, lines: usize, limit: Option<usize>, uses: u64, path: String
    });
    let _: fn(&memory::Note) -> bool = memory::Note::is_overlong;

    implements!(memory::Stats: Clone + Debug + Send + Serialize + Sync);
    fields!(memory::Stats {
        shard: Option<memory::Note>, memory: Vec<memory::Note>, archive: Vec<String>
    });

    implements!(memory::Compacted: Clone + Debug + Send + Serialize + Sync);
    fields!(memory::Compacted { path: String, moved: usize, archive: String });
    let _: fn(&Context, &str, &str) -> Result<WithBody<memory::Note>> = memory::add;
    let _: fn(&Context, &str) -> Result<WithBody<memory::Note>> = memory::show;
    let _: fn(&Context, &str) -> Result<memory::Note> = memory::used;
    let _: fn(&Context, NaiveDate, &str) -> Result<memory::Note> = memory::archive;
    let _: fn(&Context) -> Result<memory::Stats> = memory::stats;
    let _: fn(&Context) -> Result<Vec<memory::Compacted>> = memory::compact;
}

fn presence() {
    let _: fn(&Context) -> Result<Vec<Presence>> = presence::who;
    let _: fn(&Context, &Path, &str, &[String]) -> Result<Presence> = presence::working;
    let _: fn(&Context, Option<&str>) -> Result<Presence> = presence::idle;
}

fn project() {
    implements!(project::Create: Clone + Debug + Send + Sync);
    fields!(project::Create { title: String, description: String, owner: Option<AgentId> });
    fn new_create(title: impl Into<String>) -> project::Create {
        project::Create::new(title)
    }

    implements!(project::Details: Clone + Debug + Send + Serialize + Sync);
    fields!(project::Details { project: Progress<WithBody<Project>>, tasks: Vec<Task> });
    let _: fn(&Context, &project::Create) -> Result<WithBody<Project>> = project::create;
    let _: fn(&Context, bool) -> Result<Vec<Progress<Project>>> = project::list;
    let _: fn(&Context, &str) -> Result<project::Details> = project::show;
    let _: fn(&Context, &str, &str) -> Result<WithBody<Project>> = project::comment;
    let _: fn(&Context, &str, &AgentId) -> Result<WithBody<Project>> = project::assign;
    let _: fn(&Context, &str, ProjectStatus) -> Result<WithBody<Project>> = project::set_status;
}

fn review() {
    implements!(review::Submit: Clone + Debug + Send + Sync);
    fields!(review::Submit {
        id: String, verdict: Verdict, summary: String, blocking: Vec<String>, nits: Vec<String>,
        strengths: Vec<String>, folder: Option<PathBuf>
    });
    fn new_submit(id: impl Into<String>, verdict: Verdict) -> review::Submit {
        review::Submit::new(id, verdict)
    }

    implements!(review::Details: Clone + Debug + Send + Serialize + Sync);
    fields!(review::Details {
        review: WithBody<Review>, blocking: Vec<Remark>, nits: Vec<Remark>, strengths: Vec<String>,
        task_status: Option<Status>
    });
    let _: fn(&Context, &review::Submit) -> Result<review::Details> = review::submit;
    let _: fn(&Context, &str) -> Result<review::Details> = review::show;
    let _: fn(&Context, Option<&str>) -> Result<Vec<Review>> = review::list;
}

fn room() {
    let _: fn(&Context, Option<usize>) -> Result<(Vec<Entry>, usize)> = room::take_mentions;

    implements!(room::Post: Clone + Debug + Send + Sync);
    fields!(room::Post { room: String, text: String, kind: EntryKind });
    fn new_post(room: impl Into<String>, text: impl Into<String>) -> room::Post {
        room::Post::new(room, text)
    }

    implements!(room::Settings: Clone + Debug + Default + Send + Sync);
    fields!(room::Settings {
        task: Option<String>, context: Option<String>, turns: Option<Vec<AgentId>>
    });
    let _: fn(&Context, &str) -> Result<Room> = room::close;
    let _: fn(&Context, &str, &room::Settings) -> Result<Room> = room::open;
    let _: fn(&Context, &room::Post) -> Result<Entry> = room::post;

    implements!(room::Read: Clone + Debug + Default + Send + Sync);
    fields!(room::Read { since: Option<u64>, limit: Option<usize> });

    implements!(room::Transcript: Clone + Debug + Send + Serialize + Sync);
    fields!(room::Transcript { room: Room, context: String, entries: Vec<Entry>, more: u64 });

    implements!(room::Speaker: Clone + Debug + Send + Serialize + Sync);
    fields!(room::Speaker { author: AgentId, entries: usize, last_at: Option<Time>, turn: bool });
    let _: fn(&Context) -> Result<Vec<Room>> = room::list;
    let _: fn(&Context, &str, &room::Read) -> Result<room::Transcript> = room::read;
    let _: fn(&Context, &str) -> Result<Vec<room::Speaker>> = room::who;
    let _: fn(&Context, &str, Option<&AgentId>) -> Result<String> = room::invite;
}

fn search() {
    implements!(search::Hit: Clone + Debug + Eq + Send + Serialize + Sync);
    fields!(search::Hit { path: String, title: String, line: usize, snippet: String });
    let _: fn(&Context, &str, Option<usize>) -> Result<Vec<search::Hit>> = search::search;
}

fn shard() {
    implements!(shard::Set: Clone + Debug + Send + Sync);
    fields!(shard::Set { section: String, text: String, append: bool, if_version: Option<u64> });
    fn new_set(section: impl Into<String>, text: impl Into<String>) -> shard::Set {
        shard::Set::new(section, text)
    }
    let _: fn(&Context) -> Result<WithBody<Shard>> = shard::show;
    let _: fn(&Context, &shard::Set) -> Result<WithBody<Shard>> = shard::set;
}

fn status() {
    implements!(status::Overview: Clone + Debug + Send + Serialize + Sync);
    fields!(status::Overview {
        project: String, root: PathBuf, focus: Option<String>, agents: Vec<status::Member>,
        tasks: BTreeMap<Status, usize>, batch: Option<Progress<Batch>>, claims: Vec<Claim>,
        conflicts: usize, unread: usize, mentions: usize, needs_you: Vec<status::Need>
    });

    implements!(status::Member: Clone + Debug + Send + Serialize + Sync);
    fields!(status::Member {
        agent_id: AgentId,
        role: Role,
        unread: usize,
        tasks: usize,
        presence: Presence
    });

    implements!(status::NeedKind: Copy + Debug + Display + FromStr<Err = Error> + Hash + Ord + Send + Serialize + Sync);
    let _ = |value: status::NeedKind| {
        matches!(
            value,
            status::NeedKind::Confirm
                | status::NeedKind::Question
                | status::NeedKind::Conflict
                | status::NeedKind::Review
                | status::NeedKind::Stalled
                | status::NeedKind::Claim
                | status::NeedKind::Overdue
        )
    };
    let _: &'static [status::NeedKind] = status::NeedKind::ALL;
    let _: fn(status::NeedKind) -> &'static str = status::NeedKind::as_str;

    implements!(status::Need: Clone + Debug + Send + Serialize + Sync);
    fields!(status::Need { kind: status::NeedKind, id: String, title: String, command: String });
    let _: fn(&Context) -> Result<status::Overview> = status::overview;
}

fn task() {
    implements!(task::Create: Clone + Debug + Send + Sync);
    fields!(task::Create {
        title: String, description: String, acceptance: Vec<String>, assignee: Option<AgentId>,
        reviewer: AgentId, priority: Priority, deadline: Option<Time>, depends_on: Vec<String>,
        project: Option<String>
    });
    fn new_create(title: impl Into<String>) -> task::Create {
        task::Create::new(title)
    }
    let _: fn(&Context, &task::Create) -> Result<WithBody<Task>> = task::create;

    implements!(task::Edit: Clone + Debug + Default + Send + Sync);
    fields!(task::Edit {
        title: Option<String>, description: Option<String>, priority: Option<Priority>,
        deadline: Option<Option<Time>>, reviewer: Option<AgentId>, depends_on: Option<Vec<String>>,
        project: Option<Option<String>>, acceptance: Vec<String>, check: Vec<usize>,
        uncheck: Vec<usize>
    });
    let _: fn(&Context, &str, Option<&AgentId>) -> Result<WithBody<Task>> = task::assign;
    let _: fn(&Context, &str, &str) -> Result<WithBody<Task>> = task::comment;
    let _: fn(&Context, &str, &task::Edit) -> Result<WithBody<Task>> = task::edit;
    let _: fn(&Context, &str, &str) -> Result<WithBody<Task>> = task::link;
    let _: fn(&Context, &str, &str) -> Result<WithBody<Task>> = task::unlink;
    let _: fn(&Context, Option<&str>, Option<&Path>) -> Result<WithBody<Task>> = task::claim;
    let _: fn(&Context, &str, Status, Option<&str>) -> Result<WithBody<Task>> = task::update;

    implements!(task::Filter: Clone + Debug + Default + Send + Sync);
    fields!(task::Filter {
        status: Vec<Status>, assignee: Option<AgentId>, priority: Option<Priority>, ready: bool,
        project: Option<String>
    });
    let _: fn(&Context, &task::Filter) -> Result<Vec<Task>> = task::list;
    let _: fn(&Context, &str) -> Result<WithBody<Task>> = task::show;
}

fn tree() {
    implements!(tree::Init: Clone + Debug + Default + Send + Sync);
    fields!(tree::Init { project: Option<String>, lang: Lang, track: bool, migrate: bool });

    implements!(tree::Initialized: Debug + Send + Sync);
    fields!(tree::Initialized { context: Context, created: Vec<String> });
    let _: fn(&Path, &tree::Init) -> Result<tree::Initialized> = tree::init;
}

fn wait() {
    implements!(wait::Event: Clone + Debug + Send + Serialize + Sync);
    let _ = |value: wait::Event| {
        matches!(
            value,
            wait::Event::Mail(..)
                | wait::Event::Mention(..)
                | wait::Event::Entry(..)
                | wait::Event::Closed(..)
        )
    };
    let _: fn(Message) -> wait::Event = wait::Event::Mail;
    let _: fn(Entry) -> wait::Event = wait::Event::Mention;
    let _: fn(Entry) -> wait::Event = wait::Event::Entry;
    let _: fn(Room) -> wait::Event = wait::Event::Closed;

    implements!(wait::Listener: Debug + Send);
    let _: fn(&Context, Option<&str>) -> Result<wait::Listener> = wait::Listener::start;
    let _: fn(&mut wait::Listener, Duration) -> Result<Vec<wait::Event>> = wait::Listener::next;
    let _: fn(&wait::Listener, &[wait::Event]) = wait::Listener::acknowledge;
    let _: fn(&Context, Option<&str>, Duration) -> Result<Vec<wait::Event>> = wait::wait;
}

fn context() {
    let _: fn(collab::Context) -> Context = |same| same;

    implements!(Context: Clone + Debug + Send + Sync);
    fn open_context(root: impl AsRef<Path>) -> Result<Context> {
        Context::open(root)
    }
    fn discover_context(folder: impl AsRef<Path>) -> Result<Context> {
        Context::discover(folder)
    }
    let _: fn(&Context, AgentId) -> Context = Context::acting_as;
    let _: fn(&Context) -> &Path = Context::root;
    let _: fn(&Context) -> Vec<Warning> = Context::take_warnings;
}

fn landing_and_usage() {
    use collab::model::{CheckResult, Dollars, Quota, Usage};

    fields!(Task { landed: Option<String>, labels: Vec<String>, parent: Option<TaskId> });
    fields!(Task { source: Option<String>, repository: Option<String> });
    fields!(Badge { about: Option<String>, repository: Option<String> });
    fields!(Handoff { check: Option<CheckResult>, dropped_criteria: Vec<String> });
    let _ = [CheckResult::Passed, CheckResult::Failed];

    fields!(Presence { reason: Option<String>, resets_at: Option<Time>, usage: Usage });
    fields!(Usage { model: Option<String>, context_percent: Option<u8>, tokens: Option<u64> });
    fields!(Usage { cost_usd: Option<Dollars>, limits: Option<Vec<Quota>> });
    fields!(Quota { window: String, used_percent: u8, resets_at: Option<String> });
}

fn requests_that_can_grow() {
    let _: fn(String, Status) -> task::Update = task::Update::new;
    fields!(task::Update { id: String, status: Status, note: Option<String>, commit: Option<String> });
    let _: fn(&Context, &task::Update) -> Result<task::Updated> = task::change_status;
    fields!(task::Updated { task: WithBody<Task>, outcome: task::Outcome });
    let _ = [task::Outcome::Moved, task::Outcome::AwaitsHuman];
    let _ = [task::Outcome::Advice, task::Outcome::Asked];
    let _: fn(&Context, &str, Option<&str>) -> Result<WithBody<Task>> = task::reopen;

    let _: fn(String, conflict::Choice) -> conflict::Ruling = conflict::Ruling::new;
    fields!(conflict::Ruling { id: String, choice: conflict::Choice });
    fields!(conflict::Ruling { place: Option<String>, note: Option<String> });
    let _: fn(&Context, &conflict::Ruling) -> Result<WithBody<Conflict>> = conflict::rule;

    let _: fn(String) -> doctor::Convert = doctor::Convert::new;
    fields!(doctor::Convert { encoding: String, paths: Vec<String> });
    let _: fn(&Context, &doctor::Convert) -> Result<Vec<doctor::Finding>> = doctor::convert;

    let _: fn(&Context) -> Result<wait::Changes> = wait::Changes::start;
    let _: fn(&mut wait::Changes, Duration) -> Result<Vec<String>> = wait::Changes::next;
}
