//! Handoffs to, and approvals by, someone who may not review the task.

use std::collections::HashMap;

use super::{Findings, Problem};
use crate::{
    model::{Permission, Result, Status, Task, Verdict},
    ops::{Context, handoff::Round, task::approval},
};

/// Only work that is in REVIEW now is judged, since roles and assignees change.
pub(super) fn check(context: &Context, tasks: &[Task], findings: &mut Findings) -> Result<()> {
    let in_review = tasks.iter().filter(|task| task.status == Status::Review);
    let in_review: HashMap<_, _> = in_review.map(|task| (&task.id, task)).collect();
    for (id, round) in Round::all(context, |id| in_review.contains_key(id))? {
        let Some(task) = in_review.get(&id) else { continue };
        let approvals = round.reviews.iter().filter(|review| review.verdict == Verdict::Approved);
        let approvers = approvals.map(|review| (&review.path, &review.reviewer));
        let asked = round.handoff().map(|handoff| (&handoff.path, &handoff.to));
        for (path, reviewer) in approvers.chain(asked) {
            findings.check_able(context, path, reviewer, Permission::SubmitReview);
            if let Err(refusal) = approval::check_not_own(task, reviewer) {
                findings.add(Problem::BrokenRule, path, refusal.message);
            }
        }
    }
    Ok(())
}
