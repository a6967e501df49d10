//! A client's feed of its mail and its tasks, which can be resumed.
//!
//! It is worked out from the files, so what happened while no node ran is in it too. A ledger gives
//! each message, and the latest state of each task, a rising number. That is on disk before an event
//! bears it. If the ledger is lost, the next has another epoch, and an old id replays everything.

use std::{
    collections::{BTreeMap, VecDeque},
    fs,
};

use a2a::StreamResponse;
use axum::response::sse::Event;
use futures_util::{Stream, stream};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{
    session::{Outcome, Session, client_file},
    translate,
};
use crate::{
    model::{AgentId, Message, Result, Task, Time},
    ops::{
        Context, document, inbox, task,
        watch::{self, Stat},
    },
    sync::{Exclusive, private_file, random},
};

/// Events read into memory at once.
const BATCH: usize = 200;

/// The last event that a client has.
#[derive(Clone, Copy, Default)]
struct Cursor {
    epoch: u32,
    number: u64,
}

#[derive(Serialize, Deserialize)]
struct Ledger {
    epoch: u32,
    last: u64,
    /// By path: the number, and for a task how its file looked.
    entries: BTreeMap<String, (u64, Option<Stat>)>,
}

impl Ledger {
    /// The agent's ledger, brought up to date with the tree.
    fn of(context: &Context, agent: &AgentId) -> Result<Self> {
        let file = client_file(context, "feed", agent)?;
        let _lock = Exclusive::wait(&file.with_extension("lock"))?;
        let saved = fs::read(&file).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok());
        let epoch = u32::from_le_bytes(random()?);
        let mut ledger = saved.unwrap_or(Self { epoch, last: 0, entries: BTreeMap::new() });

        let letters = inbox::of(context, agent)?.into_iter();
        let letters =
            letters.map(|m| (m.created_at.as_ref().and_then(Time::instant), m.path, None));
        let is_its = |task: &Task| {
            task.is_held_by(agent)
                || task.reviewer == *agent
                || task.created_by.as_ref() == Some(agent)
                || ledger.entries.contains_key(&task.path)
        };
        let tasks = task::all(context)?.into_iter().filter(is_its);
        let tasks = tasks
            .map(|t| (translate::changed_at(&t), t.path.clone(), watch::stat(context, &t.path)));
        let mut present: Vec<_> = letters.chain(tasks).collect();
        present.sort_by_key(|(at, ..)| *at);

        let before = ledger.last;
        let mut old = std::mem::take(&mut ledger.entries);
        for (_, path, stat) in present {
            let entry = old.remove(&path).filter(|(_, seen)| *seen == stat).unwrap_or_else(|| {
                ledger.last += 1;
                (ledger.last, stat)
            });
            ledger.entries.insert(path, entry);
        }
        if ledger.last != before || !old.is_empty() {
            private_file::replace_durably(&file, &serde_json::to_vec(&ledger).unwrap_or_default())?;
        }
        Ok(ledger)
    }
}

/// The next events, the cursor after them, and whether more are waiting.
fn after(
    context: &Context,
    agent: &AgentId,
    cursor: Cursor,
) -> Result<(VecDeque<Event>, Cursor, bool)> {
    let Ledger { epoch, last, entries } = Ledger::of(context, agent)?;
    let is_known = cursor.epoch == epoch && cursor.number <= last;
    let mut cursor = Cursor { epoch, number: if is_known { cursor.number } else { 0 } };
    let due = entries.into_iter().filter(|(_, (number, _))| *number > cursor.number);
    let due: BTreeMap<_, _> = due.map(|(path, (number, _))| (number, path)).collect();
    let mut events = VecDeque::new();
    for (number, path) in due.iter().take(BATCH) {
        let payload = if path.starts_with(Message::FOLDER) {
            document::open(context, path)
                .map(|found| found.map(|mail| StreamResponse::Message(translate::mail(&mail))))
        } else {
            document::open(context, path)
                .map(|found| found.map(|task| StreamResponse::Task(translate::task(&task, None))))
        };
        // It has gone or broken since the listing. Passing over it now could leave a gap.
        let Ok(Some(payload)) = payload else { return Ok((events, cursor, false)) };
        let id = format!("{epoch:08x}-{number}");
        events.push_back(Event::default().id(id).data(json!(payload).to_string()));
        cursor.number = *number;
    }
    Ok((events, cursor, due.len() > BATCH))
}

pub(super) struct Feed {
    session: Session,
    cursor: Cursor,
    pending: VecDeque<Event>,
    is_behind: bool,
}

impl Feed {
    /// Without a `last_id` that it gave, the feed starts from the beginning.
    pub fn new(session: Session, last_id: Option<&str>) -> Self {
        let cursor = last_id.and_then(|id| id.split_once('-')).and_then(|(epoch, number)| {
            Some(Cursor {
                epoch: u32::from_str_radix(epoch, 16).ok()?,
                number: number.parse().ok()?,
            })
        });
        Self {
            session,
            cursor: cursor.unwrap_or_default(),
            pending: VecDeque::new(),
            is_behind: true,
        }
    }

    async fn next(&mut self) -> Outcome<Event> {
        loop {
            if let Some(event) = self.pending.pop_front() {
                return Ok(event);
            } else if !self.is_behind {
                self.session.pause().await;
            }
            let cursor = self.cursor;
            let look = move |context: &Context, agent: &AgentId| Ok(after(context, agent, cursor)?);
            (self.pending, self.cursor, self.is_behind) = self.session.run(look).await?;
        }
    }

    /// It ends only with an `error` event.
    pub fn events(self) -> impl Stream<Item = Event> {
        stream::unfold(Some(self), async |feed: Option<Self>| {
            let mut feed = feed?;
            Some(match feed.next().await {
                Ok(event) => (event, Some(feed)),
                Err(error) => {
                    let data = json!({ "code": error.code, "message": error.message });
                    (Event::default().event("error").data(data.to_string()), None)
                }
            })
        })
    }
}
