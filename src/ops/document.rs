//! Reading one document by its path, which a listing has given. That saves a search by id.

use super::Context;
use crate::{
    model::{Code, Entity, Error, Result, WithBody, check_path, is_document, is_markdown},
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

pub(crate) fn exists(context: &Context, path: &str) -> bool {
    context.store().stat(path).is_some()
}
