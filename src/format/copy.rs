//! The names that Dropbox, Syncthing and their like give to the losing side of a conflict.

use crate::model::{self, Badge, Manifest, Shard};

/// What a tool puts in brackets after a name: Dropbox and Nextcloud, Seafile, and Dropbox again.
const IN_BRACKETS: [&str; 3] = ["conflicted copy", "sfconflict", "case conflict"];
/// What a tool puts between a name and a time: Syncthing, and ownCloud.
const BEFORE_A_TIME: [&str; 2] = [".sync-conflict-", "_conflict-"];

/// If the file at `path` is another sync tool's conflict copy, the path of the file it is a copy of.
pub(crate) fn original_of(path: &str) -> Option<String> {
    // Every name in a listing is asked about, and nearly all are settled here.
    if !path.contains(' ') && !path.contains("conflict-") {
        return None;
    }
    let (folder, name) = path.split_at(path.rfind('/').map_or(0, |slash| slash + 1));
    let (stem, extension) = name.rsplit_once('.')?;
    let mut original = without_time_mark(stem).or_else(|| without_bracket_mark(stem));
    // Google Drive and iCloud only add a number. Elsewhere that may be part of a name that someone
    // chose, but a badge, SHARD and MANIFEST have fixed names.
    if original.is_none() && folder.is_empty() {
        let is_fixed = |stem: &&str| {
            [Shard::PATH, Manifest::PATH].map(model::stem).contains(stem)
                || stem.starts_with(Badge::KIND.prefix)
        };
        original = without_number(stem).filter(is_fixed);
    }
    Some(format!("{folder}{}.{extension}", original.filter(|stem| !stem.is_empty())?))
}

fn without_time_mark(stem: &str) -> Option<&str> {
    let (original, time) = BEFORE_A_TIME.iter().find_map(|mark| stem.split_once(mark))?;
    let mut parts = time.split('-');
    let is_number = |part: Option<&str>, digits| {
        part.is_some_and(|part| part.len() == digits && part.bytes().all(|b| b.is_ascii_digit()))
    };
    (is_number(parts.next(), 8) && is_number(parts.next(), 6)).then_some(original)
}

fn without_bracket_mark(stem: &str) -> Option<&str> {
    let mut brackets = stem.rmatch_indices(" (").map(|(start, _)| stem.split_at(start));
    let has_mark =
        |remark: &str| IN_BRACKETS.iter().any(|mark| remark.to_lowercase().contains(mark));
    brackets.find(|(_, remark)| remark.ends_with(')') && has_mark(remark)).map(|(name, _)| name)
}

fn without_number(stem: &str) -> Option<&str> {
    let (original, number) = stem.rsplit_once(' ')?;
    number.trim_matches(['(', ')']).parse::<u8>().ok().map(|_| original)
}
