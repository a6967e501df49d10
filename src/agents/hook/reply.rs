//! What a hook answers, in each dialect.

use serde_json::{Value, json};

use crate::{
    agents::tools::{Dialect, Moment},
    ops::delivery::refresh::Refresh,
};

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
    /// Our plugin is to compact or restart the session.
    Refresh(Refresh),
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
        Dialect::Cline => moment != Moment::Stop,
        _ => true,
    }
}

impl Reply {
    pub fn spoken(self, dialect: Dialect, event: &str) -> Output {
        use Dialect::{Antigravity, Cline, Copilot, Cursor, Devin, Gemini, Reasonix};
        let value = match (self, dialect) {
            (Self::Nothing, _) => return Output::default(),
            (Self::Wake(stderr), _) | (Self::Deny(stderr), Reasonix) => {
                return Output { stderr, status: 2, ..Output::default() };
            }
            (Self::Refresh(refresh), _) => json!({ "refresh": refresh }),
            (Self::Context(text), Cursor) => json!({ "additional_context": text }),
            (Self::Context(text), Cline) => json!({ "cancel": false, "contextModification": text }),
            // The other kind of step is forgotten after one call, and news is told only once.
            (Self::Context(text), Antigravity) => {
                json!({ "injectSteps": [{ "userMessage": text }] })
            }
            // Copilot CLI reads the first form, and VS Code the second.
            (Self::Context(text), Copilot) => json!({
                "additionalContext": text,
                "hookSpecificOutput": { "hookEventName": event, "additionalContext": text },
            }),
            (Self::Context(text), _) => {
                json!({ "hookSpecificOutput": { "hookEventName": event, "additionalContext": text } })
            }
            (Self::Deny(why), Cursor) => {
                json!({ "permission": "deny", "agent_message": why, "user_message": why })
            }
            (Self::Deny(why), Gemini | Antigravity) => json!({ "decision": "deny", "reason": why }),
            (Self::Deny(why), Devin) => json!({ "decision": "block", "reason": why }),
            (Self::Deny(why), Cline) => json!({ "cancel": true, "errorMessage": why }),
            (Self::Deny(why), Copilot) => json!({
                "permissionDecision": "deny",
                "permissionDecisionReason": why,
                "hookSpecificOutput": denial(event, &why),
            }),
            (Self::Deny(why), _) => json!({ "hookSpecificOutput": denial(event, &why) }),
            (Self::Continue(text), Antigravity) => {
                json!({ "decision": "continue", "reason": text })
            }
            (Self::Continue(text), Cursor) => json!({ "followup_message": text }),
            (Self::Continue(text), _) => json!({ "decision": "block", "reason": text }),
        };
        Output { stdout: format!("{value}\n"), ..Output::default() }
    }
}

fn denial(event: &str, why: &str) -> Value {
    json!({ "hookEventName": event, "permissionDecision": "deny", "permissionDecisionReason": why })
}
