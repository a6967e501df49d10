//! What may become a file name, on every platform that a tree may be synced to.

use unicode_normalization::UnicodeNormalization;

use super::{Error, Result, limits};

/// Windows opens a device for these names, whatever their extension.
fn is_device(name: &str) -> bool {
    let stem = name.split('.').next().unwrap_or(name).trim_end().to_ascii_uppercase();
    let port = stem.strip_prefix("COM").or(stem.strip_prefix("LPT"));
    matches!(stem.as_str(), "CON" | "PRN" | "AUX" | "NUL" | "CONIN$" | "CONOUT$")
        || port.is_some_and(|n| n.chars().count() == 1 && n.chars().all(char::is_numeric))
}

/// Checks an id, topic or room name (`what` says which) and gives it in composed Unicode.
pub(crate) fn check_name(what: &str, text: &str) -> Result<String> {
    let name: String = text.nfc().collect();
    let allowed = |c: char| {
        c.is_alphanumeric()
            || "-_.".contains(c)
            || unicode_normalization::char::is_combining_mark(c)
    };
    let why = if name.is_empty() {
        "it is empty".to_owned()
    } else if name.len() > limits::NAME_BYTES {
        format!("it is longer than {} bytes", limits::NAME_BYTES)
    } else if let Some(c) = name.chars().find(|c| !allowed(*c)) {
        format!("it contains {c:?}")
    } else if name.starts_with(['.', '-']) || name.ends_with('.') || name.contains("..") {
        "it has a dot or dash in the wrong place".to_owned()
    } else if is_device(&name) {
        "Windows reserves that name".to_owned()
    } else {
        return Ok(name);
    };
    let shown: String = text.chars().take(60).collect();
    Err(Error::invalid(format!("'{shown}' cannot be used as {what}: {why}")).with_hint(
        "use letters of any language, digits, '-' and '_', starting with a letter or digit",
    ))
}

/// Checks that `path` stays inside the tree and can be created on Linux, macOS and Windows.
pub(crate) fn check_path(path: &str) -> Result<()> {
    let fault = |part: &str| {
        if part.is_empty() || part == "." || part == ".." {
            Some("it must be relative to .shared/, with no '..'")
        } else if part.contains(|c: char| c.is_control() || r#"\:*?"<>|"#.contains(c)) {
            Some("it has a character that Windows forbids")
        } else if part.ends_with(['.', ' ']) || is_device(part) {
            Some("Windows reserves that name")
        } else if part.len() > 255 {
            Some("a name in it is longer than 255 bytes")
        } else {
            None
        }
    };
    let too_long = (path.len() > 1024).then_some("it is longer than 1024 bytes");
    match too_long.or_else(|| path.split('/').find_map(fault)) {
        Some(why) => Err(Error::invalid(format!("'{path}' cannot be a path in the tree: {why}"))),
        None => Ok(()),
    }
}

/// Whether `path` is shared content: not this machine's own, hidden, or an editor's leftover.
pub(crate) fn is_document(path: &str) -> bool {
    const LEFTOVERS: &[&str] = &[
        "~",
        ".swp",
        ".swo",
        ".swx",
        ".tmp",
        ".temp",
        ".bak",
        ".orig",
        ".rej",
        ".corrupt",
        ".crswap",
        ".kate-swp",
        "___jb_tmp___",
        "___jb_old___",
    ];
    const LITTER: &[&str] = &["4913", "Thumbs.db", "desktop.ini"];
    let name = path.rsplit('/').next().unwrap_or(path);
    let leftover = || {
        LEFTOVERS.iter().any(|end| name.ends_with(end))
            || name.starts_with('#') && name.ends_with('#')
            || name.contains(".md.tmp")
            || LITTER.contains(&name)
    };
    !path.eq_ignore_ascii_case("peers.yaml")
        && !path.split('/').any(|part| part.starts_with('.'))
        && !name.starts_with("~$")
        && (name.ends_with(".md") || !leftover())
}

/// Whether `path` names a Markdown file.
pub(crate) fn is_markdown(path: &str) -> bool {
    path.rsplit_once('.').is_some_and(|(_, extension)| {
        extension.eq_ignore_ascii_case("md") || extension.eq_ignore_ascii_case("markdown")
    })
}

/// The file's name without its folder and extension.
pub(crate) fn stem(path: &str) -> &str {
    let name = path.rsplit('/').next().unwrap_or(path);
    name.rsplit_once('.').map_or(name, |(stem, _)| stem)
}

/// The id that a file name starts with: `T-001` of `T-001-login.md`, `5f4634fc` of
/// `5f4634fc-Hello.md`. A name with no such start is an id as a whole.
pub(crate) fn id_in_name(path: &str) -> &str {
    let stem = stem(path);
    let is_serial = |part: &str| {
        !part.is_empty() && part.bytes().all(|b| b.is_ascii_digit())
            || part.len() == 8 && part.bytes().all(|b| b.is_ascii_hexdigit())
    };
    let mut parts = stem.split('-');
    let end = match (parts.next(), parts.next()) {
        (Some(first), _) if first.len() == 8 && is_serial(first) => first.len(),
        (Some(kind), Some(serial))
            if kind.len() <= 3
                && kind.bytes().all(|b| b.is_ascii_alphabetic())
                && is_serial(serial) =>
        {
            kind.len() + 1 + serial.len()
        }
        _ => stem.len(),
    };
    stem.get(..end).unwrap_or(stem)
}

/// `ID-words-of-the-title.md`, with at most `chars` characters of the title.
pub(crate) fn file_name(id: &str, title: &str, chars: usize) -> String {
    let title: String = title.nfc().collect();
    let words: Vec<_> =
        title.split(|c: char| !c.is_alphanumeric()).filter(|w| !w.is_empty()).collect();
    let slug: String = words.join("-").chars().take(chars).collect();
    match slug.trim_end_matches('-') {
        "" => format!("{id}-untitled.md"),
        slug => format!("{id}-{slug}.md"),
    }
}

/// Checks a title, and gives it without the white space around it.
pub(crate) fn check_title(title: &str) -> Result<&str> {
    check_line("the title", title)
        .map_err(|error| error.with_hint("give one short line, and put the rest in the text"))
}

/// As [`check_title`], for a name or reason (`what` says which).
pub(crate) fn check_line<'a>(what: &str, text: &'a str) -> Result<&'a str> {
    let line = text.trim();
    let why = if line.is_empty() {
        "is empty".to_owned()
    } else if line.contains(['\n', '\r']) {
        "has more than one line".to_owned()
    } else if line.chars().count() > limits::TITLE_CHARS {
        format!("is longer than {} characters", limits::TITLE_CHARS)
    } else {
        return Ok(line);
    };
    Err(Error::invalid(format!("{what} {why}")).with_hint("give one short line"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_that_escape_or_break_on_windows_are_refused() {
        for name in
            ["", "../x", "a/b", r"a\b", "..", ".local", "con", "NUL.txt", "com1", "a.", "a b"]
        {
            assert!(check_name("id", name).is_err(), "{name}");
        }
        for name in ["claude-01", "审查员", "レビュー", "검토자", "console", "com10", "v1.2"]
        {
            assert_eq!(check_name("id", name).unwrap(), name);
        }
    }

    #[test]
    fn decomposed_names_are_composed() {
        assert_eq!(check_name("id", "cafe\u{301}").unwrap(), "caf\u{e9}");
    }

    #[test]
    fn paths_stay_inside_the_tree() {
        for path in ["/etc/passwd", "../a.md", "a//b", "C:/a.md", r"a\..\b", "tasks/aux.md", "a /b"]
        {
            assert!(check_path(path).is_err(), "{path}");
        }
        assert!(check_path("conflicts/C-2026-12-25T11-01-26+08-00-l6wj.md").is_ok());
    }

    #[test]
    fn editors_leftovers_are_not_documents() {
        for path in [
            "tasks/.a.md.swp",
            "tasks/a.md~",
            "tasks/#a.md#",
            "a.md.bak",
            ".local/lock",
            "a.md.tmp.41.9",
        ] {
            assert!(!is_document(path), "{path}");
        }
        assert!(is_document("pipelines/P-1.yaml"));
    }

    #[test]
    fn file_names_give_up_their_id() {
        assert_eq!(id_in_name("tasks/T-001-login.md"), "T-001");
        assert_eq!(id_in_name("inbox/a/5f4634fc-Hello.md"), "5f4634fc");
        assert_eq!(id_in_name("tasks/fix-the-login.md"), "fix-the-login");
    }
}
