//! Table rows. A backslash is doubled only before a pipe or a line break, so paths stay readable.

use std::iter::repeat_n;

const BREAK: &str = "<br>";

/// The text of each cell of a row, without the spaces round it.
pub(crate) fn cells(row: &str) -> Vec<String> {
    let row = row.trim();
    let mut rest = row.strip_prefix('|').unwrap_or(row);
    let mut cells = Vec::new();
    let mut cell = String::new();
    let finish = |cell: &mut String| std::mem::take(cell).trim_matches([' ', '\t']).to_owned();
    while !rest.is_empty() {
        let after = rest.trim_start_matches('\\');
        let backslashes = rest.len() - after.len();
        let length = if after.starts_with(BREAK) {
            BREAK.len()
        } else {
            after.chars().next().map_or(0, char::len_utf8)
        };
        let token;
        (token, rest) = after.split_at(length);
        let is_special = matches!(token, "|" | BREAK);
        cell.extend(repeat_n('\\', if is_special { backslashes / 2 } else { backslashes }));
        match token {
            "|" if backslashes.is_multiple_of(2) => cells.push(finish(&mut cell)),
            BREAK if backslashes.is_multiple_of(2) => cell.push('\n'),
            _ => cell.push_str(token),
        }
    }
    if !cell.is_empty() {
        cells.push(finish(&mut cell));
    }
    cells
}

/// One line, with its newline, that [`cells`] reads back.
pub(crate) fn row(cells: &[&str]) -> String {
    let mut out = String::from("|");
    for cell in cells {
        out.push(' ');
        let cell = cell.replace("\r\n", "\n").replace('\r', "\n");
        let mut backslashes = 0;
        for (at, c) in cell.char_indices() {
            if c == '\n' {
                out.extend(repeat_n("\\", backslashes).chain([BREAK]));
            } else if c == '|' || cell.split_at(at).1.starts_with(BREAK) {
                out.extend(repeat_n('\\', backslashes + 1).chain([c]));
            } else {
                out.push(c);
            }
            backslashes = if c == '\\' { backslashes + 1 } else { 0 };
        }
        out.push_str(" |");
    }
    out + "\n"
}

/// Whether `line` is the line of dashes below a table's header.
pub(crate) fn is_delimiter(line: &str) -> bool {
    line.contains('|') && line.contains('-') && line.bytes().all(|b| b"|-: \t".contains(&b))
}

/// A line of a table without the spaces and dashes that a formatter adds to line up its columns.
pub(crate) fn unpadded(line: &str) -> String {
    let mut cells = cells(line);
    if is_delimiter(line) {
        for cell in &mut cells {
            let left = if cell.starts_with(':') { ":" } else { "" };
            let right = if cell.ends_with(':') { ":" } else { "" };
            *cell = format!("{left}---{right}");
        }
    }
    row(&cells.iter().map(String::as_str).collect::<Vec<_>>())
}
