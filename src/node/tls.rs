//! TLS 1.3 in which each end proves that it holds the key of its certificate.
//!
//! No authority vouches for a certificate. Whether its device is let in is for `handshake` to decide.

use std::{io, sync::Arc};

use rustls::{
    ClientConfig, ConnectionCommon, DigitallySignedStruct, DistinguishedName, ServerConfig,
    SignatureScheme,
    client::{
        Resumption,
        danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier},
    },
    crypto::{CryptoProvider, WebPkiSupportedAlgorithms, ring, verify_tls13_signature},
    pki_types::{CertificateDer, ServerName, UnixTime},
    server::danger::{ClientCertVerified, ClientCertVerifier},
    version::TLS13,
};
use tokio::net::TcpStream;
use tokio_rustls::{TlsAcceptor, TlsConnector, TlsStream};

use super::identity::{DeviceId, Identity};
use crate::model::{Code, Error, Result};

/// Who is at the other end of one TLS session.
#[derive(Clone, Copy)]
pub(super) struct Channel {
    pub peer: DeviceId,
    /// A secret that the two ends of this session share and no other session has.
    pub binding: [u8; 32],
    pub is_dialer: bool,
}

pub(super) struct Tls {
    acceptor: TlsAcceptor,
    connector: TlsConnector,
}

impl Tls {
    pub fn new(identity: &Identity) -> Result<Self> {
        Self::configure(identity).map_err(|error| {
            Error::new(Code::BrokenFile, format!("this device's key cannot be used: {error}"))
        })
    }

    fn configure(identity: &Identity) -> Result<Self, rustls::Error> {
        let provider = provider();
        let verifier = Arc::new(KeyHolder(provider.signature_verification_algorithms));
        let mut server = ServerConfig::builder_with_provider(provider.clone())
            .with_protocol_versions(&[&TLS13])?
            .with_client_cert_verifier(verifier.clone())
            .with_single_cert(vec![identity.certificate()], identity.key())?;
        server.send_tls13_tickets = 0;
        let mut client = ClientConfig::builder_with_provider(provider)
            .with_protocol_versions(&[&TLS13])?
            .dangerous()
            .with_custom_certificate_verifier(verifier)
            .with_client_auth_cert(vec![identity.certificate()], identity.key())?;
        client.resumption = Resumption::disabled();
        Ok(Self { acceptor: Arc::new(server).into(), connector: Arc::new(client).into() })
    }

    pub async fn accept(&self, tcp: TcpStream) -> io::Result<(TlsStream<TcpStream>, Channel)> {
        tcp.set_nodelay(true)?;
        let stream = self.acceptor.accept(tcp).await?;
        let channel = channel(stream.get_ref().1, false)?;
        Ok((stream.into(), channel))
    }

    pub async fn connect(&self, tcp: TcpStream) -> io::Result<(TlsStream<TcpStream>, Channel)> {
        tcp.set_nodelay(true)?;
        let stream = self.connector.connect(tcp.peer_addr()?.ip().into(), tcp).await?;
        let channel = channel(stream.get_ref().1, true)?;
        Ok((stream.into(), channel))
    }
}

#[expect(deprecated, reason = "ring has no post-quantum key exchange but is the lighter build")]
pub(super) fn provider() -> Arc<CryptoProvider> {
    Arc::new(ring::default_provider())
}

fn channel<Side>(session: &ConnectionCommon<Side>, is_dialer: bool) -> io::Result<Channel> {
    let certificate = session.peer_certificates().and_then(<[_]>::first);
    let peer = certificate.map(DeviceId::of).ok_or_else(|| io::Error::other("no certificate"))?;
    let binding = session.export_keying_material([0; 32], b"EXPORTER-collab-pairing-1", None);
    Ok(Channel { peer, binding: binding.map_err(io::Error::other)?, is_dialer })
}

/// Accepts any certificate, but only from the holder of its key.
#[derive(Debug)]
struct KeyHolder(WebPkiSupportedAlgorithms);

type Verdict<T> = Result<T, rustls::Error>;

/// The two verifier traits ask the same questions about signatures.
macro_rules! verify_signatures {
    () => {
        fn verify_tls12_signature(
            &self,
            _: &[u8],
            _: &CertificateDer,
            _: &DigitallySignedStruct,
        ) -> Verdict<HandshakeSignatureValid> {
            Err(rustls::PeerIncompatible::Tls12NotOffered.into())
        }

        fn verify_tls13_signature(
            &self,
            message: &[u8],
            certificate: &CertificateDer,
            signature: &DigitallySignedStruct,
        ) -> Verdict<HandshakeSignatureValid> {
            verify_tls13_signature(message, certificate, signature, &self.0)
        }

        fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
            vec![SignatureScheme::ED25519]
        }
    };
}

impl ServerCertVerifier for KeyHolder {
    fn verify_server_cert(
        &self,
        _: &CertificateDer,
        _: &[CertificateDer],
        _: &ServerName,
        _: &[u8],
        _: UnixTime,
    ) -> Verdict<ServerCertVerified> {
        Ok(ServerCertVerified::assertion())
    }

    verify_signatures!();
}

impl ClientCertVerifier for KeyHolder {
    fn root_hint_subjects(&self) -> &[DistinguishedName] {
        &[]
    }

    fn verify_client_cert(
        &self,
        _: &CertificateDer,
        _: &[CertificateDer],
        _: UnixTime,
    ) -> Verdict<ClientCertVerified> {
        Ok(ClientCertVerified::assertion())
    }

    verify_signatures!();
}
