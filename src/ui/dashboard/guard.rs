//! Who gets an answer: only a browser on this machine that has the printed address.

use std::sync::Arc;

use axum::{
    extract::{Request, State},
    http::{HeaderMap, HeaderValue, StatusCode, header},
    middleware::Next,
    response::{IntoResponse, Response},
};
use subtle::ConstantTimeEq;

/// Should any markup slip through, the browser still runs and fetches nothing but the page's own.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; \
    connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'";
const HEADERS: [(&str, &str); 6] = [
    ("content-security-policy", POLICY),
    // The address holds the secret.
    ("referrer-policy", "same-origin"),
    ("cache-control", "no-store"),
    ("x-content-type-options", "nosniff"),
    ("cross-origin-opener-policy", "same-origin"),
    ("cross-origin-resource-policy", "same-origin"),
];

/// A site whose name was pointed at 127.0.0.1 fails on Host; any other site fails on Origin.
fn is_local(headers: &HeaderMap) -> bool {
    let host = headers.get(header::HOST).and_then(|host| host.to_str().ok()).unwrap_or_default();
    // Any port will do, since a tunnel may have another at its near end.
    let name = host.rsplit_once(':').filter(|(_, port)| port.parse::<u16>().is_ok());
    ["127.0.0.1", "localhost"].contains(&name.map_or(host, |(name, _)| name))
        && headers.get_all(header::ORIGIN).iter().all(|origin| *origin == format!("http://{host}"))
}

pub(super) async fn admit(
    State(secret): State<Arc<str>>,
    request: Request,
    next: Next,
) -> Response {
    let given = request.uri().path().split('/').nth(1).unwrap_or_default();
    let knows_secret: bool = given.as_bytes().ct_eq(secret.as_bytes()).into();
    let mut response = if knows_secret && is_local(request.headers()) {
        next.run(request).await
    } else {
        let advice =
            "Open the whole address that `collab dashboard` printed; it is new each time.\n";
        (StatusCode::FORBIDDEN, advice).into_response()
    };
    for (name, value) in HEADERS {
        response.headers_mut().insert(name, HeaderValue::from_static(value));
    }
    response
}
