//! Setting a team up in one step: the tree, the badges and, for several devices, `peers.yaml`.

use std::path::Path;

use super::{
    Caller, Context, badge,
    delivery::remind,
    peers::{self, Node, Peers},
    roster,
    tree::{self, Init, Initialized},
};
use crate::{
    format::inbox,
    model::{AgentId, Badge, Error, Manifest, Permission, Result, Role, check_line, same_id},
};

/// A machine and the agents that live on it, each with its tool's name if that is known.
#[derive(Clone, Debug, Default)]
pub(crate) struct Device {
    /// `device-N` by default.
    pub name: Option<String>,
    pub agents: Vec<(AgentId, Option<String>)>,
}

pub(crate) struct Team {
    pub context: Context,
    /// The documents that were missing and have been made.
    pub created: Vec<String>,
    /// Present with several devices.
    pub peers: Option<Peers>,
}

/// The first device is this one. Agents that have a badge keep it; the first new one is L4 unless
/// there is an L4 already, and the others are L2.
pub(crate) fn setup(root: &Path, caller: Caller, init: &Init, devices: &[Device]) -> Result<Team> {
    let nodes = check(devices)?;
    let Initialized { context, created } = tree::init(root, init)?;
    let context = context.with_caller(caller);
    let actor = context.administrator(Permission::ManageBadges)?;
    super::doctor::git_merge::install_driver(&context)?;
    let several = nodes.len() > 1;
    let _lock = context.store().lock()?;
    // Only a new team gets them, so that one which was cleared stays so.
    if roster::all(&context)?.is_empty() {
        remind::set_defaults(&context, &actor.id)?;
    }
    for (device, node) in devices.iter().zip(&nodes) {
        for (id, kind) in &device.agents {
            let old = roster::look_up(&context, id)?;
            let needs_a_device = |old: &Badge| {
                several && old.device.is_none() && !old.revoked && old.standing_role.is_none()
            };
            if old.as_ref().is_some_and(|old| !needs_a_device(old)) {
                continue;
            }
            let chief = !roster::active(&context)?.iter().any(|badge| badge.role == Role::L4);
            let mut issue = badge::Issue::new(
                id.clone(),
                old.map_or(if chief { Role::L4 } else { Role::L2 }, |old| old.role),
            );
            issue.kind.clone_from(kind);
            issue.device = several.then(|| node.name.clone());
            context.store().write(&actor.id, |tx| {
                let badge = badge::grant(&context, tx, &actor.id, &issue)?.item;
                if chief
                    && badge.role == Role::L4
                    && let Some(mut settings) = tx.read(Manifest::PATH)?
                {
                    settings.set(Manifest::CHIEF_ENGINEER, id.as_str());
                    tx.put(Manifest::PATH, &mut settings)?;
                }
                Ok(())
            })?;
            context.store().make_folder(&inbox::folder_of(id))?;
        }
    }
    context.store().make_folder(&inbox::folder_of(&AgentId::user()))?;
    let peers = several.then(|| add_devices(&context, nodes)).transpose()?;
    Ok(Team { context: context.clone(), created, peers })
}

/// Names the devices, and refuses a team that could not be set up whole.
fn check(devices: &[Device]) -> Result<Vec<Node>> {
    let mut nodes: Vec<Node> = Vec::new();
    let mut ids: Vec<&AgentId> = Vec::new();
    for (number, device) in (1..).zip(devices) {
        let name = device
            .name
            .as_deref()
            .filter(|name| !name.trim().is_empty())
            .map(|name| check_line("the device's name", name))
            .transpose()?;
        let name = name.map_or_else(|| format!("device-{number}"), str::to_owned);
        if nodes.iter().any(|node| same_id(&node.name, &name)) {
            return Err(Error::invalid(format!("two devices are named {name}"))
                .with_hint("give each a name of its own"));
        }
        for (id, _) in &device.agents {
            badge::check_id(id)?;
            if ids.contains(&id) {
                return Err(Error::invalid(format!("the agent id {id} is given twice"))
                    .with_hint("give each agent an id of its own"));
            }
            ids.push(id);
        }
        nodes.push(Node {
            name,
            agents: device.agents.iter().map(|(id, _)| id.clone()).collect(),
            host: None,
        });
    }
    Ok(nodes)
}

fn add_devices(context: &Context, nodes: Vec<Node>) -> Result<Peers> {
    if let Some(own) = nodes.first()
        && peers::device_name(context).is_none()
    {
        peers::set_device_name(context, &own.name)?;
    }
    let token = peers::new_token()?;
    peers::update(context, |peers| {
        peers.token.get_or_insert(token);
        peers.port.get_or_insert(peers::DEFAULT_PORT);
        for node in nodes {
            match peers.nodes.iter_mut().find(|known| same_id(&known.name, &node.name)) {
                Some(known) => {
                    let new: Vec<_> =
                        node.agents.into_iter().filter(|id| !known.agents.contains(id)).collect();
                    known.agents.extend(new);
                }
                None => peers.nodes.push(node),
            }
        }
    })
}
