//! Copies of settings files as they were: one folder for each run, named after its time.

use std::{
    fs, io,
    path::{Component, Path, PathBuf},
};

use super::change::Change;

/// The names that copies of the file shown as `name` get within one run's folder, in order. The
/// suffix also keeps agent tools from reading a copy as instructions.
fn copies(run: &Path, name: &str) -> impl Iterator<Item = PathBuf> {
    let parts = Path::new(name).components();
    let within: PathBuf = parts.filter(|part| matches!(part, Component::Normal(_))).collect();
    let file = run.join(within).into_os_string();
    (1..).map(move |count| {
        let mut copy = file.clone();
        copy.push(".bak".repeat(count));
        PathBuf::from(copy)
    })
}

pub(super) fn save(change: &Change, run: &Path) -> io::Result<PathBuf> {
    let copy = copies(run, &change.name).find(|copy| !copy.exists()).unwrap_or_default();
    fs::create_dir_all(copy.with_file_name(""))?;
    fs::copy(&change.path, &copy)?;
    Ok(copy)
}

/// The backups, among which an uninstall looks for the text that a file had before the install.
#[derive(Default)]
pub(super) struct Originals {
    /// The oldest first.
    runs: Vec<PathBuf>,
}

impl Originals {
    pub fn in_folder(backups: &Path) -> Self {
        let entries = fs::read_dir(backups).into_iter().flatten().flatten();
        let mut runs: Vec<_> = entries.map(|entry| entry.path()).collect();
        runs.sort();
        Self { runs }
    }

    /// The texts that the file shown as `name` has had, the newest first.
    pub fn of(&self, name: &str) -> Vec<String> {
        let mut texts = Vec::new();
        for run in &self.runs {
            texts.extend(copies(run, name).map_while(|copy| fs::read_to_string(copy).ok()));
        }
        texts.reverse();
        texts
    }
}
