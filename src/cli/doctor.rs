//! `collab doctor`

use super::{App, app::current_folder};
use crate::{
    agents,
    model::Result,
    ops::{doctor, prune},
};

/// Find what is amiss in the tree, and exit 1 if anything is
#[derive(clap::Args)]
#[command(after_help = "Example: collab doctor --fix")]
pub(super) struct Args {
    /// Make the unambiguous repairs; `collab restore` can undo each
    #[arg(long)]
    fix: bool,
    /// Also convert documents that are not UTF-8 from this encoding, such as gbk or windows-1252
    #[arg(long, value_name = "NAME", requires = "fix")]
    encoding: Option<String>,
    /// Convert only these, named as in the findings
    #[arg(value_name = "PATH", requires = "encoding")]
    paths: Vec<String>,
}

impl Args {
    pub(super) fn run(self, app: &App) -> Result<()> {
        let context = app.context()?;
        let mut findings = match self.encoding {
            Some(encoding) => {
                doctor::convert(&context, &doctor::Convert { encoding, paths: self.paths })?
            }
            None => Vec::new(),
        };
        findings.extend(if self.fix { doctor::fix(&context)? } else { doctor::check(&context)? });
        let (of_settings, mut remarks) = agents::install::findings(&context, &current_folder()?);
        findings.extend(of_settings);
        remarks.extend(agents::hook_report(&context));
        remarks.extend(prune::advice(&context)?);
        app.exit_with(findings.iter().any(|finding| !finding.fixed).into());
        app.out.list(&findings, "Nothing is amiss.", |finding| {
            let line = finding.line.map_or(String::new(), |line| format!(":{line}"));
            let remedy = match (finding.fixed, finding.fixable && !self.fix) {
                (true, _) => " (fixed)",
                (_, true) => " (--fix mends this)",
                _ => "",
            };
            [
                finding.kind.to_string(),
                format!("{}{line}: {}{remedy}", finding.path, finding.message),
            ]
        });
        if !app.out.json {
            remarks.iter().for_each(|line| app.out.text(line));
        }
        Ok(())
    }
}
