//! Bytes to documents and back, edits that keep the rest, and the merge. Nothing here does I/O.

pub(crate) mod badge;
pub(crate) mod collision;
pub(crate) mod conflict;
pub(crate) mod copy;
pub(crate) mod document;
pub(crate) mod fields;
pub(crate) mod file;
pub(crate) mod handoff;
pub(crate) mod hunk;
pub(crate) mod import;
pub(crate) mod inbox;
pub(crate) mod manifest;
pub(crate) mod markdown;
pub(crate) mod merge;
pub(crate) mod outline;
pub(crate) mod overflow;
pub(crate) mod peers;
pub(crate) mod pruned;
pub(crate) mod render;
pub(crate) mod repeats;
pub(crate) mod repository;
pub(crate) mod review;
pub(crate) mod room;
pub(crate) mod shard;
pub(crate) mod task;
pub(crate) mod text;
