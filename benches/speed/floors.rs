//! What the machine itself needs for the same work, in this process and on one core.

use std::{
    fs::{self, File},
    hint::black_box,
    io::Write,
    path::Path,
};

use crate::Result;

pub fn list_and_stat(folder: &Path) -> Result {
    for entry in fs::read_dir(folder)? {
        black_box(entry?.metadata()?);
    }
    Ok(())
}

pub fn read_and_parse(folder: &Path) -> Result {
    for entry in fs::read_dir(folder)? {
        let text = fs::read_to_string(entry?.path())?;
        let front = text.split("---\n").nth(1).ok_or("no frontmatter")?;
        black_box(serde_yaml::from_str::<serde_yaml::Value>(front)?);
    }
    Ok(())
}

/// Writes aside, flushes, renames, and flushes the folder.
pub fn replace(target: &Path, text: &str) -> Result {
    let aside = target.with_file_name(".aside.tmp");
    let mut file = File::create(&aside)?;
    file.write_all(text.as_bytes())?;
    file.sync_all()?;
    fs::rename(aside, target)?;
    Ok(File::open(target.parent().ok_or("no folder")?)?.sync_all()?)
}
