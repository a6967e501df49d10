//! A project's file. Its comments are a progress log, as a task's are.

use crate::model::Project;

pub(crate) const FOLDER: &str = Project::FOLDER;
