//! The three-way merge.
