//! Running the system's git. Nothing else in the crate starts it.
//!
//! A failure is an error that carries git's own words. Only an answer that git really gave, such
//! as "no such commit", becomes `None`.

mod call;
mod conflicts;
mod merge;
mod repository;
mod snapshot;

pub(crate) use call::{Call, complaint};
pub(crate) use conflicts::Blob;
pub(crate) use merge::Merged;
pub(crate) use repository::{Checkout, Repository, checkout_around};
pub(crate) use snapshot::scratch_folder;

/// Marks the empty repository that keeps `git clean` out of a tree. That is no checkout.
pub(crate) const PLACEHOLDER: &str = ".git/collab-placeholder";
