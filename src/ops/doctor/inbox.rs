//! Mail that will reach nobody.

use super::{Findings, Problem, stranger};
use crate::{
    format::inbox::folder_of,
    model::{AgentId, Badge, Entity, Message, Result, is_markdown},
    ops::{Context, inbox, rules},
};

pub(super) fn check(
    context: &Context,
    badges: &[Badge],
    members: &[AgentId],
    findings: &mut Findings,
) -> Result<()> {
    let store = context.store();
    for owner in inbox::folders(context) {
        // A folder is opened by its exact spelling. A revoked agent's old mail is no fault.
        let mut known = members.iter().chain(badges.iter().map(|badge| &badge.agent_id));
        if known.any(|agent| agent.as_str() == owner.as_str()) {
            continue;
        }
        let folder = folder_of(&owner);
        if !store.scan::<Message>(&folder)?.items.is_empty() {
            let message = format!("holds mail for {}", stranger(&owner, members));
            findings.add(Problem::UnknownAgent, &folder, message);
        }
    }
    for name in store.names(Message::FOLDER) {
        if is_markdown(&name) && Message::is_named(&name) {
            let path = format!("{}/{name}", Message::FOLDER);
            findings.add(Problem::UnknownAgent, &path, rules::NO_INBOX.to_owned());
        }
    }
    Ok(())
}
