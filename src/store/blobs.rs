//! The bytes of attachments, each named by its SHA-256, and always streamed.
//!
//! Their folder is hidden, so sync leaves it out. It is not in `.local/`, which may be deleted.

use std::{
    fs::{self, File, OpenOptions},
    io::{self, Read, Write},
    path::{Path, PathBuf},
    time::Duration,
};

use sha2::{Digest, Sha256};

use super::Store;
use crate::{
    model::{Attachment, is_checksum},
    platform,
};

fn folder() -> String {
    format!("{}/.blobs", Attachment::FOLDER)
}

const STEP_BYTES: usize = 256 << 10;
/// A part that nothing has been added to for this long was left by a killed process.
const ABANDONED: Duration = Duration::from_secs(3600);

/// A file that is being written beside its final place. Dropped, it leaves no trace.
pub(crate) struct Part {
    file: File,
    place: PathBuf,
    hash: Sha256,
    size: u64,
}

impl Part {
    pub fn new(folder: &Path) -> io::Result<Self> {
        let serial = getrandom::u64().map_err(|error| io::Error::other(error.to_string()))?;
        let place = folder.join(format!(".{serial:x}.part"));
        Ok(Self { file: File::create_new(&place)?, place, hash: Sha256::new(), size: 0 })
    }

    pub fn size(&self) -> u64 {
        self.size
    }

    /// Of what has been added so far.
    pub fn checksum(&self) -> String {
        hex::encode(self.hash.clone().finalize())
    }

    pub fn add(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.file.write_all(bytes)?;
        self.hash.update(bytes);
        self.size += bytes.len() as u64;
        Ok(())
    }

    /// Adds all of `source`, and waits until it is on the disk.
    pub fn fill(&mut self, mut source: impl Read) -> io::Result<()> {
        let mut step = Vec::with_capacity(STEP_BYTES);
        while source.by_ref().take(STEP_BYTES as u64).read_to_end(&mut step)? > 0 {
            self.add(&step)?;
            step.clear();
        }
        platform::flush(&self.file)
    }

    /// Puts the file at `target`, in place of any that is there.
    pub fn replace(self, target: &Path) -> io::Result<()> {
        platform::retry_while_open(|| fs::rename(&self.place, target))
    }

    /// Puts the file at `target`, unless anything is there.
    pub fn create(self, target: &Path) -> io::Result<()> {
        match fs::hard_link(&self.place, target) {
            Err(_) if target.symlink_metadata().is_ok() => Err(io::ErrorKind::AlreadyExists.into()),
            // Some file systems have no links.
            Err(_) => self.replace(target),
            Ok(()) => Ok(()),
        }
    }
}

impl Drop for Part {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.place);
    }
}

impl Store {
    fn blob(&self, checksum: &str) -> io::Result<PathBuf> {
        if !is_checksum(checksum) {
            return Err(io::ErrorKind::NotFound.into());
        }
        self.locate(&format!("{}/{checksum}", folder()))
    }

    pub fn open_blob(&self, checksum: &str) -> io::Result<File> {
        platform::open_plain(&self.blob(checksum)?, OpenOptions::new().read(true))
    }

    /// Starts a blob, for [`Store::keep_blob`].
    pub fn new_blob(&self) -> io::Result<Part> {
        // A tree that has vanished must stay so.
        fs::metadata(&self.root)?;
        let folder = self.locate_folder(&folder())?;
        super::atomic::make_folders(&folder)?;
        // Even where the project tracks its tree, these are never committed.
        if let Ok(mut rules) = File::create_new(folder.join(".gitignore")) {
            rules.write_all(b"*\n")?;
        }
        for entry in fs::read_dir(&folder)?.flatten() {
            let age = || entry.metadata().ok()?.modified().ok()?.elapsed().ok();
            if entry.path().extension().is_some_and(|end| end == "part") && age() > Some(ABANDONED)
            {
                let _ = fs::remove_file(entry.path());
            }
        }
        Part::new(&folder)
    }

    pub fn keep_blob(&self, part: Part) -> io::Result<()> {
        let target = self.blob(&part.checksum())?;
        part.replace(&target)?;
        platform::flush_folder(&self.locate_folder(&folder())?)
    }

    pub fn remove_blob(&self, checksum: &str) -> io::Result<()> {
        match self.blob(checksum).and_then(fs::remove_file) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
            removed => removed,
        }
    }
}
