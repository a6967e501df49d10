//! Finding the files that people name themselves: topics and rooms.

use unicode_normalization::UnicodeNormalization;

use super::Context;
use crate::{
    format::copy::original_of,
    model::{is_markdown, same_id, stem},
};

/// The Markdown files in `folder`, without other sync tools' conflict copies.
pub(super) fn paths(context: &Context, folder: &str) -> Vec<String> {
    let names = context.store().names(folder).into_iter().filter(|name| is_markdown(name));
    let paths = names.map(|name| format!("{folder}/{name}"));
    paths.filter(|path| original_of(path).is_none()).collect()
}

/// A name as someone gives it, without `.md` and in composed Unicode.
pub(super) fn bare(name: &str) -> String {
    let name = name.trim();
    name.strip_suffix(".md").unwrap_or(name).nfc().collect()
}

/// The one of `paths` that is called `name`, in any letter case. macOS may decompose a file's name.
pub(super) fn find(paths: impl IntoIterator<Item = String>, name: &str) -> Option<String> {
    let name = bare(name);
    let matching = paths.into_iter().filter(|path| same_id(&stem(path).nfc().to_string(), &name));
    matching.min_by_key(|path| stem(path) != name)
}
