//! `collab discover`

use std::path::Path;

use serde::Serialize;

use super::{App, app::current_folder, output::or_dash};
use crate::{
    agents::{
        discover::{Found, found},
        install::{Site, is_installed},
    },
    model::Result,
};

/// List the agent tools on this machine and in this project
#[derive(clap::Args)]
#[command(after_help = "Example: collab discover --json")]
pub(crate) struct Args {}

#[derive(Serialize)]
struct Row {
    tool: &'static str,
    title: &'static str,
    /// Whether `collab install` has wired it up here.
    installed: bool,
    #[serde(flatten)]
    found: Found,
}

impl Args {
    pub(super) fn run(self, app: &App) -> Result<()> {
        let site = Site::project_alone(app.context().ok().as_ref(), &current_folder()?)?;
        let row = |found: Found| Row {
            tool: found.tool.name,
            title: found.tool.title,
            installed: is_installed(&site, found.tool),
            found,
        };
        let rows: Vec<_> = found(&site.project).into_iter().map(row).collect();
        app.out.list(&rows, "No agent tool was found.", |row| {
            [
                row.tool.to_owned(),
                row.title.to_owned(),
                if row.installed { "wired up" } else { "not wired up" }.to_owned(),
                or_dash(row.found.program.as_deref().map(Path::display)),
                row.found.markers.join(" "),
            ]
        });
        let new: Vec<_> = rows
            .iter()
            .filter(|row| !row.installed)
            .map(|row| format!("{}-01", row.tool))
            .collect();
        if !new.is_empty() && !app.out.json {
            app.out
                .note(&format!("To add them to the team: collab setup --agents {}", new.join(",")));
        }
        Ok(())
    }
}
