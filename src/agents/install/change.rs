//! One file's text before and after, and the writing of it.

use std::{
    fs, io,
    path::{Path, PathBuf},
};

use super::site::Site;
use crate::{
    model::{Code, Error, Fault, Result},
    ops::install,
    platform,
};

pub(super) const BOM: &str = "\u{feff}";

pub(super) struct Change {
    /// The file itself, not a link to it.
    pub path: PathBuf,
    /// The path as it is shown.
    pub name: String,
    /// What of ours it holds, such as `hooks`.
    pub parts: Vec<&'static str>,
    /// `None` if there is no such file.
    pub before: Option<String>,
    pub after: String,
    /// Whether the file stays even if nothing is left in it: a link leads to it, or it was there
    /// before the install.
    pub stays: bool,
    bom: &'static str,
    /// The folders that go with it if it leaves them empty, the innermost first.
    folders: Vec<PathBuf>,
}

/// Where `path` leads through any links, even if nothing is there yet.
pub(super) fn resolve(path: &Path) -> PathBuf {
    let mut path = path.to_owned();
    for _ in 0..16 {
        let Ok(target) = fs::read_link(&path) else { break };
        path = path.with_file_name("").join(target);
    }
    install::resolved(&path)
}

/// Whether there can be anything of ours in a file.
pub(crate) fn mentions_us(path: &Path) -> bool {
    fs::read(path).is_ok_and(|bytes| names_us(&String::from_utf8_lossy(&bytes)))
}

pub(super) fn names_us(text: &str) -> bool {
    text.contains("collab") || text.contains(".shared")
}

impl Change {
    pub fn read(path: &Path, site: &Site) -> Result<Self> {
        let name = site.shown(path);
        let text = match fs::read(path) {
            Ok(bytes) => Some(String::from_utf8(bytes).map_err(|_| {
                Error::new(Code::BrokenFile, format!("{name} is not UTF-8 text"))
                    .with_hint("nothing was changed: save it as UTF-8 and run this again")
            })?),
            Err(error) if error.kind() == io::ErrorKind::NotFound => None,
            Err(error) => return Err(Error::io(format_args!("read {name}"), &error)),
        };
        let has_bom = text.as_ref().is_some_and(|text| text.starts_with(BOM));
        let before = text.map(|text| text.strip_prefix(BOM).unwrap_or(&text).to_owned());
        Ok(Self {
            path: resolve(path),
            name,
            parts: Vec::new(),
            after: before.clone().unwrap_or_default(),
            before,
            stays: path.is_symlink(),
            bom: if has_bom { BOM } else { "" },
            folders: own_folders(path, site),
        })
    }

    /// Takes `text` as the file's new text, which `part` has brought about.
    pub fn set(&mut self, text: String, part: &'static str) {
        self.after = text;
        if !self.parts.contains(&part) {
            self.parts.push(part);
        }
    }

    pub fn refusal(&self, fault: &Fault) -> Error {
        Error::new(Code::BrokenFile, fault.warning(&self.name).to_string())
            .with_hint("no settings were changed: mend that line and run this again")
    }

    pub fn is_changed(&self) -> bool {
        self.before.as_deref().unwrap_or("") != self.after
    }

    fn is_removal(&self) -> bool {
        self.after.is_empty() && !self.stays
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

    pub fn write(&self) -> io::Result<()> {
        if self.is_removal() { self.remove() } else { self.store(&self.after) }
    }

    /// Puts back what [`Change::write`] replaced.
    pub fn undo(&self) -> io::Result<()> {
        match &self.before {
            Some(text) => self.store(text),
            None => self.remove(),
        }
    }

    fn store(&self, text: &str) -> io::Result<()> {
        let is_new = !self.path.exists();
        install::write_settings(&self.path, format!("{}{text}", self.bom).as_bytes())?;
        if is_new && text.starts_with("#!") {
            platform::make_executable(&self.path)?;
        }
        Ok(())
    }

    fn remove(&self) -> io::Result<()> {
        fs::remove_file(&self.path)?;
        self.remove_empty_folders();
        Ok(())
    }

    pub fn remove_empty_folders(&self) {
        // This fails at the first folder that holds anything, as it should.
        let _ = self.folders.iter().try_for_each(fs::remove_dir);
    }
}

/// The folders between a file and its checkout, up to any link: that must keep what it leads to.
fn own_folders(path: &Path, site: &Site) -> Vec<PathBuf> {
    let within = site.places.iter().filter_map(|place| path.strip_prefix(&place.folder).ok());
    let depth = within.map(|rest| rest.iter().count().saturating_sub(1)).min().unwrap_or(0);
    let folders = path.ancestors().skip(1).take(depth);
    folders.take_while(|folder| !folder.is_symlink()).map(Path::to_owned).collect()
}
