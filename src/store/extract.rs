//! Going through the text of a whole folder, from an index of its own.

use std::time::SystemTime;

use super::{
    Store, in_parallel,
    index::Index,
    join,
    survey::{self, Row},
};
use crate::{format::document::Document, model::Warning};

impl Store {
    /// What `judge` makes of the extract of each Markdown file in `folder`. Extracts
    /// are cached under `purpose`, which must therefore change whenever `extract` does. A broken
    /// file is named in a warning.
    pub fn scan_texts<T: Send>(
        &self,
        folder: &str,
        purpose: &str,
        extract: impl Fn(&str, &Document) -> Vec<u8> + Sync,
        judge: impl Fn(&str, &[u8]) -> Option<T> + Sync,
    ) -> Vec<T> {
        let started = SystemTime::now();
        let name = format!("{purpose}:{folder}");
        let index = Index::load(self, &name);
        let files = self.files(folder, |_| true).unwrap_or_else(|error| {
            self.warn(Warning::about(folder, format!("cannot be listed: {error}")));
            Vec::new()
        });
        let mut rows = survey::rows(&files, &index.entries());
        for (path, fault) in self.complete(folder, &name, &mut rows, started, extract) {
            self.warn(fault.warning(&path));
        }
        let judge_part = |part: &[Row]| {
            let files = part.iter().filter_map(Row::known);
            files.filter_map(|(name, text)| judge(&join(folder, name), text)).collect::<Vec<_>>()
        };
        in_parallel(&rows, rows.len(), judge_part).into_iter().flatten().collect()
    }
}
