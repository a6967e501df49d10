//! Opens a link: TCP, then TLS, then one HTTP request that upgrades the connection.

use std::{io, net::SocketAddr, time::Duration};

use axum::{
    Router,
    body::Body,
    extract::{Request, State},
    http::{StatusCode, header},
    response::{IntoResponse, Response},
    routing::get,
};
use hyper::{client, server, upgrade::OnUpgrade};
use hyper_util::{rt::TokioIo, service::TowerToHyperService};
use tokio::{
    net::{TcpSocket, TcpStream, lookup_host},
    sync::mpsc,
    time::timeout,
};

use super::{
    handshake::{HANDSHAKE_TIME, Link, LocalNode, Refusal},
    invite::Address,
    wire::{GREETING_BYTES, LINK_PATH, PROTOCOL},
};

const CONNECT_TIME: Duration = Duration::from_secs(4);

pub(super) async fn dial(local: &LocalNode, address: &Address) -> Result<Link, Refusal> {
    let tcp = connect(local, address).await?;
    let remote = tcp.peer_addr()?;
    let open = async {
        let (tls, channel) = local.tls.connect(tcp).await?;
        let upgraded = request_upgrade(TokioIo::new(tls)).await.map_err(io::Error::other)?;
        local.greet(TokioIo::new(upgraded), channel, remote).await
    };
    timeout(HANDSHAKE_TIME, open).await.map_err(io::Error::from)?
}

async fn connect(local: &LocalNode, address: &Address) -> io::Result<TcpStream> {
    let mut failure = io::Error::other("it has no address that --bind can reach");
    for remote in timeout(CONNECT_TIME, lookup_host((&*address.host, address.port))).await?? {
        let socket = if remote.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
        if let Some(ip) = local.bind {
            if ip.is_ipv4() != remote.is_ipv4() || (ip.is_loopback() && !remote.ip().is_loopback())
            {
                continue;
            }
            socket.bind(SocketAddr::new(ip, 0))?;
        }
        match timeout(CONNECT_TIME, socket.connect(remote)).await {
            Ok(Ok(tcp)) => return Ok(tcp),
            Ok(Err(error)) => failure = error,
            Err(elapsed) => failure = elapsed.into(),
        }
    }
    Err(failure)
}

async fn request_upgrade(
    stream: impl hyper::rt::Read + hyper::rt::Write + Unpin + Send + 'static,
) -> Result<hyper::upgrade::Upgraded, axum::BoxError> {
    let (mut sender, connection) =
        client::conn::http1::Builder::new().max_buf_size(GREETING_BYTES).handshake(stream).await?;
    let request = Request::get(LINK_PATH)
        .header(header::HOST, "collab")
        .header(header::CONNECTION, "upgrade")
        .header(header::UPGRADE, PROTOCOL)
        .body(Body::empty())?;
    let upgrade = async {
        let response = sender.send_request(request).await?;
        if response.status() != StatusCode::SWITCHING_PROTOCOLS {
            return Err(format!("it does not speak {PROTOCOL}; use one version of collab").into());
        }
        Ok::<_, axum::BoxError>(hyper::upgrade::on(response).await?)
    };
    let drive = async { Ok(connection.with_upgrades().await?) };
    Ok(tokio::try_join!(upgrade, drive)?.0)
}

pub(super) async fn answer(local: &LocalNode, tcp: TcpStream) -> Result<Link, Refusal> {
    let remote = tcp.peer_addr()?;
    let open = async {
        let (tls, channel) = local.tls.accept(tcp).await?;
        let (sender, mut upgrades) = mpsc::channel(1);
        let routes = Router::new().route(LINK_PATH, get(grant_upgrade)).with_state(sender);
        server::conn::http1::Builder::new()
            .max_buf_size(GREETING_BYTES)
            .serve_connection(TokioIo::new(tls), TowerToHyperService::new(routes))
            .with_upgrades()
            .await
            .map_err(io::Error::other)?;
        let upgrade = upgrades.try_recv().map_err(|_| io::Error::other("it asked for no link"))?;
        let upgraded = upgrade.await.map_err(io::Error::other)?;
        local.greet(TokioIo::new(upgraded), channel, remote).await
    };
    timeout(HANDSHAKE_TIME, open).await.map_err(io::Error::from)?
}

async fn grant_upgrade(
    State(upgrades): State<mpsc::Sender<OnUpgrade>>,
    request: Request,
) -> Response {
    let is_ours = request.headers().get(header::UPGRADE).is_some_and(|name| name == PROTOCOL);
    let status = match is_ours && upgrades.try_send(hyper::upgrade::on(request)).is_ok() {
        true => StatusCode::SWITCHING_PROTOCOLS,
        false => StatusCode::UPGRADE_REQUIRED,
    };
    (status, [(header::CONNECTION, "upgrade"), (header::UPGRADE, PROTOCOL)]).into_response()
}
