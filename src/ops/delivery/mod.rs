//! Reaching an agent while it works or idles. Hooks, MCP and wakers only translate these rules.

pub(crate) mod arrival;
mod cache;
pub(crate) mod guard;
pub(crate) mod hook_log;
pub(crate) mod news;
pub(crate) mod refresh;
pub(crate) mod remind;
pub(crate) mod waiter;
pub(crate) mod wake;

use super::{Context, ToolSession};

/// What a session's hooks keep a cached answer about.
#[derive(Clone, Copy)]
enum Topic {
    News,
    Edits,
}

impl Topic {
    fn cache_name(self, session: &ToolSession) -> String {
        // A session's id may be any text, so only its hash goes into a file name.
        let id = xxhash_rust::xxh3::xxh3_64(session.id.as_deref().unwrap_or_default().as_bytes());
        format!("{}-{id:016x}-{}", session.tool, self as u8)
    }
}

/// Makes the session's next hook look at everything again, including which agent it is.
pub(super) fn forget_cached(context: &Context, session: &ToolSession) {
    for topic in [Topic::News, Topic::Edits] {
        cache::forget(context.store(), &topic.cache_name(session));
    }
}

/// Tools wrap a hook's words in tags, which a peer's text among them must not be able to close.
pub(super) fn without_end_tags(text: &str) -> String {
    text.replace("</", "<\u{200b}/")
}
