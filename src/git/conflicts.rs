//! Asking git what a merge would do, without making one.

use std::{collections::BTreeMap, fs};

use super::{Repository, scratch_folder};
use crate::model::{Code, Error, Result};

/// The exit status with which git refuses a flag that it does not know.
const USAGE: i32 = 129;

/// A file as git stores it.
#[derive(Clone)]
pub(crate) struct Blob {
    pub id: String,
    pub bytes: Vec<u8>,
}

/// The ids of a conflicted file in the base and on each side, where it exists there.
pub(crate) type Stages = [Option<String>; 3];

impl Repository {
    /// The blob that each name stands for, such as `COMMIT:PATH`, or `None` if it is no file.
    pub fn blobs(&self, names: &[String]) -> Result<Vec<Option<Blob>>> {
        if names.is_empty() {
            return Ok(Vec::new());
        }
        // No file has an empty name, and a line end in one would pass for two requests.
        let request =
            |name: &String| if name.contains('\n') { "\n".into() } else { format!("{name}\n") };
        let input: String = names.iter().map(request).collect();
        let output = self.git(&["cat-file", "--batch"]).input(input).bytes()?;
        let mut rest = output.as_slice();
        let blobs: Option<Vec<_>> = names.iter().map(|_| next_blob(&mut rest)).collect();
        blobs.ok_or_else(|| Error::new(Code::Io, "git cat-file gave less than was asked for"))
    }

    /// The files that conflict when two commits are merged. This takes git 2.38.
    pub fn conflicts(&self, one: &str, other: &str) -> Result<BTreeMap<String, Stages>> {
        let merge = self.git(&["merge-tree", "--write-tree", "-z", one, other]);
        let output = merge.expecting(&[0, 1]).map_err(|error| {
            error.with_hint("comparing worktrees takes git 2.38 or later; see `git --version`")
        })?;
        let mut files: BTreeMap<String, Stages> = BTreeMap::new();
        if output.status.success() {
            return Ok(files);
        }
        // The merged tree, then `MODE ID STAGE\tPATH` for each stage, an empty entry, and messages.
        let text = String::from_utf8_lossy(&output.stdout);
        let mut entries = text.split('\0').skip(1);
        while let Some((about, path)) = entries.next().and_then(|entry| entry.split_once('\t')) {
            // A file in the way of a folder is listed under the name that git would move it to.
            let moved = [one, other].iter().find_map(|side| path.strip_suffix(&format!("~{side}")));
            let stages = files.entry(moved.unwrap_or(path).to_owned()).or_default();
            match about.split(' ').collect::<Vec<_>>()[..] {
                [_, id, "1"] => stages[0] = Some(id.to_owned()),
                [_, id, "2"] => stages[1] = Some(id.to_owned()),
                [_, id, _] => stages[2] = Some(id.to_owned()),
                _ => {}
            }
        }
        // Some conflicts between renamed folders leave no file unmerged, and only a message tells.
        while files.is_empty()
            && let Some(count) = entries.next().and_then(|count| count.parse().ok())
        {
            let paths: Vec<_> = entries.by_ref().take(count).collect();
            let kind = entries.next().unwrap_or_default();
            let _message = entries.next();
            if kind.starts_with("CONFLICT") {
                files.extend(paths.first().map(|path| ((*path).to_owned(), Stages::default())));
            }
        }
        Ok(files)
    }

    /// Whether git merges these two texts, both made from `base`, without a conflict.
    pub fn merges_cleanly(&self, base: &[u8], one: &[u8], other: &[u8]) -> Result<bool> {
        let scratch = scratch_folder()?;
        let files = ["one", "base", "other"].map(|name| scratch.path().join(name));
        for (file, bytes) in files.iter().zip([one, base, other]) {
            fs::write(file, bytes).map_err(|error| Error::io("write a temporary file", &error))?;
        }
        let merge = || self.git(&["-c", "merge.conflictStyle=merge", "merge-file", "--stdout"]);
        // `git merge` compares by histogram, which `merge-file` can do only since git 2.44.
        let mut output = merge().arg("--diff-algorithm=histogram").args(&files).output()?;
        if output.status.code() == Some(USAGE) {
            output = merge().args(&files).output()?;
        }
        match output.status.code() {
            Some(conflicts @ 0..=127) => Ok(conflicts == 0),
            _ => {
                let message = format!("git merge-file failed: {}", super::complaint(&output));
                Err(Error::new(Code::Io, message))
            }
        }
    }
}

/// Takes one answer of `cat-file --batch` off `rest`. The outer `None` means that it is cut short.
fn next_blob(rest: &mut &[u8]) -> Option<Option<Blob>> {
    let (header, after) = rest.split_at(memchr::memchr(b'\n', rest)? + 1);
    *rest = after;
    let header = String::from_utf8_lossy(header);
    let [id, kind, size] = header.trim_end().split(' ').collect::<Vec<_>>()[..] else {
        return Some(None);
    };
    let Ok(size) = size.parse() else { return Some(None) };
    let (bytes, after) = rest.split_at_checked(size)?;
    *rest = after.get(1..)?;
    Some((kind == "blob").then(|| Blob { id: id.to_owned(), bytes: bytes.to_vec() }))
}
