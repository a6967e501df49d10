//! Searching what was pruned. Each document is a page of its own, with its line in the holding file.

use super::page;
use crate::{
    format::{
        document::Document,
        fields::{Packed, put_bytes},
    },
    model::Task,
    ops::Context,
    store::pruned::{entries_of, holders_of},
};

fn pack(path: &str, holder: &Document) -> Vec<u8> {
    let mut out = Vec::new();
    // A damaged holder is named by `doctor`, and by any command that looks for one of its documents.
    let Ok(entries) = entries_of(path, holder) else {
        put_bytes(&mut out, b"");
        put_bytes(&mut out, &page::pack(path, holder));
        return out;
    };
    for entry in entries {
        let Ok(document) = Document::parse(entry.text.as_bytes()) else { continue };
        // The path of a hit no longer tells the id, so its title does.
        let id = document.text(Task::ID).unwrap_or(entry.path);
        put_bytes(&mut out, entry.path.as_bytes());
        put_bytes(&mut out, &page::pack_within(entry.path, &document, Some(id), entry.line - 1));
    }
    out
}

/// What `judge` makes of each document that was pruned from `folder` and has not come back.
pub(super) fn search<T: Send>(
    context: &Context,
    folder: &str,
    judge: impl Fn(&str, &[u8]) -> Option<T> + Sync,
) -> Vec<T> {
    if !context.store().has_pruned(folder) {
        return Vec::new();
    }
    let judge_holder = |holder: &str, packed: &[u8]| {
        let mut pages = Packed(packed);
        let mut judged = Vec::new();
        while let Some((path, page)) = pages.text().zip(pages.bytes()) {
            judged.extend(judge(holder, page).map(|result| (path.to_owned(), result)));
        }
        Some(judged)
    };
    let purpose = format!("pruned {}", page::PURPOSE);
    let holders = context.store().scan_texts(&holders_of(folder), &purpose, pack, judge_holder);
    let names = context.store().names(folder).into_iter();
    let mut seen: std::collections::HashSet<_> =
        names.map(|name| format!("{folder}/{name}")).collect();
    // The newest holder comes first, for a document that was pruned twice.
    let pages = holders.into_iter().rev().flatten();
    pages
        .filter(|(path, _)| path.is_empty() || seen.insert(path.clone()))
        .map(|(_, page)| page)
        .collect()
}
