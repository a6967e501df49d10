//! The three-way merge of frontmatter, key by key. Each key's [`Shape`] says which of its values
//! mean the same, and what happens when both sides have changed it.

use std::{collections::HashSet, str::FromStr};

use super::{Place, Referee, greater};
use crate::{
    format::document::{Document, Patch, Scalar, Value, nested_json},
    model::{
        Conflict, ConflictStatus, Key, MailStatus, Priority, Shape, Shard, Status, Task, Time,
        same_word,
    },
};

const STATUS: &str = Task::STATUS.name;
const ASSIGNEE: &str = Task::ASSIGNEE.name;
const APPROVALS: &str = Task::APPROVALS.name;

/// Keys that say who did something, each with the key that says when. They come from one side.
const AUTHORS: [(Key, Key); 2] = [
    (Shard::LAST_UPDATED_BY, Shard::LAST_UPDATED_AT),
    (Conflict::RESOLVED_BY, Conflict::RESOLVED_AT),
];

/// The first side's document, with the frontmatter merged.
pub(super) fn merge(
    base: Option<&Document>,
    sides: [&Document; 2],
    referee: &mut Referee,
) -> Document {
    let front = Front { base, sides };
    let task_move = front.task_move(referee);
    // `rev` is computed anew afterwards.
    let mut seen = HashSet::from([Key::REV.name]);
    let mut patches = Vec::new();
    for field in sides.iter().flat_map(|side| side.fields()) {
        let key = field.key.as_str();
        if !seen.insert(key) {
            continue;
        }
        let outcome = match &task_move {
            Some(TaskMove { side, keys }) if keys.contains(&key) => Outcome::Side(*side),
            _ => front.merge_key(key, referee),
        };
        match outcome {
            Outcome::Side(0) => {}
            Outcome::Side(_) => patches.push((key, Patch::Copy(sides[1]))),
            Outcome::Value(value) => patches.push((key, Patch::Set(value))),
        }
    }
    let mut merged = sides[0].clone();
    merged.patch(&patches);
    merge_comments(&mut merged, base, sides);
    merged
}

/// `merged` has the first side's comments. It gains those that either side added, and loses those
/// that the second side removed.
fn merge_comments(merged: &mut Document, base: Option<&Document>, sides: [&Document; 2]) {
    let old: HashSet<&str> = base.iter().flat_map(|base| base.comments()).collect();
    let comments = sides.map(Document::comments);
    let second: HashSet<&str> = comments[1].iter().copied().collect();
    let mut added = comments.concat();
    added.retain(|comment| !old.contains(comment));
    merged.update_comments(&added, |comment| old.contains(comment) && !second.contains(comment));
}

enum Outcome {
    /// The key is as this side has it, or absent if it is absent there.
    Side(usize),
    /// The key gets a value that is made of both.
    Value(Scalar),
}

/// Keys of a task that only make sense together, and the side that gives them all.
struct TaskMove {
    side: usize,
    keys: &'static [&'static str],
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

    /// For each side, whether its value means something else than the base's.
    fn changed(&self, key: &str) -> [bool; 2] {
        self.values(key).map(|value| !mean_the_same(key, self.old(key), value))
    }

    fn agree(&self, key: &str) -> bool {
        let [a, b] = self.values(key);
        mean_the_same(key, a, b)
    }

    /// Both sides' values, if both can be read as a `T`.
    fn parsed<T: FromStr>(&self, key: &str) -> Option<[T; 2]> {
        let [a, b] = self.sides.map(|side| side.text(key)?.parse().ok());
        Some([a?, b?])
    }

    fn collide(&self, key: &str, preferred: usize, referee: &mut Referee) -> usize {
        referee.collide(Place::Key(key.to_owned()), preferred, self.values(key).map(shown))
    }

    /// Merged key by key, two moves of a task could leave it with one side's status and the other's
    /// assignee, which neither side meant. So the move that wins brings those keys along.
    fn task_move(&self, referee: &mut Referee) -> Option<TaskMove> {
        const WHOLE_MOVE: &[&str] = &[STATUS, ASSIGNEE, APPROVALS];
        let statuses = self.parsed::<Status>(STATUS)?;
        // A task may say `open` or `closed`, but these are far more often a conflict's or a batch's.
        if statuses[0] != statuses[1] && self.further_state(STATUS).is_some() {
            return None;
        }
        match self.changed(STATUS) {
            // Moved to different states: the one that has got further wins.
            [true, true] if statuses[0] != statuses[1] => {
                let further = greater(statuses);
                let loser_assigned_it = self.changed(ASSIGNEE)[1 - further];
                if loser_assigned_it && !self.agree(ASSIGNEE) {
                    self.collide(ASSIGNEE, further, referee);
                }
                Some(TaskMove { side: self.collide(STATUS, further, referee), keys: WHOLE_MOVE })
            }
            // Two agents took the same task. A side that changed the assignee wins over one that did not.
            [true, true] if !self.agree(ASSIGNEE) => {
                let changed = self.changed(ASSIGNEE);
                let assignees = self.values(ASSIGNEE);
                let preferred = greater([0, 1].map(|side| (changed[side], assignees[side])));
                let side = self.collide(ASSIGNEE, preferred, referee);
                Some(TaskMove { side, keys: WHOLE_MOVE })
            }
            // An approval of the work as it was must not outlive its being sent back.
            moved @ ([true, false] | [false, true]) => {
                let side = greater(moved);
                let is_sent_back = statuses[1 - side] == Status::Review
                    && matches!(statuses[side], Status::Rework | Status::InProgress);
                is_sent_back.then_some(TaskMove { side, keys: &[APPROVALS] })
            }
            _ => None,
        }
    }

    fn merge_key(&self, key: &str, referee: &mut Referee) -> Outcome {
        if let Some(number) = self.merge_number(key) {
            return Outcome::Value(number.into());
        }
        if let Some(time) = time_of_author(key)
            && !self.agree(time)
            && !self.agree(key)
        {
            return self.merge_key(time, referee);
        }
        if self.agree(key) {
            // Only the spelling can differ, and a side that has respelled it wins.
            let old = self.base.and_then(|base| base.source(key));
            let spellings = self.sides.map(|side| side.source(key));
            return Outcome::Side(greater(spellings.map(|spelling| (spelling != old, spelling))));
        }
        if let changed @ ([true, false] | [false, true]) = self.changed(key) {
            return Outcome::Side(greater(changed));
        }
        match self.merge_list(key) {
            Some(items) => Outcome::Value(items.into()),
            None => Outcome::Side(self.choose_side(key, referee)),
        }
    }

    /// Which of two different changes to a single value stands.
    fn choose_side(&self, key: &str, referee: &mut Referee) -> usize {
        let values = self.values(key);
        let shape = Shape::of(key);
        // An edit beats a delete, since `None` is the least value. A version or an author only
        // records who wrote last, so nothing is lost with the other.
        if values.contains(&None) || shape == Shape::Version || time_of_author(key).is_some() {
            return greater(values);
        }
        if shape == Shape::Timestamp {
            let with_instant = |text| (Time::new(text).instant(), text);
            return greater(self.sides.map(|side| side.text(key).map(with_instant)));
        }
        if shape == Shape::Status
            && let Some(side) = self.further_state(key)
        {
            return side;
        }
        self.collide(key, greater(values), referee)
    }

    /// The side that has got further, if these are the states of mail or of a conflict. Those only
    /// move forward, so the later state includes the earlier.
    fn further_state(&self, key: &str) -> Option<usize> {
        let of_mail = self.parsed::<MailStatus>(key).map(greater);
        of_mail.or_else(|| self.parsed::<ConflictStatus>(key).map(greater))
    }

    /// The new value of a version or a count. These change even if the sides agree: two writes
    /// that each added one are two writes.
    fn merge_number(&self, key: &str) -> Option<u64> {
        let number = |document: &Document| document.text(key)?.parse::<u64>().ok();
        match Shape::of(key) {
            Shape::Version => {
                let highest = self.sides.into_iter().filter_map(number).max()?;
                Some(highest.saturating_add(1))
            }
            Shape::Count => {
                let [a, b] = self.parsed::<u64>(key)?;
                // Without a base the shared part of the counts is unknown.
                let shared = self.base.map_or(a.min(b), |base| number(base).unwrap_or(0));
                Some(a.saturating_add(b).saturating_sub(shared))
            }
            _ => None,
        }
    }

    /// The items that neither side removed, and those that either added; `None` if it is no list.
    fn merge_list(&self, key: &str) -> Option<Vec<String>> {
        let shape = Shape::of(key);
        let old = self.old(key);
        let [a, b] = self.values(key);
        let is_written_as_list = [a, b, old].iter().any(|it| matches!(it, Some(Value::List(_))));
        if !shape.is_list() && !is_written_as_list {
            return None;
        }
        let mut lists = [items(shape, a)?, items(shape, b)?];
        lists.sort();
        let old: HashSet<&str> = items(shape, old).into_iter().flatten().collect();
        let sets = lists.each_ref().map(|list| list.iter().copied().collect::<HashSet<_>>());
        let mut seen = HashSet::new();
        let mut merged = Vec::new();
        for item in lists.concat() {
            let is_removed = old.contains(item) && sets.iter().any(|set| !set.contains(item));
            let is_first = seen.insert(item);
            if is_first && !is_removed {
                merged.push(item.to_owned());
            }
        }
        Some(merged)
    }
}

/// The key that says when, if `key` is one of the [`AUTHORS`].
fn time_of_author(key: &str) -> Option<&'static str> {
    AUTHORS.iter().find(|(author, _)| author.name == key).map(|(_, time)| time.name)
}

/// A value as a list, split as the reader splits it; `None` if it is deeper than a list.
fn items(shape: Shape, value: Option<&Value>) -> Option<Vec<&str>> {
    match value {
        None | Some(Value::Null) => Some(Vec::new()),
        Some(Value::List(items)) => Some(shape.items_in_list(items.iter().map(String::as_str))),
        Some(Value::Text(text)) => Some(shape.items_in_text(text)),
        Some(Value::Nested(_)) => None,
    }
}

fn mean_the_same(key: &str, a: Option<&Value>, b: Option<&Value>) -> bool {
    if a == b {
        return true;
    }
    let shape = Shape::of(key);
    match (a, b) {
        (Some(Value::Nested(a)), Some(Value::Nested(b))) => nested_json(a) == nested_json(b),
        (Some(Value::Text(a)), Some(Value::Text(b))) if !shape.is_list() => {
            texts_mean_the_same(shape, a, b)
        }
        // As lists, a missing key, null and `[]` are equal, and so are `a` and `[a]`.
        _ => items(shape, a).is_some_and(|a| Some(a) == items(shape, b)),
    }
}

fn texts_mean_the_same(shape: Shape, a: &str, b: &str) -> bool {
    fn parse_alike<T: FromStr + PartialEq>(a: &str, b: &str) -> bool {
        matches!((a.parse::<T>(), b.parse::<T>()), (Ok(a), Ok(b)) if a == b)
    }
    match shape {
        Shape::Status => {
            same_word(a, b) || parse_alike::<Status>(a, b) || parse_alike::<MailStatus>(a, b)
        }
        Shape::Priority => parse_alike::<Priority>(a, b),
        Shape::Word => same_word(a, b),
        Shape::Time | Shape::Timestamp => {
            let end = Time::new(a).end();
            end.is_some() && end == Time::new(b).end()
        }
        Shape::Agent => a.trim_start_matches('@').eq_ignore_ascii_case(b.trim_start_matches('@')),
        _ => false,
    }
}

/// A value as a conflict record shows it.
fn shown(value: Option<&Value>) -> String {
    match value {
        None | Some(Value::Null) => "null".to_owned(),
        Some(Value::Text(text) | Value::Nested(text)) => text.clone(),
        Some(Value::List(items)) => format!("[{}]", items.join(", ")),
    }
}
