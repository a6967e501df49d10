//! The agents tests.
