//! `collab_diff` and `collab_land`

use std::{sync::mpsc, thread};

use super::{
    arguments::arguments,
    call::{Call, ITEMS_BYTES, Run},
    wait::{Waited, wait_for},
};
use crate::{
    model::{Error, Result},
    ops::{
        Context,
        check::{self, Control},
        diff, land,
    },
};

arguments! {
    struct Diff {
        task_id: String,
    }
}

impl Run for Diff {
    fn run(self, call: &Call) -> Result<String> {
        let diff = diff::show(&call.context, &self.task_id, &Control::default())?;
        let (shown, rest) = diff.patch.split_at(diff.patch.floor_char_boundary(ITEMS_BYTES));
        Ok(match (shown, rest) {
            ("", _) => format!("{} has no committed changes.", diff.task),
            (_, "") => shown.to_owned(),
            _ => format!("{shown}\n… {} more bytes: run `collab diff {}`", rest.len(), diff.task),
        })
    }
}

arguments! {
    struct Land {
        task_id: Option<String>,
        verify: bool,
    }
}

impl Land {
    fn perform(self, context: &Context) -> Result<String> {
        let control = Control::default();
        if !self.verify {
            let named = Vec::from_iter(self.task_id);
            return Ok(land::describe(&land::land(context, &named, &control)?));
        }
        let id = self.task_id.ok_or_else(|| Error::invalid("verify needs a task_id"))?;
        let verified = check::verify(context, &id, &control)?;
        let log = if verified.passed { "" } else { &verified.log };
        Ok(format!("{}\n{log}", verified.describe()))
    }
}

impl Run for Land {
    /// A check may outlast the client's patience. It then goes on in this server, since stopping it
    /// each time would mean that such a team could never land.
    fn run(self, call: &Call) -> Result<String> {
        let (sender, receiver) = mpsc::channel();
        let context = call.context.clone();
        thread::spawn(move || sender.send(self.perform(&context)));
        let waited = wait_for(call, Some(u64::MAX), |patience| {
            receiver.recv_timeout(patience).ok().transpose()
        })?;
        Ok(match waited {
            Waited::Got(answer) => answer,
            Waited::Nothing(_) => "Not finished: the check still runs. Its result will be in the task's log, and a failure is mailed to the author.".to_owned(),
        })
    }
}
