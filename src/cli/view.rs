//! `collab watch`, `collab dashboard` and `collab demo`

use std::io::{self, IsTerminal};

use serde_json::{Value, json};

use super::{App, app::variable, demo};
use crate::{
    model::Result,
    node::Device,
    ops::Context,
    ui::{Live, Node, dashboard::Server, demo::Demo, plain, terminal},
};

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub(super) enum Command {
    /// See and steer the whole team in the terminal
    #[command(after_help = "Example: collab watch")]
    Watch {
        /// Print a line for each change, as happens in a pipe
        #[arg(long)]
        plain: bool,
    },
    /// See and steer the whole team in a browser
    #[command(after_help = "Example: collab dashboard --port 7070")]
    Dashboard {
        /// The port on 127.0.0.1 [default: the last one, or a free one]
        #[arg(long)]
        port: Option<u16>,
    },
    /// See scripted agents take a plan to the main line, in a temporary repository
    #[command(after_help = "Example: collab demo")]
    Demo {
        /// Show a scripted team in the terminal view instead
        #[arg(long, conflicts_with_all = ["dashboard", "plain"])]
        watch: bool,
        /// Be one of the demo's agents, or its check
        #[arg(long, hide = true)]
        part: Option<demo::Part>,
        /// Show that team in a browser
        #[arg(long)]
        dashboard: bool,
        /// The dashboard's port on 127.0.0.1 [default: a free one]
        #[arg(long, requires = "dashboard")]
        port: Option<u16>,
        /// Go on to that team, with a line for each change, as happens in a pipe
        #[arg(long, conflicts_with = "dashboard")]
        plain: bool,
        /// Play that team's script without its pauses
        #[arg(long)]
        fast: bool,
    },
}

/// Where the team is shown.
enum View {
    Terminal,
    Plain,
    Browser(Server),
}

impl View {
    fn text(app: &App, plain: bool) -> Self {
        let able = io::stdin().is_terminal()
            && io::stdout().is_terminal()
            && variable("TERM").as_deref() != Some("dumb");
        if able && !plain && !app.out.json { Self::Terminal } else { Self::Plain }
    }

    fn browser(port: Option<u16>) -> Result<Self> {
        Server::bind(port.unwrap_or(0)).map(Self::Browser)
    }

    fn show(self, app: &App, live: &Live) -> Result<()> {
        match self {
            Self::Terminal => terminal::run(live, NODE),
            Self::Plain => {
                plain::run(live, |item| {
                    app.out.one(item, ToString::to_string);
                    !app.out.is_closed()
                });
                Ok(())
            }
            Self::Browser(server) => {
                app.out.one(&json!({ "url": server.url }), |_| server.url.clone());
                app.out.note("Open that in a browser; whoever has it acts as you. Ctrl-C stops.");
                server.run(live, NODE)
            }
        }
    }
}

const NODE: Node = Node { status: devices, fetch };

fn devices(context: &Context) -> Result<Value> {
    Ok(json!(Device::new(context.clone(), None)?.status()?))
}

/// A view has the screen, so the node's progress is not printed.
fn fetch(context: &Context, checksum: &str, size: u64) -> Result<bool> {
    Device::new(context.clone(), None)?.fetch(checksum, size, Box::new(|_| {}))
}

impl Command {
    pub(super) fn run(self, app: &App) -> Result<()> {
        let own_team = || Live::start(&app.context()?, false);
        match self {
            Self::Watch { plain } => View::text(app, plain).show(app, &own_team()?),
            Self::Dashboard { port: None } => {
                View::Browser(Server::bind_as_before(&app.context()?)?).show(app, &own_team()?)
            }
            Self::Dashboard { port } => View::browser(port)?.show(app, &own_team()?),
            Self::Demo { part: Some(part), .. } => part.play(app),
            Self::Demo { watch, dashboard, port, plain, fast, .. } => {
                let view = if dashboard { View::browser(port)? } else { View::text(app, plain) };
                let ends = matches!(view, View::Plain);
                if !watch && !dashboard && !app.out.json {
                    let has_finished = demo::play(app)?;
                    if !has_finished || !ends {
                        return Ok(());
                    }
                }
                Demo::new()?.play(fast, ends, |live| view.show(app, live))
            }
        }
    }
}
