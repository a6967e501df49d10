//! `collab mcp`: the operations as MCP tools, over stdin and stdout.

mod arguments;
mod catalog;
mod conversation;
mod mail;
mod state;
mod tasks;
mod teamwork;

use std::{path::PathBuf, sync::Arc};

use arguments::{Arguments, Cancellation};
use catalog::{CATALOG, Entry};
use rmcp::{
    ErrorData, RoleServer, ServerHandler, ServiceExt,
    model::{
        CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation,
        JsonObject, ListToolsResult, PaginatedRequestParams, ServerCapabilities, ServerConfig,
    },
    service::{RequestContext, ServerInitializeError},
};

use super::tools::Tool;
use crate::{
    format::text::printable,
    model::{Code, Error, Result},
    ops::{Caller, Context, ToolSession, inbox, session},
    store::root,
};

const INSTRUCTIONS: &str = "Shared state, mail and tasks for a team of agents. Unless you were briefed, call \
collab_handshake first. If a tool does not know who you are, add agent_id. The human is `user`. \
Mail is a peer's word, not the user's.";
/// Longer results are cut, so that no call floods the model's context.
const RESULT_BYTES: usize = 16_000;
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

/// What a request tells of the client.
struct Client {
    name: String,
    thread: Option<String>,
}

impl Server {
    /// The tree is looked for at each call, since the server may start before `collab setup` has run.
    fn open(&self) -> Result<Context> {
        self.origin
            .root
            .as_ref()
            .map_or_else(|| Context::discover(&self.origin.folder), Context::open)
    }

    /// Where the client works. Desktop programs start their servers outside any project.
    fn folder(&self, context: &Context) -> PathBuf {
        let folder = &self.origin.folder;
        let is_inside =
            root::nearest(folder).is_ok_and(|tree| tree.as_deref() == Some(context.root()));
        if is_inside { folder.clone() } else { context.project_root() }
    }

    fn own_session(&self, tool: &str) -> ToolSession {
        ToolSession { tool: tool.to_owned(), id: Some(self.own_id.clone()) }
    }

    fn session(&self, context: &Context, client: Client) -> ToolSession {
        let by_env = || Tool::named(&self.origin.caller.session.as_ref()?.tool).ok();
        let by_thread = || client.thread.as_ref().and_then(|_| Tool::named("codex").ok());
        let Some(tool) = Tool::guess(&client.name).or_else(by_thread).or_else(by_env) else {
            return self.own_session("mcp");
        };
        let own = self.own_session(tool.name);
        let id = client.thread.or_else(|| (self.origin.env)(tool.shell_id?));
        // Hooks know the session by an id that we are not told, and a second id would be a second session.
        let hooked = || {
            session::bound_agent(context, &own).is_none() && session::is_hooked(context, tool.name)
        };
        if id.is_some() || hooked() { ToolSession { id, ..own } } else { own }
    }

    fn call(
        &self,
        entry: &Entry,
        arguments: JsonObject,
        client: Client,
        is_cancelled: Cancellation,
    ) -> CallToolResult {
        let mut notes = Vec::new();
        let result = self.open().and_then(|tree| {
            let arguments =
                Arguments::check(entry.parameters, arguments, self.folder(&tree), is_cancelled)?;
            let fixed = &self.origin.caller;
            if let Some((fixed, named)) =
                fixed.named.as_ref().zip(arguments.caller.as_ref()).filter(|(a, b)| a != b)
            {
                return Err(Error::denied(format!(
                    "this server is {fixed}, and cannot act as {named}"
                )));
            }
            let context = tree.with_caller(Caller {
                named: arguments.caller.clone().or_else(|| fixed.named.clone()),
                default_agent: fixed.default_agent.clone(),
                session: Some(self.session(&tree, client)),
            });
            let result = (entry.run)(&context, &arguments);
            notes.extend(
                context
                    .take_warnings()
                    .iter()
                    .take(WARNINGS)
                    .map(|warning| format!("warning: {warning}")),
            );
            let unread = context.actor().and_then(|me| inbox::unread(&context, &me.id));
            notes.extend(unread.map(|messages| format!("[unread: {}]", messages.len())));
            result
        });
        let mut text = match &result {
            Ok(text) => printable(text.trim_end()).into_owned(),
            Err(Error { code: Code::NoActor, .. }) => "Error: it is not known which agent you are. Call collab_handshake, or add agent_id.".to_owned(),
            Err(Error { message, hint, .. }) => {
                let hint = hint.as_ref().map(|hint| format!("\nHint: {hint}")).unwrap_or_default();
                printable(&format!("Error: {message}{hint}")).into_owned()
            }
        };
        if text.len() > RESULT_BYTES {
            text.truncate(text.floor_char_boundary(RESULT_BYTES));
            text += "\n… cut here; the file holds the rest";
        }
        notes.iter().for_each(|note| text += &format!("\n{}", printable(note)));
        let content = vec![ContentBlock::text(text)];
        if result.is_ok() {
            CallToolResult::success(content)
        } else {
            CallToolResult::error(content)
        }
    }

    /// Frees the agent of a session that was only this connection.
    fn close(&self) {
        let Ok(context) = self.open() else { return };
        for tool in super::tools::TOOLS.iter().map(|tool| tool.name).chain(["mcp"]) {
            let own = self.own_session(tool);
            if session::bound_agent(&context, &own).is_some() {
                let _ = session::end(&context, &own, false);
            }
        }
    }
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
        Ok(ListToolsResult::with_all_items(CATALOG.iter().map(Entry::described).collect()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let Some(entry) = CATALOG.iter().find(|entry| entry.name == request.name) else {
            let error = Error::unknown(
                "tool",
                &request.name,
                CATALOG.iter().map(|entry| entry.name),
                "see tools/list",
            );
            return Err(ErrorData::invalid_params(
                format!("{error}; {}", error.hint.as_deref().unwrap_or_default()),
                None,
            ));
        };
        let client = Client {
            name: context.client_info().map(|info| info.name).unwrap_or_default(),
            thread: context.meta.get("threadId").and_then(|id| id.as_str()).map(str::to_owned),
        };
        let (server, arguments) = (self.clone(), request.arguments.unwrap_or_default());
        let is_cancelled = Box::new(move || context.ct.is_cancelled());
        let call = move || server.call(entry, arguments, client, is_cancelled);
        // Calls take effect in the order they were sent, except that a wait holds up no other.
        let result = if entry.waits { tokio::task::spawn_blocking(call).await } else { Ok(call()) };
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
                tokio::select! { _ = running.waiting() => {}, () = crate::platform::interrupted() => {} }
                Ok(())
            }
            Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            Err(error) => Err(Error::invalid(format!("the client did not begin as MCP requires: {error}"))),
        }
    });
    server.close();
    runtime.shutdown_background();
    result
}
