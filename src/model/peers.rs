//! The team's token and devices.

use super::{Layout, Permission, Shape, kind};

/// `peers.yaml`, which is plain YAML and never leaves this device.
pub(crate) struct PeersFile;

kind! {
    impl PeersFile {
        noun: "list of peers",
        layout: Layout::Single(PeersFile::PATH),
        to_write: Permission::ManageManifest,
    }
    keys {
        TOKEN = "token" as Shape::Name,
        PORT = "port" as Shape::Other,
        NODES = "nodes" as Shape::Other,
    }
}

impl PeersFile {
    pub const PATH: &'static str = "peers.yaml";
}
