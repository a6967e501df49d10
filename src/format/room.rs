//! The file of a room.
