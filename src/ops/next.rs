//! One call for an agent's loop: its mail, else a review that waits, else a task, else a wait.

use std::{
    collections::HashSet,
    path::{Path, PathBuf},
    time::Duration,
};

use serde::Serialize;

use super::{
    Actor, Context,
    delivery::{
        news,
        refresh::{self, Refresh},
    },
    handoff::{self, Round},
    inbox::{self, order},
    room,
    task::{self, approval, offer, outdated},
    voice::{self, Voice},
    wait::Lookout,
};
use crate::{
    format::{render, task as task_file},
    model::{
        AgentId, Code, Entry, Error, MailStatus, Message, Permission, Result, Status, Task, Time,
        Verdict, WithBody,
    },
};

/// How much mail one answer holds. It is within what agent tools show of a command's output.
const MAIL_BYTES: usize = 13_000;

/// What an agent is to do next. In JSON it is `kind` and a list of `items`.
#[derive(Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub(crate) enum Work {
    Mail {
        items: Vec<Mail>,
        /// How much is left for the next call.
        more: usize,
    },
    Review {
        items: [Box<Review>; 1],
    },
    /// The task is now the agent's, and IN_PROGRESS.
    Task {
        items: [Box<WithBody<Task>>; 1],
        /// Whom to hand it to when it is finished.
        hand_to: AgentId,
    },
}

/// A message or a mention, in full.
#[derive(Serialize)]
pub(crate) struct Mail {
    #[serde(flatten)]
    words: Words,
    voice: Voice,
}

#[derive(Serialize)]
#[serde(tag = "event", rename_all = "snake_case")]
enum Words {
    Mail(Box<WithBody<Message>>),
    Mention(Box<Entry>),
}

/// A task to review, and its handoff if it has one.
#[derive(Serialize)]
pub(crate) struct Review {
    #[serde(flatten)]
    task: WithBody<Task>,
    handoff: Option<handoff::Details>,
}

/// Looks for one agent's work.
pub(crate) struct Finder {
    context: Context,
    folder: PathBuf,
    /// Made only when there is something to wait for, since watching a tree takes time.
    lookout: Option<Lookout>,
    /// The task that the agent had in progress at the last look, and so took no other.
    under_way: Option<Task>,
    /// The refresh that waited for the agent's turn to end at the last look, so that it got no work.
    refresh: Option<Refresh>,
}

impl Finder {
    /// `folder` is where the agent works.
    pub fn new(context: &Context, folder: &Path) -> Result<Self> {
        if context.actor()?.is_human() {
            return Err(Error::new(Code::NoActor, "`next` is for an agent")
                .with_hint("add --as ID; what waits for the human is in `collab status`"));
        }
        Ok(Self {
            context: context.clone(),
            folder: folder.to_owned(),
            lookout: None,
            under_way: None,
            refresh: None,
        })
    }

    /// Waits until it is worth looking again, and says whether it is before `patience` ends.
    pub fn wait(&mut self, patience: Duration) -> Result<bool> {
        if patience.is_zero() {
            return Ok(false);
        }
        let lookout = match &mut self.lookout {
            Some(lookout) => lookout,
            empty => {
                let agent = self.context.actor()?.id;
                empty.insert(Lookout::new(&self.context, &agent).and_folder(Task::FOLDER))
            }
        };
        Ok(lookout.wait(patience))
    }

    /// What there is to do now. A task is claimed at once; mail stays unread until [`Self::given`].
    pub fn look(&mut self) -> Result<Option<Work>> {
        let context = &self.context;
        let me = context.actor()?;
        // An offer only says to call this, so it is not worth an answer of its own.
        let (offers, messages): (Vec<_>, Vec<_>) =
            outdated::unread_and_current(context, &me.id)?.into_iter().partition(offer::is_offer);
        let mentions = room::mentions(context, &me.id)?;
        // Nor is a notice that a hook has shown already, if there is work to give in its place.
        let is_known =
            |message: &Message| offer::leads_to_work(message) && news::was_told(context, message);
        let has_news = !mentions.is_empty() || !messages.iter().all(is_known);
        if has_news && let Some(mail) = mail(context, &messages, &mentions)? {
            return Ok(Some(mail));
        }

        // An agent that is always given more work never ends its turn.
        self.refresh = refresh::due(context, &me.id)?.map(|due| due.order.refresh);
        if self.refresh.is_some() {
            return Ok(None);
        }

        let tasks = task::all(context)?;
        let is_under_way =
            |task: &&Task| task.status == Status::InProgress && task.is_held_by(&me.id);
        self.under_way = tasks.iter().find(is_under_way).cloned();
        let mut work = self.review(&me, &tasks)?;
        if work.is_none() && self.under_way.is_none() {
            work = self.take_task(&me, &tasks)?;
        }
        // The work is the agent's by now, and must be shown whatever becomes of the offers.
        if let Err(error) = offer::pass_on(context, &me.id, &offers) {
            context.warn(format!("a ready task could not be offered to another agent: {error}"));
        }
        if work.is_none() && !has_news {
            return mail(context, &messages, &[]);
        }
        Ok(work)
    }

    fn review(&self, me: &Actor, tasks: &[Task]) -> Result<Option<Work>> {
        let context = &self.context;
        let in_review: Vec<_> = tasks.iter().filter(|task| task.status == Status::Review).collect();
        if in_review.is_empty() || !me.may(Permission::SubmitReview) {
            return Ok(None);
        }
        let ids: HashSet<_> = in_review.iter().map(|task| &task.id).collect();
        let rounds = Round::all(context, |id| ids.contains(id))?;
        let mine = in_review
            .into_iter()
            .filter(|task| is_to_review(context, me, task, rounds.get(&task.id)));
        let since = |task: &Task| task.last_updated_at.as_ref().and_then(Time::instant);
        let Some(first) = mine.min_by_key(|task| (task.priority, since(task))) else {
            return Ok(None);
        };
        let handoff = match rounds.get(&first.id).and_then(Round::handoff) {
            Some(handoff) => Some(handoff::show(context, &self.folder, &handoff.id)?),
            None => None,
        };
        let task = task::show(context, &first.path)?;
        Ok(Some(Work::Review { items: [Box::new(Review { task, handoff })] }))
    }

    fn take_task(&self, me: &Actor, tasks: &[Task]) -> Result<Option<Work>> {
        if !me.may(Permission::WriteOwnTasks)
            || task::next_for(&self.context, tasks, &me.id).is_none()
        {
            return Ok(None);
        }
        match task::claim(&self.context, None, Some(&self.folder)) {
            Ok(task) => {
                let hand_to = approval::approver(&self.context, &task);
                Ok(Some(Work::Task { items: [Box::new(task)], hand_to }))
            }
            // Another agent was quicker.
            Err(error) if error.code == Code::NotFound => Ok(None),
            Err(error) => Err(error),
        }
    }

    /// Notes that `work` has reached the agent: its mail and mentions count as read.
    pub fn given(&self, work: &Work) {
        let Work::Mail { items, .. } = work else { return };
        let mut messages = Vec::new();
        let mut entries = Vec::new();
        for item in items {
            match &item.words {
                Words::Mail(message) => messages.push(message.item.clone()),
                Words::Mention(entry) => entries.push(Entry::clone(entry)),
            }
        }
        room::acknowledge(&self.context, &entries);
        let Some(Message { to, .. }) = messages.first() else { return };
        if let Err(error) = inbox::advance_all(&self.context, to, &messages, MailStatus::Read) {
            self.context.warn(format!("this mail could not be marked read: {error}"));
        }
    }

    /// Whether the agent has something better to do than to wait. [`Self::advice`] says what.
    pub fn is_occupied(&self) -> bool {
        self.under_way.is_some() || self.refresh.is_some()
    }

    /// What to say when there is nothing, beyond that.
    pub fn advice(&self) -> Option<String> {
        if let Some(refresh) = self.refresh {
            return Some(format!(
                "End your turn now: your session is to be {}.",
                refresh.participle()
            ));
        }
        let Task { id, title, .. } = self.under_way.as_ref()?;
        Some(format!(
            "You have {id} in progress ({title}), so no other task was taken. Go on with it \
             (collab task show {id}) and hand it off, or if you are stuck: collab task update {id} BLOCKED --note WHY"
        ))
    }
}

/// Whether the review of `task` is for `me` to do now. A loop must not be given the same review
/// for ever, so one that `me` has answered is left out, and so is one that another was asked for.
fn is_to_review(context: &Context, me: &Actor, task: &Task, round: Option<&Round>) -> bool {
    if !approval::awaits(context, me, task, round) {
        return false;
    }
    let Some(round) = round else { return true };
    let my_last = round.reviews.iter().find(|review| review.reviewer == me.id);
    let has_answered = my_last.is_some_and(|review| review.verdict != Verdict::ChangesRequested);
    let is_with_another =
        round.handoff().is_some_and(|handoff| handoff.to != me.id && round.awaits(&handoff.to));
    !has_answered && !is_with_another
}

/// The foremost of `messages` and `mentions` that fit in one answer, in the order they came.
fn mail(context: &Context, messages: &[Message], mentions: &[Entry]) -> Result<Option<Work>> {
    let mut ranks: Vec<_> = messages.iter().map(|message| order::rank(context, message)).collect();
    ranks.extend(mentions.iter().map(order::rank_of_mention));
    let mut chosen = Vec::new();
    let mut used = 0;
    let mut left = ranks.len();
    for position in order::foremost(&ranks) {
        let item = match messages.get(position) {
            Some(message) => open(context, message)?,
            None => mentions.get(position - messages.len()).map(|entry| Mail {
                voice: Voice::of_entry(context, entry),
                words: Words::Mention(Box::new(entry.clone())),
            }),
        };
        if let Some(item) = item {
            used += item.text().len();
            if used > MAIL_BYTES && !chosen.is_empty() {
                break;
            }
            chosen.push((ranks[position], item));
        }
        left -= 1;
    }
    if chosen.is_empty() {
        return Ok(None);
    }
    chosen.sort_by_key(|(rank, _)| *rank);
    let items = chosen.into_iter().map(|(_, item)| item).collect();
    Ok(Some(Work::Mail { items, more: left }))
}

/// A message with its text; `None` if its file has gone, or has been made but not yet written.
fn open(context: &Context, message: &Message) -> Result<Option<Mail>> {
    if context.store().stat(&message.path).is_none_or(|stat| stat.size == 0) {
        return Ok(None);
    }
    let Some(opened) = context.store().open::<Message>(&message.path)? else { return Ok(None) };
    let message = opened.with_body();
    let voice = Voice::of_mail(context, &message, &message.body);
    Ok(Some(Mail { voice, words: Words::Mail(Box::new(message)) }))
}

impl Mail {
    fn text(&self) -> String {
        match &self.words {
            Words::Mail(message) => render::inbox::long(message, &message.body, MAIL_BYTES),
            Words::Mention(entry) => render::room::mention(entry, MAIL_BYTES),
        }
    }

    fn needs_reply(&self) -> bool {
        matches!(&self.words, Words::Mail(message) if message.requires_response)
    }
}

impl Work {
    /// The work, and what to do about it.
    pub fn text(&self) -> String {
        match self {
            Self::Mail { items, more } => mail_text(items, *more),
            Self::Review { items: [review] } => review_text(review),
            Self::Task { items: [task], hand_to } => task_text(task, hand_to),
        }
    }
}

fn mail_text(items: &[Mail], more: usize) -> String {
    let mut text = voice::introduced(items.iter().map(|item| (item.voice, item.text())).collect());
    if items.iter().any(Mail::needs_reply) {
        text += "Answer with `collab inbox reply MSG TEXT`. ";
    }
    if more > 0 {
        text += &format!("{more} more unread. ");
    }
    text + "Go on with `collab next`."
}

fn review_text(Review { task, handoff }: &Review) -> String {
    let mut text = format!("Review {}\n", render::task::long(task, &[]));
    if let Some(shown) = handoff {
        let handoff = render::handoff::long(&shown.handoff, shown.missing_commit.as_deref());
        text += &format!("\n{}\n", handoff.trim_end());
    }
    // Naming the handoff gets the verdict refused if newer work replaces it meanwhile.
    let id = handoff.as_ref().map_or(task.id.as_str(), |shown| &shown.handoff.id);
    let has_commit = handoff.as_ref().is_some_and(|shown| shown.handoff.commit.is_some());
    let diff = if has_commit { format!(" (`collab diff {id}`)") } else { String::new() };
    text + &format!(
        "\nCheck the work{diff} against its criteria, then: `collab review submit {id} --verdict approved`, \
         or `--verdict changes-requested --blocking 'FILE:LINE why'`."
    )
}

fn task_text(task: &WithBody<Task>, hand_to: &AgentId) -> String {
    let id = &task.id;
    let mut text = format!("{}\n\nIt is yours. ", render::task::long(task, &[]));
    if task_file::criteria(&task.body).iter().any(|criterion| !criterion.checked) {
        text += &format!("Tick each criterion that you meet: `collab task edit {id} --check N`. ");
    }
    text + &format!(
        "When it is finished and committed: `collab handoff create --task {id} --to {hand_to} --done TEXT`."
    )
}
