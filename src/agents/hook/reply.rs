//! What a hook answers, in each dialect.

use serde_json::json;

use crate::agents::tools::{Dialect, Moment};

/// The most text that every tool passes on whole: Claude Code and Codex cut at 10,000 characters.
pub(super) const CONTEXT_BYTES: usize = 9000;

#[derive(Debug, PartialEq, Eq)]
pub(super) enum Reply {
    Nothing,
    /// Text for the model.
    Context(String),
    Deny(String),
    /// The turn goes on with this text instead of stopping.
    Continue(String),
    /// A new turn starts with this text.
    Wake(String),
}

/// What the hook's process prints, and its exit status.
#[derive(Debug, Default)]
pub(crate) struct Output {
    pub stdout: String,
    pub stderr: String,
    pub status: u8,
}

/// Whether text given at this moment reaches the model. News is kept until it can.
pub(super) fn is_heard(dialect: Dialect, moment: Moment) -> bool {
    match dialect {
        Dialect::Reasonix => moment == Moment::Start,
        Dialect::Cursor => moment != Moment::Prompt,
        _ => true,
    }
}

impl Reply {
    pub fn spoken(self, dialect: Dialect, event: &str) -> Output {
        use Dialect::{Cursor, Gemini, Reasonix};
        let value = match (self, dialect) {
            (Self::Nothing, _) => return Output::default(),
            (Self::Wake(stderr), _) | (Self::Deny(stderr), Reasonix) => {
                return Output { stderr, status: 2, ..Output::default() };
            }
            (Self::Context(text), Cursor) => json!({ "additional_context": text }),
            (Self::Context(text), _) => {
                json!({ "hookSpecificOutput": { "hookEventName": event, "additionalContext": text } })
            }
            (Self::Deny(why), Cursor) => {
                json!({ "permission": "deny", "agent_message": why, "user_message": why })
            }
            (Self::Deny(why), Gemini) => json!({ "decision": "deny", "reason": why }),
            (Self::Deny(why), _) => json!({ "hookSpecificOutput": {
                "hookEventName": event,
                "permissionDecision": "deny",
                "permissionDecisionReason": why,
            } }),
            (Self::Continue(text), Cursor) => json!({ "followup_message": text }),
            (Self::Continue(text), _) => json!({ "decision": "block", "reason": text }),
        };
        Output { stdout: format!("{value}\n"), ..Output::default() }
    }
}
