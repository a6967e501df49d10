//! What every kind of document has beside its own keys.

use std::ops::Deref;

use serde::Serialize;

/// The frontmatter keys that `collab` gives no meaning to, so that JSON shows them too.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Extra(pub Vec<(String, serde_json::Value)>);

impl Serialize for Extra {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|(key, value)| (key, value)))
    }
}

/// A document with the Markdown below its frontmatter.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct WithBody<T> {
    /// What the frontmatter says: a task, a message or the like.
    #[serde(flatten)]
    pub item: T,
    /// The Markdown below the frontmatter, with LF line ends.
    pub body: String,
}

impl<T> Deref for WithBody<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.item
    }
}
