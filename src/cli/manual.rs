//! What the program says about itself: its version, completions, man pages and reference.

use std::path::PathBuf;

use clap::CommandFactory;

use super::{App, Cli};
use crate::model::{Error, Result};

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub(super) enum Command {
    /// Print a completion script for a shell
    #[command(
        after_help = "Example: collab completions bash > ~/.local/share/bash-completion/completions/collab"
    )]
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
    /// Print every command and flag as Markdown, or write man pages
    #[command(after_help = "Example: collab manual --man ~/.local/share/man/man1")]
    Manual {
        /// Write a man page for each command into this folder
        #[arg(long, value_name = "DIR")]
        man: Option<PathBuf>,
    },
    /// Print the version
    #[command(hide = true)]
    Version,
}

impl Command {
    pub(super) fn run(self, app: &App) -> Result<()> {
        let mut root = Cli::command();
        match self {
            Self::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut root, "collab", &mut script);
                app.out.text(&String::from_utf8_lossy(&script));
            }
            Self::Manual { man: Some(folder) } => {
                let written = std::fs::create_dir_all(&folder)
                    .and_then(|()| clap_mangen::generate_to(root, &folder));
                written.map_err(|error| {
                    Error::io(format!("write man pages in {}", folder.display()), &error)
                })?;
                app.out.note(&format!("Wrote the man pages to {}.", folder.display()));
            }
            Self::Manual { man: None } => {
                root.build();
                let head = "# Commands\n\n`collab manual` prints this page. A text argument of `-` is read from stdin.\n";
                app.out.text(&format!(
                    "{head}\nEvery command takes:\n{}{}",
                    arguments(&root, true),
                    reference(&root)
                ));
            }
            Self::Version => app.out.text(&root.render_version()),
        }
        Ok(())
    }
}

/// A table of a command's own arguments, or of the global ones.
fn arguments(command: &clap::Command, global: bool) -> String {
    let shown = |arg: &&clap::Arg| {
        arg.is_global_set() == global
            && !arg.is_hide_set()
            && !matches!(arg.get_id().as_str(), "help" | "version")
    };
    let row = |arg: &clap::Arg| {
        let defaults: Vec<_> =
            arg.get_default_values().iter().map(|value| value.to_string_lossy()).collect();
        let default = if defaults.is_empty() || !arg.get_action().takes_values() {
            String::new()
        } else {
            format!(" [default: {}]", defaults.join(","))
        };
        let help = arg.get_help().map(ToString::to_string).unwrap_or_default();
        format!("| `{arg}` | {}{default} |\n", help.replace('|', "\\|"))
    };
    let rows: String = command.get_arguments().filter(shown).map(row).collect();
    if rows.is_empty() { rows } else { format!("\n| Argument | Meaning |\n|---|---|\n{rows}") }
}

fn reference(parent: &clap::Command) -> String {
    let mut text = String::new();
    for command in parent
        .get_subcommands()
        .filter(|command| !command.is_hide_set() && command.get_name() != "help")
    {
        let name = command.get_bin_name().unwrap_or_default();
        let level = "#".repeat(name.split(' ').count());
        text += &format!(
            "\n{level} {name}\n\n{}.\n",
            command.get_about().map(ToString::to_string).unwrap_or_default()
        );
        text.extend(command.get_visible_aliases().map(|alias| format!("Also called `{alias}`.\n")));
        text += &arguments(command, false);
        if let Some(examples) = command.get_after_help().map(ToString::to_string) {
            let lines = examples
                .lines()
                .map(|line| line.trim_start_matches("Example:").trim())
                .filter(|line| line.contains("collab "));
            text += &format!("\n```sh\n{}\n```\n", lines.collect::<Vec<_>>().join("\n"));
        }
        text += &reference(command);
    }
    text
}
