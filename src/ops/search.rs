//! The search operations.
