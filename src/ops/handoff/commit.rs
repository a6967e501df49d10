//! What git says of the work that is handed off, and whether this clone has it.

use std::path::{Path, PathBuf};

use chrono::{DateTime, Utc};

use crate::{
    format::text,
    model::{Code, Error, Handoff, Result},
    ops::presence,
    store::{git, root},
};

/// The branches that others are usually cut from.
const TRUNKS: [&str; 5] = [
    "refs/heads/main",
    "refs/heads/master",
    "refs/remotes/origin/HEAD",
    "refs/remotes/origin/main",
    "refs/remotes/origin/master",
];

#[derive(Default)]
pub(super) struct Work {
    pub commit: Option<String>,
    pub branch: Option<String>,
    pub base: Option<String>,
    pub files: Vec<String>,
    pub uncommitted: Vec<String>,
}

struct Repository(PathBuf);

impl Repository {
    fn lines(&self, args: &[&str]) -> Vec<String> {
        git::output(&self.0, args).unwrap_or_default().lines().map(str::to_owned).collect()
    }

    fn line(&self, args: &[&str]) -> Option<String> {
        self.lines(args).into_iter().next()
    }

    /// The files that a command with `-z` prints, each after `skip` bytes, without the tree's own.
    fn files(&self, args: &[&str], skip: usize) -> Vec<String> {
        let output = git::output(&self.0, args).unwrap_or_default();
        let names = output.split_terminator('\0').filter_map(|entry| entry.get(skip..));
        let outside = |name: &&str| !name.split('/').any(|part| part == root::NAME);
        names.filter(outside).map(str::to_owned).collect()
    }

    fn resolve(&self, revision: &str) -> Option<String> {
        let commit = format!("{revision}^{{commit}}");
        self.line(&["rev-parse", "--verify", "--quiet", "--end-of-options", &commit])
    }

    fn named(&self, revision: &str) -> Result<String> {
        self.resolve(revision).ok_or_else(|| {
            let message = format!("'{}' is no commit of this clone", text::line(revision, 80));
            Error::new(Code::NotFound, message)
                .with_hint("run this in the checkout that has the work, and see `git log`")
        })
    }

    /// The branch that is checked out if it has `commit`, or else any that does.
    fn branch_with(&self, commit: &str) -> Option<String> {
        let format = "--format=%(refname:lstrip=2)";
        let all = self.lines(&["for-each-ref", format, "--contains", commit, "refs/heads"]);
        presence::branch(&self.0).filter(|own| all.contains(own)).or(all.into_iter().next())
    }

    /// Where the commit's branch left the trunk. On the trunk itself, the last commit from before
    /// the work `started`, or else the parent.
    fn base_of(&self, commit: &str, started: Option<DateTime<Utc>>) -> Option<String> {
        let trunks = self.lines(&[&["for-each-ref", "--format=%(refname)"], &TRUNKS[..]].concat());
        let args = ["merge-base", commit].into_iter().chain(trunks.iter().map(String::as_str));
        let earlier = |base: &String| base != commit;
        let before_start = || {
            let before = format!("--min-age={}", started?.timestamp());
            self.line(&["rev-list", "-1", "--first-parent", &before, commit, "--"])
        };
        self.line(&args.collect::<Vec<_>>())
            .filter(earlier)
            .or_else(|| before_start().filter(earlier))
            .or_else(|| self.resolve(&format!("{commit}^")))
    }
}

/// The work at `commit`, or else at HEAD, in the repository around `folder`. Empty if there is none.
pub(super) fn describe(
    folder: &Path,
    commit: Option<&str>,
    base: Option<&str>,
    started: Option<DateTime<Utc>>,
) -> Result<Work> {
    let repository = Repository(git::top(folder).unwrap_or_else(|| folder.to_owned()));
    let head = repository.resolve("HEAD");
    let base = base.map(|base| repository.named(base)).transpose()?;
    let commit = commit.map(|commit| repository.named(commit)).transpose()?.or(head.clone());
    let uncommitted = if commit == head {
        repository.files(&["status", "--porcelain", "-z", "--no-renames"], "XY ".len())
    } else {
        Vec::new()
    };
    let Some(commit) = commit else { return Ok(Work { uncommitted, ..Work::default() }) };
    let base = base.or_else(|| repository.base_of(&commit, started));
    let mut diff = vec!["diff-tree", "-r", "-z", "--root", "--name-only", "--no-commit-id"];
    diff.extend(base.as_deref().into_iter().chain([commit.as_str(), "--"]));
    let (files, branch) = (repository.files(&diff, 0), repository.branch_with(&commit));
    Ok(Work { commit: Some(commit), branch, base, files, uncommitted })
}

/// If the handoff's commit is not in the repository around `folder`, a sentence on how to get it.
pub(crate) fn absence(folder: &Path, handoff: &Handoff) -> Option<String> {
    let commit = handoff.commit.as_ref()?;
    // Both come from a file, and a reader may run the command as it is printed.
    let is_plain = |name: &&String| {
        !name.starts_with('-') && name.chars().all(|c| c.is_alphanumeric() || "/._-".contains(c))
    };
    if is_plain(&commit) && Repository(folder.to_owned()).resolve(commit).is_some() {
        return None;
    }
    let author = handoff.from.as_ref().map_or("its author", |from| from.as_str());
    let remedy = match handoff.branch.as_ref().filter(is_plain) {
        Some(branch) => format!("run `git fetch origin {branch}`, or ask {author} to push it"),
        None => format!("ask {author} which branch to fetch"),
    };
    Some(format!("commit {} is not in this clone: {remedy}", text::line(commit, 64)))
}
