//! What each key does.

use ratatui::crossterm::event::{Event, KeyCode, KeyEvent, KeyEventKind, KeyModifiers};

use super::{
    field::Field,
    sheet::Sheet,
    state::{Pane, Prompt, State},
};
use crate::ui::action::{Action, Verb};

const HELP: &str = "\
# Moving
Tab, 1 to 4     go to a pane
↑ ↓ j k         move; also PgUp, PgDn, Home and End
Enter           open a task, question or conflict; on an agent, write to it
z               fill the screen with this pane
/               filter the board
w               read the warnings
Esc             go back
q, Ctrl-C       quit

# Acting
p, @            post; Tab completes @name, and #room at the start
c, r            confirm or return a task in REVIEW
m               comment on a task
a               answer a question
x               clear a stale claim
1, 2, e         in a conflict: keep this text, take the other, write a new one

Nothing happens until you press Enter. Ctrl-J starts a new line.";

pub(super) fn handle(state: &mut State, input: Event) {
    match input {
        Event::Key(key) if key.kind != KeyEventKind::Release => {
            state.outcome = None;
            if (key.code, key.modifiers) == (KeyCode::Char('c'), KeyModifiers::CONTROL) {
                state.quit = true;
            } else if state.prompt.is_some() {
                type_in(state, key);
            } else if !key.modifiers.contains(KeyModifiers::CONTROL)
                || key.code == KeyCode::Char('@')
            {
                browse(state, key.code);
            }
        }
        Event::Paste(text) => {
            if state.prompt.is_none() {
                begin_post(state, "");
            }
            state.prompt.iter_mut().for_each(|prompt| prompt.field.insert(&text));
        }
        _ => {}
    }
    if let Some(filter) = state.prompt.as_ref().filter(|prompt| prompt.verb.is_none()) {
        state.filter = filter.field.text();
        state.board.at = 0;
    }
}

fn browse(state: &mut State, code: KeyCode) {
    let offer = state.offers().into_iter().find(|(key, ..)| code == KeyCode::Char(*key));
    if let (Some((_, name, verb)), Some(subject)) = (offer, state.subject()) {
        let conflict = state.sheet.as_ref().and_then(Sheet::comparison);
        let draft = conflict.filter(|_| verb == Verb::Rewrite).map_or("", |shown| &shown.draft);
        let label = format!("{name}: {}", subject.title);
        let field = Field::new(draft);
        state.prompt = Some(Prompt { verb: Some(verb), id: subject.id, label, field });
        return;
    }
    let pane = |number: usize| Pane::ALL.into_iter().cycle().nth(number).unwrap_or(Pane::Needs);
    match code {
        KeyCode::Up | KeyCode::Char('k') => step(state, -1),
        KeyCode::Down | KeyCode::Char('j') => step(state, 1),
        KeyCode::PageUp => step(state, -state.page),
        KeyCode::PageDown | KeyCode::Char(' ') => step(state, state.page),
        KeyCode::Home | KeyCode::Char('g') => step(state, -isize::MAX),
        KeyCode::End | KeyCode::Char('G') => step(state, isize::MAX),
        KeyCode::Char('p') => begin_post(state, ""),
        KeyCode::Char('@') => begin_post(state, "@"),
        KeyCode::Char('?') => state.sheet = Some(Sheet::text("Keys", HELP)),
        KeyCode::Char('w') => {
            let warnings = state.snapshot.team.warnings.join("\n\n");
            let text = format!("{warnings}\n\n`collab doctor` checks the whole tree.");
            state.sheet = Some(Sheet::text("Warnings", text.trim_start()));
        }
        KeyCode::Esc | KeyCode::Char('q') if state.sheet.is_some() => state.sheet = None,
        _ if state.sheet.is_some() => {}
        KeyCode::Char('q') => state.quit = true,
        KeyCode::Esc => {
            state.zoomed = false;
            state.filter = String::new();
            state.chat.scroll(&state.snapshot, isize::MAX);
        }
        KeyCode::Tab | KeyCode::Right => state.pane = pane(state.pane as usize + 1),
        KeyCode::BackTab | KeyCode::Left => state.pane = pane(state.pane as usize + 3),
        KeyCode::Char(digit @ '1'..='4') => state.pane = pane(digit as usize - '1' as usize),
        KeyCode::Char('z') => state.zoomed = !state.zoomed,
        KeyCode::Char('/') => {
            let label = "filter the board".to_owned();
            let field = Field::new(&state.filter);
            state.prompt = Some(Prompt { verb: None, id: String::new(), label, field });
            state.pane = Pane::Board;
        }
        KeyCode::Enter => open(state),
        _ => {}
    }
}

fn step(state: &mut State, by: isize) {
    let snapshot = &state.snapshot;
    match (&mut state.sheet, state.pane) {
        (Some(sheet), _) => sheet.top = sheet.top.saturating_add_signed(by),
        (None, Pane::Needs) => state.needs.step(by, snapshot.team.needs.len()),
        (None, Pane::Team) => state.team.step(by, snapshot.team.agents.len()),
        (None, Pane::Board) => state.board.step(by, snapshot.board.matching(&state.filter).len()),
        (None, Pane::Chat) => state.chat.scroll(snapshot, by),
    }
}

fn open(state: &mut State) {
    match (state.subject(), state.pane) {
        (Some(subject), _) => {
            state.sheet = Some(Sheet::of(subject, &state.context, &state.snapshot))
        }
        (None, Pane::Team) => {
            let agent = state.snapshot.team.agents.get(state.team.at);
            begin_post(state, &agent.map(|agent| format!("@{} ", agent.id)).unwrap_or_default());
        }
        (None, Pane::Chat) => begin_post(state, ""),
        (None, _) => {}
    }
}

fn begin_post(state: &mut State, start: &str) {
    let id = state.snapshot.team.room.clone();
    let field = Field::new(&(std::mem::take(&mut state.draft) + start));
    state.prompt =
        Some(Prompt { verb: Some(Verb::Post), label: format!("post in #{id}"), id, field });
}

fn type_in(state: &mut State, key: KeyEvent) {
    let names = state.completions();
    let Some(mut prompt) = state.prompt.take() else { return };
    let field = &mut prompt.field;
    match (key.code, names.get(field.choice % names.len().max(1))) {
        (KeyCode::Tab | KeyCode::Enter, Some(name)) => field.complete(name),
        (KeyCode::Down, Some(_)) => field.choice += 1,
        (KeyCode::Up, Some(_)) => field.choice += names.len() - 1,
        (KeyCode::Esc, _) => {
            match prompt.verb {
                Some(Verb::Post) => state.draft = field.text(),
                None => state.filter.clear(),
                Some(_) => {}
            }
            return;
        }
        (KeyCode::Enter, _) if !key.modifiers.contains(KeyModifiers::ALT) => {
            if submit(state, &prompt) {
                return;
            }
        }
        _ => field.edit(key),
    }
    state.prompt = Some(prompt);
}

/// Acts, and says whether it was done. After a refusal the prompt stays, and the text with it.
fn submit(state: &mut State, prompt: &Prompt) -> bool {
    let Some(verb) = prompt.verb else { return true };
    let typed = prompt.field.text();
    let elsewhere = typed.strip_prefix('#').and_then(|rest| rest.split_once(char::is_whitespace));
    // `#12 is fixed` and `# Plan` name no room.
    let is_room = |name: &str| verb == Verb::Post && name.starts_with(char::is_alphabetic);
    let (id, text) = elsewhere.filter(|(name, _)| is_room(name)).unwrap_or((&prompt.id, &typed));
    let outcome = Action { verb, id: id.to_owned(), text: text.to_owned() }.perform(&state.context);
    let done = outcome.is_ok();
    match verb {
        Verb::Post if done => state.chat.scroll(&state.snapshot, isize::MAX),
        Verb::Post | Verb::Comment => {}
        _ => state.sheet = state.sheet.take().filter(|_| !done),
    }
    state.outcome = Some(outcome.map_err(|error| match error.hint {
        Some(hint) => format!("{} ({hint})", error.message),
        None => error.message,
    }));
    done
}
