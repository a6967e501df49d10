//! The terminal view and the web dashboard.
