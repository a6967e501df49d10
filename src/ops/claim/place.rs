//! From a path as a caller gives it to the form that is the same in every worktree.

use std::path::{Component, Path, PathBuf};

use crate::{
    git::checkout_around,
    model::{Error, Pattern, Result},
    ops::Context,
    platform::real_path,
    store::root,
};

/// `place` without `..` or links. It need not exist.
pub(crate) fn resolved(place: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for part in std::path::absolute(place).unwrap_or_else(|_| place.to_owned()).components() {
        if part == Component::ParentDir {
            // After a link, `..` leads to the folder above its target.
            plain = real_path(&plain).unwrap_or(plain);
            plain.pop();
        } else {
            plain.push(part);
        }
    }
    let real = plain.ancestors().find_map(|known| {
        let rest = plain.strip_prefix(known).ok()?;
        Some(real_path(known).ok()?.components().chain(rest.components()).collect())
    });
    real.unwrap_or(plain)
}

/// As [`resolved`], where it would be in the main checkout.
pub(crate) fn in_main_checkout(place: &Path) -> PathBuf {
    let real = resolved(place);
    root::in_main_checkout(&real).unwrap_or(real)
}

/// The folder that `place` is named from, for a caller in `folder`.
fn base(context: &Context, folder: &Path, place: &Path) -> Option<PathBuf> {
    let project =
        context.root().ends_with(root::NAME).then(|| in_main_checkout(&context.home_root()));
    let inside = |place: &Path| project.as_ref().is_some_and(|project| place.starts_with(project));
    if inside(place) {
        return project;
    }
    // A `.shared` file that gives no name leads here too. Its folder's name keeps its files apart from ours.
    let joined = place.ancestors().find(|top| {
        let pointer = top.join(root::NAME);
        pointer.is_file() && root::resolve(&pointer).is_ok_and(|tree| tree == context.root())
    });
    if let Some(top) = joined {
        return top.parent().map(Path::to_owned);
    }
    // The tree was named from elsewhere, so the project is wherever the caller works.
    let folder = Some(in_main_checkout(folder)).filter(|folder| !inside(folder))?;
    Some(checkout_around(&folder).unwrap_or(&folder).to_owned())
}

/// `path`, as seen from `folder`, relative to the project and with `/`. `None` if it lies outside.
pub(crate) fn relative(context: &Context, folder: &Path, path: &Path) -> Option<String> {
    let place = in_main_checkout(&folder.join(path));
    let within = match root::joined(&place, context.root()) {
        Some(joined) => Path::new(&joined.name).join(place.strip_prefix(&joined.top).ok()?),
        None => place.strip_prefix(base(context, folder, &place)?).ok()?.to_owned(),
    };
    Some(within.iter().map(|name| name.to_string_lossy()).collect::<Vec<_>>().join("/"))
}

pub(super) fn is_in_tree(path: &str) -> bool {
    path.split('/').next() == Some(root::NAME)
}

pub(super) fn pattern(context: &Context, text: &str) -> Result<Pattern> {
    Pattern::new(text, |name| context.home_root().join(name).is_file())
}

/// A caller's path or glob as a claim holds it: a folder ends in `/`.
pub(crate) fn project_path(context: &Context, folder: &Path, text: &str) -> Result<String> {
    let text = text.replace('\\', "/");
    if text.trim().is_empty() {
        return Err(Error::invalid("a path is empty").with_hint("name a file, folder or glob"));
    }
    let path = relative(context, folder, Path::new(&text)).ok_or_else(|| {
        Error::invalid(format!("'{text}' is outside the project"))
            .with_hint(format!("name a path in {}", context.project_root().display()))
    })?;
    let path = match path.as_str() {
        "" => "**".to_owned(),
        _ if text.ends_with('/') || folder.join(&text).is_dir() => path + "/",
        _ => path,
    };
    pattern(context, &path).map(|_| path)
}
