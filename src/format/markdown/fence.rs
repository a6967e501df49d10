//! Code fences, for those who read a text line by line and must agree on where code ends.

/// The marks and the info string of the fence that `line` would open.
pub(crate) fn fence(line: &str) -> Option<(&str, &str)> {
    let line = line.trim_start();
    let mark = line.chars().next().filter(|c| matches!(c, '`' | '~'))?;
    let (marks, info) = line.split_at(line.len() - line.trim_start_matches(mark).len());
    (marks.len() >= 3 && !info.contains('`')).then(|| (marks, info.trim()))
}

/// Whether `line` closes a fence that `marks` opened.
pub(crate) fn closes(marks: &str, line: &str) -> bool {
    fence(line).is_some_and(|(other, info)| other.starts_with(marks) && info.is_empty())
}
