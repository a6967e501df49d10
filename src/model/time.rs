//! Points in time as people write them.

/// A time or date from a document.
pub struct Time(String);
