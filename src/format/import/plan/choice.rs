//! Which headings or list items of a plan are its tasks.

use super::{
    outline::{Node, Outline},
    title::{PHASE_WORDS, Title, worded},
};
use crate::{format::import::is_criteria_title, model::same_word};

/// Sections whose lists are about the work, and are not the work.
#[rustfmt::skip]
const ASIDES: &[&str] = &[
    "notes", "context", "background", "overview", "summary", "goal", "goals", "non-goals", "risks",
    "out of scope", "open questions", "questions", "assumptions", "references", "decisions",
    "key decisions", "alternatives", "alternatives considered", "contents", "table of contents",
    "success criteria", "definition of done", "validation checklist", "implementation strategy",
    "task generation rules", "execution flow (main)", "future work", "legend",
];
/// Sections that say in which order the tasks go.
#[rustfmt::skip]
const ORDERS: &[&str] = &[
    "dependencies", "dependencies & execution order", "dependencies and execution order", "order",
    "execution order", "task dependencies", "dependency graph",
];
/// Sections that hold the tasks, in a plan whose every section has a number.
const TASK_LISTS: &[&str] = &["tasks", "steps", "plan", "implementation", "implementation steps"];

/// The ways to write a plan. The first that a plan uses decides.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Style {
    /// `### Task 3: …`, whose checkboxes are its criteria.
    TaskHeadings,
    /// spec-kit's `- [ ] T012 …`.
    Ids,
    /// `## 3. …`, in a plan with no checkboxes.
    NumberedHeadings,
    /// Checkboxes and numbered items.
    Items,
    Bullets,
    /// `## Phase 3: …`, with only prose under it.
    PhaseHeadings,
}

const STYLES: [Style; 6] = [
    Style::TaskHeadings,
    Style::Ids,
    Style::NumberedHeadings,
    Style::Items,
    Style::Bullets,
    Style::PhaseHeadings,
];

fn is_among(title: &Title, names: &[&str]) -> bool {
    names.iter().any(|name| same_word(name, &title.text))
}

pub(super) fn is_about_order(title: &Title) -> bool {
    is_among(title, ORDERS)
}

pub(super) struct Choice {
    pub style: Style,
    /// For each node, whether it is a task.
    pub is_task: Vec<bool>,
}

/// `titles` has one for each node.
pub(super) fn choose(outline: &Outline, titles: &[Title]) -> Option<Choice> {
    let nodes = &outline.nodes;
    // For each node, whether it is an aside or a list of criteria, or stands within one.
    let mut is_aside: Vec<bool> = Vec::new();
    for (node, title) in nodes.iter().zip(titles) {
        let is_own = if node.is_heading() {
            !title.is_named_task && (is_among(title, ASIDES) || is_about_order(title))
                || is_criteria_title(&title.text)
        } else {
            !node.has_checkbox() && is_criteria_title(&title.text)
        };
        is_aside.push(is_own || node.parent.is_some_and(|parent| is_aside[parent]));
    }
    mark_criteria_after_prose(outline, &mut is_aside);
    let candidates = || (0..nodes.len()).filter(|node| !is_aside[*node]);
    let has_checkboxes = candidates().any(|node| nodes[node].has_checkbox());
    let has_task_list = candidates()
        .any(|node| titles[node].number.is_some() && is_among(&titles[node], TASK_LISTS));
    let is_spec_kit = |node: &Node, title: &Title| {
        node.has_checkbox() && title.id.as_ref().is_some_and(|id| id.starts_with(['T', 't']))
    };
    let has_ids = candidates().any(|node| is_spec_kit(&nodes[node], &titles[node]));

    STYLES.into_iter().find_map(|style| {
        let is_task = |position: usize| {
            let (node, title) = (&nodes[position], &titles[position]);
            let is_numbered = node.entry().is_some_and(|entry| entry.number.is_some());
            let is_outermost = node.parent.is_none_or(|parent| nodes[parent].is_heading());
            match style {
                _ if is_aside[position] => false,
                Style::TaskHeadings => node.is_heading() && title.is_named_task && !has_ids,
                Style::Ids => has_ids && node.has_checkbox(),
                Style::NumberedHeadings => {
                    node.is_heading() && title.number.is_some() && !has_checkboxes && !has_task_list
                }
                Style::Items => node.has_checkbox() || is_numbered,
                Style::Bullets => !node.is_heading() && is_outermost,
                Style::PhaseHeadings => {
                    node.is_heading() && worded(&node.text, PHASE_WORDS).is_some()
                }
            }
        };
        let is_task: Vec<_> = (0..nodes.len()).map(is_task).collect();
        is_task.contains(&true).then_some(Choice { style, is_task })
    })
}

/// Marks the items that follow a line of prose such as `**Acceptance criteria:**`.
fn mark_criteria_after_prose(outline: &Outline, is_aside: &mut [bool]) {
    // The node that holds such a line, until its list ends.
    let mut holder: Option<Option<usize>> = None;
    for (number, line) in outline.lines.iter().enumerate() {
        let started = line.owner.filter(|owner| outline.nodes[*owner].line == number);
        match (started, holder) {
            (Some(node), Some(outer)) => {
                let is_inside = outer.is_none_or(|o| outline.ancestors(node).any(|a| a == o));
                if is_inside && !outline.nodes[node].is_heading() {
                    is_aside[node] = true;
                } else {
                    holder = None;
                }
            }
            (Some(_), None) => {}
            (None, _) if line.is_verbatim || line.text.trim().is_empty() => {}
            (None, _) if is_criteria_title(line.text) => holder = Some(line.owner),
            (None, _) => holder = holder.filter(|outer| *outer != line.owner),
        }
    }
}
