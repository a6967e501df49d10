//! A batch's file.

use super::{Entity, Fields};
use crate::model::{Batch, BatchStatus, Fault};

pub(crate) const FOLDER: &str = "batches";

impl Entity for Batch {
    const NOUN: &'static str = "batch";
    const LIST: &'static str = "collab batch list";

    fn read(fields: &Fields) -> Result<Self, Fault> {
        fields.require_frontmatter("status: open")?;
        let id = &fields.id();
        let closed_at = fields.time("closed_at");
        let implied = if closed_at.is_some() { BatchStatus::Closed } else { BatchStatus::Open };
        Ok(Self {
            id: id.to_owned(),
            title: fields.title().unwrap_or(id).to_owned(),
            status: fields.keyword("status")?.unwrap_or(implied),
            created_by: fields.agent("created_by"),
            created_at: fields.time("created_at"),
            closed_at,
            path: fields.path.to_owned(),
            extra: fields.extra(),
        })
    }

    fn id(&self) -> &str {
        &self.id
    }

    fn path(&self) -> &str {
        &self.path
    }
}
