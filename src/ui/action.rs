//! What the human can do from a view. Each action is one operation, which checks every rule.

use serde::Deserialize;

use crate::{
    model::{Result, Status},
    ops::{
        Context, claim,
        conflict::{self, Choice},
        inbox, room, task,
    },
};

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Verb {
    Post,
    Confirm,
    Return,
    Comment,
    Answer,
    /// Ends a claim.
    Clear,
    /// Resolves a conflict with the text that the merge kept.
    Keep,
    /// Resolves it with the text that was set aside.
    Swap,
    /// Resolves it with a new text.
    Rewrite,
}

impl Verb {
    /// What it does, and what the text is for.
    pub fn explanation(self) -> &'static str {
        match self {
            Self::Post | Self::Comment | Self::Answer => "sends",
            Self::Confirm => "makes it DONE; a note is optional",
            Self::Return => "sends it to REWORK; say what must change",
            Self::Clear => "ends the claim and tells its holder",
            Self::Keep | Self::Swap => "resolves the conflict; a ruling is optional",
            Self::Rewrite => "puts this text in the file",
        }
    }
}

#[derive(Deserialize)]
pub(super) struct Action {
    pub verb: Verb,
    /// The room, task, message, claim or conflict.
    pub id: String,
    #[serde(default)]
    pub text: String,
}

impl Action {
    /// Acts, and says in a sentence what came of it.
    pub fn perform(&self, context: &Context) -> Result<String> {
        let context = &context.with_own_warnings();
        let Self { id, text, .. } = self;
        let update = |status| {
            let task = task::update(context, id, status, Some(text))?;
            Ok(format!("{} is {}.", task.id, task.status))
        };
        let resolve = |choice, ruling| {
            conflict::resolve(context, id, &choice, ruling)
                .map(|c| format!("{} is resolved.", c.id))
        };
        let outcome = match self.verb {
            Verb::Post => room::post(context, &room::Post::new(id, text))
                .map(|e| format!("Posted in #{}.", e.room)),
            Verb::Confirm => update(Status::Done),
            Verb::Return => update(Status::Rework),
            Verb::Comment => {
                task::comment(context, id, text).map(|t| format!("Logged on {}.", t.id))
            }
            Verb::Answer => {
                inbox::reply(context, id, text, false).map(|m| format!("Sent to {}.", m.to))
            }
            Verb::Clear => {
                let request = claim::Clear { targets: vec![id.clone()], ..Default::default() };
                claim::clear(context, &context.project_root(), &request)
                    .map(|_| format!("{id} is cleared."))
            }
            Verb::Keep => resolve(Choice::Kept, Some(text)),
            Verb::Swap => resolve(Choice::Other, Some(text)),
            Verb::Rewrite => resolve(Choice::Text(text.clone()), None),
        }?;
        // Broken files are on the screen already.
        let warnings = context.take_warnings().into_iter().filter(|warning| warning.path.is_none());
        Ok(warnings.fold(outcome, |outcome, warning| format!("{outcome} Note: {warning}")))
    }
}
