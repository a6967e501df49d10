//! Long-term memory.

use super::{Permission, Shape, kind};

/// What was learned about one topic, in `memory/`.
pub(crate) struct TopicFile;

kind! {
    impl TopicFile {
        noun: "topic",
        folder: "memory",
        to_write: Permission::WriteMemory,
        searched: true,
    }
    keys {
        /// How often someone has said that the topic helped.
        USES = "uses" as Shape::Count,
        USED_AT = "used_at" as Shape::Timestamp,
        TAGS = "tags" as Shape::List,
    }
}
