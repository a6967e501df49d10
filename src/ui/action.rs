//! Carrying out what the human has asked for. Each action is one operation, which checks every rule.

use std::{collections::BTreeMap, str::FromStr};

use serde::Deserialize;

use super::{
    form::{ALL_PLACES, FINDINGS},
    landed,
    verb::Verb,
};
use crate::{
    model::{AgentId, ConflictStatus, Error, MailType, Result, Status, Time, Verdict, split_list},
    ops::{
        Context,
        check::Control,
        claim,
        conflict::{self, Choice},
        document, inbox, memory, review, room, task,
    },
};

/// A form, filled in.
#[derive(Deserialize)]
pub(super) struct Action {
    pub verb: Verb,
    /// The room, task, message, claim, conflict or document.
    #[serde(default)]
    pub id: String,
    /// In place of `id`, for several tasks.
    #[serde(default)]
    pub ids: Vec<String>,
    #[serde(default)]
    pub text: String,
    /// The other fields that were changed, or that are required.
    #[serde(default)]
    pub fields: BTreeMap<String, String>,
    /// The form's own `seen`.
    pub seen: Option<String>,
}

impl Action {
    /// Acts, and says in a sentence what came of it.
    pub fn perform(&self, context: &Context, control: &Control) -> Result<String> {
        let context = &context.with_own_warnings();
        let mut outcome = match self.ids.as_slice() {
            [] => self.on(context, &self.id, control)?,
            [id] => self.on(context, id, control)?,
            ids => self.on_each(context, ids, control)?,
        };
        // Broken files are on the screen already.
        for warning in context.take_warnings().iter().filter(|warning| warning.path.is_none()) {
            outcome += &format!(" Note: {warning}");
        }
        Ok(outcome)
    }

    /// One refusal does not stop the rest.
    fn on_each(&self, context: &Context, ids: &[String], control: &Control) -> Result<String> {
        if !Verb::FOR_SEVERAL.contains(&self.verb) {
            return Err(Error::invalid(format!("{} is for one at a time", self.verb.name())));
        }
        let refusals: Vec<_> =
            ids.iter().filter_map(|id| self.on(context, id, control).err()).collect();
        let done = ids.len() - refusals.len();
        let Some(first) = refusals.first() else { return Ok(format!("Changed {done} tasks.")) };
        let reasons: Vec<_> = refusals.iter().take(5).map(|error| error.message.as_str()).collect();
        let message = format!("changed {done} of {} tasks: {}", ids.len(), reasons.join("; "));
        Err(Error::new(first.code, message))
    }

    fn on(&self, context: &Context, id: &str, control: &Control) -> Result<String> {
        let text = self.text.as_str();
        Ok(match self.verb {
            Verb::Create => self.create_task(context)?,
            Verb::Edit => format!("Saved {}.", task::edit(context, id, &self.task_changes()?)?.id),
            Verb::Assign => {
                let agent: Option<AgentId> = optional(text)?;
                let task = task::assign(context, id, agent.as_ref())?;
                format!(
                    "{} is assigned to {}.",
                    task.id,
                    agent.as_ref().map_or("nobody", AgentId::as_str)
                )
            }
            Verb::Prioritise => {
                let request = task::Edit { priority: Some(text.parse()?), ..Default::default() };
                let task = task::edit(context, id, &request)?;
                format!("{} is {}.", task.id, task.priority)
            }
            Verb::Unblock => {
                let task = task::unblock(context, id, Some(text))?;
                format!("{} is now {}.", task.id, task.status)
            }
            Verb::Reopen => {
                let task = task::reopen(context, id, Some(text))?;
                format!("{} is now {}.", task.id, task.status)
            }
            Verb::Cancel => self.move_task(context, id, Status::Cancelled)?,
            Verb::Confirm => self.move_task(context, id, Status::Done)?,
            Verb::Return if self.lines(FINDINGS).is_empty() => {
                self.move_task(context, id, Status::Rework)?
            }
            Verb::Return => self.return_with_findings(context, id)?,
            Verb::Land => landed::land(context, id, self.seen.as_deref(), control)?,
            Verb::Accept => landed::accept(context, self.seen.as_deref(), control)?,
            Verb::Comment => format!("Logged on {}.", task::comment(context, id, text)?.id),
            Verb::Post | Verb::Reply => {
                let entry = room::post(context, &room::Post::new(id, text))?;
                // Whoever answers in a room has read it.
                if self.verb == Verb::Reply {
                    room::read(context, id, &room::Read::default())?;
                }
                format!("Posted in #{}. {}", entry.room, room::reach(context, &entry)?)
            }
            Verb::MarkRead => {
                format!("#{} is read.", room::read(context, id, &room::Read::default())?.room.name)
            }
            Verb::OpenRoom => self.open_room(context, id)?,
            Verb::CloseRoom => format!("#{} is closed.", room::close(context, id)?.name),
            Verb::Mail => self.send_mail(context)?,
            Verb::Answer => format!("Sent to {}.", inbox::reply(context, id, text, false)?.to),
            Verb::Dismiss => format!("{} is closed.", inbox::done(context, id)?.id),
            Verb::EditDocument => {
                let base = self.seen.as_deref().unwrap_or_default();
                document::rewrite(context, id, base, text)?;
                format!("Saved {id}.")
            }
            Verb::Remember => {
                format!("Added to {}.", memory::add(context, self.field("topic"), text)?.title)
            }
            Verb::Clear => {
                let request = claim::Clear { targets: vec![id.to_owned()], ..Default::default() };
                claim::clear(context, &context.project_root(), &request)?;
                format!("{id} is cleared.")
            }
            Verb::Keep => self.rule(context, id, Choice::Kept, Some(text))?,
            Verb::Swap => self.rule(context, id, Choice::Other, Some(text))?,
            Verb::Leave => self.rule(context, id, Choice::Current, Some(text))?,
            Verb::Rewrite => self.rule(context, id, Choice::Text(text.to_owned()), None)?,
        })
    }

    fn rule(
        &self,
        context: &Context,
        id: &str,
        choice: Choice,
        note: Option<&str>,
    ) -> Result<String> {
        let place = self.fields.get("place").filter(|place| *place != ALL_PLACES).cloned();
        let ruling = conflict::Ruling {
            place,
            note: note.map(str::to_owned),
            ..conflict::Ruling::new(id, choice)
        };
        let record = conflict::rule(context, &ruling)?;
        Ok(match record.status {
            ConflictStatus::Open => format!("{} has places left to rule on.", record.id),
            ConflictStatus::Resolved => format!("{} is resolved.", record.id),
        })
    }

    fn field(&self, name: &str) -> &str {
        self.fields.get(name).map_or("", String::as_str)
    }

    fn lines(&self, name: &str) -> Vec<String> {
        let lines = self.field(name).lines().map(str::trim);
        lines.filter(|line| !line.is_empty()).map(str::to_owned).collect()
    }

    /// The items of a field, if it was changed.
    fn list(&self, name: &str) -> Option<Vec<String>> {
        let items = split_list(self.fields.get(name)?);
        Some(items.into_iter().map(str::to_owned).collect())
    }

    fn create_task(&self, context: &Context) -> Result<String> {
        let request = task::Create {
            description: self.field("description").to_owned(),
            acceptance: self.lines("criteria"),
            assignee: optional(self.field("assignee"))?,
            priority: optional(self.field("priority"))?.unwrap_or_default(),
            depends_on: self.list("depends_on").unwrap_or_default(),
            ..task::Create::new(self.field("title"))
        };
        let task = task::create(context, &request)?;
        Ok(match &task.assignee {
            Some(agent) => format!("Created {}, and told {agent}.", task.id),
            None => format!("Created {}, which any agent may take.", task.id),
        })
    }

    fn task_changes(&self) -> Result<task::Edit> {
        Ok(task::Edit {
            title: self.fields.get("title").cloned(),
            description: self.fields.get("description").cloned(),
            acceptance: self.lines("criteria"),
            reviewer: optional(self.field("reviewer"))?,
            priority: optional(self.field("priority"))?,
            depends_on: self.list("depends_on"),
            deadline: self.fields.get("deadline").map(|text| optional::<Time>(text)).transpose()?,
            ..Default::default()
        })
    }

    fn move_task(&self, context: &Context, id: &str, status: Status) -> Result<String> {
        let request = task::Update {
            note: Some(self.text.clone()),
            commit: self.seen.clone(),
            ..task::Update::new(id, status)
        };
        let task::Updated { task, outcome } = task::change_status(context, &request)?;
        Ok(format!("{} {}.", task.id, outcome.describe(task.status)))
    }

    fn return_with_findings(&self, context: &Context, id: &str) -> Result<String> {
        let task = task::show(context, id)?;
        let request = review::Submit {
            summary: self.text.clone(),
            blocking: self.lines(FINDINGS),
            commit: self.seen.clone(),
            ..review::Submit::new(task.id.as_str(), Verdict::ChangesRequested)
        };
        review::submit(context, &request)?;
        Ok(format!("{} is returned with your notes.", task.id))
    }

    fn open_room(&self, context: &Context, id: &str) -> Result<String> {
        let turns = self.list("turns").map(|names| names.iter().map(|name| name.parse()).collect());
        let settings = room::Settings {
            context: self.fields.get("context").cloned(),
            turns: turns.transpose()?,
            ..Default::default()
        };
        let name = if id.is_empty() { self.field("name") } else { id };
        Ok(format!("#{} is open.", room::open(context, name, &settings)?.name))
    }

    fn send_mail(&self, context: &Context) -> Result<String> {
        let needs_reply = self.field("needs_reply") == "yes";
        let request = inbox::Send {
            body: self.text.clone(),
            priority: optional(self.field("priority"))?.unwrap_or_default(),
            kind: if needs_reply { MailType::Question } else { MailType::Notification },
            needs_reply,
            ..inbox::Send::new(self.field("to").parse()?, self.field("title"))
        };
        let sent = inbox::deliver(context, &request)?;
        let readers: Vec<_> = sent.iter().map(|message| message.to.as_str()).collect();
        Ok(format!("Sent to {}.", readers.join(", ")))
    }
}

/// What a field says; `None` if it is empty.
fn optional<T: FromStr<Err = Error>>(text: &str) -> Result<Option<T>> {
    match text.trim() {
        "" => Ok(None),
        text => text.parse().map(Some),
    }
}
