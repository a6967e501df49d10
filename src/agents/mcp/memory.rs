//! The tools for memory.

use super::{
    arguments::arguments,
    call::{Call, Run, rows},
};
use crate::{
    model::Result,
    ops::memory::{self, Note},
};

fn size(note: &Note) -> String {
    match note.limit {
        Some(limit) => format!("{}: {} lines of {limit}", note.path, note.lines),
        None => format!("{}: {} lines", note.path, note.lines),
    }
}

arguments! {
    struct Stats {}
}

impl Run for Stats {
    fn run(self, call: &Call) -> Result<String> {
        let stats = memory::stats(&call.context)?;
        let notes: Vec<_> = stats.shard.into_iter().chain(stats.memory).collect();
        Ok(format!("{}\narchive/: {} files", rows(&notes, "No memory.", size), stats.archive.len()))
    }
}

arguments! {
    struct Compact {}
}

impl Run for Compact {
    fn run(self, call: &Call) -> Result<String> {
        let compacted = memory::compact(&call.context)?;
        Ok(rows(&compacted, "Nothing to archive.", |file| {
            format!("{}: {} moved to {}", file.path, file.moved, file.archive)
        }))
    }
}

arguments! {
    struct Write {
        filename: String,
        content: String,
    }
}

impl Run for Write {
    fn run(self, call: &Call) -> Result<String> {
        let note = memory::add(&call.context, &self.filename, &self.content)?;
        Ok(size(&note))
    }
}
