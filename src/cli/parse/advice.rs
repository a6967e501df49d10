//! What to type instead of a word that the command line does not know.

use clap::error::{ContextKind, ErrorKind};

use crate::model::nearest;

/// Commands, the words that people try after them, and what they meant. `""` is `collab` itself.
#[rustfmt::skip]
const MEANT: &[(&[&str], &[&str], &str)] = &[
    (&[""], &["list", "ls"], "`collab tasks` lists tasks, and `collab inbox` mail"),
    (&[""], &["add", "create"], "collab task add TITLE"),
    (&["", "task"], &["show", "view", "get", "info"], "collab task show TASK"),
    (&["", "task"], &["done", "close", "finish", "complete", "approve"], "collab task done TASK"),
    (&["", "task"], &["undo", "undone", "reopen"], "collab task reopen TASK"),
    (&["", "task"], &["delete", "remove", "rm", "cancel"], "collab task cancel TASK"),
    (&["", "task"], &["unassign"], "collab task assign TASK none"),
    (&["", "task"], &["block"], "collab task update TASK BLOCKED --note WHY"),
    (&["", "task"], &["unblock"], "collab task update TASK IN_PROGRESS"),
    (&[""], &["assign"], "collab task assign TASK AGENT"),
    (&[""], &["read"], "collab inbox read MSG"),
    (&[""], &["reply"], "collab inbox reply MSG TEXT"),
    (&[""], &["post", "say"], "collab room post ROOM TEXT"),
    (&[""], &["agents", "team"], "`collab who` shows the agents, and `collab badge list` their roles"),
    (&[""], &["whoami"], "collab statusline"),
    (&[""], &["badges"], "collab badge list"),
    (&[""], &["claims"], "collab claim list"),
    (&[""], &["conflicts"], "collab conflict list"),
    (&[""], &["handoffs"], "collab handoff list"),
    (&[""], &["reviews"], "collab review list"),
    (&[""], &["rooms"], "collab room list"),
    (&["tasks"], &["list", "ls"], "`collab tasks` is the whole command"),
    (&["tasks", "task list"], &["--all"], "closed tasks are listed too, last; --limit 0 shows every row"),
    (&["tasks", "task list"], &["--mine"], "collab tasks --assignee AGENT"),
    (&["task create"], &["--title"], "the title takes no flag: collab task add 'Add login'"),
    (&["task create"], &["--status"], "a new task is DRAFT, or ASSIGNED with --assignee"),
    (&["task edit"], &["--status"], "collab task update TASK STATUS"),
    (&["task edit", "task update"], &["--assignee"], "collab task assign TASK AGENT"),
    (&["task update"], &["--priority", "--title", "--description", "--deadline", "--check"],
        "`collab task edit` changes a task's details, and `update` only its status"),
    (&["inbox"], &["--all"], "collab inbox check --all"),
];

/// The commands whose last argument is one line of text.
const ENDING_IN_TEXT: [&str; 7] =
    ["task create", "task comment", "send", "inbox send", "inbox reply", "room post", "memory add"];

/// The command that `error` is about, such as `task edit`; empty for `collab` itself.
fn command_of(error: &clap::Error) -> String {
    let usage = error.get(ContextKind::Usage).map(ToString::to_string).unwrap_or_default();
    let words = usage.split_whitespace().skip_while(|word| *word != "collab").skip(1);
    let names = words.take_while(|word| word.starts_with(|c: char| c.is_ascii_lowercase()));
    names.collect::<Vec<_>>().join(" ")
}

/// The hint for a word that clap did not know; `None` for any other error.
pub(super) fn for_unknown_word(error: &clap::Error) -> Option<String> {
    let typed = match error.kind() {
        ErrorKind::InvalidSubcommand => error.get(ContextKind::InvalidSubcommand)?.to_string(),
        ErrorKind::UnknownArgument => error.get(ContextKind::InvalidArg)?.to_string(),
        _ => return None,
    };
    let command = command_of(error);
    let known = MEANT.iter().find(|(commands, words, _)| {
        commands.contains(&command.as_str()) && words.contains(&typed.as_str())
    });
    if let Some((_, _, meant)) = known {
        return Some((*meant).to_owned());
    }
    if !typed.starts_with('-') && ENDING_IN_TEXT.contains(&command.as_str()) {
        return Some("put text of several words in quotes".to_owned());
    }
    // Clap's own tips go by loose likeness alone, and offer `assign` for `unassign`.
    let similar = error.get(ContextKind::SuggestedSubcommand);
    let similar = similar.or(error.get(ContextKind::SuggestedArg)).map(ToString::to_string);
    let similar = similar.unwrap_or_default();
    Some(match nearest(&typed, similar.split(", ")) {
        Some(word) => format!("did you mean '{word}'?"),
        // Clap's line of usage would have its loose tip in it.
        None if command.is_empty() => "see `collab --help`".to_owned(),
        None => format!("see `collab {command} --help`"),
    })
}
