//! The list of commands in `collab --help`, grouped by who needs them.

use std::fmt::Write;

/// Every command belongs in one of these. One that is in none is listed under [`UNGROUPED`], which
/// fails a test.
#[rustfmt::skip]
const GROUPS: &[(&str, &[&str])] = &[
    ("For you, every day", &[
        "status", "digest", "task", "inbox", "room", "who", "watch", "dashboard", "search", "pair",
    ]),
    ("For you, to run the team and take its work", &[
        "start", "run", "agent", "diff", "verify", "land", "accept", "usage", "compact", "new",
    ]),
    ("For agents", &[
        "next", "handshake", "claim", "handoff", "review", "overlap", "memory", "shard", "file",
        "working", "idle", "wait", "leave",
    ]),
    ("Setting up", &[
        "setup", "demo", "config", "badge", "worktree", "import", "wake", "remind", "project",
        "batch", "repo", "install", "uninstall", "discover", "init",
    ]),
    ("Several machines", &["node", "git", "a2a"]),
    ("Mending", &["doctor", "conflict", "log", "restore", "prune"]),
    ("For scripts and agent tools", &[
        "listen", "heartbeat", "hook", "mcp", "statusline", "template", "root",
    ]),
    ("About this program", &["help", "manual", "completions"]),
];
const UNGROUPED: &str = "Other commands";

/// `parser`, which has been built, with the groups in place of its flat list of commands.
pub(super) fn grouped(parser: clap::Command) -> clap::Command {
    let mut unlisted: Vec<_> =
        parser.get_subcommands().filter(|command| !command.is_hide_set()).collect();
    let width = unlisted.iter().map(|command| command.get_name().len()).max().unwrap_or(0);
    let mut list = String::new();
    for (title, names) in GROUPS {
        let mut group = Vec::new();
        for name in *names {
            group.extend(unlisted.extract_if(.., |command| command.get_name() == *name));
        }
        add_group(&mut list, title, &group, width);
    }
    add_group(&mut list, UNGROUPED, &unlisted, width);
    parser.help_template(format!(
        "{{about-with-newline}}\n{{usage-heading}} {{usage}}\n\nCommands:\n{list}\n\
         Options:\n{{options}}{{after-help}}"
    ))
}

fn add_group(list: &mut String, title: &str, commands: &[&clap::Command], width: usize) {
    if commands.is_empty() {
        return;
    }
    let _ = writeln!(list, "\n{title}:");
    for command in commands {
        let about = command.get_about().map(ToString::to_string).unwrap_or_default();
        let _ = writeln!(list, "  {:width$}  {about}", command.get_name());
    }
}
