//! The dependencies among the tasks of an import and those that were there before.

use std::collections::BTreeSet;

/// That one task waits for another. Tasks are positions in the graph.
#[derive(Clone, Copy)]
pub(super) struct Link {
    pub awaited: usize,
    /// Whether the file says so. A link that it does not state gives way in a cycle.
    pub is_stated: bool,
    /// Whether it follows from where the two tasks stand. A link may be both.
    pub is_implied: bool,
}

impl Link {
    pub fn stated(awaited: usize) -> Self {
        Self { awaited, is_stated: true, is_implied: false }
    }

    pub fn implied(awaited: usize) -> Self {
        Self { awaited, is_stated: false, is_implied: true }
    }
}

/// For each task, what it waits for.
pub(super) struct Graph(pub Vec<Vec<Link>>);

#[derive(Clone, Copy, PartialEq, Eq)]
enum Visit {
    NotYet,
    /// It is on the path that is being followed, at this depth.
    OnPath(usize),
    /// All that it waits for has been followed; this is the length of the longest such chain.
    Done(usize),
}

/// A graph without cycles.
pub(super) struct Sorted {
    /// For each task, how many tasks must finish one after another before it can start.
    pub depths: Vec<usize>,
    /// The implied links that were taken out, each as the task that no longer waits and the other.
    pub dropped: BTreeSet<(usize, usize)>,
}

impl Graph {
    /// Makes one of the links between the same two tasks.
    pub fn dedup(&mut self) {
        for links in &mut self.0 {
            links.sort_by_key(|link| link.awaited);
            links.dedup_by(|later, first| {
                let is_same = later.awaited == first.awaited;
                if is_same {
                    first.is_stated |= later.is_stated;
                    first.is_implied |= later.is_implied;
                }
                is_same
            });
        }
    }

    /// Takes an implied link out of each cycle, or else fails with a cycle that has none.
    ///
    /// This is a search by depth with a stack of its own, since a chain may be 10,000 tasks long.
    pub fn untangle(&mut self) -> Result<Sorted, Vec<usize>> {
        let mut visits = vec![Visit::NotYet; self.0.len()];
        // For each task, the link that is being followed. Those before it lead to no cycle.
        let mut cursors = vec![0; self.0.len()];
        let mut dropped = BTreeSet::new();
        // A task that is taken off the path unfinished comes later than `start`, so its turn comes.
        for start in 0..self.0.len() {
            if visits[start] != Visit::NotYet {
                continue;
            }
            visits[start] = Visit::OnPath(0);
            let mut path = vec![start];
            while let Some(&task) = path.last() {
                let Some(link) = self.0[task].get(cursors[task]) else {
                    let below = self.0[task].iter().map(|link| depth(visits[link.awaited]) + 1);
                    visits[task] = Visit::Done(below.max().unwrap_or(0));
                    path.pop();
                    continue;
                };
                match visits[link.awaited] {
                    Visit::Done(_) => cursors[task] += 1,
                    Visit::NotYet => {
                        visits[link.awaited] = Visit::OnPath(path.len());
                        path.push(link.awaited);
                    }
                    Visit::OnPath(first) => {
                        let is_weak = |at: &usize| !self.0[path[*at]][cursors[path[*at]]].is_stated;
                        let Some(weak) = (first..path.len()).rev().find(is_weak) else {
                            return Err(path.split_off(first));
                        };
                        let waiting = path[weak];
                        let awaited = self.0[waiting].remove(cursors[waiting]).awaited;
                        dropped.insert((waiting, awaited));
                        self.bypass(waiting, awaited, &dropped);
                        path.drain(weak + 1..).for_each(|left| visits[left] = Visit::NotYet);
                    }
                }
            }
        }
        Ok(Sorted { depths: visits.into_iter().map(depth).collect(), dropped })
    }

    /// A task that no longer follows its neighbour still follows what that one followed. Otherwise it
    /// would be free to start before all the earlier phases.
    fn bypass(&mut self, waiting: usize, skipped: usize, dropped: &BTreeSet<(usize, usize)>) {
        for link in self.0[skipped].clone() {
            let is_known = dropped.contains(&(waiting, link.awaited))
                || self.0[waiting].iter().any(|own| own.awaited == link.awaited);
            if link.is_implied && link.awaited != waiting && !is_known {
                self.0[waiting].push(Link::implied(link.awaited));
            }
        }
    }
}

fn depth(visit: Visit) -> usize {
    if let Visit::Done(depth) = visit { depth } else { 0 }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn implied_links_give_way_and_stated_ones_never_do() {
        let mut random = fastrand::Rng::with_seed(7);
        for _ in 0..2000 {
            // Stated links follow a hidden rank, so they alone form no cycle.
            let mut ranks: Vec<_> = (0..8).collect();
            random.shuffle(&mut ranks);
            let mut graph = Graph(vec![Vec::new(); 8]);
            for _ in 0..20 {
                let (task, awaited) = (random.usize(..8), random.usize(..8));
                let is_implied = ranks[awaited] >= ranks[task] || random.bool();
                graph.0[task].push(Link { awaited, is_stated: !is_implied, is_implied });
            }
            graph.dedup();
            let stated = |graph: &Graph| graph.0.iter().flatten().filter(|l| l.is_stated).count();
            let before = stated(&graph);
            let depths = graph.untangle().unwrap().depths;
            assert_eq!(stated(&graph), before);
            for (task, links) in graph.0.iter().enumerate() {
                assert!(links.iter().all(|link| depths[link.awaited] < depths[task]));
            }
        }
    }
}
