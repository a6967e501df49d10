//! Whether the tree can be written, and what still works when it cannot.

use std::io;

use super::Context;
use crate::model::{Error, Result};

/// Checks that the tree has room and takes writes just now.
pub(crate) fn check(context: &Context) -> Result<()> {
    let failed = |error| Error::io(format!("write in {}", context.root().display()), &error);
    context.store().probe().map_err(failed)
}

/// Lets sessions, briefings and deliveries go on if their notes in `.local/` cannot be saved.
/// Whoever calls this must pass on what [`notice`] then says.
pub(crate) fn tolerate_unwritable(context: &Context) {
    context.store().keep_unsaved();
}

/// What does not work, and why, if some note could not be saved.
pub(crate) fn notice(context: &Context) -> Option<String> {
    let cause = context.store().unsaved_cause()?;
    Some(format!(
        "{cause}. Until that is mended, mail may be told again, this session may not be known as \
         its agent, and it cannot be woken. `collab doctor` says what to do."
    ))
}

/// Each place that cannot be written, with what that stops and what to do. The tree itself is `.`.
pub(super) fn faults(context: &Context) -> Vec<(String, String)> {
    let root = context.root().display();
    let describe = |(path, error): (String, io::Error)| {
        let lost = match path.strip_prefix(".local") {
            Some(rest) if rest.starts_with("/history") => {
                "history is not kept, so a stale copy can overwrite newer text"
            }
            Some(rest) if !rest.is_empty() => "what this machine notes there is not saved",
            _ => "commands cannot change anything there",
        };
        let cure = match error.kind() {
            io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => {
                "free some space on its disk".to_owned()
            }
            io::ErrorKind::ReadOnlyFilesystem => "mount it for writing".to_owned(),
            _ => format!(
                "make all of {root} yours and writable, as with `chown -R` and `chmod -R u+w`"
            ),
        };
        let path = if path.is_empty() { ".".to_owned() } else { path };
        (path, format!("cannot be written ({error}): {lost}; {cure}"))
    };
    let mut places = context.store().unwritable_places();
    if places.is_empty()
        && let Err(error) = context.store().probe()
    {
        places.push((String::new(), error));
    }
    places.into_iter().map(describe).collect()
}
