//! The replica's file: a header, then checksummed records, appended and now and then compacted.

use std::{
    fs::{self, File},
    io::{self, Write},
    path::{Path, PathBuf},
};

use xxhash_rust::xxh3::xxh3_64;

use super::{encode, replica::Record};
use crate::{
    model::{Code, Error, Result},
    platform,
    store::{Durability, Staged},
};

const MAGIC: &[u8] = b"collab replica ";
const HEADER: &[u8] = b"collab replica 1\n";
/// Appended bytes that are never worth a compaction.
const SLACK_BYTES: u64 = 1 << 20;

pub(super) struct Journal {
    path: PathBuf,
    file: File,
    len: u64,
    compact_len: u64,
    is_flushed: bool,
}

impl Journal {
    /// Opens or creates the file. Damage is [`Code::BrokenFile`]; a last record cut short by a crash is dropped.
    pub fn open(path: &Path) -> Result<(Self, Vec<Record>)> {
        let bytes = match fs::read(path) {
            Ok(bytes) => bytes,
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                return Ok((Self::create(path, &[])?, Vec::new()));
            }
            Err(error) => return Err(failed(path, &error)),
        };
        let Some(mut rest) = bytes.strip_prefix(HEADER) else {
            return Err(match bytes.strip_prefix(MAGIC) {
                Some([b'2'..=b'9', b'\n', ..]) => {
                    Error::new(Code::NewerFormat, "the replica was written by a newer collab")
                        .with_hint("upgrade collab on this machine")
                }
                _ => Error::new(Code::BrokenFile, "the replica's header is damaged"),
            });
        };
        let mut records = Vec::new();
        let mut compact_len = 0;
        while let Some((checksum, body, after)) = split_frame(rest) {
            let is_whole = xxh3_64(body) == checksum;
            let record = if is_whole { postcard::from_bytes(body).ok() } else { None };
            let Some(record) = record else {
                return Err(Error::new(Code::BrokenFile, "a record of the replica is damaged"));
            };
            let is_compact = matches!(records.as_slice(), [Record::Snapshot { .. }]);
            records.push(record);
            rest = after;
            if is_compact {
                compact_len = (bytes.len() - rest.len()) as u64;
            }
        }
        let len = (bytes.len() - rest.len()) as u64;
        if !rest.is_empty() {
            let cut = File::options().write(true).open(path).and_then(|file| file.set_len(len));
            cut.map_err(|error| failed(path, &error))?;
        }
        Ok((Self::resume(path, len, compact_len)?, records))
    }

    /// Replaces the file with one that holds `records`.
    pub fn create(path: &Path, records: &[Record]) -> Result<Self> {
        let bytes = [HEADER, &frames(records)].concat();
        // Under a fixed name, what a killed process left is reused, not piled up.
        Staged::new(path.with_extension("new"), path.to_owned(), &bytes, Durability::Durable)
            .and_then(|mut draft| draft.publish())
            .map_err(|error| failed(path, &error))?;
        Self::resume(path, bytes.len() as u64, bytes.len() as u64)
    }

    fn resume(path: &Path, len: u64, compact_len: u64) -> Result<Self> {
        let file = File::options().append(true).open(path).map_err(|error| failed(path, &error))?;
        Ok(Self { path: path.to_owned(), file, len, compact_len, is_flushed: true })
    }

    /// Does not wait for the disk: what a power cut takes from the end comes back from the files and the peers.
    pub fn append(&mut self, records: &[Record]) -> Result<()> {
        if !records.is_empty() {
            let bytes = frames(records);
            self.file.write_all(&bytes).map_err(|error| failed(&self.path, &error))?;
            self.len += bytes.len() as u64;
            self.is_flushed = false;
        }
        Ok(())
    }

    pub fn flush(&mut self) -> Result<()> {
        if !std::mem::replace(&mut self.is_flushed, true) {
            platform::flush(&self.file).map_err(|error| failed(&self.path, &error))?;
        }
        Ok(())
    }

    pub fn is_worth_compacting(&self) -> bool {
        self.len > 2 * self.compact_len + SLACK_BYTES
    }

    /// Whether the file was deleted, or replaced by another, since it was opened.
    pub fn is_gone(&self) -> bool {
        fs::metadata(&self.path).map_or(true, |metadata| metadata.len() != self.len)
    }

    pub fn path(&self) -> &Path {
        &self.path
    }
}

fn frames(records: &[Record]) -> Vec<u8> {
    let mut bytes = Vec::new();
    for body in records.iter().map(encode) {
        bytes.extend((body.len() as u64).to_le_bytes());
        bytes.extend(xxh3_64(&body).to_le_bytes());
        bytes.extend(body);
    }
    bytes
}

fn split_frame(bytes: &[u8]) -> Option<(u64, &[u8], &[u8])> {
    let (len, bytes) = bytes.split_first_chunk()?;
    let (checksum, bytes) = bytes.split_first_chunk()?;
    let (body, rest) = bytes.split_at_checked(u64::from_le_bytes(*len).try_into().ok()?)?;
    Some((u64::from_le_bytes(*checksum), body, rest))
}

fn failed(path: &Path, error: &io::Error) -> Error {
    Error::io(format_args!("keep the replica in {}", path.display()), error)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn journal_of_two(folder: &Path) -> (PathBuf, Vec<u8>) {
        let path = folder.join("replica");
        let (mut journal, _) = Journal::open(&path).unwrap();
        journal.append(&[Record::Changes(Vec::new()), Record::OnDisk(Vec::new())]).unwrap();
        let bytes = fs::read(&path).unwrap();
        (path, bytes)
    }

    #[test]
    fn a_record_cut_short_is_dropped_and_appending_goes_on() {
        let folder = tempfile::tempdir().unwrap();
        let (path, bytes) = journal_of_two(folder.path());
        fs::write(&path, &bytes[..bytes.len() - 1]).unwrap();
        let (mut journal, records) = Journal::open(&path).unwrap();
        assert_eq!(records.len(), 1);
        journal.append(&records).unwrap();
        assert_eq!(Journal::open(&path).unwrap().1.len(), 2);
    }

    #[test]
    fn damage_and_a_newer_format_are_told_apart() {
        let folder = tempfile::tempdir().unwrap();
        let (path, mut bytes) = journal_of_two(folder.path());
        bytes[HEADER.len() + 9] ^= 1;
        fs::write(&path, &bytes).unwrap();
        assert_eq!(Journal::open(&path).err().unwrap().code, Code::BrokenFile);
        fs::write(&path, "collab replica 2\n").unwrap();
        assert_eq!(Journal::open(&path).err().unwrap().code, Code::NewerFormat);
    }
}
