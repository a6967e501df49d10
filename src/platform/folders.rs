//! Where a user's own data is kept.

use std::path::PathBuf;

use crate::model::{Code, Error, Result};

/// The folder of this user's device keys.
pub(crate) fn keys_folder() -> Result<PathBuf> {
    Ok(data_folder()?.join("keys"))
}

/// Our folder among this user's data.
pub(crate) fn data_folder() -> Result<PathBuf> {
    let absolute =
        |name| std::env::var_os(name).map(PathBuf::from).filter(|path| path.is_absolute());
    let in_home = |folder| absolute("HOME").map(|home| home.join(folder));
    let (data, variable) = if cfg!(windows) {
        (absolute("LOCALAPPDATA"), "LOCALAPPDATA")
    } else if cfg!(target_os = "macos") {
        (in_home("Library/Application Support"), "HOME")
    } else {
        (absolute("XDG_DATA_HOME").or_else(|| in_home(".local/share")), "HOME")
    };
    data.map(|data| data.join("collab")).ok_or_else(|| {
        Error::new(Code::NotFound, "there is no data folder for this device's key and your notes")
            .with_hint(format!("set {variable} to an absolute path"))
    })
}

/// The folder of what this user has approved. It is the same on every platform.
pub(crate) fn state_folder() -> Result<PathBuf> {
    let named = std::env::var_os("XDG_STATE_HOME").map(PathBuf::from);
    let in_home = || Some(std::env::home_dir()?.join(".local/state"));
    let state = named.filter(|folder| folder.is_absolute()).or_else(in_home);
    state.map(|state| state.join("collab")).ok_or_else(|| {
        Error::invalid("there is no home folder to record the approval in").with_hint("set HOME")
    })
}

/// The user's own ignore rules, where git looks for them if no setting names a file.
pub(crate) fn git_ignore_file() -> Option<PathBuf> {
    let named = std::env::var_os("XDG_CONFIG_HOME").filter(|folder| !folder.is_empty());
    let in_home = || Some(std::env::home_dir()?.join(".config"));
    Some(named.map(PathBuf::from).or_else(in_home)?.join("git/ignore"))
}
