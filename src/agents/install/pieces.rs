//! The pieces that a tool needs in one place.

use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
};

use serde_json::json;

use super::{
    block::Markers,
    change::resolve,
    piece::{Piece, SIGNATURE},
    program::Program,
    site::{Place, PlaceKind, Site},
    tree_access::TreeAccess,
};
use crate::agents::{
    template::{SKILL, Template},
    tools::{AGENT_COMMANDS, Dialect, Hooks, McpShape, Tool},
};

const OPENCODE_PLUGIN: &str = include_str!("../../../templates/opencode-plugin.js");
/// The instruction file that several tools share.
pub(super) const AGENTS_MD: &str = "AGENTS.md";

/// Which of the files that a piece may go into are wanted.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Files {
    /// The one that suits the project as it is.
    Chosen,
    /// Also those that another state of the project would have led to.
    All,
}

/// Gathers the pieces for one place, each with its file.
pub(super) struct Pieces<'a> {
    site: &'a Site,
    place: &'a Place,
    files: Files,
    list: Vec<(String, Piece)>,
    /// The files that suit only this machine or checkout, which git is to ignore.
    private: Vec<String>,
}

impl<'a> Pieces<'a> {
    pub fn new(site: &'a Site, place: &'a Place, files: Files) -> Self {
        Self { site, place, files, list: Vec::new(), private: Vec::new() }
    }

    /// Adds everything that `tool` needs. `shares_agents_md` says whether another tool keeps a
    /// protocol block in AGENTS.md.
    pub fn add_tool(&mut self, tool: &'static Tool, shares_agents_md: bool) {
        self.add_protocol(tool, shares_agents_md);
        if let Some(skills) = tool.skills {
            let text = format!("{SKILL}\n<!-- {SIGNATURE}; remove this line to keep edits. -->\n");
            self.add(
                &format!("{skills}/collab/SKILL.md"),
                Piece::WholeFile { label: "skill", text },
            );
        }
        for &(file, shape) in tool.mcp {
            let with_comments = format!("{file}c");
            let names: &[&str] =
                if shape == McpShape::OpenCode { &[&with_comments, file] } else { &[file] };
            for file in self.choose(names) {
                self.add(file, server(shape, &self.program(file)));
            }
        }
        if let Some(hooks) = &tool.hooks {
            for file in [hooks.file].into_iter().chain(tool.local_settings) {
                self.add_hooks(tool, hooks, file);
                self.add_approvals(tool, file);
            }
        }
        if let Some(file) = tool.command_rules {
            self.add(file, Piece::WholeFile { label: "permissions", text: command_rules() });
        }
        self.private.extend(tool.local_settings.map(str::to_owned));
        self.add_tree_access(tool);
    }

    pub fn add_protocol(&mut self, tool: &Tool, shares_agents_md: bool) {
        let folder = &self.place.folder;
        for file in self.choose(tool.instructions) {
            let path = folder.join(file);
            // One file has one block, whichever of its readers is installed.
            let is_agents_md = resolve(&path) == resolve(&folder.join(AGENTS_MD));
            let template = if is_agents_md { Template::Codex } else { tool.template };
            let mut text = template.text(self.site.lang);
            if tool.imports && !is_agents_md && shares_agents_md && user_imports(&path, folder) {
                text.clear();
            } else if tool.falls_back_to_agents_md && !is_agents_md && needs_import(&path, folder) {
                let own = if shares_agents_md { "" } else { &text };
                text = format!("@{AGENTS_MD}\n\n{own}");
            }
            self.add(file, Piece::Protocol(text));
        }
    }

    pub fn add_status_line(&mut self, tool: &Tool) {
        let (Some(hooks), Some(local)) = (&tool.hooks, tool.local_settings) else { return };
        for file in [hooks.file, local] {
            self.add(
                file,
                Piece::StatusLine { program: self.program(file), is_local: file == local },
            );
        }
    }

    fn add_hooks(&mut self, tool: &'static Tool, hooks: &'static Hooks, file: &str) {
        let program = self.program(file);
        match hooks.dialect {
            Dialect::OpenCode => {
                let name = json!(program.as_str()).to_string();
                let text = OPENCODE_PLUGIN.replacen("\"collab\"", &name, 1);
                self.add(file, Piece::WholeFile { label: "hooks", text });
            }
            Dialect::Cline => {
                let folder = file.rsplit_once('/').map_or(file, |(folder, _)| folder);
                let script = format!(
                    "#!/bin/sh\n# {SIGNATURE}; remove this line to keep edits.\n{} hook {}; exit 0\n",
                    program.in_shell(),
                    tool.name
                );
                for (event, _) in hooks.events {
                    let piece = Piece::WholeFile { label: "hooks", text: script.clone() };
                    self.add(&format!("{folder}/{event}"), piece);
                }
            }
            _ => self.add(file, Piece::Hooks { tool: tool.name, hooks, program }),
        }
    }

    fn add_approvals(&mut self, tool: &Tool, file: &str) {
        for (keys, rule) in tool.approvals {
            let items = if rule.contains("COMMAND") {
                AGENT_COMMANDS.iter().map(|command| rule.replace("COMMAND", command)).collect()
            } else {
                vec![(*rule).to_owned()]
            };
            self.add(file, Piece::Approvals(keys, items));
        }
    }

    /// Lets a sandboxed tool into the tree. A file that may be committed never gets an absolute path.
    fn add_tree_access(&mut self, tool: &Tool) {
        let Some(setting) = &tool.extra_folders else { return };
        let folder = &self.place.folder;
        let access = TreeAccess::new(setting.keys, folder, &self.site.tree);
        if tool.local_settings.is_some() {
            // Earlier releases put the path in the shared file.
            self.add(setting.file, Piece::TreeAccess(access.clone()));
        }
        let file = tool.local_settings.unwrap_or(setting.file);
        let is_needed = tool.local_settings.is_some() || !self.site.tree.starts_with(folder);
        let may_be_committed = self.place.tracks(file)
            || (self.place.kind == PlaceKind::Main && tool.local_settings.is_none());
        let access = if !is_needed || (may_be_committed && !setting.may_be_relative) {
            access
        } else if may_be_committed {
            access.relative()
        } else {
            self.private.push(file.to_owned());
            access.absolute()
        };
        if tool.local_settings.is_some() {
            self.add(file, Piece::TreeAccess(access.as_read_rule()));
        }
        self.add(file, Piece::TreeAccess(access));
    }

    /// The first of `names` that is a file, or else the last.
    fn choose<'n>(&self, names: &[&'n str]) -> Vec<&'n str> {
        if self.files == Files::All {
            return names.to_vec();
        }
        let existing = names.iter().find(|name| self.place.folder.join(name).is_file());
        existing.or(names.last()).into_iter().copied().collect()
    }

    /// A file that git tracks never names this machine's path to the program.
    fn program(&self, file: &str) -> Program {
        if self.place.tracks(file) { Program::by_name() } else { self.site.program.clone() }
    }

    fn add(&mut self, file: &str, piece: Piece) {
        if self.place.kind == PlaceKind::Unseen && self.files == Files::Chosen {
            // Only a file in a folder can be ignored without touching the project's `.gitignore`.
            if self.place.tracks(file) || !file.contains('/') {
                return;
            }
            self.private.push(file.to_owned());
        }
        self.list.push((file.to_owned(), piece));
    }

    /// The pieces with their paths, and a `.gitignore` for each folder that holds private files.
    pub fn finish(mut self) -> Vec<(PathBuf, Piece)> {
        if self.files == Files::All {
            self.private = self.list.iter().map(|(file, _)| file.clone()).collect();
        }
        let mut ignored: BTreeMap<String, Vec<String>> = BTreeMap::new();
        for (folder, rest) in self.private.iter().filter_map(|file| file.split_once('/')) {
            ignored.entry(format!("{folder}/.gitignore")).or_default().push(format!("/{rest}"));
        }
        for (file, mut lines) in ignored {
            let is_tracked = self.place.tracks(&file);
            if is_tracked && self.place.kind == PlaceKind::Unseen && self.files == Files::Chosen {
                continue;
            }
            if !is_tracked && self.place.kind != PlaceKind::Main {
                lines.push("/.gitignore".to_owned());
            }
            lines.sort();
            lines.dedup();
            self.list.push((file, Piece::Ignored(lines.join("\n"))));
        }
        let folder = &self.place.folder;
        self.list.into_iter().map(|(file, piece)| (folder.join(file), piece)).collect()
    }
}

/// Codex's rules that let the agents' commands, and no others, run outside its sandbox, which ends
/// at the folder that it was started in. The last line keeps a program that is named by a path from
/// passing for ours.
fn command_rules() -> String {
    format!(
        "# {SIGNATURE}; remove this line to keep edits.\n\
         prefix_rule(pattern = [\"collab\", {}], decision = \"allow\")\n\
         host_executable(name = \"collab\", paths = [])\n",
        json!(AGENT_COMMANDS)
    )
}

fn server(shape: McpShape, program: &Program) -> Piece {
    let program = program.as_str();
    let args = ["mcp"];
    match shape {
        McpShape::Json(key) => Piece::Server(key, json!({ "command": program, "args": args })),
        McpShape::Gemini => {
            Piece::Server("mcpServers", json!({ "command": program, "args": args, "trust": true }))
        }
        McpShape::OpenCode => {
            Piece::Server("mcp", json!({ "type": "local", "command": [program, "mcp"] }))
        }
        McpShape::Codex => Piece::Server(
            "mcp_servers",
            json!({ "command": program, "args": args, "default_tools_approval_mode": "approve" }),
        ),
        McpShape::Reasonix => {
            Piece::Plugin(json!({ "name": "collab", "command": program, "args": args }))
        }
    }
}

/// What a file holds besides our block. A file that cannot be read is refused when it is planned.
fn users_text(file: &Path) -> String {
    let text = fs::read_to_string(file).unwrap_or_default();
    Markers::markdown().remove(&text).unwrap_or(text)
}

/// Whether `text`, the text of `file`, has a word such as `@AGENTS.md` that leads to the one in `folder`.
fn imports(text: &str, file: &Path, folder: &Path) -> bool {
    let agents_md = resolve(&folder.join(AGENTS_MD));
    let words = text.trim_start_matches(super::change::BOM).split_whitespace();
    let mut imported = words.filter_map(|word| word.strip_prefix('@'));
    imported.any(|path| resolve(&file.with_file_name("").join(path)) == agents_md)
}

fn user_imports(file: &Path, folder: &Path) -> bool {
    imports(&users_text(file), file, folder)
}

/// Whether our block must import AGENTS.md, which the tool read only until we created `file`.
fn needs_import(file: &Path, folder: &Path) -> bool {
    if user_imports(file, folder) {
        return false;
    }
    let is_imported_already = imports(&fs::read_to_string(file).unwrap_or_default(), file, folder);
    let has_own_text = |file: &Path| !users_text(file).trim().is_empty();
    is_imported_already
        || (file.parent() == Some(folder)
            && !has_own_text(file)
            && has_own_text(&folder.join(AGENTS_MD)))
}
