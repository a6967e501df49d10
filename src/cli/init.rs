//! `collab init`

use super::App;
use crate::{
    model::{Lang, Result},
    ops::tree,
};

/// Make an empty .shared/ tree, or whatever an existing one lacks
#[derive(clap::Args)]
#[command(after_help = "Example: collab init --project Shop")]
pub(super) struct Args {
    /// The project's name [default: the folder's]
    #[arg(long, value_name = "NAME")]
    project: Option<String>,
    /// The language of headings: en or zh
    #[arg(long, default_value_t)]
    lang: Lang,
    /// Let git track the tree, except .local/ and peers.yaml
    #[arg(long)]
    track: bool,
    /// Copy DECISIONS.md and STRATEGY_INVENTORY.md into memory/
    #[arg(long)]
    migrate: bool,
}

impl Args {
    pub(super) fn run(self, app: &App) -> Result<()> {
        let Self { project, lang, track, migrate } = self;
        let made = tree::init(&app.root_to_make()?, &tree::Init { project, lang, track, migrate })?;
        let root = app.adopt(&made.context).root().to_string_lossy();
        let answer = serde_json::json!({ "root": root, "project": made.context.manifest().project, "created": made.created });
        app.out.one(&answer, |_| match made.created.as_slice() {
            [] => format!("{root} is complete; nothing was changed."),
            created => {
                format!("Made {} in {root}.\nAdd agents with `collab setup`.", created.join(", "))
            }
        });
        Ok(())
    }
}
