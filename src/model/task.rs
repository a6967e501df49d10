//! Tasks.

use chrono::{DateTime, Utc};

use super::{
    AgentId, Fault, Fields, Key, Permission, Priority, Status, TaskId, Time, entity,
    read::{self, or},
    same_word,
};

entity! {
    /// A piece of work, in `tasks/`.
    pub struct Task, known by id {
        /// Its id, such as `T-3fa85f64`.
        pub id: TaskId = ID("id") as Name => read_id,
        /// What is to be done, in one line.
        pub title: String = TITLE("title") as Prose => read_title,
        /// Where it stands in the state machine.
        pub status: Status = STATUS("status" | "state" | "状态") as Status => read_status,
        /// How urgent it is.
        pub priority: Priority = PRIORITY("priority" | "prio" | "优先级") as Priority => or(Priority::P3),
        /// The agent that does it.
        pub assignee: Option<AgentId> =
            ASSIGNEE("assignee" | "assigned_to" | "assignees" | "owner" | "responsible" | "负责人"),
        /// Who has the last word. With `user`, the human confirms an agent's approval.
        pub reviewer: AgentId = REVIEWER("reviewer") => or(AgentId::user()),
        /// Who created it.
        pub created_by: Option<AgentId> = CREATED_BY("created_by"),
        /// When it was created.
        pub created_at: Option<Time> = CREATED_AT("created_at" | "created_date" | "created"),
        /// When a command last changed it.
        pub last_updated_at: Option<Time> =
            LAST_UPDATED_AT("last_updated_at" | "updated_at" | "updated_date"),
        /// When it is due.
        pub deadline: Option<Time> =
            DEADLINE("deadline" | "due" | "due_date" | "due_at" | "due_by" | "截止日期") as Time,
        /// The tasks that must finish first.
        pub depends_on: Vec<TaskId> = DEPENDS_ON(
            "depends_on" | "dependencies" | "deps" | "depends" | "blocked_by" | "blocked_on" | "依赖"
        ) => read_dependencies,
        /// Who has approved it since it entered REVIEW.
        pub approvals: Vec<AgentId> = APPROVALS("approvals"),
        /// The id of the batch that was open when it was created.
        pub batch: Option<String> = BATCH("batch"),
        /// The id or name of its project.
        pub project: Option<String> = PROJECT("project") as Prose,
        /// The addresses of its pull requests.
        pub pull_requests: Vec<String> = PULL_REQUESTS("pull_requests"),
        /// The commit of the team branch with which its work landed.
        pub landed: Option<String> = LANDED("landed"),
        /// How far a request to land it from another device has got.
        #[serde(skip)]
        pub(crate) landing: Option<String> = LANDING("landing"),
        /// The commit that `approvals` were given for.
        #[serde(skip)]
        pub(crate) approved_commit: Option<String> = APPROVED_COMMIT("approved_commit"),
        /// Words to group and find it by.
        pub labels: Vec<String> = LABELS("labels" | "tags"),
        /// The larger task that it is a part of.
        pub parent: Option<TaskId> = PARENT("parent" | "parent_id" | "parent_task_id"),
        /// Where it was imported from, such as `beads:bd-a1b2`.
        pub source: Option<String> = SOURCE("source"),
        /// The joined repository that its work is in; `None` for the one that holds the tree.
        pub repository: Option<String> = REPOSITORY("repository"),
    }
    other keys {
        /// The `contextId` that an A2A client created it with.
        A2A_CONTEXT("a2a_context") as Name,
        /// Written by the Node `collab-cli`.
        RELATED_INBOX("related_inbox") as List,
    }
    kind {
        noun: "task",
        list_command: "collab task list",
        folder: "tasks",
        prefix: "T-",
        to_write: Permission::WriteOwnTasks,
        searched: true,
        example: Some("status: DRAFT"),
    }
}

fn read_id(fields: &Fields, key: Key) -> Result<TaskId, Fault> {
    Ok(TaskId::written(&read::id(fields, key)?))
}

/// The key, or else the first heading without the `ID:` that it usually starts with, or else the id.
fn read_title(fields: &Fields, key: Key) -> Result<String, Fault> {
    if let Some(title) = fields.text(key) {
        return Ok(title.to_owned());
    }
    let id = read::id(fields, Task::ID)?;
    let Some(heading) = fields.heading() else { return Ok(id) };
    let after_id = heading.strip_prefix(&id).and_then(|rest| rest.strip_prefix([':', '：']));
    Ok(after_id.unwrap_or(heading).trim().to_owned())
}

fn read_status(fields: &Fields, key: Key) -> Result<Status, Fault> {
    let unstarted = match fields.token(Task::ASSIGNEE) {
        Some(_) => Status::Assigned,
        None => Status::Draft,
    };
    let Some(word) = fields.token(key) else { return Ok(unstarted) };
    Ok(match fields.get(key) {
        // Everyday words such as `open` say that work has not begun, and not that nobody has it.
        Ok(Some(Status::Draft)) if !same_word(word, "draft") && word != "草稿" => unstarted,
        Ok(status) => status.unwrap_or(unstarted),
        // The word may mean anything, so the task is neither handed out nor taken as finished.
        Err(Fault { line, cause }) => {
            fields.warn(Fault::new(line, format!("{cause}. Until then it counts as BLOCKED")));
            Status::Blocked
        }
    })
}

/// Keys that may mean something else, such as `requires: docker`, are not read as dependencies. One
/// that names a task gets a warning, since the order would otherwise be lost without a word.
fn read_dependencies(fields: &Fields, key: Key) -> Result<Vec<TaskId>, Fault> {
    let dependencies: Vec<TaskId> = read::optional(fields, key)?;
    for name in ["requires", "prerequisites", "after", "needs", "waits_for"] {
        let doubtful = Key { name, aliases: &[], ..key };
        let is_lost = |id: &str| {
            id.starts_with(Task::KIND.prefix) && !dependencies.contains(&TaskId::written(id))
        };
        if fields.items(doubtful).into_iter().any(is_lost) {
            fields.warn(fields.fault(doubtful, format!("is ignored; did you mean {}?", key.name)));
        }
    }
    Ok(dependencies)
}

impl Task {
    /// Whether `agent` is the assignee.
    pub fn is_held_by(&self, agent: &AgentId) -> bool {
        self.assignee.as_ref() == Some(agent)
    }

    /// Whether its work has landed, and it waits only to be accepted.
    pub(crate) fn is_landed(&self) -> bool {
        self.status == Status::Review && self.landed.is_some()
    }

    /// Whether it is unfinished after its deadline.
    pub(crate) fn is_overdue(&self, now: DateTime<Utc>) -> bool {
        !self.status.is_final()
            && self.deadline.as_ref().and_then(Time::end).is_some_and(|end| end < now)
    }
}
