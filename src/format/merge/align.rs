//! Which items of two sequences correspond, in bounded time.
//!
//! Diff libraries bound their worst case with a deadline, and may change their choice among equal answers
//! between versions. Devices must agree on every byte, so the work here is bounded by counting it.

use std::{collections::HashMap, hash::Hash, ops::Range};

/// Index pairs, rising on both sides.
pub(super) type Pairs = Vec<(usize, usize)>;

/// Pairs equal items by patience diff: common ends first, then items that are unique on both sides,
/// then the same again in each stretch between those. When the budget of work runs out, the
/// stretches that are left stay unpaired, and so count as rewritten.
pub(super) fn align<K: Hash + Eq>(
    old: impl Iterator<Item = K>,
    new: impl Iterator<Item = K>,
) -> Pairs {
    // Equal items get equal numbers, which are cheaper to compare and can be sorted.
    let mut ids = HashMap::new();
    let mut intern = |key| {
        let next = ids.len() as u32;
        *ids.entry(key).or_insert(next)
    };
    let old: Vec<u32> = old.map(&mut intern).collect();
    let new: Vec<u32> = new.map(&mut intern).collect();
    drop(ids);

    let mut budget = 64 * (old.len() + new.len());
    let mut pairs = Pairs::new();
    let mut open = vec![(0..old.len(), 0..new.len())];
    while let Some((mut left, mut right)) = open.pop() {
        while !left.is_empty() && !right.is_empty() && old[left.start] == new[right.start] {
            pairs.extend(left.next().zip(right.next()));
        }
        while !left.is_empty() && !right.is_empty() && old[left.end - 1] == new[right.end - 1] {
            pairs.extend(left.next_back().zip(right.next_back()));
        }
        let a = &old[left.clone()];
        let b = &new[right.clone()];
        let cost = 8 * (a.len() + b.len());
        if a.is_empty() || b.is_empty() || cost > budget {
            continue;
        }
        budget -= cost;
        let mut found = anchors(a, b, true);
        // No item is unique, as in a run of repeated lines. A short stretch is worth an exact answer.
        if found.is_empty() && a.len().min(b.len()) <= 64 {
            found = best_pairs(a.len(), b.len(), |i, j| u32::from(a[i] == b[j]));
        } else if found.is_empty() {
            found = anchors(a, b, false);
        }
        let found: Pairs =
            found.into_iter().map(|(i, j)| (left.start + i, right.start + j)).collect();
        if !found.is_empty() {
            open.extend(
                gaps(&found, left, right)
                    .filter(|(left, right)| !left.is_empty() && !right.is_empty()),
            );
        }
        pairs.extend(found);
    }
    pairs.sort_unstable();
    pairs
}

/// The stretches before each pair and after the last.
pub(super) fn gaps(
    pairs: &[(usize, usize)],
    old: Range<usize>,
    new: Range<usize>,
) -> impl Iterator<Item = (Range<usize>, Range<usize>)> {
    let starts =
        std::iter::once((old.start, new.start)).chain(pairs.iter().map(|(i, j)| (i + 1, j + 1)));
    starts
        .zip(pairs.iter().copied().chain([(old.end, new.end)]))
        .map(|(from, to)| (from.0..to.0, from.1..to.1))
}

/// Pairs the nth occurrence of an item with its nth occurrence, and keeps the longest rising chain.
fn anchors(old: &[u32], new: &[u32], unique_only: bool) -> Pairs {
    let sorted = |items: &[u32]| {
        let mut sorted: Vec<(u32, u32)> = items.iter().copied().zip(0..).collect();
        sorted.sort_unstable();
        sorted
    };
    // Sorted by item, the positions of each item form one run on each side.
    let old = sorted(old);
    let new = sorted(new);
    let mut others = new.chunk_by(|a, b| a.0 == b.0).peekable();
    let mut candidates = Vec::new();
    for run in old.chunk_by(|a, b| a.0 == b.0) {
        while others.next_if(|other| other[0].0 < run[0].0).is_some() {}
        if let Some(other) = others.next_if(|other| other[0].0 == run[0].0)
            && (!unique_only || run.len() + other.len() == 2)
        {
            candidates.extend(run.iter().zip(other).map(|(a, b)| (a.1, b.1)));
        }
    }
    candidates.sort_unstable();
    longest_rising_chain(&candidates)
}

/// The longest subsequence of `candidates` that rises on the second side, by patience sorting.
fn longest_rising_chain(candidates: &[(u32, u32)]) -> Pairs {
    // `tails[n]` is the candidate that ends the best chain of `n + 1` so far, and `previous` links
    // each candidate to the one before it in its chain.
    let mut tails: Vec<u32> = Vec::new();
    let mut previous = Vec::with_capacity(candidates.len());
    for (index, (_, j)) in (0..).zip(candidates) {
        let length = tails.partition_point(|&tail| candidates[tail as usize].1 < *j);
        previous.push(length.checked_sub(1).map(|shorter| tails[shorter]));
        match tails.get_mut(length) {
            Some(tail) => *tail = index,
            None => tails.push(index),
        }
    }
    let chain = std::iter::successors(tails.last().copied(), |&index| previous[index as usize]);
    let mut pairs: Pairs = chain
        .map(|index| candidates[index as usize])
        .map(|(i, j)| (i as usize, j as usize))
        .collect();
    pairs.reverse();
    pairs
}

/// The pairs with the greatest total score, of which none scores zero. It takes `old * new` steps.
pub(super) fn best_pairs(old: usize, new: usize, score: impl Fn(usize, usize) -> u32) -> Pairs {
    #[derive(Clone, Copy)]
    enum Step {
        Pair,
        SkipOld,
        SkipNew,
    }
    // The table is filled from its far corner. `row[j]` is the best total for the items from `i`
    // and `j` on, `below` is the row for `i + 1`, and `steps` keeps the choice that gave each total.
    let mut steps = vec![Step::Pair; old * new];
    let mut row = vec![0; new + 1];
    let mut below = vec![0; new + 1];
    for i in (0..old).rev() {
        for j in (0..new).rev() {
            let score = score(i, j);
            let paired = score + below[j + 1];
            let (total, step) = if score > 0 && paired >= below[j].max(row[j + 1]) {
                (paired, Step::Pair)
            } else if below[j] >= row[j + 1] {
                (below[j], Step::SkipOld)
            } else {
                (row[j + 1], Step::SkipNew)
            };
            row[j] = total;
            steps[i * new + j] = step;
        }
        std::mem::swap(&mut row, &mut below);
    }
    let mut pairs = Pairs::new();
    let mut i = 0;
    let mut j = 0;
    while i < old && j < new {
        match steps[i * new + j] {
            Step::Pair => {
                pairs.push((i, j));
                i += 1;
                j += 1;
            }
            Step::SkipOld => i += 1,
            Step::SkipNew => j += 1,
        }
    }
    pairs
}

/// Whether every item of `part` is in `whole`, in the same order.
pub(super) fn is_within<T: PartialEq>(
    mut part: impl Iterator<Item = T>,
    mut whole: impl Iterator<Item = T>,
) -> bool {
    part.all(|item| whole.any(|other| other == item))
}
