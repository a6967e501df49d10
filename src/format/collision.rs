//! Writing down what a merge could not decide, and reading it back to rule on it.

use chrono::{DateTime, Utc};

pub(crate) use super::merge::Place;
use super::{
    conflict,
    document::Document,
    inbox::Letter,
    manifest, markdown,
    merge::{Collision, Merged},
    outline::{fenced, slice, unfenced},
    text::serial_of,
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

/// The disputes that a new text could be for. A status brings its assignee and approvals into
/// dispute with it, and then a new text is for the status.
pub(crate) fn leading(disputes: &[Dispute]) -> Vec<&Dispute> {
    let follows_status = |dispute: &Dispute| match &dispute.place {
        Place::Key(key) => key == Task::ASSIGNEE.name || key == Task::APPROVALS.name,
        _ => false,
    };
    disputes.iter().filter(|dispute| disputes.len() == 1 || !follows_status(dispute)).collect()
}

fn disputes(merged: &Merged) -> Vec<Dispute> {
    let parse = |bytes: &[u8]| Document::parse(bytes).ok();
    let whole = merged.collisions.iter().any(|collision| collision.place == Place::Whole);
    let sides =
        parse(&merged.bytes).zip(merged.other.as_deref().and_then(parse)).filter(|_| !whole);
    let mut disputes = Vec::new();
    // Keys come from the two outcomes, since a status takes its assignee and approvals along.
    if let Some((kept, other)) = &sides {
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
        let title = match &dispute.place {
            Place::Key(key) => format!("{KEY}{}", super::text::line(key, 200)),
            Place::Text(heading) => format!("{TEXT}{}", super::text::line(heading, 400)),
            Place::Whole => WHOLE.to_owned(),
        };
        let (kept, other) = (fenced(&dispute.kept), fenced(&dispute.other));
        shown += &format!("\n## {title}\n\n### {KEPT}\n\n{kept}\n### {OTHER}\n\n{other}");
    }
    let mut files = Vec::new();
    if shown.len() > INLINE_BYTES || shown.contains(['\0', char::REPLACEMENT_CHARACTER]) {
        text += &format!("\nThe other side is `{}`.\n", other_side_path(&id));
        files.push((other_side_path(&id), other.clone()));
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

/// `body` with `new` for the lines `old`, looked for under `heading` first. `None` if they are gone.
pub(crate) fn replace_lines(body: &str, heading: &str, old: &str, new: &str) -> Option<String> {
    let (old, new) = (old.trim_matches('\n'), new.trim_matches('\n'));
    let whole_lines = |at: &usize| {
        let (before, after) = (slice(body, &(0..*at)), slice(body, &(at + old.len()..body.len())));
        (before.is_empty() || before.ends_with('\n'))
            && (after.is_empty() || after.starts_with('\n'))
    };
    let places: Vec<_> = body.match_indices(old).map(|(at, _)| at).filter(whole_lines).collect();
    let section = markdown::sections(body).into_iter().find(|section| section.title == heading);
    let near =
        places.iter().find(|at| section.as_ref().is_some_and(|section| section.range.contains(at)));
    let at = *near.or(places.first()).filter(|_| !old.is_empty())?;
    Some([slice(body, &(0..at)), new, slice(body, &(at + old.len()..body.len()))].concat())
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
        assert_eq!(replace_lines(&body, "Focus", kept, other), Some(billing));
    }
}
