//! What a briefing says of who is who, and of the team's repositories.

use super::Part;
use crate::{
    format::text,
    model::Result,
    ops::{
        Actor, Context,
        repository::{self, Listed},
        roster,
    },
};

const OWN_BYTES: usize = 240;

fn describe(repository: &Listed) -> String {
    let mut line = repository.name.clone();
    if !repository.about.is_empty() {
        line += &format!(": {}", repository.about);
    }
    if !repository.serves.is_empty() {
        line += &format!(" (serves {})", repository.serves);
    }
    line
}

/// The lines on what the reader is for and where it works, if the team has said so.
pub(super) fn own_place(context: &Context, me: &Actor) -> Result<String> {
    let mut lines = String::new();
    if let Some(about) = roster::badge(context, &me.id)?.about {
        lines += &format!("Your part: {}\n", text::line(&about, OWN_BYTES));
    }
    if let Some(own) = repository::list(context).iter().find(|listed| listed.here) {
        lines += &format!("You work in the repository {}\n", text::line(&describe(own), OWN_BYTES));
    }
    Ok(lines)
}

/// The same of the other agents and repositories.
pub(super) fn others(context: &Context, me: &Actor) -> Result<[Part; 2]> {
    let mut agents = Vec::new();
    for badge in roster::active(context)?.iter().filter(|badge| badge.agent_id != me.id) {
        let place = badge.repository.as_ref().map(|name| format!(" in {name}"));
        let about = badge.about.as_ref().map(|about| format!(": {about}"));
        let words: String = place.into_iter().chain(about).collect();
        if !words.is_empty() {
            agents.push(format!("{}{words}", badge.agent_id));
        }
    }
    let mut repositories = repository::list(context);
    repositories.retain(|listed| !listed.here);
    Ok([
        Part::list("Who is who", agents.into_iter(), "badge list"),
        Part::list("Other repositories", repositories.iter().map(describe), "repo list"),
    ])
}
