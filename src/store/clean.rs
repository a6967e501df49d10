//! Keeping the record through `git clean -xfd`, which removes all that is ignored or not committed.
//!
//! Git leaves alone a folder that is a repository of its own. So an ignored tree gets an empty
//! repository, and a tracked tree gets one in `.local/`. What the command then still takes from a
//! tracked tree, the files that were never added, comes back from history. To notice that it ran,
//! a tracked tree holds an empty folder, which git neither shows nor commits, but does clean away.

use std::{collections::BTreeSet, fs, io, path::Path, thread, time::Duration};

use super::{Store, atomic::set_line, history::Event, local, walk::relative};
use crate::{
    git::{Call, PLACEHOLDER, Repository},
    model::{AgentId, Error, Manifest, PeersFile, Result, Warning},
};

const CANARY: &str = ".git-clean-check";
/// In `.local/`: says that the project's git sees the tree.
const TRACKED: &str = "tracked";
/// Git removes the canary first, so it may still be at work on the rest.
const CLEANING: Duration = Duration::from_millis(300);

/// Makes the least that git takes for a repository. It is bare, so that a git command typed in the
/// folder is refused rather than applied to the wrong repository.
fn make_placeholder(folder: &Path) -> io::Result<()> {
    let git = folder.join(".git");
    if git.exists() {
        return Ok(());
    }
    // It is made aside, since half a repository would protect nothing and never be finished.
    let aside = folder.join(format!(".{:x}.tmp", getrandom::u64().map_err(io::Error::other)?));
    let made = fill_placeholder(&aside).and_then(|()| fs::rename(aside.join(".git"), &git));
    let removed = fs::remove_dir_all(&aside);
    // Another command may have been quicker.
    if git.exists() { removed } else { made }
}

fn fill_placeholder(folder: &Path) -> io::Result<()> {
    let git = folder.join(".git");
    for name in ["objects", "refs"] {
        fs::create_dir_all(git.join(name))?;
        // Some ways of copying a tree leave empty folders out.
        fs::write(git.join(name).join(".keep"), "")?;
    }
    let note = "This empty repository only keeps `git clean` out of the folder around it.\n";
    fs::write(folder.join(PLACEHOLDER), note)?;
    fs::write(git.join("config"), "[core]\n\tbare = true\n")?;
    fs::write(git.join("HEAD"), "ref: refs/heads/main\n")
}

fn is_ignored(folder: &Path) -> Result<bool> {
    let (Some(parent), Some(name)) = (folder.parent(), folder.file_name()) else {
        return Ok(false);
    };
    Ok(Call::new(parent, &["check-ignore", "--quiet", "--"]).arg(name).answer()?.is_some())
}

impl Store {
    /// Whether the tree is a repository of its own, and so out of the reach of the project's git.
    pub(super) fn is_hidden_from_git(&self) -> bool {
        self.root.join(PLACEHOLDER).exists()
    }

    /// Whether the project's git sees the tree.
    pub fn is_tracked(&self) -> bool {
        self.git().may_track() && self.local().stat(TRACKED).is_some()
    }

    /// Readies the tree for `git clean`, as one that the project tracks or as one that it ignores.
    pub fn guard_against_clean(&self, is_tracked: bool) -> Result<()> {
        let failed = |error| Error::io("guard the tree against `git clean`", &error);
        if let Err(error) = self.exclude(!is_tracked) {
            self.warn(Warning::new(error.message));
        }
        if !is_tracked {
            self.local().remove(TRACKED).map_err(failed)?;
            return make_placeholder(&self.root).map_err(failed);
        }
        if self.is_hidden_from_git() {
            fs::remove_dir_all(self.root.join(".git")).map_err(failed)?;
        }
        if Repository::around(&self.root)?.is_none() {
            return Ok(());
        }
        let local = self.local().folder().map_err(failed)?;
        // `git add` fails on a repository that has no commit, unless it is ignored.
        if is_ignored(&self.root.join(local::FOLDER))? {
            make_placeholder(&local).map_err(failed)?;
        }
        fs::create_dir_all(self.root.join(CANARY)).map_err(failed)?;
        self.local().write(TRACKED, b"").map_err(failed)
    }

    /// Has this clone ignore the whole tree on every branch, or else only its private files.
    /// `git add` fails on a repository that has no commit, so the placeholder must stay ignored
    /// where `.gitignore` is older or cleaned away. So must the token in `peers.yaml`.
    fn exclude(&self, is_whole: bool) -> Result<()> {
        let Some(repository) = Repository::around(&self.root)? else { return Ok(()) };
        let Some(within) = relative(repository.folder(), &self.root) else { return Ok(()) };
        let file = repository.git_path("info/exclude")?;
        let rules = [
            (format!("/{within}/"), is_whole),
            (format!("/{within}/{}/", local::FOLDER), !is_whole),
            (format!("/{within}/{}", PeersFile::PATH), !is_whole),
        ];
        let set = rules.iter().try_for_each(|(rule, is_wanted)| set_line(&file, rule, *is_wanted));
        set.map_err(|error| Error::io(format!("update {}", file.display()), &error))
    }

    /// Guards a tree that is not guarded yet, and brings back what `git clean` has taken.
    /// For an ignored tree that is guarded, this is one `stat`.
    pub fn outlast_clean(&self) -> Result<()> {
        if !self.git().may_track() {
            return Ok(());
        }
        if self.local().stat(TRACKED).is_none() {
            // A folder that is no tree yet is about to be told whether git tracks it.
            if self.stat(Manifest::PATH).is_none() || Repository::around(&self.root)?.is_none() {
                return Ok(());
            }
            let has_tracked_files = !Call::new(&self.root, &["ls-files"]).bytes()?.is_empty();
            return self.guard_against_clean(has_tracked_files || !is_ignored(&self.root)?);
        }
        if self.root.join(CANARY).exists() {
            return Ok(());
        }
        thread::sleep(CLEANING);
        let _lock = self.lock()?;
        self.bring_back_cleaned()?;
        self.guard_against_clean(true)
    }

    fn bring_back_cleaned(&self) -> Result<()> {
        let git = self.git();
        let mut cleaned = Vec::new();
        for history in self.history_files() {
            let paths: BTreeSet<_> = history.records.iter().map(|record| &record.path).collect();
            for path in paths.into_iter().filter(|path| self.stat(path).is_none()) {
                let last = history.of(path).next_back();
                if last.is_some_and(|record| record.event == Event::Deleted) {
                    continue;
                }
                let text = history.last_accepted(path).and_then(|record| history.text(record));
                let Some(text) = text else { continue };
                // `git stash --include-untracked` cleans too, but keeps what it takes.
                if !git.is_tracked(path) && !git.has_ever_committed(path) {
                    cleaned.push((path.clone(), text));
                }
            }
        }
        if cleaned.is_empty() {
            return Ok(());
        }
        self.write(AgentId::system(), |tx| {
            cleaned.iter().try_for_each(|(path, text)| tx.put_bytes(path, text.clone()))
        })?;
        self.warn(Warning::new(format!(
            "`git clean` removed {} uncommitted file(s) of the team, and history has put them back",
            cleaned.len()
        )));
        Ok(())
    }
}
