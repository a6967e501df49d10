//! The archive.

use super::{Permission, Shape, kind};

/// What one day moved out of SHARD and memory, in `archive/`.
pub(crate) struct ArchiveFile;

kind! {
    impl ArchiveFile {
        noun: "archive",
        folder: "archive",
        to_write: Permission::WriteMemory,
        searched: true,
    }
    keys {
        DATE = "date" as Shape::Time,
    }
}
