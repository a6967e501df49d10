//! Attachments: files of any kind, sent to a member. Only their records sync.

use std::{
    cmp::Reverse,
    fs::{self, File},
    io::{self, Read},
    path::{Path, PathBuf},
};

use serde::Serialize;

use super::{Context, inbox, roster, task};
pub use crate::model::Attachment;
use crate::{
    format::{
        file::{self, amount},
        inbox::Letter,
    },
    model::{AgentId, Code, Error, Permission, Result, TaskId, Time, WithBody, portable},
    store::{Open, blobs::Part},
};

/// A file to send.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Send {
    /// The file, of at most 1 GiB.
    pub source: PathBuf,
    /// Who is told of it: an agent, or `user`.
    pub to: AgentId,
    /// Markdown to go with it.
    pub note: String,
    /// The id of a task it is about.
    pub task: Option<String>,
}

impl Send {
    /// A file with no note.
    pub fn new(source: impl Into<PathBuf>, to: AgentId) -> Self {
        Self { source: source.into(), to, note: String::new(), task: None }
    }
}

/// Keeps a copy of a file as it is now, and mails the recipient its id. Takes L1.
pub fn send(context: &Context, request: &Send) -> Result<WithBody<Attachment>> {
    let actor = context.allowed(Permission::WriteInbox)?;
    let to = roster::member(context, &request.to)?;
    let task = request.task.as_ref().map(|id| task::find(context, id)).transpose()?;
    let task = task.map(|task| task.item.id);
    keep(context, &actor.id, &request.source, &request.note, task.as_ref(), Some(&to))
}

/// Keeps a copy of a file for another document to name, tells nobody, and gives its id.
pub(super) fn attach(
    context: &Context,
    by: &AgentId,
    source: &Path,
    task: Option<&TaskId>,
) -> Result<String> {
    Ok(keep(context, by, source, "", task, None)?.item.id)
}

fn keep(
    context: &Context,
    by: &AgentId,
    source: &Path,
    note: &str,
    task: Option<&TaskId>,
    to: Option<&AgentId>,
) -> Result<WithBody<Attachment>> {
    let store = context.store();
    let name = portable(&source.file_name().unwrap_or_default().to_string_lossy());
    let part = take_copy(context, source)?;
    let size = part.size();
    let checksum = part.checksum();

    // Until the record names them, a `remove` of the same content would take the bytes away.
    let _lock = store.lock()?;
    let was_kept = store.open_blob(&checksum).is_ok();
    store.keep_blob(part).map_err(|error| Error::io(format!("keep {name}"), &error))?;
    let sent = store.write(by, |tx| {
        let id = store.fresh_id(Attachment::FOLDER, Attachment::KIND.prefix)?;
        let (path, mut document) = file::record(&id, &name, note);
        document.set(Attachment::SIZE, size);
        document.set(Attachment::SHA256, checksum.as_str());
        document.set(Attachment::FROM, by.as_str());
        document.set(Attachment::TO, to.map(AgentId::as_str));
        document.set(Attachment::RELATED_TASK, task.map(TaskId::as_str));
        document.set(Attachment::CREATED_AT, context.timestamp());
        let record = Open::new(&path, document)?.save(tx)?;
        if let Some(to) = to {
            let letter = Letter {
                text: format!("Save it with `collab file get {id}`.\n\n{note}"),
                task: task.cloned(),
                ..Letter::new(by, to, format!("File {id}: {name} ({})", amount(size)))
            };
            inbox::post(context, tx, &letter)?;
        }
        Ok(record)
    });
    if !was_kept && sent.as_ref().is_err_and(|error| error.code == Code::TooLarge) {
        let _ = store.remove_blob(&checksum);
    }
    sent
}

fn take_copy(context: &Context, source: &Path) -> Result<Part> {
    let shown = source.display();
    let unreadable = |error| Error::io(format!("read {shown}"), &error);
    let too_large = || {
        Error::new(
            Code::TooLarge,
            format!("{shown} is over the limit of {}", amount(Attachment::LIMIT)),
        )
        .with_hint("compress or split it")
    };
    let metadata = fs::metadata(source).map_err(unreadable)?;
    if !metadata.is_file() {
        return Err(Error::invalid(format!("{shown} is not a plain file"))
            .with_hint("to send a folder, pack it into one archive"));
    } else if metadata.len() > Attachment::LIMIT {
        return Err(too_large());
    }
    let file = File::open(source).map_err(unreadable)?;
    let failed = |error| Error::io(format!("copy {shown} into the tree"), &error);
    let mut part = context.store().new_blob().map_err(failed)?;
    part.fill(file.take(Attachment::LIMIT + 1)).map_err(failed)?;
    if part.size() > Attachment::LIMIT { Err(too_large()) } else { Ok(part) }
}

/// Every attachment, the newest first.
pub fn list(context: &Context) -> Result<Vec<Attachment>> {
    context.may_read()?;
    let mut all = context.store().list::<Attachment>(Attachment::FOLDER)?;
    all.sort_by_cached_key(|item| Reverse(item.created_at.as_ref().and_then(Time::instant)));
    Ok(all)
}

/// An attachment to save.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Get {
    /// Its id, or any unique start of it.
    pub id: String,
    /// The file to make, or a folder to make it in under its own name.
    pub target: PathBuf,
    /// Whether a file that is there may be replaced.
    pub overwrite: bool,
}

impl Get {
    /// A request that replaces nothing.
    pub fn new(id: impl Into<String>, target: impl Into<PathBuf>) -> Self {
        Self { id: id.into(), target: target.into(), overwrite: false }
    }
}

/// An attachment that has been saved.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Saved {
    /// Its record.
    #[serde(flatten)]
    pub attachment: WithBody<Attachment>,
    /// The file that was made.
    pub saved_to: String,
}

/// Saves an attachment whose bytes are on this device, whole and checked, or not at all.
pub fn get(context: &Context, request: &Get) -> Result<Saved> {
    get_or_fetch(context, request, |_, _| Ok(false))
}

/// As [`get`]. If the bytes are missing or damaged, `fetch` is given their checksum and size, and
/// says whether it had anywhere to fetch them from.
pub(crate) fn get_or_fetch(
    context: &Context,
    request: &Get,
    fetch: impl FnOnce(&str, u64) -> Result<bool>,
) -> Result<Saved> {
    context.may_read()?;
    let attachment =
        context.store().find::<Attachment>(Attachment::FOLDER, &request.id)?.with_body();
    let Attachment { id, name, size, sha256, .. } = &attachment.item;
    let names_folder = request.target.to_string_lossy().ends_with(std::path::is_separator);
    let target = match names_folder || request.target.is_dir() {
        true => request.target.join(name),
        false => request.target.clone(),
    };
    let failed = |error: io::Error| match error.kind() {
        io::ErrorKind::AlreadyExists => {
            Error::new(Code::Exists, format!("{} is already there", target.display()))
                .with_hint("name another place with --out, or replace it with --force")
        }
        _ => Error::io(format!("write {}", target.display()), &error),
    };
    if !request.overwrite && target.symlink_metadata().is_ok() {
        return Err(failed(io::ErrorKind::AlreadyExists.into()));
    }
    let folder = target.parent().unwrap_or(&target);
    let copy = |source: &mut dyn Read| {
        Part::new(folder).and_then(|mut part| part.fill(source).map(|()| part)).map_err(failed)
    };
    let part = match sha256.as_deref().zip(*size) {
        Some((checksum, size)) => {
            // A place that cannot be written is found out before a long fetch.
            Part::new(folder).map_err(failed)?;
            let checked = || {
                let Ok(blob) = context.store().open_blob(checksum) else {
                    return Ok(Err("are not on this device"));
                };
                let part = copy(&mut blob.take(size + 1))?;
                Ok((part.checksum() == checksum).then_some(part).ok_or("fail their checksum"))
            };
            let about =
                |error: Error| Error { message: format!("cannot fetch {id}: {error}"), ..error };
            let found = match checked()? {
                Err(_) if fetch(checksum, size).map_err(about)? => checked()?,
                found => found,
            };
            found.map_err(|why| {
                Error::new(Code::NotFound, format!("the bytes of {id} {why}")).with_hint(
                    "they are fetched while a node runs here and on a device that has them: collab node start --detach",
                )
            })?
        }
        None => copy(&mut beside(context, &attachment)?.as_slice())?,
    };
    if request.overwrite { part.replace(&target) } else { part.create(&target) }.map_err(failed)?;
    Ok(Saved { attachment, saved_to: target.display().to_string() })
}

/// The content of an attachment that was written without a command.
fn beside(context: &Context, attachment: &Attachment) -> Result<Vec<u8>> {
    let path = format!("{}/{}", Attachment::FOLDER, attachment.name);
    context.store().read_bytes(&path)?.ok_or_else(|| {
        let record = &attachment.path;
        Error::new(Code::NotFound, format!("{record} has no sha256, and there is no {path}"))
            .with_hint("ask the sender to put the file there, or to use `collab file send`")
    })
}

/// Deletes an attachment's record, and its bytes on this device. That is for its sender, its
/// recipient, or an L3.
pub fn remove(context: &Context, id: &str) -> Result<Attachment> {
    let actor = context.allowed(Permission::WriteInbox)?;
    remove_if(context, &actor.id, id, |item| {
        let is_party = [&item.from, &item.to].into_iter().flatten().any(|party| *party == actor.id);
        if is_party { Ok(()) } else { actor.require(Permission::AssignTasks) }
    })
}

/// Deletes what [`attach`] made, if it is still there.
pub(super) fn detach(context: &Context, by: &AgentId, id: &str) -> Result<()> {
    // The id comes from a document, and may name a file that was sent to someone.
    let is_attached = |item: &Attachment| match item.to {
        None => Ok(()),
        Some(_) => Err(Error::new(Code::NotFound, format!("{id} is not attached to a document"))),
    };
    match remove_if(context, by, id, is_attached) {
        Err(error) if error.code != Code::NotFound => Err(error),
        _ => Ok(()),
    }
}

fn remove_if(
    context: &Context,
    by: &AgentId,
    id: &str,
    check: impl Fn(&Attachment) -> Result<()>,
) -> Result<Attachment> {
    let store = context.store();
    let _lock = store.lock()?;
    let removed = store.write(by, |tx| {
        let item = tx.find::<Attachment>(Attachment::FOLDER, id)?.item;
        check(&item)?;
        tx.remove(&item.path).map(|()| item)
    })?;
    // A record that cannot be read may name the same bytes.
    let rest = store.scan::<Attachment>(Attachment::FOLDER)?;
    if let Some(checksum) = &removed.sha256
        && rest.broken.is_empty()
        && rest.items.iter().all(|other| other.sha256 != removed.sha256)
    {
        let failed = |error| Error::io(format!("delete the bytes of {}", removed.id), &error);
        store.remove_blob(checksum).map_err(failed)?;
    }
    Ok(removed)
}
