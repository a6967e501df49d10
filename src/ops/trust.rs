//! Proof that this machine's human approved a text, such as a command or a wake route.
//!
//! Peers can write to the tree, and so can agents, even from a sandbox, while commands run outside
//! it. So such a text is used only while the user's own state folder holds its hash. Each proof is
//! for one subject of one tree, so an approval cannot be borrowed for another setting or project.

use std::{fs, io, path::PathBuf};

use sha2::{Digest, Sha256};

use super::Context;
use crate::{
    model::{Error, Result},
    platform,
};

fn hash(text: &str) -> String {
    hex::encode(Sha256::digest(text))
}

fn proof_file(context: &Context, subject: &str) -> Result<PathBuf> {
    let owner = format!("{}\n{subject}", context.root().display());
    Ok(platform::state_folder()?.join("armed").join(hash(&owner)))
}

/// Records `text` as the one that is approved for `subject`. The caller has checked that the human asks.
pub(crate) fn approve(context: &Context, subject: &str, text: &str) -> Result<()> {
    let file = proof_file(context, subject)?;
    fs::create_dir_all(file.with_file_name(""))
        .and_then(|()| fs::write(&file, hash(text)))
        .map_err(|error| Error::io(format!("write {}", file.display()), &error))
}

/// Withdraws whatever is approved for `subject`.
pub(crate) fn withdraw(context: &Context, subject: &str) -> Result<()> {
    // With no home folder, nothing can have been approved.
    let Ok(file) = proof_file(context, subject) else { return Ok(()) };
    match fs::remove_file(&file) {
        Err(error) if error.kind() != io::ErrorKind::NotFound => {
            Err(Error::io(format!("remove {}", file.display()), &error))
        }
        _ => Ok(()),
    }
}

pub(crate) fn is_approved(context: &Context, subject: &str, text: &str) -> bool {
    let Ok(file) = proof_file(context, subject) else { return false };
    fs::read_to_string(file).is_ok_and(|recorded| recorded == hash(text))
}
