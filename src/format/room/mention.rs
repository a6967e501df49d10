//! Whom a text addresses with `@`.

use pulldown_cmark::{Event, Parser, Tag, TagEnd, TextMergeStream};

use crate::model::{AgentId, same_id};

const AT: [char; 2] = ['@', '＠'];

/// Whether `c` is of Chinese, Japanese or Korean, where no space need part a word from the next.
pub(crate) fn is_cjk(c: char) -> bool {
    matches!(c,
        '\u{1100}'..='\u{11ff}' | '\u{3005}'..='\u{3007}' | '\u{3040}'..='\u{30ff}'
        | '\u{3130}'..='\u{318f}' | '\u{31f0}'..='\u{31ff}' | '\u{3400}'..='\u{9fff}'
        | '\u{ac00}'..='\u{d7af}' | '\u{f900}'..='\u{faff}' | '\u{ff66}'..='\u{ff9f}'
        | '\u{20000}'..='\u{323af}')
}

/// Whether `text` starts with `name`, and that is not the start of a longer word, path or address.
fn starts_with_name(text: &str, name: &str) -> bool {
    let Some((start, rest)) = text.split_at_checked(name.len()) else { return false };
    let rest = rest.strip_prefix(['-', '_', '.', '/']).unwrap_or(rest);
    same_id(start, name) && !rest.starts_with(|c: char| c.is_alphanumeric() && !is_cjk(c))
}

/// Whether `prose` has `@agent`, or with `counts_all` has `@all`.
fn addresses(prose: &str, agent: &AgentId, team: &[AgentId], counts_all: bool) -> bool {
    let in_word = |word: &str| {
        word.match_indices(AT).any(|(at, sign)| {
            let (before, after) = (word.split_at(at).0, word.split_at(at + sign.len()).1);
            let names = |name: &str| starts_with_name(after, name);
            let longer = |other: &AgentId| other.as_str().len() > agent.as_str().len();
            let own = || !team.iter().any(|other| longer(other) && names(other.as_str()));
            !before.ends_with(|c: char| c.is_alphanumeric() && !is_cjk(c))
                && (counts_all && names("all") || names(agent.as_str()) && own())
                && !(before.ends_with('/') && before.contains("://"))
        })
    };
    prose.split_whitespace().any(in_word)
}

/// Whether `text`, outside code, has `@all` or `@agent`. Where a name runs on into Chinese,
/// Japanese or Korean, the longest name in `team` is the one meant.
pub(crate) fn mentions(text: &str, agent: &AgentId, team: &[AgentId]) -> bool {
    in_prose(text, |prose| addresses(prose, agent, team, true))
}

/// As [`mentions`], but `@all` does not count.
pub(crate) fn names(text: &str, agent: &AgentId, team: &[AgentId]) -> bool {
    in_prose(text, |prose| addresses(prose, agent, team, false))
}

/// The words after an `@` in `text` that are meant as names, whether or not anyone has them.
pub(crate) fn names_in(text: &str) -> Vec<AgentId> {
    let is_in_name = |c: char| c.is_ascii_alphanumeric() || c == '-' || c == '_';
    let words = text.split(AT).skip(1).filter_map(|rest| rest.split(|c| !is_in_name(c)).next());
    let ids = words.filter(|word| !word.is_empty() && !same_id(word, "all")).map(AgentId::written);
    ids.filter(|id| names(text, id, &[])).collect()
}

/// Whether `addresses` holds for any part of `text` that is not code.
fn in_prose(text: &str, addresses: impl Fn(&str) -> bool) -> bool {
    if !text.contains(AT) {
        return false;
    }
    if !text.contains(['`', '~']) {
        return addresses(text);
    }
    let mut fenced = false;
    TextMergeStream::new(Parser::new(text)).any(|event| {
        match event {
            Event::Start(Tag::CodeBlock(kind)) => fenced = kind.is_fenced(),
            Event::End(TagEnd::CodeBlock) => fenced = false,
            Event::Text(prose) | Event::Html(prose) => {
                return !fenced && addresses(&prose);
            }
            _ => {}
        }
        false
    })
}
