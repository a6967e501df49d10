//! Making a fresh checkout fit to work in.

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
    sync::{Arc, atomic::AtomicBool},
    time::Duration,
};

use super::{hidden::hiding, project_in, record::Record};
use crate::{
    format::text,
    git::{Call, checkout_around},
    model::{Code, Error, Result},
    ops::{
        Context,
        config::{self, setting},
    },
    platform::{self, Job},
    store::root,
};

/// Names the untracked files that each worktree needs, as `.gitignore` would.
const INCLUDE_FILE: &str = ".worktreeinclude";
const SETUP_TIMEOUT: Duration = Duration::from_secs(30 * 60);

type Install<'a> = &'a dyn Fn(&Path) -> Result<()>;

/// What a front end adds to preparing a worktree.
#[derive(Default)]
pub(crate) struct Preparation<'a> {
    /// Writes the agent tools' settings into this project folder.
    pub install: Option<Install<'a>>,
    /// Hears each line that `worktree.setup` prints.
    pub progress: Option<&'a dyn Fn(&str)>,
    /// Ends `worktree.setup` once it is set.
    pub stop: Arc<AtomicBool>,
}

/// The variables for a program that runs in `folder`.
pub(crate) fn environment(folder: &Path) -> Vec<(&'static str, String)> {
    let port = checkout_around(folder).and_then(|top| Record::read(top).port);
    let Some(port) = port else { return Vec::new() };
    vec![("COLLAB_PORT", port.to_string()), ("PORT", port.to_string())]
}

/// Prepares the linked worktree at `path`. The settings are brought up to date each time; the files
/// are copied and `worktree.setup` is run until that has once succeeded.
pub(crate) fn prepare(context: &Context, path: &Path, preparation: &Preparation) -> Result<()> {
    let is_fresh = !Record::read(path).prepared;
    let mut includes = Vec::new();
    let mut setup = None;
    if is_fresh {
        includes = include_files(context, path);
        setup = config::command(context, setting::WORKTREE_SETUP)?;
    }
    if !includes.is_empty() || preparation.install.is_some() {
        hiding(path, || {
            for (rules, to) in &includes {
                copy_included(rules, to)?;
            }
            preparation.install.map_or(Ok(()), |install| install(&project_in(context, path)))
        })?;
    }
    // A step of its own, so that a kill during a long setup leaves the settings hidden.
    if let Some(command) = setup {
        hiding(path, || run_setup(context, command, path, preparation))?;
    }
    Record::change(path, |record| record.prepared = true)
}

/// The project's include file and that of a repository around it, each with its folder in `path`.
fn include_files(context: &Context, path: &Path) -> Vec<(PathBuf, PathBuf)> {
    let project = context.project_root();
    let mut files = vec![(project.join(INCLUDE_FILE), project_in(context, path))];
    if let Some(top) = checkout_around(&project).filter(|top| *top != project) {
        files.push((top.join(INCLUDE_FILE), path.to_owned()));
    }
    files.retain(|(rules, _)| rules.is_file());
    files
}

fn copy_included(rules: &Path, to: &Path) -> Result<()> {
    let from = rules.with_file_name("");
    let list = Call::new(&from, &["ls-files", "-z", "--others", "--ignored", "--exclude-from"]);
    for name in list.arg(rules).entries()? {
        // A name that ends in a slash is a repository of its own.
        let is_ours = name.split('/').any(|part| part == root::NAME);
        if is_ours || name.ends_with('/') || fs::symlink_metadata(to.join(&name)).is_ok() {
            continue;
        }
        platform::copy_file_or_link(&from.join(&name), &to.join(&name))
            .map_err(|error| Error::io(format!("copy {name} into the worktree"), &error))?;
    }
    Ok(())
}

fn run_setup(
    context: &Context,
    mut command: Command,
    path: &Path,
    preparation: &Preparation,
) -> Result<()> {
    command.current_dir(project_in(context, path)).envs(environment(path));
    command.env("COLLAB_PROJECT", context.project_root());
    let job = Job::new(command).timeout(SETUP_TIMEOUT).stop_on(&preparation.stop);
    let show = |_, line: &str| {
        if let Some(progress) = preparation.progress {
            progress(line);
        }
    };
    let finished = job
        .start()
        .and_then(|running| running.finish(show))
        .map_err(|error| Error::io("run worktree.setup", &error))?;
    if finished.succeeded() {
        return Ok(());
    }
    let last = text::line(finished.log.trim_end().lines().last().unwrap_or_default(), 300);
    let message = format!("worktree.setup {} in {}: {last}", finished.end, path.display());
    Err(Error::new(Code::Io, message)
        .with_hint("mend `collab config worktree.setup`, then run this again"))
}
