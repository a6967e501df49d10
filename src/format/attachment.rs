//! The file of a attachment.
