//! The record of an attachment. Its bytes are kept apart, under their checksum.

use serde::Serialize;

use super::{Entity, Fields, document::Document, markdown, text};
use crate::model::{AgentId, Extra, Fault, TaskId, Time, check_path, file_name};

pub(crate) const FOLDER: &str = "files";
pub(crate) const PREFIX: &str = "F-";
/// Bytes in one attachment.
pub(crate) const LIMIT: u64 = 1 << 30;
const NAME_BYTES: usize = 200;

/// A file that one member sent to another, in `files/`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Attachment {
    /// Its id, such as `F-3fa85f64`.
    pub id: String,
    /// Its first heading.
    pub title: String,
    /// The name to save it under, which every platform allows.
    pub name: String,
    /// Its length in bytes.
    pub size: Option<u64>,
    /// Its SHA-256 in hex. Without one, the content is the tree's own file `files/{name}`.
    pub sha256: Option<String>,
    /// The sender.
    pub from: Option<AgentId>,
    /// Who was told of it. Every member may fetch it.
    pub to: Option<AgentId>,
    /// The task it is about.
    pub related_task: Option<TaskId>,
    /// When it was sent.
    pub created_at: Option<Time>,
    /// The record's own file, relative to `.shared/`.
    pub path: String,
    #[serde(flatten)]
    pub(crate) extra: Extra,
}

impl Entity for Attachment {
    const NOUN: &'static str = "attachment";
    const LIST: &'static str = "collab file list";

    fn read(fields: &Fields) -> Result<Self, Fault> {
        fields.require_frontmatter("name: report.pdf")?;
        let name = fields.text("name").ok_or_else(|| fields.fault("name", "it is missing"))?;
        let (size, sha256) = (fields.number("size"), fields.token("sha256").map(str::to_lowercase));
        if let Some(sha256) = &sha256 {
            if !is_checksum(sha256) {
                return Err(fields.fault("sha256", "it must be 64 hex digits"));
            } else if size.is_none_or(|size| size > LIMIT) {
                return Err(fields.fault("size", format!("it must be 0 to {LIMIT} bytes")));
            }
        }
        Ok(Self {
            id: fields.id(),
            title: fields.heading().unwrap_or(name).to_owned(),
            name: portable(name),
            size,
            sha256,
            from: fields.agent("from"),
            to: fields.agent("to"),
            related_task: fields.task("related_task"),
            created_at: fields.time("created_at"),
            path: fields.path.to_owned(),
            extra: fields.extra(),
        })
    }

    fn id(&self) -> &str {
        &self.id
    }

    fn path(&self) -> &str {
        &self.path
    }

    /// Other Markdown in the folder may be content.
    fn is_named(name: &str) -> bool {
        name.starts_with(PREFIX)
    }
}

/// Whether `text` is a SHA-256 in lower-case hex, and so safe as a file name.
pub(crate) fn is_checksum(text: &str) -> bool {
    text.len() == 64 && text.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'))
}

/// `name` as one file name that leads nowhere else and that every platform allows.
pub(crate) fn portable(name: &str) -> String {
    let is_unfit = |c: char| text::is_unprintable(c) || check_path(&format!("a{c}a")).is_err();
    let name = name.rsplit(['/', '\\']).next().unwrap_or_default().replace(is_unfit, "_");
    // The end has the extension.
    let start = name.ceil_char_boundary(name.len().saturating_sub(NAME_BYTES));
    let name = name.split_at(start).1.trim_start().trim_end_matches(['.', ' ']);
    if check_path(name).is_ok() { name.to_owned() } else { format!("_{name}") }
}

/// The path of a new record, and the record so far.
pub(crate) fn record(id: &str, name: &str, note: &str) -> (String, Document) {
    let mut document = Document::new(&match note.trim() {
        "" => format!("\n# {name}\n"),
        note => format!("\n# {name}\n\n{}\n", markdown::inert(note, 1)),
    });
    document.set("id", id);
    document.set("name", name);
    (format!("{FOLDER}/{}", file_name(id, name, 40)), document)
}

/// A number of bytes for people to read.
pub(crate) fn amount(bytes: u64) -> String {
    let units = [(30, "GiB"), (20, "MiB"), (10, "KiB")];
    match units.into_iter().find(|(shift, _)| bytes >> shift > 0) {
        Some((shift, unit)) => format!("{:.1} {unit}", bytes as f64 / f64::from(1u32 << shift)),
        None => format!("{bytes} B"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_name_becomes_one_that_stays_in_its_folder() {
        for (name, fit) in [
            ("報告 1.pdf", "報告 1.pdf"),
            ("../../etc/passwd", "passwd"),
            (r"C:\Users\a.txt", "a.txt"),
            ("12:30\n.log", "12_30_.log"),
            ("..", "_"),
            ("nul.txt", "_nul.txt"),
        ] {
            assert_eq!(portable(name), fit);
        }
        let long = portable(&format!("{}.tar", "長".repeat(200)));
        assert!(long.len() <= NAME_BYTES && long.ends_with(".tar"));
    }
}
