//! The record of an attachment.

use super::{document::Document, markdown};
use crate::model::Attachment;

/// The path of a new record, and the record so far.
pub(crate) fn record(id: &str, name: &str, note: &str) -> (String, Document) {
    let mut document = Document::new(&match note.trim() {
        "" => format!("\n# {name}\n"),
        note => format!("\n# {name}\n\n{}\n", markdown::inert(note, 1)),
    });
    document.set(Attachment::ID, id);
    document.set(Attachment::NAME, name);
    (Attachment::KIND.titled_path(id, name), document)
}

/// A number of bytes for people to read.
pub(crate) fn amount(bytes: u64) -> String {
    let units = [(30, "GiB"), (20, "MiB"), (10, "KiB")];
    match units.into_iter().find(|(shift, _)| bytes >> shift > 0) {
        Some((shift, unit)) => format!("{:.1} {unit}", bytes as f64 / f64::from(1u32 << shift)),
        None => format!("{bytes} B"),
    }
}
