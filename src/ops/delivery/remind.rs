//! A standing reminder for each role, in `reminders/ROLE.md`.

use chrono::TimeDelta;
use serde::{Deserialize, Serialize};

use super::without_end_tags;
use crate::{
    format::{document::Document, text},
    model::{AgentId, Error, Fault, Lang, Permission, ReminderFile, Result, Role, parse_duration},
    ops::{Context, session::millis},
};

const TEXT_BYTES: usize = 1000;
const SHORTEST: TimeDelta = TimeDelta::minutes(1);

#[derive(Clone, Serialize)]
pub(crate) struct Reminder {
    pub role: Role,
    /// How often it is repeated, as written; without this, only at each briefing and wake.
    pub every: Option<String>,
    pub text: String,
    pub path: String,
    #[serde(skip)]
    period: Option<TimeDelta>,
}

/// The reminder that an agent last got.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Given {
    key: String,
    pub at: i64,
}

fn path_of(role: Role) -> String {
    format!("{}/{role}.md", ReminderFile::FOLDER)
}

fn read(role: Role, document: &Document) -> Result<Reminder, Fault> {
    let every = document.text(ReminderFile::EVERY);
    let line = document.field(ReminderFile::EVERY).map_or(1, |field| field.line);
    let period = every.map(parse_duration).transpose().map_err(|e| Fault::new(line, e.message))?;
    Ok(Reminder {
        role,
        every: every.map(str::to_owned),
        text: document.body().trim().to_owned(),
        path: path_of(role),
        period: period.map(|period| period.max(SHORTEST)),
    })
}

fn of(context: &Context, role: Role) -> Option<Reminder> {
    let reminder = context.store().read_or_warn(&path_of(role), |document| read(role, &document));
    reminder.filter(|reminder| !reminder.text.is_empty())
}

/// The reminder of `role`, or of every role.
pub(crate) fn show(context: &Context, role: Option<Role>) -> Result<Vec<Reminder>> {
    context.may_read()?;
    let roles = Role::ALL.iter().filter(|each| role.is_none_or(|role| role == **each));
    Ok(roles.filter_map(|role| of(context, *role)).collect())
}

/// Sets the reminder of `role`, or with `append` adds a line to it. Takes L3.
pub(crate) fn set(
    context: &Context,
    role: Role,
    text: &str,
    every: Option<&str>,
    append: bool,
) -> Result<Reminder> {
    let actor = context.allowed(Permission::AssignTasks)?;
    if text.trim().is_empty() {
        return Err(Error::invalid("the reminder is empty")
            .with_hint(format!("to remove it, run `collab remind clear {role}`")));
    }
    if every.map(parse_duration).transpose()?.is_some_and(|period| period < SHORTEST) {
        return Err(
            Error::invalid("a reminder repeats at most once a minute").with_hint("try --every 30m")
        );
    }
    let path = path_of(role);
    context.store().write(&actor.id, |tx| {
        let mut document = tx.read(&path)?.unwrap_or_else(|| Document::new(""));
        let kept = if append { document.body().trim() } else { "" };
        let whole = format!("{kept}\n{}", text.trim());
        if whole.trim().len() > TEXT_BYTES {
            return Err(Error::invalid(format!("a reminder holds at most {TEXT_BYTES} bytes"))
                .with_hint("agents pay for it again and again: keep the rest in memory"));
        }
        document.set_body(&format!("\n{}\n", whole.trim()));
        document.set(ReminderFile::ROLE, role.as_str());
        if every.is_some() || !append {
            document.set(ReminderFile::EVERY, every);
        }
        tx.put(&path, &mut document)?;
        read(role, &document).map_err(|fault| fault.error(&path))
    })
}

fn default_text(role: Role, lang: Lang) -> &'static str {
    match role {
        Role::L0 => lang.pick("Read, and change nothing.", "只阅读，不修改。"),
        Role::L1 => {
            lang.pick("Keep to your task. Ask when blocked.", "专注自己的任务，受阻时提问。")
        }
        Role::L2 => {
            lang.pick("Test before you hand off. Note what you learn.", "交接前先测试，记下所学。")
        }
        Role::L3 => lang.pick("Review first: others wait for it.", "先做审查，别人在等。"),
        Role::L4 => lang.pick(
            "Unblock others first, and keep SHARD true.",
            "先为他人排除阻碍，保持 SHARD 准确。",
        ),
    }
}

/// Gives each role that has no reminder a short one. It does not repeat, so it wakes nobody.
pub(in crate::ops) fn set_defaults(context: &Context, by: &AgentId) -> Result<()> {
    let lang = context.manifest().lang;
    context.store().write(by, |tx| {
        for role in Role::ALL {
            let path = path_of(*role);
            if tx.read_bytes(&path)?.is_none() {
                let mut document = Document::new(&format!("\n{}\n", default_text(*role, lang)));
                document.set(ReminderFile::ROLE, role.as_str());
                tx.put(&path, &mut document)?;
            }
        }
        Ok(())
    })
}

/// Removes the reminder of `role`, and says whether there was one. Takes L3.
pub(crate) fn clear(context: &Context, role: Role) -> Result<bool> {
    let actor = context.allowed(Permission::AssignTasks)?;
    context.store().write(&actor.id, |tx| {
        let path = path_of(role);
        if tx.read_bytes(&path)?.is_none() {
            return Ok(false);
        }
        tx.remove(&path)?;
        Ok(true)
    })
}

/// Whether the role's reminder repeats, and its time has come since `last`.
pub(super) fn is_due(context: &Context, role: Role, last: i64) -> bool {
    let period = of(context, role).and_then(|reminder| reminder.period);
    period.is_some_and(|period| millis(context) - last >= period.num_milliseconds())
}

/// The role's reminder if it is new or due, or `regardless`.
pub(super) fn give(
    context: &Context,
    role: Role,
    given: &mut Given,
    regardless: bool,
) -> Option<String> {
    let reminder = of(context, role)?;
    let key = text::serial_of(&[&reminder.text]);
    let is_new = key != given.key;
    if !(regardless || is_new || is_due(context, role, given.at)) {
        return None;
    }
    *given = Given { key, at: millis(context) };
    let text = without_end_tags(&text::line(&reminder.text, TEXT_BYTES));
    Some(format!("[collab] The team's standing reminder for {role}: {text}\n"))
}
