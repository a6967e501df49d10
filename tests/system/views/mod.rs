//! The views tests.
