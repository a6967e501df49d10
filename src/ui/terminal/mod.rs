//! The terminal view: taking the terminal over, the loop, and giving it back.

mod chat;
mod field;
mod keys;
mod lists;
mod paint;
mod panes;
mod prompt;
mod rows;
mod screen;
mod sheet;
mod state;
#[cfg(test)]
mod tests;
mod waiting;

use std::{
    io::{self, Write},
    mem::ManuallyDrop,
    sync::{Arc, mpsc::RecvTimeoutError},
    thread,
};

use ratatui::{
    Terminal,
    backend::CrosstermBackend,
    crossterm::{
        cursor::Show,
        event::{self, DisableBracketedPaste, EnableBracketedPaste},
        execute,
        terminal::{EnterAlternateScreen, LeaveAlternateScreen, disable_raw_mode, enable_raw_mode},
    },
};
use state::State;

use super::{
    Node,
    live::{Event, Live},
};
use crate::model::{Error, Result};

/// The terminal is the view's for as long as this is kept.
struct FullScreen;

impl FullScreen {
    fn begin() -> io::Result<Self> {
        enable_raw_mode()?;
        let full_screen = Self;
        let report = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |panic| {
            restore_terminal();
            report(panic);
        }));
        execute!(io::stdout(), EnterAlternateScreen)?;
        // Without it pasted text would be taken for keys. Older Windows consoles lack it.
        let _ = execute!(io::stdout(), EnableBracketedPaste);
        Ok(full_screen)
    }
}

impl Drop for FullScreen {
    fn drop(&mut self) {
        restore_terminal();
    }
}

fn restore_terminal() {
    let _ = disable_raw_mode();
    let _ = execute!(io::stdout(), DisableBracketedPaste);
    let _ = execute!(io::stdout(), LeaveAlternateScreen, Show);
}

/// Shows the view until the human quits or it is stopped.
pub(crate) fn run(live: &Live, node: Node) -> Result<()> {
    show(live, node).map_err(|error| {
        Error::io("use the terminal", &error).with_hint("--plain prints lines instead")
    })
}

fn show(live: &Live, node: Node) -> io::Result<()> {
    let _full_screen = FullScreen::begin()?;
    // Dropped after a hang-up, it would panic on finding that it cannot complain to stderr.
    let mut terminal = ManuallyDrop::new(Terminal::new(CrosstermBackend::new(io::stdout()))?);
    let sender = live.sender.clone();
    thread::spawn(move || {
        while event::read().is_ok_and(|input| sender.send(Event::Input(input)).is_ok()) {}
        sender.send(Event::Stop).is_ok()
    });
    let mut state = State::new(live.context.clone(), Arc::clone(&live.first), node);
    state.note_visit();
    while !state.quit {
        state.advance();
        terminal.draw(|frame| screen::draw(frame, &mut state))?;
        let first = match live.events.recv_timeout(state.patience()) {
            Ok(event) => event,
            Err(RecvTimeoutError::Timeout) => continue,
            Err(RecvTimeoutError::Disconnected) => Event::Stop,
        };
        let mut ring = false;
        for event in [first].into_iter().chain(live.events.try_iter()) {
            match event {
                Event::Changed(snapshot) => ring |= state.update(snapshot),
                Event::Input(input) if !state.quit => keys::handle(&mut state, input),
                Event::Input(_) | Event::Stop => state.quit = true,
            }
        }
        if ring {
            io::stdout().write_all(b"\x07")?;
        }
    }
    Ok(())
}
