//! The integration commands.
