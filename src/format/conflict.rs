//! A conflict record's file.

use super::{
    Entity, Fields,
    document::Document,
    outline::{self, Heading},
};
use crate::model::{Conflict, ConflictStatus, Fault, Lang, Time, inert_id, stem};

pub(crate) const FOLDER: &str = "conflicts";
pub(crate) const RULING: Heading = Heading { en: "Ruling", zh: "裁定", also: &["resolution"] };

impl Entity for Conflict {
    const NOUN: &'static str = "conflict";
    const LIST: &'static str = "collab conflict list";

    fn read(fields: &Fields) -> Result<Self, Fault> {
        fields.require_frontmatter("status: open")?;
        let id = &inert_id(fields.token("id").unwrap_or(stem(fields.path)));
        Ok(Self {
            id: id.to_owned(),
            title: fields.heading().unwrap_or(id).to_owned(),
            status: fields.keyword("status")?.unwrap_or(ConflictStatus::Open),
            file: fields.string("file").unwrap_or_default(),
            agent1: fields.agent("agent1"),
            agent2: fields.agent("agent2"),
            created_at: fields.time("created_at"),
            resolved_by: fields.agent("resolved_by"),
            resolved_at: fields.time("resolved_at"),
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
}

pub(crate) fn path_of(id: &str) -> String {
    format!("{FOLDER}/{id}.md")
}

/// An open record about `file`, with `text` between its title and the place for the ruling.
pub(crate) fn record(id: &str, file: &str, text: &str, at: Option<&Time>, lang: Lang) -> Document {
    let title =
        format!("\n# {}: {}\n", lang.pick("Conflict", "冲突记录"), super::text::line(file, 200));
    let waiting = lang.pick("_(for the chief engineer to fill in)_", "_（由总工填写）_");
    let mut document = Document::new(&outline::append_section(
        &outline::append(&title, text),
        RULING.text(lang),
        waiting,
    ));
    document.set("id", id);
    document.set("status", ConflictStatus::Open.as_str());
    document.set("file", file);
    if let Some(at) = at {
        document.set("created_at", at.to_string());
    }
    document
}
