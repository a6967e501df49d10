//! A review's file: a verdict, and lists of findings.

use super::{
    markdown::{self, BlockKind},
    outline::{Heading, is_placeholder, slice},
};
use crate::model::Remark;

pub(crate) const BLOCKING: Heading =
    Heading { en: "Blocking", zh: "必须修改", also: &["blocking findings"] };
pub(crate) const NITS: Heading = Heading { en: "Nits", zh: "小建议", also: &["nit"] };
pub(crate) const STRENGTHS: Heading = Heading { en: "Strengths", zh: "优点", also: &[] };

/// A list with one item for each text, however many lines that has.
pub(crate) fn list(texts: &[String]) -> String {
    let item = |text: &String| {
        let text = markdown::inert(text.trim(), 6);
        // After the marker, a first line of dashes would make a rule of the item.
        let escape = if text.starts_with('-') { "\\" } else { "" };
        let indent = |line: &str| if line.is_empty() { String::new() } else { format!("  {line}") };
        let lines = text.lines().map(indent).collect::<Vec<_>>().join("\n");
        format!("- {escape}{}\n", lines.trim_start())
    };
    texts.iter().map(item).collect()
}

/// The list items and paragraphs under `heading`.
pub(crate) fn items(body: &str, heading: Heading) -> Vec<String> {
    let content = heading.content(body).filter(|text| !is_placeholder(text)).unwrap_or_default();
    let item = |block: markdown::Block| {
        let source = slice(content, &block.range).trim();
        let text = match block.kind {
            BlockKind::Item => source.split_once(char::is_whitespace)?.1,
            BlockKind::Paragraph => source,
            _ => return None,
        };
        let text = text.trim().replace("\n  ", "\n");
        Some(text.strip_prefix("\\-").map_or_else(|| text.clone(), |rest| format!("-{rest}")))
    };
    markdown::blocks(content).into_iter().filter_map(item).collect()
}

/// A finding, which may start with `file:line`, `file:line:column` or `file:line-line`.
pub(crate) fn remark(text: &str) -> Remark {
    let (first, rest) = text.split_once(char::is_whitespace).unwrap_or((text, ""));
    let place = first.trim_matches(['`', ':', ',']);
    let located = place.match_indices(':').find_map(|(at, _)| {
        let (file, numbers) = (place.get(..at)?, place.get(at + 1..)?);
        let line = numbers.split([':', '-']).next()?.parse().ok()?;
        let is_place = file.contains(char::is_alphabetic)
            && !file.contains("://")
            && numbers.chars().all(|c| c.is_ascii_digit() || matches!(c, ':' | '-'));
        is_place.then(|| (file.to_owned(), line))
    });
    let text = if located.is_some() { rest.trim_start() } else { text };
    let (file, line) = located.unzip();
    Remark { file, line, text: text.to_owned() }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{format::handoff, model::Lang};

    #[test]
    fn a_finding_is_located_only_by_a_leading_file_and_line() {
        for (text, place, rest) in [
            ("src/a.rs:12 leaks", Some(("src/a.rs", 12)), "leaks"),
            ("`src/a.rs:12-20`: leaks", Some(("src/a.rs", 12)), "leaks"),
            ("C:\\a.rs:3:9: leaks", Some(("C:\\a.rs", 3)), "leaks"),
            ("12:30 is too late", None, "12:30 is too late"),
            ("http://localhost:80 is down", None, "http://localhost:80 is down"),
            ("note: see a.rs:1", None, "note: see a.rs:1"),
        ] {
            let found = remark(text);
            assert_eq!((found.file.as_deref().zip(found.line), &*found.text), (place, rest));
        }
    }

    #[test]
    fn each_finding_stays_one_item_of_its_own_section() {
        let texts = ["a\n\n- b\n- c", "x\n## Nits\n- y", "---", "--force is gone", "```\nopen"];
        let list = list(&texts.map(str::to_owned));
        let body = handoff::with_sections("", &[(BLOCKING, &list), (NITS, "- real")], Lang::En);
        let read = items(&body, BLOCKING);
        assert_eq!(read.len(), texts.len(), "{body}");
        assert_eq!([&read[0], &read[2], &read[3]], [texts[0], texts[2], texts[3]]);
        assert_eq!(items(&body, NITS), ["real"]);
    }
}
