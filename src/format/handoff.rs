//! A handoff's file.

use super::{
    Entity, Fields, markdown,
    outline::{self, Heading},
};
use crate::model::{Fault, Handoff, Lang, TaskId};

pub(crate) const FOLDER: &str = "handoffs";
pub(crate) const DONE: Heading = Heading { en: "What was done", zh: "已完成", also: &[] };
pub(crate) const REVIEW: Heading = Heading { en: "What to review", zh: "审查要点", also: &[] };
pub(crate) const NEXT: Heading = Heading { en: "What is next", zh: "下一步", also: &[] };

/// The task that a handoff or review is about.
pub(super) fn task_of(fields: &Fields) -> Result<TaskId, Fault> {
    let id = fields.task("task").or_else(|| fields.task("related_task"));
    id.ok_or_else(|| fields.fault("task", "missing; give the task's id"))
}

impl Entity for Handoff {
    const NOUN: &'static str = "handoff";
    const LIST: &'static str = "collab handoff list";

    fn read(fields: &Fields) -> Result<Self, Fault> {
        fields.require_frontmatter("task: T-3fa85f64")?;
        let id = &fields.id();
        let files = fields.list("files", str::to_owned);
        Ok(Self {
            id: id.to_owned(),
            title: fields.title().unwrap_or(id).to_owned(),
            task: task_of(fields)?,
            from: fields.agent("from"),
            to: fields.agent("to").ok_or_else(|| fields.fault("to", "missing; name a reviewer"))?,
            commit: fields.string("commit"),
            branch: fields.string("branch"),
            base: fields.string("base"),
            files_total: fields.number("files_total").unwrap_or(0).max(files.len() as u64),
            files,
            uncommitted: fields.list("uncommitted", str::to_owned),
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
}

/// `body` and then each of `parts` that has any text, under its heading.
pub(crate) fn with_sections(body: &str, parts: &[(Heading, &str)], lang: Lang) -> String {
    let filled = parts.iter().filter(|(_, text)| !text.trim().is_empty());
    filled.fold(body.to_owned(), |body, (heading, text)| {
        outline::append_section(&body, heading.text(lang), &markdown::inert(text, 2))
    })
}
