//! The wait operations.
