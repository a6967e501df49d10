//! Batches: how far the tasks that were created in one stretch of work have got.

use super::{Context, task};
use crate::{
    format::document::Document,
    model::{
        Batch, BatchStatus, Code, Error, Permission, Progress, Result, Tally, Task, Time,
        check_title, same_id,
    },
    store::Open,
};

/// Every batch, the open ones first, and then the newest first.
fn all(context: &Context) -> Result<Vec<Batch>> {
    let mut batches = context.store().list::<Batch>(Batch::FOLDER)?;
    batches.sort_by_cached_key(|batch| {
        (batch.status, std::cmp::Reverse(batch.created_at.as_ref().and_then(Time::instant)))
    });
    Ok(batches)
}

/// The batch that new tasks join. Machines that were apart may have opened one each.
pub(super) fn open(context: &Context) -> Result<Option<Batch>> {
    Ok(all(context)?.into_iter().next().filter(|batch| batch.status == BatchStatus::Open))
}

/// A task names its batch, so clocks have no say. One that does not, because it was written by hand
/// or on a machine that had not heard of the batch, goes by when it was created.
fn progress(batch: Batch, tasks: &[Task]) -> Progress<Batch> {
    let start = batch.created_at.as_ref().and_then(Time::instant);
    let end = match batch.status {
        BatchStatus::Open => Some(chrono::DateTime::<chrono::Utc>::MAX_UTC),
        BatchStatus::Closed => batch.closed_at.as_ref().and_then(Time::end),
    };
    let belongs = |task: &&Task| match (&task.batch, &task.created_at, start.zip(end)) {
        (Some(id), ..) => same_id(id, &batch.id),
        (None, Some(created), Some((start, end))) => {
            created.end().is_some_and(|at| at > start)
                && created.instant().is_some_and(|at| at < end)
        }
        _ => false,
    };
    Progress { tally: Tally::of(tasks.iter().filter(belongs)), item: batch }
}

/// The open batch, counted among `tasks` and the pruned ones.
pub(crate) fn current(context: &Context, tasks: &[Task]) -> Result<Option<Progress<Batch>>> {
    Ok(open(context)?.map(|batch| progress(batch, &task::with_pruned(context, tasks.to_vec()))))
}

/// Opens a batch, named after the day unless it has a `title`. Takes L3.
pub fn start(context: &Context, title: Option<&str>) -> Result<Progress<Batch>> {
    let actor = context.allowed(Permission::AssignTasks)?;
    let day = context.now().format("%Y-%m-%d").to_string();
    let title = check_title(title.unwrap_or(&day))?;
    context.store().write(&actor.id, |tx| {
        if let Some(Batch { id, title, .. }) = open(context)? {
            return Err(Error::new(Code::Exists, format!("batch {id} is still open: {title}"))
                .with_hint("first run `collab batch close`"));
        }
        let id = context.store().fresh_id(Batch::FOLDER, Batch::KIND.prefix)?;
        let mut document = Document::new(&format!("\n# {title}\n"));
        document.set(Batch::ID, id.as_str());
        document.set(Batch::TITLE, title);
        document.set(Batch::STATUS, BatchStatus::Open.as_str());
        document.set(Batch::CREATED_BY, actor.id.as_str());
        document.set(Batch::CREATED_AT, context.timestamp());
        let path = Batch::KIND.titled_path(&id, title);
        Ok(progress(Open::new(&path, document)?.save(tx)?.item, &[]))
    })
}

/// The batch with this id, or else the open one, or else the last; `None` if there never was one.
pub fn status(context: &Context, id: Option<&str>) -> Result<Option<Progress<Batch>>> {
    context.may_read()?;
    let batch = match id {
        Some(id) => Some(context.store().find(Batch::FOLDER, id)?.item),
        None => all(context)?.into_iter().next(),
    };
    batch.map(|batch| Ok(progress(batch, &task::all_with_pruned(context)?))).transpose()
}

/// Every batch, the open one first, and then the newest first.
pub fn list(context: &Context) -> Result<Vec<Progress<Batch>>> {
    context.may_read()?;
    let tasks = task::all_with_pruned(context)?;
    Ok(all(context)?.into_iter().map(|batch| progress(batch, &tasks)).collect())
}

/// Closes the batch with this id, or the open one. Its tasks go on counting towards it. Takes L3.
pub fn close(context: &Context, id: Option<&str>) -> Result<Progress<Batch>> {
    let actor = context.allowed(Permission::AssignTasks)?;
    let closed = context.store().write(&actor.id, |tx| {
        let current = open(context)?.map(|batch| batch.path);
        let query = id.or(current.as_deref()).ok_or_else(|| {
            Error::new(Code::NotFound, "no batch is open").with_hint("see `collab batch list`")
        })?;
        let mut batch = tx.find::<Batch>(Batch::FOLDER, query)?;
        if batch.item.status == BatchStatus::Closed {
            let message = format!("batch {} is closed already", batch.item.id);
            return Err(Error::new(Code::InvalidTransition, message)
                .with_hint("open another with `collab batch start`"));
        }
        batch.document.set(Batch::STATUS, BatchStatus::Closed.as_str());
        batch.document.set(Batch::CLOSED_AT, context.timestamp());
        batch.save(tx)
    })?;
    Ok(progress(closed.item, &task::all_with_pruned(context)?))
}
