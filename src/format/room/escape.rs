//! Keeping an entry's text from acting as structure, in a way that reading undoes exactly.
//!
//! This goes line by line, as the merge does, so that both cut a room into the same entries.

use super::numbered;
use crate::format::markdown::{closes, fence};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Place {
    Prose,
    /// In a code fence, or one of its two ends.
    Code,
    /// It opens a fence that nothing closes. Taken as prose, so that it hides no later entry.
    Unclosed,
}

pub(super) struct Line<'a> {
    /// With its line end.
    pub text: &'a str,
    pub start: usize,
    pub place: Place,
}

/// The length of `rest` up to the end of the line that closes a fence of `marks`.
fn fence_length(rest: &str, marks: &str) -> Option<usize> {
    let mut length = 0;
    rest.split_inclusive('\n').find_map(|line| {
        length += line.len();
        closes(marks, line).then_some(length)
    })
}

pub(super) fn lines(whole: &str) -> impl Iterator<Item = Line<'_>> {
    let (mut end, mut code_end) = (0, 0);
    // Without these, each of many unclosed fences would search to the end again.
    let mut hopeless: Vec<&str> = Vec::new();
    whole.split_inclusive('\n').map(move |text| {
        let start = end;
        end += text.len();
        let place = match fence(text).map(|(marks, _)| marks) {
            _ if start < code_end => Place::Code,
            None => Place::Prose,
            Some(marks) if hopeless.iter().any(|known| marks.starts_with(known)) => Place::Unclosed,
            Some(marks) => match fence_length(whole.get(end..).unwrap_or_default(), marks) {
                Some(length) => {
                    code_end = end + length;
                    Place::Code
                }
                None => {
                    hopeless.push(marks);
                    Place::Unclosed
                }
            },
        };
        Line { text, start, place }
    })
}

impl Line<'_> {
    /// Whether it would be structure here, but for its indentation and any backslashes after that.
    fn is_guarded(&self) -> bool {
        let bare = self.text.trim_start().trim_start_matches('\\');
        let title = bare.trim_start_matches('#');
        let heading =
            title.len() < bare.len() && title.chars().next().is_none_or(char::is_whitespace);
        let fence = bare.starts_with(['`', '~']) && fence(bare).is_some();
        numbered(bare).is_some() || self.place != Place::Code && (heading || fence)
    }
}

fn rewrite(text: &str, mut edit: impl FnMut(&Line, &str, &mut String)) -> String {
    let mut out = String::with_capacity(text.len());
    for line in lines(text) {
        let rest = line.text.trim_start();
        out.push_str(line.text.strip_suffix(rest).unwrap_or_default());
        edit(&line, rest, &mut out);
    }
    out
}

fn add_backslashes(text: &str, wanted: impl Fn(&Line) -> bool) -> String {
    rewrite(text, |line, rest, out| out.extend([if wanted(line) { "\\" } else { "" }, rest]))
}

/// `text` with a backslash before each heading and unclosed fence. In code, only a line that
/// imitates the heading of an entry gets one.
pub(crate) fn escape(text: &str) -> String {
    add_backslashes(text, |line| line.is_guarded())
}

/// The inverse of [`escape`].
pub(super) fn unescape(text: &str) -> String {
    if !text.contains('\\') {
        return text.to_owned();
    }
    rewrite(text, |line, rest, out| {
        out.push_str(rest.strip_prefix('\\').filter(|_| line.is_guarded()).unwrap_or(rest));
    })
}

/// `body` with its unclosed fences escaped, so that code in a later entry cannot close one.
pub(crate) fn seal(body: &str) -> String {
    add_backslashes(body, |line| line.place == Place::Unclosed)
}
