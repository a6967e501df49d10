//! Entities of teamwork.
