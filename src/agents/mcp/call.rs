//! One call of a tool: what it is given, and the bounds on what it answers.

use std::{path::PathBuf, time::Duration};

use super::arguments::Arguments;
use crate::{format::text, model::Result, ops::Context};

/// Longer results are cut, so that no call floods the model's context.
pub(super) const RESULT_BYTES: usize = 16_000;
/// What a result may spend on items that count as read once given. The rest is for its last lines,
/// so that none of those items is ever cut off unseen.
pub(super) const ITEMS_BYTES: usize = RESULT_BYTES - 2000;
pub(super) const ROWS: usize = 30;
const ROW_BYTES: usize = 200;

/// Whether the client has given up on the answer.
pub(super) type IsCancelled = Box<dyn Fn() -> bool + Send>;

/// What a tool has to work with, beside its arguments.
pub(super) struct Call {
    pub context: Context,
    /// The folder that paths are seen from.
    pub folder: PathBuf,
    /// How long this client waits for an answer, less a margin.
    pub longest_wait: Duration,
    pub is_cancelled: IsCancelled,
}

/// What a tool does, implemented on its arguments.
pub(super) trait Run: Arguments {
    fn run(self, call: &Call) -> Result<String>;
}

/// A short list, one line each, or the sentence for an `empty` one.
pub(super) fn rows<T>(items: &[T], empty: &str, row: impl Fn(&T) -> String) -> String {
    if items.is_empty() {
        return empty.to_owned();
    }
    let mut lines: Vec<_> =
        items.iter().take(ROWS).map(|item| text::line(&row(item), ROW_BYTES)).collect();
    if items.len() > ROWS {
        lines.push(format!("… {} more", items.len() - ROWS));
    }
    lines.join("\n")
}

/// The first of `texts` that together fit in `bytes`, and at least one.
pub(super) fn fitting(texts: impl Iterator<Item = String>, bytes: usize) -> Vec<String> {
    let mut kept = Vec::new();
    let mut used = 0;
    for text in texts {
        used += text.len() + 1;
        if used > bytes && !kept.is_empty() {
            break;
        }
        kept.push(text);
    }
    kept
}
