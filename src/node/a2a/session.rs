//! One client's request or stream: how it reaches the tree, and hears of changes to it.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use a2a::{A2AError, error_code};
use tokio::{
    sync::watch,
    time::{sleep, timeout},
};

use crate::{
    format::text::serial_of,
    model::{AgentId, Code, Error, Message, Task},
    ops::{self, Context, watch::Change},
    sync::own_folder,
};

/// A stream looks again this often, for what the watcher missed and to check its token.
const ROUND: Duration = Duration::from_secs(5);
/// Lets a burst of changes cost one look.
const BURST: Duration = Duration::from_millis(20);
/// Outside the range that JSON-RPC reserves: the team's rules do not allow the request.
const REFUSED: i32 = 403;
pub(super) const UNAUTHENTICATED: i32 = 401;
pub(super) const TOO_MANY_REQUESTS: i32 = 429;

pub(super) type Outcome<T> = Result<T, A2AError>;

impl From<Error> for A2AError {
    fn from(error: Error) -> Self {
        let code = match error.code {
            Code::Denied | Code::InvalidTransition | Code::Held => REFUSED,
            Code::InvalidInput | Code::NotFound | Code::Ambiguous | Code::TooLarge => {
                error_code::INVALID_PARAMS
            }
            _ => error_code::INTERNAL_ERROR,
        };
        let hint = error.hint.map(|hint| format!("; {hint}")).unwrap_or_default();
        Self::new(code, error.message + &hint)
    }
}

/// The file in which this device keeps `what` about one client.
pub(super) fn client_file(
    context: &Context,
    what: &str,
    agent: &AgentId,
) -> Result<PathBuf, Error> {
    let client = serial_of(&[&agent.as_str().to_lowercase()]);
    Ok(own_folder(context, "a2a")?.join(format!("{what}-{client}")))
}

/// Wakes every stream.
#[derive(Clone, Default)]
pub(in crate::node) struct ChangeSignal(watch::Sender<()>);

impl ChangeSignal {
    pub fn notify(&self, change: &Change) {
        let matters = match change {
            Change::Document { path, .. } => {
                path.starts_with(Task::FOLDER) || path.starts_with(Message::FOLDER)
            }
            other => *other == Change::Rescan,
        };
        if matters {
            self.0.send_replace(());
        }
    }
}

pub(super) struct Session {
    root: Arc<Path>,
    token: Arc<str>,
    changes: watch::Receiver<()>,
}

pub(super) fn unauthenticated() -> A2AError {
    A2AError::new(UNAUTHENTICATED, "this takes a valid bearer token, from `collab a2a add`")
}

impl Session {
    pub fn new(root: Arc<Path>, token: &str, signal: &ChangeSignal) -> Self {
        Self { root, token: token.into(), changes: signal.0.subscribe() }
    }

    /// Does `work` as the client, off the network's thread. The token is checked each time.
    pub async fn run<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Context, &AgentId) -> Outcome<T> + Send + 'static,
    ) -> Outcome<T> {
        let root = Arc::clone(&self.root);
        let token = Arc::clone(&self.token);
        let done = tokio::task::spawn_blocking(move || {
            // A context of its own keeps a client's warnings out of the node's log.
            let context = Context::open(root)?;
            let agent = ops::a2a::bearer(&context, &token).ok_or_else(unauthenticated)?;
            work(&context.acting_as(agent.clone()), &agent)
        });
        done.await.unwrap_or_else(|error| Err(A2AError::internal(error.to_string())))
    }

    /// Returns when tasks or mail may have changed since it last did.
    pub async fn pause(&mut self) {
        let _ = timeout(ROUND, self.changes.changed()).await;
        sleep(BURST).await;
        self.changes.mark_unchanged();
    }
}
