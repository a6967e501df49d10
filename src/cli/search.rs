//! `collab search`

use super::{App, app::current_folder, arguments::text};
use crate::{
    format::text::line,
    model::{Code, Result, stem},
    ops::{
        personal,
        search::{self, Hit},
    },
};

/// Search memory, the archive, tasks, rooms, your mail and your personal notes
#[derive(clap::Args)]
#[command(after_help = "Example: collab search token expiry")]
pub(super) struct Args {
    /// What to find, in any language and letter case
    #[arg(required_unless_present = "tag", value_parser = text)]
    words: Vec<String>,
    /// Only topics with this tag, and tasks with this label
    #[arg(long, value_name = "T")]
    tag: Option<String>,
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
        let folder = current_folder()?;
        let context = match app.context() {
            Err(error) if error.code == Code::NoTree && app.named_root().is_none() => {
                app.adopt(&personal::existing(&folder)?.ok_or(error)?).clone()
            }
            context => context?,
        };
        let words = self.words.join(" ");
        let hits = search::with_personal(&context, &folder, &words, self.tag.as_deref(), None)?;
        app.out.list(&hits, "Nothing matches.", row);
        Ok(())
    }
}
