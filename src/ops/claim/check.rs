//! Whether someone may touch a path.

use std::path::Path;

use serde::Serialize;

use super::{Ledger, ledger, place};
use crate::{
    format::text,
    git::Repository,
    model::{AgentId, Claim, Code, Error, Pattern, Result},
    ops::{Actor, Context},
};

/// Why a path is not the actor's to edit.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Obstacle {
    /// The path, relative to the project.
    pub path: String,
    /// The other agent's claim; `None` if the path is outside the actor's scope.
    pub claim: Option<Claim>,
    /// One sentence with the holder and the reason.
    pub message: String,
}

pub(super) fn is_in_scope(scope: &[String], pattern: &Pattern) -> bool {
    let bounds = scope.iter().filter_map(|glob| Pattern::new(glob, |_| false).ok());
    scope == ["**"] || pattern.is_within(&bounds.collect::<Vec<_>>())
}

/// What keeps `actor` from `path`, which means `pattern`.
pub(super) fn obstacle(
    context: &Context,
    ledger: &Ledger,
    actor: &Actor,
    path: &str,
    pattern: &Pattern,
) -> Option<Obstacle> {
    if place::is_in_tree(path) {
        return None;
    }
    let (claim, message) = if let Some((claim, held)) = ledger.against(&actor.id, path, pattern) {
        let through = if held == path { String::new() } else { format!(" as {held}") };
        let task = claim.task.as_ref().map_or(String::new(), |task| format!(", {task}"));
        let reason = match claim.title.as_str() {
            "" => String::new(),
            reason => format!(": {}", text::line(reason, 200)),
        };
        let Claim { agent: holder, intent, .. } = claim;
        let left = ledger::time_left(context, claim);
        let message =
            format!("{path} is claimed by {holder}{through} ({intent}{task}, {left} left){reason}");
        (Some(claim.clone()), message)
    } else if !is_in_scope(&actor.scope, pattern) {
        (None, format!("{path} is outside the scope of {}: {}", actor.id, actor.scope.join(", ")))
    } else {
        return None;
    };
    Some(Obstacle { path: path.to_owned(), claim, message: text::line(&message, 2000) })
}

/// What keeps `actor` from editing one file, named relative to the project.
pub(crate) fn may_edit(context: &Context, actor: &Actor, path: &str) -> Result<Option<Obstacle>> {
    let file = Pattern::file(path);
    let claims = context.store().scan::<Claim>(Claim::FOLDER)?.items;
    // Usually no claim names the file at all, and then no task or badge needs reading.
    let others = claims.iter().filter(|claim| claim.agent != actor.id);
    let mut patterns = others.flat_map(|claim| &claim.paths).map(|p| place::pattern(context, p));
    let named = patterns.any(|pattern| pattern.is_ok_and(|pattern| pattern.overlaps(&file)));
    let ledger = if named { Ledger::of(context, claims, None) } else { Ledger::default() };
    Ok(obstacle(context, &ledger, actor, path, &file))
}

/// The actor. A session that is no agent yet holds no claims, and may commit what nobody has claimed.
fn asker(context: &Context) -> Result<Actor> {
    match context.actor() {
        Err(error) if error.code == Code::NoActor => {
            Ok(Actor { id: AgentId::system(), ..Actor::human() })
        }
        known => known,
    }
}

/// What keeps the actor from these paths or globs, as seen from `folder`.
pub fn check(context: &Context, folder: &Path, paths: &[String]) -> Result<Vec<Obstacle>> {
    let actor = asker(context)?;
    let ledger = Ledger::read(context, None)?;
    let mut found = Vec::new();
    for path in paths {
        let path = place::project_path(context, folder, path)?;
        found.extend(obstacle(context, &ledger, &actor, &path, &place::pattern(context, &path)?));
    }
    Ok(found)
}

/// As [`check`], for the files that git is about to commit. Those outside the project are free.
pub fn check_staged(context: &Context, folder: &Path) -> Result<Vec<Obstacle>> {
    let repository = Repository::around(folder)?.ok_or_else(|| {
        Error::invalid(format!("git cannot tell what is staged in {}", folder.display()))
            .with_hint("run this in a git checkout, or name the paths")
    })?;
    let files = repository.staged()?;
    let actor = asker(context)?;
    let ledger = Ledger::read(context, None)?;
    let paths = files.iter().filter_map(|file| place::relative(context, folder, file));
    let obstacle = |path: String| obstacle(context, &ledger, &actor, &path, &Pattern::file(&path));
    Ok(paths.filter_map(obstacle).collect())
}

/// Each rule that a claim breaks, which only a direct edit or a split can bring about, with its file.
pub(crate) fn breaches(context: &Context, ledger: &Ledger) -> Vec<(String, String)> {
    let mut found = Vec::new();
    for ledger::Loss { claim, path, winner } in &ledger.lost {
        let message = format!("{path} overlaps {} of {}, which stands", winner.id, winner.agent);
        found.push((claim.path.clone(), message));
    }
    for claim in &ledger.live {
        let Ok(badge) = crate::ops::roster::badge(context, &claim.agent) else { continue };
        let outside = |path: &&String| {
            place::pattern(context, path).is_ok_and(|path| !is_in_scope(&badge.scope, &path))
        };
        for path in claim.paths.iter().filter(outside) {
            let message = format!("{path} is outside the scope of {}", claim.agent);
            found.push((claim.path.clone(), message));
        }
    }
    found
}
