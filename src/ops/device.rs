//! Who may decide which devices share a tree, and the tree that a new device starts with.

use std::{fs, path::Path};

use super::{Context, document, tree};
use crate::model::{Error, Manifest, Permission, Result};

/// Present in a tree that came from another machine.
const JOINED: &str = "joined";

/// Whether the team began on another machine, which this one joined.
pub(super) fn has_joined(context: &Context) -> bool {
    context.store().local().stat(JOINED).is_some()
}

pub(crate) fn note_joined(context: &Context) -> Result<()> {
    let noted = context.store().local().write(JOINED, b"");
    noted.map_err(|error| Error::io("note that this machine has joined", &error))
}

/// Checks that the caller may admit devices, shut them out, and join the tree to another team.
pub(crate) fn may_manage(context: &Context) -> Result<()> {
    context.administrator(Permission::ManageManifest)?;
    Ok(())
}

/// Runs `connect`, which links the tree at `root` to a team. The tree is made if there is none,
/// and removed again if nothing comes of it. `as_caller` says who is acting in it.
pub(crate) fn join<T>(
    root: &Path,
    as_caller: impl FnOnce(&Context) -> Result<Context>,
    connect: impl FnOnce(&Context) -> Result<T>,
) -> Result<T> {
    let is_new = !root.exists();
    let context = as_caller(&tree::make_root(root)?)?;
    // An empty tree has no badges yet by which to judge the caller.
    let had_team = document::exists(&context, Manifest::PATH);
    if had_team {
        may_manage(&context)?;
    }
    let outcome = connect(&context);
    if outcome.is_ok() && !had_team {
        note_joined(&context)?;
    }
    if !is_new {
        return outcome;
    }
    let has_only_local_files = fs::read_dir(root).is_ok_and(|entries| entries.count() <= 1);
    if outcome.is_err() && has_only_local_files {
        // The failure to connect is what the caller must hear of. An empty tree does no harm.
        let _ = fs::remove_dir_all(root);
    } else {
        tree::ignore(&context, false)?;
    }
    outcome
}
