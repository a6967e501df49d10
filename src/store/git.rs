//! What git knows of the tree's own files.

use std::{collections::HashSet, path::Path};

use crate::git::{Call, checkout_around};

/// The tracked files under `folder` that equal git's index copy. None, if git cannot tell.
pub(super) fn unmodified(folder: &Path) -> HashSet<String> {
    if checkout_around(folder).is_none() {
        return HashSet::new();
    }
    let files = |args: &[&str]| -> HashSet<String> {
        Call::new(folder, args).entries().unwrap_or_default().into_iter().collect()
    };
    let tracked = files(&["ls-files", "-z"]);
    if tracked.is_empty() { tracked } else { &tracked - &files(&["ls-files", "-z", "--modified"]) }
}
