//! Where the team branch is kept, in a team of several devices.

use super::{Layout, Permission, entity};

entity! {
    /// The home of the team branch, and the branch as its home last sent it, in `LANDING.md`.
    pub struct LandingFile, known by path {
        /// The name of the device that lands, for people to read.
        pub home: Option<String> = HOME("home") as Prose,
        /// What that device knows itself by.
        pub home_id: Option<String> = HOME_ID("home_id"),
        /// The commit of the target with which landing began. The bundle starts after it.
        pub since: Option<String> = SINCE("since"),
        /// The commit of the team branch.
        pub commit: Option<String> = COMMIT("commit"),
        /// The id of the attachment that has the team branch as a git bundle.
        pub bundle: Option<String> = BUNDLE("bundle"),
    }
    kind {
        noun: "LANDING",
        layout: Layout::Single(LandingFile::PATH),
        to_write: Permission::ManageManifest,
    }
}

impl LandingFile {
    pub(crate) const PATH: &'static str = "LANDING.md";
}
