//! The teamwork commands.
