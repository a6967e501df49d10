//! Reading and changing settings. The table of them is [`setting`].

pub(crate) mod setting;

use std::{collections::BTreeMap, io, process::Command};

use serde::Serialize;

use self::setting::{Key, Scope, Shape};
use super::{Actor, Context, roster, trust};
use crate::{
    format::document::{Document, Scalar, Value},
    model::{Code, Error, Manifest, Result},
    platform,
};

/// This machine's settings, in `.local/`.
pub(super) const MACHINE_FILE: &str = "settings.json";

/// A setting as it stands here.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Report {
    pub key: String,
    /// What is stored, or else the default.
    pub value: Option<String>,
    pub is_default: bool,
    pub scope: Scope,
    /// `None` for a setting that is unset or needs no trust.
    pub trusted: Option<bool>,
    /// Why the stored value cannot be used.
    pub problem: Option<String>,
    pub about: &'static str,
}

/// The value in force, or else the default. A value that is invalid, or that needs this machine's
/// trust and lacks it, is an error: it must not be taken for a setting that is unset.
pub(crate) fn text(context: &Context, key: impl Into<Key>) -> Result<Option<String>> {
    let key = key.into();
    let Some(stored) = stored(context, &key)? else {
        return Ok(key.setting.default.map(str::to_owned));
    };
    let value = key.check(&stored)?;
    if key.setting.needs_trust() && !trust::is_approved(context, &subject(&key), &value) {
        let message = format!("{key} is `{value}`, which this machine's human has not approved");
        return Err(Error::denied(message)
            .with_hint(format!("the human reads it, then runs `collab config {key} --trust`")));
    }
    Ok(Some(value))
}

/// As [`text`], for a setting that is a number.
pub(crate) fn number(context: &Context, key: impl Into<Key>) -> Result<Option<u64>> {
    Ok(text(context, key)?.and_then(|text| text.parse().ok()))
}

/// As [`text`], for a setting that is a command: the platform's shell, ready to run it in the
/// project's folder. Add to its environment, never to its arguments, and run it as a
/// [`platform::Job`].
pub(crate) fn command(context: &Context, key: impl Into<Key>) -> Result<Option<Command>> {
    let Some(line) = text(context, key)? else { return Ok(None) };
    let mut command = platform::shell(&line);
    command.current_dir(context.project_root()).env("COLLAB_SHARED", context.root());
    command.env("COLLAB_REPOSITORY", super::repository::here(context).unwrap_or_default());
    Ok(Some(command))
}

/// Every setting. One that each agent has is listed for the agents that have it set, or else once.
pub(crate) fn list(context: &Context) -> Result<Vec<Report>> {
    context.may_read()?;
    keys(context)?.iter().map(|key| report(context, key)).collect()
}

pub(crate) fn show(context: &Context, key: &Key) -> Result<Report> {
    context.may_read()?;
    report(context, key)
}

/// Sets a value, which also approves it on this machine. Takes the human.
pub(crate) fn set(context: &Context, key: &Key, value: &str) -> Result<Report> {
    if key.is_switched_off(value) {
        return unset(context, key);
    }
    let human = require_human(context)?;
    let value = key.check(value)?;
    if let Some(agent) = &key.agent {
        roster::badge(context, agent)?;
    }
    // The approval comes first: it is what fails in a sandbox, and then nothing has changed.
    if key.setting.needs_trust() {
        trust::approve(context, &subject(key), &value)?;
    }
    store(context, &human, key, Some(&value))?;
    report(context, key)
}

/// Goes back to the default. Takes the human.
pub(crate) fn unset(context: &Context, key: &Key) -> Result<Report> {
    let human = require_human(context)?;
    store(context, &human, key, None)?;
    trust::withdraw(context, &subject(key))?;
    report(context, key)
}

/// Approves on this machine the value that a setting has now. Takes the human.
pub(crate) fn approve(context: &Context, key: &Key) -> Result<Report> {
    require_human(context)?;
    if !key.setting.needs_trust() {
        return Err(Error::invalid(format!("{key} is not a command, and needs no approval")));
    }
    let stored = stored(context, key)?.ok_or_else(|| {
        Error::new(Code::NotFound, format!("{key} is not set, so there is nothing to approve"))
            .with_hint(format!("set it with `collab config {key} VALUE`"))
    })?;
    trust::approve(context, &subject(key), &key.check(&stored)?)?;
    report(context, key)
}

/// Approves every value that waits for it, and gives those. Takes the human.
pub(crate) fn approve_all(context: &Context) -> Result<Vec<Report>> {
    require_human(context)?;
    let mut approved = Vec::new();
    for key in keys(context)? {
        if report(context, &key)?.trusted == Some(false) {
            approved.push(approve(context, &key)?);
        }
    }
    Ok(approved)
}

fn require_human(context: &Context) -> Result<Actor> {
    match context.actor() {
        Ok(actor) if actor.is_human() => Ok(actor),
        _ => Err(Error::denied("only the human changes or approves settings")
            .with_hint("ask the human to run this in a terminal of their own")),
    }
}

/// What an approval is filed under. The space keeps it apart from a wake route's, which is an agent's id.
fn subject(key: &Key) -> String {
    format!("setting {key}")
}

fn keys(context: &Context) -> Result<Vec<Key>> {
    let on_machine: Vec<Key> =
        machine_values(context)?.keys().filter_map(|name| name.parse().ok()).collect();
    let mut keys = Vec::new();
    for &setting in setting::ALL {
        let of_agents: Vec<_> = on_machine.iter().filter(|key| key.setting == setting).collect();
        if setting.is_per_agent() && !of_agents.is_empty() {
            keys.extend(of_agents.into_iter().cloned());
        } else {
            keys.push(setting.into());
        }
    }
    Ok(keys)
}

fn report(context: &Context, key: &Key) -> Result<Report> {
    let setting = key.setting;
    let mut report = Report {
        key: key.to_string(),
        value: setting.default.map(str::to_owned),
        is_default: true,
        scope: setting.scope,
        trusted: None,
        problem: None,
        about: setting.about,
    };
    let stored = match stored(context, key) {
        Ok(Some(stored)) => stored,
        Ok(None) => return Ok(report),
        // One value that cannot be read must not hide the other settings.
        Err(error) if error.code == Code::BrokenFile => {
            return Ok(Report {
                value: None,
                is_default: false,
                problem: Some(error.message),
                ..report
            });
        }
        Err(error) => return Err(error),
    };
    report.is_default = false;
    match key.check(&stored) {
        Ok(value) => {
            if setting.needs_trust() {
                report.trusted = Some(trust::is_approved(context, &subject(key), &value));
            }
            report.value = Some(value);
        }
        Err(error) => {
            report.value = Some(stored);
            report.problem = Some(error.message);
        }
    }
    Ok(report)
}

/// Frontmatter keys are in `snake_case`.
fn manifest_key(key: &Key) -> String {
    key.to_string().replace('.', "_")
}

/// The value as it is written, which a direct edit may have made invalid.
fn stored(context: &Context, key: &Key) -> Result<Option<String>> {
    if key.setting.scope == Scope::Machine {
        return Ok(machine_values(context)?.remove(&key.to_string()));
    }
    let Some(document) = context.store().read(Manifest::PATH)? else { return Ok(None) };
    let Some(field) = document.field(&manifest_key(key)) else { return Ok(None) };
    match &field.value {
        Value::Null => Ok(None),
        Value::Text(text) if text.trim().is_empty() || key.is_switched_off(text) => Ok(None),
        Value::Text(text) => Ok(Some(text.clone())),
        Value::List(_) | Value::Nested(_) => {
            let message = format!("{}:{}: {key} takes one text", Manifest::PATH, field.line);
            Err(Error::new(Code::BrokenFile, message)
                .with_hint(format!("put it in quotes, or run `collab config {key} VALUE`")))
        }
    }
}

fn machine_values(context: &Context) -> Result<BTreeMap<String, String>> {
    let file = match context.store().local().open(MACHINE_FILE) {
        Ok(file) => file,
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(BTreeMap::new()),
        Err(error) => return Err(Error::io(format!("read .local/{MACHINE_FILE}"), &error)),
    };
    serde_json::from_reader(io::BufReader::new(file)).map_err(|error| {
        Error::new(Code::BrokenFile, format!(".local/{MACHINE_FILE}: {error}"))
            .with_hint("mend the file, or delete it and set this machine's settings again")
    })
}

/// Writes a value that has been checked, or removes the one that is there.
fn store(context: &Context, human: &Actor, key: &Key, value: Option<&str>) -> Result<()> {
    match key.setting.scope {
        Scope::Team => context.store().write(&human.id, |tx| {
            let mut document = tx.read(Manifest::PATH)?.ok_or_else(|| {
                Error::new(Code::NotFound, format!("{} is missing", Manifest::PATH))
                    .with_hint("`collab init` makes it again")
            })?;
            edit_manifest(&mut document, key, value);
            tx.put(Manifest::PATH, &mut document)
        }),
        Scope::Machine => {
            let _lock = context.store().lock()?;
            let mut values = machine_values(context)?;
            match value {
                Some(value) => values.insert(key.to_string(), value.to_owned()),
                None => values.remove(&key.to_string()),
            };
            let written = context.store().local().write_json(MACHINE_FILE, &values);
            written.map_err(|error| Error::io(format!("write .local/{MACHINE_FILE}"), &error))
        }
    }
}

fn edit_manifest(document: &mut Document, key: &Key, value: Option<&str>) {
    let name = manifest_key(key);
    let Some(value) = value else { return document.remove(&name) };
    let scalar = match (key.setting.shape, value.parse()) {
        (Shape::Flag, _) => Scalar::Bool(value == "true"),
        (Shape::Number(..), Ok(number)) => Scalar::Number(number),
        _ => Scalar::from(value),
    };
    document.set(&name, scalar);
}
