//! Mail: sending, listing, reading and answering. Listing never marks anything read.

pub(crate) mod order;

use std::collections::HashSet;

use super::{Actor, Context, conflict, roster, task, voice};
use crate::{
    format::inbox::{self, Letter},
    model::{
        AgentId, Code, Error, MailStatus, MailType, Message, Permission, Priority, Result, TaskId,
        Time, WithBody, check_title,
    },
    store::{Listing, Open, Tx, pruned::holders_of},
};

/// A message to send.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Send {
    /// An agent, or `user`.
    pub to: AgentId,
    /// One line.
    pub title: String,
    /// Markdown.
    pub body: String,
    /// How urgent it is.
    pub priority: Priority,
    /// What it is for.
    pub kind: MailType,
    /// The id of a task it is about.
    pub task: Option<String>,
    /// Whether it stays in [`pending`] until it is answered. A question to `user` always does.
    pub needs_reply: bool,
}

impl Send {
    /// A P2 notification with no body.
    pub fn new(to: AgentId, title: impl Into<String>) -> Self {
        Self {
            to,
            title: title.into(),
            body: String::new(),
            priority: Priority::default(),
            kind: MailType::default(),
            task: None,
            needs_reply: false,
        }
    }
}

/// Sends mail to one reader. Takes L1.
pub fn send(context: &Context, request: &Send) -> Result<WithBody<Message>> {
    let actor = context.allowed(Permission::WriteInbox)?;
    let letter = letter_to(context, &actor, &roster::member(context, &request.to)?, request)?;
    context.store().write(&actor.id, |tx| post(context, tx, &letter))
}

/// As [`send`], but `to` may be `all`: every agent with a badge and the human, except the sender.
/// Gives each reader's own copy.
pub fn deliver(context: &Context, request: &Send) -> Result<Vec<WithBody<Message>>> {
    if !request.to.is_everyone() {
        return Ok(vec![send(context, request)?]);
    }
    let actor = context.allowed(Permission::WriteInbox)?;
    let agents = roster::active(context)?.into_iter().map(|badge| badge.agent_id);
    let mut letters = Vec::new();
    for reader in agents.chain([AgentId::user()]).filter(|reader| *reader != actor.id) {
        letters.push(letter_to(context, &actor, &reader, request)?);
    }
    if letters.is_empty() {
        return Err(Error::new(Code::NotFound, "there is nobody else on the team")
            .with_hint("add agents with `collab setup`"));
    }
    let post_all = |tx: &mut Tx| letters.iter().map(|letter| post(context, tx, letter)).collect();
    context.store().write(&actor.id, post_all)
}

fn letter_to(context: &Context, from: &Actor, to: &AgentId, request: &Send) -> Result<Letter> {
    let task = match &request.task {
        Some(id) => Some(task::find(context, id)?.item.id),
        None => None,
    };
    Ok(Letter {
        text: request.body.clone(),
        priority: request.priority,
        kind: request.kind,
        task,
        needs_reply: request.needs_reply || Message::asks_the_human(request.kind, to),
        ..Letter::new(&from.id, to, check_title(&request.title)?)
    })
}

/// Writes a letter whose recipient is known to be a member.
pub(crate) fn post(context: &Context, tx: &mut Tx, letter: &Letter) -> Result<WithBody<Message>> {
    let serial = context.store().fresh_id(&inbox::folder_of(&letter.to), "")?;
    let (path, document) = letter.file(&serial, Some(&Time::at(context.now())));
    let message = Open::<Message>::new(&path, document)?.save(tx)?;
    voice::note_mail(context, &message, &message.body);
    Ok(message)
}

/// Tells someone of a change, unless they made it or are no longer on the team.
pub(crate) fn notify(context: &Context, tx: &mut Tx, letter: Letter) -> Result<()> {
    match roster::member(context, &letter.to) {
        Ok(to) if to != letter.from => post(context, tx, &Letter { to, ..letter }).map(drop),
        _ => Ok(()),
    }
}

/// Writes a letter that several devices may each come to write, as one and the same file, once.
pub(crate) fn post_once(context: &Context, letter: &Letter, cause: &[&str]) -> Result<()> {
    let (path, mut document) = letter.file(&crate::format::text::serial_of(cause), None);
    let missing = || context.store().stat(&path).is_none();
    if !missing() {
        return Ok(());
    }
    context
        .store()
        .write(&letter.from, |tx| if missing() { tx.put(&path, &mut document) } else { Ok(()) })
}

/// Which mail to list.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Check {
    /// Whose inbox; the actor's by default.
    pub agent: Option<AgentId>,
    /// Whether to include what is read or done.
    pub all: bool,
    /// Only this priority.
    pub priority: Option<Priority>,
}

/// Whose inbox is meant: that of `agent`, or else the actor's.
pub(super) fn owner(context: &Context, agent: Option<&AgentId>) -> Result<AgentId> {
    let Some(agent) = agent else { return Ok(context.actor()?.id) };
    context.may_read()?;
    // The Node `collab-cli` let mail go to a name that has no badge.
    roster::member(context, agent)
        .or_else(|error| folders(context).into_iter().find(|folder| folder == agent).ok_or(error))
}

/// The unread mail of one inbox: most urgent first, then oldest first.
pub fn check(context: &Context, request: &Check) -> Result<Vec<Message>> {
    let agent = owner(context, request.agent.as_ref())?;
    if agent.is_user() {
        conflict::raise_overdue(context)?;
    }
    let mut messages =
        if request.all { sorted(of(context, &agent)?) } else { unread(context, &agent)? };
    messages.retain(|message| request.priority.is_none_or(|priority| message.priority == priority));
    Ok(messages)
}

/// All the mail of a member, in the order of file names.
pub(crate) fn of(context: &Context, agent: &AgentId) -> Result<Vec<Message>> {
    context.store().list(&inbox::folder_of(agent))
}

pub(crate) fn unread(context: &Context, agent: &AgentId) -> Result<Vec<Message>> {
    let mut messages = of(context, agent)?;
    messages.retain(|message| message.status == MailStatus::Unread);
    Ok(sorted(messages))
}

fn sent_at(message: &Message) -> Option<chrono::DateTime<chrono::Utc>> {
    message.created_at.as_ref().and_then(Time::instant)
}

fn sorted(mut messages: Vec<Message>) -> Vec<Message> {
    messages.sort_by_cached_key(|message| (message.priority, sent_at(message)));
    messages
}

/// The folders in `inbox/`, whether or not each is a member's.
pub(crate) fn folders(context: &Context) -> Vec<AgentId> {
    let is_folder = |name: &String| context.root().join(Message::FOLDER).join(name).is_dir();
    let mut names = context.store().names(Message::FOLDER);
    names.retain(is_folder);
    // A device that joins after a prune never gets the folder of an inbox that was left empty.
    names.extend(context.store().names(&holders_of(Message::FOLDER)));
    names.sort_unstable();
    names.dedup();
    names.iter().map(|name| AgentId::written(name)).collect()
}

/// The mail of every inbox.
pub(crate) fn everything(context: &Context) -> Result<Vec<Message>> {
    let mut messages = Vec::new();
    for agent in folders(context) {
        messages.append(&mut of(context, &agent)?);
    }
    Ok(messages)
}

/// What `find` gives for `id`. A broken file is known only by its name, which lacks the id's prefix.
fn look_up<T>(id: &str, mut find: impl FnMut(&str) -> Result<T>) -> Result<T> {
    find(id).map_err(|error| match id.strip_prefix(Message::KIND.prefix).map(find) {
        Some(Err(fault)) if fault.code == Code::BrokenFile => fault,
        _ => error,
    })
}

/// Moves a message forward to `status`. It never moves back.
pub(super) fn advance(
    context: &Context,
    tx: &mut Tx,
    mut message: Open<Message>,
    status: MailStatus,
) -> Result<WithBody<Message>> {
    if message.item.status >= status {
        return Ok(message.with_body());
    }
    message.document.set(Message::STATUS, status.as_str());
    if message.item.read_at.is_none() {
        message.document.set(Message::READ_AT, context.timestamp());
    }
    if status == MailStatus::Done {
        message.document.set(Message::DONE_AT, context.timestamp());
    }
    message.save(tx)
}

/// Moves listed `messages` forward in one write. One whose file now holds other mail is left alone.
pub(super) fn advance_all(
    context: &Context,
    by: &AgentId,
    messages: &[Message],
    status: MailStatus,
) -> Result<()> {
    if messages.is_empty() {
        return Ok(());
    }
    context.store().write(by, |tx| {
        for listed in messages {
            if let Some(message) = tx.open::<Message>(&listed.path)?
                && message.item.id == listed.id
                && message.item.title == listed.title
            {
                advance(context, tx, message, status)?;
            }
        }
        Ok(())
    })
}

/// Marks as done the mail that asked `agent` to review or confirm `task`, now that it has.
pub(crate) fn close_requests(
    context: &Context,
    tx: &mut Tx,
    agent: &AgentId,
    task: &TaskId,
) -> Result<()> {
    let asks = |message: &&Message| {
        matches!(message.kind, MailType::ReviewRequest | MailType::Approval)
            && message.related_task.as_ref() == Some(task)
            && message.status != MailStatus::Done
            && !message.requires_response
    };
    for request in of(context, agent)?.iter().filter(asks) {
        if let Some(message) = tx.open(&request.path)? {
            advance(context, tx, message, MailStatus::Done)?;
        }
    }
    Ok(())
}

fn mark(context: &Context, id: &str, status: MailStatus) -> Result<WithBody<Message>> {
    let actor = context.actor()?;
    context.store().write(&actor.id, |tx| {
        let message = look_up(id, |id| tx.find(&inbox::folder_of(&actor.id), id))?;
        advance(context, tx, message, status)
    })
}

/// Gives a message in the actor's own inbox, and marks it read.
pub fn read(context: &Context, id: &str) -> Result<WithBody<Message>> {
    match mark(context, id, MailStatus::Read) {
        // A tree that cannot be written can still be read.
        Err(error) if error.code == Code::Io => {
            let folder = inbox::folder_of(&context.actor()?.id);
            let message = look_up(id, |id| context.store().find::<Message>(&folder, id))?;
            context.warn(format!("it stays unread: {}", error.message));
            Ok(message.with_body())
        }
        marked => marked,
    }
}

/// Marks a message in the actor's own inbox as dealt with.
pub fn done(context: &Context, id: &str) -> Result<WithBody<Message>> {
    mark(context, id, MailStatus::Done)
}

/// Answers a message in the actor's own inbox, in its thread, and marks it done. Takes L1.
pub fn reply(
    context: &Context,
    id: &str,
    text: &str,
    needs_reply: bool,
) -> Result<WithBody<Message>> {
    let actor = context.allowed(Permission::WriteInbox)?;
    if text.trim().is_empty() {
        return Err(Error::invalid("the reply is empty")
            .with_hint("to close a message without a word, use `collab inbox done`"));
    }
    context.store().write(&actor.id, |tx| {
        let original = look_up(id, |id| tx.find::<Message>(&inbox::folder_of(&actor.id), id))?;
        let Message { id, title, from, thread, .. } = &original.item;
        if *from == AgentId::system() {
            return Err(Error::invalid(format!("{id} is from collab itself, which reads no mail"))
                .with_hint(format!("do what it says, then run `collab inbox done {id}`")));
        }
        let title = if title.starts_with("Re: ") { title.clone() } else { format!("Re: {title}") };
        let letter = Letter {
            text: text.to_owned(),
            priority: original.item.priority,
            kind: MailType::Response,
            task: original.item.related_task.clone(),
            needs_reply,
            answers: Some((id.clone(), thread.as_ref().unwrap_or(id).clone())),
            ..Letter::new(&actor.id, &roster::member(context, from)?, title)
        };
        let answer = post(context, tx, &letter)?;
        advance(context, tx, original, MailStatus::Done)?;
        Ok(answer)
    })
}

/// The conversation that a message in any inbox belongs to, oldest first. Nothing is marked read.
pub fn thread(context: &Context, id: &str) -> Result<Vec<WithBody<Message>>> {
    context.may_read()?;
    let mut all = Listing { items: Vec::new(), broken: Vec::new(), warnings: Vec::new() };
    for agent in folders(context) {
        let folder = inbox::folder_of(&agent);
        let mut inbox = context.store().scan::<Message>(&folder)?;
        context.store().add_pruned(&folder, &mut inbox.items, |_, _| true);
        all.items.extend(inbox.items);
        all.broken.extend(inbox.broken);
    }
    let first = |message: &Message| {
        message.thread.as_ref().or(message.reply_to.as_ref()).unwrap_or(&message.id).clone()
    };
    let wanted = first(look_up(id, |id| all.pick(id))?);
    // Any of them may be a part of this conversation.
    all.broken.iter().for_each(|(path, fault)| context.store().warn(fault.warning(path)));
    let mut messages: Vec<_> =
        all.items.iter().filter(|message| first(message) == wanted).collect();
    messages.sort_by_cached_key(|message| (message.id != wanted, sent_at(message)));
    let open = |path: &str| match context.store().open(path)? {
        None => context.store().open_pruned(path),
        found => Ok(found),
    };
    let opened = messages.iter().filter_map(|message| open(&message.path).transpose());
    opened.map(|opened| opened.map(Open::with_body)).collect()
}

/// Mail that needs a reply and has none: what the actor sent or got, and for the human all of it.
pub fn pending(context: &Context) -> Result<Vec<Message>> {
    let actor = context.actor()?;
    let mut waiting = unanswered(&everything(context)?);
    waiting
        .retain(|message| actor.is_human() || message.to == actor.id || message.from == actor.id);
    Ok(waiting)
}

/// Those of `messages` that need a reply which is not among them.
pub(crate) fn unanswered(messages: &[Message]) -> Vec<Message> {
    let replies: HashSet<_> =
        messages.iter().filter_map(|m| Some((m.reply_to.as_deref()?, &m.from))).collect();
    // A file-only agent, or the Node `collab-cli`, answers without saying to what.
    let loose: Vec<_> =
        messages.iter().filter(|m| m.kind == MailType::Response && m.reply_to.is_none()).collect();
    let answered = |question: &Message| {
        let later = |answer: &Message| {
            sent_at(answer)
                .map_or(question.status > MailStatus::Unread, |at| Some(at) >= sent_at(question))
        };
        replies.contains(&(question.id.as_str(), &question.to))
            || loose.iter().any(|answer| {
                answer.from == question.to && answer.to == question.from && later(answer)
            })
    };
    sorted(
        messages
            .iter()
            .filter(|message| message.requires_response && !answered(message))
            .cloned()
            .collect(),
    )
}
