//! Converting documents that are not UTF-8, from an encoding that the user names.

use encoding_rs::Encoding;

use super::{Finding, Findings, Problem};
use crate::{
    format::{document::decode, text},
    model::{Code, Error, Permission, Result, is_markdown},
    ops::{Context, tree},
};

/// Git finds no pattern in UTF-16, so it would commit the tree with its token.
pub(super) fn check(context: &Context, findings: &mut Findings) {
    let bytes = std::fs::read(context.project_root().join(".gitignore"));
    if bytes.is_ok_and(|bytes| tree::is_utf16(&bytes)) {
        let message =
            "is UTF-16, so git ignores nothing, not even the team's token; save it as UTF-8";
        findings.add(Problem::Broken, "../.gitignore", message.to_owned());
    }
}

/// Which documents to convert to UTF-8.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Convert {
    /// What they are in now, by any name that a browser knows, such as `gbk` or `windows-1252`.
    pub encoding: String,
    /// Their paths, relative to `.shared/`. Without any, all that cannot be read as they are.
    pub paths: Vec<String>,
}

impl Convert {
    /// All documents that cannot be read as they are.
    pub fn new(encoding: impl Into<String>) -> Self {
        Self { encoding: encoding.into(), paths: Vec::new() }
    }
}

/// Converts documents to UTF-8, and gives a finding for each one that needed it. History keeps the
/// old bytes, since a wrong encoding may give a wrong text without any error. Takes L4.
pub fn convert(context: &Context, request: &Convert) -> Result<Vec<Finding>> {
    let actor = context.allowed(Permission::ManageManifest)?;
    let label = request.encoding.as_bytes();
    let encoding = Encoding::for_label_no_replacement(label).ok_or_else(|| {
        Error::invalid(format!("'{}' is not the name of an encoding", request.encoding)).with_hint(
            "use one such as gbk, big5, shift_jis, euc-kr, windows-1252, windows-1251 or utf-16le",
        )
    })?;
    let store = context.store();
    let mut paths: Vec<_> = store.walk()?.into_iter().map(|(path, _)| path).collect();
    paths.retain(|path| is_markdown(path));
    if let Some(unknown) = request.paths.iter().find(|path| !paths.contains(path)) {
        return Err(Error::new(Code::NotFound, format!("{unknown} is no document of the tree"))
            .with_hint("give its path as `collab doctor` shows it"));
    }
    if !request.paths.is_empty() {
        paths.clone_from(&request.paths);
    }

    let mut findings = Vec::new();
    for path in paths {
        // A file that cannot be opened at all is left for `check` to name.
        let Ok(Some(bytes)) = store.read_bytes(&path) else { continue };
        if decode(&bytes).is_ok() {
            continue;
        }
        let converted = store.write(&actor.id, |tx| {
            let text = tx.read_bytes(&path)?.and_then(|bytes| text_in(encoding, &bytes));
            if let Some(text) = &text {
                tx.put_bytes(&path, text.clone().into_bytes())?;
            }
            Ok(text)
        })?;
        let name = encoding.name();
        let message = match &converted {
            Some(text) => format!("was {name}, and now reads: {}", sample(text)),
            None => format!("is not {name}, and was left as it is"),
        };
        let fixed = converted.is_some();
        let kind = Problem::Broken;
        findings.push(Finding { kind, path, line: None, message, fixable: fixed, fixed });
    }
    Ok(findings)
}

/// `None` if the bytes need no conversion, or are no text in this encoding.
fn text_in(encoding: &'static Encoding, bytes: &[u8]) -> Option<String> {
    if decode(bytes).is_ok() {
        return None;
    }
    let (text, _, has_errors) = encoding.decode(bytes);
    if has_errors || text.contains('\0') { None } else { Some(text.into_owned()) }
}

/// The line by which a person can best tell whether the encoding was the right one.
fn sample(text: &str) -> String {
    let line = text.lines().find(|line| !line.is_ascii()).or(text.lines().nth(1));
    text::line(line.unwrap_or(text).trim(), 100)
}
