//! Hints and mail suggest commands, which people and agents paste into a shell. What a file or its
//! name says must stay text there.

/// `id` with a full-width look-alike for each sign that a shell would act on.
pub(crate) fn inert_id(id: &str) -> String {
    let acts = |c: char| {
        matches!(c, ';' | '&' | '|' | '$' | '`' | '<' | '>' | '(' | ')' | '\'' | '"' | '\n')
    };
    if !id.bytes().any(|byte| acts(byte.into())) {
        return id.to_owned();
    }
    let inert = |c: char| match c {
        '\n' => ' ',
        c if acts(c) => char::from_u32(c as u32 + 0xfee0).unwrap_or(' '),
        c => c,
    };
    id.chars().map(inert).collect()
}

/// A path of the tree as one argument.
pub(crate) fn path_argument(path: &str) -> String {
    if path.chars().all(|c| c.is_alphanumeric() || "-_./".contains(c)) {
        return path.to_owned();
    }
    // A quote inside is written differently in each shell, so it is given up.
    format!("'{}'", path.replace(['\'', '‘', '’', '‚', '‛'], "?"))
}

/// Whether a terminal would obey this character, or reorder text for it, instead of showing it.
pub(crate) fn is_unprintable(c: char) -> bool {
    c.is_control() && !matches!(c, '\n' | '\t')
        || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}
