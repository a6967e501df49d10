//! The digest as the views show it: each item leads to what it is about.

use serde::Serialize;

use super::verb::Noun;
use crate::{
    format::text,
    model::{AgentId, ArchiveFile, Result, Time, TopicFile},
    ops::{Context, digest, document},
};

const ROWS_OF_A_SECTION: usize = 200;

#[derive(Serialize)]
pub(super) struct Digest {
    pub since: Time,
    pub sections: Vec<Section>,
    pub spent: String,
}

#[derive(Serialize)]
pub(super) struct Section {
    pub title: &'static str,
    pub total: usize,
    /// The latest ones.
    pub rows: Vec<Row>,
}

#[derive(Serialize)]
pub(super) struct Row {
    pub subject: Noun,
    /// What opens the subject.
    pub id: String,
    pub title: String,
    pub by: Option<AgentId>,
    pub at: Option<Time>,
    pub note: String,
}

/// What has happened since the start of the human's latest absence.
pub(super) fn of(context: &Context) -> Result<Digest> {
    let digest = digest::digest(context, None)?;
    let section = |(title, items): (&'static str, &[digest::Item])| {
        let rows = items.iter().take(ROWS_OF_A_SECTION).map(|item| {
            let (subject, id) = match title {
                "Decided" => decision(context, &item.id),
                "Asked" => question(&item.id),
                _ => (Noun::Task, item.id.clone()),
            };
            Row {
                subject,
                id,
                title: text::line(&item.title, 300),
                by: item.by.clone(),
                at: item.at.clone(),
                note: text::line(&item.note, 300),
            }
        });
        Section { title, total: items.len(), rows: rows.collect() }
    };
    Ok(Digest {
        sections: digest.sections().into_iter().map(section).collect(),
        spent: digest.spent_in_words(),
        since: digest.since.clone(),
    })
}

/// `id` is the name of a topic or an archive, or else the id of a conflict.
fn decision(context: &Context, id: &str) -> (Noun, String) {
    let paths = [TopicFile::FOLDER, ArchiveFile::FOLDER].map(|folder| format!("{folder}/{id}.md"));
    match paths.into_iter().find(|path| document::exists(context, path)) {
        Some(path) => (Noun::Document, path),
        None => (Noun::Conflict, id.to_owned()),
    }
}

/// `id` is `ROOM #NUMBER` for a mention, or else the id of a message.
fn question(id: &str) -> (Noun, String) {
    match id.rsplit_once(" #") {
        Some((room, _)) => (Noun::Room, room.to_owned()),
        None => (Noun::Mail, id.to_owned()),
    }
}
