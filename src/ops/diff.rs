//! The changes that a handoff asks to have reviewed, and those that wait to be accepted.

use serde::Serialize;

use super::{
    Context,
    accept::Plan,
    branch,
    check::Control,
    handoff::{self, Changes},
    land::Branches,
    transfer,
};
use crate::model::{Code, Error, Handoff, Result, TaskId};

/// One task's changes.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Diff {
    pub task: TaskId,
    pub handoff: String,
    pub commit: String,
    pub base: Option<String>,
    pub files: Vec<String>,
    /// A unified diff.
    pub patch: String,
}

/// The changes of a handoff, or of a task's last: from this clone if it has the commit, and else
/// from the patch that was attached for other devices.
pub(crate) fn show(context: &Context, id: &str, control: &Control) -> Result<Diff> {
    context.may_read()?;
    let handoff = handoff::find::<Handoff>(context, id)?.item;
    let commit = handoff.commit_id()?;
    let patch = match (from_clone(context, &handoff), &handoff.patch) {
        (Ok(patch), _) => patch,
        (Err(_), Some(attached)) => transfer::read(context, attached, control)?,
        (Err(error), None) => return Err(error),
    };
    if !handoff.uncommitted.is_empty() {
        let files = handoff.uncommitted.join(", ");
        context.warn(format!("these were not committed, and are not shown: {files}"));
    }
    handoff::seen::note(context, &handoff);
    Ok(Diff {
        commit: commit.to_owned(),
        patch: String::from_utf8_lossy(&patch).into_owned(),
        task: handoff.task,
        handoff: handoff.id,
        base: handoff.base,
        files: handoff.files,
    })
}

/// What the target would gain by `plan`, as a unified diff.
pub(crate) fn to_accept(context: &Context, plan: &Plan) -> Result<String> {
    let repository = &branch::repository(context)?;
    let target = Branches::read(context, repository)?.target_commit;
    let base = repository.merge_base(&target, &plan.commit)?.unwrap_or(target);
    let changes = Changes { repository, base: Some(&base), commit: &plan.commit, commits: &[] };
    Ok(String::from_utf8_lossy(&changes.patch()?).into_owned())
}

fn from_clone(context: &Context, handoff: &Handoff) -> Result<Vec<u8>> {
    let repository = &branch::repository(&super::repository::of_task(context, &handoff.task)?)?;
    let Some(commit) = repository.resolve(handoff.commit_id()?)? else {
        let message = handoff::absence(repository.folder(), handoff).unwrap_or_default();
        return Err(Error::new(Code::NotFound, message));
    };
    let base = handoff.base.as_ref().map(|base| repository.commit(base)).transpose()?;
    Changes { repository, base: base.as_deref(), commit: &commit, commits: &handoff.commits }
        .patch()
}
