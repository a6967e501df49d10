//! Tables, lists and phrases that several commands put their answers in.

use std::fmt::Display;

use unicode_width::UnicodeWidthStr;

use crate::{
    format::{render, text},
    model::{Lang, Role},
};

const CELL_BYTES: usize = 4000;

/// Rows with their columns aligned as a terminal shows them. A column that is empty throughout is left out.
pub fn table<const N: usize>(rows: impl IntoIterator<Item = [String; N]>) -> String {
    aligned(rows.into_iter().map(Vec::from).collect())
}

/// The work of [`table`], apart from it so that it is compiled once and not for each caller.
pub(super) fn aligned(mut rows: Vec<Vec<String>>) -> String {
    let mut widths = vec![0; rows.first().map_or(0, Vec::len)];
    for row in &mut rows {
        for (cell, width) in row.iter_mut().zip(&mut widths) {
            *cell = text::line(cell, CELL_BYTES);
            *width = cell.width().max(*width);
        }
    }
    let mut table = String::new();
    for row in &rows {
        for (cell, width) in row.iter().zip(&widths).filter(|(_, width)| **width > 0) {
            table += cell;
            table += &" ".repeat(width - cell.width() + 2);
        }
        table.truncate(table.trim_end_matches(' ').len());
        table.push('\n');
    }
    table
}

/// The last line of a list that `--limit` cut short.
pub fn more(left: impl Display) -> String {
    format!("… {left} more (--limit 0 shows all)")
}

/// A titled table of at most `rows` rows; nothing if there are none.
pub fn part<T, const N: usize>(
    title: &str,
    items: &[T],
    rows: usize,
    cells: impl Fn(&T) -> [String; N],
) -> String {
    let shown = items.iter().take(rows).map(|item| cells(item).into()).collect();
    titled(title, shown, items.len().saturating_sub(rows))
}

fn titled(title: &str, rows: Vec<Vec<String>>, left_out: usize) -> String {
    if rows.is_empty() {
        return String::new();
    }
    let mut text = format!("\n{title}\n");
    for line in aligned(rows).lines() {
        text += &format!("  {line}\n");
    }
    if left_out > 0 {
        text += &format!("  {}\n", more(left_out));
    }
    text
}

/// A line for each fact that has a value.
pub fn facts<const N: usize>(facts: [(&str, Option<String>); N]) -> String {
    render::facts(&facts)
}

/// A number with its noun, as in `1 file` and `2 files`.
pub fn count(number: u64, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// A role with its title, such as `L2 Contributor`.
pub fn role_name(role: Role) -> String {
    format!("{role} {}", role.title(Lang::En))
}
