//! Reading the conflict markers that git leaves in a file which it could not merge.

/// The two files that git was merging.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Sides {
    pub ours: String,
    pub theirs: String,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Part {
    Common,
    Ours,
    /// The ancestor's lines, which the styles `diff3` and `zdiff3` add.
    Base,
    Theirs,
}

fn is_marker(line: &str, marker: &str) -> bool {
    line.strip_prefix(marker)
        .is_some_and(|rest| rest.trim_end().is_empty() || rest.starts_with(' '))
}

/// The sides of `text`; `None` unless it has markers, and every one that opens also closes.
pub(crate) fn split(text: &str) -> Option<Sides> {
    let mut sides = Sides { ours: String::new(), theirs: String::new() };
    let mut part = Part::Common;
    let mut has_markers = false;
    for line in text.split_inclusive('\n') {
        match part {
            Part::Common if is_marker(line, "<<<<<<<") => part = Part::Ours,
            Part::Ours if is_marker(line, "|||||||") => part = Part::Base,
            Part::Ours | Part::Base if line.trim_end() == "=======" => part = Part::Theirs,
            Part::Theirs if is_marker(line, ">>>>>>>") => {
                part = Part::Common;
                has_markers = true;
            }
            Part::Common => {
                sides.ours.push_str(line);
                sides.theirs.push_str(line);
            }
            Part::Ours => sides.ours.push_str(line),
            Part::Theirs => sides.theirs.push_str(line),
            Part::Base => {}
        }
    }
    (has_markers && part == Part::Common).then_some(sides)
}
