//! A patch cut into files and numbered lines, for the views to draw.

use serde::Serialize;

use crate::format::text;

/// What is shown of one file, and of all together. The rest is counted.
const LINES_OF_A_FILE: usize = 3000;
const LINES: usize = 30_000;
const LINE_BYTES: usize = 1000;

#[derive(Default, Serialize)]
pub(super) struct Diff {
    pub commit: Option<String>,
    pub files: Vec<File>,
    /// What the reader should know, such as why there are no files.
    pub remark: Option<String>,
}

#[derive(Default, Serialize)]
pub(super) struct File {
    pub path: String,
    pub added: usize,
    pub removed: usize,
    pub lines: Vec<Line>,
    pub left_out: usize,
}

#[derive(Serialize)]
pub(super) struct Line {
    /// `+`, `-` or a space; `@` for a hunk's heading, and for what git says of the file as a whole.
    pub sign: char,
    /// Its number in the new file, or in the old if it was removed.
    pub number: Option<usize>,
    /// The line of the new file that a note on it names.
    pub at: usize,
    pub text: String,
}

/// The first line on the old and the new side of the hunk `@@ -OLD,N +NEW,N @@`.
fn starts(heading: &str) -> Option<(usize, usize)> {
    let mut sides = heading.split(' ').skip(1);
    let mut start = || sides.next()?.get(1..)?.split(',').next()?.parse().ok();
    Some((start()?, start()?))
}

/// The path in `a/PATH` or `b/PATH`, which git may have put in quotes.
fn path_in(name: &str) -> Option<String> {
    let (_, path) =
        name.trim_end().trim_matches('"').split_once('/').filter(|(side, _)| !side.is_empty())?;
    Some(text::line(path, LINE_BYTES))
}

/// The files of a patch in git's format.
pub(super) fn files(patch: &str) -> Vec<File> {
    let mut files: Vec<File> = Vec::new();
    // The next line on the old and the new side; `None` in a file's header.
    let mut next: Option<(usize, usize)> = None;
    let mut kept = 0;
    for source in patch.lines() {
        if let Some(names) = source.strip_prefix("diff --git ") {
            // Both names are the same unless the file was renamed, and then a later line gives it.
            let second = names.get(names.len() / 2..).unwrap_or(names);
            files.push(File {
                path: path_in(second.trim_start()).unwrap_or_default(),
                ..File::default()
            });
            next = None;
            continue;
        }
        let Some(file) = files.last_mut() else { continue };
        let mut line = Line { sign: '@', number: None, at: 0, text: source.to_owned() };
        match (source.chars().next(), &mut next) {
            (Some('@'), _) => next = starts(source),
            (Some(sign @ ('+' | '-' | ' ')), Some((old, new))) => {
                let number = if sign == '-' { *old } else { *new };
                let text = source.get(1..).unwrap_or_default().to_owned();
                line = Line { sign, number: Some(number), at: (*new).max(1), text };
                *old += usize::from(sign != '+');
                *new += usize::from(sign != '-');
                file.added += usize::from(sign == '+');
                file.removed += usize::from(sign == '-');
            }
            (_, None) => {
                if let Some(path) = source.strip_prefix("rename to ") {
                    file.path = text::line(path.trim_matches('"'), LINE_BYTES);
                }
                if ["index ", "--- ", "+++ "].iter().any(|start| source.starts_with(start)) {
                    continue;
                }
            }
            _ => {}
        }
        if file.lines.len() < LINES_OF_A_FILE && kept < LINES {
            line.text = text::line(&line.text.replace('\t', "    "), LINE_BYTES);
            file.lines.push(line);
            kept += 1;
        } else {
            file.left_out += 1;
        }
    }
    files
}
