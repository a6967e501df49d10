//! The three-way merge of frontmatter, key by key.

use std::{collections::HashSet, str::FromStr};

use super::{Place, Referee};
use crate::{
    format::document::{Document, Patch, Scalar, Value, nested_json},
    model::{ConflictStatus, MailStatus, Priority, Status, Time, same_word},
};

/// The first side's document with the frontmatter merged.
pub(super) fn merge(
    base: Option<&Document>,
    sides: [&Document; 2],
    referee: &mut Referee,
) -> Document {
    let front = Front { base, sides };
    let lead = front.task_lead(referee);
    let mut seen = HashSet::new();
    let keys = sides.iter().flat_map(|side| side.fields()).map(|field| field.key.as_str());
    let mut patches = Vec::new();
    for key in keys.filter(|key| *key != "rev" && seen.insert(*key)) {
        let outcome = match lead.iter().find(|(led, _)| *led == key) {
            Some((_, side)) => Outcome::Side(*side),
            None => front.settle(key, referee),
        };
        match outcome {
            Outcome::Side(0) => {}
            Outcome::Side(_) => patches.push((key, Patch::Copy(sides[1]))),
            Outcome::Value(value) => patches.push((key, Patch::Set(value))),
        }
    }
    let mut merged = sides[0].clone();
    merged.patch(&patches);

    let old: HashSet<&str> = base.iter().flat_map(|base| base.comments()).collect();
    let comments = sides.map(Document::comments);
    let theirs: HashSet<&str> = comments[1].iter().copied().collect();
    let added: Vec<&str> =
        comments.concat().into_iter().filter(|comment| !old.contains(comment)).collect();
    merged.update_comments(&added, |comment| old.contains(comment) && !theirs.contains(comment));
    merged
}

enum Outcome {
    Side(usize),
    Value(Scalar),
}

struct Front<'a> {
    base: Option<&'a Document>,
    sides: [&'a Document; 2],
}

impl<'a> Front<'a> {
    fn old(&self, key: &str) -> Option<&'a Value> {
        Some(&self.base?.field(key)?.value)
    }

    fn values(&self, key: &str) -> [Option<&'a Value>; 2] {
        self.sides.map(|side| side.field(key).map(|field| &field.value))
    }

    fn changed(&self, key: &str) -> [bool; 2] {
        self.values(key).map(|value| !same(key, self.old(key), value))
    }

    fn agree(&self, key: &str) -> bool {
        let [a, b] = self.values(key);
        same(key, a, b)
    }

    fn parsed<T: FromStr>(&self, key: &str) -> Option<[T; 2]> {
        Some([self.sides[0].text(key)?.parse().ok()?, self.sides[1].text(key)?.parse().ok()?])
    }

    fn collide(&self, key: &str, preferred: usize, referee: &mut Referee) -> usize {
        referee.collide(Place::Key(key.to_owned()), preferred, self.values(key).map(shown))
    }

    /// The keys of a task that go with one side's move, and that side.
    fn task_lead(&self, referee: &mut Referee) -> Vec<(&'static str, usize)> {
        let Some(statuses) = self.parsed::<Status>("status") else { return Vec::new() };
        let moved = self.changed("status");
        let winner = match moved {
            [true, true] if statuses[0] != statuses[1] => {
                let later = greater(statuses);
                if self.changed("assignee")[1 - later] && !self.agree("assignee") {
                    self.collide("assignee", later, referee);
                }
                self.collide("status", later, referee)
            }
            [true, true] if !self.agree("assignee") => {
                let (changed, values) = (self.changed("assignee"), self.values("assignee"));
                self.collide(
                    "assignee",
                    greater([0, 1].map(|side| (changed[side], values[side]))),
                    referee,
                )
            }
            // An approval of the work as it was must not outlive its being sent back.
            [true, false] | [false, true]
                if matches!(statuses[greater(moved)], Status::Rework | Status::InProgress) =>
            {
                let was_in_review = statuses[1 - greater(moved)] == Status::Review;
                return Vec::from_iter(was_in_review.then_some(("approvals", greater(moved))));
            }
            _ => return Vec::new(),
        };
        ["status", "assignee", "approvals"].map(|key| (key, winner)).to_vec()
    }

    fn settle(&self, key: &str, referee: &mut Referee) -> Outcome {
        if let Some(number) = self.counter(key) {
            return Outcome::Value(number.into());
        }
        if let Some(stem @ ("last_updated" | "resolved")) = key.strip_suffix("_by") {
            let time = format!("{stem}_at");
            if !self.agree(&time) && !self.agree(key) {
                return self.settle(&time, referee);
            }
        }
        let values = self.values(key);
        if self.agree(key) {
            let old = self.base.and_then(|base| base.source(key));
            return Outcome::Side(greater(
                self.sides.map(|side| (side.source(key) != old, side.source(key))),
            ));
        }
        if let changed @ ([true, false] | [false, true]) = self.changed(key) {
            return Outcome::Side(greater(changed));
        }
        if let Some(items) = self.set(key) {
            return Outcome::Value(items.into());
        }
        Outcome::Side(match key {
            _ if values.contains(&None) => greater(values),
            _ if key.ends_with("_at") => {
                greater(self.sides.map(|side| side.text(key).map(|t| (Time::new(t).instant(), t))))
            }
            "last_updated_by" | "resolved_by" | "version" => greater(values),
            _ => self.progress(key).unwrap_or_else(|| self.collide(key, greater(values), referee)),
        })
    }

    fn counter(&self, key: &str) -> Option<u64> {
        let number = |document: &Document| document.text(key)?.parse::<u64>().ok();
        match key {
            "version" => Some(self.sides.into_iter().filter_map(number).max()?.saturating_add(1)),
            "uses" => {
                let [a, b] = self.parsed::<u64>(key)?;
                // Without a base the shared part of the counts is unknown.
                let old = self.base.map_or(a.min(b), |base| number(base).unwrap_or(0));
                Some(a.saturating_add(b).saturating_sub(old))
            }
            _ => None,
        }
    }

    /// The side whose mail or conflict has got further.
    fn progress(&self, key: &str) -> Option<usize> {
        let further = || {
            self.parsed::<MailStatus>(key)
                .map(greater)
                .or(self.parsed::<ConflictStatus>(key).map(greater))
        };
        (key == "status").then(further).flatten()
    }

    /// The items that neither side removed, and those that either added.
    fn set(&self, key: &str) -> Option<Vec<String>> {
        let (old, values) = (self.old(key), self.values(key));
        let is_list = |value: &Option<&Value>| matches!(value, Some(Value::List(_)));
        if !is_list_key(key) && !values.iter().chain([&old]).any(is_list) {
            return None;
        }
        let mut lists = [items(values[0])?, items(values[1])?];
        lists.sort();
        let old: HashSet<&str> = items(old).into_iter().flatten().collect();
        let sets = lists.each_ref().map(|list| list.iter().copied().collect::<HashSet<_>>());
        let mut seen = HashSet::new();
        let stays = |item: &&'a str| {
            (!old.contains(item) || sets.iter().all(|set| set.contains(item))) && seen.insert(*item)
        };
        Some(lists.concat().into_iter().filter(stays).map(str::to_owned).collect())
    }
}

fn greater<T: Ord>([a, b]: [T; 2]) -> usize {
    usize::from(b > a)
}

fn is_list_key(key: &str) -> bool {
    matches!(
        key,
        "depends_on" | "related_inbox" | "approvals" | "scope" | "paths" | "labels" | "tags"
    )
}

fn items(value: Option<&Value>) -> Option<Vec<&str>> {
    match value {
        None | Some(Value::Null) => Some(Vec::new()),
        Some(Value::List(items)) => Some(items.iter().map(String::as_str).collect()),
        // The commas of a glob such as `*.{c,h}` part nothing.
        Some(Value::Text(text)) if text.contains('{') => Some(vec![text]),
        Some(Value::Text(text)) => {
            Some(text.split([',', '，', '、']).map(str::trim).filter(|t| !t.is_empty()).collect())
        }
        Some(Value::Nested(_)) => None,
    }
}

/// Whether two values of `key` mean the same.
fn same(key: &str, a: Option<&Value>, b: Option<&Value>) -> bool {
    fn parse_alike<T: FromStr + PartialEq>(a: &str, b: &str) -> bool {
        matches!((a.parse::<T>(), b.parse::<T>()), (Ok(a), Ok(b)) if a == b)
    }
    match (a, b) {
        _ if a == b => true,
        (Some(Value::Nested(a)), Some(Value::Nested(b))) => nested_json(a) == nested_json(b),
        (Some(Value::Text(a)), Some(Value::Text(b))) if !is_list_key(key) => match key {
            "status" => {
                same_word(a, b) || parse_alike::<Status>(a, b) || parse_alike::<MailStatus>(a, b)
            }
            "priority" => parse_alike::<Priority>(a, b),
            "type" | "role" | "requires_response" => same_word(a, b),
            _ if key == "deadline" || key.ends_with("_at") => {
                let (a, b) = (Time::new(a), Time::new(b));
                a.end().is_some() && a.end() == b.end()
            }
            _ if matches!(key, "assignee" | "reviewer" | "from" | "to") || key.ends_with("_by") => {
                a.trim_start_matches('@').eq_ignore_ascii_case(b.trim_start_matches('@'))
            }
            _ => false,
        },
        _ => items(a).is_some_and(|a| Some(a) == items(b)),
    }
}

fn shown(value: Option<&Value>) -> String {
    match value {
        None | Some(Value::Null) => "null".to_owned(),
        Some(Value::Text(text) | Value::Nested(text)) => text.clone(),
        Some(Value::List(items)) => format!("[{}]", items.join(", ")),
    }
}
