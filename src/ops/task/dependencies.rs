//! Which tasks wait for which.

use std::collections::{HashMap, HashSet, VecDeque};

use crate::{
    model::{Error, Result, Status, Task, TaskId},
    ops::Context,
};

/// How many tasks are named at each end of a long cycle.
const CYCLE_ENDS: usize = 5;

/// The full ids of the tasks that `queries` name, each once.
pub(super) fn resolve(context: &Context, queries: &[String]) -> Result<Vec<TaskId>> {
    let mut ids = Vec::new();
    for query in queries {
        let id = super::find(context, query)?.item.id;
        if !ids.contains(&id) {
            ids.push(id);
        }
    }
    Ok(ids)
}

/// Whether a task no longer holds others up. One that has landed counts, so that the team need not
/// wait for the human, and so does a cancelled one, which never will finish.
pub(crate) fn is_met(task: &Task) -> bool {
    task.status.is_final() || task.is_landed()
}

/// The dependencies among `tasks` that are met.
pub(crate) fn finished(tasks: &[Task]) -> HashSet<TaskId> {
    let wanted: HashSet<_> = tasks.iter().flat_map(|task| &task.depends_on).collect();
    let finished = tasks.iter().filter(|task| is_met(task) && wanted.contains(&task.id));
    finished.map(|task| task.id.clone()).collect()
}

pub(crate) fn is_ready(task: &Task, finished: &HashSet<TaskId>) -> bool {
    matches!(task.status, Status::Draft | Status::Assigned)
        && task.depends_on.iter().all(|id| finished.contains(id))
}

/// The dependencies of one task that have not finished, found without listing all tasks.
pub(crate) fn unfinished(context: &Context, task: &Task) -> Vec<String> {
    let finished =
        |id: &&TaskId| super::find(context, id.as_str()).is_ok_and(|task| is_met(&task.item));
    task.depends_on.iter().filter(|id| !finished(id)).map(ToString::to_string).collect()
}

/// Refuses to let `id` depend on `new` if any of those waits for `id`.
pub(super) fn check_acyclic(tasks: &[Task], id: &TaskId, new: &[TaskId]) -> Result<()> {
    let edges: HashMap<_, _> = tasks.iter().map(|task| (&task.id, &task.depends_on)).collect();
    // A search by breadth from the new dependencies, which notes the way to each task that it reaches.
    let mut reached_from: HashMap<&TaskId, &TaskId> = new.iter().map(|next| (next, id)).collect();
    let mut queue: VecDeque<_> = new.iter().collect();
    while let Some(current) = queue.pop_front() {
        for next in edges.get(current).copied().into_iter().flatten() {
            if !reached_from.contains_key(next) {
                reached_from.insert(next, current);
                queue.push_back(next);
            }
        }
    }
    if !reached_from.contains_key(id) {
        return Ok(());
    }
    let mut cycle = vec![id.as_str()];
    let mut step = id;
    while let Some(before) = reached_from.get(step) {
        cycle.push(before.as_str());
        if *before == id {
            break;
        }
        step = before;
    }
    cycle.reverse();
    if cycle.len() > 2 * CYCLE_ENDS {
        cycle.splice(CYCLE_ENDS..cycle.len() - CYCLE_ENDS, ["…"]);
    }
    Err(Error::invalid(format!("that would make a cycle of dependencies: {}", cycle.join(" → ")))
        .with_hint("remove one of these dependencies with `collab task edit ID --depends-on …`"))
}

/// The tasks that lie on a cycle of dependencies, or wait for one.
pub(crate) fn stuck(tasks: &[Task]) -> Vec<&Task> {
    // Takes away each task that waits for nothing, until only those are left that always will.
    let known: HashSet<_> = tasks.iter().map(|task| &task.id).collect();
    let mut waiting: Vec<_> = tasks
        .iter()
        .map(|task| task.depends_on.iter().filter(|id| known.contains(id)).count())
        .collect();
    let mut dependents: HashMap<&TaskId, Vec<usize>> = HashMap::new();
    for (position, task) in tasks.iter().enumerate() {
        task.depends_on.iter().for_each(|id| dependents.entry(id).or_default().push(position));
    }
    let mut free: Vec<_> = tasks
        .iter()
        .zip(&waiting)
        .filter(|(_, count)| **count == 0)
        .map(|(task, _)| task)
        .collect();
    while let Some(task) = free.pop() {
        for position in dependents.remove(&task.id).unwrap_or_default() {
            if let Some(count) = waiting.get_mut(position) {
                *count = count.saturating_sub(1);
                if *count == 0 {
                    free.extend(tasks.get(position));
                }
            }
        }
    }
    tasks.iter().zip(waiting).filter(|(_, count)| *count > 0).map(|(task, _)| task).collect()
}
