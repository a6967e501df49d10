//! A device's key, and the id that others know it by.

use std::{
    fmt, fs, io,
    path::{Path, PathBuf},
};

use rcgen::{CertificateParams, KeyPair, PKCS_ED25519};
use rustls::pki_types::{CertificateDer, PrivateKeyDer, PrivatePkcs8KeyDer};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::model::{Code, Error, Result};
use crate::sync::private_file;

/// The SHA-256 of a device's certificate.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub(crate) struct DeviceId(pub [u8; 32]);

impl DeviceId {
    pub(super) fn of(certificate: &CertificateDer) -> Self {
        Self(Sha256::digest(certificate).into())
    }

    /// Enough of the id for a person to tell devices apart.
    pub fn short(&self) -> String {
        hex::encode(&self.0[..4])
    }
}

impl fmt::Display for DeviceId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&hex::encode(self.0))
    }
}

impl From<DeviceId> for String {
    fn from(id: DeviceId) -> Self {
        id.to_string()
    }
}

impl TryFrom<String> for DeviceId {
    type Error = hex::FromHexError;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        hex::FromHex::from_hex(text).map(Self)
    }
}

#[derive(Serialize, Deserialize)]
pub(super) struct Identity {
    certificate: Vec<u8>,
    key: Vec<u8>,
}

impl Identity {
    /// The identity with this id, if the folder `keys` holds it whole.
    pub fn load(id: DeviceId, keys: &Path) -> Result<Option<Self>> {
        let path = key_file(keys, id);
        match fs::read(&path) {
            Ok(bytes) => Ok(postcard::from_bytes(&bytes).ok().filter(|own: &Self| own.id() == id)),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            Err(error) => Err(Error::io(format_args!("read {}", path.display()), &error)),
        }
    }

    pub fn save(&self, keys: &Path) -> Result<()> {
        private_file::replace_durably(&key_file(keys, self.id()), &crate::sync::encode(self))
    }

    pub fn generate() -> Result<Self> {
        let generate = || {
            let key = KeyPair::generate_for(&PKCS_ED25519)?;
            let certificate = CertificateParams::new(["collab".to_owned()])?.self_signed(&key)?;
            Ok(Self { certificate: certificate.der().to_vec(), key: key.serialize_der() })
        };
        generate().map_err(|error: rcgen::Error| {
            Error::new(Code::Io, format!("cannot make a device key: {error}"))
        })
    }

    pub fn id(&self) -> DeviceId {
        DeviceId::of(&self.certificate())
    }

    pub fn certificate(&self) -> CertificateDer<'static> {
        self.certificate.clone().into()
    }

    pub fn key(&self) -> PrivateKeyDer<'static> {
        PrivatePkcs8KeyDer::from(self.key.clone()).into()
    }
}

fn key_file(keys: &Path, id: DeviceId) -> PathBuf {
    keys.join(format!("{id}.key"))
}
