//! The bytes of attachments, as the node passes them between devices a piece at a time.

use std::io::{self, Read, Seek, SeekFrom};

use super::Context;
use crate::model::{Error, Result};
pub(crate) use crate::store::blobs::Part;

/// Up to `length` bytes from `offset` of the attachment with this checksum.
pub(crate) fn read(
    context: &Context,
    checksum: &str,
    offset: u64,
    length: u64,
) -> io::Result<Vec<u8>> {
    let mut file = context.store().open_blob(checksum)?;
    file.seek(SeekFrom::Start(offset))?;
    let mut bytes = Vec::with_capacity(length as usize);
    file.take(length).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// Starts receiving an attachment. Nothing stays unless the part is given to [`keep`].
pub(crate) fn begin(context: &Context) -> Result<Part> {
    context.store().new_blob().map_err(unwritable)
}

pub(crate) fn append(part: &mut Part, bytes: &[u8]) -> Result<()> {
    part.add(bytes).map_err(unwritable)
}

pub(crate) fn keep(context: &Context, part: Part) -> Result<()> {
    context.store().keep_blob(part).map_err(unwritable)
}

fn unwritable(error: io::Error) -> Error {
    Error::io("keep the bytes in files/.blobs", &error)
}
