//! The files of the carrier's branch. Each holds a run of one actor's changes and never changes,
//! and its name says which, so the list of names alone tells what the remote has.

use super::repository::{Entry, Repository};
use crate::{
    model::{Code, Error, Result},
    sync::{Actor, Change, Clock, Mark, batches, encode},
};

const MARKER: &str = "COLLAB-SYNC-1";
const MARKER_TEXT: &str = "`collab git sync` keeps the changes of a .shared/ tree on this branch. Do not edit or merge it.\n";
/// Well below what git hosts allow for one file.
const FILE_BYTES: usize = 8 << 20;

/// The branch as it was last fetched.
pub(super) struct Branch {
    pub tip: Option<String>,
    pub clock: Clock,
    files: Vec<(Actor, Mark, Entry)>,
}

impl Branch {
    pub fn read(repository: &Repository, name: &str) -> Result<Self> {
        let mut branch =
            Self { tip: repository.tip()?, clock: Clock::default(), files: Vec::new() };
        let Some(tip) = &branch.tip else { return Ok(branch) };
        let entries = repository.entries(tip)?;
        if !entries.iter().any(|entry| entry.path == MARKER) {
            return Err(if entries.iter().any(|entry| entry.path.starts_with("COLLAB-SYNC-")) {
                Error::new(Code::NewerFormat, format!("a newer collab wrote the branch '{name}'"))
                    .with_hint("upgrade collab on this machine")
            } else {
                Error::new(Code::Exists, format!("the remote's branch '{name}' holds other work"))
                    .with_hint("choose a new one: collab git init --branch NAME")
            });
        }
        for entry in entries {
            if let Some((actor, last)) = parse_name(&entry.path) {
                branch.clock.advance(actor, last);
                branch.files.push((actor, last, entry));
            }
        }
        Ok(branch)
    }

    /// The changes that a replica at `ours` lacks.
    pub fn changes_beyond(&self, repository: &Repository, ours: &Clock) -> Result<Vec<Change>> {
        let wanted = self.files.iter().filter(|(actor, last, _)| last.seq > ours.seq(actor));
        let wanted: Vec<_> = wanted.map(|(_, _, entry)| entry).collect();
        let mut changes = Vec::new();
        for (entry, bytes) in wanted.iter().zip(repository.read(&wanted)?) {
            changes.extend(postcard::from_bytes::<Vec<Change>>(&bytes).map_err(|_| {
                Error::new(Code::BrokenFile, format!("{} on the remote is damaged", entry.path))
                    .with_hint("delete the remote's branch; the next `collab git sync` refills it")
            })?);
        }
        Ok(changes)
    }

    /// The files that add `changes` to the branch.
    pub fn files_for(&self, mut changes: Vec<Change>) -> Vec<(String, Vec<u8>)> {
        changes.sort_by_key(|change| (change.actor, change.mark.seq));
        let actors = changes.chunk_by(|a, b| a.actor == b.actor);
        let runs = actors.flat_map(|changes| batches(changes.to_vec(), FILE_BYTES));
        let files = runs.filter_map(|run| Some((name(run.last()?), encode(&run))));
        let marker = self.tip.is_none().then(|| (MARKER.to_owned(), MARKER_TEXT.into()));
        files.chain(marker).collect()
    }
}

fn name(last: &Change) -> String {
    let actor = hex::encode(last.actor);
    let hash = hex::encode(last.mark.hash);
    format!("changes/{:02x}/{actor}-{}-{hash}", last.actor[0], last.mark.seq)
}

fn parse_name(path: &str) -> Option<(Actor, Mark)> {
    let mut parts = path.strip_prefix("changes/")?.split_once('/')?.1.split('-');
    let actor = hex::FromHex::from_hex(parts.next()?).ok()?;
    let seq = parts.next()?.parse().ok()?;
    Some((actor, Mark { seq, hash: hex::FromHex::from_hex(parts.next()?).ok()? }))
}
