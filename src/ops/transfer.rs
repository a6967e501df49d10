//! Passing commits and patches between devices that share no git remote, as attachments.

use std::{fs, path::PathBuf};

use tempfile::TempDir;

use super::{Context, check::Control, file, peers};
use crate::{
    git::{Repository, scratch_folder},
    model::{AgentId, Attachment, Code, Error, Result, TaskId},
};

/// Whether the tree may be on other devices too.
pub(super) fn has_peers(context: &Context) -> Result<bool> {
    Ok(peers::read(context)?.token.is_some())
}

/// Who attaches something, and for which task.
pub(super) struct Sender<'a> {
    pub context: &'a Context,
    pub by: &'a AgentId,
    pub task: Option<&'a TaskId>,
}

impl Sender<'_> {
    /// Attaches `bytes`, and gives the attachment's id.
    pub fn bytes(&self, name: &str, bytes: &[u8]) -> Result<String> {
        let folder = scratch_folder()?;
        let path = folder.path().join(name);
        fs::write(&path, bytes).map_err(|error| Error::io(format!("write {name}"), &error))?;
        file::attach(self.context, self.by, &path, self.task)
    }

    /// Attaches a git bundle of `commit`, for a clone that has the commits in `known`.
    pub fn bundle(
        &self,
        repository: &Repository,
        name: &str,
        commit: &str,
        known: &[String],
    ) -> Result<String> {
        let folder = scratch_folder()?;
        let path = folder.path().join(name);
        // A bundle holds refs, not bare commits.
        let reference = kept_as(commit);
        repository.git(&["update-ref", &reference, commit]).run()?;
        let create = repository.git(&["bundle", "create", "--quiet"]).arg(&path);
        create.args([&reference, "--not"]).args(known).run()?;
        file::attach(self.context, self.by, &path, self.task)
    }
}

/// The ref that keeps a commit which is sent or received from git's garbage collection.
fn kept_as(commit: &str) -> String {
    format!("refs/collab/transfers/{commit}")
}

/// Saves an attachment in a temporary folder, which lasts as long as the first value.
fn save(context: &Context, id: &str, control: &Control) -> Result<(TempDir, PathBuf)> {
    let folder = scratch_folder()?;
    let path = folder.path().join("attachment");
    file::get_or_fetch(context, &file::Get::new(id, &path), |checksum, size| {
        control.fetch.map_or(Ok(false), |fetch| fetch(checksum, size))
    })?;
    Ok((folder, path))
}

/// Fetches the bytes of an attachment, unless they are here.
pub(super) fn prefetch(context: &Context, id: &str, control: &Control) -> Result<()> {
    let record = context.store().find::<Attachment>(Attachment::FOLDER, id)?.item;
    if let (Some(checksum), Some(size), Some(fetch)) = (&record.sha256, record.size, control.fetch)
        && context.store().open_blob(checksum).is_err()
    {
        let had_node = fetch(checksum, size)?;
        if !had_node {
            return Err(Error::new(Code::Network, format!("{id} is not fetched yet")));
        }
    }
    Ok(())
}

pub(super) fn read(context: &Context, id: &str, control: &Control) -> Result<Vec<u8>> {
    let (_folder, path) = save(context, id, control)?;
    fs::read(path).map_err(|error| Error::io(format!("read {id}"), &error))
}

/// Brings `commit` into this clone from the attached bundle `id`, and gives its full id.
pub(super) fn receive(
    context: &Context,
    repository: &Repository,
    id: &str,
    commit: &str,
    control: &Control,
) -> Result<String> {
    let (_folder, path) = save(context, id, control)?;
    repository.git(&["bundle", "unbundle"]).arg(&path).run().map_err(|error| {
        error.with_hint(
            "this clone lacks history that the other has: fetch or pull its main line first",
        )
    })?;
    let commit = repository.commit(commit)?;
    repository.git(&["update-ref", &kept_as(&commit), &commit]).run()?;
    Ok(commit)
}
