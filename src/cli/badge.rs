//! `collab badge`

use std::time::Duration;

use super::{
    App,
    arguments::{duration, items},
    output::role_name,
};
use crate::{
    model::{AgentId, Badge, Code, Permission, Result, Role},
    ops::badge::{self, Term},
};

/// Give, lend and withdraw roles
#[derive(clap::Subcommand)]
#[command(defer = true)]
pub(super) enum Command {
    /// Give an agent a role; a new id joins the team
    #[command(after_help = "Example: collab badge issue codex-01 --role L3 --ttl 2h")]
    Issue {
        /// The agent
        id: AgentId,
        /// L0 Observer, L1 Executor, L2 Contributor, L3 Reviewer or L4 Chief Engineer
        #[arg(long)]
        role: Role,
        /// Globs of the paths it may claim and edit, separated by commas
        #[arg(long, value_name = "GLOBS", num_args = 1..)]
        scope: Option<Vec<String>>,
        /// Lend the role until the agent's session ends
        #[arg(long, conflicts_with = "ttl")]
        session: bool,
        /// Lend the role for this long, such as 30m or 2h
        #[arg(long, value_name = "D", value_parser = duration)]
        ttl: Option<Duration>,
        /// The tool it runs in [default: guessed from the id]
        #[arg(long = "type", value_name = "TOOL")]
        kind: Option<String>,
        /// The device it lives on
        #[arg(long, value_name = "NAME")]
        device: Option<String>,
        /// The same as --as
        #[arg(long, value_name = "ID")]
        assigned_by: Option<AgentId>,
    },
    /// Show an agent's badge
    #[command(after_help = "Example: collab badge show codex-01")]
    Show {
        /// The agent [default: the actor]
        id: Option<AgentId>,
    },
    /// List the agents and their roles
    #[command(after_help = "Example: collab badge list")]
    List,
    /// Say whether an agent has a permission, and exit 1 if not
    #[command(after_help = "Example: collab badge check codex-01 write_shard")]
    Check {
        /// The agent
        id: AgentId,
        /// A permission from MANIFEST's table of roles
        permission: Permission,
    },
    /// Withdraw an agent's badge
    #[command(after_help = "Example: collab badge revoke codex-01")]
    Revoke {
        /// The agent
        id: AgentId,
    },
}

fn cells(badge: &Badge) -> [String; 3] {
    let until = badge.expires_at.as_ref().map_or(String::new(), |end| format!(" until {end}"));
    let notes = [
        badge.revoked.then(|| "revoked".to_owned()),
        badge.standing_role.map(|standing| format!("lent{until}, then {standing}")),
        badge.device.as_ref().map(|device| format!("on {device}")),
        (badge.scope != ["**"]).then(|| format!("scope {}", badge.scope.join(", "))),
    ];
    let role = role_name(badge.role);
    [badge.agent_id.to_string(), role, notes.into_iter().flatten().collect::<Vec<_>>().join("; ")]
}

fn line(badge: &Badge) -> String {
    cells(badge).join("  ").trim_end().to_owned()
}

impl Command {
    pub(super) fn run(self, app: &App) -> Result<()> {
        match self {
            Self::Issue { id, role, scope, session, ttl, kind, device, assigned_by } => {
                let term =
                    ttl.map_or(if session { Term::Session } else { Term::Standing }, Term::For);
                let request = badge::Issue {
                    agent: id,
                    role,
                    term,
                    scope: scope.as_deref().map(items),
                    kind,
                    device,
                };
                app.out.one(&badge::issue(&app.context_as(assigned_by)?, &request)?, |badge| {
                    line(badge)
                });
            }
            Self::Show { id } => {
                let context = app.context()?;
                let id = id.map_or_else(|| context.actor().map(|actor| actor.id), Ok)?;
                app.out.one(&badge::show(&context, &id)?, |badge| {
                    let may = Permission::ALL
                        .iter()
                        .filter(|permission| !badge.revoked && badge.role.allows(**permission));
                    format!(
                        "{}\nmay: {}",
                        line(badge),
                        may.map(|permission| permission.as_str()).collect::<Vec<_>>().join(", ")
                    )
                });
            }
            Self::List => app.out.list(
                &badge::list(&app.context()?)?,
                "No agents yet: run `collab setup`.",
                cells,
            ),
            Self::Check { id, permission } => {
                let refusal = match badge::check(&app.context()?, &id, permission) {
                    Err(error) if error.code != Code::Denied => return Err(error),
                    verdict => verdict.err(),
                };
                app.exit_with(refusal.is_some().into());
                let answer = serde_json::json!({ "agent_id": id, "permission": permission, "allowed": refusal.is_none() });
                app.out.one(&answer, |_| {
                    refusal.map_or(format!("{id} may {permission}."), |refusal| {
                        format!("Denied: {refusal}.")
                    })
                });
            }
            Self::Revoke { id } => {
                app.out.one(&badge::revoke(&app.context()?, &id)?, |badge| {
                    format!("Revoked the badge of {}.", badge.agent_id)
                });
            }
        }
        Ok(())
    }
}
