//! The board as it would be after an import: which items are there already, and what waits for what.

use std::collections::{HashMap, HashSet};

use super::graph::{Graph, Link};
use crate::{
    format::{
        import::{Item, plan},
        render::some_of,
        text,
    },
    model::{Error, Result, Status, Task, TaskId, Warning, limits},
};

/// How many tasks of a long cycle are named.
const CYCLE_NAMES: usize = 10;

/// The tasks of the graph are the items of the import, and then the board's other tasks.
pub(super) struct Board<'a> {
    items: &'a [Item],
    /// For each task of the graph, the task of the board that it already is.
    pub present: Vec<Option<&'a Task>>,
    pub ids: Vec<TaskId>,
    pub parents: Vec<Option<usize>>,
    pub graph: Graph,
    /// For each task of the graph, how many must finish one after another before it can start.
    pub depths: Vec<usize>,
    pub notes: Vec<Warning>,
}

impl<'a> Board<'a> {
    pub fn new(items: &'a [Item], tasks: &'a [Task]) -> Result<Self> {
        let mut present = recognise(items, tasks)?;
        let recognised: HashSet<_> = present.iter().flatten().map(|task| &task.path).collect();
        present.extend(tasks.iter().filter(|task| !recognised.contains(&task.path)).map(Some));
        let mut board = Self {
            items,
            ids: draw_ids(items, &present),
            parents: vec![None; present.len()],
            graph: Graph(vec![Vec::new(); present.len()]),
            present,
            depths: Vec::new(),
            notes: Vec::new(),
        };
        board.note_differences();
        board.link()?;
        board.sort()?;
        Ok(board)
    }

    pub fn is_new(&self, task: usize) -> bool {
        self.present[task].is_none()
    }

    pub fn status(&self, task: usize) -> Status {
        self.present[task].map_or_else(|| self.items[task].status, |task| task.status)
    }

    fn name(&self, task: usize) -> &str {
        self.items.get(task).map_or(self.ids[task].as_str(), |item| &item.name)
    }

    /// Names what the source says otherwise than the board, which the import leaves as it is.
    fn note_differences(&mut self) {
        let others = self.present.iter().skip(self.items.len()).flatten();
        let by_title: HashMap<_, _> = others.map(|task| (&task.title, &task.id)).collect();
        for (item, task) in self.items.iter().zip(&self.present) {
            let Some(task) = task else {
                // The plan may have been moved or renamed.
                if let Some(twin) = by_title.get(&item.title) {
                    self.notes
                        .push(item.note(&format!("is new, though {twin} has the same title")));
                }
                continue;
            };
            if item.status.is_final() && !task.status.is_final() {
                let (there, id, here) = (item.status, &task.id, task.status);
                self.notes.push(item.note(&format!("is {there} there, but {id} stays {here}")));
            }
            if item.title != task.title {
                let title = text::line(&task.title, 80);
                self.notes
                    .push(item.note(&format!("is {}, which keeps its title '{title}'", task.id)));
            }
        }
        let Some(file) = self.items.first().and_then(|item| plan::file_of(&item.source)) else {
            return;
        };
        for task in self.present.iter().skip(self.items.len()).flatten() {
            if !task.status.is_final()
                && task.source.as_deref().and_then(plan::file_of) == Some(file)
            {
                self.notes.push(Warning::new(format!(
                    "{} '{}' is no longer in the plan; if it was dropped or reworded, cancel it",
                    task.id,
                    text::line(&task.title, 80)
                )));
            }
        }
    }

    fn link(&mut self) -> Result<()> {
        let earlier = self
            .present
            .iter()
            .enumerate()
            .filter_map(|(position, task)| Some((task.as_ref()?.source.as_deref()?, position)));
        let imported = self.items.iter().map(|item| item.source.as_str()).zip(0..);
        let by_source: HashMap<&str, usize> = earlier.chain(imported).collect();

        let mut links = vec![Vec::new(); self.present.len()];
        for (task, item) in self.items.iter().enumerate() {
            let mut find = |source: &String, role: &str| {
                let found = by_source.get(source.as_str()).copied();
                if found.is_none() && self.present[task].is_none() {
                    let lack = format!("{role} {source}, which is neither in this import nor here");
                    self.notes.push(item.note(&lack));
                }
                found
            };
            for (sources, is_implied) in [(&item.depends_on, false), (&item.follows, true)] {
                let awaited = sources.iter().filter_map(|source| find(source, "does not wait for"));
                links[task].extend(awaited.map(|awaited| Link {
                    awaited,
                    is_stated: !is_implied,
                    is_implied,
                }));
            }
            for waiting in item.blocks.iter().filter_map(|source| find(source, "does not hold up"))
            {
                links[waiting].push(Link::stated(task));
            }
            self.parents[task] = item.parent.as_ref().and_then(|p| find(p, "lacks its parent"));
        }
        self.link_families(&mut links)?;

        // What the board says of two tasks that it has is a local change, and stands.
        let by_id: HashMap<_, _> = self.ids.iter().zip(0..).collect();
        for (task, mut links) in links.into_iter().enumerate() {
            if let Some(present) = self.present[task] {
                let is_unstarted = matches!(present.status, Status::Draft | Status::Assigned);
                links.retain(|link| is_unstarted && self.present[link.awaited].is_none());
                let awaited = present.depends_on.iter().filter_map(|id| by_id.get(id).copied());
                links.extend(awaited.map(Link::stated));
            }
            self.graph.0[task] = links;
        }
        self.graph.dedup();
        Ok(())
    }

    /// A task waits for its parts, so that nobody takes the whole while they are being done. A part
    /// waits for whatever the whole does, unless it waits for another part, which then does.
    fn link_families(&self, links: &mut [Vec<Link>]) -> Result<()> {
        let mut implied = Vec::new();
        for (task, item) in self.items.iter().enumerate() {
            let Some(parent) = self.parents[task] else { continue };
            let above = std::iter::successors(Some(parent), |task| self.parents[*task]);
            let above: Vec<_> = above.take(limits::NESTING).collect();
            if above.len() == limits::NESTING {
                let cause = format!("{} is a part of itself, or nested too deeply", item.name);
                return Err(item.place.broken(cause));
            }
            implied.push((parent, task));
            let is_open_sibling = |link: &Link| {
                self.parents[link.awaited] == Some(parent) && !self.status(link.awaited).is_final()
            };
            if links[task].iter().any(is_open_sibling) {
                continue;
            }
            for whole in above {
                let inherited = links[whole].iter().map(|link| link.awaited);
                let outside = inherited.filter(|awaited| self.parents[*awaited] != Some(whole));
                implied.extend(outside.map(|awaited| (task, awaited)));
            }
        }
        for (waiting, awaited) in implied {
            links[waiting].push(Link::implied(awaited));
        }
        Ok(())
    }

    fn sort(&mut self) -> Result<()> {
        let sorted = self.graph.untangle().map_err(|cycle| {
            let mut names: Vec<_> = cycle.iter().map(|task| self.name(*task)).collect();
            if names.len() > CYCLE_NAMES {
                names.splice(CYCLE_NAMES.., ["…"]);
            }
            let shown = format!("{} → {}", names.join(" → "), names[0]);
            match cycle.iter().find_map(|task| self.items.get(*task)) {
                Some(item) => item.place.broken(format!("the dependencies form a cycle: {shown}")),
                None => Error::invalid(format!("the board has a cycle of dependencies: {shown}"))
                    .with_hint("first remove one with `collab task edit ID --depends-on …`"),
            }
        })?;
        self.depths = sorted.depths;
        let mut dropped: Vec<(usize, Vec<String>)> = Vec::new();
        for (waiting, awaited) in sorted.dropped {
            match dropped.last_mut() {
                Some((last, names)) if *last == waiting => {
                    names.push(self.name(awaited).to_owned())
                }
                _ => dropped.push((waiting, vec![self.name(awaited).to_owned()])),
            }
        }
        let note = |(waiting, names): &(usize, Vec<String>)| {
            let item = self.items.get(*waiting).filter(|_| !self.status(*waiting).is_final())?;
            let names = some_of(names);
            Some(item.note(&format!(
                "does not wait for {names}: with what else the file says, that would be a cycle"
            )))
        };
        let notes: Vec<_> = dropped.iter().filter_map(note).collect();
        self.notes.extend(notes);
        Ok(())
    }
}

/// For each item, the task that an earlier import made of it.
fn recognise<'a>(items: &[Item], tasks: &'a [Task]) -> Result<Vec<Option<&'a Task>>> {
    let mut seen = HashSet::new();
    if let Some(item) = items.iter().find(|item| !seen.insert(&item.source)) {
        return Err(item.place.broken(format!("{} is there twice", item.name)));
    }
    let marks = |source: &str| {
        let [title, id] = plan::likenesses(source);
        [Some(source.to_owned()), title, id]
    };
    let mut unmatched: Vec<_> =
        tasks.iter().filter_map(|task| Some((marks(task.source.as_ref()?), task))).collect();
    let wanted: Vec<_> = items.iter().map(|item| marks(&item.source)).collect();
    let mut present = vec![None; items.len()];
    for mark in 0..3 {
        let mut by_mark: HashMap<&String, Vec<&Task>> = HashMap::new();
        for (marks, task) in &unmatched {
            if let Some(mark) = &marks[mark] {
                by_mark.entry(mark).or_default().push(task);
            }
        }
        for (found, marks) in present.iter_mut().zip(&wanted).filter(|(found, _)| found.is_none()) {
            *found = marks[mark].as_ref().and_then(|mark| by_mark.get_mut(mark)?.pop());
        }
        let matched: HashSet<_> = present.iter().flatten().map(|task| &task.path).collect();
        unmatched.retain(|(_, task)| !matched.contains(&task.path));
    }
    Ok(present)
}

/// An id for each task of the graph. A new one follows from the source, so that two devices that
/// import one file make the same tasks, and an import that was cut short can be finished.
fn draw_ids(items: &[Item], present: &[Option<&Task>]) -> Vec<TaskId> {
    let mut taken: HashSet<_> = present.iter().flatten().map(|task| task.id.clone()).collect();
    let mut draw = |item: &Item| {
        let mut serial = text::serial_of(&[&item.source]);
        loop {
            let id = TaskId::written(&format!("{}{serial}", Task::KIND.prefix));
            if taken.insert(id.clone()) {
                return id;
            }
            serial = text::serial_of(&[&item.source, &serial]);
        }
    };
    let id_of = |(position, task): (usize, &Option<&Task>)| match task {
        Some(task) => task.id.clone(),
        None => draw(&items[position]),
    };
    present.iter().enumerate().map(id_of).collect()
}
