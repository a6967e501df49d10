//! Going through the text of a whole folder, reading only the files that changed since last time.

use std::{collections::HashMap, fs, time::SystemTime};

use super::{Store, in_parallel, index::Index, join};
use crate::{
    format::document::Document,
    model::{is_document, is_markdown},
    platform,
};

impl Store {
    /// What `judge` makes of the extract of each Markdown file in `folder`, in no order. Extracts
    /// are cached under `purpose`, which must therefore change whenever `extract` does. A broken
    /// file is named in a warning.
    pub fn sift<T: Send>(
        &self,
        folder: &str,
        purpose: &str,
        extract: impl Fn(&str, &Document) -> Vec<u8> + Sync,
        judge: impl Fn(&str, &[u8]) -> Option<T> + Sync,
    ) -> Vec<T> {
        let started = SystemTime::now();
        let listed = self.locate_folder(folder).and_then(fs::read_dir).into_iter().flatten();
        let named =
            listed.flatten().filter_map(|file| Some((file.file_name().into_string().ok()?, file)));
        let files: Vec<_> =
            named.filter(|(name, _)| is_markdown(name) && is_document(name)).collect();
        if files.is_empty() {
            return Vec::new();
        }
        let cache = format!("{purpose}:{folder}");
        let index = Index::load(self, &cache);
        let known: HashMap<_, _> = index.entries().into_iter().map(|e| (e.name, e)).collect();
        let look_up = |(name, file): &(String, fs::DirEntry)| {
            let stat = platform::stat_entry(file).unwrap_or_default();
            let entry = known.get(name.as_bytes()).filter(|entry| entry.is_of(name, stat));
            let cached = entry.map(|entry| entry.packed);
            (stat, cached, cached.and_then(|packed| judge(&join(folder, name), packed)))
        };
        let parts =
            in_parallel(&files, files.len(), |part| part.iter().map(look_up).collect::<Vec<_>>());

        let (mut results, mut rows, mut changed) = (Vec::new(), Vec::new(), Vec::new());
        for ((name, _), (stat, cached, result)) in files.iter().zip(parts.into_iter().flatten()) {
            results.extend(result);
            match cached {
                Some(packed) => rows.push((name.as_str(), stat, packed)),
                None => changed.push((name.as_str(), stat)),
            }
        }
        let paths: Vec<_> = changed.iter().map(|(name, _)| join(folder, name)).collect();
        let read = self.read_many(&paths, |path, content| {
            let packed = extract(path, &content.document?);
            Ok((judge(path, &packed), packed))
        });
        let mut fresh = Vec::new();
        for (((name, stat), path), found) in changed.into_iter().zip(&paths).zip(read) {
            match found.and_then(Option::transpose) {
                Ok(Some((result, packed))) => {
                    results.extend(result);
                    fresh.extend(stat.is_settled(started).then_some((name, stat, packed)));
                }
                Ok(None) => {}
                Err(fault) => self.warn(fault.warning(path)),
            }
        }
        // Rewriting a large cache costs more than reading a few files again next time.
        if fresh.len() * 200 > files.len() {
            rows.extend(fresh.iter().map(|(name, stat, packed)| (*name, *stat, packed.as_slice())));
            rows.sort_unstable_by_key(|(name, ..)| *name);
            Index::save(self, &cache, rows.into_iter());
        }
        results
    }
}
