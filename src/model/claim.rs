//! Claims on files of the project.

use super::{
    AgentId, Fault, Fields, Key, Permission, TaskId, Time, entity, keywords, parse_duration,
    read::{self, required},
    same_word,
};

keywords! {
    /// What the holder of a claim means to do with its files.
    #[derive(Default)]
    pub enum Intent as "claim's intent" {
        /// The holder will add the files.
        Create = "create" | "add" | "new",
        /// The holder will change the files.
        #[default]
        Modify = "modify" | "edit" | "change",
        /// The holder will remove the files.
        Delete = "delete" | "remove",
    }
}

entity! {
    /// An agent's reservation of files of the project, in `claims/`.
    pub struct Claim, known by id {
        /// Its id, such as `CL-3fa85f64`.
        pub id: String = ID("id") => read::id,
        /// The reason for it.
        pub title: String = TITLE("title" | "reason") as Prose => read_reason,
        /// The agent that holds it.
        pub agent: AgentId = AGENT("agent" | "agent_id" | "holder") => required("name the holder"),
        /// Paths and globs, relative to the project.
        pub paths: Vec<String> = PATHS("paths" | "path" | "files") => required("list what is claimed"),
        /// What the holder means to do.
        pub intent: Intent = INTENT("intent"),
        /// The task that it ends with.
        pub task: Option<TaskId> = TASK("task"),
        /// For how many seconds it outlasts its last renewal.
        pub ttl: u64 = TTL("ttl") => read_ttl,
        /// When it was made.
        pub created_at: Option<Time> = CREATED_AT("created_at"),
        /// When it ends unless it is renewed, by the holder's clock.
        pub expires_at: Option<Time> = EXPIRES_AT("expires_at") => read_expiry,
        /// Whether an agent that cannot delete files has marked it as ended.
        #[serde(skip)]
        pub(crate) released: bool = STATUS("status") as Status => read_released,
    }
    kind {
        noun: "claim",
        list_command: "collab claim list",
        folder: "claims",
        prefix: "CL-",
        to_write: Permission::ClaimFiles,
        example: Some("paths: [src/main.rs]"),
    }
}

impl Claim {
    /// The `ttl` of a claim that gives none, in seconds.
    pub(crate) const DEFAULT_TTL: u64 = 3600;
}

fn read_reason(fields: &Fields, key: Key) -> Result<String, Fault> {
    Ok(fields.text(key).or(fields.heading()).unwrap_or_default().to_owned())
}

fn read_ttl(fields: &Fields, key: Key) -> Result<u64, Fault> {
    match fields.token(key).map(parse_duration) {
        Some(Ok(ttl)) => return Ok(ttl.num_seconds().unsigned_abs().max(1)),
        Some(Err(error)) => fields.warn(fields.fault(key, error.message)),
        None => {}
    }
    Ok(Claim::DEFAULT_TTL)
}

fn read_expiry(fields: &Fields, key: Key) -> Result<Option<Time>, Fault> {
    let expiry = fields.token(key).map(Time::new);
    if expiry.as_ref().is_some_and(|time| time.end().is_none()) {
        let cause = "is no clear time, so the claim ends `ttl` after its last edit";
        fields.warn(fields.fault(key, cause));
    }
    Ok(expiry)
}

fn read_released(fields: &Fields, key: Key) -> Result<bool, Fault> {
    let status = fields.token(key).unwrap_or_default();
    Ok(["released", "done", "closed"].iter().any(|word| same_word(word, status)))
}
