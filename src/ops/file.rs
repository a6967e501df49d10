//! The file operations.
