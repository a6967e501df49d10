//! Several open batches, and tasks in a batch that does not exist.

use super::{Findings, Problem};
use crate::{
    model::{Batch, BatchStatus, Result, Task, same_id},
    ops::Context,
};

pub(super) fn check(context: &Context, tasks: &[Task], findings: &mut Findings) -> Result<()> {
    let batches = context.store().scan::<Batch>(Batch::FOLDER)?.items;
    let open: Vec<_> = batches.iter().filter(|batch| batch.status == BatchStatus::Open).collect();
    if open.len() > 1 {
        for Batch { id, path, .. } in open {
            let message = format!("is not the only open batch; `collab batch close {id}` ends it");
            findings.add(Problem::BrokenRule, path, message);
        }
    }
    for task in tasks {
        if let Some(id) = &task.batch
            && !batches.iter().any(|batch| same_id(&batch.id, id))
        {
            let message = format!("belongs to {id}, which does not exist");
            findings.add(Problem::DanglingReference, &task.path, message);
        }
    }
    Ok(())
}
