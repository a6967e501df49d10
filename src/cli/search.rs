//! `collab search`

use super::{App, arguments::text};
use crate::{
    format::text::line,
    model::{Result, stem},
    ops::search::{self, Hit},
};

/// Search memory, the archive, tasks, rooms and your mail
#[derive(clap::Args)]
#[command(after_help = "Example: collab search token expiry")]
pub(super) struct Args {
    /// What to find, in any language and letter case
    #[arg(required = true, value_parser = text)]
    words: Vec<String>,
}

/// One cell, since padding between columns of such uneven width would only cost tokens.
fn row(hit: &Hit) -> [String; 1] {
    let Hit { path, title, snippet, .. } = hit;
    let telling = title != stem(path) && !snippet.contains(title);
    let title = if telling { format!("{}: ", line(title, 80)) } else { String::new() };
    [format!("{path}:{}  {title}{snippet}", hit.line)]
}

impl Args {
    pub(super) fn run(self, app: &App) -> Result<()> {
        let hits = search::search(&app.context()?, &self.words.join(" "), None)?;
        app.out.list(&hits, "Nothing matches.", row);
        Ok(())
    }
}
