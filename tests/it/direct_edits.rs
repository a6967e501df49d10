//! Direct edits.
