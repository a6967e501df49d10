//! A git worktree for an agent or a task.
//!
//! The one called NAME has the branch `collab/work/NAME`, and lies in `PROJECT.worktrees/NAME` beside
//! the main checkout. Git's list of worktrees is the only list of them.

mod hidden;
mod prepare;
mod record;
mod remove;
mod update;

use std::path::{Path, PathBuf};

pub(crate) use hidden::reveal_edited;
pub(crate) use prepare::{Preparation, environment, prepare};
use record::Record;
pub(crate) use remove::remove;
use serde::Serialize;
pub(crate) use update::{CatchUp, catch_up, put_back};

use super::{Context, branch, roster, task};
use crate::{
    git::{Repository, checkout_around, is_half_made},
    model::{AgentId, Code, Error, Permission, Result, check_name, same_id},
};

const BRANCH_PREFIX: &str = "collab/work/";

#[derive(Clone, Debug, Serialize)]
pub(crate) struct Worktree {
    /// The id of its agent or task.
    pub name: String,
    pub path: PathBuf,
    pub branch: String,
    /// The first of ten ports that no other worktree was given.
    pub port: Option<u16>,
}

impl Worktree {
    pub fn repository(&self) -> Repository {
        Repository::at(&self.path)
    }

    /// Where the project is in it, which is not its top if the project is part of a larger repository.
    pub fn project(&self, context: &Context) -> PathBuf {
        project_in(context, &self.path)
    }
}

pub(super) fn project_in(context: &Context, checkout: &Path) -> PathBuf {
    let project = context.project_root();
    let within = checkout_around(&project).and_then(|top| project.strip_prefix(top).ok());
    checkout.components().chain(within.into_iter().flat_map(Path::components)).collect()
}

/// The worktrees that [`add`] made, by name.
pub(crate) fn list(context: &Context) -> Result<Vec<Worktree>> {
    context.may_read()?;
    all(&branch::repository(context)?)
}

fn all(repository: &Repository) -> Result<Vec<Worktree>> {
    let mut worktrees = Vec::new();
    for checkout in repository.checkouts()? {
        let record = Record::read(&checkout.path);
        // The record names one whose HEAD is detached, as in a rebase, or on another branch.
        let by_branch =
            checkout.branch.as_deref().and_then(|name| name.strip_prefix(BRANCH_PREFIX));
        let Some(name) = record.name.as_deref().or(by_branch) else { continue };
        if !checkout.path.join(".git").is_file() {
            continue;
        }
        worktrees.push(Worktree {
            name: name.to_owned(),
            branch: checkout.branch.clone().unwrap_or_else(|| format!("{BRANCH_PREFIX}{name}")),
            path: checkout.path,
            port: record.port,
        });
    }
    worktrees.sort_by(|a, b| a.name.cmp(&b.name));
    Ok(worktrees)
}

/// The worktree of the agent or task with exactly this id.
pub(crate) fn find(repository: &Repository, id: &str) -> Result<Option<Worktree>> {
    Ok(all(repository)?.into_iter().find(|worktree| same_id(&worktree.name, id)))
}

/// Where `agent` works: the project's folder in its worktree if it has one, and else the project.
pub(crate) fn folder_of(context: &Context, agent: &AgentId) -> PathBuf {
    let context = &super::repository::of_agent(context, agent);
    let own = branch::repository(context).and_then(|repository| find(&repository, agent.as_str()));
    match own {
        Ok(Some(worktree)) => worktree.project(context),
        _ => context.project_root(),
    }
}

/// The id that `query` stands for, and the agent if it is an agent's.
fn owner(context: &Context, query: &str) -> Result<(String, Option<AgentId>)> {
    if let Ok(id) = query.parse::<AgentId>()
        && roster::look_up(context, &id)?.is_some()
    {
        let agent = roster::badge(context, &id)?.agent_id;
        return Ok((agent.to_string(), Some(agent)));
    }
    match task::find(context, query) {
        Ok(task) => Ok((check_name("task id", task.item.id.as_str())?, None)),
        Err(error) if error.code == Code::NotFound => {
            let agents = roster::active(context)?.into_iter().map(|badge| badge.agent_id);
            let lists = "see `collab badge list` and `collab task list`";
            Err(Error::unknown("agent or task", query, agents, lists))
        }
        Err(error) => Err(error),
    }
}

/// Gives the agent or task that `query` names a prepared worktree, cut from the team branch. One
/// that exists is kept, and a preparation that did not finish is tried again. Takes L1.
pub(crate) fn add(context: &Context, query: &str, preparation: &Preparation) -> Result<Worktree> {
    context.allowed(Permission::WriteOwnTasks)?;
    let (name, agent) = owner(context, query)?;
    let repository = branch::repository(context)?;
    let worktree = {
        let _lock = repository.lock_worktrees()?;
        let others = all(&repository)?;
        let mut worktree = match others.iter().find(|other| same_id(&other.name, &name)) {
            Some(existing) => existing.clone(),
            None => create(context, &repository, &name)?,
        };
        worktree.port = worktree.port.or_else(|| free_port(&worktree.path, &others));
        Record::change(&worktree.path, |record| {
            record.name = Some(name.clone());
            record.port = worktree.port;
            if let Some(agent) = &agent {
                record.agent = Some(agent.to_string());
            }
        })?;
        worktree
    };
    prepare(context, &worktree.path, preparation)?;
    Ok(worktree)
}

/// Where the worktree called `name` belongs.
pub(super) fn place_for(repository: &Repository, name: &str) -> PathBuf {
    let mut folder = repository.folder().as_os_str().to_owned();
    folder.push(".worktrees");
    Path::new(&folder).join(name)
}

fn create(context: &Context, repository: &Repository, name: &str) -> Result<Worktree> {
    let path = place_for(repository, name);
    let branch = format!("{BRANCH_PREFIX}{name}");
    let add = repository.git(&["worktree", "add", "--quiet"]);
    if branch::tip(repository, &branch)?.is_some() {
        // The branch holds earlier work. If its folder was deleted by hand or never filled, git still
        // counts it as checked out there, and must be told to forget that.
        if !path.exists() || is_half_made(&path) {
            repository.git(&["worktree", "remove", "--force", "--force"]).arg(&path).output()?;
        }
        add.arg(&path).arg(&branch).run()?;
    } else {
        let start = branch::team_tip(context, repository)?;
        add.args(["--no-track", "-b", &branch]).arg(&path).arg(start).run()?;
    }
    Ok(Worktree { name: name.to_owned(), path, branch, port: None })
}

/// Blocks of ten ports lie between 10000 and 19999. The search starts at one that depends on the
/// path, so that two projects seldom meet.
fn free_port(path: &Path, others: &[Worktree]) -> Option<u16> {
    const BLOCKS: u16 = 1000;
    let hash = xxhash_rust::xxh3::xxh3_64(path.as_os_str().as_encoded_bytes());
    let first = (hash % u64::from(BLOCKS)) as u16;
    let mut ports = (0..BLOCKS).map(|step| 10_000 + (first + step) % BLOCKS * 10);
    ports.find(|port| others.iter().all(|other| other.port != Some(*port)))
}

/// The agent that works in the worktree around `folder`, if one was given it. This starts no process.
pub(crate) fn agent_in(folder: &Path) -> Option<AgentId> {
    Record::read(checkout_around(folder)?).agent?.parse().ok()
}

/// Says that a session which starts in this worktree is `agent`.
pub(crate) fn give_to(worktree: &Worktree, agent: &AgentId) -> Result<()> {
    Record::change(&worktree.path, |record| record.agent = Some(agent.to_string()))
}

/// The id of the agent or task for which the worktree at `path` was made.
pub(crate) fn name_at(path: &Path) -> Option<String> {
    Record::read(path).name
}
