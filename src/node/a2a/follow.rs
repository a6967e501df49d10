//! The updates of one task. They come from its progress log, so quick steps are not run together.

use std::collections::{HashSet, VecDeque};

use a2a::{Message, StreamResponse, TaskArtifactUpdateEvent, TaskStatusUpdateEvent};
use futures_util::{Stream, stream};
use serde_json::json;

use super::{
    calls::find,
    session::{Outcome, Session},
    translate,
};
use crate::{
    model::{Status, Task, WithBody},
    ops,
};

/// Looks in a row at which the file may be unreadable, as it is while an editor saves it.
const FAILED_LOOKS: usize = 3;

pub(super) struct Follower {
    session: Session,
    pub task: WithBody<Task>,
    is_end: fn(Status) -> bool,
    pending: VecDeque<StreamResponse>,
}

impl Follower {
    pub fn new(
        session: Session,
        task: WithBody<Task>,
        history: Option<usize>,
        is_end: fn(Status) -> bool,
    ) -> Self {
        let pending = [StreamResponse::Task(translate::task(&task, history))].into();
        Self { session, task, is_end, pending }
    }

    /// The task as it stands, and then each update up to the last.
    pub async fn next(&mut self) -> Option<Outcome<StreamResponse>> {
        let mut failures = 0;
        while self.pending.is_empty() && !(self.is_end)(self.task.status) {
            self.session.pause().await;
            let id = self.task.id.clone();
            match self.session.run(move |context, _| Ok(find(context, id.as_str()))).await {
                Ok(Ok(task)) => {
                    failures = 0;
                    self.compare(task);
                }
                Ok(Err(_)) if failures < FAILED_LOOKS => failures += 1,
                Ok(Err(error)) | Err(error) => {
                    self.is_end = |_| true;
                    return Some(Err(error));
                }
            }
        }
        self.pending.pop_front().map(Ok)
    }

    pub fn updates(self) -> impl Stream<Item = Outcome<StreamResponse>> {
        stream::unfold(self, async |mut follower| Some((follower.next().await?, follower)))
    }

    fn compare(&mut self, task: WithBody<Task>) {
        let known: HashSet<_> =
            translate::log(&self.task).into_iter().map(|(_, m)| m.message_id).collect();
        let mut status = self.task.status;
        let mut steps: Vec<(Status, Option<Message>)> = Vec::new();
        for (row, message) in translate::log(&task) {
            if !known.contains(&message.message_id) {
                // Only the frontmatter can end a task: a row may be of a change that lost a collision.
                let to = row.transition().map(|(_, to)| to);
                status = to.filter(|to| !to.is_final() || *to == task.status).unwrap_or(status);
                steps.push((status, Some(message)));
            }
        }
        if status != task.status {
            steps.push((task.status, None));
        }
        let task_id = task.id.to_string();
        let context_id = ops::a2a::context_id(&task);
        if task.status == Status::Done {
            self.pending.push_back(StreamResponse::ArtifactUpdate(TaskArtifactUpdateEvent {
                task_id: task_id.clone(),
                context_id: context_id.clone(),
                artifact: translate::document(&task),
                append: None,
                last_chunk: Some(true),
                metadata: None,
            }));
        }
        self.pending.extend(steps.into_iter().map(|(status, message)| {
            StreamResponse::StatusUpdate(TaskStatusUpdateEvent {
                task_id: task_id.clone(),
                context_id: context_id.clone(),
                status: translate::status(status, message, translate::changed_at(&task)),
                metadata: translate::metadata(json!({ "status": status })),
            })
        }));
        self.task = task;
    }
}
