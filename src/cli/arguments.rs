//! Kinds of argument that several commands take.

use std::{
    io::{self, Read},
    sync::OnceLock,
    time::Duration,
};

use crate::{
    format::document::decode,
    model::{Code, Error, Result, limits, parse_duration},
};

/// Text, or for `-` what stdin holds. Use it as `value_parser = text`.
pub(super) fn text(argument: &str) -> Result<String> {
    static STDIN: OnceLock<Result<String>> = OnceLock::new();
    if argument == "-" {
        STDIN.get_or_init(read_stdin).clone()
    } else {
        Ok(argument.replace("\r\n", "\n"))
    }
}

fn read_stdin() -> Result<String> {
    let mut bytes = Vec::new();
    let limit = limits::DOCUMENT_BYTES;
    io::stdin()
        .take(limit as u64 + 1)
        .read_to_end(&mut bytes)
        .map_err(|error| Error::io("read stdin", &error))?;
    if bytes.len() > limit {
        return Err(Error::new(
            Code::TooLarge,
            format!("stdin holds more than the limit of {} MiB", limit >> 20),
        )
        .with_hint("send a large file with `collab file send`"));
    }
    let text = decode(&bytes).map_err(|fault| {
        Error::invalid(format!("line {} of stdin: {}", fault.line, fault.cause))
    })?;
    Ok(text.trim_end_matches('\n').to_owned())
}

/// A length of time such as `30m` or `2h`. Use it as `value_parser = duration`.
pub(super) fn duration(argument: &str) -> Result<Duration> {
    parse_duration(argument).map(|time| time.to_std().unwrap_or_default())
}

/// The same, where `0` has a meaning.
pub(super) fn duration_or_zero(argument: &str) -> Result<Duration> {
    if matches!(argument, "0" | "0s") { Ok(Duration::ZERO) } else { duration(argument) }
}

/// The items of a repeatable flag whose values may be comma-separated too. `none` is no item.
pub(super) fn items(values: &[String]) -> Vec<String> {
    let items = values.iter().flat_map(|value| crate::format::fields::split_list(value));
    items.filter(|item| *item != "none").map(str::to_owned).collect()
}
