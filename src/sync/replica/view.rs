//! What a file holds when several devices have edited it at once.
//!
//! Start from the version with the longest history, and replay onto it each edit that it has not
//! seen, as a three-way merge from the text that the edit's author saw.
//!
//! Merging the tips over a merge of their common ancestors, as git does, brings overwritten values
//! back. A value that lost a collision returns when the winner is replaced by something that ranks
//! lower; against a base in which it had lost, that return looks like a fresh edit, and so it can
//! beat the edit that really overwrote it. A replay applies each edit once, and before any edit
//! that saw it, so nothing is left to bring a value in a second time.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, BinaryHeap, HashMap, HashSet},
    rc::Rc,
};

use super::version::{Kind, Version, VersionId, Versions};
use crate::format::merge::{Merged, merge};

/// The one text that every device derives from the same tips.
pub(super) struct View {
    /// For a deleted file, what it last held.
    pub text: Rc<[u8]>,
    pub is_deleted: bool,
    /// The merges that met a collision.
    pub collisions: Vec<Merged>,
}

/// Orders versions so that each comes after its ancestors.
type Rank = (u64, VersionId);

pub(super) fn view(versions: &mut Versions, tips: &[VersionId]) -> Option<View> {
    let tips = tips.iter().map(|id| Some((*id, versions.get(*id)?)));
    let mut tips: Vec<_> = tips.collect::<Option<_>>()?;
    tips.sort_by_key(|(id, tip)| Reverse((tip.generation, tip.kind != Kind::Yielding, *id)));
    let ((first_id, first), others) = tips.split_first()?;
    let mut view = View {
        text: versions.text(first)?,
        is_deleted: first.kind == Kind::Deleted,
        collisions: Vec::new(),
    };
    let mut applied = vec![*first_id];
    for (id, tip) in others {
        let fork = Fork::find(versions, &applied, *id)?;
        let unseen = fork.unseen();
        // An edit beats a delete.
        if tip.kind == Kind::Saved && unseen.contains_key(&(tip.generation, *id)) {
            view.is_deleted = false;
        }
        for (start, end) in runs(&unseen) {
            let base = match fork.template(start) {
                _ if !start.parents.is_empty() => Some(versions.seen(start)?),
                Some(template) => Some(versions.text(template)?),
                None => None,
            };
            view.replay(base.as_deref(), versions.text(end)?);
        }
        applied.push(*id);
    }
    Some(view)
}

impl View {
    fn replay(&mut self, base: Option<&[u8]>, text: Rc<[u8]>) {
        if base == Some(&self.text) {
            self.text = text;
        } else if base != Some(&text) && text != self.text {
            let merged = merge(base, &self.text, &text);
            self.text = merged.bytes.as_slice().into();
            if !merged.collisions.is_empty() {
                self.collisions.push(merged);
            }
        }
    }
}

const APPLIED: u8 = 1;
const INCOMING: u8 = 2;
const BOTH: u8 = APPLIED | INCOMING;

/// The history of a file back to where the applied tips and an incoming tip meet,
/// each version marked with the sides that descend from it.
struct Fork(HashMap<VersionId, (Version, u8)>);

impl Fork {
    fn find(versions: &Versions, applied: &[VersionId], incoming: VersionId) -> Option<Self> {
        let mut found: HashMap<VersionId, (Version, u8)> = HashMap::new();
        let mut queue: BinaryHeap<Rank> = BinaryHeap::new();
        let mut reached: Vec<_> = applied.iter().map(|id| (*id, APPLIED)).collect();
        reached.push((incoming, INCOMING));
        loop {
            for (id, sides) in reached.drain(..) {
                if let Some((_, known)) = found.get_mut(&id) {
                    *known |= sides;
                } else {
                    let version = versions.get(id)?;
                    queue.push((version.generation, id));
                    found.insert(id, (version, sides));
                }
            }
            if queue.iter().all(|(_, id)| found.get(id).is_some_and(|(_, sides)| *sides == BOTH)) {
                return Some(Self(found));
            }
            let (version, sides) = found.get(&queue.pop()?.1)?;
            reached.extend(version.parents.iter().map(|parent| (*parent, *sides)));
        }
    }

    /// The incoming versions whose edits are not in the applied text.
    ///
    /// One with the very text of an applied version counts as seen, and so does all before it. That
    /// is how a copied tree, or a replica rebuilt from its files, finds its place in the history.
    fn unseen(&self) -> BTreeMap<Rank, &Version> {
        let mut unseen = BTreeMap::new();
        let mut applied = HashSet::new();
        let mut only_applied = HashSet::new();
        for (id, (version, sides)) in &self.0 {
            if *sides == INCOMING {
                unseen.insert((version.generation, *id), version);
            } else if version.kind != Kind::Deleted {
                applied.insert(version.digest);
                only_applied.extend((*sides == APPLIED).then_some(version.digest));
            }
        }
        let mut begun_apart = HashSet::new();
        let mut seen = Vec::new();
        for ((_, id), version) in &unseen {
            // A return to the text of one's own ancestor is an edit like any other.
            let twins = if version.parents.iter().all(|parent| begun_apart.contains(parent)) {
                begun_apart.insert(*id);
                &applied
            } else {
                &only_applied
            };
            if version.kind != Kind::Deleted && twins.contains(&version.digest) {
                seen.push(*id);
            }
        }
        while let Some(id) = seen.pop() {
            let rank = self.0.get(&id).map(|(version, _)| (version.generation, id));
            if let Some(version) = rank.and_then(|rank| unseen.remove(&rank)) {
                seen.extend(&version.parents);
            }
        }
        unseen
    }

    /// The base for a history that begins at `root`: whatever it shares with a template, it did not write.
    fn template<'a>(&'a self, root: &'a Version) -> Option<&'a Version> {
        if root.kind == Kind::Yielding {
            return Some(root);
        }
        let templates = self.0.iter().filter(|(_, (version, _))| version.kind == Kind::Yielding);
        templates.min_by_key(|(id, _)| **id).map(|(_, (version, _))| version)
    }
}

/// The first and last version of each unbranched run of edits, earlier runs first.
/// A run is replayed as one edit, so that only its outcome can collide.
fn runs<'a>(unseen: &BTreeMap<Rank, &'a Version>) -> Vec<(&'a Version, &'a Version)> {
    let mut children: HashMap<VersionId, usize> = HashMap::new();
    for parent in unseen.values().flat_map(|version| &version.parents) {
        *children.entry(*parent).or_default() += 1;
    }
    let mut runs: Vec<(&Version, &Version)> = Vec::new();
    let mut run_ending_at: HashMap<VersionId, usize> = HashMap::new();
    for ((_, id), version) in unseen {
        let continued = match version.parents.as_slice() {
            [parent] if children.get(parent) == Some(&1) => run_ending_at.remove(parent),
            _ => None,
        };
        let index = continued.unwrap_or(runs.len());
        match runs.get_mut(index) {
            Some((_, end)) => *end = version,
            None => runs.push((version, version)),
        }
        run_ending_at.insert(*id, index);
    }
    runs
}
