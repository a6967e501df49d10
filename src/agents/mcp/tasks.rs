//! The tools for tasks.

use super::{Arguments, catalog::rows};
use crate::{
    model::{AgentId, Result, Task},
    ops::{Context, task},
};

pub(super) fn line(task: &Task) -> String {
    let assignee = task.assignee.as_ref().map_or("-", AgentId::as_str);
    format!("{} {} {} {assignee}: {}", task.id, task.priority, task.status, task.title)
}

pub(super) fn create(context: &Context, arguments: &Arguments) -> Result<String> {
    let request = task::Create {
        description: arguments.text("description")?,
        acceptance: arguments.list("acceptance")?,
        assignee: arguments.parsed("assignee")?,
        priority: arguments.parsed("priority")?.unwrap_or_default(),
        deadline: arguments.parsed("deadline")?,
        depends_on: arguments.list("depends_on")?,
        ..task::Create::new(arguments.text("title")?)
    };
    task::create(context, &request).map(|task| line(&task))
}

pub(super) fn list(context: &Context, arguments: &Arguments) -> Result<String> {
    if let Some(id) = arguments.optional("task_id")? {
        return task::show(context, &id)
            .map(|task| format!("{}\n{}", line(&task), task.body.trim()));
    }
    let filter = task::Filter {
        status: arguments.parsed("status")?.into_iter().collect(),
        assignee: arguments.parsed("assignee")?,
        priority: arguments.parsed("priority")?,
        ready: arguments.flag("ready")?,
        ..task::Filter::default()
    };
    let mut tasks = task::list(context, &filter)?;
    tasks.sort_by_key(|task| task.status.is_final());
    Ok(rows(&tasks, "No tasks.", line))
}

pub(super) fn update(context: &Context, arguments: &Arguments) -> Result<String> {
    let (status, note) = (arguments.required("status")?, arguments.optional("note")?);
    let task = task::update(context, &arguments.text("task_id")?, status, note.as_deref())?;
    let gate = if task.status == status {
        ""
    } else {
        "\nYour approval is recorded; the task stays in REVIEW until it is confirmed."
    };
    Ok(line(&task) + gate)
}
