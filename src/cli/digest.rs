//! `collab digest`

use chrono::{DateTime, Utc};

use super::App;
use crate::{
    agents,
    model::{Error, Result, Time, parse_duration},
    ops::digest,
};

/// The lines that the sections share, so that with the rest they fit a terminal of 24.
const SECTION_LINES: usize = 20;

/// Show what happened while you were away
#[derive(clap::Args)]
#[command(after_help = "Example: collab digest --since 12h")]
pub(super) struct Args {
    /// A length of time such as 12h, or a date [default: your last absence, or else 24h]
    #[arg(long, value_name = "TIME", value_parser = moment)]
    since: Option<DateTime<Utc>>,
}

fn moment(text: &str) -> Result<DateTime<Utc>> {
    let now = Utc::now();
    if let Ok(period) = parse_duration(text) {
        return Ok(now.checked_sub_signed(period).unwrap_or(DateTime::UNIX_EPOCH));
    }
    let refusal = match Time::new(text).instant() {
        Some(moment) if moment <= now => return Ok(moment),
        Some(_) => format!("'{text}' is in the future"),
        None => format!("'{text}' is neither a length of time nor a date"),
    };
    Err(Error::invalid(refusal).with_hint("write it like 12h, 2d or 2026-01-15"))
}

impl Args {
    pub(super) fn run(self, app: &App) -> Result<()> {
        let context = app.context()?;
        agents::usage::catch_up(&context);
        let digest = digest::digest(&context, self.since)?;
        let rows = match app.globals.limit {
            None => SECTION_LINES / digest.sections().len().max(1) - 1,
            Some(0) => usize::MAX,
            Some(rows) => rows,
        };
        app.out.one(&digest, |digest| digest.text(context.now(), rows));
        digest::note_visit(&context);
        Ok(())
    }
}
