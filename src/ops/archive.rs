//! `archive/DATE.md`: where entries go that no longer fit SHARD or a memory topic.

use chrono::{NaiveDate, SecondsFormat};

use super::Context;
use crate::{
    format::{document::Document, outline, overflow::Split},
    model::{AgentId, ArchiveFile, Result},
    store::Tx,
};

/// A day's archive goes on in a further file from this size, well short of the document limit.
const FULL: usize = 1 << 20;

/// The heading of an entry in memory or the archive.
pub(super) fn entry_title(context: &Context, by: &AgentId) -> String {
    format!("{} ({by})", context.now().to_rfc3339_opts(SecondsFormat::Secs, true))
}

/// Adds an entry to the archive of `date`, and gives the path of the file.
pub(super) fn append(
    context: &Context,
    tx: &mut Tx,
    date: NaiveDate,
    title: &str,
    text: &str,
) -> Result<String> {
    let mut part = 1;
    loop {
        let path = if part == 1 {
            format!("{}/{date}.md", ArchiveFile::FOLDER)
        } else {
            format!("{}/{date}-{part}.md", ArchiveFile::FOLDER)
        };
        let usable = match tx.read_bytes(&path)? {
            Some(bytes) if bytes.len() + text.len() >= FULL => None,
            // A broken file is left for someone to mend.
            Some(bytes) => Document::parse(&bytes).ok(),
            None => {
                let mut new = Document::new(&format!(
                    "\n# {} {date}\n",
                    context.manifest().lang.pick("Archive", "归档")
                ));
                new.set(ArchiveFile::DATE, date.to_string());
                Some(new)
            }
        };
        if let Some(mut document) = usable {
            document.set_body(&outline::append_section(document.body(), title, text));
            return tx.put(&path, &mut document).map(|()| path);
        }
        part += 1;
    }
}

/// Archives what `split` took from the document at `path`, and leaves it the rest. The caller puts
/// the document afterwards, so that a crash can only leave an entry in both places.
pub(super) fn move_overflow(
    context: &Context,
    tx: &mut Tx,
    by: &AgentId,
    path: &str,
    document: &mut Document,
    split: &Split,
) -> Result<String> {
    document.set_body(&split.kept);
    let title = format!("{} from {path}", entry_title(context, by));
    append(context, tx, context.now().date_naive(), &title, &split.moved)
}
