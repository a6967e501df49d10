//! Comparing a change with those on other machines, of which presence carries a summary.

use xxhash_rust::xxh3::xxh3_64;

use super::clash::{Clash, Excerpt, Reason, Spot, spanning};
use crate::{
    format::hunk::{self, Hunk},
    git::{Blob, Repository},
    model::{AgentId, Result},
    ops::{
        Context, peers,
        presence::{ChangedFile, ChangedLines},
    },
};

/// Whether this tree is one of several devices'.
pub(super) fn is_in_use(context: &Context) -> bool {
    peers::device_name(context).is_some()
}

/// Short, and exact in any JSON reader.
fn hash(bytes: &[u8]) -> u32 {
    xxh3_64(bytes) as u32
}

/// One file of one checkout here, before and after.
pub(super) struct Change<'a> {
    file: &'a str,
    before: Option<Blob>,
    after: Option<Vec<u8>>,
}

impl<'a> Change<'a> {
    pub fn new(file: &'a str, before: Option<Blob>, after: Option<Vec<u8>>) -> Self {
        Self { file, before, after }
    }

    fn before(&self) -> Option<&[u8]> {
        self.before.as_ref().map(|blob| blob.bytes.as_slice())
    }

    /// What other machines are told; `None` if nothing has changed.
    pub fn summary(&self) -> Option<ChangedFile> {
        if self.before() == self.after.as_deref() {
            return None;
        }
        let before = self.before().unwrap_or_default();
        let mut hunks = Vec::new();
        if let Some(after) = &self.after
            && !hunk::is_binary(before)
            && !hunk::is_binary(after)
        {
            let lines = hunk::lines(after);
            for hunk in hunk::between(&hunk::lines(before), &lines) {
                let text = Excerpt::of(&hunk, &lines).text;
                hunks.push(ChangedLines {
                    old: [hunk.old.start, hunk.old.end],
                    new: [hunk.new.start, hunk.new.end],
                    hash: hash(text.as_bytes()),
                    text,
                });
            }
        }
        Some(ChangedFile {
            path: self.file.to_owned(),
            repository: None,
            base: self.before.as_ref().map(|blob| blob.id.clone()),
            hash: self.after.as_deref().map(hash),
            hunks,
        })
    }

    /// Its conflicts with `others`, each with the agent there.
    pub fn clashes<'o>(
        &self,
        repository: &Repository,
        others: &'o [(AgentId, ChangedFile)],
    ) -> Result<Vec<(&'o AgentId, Clash)>> {
        let mut found = Vec::new();
        for (agent, theirs) in others.iter().filter(|(_, theirs)| theirs.path == self.file) {
            let Some(ours) = self.summary() else { break };
            found.extend(self.clash(repository, &ours, theirs)?.map(|clash| (agent, clash)));
        }
        Ok(found)
    }

    fn clash(
        &self,
        repository: &Repository,
        ours: &ChangedFile,
        theirs: &ChangedFile,
    ) -> Result<Option<Clash>> {
        let clash = |reason, spots| Ok(Some(Clash { file: self.file.to_owned(), reason, spots }));
        let has_landed = theirs.hash == self.before().map(hash);
        if ours.hash == theirs.hash || has_landed {
            return Ok(None);
        }
        let since_theirs = match self.since(repository, theirs)? {
            Some(hunks) => hunks,
            None => return clash(Reason::Unknown, Vec::new()),
        };
        if ours.hash.is_none() || theirs.hash.is_none() {
            return clash(Reason::Deleted, Vec::new());
        }
        if ours.hunks.is_empty() || theirs.hunks.is_empty() {
            return clash(Reason::Binary, Vec::new());
        }
        let excerpt = |lines: &ChangedLines| Excerpt {
            lines: lines.new[0]..lines.new[1],
            text: lines.text.clone(),
        };
        let mut spots = Vec::new();
        for their in &theirs.hunks {
            // Lines that changed between the two bases have landed, or conflict with what has.
            let Some(place) = hunk::moved(&(their.old[0]..their.old[1]), &since_theirs) else {
                continue;
            };
            for our in &ours.hunks {
                let own_place = our.old[0]..our.old[1];
                let is_same = own_place == place && our.hash == their.hash;
                if hunk::touch(&own_place, &place) && !is_same {
                    let base = spanning(&own_place, &place);
                    spots.push(Spot { base, sides: [excerpt(our), excerpt(their)] });
                }
            }
        }
        match (spots.is_empty(), &ours.base) {
            (true, _) => Ok(None),
            (false, Some(_)) => clash(Reason::Lines, spots),
            (false, None) => clash(Reason::Added, spots),
        }
    }

    /// The changes from the text that they started from to ours; `None` if this clone lacks theirs.
    fn since(&self, repository: &Repository, theirs: &ChangedFile) -> Result<Option<Vec<Hunk>>> {
        if theirs.base.as_ref() == self.before.as_ref().map(|blob| &blob.id) {
            return Ok(Some(Vec::new()));
        }
        // It comes from a peer, and git would read anything else as an expression.
        let id = theirs.base.clone().filter(|id| id.bytes().all(|byte| byte.is_ascii_hexdigit()));
        let their_base = repository.blobs(id.as_slice())?.into_iter().next().flatten();
        let (Some(their_base), Some(our_base)) = (their_base, self.before()) else {
            return Ok(None);
        };
        Ok(Some(hunk::between(&hunk::lines(&their_base.bytes), &hunk::lines(our_base))))
    }
}
