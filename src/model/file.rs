//! Attachments. A record is a document; its bytes are kept apart, under their checksum.

use super::{
    AgentId, Fault, Fields, Key, Layout, Permission, TaskId, Time, check_path, entity,
    is_unprintable, read,
};

const NAME_BYTES: usize = 200;

entity! {
    /// A file that one member sent to another, in `files/`.
    pub struct Attachment, known by id {
        /// Its id, such as `F-3fa85f64`.
        pub id: String = ID("id") => read::id,
        /// Its first heading.
        pub title: String = TITLE("title") as Prose => read_title,
        /// The name to save it under, which every platform allows.
        pub name: String = NAME("name") => read_name,
        /// Its length in bytes.
        pub size: Option<u64> = SIZE("size"),
        /// Its SHA-256 in hex. Without one, the content is the tree's own file `files/{name}`.
        pub sha256: Option<String> = SHA256("sha256") => read_checksum,
        /// The agent that sent it.
        pub from: Option<AgentId> = FROM("from"),
        /// Who was told of it. Every member may fetch it.
        pub to: Option<AgentId> = TO("to"),
        /// The task it is about.
        pub related_task: Option<TaskId> = RELATED_TASK("related_task"),
        /// When it was sent.
        pub created_at: Option<Time> = CREATED_AT("created_at"),
    }
    kind {
        noun: "attachment",
        list_command: "collab file list",
        folder: "files",
        // Other Markdown in the folder may be an attachment's content.
        layout: Layout::Prefixed,
        prefix: "F-",
        to_write: Permission::WriteInbox,
        example: Some("name: report.pdf"),
    }
}

impl Attachment {
    /// Bytes in one attachment.
    pub(crate) const LIMIT: u64 = 1 << 30;
}

fn read_title(fields: &Fields, _: Key) -> Result<String, Fault> {
    Ok(fields.heading().or(fields.text(Attachment::NAME)).unwrap_or_default().to_owned())
}

fn read_name(fields: &Fields, key: Key) -> Result<String, Fault> {
    fields.text(key).map(portable).ok_or_else(|| fields.fault(key, "it is missing"))
}

/// A record with a checksum names bytes that a peer may be asked for, so its size is checked too.
fn read_checksum(fields: &Fields, key: Key) -> Result<Option<String>, Fault> {
    let Some(checksum) = fields.token(key).map(str::to_lowercase) else { return Ok(None) };
    if !is_checksum(&checksum) {
        return Err(fields.fault(key, "it must be 64 hex digits"));
    }
    let size = fields.get_or_warn::<u64>(Attachment::SIZE);
    if size.is_none_or(|size| size > Attachment::LIMIT) {
        let cause = format!("it must be 0 to {} bytes", Attachment::LIMIT);
        return Err(fields.fault(Attachment::SIZE, cause));
    }
    Ok(Some(checksum))
}

/// Whether `text` is a SHA-256 in lower-case hex, and so safe as a file name.
pub(crate) fn is_checksum(text: &str) -> bool {
    text.len() == 64 && text.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'))
}

/// `name` as one file name that leads nowhere else and that every platform allows.
pub(crate) fn portable(name: &str) -> String {
    let is_unfit = |c: char| is_unprintable(c) || check_path(&format!("a{c}a")).is_err();
    let name = name.rsplit(['/', '\\']).next().unwrap_or_default().replace(is_unfit, "_");
    // The end has the extension.
    let start = name.ceil_char_boundary(name.len().saturating_sub(NAME_BYTES));
    let name = name.split_at(start).1.trim_start().trim_end_matches(['.', ' ']);
    if check_path(name).is_ok() { name.to_owned() } else { format!("_{name}") }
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
