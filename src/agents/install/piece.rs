//! One thing that we add to one file, and how it is put in and taken out.

use std::path::Path;

use serde_json::{Value, json};

use super::{
    block::{MARKDOWN, SHELL},
    hooks,
    json::Json,
    program::{Program, is_collab, runs_collab},
    toml::Toml,
};
use crate::{agents::tools::Hooks, model::Fault};

/// Marks a file that is ours from top to bottom.
pub(super) const SIGNATURE: &str = "Written by `collab install`";
const CURSOR_RULE: &str = "---\ndescription: The collab team protocol\nalwaysApply: true\n---\n";
const SHEBANG: &str = "#!/bin/sh\n";

#[derive(Debug)]
pub(super) enum Piece {
    Protocol(String),
    WholeFile(String),
    /// The MCP server's fields, in the object or table `KEY.collab`.
    Server(&'static str, Value),
    /// The same in Reasonix's `[[plugins]]`.
    Plugin(Value),
    ListItem(&'static [&'static str], String),
    Hooks(&'static str, &'static Hooks),
    StatusLine,
    CommitGuard,
}

/// The edited text, or why a part of the user's was left in place of ours.
pub(super) enum Put {
    Text(String),
    Left(&'static str),
}

impl Piece {
    pub fn label(&self) -> &'static str {
        match self {
            Self::Protocol(_) => "protocol",
            Self::WholeFile(text) if text.starts_with("---") => "skill",
            Self::WholeFile(_) | Self::Hooks(..) => "hooks",
            Self::Server(..) | Self::Plugin(_) => "MCP server",
            Self::ListItem(..) => "permissions",
            Self::StatusLine => "status line",
            Self::CommitGuard => "commit guard",
        }
    }

    pub fn put(&self, path: &Path, text: &str, program: &Program) -> Result<Put, Fault> {
        Ok(Put::Text(match self {
            Self::Protocol(body) => {
                let text = if text.is_empty() { preamble(path) } else { text };
                MARKDOWN.put(text, body, text.len())?
            }
            Self::WholeFile(ours) if text.is_empty() || text.contains(SIGNATURE) => ours.clone(),
            Self::WholeFile(_) => return Ok(Put::Left("it is not the file that collab wrote")),
            Self::Server(key, fields) if is_toml(path) => {
                toml(text, |toml| toml.merge(&[key, "collab"], fields))?
            }
            Self::Server(key, fields) => json(text, |json| json.merge(&[key, "collab"], fields))?,
            Self::Plugin(fields) => toml(text, |toml| toml.merge_named("plugins", fields))?,
            Self::ListItem(keys, item) if is_toml(path) => toml(text, |t| t.add_item(keys, item))?,
            Self::ListItem(keys, item) => json(text, |json| json.add_item(keys, item))?,
            Self::Hooks(tool, hooks) => json(text, |json| hooks::put(json, tool, hooks, program))?,
            Self::StatusLine => {
                if Json::parse(text)?.get(&["statusLine"]).is_some_and(|l| !is_our_line(&l)) {
                    return Ok(Put::Left("it has a status line; call `collab statusline` from it"));
                }
                let command = format!("{} statusline", program.in_shell());
                let fields = json!({ "type": "command", "command": command });
                json(text, |json| json.merge(&["statusLine"], &fields))?
            }
            Self::CommitGuard => return commit_guard(text, program),
        }))
    }

    pub fn remove(&self, path: &Path, text: &str) -> Result<String, Fault> {
        let emptied = |rest: String, filler: &str| {
            if rest != text && rest == filler { String::new() } else { rest }
        };
        match self {
            Self::Protocol(_) => Ok(emptied(MARKDOWN.remove(text)?, preamble(path))),
            Self::CommitGuard => Ok(emptied(SHELL.remove(text)?, SHEBANG)),
            Self::WholeFile(_) => Ok(if text.contains(SIGNATURE) { "" } else { text }.to_owned()),
            // A file that does not name us holds nothing of ours, even if it cannot be parsed.
            _ if !text.contains("collab") && !text.contains(".shared") => Ok(text.to_owned()),
            _ if is_toml(path) => toml(text, |toml| {
                self.remove_toml(toml);
                Ok(())
            }),
            _ => json(text, |json| {
                self.remove_json(json);
                Ok(())
            }),
        }
    }

    fn remove_toml(&self, toml: &mut Toml) {
        match self {
            Self::Server(key, _) if toml.get(&[key, "collab"]).is_some_and(is_our_server) => {
                toml.remove(&[key, "collab"]);
            }
            Self::Plugin(fields) => toml.remove_named("plugins", fields),
            Self::ListItem(keys, item) => toml.remove_item(keys, item),
            _ => {}
        }
    }

    fn remove_json(&self, json: &Json) {
        match self {
            Self::Server(key, _) if json.get(&[key, "collab"]).is_some_and(is_our_server) => {
                json.remove(&[key, "collab"]);
            }
            Self::ListItem(keys, item) => json.remove_item(keys, item),
            Self::Hooks(..) => hooks::remove(json),
            Self::StatusLine if json.get(&["statusLine"]).is_some_and(|l| is_our_line(&l)) => {
                json.remove(&["statusLine"]);
            }
            _ => {}
        }
    }
}

fn commit_guard(text: &str, program: &Program) -> Result<Put, Fault> {
    let text = if text.is_empty() { SHEBANG } else { text };
    let first = text.split_inclusive('\n').next().filter(|line| line.starts_with("#!"));
    let is_shell = |word: &str| matches!(word, "sh" | "bash" | "dash" | "zsh" | "ksh");
    if first.is_some_and(|line| !line.trim().split(['/', ' ']).any(is_shell)) {
        return Ok(Put::Left(
            "it is not a shell script; call `collab claim check --staged` from it",
        ));
    }
    let program = program.in_shell();
    // It goes first, because the rest of the script may end in `exec` or `exit`. Without the
    // program or the tree, commits go through.
    let body = format!(
        "if {program} claim list >/dev/null 2>&1; then\n    {program} claim check --staged || exit 1\nfi"
    );
    SHELL.put(text, &body, first.map_or(0, str::len)).map(Put::Text)
}

fn preamble(path: &Path) -> &'static str {
    if path.extension().is_some_and(|e| e == "mdc") { CURSOR_RULE } else { "" }
}

fn is_toml(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "toml")
}

fn is_our_server(fields: Value) -> bool {
    fields["command"].as_str().or(fields["command"][0].as_str()).is_some_and(is_collab)
}

fn is_our_line(line: &Value) -> bool {
    line["command"].as_str().is_some_and(|command| runs_collab(command, "statusline"))
}

fn json(text: &str, edit: impl FnOnce(&Json) -> Result<(), Fault>) -> Result<String, Fault> {
    let json = Json::parse(text)?;
    let before = json.text();
    edit(&json)?;
    Ok(Some(json.text()).filter(|after| *after != before).unwrap_or_else(|| text.to_owned()))
}

fn toml(text: &str, edit: impl FnOnce(&mut Toml) -> Result<(), Fault>) -> Result<String, Fault> {
    let mut toml = Toml::parse(text)?;
    edit(&mut toml)?;
    Ok(toml.text())
}
