//! Ids, roles, states and entities. Nothing here does I/O.

mod badge;
mod batch;
mod body;
mod claim;
mod conflict;
mod error;
mod handoff;
mod ids;
mod inbox;
mod keyword;
pub(crate) mod limits;
mod manifest;
mod names;
mod pasting;
mod pattern;
mod presence;
mod project;
mod review;
mod roles;
mod room;
mod shard;
mod states;
mod tally;
mod task;
mod time;

pub use badge::Badge;
pub use batch::{Batch, BatchStatus};
pub(crate) use body::Extra;
pub use body::WithBody;
pub use claim::{Claim, Intent};
pub use conflict::Conflict;
pub use error::{Code, Error, Result, Warning};
pub(crate) use error::{Fault, nearest};
pub use handoff::Handoff;
pub(crate) use ids::same_id;
pub use ids::{AgentId, TaskId};
pub use inbox::Message;
pub(crate) use keyword::{keywords, same_word};
pub(crate) use manifest::Manifest;
pub(crate) use names::{
    check_line, check_name, check_path, check_title, file_name, id_in_name, is_document,
    is_markdown, stem,
};
pub(crate) use pasting::{inert_id, path_argument};
pub(crate) use pattern::Pattern;
pub use presence::{Activity, Presence};
pub use project::{Project, ProjectStatus};
pub use review::{Remark, Review, Verdict};
pub use roles::{Permission, Role};
pub use room::{Entry, EntryKind, Room, RoomStatus};
pub use shard::Shard;
pub use states::{ConflictStatus, Lang, MailStatus, MailType, Priority, Status};
pub use tally::{Progress, Tally};
pub use task::Task;
pub use time::Time;
pub(crate) use time::parse_duration;
