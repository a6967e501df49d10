//! Keeping a worktree's settings out of its commits.
//!
//! Preparing a worktree writes files that are no part of anyone's work, and that hold this machine's
//! paths. An agent's `git add -A` would commit them, and the merge would then collide with the copies
//! in the main checkout. So they are hidden from git, in that worktree alone: a tracked file by its
//! skip-worktree bit, a new one by an ignore file. One that someone edits is work, and is shown again.

use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
};

use super::record::{Hidden, Record};
use crate::{
    git::{Repository, git_folder},
    model::{Error, Result},
    platform,
};

const IGNORE_FILE: &str = "collab.ignore";
const SETTINGS_FILE: &str = "collab.config";

fn hash_of(file: &Path) -> Option<u64> {
    fs::read(file).ok().map(|bytes| xxhash_rust::xxh3::xxh3_64(&bytes))
}

/// Each file that differs from HEAD, and whether it is tracked.
fn changed_files(path: &Path) -> Result<BTreeMap<String, bool>> {
    let status = ["status", "--porcelain", "-z", "--no-renames", "--untracked-files=all"];
    let entries = Repository::at(path).git(&status).entries()?;
    let files = entries.iter().filter_map(|entry| entry.split_at_checked("XY ".len()));
    Ok(files.map(|(state, name)| (name.to_owned(), !state.starts_with('?'))).collect())
}

/// Runs `make`, and hides the files that it changed, even if it then failed.
pub(super) fn hiding(path: &Path, make: impl FnOnce() -> Result<()>) -> Result<()> {
    reveal_edited(path)?;
    let before = changed_files(path)?;
    let made = make();
    let mut new = changed_files(path)?;
    new.retain(|name, _| !before.contains_key(name));
    // Recorded before they are hidden, so that no crash leaves a file hidden and forgotten.
    Record::change(path, |record| {
        for (name, tracked) in &new {
            record.hidden.insert(name.clone(), Hidden { tracked: *tracked, hash: None });
        }
        for (name, hidden) in &mut record.hidden {
            hidden.hash = hash_of(&path.join(name));
        }
    })?;
    let tracked: Vec<_> = new.keys().filter(|name| new[*name]).cloned().collect();
    mark(path, "--skip-worktree", &tracked)?;
    if tracked.len() < new.len() {
        write_ignore_file(path, &Record::read(path).hidden)?;
        use_ignore_file(path)?;
    }
    made
}

/// Shows git the hidden files of the worktree at `path` that have been edited since.
pub(crate) fn reveal_edited(path: &Path) -> Result<()> {
    let mut edited = Record::read(path).hidden;
    edited.retain(|name, hidden| hidden.hash != hash_of(&path.join(name)));
    reveal(path, &edited)
}

/// Takes our changes out of the hidden files that differ in `commit`, so that git can merge it.
pub(super) fn make_way_for(path: &Path, commit: &str) -> Result<()> {
    reveal_edited(path)?;
    let mut in_the_way = Record::read(path).hidden;
    if in_the_way.is_empty() {
        return Ok(());
    }
    let repository = Repository::at(path);
    let diff = ["diff", "--name-only", "--no-renames", "-z", &format!("HEAD...{commit}")];
    let incoming = repository.git(&diff).entries()?;
    in_the_way.retain(|name, _| incoming.contains(name));
    reveal(path, &in_the_way)?;
    for (name, hidden) in in_the_way {
        if hidden.tracked {
            repository.git(&["--literal-pathspecs", "checkout", "--", &name]).run()?;
        } else {
            fs::remove_file(path.join(&name))
                .map_err(|error| Error::io(format!("remove {name}"), &error))?;
        }
    }
    Ok(())
}

fn reveal(path: &Path, files: &BTreeMap<String, Hidden>) -> Result<()> {
    if files.is_empty() {
        return Ok(());
    }
    let tracked: Vec<_> = files.keys().filter(|name| files[*name].tracked).cloned().collect();
    mark(path, "--no-skip-worktree", &tracked)?;
    let mut rest = Record::read(path).hidden;
    rest.retain(|name, _| !files.contains_key(name));
    write_ignore_file(path, &rest)?;
    Record::change(path, |record| record.hidden = rest)
}

fn mark(path: &Path, flag: &str, names: &[String]) -> Result<()> {
    if names.is_empty() {
        return Ok(());
    }
    let input: String = names.iter().map(|name| format!("{name}\0")).collect();
    Repository::at(path).git(&["update-index", flag, "-z", "--stdin"]).input(input).run()
}

/// Git reads one such file, so ours starts with the rules of the user's own.
fn write_ignore_file(path: &Path, hidden: &BTreeMap<String, Hidden>) -> Result<()> {
    let own = users_ignore_file(path)?.and_then(|file| fs::read_to_string(file).ok());
    let mut rules = own.unwrap_or_default() + "\n";
    for name in hidden.keys().filter(|name| !hidden[*name].tracked) {
        rules.push('/');
        for character in name.chars() {
            if r"\*?[ ".contains(character) {
                rules.push('\\');
            }
            rules.push(character);
        }
        rules.push('\n');
    }
    let file = git_folder(path)?.join(IGNORE_FILE);
    fs::write(&file, rules).map_err(|error| Error::io(format!("write {}", file.display()), &error))
}

fn users_ignore_file(path: &Path) -> Result<Option<PathBuf>> {
    let ask = ["config", "--type=path", "--get-all", "core.excludesFile"];
    let named = Repository::at(path).git(&ask).answer()?.unwrap_or_default();
    let named = named.lines().rfind(|file| !file.ends_with(IGNORE_FILE));
    Ok(named.map(PathBuf::from).or_else(platform::git_ignore_file))
}

/// The section of the repository's settings that holds for the worktree at `path` alone, and that
/// worktree's folder within git's.
pub(super) fn section(path: &Path) -> Result<(String, String)> {
    let folder = git_folder(path)?;
    let within = format!("worktrees/{}", folder.file_name().unwrap_or_default().display());
    Ok((format!("includeIf.gitdir:./{within}"), within))
}

fn use_ignore_file(path: &Path) -> Result<()> {
    let repository = Repository::at(path);
    let folder = git_folder(path)?;
    let own_settings = repository.git(&["config", "--file"]).arg(folder.join(SETTINGS_FILE));
    own_settings.arg("core.excludesFile").arg(folder.join(IGNORE_FILE)).run()?;
    let (section, within) = section(path)?;
    let _lock = repository.lock_worktrees()?;
    let include = [format!("{section}.path"), format!("{within}/{SETTINGS_FILE}")];
    repository.git(&["config", "--local"]).args(include).run()
}
