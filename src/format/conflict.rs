//! A conflict record's file.

use super::{
    document::Document,
    outline::{self, Heading},
};
use crate::model::{Conflict, ConflictStatus, Lang, Time};

pub(crate) const RULING: Heading = Heading { en: "Ruling", zh: "裁定", also: &["resolution"] };

pub(crate) fn path_of(id: &str) -> String {
    Conflict::KIND.path(id)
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
    document.set(Conflict::ID, id);
    document.set(Conflict::STATUS, ConflictStatus::Open.as_str());
    document.set(Conflict::FILE, file);
    if let Some(at) = at {
        document.set(Conflict::CREATED_AT, at.to_string());
    }
    document
}
