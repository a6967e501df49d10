//! One person's notes on a project. They are kept outside the tree, under the project's `origin`, so
//! that every clone on this machine finds them and nothing syncs them.
//!
//! The folder is a tree of its own with only memory in it, so it has the same locks, history and search.

use std::path::{Path, PathBuf};

use super::{
    Context,
    memory::{self, Note},
};
use crate::{
    format::text,
    git::Repository,
    model::{AgentId, Code, Error, Permission, Result, WithBody},
    platform,
    store::Store,
};

/// One spelling for all the ways to name a remote: no scheme, user, port, `.git` or capitals.
fn normalise(url: &str) -> String {
    let url = url.trim().replace('\\', "/").to_lowercase();
    let (host, path) = match url.split_once("://") {
        Some((_, rest)) => rest.split_once('/').unwrap_or((rest, "")),
        // This is `host:path`, unless the colon is a drive's or comes after a slash.
        None => url
            .split_once(':')
            .filter(|(host, _)| host.len() > 1 && !host.contains('/'))
            .unwrap_or(("", &url)),
    };
    let host = host.rsplit('@').next().unwrap_or(host);
    let host = match host.rsplit_once(':') {
        Some((name, port)) if port.bytes().all(|digit| digit.is_ascii_digit()) => name,
        _ => host,
    };
    let path = path.trim_matches('/');
    format!("{host}/{}", path.strip_suffix(".git").unwrap_or(path).trim_end_matches('/'))
}

fn all_notes() -> Result<PathBuf> {
    Ok(platform::data_folder()?.join("personal"))
}

/// Where the notes on the repository around `folder` belong; `None` if it has no `origin`.
fn place(folder: &Path) -> Result<Option<PathBuf>> {
    let Some(repository) = Repository::around(folder)? else { return Ok(None) };
    // Git exits with 2 if there is no such remote.
    let answer = repository.git(&["remote", "get-url", "origin"]).expecting(&[0, 2])?;
    if !answer.status.success() {
        return Ok(None);
    }
    let url = String::from_utf8_lossy(&answer.stdout);
    let as_path = repository.folder().join(url.trim());
    let origin = match platform::real_path(&as_path) {
        Ok(path) => normalise(&path.to_string_lossy()),
        Err(_) => normalise(&url),
    };
    let name = origin.rsplit('/').next().unwrap_or_default();
    let name: String = name.chars().filter(char::is_ascii_alphanumeric).take(40).collect();
    Ok(Some(all_notes()?.join(format!("{name}-{}", text::serial_of(&[&origin])))))
}

/// The notes on the repository around `folder`, if there are any.
pub(crate) fn existing(folder: &Path) -> Result<Option<Context>> {
    // Someone who keeps no such notes does not wait for git.
    if !all_notes().is_ok_and(|all| all.is_dir()) {
        return Ok(None);
    }
    Ok(place(folder)?
        .filter(|place| place.is_dir())
        .map(|place| Context::unchecked(Store::new(place))))
}

fn required(folder: &Path) -> Result<Context> {
    existing(folder)?.ok_or_else(|| {
        Error::new(Code::NotFound, "you have no personal notes on this repository")
            .with_hint("add one with `collab memory add TOPIC TEXT --personal`")
    })
}

/// Adds an entry to a personal topic. In a team, an agent needs L2 for it, as for any memory.
pub(crate) fn add(
    team: Option<&Context>,
    folder: &Path,
    entry: &memory::NewEntry,
) -> Result<WithBody<Note>> {
    let author = match team {
        Some(team) => team.allowed(Permission::WriteMemory)?.id,
        None => AgentId::user(),
    };
    let place = place(folder)?.ok_or_else(|| {
        Error::new(
            Code::NotFound,
            "personal notes are kept by the git remote `origin`, and there is none here",
        )
        .with_hint("run `git remote add origin URL`, or leave out --personal")
    })?;
    let notes = Context::unchecked(Store::new(place));
    notes.store().make_folder("")?;
    Ok(with_full_path(&notes, memory::add_by(&notes, &author, entry)?))
}

pub(crate) fn show(folder: &Path, topic: &str) -> Result<WithBody<Note>> {
    let notes = required(folder)?;
    let note = memory::show(&notes, topic).map_err(|error| match error.code {
        Code::NotFound => error.with_hint(format!("your topics are in {}", notes.root().display())),
        _ => error,
    })?;
    Ok(with_full_path(&notes, note))
}

/// Copies a personal topic into the team's memory, where it syncs. Takes the human, whose notes they are.
pub(crate) fn share(team: &Context, folder: &Path, topic: &str) -> Result<WithBody<Note>> {
    let actor = team.actor()?;
    if !actor.is_human() {
        return Err(Error::denied("only the human shares personal notes")
            .with_hint("ask the human to run this in a terminal of their own"));
    }
    memory::copy(team, &actor.id, &show(folder, topic)?)
}

fn with_full_path(notes: &Context, mut note: WithBody<Note>) -> WithBody<Note> {
    note.item.path = full_path(notes, &note.item.path);
    note
}

/// A note's path as the user is shown it. A relative one would be taken to be in the team's tree.
pub(super) fn full_path(notes: &Context, path: &str) -> String {
    notes.root().join(path).to_string_lossy().into_owned()
}

#[cfg(test)]
mod tests {
    use super::normalise;

    #[test]
    fn every_spelling_of_a_remote_is_one_and_other_remotes_are_not() {
        for url in [
            "git@example.com:Team/Shop.git",
            "example.com:/team/shop",
            "ssh://git@example.com:2222/team/shop.git/",
            "https://me:token@EXAMPLE.com/team/shop\n",
        ] {
            assert_eq!(normalise(url), "example.com/team/shop", "{url}");
        }
        assert_eq!(normalise("file:///srv/shop.git"), normalise("/srv/shop/.git"));
        assert_ne!(normalise("example.com:fork/shop"), normalise("example.com:team/shop"));
    }
}
