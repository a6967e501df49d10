//! Rooms, waiting, search and attachments.
