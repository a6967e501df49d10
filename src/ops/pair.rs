//! A throw-away tree in which two agents take turns over one question, with no team set up.

use std::{
    fs,
    path::{Path, PathBuf},
};

use serde::Serialize;

use super::{badge, room, tree};
use crate::{
    format::text,
    model::{AgentId, EntryKind, Error, Result, Role},
};

/// In the folder that the agents work in, since a sandbox lets them write nowhere else.
const FOLDER: &str = ".collab-pair";
pub(crate) const ROOM: &str = "pair";
/// The agent that asks, and the one that answers first.
pub(crate) const SEATS: [&str; 2] = ["first", "second"];

#[derive(Serialize)]
pub(crate) struct Pair {
    pub root: PathBuf,
    pub room: &'static str,
}

/// Makes a tree under `folder` with one room, in which the first seat has asked `question`.
pub(crate) fn open(folder: &Path, question: &str) -> Result<Pair> {
    if question.trim().is_empty() {
        return Err(Error::invalid("the question is empty")
            .with_hint("give one, or - to read it from stdin"));
    }
    let all = folder.join(FOLDER);
    let serial = text::serial_of(&[question, &chrono::Utc::now().to_rfc3339()]);
    let root = all.join(serial);
    let is_first = !all.exists();
    let made = fs::create_dir_all(&all).and_then(|()| fs::write(all.join(".gitignore"), "*\n"));
    made.map_err(|error| Error::io(format!("create {}", all.display()), &error))?;
    let opened = furnish(&root, question);
    if opened.is_err() {
        // The reason for the failure matters more than one to clear up after it.
        let _ = fs::remove_dir_all(if is_first { &all } else { &root });
    }
    opened
}

fn furnish(root: &Path, question: &str) -> Result<Pair> {
    let context = tree::init(root, &tree::Init::default())?.context;
    let seats = SEATS.map(AgentId::written);
    for seat in &seats {
        badge::issue(&context, &badge::Issue::new(seat.clone(), Role::L1))?;
    }
    let settings = room::Settings { turns: Some(seats.to_vec()), ..room::Settings::default() };
    room::open(&context, ROOM, &settings)?;
    let [asker, _] = seats;
    let post = room::Post { kind: EntryKind::Question, ..room::Post::new(ROOM, question) };
    room::post(&context.acting_as(asker), &post)?;
    Ok(Pair { root: context.root().to_owned(), room: ROOM })
}
