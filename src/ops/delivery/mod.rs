//! Reaching an agent while it works or idles. Hooks, MCP and wakers only translate these rules.

pub(crate) mod guard;
pub(crate) mod news;
pub(super) mod pass;
pub(crate) mod remind;
pub(crate) mod wake;

/// Tools wrap a hook's words in tags, which a peer's text among them must not be able to close.
fn without_end_tags(text: &str) -> String {
    text.replace("</", "<\u{200b}/")
}
