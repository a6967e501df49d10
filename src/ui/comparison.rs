//! The two texts of a conflict, with the words that differ marked.

use std::time::Duration;

use serde::Serialize;
use similar::{ChangeTag, TextDiff};

use crate::{
    format::{
        collision::{self, Dispute, Place},
        conflict::RULING,
        document::Document,
        inbox,
        text::printable,
    },
    model::{ConflictStatus, Result},
    ops::{Context, conflict, document},
};

#[derive(Serialize)]
pub(super) struct Comparison {
    pub id: String,
    pub status: ConflictStatus,
    pub file: String,
    pub places: Vec<Sides>,
    /// Whether there is another text to take, even one too large to show.
    pub has_other: bool,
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
}

#[derive(Serialize)]
pub(super) struct Piece {
    pub text: String,
    pub differs: bool,
}

fn sides(Dispute { place, kept, other }: &Dispute) -> Sides {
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
    let title = match place {
        Place::Key(key) => format!("The key {key}"),
        Place::Text(heading) => format!("Under “{heading}”"),
        Place::Whole => "The whole file".to_owned(),
    };
    Sides { title, kept: without(ChangeTag::Insert), other: without(ChangeTag::Delete) }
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
    Ok(Comparison {
        places: disputes.iter().map(sides).collect(),
        has_other: !disputes.is_empty() || has_file_aside,
        draft: collision::leading(&disputes).first().copied().map(draft).unwrap_or_default(),
        remarks: remarks.to_owned(),
        id: record.item.id,
        status: record.item.status,
        file: record.item.file,
    })
}
