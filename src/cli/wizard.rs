//! The questions that `collab setup` asks on a terminal. Nothing is written until all are answered.

use std::path::Path;

use inquire::{CustomType, InquireError, Select, Text, validator::Validation};

use super::setup::{MOST_DEVICES, parse_agents};
use crate::{
    agents::discover::found,
    model::{AgentId, Error, Lang, Result, check_line},
    ops::{team::Device, tree::Init},
};

fn stopped(error: InquireError) -> Error {
    let message = match error {
        InquireError::OperationCanceled | InquireError::OperationInterrupted => {
            "setup was cancelled".to_owned()
        }
        other => format!("cannot ask on this terminal: {other}"),
    };
    Error::invalid(format!("{message}; nothing was changed"))
        .with_hint("flags do the same: collab setup --agents claude-01,codex-01")
}

/// Asks until `check` takes the answer.
fn text(question: Text, check: impl Fn(&str) -> Result<()> + Clone + 'static) -> Result<String> {
    let validator = move |answer: &str| {
        Ok(check(answer)
            .map_or_else(|error| Validation::Invalid(error.message.into()), |()| Validation::Valid))
    };
    question.with_validator(validator).prompt().map_err(stopped)
}

fn agents(
    question: &str,
    default: &str,
    taken: Vec<AgentId>,
) -> Result<Vec<(AgentId, Option<String>)>> {
    let help = "id:Type, separated by commas. Types: Claude, Codex, Gemini, Cursor, OpenCode, Reasonix, or any other";
    let question = Text::new(question).with_help_message(help);
    let check = move |answer: &str| {
        let mut seen = taken.clone();
        for (id, _) in parse_agents(answer)? {
            if seen.contains(&id) || id.is_reserved() {
                return Err(Error::invalid(format!("the id {id} is taken")));
            }
            seen.push(id);
        }
        Ok(())
    };
    parse_agents(&text(
        if default.is_empty() { question } else { question.with_default(default) },
        check,
    )?)
}

pub(super) fn ask(root: &Path, init: &mut Init, is_new: bool) -> Result<Vec<Device>> {
    let project = root.parent().unwrap_or(root);
    let is_name = |answer: &str| check_line("the name", answer).map(drop);
    if is_new {
        let folder = project.file_name().map_or("project".into(), |name| name.to_string_lossy());
        init.project = Some(text(Text::new("Project name:").with_default(&folder), is_name)?);
        let languages = Select::new("Language of headings:", vec!["English", "中文"]);
        init.lang = languages
            .with_starting_cursor(usize::from(init.lang == Lang::Zh))
            .prompt()
            .map_err(stopped)?
            .parse()?;
    }
    let in_range = |count: &u16| {
        let fits = (1..=MOST_DEVICES).contains(count);
        Ok(if fits {
            Validation::Valid
        } else {
            Validation::Invalid(format!("1 to {MOST_DEVICES}").into())
        })
    };
    let count = CustomType::new("How many machines?").with_default(1).with_validator(in_range);
    let count = count.prompt().map_err(stopped)?;
    let ids: Vec<_> =
        found(project).iter().map(|found| format!("{}-01", found.tool.name)).collect();
    let suggested = if ids.is_empty() { "claude-01".to_owned() } else { ids.join(",") };

    let mut devices: Vec<Device> = Vec::new();
    for number in 1..=count {
        let which =
            if number == 1 { "this machine".to_owned() } else { format!("machine {number}") };
        let question = format!("Name of {which}:");
        let default = format!("device-{number}");
        let mut name = None;
        if count > 1 {
            name = Some(text(Text::new(&question).with_default(&default), is_name)?);
        }
        let taken =
            devices.iter().flat_map(|device| &device.agents).map(|(id, _)| id.clone()).collect();
        let agents = match number {
            1 => agents("Agents on this machine, the chief engineer first:", &suggested, taken)?,
            _ => agents(&format!("Agents on {which}:"), "", taken)?,
        };
        devices.push(Device { name, agents });
    }
    Ok(devices)
}
