//! `collab repo`

use std::path::PathBuf;

use serde_json::json;

use super::{
    App,
    app::current_folder,
    install::{describe, steps},
    output::table,
};
use crate::{
    agents::install::{self, Request, Site},
    model::Result,
    ops::{
        Context,
        repository::{self, Join, Listed},
    },
};

/// Let several repositories share one team
#[derive(clap::Subcommand)]
#[command(defer = true)]
pub(super) enum Command {
    /// Join this repository to a team, and wire the team's agent tools up in it. Takes L4
    #[command(
        after_help = "Example: collab repo join ../shop --about 'The REST API' --serves shop"
    )]
    Join {
        /// The project that holds the team's tree [default: this one's team, to change the words]
        team: Option<PathBuf>,
        /// Its name in claims and tasks, the same on every machine [default: its folder's]
        #[arg(long)]
        name: Option<String>,
        /// What it is, in one line
        #[arg(long, value_name = "TEXT")]
        about: Option<String>,
        /// Who or what depends on it, in one line
        #[arg(long, value_name = "TEXT")]
        serves: Option<String>,
    },
    /// List the team's repositories
    #[command(after_help = "Example: collab repo list")]
    List,
}

fn cells(listed: &Listed) -> [String; 3] {
    let name = if listed.here { format!("{} (here)", listed.name) } else { listed.name.clone() };
    let serves =
        if listed.serves.is_empty() { String::new() } else { format!("serves {}", listed.serves) };
    [name, listed.about.clone(), serves]
}

impl Command {
    pub(super) fn run(self, app: &App) -> Result<()> {
        let Self::Join { team, name, about, serves } = self else {
            let empty = "The team has one repository. `collab repo join` in another adds that.";
            let context = app.context()?;
            context.may_read()?;
            app.out.list(&repository::list(&context), empty, cells);
            return Ok(());
        };
        let context = match &team {
            Some(team) => app.adopt(&Context::open(team)?).with_caller(app.caller(None)?),
            None => app.context()?,
        };
        let top = repository::join(&context, &current_folder()?, &Join { name, about, serves })?;
        let context = context.seen_from(&top);
        let mut outcome = None;
        if team.is_some() {
            let site = Site::find(Some(&context), &top)?;
            let request =
                Request { tools: install::default_tools(&context, &site)?, ..Request::default() };
            outcome = Some(install::install(&context, &site, &request)?);
        }
        let listed = repository::list(&context);
        app.out.one(&json!({ "repositories": listed, "install": outcome }), |_| {
            let wiring =
                outcome.as_ref().map(|done| format!("\n{}{}", describe(done), steps(&done.trust)));
            table(listed.iter().map(cells)) + &wiring.unwrap_or_default()
        });
        Ok(())
    }
}
