//! The names of agents and tasks. Both keep their spelling and compare without case.

use std::{cmp::Ordering, fmt, hash, str::FromStr};

use serde::Serialize;

use super::{Error, check_name};

fn folded(text: &str) -> impl Iterator<Item = char> {
    text.chars().flat_map(char::to_lowercase)
}

/// Whether two ids are the same but for letter case.
pub(crate) fn same_id(a: &str, b: &str) -> bool {
    a.eq_ignore_ascii_case(b) || !(a.is_ascii() && b.is_ascii()) && folded(a).eq(folded(b))
}

macro_rules! id {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Debug, Eq, Serialize)]
        #[serde(transparent)]
        pub struct $name(Box<str>);

        impl $name {
            /// The id as it is spelled.
            pub fn as_str(&self) -> &str {
                &self.0
            }
        }

        impl AsRef<str> for $name {
            fn as_ref(&self) -> &str {
                &self.0
            }
        }

        impl PartialEq for $name {
            fn eq(&self, other: &Self) -> bool {
                same_id(&self.0, &other.0)
            }
        }

        impl Ord for $name {
            fn cmp(&self, other: &Self) -> Ordering {
                folded(&self.0).cmp(folded(&other.0))
            }
        }

        impl PartialOrd for $name {
            fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
                Some(self.cmp(other))
            }
        }

        impl hash::Hash for $name {
            fn hash<H: hash::Hasher>(&self, state: &mut H) {
                folded(&self.0).for_each(|c| c.hash(state));
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(&self.0)
            }
        }
    };
}

id! {
    /// An agent, or `user`, the human.
    AgentId
}

id! {
    /// A task, such as `T-3fa85f64`.
    TaskId
}

impl AgentId {
    /// The human.
    pub fn user() -> Self {
        Self("user".into())
    }

    /// Whether this is the human.
    pub fn is_user(&self) -> bool {
        self.0.eq_ignore_ascii_case("user")
    }

    /// The sender of mail that no one wrote, such as word of a conflict.
    pub(crate) fn system() -> Self {
        Self("system".into())
    }

    /// Whether this word means something else where agents are named, so no badge may bear it.
    pub(crate) fn is_reserved(&self) -> bool {
        ["user", "system", "all", "none", "null", "nobody"].iter().any(|w| same_id(w, &self.0))
    }

    /// Whether this is `all`, which stands for the whole team.
    pub(crate) fn is_everyone(&self) -> bool {
        same_id("all", &self.0)
    }

    /// This id, unless it is one of the words for no agent at all.
    pub(crate) fn unless_nobody(&self) -> Option<&Self> {
        let is_nobody = ["none", "nobody"].iter().any(|word| same_id(word, &self.0));
        if is_nobody { None } else { Some(self) }
    }

    /// A name as a file gives it. It may be nobody's, so look it up before making a path of it.
    pub(crate) fn written(text: &str) -> Self {
        Self(text.trim().trim_start_matches(['@', '＠']).into())
    }
}

impl FromStr for AgentId {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        check_name("agent id", Self::written(text).as_str()).map(|name| Self(name.into()))
    }
}

impl TaskId {
    /// An id as a file gives it.
    pub(crate) fn written(text: &str) -> Self {
        Self(super::inert_id(text.trim()).into())
    }
}
