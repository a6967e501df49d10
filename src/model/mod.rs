//! Ids, roles, states and entities. Nothing here does I/O.

mod error;
mod keyword;
pub(crate) mod limits;
mod states;
mod time;

pub use error::{Code, Error, Result, Warning};
pub(crate) use error::{Fault, nearest};
pub(crate) use keyword::{keywords, same_word};
pub use states::{ConflictStatus, Lang, MailStatus, MailType, Priority, Status};
pub use time::Time;
