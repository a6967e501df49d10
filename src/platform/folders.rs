//! Where a user's own data is kept.

use std::path::PathBuf;

use crate::model::{Code, Error, Result};

/// The folder of this user's device keys.
pub(crate) fn keys_folder() -> Result<PathBuf> {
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
    data.map(|data| data.join("collab").join("keys")).ok_or_else(|| {
        Error::new(Code::NotFound, "there is no data folder in which to keep this device's key")
            .with_hint(format!("set {variable} to an absolute path"))
    })
}
