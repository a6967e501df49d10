//! Entities of conversation.
