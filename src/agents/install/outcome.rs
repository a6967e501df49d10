//! Carrying a plan out, and the report of it.

use std::path::{Path, PathBuf};

use serde::Serialize;

use super::{backup, change::Change, plan::Plan, site::Site};
use crate::{
    model::{Error, Result},
    ops::{Context, install},
};

/// What happened to one file.
#[derive(Serialize)]
pub(crate) struct Edit {
    pub action: &'static str,
    pub file: String,
    pub parts: Vec<&'static str>,
    pub backup: Option<PathBuf>,
    pub diff: Option<String>,
}

/// What an install or uninstall did, or would do.
#[derive(Serialize, Default)]
pub(crate) struct Outcome {
    pub tools: Vec<&'static str>,
    pub dry_run: bool,
    pub changes: Vec<Edit>,
    pub notes: Vec<String>,
    /// What each tool still needs from the user.
    pub trust: Vec<String>,
    /// The folder of this run's backups.
    #[serde(skip)]
    pub backups: PathBuf,
}

impl Outcome {
    pub(super) fn of(
        plan: Plan,
        site: &Site,
        context: Option<&Context>,
        dry_run: bool,
    ) -> Result<Self> {
        let stamp = chrono::Utc::now().format("%Y%m%d-%H%M%S").to_string();
        let backups = match context {
            Some(context) if !dry_run => install::backups_folder(context)?.join(stamp),
            _ => site.project.join(format!(".collab-backup-{stamp}")),
        };
        let changes: Vec<_> = plan.changes().collect();
        let mut edits = Vec::new();
        for change in &changes {
            edits.push(Edit {
                action: change.action(),
                file: change.name.clone(),
                parts: change.parts.clone(),
                diff: dry_run.then(|| change.diff()),
                backup: if dry_run { None } else { back_up(change, &backups)? },
            });
        }
        if !dry_run {
            write_all(&changes)?;
        }
        Ok(Self { dry_run, changes: edits, notes: plan.notes, backups, ..Self::default() })
    }
}

/// Copies a file that holds anything of the user's, and gives the copy's path.
fn back_up(change: &Change, backups: &Path) -> Result<Option<PathBuf>> {
    if change.action() != "update" {
        return Ok(None);
    }
    let copy = backup::save(change, backups);
    copy.map(Some).map_err(|error| Error::io(format!("back up {}", change.name), &error))
}

/// Writes every change. If one fails, those before it are undone.
fn write_all(changes: &[&Change]) -> Result<()> {
    for (done, change) in changes.iter().enumerate() {
        let Err(error) = change.write() else { continue };
        change.remove_empty_folders();
        let mut stuck = Vec::new();
        for written in changes.iter().take(done).rev() {
            if written.undo().is_err() {
                stuck.push(written.name.as_str());
            }
        }
        let hint = if stuck.is_empty() {
            "no settings were changed: make that file writable and run this again".to_owned()
        } else {
            format!("these could not be put back, so run this again: {}", stuck.join(", "))
        };
        return Err(Error::io(format!("write {}", change.name), &error).with_hint(hint));
    }
    Ok(())
}
