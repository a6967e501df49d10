//! `collab badge`

use std::time::Duration;

use serde_json::json;

use super::{
    App,
    arguments::{duration, items},
    output::{part, role_name},
};
use crate::{
    format::render,
    model::{AgentId, Badge, Code, Permission, Result, Role, TaskId, WithBody},
    ops::{
        badge::{self, Term},
        task,
    },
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
        #[arg(long, required_unless_present = "about")]
        role: Option<Role>,
        /// What it owns and when it should speak up, in one line; '' removes that
        #[arg(long, value_name = "TEXT")]
        about: Option<String>,
        /// Globs of the paths it may claim and edit, separated by commas
        #[arg(long, value_name = "GLOBS", num_args = 1.., requires = "role")]
        scope: Option<Vec<String>>,
        /// Lend the role until the agent's session ends
        #[arg(long, conflicts_with = "ttl", requires = "role")]
        session: bool,
        /// Lend the role for this long, such as 30m or 2h
        #[arg(long, value_name = "D", value_parser = duration, requires = "role")]
        ttl: Option<Duration>,
        /// The tool it runs in [default: guessed from the id]
        #[arg(long = "type", value_name = "TOOL", requires = "role")]
        kind: Option<String>,
        /// The device it lives on
        #[arg(long, value_name = "NAME", requires = "role")]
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
    let mut notes = Vec::new();
    if badge.revoked {
        notes.push("revoked".to_owned());
    }
    if let Some(standing) = badge.standing_role {
        let until = badge.expires_at.as_ref().map(|end| format!(" until {end}"));
        notes.push(format!("lent{}, then {standing}", until.unwrap_or_default()));
    }
    if let Some(device) = &badge.device {
        notes.push(format!("on {device}"));
    }
    if let Some(repository) = &badge.repository {
        notes.push(format!("in {repository}"));
    }
    if badge.scope != ["**"] {
        notes.push(format!("scope {}", badge.scope.join(", ")));
    }
    notes.extend(badge.about.clone());
    [badge.agent_id.to_string(), role_name(badge.role), notes.join("; ")]
}

fn with_permissions(badge: &Badge) -> String {
    let is_held = |permission: &&Permission| !badge.revoked && badge.role.allows(**permission);
    let held: Vec<_> = Permission::ALL.iter().filter(is_held).map(|held| held.as_str()).collect();
    format!("{}\nmay: {}", line(badge), held.join(", "))
}

fn line(badge: &Badge) -> String {
    cells(badge).join("  ").trim_end().to_owned()
}

/// A revoked badge, and the open tasks that its agent still holds.
#[derive(serde::Serialize)]
struct Revoked {
    #[serde(flatten)]
    badge: WithBody<Badge>,
    orphaned: Vec<TaskId>,
}

fn revoke(app: &App, agent: &AgentId) -> Result<()> {
    let context = app.context()?;
    // Listed first, since an agent that revokes its own badge may not read afterwards.
    let mut tasks = task::list(&context, &task::Filter { open: true, ..task::Filter::default() })?;
    tasks.retain(|task| task.is_held_by(agent));
    let badge = badge::revoke(&context, agent)?;

    let mut text = format!("Revoked the badge of {}.\n", badge.agent_id);
    let title = "It still holds these. Give each to another with `collab task assign TASK AGENT`:";
    let rows = app.out.rows().unwrap_or(usize::MAX);
    text += &part(title, &tasks, rows, |task| render::task::short(task, context.now()).cells());
    let orphaned = tasks.into_iter().map(|task| task.id).collect();
    app.out.one(&Revoked { badge, orphaned }, |_| text);
    Ok(())
}

impl Command {
    pub(super) fn run(self, app: &App) -> Result<()> {
        match self {
            Self::Issue { id, role: None, about, assigned_by, .. } => {
                let context = app.context_as(assigned_by)?;
                let badge = badge::describe(&context, &id, &about.unwrap_or_default())?;
                app.out.one(&badge, |badge| line(badge));
            }
            Self::Issue {
                id,
                role: Some(role),
                about,
                scope,
                session,
                ttl,
                kind,
                device,
                assigned_by,
            } => {
                let term = match ttl {
                    Some(ttl) => Term::For(ttl),
                    None if session => Term::Session,
                    None => Term::Standing,
                };
                let request = badge::Issue {
                    agent: id,
                    role,
                    term,
                    scope: scope.as_deref().map(items),
                    kind,
                    device,
                    about,
                };
                app.out.one(&badge::issue(&app.context_as(assigned_by)?, &request)?, |badge| {
                    line(badge)
                });
            }
            Self::Show { id } => {
                let context = app.context()?;
                let id = match id {
                    Some(id) => id,
                    None => context.actor()?.id,
                };
                app.out.one(&badge::show(&context, &id)?, |badge| with_permissions(badge));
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
                let allowed = refusal.is_none();
                if !allowed {
                    app.exit_with(1);
                }
                let answer =
                    json!({ "agent_id": id, "permission": permission, "allowed": allowed });
                app.out.one(&answer, |_| match refusal {
                    Some(refusal) => format!("Denied: {refusal}."),
                    None => format!("{id} may {permission}."),
                });
            }
            Self::Revoke { id } => revoke(app, &id)?,
        }
        Ok(())
    }
}
