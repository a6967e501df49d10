//! A handoff's file.

use super::{
    markdown,
    outline::{self, Heading},
};
use crate::model::Lang;

pub(crate) const DONE: Heading = Heading { en: "What was done", zh: "已完成", also: &[] };
pub(crate) const REVIEW: Heading = Heading { en: "What to review", zh: "审查要点", also: &[] };
pub(crate) const CHECK: Heading = Heading { en: "Check", zh: "检查结果", also: &[] };
pub(crate) const NEXT: Heading = Heading { en: "What is next", zh: "下一步", also: &[] };

/// `body` and then each of `parts` that has any text, under its heading.
pub(crate) fn with_sections(body: &str, parts: &[(Heading, &str)], lang: Lang) -> String {
    let filled = parts.iter().filter(|(_, text)| !text.trim().is_empty());
    filled.fold(body.to_owned(), |body, (heading, text)| {
        outline::append_section(&body, heading.text(lang), &markdown::inert(text, 2))
    })
}
