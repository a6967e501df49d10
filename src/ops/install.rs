//! What the installer needs of the tree: the right to run, the project's place, and its own records.

use std::{
    io,
    path::{Path, PathBuf},
};

use super::{Context, claim, roster, session};
use crate::{
    format::text,
    model::{Badge, Error, Permission, Result},
    store::{self, root},
};

const BACKUPS: &str = "backups";
/// Holds one file for each folder that was wired by itself.
const WIRED: &str = "wired";

/// Checks that the caller may change how agent tools are set up.
pub(crate) fn may_install(context: &Context) -> Result<()> {
    context.administrator(Permission::ManageManifest)?;
    Ok(())
}

/// The agents that live on this device.
pub(crate) fn local_agents(context: &Context) -> Result<Vec<Badge>> {
    let mut agents = roster::active(context)?;
    agents.retain(|badge| session::is_at_home(context, badge));
    Ok(agents)
}

/// Whether agents that start in `project` find `tree` there.
pub(crate) fn leads_to(project: &Path, tree: &Path) -> bool {
    root::place_in(project)
        .is_some_and(|place| root::resolve(&place).is_ok_and(|found| found == tree))
}

/// The project that the tree is used from by someone in `folder`, and the tree. With no tree, they
/// are where they would be.
pub(crate) fn project_and_tree(context: Option<&Context>, folder: &Path) -> (PathBuf, PathBuf) {
    let start = root::in_main_checkout(folder).unwrap_or_else(|| folder.to_owned());
    let Some(context) = context else {
        let tree = start.join(root::NAME);
        return (start, tree);
    };
    // Where `.shared` is a file that names the tree, the project is where that file is.
    let project = start.ancestors().find(|project| leads_to(project, context.root()));
    (project.map_or_else(|| context.project_root(), Path::to_owned), context.root().to_owned())
}

/// `path` without `..` or links. It need not exist.
pub(crate) fn resolved(path: &Path) -> PathBuf {
    claim::resolved(path)
}

/// As [`resolved`], where it would be in the main checkout.
pub(crate) fn in_main_checkout(path: &Path) -> PathBuf {
    claim::in_main_checkout(path)
}

/// Whether a path, as a settings file spells it, is that of some tree.
pub(crate) fn names_a_tree(path: &str) -> bool {
    Path::new(path).ends_with(root::NAME)
}

/// Where earlier versions of settings files are kept.
pub(crate) fn backups_folder(context: &Context) -> Result<PathBuf> {
    let local = context.store().local().folder();
    Ok(local.map_err(|error| Error::io("make a folder for backups", &error))?.join(BACKUPS))
}

/// Replaces or creates a settings file, whole or not at all.
pub(crate) fn write_settings(path: &Path, bytes: &[u8]) -> io::Result<()> {
    store::replace_file(path, bytes)
}

/// Notes that `folder` was wired by itself, so that later installs and uninstalls reach it.
pub(crate) fn remember_wired(context: &Context, folder: &Path) -> Result<()> {
    let name = format!("{WIRED}/{}", text::serial_of(&[&folder.to_string_lossy()]));
    let written = context.store().here().write_json(&name, &folder);
    written.map_err(|error| Error::io(format!("record {}", folder.display()), &error))
}

/// The folders that were wired by themselves and are still there.
pub(crate) fn wired_folders(context: &Context) -> Vec<PathBuf> {
    let here = context.store().here();
    let mut folders = Vec::new();
    for name in here.names(WIRED) {
        let name = format!("{WIRED}/{name}");
        match here.read_json::<PathBuf>(&name) {
            Some(folder) if folder.is_dir() => folders.push(folder),
            // A record that cannot be removed is only skipped again next time.
            _ => drop(here.remove(&name)),
        }
    }
    folders
}

/// Forgets the folders that were wired by themselves.
pub(crate) fn forget_wired(context: &Context) -> Result<()> {
    let here = context.store().here();
    for name in here.names(WIRED) {
        let removed = here.remove(&format!("{WIRED}/{name}"));
        removed.map_err(|error| Error::io("forget a wired folder", &error))?;
    }
    Ok(())
}
