//! Finding and reading what is to be imported.

use std::{
    fs::{self, File},
    io::Read,
    path::{Path, PathBuf},
};

use crate::{
    format::import::{self, Backlog, Input, backlog_md, pipeline},
    model::{Code, Error, Result, is_markdown},
    ops::Context,
};

/// The most that is read of one file.
const INPUT_BYTES: u64 = 128 << 20;

/// Where each tool keeps its backlog, seen from the project or from the tool's own folder.
const USUAL_PLACES: &[&[&str]] = &[
    &["backlog"],
    &[".backlog"],
    &[".beads", "issues.jsonl"],
    &["issues.jsonl"],
    &[".taskmaster", "tasks", "tasks.json"],
    &["tasks", "tasks.json"],
    &["tasks.json"],
    &["tasks.md"],
];

/// Reads a backlog that has no path.
pub(crate) fn from_reader(reader: impl Read) -> Result<Backlog> {
    import::read(&input(Input::STDIN.to_owned(), reader)?)
}

/// Reads the backlog in a file or folder.
pub(crate) fn from_path(context: &Context, path: &Path) -> Result<Backlog> {
    if !path.is_dir() {
        return import::read(&open(context, path)?);
    }
    let within = |parts: &&[&str]| path.join(parts.iter().collect::<PathBuf>());
    let usual: Vec<_> = USUAL_PLACES.iter().map(within).filter(|place| place.exists()).collect();
    match usual.as_slice() {
        [] => {}
        [only] => return from_path(context, only),
        several => {
            let names: Vec<_> = several.iter().map(|place| place.display().to_string()).collect();
            return Err(Error::new(
                Code::Ambiguous,
                format!("{} holds several backlogs", path.display()),
            )
            .with_hint(format!("name one of them: {}", names.join(", "))));
        }
    }

    let is_task = |name: &str| is_markdown(name) && !name.eq_ignore_ascii_case("readme.md");
    let mut tasks = Vec::new();
    for folder in backlog_md::FOLDERS.iter().map(within).filter(|folder| folder.is_dir()) {
        tasks.append(&mut files_in(context, &folder, is_task)?);
    }
    let mut config = path.join("config.yml");
    if tasks.is_empty() {
        let is_yaml = |name: &str| name.ends_with(".yaml") || name.ends_with(".yml");
        if path.file_name().is_some_and(|name| name == "pipelines") {
            return pipeline::read(&files_in(context, path, is_yaml)?);
        }
        tasks = files_in(context, path, is_task)?;
        config = path.join("..").join("config.yml");
    }
    let config = config.is_file().then(|| open(context, &config)).transpose()?;
    let backlog = backlog_md::read(&tasks, config.as_ref())?;
    if backlog.items.is_empty() {
        return Err(Error::new(Code::NotFound, format!("{} holds no backlog", path.display()))
            .with_hint("name the file of a plan or an export, or Backlog.md's folder"));
    }
    Ok(backlog)
}

/// The files of a folder whose names are `wanted`, in the order of their names.
fn files_in(context: &Context, folder: &Path, wanted: impl Fn(&str) -> bool) -> Result<Vec<Input>> {
    let failed = |error| Error::io(format!("list {}", folder.display()), &error);
    let mut paths = Vec::new();
    for entry in fs::read_dir(folder).map_err(failed)? {
        let entry = entry.map_err(failed)?;
        let name = entry.file_name().to_string_lossy().into_owned();
        if wanted(&name) && !name.starts_with('.') && entry.path().is_file() {
            paths.push(entry.path());
        }
    }
    // `task-9` goes before `task-10`.
    let number = |path: &PathBuf| {
        let name = path.file_name()?.to_str()?;
        name.split(|c: char| !c.is_ascii_digit()).find_map(|digits| digits.parse::<u64>().ok())
    };
    paths.sort_by_cached_key(|path| (number(path), path.clone()));
    paths.iter().map(|path| open(context, path)).collect()
}

fn open(context: &Context, path: &Path) -> Result<Input> {
    let file =
        File::open(path).map_err(|error| Error::io(format!("read {}", path.display()), &error))?;
    input(name_of(context, path), file)
}

fn input(name: String, reader: impl Read) -> Result<Input> {
    let mut bytes = Vec::new();
    let read = reader.take(INPUT_BYTES + 1).read_to_end(&mut bytes);
    read.map_err(|error| Error::io(format!("read {name}"), &error))?;
    if bytes.len() as u64 > INPUT_BYTES {
        let message = format!("{name} is over the limit of {} MiB", INPUT_BYTES >> 20);
        return Err(Error::new(Code::TooLarge, message).with_hint("import it in parts"));
    }
    Ok(Input { name, bytes })
}

/// The name of a file, which is the same from every folder, worktree and machine of the project.
fn name_of(context: &Context, path: &Path) -> String {
    // A pipe, as in `<(gh issue list)`, has a path that says nothing.
    let Some(whole) = path.canonicalize().ok().filter(|whole| whole.is_file()) else {
        return Input::STDIN.to_owned();
    };
    let project = context.project_root().canonicalize().ok();
    let is_top =
        |folder: &&Path| Some(*folder) == project.as_deref() || folder.join(".git").is_file();
    let top = whole.ancestors().find(is_top);
    // The `.git` of a submodule is a file too, but a submodule lies within the project by its name.
    let top =
        top.map(|top| if is_submodule(top) { project.as_deref().unwrap_or(top) } else { top });
    let relative = top.and_then(|top| whole.strip_prefix(top).ok()).unwrap_or(&whole);
    relative.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}

fn is_submodule(folder: &Path) -> bool {
    fs::read_to_string(folder.join(".git")).is_ok_and(|link| !link.contains("worktrees"))
}
