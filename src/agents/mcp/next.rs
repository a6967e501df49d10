//! `collab_next`

use super::{
    arguments::arguments,
    call::{Call, Run},
    wait::{Waited, wait_for},
};
use crate::{model::Result, ops::next::Finder};

arguments! {
    struct Next {
        seconds: Option<u64>,
    }
}

impl Run for Next {
    fn run(self, call: &Call) -> Result<String> {
        let mut finder = Finder::new(&call.context, &call.folder)?;
        let work = match finder.look()? {
            Some(work) => work,
            None => {
                let seconds = self.seconds.or(finder.is_occupied().then_some(0));
                let waited = wait_for(call, seconds, |patience| {
                    // A look may claim a task, which a client that has given up would never see.
                    if finder.wait(patience)? && !(call.is_cancelled)() {
                        finder.look()
                    } else {
                        Ok(None)
                    }
                })?;
                match waited {
                    Waited::Got(work) => work,
                    Waited::Nothing(answer) => {
                        return Ok(format!("{answer} {}", finder.advice().unwrap_or_default()));
                    }
                }
            }
        };
        finder.given(&work);
        Ok(work.text())
    }
}
