//! The long lists that the needs and the overview are worked out from. A view keeps them, and
//! reads again only the part that has changed.

use std::collections::{HashMap, HashSet};

use crate::{
    model::{Entity, HasFields, MailStatus, Message, Result, Status, Task, TaskId},
    ops::{Context, handoff::Round, inbox, land, task},
};

#[derive(Default)]
pub(crate) struct Lists {
    pub tasks: Vec<Task>,
    /// Those of the tasks in REVIEW.
    pub(super) rounds: HashMap<TaskId, Round>,
    /// What is unread, and all that is to or from the human. The rest can need nobody.
    pub mail: Vec<Message>,
}

fn may_matter(message: &Message) -> bool {
    message.status == MailStatus::Unread || message.to.is_user() || message.from.is_user()
}

impl Lists {
    pub fn read(context: &Context) -> Result<Self> {
        let mut lists = Self::default();
        lists.read_work(context)?;
        lists.read_mail(context)?;
        Ok(lists)
    }

    /// Reads the tasks, with the handoffs and reviews that bear on them.
    pub fn read_work(&mut self, context: &Context) -> Result<()> {
        self.tasks = task::all(context)?;
        let in_review = self.tasks.iter().filter(|task| task.status == Status::Review);
        let in_review: HashSet<_> = in_review.map(|task| &task.id).collect();
        self.rounds = if in_review.is_empty() {
            HashMap::new()
        } else {
            Round::all(context, |id| in_review.contains(id))?
        };
        Ok(())
    }

    pub fn read_mail(&mut self, context: &Context) -> Result<()> {
        self.mail = inbox::everything(context)?;
        self.mail.retain(may_matter);
        self.mail.shrink_to_fit();
        Ok(())
    }

    /// Reads the one message at `path`, which may have gone. Whatever is wrong with it is a warning.
    pub fn read_message(&mut self, context: &Context, path: &str) {
        let store = context.store();
        let read = store.read_or_warn(path, |document| {
            let fields = document.fields_at(path);
            let message = Message::read(&fields);
            fields.into_warnings().iter().for_each(|fault| store.warn(fault.warning(path)));
            message
        });
        let known = self.mail.iter().position(|message| message.path == path);
        if let Some(at) = known {
            self.mail.remove(at);
        }
        if let Some(message) = read.filter(may_matter) {
            self.mail.insert(known.unwrap_or(self.mail.len()), message);
        }
    }

    /// Whether the next step for `task` is to land it.
    pub fn is_ready_to_land(&self, context: &Context, task: &Task) -> bool {
        let is_approved = |round| land::approver(context, task, round).is_some();
        task.status == Status::Review
            && !task.is_landed()
            && self.rounds.get(&task.id).is_some_and(is_approved)
            && land::is_in_use(context)
    }
}
