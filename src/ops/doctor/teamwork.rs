//! What is amiss in claims, handoffs, reviews, rooms, batches and projects.

use std::collections::HashMap;

use super::{Findings, Problem};
use crate::{
    format::{batch, claim as claim_file, handoff, project, review, room},
    model::{
        AgentId, Batch, BatchStatus, Claim, Handoff, Permission, Project, ProjectStatus, Result,
        Review, Room, Status, Task, TaskId, Verdict, same_id,
    },
    ops::{Context, claim, handoff::Round, roster},
};

impl Findings {
    pub(super) fn teamwork(&mut self, context: &Context, tasks: &[Task]) -> Result<()> {
        let by_id: HashMap<_, _> = tasks.iter().map(|task| (&task.id, task)).collect();
        let claims = self.scan::<Claim>(context, claim_file::FOLDER)?;
        let handoffs = self.scan::<Handoff>(context, handoff::FOLDER)?;
        let reviews = self.scan::<Review>(context, review::FOLDER)?;
        let rooms = self.scan::<Room>(context, room::FOLDER)?;
        let references = (claims.iter().filter_map(|c| Some((&c.path, c.task.as_ref()?))))
            .chain(rooms.iter().filter_map(|room| Some((&room.path, room.task.as_ref()?))))
            .chain(handoffs.iter().map(|handoff| (&handoff.path, &handoff.task)))
            .chain(reviews.iter().map(|review| (&review.path, &review.task)));
        for (path, id) in references.filter(|(_, id)| !by_id.contains_key(id)) {
            let message = format!("is about {id}, which does not exist");
            self.add(Problem::DanglingReference, path, message, false);
        }
        for claim in &claims {
            self.holder(context, &claim.path, &claim.agent, Permission::ClaimFiles);
            for fault in claim::faults(claim) {
                self.add(Problem::Broken, &claim.path, fault.message, false);
            }
        }
        let ledger = claim::Ledger::of(context, claims, Some(tasks));
        for (path, breach) in claim::breaches(context, &ledger) {
            self.add(Problem::BrokenRule, &path, breach, false);
        }
        self.rounds(context, &by_id)?;
        self.groups(context, tasks)
    }

    /// Notes the file at `path` if it gives `agent` a job that its badge does not allow.
    fn holder(&mut self, context: &Context, path: &str, agent: &AgentId, job: Permission) {
        if let Err(refusal) = roster::able(context, agent, job) {
            let known = roster::member(context, agent).is_ok();
            let kind = if known { Problem::BrokenRule } else { Problem::UnknownAgent };
            self.add(kind, path, refusal.message, false);
        }
    }

    /// Only work that is in REVIEW now is judged, since roles and assignees change.
    fn rounds(&mut self, context: &Context, tasks: &HashMap<&TaskId, &Task>) -> Result<()> {
        let in_review = |id: &TaskId| tasks.get(id).filter(|task| task.status == Status::Review);
        for (id, round) in Round::all(context, |id| in_review(id).is_some())? {
            let Some(task) = in_review(&id) else { continue };
            let asked = round.handoff().map(|handoff| (&handoff.path, &handoff.to));
            let given = round.reviews.iter().filter(|review| review.verdict == Verdict::Approved);
            for (path, reviewer) in given.map(|r| (&r.path, &r.reviewer)).chain(asked) {
                self.holder(context, path, reviewer, Permission::SubmitReview);
                if task.is_held_by(reviewer) && !reviewer.is_user() {
                    let message = format!("{reviewer} cannot review its own task {id}");
                    self.add(Problem::BrokenRule, path, message, false);
                }
            }
        }
        Ok(())
    }

    fn groups(&mut self, context: &Context, tasks: &[Task]) -> Result<()> {
        let batches = self.scan::<Batch>(context, batch::FOLDER)?;
        let open: Vec<_> = batches.iter().filter(|b| b.status == BatchStatus::Open).collect();
        for Batch { id, path, .. } in open.iter().filter(|_| open.len() > 1) {
            let message = format!("is not the only open batch; `collab batch close {id}` ends it");
            self.add(Problem::BrokenRule, path, message, false);
        }
        let projects = self.scan::<Project>(context, project::FOLDER)?;
        for project in projects.iter().filter(|project| project.status == ProjectStatus::Active) {
            self.holder(context, &project.path, &project.owner, Permission::WriteOwnTasks);
        }
        for task in tasks {
            let batch = task.batch.iter().filter(|id| !batches.iter().any(|b| same_id(&b.id, id)));
            let project =
                task.project.iter().filter(|_| !projects.iter().any(|p| p.includes(task)));
            for name in batch.chain(project) {
                let message = format!("belongs to {name}, which does not exist");
                self.add(Problem::DanglingReference, &task.path, message, false);
            }
        }
        Ok(())
    }
}
