//! Printing: results to stdout as text or JSON, the rest to stderr. No control character of
//! anyone's text gets through, and a closed pipe is not an error.

mod layout;

use std::{
    cell::RefCell,
    io::{self, BufWriter, IsTerminal, Write},
};

use anstyle::{AnsiColor, Style};
pub(super) use layout::{count, facts, more, part, role_name, table};
use serde::Serialize;

pub(super) use crate::format::render::{or_dash, some_of};
use crate::{
    format::text::{self, is_unprintable, printable},
    model::{Error, Result, Warning},
    platform,
};

const ROWS: usize = 50;
const WARNINGS: usize = 20;

pub(super) struct Output {
    pub json: bool,
    limit: Option<usize>,
    failure: RefCell<Option<io::Error>>,
}

/// Escapes also the control characters that JSON allows raw.
struct Escaping;

impl serde_json::ser::Formatter for Escaping {
    fn write_string_fragment<W: ?Sized + Write>(
        &mut self,
        writer: &mut W,
        fragment: &str,
    ) -> io::Result<()> {
        if fragment.bytes().all(|byte| byte < 0x7f) || !fragment.contains(is_unprintable) {
            return writer.write_all(fragment.as_bytes());
        }
        fragment.chars().try_for_each(|c| {
            if is_unprintable(c) {
                write!(writer, "\\u{:04x}", c as u32)
            } else {
                write!(writer, "{c}")
            }
        })
    }
}

fn write_json(writer: &mut impl Write, value: &(impl Serialize + ?Sized)) -> io::Result<()> {
    value.serialize(&mut serde_json::Serializer::with_formatter(&mut *writer, Escaping))?;
    writer.write_all(b"\n")
}

fn label(word: &str, colour: AnsiColor) -> String {
    let coloured = io::stderr().is_terminal()
        && super::app::variable("NO_COLOR").is_none()
        && platform::shows_colour();
    let style = if coloured { colour.on_default().bold() } else { Style::new() };
    format!("{style}{word}:{style:#}")
}

impl Output {
    pub fn new(json: bool, limit: Option<usize>) -> Self {
        Self { json, limit, failure: RefCell::default() }
    }

    fn print(&self, write: &dyn Fn(&mut BufWriter<io::StdoutLock>) -> io::Result<()>) {
        let mut stdout = BufWriter::with_capacity(64 << 10, io::stdout().lock());
        if let Err(error) = write(&mut stdout).and_then(|()| stdout.flush()) {
            self.failure.borrow_mut().get_or_insert(error);
        }
    }

    /// Whether nobody reads any more, so that a command that streams can stop.
    pub fn is_closed(&self) -> bool {
        self.failure.borrow().is_some()
    }

    pub fn failure(&self) -> Result<()> {
        match self.failure.take() {
            Some(error) if error.kind() != io::ErrorKind::BrokenPipe => {
                Err(Error::io("write the output", &error))
            }
            _ => Ok(()),
        }
    }

    /// Lines of text, whatever `--json` says.
    pub fn text(&self, text: &str) {
        self.print(&|stdout| writeln!(stdout, "{}", printable(text.trim_end_matches('\n'))));
    }

    /// One JSON value on a line, whatever `--json` says.
    pub fn value(&self, value: &(impl Serialize + ?Sized)) {
        self.print(&|stdout| write_json(stdout, value));
    }

    /// One thing: its JSON, or the text made of it.
    pub fn one<T: Serialize>(&self, value: &T, text: impl FnOnce(&T) -> String) {
        if self.json { self.value(value) } else { self.text(&text(value)) }
    }

    /// How many rows a list may have; `None` for all.
    pub fn rows(&self) -> Option<usize> {
        self.limit.or((!self.json).then_some(ROWS)).filter(|rows| *rows > 0)
    }

    /// A list: a JSON array, or aligned columns, or the sentence for an `empty` one.
    pub fn list<T: Serialize, const N: usize>(
        &self,
        items: &[T],
        empty: &str,
        cells: impl Fn(&T) -> [String; N],
    ) {
        let shown = self.first_rows(items);
        if self.json {
            return self.value(shown);
        }
        let rows = shown.iter().map(|item| cells(item).into()).collect();
        self.table(rows, items.len() - shown.len(), empty);
    }

    /// As many of `items` as a list may have.
    pub fn first_rows<'a, T>(&self, items: &'a [T]) -> &'a [T] {
        self.rows().and_then(|rows| items.get(..rows)).unwrap_or(items)
    }

    fn table(&self, rows: Vec<Vec<String>>, left_out: usize, empty: &str) {
        if rows.is_empty() {
            return self.text(empty);
        }
        let mut text = layout::aligned(rows);
        if left_out > 0 {
            text += &more(left_out);
        }
        self.text(&text);
    }

    /// Progress or advice, on stderr.
    pub fn note(&self, text: &str) {
        let _ = writeln!(io::stderr(), "{}", printable(text));
    }

    pub fn warnings(&self, warnings: &[Warning]) {
        let shown = if self.limit == Some(0) { usize::MAX } else { WARNINGS };
        let mut lines: Vec<_> = warnings.iter().take(shown).map(Warning::to_string).collect();
        if warnings.len() > shown {
            lines.push(format!("{} more; `collab doctor` lists them", warnings.len() - shown));
        }
        for line in lines {
            let label = label("warning", AnsiColor::Yellow);
            let _ = writeln!(io::stderr(), "{label} {}", text::line(&line, 1000));
        }
    }

    pub fn error(&self, error: &Error) {
        let mut report = Vec::new();
        if self.json {
            let _ = write_json(&mut report, &serde_json::json!({ "error": error }));
        } else {
            let _ = writeln!(
                report,
                "{} {}",
                label("error", AnsiColor::Red),
                printable(&error.message)
            );
            if let Some(hint) = &error.hint {
                let _ = writeln!(report, " {} {}", label("hint", AnsiColor::Cyan), printable(hint));
            }
        }
        let _ = io::stderr().write_all(&report);
    }
}
