//! Limits on what a tree holds. Those of rooms, attachments and globs stand with their formats.

/// The newest tree format that this version reads and writes.
pub(crate) const FORMAT: u32 = 1;
/// Bytes in one document.
pub(crate) const DOCUMENT_BYTES: usize = 4 << 20;
/// Bytes in one document's frontmatter.
pub(crate) const FRONTMATTER_BYTES: usize = 64 << 10;
/// Levels of nesting in frontmatter.
pub(crate) const NESTING: usize = 32;
/// Non-blank lines in the body of SHARD.
pub(crate) const SHARD_LINES: usize = 80;
/// Non-blank lines in the body of a memory topic.
pub(crate) const MEMORY_LINES: usize = 50;
/// Bytes in a briefing: what the protocol block and the list of MCP tools leave of 12,000.
pub(crate) const BRIEFING_BYTES: usize = 2250;
/// Characters in a title.
pub(crate) const TITLE_CHARS: usize = 1000;
/// Bytes in an id or other name that becomes a file name.
pub(crate) const NAME_BYTES: usize = 100;
/// After this long without a sign of life, an agent's session is taken to have ended, and what it
/// last said of its work is no longer believed.
pub(crate) const SILENCE: chrono::TimeDelta = chrono::TimeDelta::minutes(30);
