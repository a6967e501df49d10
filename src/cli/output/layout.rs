//! Tables, lists and phrases that several commands put their answers in.

use std::fmt::Display;

use unicode_width::UnicodeWidthStr;

use crate::{
    format::text,
    model::{Lang, Role},
};

/// Rows with their columns aligned as a terminal shows them. A column that is empty throughout is left out.
pub(in crate::cli) fn table<const N: usize>(rows: impl IntoIterator<Item = [String; N]>) -> String {
    let rows: Vec<_> =
        rows.into_iter().map(|row| row.map(|cell| text::line(&cell, 4000))).collect();
    let mut widths = [0; N];
    for row in &rows {
        widths.iter_mut().zip(row).for_each(|(width, cell)| *width = cell.width().max(*width));
    }
    let mut table = String::new();
    for row in &rows {
        for (cell, width) in row.iter().zip(widths).filter(|(_, width)| *width > 0) {
            table += cell;
            table.extend(std::iter::repeat_n(' ', width - cell.width() + 2));
        }
        table.truncate(table.trim_end_matches(' ').len());
        table.push('\n');
    }
    table
}

/// A value that may be absent, for a column.
pub(in crate::cli) fn or_dash(value: Option<impl ToString>) -> String {
    value.map_or_else(|| "-".to_owned(), |value| value.to_string())
}

/// The last line of a list that `--limit` cut short.
pub(in crate::cli) fn more(left: impl Display) -> String {
    format!("… {left} more (--limit 0 shows all)")
}

/// A titled table of at most `rows` rows; nothing if there are none.
pub(in crate::cli) fn part<T, const N: usize>(
    title: &str,
    items: &[T],
    rows: usize,
    cells: impl Fn(&T) -> [String; N],
) -> String {
    let lines: String = table(items.iter().take(rows).map(cells))
        .lines()
        .map(|line| format!("  {line}\n"))
        .collect();
    match items.len().saturating_sub(rows) {
        _ if items.is_empty() => String::new(),
        0 => format!("\n{title}\n{lines}"),
        left => format!("\n{title}\n{lines}  {}\n", more(left)),
    }
}

/// A line for each fact that has a value.
pub(in crate::cli) fn facts<const N: usize>(facts: [(&str, Option<String>); N]) -> String {
    facts.into_iter().filter_map(|(name, value)| Some(format!("{name}: {}\n", value?))).collect()
}

/// The items with commas between them, if there are any.
pub(in crate::cli) fn listed(items: &[impl AsRef<str>]) -> Option<String> {
    (!items.is_empty()).then(|| items.iter().map(AsRef::as_ref).collect::<Vec<_>>().join(", "))
}

/// The first few of `items`, and how many more there are.
pub(in crate::cli) fn some_of(items: &[String]) -> String {
    match items.split_at_checked(4) {
        Some((first, rest @ [_, ..])) => format!("{} +{}", first.join(", "), rest.len()),
        _ => items.join(", "),
    }
}

/// A number with its noun, as in `1 file` and `2 files`.
pub(in crate::cli) fn count(number: u64, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// A role with its title, such as `L2 Contributor`.
pub(in crate::cli) fn role_name(role: Role) -> String {
    format!("{role} {}", role.title(Lang::En))
}
