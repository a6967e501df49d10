use std::{fs, sync::Arc};

use proptest::prelude::*;
use ratatui::{
    Terminal,
    backend::TestBackend,
    crossterm::event::{Event, KeyCode},
    text::{Line, Span},
};

use super::{field::Field, keys, paint, screen, state::State};
use crate::{
    format::{collision, document::Document, merge::merge},
    model::{AgentId, Status},
    ops::{Context, room, task, tree},
    ui::{Node, files::Scope, reader::Reader, verb::Verb},
};

struct View {
    context: Context,
    reader: Reader,
    state: State,
    _folder: tempfile::TempDir,
}

impl View {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let context = tree::init(&folder.path().join("tree"), &Default::default()).unwrap().context;
        let mut reader = Reader::new(context.clone(), false);
        let state = State::new(
            context.clone(),
            Arc::new(reader.read(Scope::Tree).unwrap()),
            Node { status: |_| Ok(serde_json::Value::Null), fetch: |_, _, _| Ok(false) },
        );
        Self { context, reader, state, _folder: folder }
    }

    fn refresh(&mut self) {
        self.state.update(Arc::new(self.reader.read(Scope::Tree).unwrap()));
    }

    fn in_review(&mut self, title: &str) -> String {
        let request = task::Create { assignee: Some(AgentId::user()), ..task::Create::new(title) };
        let id = task::create(&self.context, &request).unwrap().id.to_string();
        for status in [Status::InProgress, Status::Review] {
            task::update(&self.context, &id, status, None).unwrap();
        }
        self.refresh();
        id
    }

    /// Merges two new files at `path`, and opens the conflict.
    fn open_conflict(&mut self, path: &str, a: &[u8], b: &[u8]) {
        let merged = merge(None, a, b);
        let records = collision::records(path, &merged, None, None);
        for (path, bytes) in records.into_iter().chain([(path.to_owned(), merged.bytes)]) {
            let file = self.context.root().join(path);
            fs::create_dir_all(file.parent().unwrap()).unwrap();
            fs::write(file, bytes).unwrap();
        }
        self.refresh();
        self.press("\n");
    }

    fn press(&mut self, keys: &str) {
        for key in keys.chars() {
            let code = match key {
                '\n' => KeyCode::Enter,
                '\x1b' => KeyCode::Esc,
                key => KeyCode::Char(key),
            };
            keys::handle(&mut self.state, Event::Key(code.into()));
        }
    }

    fn draw(&mut self, width: u16, height: u16) -> String {
        let mut terminal = Terminal::new(TestBackend::new(width, height)).unwrap();
        terminal.draw(|frame| screen::draw(frame, &mut self.state)).unwrap();
        terminal.backend().buffer().content.iter().map(|cell| cell.symbol()).collect()
    }
}

#[test]
fn every_state_is_drawn_at_every_size() {
    let mut view = View::new();
    view.in_review("登录 e\u{301} 👩‍👩‍👧 login");
    room::post(&view.context, &room::Post::new("general", "# 你好\n\tworld")).unwrap();
    view.refresh();
    for keys in [
        "",
        "\nG",
        "r全角",
        "\x1b\x1b4g",
        "z?",
        "\x1b\x1b/登",
        "\n2@",
        "\x1bn题\t\t\t",
        "\x1bR\n",
        "M\ne",
        "\x1bf登\n\n",
        "Tjj",
        "D",
        "A",
    ] {
        view.press(keys);
        for width in [0, 1, 2, 5, 9, 20, 110] {
            for height in [0, 1, 2, 4, 7, 19] {
                view.draw(width, height);
            }
        }
        assert!(view.draw(80, 24).contains('╭'));
    }
}

#[test]
fn a_list_that_moves_does_not_change_what_is_confirmed() {
    let mut view = View::new();
    let ids = ["one", "two"].map(|title| view.in_review(title));
    let chosen = view.state.subject().unwrap().id;
    view.press("c");
    task::update(&view.context, &chosen, Status::Rework, None).unwrap();
    view.refresh();
    view.press("fine\n");
    let screen = view.draw(120, 30);
    assert!(
        screen.contains("cannot go from REWORK to DONE") && screen.contains("fine"),
        "{screen}"
    );
    assert!(ids.iter().all(|id| task::show(&view.context, id).unwrap().status != Status::Done));
}

#[test]
fn a_new_text_for_a_key_starts_from_its_value() {
    let mut view = View::new();
    let file = |title: &str| format!("---\ntitle: '{title}' # note\n---\n").into_bytes();
    view.open_conflict("notes.md", &file("Fix: a"), &file("Fix: b"));
    view.press("e!\n");
    let document =
        Document::parse(&fs::read(view.context.root().join("notes.md")).unwrap()).unwrap();
    assert_eq!(document.text("title"), Some("Fix: b!"));
}

#[test]
fn no_new_text_is_offered_for_a_file_that_cannot_be_shown() {
    let mut view = View::new();
    view.open_conflict("logo.png", b"\x89\0\x01", b"\x89\0\x02");
    let keys: String = view.state.offers().into_iter().map(Verb::key).collect();
    assert_eq!(keys, "123");
}

#[test]
fn pasted_text_is_never_taken_for_keys() {
    let mut view = View::new();
    let id = view.in_review("one");
    keys::handle(&mut view.state, Event::Paste("c\r\nq".to_owned()));
    view.press("\n");
    assert_eq!(task::show(&view.context, &id).unwrap().status, Status::Review);
    let posted = room::peek(&view.context, "general", &Default::default()).unwrap();
    assert_eq!(posted.entries[0].text, "c\nq");
}

#[test]
fn backspace_takes_a_whole_character() {
    let mut field = Field::new("a\n👩‍👩‍👧e\u{301}");
    for rest in ["a\n👩‍👩‍👧", "a\n", "a", "", ""] {
        field.edit(KeyCode::Backspace.into());
        assert_eq!(field.text(), rest);
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn text_fits_its_width_and_wrapping_loses_none(text in "[ab 登录🙂]{0,40}", width in 2..20usize) {
        let spans = [Span::raw(text.clone())];
        prop_assert_eq!(Line::from(paint::fit(&spans, width)).width(), width);
        let rows = paint::wrap(&spans, width);
        prop_assert!(rows.iter().all(|row| row.width() <= width));
        let kept: String = rows.iter().map(Line::to_string).collect();
        prop_assert_eq!(kept.replace(' ', ""), text.replace(' ', ""));
    }
}
