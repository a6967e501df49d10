//! What each key does.

use ratatui::crossterm::event::{Event, KeyCode, KeyEvent, KeyEventKind, KeyModifiers};

use super::{
    prompt::{Prompt, Purpose},
    sheet::{Sheet, Source},
    state::{Pane, State, Subject, with_hint},
    waiting::SlowAction,
};
use crate::{
    model::Result,
    ops::check::Control,
    ui::{
        form::{FINDINGS, Form},
        verb::{Noun, Verb},
    },
};

const HELP: &str = "\
# Moving
Tab, 1 to 4     go to a pane
↑ ↓ j k         move; also PgUp, PgDn, Home and End
Enter           open what is under the cursor; on an agent, write to it
R, M, C         list the rooms, SHARD and memory, the conflicts
T, D            show the team's run; the digest of what happened while you were away
N               show the node, its devices, and the files that are not synced
l               on an agent, follow its turn
f, /            search everything; filter the board
z, w            fill the screen with this pane; read the warnings
Esc             go back
q, Ctrl-C       quit

# Acting
n, i            write a new task; write mail
p, @            post; Tab completes @name, and #room at the start
c, r            confirm or return a task in REVIEW
[, ], l         in an opened task, choose a line of its changes; write a note on it for Return
L, A, X         land an approved task; see and accept what has landed; stop the check of either
e, a, !, m      edit, assign, reprioritise, comment on a task
u, x, o         unblock, cancel, reopen a task
v               mark a task, to do those to several at once
a, d            answer or dismiss a question, urgent mail or a mention
x               clear a stale claim
1, 2, 3, e      in a conflict: keep this text, take the other, leave the file, write anew

# In a form
Nothing happens until you press Enter. Tab goes to the next field, ← and → choose, and Ctrl-J starts a new line.
Esc keeps what you typed for the next time, and Ctrl-X throws it away.";

pub(super) fn handle(state: &mut State, input: Event) {
    match input {
        Event::Key(key) if key.kind != KeyEventKind::Release => {
            state.outcome = None;
            let is_control = key.modifiers.contains(KeyModifiers::CONTROL);
            if (key.code, key.modifiers) == (KeyCode::Char('c'), KeyModifiers::CONTROL) {
                state.quit = true;
            } else if state.note_visit() {
                // The key was meant for what the digest now covers.
            } else if state.prompt.is_some() {
                type_in(state, key);
            } else if (!is_control || key.code == KeyCode::Char('@'))
                && let Err(error) = browse(state, key.code)
            {
                state.outcome = Some(Err(with_hint(error)));
            }
        }
        Event::Paste(text) if state.prompt.is_some() => insert(state, &text),
        Event::Paste(text) => {
            state.outcome = begin_post(state, &text).err().map(|error| Err(with_hint(error)))
        }
        _ => {}
    }
    let Some(prompt) = &state.prompt else { return };
    if prompt.purpose == Purpose::Filter {
        state.filter = prompt.text();
        state.board.at = 0;
    } else if let Some(name) = prompt.draft_name() {
        state.keep_draft(name, prompt.draft());
    }
}

fn browse(state: &mut State, code: KeyCode) -> Result<()> {
    if let Some(verb) = state.offers().into_iter().find(|verb| code == KeyCode::Char(verb.key())) {
        let ids = if state.acts_on_marked() {
            state.marked.iter().cloned().collect()
        } else {
            state.subject().map(|subject| subject.id).into_iter().collect()
        };
        return begin(state, verb, ids);
    }
    match code {
        KeyCode::Up | KeyCode::Char('k') => step(state, -1),
        KeyCode::Down | KeyCode::Char('j') => step(state, 1),
        KeyCode::PageUp => step(state, -state.page),
        KeyCode::PageDown | KeyCode::Char(' ') => step(state, state.page),
        KeyCode::Home | KeyCode::Char('g') => step(state, -isize::MAX),
        KeyCode::End | KeyCode::Char('G') => step(state, isize::MAX),
        KeyCode::Char('p') => begin_post(state, "")?,
        KeyCode::Char('@') => begin_post(state, "@")?,
        KeyCode::Char('n') => begin(state, Verb::Create, Vec::new())?,
        KeyCode::Char('i') => {
            let agent = state.snapshot.team.agents.get(state.team.at);
            begin(
                state,
                Verb::Mail,
                agent.map(|agent| agent.id.to_string()).into_iter().collect(),
            )?;
        }
        KeyCode::Char('f') => state.prompt = Some(Prompt::line(Purpose::Search, "search", "")),
        KeyCode::Char('R') => show_only(state, Source::Rooms),
        KeyCode::Char('M') => show_only(state, Source::Memory),
        KeyCode::Char('C') => show_only(state, Source::Conflicts),
        KeyCode::Char('T') => show_only(state, Source::Run),
        KeyCode::Char('N') => show_only(state, Source::Devices),
        KeyCode::Char('D') => show_only(state, Source::Digest),
        KeyCode::Char('A') => {
            show_only(state, Source::Subject(Subject::new(Noun::Landed, "", "What has landed")))
        }
        KeyCode::Char('X') => state.slow_action.iter().for_each(SlowAction::stop),
        KeyCode::Char(key @ ('[' | ']' | 'l'))
            if state.sheets.last().is_some_and(Sheet::takes_notes) =>
        {
            browse_lines(state, key)?;
        }
        KeyCode::Char('?') => state.sheets.push(Sheet::text("Keys", HELP)),
        KeyCode::Char('w') => {
            let warnings = state.snapshot.team.warnings.join("\n\n");
            let text = format!("{warnings}\n\n`collab doctor` checks the whole tree.");
            state.sheets.push(Sheet::text("Warnings", text.trim_start()));
        }
        KeyCode::Enter => open(state)?,
        KeyCode::Esc | KeyCode::Char('q') if !state.sheets.is_empty() => drop(state.sheets.pop()),
        _ if state.sheets.is_empty() => browse_panes(state, code),
        _ => {}
    }
    Ok(())
}

fn show_only(state: &mut State, source: Source) {
    state.sheets.clear();
    state.open(source);
}

/// Chooses a line of the diff in sight, and for `l` starts a note on it in the form of Return.
fn browse_lines(state: &mut State, key: char) -> Result<()> {
    let Some(sheet) = state.sheets.last_mut() else { return Ok(()) };
    match key {
        '[' => sheet.step_line(-1),
        ']' => sheet.step_line(1),
        _ => {
            sheet.step_line(0);
            let place = sheet.chosen_place().unwrap_or_default().to_owned();
            let ids = sheet.subject().map(|task| task.id.clone()).into_iter().collect();
            begin(state, Verb::Return, ids)?;
            if let Some(prompt) = &mut state.prompt {
                prompt.start_line(FINDINGS, &format!("{place} "));
            }
            state.outcome = Some(Ok("Esc keeps this note, so that you can add more.".to_owned()));
        }
    }
    Ok(())
}

/// The keys that apply only while the panes are in sight.
fn browse_panes(state: &mut State, code: KeyCode) {
    let pane = |number: usize| Pane::ALL.into_iter().cycle().nth(number).unwrap_or(Pane::Needs);
    match code {
        KeyCode::Char('q') => state.quit = true,
        KeyCode::Esc => {
            state.zoomed = false;
            state.filter.clear();
            state.marked.clear();
            state.chat.scroll(&state.snapshot, isize::MAX);
        }
        KeyCode::Tab | KeyCode::Right => state.pane = pane(state.pane as usize + 1),
        KeyCode::BackTab | KeyCode::Left => state.pane = pane(state.pane as usize + 3),
        KeyCode::Char(digit @ '1'..='4') => state.pane = pane(digit as usize - '1' as usize),
        KeyCode::Char('z') => state.zoomed = !state.zoomed,
        KeyCode::Char('v') if state.pane == Pane::Board => {
            let Some(task) = state.subject() else { return };
            if !state.marked.remove(&task.id) {
                state.marked.insert(task.id);
            }
            step(state, 1);
        }
        KeyCode::Char('l') if state.pane == Pane::Team => {
            if let Some(agent) = state.snapshot.team.agents.get(state.team.at) {
                state.open(Source::Subject(Subject::of_agent(&agent.id)));
            }
        }
        KeyCode::Char('/') => {
            state.prompt = Some(Prompt::line(Purpose::Filter, "filter the board", &state.filter));
            state.pane = Pane::Board;
        }
        _ => {}
    }
}

fn step(state: &mut State, by: isize) {
    let snapshot = &state.snapshot;
    match (state.sheets.last_mut(), state.pane) {
        (Some(sheet), _) => sheet.step(by),
        (None, Pane::Needs) => state.needs.step(by, snapshot.team.needs.len()),
        (None, Pane::Team) => state.team.step(by, snapshot.team.agents.len()),
        (None, Pane::Board) => state.board.step(by, snapshot.board.matching(&state.filter).len()),
        (None, Pane::Chat) => state.chat.scroll(snapshot, by),
    }
}

fn open(state: &mut State) -> Result<()> {
    if let Some(sheet) = state.sheets.last() {
        let chosen = sheet.open_chosen(&state.context, &state.snapshot);
        state.sheets.extend(chosen);
        return Ok(());
    }
    match (state.subject(), state.pane) {
        (Some(subject), _) => state.open(Source::Subject(subject)),
        (None, Pane::Team) => {
            let agent = state.snapshot.team.agents.get(state.team.at);
            begin_post(state, &agent.map(|agent| format!("@{} ", agent.id)).unwrap_or_default())?;
        }
        (None, Pane::Chat) => begin_post(state, "")?,
        (None, _) => {}
    }
    Ok(())
}

/// Opens the form of `verb`, with what was typed in it before.
fn begin(state: &mut State, verb: Verb, ids: Vec<String>) -> Result<()> {
    let shown = state.sheets.last().and_then(Sheet::commit);
    let form = Form::of(&state.context.with_own_warnings(), &state.snapshot, verb, &ids, shown)?;
    let name = verb.name().to_lowercase();
    let label = match verb {
        Verb::Post => format!("post in #{}", form.title),
        _ if form.title.is_empty() || verb == Verb::Mail => name,
        _ => format!("{name}: {}", form.title),
    };
    let mut prompt = Prompt::new(Purpose::Act(verb), ids, label, form);
    if let Some(draft) = prompt.draft_name().and_then(|name| state.drafts.get(&name)) {
        prompt.restore(draft);
    }
    state.prompt = Some(prompt);
    Ok(())
}

fn begin_post(state: &mut State, start: &str) -> Result<()> {
    let open = state.sheets.last().and_then(Sheet::room);
    let room = open.unwrap_or(&state.snapshot.team.room).to_owned();
    begin(state, Verb::Post, vec![room])?;
    insert(state, start);
    Ok(())
}

fn insert(state: &mut State, text: &str) {
    if let Some(input) = state.prompt.as_mut().and_then(Prompt::input_mut) {
        input.insert(text);
    }
}

fn type_in(state: &mut State, key: KeyEvent) {
    let names = state.completions();
    let Some(mut prompt) = state.prompt.take() else { return };
    let completing = prompt
        .input_mut()
        .and_then(|input| Some((names.get(input.choice % names.len().max(1))?, input)));
    let is_over = match (key.code, completing) {
        (KeyCode::Tab | KeyCode::Enter, Some((name, input))) => {
            input.complete(name);
            false
        }
        (KeyCode::Down, Some((_, input))) => {
            input.choice += 1;
            false
        }
        (KeyCode::Up, Some((_, input))) => {
            input.choice += names.len() - 1;
            false
        }
        (KeyCode::Esc, _) => {
            if prompt.purpose == Purpose::Filter {
                state.filter.clear();
            }
            // Its draft stays.
            return;
        }
        (KeyCode::Char('x'), _) if key.modifiers == KeyModifiers::CONTROL => true,
        (KeyCode::Enter, _) if !key.modifiers.contains(KeyModifiers::ALT) => submit(state, &prompt),
        _ => {
            prompt.edit(key);
            false
        }
    };
    if !is_over {
        state.prompt = Some(prompt);
    } else if let Some(name) = prompt.draft_name() {
        state.keep_draft(name, None);
    }
}

/// Acts, and says whether it was done. After a refusal the prompt stays, and the text with it.
fn submit(state: &mut State, prompt: &Prompt) -> bool {
    let verb = match prompt.purpose {
        Purpose::Act(verb) => verb,
        Purpose::Filter => return true,
        Purpose::Search => {
            show_only(state, Source::Search(prompt.text()));
            return true;
        }
    };
    let mut action = prompt.action(verb);
    let typed = prompt.text();
    // `#12 is fixed` and `# Plan` name no room.
    if verb == Verb::Post
        && let Some((room, text)) =
            typed.strip_prefix('#').and_then(|rest| rest.split_once(char::is_whitespace))
        && room.starts_with(char::is_alphabetic)
    {
        action.ids = vec![room.to_owned()];
        action.text = text.to_owned();
    }
    if verb.is_slow() {
        if let Some(other) = &state.slow_action {
            state.outcome = Some(Err(format!("{} is still under way", other.verb.name())));
            return false;
        }
        state.slow_action = Some(SlowAction::start(action, state.context.clone(), state.node));
        state.sheets.pop();
        return true;
    }
    let outcome = action.perform(&state.context, &Control::default());
    let is_done = outcome.is_ok();
    state.outcome = Some(outcome.map_err(with_hint));
    if is_done {
        if state.acts_on_marked() {
            state.marked.clear();
        }
        match verb {
            Verb::Post => state.chat.scroll(&state.snapshot, isize::MAX),
            // These settle what is open, so there is no more to see of it.
            Verb::Confirm
            | Verb::Return
            | Verb::Answer
            | Verb::Dismiss
            | Verb::Clear
            | Verb::Keep
            | Verb::Swap
            | Verb::Rewrite
            | Verb::Leave => drop(state.sheets.pop()),
            _ => {}
        }
    }
    is_done
}
