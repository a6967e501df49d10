//! Ids, roles, states and entities. Nothing here does I/O.

mod conversation;
mod entities;
mod error;
mod ids;
mod keyword;
pub(crate) mod limits;
mod names;
mod pasting;
mod roles;
mod states;
mod teamwork;
mod time;

pub use conversation::*;
pub use entities::{Badge, Conflict, Message, Shard, Task, WithBody};
pub(crate) use entities::{Extra, Manifest};
pub use error::{Code, Error, Result, Warning};
pub(crate) use error::{Fault, nearest};
pub(crate) use ids::same_id;
pub use ids::{AgentId, TaskId};
pub(crate) use keyword::{keywords, same_word};
pub(crate) use names::{
    check_line, check_name, check_path, check_title, file_name, id_in_name, is_document,
    is_markdown, stem,
};
pub(crate) use pasting::{inert_id, path_argument};
pub use roles::{Permission, Role};
pub use states::{ConflictStatus, Lang, MailStatus, MailType, Priority, Status};
pub use teamwork::*;
pub use time::Time;
pub(crate) use time::parse_duration;
