//! Projects whose owner cannot act, and tasks in a project that does not exist.

use super::{Findings, Problem};
use crate::{
    model::{Permission, Project, ProjectStatus, Result, Task},
    ops::Context,
};

pub(super) fn check(context: &Context, tasks: &[Task], findings: &mut Findings) -> Result<()> {
    let projects = context.store().scan::<Project>(Project::FOLDER)?.items;
    for project in projects.iter().filter(|project| project.status == ProjectStatus::Active) {
        findings.check_able(context, &project.path, &project.owner, Permission::WriteOwnTasks);
    }
    for task in tasks {
        if let Some(name) = &task.project
            && !projects.iter().any(|project| project.includes(task))
        {
            let message = format!("belongs to {name}, which does not exist");
            findings.add(Problem::DanglingReference, &task.path, message);
        }
    }
    Ok(())
}
