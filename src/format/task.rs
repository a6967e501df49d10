//! A task's body: its description, acceptance criteria and progress log.

use chrono::{DateTime, SecondsFormat, Utc};

use super::{
    markdown::{self, Checkbox},
    outline::{self, Heading, Table, slice, splice},
};
use crate::model::{AgentId, Lang, Status, Task};

const ACCEPTANCE: Heading =
    Heading { en: "Acceptance criteria", zh: "验收标准", also: &["acceptance"] };
pub(crate) const LOG: Heading =
    Heading { en: "Progress log", zh: "进度日志", also: &["progress", "log"] };

/// The body of a new task, before anything is logged.
pub(crate) fn body(
    id: &str,
    title: &str,
    description: &str,
    acceptance: &[String],
    lang: Lang,
) -> String {
    let mut body = format!("\n# {id}: {title}\n");
    if !description.trim().is_empty() {
        body = outline::append(&body, &markdown::inert(description, 2));
    }
    if !acceptance.is_empty() {
        body = add_criteria(&body, acceptance, lang);
    }
    body
}

/// `body` with the task's heading retitled, if it has the usual one.
pub(crate) fn retitle(body: &str, task: &Task, title: &str) -> String {
    let heading = |title: &str| format!("# {}: {title}\n", task.id);
    body.replacen(&heading(&task.title), &heading(title), 1)
}

/// `body` with `text` between its title and its first section.
pub(crate) fn set_description(body: &str, text: &str) -> String {
    let content = description_range(body);
    let part =
        markdown::Section { level: 1, title: String::new(), range: content.clone(), content };
    outline::set_content(body, &part, &markdown::inert(text, 2))
}

pub(crate) fn description(body: &str) -> &str {
    outline::slice(body, &description_range(body)).trim_matches('\n')
}

/// The part between the title and the first section.
fn description_range(body: &str) -> std::ops::Range<usize> {
    let sections = markdown::sections(body);
    let start = sections.first().filter(|s| s.level == 1).map_or(0, |s| s.content.start);
    let next = sections.iter().find(|s| s.level <= 2 && s.range.start >= start);
    start..next.map_or(body.len(), |s| s.range.start)
}

/// The acceptance checkboxes; with no such section, every checkbox of the body.
pub(crate) fn criteria(body: &str) -> Vec<Checkbox> {
    let part = ACCEPTANCE.find(body).map_or(0..body.len(), |section| section.content);
    markdown::checkboxes(body).into_iter().filter(|item| part.contains(&item.mark)).collect()
}

pub(crate) fn set_checked(body: &str, item: &Checkbox, checked: bool) -> String {
    let mark = if checked { "x" } else { " " };
    [slice(body, &(0..item.mark)), mark, slice(body, &(item.mark + 1..body.len()))].concat()
}

pub(crate) fn add_criteria(body: &str, criteria: &[String], lang: Lang) -> String {
    let one_line = |text: &String| text.split_whitespace().collect::<Vec<_>>().join(" ");
    let items: String = criteria.iter().map(|text| format!("- [ ] {}\n", one_line(text))).collect();
    let Some(section) = ACCEPTANCE.find(body) else {
        let block = format!("## {}\n\n{items}", ACCEPTANCE.text(lang));
        return match LOG.find(body) {
            Some(log) => splice(body, &(log.range.start..log.range.start), &format!("{block}\n")),
            None => outline::append(body, &block),
        };
    };
    let content = slice(body, &section.content);
    if content.trim().is_empty() || outline::is_placeholder(content) {
        return outline::set_content(body, &section, &items);
    }
    let after = slice(content, &(content.trim_end().len()..content.len()));
    let blank_lines = after.split_once('\n').map_or("", |(_, rest)| rest);
    let end = section.content.end - blank_lines.len();
    splice(body, &(end..end), &items)
}

/// A row of a progress log.
pub(crate) struct LogRow {
    pub at: String,
    pub by: AgentId,
    pub text: String,
}

impl LogRow {
    /// The change of status that the row starts with, as in `REVIEW → DONE: fine`.
    pub fn transition(&self) -> Option<(Status, Status)> {
        let change = self.text.split([':', '：']).next()?;
        let (from, to) = change.split_once('→').or_else(|| change.split_once("->"))?;
        Some((from.trim().parse().ok()?, to.trim().parse().ok()?))
    }
}

/// The progress log, newest first.
pub(crate) fn log(body: &str) -> Vec<LogRow> {
    let table = LOG.find(body).and_then(|section| Table::within(body, &section.content));
    let row = |range| {
        let mut cells = markdown::cells(slice(body, &range)).into_iter();
        Some(LogRow {
            at: cells.next()?,
            by: AgentId::written(&cells.next()?),
            text: cells.next()?,
        })
    };
    table.map(|table| table.rows).unwrap_or_default().into_iter().filter_map(row).collect()
}

/// `body` with a row at the top of its progress log, which is made if it is missing.
pub(crate) fn add_log(
    body: &str,
    at: DateTime<Utc>,
    by: &AgentId,
    text: &str,
    lang: impl Fn() -> Lang,
) -> String {
    let row = markdown::row(&[&at.to_rfc3339_opts(SecondsFormat::Secs, true), by.as_str(), text]);
    let head =
        || outline::table_head(&lang().pick(["Time", "By", "Event"], ["时间", "操作人", "内容"]));
    let Some(section) = LOG.find(body) else {
        return outline::append_section(body, LOG.text(lang()), &(head() + &row));
    };
    match Table::within(body, &section.content) {
        Some(table) => splice(body, &(table.head.end..table.head.end), &row),
        None => {
            let start = section.content.start;
            splice(body, &(start..start), &format!("\n{}{row}\n", head()))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_criterion_goes_below_the_last_whatever_space_ends_that() {
        for space in ["", "  ", "\u{3000}", "\u{a0}"] {
            let body = |more: &str| {
                format!("# T\n\n## Acceptance\n\n- [ ] one{space}\n{more}\n## Notes\n\nkeep\n")
            };
            assert_eq!(add_criteria(&body(""), &["two".to_owned()], Lang::En), body("- [ ] two\n"));
        }
    }
}
