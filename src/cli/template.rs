//! `collab template`

use super::App;
use crate::{
    agents::template::Template,
    model::{Lang, Result},
};

/// Print the protocol block that teaches an agent to use the tree
#[derive(clap::Args)]
#[command(after_help = "Example: collab template agent --lang zh >> INSTRUCTIONS.md")]
pub(super) struct Args {
    /// claude, codex, gemini, cursor, reasonix, or agent for any other
    name: Template,
    /// en or zh [default: the tree's language]
    #[arg(long)]
    lang: Option<Lang>,
}

impl Args {
    pub(super) fn run(self, app: &App) -> Result<()> {
        let lang =
            self.lang.or_else(|| Some(app.context().ok()?.manifest().lang)).unwrap_or_default();
        let body = self.name.text(lang);
        app.out.one(&serde_json::json!({ "name": self.name, "lang": lang, "body": body }), |_| {
            body.clone()
        });
        Ok(())
    }
}
