//! The socket of the A2A endpoint: plain on loopback, and TLS anywhere else.

use std::{
    net::SocketAddr,
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use axum::Router;
use hyper::server::conn::http1;
use hyper_util::{
    rt::{TokioIo, TokioTimer},
    service::TowerToHyperService,
};
use rustls::{
    ServerConfig,
    pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject},
};
use tokio::{
    io::{AsyncRead, AsyncWrite},
    net::TcpListener,
    sync::Semaphore,
    time::timeout,
};
use tokio_rustls::TlsAcceptor;

use super::{routes, session::ChangeSignal};
use crate::{
    model::{Code, Error, Result},
    node::{listener, tls},
    ops::Context,
};

const CONNECTIONS: usize = 256;
const HEAD_BYTES: usize = 32 << 10;
/// For the TLS handshake, for the head of each request, and for its body.
pub(super) const TIMEOUT: Duration = Duration::from_secs(10);

/// Where to serve A2A.
#[derive(Clone)]
pub(crate) struct Endpoint {
    pub address: SocketAddr,
    /// The PEM files of a certificate chain and its key.
    pub tls: Option<(PathBuf, PathBuf)>,
}

pub(in crate::node) struct Server {
    socket: TcpListener,
    address: SocketAddr,
    tls: Option<TlsAcceptor>,
    root: Arc<Path>,
    signal: ChangeSignal,
}

impl Server {
    pub async fn open(endpoint: &Endpoint, context: &Context) -> Result<Self> {
        let address = endpoint.address;
        if endpoint.tls.is_none() && !address.ip().is_loopback() {
            return Err(Error::invalid(format!(
                "--a2a {address} is not on loopback, so it takes TLS"
            ))
            .with_hint("add --a2a-cert and --a2a-key, or serve on 127.0.0.1"));
        }
        let tls = endpoint.tls.as_ref().map(|(chain, key)| acceptor(chain, key)).transpose()?;
        let (socket, address) = listener::bind(address, "--a2a", "--a2a").await?;
        Ok(Self {
            socket,
            address,
            tls,
            root: context.root().into(),
            signal: ChangeSignal::default(),
        })
    }

    pub fn signal(&self) -> ChangeSignal {
        self.signal.clone()
    }

    pub fn url(&self) -> String {
        format!("{}://{}", if self.tls.is_some() { "https" } else { "http" }, self.address)
    }

    pub async fn run(self) {
        let routes = routes::all(Arc::clone(&self.root), self.signal(), self.url());
        let room = Arc::new(Semaphore::new(CONNECTIONS));
        loop {
            let (tcp, _) = listener::next(&self.socket).await;
            let Ok(place) = Arc::clone(&room).try_acquire_owned() else { continue };
            let routes = routes.clone();
            let tls = self.tls.clone();
            let _ = tcp.set_nodelay(true);
            tokio::spawn(async move {
                match tls {
                    None => serve_http(tcp, routes).await,
                    Some(tls) => {
                        if let Ok(Ok(stream)) = timeout(TIMEOUT, tls.accept(tcp)).await {
                            serve_http(stream, routes).await;
                        }
                    }
                }
                drop(place);
            });
        }
    }
}

async fn serve_http(stream: impl AsyncRead + AsyncWrite + Unpin, routes: Router) {
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new()).header_read_timeout(TIMEOUT).max_buf_size(HEAD_BYTES);
    let _ = http.serve_connection(TokioIo::new(stream), TowerToHyperService::new(routes)).await;
}

fn acceptor(chain: &Path, key: &Path) -> Result<TlsAcceptor> {
    let unusable = |flag: &str, path: &Path, why: &dyn std::fmt::Display| {
        Error::new(Code::InvalidInput, format!("{flag} {} cannot be used: {why}", path.display()))
            .with_hint("give a certificate chain and its private key, both as PEM")
    };
    let certificates = CertificateDer::pem_file_iter(chain)
        .and_then(Iterator::collect::<Result<Vec<_>, _>>)
        .map_err(|error| unusable("--a2a-cert", chain, &error))?;
    let secret =
        PrivateKeyDer::from_pem_file(key).map_err(|error| unusable("--a2a-key", key, &error))?;
    let config = ServerConfig::builder_with_provider(tls::provider())
        .with_safe_default_protocol_versions()
        .and_then(|config| config.with_no_client_auth().with_single_cert(certificates, secret))
        .map_err(|error| unusable("--a2a-cert", chain, &error))?;
    Ok(Arc::new(config).into())
}
