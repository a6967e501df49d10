//! Shows what a node reports, on stderr.

use std::{
    io::{self, IsTerminal, Write},
    time::{Duration, Instant},
};

use indicatif::{HumanBytes, ProgressBar, ProgressStyle};

use crate::{
    format::text::line,
    node::{Log, Note},
};

/// Where a bar cannot be drawn, progress is a line this often.
const PROGRESS_PAUSE: Duration = Duration::from_secs(2);

/// Progress, as a bar on a terminal and as occasional lines elsewhere.
#[derive(Default)]
struct Printer {
    is_timed: bool,
    bar: Option<ProgressBar>,
    last_progress: Option<Instant>,
}

/// With `is_timed`, each line begins with the time.
pub(in crate::cli) fn to_stderr(is_timed: bool) -> Log {
    let mut printer = Printer { is_timed, ..Printer::default() };
    Box::new(move |note| match note {
        Note::Info(message) => printer.print(&message),
        Note::Problem(error) => {
            let hint = error.hint.map(|hint| format!("; {hint}")).unwrap_or_default();
            printer.print(&format!("warning: {}{hint}", error.message));
        }
        Note::Receiving { done, total } => {
            let text = format!("received {} of {}", HumanBytes(done), HumanBytes(total));
            printer.progress(done, total, text);
        }
        Note::Writing { done, total } => {
            printer.progress(done, total, format!("wrote {done} of {total} files"));
        }
    })
}

impl Printer {
    fn print(&mut self, message: &str) {
        if let Some(bar) = self.bar.take() {
            bar.finish_and_clear();
        }
        let time =
            self.is_timed.then(|| chrono::Local::now().format("%Y-%m-%d %H:%M:%S ").to_string());
        let _ = writeln!(io::stderr(), "{}{}", time.unwrap_or_default(), line(message, 2000));
    }

    fn progress(&mut self, done: u64, total: u64, text: String) {
        if done >= total {
            self.last_progress = None;
            self.print(&text);
        } else if io::stderr().is_terminal() {
            let bar = self.bar.get_or_insert_with(|| {
                let style = ProgressStyle::with_template("{bar:30} {msg}");
                ProgressBar::new(total).with_style(style.unwrap_or(ProgressStyle::default_bar()))
            });
            bar.set_length(total);
            bar.set_position(done);
            bar.set_message(text);
        } else if self.last_progress.is_none_or(|last| last.elapsed() > PROGRESS_PAUSE) {
            self.last_progress = Some(Instant::now());
            self.print(&text);
        }
    }
}
