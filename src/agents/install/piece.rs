//! One thing that we add to one file, and how it is put in and taken out.

use std::{fs, path::Path};

use serde_json::{Value, json};

use super::{
    block::{Markers, same_wording},
    change::{BOM, names_us},
    hooks,
    json::Json,
    program::{Program, is_collab, runs_collab},
    toml::Toml,
    tree_access::TreeAccess,
};
use crate::{agents::tools::Hooks, model::Fault};

/// Marks a file that is ours from top to bottom.
pub(super) const SIGNATURE: &str = "Written by `collab install`";
const CURSOR_RULE: &str = "---\ndescription: The collab team protocol\nalwaysApply: true\n---\n";
const SHEBANG: &str = "#!/bin/sh\n";
const STATUS_LINE: &[&str] = &["statusLine"];

#[derive(Debug)]
pub(super) enum Piece {
    /// The text of the block. If it is empty, the file is to have none.
    Protocol(String),
    WholeFile {
        label: &'static str,
        text: String,
    },
    Hooks {
        tool: &'static str,
        hooks: &'static Hooks,
        program: Program,
    },
    /// The MCP server's fields, in the object or table `KEY.collab`.
    Server(&'static str, Value),
    /// The same in Reasonix's `[[plugins]]`.
    Plugin(Value),
    /// Items of the JSON list at these keys.
    Approvals(&'static [&'static str], Vec<String>),
    TreeAccess(TreeAccess),
    StatusLine {
        program: Program,
        is_local: bool,
    },
    /// Lines of a `.gitignore`.
    Ignored(String),
    GitHook {
        label: &'static str,
        markers: Markers,
        script: String,
        command: &'static str,
    },
}

/// The edited text, or why a part of the user's was left in place of ours.
pub(super) enum Put {
    Text(String),
    Left(String),
}

impl Piece {
    pub fn label(&self) -> &'static str {
        match self {
            Self::Protocol(_) => "protocol",
            Self::Hooks { .. } => "hooks",
            Self::Server(..) | Self::Plugin(_) => "MCP server",
            Self::Approvals(..) | Self::TreeAccess(_) => "permissions",
            Self::StatusLine { .. } => "status line",
            Self::Ignored(_) => "this machine's files",
            Self::WholeFile { label, .. } | Self::GitHook { label, .. } => label,
        }
    }

    pub fn put(&self, path: &Path, text: &str) -> Result<Put, Fault> {
        if let Some(why) = self.obstacle(text)? {
            return Ok(Put::Left(why));
        }
        Ok(Put::Text(match self {
            Self::Protocol(body) if body.is_empty() => self.remove(path, text)?,
            Self::Protocol(body) => {
                let text = if text.is_empty() { preamble(path) } else { text };
                Markers::markdown().put(text, body, text.len())?
            }
            Self::WholeFile { text: ours, .. } if same_wording(text, ours) => text.to_owned(),
            Self::WholeFile { text: ours, .. } => ours.clone(),
            Self::Hooks { tool, hooks, program } => {
                edit_json(text, |json| hooks::put(json, tool, hooks, program))?
            }
            Self::Server(key, fields) if is_toml(path) => {
                edit_toml(text, |toml| toml.merge(&[key, "collab"], fields))?
            }
            Self::Server(key, fields) => {
                edit_json(text, |json| json.merge(&[key, "collab"], fields))?
            }
            Self::Plugin(fields) => edit_toml(text, |toml| toml.merge_named("plugins", fields))?,
            Self::Approvals(keys, items) => {
                edit_json(text, |json| items.iter().try_for_each(|item| json.add_item(keys, item)))?
            }
            Self::TreeAccess(access) => {
                let outdated = |item: &str| access.is_outdated(item);
                edit_list(path, text, access.keys, access.wanted.as_deref(), outdated)?
            }
            Self::StatusLine { program, .. } => {
                let command = format!("{} statusline --after-own", program.in_shell());
                let fields = json!({ "type": "command", "command": command });
                edit_json(text, |json| json.merge(STATUS_LINE, &fields))?
            }
            Self::Ignored(lines) => Markers::shell("").put(text, lines, text.len())?,
            Self::GitHook { markers, script, .. } => {
                let text = if text.is_empty() { SHEBANG } else { text };
                // It goes first, because the rest of the script may end in `exec` or `exit`.
                markers.put(text, script, shebang(text).map_or(0, str::len))?
            }
        }))
    }

    /// What of the user's stands where this piece would go.
    fn obstacle(&self, text: &str) -> Result<Option<String>, Fault> {
        let is_shell = |word: &str| matches!(word, "sh" | "bash" | "dash" | "zsh" | "ksh");
        Ok(match self {
            Self::WholeFile { .. } if !text.is_empty() && !text.contains(SIGNATURE) => {
                Some("it is not the file that collab wrote".to_owned())
            }
            Self::StatusLine { is_local, .. } if users_line(&Json::parse(text)?).is_some() => {
                Some(if *is_local {
                    "it has a status line; pass its input on to `collab statusline`".to_owned()
                } else {
                    "it has a status line, which is shown above collab's".to_owned()
                })
            }
            Self::GitHook { command, .. }
                if shebang(text)
                    .is_some_and(|line| !line.trim().split(['/', ' ']).any(is_shell)) =>
            {
                Some(format!("it is not a shell script; call `collab {command}` from it"))
            }
            _ => None,
        })
    }

    pub fn remove(&self, path: &Path, text: &str) -> Result<String, Fault> {
        // What we wrote around a block goes with it, if nothing else is left.
        let without = |markers: &Markers, filler: &str| {
            let rest = markers.remove(text)?;
            Ok(if rest != text && rest == filler { String::new() } else { rest })
        };
        // A file that does not name us holds nothing of ours, even if it cannot be parsed.
        if !names_us(text) {
            return Ok(text.to_owned());
        }
        match self {
            Self::Protocol(_) => without(&Markers::markdown(), preamble(path)),
            Self::Ignored(_) => without(&Markers::shell(""), ""),
            Self::GitHook { markers, .. } => without(markers, SHEBANG),
            Self::WholeFile { .. } if text.contains(SIGNATURE) => Ok(String::new()),
            Self::WholeFile { .. } => Ok(text.to_owned()),
            Self::Hooks { hooks, .. } => edit_json(text, |json| {
                hooks::remove(json, hooks);
                Ok(())
            }),
            Self::Server(key, _) if is_toml(path) => edit_toml(text, |toml| {
                if toml.get(&[key, "collab"]).is_some_and(is_our_server) {
                    toml.remove(&[key, "collab"]);
                }
                Ok(())
            }),
            Self::Server(key, _) => edit_json(text, |json| {
                if json.get(&[key, "collab"]).is_some_and(is_our_server) {
                    json.remove(&[key, "collab"]);
                }
                Ok(())
            }),
            Self::Plugin(fields) => edit_toml(text, |toml| {
                toml.remove_named("plugins", fields);
                Ok(())
            }),
            Self::Approvals(keys, items) => {
                edit_list(path, text, keys, None, |item| items.iter().any(|ours| ours == item))
            }
            Self::TreeAccess(access) => {
                edit_list(path, text, access.keys, None, |item| access.is_ours(item))
            }
            Self::StatusLine { .. } => edit_json(text, |json| {
                if users_line(json).is_none() {
                    json.remove(STATUS_LINE);
                }
                Ok(())
            }),
        }
    }

    /// Whether `text` holds this piece, or something in its place that it would overwrite. Items of
    /// a list do not count, since the user may have had the same ones.
    pub fn is_in(&self, path: &Path, text: &str) -> Result<bool, Fault> {
        Ok(match self {
            Self::Approvals(..) => false,
            Self::Server(key, _) if is_toml(path) => {
                Toml::parse(text)?.get(&[key, "collab"]).is_some()
            }
            Self::Server(key, _) => Json::parse(text)?.get(&[key, "collab"]).is_some(),
            _ => self.remove(path, text)? != text,
        })
    }
}

fn shebang(text: &str) -> Option<&str> {
    text.split_inclusive('\n').next().filter(|line| line.starts_with("#!"))
}

fn preamble(path: &Path) -> &'static str {
    if path.extension().is_some_and(|extension| extension == "mdc") { CURSOR_RULE } else { "" }
}

fn is_toml(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "toml")
}

fn is_our_server(fields: Value) -> bool {
    fields["command"].as_str().or(fields["command"][0].as_str()).is_some_and(is_collab)
}

/// The status line in these settings, unless it is ours.
fn users_line(settings: &Json) -> Option<Value> {
    let line = settings.get(STATUS_LINE)?;
    let is_ours = line["command"].as_str().is_some_and(|text| runs_collab(text, "statusline"));
    if is_ours { None } else { Some(line) }
}

/// The command of the user's own status line in a settings file.
pub(crate) fn users_status_line(file: &Path) -> Option<String> {
    let text = fs::read_to_string(file).ok()?;
    let settings = Json::parse(text.trim_start_matches(BOM)).ok()?;
    Some(users_line(&settings)?["command"].as_str()?.to_owned())
}

/// Adds an item to the list at `keys`, and takes out those that are `unwanted`.
fn edit_list(
    path: &Path,
    text: &str,
    keys: &[&str],
    wanted: Option<&str>,
    unwanted: impl Fn(&str) -> bool,
) -> Result<String, Fault> {
    if is_toml(path) {
        return edit_toml(text, |toml| {
            wanted.map_or(Ok(()), |item| toml.add_item(keys, item))?;
            toml.remove_items(keys, unwanted);
            Ok(())
        });
    }
    edit_json(text, |json| {
        wanted.map_or(Ok(()), |item| json.add_item(keys, item))?;
        json.remove_items(keys, unwanted);
        Ok(())
    })
}

fn edit_json(text: &str, edit: impl FnOnce(&Json) -> Result<(), Fault>) -> Result<String, Fault> {
    let json = Json::parse(text)?;
    let before = json.text();
    edit(&json)?;
    let after = json.text();
    Ok(if after == before { text.to_owned() } else { after })
}

fn edit_toml(
    text: &str,
    edit: impl FnOnce(&mut Toml) -> Result<(), Fault>,
) -> Result<String, Fault> {
    let mut toml = Toml::parse(text)?;
    edit(&mut toml)?;
    Ok(toml.text())
}
