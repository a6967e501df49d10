//! Where the project's checkout stood when work on a task began. What it held then is not the task's.

use chrono::{DateTime, Utc};

use crate::{
    format::{task as task_file, text},
    git::{Repository, checkout_around},
    model::{Status, Task, TaskId, Time},
    ops::Context,
    store::Open,
};

/// What is known of the beginning of a task.
pub(super) struct Start {
    /// HEAD of the project's checkout, if the task was started by a command on this machine.
    pub commit: Option<String>,
    /// From the progress log, which counts whole seconds.
    pub time: Option<DateTime<Utc>>,
}

fn name_of(task: &TaskId) -> String {
    format!("starts/{}", text::serial_of(&[task.as_str()]))
}

/// Notes the first start of a task. Should that fail, a handoff goes by the time in the task's log.
pub(crate) fn note(context: &Context, task: &TaskId) {
    let project = context.project_root();
    let local = context.store().local();
    if checkout_around(&project).is_none() || local.stat(&name_of(task)).is_some() {
        return;
    }
    if let Ok(Some(head)) = Repository::at(project).resolve("HEAD") {
        let _ = local.write_json(&name_of(task), &head);
    }
}

/// Forgets the start of a task that is over, or is to be started afresh.
pub(crate) fn forget(context: &Context, task: &TaskId) {
    let _ = context.store().local().remove(&name_of(task));
}

pub(super) fn of(context: &Context, task: &Open<Task>) -> Start {
    let log = task_file::log(task.document.body());
    let starts = log.iter().filter(|row| matches!(row.transition(), Some((_, Status::InProgress))));
    Start {
        commit: context.store().local().read_json(&name_of(&task.item.id)),
        time: starts.filter_map(|row| Time::new(&row.at).instant()).min(),
    }
}
