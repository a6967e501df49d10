//! Wires agent tools into a project, and takes that out again.
//!
//! Every change is worked out in memory first, so one file that cannot be parsed changes nothing.

mod block;
mod change;
mod git;
mod hooks;
mod json;
mod piece;
mod program;
mod site;
mod toml;

use std::path::PathBuf;

pub(crate) use change::{Change, mentions_us};
use piece::{Piece, Put};
pub(crate) use program::Program;
pub(crate) use site::Site;

use super::tools::{TOOLS, Tool};
use crate::{
    model::{Error, Result},
    platform,
};

/// What is installed only on request.
#[derive(Clone, Copy, Default)]
pub(crate) struct Extras {
    pub commit_guard: bool,
    pub status_line: bool,
}

/// The edits that an install or uninstall comes to.
#[derive(Default)]
pub(crate) struct Plan {
    files: Vec<Change>,
    /// What was left alone, and why.
    pub notes: Vec<String>,
}

impl Plan {
    pub fn install(site: &Site, tools: &[&'static Tool], extras: Extras) -> Result<Self> {
        let mut pieces: Vec<_> = tools.iter().flat_map(|tool| site.pieces(tool, false)).collect();
        if extras.status_line {
            pieces.extend(tools.iter().flat_map(|tool| site.status_lines(tool)));
        }
        let mut plan = Self::default();
        if extras.commit_guard {
            let file = git::pre_commit(&site.project).ok_or_else(|| {
                Error::invalid(format!("{} is not in a git repository", site.project.display()))
                    .with_hint("run `git init`, or leave out --git-hook")
            })?;
            if file.exists() && !platform::is_executable(&file) {
                let file = file.display();
                plan.notes.push(format!("git skips {file} until you make it executable"));
            }
            pieces.push((file, Piece::CommitGuard));
        }
        for (path, piece) in pieces {
            let file = plan.open(site, path)?;
            // Where CLAUDE.md is a link to AGENTS.md, one block serves both.
            if matches!(piece, Piece::Protocol(_)) && file.parts.contains(&piece.label()) {
                continue;
            }
            match piece.put(&file.path, &file.after, &site.program).map_err(|f| file.refusal(&f))? {
                Put::Text(text) => file.set(text, piece.label()),
                Put::Left(why) => {
                    let note = format!("left {} alone: {why}", file.name);
                    plan.notes.push(note);
                }
            }
        }
        Ok(plan)
    }

    /// Removes what `tools` were given, or with no tools everything of ours.
    pub fn uninstall(site: &Site, tools: &[&'static Tool]) -> Result<Self> {
        let goes = |tool: &&Tool| tools.is_empty() || tools.iter().any(|t| t.name == tool.name);
        let (going, staying): (Vec<_>, Vec<_>) = TOOLS.iter().partition(goes);
        let still_needed: Vec<_> = (staying.into_iter().filter(|tool| is_installed(site, tool)))
            .flat_map(|tool| site.pieces(tool, false))
            .map(|(path, _)| change::resolve(path))
            .collect();
        let mut pieces: Vec<_> = (going.iter())
            .flat_map(|tool| site.pieces(tool, true).into_iter().chain(site.status_lines(tool)))
            .collect();
        if tools.is_empty() {
            pieces.extend(git::pre_commit(&site.project).map(|file| (file, Piece::CommitGuard)));
        }
        let mut plan = Self::default();
        for (path, piece) in pieces {
            if mentions_us(&path) && !still_needed.contains(&change::resolve(path.clone())) {
                let file = plan.open(site, path)?;
                let text = piece.remove(&file.path, &file.after).map_err(|f| file.refusal(&f))?;
                if text != file.after {
                    file.set(text, piece.label());
                }
            }
        }
        Ok(plan)
    }

    fn open(&mut self, site: &Site, path: PathBuf) -> Result<&mut Change> {
        let real = change::resolve(path.clone());
        let index = match self.files.iter().position(|file| file.path == real) {
            Some(index) => index,
            None => {
                self.files.push(Change::read(&path, site)?);
                self.files.len() - 1
            }
        };
        Ok(&mut self.files[index])
    }

    /// The files whose text would differ.
    pub fn changes(&self) -> impl Iterator<Item = &Change> {
        self.files.iter().filter(|file| file.is_changed())
    }
}

/// Whether the project holds the last piece of `tool` that tells it from the others.
pub(crate) fn is_installed(site: &Site, tool: &'static Tool) -> bool {
    let pieces = site.pieces(tool, false);
    let telling = ["hooks", "skill", "protocol"]
        .iter()
        .find_map(|label| pieces.iter().find(|(_, piece)| piece.label() == *label));
    telling.is_some_and(|(path, piece)| {
        Change::read(path, site)
            .is_ok_and(|file| piece.remove(path, &file.after).is_ok_and(|rest| rest != file.after))
    })
}
