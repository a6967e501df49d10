//! One document by its path, which a listing has given. That saves a search by id.

use super::{Context, memory, shard};
use crate::{
    format::{document::Document, merge::merge},
    model::{
        Code, Entity, Error, Kind, Result, Shard, TopicFile, WithBody, check_path, is_document,
        is_markdown,
    },
    store::Open,
};

/// The task, message or other entity at `path`; `None` if the file has gone.
pub(crate) fn open<E: Entity>(context: &Context, path: &str) -> Result<Option<WithBody<E>>> {
    context.may_read()?;
    Ok(context.store().open(path)?.map(Open::with_body))
}

/// The body of a Markdown document. That leaves out `peers.yaml` and `.local/`, which hold secrets.
pub(crate) fn body(context: &Context, path: &str) -> Result<String> {
    context.may_read()?;
    check_path(path)?;
    let missing = || Error::new(Code::NotFound, format!("there is no document {path}"));
    if !is_document(path) || !is_markdown(path) {
        return Err(missing());
    }
    let document = context.store().read(path)?.ok_or_else(missing)?;
    Ok(document.body().to_owned())
}

/// As [`body`], for an entity that may have been pruned from `path`.
pub(crate) fn body_even_if_pruned<E: Entity>(context: &Context, path: &str) -> Result<String> {
    body(context, path).or_else(|error| {
        if error.code != Code::NotFound {
            return Err(error);
        }
        let pruned = context.store().open_pruned::<E>(path)?.ok_or(error)?;
        Ok(pruned.document.body().to_owned())
    })
}

pub(crate) fn exists(context: &Context, path: &str) -> bool {
    context.store().stat(path).is_some()
}

/// Gives SHARD or a topic the body `text`, which was written while it had the body `base`.
/// What others have changed since then stays. If they changed the same lines, nothing is written.
pub(crate) fn rewrite(context: &Context, path: &str, base: &str, text: &str) -> Result<()> {
    check_path(path)?;
    let is_topic = Kind::of(path).is_some_and(|kind| kind.folder == TopicFile::FOLDER);
    if !is_topic && path != Shard::PATH {
        return Err(Error::invalid(format!("{path} is neither SHARD nor a topic")));
    }
    let actor = context.allowed(Kind::permission_to_write(path))?;
    let blank_start =
        base.get(..base.len() - base.trim_start_matches('\n').len()).unwrap_or_default();
    let text = format!("{blank_start}{}\n", text.trim_matches('\n'));
    context.store().write(&actor.id, |tx| {
        let gone = || Error::new(Code::NotFound, format!("{path} has been deleted"));
        let mut document = tx.read(path)?.ok_or_else(gone)?;
        let with_body = |body: &str| {
            let mut side = document.clone();
            side.set_body(body);
            side.to_bytes()
        };
        let merged = merge(Some(&with_body(base)), &document.to_bytes(), &with_body(&text));
        if let Some(collision) = merged.collisions.first() {
            let place = collision.place.name();
            return Err(Error::new(
                Code::Stale,
                format!("someone else has changed {path} under “{place}” meanwhile"),
            )
            .with_hint("copy your text, throw the draft away, and edit what is there now"));
        }
        document
            .set_body(Document::parse(&merged.bytes).map_err(|fault| fault.error(path))?.body());
        if is_topic {
            return tx.put(path, &mut document);
        }
        shard::save(context, tx, Open::new(path, document)?, &actor.id).map(drop)
    })?;
    if let Some(moved) = memory::shorten(context, &actor.id, path, false)? {
        context
            .warn(format!("{path} was too long, so its oldest entries moved to {}", moved.archive));
    }
    Ok(())
}
