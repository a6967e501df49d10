//! The bytes of attachments.
