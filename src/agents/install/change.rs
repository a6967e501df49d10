//! One file's text before and after, and the writing of it.

use std::{
    fs, io,
    path::{Component, Path, PathBuf},
};

use super::{program::portable, site::Site};
use crate::{
    model::{Code, Error, Fault, Result},
    platform,
    store::replace_file,
};

const BOM: &str = "\u{feff}";

pub(crate) struct Change {
    /// The file itself, not a link to it.
    pub(super) path: PathBuf,
    /// The path as it is shown.
    pub name: String,
    /// What of ours it holds, such as `hooks`.
    pub parts: Vec<&'static str>,
    before: Option<String>,
    pub(super) after: String,
    bom: &'static str,
    linked: bool,
    /// The folders that go with it if it leaves them empty, the innermost first.
    folders: Vec<PathBuf>,
}

/// Where a chain of links ends, even if nothing is there yet.
pub(super) fn resolve(mut path: PathBuf) -> PathBuf {
    for _ in 0..16 {
        let Ok(target) = fs::read_link(&path) else { break };
        path = path.with_file_name("").join(target);
    }
    path.canonicalize().unwrap_or(path)
}

/// Whether there can be anything of ours in a file.
pub(crate) fn mentions_us(path: &Path) -> bool {
    fs::read(path).is_ok_and(|bytes| {
        ["collab", ".shared"]
            .iter()
            .any(|word| memchr::memmem::find(&bytes, word.as_bytes()).is_some())
    })
}

impl Change {
    pub(super) fn read(path: &Path, site: &Site) -> Result<Self> {
        let within = site.checkouts.iter().filter_map(|checkout| path.strip_prefix(checkout).ok());
        let depth = within.map(|rest| rest.iter().count().saturating_sub(1)).min().unwrap_or(0);
        // A link must not be left with nothing to lead to.
        let folders = path.ancestors().skip(1).take(depth).take_while(|dir| !dir.is_symlink());
        let name = portable(path.strip_prefix(&site.project).unwrap_or(path));
        let text = match fs::read(path) {
            Ok(bytes) => Some(String::from_utf8(bytes).map_err(|_| {
                Error::new(Code::BrokenFile, format!("{name} is not UTF-8 text"))
                    .with_hint("nothing was changed: save it as UTF-8 and run this again")
            })?),
            Err(error) if error.kind() == io::ErrorKind::NotFound => None,
            Err(error) => return Err(Error::io(format_args!("read {name}"), &error)),
        };
        let bom = if text.as_ref().is_some_and(|text| text.starts_with(BOM)) { BOM } else { "" };
        let before = text.map(|text| text.strip_prefix(BOM).unwrap_or(&text).to_owned());
        Ok(Self {
            path: resolve(path.to_owned()),
            linked: path.is_symlink(),
            after: before.clone().unwrap_or_default(),
            parts: Vec::new(),
            name,
            before,
            bom,
            folders: folders.map(Path::to_owned).collect(),
        })
    }

    pub(super) fn set(&mut self, text: String, part: &'static str) {
        self.after = text;
        if !self.parts.contains(&part) {
            self.parts.push(part);
        }
    }

    pub(super) fn refusal(&self, fault: &Fault) -> Error {
        Error::new(Code::BrokenFile, fault.warning(&self.name).to_string())
            .with_hint("no settings were changed: mend that line and run this again")
    }

    pub(super) fn is_changed(&self) -> bool {
        self.before.as_deref().unwrap_or("") != self.after
    }

    fn is_removal(&self) -> bool {
        self.after.is_empty() && !self.linked
    }

    /// `create`, `update` or `remove`.
    pub fn action(&self) -> &'static str {
        match self.before {
            None => "create",
            Some(_) if self.is_removal() => "remove",
            Some(_) => "update",
        }
    }

    pub fn diff(&self) -> String {
        let diff = similar::TextDiff::from_lines(self.before.as_deref().unwrap_or(""), &self.after);
        let old = if self.before.is_some() { &self.name } else { "/dev/null" };
        let new = if self.is_removal() { "/dev/null" } else { &self.name };
        diff.unified_diff().header(old, new).to_string()
    }

    /// Writes the change. A file that held anything of the user's is first copied into `backups`,
    /// and the copy's path is returned.
    pub fn apply(&self, backups: &Path) -> Result<Option<PathBuf>> {
        let backup = (self.before.is_some() && !self.is_removal())
            .then(|| self.back_up(backups))
            .transpose()
            .map_err(|error| Error::io(format_args!("back up {}", self.name), &error))?;
        self.write().map_err(|error| Error::io(format_args!("write {}", self.name), &error))?;
        Ok(backup)
    }

    fn back_up(&self, backups: &Path) -> io::Result<PathBuf> {
        let parts = Path::new(&self.name).components();
        let name: PathBuf = parts.filter(|part| matches!(part, Component::Normal(_))).collect();
        let mut copy = backups.join(name).into_os_string();
        loop {
            // The suffix also keeps agent tools from reading the copy as instructions.
            copy.push(".bak");
            if !Path::new(&copy).exists() {
                break;
            }
        }
        let copy = PathBuf::from(copy);
        fs::create_dir_all(copy.with_file_name(""))?;
        fs::copy(&self.path, &copy)?;
        Ok(copy)
    }

    fn write(&self) -> io::Result<()> {
        if self.is_removal() {
            fs::remove_file(&self.path)?;
            // Only empty folders go.
            let _ = self.folders.iter().try_for_each(fs::remove_dir);
            return Ok(());
        }
        replace_file(&self.path, format!("{}{}", self.bom, self.after).as_bytes())?;
        if self.before.is_none() && self.after.starts_with("#!") {
            platform::make_executable(&self.path)?;
        }
        Ok(())
    }
}
