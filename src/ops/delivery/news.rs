//! What is new for an agent since it was last told. Telling marks nothing read.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};

use super::{
    Topic,
    cache::{Cached, Sources},
    remind, without_end_tags,
};
use crate::{
    format::{badge, inbox as inbox_format, render, text},
    model::{AgentId, Entry, MailStatus, Message, Priority, ReminderFile, Result, Room},
    ops::{
        Actor, Context, ToolSession, briefing,
        inbox::order,
        room,
        session::{self, Phase},
        voice::{self, Voice},
    },
    store::Store,
};

/// How much of one message or mention is shown.
const ITEM_BYTES: usize = 1700;
/// Enough for our own words around the quoted items, apart from the agent's id.
const FRAME_BYTES: usize = 450;

/// One unread message or mention.
pub(super) struct Item {
    /// Changes if another message is saved under the same file name.
    pub key: String,
    pub priority: Priority,
    pub from: AgentId,
    source: Source,
}

enum Source {
    Mail(Box<Message>),
    Said(Box<Entry>),
}

/// What an agent has been told.
#[derive(Default, PartialEq, Clone, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Told {
    keys: HashSet<String>,
    owed_briefing: bool,
    pub reminder: remind::Given,
}

impl Told {
    fn file(agent: &AgentId) -> String {
        format!("told/{}.json", agent.as_str().to_lowercase())
    }

    pub fn load(context: &Context, agent: &AgentId) -> Self {
        context.store().here().read_json(&Self::file(agent)).unwrap_or_default()
    }

    pub fn has(&self, item: &Item) -> bool {
        self.keys.contains(&item.key)
    }

    fn save(&self, context: &Context, agent: &AgentId) -> Result<()> {
        let saved = context.store().here().write_json(&Self::file(agent), self);
        saved.map_err(|error| crate::model::Error::io("note what was delivered", &error))
    }
}

fn mail_item(context: &Context, message: Message) -> Option<Item> {
    let Message { id, title, from, priority, path, created_at, .. } = &message;
    // Mail that a command wrote is whole and has a name of its own. Other mail may be half written,
    // or saved over an earlier message.
    let stat = if created_at.is_some() && id.starts_with(Message::KIND.prefix) {
        None
    } else {
        context.store().stat(path)
    };
    if stat.is_some_and(|stat| stat.size == 0) {
        return None;
    }
    let size = stat.map(|stat| stat.size.to_string()).unwrap_or_default();
    Some(Item {
        key: text::serial_of(&[path, title]) + &text::serial_of(&[id, &size]),
        priority: *priority,
        from: from.clone(),
        source: Source::Mail(Box::new(message)),
    })
}

fn mention_item(entry: Entry) -> Item {
    Item {
        key: format!("{} {:x}", entry.room, entry.key()),
        priority: Priority::P2,
        from: entry.author.clone(),
        source: Source::Said(Box::new(entry)),
    }
}

fn is_unread(message: &Message) -> bool {
    message.status == MailStatus::Unread
}

/// The agent's unread mail, in no order, at a cost that does not grow with its read mail. In a
/// large inbox, an old message that was edited in place may take two minutes to show.
pub(crate) fn unread_mail(context: &Context, agent: &AgentId) -> Result<Vec<Message>> {
    context.store().list_wanted(&inbox_format::folder_of(agent), is_unread)
}

/// All that the agent has not read, the most urgent first.
pub(super) fn unread(context: &Context, agent: &AgentId) -> Result<Vec<Item>> {
    let mut messages = unread_mail(context, agent)?;
    messages.sort_by_cached_key(|message| order::rank(context, message));
    let messages = messages.into_iter();
    let mut items: Vec<_> = messages.filter_map(|message| mail_item(context, message)).collect();
    items.extend(room::mentions(context, agent)?.into_iter().map(mention_item));
    items.sort_by_key(|item| item.priority);
    Ok(items)
}

/// Whether a hook has shown `message` to the agent that it is for.
pub(crate) fn was_told(context: &Context, message: &Message) -> bool {
    let told = Told::load(context, &message.to);
    mail_item(context, message.clone()).is_some_and(|item| told.has(&item))
}

impl Item {
    fn render(&self, context: &Context) -> (Voice, String) {
        let (voice, text) = match &self.source {
            Source::Said(entry) => {
                (Voice::of_entry(context, entry), render::room::mention(entry, ITEM_BYTES))
            }
            Source::Mail(message) => {
                let document = context.store().read(&message.path).ok().flatten();
                let body = document.as_ref().map_or("", |document| document.body());
                (
                    Voice::of_mail(context, message, body),
                    render::inbox::long(message, body, ITEM_BYTES),
                )
            }
        };
        (voice, without_end_tags(&text))
    }

    fn rank(&self, context: &Context) -> order::Rank {
        match &self.source {
            Source::Mail(message) => order::rank(context, message),
            Source::Said(entry) => order::rank_of_mention(entry),
        }
    }
}

/// The foremost of `items` that fit in `budget` bytes, and how many more there are.
fn quote(context: &Context, agent: &AgentId, items: &[&Item], budget: usize) -> String {
    let ranks: Vec<_> = items.iter().map(|item| item.rank(context)).collect();
    let mut left = budget.saturating_sub(FRAME_BYTES + 3 * agent.as_str().len());
    let mut chosen = Vec::new();
    for position in order::foremost(&ranks) {
        let (voice, text) = items[position].render(context);
        let Some(rest) = left.checked_sub(text.len() + "- \n".len()) else { break };
        left = rest;
        chosen.push((position, (voice, text)));
    }
    chosen.sort_by_key(|(position, _)| *position);
    let more = items.len() - chosen.len();
    let quoted = voice::introduced(chosen.into_iter().map(|(_, text)| text).collect());

    let mut text = format!("[collab] New for {agent}. {quoted}");
    if more > 0 {
        text += &format!("… {more} more: collab inbox check {agent}\n");
    }
    text + &format!(
        "Mail stays unread until `collab next` or `collab inbox read {agent} MSG`; answer with `collab inbox reply MSG TEXT`.\n"
    )
}

/// What is cached about news: that there was none for this agent, in this phase of its session.
#[derive(Serialize, Deserialize)]
struct NothingNew {
    agent: String,
    phase: Phase,
}

/// The point in its turn at which a session asks.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Occasion {
    /// A turn begins, at a person's word or not.
    Prompt {
        by_person: bool,
    },
    Working,
    /// The turn is about to end, and would go on for news that cannot wait.
    Stopping,
}

impl Occasion {
    fn phase(self) -> Phase {
        if self == Self::Stopping { Phase::Idle } else { Phase::Busy }
    }
}

/// The session's agent, if it is sure from a few stats that there is nothing to tell it. A turn
/// that begins or ends is noted.
pub(crate) fn nothing_new(
    context: &Context,
    session: &ToolSession,
    occasion: Occasion,
) -> Option<AgentId> {
    let store = context.store();
    let name = Topic::News.cache_name(session);
    let cached = Cached::<NothingNew>::load(store, &name)?;
    let agent = AgentId::written(&cached.answer.agent);
    if cached.answer.phase != occasion.phase() {
        let _lock = store.lock().ok()?;
        // The session may have lost its agent while we waited for the lock.
        let mut cached = Cached::<NothingNew>::load(store, &name)?;
        note(context, &agent, occasion);
        cached.answer.phase = occasion.phase();
        cached.save(store, &name);
    }
    Some(agent)
}

fn note(context: &Context, agent: &AgentId, occasion: Occasion) {
    let by_person = occasion == Occasion::Prompt { by_person: true };
    session::note_phase(context, agent, occasion.phase(), by_person);
}

/// Notes the occasion for a session that cannot be told anything now.
pub(crate) fn note_only(context: &Context, agent: &AgentId, occasion: Occasion) {
    let _lock = context.store().lock();
    note(context, agent, occasion);
    if let Some(session) = &context.caller.session {
        super::forget_cached(context, session);
    }
}

/// The files whose change may mean news for the agent.
fn sources_of_news(store: &Store, agent: &AgentId) -> Sources {
    let mut sources = Sources::new(store);
    sources.add_folder(store, &inbox_format::folder_of(agent), 4);
    sources.add_folder(store, Room::FOLDER, 8);
    sources.add_file(store, ReminderFile::FOLDER);
    sources.add_file(store, &badge::path_of(agent));
    sources
}

/// What the actor has not been told, in at most `budget` bytes. From now on it counts as told.
pub(crate) fn take(context: &Context, occasion: Occasion, budget: usize) -> Result<Option<String>> {
    let inbox = inbox_format::folder_of(&context.actor()?.id);
    context.store().renew_shortlist(&inbox, is_unread)?;
    let _lock = context.store().lock()?;
    let me = context.actor()?;
    let before = Told::load(context, &me.id);
    if before.owed_briefing {
        note(context, &me.id, Occasion::Working);
        return welcome(context).map(Some);
    }
    let sources = sources_of_news(context.store(), &me.id);
    let items = unread(context, &me.id)?;
    let new: Vec<_> = items.iter().filter(|item| !before.has(item)).collect();

    // A turn that is ending goes on only for news that cannot wait. The rest stays untold.
    let is_stopping = occasion == Occasion::Stopping;
    if is_stopping && new.iter().all(|item| item.priority == Priority::P3) {
        note_only(context, &me.id, occasion);
        if new.is_empty() {
            cache_nothing_new(context, &me, sources, Phase::Idle);
        }
        return Ok(None);
    }

    // Only what is still unread is remembered, so the record does not grow with the years.
    let keys = items.iter().map(|item| item.key.clone()).collect();
    let mut told = Told { keys, ..before.clone() };
    let woken = occasion == Occasion::Prompt { by_person: false };
    let reminder = remind::give(context, me.role, &mut told.reminder, woken).unwrap_or_default();
    let mut text = String::new();
    if !new.is_empty() {
        text = quote(context, &me.id, &new, budget.saturating_sub(reminder.len()));
    }
    text += &reminder;
    if told != before {
        told.save(context, &me.id)?;
    }
    note(context, &me.id, if is_stopping { Occasion::Working } else { occasion });
    cache_nothing_new(context, &me, sources, Phase::Busy);
    Ok(if text.is_empty() { None } else { Some(text) })
}

fn cache_nothing_new(context: &Context, me: &Actor, sources: Sources, phase: Phase) {
    if let Some(session) = &context.caller.session {
        let answer = NothingNew { agent: me.id.to_string(), phase };
        Cached { sources, answer }.save(context.store(), &Topic::News.cache_name(session));
    }
}

/// The actor's briefing and reminder. The mail that it lists or counts is not told again.
pub(crate) fn welcome(context: &Context) -> Result<String> {
    let _lock = context.store().lock()?;
    let me = context.actor()?;
    // Listed first: mail that comes during the briefing is better told twice than never.
    let items = unread(context, &me.id)?;
    let before = Told::load(context, &me.id);
    let is_told = |item: &Item| matches!(item.source, Source::Mail(_)) || before.has(item);
    let keys = items.into_iter().filter(is_told).map(|item| item.key).collect();
    let briefing = without_end_tags(&briefing::handshake(context, None)?.text);
    let mut told = Told { keys, ..Told::default() };
    let reminder = remind::give(context, me.role, &mut told.reminder, true);
    told.save(context, &me.id)?;
    Ok(format!("[collab] {briefing}{}", reminder.unwrap_or_default()))
}

/// Keeps the briefing for the next moment at which the agent can hear.
pub(crate) fn owe_briefing(context: &Context, agent: &AgentId) -> Result<()> {
    Told { owed_briefing: true, ..Told::default() }.save(context, agent)
}
