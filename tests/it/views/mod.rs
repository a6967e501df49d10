//! The views commands.
