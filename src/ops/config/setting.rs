//! The table of settings. A new setting is one row here and one in `docs/settings.md`.

use std::{fmt, str::FromStr};

use crate::model::{AgentId, Error, Result, is_unprintable, keywords, same_word};

/// The most bytes in a setting's value. Windows runs no command line of twice this.
const VALUE_BYTES: usize = 4000;
/// What stands for the agent in the name of a setting that each agent has.
const ANY_AGENT: &str = "ID";

keywords! {
    /// Whom a setting applies to, and so where it is kept.
    pub(crate) enum Scope as "scope" {
        /// In MANIFEST, which syncs.
        Team = "team",
        /// In `.local/`.
        Machine = "machine",
    }
}

/// What a setting's value may be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Shape {
    /// A line for the platform's shell. It needs this machine's trust.
    Command,
    /// Words that widen what an agent may do. They need this machine's trust.
    Grant,
    /// One word, safe to pass to a program as an argument.
    Word,
    Branch,
    Flag,
    /// One of these words.
    Choice(&'static [&'static str]),
    /// A whole number from the first to the second.
    Number(u64, u64),
}

/// One row of the table.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Setting {
    pub name: &'static str,
    pub scope: Scope,
    pub shape: Shape,
    pub default: Option<&'static str>,
    pub about: &'static str,
}

macro_rules! settings {
    ($($row:ident: $name:literal, $scope:ident, $shape:expr, $default:expr, $about:literal;)*) => {
        $(pub(crate) const $row: &Setting = &Setting {
            name: $name,
            scope: Scope::$scope,
            shape: $shape,
            default: $default,
            about: $about,
        };)*
        pub(crate) const ALL: &[&Setting] = &[$($row),*];
    };
}

settings! {
    HUMAN_GATE: "human_gate", Team, Shape::Flag, Some("true"),
        "Whether a task whose reviewer is `user` waits for the human";
    CHECK: "check", Team, Shape::Command, None,
        "The command that must pass before work lands";
    CHECK_TIMEOUT: "check.timeout", Team, Shape::Number(1, 86_400), Some("1800"),
        "How many seconds the check may run";
    WORKTREE_SETUP: "worktree.setup", Team, Shape::Command, None,
        "The command that prepares a new worktree";
    LAND_BRANCH: "land.branch", Team, Shape::Branch, Some("collab/team"),
        "The branch on which reviewed work lands";
    LAND_TARGET: "land.target", Team, Shape::Branch, None,
        "The branch that accepted work is merged into; if unset, the default branch";
    NOTIFY: "notify", Machine, Shape::Command, None,
        "The command that is run when something newly needs the human";
    COMPACT_AT: "compact_at", Team, Shape::Number(50, 95), None,
        "Summarise a session between tasks once its context is this many per cent full";
    NEW_AT: "new_at", Team, Shape::Number(50, 95), None,
        "Restart a session between tasks once its context is this many per cent full";
    NEW_QUORUM: "new_quorum", Team, Shape::Choice(&["all", "most"]), Some("all"),
        "How many agents must agree to `collab new --all`";
    GIT_TIMEOUT: "git.timeout", Machine, Shape::Number(1, 86_400), Some("60"),
        "The seconds that `collab git sync` waits for each fetch or push";
    AGENT_COMMAND: "agent.ID.command", Machine, Shape::Command, None,
        "The command with which `collab run` starts this agent";
    AGENT_MODEL: "agent.ID.model", Machine, Shape::Word, None,
        "The model that `collab run` asks this agent's tool for";
    AGENT_PERMISSIONS: "agent.ID.permissions", Machine, Shape::Grant, None,
        "What this agent may do under `collab run`, beyond the default";
}

impl Setting {
    pub fn is_per_agent(&self) -> bool {
        self.name.contains(ANY_AGENT)
    }

    /// This setting of one agent.
    pub fn of(&'static self, agent: &AgentId) -> Key {
        Key { setting: self, agent: Some(agent.clone()) }
    }

    pub fn needs_trust(&self) -> bool {
        matches!(self.shape, Shape::Command | Shape::Grant)
    }
}

/// A setting, with the agent if it is one that each agent has.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Key {
    pub setting: &'static Setting,
    pub agent: Option<AgentId>,
}

impl From<&'static Setting> for Key {
    fn from(setting: &'static Setting) -> Self {
        Self { setting, agent: None }
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = self.setting.name;
        match &self.agent {
            Some(agent) => f.write_str(&name.replace(ANY_AGENT, &agent.as_str().to_lowercase())),
            None => f.write_str(name),
        }
    }
}

impl FromStr for Key {
    type Err = Error;

    /// Letter case does not matter, nor whether words are joined by `.`, `_` or `-`.
    fn from_str(text: &str) -> Result<Self> {
        let name = text.trim().to_lowercase();
        for setting in ALL {
            let Some((before, after)) = setting.name.split_once(ANY_AGENT) else {
                if same_word(&name, setting.name) {
                    return Ok(Self::from(*setting));
                }
                continue;
            };
            if let Some(agent) = name.strip_prefix(before).and_then(|rest| rest.strip_suffix(after))
            {
                return Ok(setting.of(&agent.parse()?));
            }
        }
        let names = ALL.iter().map(|setting| setting.name);
        Err(Error::unknown("setting", text, names, "`collab config` lists the settings"))
    }
}

impl Key {
    /// Whether `text` is a word such as `off`, for a threshold that is off until it is set.
    pub fn is_switched_off(&self, text: &str) -> bool {
        matches!(self.setting.shape, Shape::Number(..))
            && self.setting.default.is_none()
            && parse_flag(text.trim()) == Some(false)
    }

    /// `text` in the one spelling that is stored, or why this setting cannot have it.
    pub fn check(&self, text: &str) -> Result<String> {
        let text = text.trim();
        if text.len() > VALUE_BYTES {
            return Err(Error::invalid(format!("{self} is longer than {VALUE_BYTES} bytes"))
                .with_hint("put a long command in a script, and name the script"));
        }
        let refusal = |wanted: &str| Error::invalid(format!("{self} takes {wanted}, not '{text}'"));
        if text.is_empty() {
            return Err(refusal("a value")
                .with_hint(format!("to remove it, run `collab config {self} --unset`")));
        }
        // The human approves what the terminal shows, so nothing in it may be invisible.
        if text.contains(|c| is_unprintable(c) || is_zero_width(c)) {
            return Err(refusal("text without control or invisible characters"));
        }
        match self.setting.shape {
            Shape::Command | Shape::Grant => Ok(text.to_owned()),
            Shape::Word if is_word(text) => Ok(text.to_owned()),
            Shape::Word => Err(refusal("one word")),
            Shape::Branch if is_branch(text) => Ok(text.to_owned()),
            Shape::Branch => Err(refusal("the name of a git branch")),
            Shape::Flag => match parse_flag(text) {
                Some(flag) => Ok(flag.to_string()),
                None => Err(refusal("true or false")),
            },
            Shape::Choice(words) => match words.iter().find(|word| same_word(text, word)) {
                Some(word) => Ok(word.to_string()),
                None => Err(refusal(&words.join(" or "))),
            },
            Shape::Number(least, most) => match text.trim_end_matches(['%', ' ']).parse::<u64>() {
                Ok(number) if (least..=most).contains(&number) => Ok(number.to_string()),
                _ => Err(refusal(&format!("a whole number from {least} to {most}"))),
            },
        }
    }
}

/// Any of the usual ways to write true or false.
pub(crate) fn parse_flag(text: &str) -> Option<bool> {
    let is_among = |words: &[&str]| words.iter().any(|word| same_word(text, word));
    if is_among(&["false", "no", "n", "off", "0", "否"]) {
        Some(false)
    } else if is_among(&["true", "yes", "y", "on", "1", "是"]) {
        Some(true)
    } else {
        None
    }
}

fn is_zero_width(c: char) -> bool {
    matches!(c, '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{2060}' | '\u{feff}')
}

fn is_word(text: &str) -> bool {
    !text.starts_with('-') && !text.contains(char::is_whitespace)
}

/// The rules of `git check-ref-format --branch`.
fn is_branch(name: &str) -> bool {
    let is_part =
        |part: &str| !part.is_empty() && !part.starts_with('.') && !part.ends_with(".lock");
    is_word(name)
        && name.split('/').all(is_part)
        && !name.contains(['~', '^', ':', '?', '*', '[', '\\'])
        && !name.contains("..")
        && !name.contains("@{")
        && !name.ends_with('.')
        && !matches!(name, "@" | "HEAD")
}
