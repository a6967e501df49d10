//! Reminders.

use super::{Permission, Shape, kind};

/// The standing reminder for one role, in `reminders/`.
pub(crate) struct ReminderFile;

kind! {
    impl ReminderFile {
        noun: "reminder",
        folder: "reminders",
        to_write: Permission::AssignTasks,
    }
    keys {
        ROLE = "role" as Shape::Word,
        /// A duration, such as `1h`.
        EVERY = "every" as Shape::Other,
    }
}
