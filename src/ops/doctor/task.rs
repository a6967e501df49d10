//! Tasks that can never be finished as they stand.

use super::{Findings, Problem, stranger};
use crate::{
    model::{AgentId, Task},
    ops::task::dependencies,
};

pub(super) fn check(tasks: &[Task], members: &[AgentId], findings: &mut Findings) {
    for task in tasks {
        for agent in task.assignee.iter().chain([&task.reviewer]) {
            if !task.status.is_final() && !members.contains(agent) {
                let message = format!("waits for {}", stranger(agent, members));
                findings.add(Problem::UnknownAgent, &task.path, message);
            }
        }
    }
    for task in dependencies::stuck(tasks) {
        let message = "can never be ready: its dependencies form a cycle";
        findings.add(Problem::DanglingReference, &task.path, message.to_owned());
    }
}
