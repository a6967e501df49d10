//! The file of a project.
