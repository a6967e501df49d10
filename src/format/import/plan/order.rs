//! Which task of a plan waits for which: by its words, and by where it stands.

use std::collections::{HashMap, HashSet};

use super::{
    Plan, Task,
    choice::{Style, is_about_order},
    references::{self, Clause, Target},
    title::{PHASE_WORDS, canonical, worded},
};
use crate::{format::text, model::Warning};

/// Finds tasks by what the plan calls them. Tasks are positions in `Plan::tasks`.
struct Names {
    by_id: HashMap<String, Vec<usize>>,
    by_title: HashMap<String, Vec<usize>>,
    by_phase: HashMap<String, Vec<usize>>,
    /// The letters that the plan's ids start with.
    prefixes: HashSet<String>,
}

fn letters(text: &str) -> String {
    text.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

fn prefix(id: &str) -> String {
    canonical(id).chars().take_while(|c| c.is_alphabetic()).collect()
}

impl Names {
    fn of(plan: &Plan) -> Self {
        let mut names = Self {
            by_id: HashMap::new(),
            by_title: HashMap::new(),
            by_phase: HashMap::new(),
            prefixes: HashSet::new(),
        };
        for (position, task) in plan.tasks.iter().enumerate() {
            let ids: HashSet<_> = task.ids.iter().map(|id| canonical(id)).collect();
            for id in ids {
                names.prefixes.insert(prefix(&id));
                names.by_id.entry(id).or_default().push(position);
            }
            names.by_title.entry(letters(&task.item.title)).or_default().push(position);
            if let Some((_, number)) = plan.phase(task) {
                names.by_phase.entry(canonical(number)).or_default().push(position);
            }
        }
        names
    }

    /// The tasks that `target` means when `asker` says it, or else why that is not known.
    fn find(
        &self,
        plan: &Plan,
        asker: Option<usize>,
        target: &Target,
    ) -> Result<Vec<usize>, String> {
        let (found, written) = match target {
            Target::Phase(number) => {
                let found = self.by_phase.get(&canonical(number)).cloned();
                return found.ok_or_else(|| format!("the plan has no phase {number}"));
            }
            Target::Task(id) => (self.by_id.get(&canonical(id)), id),
            Target::Words(words) => (self.by_title.get(&letters(words)), words),
        };
        let written = text::line(written, 80);
        let mut found =
            found.cloned().ok_or_else(|| format!("'{written}' is no task of the plan"))?;
        // Numbers start again in each list, so the nearest task with the number is meant.
        if let Some(asker) = asker.map(|asker| &plan.tasks[asker]) {
            let section = |task: &Task| plan.outline.section(task.node);
            let tests: [&dyn Fn(&Task) -> bool; 3] = [
                &|other| other.node != asker.node,
                &|other| section(other) == section(asker),
                &|other| other.parent == asker.parent,
            ];
            for is_near in tests {
                if found.iter().any(|other| is_near(&plan.tasks[*other])) {
                    found.retain(|other| is_near(&plan.tasks[*other]));
                }
            }
        }
        match found.len() {
            1 => Ok(found),
            count => Err(format!("'{written}' may be any of {count} tasks")),
        }
    }

    /// Whether a target that was not found was meant as a task, unlike the one in "needs OAuth2".
    fn is_meant(&self, clause: &Clause, target: &Target) -> bool {
        clause.is_sure
            || !matches!(target, Target::Task(id) if !self.prefixes.contains(&prefix(id)))
    }
}

impl Plan<'_> {
    /// The heading and the number of the phase that a task is in.
    fn phase(&self, task: &Task) -> Option<(usize, &str)> {
        let mut around = std::iter::once(task.node).chain(self.outline.ancestors(task.node));
        around.find_map(|position| {
            let node = &self.outline.nodes[position];
            let (number, _) = worded(&node.text, PHASE_WORDS).filter(|_| node.is_heading())?;
            Some((position, number))
        })
    }

    /// Gives each task what the plan's words say that it waits for.
    pub(super) fn add_stated_order(&mut self) {
        let names = Names::of(self);
        let mut links = Vec::new();
        let mut notes = Vec::new();
        for (position, task) in self.tasks.iter().enumerate() {
            for clause in &task.clauses {
                for why in self.link(&names, &[position], clause, &mut links) {
                    notes.push(task.item.note(&format!("lacks a dependency, since {why}")));
                }
            }
        }
        self.read_order_sections(&names, &mut links, &mut notes);
        self.notes.append(&mut notes);
        for (waiting, awaited) in links {
            let awaited = self.tasks[awaited].item.source.clone();
            self.tasks[waiting].item.depends_on.push(awaited);
        }
    }

    /// Adds to `links` who waits for whom by `clause`, and gives the reason for each that it cannot.
    fn link(
        &self,
        names: &Names,
        subjects: &[usize],
        clause: &Clause,
        links: &mut Vec<(usize, usize)>,
    ) -> Vec<String> {
        let mut failures = Vec::new();
        for target in &clause.targets {
            let others = match names.find(self, subjects.first().copied(), target) {
                Ok(others) => others,
                Err(why) => {
                    failures.extend(names.is_meant(clause, target).then_some(why));
                    continue;
                }
            };
            for (subject, other) in
                subjects.iter().flat_map(|s| others.iter().map(move |o| (*s, *o)))
            {
                if subject != other || !matches!(target, Target::Phase(_)) {
                    links.push(if clause.is_reversed {
                        (other, subject)
                    } else {
                        (subject, other)
                    });
                }
            }
        }
        failures
    }

    /// Reads sentences such as "T8 blocks T9" under a heading such as "Dependencies".
    fn read_order_sections(
        &self,
        names: &Names,
        links: &mut Vec<(usize, usize)>,
        notes: &mut Vec<Warning>,
    ) {
        let mut unread = Vec::new();
        for (number, line) in self.outline.lines.iter().enumerate() {
            let Some(owner) = line.owner else { continue };
            let mut around = std::iter::once(owner).chain(self.outline.ancestors(owner));
            let is_section = |node: usize| {
                self.outline.nodes[node].is_heading() && is_about_order(&self.titles[node])
            };
            if !around.any(is_section) || self.task_around(owner).is_some() {
                continue;
            }
            let node = &self.outline.nodes[owner];
            let text = if node.line == number { &node.text } else { line.text };
            let clauses = references::clauses(text);
            let start = clauses.first().map_or(text.len(), |clause| clause.span.start);
            let subjects = references::subjects(text.split_at(start).0);
            // The order of phases is known from their places, with fewer links.
            let tasks = subjects.iter().filter(|target| matches!(target, Target::Task(_)));
            let found = tasks.filter_map(|target| names.find(self, None, target).ok());
            let subjects: Vec<_> = found.flatten().collect();
            if subjects.is_empty() {
                continue;
            }
            if clauses.is_empty() {
                unread.push(number);
            }
            for clause in &clauses {
                for why in self.link(names, &subjects, clause, links) {
                    notes.push(
                        self.place(number).note(format!("an order is left out, since {why}")),
                    );
                }
            }
        }
        if let Some(first) = unread.first() {
            notes.push(self.place(*first).note(format!(
                "no order was read from lines that name tasks ({}, from here on); \
                 write it as 'T2 depends on T1'",
                unread.len()
            )));
        }
    }

    /// Makes each phase follow those before it. spec-kit's user stories are meant to be independent,
    /// so they follow only the last phase that is no story.
    pub(super) fn add_implied_order(&mut self) {
        let mut phases: Vec<(Option<usize>, Vec<usize>)> = Vec::new();
        for (position, task) in self.tasks.iter().enumerate().filter(|(_, t)| t.parent.is_none()) {
            let heading = self.phase(task).map(|(heading, _)| heading);
            let heading = heading.or(self.last_phase(task));
            match phases.last_mut() {
                Some((last, members)) if *last == heading => members.push(position),
                _ => phases.push((heading, vec![position])),
            }
        }
        // The last tasks of the last phase that is no story, and those of the stories since.
        let (mut foundation, mut stories) = (Vec::new(), Vec::new());
        for (heading, members) in phases {
            let Some(heading) = heading else { continue };
            let is_story = self.outline.nodes[heading].text.to_lowercase().contains("user story");
            let mut before =
                if is_story || stories.is_empty() { foundation.clone() } else { stories.clone() };
            for group in self.groups(&members) {
                let sources: Vec<_> = before
                    .iter()
                    .map(|task: &usize| self.tasks[*task].item.source.clone())
                    .collect();
                for task in &group {
                    self.tasks[*task].item.follows.clone_from(&sources);
                }
                // A task that is finished holds up nothing, and so passes on no order either.
                let has_finished = group.iter().any(|t| self.tasks[*t].item.status.is_final());
                before.retain(|task| has_finished && !self.tasks[*task].item.status.is_final());
                before.extend(group);
            }
            if is_story {
                stories.append(&mut before);
            } else {
                (foundation, stories) = (before, Vec::new());
            }
        }
    }

    /// The heading of a phase with no number, as in spec-kit's "Final Phase" and "Phase N".
    fn last_phase(&self, task: &Task) -> Option<usize> {
        self.outline.ancestors(task.node).find(|node| {
            let node = &self.outline.nodes[*node];
            let title = node.text.to_lowercase();
            node.is_heading() && (title.starts_with("final phase") || title.starts_with("phase n"))
        })
    }

    /// The tasks of one phase as groups that follow one another. Only spec-kit has more than one.
    fn groups(&self, members: &[usize]) -> Vec<Vec<usize>> {
        let is_parallel = |task: &Task| self.titles[task.node].is_parallel;
        let is_spec_kit = self.style == Style::Ids
            && (self.tasks.iter().any(is_parallel) || self.input.name.ends_with("tasks.md"));
        if !is_spec_kit {
            return vec![members.to_vec()];
        }
        let mut groups: Vec<Vec<usize>> = Vec::new();
        let mut touched = HashSet::new();
        for position in members {
            let task = &self.tasks[*position];
            let last = groups.last().and_then(|group| group.last()).map(|last| &self.tasks[*last]);
            // Real files put `[P]` on a test beside its code, and on two changes to one file.
            let joins = last.is_some_and(|last| {
                is_parallel(task)
                    && is_parallel(last)
                    && self.outline.section(task.node) == self.outline.section(last.node)
                    && is_test(task) == is_test(last)
                    && files(task).all(|file| !touched.contains(file))
            });
            match groups.last_mut() {
                Some(group) if joins => group.push(*position),
                _ => {
                    touched.clear();
                    groups.push(vec![*position]);
                }
            }
            touched.extend(files(task));
        }
        groups
    }
}

fn is_test(task: &Task) -> bool {
    let mut words = task.item.title.split(|c: char| !c.is_alphanumeric());
    words.any(|word| word.eq_ignore_ascii_case("test") || word.eq_ignore_ascii_case("tests"))
}

/// The words of the title that look like the path of a file.
fn files(task: &Task) -> impl Iterator<Item = &str> {
    let words = task.item.title.split(|c: char| c.is_whitespace() || "`(),;".contains(c));
    let words = words.map(|word| word.trim_end_matches(['.', ':']));
    words.filter(|word| word.rsplit_once('/').is_some_and(|(_, name)| name.contains('.')))
}
