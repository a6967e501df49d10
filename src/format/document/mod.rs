//! Bytes to documents and back, and edits that keep the rest.
