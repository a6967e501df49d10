//! Writing down what a merge could not decide, and reading it back to rule on it.

use std::ops::Range;

use chrono::{DateTime, Utc};

pub(crate) use super::merge::Place;
use super::{
    conflict,
    document::Document,
    inbox::Letter,
    manifest, markdown,
    merge::{Collision, Merged},
    outline::{fenced, slice, unfenced},
    text::{self, serial_of},
};
use crate::model::{AgentId, Conflict, Key, MailType, Priority, Task, Time};

/// Texts beyond this do not go into the record; the other side gets a file of its own.
const INLINE_BYTES: usize = 1 << 20;
const KEY: &str = "Key ";
const TEXT: &str = "Text under ";
const WHOLE: &str = "Whole file";
const KEPT: &str = "Kept";
const OTHER: &str = "Other";

/// The two texts for one place. For a key they are its lines of frontmatter.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Dispute {
    pub place: Place,
    pub kept: String,
    pub other: String,
}

impl Dispute {
    fn is_about(&self, key: Key) -> bool {
        matches!(&self.place, Place::Key(name) if name == key.name)
    }

    /// The heading of its section in a record.
    pub fn title(&self) -> String {
        match &self.place {
            Place::Key(key) => format!("{KEY}{}", text::line(key, 200)),
            Place::Text(heading) => format!("{TEXT}{}", text::line(heading, 400)),
            Place::Whole => WHOLE.to_owned(),
        }
    }
}

/// One thing to rule on. A task's status brings its assignee and approvals along, since one side's
/// status with the other's assignee is what nobody wrote.
pub(crate) struct Question<'a> {
    /// The dispute that names it, and that a new text is for.
    pub lead: &'a Dispute,
    pub followers: Vec<&'a Dispute>,
}

/// What there is to rule on, in the order by which places are numbered.
pub(crate) fn questions(disputes: &[Dispute]) -> Vec<Question<'_>> {
    let about = |key| disputes.iter().find(|dispute| dispute.is_about(key));
    let mut task_move =
        [Task::STATUS, Task::ASSIGNEE, Task::APPROVALS].into_iter().filter_map(about);
    let move_lead = task_move.next();
    let followers: Vec<_> = task_move.collect();
    let leads = disputes.iter().filter(|dispute| !followers.contains(dispute));
    let question = |lead| {
        let followers = if Some(lead) == move_lead { followers.clone() } else { Vec::new() };
        Question { lead, followers }
    };
    leads.map(question).collect()
}

/// The dispute that leads each of the [`questions`].
pub(crate) fn leading(disputes: &[Dispute]) -> Vec<&Dispute> {
    questions(disputes).into_iter().map(|question| question.lead).collect()
}

fn disputes(merged: &Merged) -> Vec<Dispute> {
    let parse = |bytes: &[u8]| Document::parse(bytes).ok();
    let whole = merged.collisions.iter().any(|collision| collision.place == Place::Whole);
    let sides = parse(&merged.bytes).zip(merged.other.as_deref().and_then(parse));
    let mut disputes = Vec::new();
    // Keys come from the two outcomes, since a status takes its assignee and approvals along.
    if !whole && let Some((kept, other)) = &sides {
        let only_other = other.fields().iter().filter(|field| kept.field(&field.key).is_none());
        for key in kept.fields().iter().chain(only_other).map(|field| &field.key) {
            let [kept, other] =
                [kept, other].map(|side| side.source(key).unwrap_or_default().to_owned());
            if kept != other && key != Key::REV.name {
                disputes.push(Dispute { place: Place::Key(key.clone()), kept, other });
            }
        }
    }
    let texts = merged.collisions.iter().filter(|c| !matches!(c.place, Place::Key(_))).cloned();
    disputes.extend(texts.map(|Collision { place, kept, other }| Dispute { place, kept, other }));
    disputes
}

/// The file beside a record that holds the other side whole, when that is binary or long.
pub(crate) fn other_side_path(id: &str) -> String {
    format!("{}/{id}.other", Conflict::FOLDER)
}

/// The file beside such a record that holds the [`checksum`] of the side that was kept.
pub(crate) fn kept_checksum_path(id: &str) -> String {
    format!("{}/{id}.kept", Conflict::FOLDER)
}

pub(crate) fn checksum(bytes: &[u8]) -> String {
    format!("{:016x}\n", xxhash_rust::xxh3::xxh3_64(bytes))
}

/// The files that report a merge's collisions: a record, and mail to the chief engineer.
/// Without `now`, every device that meets the same collision makes the same bytes.
pub(crate) fn records(
    path: &str,
    merged: &Merged,
    manifest: Option<&[u8]>,
    now: Option<DateTime<Utc>>,
) -> Vec<(String, Vec<u8>)> {
    let Some(other) = merged.other.as_ref() else { return Vec::new() };
    let (settings, _) = manifest
        .and_then(|bytes| manifest::read(&Document::parse(bytes).ok()?).ok())
        .unwrap_or_default();
    let disputes = disputes(merged);
    let at = now.map(Time::at);
    // On one machine the same two texts may collide again another day, and that is news again.
    let occasion =
        at.as_ref().map(|_| hex::encode(xxhash_rust::xxh3::xxh3_64(&merged.bytes).to_le_bytes()));
    let texts = merged.collisions.iter().flat_map(|c| [c.place.name(), &c.kept, &c.other]);
    let serial = serial_of(
        &[path, occasion.as_deref().unwrap_or_default()]
            .into_iter()
            .chain(texts)
            .collect::<Vec<_>>(),
    );
    let id = format!("{}{serial}", Conflict::KIND.prefix);

    let mut text = settings
        .lang
        .pick(
            "Two edits changed the same place. The file holds what is under \"Kept\".\n",
            "两处修改发生在同一位置。文件中现在是“Kept”下的内容。\n",
        )
        .to_owned();
    let mut shown = String::new();
    for dispute in &disputes {
        let title = dispute.title();
        let kept = fenced(&dispute.kept);
        let other = fenced(&dispute.other);
        shown += &format!("\n## {title}\n\n### {KEPT}\n\n{kept}\n### {OTHER}\n\n{other}");
    }
    let mut files = Vec::new();
    if shown.len() > INLINE_BYTES || shown.contains(['\0', char::REPLACEMENT_CHARACTER]) {
        text += &format!("\nThe other side is `{}`.\n", other_side_path(&id));
        files.push((other_side_path(&id), other.clone()));
        files.push((kept_checksum_path(&id), checksum(&merged.bytes).into_bytes()));
    } else {
        text += &shown;
    }
    let letter = Letter {
        text: format!(
            "Both texts are in {}.\nRule with `collab conflict resolve {id} --take kept`, `--take other` or `--text TEXT`.",
            conflict::path_of(&id)
        ),
        priority: Priority::P1,
        kind: MailType::Task,
        ..Letter::new(&AgentId::system(), &settings.chief(), format!("Conflict {id} in {path}"))
    };
    let record =
        (conflict::path_of(&id), conflict::record(&id, path, &text, at.as_ref(), settings.lang));
    // The record is what tells that this was reported, so it comes last.
    for (path, mut document) in [letter.file(&serial, at.as_ref()), record] {
        document.stamp();
        files.push((path, document.to_bytes()));
    }
    files
}

/// The disputes in a record's body; none if a person or agent wrote it.
pub(crate) fn read(body: &str) -> Vec<Dispute> {
    let sections = markdown::sections(body);
    let dispute = |window: &[markdown::Section]| {
        let [place, kept, other] = window else { return None };
        let text = |section: &markdown::Section, title| {
            unfenced(slice(body, &section.content))
                .filter(|_| section.title == title)
                .map(str::to_owned)
        };
        let title = place.title.as_str();
        let key = title.strip_prefix(KEY).map(|key| Place::Key(key.to_owned()));
        let place = key.or(title.strip_prefix(TEXT).map(|heading| Place::Text(heading.to_owned())));
        Some(Dispute {
            place: place.or((title == WHOLE).then_some(Place::Whole))?,
            kept: text(kept, KEPT)?,
            other: text(other, OTHER)?,
        })
    };
    sections.windows(3).filter_map(dispute).collect()
}

/// Where in `body` the lines `passage` stand, directly under `heading`. It is `None` if they have
/// left that section, or are there twice: the same lines anywhere else are not the disputed ones.
pub(crate) fn locate(body: &str, heading: &str, passage: &str) -> Option<Range<usize>> {
    // A formatter may have padded a table anew since.
    let plain = |line: &str| match line.starts_with('|') {
        true => markdown::unpadded(line),
        false => line.trim_end().to_owned(),
    };
    let wanted: Vec<_> = passage.trim_matches('\n').lines().map(plain).collect();
    if wanted.is_empty() {
        return None;
    }
    let mut lines = Vec::new();
    let mut start = 0;
    for line in body.split('\n') {
        lines.push((start..start + line.len(), plain(line)));
        start += line.len() + 1;
    }
    let zones = zones_under(body, heading);
    let mut matches = lines.windows(wanted.len()).filter_map(|window| {
        let range = window.first()?.0.start..window.last()?.0.end;
        let is_same = window.iter().map(|(_, line)| line).eq(&wanted);
        // A heading that both sides renamed is known only by its old name, so it is its own place.
        let is_in_place =
            || passage.starts_with('#') || zones.iter().any(|zone| zone.contains(&range.start));
        (is_same && is_in_place()).then_some(range)
    });
    let only = matches.next()?;
    matches.next().is_none().then_some(only)
}

/// The stretches of `body` that the merge would name after `heading`: each from a `#` heading of
/// that title to the next one of any level.
fn zones_under(body: &str, heading: &str) -> Vec<Range<usize>> {
    let mut starts = vec![(0, Place::TOP.to_owned())];
    for section in markdown::sections(body) {
        let line = slice(body, &section.range).lines().next().unwrap_or_default();
        if line.starts_with('#') {
            let title: String =
                line.trim_start_matches('#').trim().chars().take(Place::HEADING_CHARS).collect();
            let title =
                if title.is_empty() { Place::TOP.to_owned() } else { text::line(&title, 400) };
            starts.push((section.range.start, title));
        }
    }
    let ends = starts.iter().skip(1).map(|(start, _)| *start).chain([body.len()]);
    let named = starts.iter().zip(ends).filter(|((_, title), _)| {
        title == heading || title.trim_end_matches(['#', ' ']) == heading
    });
    named.map(|((start, _), end)| *start..end).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::format::merge::merge;

    /// The merged body, and the disputes that its record holds.
    fn recorded(base: &str, a: &str, b: &str) -> (String, Vec<Dispute>) {
        let body = |bytes: &[u8]| Document::parse(bytes).unwrap().body().to_owned();
        let merged = merge(Some(base.as_bytes()), a.as_bytes(), b.as_bytes());
        let (_, record) = records("notes.md", &merged, None, None).pop().unwrap();
        (body(&merged.bytes), read(&body(&record)))
    }

    #[test]
    fn a_heading_is_never_taken_for_the_whole_file() {
        let file = |text: &str| format!("# Notes\n\n## whole file\n\n{text}\n");
        let (_, disputes) = recorded(&file("old"), &file("one"), &file("two"));
        let places: Vec<_> = disputes.into_iter().map(|dispute| dispute.place).collect();
        assert_eq!(places, [Place::Text("whole file".into())]);
    }

    #[test]
    fn the_other_text_can_be_taken_when_both_have_several_paragraphs() {
        let file = |text: &str| format!("## Focus\n\n{text}\n\n## Next\n");
        let (billing, search) = (file("Billing\n\nthen tax"), file("Search\n\nand maps"));
        let (body, disputes) = recorded(&file("_(none)_"), &billing, &search);
        let [Dispute { kept, other, .. }] = disputes.as_slice() else { panic!("{disputes:?}") };
        assert_eq!(body, search);
        assert_eq!(
            body.replace(&body[locate(&body, "Focus", kept).unwrap()], other.trim()),
            billing
        );
    }
}
