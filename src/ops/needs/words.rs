//! What agents have said to the human: questions, urgent mail, mentions, and why a task is blocked.

use super::{Need, NeedKind};
use crate::{
    format::{inbox::is_task_notice, room::names, task as task_format, text},
    model::{AgentId, Entry, MailStatus, MailType, Message, Result, Status, Task},
    ops::{
        Context, document, inbox, room, roster,
        task::{self, dependencies},
    },
};

const QUOTED_BYTES: usize = 200;

pub(super) fn list(context: &Context, tasks: &[Task], mail: &[Message]) -> Result<Vec<Need>> {
    let mut needs = blocked_tasks(context, tasks)?;
    // A question stays until it is answered, unless there is nobody to answer and it was closed.
    let is_open = |message: &Message| {
        message.to.is_user()
            && (message.status != MailStatus::Done
                || roster::member(context, &message.from).is_ok())
    };
    for question in inbox::unanswered(mail).iter().filter(|message| is_open(message)) {
        needs.push(of_mail(
            NeedKind::Question,
            question,
            format!("collab inbox reply {} TEXT", question.id),
        ));
    }
    for message in mail.iter().filter(|message| is_urgent(message)) {
        needs.push(of_mail(
            NeedKind::Urgent,
            message,
            format!("collab inbox read user {}", message.id),
        ));
    }
    needs.extend(rooms(context)?);
    Ok(needs)
}

fn of_mail(kind: NeedKind, message: &Message, command: String) -> Need {
    let title = format!("{}: {}", message.from, message.title);
    let need = Need::new(kind, &message.id, title, command).about_agent(&message.from);
    Need { task: message.related_task.clone(), ..need }
}

/// Whether this is unread P0 or P1 mail to the human that has no need of its own. Word of a task's
/// move takes the task's priority, and is left out: the task is listed if it needs the human.
fn is_urgent(message: &Message) -> bool {
    let is_about_conflict =
        message.kind == MailType::Task && message.title.starts_with("Conflict C-");
    message.to.is_user()
        && message.status == MailStatus::Unread
        && message.priority.is_urgent()
        && !message.requires_response
        && !is_task_notice(message)
        && !is_about_conflict
}

/// One need for each room in which an unread entry has `@user`. `@all` is for the agents.
fn rooms(context: &Context) -> Result<Vec<Need>> {
    let mut entries = room::mentions(context, &AgentId::user())?;
    entries.retain(|entry| names_the_human(&entry.text));
    let latest = entries.chunk_by(|a, b| a.room == b.room).filter_map(<[_]>::last);
    let need = |entry: &Entry| {
        let title = format!(
            "{} in #{}: {}",
            entry.author,
            entry.room,
            text::line(&entry.text, QUOTED_BYTES)
        );
        let command = format!("collab room read {}", entry.room);
        Need::new(NeedKind::Mention, &entry.room, title, command).about_agent(&entry.author)
    };
    Ok(latest.map(need).collect())
}

fn names_the_human(text: &str) -> bool {
    names(text, &AgentId::user(), &[])
}

/// The BLOCKED tasks that wait for the human. The note on the move decides: one that speaks of the
/// human does, and so does one that names no other agent, unless a dependency explains the wait.
fn blocked_tasks(context: &Context, tasks: &[Task]) -> Result<Vec<Need>> {
    let blocked: Vec<_> = tasks.iter().filter(|task| task.status == Status::Blocked).collect();
    if blocked.is_empty() {
        return Ok(Vec::new());
    }
    let finished = dependencies::finished(tasks);
    let team = roster::active(context)?;
    let mut needs = Vec::new();
    for task in blocked {
        let Ok(Some(opened)) = document::open::<Task>(context, &task.path) else { continue };
        let is_block = |row: &task_format::LogRow| {
            row.transition().is_some_and(|(_, to)| to == Status::Blocked)
        };
        let row = task_format::log(&opened.body).into_iter().find(is_block);
        // The human knows of what they have set aside themselves.
        if row.as_ref().is_some_and(|row| row.by.is_user()) {
            continue;
        }
        let note = row
            .as_ref()
            .and_then(|row| row.text.split_once([':', '：']))
            .map_or("", |(_, note)| note.trim());
        let lower = note.to_lowercase();
        let is_in_word = |c: char| c.is_ascii_alphanumeric() || c == '-' || c == '_';
        let has_word = |word: &str| lower.split(|c| !is_in_word(c)).any(|other| other == word);
        let asks_human =
            names_the_human(note) || ["human", "you", "your"].into_iter().any(has_word);
        let names_agent = team.iter().any(|badge| {
            !task.is_held_by(&badge.agent_id) && has_word(&badge.agent_id.as_str().to_lowercase())
        });
        let waits_for_task = task.depends_on.iter().any(|id| !finished.contains(id));
        if asks_human || !(names_agent || waits_for_task) {
            let next = task::once_unblocked(task);
            let command = format!("collab task update {} {next} --note TEXT", task.id);
            let mut need = Need::of_task(NeedKind::Blocked, task, command);
            if !note.is_empty() {
                need.title += &format!(": {}", text::line(note, QUOTED_BYTES));
            }
            needs.push(need);
        }
    }
    Ok(needs)
}
