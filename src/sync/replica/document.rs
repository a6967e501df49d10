//! The Automerge document: a register for each path, and every version by its id.

use std::collections::{BTreeSet, HashSet};

use automerge::{
    ActorId, Automerge, ChangeHash, ObjId, ObjType, ROOT, ReadDoc, ScalarValue, Value,
    legacy::Key,
    transaction::{CommitOptions, Transactable},
};
use data_encoding::BASE64URL_NOPAD;

use super::{slabs, version::VersionId};
use crate::{
    model::{Code, Error, Result},
    sync::{Actor, Blob, Change, Clock, Digest, Mark},
};

/// Applying a change walks every key of each map that it touches, so there are many small maps.
const MAPS: usize = 256;
const FILE_PREFIX: &str = "f/";
const VERSION_PREFIX: &str = "v/";

/// A new value for a path's register.
pub(super) struct Put {
    pub path: String,
    pub tips: Vec<VersionId>,
    /// The encoded version that `tips` introduces.
    pub version: Vec<u8>,
}

pub(super) struct Document {
    inner: Automerge,
    maps: Vec<ObjId>,
    clock: Clock,
}

impl Document {
    /// Every device begins with the same change, so trees begun apart share their maps.
    pub fn new(actor: Actor) -> Result<Self> {
        let mut inner = Automerge::new().with_actor(ActorId::from([0; 16]));
        let mut genesis = inner.transaction();
        for map in 0..MAPS {
            genesis.put_object(ROOT, format!("{map:02x}"), ObjType::Map).map_err(damaged)?;
        }
        genesis.commit_with(CommitOptions::default().with_time(0));
        Self::from_parts(inner, Clock::default(), actor)
    }

    pub fn load(saved: &[u8], clock: Clock, actor: Actor) -> Result<Self> {
        Self::from_parts(Automerge::load(saved).map_err(damaged)?, clock, actor)
    }

    fn from_parts(inner: Automerge, clock: Clock, actor: Actor) -> Result<Self> {
        let maps = (0..MAPS).map(|map| match inner.get(ROOT, format!("{map:02x}")) {
            Ok(Some((Value::Object(ObjType::Map), id))) => Ok(id),
            _ => Err(damaged("one of its maps is missing")),
        });
        let maps: Vec<_> = maps.collect::<Result<_>>()?;
        let mut inner = inner.with_actor(ActorId::from(actor));
        slabs::cut(&mut inner, &maps).map_err(damaged)?;
        Ok(Self { inner, maps, clock })
    }

    pub fn save(&self) -> Vec<u8> {
        self.inner.save()
    }

    pub fn clock(&self) -> &Clock {
        &self.clock
    }

    fn values(&self, key: &str) -> impl Iterator<Item = Vec<u8>> {
        let values = self.inner.get_all(map_of(&self.maps, key), key).unwrap_or_default();
        values.into_iter().filter_map(|(value, _)| match value.into_scalar() {
            Ok(ScalarValue::Bytes(bytes)) => Some(bytes),
            _ => None,
        })
    }

    /// The versions of `path` that nothing has replaced, in order of id.
    pub fn tips(&self, path: &str) -> Vec<VersionId> {
        let mut tips = BTreeSet::new();
        for value in self.values(&format!("{FILE_PREFIX}{path}")) {
            tips.extend(value.as_chunks().0.iter().copied().map(Digest));
        }
        tips.into_iter().collect()
    }

    pub fn version(&self, id: VersionId) -> Option<Vec<u8>> {
        self.values(&version_key(id)).find(|encoded| Digest::of(encoded) == id)
    }

    /// Every path that ever had a version.
    pub fn paths(&self) -> impl Iterator<Item = String> {
        let keys = self.maps.iter().flat_map(|map| self.inner.keys(map));
        keys.filter_map(|key| key.strip_prefix(FILE_PREFIX).map(str::to_owned))
    }

    /// Makes one change out of `puts`.
    pub fn commit(&mut self, puts: Vec<Put>) -> Result<Option<Change>> {
        let mut transaction = self.inner.transaction();
        for put in puts {
            let tips = put.tips.iter().flat_map(|tip| tip.0).collect();
            let version = (version_key(Digest::of(&put.version)), put.version);
            for (key, value) in [version, (format!("{FILE_PREFIX}{}", put.path), tips)] {
                let map = map_of(&self.maps, &key);
                transaction.put(map, key, ScalarValue::Bytes(value)).map_err(damaged)?;
            }
        }
        let (hash, _) = transaction.commit_with(CommitOptions::default().with_time(0));
        let change = hash.and_then(|hash| self.inner.get_change_by_hash(&hash));
        let change = change.as_ref().and_then(to_send);
        if let Some(change) = &change {
            self.clock.advance(change.actor, change.mark);
        }
        Ok(change)
    }

    /// The changes that a replica at `theirs` lacks, each after those it builds on.
    pub fn changes_beyond(&self, theirs: &Clock) -> Vec<Change> {
        let shared: Vec<_> = self.clock.shared(theirs).map(ChangeHash).collect();
        let changes = self.inner.get_changes(&shared).into_iter().filter_map(|c| to_send(&c));
        changes.filter(|change| change.actor != [0; 16]).collect()
    }

    /// Applies `changes`, all new, and names the paths they touch.
    /// If they build on a change that has not arrived, nothing is applied and the answer is `None`.
    pub fn apply(&mut self, changes: &[Change]) -> Result<Option<BTreeSet<String>>> {
        let mut parsed = Vec::with_capacity(changes.len());
        let mut paths = BTreeSet::new();
        for change in changes {
            let inner = automerge::Change::from_bytes(change.bytes.0.clone()).map_err(malformed)?;
            if place(&inner) != Some((change.actor, change.mark)) {
                return Err(malformed("it is not the change that it claims to be"));
            }
            for operation in inner.decode().operations {
                if let Key::Map(key) = operation.key {
                    paths.extend(key.strip_prefix(FILE_PREFIX).map(str::to_owned));
                }
            }
            parsed.push(inner);
        }
        let mut marks: Vec<_> = changes.iter().map(|change| (change.actor, change.mark)).collect();
        marks.sort_by_key(|(_, mark)| mark.seq);
        let mut clock = self.clock.clone();
        for (actor, mark) in marks {
            if mark.seq > clock.seq(&actor) + 1 {
                return Ok(None);
            }
            clock.advance(actor, mark);
        }
        let arriving: HashSet<_> = parsed.iter().map(automerge::Change::hash).collect();
        let needed = parsed.iter().flat_map(automerge::Change::deps);
        let needed: Vec<_> = needed.filter(|hash| !arriving.contains(hash)).copied().collect();
        if !self.inner.get_missing_deps(&needed).is_empty() {
            return Ok(None);
        }
        let before = self.inner.stats().num_ops;
        self.inner.apply_changes(parsed).map_err(malformed)?;
        self.clock = clock;
        // Fewer new values than this fall between the old ones, and so cut the slabs themselves.
        if self.inner.stats().num_ops > 3 * before {
            slabs::cut(&mut self.inner, &self.maps).map_err(damaged)?;
        }
        Ok(Some(paths))
    }
}

fn map_of<'a>(maps: &'a [ObjId], key: &str) -> &'a ObjId {
    &maps[usize::from(Digest::of(key.as_bytes()).0[0]) % MAPS]
}

fn version_key(id: VersionId) -> String {
    format!("{VERSION_PREFIX}{}", BASE64URL_NOPAD.encode(&id.0))
}

fn place(change: &automerge::Change) -> Option<(Actor, Mark)> {
    let actor = change.actor_id().to_bytes().try_into().ok()?;
    Some((actor, Mark { seq: change.seq(), hash: change.hash().0 }))
}

fn to_send(change: &automerge::Change) -> Option<Change> {
    let (actor, mark) = place(change)?;
    Some(Change { actor, mark, bytes: Blob(change.raw_bytes().to_vec()) })
}

fn damaged(cause: impl std::fmt::Display) -> Error {
    Error::new(Code::BrokenFile, format!("the replica is damaged: {cause}"))
}

fn malformed(cause: impl std::fmt::Display) -> Error {
    Error::new(Code::Network, format!("a change from another device cannot be used: {cause}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cutting_slabs_leaves_no_trace_in_the_document() {
        let put = |n: usize| {
            let version = format!("text {n}\n").repeat(n).into_bytes();
            Put { path: format!("{n}.md"), tips: vec![Digest::of(&version)], version }
        };
        let mut author = Document::new([1; 16]).unwrap();
        let change = author.commit((1..500).map(put).collect()).unwrap().unwrap();
        let loaded = Document::load(&author.save(), author.clock().clone(), [2; 16]).unwrap();
        let mut told = Document::new([3; 16]).unwrap();
        told.apply(std::slice::from_ref(&change)).unwrap().unwrap();
        for mut copy in [loaded, told] {
            assert_eq!(copy.save(), author.save());
            assert_eq!(copy.changes_beyond(&Clock::default()), std::slice::from_ref(&change));
            let next = copy.commit(vec![put(500)]).unwrap().unwrap();
            let mut other = Document::new([4; 16]).unwrap();
            assert_eq!(other.apply(&[change.clone(), next]).unwrap().unwrap().len(), 500);
        }
    }

    /// Were an upgrade of Automerge to alter it, old and new devices could no longer sync.
    #[test]
    fn the_genesis_change_is_fixed() {
        let heads = Document::new([1; 16]).unwrap().inner.get_heads();
        assert_eq!(
            heads[0].to_string(),
            "513b4a4a359bfe299b4e38a717806221416c46450dab0deac37ba11e6e534170"
        );
    }
}
