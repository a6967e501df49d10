//! What must hold for any input. The property tests and the fuzz target share these checks.

use crate::format::markdown::{blocks, cells, checkboxes, first_heading, inert, row, sections};

pub(crate) fn structure(text: &str) {
    let text = &text.replace('\r', "\n");
    let mut at = 0;
    for block in blocks(text) {
        assert!(text[at..block.range.start].trim().is_empty(), "text outside any block");
        assert!(text[block.range.clone()].ends_with('\n') || block.range.end == text.len());
        at = block.range.end;
    }
    assert!(text[at..].trim().is_empty(), "text after the last block");
    for section in sections(text) {
        assert!(text[section.range].ends_with(&text[section.content]));
    }
    for checkbox in checkboxes(text) {
        assert_eq!(text[checkbox.mark..].starts_with(['x', 'X']), checkbox.checked);
    }
    first_heading(text);

    let cell = text.trim_matches([' ', '\t']);
    assert_eq!(cells(&row(&[cell, "", cell])), [cell, "", cell]);

    let body = format!("## One\n\n{}\n\n## Two\n", inert(text, 2));
    let titles: Vec<_> =
        sections(&body).into_iter().filter(|s| s.level <= 2).map(|s| s.title).collect();
    assert_eq!(titles, ["One", "Two"], "{body:?}");
}
