//! hcom and Backlog.md, each set up for the same work as `collab`.

use std::fs;

use crate::{
    Result,
    place::{Place, installed},
    race::time,
};

pub struct Rival {
    place: Place,
    program: String,
}

impl Rival {
    fn new(name: &str, set_up: &[&str]) -> Result<Option<Self>> {
        let Some(program) = installed(name) else { return Ok(None) };
        let place = Place::new()?;
        for line in set_up {
            place.run(&program, line)?;
        }
        Ok(Some(Self { place, program }))
    }

    /// Times a command whose output must hold `proof`.
    pub fn time(&self, line: &str, proof: &str) -> Result<f64> {
        time(|| match self.place.run(&self.program, line)? {
            output if output.contains(proof) => Ok(()),
            output => Err(format!("{} {line} gave {output}", self.program).into()),
        })
    }
}

pub const HCOM_CHECK: &str = "list --format '{name} {unread_count}'";
pub const HCOM_SEND: &str = "send @alpha --name beta -- hello";

/// Two agents, of which `alpha` has `unread` messages.
pub fn hcom(unread: usize) -> Result<Option<Rival>> {
    Rival::new(
        "hcom",
        &[vec!["start --as alpha", "start --as beta"], vec![HCOM_SEND; unread]].concat(),
    )
}

pub fn backlog(tasks: usize) -> Result<Option<Rival>> {
    let set_up = [
        "init bench --defaults --integration-mode none",
        "config set remoteOperations false",
        "task create New -d 'Keep the settings in memory' --ac 'It has a test'",
    ];
    let Some(rival) = Rival::new("backlog", &set_up)? else { return Ok(None) };
    let file = |n| rival.place.project().join(format!("backlog/tasks/task-{n} - New.md"));
    let first = fs::read_to_string(file(1))?;
    for n in 2..=tasks {
        fs::write(file(n), first.replace("TASK-1", &format!("TASK-{n}")))?;
    }
    Ok(Some(rival))
}
