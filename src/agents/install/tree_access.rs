//! The setting that lets a sandboxed tool reach the tree from another folder.

use std::path::{Path, PathBuf};

use super::{change::resolve, program::portable};
use crate::ops::install;

#[derive(Clone, Debug)]
pub(super) struct TreeAccess {
    pub keys: &'static [&'static str],
    /// The item that the list is to hold, if it needs one.
    pub wanted: Option<String>,
    /// What the tool takes a relative path to start from.
    base: PathBuf,
    tree: PathBuf,
    /// What stands before and after the path in an item.
    frame: [&'static str; 2],
}

impl TreeAccess {
    /// The setting in `folder`, with no item wanted.
    pub fn new(keys: &'static [&'static str], folder: &Path, tree: &Path) -> Self {
        Self { keys, wanted: None, base: folder.to_owned(), tree: tree.to_owned(), frame: ["", ""] }
    }

    pub fn absolute(self) -> Self {
        Self { wanted: Some(portable(&self.tree)), ..self }
    }

    /// The same as a rule of Claude Code's. In a worktree that it made itself, it reads no extra
    /// folder of the main checkout without one.
    pub fn as_read_rule(&self) -> Self {
        let frame @ [before, after] = ["Read(/", "/**)"];
        let absolute = self.wanted.as_ref().filter(|path| is_absolute(path));
        let wanted = absolute.map(|path| format!("{before}{path}{after}"));
        Self { keys: &["permissions", "allow"], wanted, frame, ..self.clone() }
    }

    fn path_in<'a>(&self, item: &'a str) -> Option<&'a str> {
        let [before, after] = self.frame;
        item.strip_prefix(before)?.strip_suffix(after)
    }

    pub fn relative(self) -> Self {
        let mut way_up = PathBuf::new();
        for above in self.base.ancestors() {
            if let Ok(way_down) = self.tree.strip_prefix(above) {
                return Self { wanted: Some(portable(&way_up.join(way_down))), ..self };
            }
            way_up.push("..");
        }
        // The tree is on another drive.
        self.absolute()
    }

    /// Whether an item leads to this tree, or is the path that a tree had on another machine or
    /// before a move. One that leads to another tree is the user's.
    pub fn is_ours(&self, item: &str) -> bool {
        let Some(path) = self.path_in(item) else { return false };
        let target = resolve(&self.base.join(path));
        target == self.tree || (install::names_a_tree(path) && !target.exists())
    }

    /// Whether an install takes an item out. A relative one stays, since it may be right in another
    /// checkout of the same file.
    pub fn is_outdated(&self, item: &str) -> bool {
        self.path_in(item).is_some_and(is_absolute)
            && self.is_ours(item)
            && self.wanted.as_deref() != Some(item)
    }
}

/// Whether a path is absolute on any platform: it may be a teammate's.
pub(super) fn is_absolute(item: &str) -> bool {
    item.starts_with(['/', '\\']) || item.get(1..2) == Some(":")
}
