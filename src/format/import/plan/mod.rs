//! A plan in Markdown, as people, planning modes and spec-kit write it.

mod choice;
mod order;
mod outline;
pub(super) mod references;
mod title;

use std::collections::HashMap;

use choice::{Choice, Style};
pub(super) use outline::Entry;
use outline::{Outline, indentation};
use references::{Clause, Target};
use title::{Title, without_bold};
use unicode_normalization::UnicodeNormalization;

use super::{Backlog, Criterion, Input, Item, Place, is_criteria_title};
use crate::{
    format::{document::Document, fields::split_list, text},
    model::{Result, Status, Warning, same_word},
};

const SCHEME: &str = "plan:";
/// How much of the prose under a heading each of its tasks is given.
const CONTEXT_BYTES: usize = 2000;

struct Task {
    node: usize,
    /// A position among the tasks.
    parent: Option<usize>,
    /// The ids and numbers by which the plan may refer to it.
    ids: Vec<String>,
    clauses: Vec<Clause>,
    item: Item,
}

struct Plan<'a> {
    input: &'a Input,
    /// The line of the file on which the outline starts.
    first_line: usize,
    outline: Outline<'a>,
    /// One for each node.
    titles: Vec<Title>,
    style: Style,
    /// For each node that is a task, its position in `tasks`.
    positions: Vec<Option<usize>>,
    tasks: Vec<Task>,
    notes: Vec<Warning>,
}

pub(super) fn read(input: &Input, document: &Document) -> Result<Backlog> {
    let outline = Outline::read(document.body());
    if let Some(line) = outline.unclosed {
        let place = input.place(Some(document.body_line() + line));
        return Err(place.broken("this code fence or comment never ends, and may hide tasks"));
    }
    let is_marker = |line: &outline::Line| !line.is_verbatim && line.text.starts_with("<<<<<<< ");
    if let Some(line) = outline.lines.iter().position(is_marker) {
        let place = input.place(Some(document.body_line() + line));
        return Err(place.broken("git has left a conflict marker here"));
    }
    let titles: Vec<_> = outline.nodes.iter().map(|node| Title::read(&node.text)).collect();
    let mut backlog = Backlog::new("Markdown plan");
    let Some(Choice { style, is_task }) = choice::choose(&outline, &titles) else {
        return Ok(backlog);
    };
    let mut count = 0..;
    let mut plan = Plan {
        input,
        first_line: document.body_line(),
        outline,
        titles,
        style,
        positions: is_task
            .iter()
            .map(|is_task| if *is_task { count.next() } else { None })
            .collect(),
        tasks: Vec::new(),
        notes: Vec::new(),
    };
    plan.make_tasks();
    plan.read_details(&mut backlog);
    plan.note_skipped_lists();
    plan.add_stated_order();
    plan.add_implied_order();
    backlog.notes.append(&mut plan.notes);
    backlog.notes.sort_by_key(|note| note.line);
    backlog.items = plan.tasks.into_iter().map(|task| task.item).collect();
    Ok(backlog)
}

/// What still tells a plan's task after the plan was edited, the surer first: its title, for one
/// that was moved or renumbered, and its id, for one that was reworded.
///
/// A source reads `plan:FILE#ID:TITLE-PLACE`. The last two are hashes, and the id may be missing.
pub(crate) fn likenesses(source: &str) -> [Option<String>; 2] {
    let Some((file, rest)) = source.strip_prefix(SCHEME).and_then(|rest| rest.rsplit_once('#'))
    else {
        return [None, None];
    };
    let (id, hashes) = rest.split_once(':').map_or((None, rest), |(id, rest)| (Some(id), rest));
    let title = hashes.split('-').next();
    [title, id].map(|part| Some(format!("{file}#{}", part?)))
}

/// The plan that a source is from, if it is from one.
pub(crate) fn file_of(source: &str) -> Option<&str> {
    Some(source.strip_prefix(SCHEME)?.rsplit_once('#')?.0)
}

impl Plan<'_> {
    fn place(&self, line: usize) -> Place {
        self.input.place(Some(self.first_line + line))
    }

    /// The task that `node` is, or is a part of.
    fn task_around(&self, node: usize) -> Option<usize> {
        std::iter::once(node).chain(self.outline.ancestors(node)).find_map(|n| self.positions[n])
    }

    /// What tells this plan from others. One on standard input has only its first heading.
    fn file(&self) -> String {
        let heading = self.outline.nodes.first().filter(|node| node.is_heading());
        match heading.filter(|_| self.input.name == Input::STDIN) {
            Some(heading) => format!("{}-{}", Input::STDIN, text::serial_of(&[&heading.text])),
            None => self.input.name.clone(),
        }
    }

    fn make_tasks(&mut self) {
        let file = self.file();
        let has_numbers = (0..self.positions.len()).any(|node| {
            let is_outermost = self.outline.ancestors(node).all(|n| self.positions[n].is_none());
            self.positions[node].is_some() && is_outermost && self.written_number(node).is_some()
        });
        // For each list, the number last written in it and the number that this stood for.
        let mut last_numbers: HashMap<Option<usize>, (String, usize)> = HashMap::new();
        let mut repeats: HashMap<String, usize> = HashMap::new();
        let mut outermost = 0;
        for node in (0..self.positions.len()).filter(|node| self.positions[*node].is_some()) {
            let (own, title) = (&self.outline.nodes[node], &self.titles[node]);
            let parent = own.parent.and_then(|parent| self.task_around(parent));
            let mut ids: Vec<_> = title.id.iter().cloned().collect();
            if let Some(written) = self.written_number(node) {
                // Markdown counts on where every item is written as `1.`.
                let number = match last_numbers.get(&own.parent) {
                    Some((last, count)) if last == written && written == "1" => count + 1,
                    _ => 1,
                };
                last_numbers.insert(own.parent, (written.to_owned(), number));
                let number = if number > 1 { number.to_string() } else { written.to_owned() };
                let outer = parent.and_then(|parent| self.tasks[parent].ids.first());
                ids.extend(
                    outer.filter(|_| !number.contains('.')).map(|o| format!("{o}.{number}")),
                );
                ids.push(number);
            } else if let Some(id) = &title.id {
                ids.push(id.trim_start_matches(|c: char| !c.is_ascii_digit()).to_owned());
            } else if parent.is_none() && !has_numbers {
                outermost += 1;
                ids.push(outermost.to_string());
            }

            let clauses = references::clauses(&title.text);
            let words = without_clauses(&title.text, &clauses);
            let identity: String = super::one_line(&words).to_lowercase().nfc().collect();
            let around = own.parent.map_or("", |parent| &self.titles[parent].text);
            let repeat = repeats.entry(format!("{around}\n{identity}")).or_default();
            *repeat += 1;
            let source = format!(
                "{SCHEME}{file}#{}{}-{}",
                title.id.as_ref().map(|id| format!("{id}:")).unwrap_or_default(),
                text::serial_of(&[&identity]),
                text::serial_of(&[around, &repeat.to_string()]),
            );
            let name = title.id.clone().unwrap_or_else(|| format!("'{}'", text::line(&words, 40)));
            let mut item = Item::new(source, &name, self.place(own.line), &words);
            item.labels.clone_from(&title.labels);
            item.parent = parent.map(|parent| self.tasks[parent].item.source.clone());
            let mut priorities = std::iter::once(node).chain(self.outline.ancestors(node));
            item.priority = priorities.find_map(|n| self.titles[n].priority).unwrap_or_default();
            item.status = match own.entry() {
                _ if title.is_struck_out => Status::Cancelled,
                Some(entry) if entry.is_ticked() => Status::Done,
                Some(Entry { mark: Some(mark), .. }) if mark != ' ' => {
                    let meaning =
                        "means different things in different tools, so it counts as BLOCKED";
                    self.notes.push(item.note(&format!("is marked [{mark}], which {meaning}")));
                    Status::Blocked
                }
                Some(Entry { mark: None, .. }) | None if is_marked_done(&own.text) => Status::Done,
                // A step with no box of its own is as finished as its task.
                Some(Entry { mark: None, .. }) => {
                    let outer = parent.map(|parent| self.tasks[parent].item.status);
                    outer.filter(|status| status.is_final()).unwrap_or(Status::Draft)
                }
                _ => Status::Draft,
            };
            self.tasks.push(Task { node, parent, ids, clauses, item });
        }
    }

    fn written_number(&self, node: usize) -> Option<&str> {
        let in_list = self.outline.nodes[node].entry().and_then(|entry| entry.number);
        self.titles[node].number.as_deref().or(in_list)
    }

    /// Gives each task the lines under it, and the prose of the section that it stands in.
    fn read_details(&mut self, backlog: &mut Backlog) {
        let mut details: Vec<Vec<usize>> = vec![Vec::new(); self.tasks.len()];
        let mut prose: HashMap<usize, String> = HashMap::new();
        for (number, line) in self.outline.lines.iter().enumerate() {
            let Some(owner) = line.owner else { continue };
            let is_own_line = self.outline.nodes[owner].line == number;
            match self.task_around(owner) {
                Some(_) if is_own_line && self.positions[owner].is_some() => {}
                Some(task) => details[task].push(number),
                None if is_own_line || line.is_verbatim || is_rule(line.text) => {}
                None if self.outline.nodes[owner].is_heading() => {
                    let text = prose.entry(owner).or_default();
                    if text.len() + line.text.len() < CONTEXT_BYTES {
                        text.extend([line.text, "\n"]);
                    }
                }
                None => {}
            }
        }
        for (position, numbers) in details.iter().enumerate() {
            let lines: Vec<_> = numbers.iter().map(|number| &self.outline.lines[*number]).collect();
            let task = &mut self.tasks[position];
            read_lines(task, &lines, backlog);
            // A heading has no box of its own to tick.
            let Item { criteria, status, .. } = &mut task.item;
            let is_all_ticked = !criteria.is_empty() && criteria.iter().all(|each| each.is_met);
            if is_all_ticked
                && *status == Status::Draft
                && self.outline.nodes[task.node].is_heading()
            {
                *status = Status::Done;
                backlog.note(&task.item, "counts as DONE, since every box under it is ticked");
            }

            let nodes = &self.outline.nodes;
            let outer = self.outline.ancestors(task.node).filter(|node| nodes[*node].is_heading());
            let mut outer: Vec<_> = outer.filter(|node| self.positions[*node].is_none()).collect();
            outer.reverse();
            let headings: Vec<_> = outer.iter().map(|node| nodes[*node].text.as_str()).collect();
            let file = &self.input.name;
            task.item.describe(&match headings.as_slice() {
                [] => format!("From {file}."),
                headings => {
                    format!("From {file}, under {}.", text::line(&headings.join(" › "), 500))
                }
            });
            for text in outer.iter().filter_map(|node| prose.get(node)) {
                let quoted =
                    text.trim().lines().map(|line| format!("> {line}").trim_end().to_owned());
                task.item.describe(&quoted.collect::<Vec<_>>().join("\n"));
            }
        }
    }

    /// Names each section that has list items which did not become tasks, or parts of one.
    fn note_skipped_lists(&mut self) {
        let mut skipped: Vec<(Option<usize>, usize, usize)> = Vec::new();
        for (position, node) in self.outline.nodes.iter().enumerate() {
            if node.is_heading() || self.task_around(position).is_some() {
                continue;
            }
            // The outermost section below the plan's title stands for all within it.
            let headings = self.outline.ancestors(position).filter(|outer| {
                matches!(self.outline.nodes[*outer].form, outline::Form::Heading { level: 2.. })
            });
            let section = headings.last().or_else(|| self.outline.section(position));
            if section.is_some_and(|section| choice::is_about_order(&self.titles[section])) {
                continue;
            }
            match skipped.last_mut() {
                Some((last, _, count)) if *last == section => *count += 1,
                _ => skipped.push((section, node.line, 1)),
            }
        }
        for (section, line, count) in skipped {
            let heading = section.map(|node| text::line(&self.outline.nodes[node].text, 60));
            let under = heading.map(|heading| format!(" under '{heading}'")).unwrap_or_default();
            let items = if count == 1 { "list item is" } else { "list items are" };
            self.notes
                .push(self.place(line).note(format!("{count} {items} not taken as work{under}")));
        }
    }
}

fn is_rule(line: &str) -> bool {
    line.len() >= 3 && line.trim_end().chars().all(|c| matches!(c, '-' | '='))
}

fn is_marked_done(title: &str) -> bool {
    let title = title.trim().to_lowercase();
    title.starts_with('✅') || ["✅", "(done)", "[done]"].iter().any(|mark| title.ends_with(mark))
}

/// `title` without a "(depends on 3)", which would name a number that the board does not have.
fn without_clauses(title: &str, clauses: &[Clause]) -> String {
    let mut title = title.to_owned();
    for clause in clauses.iter().rev() {
        let (Some(before), Some(after)) =
            (title.get(..clause.span.start), title.get(clause.span.end..))
        else {
            continue;
        };
        let in_brackets = before.trim_end().strip_suffix(['(', '[', '（']);
        let shorter = match (in_brackets, after.trim_start().strip_prefix([')', ']', '）'])) {
            (Some(before), Some(after)) => format!("{}{after}", before.trim_end()),
            _ if after.trim_matches(['.', ' ']).is_empty() => {
                let is_in_words = clause.targets.iter().any(|t| matches!(t, Target::Words(_)));
                let before = before.trim_end();
                let set_off = before.strip_suffix([',', ';', '-', '–', '—', '.']);
                match set_off.filter(|_| !is_in_words) {
                    Some(before) => before.trim_end().to_owned(),
                    None => continue,
                }
            }
            _ => continue,
        };
        if !shorter.trim().is_empty() {
            title = shorter;
        }
    }
    title
}

/// Takes the criteria, facts and order out of the lines under a task, and describes the rest.
fn read_lines(task: &mut Task, lines: &[&outline::Line], backlog: &mut Backlog) {
    let filled = lines.iter().filter(|line| !line.text.trim().is_empty());
    let margin = filled.map(|line| indentation(line.text)).min().unwrap_or(0);
    let mut description = String::new();
    // After "Acceptance:" or "Depends on:", the items that follow belong to it.
    let mut lead: Option<(Lead, usize)> = None;
    for line in lines {
        let indent = indentation(line.text);
        let kept =
            format!("{}{}\n", " ".repeat(indent.saturating_sub(margin)), line.text.trim_start());
        if line.is_verbatim || line.text.trim().is_empty() {
            description += &kept;
            continue;
        }
        let entry = Entry::read(line.text.trim());
        let words = without_bold(entry.map_or(line.text.trim(), |entry| entry.text));
        lead = lead.filter(|(_, least)| entry.is_some() && indent >= *least);
        let is_listed_under = |wanted| lead.is_some_and(|(lead, _)| lead == wanted);
        if let Some(entry) = entry.filter(|e| e.mark.is_some() || is_listed_under(Lead::Criteria)) {
            task.item.criteria.push(Criterion { text: words, is_met: entry.is_ticked() });
            continue;
        }
        if is_listed_under(Lead::Order) {
            task.clauses.extend(references::clauses(&format!("depends on {words}")));
            description += &kept;
            continue;
        }
        let (key, value) = words.split_once([':', '：']).unwrap_or((&words, ""));
        let (value, least) = (value.trim(), indent + usize::from(entry.is_some()));
        if is_criteria_title(key) {
            task.item.criteria.extend((!value.is_empty()).then(|| Criterion::open(value)));
            lead = Some((Lead::Criteria, least));
        } else if !is_rule(line.text) && !read_fact(&mut task.item, key, value, backlog) {
            let clauses = references::clauses(&words);
            let is_lead =
                ["depends on", "dependencies", "blocked by"].iter().any(|w| same_word(w, &words));
            lead = is_lead.then_some((Lead::Order, least));
            task.clauses.extend(clauses);
            description += &kept;
        }
    }
    task.item.describe(&description);
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Lead {
    Criteria,
    Order,
}

/// Reads a line such as `Priority: high`, and says whether it was one.
fn read_fact(item: &mut Item, key: &str, value: &str, backlog: &mut Backlog) -> bool {
    let is = |names: &[&str]| !value.is_empty() && names.iter().any(|name| same_word(name, key));
    let list = || split_list(value).into_iter().map(|word| word.trim_matches('`').to_owned());
    if is(&["priority", "优先级"]) {
        item.priority = backlog.priority(item, value);
    } else if is(&["status", "状态"]) && !item.status.is_final() {
        item.status = backlog.status(item, value);
    } else if is(&["labels", "tags"]) {
        item.labels.extend(list());
    } else if is(&["assignee", "assigned to", "owner", "agent", "负责人"]) {
        item.assignees.extend(list());
    } else if is(&["due", "deadline"]) {
        item.deadline = backlog.time(item, Some(value));
        return item.deadline.is_some();
    } else {
        return false;
    }
    true
}
