//! Finding the tree: the nearest `.shared` upward, the same from every git worktree.

use std::{
    fs,
    io::{self, Read},
    path::{Path, PathBuf},
};

use crate::{
    format::document::decode,
    model::{Code, Error, Manifest, Result, check_name},
    platform::real_path,
};

pub(crate) const NAME: &str = ".shared";

/// A joined repository's copy of its `.shared` file, where `git clean` does not reach it.
pub(crate) const SPARE: &str = ".git/collab-team";
/// In a repository made with `--separate-git-dir`: the path of its main checkout.
const CHECKOUT_FILE: &str = "collab-checkout";
/// Starts the line of a `.shared` file that names a joined repository.
const NAME_KEY: &str = "name:";

/// A repository that shares the team of another.
#[derive(Clone, Debug)]
pub(crate) struct Joined {
    /// The top of its main checkout.
    pub top: PathBuf,
    pub name: String,
}

/// The text of the `.shared` file that joins the repository called `name` to `tree`.
pub(crate) fn pointer_text(tree: &Path, name: &str) -> String {
    format!("{}\n{NAME_KEY} {name}\n", tree.display())
}

/// The tree that `folder` holds, or its file that leads to one.
pub(crate) fn place_in(folder: &Path) -> Option<PathBuf> {
    [NAME, SPARE].into_iter().map(|name| folder.join(name)).find(|place| place.exists())
}

/// The repository around `place` if it has joined `tree`. `place` is in a main checkout.
pub(crate) fn joined(place: &Path, tree: &Path) -> Option<Joined> {
    let (top, pointer) = place.ancestors().find_map(|top| Some((top, place_in(top)?)))?;
    if !pointer.is_file() || resolve(&pointer).ok()? != tree {
        return None;
    }
    let text = start_of(&pointer)?;
    let name = text.lines().find_map(|line| line.trim().strip_prefix(NAME_KEY))?.trim();
    let name = check_name("a repository's name", name).ok()?;
    Some(Joined { top: top.to_owned(), name })
}

fn start_of(file: &Path) -> Option<String> {
    let mut bytes = Vec::new();
    fs::File::open(file).ok()?.take(8192).read_to_end(&mut bytes).ok()?;
    decode(&bytes).ok()
}

fn first_line(file: &Path) -> Option<String> {
    start_of(file)?.lines().map(str::trim).find(|line| !line.is_empty()).map(str::to_owned)
}

/// Where the `.git` of `folder` leads, if that is a file.
fn git_folder_elsewhere(folder: &Path) -> Option<PathBuf> {
    let link = folder.join(".git");
    if !link.is_file() {
        return None;
    }
    Some(folder.join(first_line(&link)?.strip_prefix("gitdir:")?.trim()))
}

/// Lets worktrees find the main checkout at `top`. After `--separate-git-dir`, git itself keeps no
/// way back from the repository to it.
pub(crate) fn note_checkout(top: &Path) -> io::Result<()> {
    let Some(repository) = git_folder_elsewhere(top) else { return Ok(()) };
    let is_linked_worktree = repository.join("commondir").exists();
    if is_linked_worktree || named_checkout(&repository).is_some_and(|known| known == top) {
        return Ok(());
    }
    super::replace_file(&repository.join(CHECKOUT_FILE), format!("{}\n", top.display()).as_bytes())
}

/// If `folder` is the top of a linked git worktree, the top of the main checkout. A bare
/// repository has none, so its worktrees share the repository's own folder, or the one that hides it.
fn main_checkout(folder: &Path) -> Option<PathBuf> {
    let own = git_folder_elsewhere(folder)?;
    // A submodule's `.git` is a file too, but has no `commondir`.
    let common = real_path(&own.join(first_line(&own.join("commondir"))?)).ok()?;
    if let Some(checkout) = named_checkout(&common) {
        return Some(checkout);
    }
    let hidden = common.file_name()?.as_encoded_bytes().starts_with(b".");
    Some(if hidden { common.parent()?.to_owned() } else { common })
}

/// The checkout that a repository's settings name, as those of a submodule do, or that we noted.
fn named_checkout(repository: &Path) -> Option<PathBuf> {
    if repository.ends_with(".git") {
        return None;
    }
    if let Some(noted) = first_line(&repository.join(CHECKOUT_FILE)) {
        return real_path(Path::new(&noted)).ok();
    }
    let settings = fs::read_to_string(repository.join("config")).ok()?;
    let path = settings.lines().find_map(|line| line.trim().strip_prefix("worktree = "))?;
    real_path(&repository.join(path.trim_matches('"'))).ok()
}

/// `place` as it would be in the main checkout, if it lies in a linked worktree. A submodule has a
/// `.git` of its own, so the worktree may be any folder above.
pub(crate) fn in_main_checkout(place: &Path) -> Option<PathBuf> {
    let step = |place: &Path| -> Option<PathBuf> {
        let (top, main) = place.ancestors().find_map(|top| Some((top, main_checkout(top)?)))?;
        Some(main.components().chain(place.strip_prefix(top).ok()?.components()).collect())
    };
    let main = step(place)?;
    // The main checkout of a submodule may itself lie in a worktree of the repository around it.
    Some(step(&main).unwrap_or(main))
}

/// The tree that `start` belongs to, if there is one.
pub(crate) fn nearest(start: &Path) -> Result<Option<PathBuf>> {
    let main = in_main_checkout(start);
    let mut folders = main.iter().flat_map(|main| main.ancestors()).chain(start.ancestors());
    let place = folders.find_map(place_in);
    place.map(|place| resolve(&place)).transpose()
}

/// Where a new tree for `folder` belongs.
pub(crate) fn place_for(folder: &Path) -> PathBuf {
    in_main_checkout(folder).unwrap_or_else(|| folder.to_owned()).join(NAME)
}

/// The real folder that `place` is, or that it names if it is a file.
pub(crate) fn resolve(place: &Path) -> Result<PathBuf> {
    let missing = |why: &str, hint: &str| {
        Error::new(Code::NoTree, format!("{} {why}", place.display())).with_hint(hint)
    };
    let folder = |target: PathBuf| {
        // People name the project as readily as its tree.
        let project = !target.join(Manifest::PATH).exists() && target.join(NAME).is_dir();
        real_path(&if project { target.join(NAME) } else { target })
            .ok()
            .filter(|real| real.is_dir())
    };
    if !place.is_file() {
        return folder(place.to_owned()).ok_or_else(|| {
            missing("does not exist", "check --shared and COLLAB_SHARED, or run `collab setup`")
        });
    }
    first_line(place)
        .and_then(|line| folder(place.with_file_name("").join(line.trim_matches('"'))))
        .ok_or_else(|| {
            missing(
                "is a file, but holds no path of a folder",
                "put the path of the real .shared folder on its first line",
            )
        })
}
