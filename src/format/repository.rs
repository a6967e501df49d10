//! MANIFEST's table of the repositories that share the team.

use super::{
    markdown,
    outline::{self, Heading, Table, slice, splice},
};
use crate::model::{Lang, same_id};

const HEADING: Heading = Heading { en: "Repositories", zh: "仓库", also: &["repos"] };

/// A repository's name, what it is, and whom it serves.
pub(crate) type Row = [String; 3];

fn table(body: &str) -> Option<Table> {
    Table::within(body, &HEADING.find(body)?.content)
}

fn name_in(cells: &[String]) -> &str {
    cells.first().map_or("", |name| name.trim_matches(['`', '*']))
}

pub(crate) fn rows(body: &str) -> Vec<Row> {
    // Most teams have one repository, and then no Markdown need be parsed.
    if !body.to_ascii_lowercase().contains("repos") && !body.contains(HEADING.zh) {
        return Vec::new();
    }
    let mut rows = Vec::new();
    for range in table(body).map(|table| table.rows).unwrap_or_default() {
        let cells = markdown::cells(slice(body, &range));
        let cell = |index: usize| cells.get(index).cloned().unwrap_or_default();
        if !name_in(&cells).is_empty() {
            rows.push([name_in(&cells).to_owned(), cell(1), cell(2)]);
        }
    }
    rows
}

/// `body` with a row for `name`. What is `None` stays as it is, and so do columns that people added.
pub(crate) fn put(
    body: &str,
    name: &str,
    about: Option<&str>,
    serves: Option<&str>,
    lang: Lang,
) -> String {
    let row = |old: &[String]| {
        let mut cells: Vec<_> = old.iter().map(String::as_str).collect();
        cells.resize(cells.len().max(3), "");
        for (cell, new) in cells.iter_mut().zip([Some(name), about, serves]) {
            *cell = new.unwrap_or(cell);
        }
        markdown::row(&cells)
    };
    let Some(table) = table(body) else {
        let head = outline::table_head(
            &lang.pick(["Name", "What it is", "Whom it serves"], ["名称", "用途", "服务对象"]),
        );
        let text = outline::append(HEADING.content(body).unwrap_or_default(), &(head + &row(&[])));
        return HEADING.set(body, lang, &text);
    };
    for range in &table.rows {
        let cells = markdown::cells(slice(body, range));
        if same_id(name_in(&cells), name) {
            let is_unchanged = about.is_none() && serves.is_none();
            return if is_unchanged { body.to_owned() } else { splice(body, range, &row(&cells)) };
        }
    }
    splice(body, &(table.end()..table.end()), &row(&[]))
}
