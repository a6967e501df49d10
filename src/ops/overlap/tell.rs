//! Telling both agents of a conflict, once.

use std::ops::Range;

use super::clash::{Clash, numbered};
use crate::{
    format::{
        hunk,
        inbox::{Letter, folder_of},
        text,
    },
    model::{AgentId, Error, Priority, Result},
    ops::{Context, delivery::without_end_tags, inbox, roster},
};

const SPOTS_SHOWN: usize = 3;
const LINES_SHOWN: usize = 8;
/// Stands for a conflict about the whole file.
const WHOLE_FILE: Range<usize> = 0..usize::MAX;

/// Whom the editor conflicts with.
pub(super) enum Party {
    Agent(AgentId),
    /// An agent on another machine.
    Elsewhere(AgentId),
    /// A checkout that is no agent's.
    Named(String),
    /// The branch of what has landed.
    Landed(String),
}

/// Two sides and a file. It is the same from either side.
pub(super) struct Pair {
    key: String,
}

impl Pair {
    pub fn new(one: &str, other: &str, file: &str) -> Self {
        Self { key: text::serial_of(&[one.min(other), one.max(other), file]) }
    }

    fn file(&self) -> String {
        format!("overlap/told/{}.json", self.key)
    }

    /// The lines of the common text that both have heard about.
    fn told(&self, context: &Context) -> Vec<Range<usize>> {
        context.store().here().read_json(&self.file()).unwrap_or_default()
    }

    /// Notes that the conflict is gone, so that the next one is told.
    pub fn forget(&self, context: &Context) {
        let _ = context.store().here().remove(&self.file());
    }

    pub fn has_heard(&self, context: &Context, clash: &Clash) -> bool {
        let told = self.told(context);
        places(clash).iter().all(|place| is_among(place, &told))
    }

    /// Gives the words for the editor, and mails the other agent. Nothing, if both have heard.
    pub fn tell(
        &self,
        context: &Context,
        editor: &AgentId,
        other: &Party,
        mut clash: Clash,
    ) -> Result<String> {
        let _lock = context.store().lock()?;
        if self.has_heard(context, &clash) {
            return Ok(String::new());
        }
        let mut told = self.told(context);
        clash.spots.retain(|spot| !is_among(&spot.base, &told));
        let new = places(&clash);
        let mut is_news = true;
        match other {
            Party::Agent(agent) if agent != editor => {
                let time = context.now().timestamp_millis().to_string();
                mail(context, editor, agent, &clash, &[&self.key, &time])?;
            }
            Party::Elsewhere(agent) => {
                // Both machines derive the same name for this mail. If the editor has it, the other
                // machine saw the conflict first, and has told both.
                let line = new.first().map(|place| place.start.to_string()).unwrap_or_default();
                let cause = [self.key.as_str(), &line];
                is_news = !has_mail(context, editor, &cause);
                if is_news {
                    mail(context, editor, agent, &clash, &cause)?;
                }
            }
            _ => {}
        }
        told.extend(new);
        let noted = context.store().here().write_json(&self.file(), &told);
        noted.map_err(|error| Error::io("note an overlap", &error))?;
        Ok(if is_news { warning(other, &clash) } else { String::new() })
    }
}

fn has_mail(context: &Context, agent: &AgentId, cause: &[&str]) -> bool {
    let serial = text::serial_of(cause);
    context.store().names(&folder_of(agent)).iter().any(|name| name.starts_with(&serial))
}

fn places(clash: &Clash) -> Vec<Range<usize>> {
    if clash.spots.is_empty() {
        return vec![WHOLE_FILE];
    }
    clash.spots.iter().map(|spot| spot.base.clone()).collect()
}

fn is_among(place: &Range<usize>, told: &[Range<usize>]) -> bool {
    told.iter().any(|old| hunk::touch(old, place))
}

fn warning(other: &Party, clash: &Clash) -> String {
    let (name, advice) = match other {
        Party::Agent(agent) | Party::Elsewhere(agent) => (
            agent.as_str(),
            "They are told too. Agree by mail who changes this, or expect to merge.",
        ),
        Party::Named(name) => (name.as_str(), "Keep clear of this if you can, or expect to merge."),
        Party::Landed(name) => (name.as_str(), "Commit, then merge that branch into yours."),
    };
    let file = text::line(&clash.file, 300);
    let details = details(clash, name, 0, "  > ");
    without_end_tags(&format!(
        "[collab] Overlap: your {file} would conflict with {name}'s.\n{details}{advice}\n"
    ))
}

/// It is P3, since an agent that is idle has no use for it until its next turn.
fn mail(
    context: &Context,
    editor: &AgentId,
    to: &AgentId,
    clash: &Clash,
    cause: &[&str],
) -> Result<()> {
    let Ok(to) = roster::member(context, to) else { return Ok(()) };
    let title = format!("Overlap with {editor} in {}", text::line(&clash.file, 150));
    let details = details(clash, editor.as_str(), 1, "    ").replace(":\n", ":\n\n");
    let text = format!("{details}\nGit would not merge the two. {editor} is told too.");
    let letter =
        Letter { text, priority: Priority::P3, ..Letter::new(&AgentId::system(), &to, title) };
    inbox::post_once(context, &letter, cause)
}

/// The other's hunks, for the side with the index `reader`. Each of their lines follows `quote`.
fn details(clash: &Clash, other: &str, reader: usize, quote: &str) -> String {
    if clash.spots.is_empty() {
        return format!("The cause: {}.\n", clash.reason.words());
    }
    let mut out = String::new();
    for spot in clash.spots.iter().take(SPOTS_SHOWN) {
        let place = match numbered(&spot.sides[reader].lines) {
            [first, last] if first == last => format!("line {first}"),
            [first, last] => format!("lines {first}-{last}"),
        };
        let theirs = &spot.sides[1 - reader];
        if theirs.lines.is_empty() {
            out += &format!("At your {place}, {other} deleted lines.\n");
            continue;
        }
        out += &format!("At your {place}, {other} has:\n");
        let shown: Vec<_> = theirs.text.lines().take(LINES_SHOWN).collect();
        for line in &shown {
            out += &format!("{quote}{}\n", text::line(line, 160));
        }
        if theirs.lines.len() > shown.len() {
            out += &format!("{quote}…\n");
        }
    }
    out
}
