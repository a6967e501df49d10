//! Bytes to documents and back, edits that keep the rest, and the merge. Nothing here does I/O.

pub(crate) mod document;
pub(crate) mod markdown;
pub(crate) mod merge;
