//! The dashboard: a page built into the program, and the small server behind it.

mod api;
mod graph;
mod guard;
mod markdown;
mod requests;

use std::{
    convert::Infallible,
    io,
    net::{Ipv4Addr, TcpListener},
    sync::Arc,
    time::Duration,
};

use axum::{
    Json, Router,
    extract::{DefaultBodyLimit, Path, Query, State, rejection::JsonRejection},
    http::{StatusCode, header},
    middleware,
    response::{IntoResponse, Redirect, Response, Sse, sse},
    routing::{get, post},
};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::sync::watch;

use self::requests::Requests;
use super::{Live, Node, action::Action, detail, snapshot::Snapshot};
use crate::{
    model::{Code, Error, Result},
    ops::{self, Context, peers},
};

macro_rules! page {
    ($($name:literal)*) => { &[$(($name, include_str!(concat!("page/", $name)))),*] };
}

const PAGE: &[(&str, &str)] = page! {
    "index.html" "icon.svg" "frame.css" "pages.css" "actions.js" "api.js" "board.js" "conflicts.js"
    "devices.js" "dom.js" "graph.js" "main.js" "memory.js" "overview.js" "parts.js" "rooms.js"
    "search.js" "talk.js" "task.js" "diff.js" "drafts.js" "link.js" "mail.js"
    "digest.js" "landed.js" "run.js" "visits.js"
};
const REQUEST_BYTES: usize = 4 << 20;
/// How often an idle stream shows the page that the server is alive.
const PULSE: Duration = Duration::from_secs(3);
/// Under this name the tree remembers the port that it was last served on.
const LAST_PORT: &str = "port";

#[derive(Clone)]
struct Site {
    context: Context,
    snapshots: watch::Receiver<Arc<Snapshot>>,
    node: Node,
    requests: Arc<Requests>,
}

/// A port on loopback, and the secret that opens it.
pub(crate) struct Server {
    listener: TcpListener,
    secret: String,
    pub url: String,
}

impl Server {
    /// Listens on `port`, or on a free one if that is 0.
    pub fn bind(port: u16) -> Result<Self> {
        let unusable = |error: io::Error| {
            Error::new(Code::Network, format!("cannot listen on 127.0.0.1:{port}: {error}"))
                .with_hint("choose another with --port, or leave it out to get a free one")
        };
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).map_err(unusable)?;
        listener.set_nonblocking(true).map_err(unusable)?;
        let address = listener.local_addr().map_err(unusable)?;
        let secret = peers::new_token()?;
        Ok(Self { url: format!("http://{address}/{secret}/"), listener, secret })
    }

    /// Listens on the port that this tree last had, if that is free. A browser keeps what was typed
    /// and not sent by port, so it is then still there after a restart.
    pub fn bind_as_before(context: &Context) -> Result<Self> {
        let last = ops::watch::remembered(context, LAST_PORT).unwrap_or(0);
        Self::bind(last).or_else(|_| Self::bind(0))
    }

    /// Serves until the view is stopped.
    pub fn run(self, live: &Live, node: Node) -> Result<()> {
        let failed = |error| Error::io("start the dashboard", &error);
        let port = self.listener.local_addr().map_err(failed)?.port();
        // A tree that cannot be written is still shown, on any port the next time.
        let _ = ops::watch::remember(&live.context, LAST_PORT, &port);
        let mut builder = tokio::runtime::Builder::new_multi_thread();
        let runtime = builder.worker_threads(1).enable_all().build().map_err(failed)?;
        let listener = {
            let _inside = runtime.enter();
            tokio::net::TcpListener::from_std(self.listener).map_err(failed)?
        };
        let (publisher, snapshots) = watch::channel(Arc::clone(&live.first));
        let requests = Arc::new(Requests::default());
        let context = live.context.clone();
        let site = Site { context, snapshots, node, requests: Arc::clone(&requests) };
        runtime.spawn(axum::serve(listener, routes(&self.secret, site)).into_future());
        while let Some(snapshot) = live.next() {
            publisher.send_replace(snapshot);
        }
        // Dropping the runtime lets an action that has begun finish, so a check is ended first.
        requests.stop_all();
        Ok(())
    }
}

fn routes(secret: &str, site: Site) -> Router {
    let home = format!("/{secret}/");
    let redirect = Redirect::temporary(&home);
    Router::new()
        .route(home.trim_end_matches('/'), get(|| async { redirect }))
        .route(&home, get(|| asset(Path("index.html".to_owned()))))
        .route(&format!("{home}{{name}}"), get(asset))
        .route(&format!("{home}api/events"), get(events))
        .route(&format!("{home}api/act"), post(act))
        .route(&format!("{home}api/cancel"), post(cancel))
        .route(&format!("{home}api/visit"), post(visit))
        .route(&format!("{home}api/{{name}}"), get(ask))
        .layer(DefaultBodyLimit::max(REQUEST_BYTES))
        .layer(middleware::from_fn_with_state(Arc::from(secret), guard::admit))
        .with_state(site)
}

async fn asset(Path(name): Path<String>) -> Response {
    let Some((_, content)) = PAGE.iter().find(|(known, _)| *known == name) else {
        return StatusCode::NOT_FOUND.into_response();
    };
    let kind = match name.rsplit('.').next() {
        Some("js") => "text/javascript; charset=utf-8",
        Some("css") => "text/css; charset=utf-8",
        Some("svg") => "image/svg+xml",
        _ => "text/html; charset=utf-8",
    };
    ([(header::CONTENT_TYPE, kind)], *content).into_response()
}

/// One event at once, which covers whatever a page missed, and one after each change.
async fn events(State(Site { mut snapshots, .. }): State<Site>) -> impl IntoResponse {
    snapshots.mark_changed();
    Sse::new(futures_util::stream::unfold(snapshots, |mut snapshots| async {
        snapshots.changed().await.ok()?;
        Some((Ok::<_, Infallible>(sse::Event::default().data("changed")), snapshots))
    }))
    .keep_alive(
        sse::KeepAlive::new()
            .interval(PULSE)
            .event(sse::Event::default().event("pulse").data("alive")),
    )
}

async fn ask(
    State(site): State<Site>,
    Path(name): Path<String>,
    Query(query): Query<api::Query>,
) -> Response {
    let snapshot = Arc::clone(&site.snapshots.borrow());
    respond(move || match (name.as_str(), site.context.with_own_warnings()) {
        ("devices", context) => (site.node.status)(&context),
        ("diff", context) => site.node.with_control(&context, Arc::default(), |control| {
            let id = query.get("id").map_or("", String::as_str);
            Ok(json!(detail::changes(&context, id, control)?))
        }),
        (name, context) => api::answer(&context, &snapshot, name, &query),
    })
    .await
}

/// An action, and the name by which the page may cancel it.
#[derive(Deserialize)]
struct Submitted {
    #[serde(flatten)]
    action: Action,
    request: Option<String>,
}

async fn act(State(site): State<Site>, body: Result<Json<Submitted>, JsonRejection>) -> Response {
    respond(move || {
        let Json(Submitted { action, request }) =
            body.map_err(|fault| Error::invalid(fault.body_text()))?;
        let Site { context, node, requests, .. } = &site;
        let mut stop = Arc::default();
        if let Some(request) = request {
            ops::watch::wait_for_writers(context)?;
            let Some(begun) = requests.begin(&request) else {
                return Ok(json!({ "cancelled": true }));
            };
            stop = begun;
        }
        let outcome =
            node.with_control(context, stop, |control| action.perform(context, control))?;
        Ok(json!({ "outcome": outcome }))
    })
    .await
}

#[derive(Deserialize)]
struct Cancellation {
    request: String,
}

async fn cancel(State(site): State<Site>, Json(body): Json<Cancellation>) -> Json<Value> {
    Json(json!({ "cancelled": site.requests.cancel(&body.request) }))
}

/// The page says that the human is looking at it, and hears whether that ends an absence.
async fn visit(State(site): State<Site>) -> Response {
    respond(move || {
        Ok(json!({ "was_away": ops::digest::note_visit(&site.context.with_own_warnings()) }))
    })
    .await
}

/// Operations read files and may wait for the lock, so each gets a thread.
async fn respond(work: impl FnOnce() -> Result<Value> + Send + 'static) -> Response {
    match tokio::task::spawn_blocking(work).await {
        Ok(Ok(value)) => Json(value).into_response(),
        Ok(Err(error)) => {
            let status = match error.code {
                Code::NotFound => StatusCode::NOT_FOUND,
                Code::Denied | Code::NoActor => StatusCode::FORBIDDEN,
                Code::Io | Code::Busy => StatusCode::SERVICE_UNAVAILABLE,
                _ => StatusCode::BAD_REQUEST,
            };
            (status, Json(json!({ "error": error }))).into_response()
        }
        Err(_) => StatusCode::INTERNAL_SERVER_ERROR.into_response(),
    }
}
