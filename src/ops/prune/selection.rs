//! What is finished, and old enough to go.

use std::collections::HashSet;

use chrono::{DateTime, Utc};

use crate::{
    model::{
        AgentId, Entity, Handoff, MailStatus, MailType, Message, Result, Review, Task, TaskId, Time,
    },
    ops::{Context, handoff::Step, inbox},
};

/// The paths of what can be pruned, in the order in which it goes. So a prune that is cut short
/// never leaves a question without its answer.
pub(super) fn select(context: &Context, before: DateTime<Utc>) -> Result<Vec<String>> {
    let is_old = |path: &str, times: &[&Option<Time>]| {
        let stated = times.iter().filter_map(|time| time.as_ref()?.instant()).max();
        let edited = || Some(context.store().stat(path)?.modified().into());
        stated.or_else(edited).is_some_and(|at| at <= before)
    };
    let listing = context.store().scan::<Task>(Task::FOLDER)?;
    let (closed, open): (Vec<_>, Vec<_>) =
        listing.items.iter().partition(|task| task.status.is_final());
    // What an open task leans on stays, so that an agent with only file tools, or an older collab,
    // still finds it. Of two files with one id, somebody has yet to say which is the task.
    let mut needed: HashSet<_> =
        open.iter().flat_map(|t| t.depends_on.iter().chain(&t.parent)).collect();
    needed.extend(listing.duplicates().into_iter().map(|(task, _)| &task.id));
    let (going, staying): (Vec<&Task>, Vec<_>) = closed.into_iter().partition(|task| {
        !needed.contains(&task.id) && is_old(&task.path, &[&task.created_at, &task.last_updated_at])
    });

    let earlier = context.store().pruned::<Task>(Task::FOLDER, |_, _| true);
    let mut gone: HashSet<_> = earlier.iter().map(|pruned| &pruned.item.id).collect();
    gone.extend(going.iter().map(|task| &task.id));
    for task in staying.iter().chain(&open) {
        gone.remove(&task.id);
    }
    let open: HashSet<_> = open.iter().map(|task| &task.id).collect();

    let mut paths = mail(context, &open, is_old)?;
    paths.extend(going.iter().map(|task| task.path.clone()));
    paths.extend(steps::<Handoff>(context, &gone)?);
    paths.extend(steps::<Review>(context, &gone)?);
    Ok(paths)
}

/// Handoffs and reviews go with their task.
fn steps<S: Step>(context: &Context, gone: &HashSet<&TaskId>) -> Result<Vec<String>> {
    let steps = context.store().scan::<S>(S::KIND.folder)?.items;
    Ok(steps.iter().filter(|s| gone.contains(s.task())).map(|s| s.path().to_owned()).collect())
}

/// Mail that was read, waits for no answer and is about no open task; questions first.
fn mail(
    context: &Context,
    open: &HashSet<&TaskId>,
    is_old: impl Fn(&str, &[&Option<Time>]) -> bool,
) -> Result<Vec<String>> {
    let all = inbox::everything(context)?;
    let waiting = inbox::unanswered(&all);
    let waiting: HashSet<_> = waiting.iter().map(Entity::path).collect();
    let (mut going, mut staying): (Vec<&Message>, Vec<_>) = all.iter().partition(|message| {
        // Only its file keeps such a letter from being written again (`inbox::post_once`).
        let is_posted_once = message.from == AgentId::system() && message.created_at.is_none();
        message.status != MailStatus::Unread
            && !is_posted_once
            && !waiting.contains(message.path())
            && message.related_task.as_ref().is_none_or(|task| !open.contains(task))
            && is_old(&message.path, &[&message.created_at, &message.read_at, &message.done_at])
    });
    // A question that stays would count as open without its answer, which may be a question too.
    while !staying.is_empty() {
        staying.retain(|message| message.requires_response);
        let ids: HashSet<_> = staying.iter().map(|question| &question.id).collect();
        let pairs: HashSet<_> = staying.iter().map(|q| (&q.to, &q.from)).collect();
        let answers = |message: &mut &Message| match &message.reply_to {
            Some(id) => ids.contains(id),
            None => {
                message.kind == MailType::Response && pairs.contains(&(&message.from, &message.to))
            }
        };
        staying = going.extract_if(.., answers).collect();
    }
    going.sort_by_cached_key(|m| {
        (!m.requires_response, m.created_at.as_ref().and_then(Time::instant))
    });
    Ok(going.into_iter().map(|message| message.path.clone()).collect())
}
