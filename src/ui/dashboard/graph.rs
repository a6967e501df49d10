//! Laying out the dependency graph: a task stands to the right of all that it waits for.

use std::collections::{HashMap, HashSet};

use serde::Serialize;

use crate::{
    model::{Task, TaskId},
    ui::board::{Board, Card},
};

/// More than this cannot be read.
const MOST: usize = 150;

#[derive(Serialize)]
pub(super) struct Graph {
    nodes: Vec<Node>,
    /// From a dependency to the task that waits, as positions in `nodes`.
    edges: Vec<(usize, usize)>,
    left_out: usize,
}

#[derive(Serialize)]
struct Node {
    card: Card,
    column: usize,
    row: usize,
}

type Neighbours<'a> = HashMap<&'a TaskId, Vec<&'a Task>>;

fn neighbours(tasks: &[Task]) -> Neighbours<'_> {
    let by_id: HashMap<_, _> = tasks.iter().map(|task| (&task.id, task)).collect();
    let mut neighbours = Neighbours::new();
    for task in tasks {
        for before in task.depends_on.iter().filter_map(|id| by_id.get(id)) {
            neighbours.entry(&task.id).or_default().push(before);
            neighbours.entry(&before.id).or_default().push(task);
        }
    }
    neighbours
}

/// The tasks connected to `start` that are not yet `seen`, nearest first.
fn cluster<'a>(
    start: &'a Task,
    neighbours: &Neighbours<'a>,
    seen: &mut HashSet<&'a TaskId>,
) -> Vec<&'a Task> {
    let mut found = Vec::from_iter(seen.insert(&start.id).then_some(start));
    let mut visited = 0;
    while let Some(task) = found.get(visited) {
        let near = neighbours.get(&task.id).into_iter().flatten();
        found.extend(near.filter(|near| seen.insert(&near.id)));
        visited += 1;
    }
    found
}

impl Graph {
    /// The whole graph with work under way first, or the part `around` one task.
    pub fn of(board: &Board, around: Option<&Task>) -> Self {
        let neighbours = neighbours(&board.tasks);
        let mut seen = HashSet::new();
        let mut graph = Self { nodes: Vec::new(), edges: Vec::new(), left_out: 0 };
        let wanted = |task: &&Task| match around {
            Some(around) => around.id == task.id,
            None => neighbours.contains_key(&task.id),
        };
        for start in board.tasks.iter().filter(wanted) {
            let mut tasks = cluster(start, &neighbours, &mut seen);
            let room = MOST - graph.nodes.len();
            graph.left_out += tasks.len().saturating_sub(room);
            tasks.truncate(room);
            graph.place(board, tasks);
        }
        graph
    }

    /// Adds a cluster below the others, a column at a time.
    fn place(&mut self, board: &Board, mut waiting: Vec<&Task>) {
        let top = self.nodes.iter().map(|node| node.row + 1).max().unwrap_or(0);
        let mut placed: HashMap<&TaskId, (usize, usize)> = HashMap::new();
        let tasks = waiting.clone();
        let mut column = 0;
        while !waiting.is_empty() {
            let unplaced: HashSet<_> = waiting.iter().map(|task| &task.id).collect();
            let is_free = |task: &&Task| !task.depends_on.iter().any(|id| unplaced.contains(id));
            let (mut free, mut rest): (Vec<_>, Vec<_>) = waiting.into_iter().partition(is_free);
            // A direct edit can make a cycle, which has to be cut somewhere.
            if free.is_empty() {
                free.extend(rest.pop());
            }
            let beside = |task: &Task| {
                let rows = task.depends_on.iter().filter_map(|id| placed.get(id));
                rows.map(|(_, row)| *row).min().unwrap_or(top)
            };
            let mut free: Vec<_> = free.into_iter().map(|task| (beside(task), task)).collect();
            free.sort_by_key(|(row, task)| (*row, &task.title));
            let mut next = top;
            for (wanted, task) in free {
                let row = next.max(wanted);
                placed.insert(&task.id, (self.nodes.len(), row));
                self.nodes.push(Node { card: board.card(task), column, row });
                next = row + 1;
            }
            waiting = rest;
            column += 1;
        }
        let position = |id| placed.get(id).map(|(position, _)| *position);
        for task in tasks {
            let edges =
                task.depends_on.iter().filter_map(|id| position(id).zip(position(&task.id)));
            self.edges.extend(edges);
        }
    }
}
