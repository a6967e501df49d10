//! Making merges and moving branches. No checkout takes part in a merge, so one that is killed or
//! conflicts leaves nothing to clean up.

use super::{Repository, complaint};
use crate::model::{Code, Error, Result};

/// Git's exit status for options that it does not know.
const UNKNOWN_OPTION: i32 = 129;

/// The result of a merge.
#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Merged {
    /// The id of the merged tree.
    Clean(String),
    /// The files that conflict.
    Conflicts(Vec<String>),
}

impl Repository {
    pub fn tree_of(&self, commit: &str) -> Result<String> {
        self.git(&["rev-parse", "--verify", &format!("{commit}^{{tree}}")]).text()
    }

    /// Merges two commits as `git merge` would.
    pub fn merge_commits(&self, ours: &str, theirs: &str) -> Result<Merged> {
        let merge = ["merge-tree", "--write-tree", "--name-only", "--no-messages", "-z"];
        let output = self.git(&merge).args([ours, theirs]).output()?;
        let printed = String::from_utf8_lossy(&output.stdout);
        let mut entries = printed.split('\0').filter(|entry| !entry.is_empty()).map(str::to_owned);
        match (output.status.code(), entries.next()) {
            (Some(0), Some(tree)) => Ok(Merged::Clean(tree)),
            (Some(1), Some(_)) => Ok(Merged::Conflicts(entries.collect())),
            (Some(UNKNOWN_OPTION), _) => {
                Err(Error::new(Code::Io, "this git is too old to merge without a checkout")
                    .with_hint("install git 2.38 or later"))
            }
            _ => Err(Error::new(Code::Io, format!("git cannot merge: {}", complaint(&output)))),
        }
    }

    /// Applies to the tree `onto` the change that leads from the commit `from` to the commit `to`.
    pub fn apply_change(&self, onto: &str, from: &str, to: &str) -> Result<Merged> {
        // Before git 2.40 a merge's base cannot be named, so both sides are made children of it.
        let ours = self.unsigned_commit(&self.tree_of(onto)?, from)?;
        let theirs = self.unsigned_commit(&self.tree_of(to)?, from)?;
        self.merge_commits(&ours, &theirs)
    }

    /// A commit that is only a step in a merge, and that no branch will hold.
    pub fn unsigned_commit(&self, tree: &str, parent: &str) -> Result<String> {
        let commit = ["commit-tree", "--no-gpg-sign", "-m", "collab", "-p", parent, tree];
        self.committing_as("collab").git(&commit).text()
    }

    /// Makes a commit, and moves no branch.
    pub fn commit_tree(&self, tree: &str, parents: &[&str], message: &str) -> Result<String> {
        let parents = parents.iter().flat_map(|parent| ["-p", parent]);
        self.with_identity("collab")?
            .git(&["commit-tree", tree])
            .args(parents)
            .input(message)
            .text()
    }

    /// Moves `branch` forward from `old` to `new`, or makes it if `old` is `None`. Gives `false`,
    /// and changes nothing, if it is no longer at `old`.
    ///
    /// Where the branch is checked out, git moves the files with it. It refuses if that would touch
    /// a file with uncommitted changes, or replace one that is untracked or ignored.
    pub fn advance(&self, branch: &str, old: Option<&str>, new: &str) -> Result<bool> {
        let name = format!("refs/heads/{branch}");
        if self.resolve(&name)?.as_deref() != old {
            return Ok(false);
        }
        let checkouts = self.checkouts()?;
        let Some(checkout) = checkouts.iter().find(|c| c.branch.as_deref() == Some(branch)) else {
            let update = ["update-ref", "-m", "collab", &name, new, old.unwrap_or_default()];
            return self.git(&update).run().map(|()| true);
        };
        let merge = ["merge", "--quiet", "--ff-only", "--no-autostash", "--no-overwrite-ignore"];
        let output = Self::at(&checkout.path).git(&merge).args(["--no-squash", new]).output()?;
        if output.status.success() {
            return Ok(true);
        }
        let place = checkout.path.display();
        Err(Error::new(
            Code::Held,
            format!("{branch} cannot move in {place}: {}", complaint(&output)),
        )
        .with_hint(
            "nothing was changed: commit or set aside what is in the way, and run this again",
        ))
    }
}
