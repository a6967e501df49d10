//! `collab mcp`: the operations as MCP tools, over stdin and stdout.

mod arguments;
mod badge;
mod briefing;
mod call;
mod catalog;
mod claim;
mod conflict;
mod handoff;
mod inbox;
mod land;
mod memory;
mod next;
mod peers;
mod presence;
mod review;
mod room;
mod search;
mod session;
mod shard;
mod status;
mod task;
mod wait;

use std::{path::PathBuf, sync::Arc};

use arguments::Values;
use call::{Call, IsCancelled, RESULT_BYTES};
use catalog::{CATALOG, Tool};
use rmcp::{
    ErrorData, RoleServer, ServerHandler, ServiceExt,
    model::{
        CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation,
        ListToolsResult, PaginatedRequestParams, ServerCapabilities, ServerConfig,
    },
    service::{RequestContext, ServerInitializeError},
};
use session::Client;

use crate::{
    format::text::printable,
    model::{Code, Error, Result},
    ops::{self, Caller, Context},
};

const INSTRUCTIONS: &str = "Shared state, mail and tasks for a team of agents. Unless you were briefed, call \
collab_handshake first. Then loop on collab_next. If a tool does not know who you are, add agent_id. \
The human is `user`.";
const WARNINGS: usize = 5;

/// Where and by whom the server was started.
pub(crate) struct Origin {
    /// The tree, if it was named.
    pub root: Option<PathBuf>,
    pub folder: PathBuf,
    pub caller: Caller,
    pub env: fn(&str) -> Option<String>,
}

#[derive(Clone)]
struct Server {
    origin: Arc<Origin>,
    /// The session id of a client that tells none: the connection is the session.
    own_id: String,
}

impl Server {
    /// The tree is looked for at each call, since the server may start before `collab setup` has run.
    fn open(&self) -> Result<Context> {
        match &self.origin.root {
            Some(root) => Context::open(root),
            None => Context::discover(&self.origin.folder),
        }
    }

    /// Where the client works. Desktop programs start their servers outside any project.
    fn folder(&self, tree: &Context) -> PathBuf {
        let folder = &self.origin.folder;
        let is_inside = self.origin.root.is_none()
            || Context::discover(folder).is_ok_and(|nearest| nearest.root() == tree.root());
        if is_inside { folder.clone() } else { tree.project_root() }
    }

    /// Finds the tree, and who is calling `tool` in it.
    fn prepare(
        &self,
        tool: &Tool,
        values: &Values,
        client: Client,
        is_cancelled: IsCancelled,
    ) -> Result<Call> {
        let tree = self.open()?;
        tool.check_names(values)?;
        let mut caller = self.origin.caller.clone();
        if let Some(named) = tool.named_caller(values)? {
            if let Some(fixed) = &caller.named
                && *fixed != named
            {
                let message = format!("this server is {fixed}, and cannot act as {named}");
                return Err(Error::denied(message));
            }
            caller.named = Some(named);
        }
        let session = self.session(&tree, client);
        let longest_wait = session::longest_wait(&session);
        caller.session = Some(session);
        let folder = self.folder(&tree);
        Ok(Call {
            context: tree.seen_from(&folder).with_caller(caller),
            folder,
            longest_wait,
            is_cancelled,
        })
    }

    fn call(
        &self,
        tool: &Tool,
        values: &Values,
        client: Client,
        is_cancelled: IsCancelled,
    ) -> CallToolResult {
        match self.prepare(tool, values, client, is_cancelled) {
            Ok(call) => {
                let result = (tool.run)(&call, values);
                answer(&result, &notes(&call.context))
            }
            Err(error) => answer(&Err(error), &[]),
        }
    }
}

/// What follows every result: the warnings, and how much mail waits.
fn notes(context: &Context) -> Vec<String> {
    let warnings = context.take_warnings();
    let mut notes: Vec<_> =
        warnings.iter().take(WARNINGS).map(|warning| format!("warning: {warning}")).collect();
    if warnings.len() > WARNINGS {
        notes.push(format!("warning: {} more", warnings.len() - WARNINGS));
    }
    if let Ok(me) = context.actor()
        && let Ok(unread) = ops::delivery::news::unread_mail(context, &me.id)
    {
        notes.push(format!("[unread: {}]", unread.len()));
    }
    notes
}

fn explain(error: &Error) -> String {
    // The library's own hint for this names flags of the command line.
    if error.code == Code::NoActor {
        let advice = "Call collab_handshake, or add agent_id.";
        return format!("Error: it is not known which agent you are. {advice}");
    }
    match &error.hint {
        Some(hint) => format!("Error: {error}\nHint: {hint}"),
        None => format!("Error: {error}"),
    }
}

fn answer(result: &Result<String>, notes: &[String]) -> CallToolResult {
    let mut text = match result {
        Ok(text) => printable(text.trim_end()).into_owned(),
        Err(error) => printable(&explain(error)).into_owned(),
    };
    if text.len() > RESULT_BYTES {
        text.truncate(text.floor_char_boundary(RESULT_BYTES));
        text += "\n… cut here; the file holds the rest";
    }
    for note in notes {
        text += &format!("\n{}", printable(note));
    }
    let content = vec![ContentBlock::text(text)];
    if result.is_ok() { CallToolResult::success(content) } else { CallToolResult::error(content) }
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("collab", env!("CARGO_PKG_VERSION")))
            .with_instructions(INSTRUCTIONS)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(CATALOG.iter().map(Tool::described).collect()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let Some(tool) = CATALOG.iter().find(|tool| tool.name == request.name) else {
            let names = CATALOG.iter().map(|tool| tool.name);
            let error = Error::unknown("tool", &request.name, names, "see tools/list");
            let hint = error.hint.as_deref().unwrap_or_default();
            return Err(ErrorData::invalid_params(format!("{error}; {hint}"), None));
        };
        let client = Client {
            name: context.client_info().map(|info| info.name).unwrap_or_default(),
            thread: context.meta.get("threadId").and_then(|id| id.as_str()).map(str::to_owned),
        };
        let server = self.clone();
        let values = request.arguments.unwrap_or_default();
        let is_cancelled = Box::new(move || context.ct.is_cancelled());
        let call = move || server.call(tool, &values, client, is_cancelled);
        // Calls take effect in the order they were sent, except that a wait holds up no other.
        let result = if tool.waits { tokio::task::spawn_blocking(call).await } else { Ok(call()) };
        result.map(Into::into).map_err(|error| ErrorData::internal_error(error.to_string(), None))
    }
}

/// Serves until the client closes stdin.
pub(crate) fn serve(origin: Origin) -> Result<()> {
    let own_id = format!("mcp-{}-{:x}", std::process::id(), getrandom::u32().unwrap_or_default());
    let server = Server { origin: Arc::new(origin), own_id };
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    let runtime = runtime.map_err(|error| Error::io("start the MCP server", &error))?;
    let result = runtime.block_on(async {
        match server.clone().serve(rmcp::transport::stdio()).await {
            Ok(running) => {
                tokio::select! {
                    _ = running.waiting() => {}
                    () = crate::platform::interrupted() => {}
                }
                Ok(())
            }
            Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            Err(error) => {
                Err(Error::invalid(format!("the client did not begin as MCP requires: {error}")))
            }
        }
    });
    server.end_own_session();
    runtime.shutdown_background();
    result
}
