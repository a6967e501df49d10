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
    model::{Conflict, ConflictStatus, Result, Task},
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
    /// The numbers of the places that are left to rule on.
    pub open_places: Vec<usize>,
    /// What a new text would replace, in the first of those.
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

/// `winner` is the record's word for the text that won here, once that has been ruled on.
fn sides(
    Dispute { place, kept, other }: &Dispute,
    revisions: &[Revision],
    winner: Option<&str>,
) -> Sides {
    let titled = |title: &str, text, rival| match author(revisions, text, rival) {
        Some(author) => format!("{title}, from {author}"),
        None => title.to_owned(),
    };
    let (of_kept, of_other) = match winner {
        None => ("Kept by the merge", "Set aside"),
        Some("kept") => ("Chosen", "Not chosen"),
        Some("other") => ("Not chosen", "Chosen"),
        Some("new") => ("Replaced by a new text", "Not chosen"),
        Some(_) => ("First kept by the merge", "First set aside"),
    };
    let kept_title = titled(of_kept, kept, other);
    let other_title = titled(of_other, other, kept);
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
        if !disputes.is_empty() || has_file_aside {
            offers.extend([Verb::Keep, Verb::Swap]);
        }
        // A new text is offered only with the old in sight.
        if !disputes.is_empty() {
            offers.push(Verb::Rewrite);
        }
        offers.push(Verb::Leave);
    }
    // A file outside the tree has no history here.
    let revisions = history::log(context, Some(&record.file), Some(REVISIONS)).unwrap_or_default();
    let leading = collision::leading(&disputes);
    let number_of =
        |dispute: &Dispute| leading.iter().position(|other| *other == dispute).map(|at| at + 1);
    let place = |dispute: &Dispute| {
        // What has no number of its own follows the status, and so the ruling on that.
        let status = leading.iter().find(|other| other.place.name() == Task::STATUS.name);
        let number = number_of(dispute).or_else(|| number_of(status?));
        let winner = number.and_then(|number| record.winner_at(number));
        // A record of an earlier version does not say which text won.
        let mut sides =
            sides(dispute, &revisions, winner.or(if is_open { None } else { Some("") }));
        if leading.len() > 1
            && let Some(number) = number
        {
            sides.title = format!("Place {number}: {}", sides.title);
        }
        sides
    };
    let open_places: Vec<_> =
        (1..=leading.len()).filter(|number| record.winner_at(*number).is_none()).collect();
    let first_open = open_places.first().and_then(|number| leading.get(number - 1));
    Ok(Comparison {
        places: disputes.iter().map(place).collect(),
        offers,
        draft: first_open.copied().map(draft).unwrap_or_default(),
        open_places,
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
