//! Making a fresh checkout fit to work in.

use std::{
    fs,
    path::Path,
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

/// The variables for a program that runs in the checkout at `path`.
pub(crate) fn environment(path: &Path) -> Vec<(&'static str, String)> {
    let Some(port) = Record::read(path).port else { return Vec::new() };
    vec![("COLLAB_PORT", port.to_string()), ("PORT", port.to_string())]
}

/// Prepares the linked worktree at `path`. The settings are brought up to date each time; the files
/// are copied and `worktree.setup` is run until that has once succeeded.
pub(crate) fn prepare(context: &Context, path: &Path, preparation: &Preparation) -> Result<()> {
    let is_fresh = !Record::read(path).prepared;
    hiding(path, || {
        if is_fresh {
            copy_included(context, path)?;
        }
        if let Some(install) = preparation.install {
            install(&project_in(context, path))?;
        }
        if is_fresh {
            run_setup(context, path, preparation)?;
        }
        Ok(())
    })?;
    Record::change(path, |record| record.prepared = true)
}

fn copy_included(context: &Context, path: &Path) -> Result<()> {
    let project = context.project_root();
    let mut folders = vec![(project.as_path(), project_in(context, path))];
    if let Some(top) = checkout_around(&project).filter(|top| *top != project) {
        folders.push((top, path.to_owned()));
    }
    for (from, to) in folders {
        let rules = from.join(INCLUDE_FILE);
        if !rules.is_file() {
            continue;
        }
        let list = Call::new(from, &["ls-files", "-z", "--others", "--ignored", "--exclude-from"]);
        for name in list.arg(rules).entries()? {
            // A name that ends in a slash is a repository of its own.
            let is_ours = name.split('/').any(|part| part == root::NAME);
            if is_ours || name.ends_with('/') || fs::symlink_metadata(to.join(&name)).is_ok() {
                continue;
            }
            platform::copy_file_or_link(&from.join(&name), &to.join(&name))
                .map_err(|error| Error::io(format!("copy {name} into the worktree"), &error))?;
        }
    }
    Ok(())
}

fn run_setup(context: &Context, path: &Path, preparation: &Preparation) -> Result<()> {
    let Some(mut command) = config::command(context, setting::WORKTREE_SETUP)? else {
        return Ok(());
    };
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
