//! A batch's file.

use crate::model::Batch;

pub(crate) const FOLDER: &str = Batch::FOLDER;
