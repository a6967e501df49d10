//! Closing the notices that their task has overtaken, so that they bury no other mail.
//!
//! A notice is known by its title, `WORD TASK: title`, which older versions wrote too. Mail that
//! someone wrote about a task, and a notice that waits for a reply, are never closed here.

use std::collections::HashMap;

use crate::{
    format::inbox::folder_of,
    model::{AgentId, MailStatus, Message, Result, Status, Task, TaskId, file_name},
    ops::{Context, inbox},
    store::Tx,
};

/// How much of a task's id is sure to be in the file name of a notice, after its word.
const ID_CHARS: usize = 16;

/// The word that the title of a notice starts with; `None` for other mail.
pub(super) fn word_of(message: &Message) -> Option<&str> {
    let task = message.related_task.as_ref()?;
    let (word, _) = message.title.split_once(&format!(" {task}: "))?;
    Some(word)
}

fn is_outdated(message: &Message, task: &Task) -> bool {
    if message.requires_response || message.related_task.as_ref() != Some(&task.id) {
        return false;
    }
    let status = task.status;
    let is_started = matches!(status, Status::InProgress | Status::Review) || status.is_final();
    match word_of(message).unwrap_or_default() {
        super::offer::WORD => !super::offer::is_unclaimed(task),
        "Assigned" => is_started || !task.is_held_by(&message.to),
        "Unblocked" => is_started,
        "Review" | "Confirm" => status != Status::Review,
        "Blocked" => status != Status::Blocked,
        "Rework" | "Continue" => status == Status::Review || status.is_final(),
        "Approved" | "Comment on" | "Reopened" | "Withdrawn" => status.is_final(),
        "Done" | "Cancelled" => !status.is_final(),
        // "Reassigned" stays until it is read, since its reader may still be working on the task.
        _ => false,
    }
}

/// Closes, in every inbox, the unread notices that `task` as it now stands has overtaken.
pub(crate) fn close_for(context: &Context, tx: &mut Tx, task: &Task) -> Result<()> {
    // Going by file names spares reading years of other mail.
    let name = file_name("", task.id.as_str(), ID_CHARS);
    let id_in_name = name.trim_end_matches(".md");
    for agent in inbox::folders(context) {
        let folder = folder_of(&agent);
        for name in context.store().names(&folder).iter().filter(|name| name.contains(id_in_name)) {
            // A broken message is reported where mail is listed, and must not stop the task.
            let Ok(Some(message)) = tx.open::<Message>(&format!("{folder}/{name}")) else {
                continue;
            };
            if message.item.status == MailStatus::Unread && is_outdated(&message.item, task) {
                inbox::advance(context, tx, message, MailStatus::Done)?;
            }
        }
    }
    Ok(())
}

/// The unread mail of `agent`, after closing the notices that were overtaken without a command of
/// this version: by a direct edit, or on a device that had not yet got the notice.
pub(crate) fn unread_and_current(context: &Context, agent: &AgentId) -> Result<Vec<Message>> {
    let mut tasks: HashMap<TaskId, Option<Task>> = HashMap::new();
    let mut is_overtaken = |message: &Message| {
        let (Some(id), Some(_)) = (&message.related_task, word_of(message)) else { return false };
        let task = tasks
            .entry(id.clone())
            .or_insert_with(|| super::find(context, id.as_str()).ok().map(|task| task.item));
        // Sync may bring a notice before the change that it tells of, so only a finished task is
        // sure to be ahead of it. What was sent on finishing, such as an approval's nits, stays.
        task.as_ref().is_some_and(|task| {
            task.status.is_final()
                && word_of(message) != Some("Approved")
                && is_outdated(message, task)
        })
    };
    let (overtaken, current): (Vec<_>, Vec<_>) =
        inbox::unread(context, agent)?.into_iter().partition(|message| is_overtaken(message));
    if let Err(error) = inbox::advance_all(context, agent, &overtaken, MailStatus::Done) {
        context.warn(format!("notices of finished tasks could not be closed: {error}"));
    }
    Ok(current)
}
