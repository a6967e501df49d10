//! The file of a batch.
