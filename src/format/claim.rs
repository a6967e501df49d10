//! A claim's file.

use super::{Entity, Fields};
use crate::model::{Claim, Fault, Intent, parse_duration, same_word};

pub(crate) const FOLDER: &str = "claims";
pub(crate) const PREFIX: &str = "CL-";
pub(crate) const DEFAULT_TTL: u64 = 3600;

impl Entity for Claim {
    const NOUN: &'static str = "claim";
    const LIST: &'static str = "collab claim list";

    fn read(fields: &Fields) -> Result<Self, Fault> {
        fields.require_frontmatter("paths: [src/main.rs]")?;
        let id = &fields.id();
        let agent = ["agent", "agent_id", "holder"].iter().find_map(|key| fields.agent(key));
        let mut lists =
            ["paths", "path", "files"].iter().map(|key| fields.list(key, str::to_owned));
        let paths = lists.find(|paths| !paths.is_empty());
        let ttl = fields.token("ttl").and_then(|text| {
            parse_duration(text).map_err(|error| fields.doubt("ttl", error.message)).ok()
        });
        let expires_at = fields.time("expires_at");
        if expires_at.as_ref().is_some_and(|time| time.end().is_none()) {
            fields.doubt(
                "expires_at",
                "is no clear time, so the claim ends `ttl` after its last edit",
            );
        }
        let ended = |status| ["released", "done", "closed"].iter().any(|w| same_word(w, status));
        let title = fields.text("title").or(fields.text("reason")).or(fields.heading());
        Ok(Self {
            id: id.to_owned(),
            title: title.unwrap_or_default().to_owned(),
            agent: agent.ok_or_else(|| fields.fault("agent", "missing; name the holder"))?,
            paths: paths.ok_or_else(|| fields.fault("paths", "missing; list what is claimed"))?,
            intent: fields.keyword_or("intent", Intent::Modify),
            task: fields.task("task"),
            ttl: ttl.map_or(DEFAULT_TTL, |ttl| ttl.num_seconds().unsigned_abs().max(1)),
            created_at: fields.time("created_at"),
            expires_at,
            path: fields.path.to_owned(),
            released: fields.token("status").is_some_and(ended),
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
