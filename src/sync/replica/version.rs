//! One saved state of one file, and how its text is read back.

use std::{collections::HashMap, rc::Rc};

use serde::{Deserialize, Serialize};

use super::{delta::Delta, document::Document};
use crate::sync::Digest;

/// The hash of an encoded [`Version`]. Two devices that make the same edit make the same version.
pub(super) type VersionId = Digest;

const CACHE_BYTES: usize = 4 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Kind {
    Saved,
    /// Nobody wrote it (a template, a generated record), so it gives way to any other version.
    Yielding,
    /// It keeps the deleted text, so that an edit which beats the delete merges with what was last there.
    Deleted,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Version {
    /// The versions that the file on disk had been written from.
    pub parents: Vec<VersionId>,
    /// One more than the highest among the parents.
    pub generation: u64,
    pub kind: Kind,
    /// Of the text.
    pub digest: Digest,
    /// How many deltas lie between this text and one that is stored whole.
    depth: usize,
    /// With several parents, the merged text that the editor saw, in terms of the first parent's.
    seen: Option<Delta>,
    /// In terms of what the editor saw, unless `depth` is 0.
    text: Delta,
}

/// Reads versions and their texts. Every read is `None` if a peer sent something malformed.
pub(super) struct Versions<'a> {
    pub document: &'a Document,
    pub cache: &'a mut TextCache,
}

/// Recent texts, which spare a busy file the walk down its chain of deltas.
#[derive(Default)]
pub(super) struct TextCache {
    texts: HashMap<Digest, Rc<[u8]>>,
    bytes: usize,
}

impl TextCache {
    fn keep(&mut self, digest: Digest, text: &Rc<[u8]>) {
        if self.bytes > CACHE_BYTES {
            *self = Self::default();
        }
        if self.texts.insert(digest, Rc::clone(text)).is_none() {
            self.bytes += text.len();
        }
    }
}

impl Versions<'_> {
    pub fn get(&self, id: VersionId) -> Option<Version> {
        postcard::from_bytes(&self.document.version(id)?).ok()
    }

    pub fn text(&mut self, version: &Version) -> Option<Rc<[u8]>> {
        let mut chain = Vec::new();
        let mut link = version.clone();
        let mut text = loop {
            if let Some(text) = self.cache.texts.get(&link.digest) {
                break Rc::clone(text);
            }
            if link.depth == 0 {
                break link.text.apply(&[])?.into();
            }
            let parent = self.get(*link.parents.first()?)?;
            chain.push(std::mem::replace(&mut link, parent));
        };
        for link in chain.iter().rev() {
            if let Some(seen) = &link.seen {
                text = seen.apply(&text)?.into();
            }
            text = link.text.apply(&text)?.into();
        }
        if Digest::of(&text) != version.digest {
            return None;
        }
        if version.depth > 0 {
            self.cache.keep(version.digest, &text);
        }
        Some(text)
    }

    /// The text that the author of `version` started from. It must have a parent.
    pub fn seen(&mut self, version: &Version) -> Option<Rc<[u8]>> {
        let parent = self.get(*version.parents.first()?)?;
        let text = self.text(&parent)?;
        match &version.seen {
            Some(seen) => seen.apply(&text).map(Rc::from),
            None => Some(text),
        }
    }

    /// The version that turns `seen`, the merge of `parents`, into `text`.
    pub fn after(
        &mut self,
        parents: &[VersionId],
        seen: &[u8],
        text: &[u8],
        kind: Kind,
    ) -> Option<Version> {
        let known: Vec<Version> = parents.iter().map(|id| self.get(*id)).collect::<Option<_>>()?;
        let first = known.first()?;
        let merged = match parents.len() {
            1 => None,
            _ => Some(Delta::between(&self.text(first)?, seen)),
        };
        // A whole copy bounds the work of reading; the larger the file, the rarer it should be.
        let is_whole = first.depth >= (text.len() / 64).clamp(16, 512);
        Some(Version {
            parents: parents.to_vec(),
            generation: known.iter().map(|parent| parent.generation).max()?.saturating_add(1),
            kind,
            digest: Digest::of(text),
            depth: if is_whole { 0 } else { first.depth + 1 },
            seen: merged,
            text: if is_whole { Delta::literal(text) } else { Delta::between(seen, text) },
        })
    }
}

impl Version {
    /// A version of a file that this device had not seen before.
    pub fn first(text: &[u8], kind: Kind) -> Self {
        Self {
            parents: Vec::new(),
            generation: 0,
            kind,
            digest: Digest::of(text),
            depth: 0,
            seen: None,
            text: Delta::literal(text),
        }
    }
}
