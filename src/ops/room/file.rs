//! Finding and reading the file of a room.

use super::archive;
use crate::{
    format::{document::Document, fields::pack, room as format},
    model::{Entity, Entry, Error, Fields, Result, Room, check_name, stem},
    ops::{Context, named},
};

/// A room as its own file has it, without the archive.
pub(super) struct File {
    pub room: Room,
    pub document: Document,
    pub entries: Vec<Entry>,
}

pub(super) fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

fn paths(context: &Context) -> impl Iterator<Item = String> {
    named::paths(context, Room::FOLDER).into_iter().filter(|path| Room::is_named(file_name(path)))
}

/// The path of the room called `name` in any letter case, or else the path that it would get.
pub(super) fn path_for(context: &Context, name: &str) -> Result<String> {
    let name = name.trim().trim_start_matches('#');
    if let Some(path) = named::find(paths(context), name) {
        return Ok(path);
    }
    let name = named::bare(name);
    let path = format::path_of(&check_name("a room's name", &name)?);
    if !Room::is_named(file_name(&path)) {
        return Err(Error::invalid(format!("'{name}' cannot be used as a room's name"))
            .with_hint("a file of that name describes its folder; choose another"));
    }
    Ok(path)
}

pub(super) fn unknown(context: &Context, path: &str) -> Error {
    let known = paths(context).map(|path| stem(&path).to_owned());
    Error::unknown(Room::NOUN, stem(path), known, &format!("see `{}`", Room::LIST))
}

impl File {
    pub fn of(context: &Context, path: &str, document: Document) -> Result<Self> {
        let packed = pack(&document);
        let fields = Fields::unpack(path, &packed);
        let mut room = Room::read(&fields).map_err(|fault| fault.error(path))?;
        fields.into_warnings().iter().for_each(|doubt| context.store().warn(doubt.warning(path)));
        let entries = format::entries(&room.name, path, document.body());
        format::describe(&mut room, &entries);
        if entries.is_empty() {
            room.entries = archive::last_number(context, &room.name);
        }
        Ok(Self { room, document, entries })
    }

    /// An empty file is a room in which nothing has been said.
    pub fn parse(context: &Context, path: &str, bytes: &[u8]) -> Result<Self> {
        let document = match bytes.trim_ascii() {
            [] => format::new(stem(path)),
            _ => Document::parse(bytes).map_err(|fault| fault.error(path))?,
        };
        Self::of(context, path, document)
    }

    pub fn at(context: &Context, path: &str) -> Result<Option<Self>> {
        // A tree that cannot be written can still be read.
        let _ = archive::catch_up(context, path);
        let bytes = context.store().read_bytes(path)?;
        bytes.map(|bytes| Self::parse(context, path, &bytes)).transpose()
    }

    pub fn named(context: &Context, name: &str) -> Result<Self> {
        let path = path_for(context, name)?;
        Self::at(context, &path)?.ok_or_else(|| unknown(context, &path))
    }

    /// Every room. One that is broken is named in a warning.
    pub fn all(context: &Context) -> impl Iterator<Item = Self> {
        paths(context).filter_map(|path| {
            Self::at(context, &path).map_err(|error| context.warn(error.message)).ok()?
        })
    }
}
