//! `collab setup`

use std::{
    collections::BTreeMap,
    io::{self, IsTerminal},
};

use clap::{Arg, ArgMatches};
use serde_json::json;

use super::{
    App,
    app::current_folder,
    install::{describe, steps},
    output::{or_dash, role_name, table},
    wizard,
};
use crate::{
    agents::{
        install::{self, Site},
        tools::Tool,
    },
    model::{AgentId, Error, Lang, Result, same_id},
    ops::{
        Context,
        install::local_agents,
        peers::{self, Peers},
        roster,
        team::{self, Device},
        tree::Init,
    },
};

pub(super) const MOST_DEVICES: u16 = 256;

/// Set a team up: the tree, the badges, and each agent's tool
///
/// With no flags on a terminal, it asks. The first agent is the chief engineer (L4) and the others
/// are L2. Running it again adds what is missing and changes nothing else.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  collab setup --agents claude-01:Claude,codex-01:Codex
  collab setup --devices 2 --device-1 Desk:claude-01@Claude --device-2 Laptop:codex-01@Codex")]
pub(crate) struct Args {
    /// The project's name [default: the folder's]
    #[arg(long, value_name = "NAME")]
    project: Option<String>,
    /// This device's agents. A type left out is guessed from the id [default: claude-01]
    #[arg(long, value_name = "ID:TYPE,…")]
    agents: Vec<String>,
    /// How many machines take part; this one is the first
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=i64::from(MOST_DEVICES)))]
    devices: Option<u16>,
    #[command(flatten)]
    numbered: Numbered,
    /// The language of headings and protocol blocks: en or zh
    #[arg(long, default_value_t)]
    lang: Lang,
    /// Let git track the tree, except .local/ and peers.yaml
    #[arg(long)]
    track: bool,
    /// Also refuse commits of files that another agent has claimed, and wire each new worktree
    #[arg(long, alias = "pre-commit")]
    git_hook: bool,
    /// Also show `collab statusline` in Claude Code, below your own status line
    #[arg(long, alias = "status-line")]
    statusline: bool,
}

/// The values of `--device-1`, `--device-2` and so on.
struct Numbered(BTreeMap<u16, String>);

fn device_number(flag: &str) -> Option<u16> {
    let digits = flag.strip_prefix("device-")?;
    digits
        .parse()
        .ok()
        .filter(|number: &u16| (1..=MOST_DEVICES).contains(number) && number.to_string() == digits)
}

impl clap::Args for Numbered {
    fn augment_args(command: clap::Command) -> clap::Command {
        // clap has no numbered flags, so those that the command line uses are declared as they come.
        let used = |word: std::ffi::OsString| {
            device_number(word.to_str()?.strip_prefix("--")?.split('=').next()?)
        };
        let numbers: std::collections::BTreeSet<_> =
            std::env::args_os().filter_map(used).chain([1]).collect();
        command.args(numbers.into_iter().map(|number| {
            let name = format!("device-{number}");
            let help = "A device and its agents; likewise --device-2 and so on";
            Arg::new(name.clone())
                .long(name)
                .value_name("NAME:ID@TYPE,…")
                .help(help)
                .hide(number > 1)
        }))
    }

    fn augment_args_for_update(command: clap::Command) -> clap::Command {
        Self::augment_args(command)
    }
}

impl clap::FromArgMatches for Numbered {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let value = |id: &clap::Id| {
            Some((device_number(id.as_str())?, matches.get_one::<String>(id.as_str())?.clone()))
        };
        Ok(Self(matches.ids().filter_map(value).collect()))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|new| *self = new)
    }
}

/// Reads `id:Type,…`, where `@` may stand for the colon.
pub(super) fn parse_agents(list: &str) -> Result<Vec<(AgentId, Option<String>)>> {
    let agent = |entry: &str| {
        let (id, kind) = entry.split_once([':', '@', '：']).unwrap_or((entry, ""));
        let kind = Some(kind.trim()).filter(|kind| !kind.is_empty());
        let known = Tool::guess(kind.unwrap_or(id)).map(|tool| tool.name);
        Ok((id.trim().parse()?, known.or(kind).map(str::to_owned)))
    };
    list.split([',', '，']).map(str::trim).filter(|entry| !entry.is_empty()).map(agent).collect()
}

fn parse_device(text: &str) -> Result<Device> {
    let alone = if text.contains('@') { ("", text) } else { (text, "") };
    let (name, agents) = text.split_once([':', '：']).unwrap_or(alone);
    Ok(Device { name: Some(name.trim().to_owned()), agents: parse_agents(agents)? })
}

impl Args {
    fn devices(&self) -> Result<Vec<Device>> {
        let highest = self.numbered.0.keys().next_back().copied().unwrap_or(1);
        let count = self.devices.unwrap_or(highest);
        if highest > count {
            return Err(Error::invalid(format!(
                "--device-{highest} is given, but --devices is {count}"
            ))
            .with_hint(format!("use --devices {highest}")));
        }
        let device = |number| {
            let mut device = self
                .numbered
                .0
                .get(&number)
                .map(|text| parse_device(text))
                .transpose()?
                .unwrap_or_default();
            if number == 1 {
                device.agents.splice(..0, parse_agents(&self.agents.join(","))?);
            }
            Ok(device)
        };
        (1..=count).map(device).collect()
    }

    pub(super) fn run(self, app: &App) -> Result<()> {
        let root = app.root_to_make()?;
        let mut devices = self.devices()?;
        let mut init =
            Init { project: self.project, lang: self.lang, track: self.track, migrate: false };
        let existing = Context::open(&root).ok();
        let has_team = existing
            .as_ref()
            .is_some_and(|tree| roster::all(tree).is_ok_and(|all| !all.is_empty()));
        let needs_agents = self.agents.is_empty() && self.numbered.0.is_empty() && !has_team;
        let has_flags = self.devices.is_some() || init.project.is_some();
        let attended = io::stdin().is_terminal() && io::stderr().is_terminal() && !app.out.json;
        if needs_agents && attended && !has_flags {
            devices = wizard::ask(&root, &mut init, existing.is_none())?;
        } else if needs_agents && let Some(own) = devices.first_mut() {
            own.agents = parse_agents("claude-01")?;
        }

        let team = team::setup(&root, app.caller(None)?, &init, &devices)?;
        let context = app.adopt(&team.context);
        let own = local_agents(context)?;
        let request = install::Request {
            tools: install::tools_of(&own),
            git_hooks: self.git_hook,
            status_line: self.statusline,
            dry_run: false,
        };
        let site = Site::find(Some(context), &current_folder()?)?;
        let outcome = install::install(context, &site, &request)?;
        let mut next = outcome.trust.clone();
        for agent in
            own.iter().filter(|agent| Tool::of(agent).is_none_or(|tool| tool.hooks.is_none()))
        {
            let file = Tool::of(agent).map_or(", and to read AGENT_PROTOCOL.md", |_| "");
            next.push(format!("Tell {0} that it is {0}{file}", agent.agent_id));
        }
        next.extend(team.peers.iter().flat_map(|peers| device_steps(context, peers)));

        let agents = roster::active(context)?;
        let answer = json!({
            "root": context.root().to_string_lossy(), "project": context.manifest().project, "created": team.created,
            "agents": agents, "devices": team.peers.as_ref().map(|peers| &peers.nodes), "install": outcome, "next": next,
        });
        app.out.one(&answer, |_| {
            let rows = agents.iter().map(|badge| {
                [
                    badge.agent_id.to_string(),
                    role_name(badge.role),
                    or_dash(badge.kind.as_ref()),
                    badge.device.clone().unwrap_or_default(),
                ]
            });
            format!(
                "The tree is {}\n\n{}\n{}{}",
                context.root().display(),
                table(rows),
                describe(&outcome),
                steps(&next)
            )
        });
        Ok(())
    }
}

fn device_steps(context: &Context, peers: &Peers) -> Vec<String> {
    let own = peers::device_name(context).unwrap_or_default();
    let token = peers.token.as_deref().unwrap_or_default();
    let step = |name: &str| {
        if same_id(name, &own) {
            return format!("On {name} (this device): collab node start");
        }
        let quoted = shlex::try_quote(name).unwrap_or(name.into());
        format!(
            "On {name}, in its copy of the project: collab node join {token} --name {quoted}\n     and then: collab install"
        )
    };
    peers.nodes.iter().map(|node| step(&node.name)).collect()
}
