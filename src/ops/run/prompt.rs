//! What an agent is told at the start of a turn. It starts afresh each time, so this is all it knows.

use std::collections::HashSet;

use crate::{
    format::{inbox::text_of, render, task::criteria},
    model::{AgentId, Handoff, MailType, Message, Result, Task, TopicFile, WithBody},
    ops::{
        Context,
        config::{self, setting},
        handoff, inbox,
    },
};

const TASK_BYTES: usize = 16_000;
const PART_BYTES: usize = 6000;
const PATCH_BYTES: usize = 24_000;
const MEMORY_LINES: usize = 10;

/// Adds a section, unless it is empty. A long one loses its middle, since a log ends with its point.
fn section(prompt: &mut String, heading: &str, text: &str, bytes: usize) {
    let text = text.trim();
    if text.is_empty() {
        return;
    }
    *prompt += &format!("\n# {heading}\n");
    if text.len() > bytes {
        let (start, _) = text.split_at(text.floor_char_boundary(bytes / 2));
        let (_, end) = text.split_at(text.ceil_char_boundary(text.len() - bytes / 2));
        *prompt += &format!("{start}\n[…]\n{end}\n");
    } else {
        *prompt += &format!("{text}\n");
    }
}

fn task_text(task: &WithBody<Task>) -> String {
    render::task::long(task, &[])
}

/// Adds the parts of a larger task that are in its worktree already, and what follows from that.
fn parts(context: &Context, prompt: &mut String, task: &Task, advice: &str) -> Result<()> {
    let parts = super::moves::finished_parts(context, task)?;
    let list: String =
        parts.iter().map(|part| format!("- {}: {}\n", part.id, part.title)).collect();
    if !list.is_empty() {
        section(prompt, "Its parts, which are done", &(list + advice), PART_BYTES);
    }
    Ok(())
}

/// `conflicts` are the files that merging the team branch has left with markers.
pub(crate) fn work(
    context: &Context,
    task: &WithBody<Task>,
    agent: &AgentId,
    conflicts: &[String],
) -> Result<String> {
    let id = &task.id;
    let mut prompt = format!(
        "[collab] You are {agent}. Do the task {id}, in this git worktree, which is yours alone and may hold earlier work on it.\n\
         Nobody is watching. When you end your turn, your changes are committed, checked and reviewed, so do not commit, hand off or take other tasks. \
         End with a few lines on what you did, for the reviewer.\n\
         If only the human can decide something, ask, then end your turn:\n  \
         collab inbox send --to user --type question --task {id} --title QUESTION\n"
    );
    if let Some(check) = config::text(context, setting::CHECK)? {
        prompt += &format!("This must pass: {check}\n");
    }
    if criteria(&task.body).iter().any(|criterion| !criterion.checked) {
        prompt += &format!("Tick each criterion that you meet: collab task edit {id} --check N\n");
    }
    section(&mut prompt, "The task", &task_text(task), TASK_BYTES);
    if !conflicts.is_empty() {
        let files = conflicts.join("\n");
        let text = format!(
            "The team branch was merged in, and these files conflict. Edit them to keep what both sides meant, and remove the markers:\n{files}"
        );
        section(&mut prompt, "Conflicts to resolve", &text, PART_BYTES);
    }
    let advice =
        "Add only what the task still lacks. If that is nothing, change nothing and say so.";
    parts(context, &mut prompt, task, advice)?;
    for message in said_about(context, task)? {
        let heading = format!("From {}: {}", message.from, message.title);
        section(&mut prompt, &heading, text_of(&message.body), PART_BYTES);
    }
    let mut built_on = String::new();
    for dependency in &task.depends_on {
        if let Ok(handoff) = handoff::find::<Handoff>(context, dependency.as_str()) {
            let handoff = handoff.with_body();
            let notes = crate::format::text::line(text_of(&handoff.body), 1500);
            built_on += &format!("- {dependency}, {}: {notes}\n", handoff.title);
        }
    }
    section(&mut prompt, "What the tasks before it handed off", &built_on, PART_BYTES);
    section(&mut prompt, "From the team's memory", &memory(context, task), PART_BYTES);
    Ok(prompt)
}

/// The mail that bears on the task, oldest first: why it was last sent back, the questions that its
/// workers have asked the human, and the answers.
fn said_about(context: &Context, task: &WithBody<Task>) -> Result<Vec<WithBody<Message>>> {
    let last = handoff::list(context, Some(&task.path))?.into_iter().next();
    let has_asked = task.body.contains(super::history::ASKED);
    if last.is_none() && !has_asked {
        return Ok(Vec::new());
    }
    let sent = |message: &Message| message.created_at.as_ref().and_then(|time| time.instant());
    let is_about_handoff = |message: &Message| {
        last.as_ref().is_some_and(|last| {
            message.related_task.as_ref() == Some(&task.id)
                && last.from.as_ref() == Some(&message.to)
                && sent(message) >= last.created_at.as_ref().and_then(|time| time.instant())
        })
    };
    let was_asked = |id: &str| task.body.contains(&format!("{}{id}", super::history::ASKED));
    let is_answer = |message: &Message| match &message.reply_to {
        Some(question) => was_asked(question),
        None => has_asked && message.kind == MailType::Response && message.from.is_user(),
    };
    let mut mail = inbox::everything(context)?;
    mail.retain(|message| {
        is_about_handoff(message) || was_asked(&message.id) || is_answer(message)
    });
    mail.sort_by_key(sent);
    let mut opened = Vec::new();
    for message in mail.iter().skip(mail.len().saturating_sub(8)) {
        opened.extend(context.store().open::<Message>(&message.path)?.map(|open| open.with_body()));
    }
    Ok(opened)
}

/// The lines of memory that share the most words with the task's title.
fn memory(context: &Context, task: &Task) -> String {
    let words = |text: &str| -> HashSet<String> {
        let words = text.split(|c: char| !c.is_alphanumeric()).filter(|word| word.len() > 3);
        words.map(str::to_lowercase).collect()
    };
    let wanted = words(&task.title);
    let mut found = Vec::new();
    for name in context.store().names(TopicFile::FOLDER) {
        let path = format!("{}/{name}", TopicFile::FOLDER);
        let Ok(Some(document)) = context.store().read(&path) else { continue };
        for line in
            document.body().lines().filter(|line| !line.trim().is_empty() && !line.starts_with('#'))
        {
            let shared = words(&format!("{name} {line}")).intersection(&wanted).count();
            if shared > 0 {
                found.push((
                    std::cmp::Reverse(shared),
                    format!("{path}: {}\n", crate::format::text::line(line, 400)),
                ));
            }
        }
    }
    found.sort_by_key(|(shared, _)| *shared);
    found.into_iter().take(MEMORY_LINES).map(|(_, line)| line).collect()
}

pub(crate) fn review(
    context: &Context,
    task: &Task,
    handoff: &Handoff,
    agent: &AgentId,
    patch: &str,
) -> Result<String> {
    let id = &task.id;
    let mut prompt = format!(
        "[collab] You are {agent}. Review the work on the task {id}, which is checked out here. Judge it against the task and each of its criteria. Change no file.\n\
         Nobody is watching. You must end with one of these:\n  \
         collab review submit {id} --verdict approved\n  \
         collab review submit {id} --verdict changes-requested --blocking 'FILE:LINE what must change'\n"
    );
    let task = crate::ops::task::find(context, &task.path)?.with_body();
    section(&mut prompt, "The task", &task_text(&task), TASK_BYTES);
    parts(context, &mut prompt, &task, "Judge the whole. It may have needed no further change.")?;
    let handoff = handoff::find::<Handoff>(context, &handoff.id)?.with_body();
    section(&mut prompt, "The handoff", &render::handoff::long(&handoff, None), PART_BYTES);
    section(&mut prompt, &format!("The changes (`collab diff {id}`)"), patch, PATCH_BYTES);
    Ok(prompt)
}
