//! The tools for tasks.

use super::{
    arguments::{Words, arguments},
    call::{Call, Run, rows},
};
use crate::{
    format::render,
    model::{AgentId, Error, Priority, Result, Status, Task, Time},
    ops::task,
};

fn short(call: &Call, task: &Task) -> String {
    render::task::short(task, call.context.now()).to_string()
}

arguments! {
    struct Create {
        title: String,
        assignee: Option<AgentId>,
        priority: Option<Priority>,
        deadline: Option<Time>,
        description: Option<String>,
        acceptance: Vec<String>,
        depends_on: Words<String>,
    }
}

impl Run for Create {
    fn run(self, call: &Call) -> Result<String> {
        let request = task::Create {
            description: self.description.unwrap_or_default(),
            acceptance: self.acceptance,
            assignee: self.assignee,
            priority: self.priority.unwrap_or_default(),
            deadline: self.deadline,
            depends_on: self.depends_on.0,
            ..task::Create::new(self.title)
        };
        let task = task::create(&call.context, &request)?;
        Ok(short(call, &task))
    }
}

arguments! {
    struct List {
        status: Option<String>,
        assignee: Option<AgentId>,
        priority: Option<Priority>,
        ready: bool,
        task_id: Option<String>,
    }
}

impl Run for List {
    fn run(self, call: &Call) -> Result<String> {
        if let Some(id) = &self.task_id {
            return Ok(task::details(&call.context, id)?.long());
        }
        let statuses = self.status.as_deref().map(Status::all_called).transpose()?;
        let filter = task::Filter {
            status: statuses.unwrap_or_default(),
            assignee: self.assignee,
            priority: self.priority,
            ready: self.ready,
            ..task::Filter::default()
        };
        let listed = task::listed(&call.context, &filter)?;
        let now = call.context.now();
        Ok(rows(&listed.tasks, "No tasks.", |task| listed.short(task, now).to_string()))
    }
}

arguments! {
    struct Update {
        task_id: String,
        status: Status,
        note: Option<String>,
    }
}

impl Run for Update {
    fn run(self, call: &Call) -> Result<String> {
        let request =
            task::Update { note: self.note, ..task::Update::new(self.task_id, self.status) };
        let task::Updated { task, outcome } = task::change_status(&call.context, &request)?;
        let mut text = short(call, &task);
        if outcome == task::Outcome::AwaitsHuman {
            text += "\nYour approval is recorded; the task stays in REVIEW until it is confirmed.";
        }
        Ok(text)
    }
}

arguments! {
    struct Claim {
        task_id: Option<String>,
    }
}

impl Run for Claim {
    fn run(self, call: &Call) -> Result<String> {
        let task = task::claim(&call.context, self.task_id.as_deref(), Some(&call.folder))?;
        Ok(render::task::long(&task, &[]))
    }
}

arguments! {
    struct Edit {
        task_id: String,
        comment: Option<String>,
        assignee: Option<AgentId>,
        check: Words<u64>,
        uncheck: Words<u64>,
    }
}

impl Run for Edit {
    fn run(self, call: &Call) -> Result<String> {
        let context = &call.context;
        let id = &self.task_id;
        // Each change is an operation of its own, so a refusal says which ones came before it.
        let mut made = Vec::new();
        let after = |made: &[&str], mut error: Error| {
            if !made.is_empty() {
                error.message += &format!(" (already saved: {})", made.join(", "));
            }
            error
        };
        let mut changed = None;
        if !self.check.is_empty() || !self.uncheck.is_empty() {
            let request = task::Edit {
                check: positions(&self.check),
                uncheck: positions(&self.uncheck),
                ..task::Edit::default()
            };
            changed = Some(task::edit(context, id, &request)?);
            made.push("the criteria");
        }
        if let Some(assignee) = &self.assignee {
            let assigned = task::assign(context, id, assignee.unless_nobody());
            changed = Some(assigned.map_err(|error| after(&made, error))?);
            made.push("the assignee");
        }
        if let Some(comment) = &self.comment {
            let commented = task::comment(context, id, comment);
            changed = Some(commented.map_err(|error| after(&made, error))?);
        }
        match changed {
            Some(task) => Ok(short(call, &task)),
            None => Err(Error::invalid("there is nothing to change")
                .with_hint("give comment, assignee, check or uncheck")),
        }
    }
}

fn positions(numbers: &[u64]) -> Vec<usize> {
    numbers.iter().map(|number| usize::try_from(*number).unwrap_or(usize::MAX)).collect()
}
