//! The network tests.
