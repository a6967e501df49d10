//! A claim's file.

use crate::model::Claim;

pub(crate) const FOLDER: &str = Claim::FOLDER;
pub(crate) const PREFIX: &str = Claim::KIND.prefix;
pub(crate) const DEFAULT_TTL: u64 = Claim::DEFAULT_TTL;
