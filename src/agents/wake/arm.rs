//! Proof that this machine's user armed a route.
//!
//! Agents can write to the tree even from a sandbox, and a waker runs outside it. So a route is
//! used only while the user's own state folder holds its hash.

use std::{env, fs, path::PathBuf};

use sha2::{Digest, Sha256};

use crate::{
    model::{AgentId, Error, Result},
    ops::{Context, delivery::wake::Route},
};

fn proof(context: &Context, agent: &AgentId) -> Option<PathBuf> {
    let set = env::var_os("XDG_STATE_HOME").map(PathBuf::from).filter(|dir| dir.is_absolute());
    let state = set.or_else(|| Some(env::home_dir()?.join(".local/state")))?;
    let owner = format!("{}\n{}", context.root().display(), agent.as_str().to_lowercase());
    Some(state.join("collab/armed").join(hex::encode(Sha256::digest(owner))))
}

fn hash(route: &Route) -> String {
    hex::encode(Sha256::digest(serde_json::json!(route).to_string()))
}

/// Records `route` as the one that is armed for `agent`.
pub(crate) fn arm(context: &Context, agent: &AgentId, route: Option<&Route>) -> Result<()> {
    let (route, file) = match (route, proof(context, agent)) {
        (Some(route), Some(file)) => (route, file),
        (Some(_), None) => {
            return Err(Error::invalid("there is no home folder to record the route in")
                .with_hint("set HOME"));
        }
        (None, file) => {
            let _ = file.map(fs::remove_file);
            return Ok(());
        }
    };
    fs::create_dir_all(file.with_file_name(""))
        .and_then(|()| fs::write(&file, hash(route)))
        .map_err(|error| Error::io(format!("write {}", file.display()), &error))
}

pub(super) fn is_armed(context: &Context, agent: &AgentId, route: &Route) -> bool {
    let recorded = proof(context, agent).and_then(|file| fs::read_to_string(file).ok());
    recorded.is_some_and(|recorded| recorded == hash(route))
}
