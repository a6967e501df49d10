//! The HTTP side: the card, the JSON-RPC endpoint and the feed.

use std::{
    collections::HashMap,
    convert::Infallible,
    path::Path,
    sync::Arc,
    time::{Duration, Instant},
};

use a2a::{A2AError, JsonRpcId, JsonRpcRequest, JsonRpcResponse, error_code, methods};
use axum::{
    Json, Router,
    body::{Body, Bytes, to_bytes},
    extract::{Query, State},
    http::{HeaderMap, StatusCode, header, uri::Authority},
    response::{
        IntoResponse, Response, Sse,
        sse::{Event, KeepAlive},
    },
    routing::{get, post},
};
use futures_util::{Stream, StreamExt, stream};
use serde::Serialize;
use serde_json::json;
use tokio::time::timeout;

use super::{
    calls::{self, Reply},
    card::card,
    feed::Feed,
    listener::TIMEOUT,
    session::{
        ChangeSignal, Outcome, Session, TOO_MANY_REQUESTS, UNAUTHENTICATED, unauthenticated,
    },
};
use crate::node::throttle::Throttle;

const BODY_BYTES: usize = 1 << 20;
/// A client may make this many requests at once, and then one in each interval.
const BURST: u32 = 200;
const INTERVAL: Duration = Duration::from_millis(100);
/// The version that A2A says a request speaks if it names none.
const UNNAMED_VERSION: &str = "0.3";

#[derive(Clone)]
struct Site {
    root: Arc<Path>,
    signal: ChangeSignal,
    url: String,
    /// By the client's agent.
    rate: Arc<Throttle<String>>,
}

pub(super) fn all(root: Arc<Path>, signal: ChangeSignal, url: String) -> Router {
    Router::new()
        .route("/.well-known/agent-card.json", get(show_card))
        .route("/", post(call))
        .route("/events", get(events))
        .with_state(Site { root, signal, url, rate: Arc::new(Throttle::new(BURST, INTERVAL)) })
}

fn text<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name)?.to_str().ok().filter(|text| !text.is_empty())
}

/// The card gives the address by which it was asked for, which is known to reach here.
async fn show_card(State(site): State<Site>, headers: HeaderMap) -> Response {
    let is_secure =
        site.url.starts_with("https") || text(&headers, "x-forwarded-proto") == Some("https");
    let host = text(&headers, "host").and_then(|host| host.parse::<Authority>().ok());
    let url = host.map(|host| format!("{}://{host}", if is_secure { "https" } else { "http" }));
    Json(card(&format!("{}/", url.unwrap_or(site.url)))).into_response()
}

/// Checks the token, reads the body, and counts the request against its client's rate.
///
/// A body that is left unread costs the client its connection. So a stranger's is never read, but
/// that of a client who is only to slow down is.
async fn admit(site: Site, headers: &HeaderMap, body: Body) -> Outcome<(Session, Bytes)> {
    let given = text(headers, "authorization").and_then(|value| value.split_once(' '));
    let bearer = given.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"));
    let session =
        Session::new(site.root, bearer.ok_or_else(unauthenticated)?.1.trim(), &site.signal);
    let agent = session.run(|_, agent| Ok(agent.to_string())).await?;
    let bytes = timeout(TIMEOUT, to_bytes(body, BODY_BYTES)).await.ok().and_then(Result::ok);
    let bytes = bytes.ok_or_else(|| {
        A2AError::invalid_request("a request must be at most 1 MiB, and arrive within 10 seconds")
    })?;
    if !site.rate.take(agent, Instant::now()) {
        return Err(A2AError::new(TOO_MANY_REQUESTS, "too many requests; try again in a second"));
    }
    Ok((session, bytes))
}

/// A2A compares only the major and minor numbers of a version.
fn check_version(version: &str) -> Outcome<()> {
    if version.trim().split('.').take(2).eq(a2a::VERSION.split('.').take(2)) {
        return Ok(());
    }
    let mut error = A2AError::version_not_supported(version);
    error.message += &format!("; send the header `A2A-Version: {}`", a2a::VERSION);
    Err(error)
}

fn envelope(id: JsonRpcId, outcome: Outcome<impl Serialize>) -> JsonRpcResponse {
    match outcome {
        Ok(result) => JsonRpcResponse::success(id, json!(result)),
        Err(error) => {
            let mut reported = error.to_jsonrpc_error();
            // The details would call a code that A2A does not know an internal error.
            if error.code > 0 {
                reported.data = None;
            }
            JsonRpcResponse::error(id, reported)
        }
    }
}

/// A request that failed before it was read as a call.
fn rejection(error: A2AError) -> Response {
    let (status, advice) = match error.code {
        UNAUTHENTICATED => (StatusCode::UNAUTHORIZED, Some([(header::WWW_AUTHENTICATE, "Bearer")])),
        TOO_MANY_REQUESTS => (StatusCode::TOO_MANY_REQUESTS, Some([(header::RETRY_AFTER, "1")])),
        error_code::INTERNAL_ERROR => (StatusCode::INTERNAL_SERVER_ERROR, None),
        _ => (StatusCode::OK, None),
    };
    // With the body unread, the connection cannot carry another request.
    let may_be_unread = !matches!(error.code, TOO_MANY_REQUESTS | error_code::PARSE_ERROR);
    let closing = may_be_unread.then_some([(header::CONNECTION, "close")]);
    (status, advice, closing, Json(envelope(JsonRpcId::Null, Err::<(), _>(error)))).into_response()
}

fn parse(bytes: &[u8]) -> Outcome<JsonRpcRequest> {
    match serde_json::from_slice::<JsonRpcRequest>(bytes) {
        Ok(request) if request.jsonrpc == "2.0" => Ok(request),
        Ok(_) => Err(A2AError::invalid_request("jsonrpc must be \"2.0\"")),
        Err(error) if error.is_data() => Err(A2AError::invalid_request(error.to_string())),
        Err(error) => Err(A2AError::parse_error(error.to_string())),
    }
}

async fn call(
    State(site): State<Site>,
    Query(query): Query<HashMap<String, String>>,
    headers: HeaderMap,
    body: Body,
) -> Response {
    let opened = admit(site, &headers, body).await;
    let opened = opened.and_then(|(session, bytes)| Ok((session, parse(&bytes)?)));
    let (session, JsonRpcRequest { id, method, params, .. }) = match opened {
        Ok(opened) => opened,
        Err(error) => return rejection(error),
    };
    let version = text(&headers, "a2a-version").or(query.get("A2A-Version").map(String::as_str));
    let reply = match check_version(version.unwrap_or(UNNAMED_VERSION)) {
        Ok(()) => calls::dispatch(session, &method, params.unwrap_or_else(|| json!({}))).await,
        Err(error) => Err(error),
    };
    let event = |id: &JsonRpcId, outcome| {
        Event::default().data(json!(envelope(id.clone(), outcome)).to_string())
    };
    match reply {
        Ok(Reply::Value(value)) if methods::is_streaming(&method) => {
            sse(stream::iter([event(&id, Ok(value))]))
        }
        Ok(Reply::Value(value)) => Json(envelope(id, Ok(value))).into_response(),
        Ok(Reply::Stream(follower)) => sse(follower
            .updates()
            .map(move |update| event(&id, update.map(|update| json!(update))))),
        Err(error) => Json(envelope(id, Err::<(), _>(error))).into_response(),
    }
}

async fn events(State(site): State<Site>, headers: HeaderMap) -> Response {
    match admit(site, &headers, Body::empty()).await {
        Ok((session, _)) => sse(Feed::new(session, text(&headers, "last-event-id")).events()),
        Err(error) => rejection(error),
    }
}

fn sse(events: impl Stream<Item = Event> + Send + 'static) -> Response {
    // Sooner than the five seconds after which common clients give up on a silent stream.
    let pulse = KeepAlive::new().interval(Duration::from_secs(3));
    Sse::new(events.map(Ok::<_, Infallible>)).keep_alive(pulse).into_response()
}
