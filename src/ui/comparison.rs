//! The two texts of a conflict, with the words that differ marked.

use std::time::Duration;

use serde::Serialize;
use similar::{ChangeTag, TextDiff};

use super::verb::{Verb, as_offers};
use crate::{
    format::{
        collision::{self, Dispute, Place},
        conflict::RULING,
        document::Document,
        inbox,
        text::{line, printable},
    },
    model::{Conflict, ConflictStatus, Result},
    ops::{
        Context, conflict, document,
        history::{self, Revision},
    },
};

/// How far back the authors of the two texts are looked for.
const REVISIONS: usize = 50;

#[derive(Serialize)]
pub(super) struct Comparison {
    pub id: String,
    pub status: ConflictStatus,
    pub file: String,
    pub places: Vec<Sides>,

    #[serde(serialize_with = "as_offers")]
    pub offers: Vec<Verb>,
    /// What a new text would replace.
    pub draft: String,
    /// What else the record says, as Markdown.
    #[serde(skip)]
    pub remarks: String,
}

/// One place where two edits met.
#[derive(Serialize)]
pub(super) struct Sides {
    pub title: String,
    pub kept: Vec<Piece>,
    pub other: Vec<Piece>,
    /// What became of each text, and whose it is if that is known.
    pub kept_title: String,
    pub other_title: String,
}

#[derive(Serialize)]
pub(super) struct Piece {
    pub text: String,
    pub differs: bool,
}

fn title(place: &Place) -> String {
    match place {
        Place::Key(key) => format!("The key {key}"),
        Place::Text(heading) => format!("Under “{heading}”"),
        Place::Whole => "The whole file".to_owned(),
    }
}

/// Who wrote `text`, if this machine's history knows: whoever first added a line of it that `rival` lacks.
fn author<'a>(revisions: &'a [Revision], text: &str, rival: &str) -> Option<&'a str> {
    let own = text
        .lines()
        .find(|line| !line.trim().is_empty() && !rival.lines().any(|other| other == *line))?;
    let adds = |revision: &&Revision| {
        revision.diff.lines().any(|line| line.strip_prefix('+') == Some(own))
    };
    let first = revisions.iter().rev().filter(|revision| revision.by != "merge").find(adds)?;
    Some(if first.by == "sync" { "another device" } else { &first.by })
}

fn sides(Dispute { place, kept, other }: &Dispute, revisions: &[Revision], is_open: bool) -> Sides {
    let titled = |title: &str, text, rival| match author(revisions, text, rival) {
        Some(author) => format!("{title}, from {author}"),
        None => title.to_owned(),
    };
    let kept_title =
        titled(if is_open { "Kept by the merge" } else { "First kept by the merge" }, kept, other);
    let other_title = titled(if is_open { "Set aside" } else { "First set aside" }, other, kept);
    let kept = printable(kept.trim_matches('\n'));
    let other = printable(other.trim_matches('\n'));
    let mut config = TextDiff::configure();
    let diff = config.timeout(Duration::from_millis(200)).diff_words(&*kept, &*other);
    let without = |absent| {
        let mut pieces: Vec<Piece> = Vec::new();
        for change in diff.iter_all_changes().filter(|change| change.tag() != absent) {
            let differs = change.tag() != ChangeTag::Equal;
            match pieces.last_mut().filter(|last| last.differs == differs) {
                Some(last) => last.text += change.value(),
                None => pieces.push(Piece { text: change.value().to_owned(), differs }),
            }
        }
        pieces
    };
    Sides {
        title: title(place),
        kept: without(ChangeTag::Insert),
        other: without(ChangeTag::Delete),
        kept_title,
        other_title,
    }
}

/// The kept text in the form that a new one takes: for a key, its value without YAML's quotes.
fn draft(Dispute { place, kept, .. }: &Dispute) -> String {
    match place {
        Place::Key(key) => {
            let side =
                Document::parse(format!("---\n{kept}\n---\n").as_bytes()).unwrap_or_default();
            side.text(key).unwrap_or_default().to_owned()
        }
        Place::Text(_) => kept.trim_matches('\n').to_owned(),
        Place::Whole => kept.clone(),
    }
}

pub(super) fn of(context: &Context, id: &str) -> Result<Comparison> {
    let record = conflict::show(context, id)?;
    let disputes = collision::read(&record.body);
    let remarks = match (disputes.is_empty(), record.status) {
        (true, _) => inbox::text_of(&record.body),
        (false, ConflictStatus::Open) => "",
        (false, ConflictStatus::Resolved) => RULING.content(&record.body).unwrap_or_default(),
    };
    let has_file_aside = document::exists(context, &collision::other_side_path(&record.id));
    let is_open = record.status == ConflictStatus::Open;
    let mut offers = Vec::new();
    if is_open {
        offers.push(Verb::Keep);
        if !disputes.is_empty() || has_file_aside {
            offers.push(Verb::Swap);
        }
        // A new text is offered only with the old in sight.
        if !disputes.is_empty() {
            offers.push(Verb::Rewrite);
        }
    }
    // A file outside the tree has no history here.
    let revisions = history::log(context, Some(&record.file), Some(REVISIONS)).unwrap_or_default();
    Ok(Comparison {
        places: disputes.iter().map(|dispute| sides(dispute, &revisions, is_open)).collect(),
        offers,
        draft: collision::leading(&disputes).first().copied().map(draft).unwrap_or_default(),
        remarks: remarks.to_owned(),
        id: record.item.id,
        status: record.item.status,
        file: record.item.file,
    })
}

/// What tells a conflict from others in the same file: its place and kept text, or else its reason.
pub(super) fn summary(context: &Context, record: &Conflict) -> String {
    let body = document::body(context, &record.path).unwrap_or_default();
    let summary = match collision::read(&body).first() {
        Some(Dispute { place, kept, .. }) => format!("{}: {}", title(place), kept.trim()),
        None => inbox::text_of(&body)
            .lines()
            .find(|line| !line.is_empty() && !line.starts_with('#'))
            .unwrap_or_default()
            .to_owned(),
    };
    line(&summary, 90)
}
