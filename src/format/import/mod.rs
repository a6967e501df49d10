//! Other tools' backlogs, read into one shape. Each format has a file of its own here.
//!
//! A reader fails on a file that is broken. Whatever it skips, or could read in two ways, it names
//! in a note.

pub(crate) mod backlog_md;
mod beads;
mod github;
mod json;
pub(crate) mod pipeline;
pub(crate) mod plan;
mod task_master;

use super::{
    document::{Document, decode},
    markdown, outline, text,
};
use crate::model::{Code, Error, Fault, Priority, Result, Status, Time, Warning};

/// A longer title is cut, and then stands whole at the top of the description.
const TITLE_CHARS: usize = 200;

/// One file to import.
pub(crate) struct Input {
    /// Its path with `/`, relative to the project if it is inside it.
    pub name: String,
    pub bytes: Vec<u8>,
}

impl Input {
    /// The name of what comes from standard input.
    pub const STDIN: &str = "stdin";

    fn place(&self, line: Option<usize>) -> Place {
        Place { file: self.name.clone(), line }
    }

    fn broken(&self, fault: &Fault) -> Error {
        self.place(Some(fault.line)).broken(&fault.cause)
    }

    /// Pasted text has no-break spaces, after which Markdown would see no heading.
    fn text(&self) -> Result<String> {
        let text = decode(&self.bytes).map_err(|fault| self.broken(&fault))?;
        Ok(text.replace('\u{a0}', " "))
    }

    fn document(&self) -> Result<Document> {
        Document::parse(self.text()?.as_bytes()).map_err(|fault| self.broken(&fault))
    }

    fn has_extension(&self, extensions: &[&str]) -> bool {
        let extension = self.name.rsplit_once('.').map_or("", |(_, extension)| extension);
        extensions.iter().any(|known| known.eq_ignore_ascii_case(extension))
    }
}

/// Where something stands in what is imported.
#[derive(Clone)]
pub(crate) struct Place {
    file: String,
    line: Option<usize>,
}

impl Place {
    pub fn note(&self, message: impl Into<String>) -> Warning {
        Warning { line: self.line, ..Warning::about(&self.file, message) }
    }

    pub fn broken(&self, cause: impl Into<String>) -> Error {
        Error::new(Code::BrokenFile, self.note(cause).to_string())
            .with_hint("nothing was imported: mend that, and import it again")
    }
}

/// All that was read.
pub(crate) struct Backlog {
    /// The name of the format.
    pub format: &'static str,
    pub items: Vec<Item>,
    pub notes: Vec<Warning>,
}

impl Backlog {
    fn new(format: &'static str) -> Self {
        Self { format, items: Vec::new(), notes: Vec::new() }
    }

    /// The status that `word` means. A word that may mean anything gives BLOCKED, so that the task
    /// is neither handed out nor taken as finished.
    fn status(&mut self, item: &Item, word: &str) -> Status {
        word.parse().unwrap_or_else(|_| {
            self.note(item, format!("has the unknown status '{word}', and counts as BLOCKED"));
            Status::Blocked
        })
    }

    fn priority(&mut self, item: &Item, word: &str) -> Priority {
        word.parse().unwrap_or_else(|_| {
            self.note(item, format!("has the unknown priority '{word}', and counts as P2"));
            Priority::P2
        })
    }

    fn time(&mut self, item: &Item, written: Option<impl AsRef<str>>) -> Option<Time> {
        let noted = |error: Error| self.note(item, format!("loses a date, since {error}"));
        written?.as_ref().parse().map_err(noted).ok()
    }

    /// `predicate` completes a sentence that starts with the item's name.
    fn note(&mut self, item: &Item, predicate: impl AsRef<str>) {
        self.notes.push(item.note(predicate.as_ref()));
    }
}

/// One acceptance criterion.
pub(crate) struct Criterion {
    pub text: String,
    pub is_met: bool,
}

impl Criterion {
    fn open(text: &str) -> Self {
        Self { text: text.to_owned(), is_met: false }
    }
}

/// One future task. Items name each other by their `source`.
pub(crate) struct Item {
    /// What it is known by when it is imported again, such as `beads:bd-a1b2`.
    pub source: String,
    /// What messages call it: its id in the file, or else the start of its title.
    pub name: String,
    pub place: Place,
    pub title: String,
    pub description: String,
    pub criteria: Vec<Criterion>,
    pub status: Status,
    pub priority: Priority,
    pub labels: Vec<String>,
    /// Names as the file has them, which need not be agents of this team.
    pub assignees: Vec<String>,
    pub created_at: Option<Time>,
    pub deadline: Option<Time>,
    pub parent: Option<String>,
    /// What the file says that it waits for.
    pub depends_on: Vec<String>,
    /// What the file says waits for it.
    pub blocks: Vec<String>,
    /// What it waits for only by its position in the file. This gives way to what the file says.
    pub follows: Vec<String>,
}

impl Item {
    fn new(source: String, name: &str, place: Place, title: &str) -> Self {
        let whole = text::printable(&one_line(title)).into_owned();
        let is_long = whole.chars().count() > TITLE_CHARS;
        let title = if is_long {
            let start: String = whole.chars().take(TITLE_CHARS).collect();
            format!("{}…", start.rsplit_once(' ').map_or(start.as_str(), |(words, _)| words))
        } else {
            whole.clone()
        };
        Self {
            source,
            name: text::line(name, 60),
            place,
            title,
            description: if is_long { whole } else { String::new() },
            criteria: Vec::new(),
            status: Status::Draft,
            priority: Priority::default(),
            labels: Vec::new(),
            assignees: Vec::new(),
            created_at: None,
            deadline: None,
            parent: None,
            depends_on: Vec::new(),
            blocks: Vec::new(),
            follows: Vec::new(),
        }
    }

    pub fn note(&self, predicate: &str) -> Warning {
        self.place.note(format!("{} {predicate}", self.name))
    }

    /// Adds Markdown to the description. Its headings go below the level of a task's own sections.
    fn describe(&mut self, text: &str) {
        if text.trim().is_empty() {
            return;
        }
        let text = text.replace("\r\n", "\n");
        let mut lowered = String::new();
        let mut copied = 0;
        for section in markdown::sections(&text).iter().filter(|section| section.level <= 2) {
            lowered += outline::slice(&text, &(copied..section.range.start));
            lowered += &format!("### {}\n", one_line(&section.title));
            copied = section.content.start;
        }
        lowered += outline::slice(&text, &(copied..text.len()));
        if !self.description.is_empty() {
            self.description += "\n\n";
        }
        self.description += markdown::inert(lowered.trim_matches('\n').trim_end(), 2).as_str();
    }

    fn describe_under(&mut self, heading: &str, text: Option<impl AsRef<str>>) {
        if let Some(text) = text.filter(|text| !text.as_ref().trim().is_empty()) {
            self.describe(&format!("### {heading}"));
            self.describe(text.as_ref());
        }
    }

    /// Takes each item of a list in `text` as a criterion, and each other paragraph too.
    fn add_criteria(&mut self, text: &str) {
        let mut goes_on = false;
        for line in text.lines().map(str::trim) {
            let entry = plan::Entry::read(line);
            match (entry, self.criteria.last_mut()) {
                // Such a line only leads up to the list.
                (None, _) if line.is_empty() || line.ends_with(':') => {
                    goes_on = false;
                    continue;
                }
                (Some(entry), _) => {
                    let is_met = entry.is_ticked();
                    self.criteria.push(Criterion { text: entry.text.to_owned(), is_met });
                }
                (None, Some(last)) if goes_on => last.text += &format!(" {line}"),
                (None, _) => self.criteria.push(Criterion::open(line)),
            }
            goes_on = true;
        }
    }

    /// Takes a body whose criteria stand under a heading of their own, and describes the rest.
    fn add_body(&mut self, body: &str) {
        let sections = markdown::sections(body);
        let Some(section) = sections.iter().find(|section| is_criteria_title(&section.title))
        else {
            return self.describe(body);
        };
        self.describe(outline::slice(body, &(0..section.range.start)));
        self.add_criteria(outline::slice(body, &section.content));
        self.describe(outline::slice(body, &(section.range.end..body.len())));
    }
}

fn is_criteria_title(title: &str) -> bool {
    const TITLES: &[&str] =
        &["acceptance criteria", "acceptance", "criteria", "ac", "done when", "验收标准"];
    TITLES.iter().any(|known| crate::model::same_word(known, title))
}

fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// Reads one file of any format. What it holds tells which.
pub(crate) fn read(input: &Input) -> Result<Backlog> {
    let text = input.text()?;
    if input.has_extension(&["json", "jsonl", "ndjson"]) || json::looks_like(&text) {
        return json::read(input, &text);
    }
    if input.has_extension(&["yaml", "yml"]) || pipeline::looks_like(&text) {
        return pipeline::read(std::slice::from_ref(input));
    }
    let document = input.document()?;
    if backlog_md::is_task(&document) {
        return backlog_md::read(std::slice::from_ref(input), None);
    }
    plan::read(input, &document)
}
