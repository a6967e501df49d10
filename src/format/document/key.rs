//! Keys: their spellings, and which of them hold prose.

use crate::model::{Badge, Key, Manifest, Message, PeersFile, Shape, Task};

/// A key as a caller names it: a declared [`Key`], or a name that was found in a file.
pub(crate) trait KeyName {
    fn name(&self) -> &str;

    fn aliases(&self) -> &[&str] {
        &[]
    }
}

impl KeyName for Key {
    fn name(&self) -> &str {
        self.name
    }

    fn aliases(&self) -> &[&str] {
        self.aliases
    }
}

impl<T: AsRef<str> + ?Sized> KeyName for &T {
    fn name(&self) -> &str {
        (*self).as_ref()
    }
}

/// Whether YAML's punctuation in this key's value is most likely meant as text.
pub(super) fn is_free_text(key: &str) -> bool {
    Shape::is_prose(key)
}

/// Whether a line that starts with this key is a field even where it could be prose, as in a file
/// whose dashes are missing.
///
/// The list is part of the format, and a new key does not join it: with `source` or `task` here,
/// notes that begin "Source: …" would turn into frontmatter.
pub(super) fn is_known(key: &str) -> bool {
    const STANDARD: &[Key] = &[
        Key::REV,
        Task::ID,
        Task::TITLE,
        Task::STATUS,
        Task::PRIORITY,
        Task::ASSIGNEE,
        Task::REVIEWER,
        Task::DEADLINE,
        Task::DEPENDS_ON,
        Task::RELATED_INBOX,
        Task::APPROVALS,
        Message::RELATED_TASK,
        Message::FROM,
        Message::TO,
        Message::TYPE,
        Message::REQUIRES_RESPONSE,
        Manifest::VERSION,
        Manifest::PROJECT,
        Manifest::SYSTEM,
        Manifest::FORMAT,
        Manifest::CHIEF_ENGINEER,
        Badge::AGENT_ID,
        Badge::SESSION_ID,
        Badge::ROLE,
        Badge::SCOPE,
        PeersFile::TOKEN,
        PeersFile::PORT,
    ];
    key.ends_with("_at") || key.ends_with("_by") || STANDARD.iter().any(|known| known.name == key)
}

/// Lower `snake_case`, so that `createdAt`, `Created-At` and `Created At` are one key.
pub(super) fn normalise(name: &str) -> String {
    let is_plain = |b: u8| b.is_ascii_lowercase() || b.is_ascii_digit() || b == b'_';
    if name.bytes().all(is_plain) {
        return name.to_owned();
    }
    let mut key = String::with_capacity(name.len() + 2);
    let mut previous = ' ';
    for c in name.chars() {
        if c.is_alphanumeric() {
            if !key.is_empty()
                && (!previous.is_alphanumeric() || (previous.is_lowercase() && c.is_uppercase()))
            {
                key.push('_');
            }
            key.extend(c.to_lowercase());
        }
        previous = c;
    }
    if key.is_empty() { name.replace(|c: char| c.is_control() || c == '\'', "") } else { key }
}

/// A line cut at the colon after its key.
#[derive(Clone, Copy)]
pub(super) struct Pair<'a> {
    /// As written, without quotes.
    pub name: &'a str,
    /// All that follows the colon.
    pub rest: &'a str,
    /// Whether YAML, too, would see a key here.
    pub regular: bool,
}

impl Pair<'_> {
    pub fn is_known(&self) -> bool {
        is_known(&normalise(self.name))
    }

    /// Whether this is a field even where plain text such as `host:80` could stand.
    pub fn is_certain(&self) -> bool {
        self.regular || self.is_known()
    }
}

/// Cuts `key: value`, also with a full-width colon or no space. `text` has no indentation.
pub(super) fn split(text: &str) -> Option<Pair<'_>> {
    const COLONS: [char; 2] = [':', '：'];
    // Nearly every line of a tree looks like this, and a cold listing reads them all.
    let word = text.bytes().take(64).take_while(|b| b.is_ascii_lowercase() || *b == b'_').count();
    if word > 0 && text.as_bytes().get(word..word + 2) == Some(b": ") {
        return Some(Pair { name: text.get(..word)?, rest: text.get(word + 1..)?, regular: true });
    }
    let spaced = |rest: &str| rest.is_empty() || rest.starts_with([' ', '\t']);
    if let Some(quote) = text.chars().next().filter(|c| matches!(c, '"' | '\'')) {
        let (name, rest) = text.get(1..)?.split_once(quote)?;
        return Some(Pair { name, rest: rest.trim_start().strip_prefix(COLONS)?, regular: true });
    }
    if text.starts_with(['#', '[', '{', '|', '>', '&', '!', '?', ':']) || item(text).is_some() {
        return None;
    }
    let cut = |at: usize| {
        let (name, rest) = text.split_at(at);
        let regular = rest.strip_prefix(':').is_some_and(spaced);
        Some(Pair { name: name.trim_end(), rest: rest.strip_prefix(COLONS)?, regular })
    };
    let first = cut(text.find(COLONS)?)?;
    let pair = if first.is_certain() {
        first
    } else {
        let regular =
            text.match_indices(':').filter_map(|(at, _)| cut(at)).find(|pair| pair.regular);
        let is_word = !first.name.contains(' ') && !first.rest.starts_with(['/', '\\']);
        regular.or(is_word.then_some(first))?
    };
    (!pair.name.is_empty() && pair.name.len() <= 256 && !pair.name.contains(" #")).then_some(pair)
}

/// What follows the bullet of a list item.
pub(super) fn item(text: &str) -> Option<&str> {
    match text.strip_prefix('-') {
        Some(rest) => rest
            .chars()
            .next()
            .is_none_or(|c| c.is_whitespace() || c.is_alphabetic())
            .then_some(rest),
        None => text.strip_prefix("* "),
    }
}
