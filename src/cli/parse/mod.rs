//! From the words of a command line to a command, or to help or an error that says what to type.

mod advice;

use std::{error::Error as _, ffi::OsString, process::ExitCode};

use clap::{
    CommandFactory, FromArgMatches, Parser,
    error::{ContextKind, ErrorKind},
};

use super::{Cli, Command, app::Globals, help, inbox, output::Output};
use crate::model::{Code, Error};

/// On `Err`, what there was to say has been printed.
pub(super) fn parse(args: &[OsString]) -> Result<Cli, ExitCode> {
    match parse_inbox(args) {
        Some(cli) => Ok(cli),
        None => try_parse(args).map_err(|error| report(&error, args)),
    }
}

/// `collab inbox`, as if it were a program of its own.
#[derive(Parser)]
struct Inbox {
    #[command(flatten)]
    globals: Globals,
    #[command(flatten)]
    args: inbox::Args,
}

/// Parses a well-formed `collab inbox …` without the table of all other commands, which was the
/// larger part of the work of `inbox check`. Help and errors are left to the whole parser.
fn parse_inbox(args: &[OsString]) -> Option<Cli> {
    if args.get(1)? != "inbox" {
        return None;
    }
    let Inbox { globals, args } = Inbox::try_parse_from(&args[1..]).ok()?;
    Some(Cli { version: (), globals, command: Some(Command::Inbox(args)) })
}

fn try_parse(args: &[OsString]) -> Result<Cli, clap::Error> {
    let with = |parser: clap::Command| Cli::from_arg_matches(&parser.try_get_matches_from(args)?);
    // Each command builds its arguments only once it is chosen. Help and errors need them all.
    let parsed = match with(Cli::command()) {
        Err(error) if error.kind() != ErrorKind::DisplayVersion => with(whole()),
        parsed => parsed,
    };
    // Text such as "- first point" is no flag. Allowing that from the start would also take a
    // mistyped flag for text, so it is allowed only where it is the cause.
    let has_dashed_text = || args.iter().filter_map(|arg| arg.to_str()).any(is_dashed_text);
    match parsed {
        Err(error) if error.kind() == ErrorKind::UnknownArgument && has_dashed_text() => {
            with(allow_dashes(whole()))
        }
        parsed => parsed,
    }
}

fn report(error: &clap::Error, args: &[OsString]) -> ExitCode {
    if matches!(error.kind(), ErrorKind::DisplayHelp | ErrorKind::DisplayVersion) {
        let _ = error.print();
        return ExitCode::SUCCESS;
    }
    let json = args.iter().any(|arg| arg == "--json");
    if error.kind() == ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand && !json {
        let _ = error.print();
    } else {
        Output::new(json, None).error(&translate(error));
    }
    // Not clap's 2, which agent tools read as "block".
    ExitCode::FAILURE
}

/// The parser with nothing deferred.
fn whole() -> clap::Command {
    let mut parser = Cli::command();
    parser.build();
    help::grouped(parser)
}

fn is_dashed_text(arg: &str) -> bool {
    let name = arg.split('=').next().unwrap_or(arg);
    let Some(name) = name.strip_prefix("--").or(name.strip_prefix('-')) else { return false };
    let is_flag = name.starts_with(|c: char| c.is_ascii_alphabetic())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c));
    !is_flag && !name.is_empty()
}

fn allow_dashes(command: clap::Command) -> clap::Command {
    let single = |arg: &clap::Arg| {
        arg.get_action().takes_values()
            && !(arg.is_positional() && matches!(arg.get_action(), clap::ArgAction::Append))
    };
    command
        .mut_args(|arg| if single(&arg) { arg.allow_hyphen_values(true) } else { arg })
        .mut_subcommands(allow_dashes)
}

fn translate(error: &clap::Error) -> Error {
    if let Some(ours) = error.source().and_then(|source| source.downcast_ref::<Error>()) {
        let argument =
            error.get(ContextKind::InvalidArg).map(ToString::to_string).unwrap_or_default();
        let argument = argument.split(' ').next().unwrap_or_default();
        return Error { message: format!("{argument}: {}", ours.message), ..ours.clone() };
    }
    let text = error.render().to_string();
    let usage = text
        .lines()
        .find_map(|line| line.strip_prefix("Usage: "))
        .map(|usage| format!("usage: {usage}"));
    let tip = advice::for_unknown_word(error);
    let message = match text.split("\n\n").next().and_then(|first| first.strip_prefix("error: ")) {
        Some(message) => message.split_whitespace().collect::<Vec<_>>().join(" "),
        None => "a command is missing".to_owned(),
    };
    Error::new(Code::Usage, message)
        .with_hint(tip.or(usage).unwrap_or_else(|| "add --help to see the choices".to_owned()))
}
