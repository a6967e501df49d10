//! `peers.yaml`: the token, port and devices of a team on several machines. It is never synced.

use super::Context;
pub(crate) use crate::format::peers::{Node, Peers, parse};
use crate::{
    format::peers as file,
    model::{Code, Error, PeersFile, Result},
};

pub(crate) const DEFAULT_PORT: u16 = 9527;
const DEVICE: &str = "device-name";

/// What the file says; nothing if it is missing.
pub(crate) fn read(context: &Context) -> Result<Peers> {
    let Some(bytes) = context.store().read_bytes(PeersFile::PATH)? else {
        return Ok(Peers::default());
    };
    parse(&bytes).map_err(|fault| {
        fault.error(PeersFile::PATH).with_hint("mend that line; the file was left as it is")
    })
}

/// Changes the file. Keys that `change` leaves alone keep their lines, and comments stay.
pub(crate) fn update(context: &Context, change: impl FnOnce(&mut Peers)) -> Result<Peers> {
    let _lock = context.store().lock()?;
    let old = read(context)?;
    let mut new = old.clone();
    change(&mut new);
    if new == old {
        return Ok(new);
    }
    let bytes = context.store().read_bytes(PeersFile::PATH)?.unwrap_or_default();
    context.store().write_secret(PeersFile::PATH, file::edit(&bytes, &old, &new)?.as_bytes())?;
    Ok(new)
}

/// 128 random bits.
pub(crate) fn new_token() -> Result<String> {
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes)
        .map_err(|error| Error::new(Code::Io, format!("cannot draw a token: {error}")))?;
    Ok(hex::encode(bytes))
}

/// The name that this device has had since it first synced, or since `setup` planned it. A tree
/// that is on one machine only has none, and neither has a new copy.
pub(crate) fn device_name(context: &Context) -> Option<String> {
    context.store().here().read_json(DEVICE)
}

pub(crate) fn set_device_name(context: &Context, name: &str) -> Result<()> {
    context
        .store()
        .here()
        .write_json(DEVICE, &name)
        .map_err(|error| Error::io("save this device's name", &error))
}
