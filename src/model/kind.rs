//! The table of the kinds of document. Permissions, the edit guard, search and `doctor` all go by it.

use super::{
    ArchiveFile, Attachment, Badge, Batch, Claim, Conflict, Fault, Fields, Handoff, Key,
    LandingFile, Manifest, Message, PeersFile, Permission, Project, Proposal, ReminderFile, Review,
    Room, RoomSegment, Shard, Task, TopicFile, file_name, is_markdown,
};

/// Every kind of document that a tree holds.
pub(crate) static KINDS: &[Kind] = &[
    Task::KIND,
    Message::KIND,
    Manifest::KIND,
    Shard::KIND,
    Badge::KIND,
    TopicFile::KIND,
    ArchiveFile::KIND,
    Conflict::KIND,
    Claim::KIND,
    Handoff::KIND,
    Review::KIND,
    Room::KIND,
    RoomSegment::KIND,
    Attachment::KIND,
    Batch::KIND,
    Project::KIND,
    Proposal::KIND,
    ReminderFile::KIND,
    LandingFile::KIND,
    PeersFile::KIND,
];

/// All that is true of one kind of document as a whole.
pub(crate) struct Kind {
    /// What errors call one.
    pub noun: &'static str,
    /// The command that lists them.
    pub list_command: &'static str,
    /// Relative to `.shared/`; empty for `.shared/` itself.
    pub folder: &'static str,
    pub layout: Layout,
    /// What a new id starts with.
    pub prefix: &'static str,
    /// What it takes to replace one as a whole. The edit guard has finer rules for some kinds.
    pub to_write: Permission,
    /// Whether `collab search` looks through them.
    pub searched: bool,
    /// A typical line of its frontmatter, if a file without any frontmatter is broken.
    pub example: Option<&'static str>,
    pub keys: &'static [Key],
    /// Reads one, and gives its id if the kind has ids.
    pub read: fn(&Fields) -> Result<Option<String>, Fault>,
}

/// Which files in a kind's folder are of that kind.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Layout {
    /// All Markdown but a README.
    Flat,
    /// The Markdown whose name starts with the kind's prefix.
    Prefixed,
    /// As `Flat`, but one folder further down.
    Subfolders,
    /// As `Subfolders`, where each folder is one agent's own.
    ByAgent,
    /// The one file of this name.
    Single(&'static str),
}

impl Kind {
    /// What a declaration leaves unsaid.
    pub const DEFAULTS: Self = Self {
        noun: "document",
        list_command: "",
        folder: "",
        layout: Layout::Flat,
        prefix: "",
        to_write: Permission::WriteInbox,
        searched: false,
        example: None,
        keys: &[],
        read: |_| Ok(None),
    };

    /// The kind that the file at `path` is meant to be, going by its folder and name.
    pub fn of(path: &str) -> Option<&'static Self> {
        let (folder, name) = path.rsplit_once('/').unwrap_or(("", path));
        KINDS.iter().find(|kind| {
            let is_in_place = match kind.layout {
                Layout::Subfolders | Layout::ByAgent => {
                    folder.rsplit_once('/').is_some_and(|(parent, _)| parent == kind.folder)
                }
                _ => folder == kind.folder,
            };
            is_in_place && is_markdown(name) && kind.is_named(name)
        })
    }

    /// What it takes to replace the file at `path` as a whole: that of the kind whose folder it is
    /// in, at any depth. Case is ignored, since on macOS and Windows any spelling opens the same file.
    pub fn permission_to_write(path: &str) -> Permission {
        let top = path.split('/').next().unwrap_or(path).to_lowercase();
        let kind = KINDS.iter().find(|kind| match kind.layout {
            Layout::Single(name) => top == name.to_lowercase(),
            Layout::Prefixed if kind.folder.is_empty() => {
                top.starts_with(&kind.prefix.to_lowercase())
            }
            _ => top == kind.folder,
        });
        kind.map_or(Self::DEFAULTS.to_write, |kind| kind.to_write)
    }

    /// Whether a Markdown file of this name, in the kind's folder, is meant to be one.
    pub fn is_named(&self, name: &str) -> bool {
        match self.layout {
            Layout::Single(own) => name == own,
            Layout::Prefixed => name.starts_with(self.prefix),
            _ => !name.eq_ignore_ascii_case("README.md"),
        }
    }

    /// The path of the file called `name`, which has no extension.
    pub fn path(&self, name: &str) -> String {
        format!("{}/{name}.md", self.folder)
    }

    /// The path of a new file, named after its id and the first words of its title.
    pub fn titled_path(&self, id: &str, title: &str) -> String {
        format!("{}/{}", self.folder, file_name(id, title, 40))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Role;

    #[test]
    fn another_spelling_of_a_path_takes_the_same_role() {
        for path in ["MANIFEST.md", "manifest.md", "BADGE-a.md", "Badge-a.md", "Conflicts/C-1.md"] {
            assert_eq!(Kind::permission_to_write(path).least_role(), Role::L4, "{path}");
        }
    }

    #[test]
    fn a_file_is_of_the_kind_that_its_place_and_name_say() {
        for (path, noun) in [
            ("tasks/login.md", Some("task")),
            ("tasks/README.md", None),
            ("tasks/old/login.md", None),
            ("inbox/a/hello.md", Some("message")),
            ("inbox/hello.md", None),
            ("BADGE-a.md", Some("agent")),
            ("SHARD.md", Some("SHARD")),
            ("notes.md", None),
            ("files/F-1-a.md", Some("attachment")),
            ("files/a.md", None),
        ] {
            assert_eq!(Kind::of(path).map(|kind| kind.noun), noun, "{path}");
        }
    }
}
