//! The tools for dividing the work.
