//! Running the system's git. Nothing else in the crate starts it.
//!
//! A failure is an error that carries git's own words. Only an answer that git really gave, such
//! as "no such commit", becomes `None`.

mod call;
mod checkouts;
mod conflicts;
mod merge;
mod repository;
mod snapshot;

pub(crate) use call::{Call, complaint};
pub(crate) use checkouts::{
    Checkout, across_worktrees, git_folder, is_half_made, is_whole_checkout,
};
pub(crate) use conflicts::Blob;
pub(crate) use merge::Merged;
pub(crate) use repository::{Repository, checkout_around};
pub(crate) use snapshot::scratch_folder;

/// Marks the empty repository that keeps `git clean` out of a tree. That is no checkout.
pub(crate) const PLACEHOLDER: &str = ".git/collab-placeholder";
