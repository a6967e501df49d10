//! Carries the replica's changes through a branch of any git remote.

mod branch;
mod repository;

use std::{
    fs,
    path::{Path, PathBuf},
    sync::{Arc, atomic::AtomicBool},
    time::Duration,
};

use serde::{Deserialize, Serialize};

use self::{branch::Branch, repository::Repository};
use super::{Trader, exclusive::Exclusive, random};
use crate::{
    model::{Code, Error, Result, Warning},
    ops::{
        Context,
        config::{self, setting},
    },
};

pub(crate) const DEFAULT_BRANCH: &str = "collab-sync";
/// Each lost race means that another device has won one, so this many devices may push at once.
const PUSHES: u32 = 30;

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Remote {
    #[serde(rename = "remote")]
    pub url: String,
    pub branch: String,
    pub last_sync: Option<String>,
}

/// Changes that went each way or, for a status, that would.
#[derive(Serialize)]
pub(crate) struct Report {
    #[serde(flatten)]
    pub remote: Remote,
    pub incoming: u64,
    pub outgoing: u64,
    #[serde(skip)]
    pub warnings: Vec<Warning>,
}

pub(crate) struct Carrier {
    repository: Repository,
    remote: Remote,
    settings: PathBuf,
    _exclusive: Exclusive,
}

impl Carrier {
    /// Chooses the remote, once it has been seen to work. Without `url`, it is the one chosen
    /// before, or else the project's `origin`. A relative path starts at `cwd`.
    pub fn init(
        context: &Context,
        url: Option<&str>,
        branch: Option<&str>,
        cwd: &Path,
    ) -> Result<Remote> {
        let before = read_settings(&settings_file(context)?);
        let project = context.store().root().parent().unwrap_or(cwd);
        let url = match (url, &before) {
            (Some(url), _) => locate(url, cwd)?,
            (None, Some(before)) => before.url.clone(),
            (None, None) => {
                let origin = repository::origin_of(project)?.ok_or_else(|| {
                    Error::invalid("the project has no git remote called origin")
                        .with_hint("name one: collab git init --remote URL")
                })?;
                locate(&origin, project)?
            }
        };
        let branch = branch.or(before.as_ref().map(|before| before.branch.as_str()));
        let branch = check_branch(branch.unwrap_or(DEFAULT_BRANCH))?;
        let carrier = Self::with(context, Remote { url, branch, last_sync: None })?;
        carrier.fetch()?;
        carrier.save()?;
        Ok(carrier.remote)
    }

    pub fn open(context: &Context) -> Result<Self> {
        Self::with(context, Self::chosen_remote(context)?)
    }

    /// The remote that `git init` chose.
    pub fn chosen_remote(context: &Context) -> Result<Remote> {
        read_settings(&settings_file(context)?).ok_or_else(|| {
            Error::new(Code::NotFound, "no git remote has been chosen for this tree")
                .with_hint("collab git init --remote URL")
        })
    }

    /// For a sync that nobody watches: git asks for no password, and is ended once `stop` is set.
    pub fn unattended(mut self, stop: &Arc<AtomicBool>) -> Self {
        self.repository.stop = Some(Arc::clone(stop));
        self
    }

    fn with(context: &Context, remote: Remote) -> Result<Self> {
        // Git runs programs named in a repository's settings, so a copied tree must not bring one along.
        let folder = super::own_folder(context, "git")?;
        let seconds = config::number(context, setting::GIT_TIMEOUT)?.unwrap_or_default();
        let timeout = Duration::from_secs(seconds);
        Ok(Self {
            _exclusive: Exclusive::wait(&folder.join("lock"))?,
            repository: Repository::open(
                &folder.join("repository"),
                &context.home_root(),
                timeout,
            )?,
            settings: settings_file(context)?,
            remote,
        })
    }

    /// Takes in what the remote has, and pushes what it lacks.
    pub fn sync(mut self, trader: &mut dyn Trader) -> Result<Report> {
        let mut incoming = 0;
        let mut warnings = Vec::new();
        let mut branch = self.fetch()?;
        let mut attempt = 1;
        let outgoing = loop {
            let ours = trader.current_clock()?;
            incoming += branch.clock.lead(&ours);
            let changes = branch.changes_beyond(&self.repository, &ours)?;
            let trade = trader.trade(changes, &branch.clock)?;
            warnings.extend(trade.warnings.into_iter().map(Warning::new));
            let outgoing = trade.changes.len() as u64;
            if outgoing == 0 {
                break 0;
            }
            let files = branch.files_for(trade.changes);
            let target = (self.remote.url.as_str(), self.remote.branch.as_str());
            let message = format!("Add {outgoing} change{}", if outgoing == 1 { "" } else { "s" });
            let Err(refusal) =
                self.repository.push(target, branch.tip.as_deref(), &files, &message)?
            else {
                break outgoing;
            };
            let [jitter] = random()?;
            std::thread::sleep(Duration::from_millis(
                u64::from(jitter) * u64::from(attempt.min(4)),
            ));
            let before = std::mem::replace(&mut branch, self.fetch()?).tip;
            // A rival may hold the remote's lock without having moved the branch yet.
            if attempt == PUSHES || (before == branch.tip && attempt >= 3) {
                return Err(refusal);
            }
            attempt += 1;
        };
        let now = chrono::Local::now().to_rfc3339_opts(chrono::SecondsFormat::Secs, true);
        self.remote.last_sync = Some(now);
        self.save()?;
        warnings.dedup();
        Ok(Report { remote: self.remote, incoming, outgoing, warnings })
    }

    /// What a sync would carry. If the remote cannot be reached, it is judged as it was last seen.
    pub fn status(self, trader: &mut dyn Trader) -> Result<Report> {
        let mut warnings = Vec::new();
        if let Err(error) = self.repository.fetch(&self.remote.url, &self.remote.branch) {
            warnings.push(Warning::new(format!("{error} (counting from the last fetch)")));
        }
        let theirs = Branch::read(&self.repository, &self.remote.branch)?.clock;
        let ours = trader.current_clock()?;
        let incoming = theirs.lead(&ours);
        let outgoing = ours.lead(&theirs);
        Ok(Report { remote: self.remote, incoming, outgoing, warnings })
    }

    fn fetch(&self) -> Result<Branch> {
        self.repository.fetch(&self.remote.url, &self.remote.branch)?;
        Branch::read(&self.repository, &self.remote.branch)
    }

    fn save(&self) -> Result<()> {
        super::private_file::replace_durably(
            &self.settings,
            &serde_json::to_vec_pretty(&self.remote).unwrap_or_default(),
        )
    }
}

fn settings_file(context: &Context) -> Result<PathBuf> {
    Ok(super::replica_folder(context)?.join("git.json"))
}

fn read_settings(path: &Path) -> Option<Remote> {
    serde_json::from_slice(&fs::read(path).ok()?).ok()
}

/// A local path is made absolute, since later commands run from other folders.
fn locate(url: &str, base: &Path) -> Result<String> {
    if url.trim().is_empty() || url.starts_with('-') || url.chars().any(char::is_control) {
        return Err(Error::invalid(format!("--remote {url:?} is not a git URL or path")));
    }
    let path = base.join(url);
    Ok(if path.exists() { path.display().to_string() } else { url.to_owned() })
}

fn check_branch(name: &str) -> Result<String> {
    let is_part = |part: &str| {
        part.starts_with(|c: char| c.is_ascii_alphanumeric())
            && part.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c))
    };
    if name.len() > 100 || !name.split('/').all(is_part) {
        return Err(Error::invalid(format!("--branch {name:?} cannot be used"))
            .with_hint("use letters, digits, '-', '_' and '/'"));
    }
    Ok(name.to_owned())
}
