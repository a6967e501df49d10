//! A tree that has been removed or emptied must not empty the other devices.

use std::collections::HashSet;

use super::Folder;
use crate::{
    model::{Code, Error, Result},
    ops::tree::is_untouched_template,
    sync::{Digest, disk::Found, replica::MANIFEST},
};

impl Folder {
    /// Fails if the tree, or its `.local/`, has been removed from under this process.
    pub fn check_present(&self) -> Result<()> {
        if self.journal.is_gone() {
            let root = self.disk.root().display();
            let message = format!("{root} or its .local/ is gone; no other device was emptied");
            return Err(Error::new(Code::NoTree, message)
                .with_hint("put it back and start again, or fetch it with `collab node join`"));
        }
        Ok(())
    }

    /// The files that are gone, if so much is gone that nobody can have meant it for every device.
    pub(super) fn missing_if_emptied(&mut self) -> Result<Option<Vec<String>>> {
        let known = self.replica.digest(MANIFEST);
        let manifest = self.disk.read(vec![MANIFEST.to_owned()], u64::MAX).pop();
        let (is_lost, is_reset) = match (known, manifest) {
            (None, _) => (false, false),
            (Some(_), Some((_, Found::Absent))) => (true, false),
            (Some(known), Some((_, Found::Text(text))))
                if known != Digest::of(&text) && is_untouched_template(MANIFEST, &text) =>
            {
                (false, true)
            }
            (Some(_), _) => return Ok(None),
        };
        let present: HashSet<_> =
            self.disk.store().walk()?.into_iter().map(|(path, _)| path).collect();
        let missing = self.replica.files().filter(|path| !present.contains(*path));
        let missing: Vec<_> = missing.map(str::to_owned).collect();
        let is_bare = if is_reset { missing.len() * 2 >= self.files() } else { present.is_empty() };
        Ok((is_lost || (is_bare && missing.len() > 1)).then_some(missing))
    }

    pub(super) fn emptied(&self) -> Error {
        let root = self.disk.root().display();
        let message = format!("{root} has been emptied or has lost {MANIFEST}; no delete was sent");
        Error::new(Code::NoTree, message).with_hint(
            "put the files back, or have them written again by `collab node pull` or `collab git init`",
        )
    }

    /// Arranges for the team's files to be written again, where the tree has been emptied or git has
    /// moved them away.
    pub fn refill(&mut self) -> Result<()> {
        self.is_refilling = true;
        let Some(mut lost) = self.missing_if_emptied()? else { return Ok(()) };
        let present = self.disk.store().walk()?.into_iter().map(|(path, _)| path);
        let top = present.filter(|path| !path.contains('/')).collect();
        for (path, found) in self.disk.read(top, u64::MAX) {
            if matches!(found, Found::Text(text) if is_untouched_template(&path, &text)) {
                lost.push(path);
            }
        }
        self.replica.forget(lost);
        self.save()
    }
}
