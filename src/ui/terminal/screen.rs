//! Dividing the screen, and the header, frames and prompt around the panes.

use ratatui::{
    Frame,
    layout::{
        Constraint::{Fill, Length},
        Layout, Rect,
    },
    style::{Color, Style, Stylize},
    text::{Line, Span},
    widgets::{Block, BorderType, Padding, Paragraph},
};

use super::{
    paint::{ACCENT, MUTED, fit, hang, muted, plain, spread, wrap},
    panes::{self, Space},
    prompt::{Prompt, Purpose},
    sheet::Sheet,
    state::{Pane, State},
};
use crate::ui::{form::Shape, snapshot::Team, verb::Verb};

/// From this width the conversation stands beside the lists, not below them.
const WIDE: u16 = 110;
/// Below this height only one pane is shown.
const LOW: u16 = 17;

pub(super) fn draw(frame: &mut Frame, state: &mut State) {
    let width = usize::from(frame.area().width);
    let head = header(&state.snapshot.team, width);
    let foot = footer(state, width);
    let most = usize::from(frame.area().height) * 2 / 3;
    let form =
        state.prompt.as_ref().map(|prompt| form_rows(prompt, width.saturating_sub(4), most.max(1)));
    let typing = form.as_ref().map_or(0, |form| rows(form.rows.len() + 2));
    let heights = [Length(rows(head.len())), Fill(1), Length(typing), Length(rows(foot.len()))];
    let [top, middle, entry, bottom] = Layout::vertical(heights).areas(frame.area());
    frame.render_widget(Paragraph::new(head), top);
    frame.render_widget(Paragraph::new(foot), bottom);
    if !state.sheets.is_empty() {
        sheet(frame, state, middle);
    } else {
        for (which, area) in arrange(state, middle) {
            pane(frame, state, which, area);
        }
    }
    if let (Some(prompt), Some(form)) = (&state.prompt, form) {
        draw_form(frame, &prompt.label, form, entry);
    }
}

fn rows(count: usize) -> u16 {
    count.try_into().unwrap_or(u16::MAX)
}

fn arrange(state: &State, area: Rect) -> Vec<(Pane, Rect)> {
    if state.zoomed || area.height < LOW {
        return vec![(state.pane, area)];
    }
    let team = &state.snapshot.team;
    let boxed = |items: usize, most: u16| Length(rows(items.max(1) + 2).min(most.max(3)));
    let needs = if team.needs.is_empty() { team.steps.len() } else { team.needs.len() };
    let areas = if area.width >= WIDE {
        let [left, chat] = Layout::horizontal([Fill(1), Fill(1)]).areas(area);
        let agents = team.agents.len();
        let most = area.height * 2 / 5;
        let agents = if rows(agents * 2 + 2) <= most { agents * 2 } else { agents };
        let heights = [boxed(needs, area.height / 4), boxed(agents, most), Fill(1)];
        let [needs, team, board] = Layout::vertical(heights).areas(left);
        [needs, team, board, chat]
    } else {
        // Space is short, so the pane with the keys gets more of it.
        let posting =
            state.prompt.as_ref().is_some_and(|prompt| prompt.purpose == Purpose::Act(Verb::Post));
        let large = if posting { Pane::Chat } else { state.pane };
        let share = |pane, usual, more| if large == pane { more } else { usual };
        let needs = boxed(needs, area.height / share(Pane::Needs, 6, 3));
        let team = boxed(team.agents.len(), area.height / share(Pane::Team, 4, 2));
        let heights = [needs, team, Fill(share(Pane::Board, 2, 5)), Fill(share(Pane::Chat, 2, 5))];
        Layout::vertical(heights).areas(area)
    };
    Pane::ALL.into_iter().zip(areas).collect()
}

fn header(team: &Team, width: usize) -> Vec<Line<'static>> {
    let mut title = vec![plain(format!(" {} ", team.project)).bold().fg(ACCENT).reversed()];
    title.extend(team.demo.then(|| " DEMO: a scripted team ".yellow().reversed()));
    title.extend(team.focus.iter().map(|focus| plain(format!(" {focus}"))));
    let mut rows = vec![fit(&title, width).into()];
    if let Some(rights) = &team.rights {
        rows.push(fit(&[plain(format!(" {rights}")).yellow()], width).into());
    }
    if let Some(first) = team.warnings.first() {
        let all = format!("w shows all {} ", team.warnings.len()).yellow();
        rows.push(spread(&[plain(format!(" warning: {first}")).yellow()], &[all], width));
    }
    rows
}

fn footer(state: &State, width: usize) -> Vec<Line<'static>> {
    let outcome = state.outcome.iter().flat_map(|outcome| {
        let (Ok(text) | Err(text)) = outcome;
        let colour = if outcome.is_ok() { Color::Green } else { Color::Red };
        wrap(&[plain(format!(" {text}")).fg(colour)], width)
    });
    let under_way = state.slow_action.iter().map(|action| {
        let words =
            format!(" {} is under way, and may run the check. X stops it.", action.verb.name());
        Line::from(fit(&[words.yellow()], width))
    });
    outcome.take(4).chain(under_way).chain([keys(state, width)]).collect()
}

/// The keys that apply just now.
fn keys(state: &State, width: usize) -> Line<'static> {
    let hint =
        |key: &str, what: &str| [plain(format!(" {key}")).bold(), muted(format!(" {what} "))];
    let names = state.completions();
    let mut hints = Vec::new();
    match &state.prompt {
        Some(prompt) if !names.is_empty() => {
            hints.extend(hint("Tab", "completes"));
            let chosen = prompt.input().map_or(0, |input| input.choice) % names.len();
            for (at, name) in names.iter().enumerate().skip(chosen.saturating_sub(2)) {
                let name = plain(format!(" {name} ")).fg(ACCENT);
                hints.push(if at == chosen { name.reversed() } else { name });
            }
        }
        Some(prompt) => {
            let what = match prompt.purpose {
                Purpose::Act(verb) => verb.explanation(),
                Purpose::Filter => "keeps the filter",
                Purpose::Search => "searches",
            };
            hints.extend(hint("Enter", what));
            if prompt.inputs.len() > 1 {
                hints.extend(hint("Tab", "next field"));
            }
            hints.extend(hint("Esc", "goes back"));
        }
        None => {
            if state.sheets.last().is_some_and(Sheet::takes_notes) {
                hints.extend([hint("[ ]", "line"), hint("l", "note")].concat());
            }
            for verb in state.offers() {
                hints.extend(hint(&verb.key().to_string(), &verb.name().to_lowercase()));
            }
            if let Some(sheet) = state.sheets.last() {
                if sheet.is_list() {
                    hints.extend(hint("Enter", "open"));
                }
                return spread(&hints, &hint("Esc", "back"), width);
            }
            hints.extend(state.subject().into_iter().flat_map(|_| hint("Enter", "open")));
            if state.pane == Pane::Team {
                hints.extend(hint("l", "follow"));
            }
            hints.extend(
                [hint("n", "new task"), hint("p", "post"), hint("T", "run"), hint("Tab", "pane")]
                    .concat(),
            );
            return spread(&hints, &[hint("?", "keys"), hint("q", "quit")].concat(), width);
        }
    }
    fit(&hints, width).into()
}

fn boxed(title: &str, area: Rect, focused: bool) -> Block<'static> {
    let title = plain(format!(" {title} "));
    let room = title.width().min(usize::from(area.width).saturating_sub(4));
    let title = if focused { title.fg(ACCENT) } else { title.fg(Color::Reset) };
    Block::bordered()
        .border_type(BorderType::Rounded)
        .border_style(Style::new().fg(if focused { ACCENT } else { Color::Indexed(240) }))
        .title(Line::from(fit(&[title.bold()], room)))
}

fn pane(frame: &mut Frame, state: &mut State, pane: Pane, area: Rect) {
    let snapshot = &*state.snapshot;
    let focused = state.pane == pane && state.prompt.is_none();
    let padding = Padding::new(u16::from(pane == Pane::Chat), 1, 0, 0);
    let inner = Block::bordered().padding(padding).inner(area);
    let space = Space { width: inner.width.into(), height: inner.height.into(), focused };
    if focused {
        state.page = (space.height as isize - 1).max(1);
    }
    let team = &snapshot.team;
    let (title, rows, note): (_, _, Span) = match pane {
        Pane::Needs => {
            let note = match team.needs.len() + team.more_needs {
                0 => Span::default(),
                count => format!(" {count} ").yellow().bold(),
            };
            ("1 Needs you", panes::needs(team, &mut state.needs, space), note)
        }
        Pane::Team => {
            let note = muted(format!(" {} ", team.agents.len()));
            ("2 Team", panes::team(team, &mut state.team, space), note)
        }
        Pane::Board => {
            let open = snapshot.board.tasks.partition_point(|task| !task.status.is_final());
            let note = match state.filter.as_str() {
                _ if !state.marked.is_empty() => {
                    format!(" {} marked ", state.marked.len()).yellow()
                }
                "" => muted(format!(" {open} open of {} ", snapshot.board.tasks.len())),
                filter => plain(format!(" /{filter} ")).yellow(),
            };
            (
                "3 Board",
                panes::board(snapshot, &state.filter, &state.marked, &mut state.board, space),
                note,
            )
        }
        Pane::Chat => {
            let mut rows = state.chat.visible(snapshot, space.width, space.height);
            rows.extend(rows.is_empty().then(|| muted("Nobody has said anything yet.").into()));
            let note = match state.chat.unseen(snapshot) {
                None => Span::default(),
                Some(0) => muted(" held: End follows "),
                Some(count) => format!(" ↓ {count} new ").yellow().reversed(),
            };
            ("4 Conversation", rows, note)
        }
    };
    let block = boxed(title, area, focused).title(Line::from(note).right_aligned());
    frame.render_widget(Paragraph::new(rows).block(block.padding(padding)), area);
}

fn sheet(frame: &mut Frame, state: &mut State, area: Rect) {
    let Some(sheet) = state.sheets.last_mut() else { return };
    let mut block = boxed(&sheet.title, area, true).padding(Padding::horizontal(1));
    let inner = block.inner(area);
    let (shown, below) =
        sheet.visible(&state.snapshot.team, inner.width.into(), inner.height.into());
    state.page = (inner.height as isize - 1).max(1);
    if below > 0 {
        block =
            block.title_bottom(Line::from(format!(" ↓ {below} more ").fg(MUTED)).right_aligned());
    }
    frame.render_widget(Paragraph::new(shown).block(block), area);
}

/// A form as it is drawn, and the column and row of the cursor in it.
struct FormRows {
    rows: Vec<Line<'static>>,
    cursor: (usize, usize),
}

/// At most `height` rows of the form, with the cursor's among them.
fn form_rows(prompt: &Prompt, width: usize, height: usize) -> FormRows {
    let fields = &prompt.form.fields;
    let longest = fields.iter().map(|field| field.label.len() + 2).max().unwrap_or(0);
    let labels = if fields.len() > 1 { longest.min(width / 2) } else { 0 };
    let mut rows = Vec::new();
    let mut cursor = (0, 0);
    for (at, (field, input)) in fields.iter().zip(&prompt.inputs).enumerate() {
        let is_focused = at == prompt.at;
        let (mut lines, row, mut column) = input.window(width - labels);
        if field.kind == Shape::Choice {
            let value = input.text();
            lines = vec![format!("‹ {} ›", if value.is_empty() { "nobody" } else { &value })];
            column = 0;
        } else if !is_focused {
            lines = vec![input.text().replace('\n', "↵")];
        }
        if is_focused {
            cursor = (labels + column, rows.len() + row);
        }
        let label = if is_focused { plain(field.label).fg(ACCENT) } else { muted(field.label) };
        rows.extend(hang(
            fit(&[label], labels),
            lines.iter().map(|line| plain(line).into()).collect(),
        ));
    }
    if rows.is_empty() {
        rows.push(muted("Press Enter to go ahead.").into());
    }
    let top = (cursor.1 + 1).saturating_sub(height);
    FormRows {
        rows: rows.into_iter().skip(top).take(height).collect(),
        cursor: (cursor.0, cursor.1 - top),
    }
}

fn draw_form(frame: &mut Frame, label: &str, form: FormRows, area: Rect) {
    let block = boxed(label, area, true).padding(Padding::horizontal(1));
    let inner = block.inner(area);
    let (column, row) = form.cursor;
    frame.render_widget(Paragraph::new(form.rows).block(block), area);
    frame.set_cursor_position((inner.x + rows(column), inner.y + rows(row)));
}
