//! Who belongs to the team. Members pass the roster on, and nothing is ever taken out of it.
//!
//! It is kept apart from the replica, so that neither a git remote nor a damaged replica can change it.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::identity::DeviceId;
use crate::{
    model::{Code, Error, Result},
    sync::Digest,
};

const NAME_CHARS: usize = 64;
const AGENTS: usize = 64;

/// How a device describes itself.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Profile {
    pub name: String,
    pub agents: Vec<String>,
}

impl Profile {
    /// Bounds what another device sent, and makes it safe to print.
    pub fn tidied(&self) -> Self {
        let tidy =
            |text: &String| text.chars().filter(|c| !c.is_control()).take(NAME_CHARS).collect();
        Self { name: tidy(&self.name), agents: self.agents.iter().take(AGENTS).map(tidy).collect() }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Standing {
    Member,
    Stranger,
    Removed,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Roster {
    admitted: BTreeMap<DeviceId, Profile>,
    removed: BTreeSet<DeviceId>,
    /// Hashes of tokens that admit nobody any more. A live token is never hashed into anything sent.
    retired: BTreeSet<Digest>,
}

impl Roster {
    pub fn standing(&self, id: DeviceId) -> Standing {
        match (self.removed.contains(&id), self.admitted.contains_key(&id)) {
            (true, _) => Standing::Removed,
            (false, true) => Standing::Member,
            (false, false) => Standing::Stranger,
        }
    }

    pub fn members(&self) -> impl Iterator<Item = (DeviceId, &Profile)> {
        let members = self.admitted.iter().filter(|(id, _)| !self.removed.contains(id));
        members.map(|(id, profile)| (*id, profile))
    }

    pub fn admit(&mut self, id: DeviceId, profile: Profile) {
        self.admitted.insert(id, profile);
    }

    pub fn remove(&mut self, id: DeviceId) {
        self.removed.insert(id);
    }

    pub fn retire(&mut self, token: &str) {
        self.retired.insert(Digest::of(token.as_bytes()));
    }

    pub fn is_retired(&self, token: &str) -> bool {
        self.retired.contains(&Digest::of(token.as_bytes()))
    }

    /// Adds what `other` knows, and says whether that removed a device.
    pub fn include(&mut self, other: &Self) -> bool {
        for (id, profile) in &other.admitted {
            self.admitted.entry(*id).or_insert_with(|| profile.tidied());
        }
        self.retired.extend(&other.retired);
        let has_removals = !other.removed.is_subset(&self.removed);
        self.removed.extend(&other.removed);
        has_removals
    }

    /// The member, other than `own`, that has this name or whose id begins so.
    pub fn find(&self, wanted: &str, own: Option<DeviceId>) -> Result<(DeviceId, &Profile)> {
        let others = || self.members().filter(|(id, _)| Some(*id) != own);
        let matches = others().filter(|(id, profile)| {
            profile.name == wanted || (wanted.len() >= 4 && id.to_string().starts_with(wanted))
        });
        match matches.collect::<Vec<_>>().as_slice() {
            [one] => Ok(*one),
            [] => {
                let names = others().map(|(_, profile)| &profile.name);
                Err(Error::unknown(
                    "device",
                    wanted,
                    names,
                    "`collab node status` lists the others",
                ))
            }
            several => {
                let ids: Vec<_> = several.iter().map(|(id, _)| id.short()).collect();
                Err(Error::new(Code::Ambiguous, format!("several devices are called '{wanted}'"))
                    .with_hint(format!("name one by its id: {}", ids.join(", "))))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn roster(names: &[&str]) -> Roster {
        let mut roster = Roster::default();
        for (id, name) in (0..).zip(names) {
            roster.admit(DeviceId([id; 32]), Profile { name: name.to_string(), agents: vec![] });
        }
        roster
    }

    #[test]
    fn an_older_roster_does_not_bring_a_removed_device_back() {
        let mut newer = roster(&["a", "b"]);
        let mut older = roster(&["a", "b"]);
        newer.remove(DeviceId([1; 32]));
        assert!(!newer.include(&older));
        assert!(older.include(&newer));
        assert_eq!(older, newer);
        assert_eq!(newer.standing(DeviceId([1; 32])), Standing::Removed);
    }

    #[test]
    fn devices_with_one_name_are_told_apart_by_id() {
        let roster = roster(&["box", "box", "box"]);
        let own = Some(DeviceId([0; 32]));
        assert_eq!(roster.find("box", own).unwrap_err().code, Code::Ambiguous);
        assert_eq!(roster.find("0202", own).unwrap().0, DeviceId([2; 32]));
        assert_eq!(roster.find("0000", own).unwrap_err().code, Code::NotFound);
    }
}
