//! Narrowing many patterns down to the few that may overlap one, by how they start.

use std::{collections::BTreeMap, ops::Bound};

use crate::model::Pattern;

/// The numbers of patterns, under each of their fixed starts.
#[derive(Default)]
pub(super) struct Starts(BTreeMap<Vec<u8>, Vec<usize>>);

impl Starts {
    pub fn add(&mut self, number: usize, pattern: &Pattern) {
        for start in pattern.fixed_starts() {
            self.0.entry(start.into_bytes()).or_default().push(number);
        }
    }

    /// The numbers of all patterns that overlap `pattern`, and perhaps of others, in order.
    pub fn near(&self, pattern: &Pattern) -> Vec<usize> {
        let mut numbers = Vec::new();
        for start in pattern.fixed_starts() {
            self.find_longer(start.as_bytes(), &mut numbers);
            self.find_shorter(start.as_bytes(), &mut numbers);
        }
        numbers.sort_unstable();
        numbers.dedup();
        numbers
    }

    /// Finds the patterns whose start begins with `start`, and goes on.
    fn find_longer(&self, start: &[u8], numbers: &mut Vec<usize>) {
        let later = self.0.range::<[u8], _>((Bound::Excluded(start), Bound::Unbounded));
        let longer = later.take_while(|(other, _)| other.starts_with(start));
        numbers.extend(longer.flat_map(|(_, found)| found));
    }

    /// Finds the patterns with whose start `start` begins.
    fn find_shorter(&self, mut start: &[u8], numbers: &mut Vec<usize>) {
        // The key just before `start` in order is either one of its beginnings, or shares with it
        // all of the beginnings that are keys. Either way the search goes on with a shorter text.
        while let Some((other, found)) =
            self.0.range::<[u8], _>((Bound::Unbounded, Bound::Included(start))).next_back()
        {
            let mut shared = start.iter().zip(other).take_while(|(a, b)| a == b).count();
            if shared == other.len() {
                numbers.extend(found);
                if shared == 0 {
                    return;
                }
                shared -= 1;
            }
            start = &start[..shared];
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_overlapping_pattern_is_left_out_and_many_others_are() {
        const NAMES: [&str; 12] =
            ["a", "ab", "abc", "A.rs", "b", "b.rs", "é", "a*", "*b", "**", "{a,b}c", "[ab]"];
        let mut random = fastrand::Rng::with_seed(3);
        let mut draw = |_| {
            let names: Vec<_> =
                (0..random.usize(1..=3)).map(|_| NAMES[random.usize(..NAMES.len())]).collect();
            let text = names.join("/") + if random.u8(..5) == 0 { "/" } else { "" };
            (Pattern::new(&text, |_| false).unwrap(), text)
        };
        let patterns: Vec<_> = (0..150).map(&mut draw).collect();
        let mut starts = Starts::default();
        for (number, (pattern, _)) in patterns.iter().enumerate() {
            starts.add(number, pattern);
        }
        let mut left_out = 0;
        for (pattern, text) in &patterns {
            let near = starts.near(pattern);
            for (number, (other, other_text)) in patterns.iter().enumerate() {
                if !near.contains(&number) {
                    assert!(!pattern.overlaps(other), "{text} and {other_text}");
                    left_out += 1;
                }
            }
        }
        assert!(left_out > 150 * 150 / 3, "{left_out}");
    }
}
