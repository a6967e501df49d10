//! The methods of A2A, each as operations on the tree.

use std::cmp::Reverse;

use a2a::{
    A2AError, CancelTaskRequest, GetTaskRequest, ListTasksRequest, ListTasksResponse,
    SendMessageRequest, SubscribeToTaskRequest, TaskState, error_code, methods,
};

use serde_json::{Value, json};

use super::{
    follow::Follower,
    params::parse,
    send::{self, Sent},
    session::{Outcome, Session},
    translate,
};
use crate::{
    model::{Code, Status, Task, WithBody},
    ops::{self, Context, document, task},
};

const PAGE: usize = 50;
const LARGEST_PAGE: usize = 100;

pub(super) enum Reply {
    Value(Value),
    Stream(Box<Follower>),
}

fn count(name: &str, number: Option<i32>) -> Outcome<Option<usize>> {
    let negative = |_| A2AError::invalid_params(format!("{name} cannot be negative"));
    number.map(usize::try_from).transpose().map_err(negative)
}

/// A task by its whole id. The starts and file names that a command takes name nothing in A2A.
pub(super) fn find(context: &Context, id: &str) -> Outcome<WithBody<Task>> {
    match task::show(context, id) {
        Ok(task) if task.id.as_str() == id => Ok(task),
        Err(error) if !matches!(error.code, Code::NotFound | Code::Ambiguous) => Err(error.into()),
        _ => Err(A2AError::task_not_found(id)),
    }
}

pub(super) async fn dispatch(session: Session, method: &str, params: Value) -> Outcome<Reply> {
    let value = match method {
        methods::SEND_MESSAGE | methods::SEND_STREAMING_MESSAGE => {
            return send_message(session, parse(params)?, methods::is_streaming(method)).await;
        }
        methods::SUBSCRIBE_TO_TASK => {
            let SubscribeToTaskRequest { id, .. } = parse(params)?;
            let task = session.run(move |context, _| find(context, &id)).await?;
            send::check_open(&task)?;
            return Ok(Reply::Stream(Follower::new(session, task, None, Status::is_final).into()));
        }
        methods::GET_TASK => {
            let GetTaskRequest { id, history_length, .. } = parse(params)?;
            let history = count("historyLength", history_length)?;
            json!(
                session
                    .run(move |context, _| Ok(translate::task(&find(context, &id)?, history)))
                    .await?
            )
        }
        methods::LIST_TASKS => {
            let request = parse(params)?;
            json!(session.run(move |context, _| list(context, &request)).await?)
        }
        methods::CANCEL_TASK => {
            let CancelTaskRequest { id, .. } = parse(params)?;
            json!(session.run(move |context, _| cancel(context, &id)).await?)
        }
        methods::GET_EXTENDED_AGENT_CARD => {
            return Err(A2AError::unsupported_operation("there is no extended agent card"));
        }
        _ if methods::is_valid(method) => return Err(A2AError::push_notification_not_supported()),
        _ => return Err(A2AError::method_not_found(method)),
    };
    Ok(Reply::Value(value))
}

async fn send_message(
    session: Session,
    mut request: SendMessageRequest,
    is_streaming: bool,
) -> Outcome<Reply> {
    let settings = request.configuration.take();
    if settings.as_ref().is_some_and(|given| given.task_push_notification_config.is_some()) {
        return Err(A2AError::push_notification_not_supported());
    }
    let history = count("historyLength", settings.as_ref().and_then(|given| given.history_length))?;
    let returns_at_once = settings.is_some_and(|given| given.return_immediately == Some(true));
    let task = match session.run(move |context, agent| send::send(context, agent, request)).await? {
        Sent::Receipt(message) => return Ok(Reply::Value(json!({ "message": message }))),
        Sent::Task(task) => task,
    };
    let is_turn_over = |status: Status| status.is_final() || status == Status::Blocked;
    let mut follower = Follower::new(session, task, history, is_turn_over);
    if is_streaming {
        return Ok(Reply::Stream(follower.into()));
    }
    if !returns_at_once {
        while let Some(update) = follower.next().await {
            update?;
        }
    }
    Ok(Reply::Value(json!({ "task": translate::task(&follower.task, history) })))
}

fn cancel(context: &Context, id: &str) -> Outcome<a2a::Task> {
    let task = find(context, id)?;
    // A2A makes cancelling idempotent, so that a client may try again after a lost answer.
    if task.status == Status::Cancelled {
        return Ok(translate::task(&task, None));
    }
    match task::update(context, id, Status::Cancelled, None) {
        Ok(task) => Ok(translate::task(&task, None)),
        Err(error) if matches!(error.code, Code::Denied | Code::InvalidTransition) => {
            Err(A2AError { code: error_code::TASK_NOT_CANCELABLE, ..error.into() })
        }
        Err(error) => Err(error.into()),
    }
}

/// The latest changed come first. A page's token is the place in that order at which it starts.
fn list(context: &Context, request: &ListTasksRequest) -> Outcome<ListTasksResponse> {
    let history = count("historyLength", request.history_length)?;
    let size = count("pageSize", request.page_size)?.unwrap_or(PAGE);
    if !(1..=LARGEST_PAGE).contains(&size) {
        return Err(A2AError::invalid_params(format!("pageSize must be from 1 to {LARGEST_PAGE}")));
    }
    let state = request.status.as_ref().filter(|state| **state != TaskState::Unspecified);
    let context_id = request.context_id.as_ref().filter(|id| !id.is_empty());
    let mut tasks = task::list(context, &task::Filter::default())?;
    tasks.retain(|task| {
        state.is_none_or(|state| *state == translate::state(task.status))
            && context_id.is_none_or(|id| *id == ops::a2a::context_id(task))
            && translate::changed_at(task) >= request.status_timestamp_after
    });
    let place = |task: &Task| {
        (
            Reverse(translate::changed_at(task).map_or(0, |at| at.timestamp_millis())),
            task.path.clone(),
        )
    };
    tasks.sort_by_cached_key(place);
    let start = match request.page_token.as_deref().unwrap_or_default() {
        "" => 0,
        token => {
            let parts = token.split_once(':');
            let first =
                parts.and_then(|(at, path)| Some((Reverse(at.parse().ok()?), path.to_owned())));
            let first =
                first.ok_or_else(|| A2AError::invalid_params("pageToken is not one of ours"))?;
            tasks.partition_point(|task| place(task) < first)
        }
    };
    let page = tasks.iter().skip(start).take(size).filter_map(|task| {
        let task = document::open(context, &task.path).ok()??;
        let mut task = translate::task(&task, history);
        if request.include_artifacts != Some(true) {
            task.artifacts = None;
        }
        Some(task)
    });
    let next = tasks.get(start + size).map(place);
    Ok(ListTasksResponse {
        tasks: page.collect(),
        next_page_token: next.map(|(Reverse(at), path)| format!("{at}:{path}")).unwrap_or_default(),
        page_size: size.try_into().unwrap_or(i32::MAX),
        total_size: tasks.len().try_into().unwrap_or(i32::MAX),
    })
}
