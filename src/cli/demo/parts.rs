//! The demo's scripted agents and its check. Between them they make a failed check, a requested
//! change and a conflict.

use std::{fs, io, thread, time::Duration};

use super::failed;
use crate::{
    cli::{App, app::variable},
    model::{Result, Verdict},
    ops::{review, task},
};

/// Two tasks add a line at its end at once.
pub(super) const NEWS: &str = "NEWS.md";
const PRICES: &str = "prices.txt";
const SIGN: &str = "sign.txt";
const THINKING: Duration = Duration::from_millis(700);

#[derive(Clone, Copy, clap::ValueEnum)]
pub(in crate::cli) enum Part {
    Agent,
    Check,
}

fn read(file: &str) -> String {
    fs::read_to_string(file).unwrap_or_default()
}

fn price(line: &str) -> Option<u32> {
    line.split_once(": ")?.1.parse().ok()
}

impl Part {
    pub fn play(self, app: &App) -> Result<()> {
        if matches!(self, Self::Check) {
            if let Some(line) = read(PRICES).lines().find(|line| price(line).is_none()) {
                app.out.text(&format!("{PRICES}: '{line}' has no number"));
                app.exit_with(1);
            }
            return Ok(());
        }
        let context = app.context()?;
        let id = variable("COLLAB_TASK").unwrap_or_default();
        let title = task::show(&context, &id)?.item.title;
        thread::sleep(THINKING);
        if variable("COLLAB_JOB").as_deref() != Some("review") {
            if merge_news(&title).map_err(failed)? {
                app.out.text("Kept both lines of NEWS.md.");
            }
            app.out.text(work(&title).map_err(failed)?);
            return Ok(());
        }
        let mut verdict = review::Submit::new(id, Verdict::Approved);
        if title.contains("sign") && !read(SIGN).contains("Open") {
            verdict.verdict = Verdict::ChangesRequested;
            verdict.blocking.push(format!("{SIGN}:1 say when the shop is open"));
            app.out.text("The sign does not say when the shop is open.");
        }
        review::submit(&context, &verdict).map(drop)
    }
}

/// Sees that the news has this task's line and no conflict markers. Says whether it had any.
fn merge_news(title: &str) -> io::Result<bool> {
    let news = read(NEWS);
    let is_marker = |line: &&str| line.starts_with(['<', '=', '>', '|']);
    let mut kept: String =
        news.lines().filter(|line| !is_marker(line)).map(|line| format!("{line}\n")).collect();
    if !kept.contains(title) {
        kept += &format!("- {title}\n");
    }
    fs::write(NEWS, kept)?;
    Ok(news.lines().any(|line| is_marker(&line)))
}

/// Does the next thing that the task needs, and says what that was.
fn work(title: &str) -> io::Result<&'static str> {
    let (file, text, words) = if title.contains("prices") && read(PRICES).is_empty() {
        (PRICES, "tea: three\nbread: 2\n".to_owned(), "Listed the prices.")
    } else if title.contains("prices") {
        (PRICES, "tea: 3\nbread: 2\n".to_owned(), "The price of tea is a number.")
    } else if title.contains("sign") && read(SIGN).is_empty() {
        (SIGN, "The corner shop\n".to_owned(), "Wrote the sign.")
    } else if title.contains("sign") {
        (SIGN, "The corner shop\nOpen from 8 to 6\n".to_owned(), "The sign has the opening hours.")
    } else {
        let total: u32 = read(PRICES).lines().filter_map(price).sum();
        (
            "receipt.txt",
            format!("{}total: {total}\n", read(SIGN)),
            "Added up the prices that had landed.",
        )
    };
    fs::write(file, text)?;
    Ok(words)
}
