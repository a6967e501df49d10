//! The edits that an install or uninstall comes to, worked out before any is made.

use std::path::{Path, PathBuf};

use super::{
    Request,
    backup::Originals,
    change::{self, BOM, Change, mentions_us},
    git::GitHooks,
    piece::{Piece, Put},
    pieces::{AGENTS_MD, Files, Pieces},
    site::{Place, Site},
};
use crate::{
    agents::tools::{TOOLS, Tool},
    model::{Error, Fault, Result},
};

#[derive(Default)]
pub(super) struct Plan {
    files: Vec<Change>,
    /// What was left alone, and why.
    pub notes: Vec<String>,
}

impl Plan {
    pub fn install(site: &Site, request: &Request) -> Result<Self> {
        let is_other =
            |tool: &&'static Tool| !request.tools.contains(tool) && is_installed(site, tool);
        let others: Vec<_> = TOOLS.iter().filter(is_other).collect();
        let shares_agents_md = use_agents_md(&request.tools) || use_agents_md(&others);
        let mut plan = Self::default();
        for place in &site.places {
            let mut pieces = Pieces::new(site, place, Files::Chosen);
            for tool in &request.tools {
                pieces.add_tool(tool, shares_agents_md);
                if request.status_line {
                    pieces.add_status_line(tool);
                }
            }
            if use_agents_md(&request.tools) {
                // Those that import AGENTS.md get the protocol from there now.
                for tool in others.iter().filter(|tool| tool.imports) {
                    pieces.add_protocol(tool, true);
                }
            }
            plan.put_within(site, pieces.finish())?;
        }
        if request.git_hooks {
            site.repository.clone()?;
            if site.checkouts.is_empty() {
                let project = site.project.display();
                return Err(Error::invalid(format!("{project} is not in a git repository"))
                    .with_hint("run `git init`, or leave out --git-hook"));
            }
            let hooks = GitHooks::of(site)?;
            for note in hooks.notes {
                plan.note(note);
            }
            plan.put(site, hooks.pieces)?;
        }
        Ok(plan)
    }

    /// Wires `tools` in one place.
    pub fn wire(site: &Site, place: &Place, tools: &[&'static Tool]) -> Result<Self> {
        let mut plan = Self::default();
        plan.put_within(site, pieces_of(site, place, tools))?;
        Ok(plan)
    }

    /// Removes what `tools` were given, or with no tools everything of ours.
    pub fn uninstall(site: &Site, tools: &[&'static Tool], originals: &Originals) -> Result<Self> {
        let (going, mut staying): (Vec<_>, Vec<_>) =
            TOOLS.iter().partition(|tool| tools.is_empty() || tools.contains(tool));
        staying.retain(|tool| is_installed(site, tool));
        let mut plan = Self::default();
        let mut removals = Vec::new();
        for place in &site.places {
            let kept = pieces_of(site, place, &staying);
            let kept: Vec<_> = kept.iter().map(|(path, _)| change::resolve(path)).collect();
            let mut pieces = Pieces::new(site, place, Files::All);
            for tool in &going {
                pieces.add_tool(tool, false);
                pieces.add_status_line(tool);
            }
            for (path, piece) in pieces.finish() {
                let is_wanted = mentions_us(&path) && !kept.contains(&change::resolve(&path));
                if is_wanted && plan.may_write(site, &path) {
                    removals.push((path, piece));
                }
            }
        }
        if tools.is_empty() {
            let hooks = GitHooks::of(site)?.everywhere;
            removals.extend(hooks.into_iter().filter(|(path, _)| mentions_us(path)));
        }
        plan.remove(site, &removals, originals)?;
        if use_agents_md(&going) && !use_agents_md(&staying) {
            // Those that had the protocol through AGENTS.md need a block of their own again.
            for place in &site.places {
                let mut pieces = Pieces::new(site, place, Files::Chosen);
                for tool in staying.iter().filter(|tool| tool.imports) {
                    pieces.add_protocol(tool, false);
                }
                plan.put_within(site, pieces.finish())?;
            }
        }
        Ok(plan)
    }

    /// The files whose text would differ.
    pub fn changes(&self) -> impl Iterator<Item = &Change> {
        self.files.iter().filter(|file| file.is_changed())
    }

    fn note(&mut self, note: String) {
        if !self.notes.contains(&note) {
            self.notes.push(note);
        }
    }

    /// Whether a file can be ours to write. If not, a note says why.
    fn may_write(&mut self, site: &Site, path: &Path) -> bool {
        let why = if !site.contains(path) {
            format!("it leads out of the project, to {}", change::resolve(path).display())
        } else if let Some(file) = path.ancestors().skip(1).find(|above| above.is_file()) {
            format!("{} is a file, not a folder", site.shown(file))
        } else {
            return true;
        };
        self.note(format!("left {} alone: {why}", site.shown(path)));
        false
    }

    fn put_within(&mut self, site: &Site, mut pieces: Vec<(PathBuf, Piece)>) -> Result<()> {
        pieces.retain(|(path, _)| self.may_write(site, path));
        self.put(site, pieces)
    }

    fn put(&mut self, site: &Site, pieces: Vec<(PathBuf, Piece)>) -> Result<()> {
        for (path, piece) in pieces {
            let file = self.open(site, &path)?;
            // Where one instruction file is a link to another, one block serves both.
            if matches!(piece, Piece::Protocol(_)) && file.parts.contains(&piece.label()) {
                continue;
            }
            match piece.put(&file.path, &file.after).map_err(|fault| file.refusal(&fault))? {
                Put::Text(text) if text.is_empty() && file.after.is_empty() => {}
                Put::Text(text) => file.set(text, piece.label()),
                Put::Left(why) => {
                    let note = format!("left {} alone: {why}", file.name);
                    self.note(note);
                }
            }
        }
        Ok(())
    }

    fn remove(
        &mut self,
        site: &Site,
        removals: &[(PathBuf, Piece)],
        originals: &Originals,
    ) -> Result<()> {
        let mut removed: Vec<(PathBuf, &Piece)> = Vec::new();
        for (path, piece) in removals {
            let file = self.open(site, path)?;
            let text =
                piece.remove(&file.path, &file.after).map_err(|fault| file.refusal(&fault))?;
            if text != file.after {
                file.set(text, piece.label());
                removed.push((file.path.clone(), piece));
            }
        }
        for file in self.files.iter_mut().filter(|file| file.is_changed()) {
            let own = removed.iter().filter(|(path, _)| *path == file.path);
            let pieces: Vec<_> = own.map(|(_, piece)| *piece).collect();
            for original in originals.of(&file.name) {
                let original = original.strip_prefix(BOM).unwrap_or(&original);
                if is_original(original, file, &pieces).unwrap_or(false) {
                    original.clone_into(&mut file.after);
                    file.stays = true;
                    break;
                }
            }
        }
        Ok(())
    }

    fn open(&mut self, site: &Site, path: &Path) -> Result<&mut Change> {
        let real = change::resolve(path);
        let index = match self.files.iter().position(|file| file.path == real) {
            Some(index) => index,
            None => {
                self.files.push(Change::read(path, site)?);
                self.files.len() - 1
            }
        };
        Ok(&mut self.files[index])
    }
}

/// Whether `earlier` is what `file` held before `pieces` went in, with no edit by the user since.
///
/// Taking pieces out cannot know which empty lists or what layout a file had, but a backup does. It
/// is believed only if putting the pieces into it and taking them out again gives the same text as
/// taking them out of the file. So a backup that someone has tampered with brings nothing in.
fn is_original(earlier: &str, file: &Change, pieces: &[&Piece]) -> Result<bool, Fault> {
    let mut text = earlier.to_owned();
    for piece in pieces {
        if piece.is_in(&file.path, earlier)? {
            return Ok(false);
        }
        if let Put::Text(with) = piece.put(&file.path, &text)? {
            text = with;
        }
    }
    for piece in pieces {
        text = piece.remove(&file.path, &text)?;
    }
    Ok(text == file.after)
}

fn use_agents_md(tools: &[&Tool]) -> bool {
    tools.iter().any(|tool| tool.instructions == [AGENTS_MD])
}

pub(super) fn pieces_of(
    site: &Site,
    place: &Place,
    tools: &[&'static Tool],
) -> Vec<(PathBuf, Piece)> {
    let mut pieces = Pieces::new(site, place, Files::Chosen);
    for tool in tools {
        pieces.add_tool(tool, use_agents_md(tools));
    }
    pieces.finish()
}

/// Whether the project holds the piece of `tool` that best tells it from the others.
pub(crate) fn is_installed(site: &Site, tool: &'static Tool) -> bool {
    let Some(main) = site.places.first() else { return false };
    let pieces = pieces_of(site, main, &[tool]);
    let is_present = |label: &str| {
        let mut labelled = pieces.iter().filter(|(_, piece)| piece.label() == label);
        labelled.any(|(path, piece)| {
            Change::read(path, site).is_ok_and(|file| piece.is_in(path, &file.after) == Ok(true))
        })
    };
    // A tool that an earlier release installed may lack hooks, and is known by its own skill.
    let has_own_skill = tool.skills.is_some_and(|folder| !folder.starts_with(".agents/"));
    match (&tool.hooks, has_own_skill) {
        (Some(_), _) => is_present("hooks") || (has_own_skill && is_present("skill")),
        (None, true) => is_present("skill"),
        (None, false) => is_present("protocol"),
    }
}
