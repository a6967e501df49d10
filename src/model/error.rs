//! The one error type, and the warning that names a problem without failing.

use std::{fmt, io};

use serde::Serialize;

/// The result of anything that can be refused or fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// The kind of an [`Error`]. Scripts rely on its `snake_case` spelling.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Code {
    /// The command line cannot be parsed.
    Usage,
    /// An argument has a value that cannot be used.
    InvalidInput,
    /// There is no `.shared/` folder.
    NoTree,
    /// The tree was written in a newer format.
    NewerFormat,
    /// No such agent, task, message or file.
    NotFound,
    /// More than one thing matches.
    Ambiguous,
    /// The thing to create is already there.
    Exists,
    /// It is not known who is acting.
    NoActor,
    /// The actor may not do this.
    Denied,
    /// The state of a task or other document does not allow this.
    InvalidTransition,
    /// The document changed after the caller read it.
    Stale,
    /// Another agent holds the task, path or turn.
    Held,
    /// A file cannot be understood.
    BrokenFile,
    /// A size limit would be passed.
    TooLarge,
    /// The tree stayed locked, or kept changing, for too long.
    Busy,
    /// The operating system refused a read or write.
    Io,
    /// A peer, remote or port cannot be used.
    Network,
}

/// Why something was refused or failed, and what to do about it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Error {
    /// The stable kind.
    pub code: Code,
    /// What went wrong, naming the file or argument.
    pub message: String,
    /// What to do next, often a command.
    pub hint: Option<String>,
}

impl Error {
    pub(crate) fn new(code: Code, message: impl Into<String>) -> Self {
        Self { code, message: message.into(), hint: None }
    }

    pub(crate) fn invalid(message: impl Into<String>) -> Self {
        Self::new(Code::InvalidInput, message)
    }

    pub(crate) fn denied(message: impl Into<String>) -> Self {
        Self::new(Code::Denied, message)
    }

    /// `action` completes "cannot …", as in `write tasks/a.md`.
    pub(crate) fn io(action: impl fmt::Display, error: &io::Error) -> Self {
        let failure = Self::new(Code::Io, format!("cannot {action}: {error}"));
        match error.kind() {
            io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => {
                failure.with_hint("free some disk space and run the command again")
            }
            io::ErrorKind::PermissionDenied | io::ErrorKind::ReadOnlyFilesystem => {
                failure.with_hint("check the permissions of the file and its folder")
            }
            _ => failure,
        }
    }

    /// Says that there is no `kind` called `name`, suggesting the nearest of `known` or else `fallback`.
    pub(crate) fn unknown<S: AsRef<str>>(
        kind: &str,
        name: &str,
        known: impl IntoIterator<Item = S>,
        fallback: &str,
    ) -> Self {
        let hint = match nearest(name, known) {
            Some(near) => format!("did you mean {}?", near.as_ref()),
            None => fallback.to_owned(),
        };
        Self::new(Code::NotFound, format!("unknown {kind} '{name}'")).with_hint(hint)
    }

    pub(crate) fn with_hint(mut self, hint: impl Into<String>) -> Self {
        self.hint = Some(hint.into());
        self
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

/// The candidate that `name` is most likely a slip for. There is none if several are as likely, as
/// `P0` to `P3` are for `P5`, and it is never one that `name` is the negation of.
pub(crate) fn nearest<S: AsRef<str>>(name: &str, known: impl IntoIterator<Item = S>) -> Option<S> {
    let mut known: Vec<_> = known.into_iter().collect();
    let spellings: Vec<&str> = known.iter().map(AsRef::as_ref).collect();
    let position = position_of_nearest(name, &spellings)?;
    Some(known.swap_remove(position))
}

fn position_of_nearest(name: &str, known: &[&str]) -> Option<usize> {
    let name: String = name.to_lowercase().chars().take(100).collect();
    let likeness = |candidate: &&str| {
        let candidate = candidate.to_lowercase();
        if is_negation(&name, &candidate) {
            return 0.0;
        }
        let floor = if name.len() > 1 && candidate.contains(&name) { 0.6 } else { 0.0 };
        strsim::normalized_damerau_levenshtein(&name, &candidate).max(floor)
    };
    let scores: Vec<f64> = known.iter().map(likeness).collect();
    let best = scores.iter().copied().fold(0.5, f64::max);
    let mut likeliest = (0..known.len()).filter(|position| scores[*position] == best);
    let first = likeliest.next()?;
    likeliest.all(|other| known[other] == known[first]).then_some(first)
}

/// Whether `word` is `other` with a prefix that turns its meaning round, as in `unblocked`.
fn is_negation(word: &str, other: &str) -> bool {
    let letters = |text: &str| text.to_lowercase().replace(|c: char| !c.is_alphanumeric(), "");
    let word = letters(word);
    let other = letters(other);
    let negates = |prefix: &&str| {
        word.strip_prefix(prefix).is_some_and(|stem| stem.len() > 2 && other.starts_with(stem))
    };
    ["un", "dis", "not", "no", "de"].iter().any(negates)
}

/// Something worth knowing that did not stop the operation, such as a broken file in a list.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
#[non_exhaustive]
pub struct Warning {
    /// The file concerned, relative to `.shared/`.
    pub path: Option<String>,
    /// The line concerned, counted from 1.
    pub line: Option<usize>,
    /// The cause.
    pub message: String,
}

impl Warning {
    pub(crate) fn new(message: impl Into<String>) -> Self {
        Self { path: None, line: None, message: message.into() }
    }

    pub(crate) fn about(path: &str, message: impl Into<String>) -> Self {
        Self { path: Some(path.to_owned()), ..Self::new(message) }
    }
}

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.path, self.line) {
            (Some(path), Some(line)) => write!(f, "{path}:{line}: {}", self.message),
            (Some(path), None) => write!(f, "{path}: {}", self.message),
            (None, _) => f.write_str(&self.message),
        }
    }
}

/// Why a file cannot be read. Whoever knows its path turns this into a warning or an error.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Fault {
    pub line: usize,
    pub cause: String,
}

impl Fault {
    pub fn new(line: usize, cause: impl Into<String>) -> Self {
        Self { line, cause: cause.into() }
    }

    pub fn warning(&self, path: &str) -> Warning {
        Warning { line: Some(self.line), ..Warning::about(path, &self.cause) }
    }

    pub fn error(&self, path: &str) -> Error {
        Error::new(Code::BrokenFile, self.warning(path).to_string()).with_hint(format!(
            "the file was left as it is: mend that line, or pick a revision from `collab log {}`",
            super::path_argument(path)
        ))
    }
}
