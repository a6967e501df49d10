//! The form at the bottom of the screen, while it takes text.

use std::collections::BTreeMap;

use ratatui::crossterm::event::{KeyCode, KeyEvent};
use serde::{Deserialize, Serialize};

use super::field::Field;
use crate::ui::{
    action::Action,
    form::{self, Form, Shape},
    verb::Verb,
};

/// What Enter does.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Purpose {
    Act(Verb),
    Filter,
    Search,
}

pub(super) struct Prompt {
    pub purpose: Purpose,
    /// Fixed when the prompt opens, so that a list that moves cannot change what is acted on.
    pub ids: Vec<String>,
    pub label: String,
    pub form: Form,
    /// One for each field of the form.
    pub inputs: Vec<Field>,
    /// The one that has the keys.
    pub at: usize,
}

/// What was typed in a form and not sent.
#[derive(Serialize, Deserialize)]
pub(super) struct Draft {
    values: BTreeMap<String, String>,
    seen: Option<String>,
}

impl Prompt {
    pub fn new(purpose: Purpose, ids: Vec<String>, label: String, form: Form) -> Self {
        let inputs = form.fields.iter().map(|field| Field::new(&field.value)).collect();
        Self { purpose, ids, label, form, inputs, at: 0 }
    }

    /// A single line that is for the view itself, not for an action.
    pub fn line(purpose: Purpose, label: &str, text: &str) -> Self {
        Self::new(purpose, Vec::new(), label.to_owned(), Form::line(text))
    }

    /// The input that has the keys, unless that is a choice.
    pub fn input(&self) -> Option<&Field> {
        self.form.fields.get(self.at).filter(|field| field.kind != Shape::Choice)?;
        self.inputs.get(self.at)
    }

    pub fn input_mut(&mut self) -> Option<&mut Field> {
        self.input()?;
        self.inputs.get_mut(self.at)
    }

    /// What its draft is kept under. There is one draft of a post, whichever room it goes to.
    pub fn draft_name(&self) -> Option<String> {
        match self.purpose {
            Purpose::Act(Verb::Post) => Some("post".to_owned()),
            Purpose::Act(verb) => Some(format!("{verb:?} {}", self.form.key)),
            Purpose::Filter | Purpose::Search => None,
        }
    }

    fn values(&self, is_wanted: impl Fn(&form::Field, &str) -> bool) -> BTreeMap<String, String> {
        let all = self.form.fields.iter().zip(self.inputs.iter().map(Field::text));
        let wanted = all.filter(|(field, text)| is_wanted(field, text));
        wanted.map(|(field, text)| (field.name.to_owned(), text)).collect()
    }

    /// `None` if nothing has been changed.
    pub fn draft(&self) -> Option<Draft> {
        let values = self.values(|field, text| field.value != text);
        if values.is_empty() { None } else { Some(Draft { values, seen: self.form.seen.clone() }) }
    }

    pub fn restore(&mut self, draft: &Draft) {
        for (field, input) in self.form.fields.iter().zip(&mut self.inputs) {
            if let Some(text) = draft.values.get(field.name) {
                *input = Field::new(text);
            }
        }
        if self.form.keeps_base {
            self.form.seen.clone_from(&draft.seen);
        }
    }

    /// Gives the keys to the field `name`, at a new last line that begins with `start`.
    pub fn start_line(&mut self, name: &str, start: &str) {
        let Some(at) = self.form.fields.iter().position(|field| field.name == name) else { return };
        self.at = at;
        if let Some(input) = self.inputs.get_mut(at) {
            *input = Field::new(format!("{}\n{start}", input.text().trim_end()).trim_start());
        }
    }

    pub fn text(&self) -> String {
        self.values(|field, _| field.name == form::TEXT).into_values().collect()
    }

    pub fn action(&self, verb: Verb) -> Action {
        Action {
            verb,
            id: String::new(),
            ids: self.ids.clone(),
            text: self.text(),
            fields: self.values(|field, text| field.required || field.value != text),
            seen: self.form.seen.clone(),
        }
    }

    /// Any key but those that send or leave.
    pub fn edit(&mut self, key: KeyEvent) {
        let count = self.inputs.len();
        let (Some(field), Some(input)) =
            (self.form.fields.get(self.at), self.inputs.get_mut(self.at))
        else {
            return;
        };
        // Within a text of several lines the arrows move the cursor, and at its edge the focus.
        let has_moved = match key.code {
            KeyCode::Up => input.up(),
            KeyCode::Down => input.down(),
            _ => false,
        };
        match key.code {
            _ if has_moved => {}
            KeyCode::Tab | KeyCode::Down => self.at = (self.at + 1) % count,
            KeyCode::BackTab | KeyCode::Up => self.at = (self.at + count - 1) % count,
            code if field.kind == Shape::Choice => {
                if let Some(choice) = next_choice(&field.choices, &input.text(), code) {
                    *input = Field::new(choice);
                }
            }
            _ => input.edit(key),
        }
    }
}

/// The arrows step through the choices, and a letter or digit goes to the next that fits it.
fn next_choice<'a>(choices: &'a [String], now: &str, code: KeyCode) -> Option<&'a String> {
    let at = choices.iter().position(|choice| choice == now).unwrap_or(0);
    let mut following = choices.iter().cycle().skip(at + 1).take(choices.len());
    match code {
        KeyCode::Right | KeyCode::Char(' ') => following.next(),
        KeyCode::Left => following.nth(choices.len().saturating_sub(2)),
        KeyCode::Char(digit @ '0'..='9') => following.find(|choice| choice.ends_with(digit)),
        KeyCode::Char(letter) => following.find(|choice| choice.starts_with(letter)),
        _ => None,
    }
}
