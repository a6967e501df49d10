//! The file of a claim.
