//! The outside agents that this device admits. Of each token only a hash is kept.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use subtle::ConstantTimeEq;

use crate::{
    model::{AgentId, Code, Error, Permission, Result, Role},
    ops::{Context, peers, roster},
    sync::{Exclusive, own_folder, private_file},
};

const FOLDER: &str = "a2a";
const CLIENTS: &str = "clients.json";

#[derive(Serialize, Deserialize)]
struct Admission {
    agent: String,
    hash: String,
    created_at: String,
}

#[derive(Serialize)]
pub(crate) struct Client {
    pub agent_id: AgentId,
    /// `None` while its badge is revoked or gone, which shuts it out too.
    pub role: Option<Role>,
    pub created_at: String,
}

pub(crate) struct Clients<'a>(pub &'a Context);

fn hash(token: &str) -> String {
    hex::encode(Sha256::digest(token))
}

impl Clients<'_> {
    pub(super) fn file(&self, name: &str) -> Result<PathBuf> {
        Ok(own_folder(self.0, FOLDER)?.join(name))
    }

    fn read(&self) -> Vec<Admission> {
        self.0.store().here().read_json(&format!("{FOLDER}/{CLIENTS}")).unwrap_or_default()
    }

    fn update<T>(&self, change: impl FnOnce(&mut Vec<Admission>) -> Result<T>) -> Result<T> {
        self.0.administrator(Permission::ManageBadges)?;
        let _lock = Exclusive::wait(&self.file("lock")?)?;
        let mut all = self.read();
        let outcome = change(&mut all)?;
        let json = serde_json::to_vec_pretty(&all).unwrap_or_default();
        private_file::replace_durably(&self.file(CLIENTS)?, &json).map(|()| outcome)
    }

    fn client(&self, admission: &Admission) -> Client {
        let agent_id = AgentId::written(&admission.agent);
        let role = roster::badge(self.0, &agent_id).ok().map(|badge| badge.role);
        Client { agent_id, role, created_at: admission.created_at.clone() }
    }

    /// Makes the token with which a client acts as `agent`, which must have a badge.
    pub fn add(&self, agent: &AgentId) -> Result<(Client, String)> {
        if agent.is_user() {
            return Err(Error::denied("an outside agent cannot act as the human")
                .with_hint("give it a badge of its own: collab badge issue ID --role L1"));
        }
        self.update(|all| {
            let agent = roster::member(self.0, agent)?;
            if all.iter().any(|other| AgentId::written(&other.agent) == agent) {
                return Err(Error::new(Code::Exists, format!("{agent} already has a token"))
                    .with_hint(format!("for a new one, first run `collab a2a revoke {agent}`")));
            }
            let (token, created_at) = (peers::new_token()?, self.0.timestamp());
            let admission = Admission { agent: agent.to_string(), hash: hash(&token), created_at };
            let client = self.client(&admission);
            all.push(admission);
            Ok((client, token))
        })
    }

    pub fn list(&self) -> Result<Vec<Client>> {
        self.0.may_read()?;
        Ok(self.read().iter().map(|admission| self.client(admission)).collect())
    }

    pub fn revoke(&self, agent: &AgentId) -> Result<Client> {
        self.update(|all| match all.iter().position(|one| AgentId::written(&one.agent) == *agent) {
            Some(index) => Ok(self.client(&all.remove(index))),
            None => {
                let known = all.iter().map(|one| &one.agent);
                Err(Error::unknown("client", agent.as_str(), known, "see `collab a2a list`"))
            }
        })
    }

    /// The agent that `token` stands for, while both the token and its badge are valid.
    pub(super) fn bearer(&self, token: &str) -> Option<AgentId> {
        let hash = hash(token);
        let is_its = |one: &Admission| one.hash.as_bytes().ct_eq(hash.as_bytes()).into();
        let agent = AgentId::written(&self.read().into_iter().find(is_its)?.agent);
        roster::badge(self.0, &agent).ok().map(|badge| badge.agent_id).filter(|id| !id.is_user())
    }
}
