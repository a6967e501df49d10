//! The project operations.
