//! A project's checkouts, and the pieces that each tool needs in them.

use std::{
    fs,
    path::{Path, PathBuf},
};

use serde_json::json;

use super::{
    block::MARKDOWN,
    git,
    piece::{Piece, SIGNATURE},
    program::{Program, portable},
};
use crate::{
    agents::{
        template::SKILL,
        tools::{Dialect, McpShape, Tool},
    },
    model::Lang,
};

const OPENCODE_PLUGIN: &str = include_str!("../../../templates/opencode-plugin.js");

/// Where things are installed.
pub(crate) struct Site {
    /// The folder that holds `.shared`.
    pub project: PathBuf,
    pub tree: PathBuf,
    pub program: Program,
    pub lang: Lang,
    pub(super) checkouts: Vec<PathBuf>,
}

impl Site {
    pub fn new(project: PathBuf, tree: PathBuf, program: Program, lang: Lang) -> Self {
        Self { checkouts: git::checkouts(&project), project, tree, program, lang }
    }

    /// Everything that `tool` needs, in every checkout. `every_place` adds the files that a
    /// different state of the project would have led to.
    pub(super) fn pieces(&self, tool: &'static Tool, every_place: bool) -> Vec<(PathBuf, Piece)> {
        self.checkouts.iter().flat_map(|dir| self.pieces_in(dir, tool, every_place)).collect()
    }

    pub(super) fn status_lines(&self, tool: &Tool) -> Vec<(PathBuf, Piece)> {
        let line = |dir: &PathBuf| Some((dir.join(tool.status_line?), Piece::StatusLine));
        self.checkouts.iter().filter_map(line).collect()
    }

    fn pieces_in(
        &self,
        dir: &Path,
        tool: &'static Tool,
        every_place: bool,
    ) -> Vec<(PathBuf, Piece)> {
        let mut pieces = Vec::new();
        let choose = |files: Vec<PathBuf>| -> Vec<PathBuf> {
            let chosen = files.iter().find(|file| file.is_file()).or(files.last()).cloned();
            if every_place { files } else { chosen.into_iter().collect() }
        };
        for file in choose(tool.instructions.iter().map(|file| dir.join(file)).collect()) {
            let import = tool.fallback_instructions.filter(|other| hides(&file, dir, other));
            let import = import.map(|other| format!("@{other}\n\n")).unwrap_or_default();
            pieces.push((file, Piece::Protocol(import + &tool.template.text(self.lang))));
        }
        if let Some(skills) = tool.skills {
            let skill = format!("{SKILL}\n<!-- {SIGNATURE}; remove this line to keep edits. -->\n");
            pieces.push((dir.join(skills).join("collab/SKILL.md"), Piece::WholeFile(skill)));
        }
        if let Some((file, shape)) = tool.mcp {
            let commented = (shape == McpShape::OpenCode).then(|| dir.join(format!("{file}c")));
            for file in choose(commented.into_iter().chain([dir.join(file)]).collect()) {
                pieces.push((file, self.server(shape)));
            }
        }
        if let Some(hooks) = &tool.hooks {
            let piece = match hooks.dialect {
                Dialect::OpenCode => Piece::WholeFile(OPENCODE_PLUGIN.replacen(
                    "\"collab\"",
                    &json!(self.program.as_str()).to_string(),
                    1,
                )),
                _ => Piece::Hooks(tool.name, hooks),
            };
            pieces.push((dir.join(hooks.file), piece));
        }
        for (file, keys, item) in tool.approvals {
            pieces.push((dir.join(file), Piece::ListItem(keys, (*item).to_owned())));
        }
        if let Some((file, keys)) = tool.extra_folders {
            // Codex's sandbox is its working folder, so it needs this from any subfolder too.
            let sandboxed = tool.mcp.is_some_and(|(_, shape)| shape == McpShape::Codex);
            if every_place || sandboxed || !self.tree.starts_with(dir) {
                pieces.push((dir.join(file), Piece::ListItem(keys, portable(&self.tree))));
            }
        }
        pieces
    }

    fn server(&self, shape: McpShape) -> Piece {
        let (program, args) = (self.program.as_str(), ["mcp"]);
        match shape {
            McpShape::Json(key) => Piece::Server(key, json!({ "command": program, "args": args })),
            McpShape::Gemini => Piece::Server(
                "mcpServers",
                json!({ "command": program, "args": args, "trust": true }),
            ),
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
}

/// Whether the user's instructions in `other` would go unread because we created `file`.
fn hides(file: &Path, dir: &Path, other: &str) -> bool {
    let read = |path: &Path| fs::read_to_string(path).unwrap_or_default();
    let has_own_text = |text: &str| MARKDOWN.remove(text).is_ok_and(|rest| !rest.trim().is_empty());
    let text = read(file);
    let block = MARKDOWN.find(&text).ok().flatten().and_then(|range| text.get(range));
    let imported =
        block.is_some_and(|block| block.lines().any(|l| l.strip_prefix('@') == Some(other)));
    imported
        || (file.parent() == Some(dir)
            && !has_own_text(&text)
            && has_own_text(&read(&dir.join(other))))
}
