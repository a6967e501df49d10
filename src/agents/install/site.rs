//! A project, and the folders of it in which agent tools are started.

use std::{
    collections::HashSet,
    env,
    path::{Path, PathBuf},
};

use super::{
    change::resolve,
    program::{Program, portable},
};
use crate::{
    agents::tools::{TOOLS, Tool},
    git::{Repository, is_whole_checkout},
    model::{Error, Lang, Result},
    ops::{Context, install},
};

/// Where things are installed.
pub(crate) struct Site {
    /// The folder that holds `.shared`.
    pub project: PathBuf,
    pub(super) tree: PathBuf,
    pub(super) program: Program,
    pub(super) lang: Lang,
    /// The project's repository, or why git refuses to open it.
    pub(super) repository: Result<Option<Repository>>,
    /// The way from the top of a checkout to the project: empty, or ending in `/`.
    pub(super) prefix: String,
    /// The top of each checkout.
    pub(super) checkouts: Vec<PathBuf>,
    /// The project's own folder first.
    pub(super) places: Vec<Place>,
    /// The folders that are no places since git cannot open them, each with why.
    pub(super) notes: Vec<String>,
}

/// A folder that gets tools' settings.
#[derive(Clone)]
pub(super) struct Place {
    pub folder: PathBuf,
    pub kind: PlaceKind,
    /// The files that git tracks there, among those that can be ours.
    tracked: HashSet<String>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum PlaceKind {
    /// The project's own folder.
    Main,
    /// The same folder in another worktree.
    Worktree,
    /// A worktree or subfolder in which nothing that git sees may change.
    Unseen,
}

impl Place {
    fn new(folder: PathBuf, kind: PlaceKind, is_in_git: bool) -> Result<Self> {
        let mut tracked = HashSet::new();
        if is_in_git {
            let files = Repository::at(&folder).git(&["ls-files", "-z", "--"]);
            tracked.extend(files.args(top_names()).entries()?);
        }
        Ok(Self { folder, kind, tracked })
    }

    pub fn tracks(&self, file: &str) -> bool {
        self.tracked.contains(file)
    }
}

/// The files and folders at the top of a project under which any tool keeps settings.
fn top_names() -> HashSet<&'static str> {
    let files = TOOLS.iter().flat_map(Tool::settings_files).chain(["opencode.jsonc"]);
    files.filter_map(|file| file.split('/').next()).collect()
}

impl Site {
    /// The project that the tree is used from by someone in `folder`, or with no tree the one that
    /// it would be, with every folder of it that gets settings.
    pub fn find(context: Option<&Context>, folder: &Path) -> Result<Self> {
        let mut site = Self::project_alone(context, folder)?;
        site.find_other_places(&context.map(install::wired_folders).unwrap_or_default());
        Ok(site)
    }

    /// As [`Site::find`], with the project's own folder as the only place. It looks into no other
    /// worktree, so it does not depend on their number or their state.
    pub fn project_alone(context: Option<&Context>, folder: &Path) -> Result<Self> {
        let (project, tree) = install::project_and_tree(context, folder);
        let project = resolve(&project);
        let mut site = Self {
            repository: Repository::around(&project),
            project,
            tree,
            program: Program::running()?,
            lang: context.map(|context| context.manifest().lang).unwrap_or_default(),
            prefix: String::new(),
            checkouts: Vec::new(),
            places: Vec::new(),
            notes: Vec::new(),
        };
        site.find_checkouts()?;
        if site.project.is_dir() {
            site.places.push(site.place(site.project.clone(), PlaceKind::Main)?);
        }
        Ok(site)
    }

    fn find_checkouts(&mut self) -> Result<()> {
        let repository = Repository::at(&self.project);
        match &self.repository {
            Ok(Some(checkout)) => {
                self.prefix = repository.git(&["rev-parse", "--show-prefix"]).text()?;
                self.checkouts.push(checkout.folder().to_owned());
            }
            // The worktrees of a bare repository keep their tree in the repository's own folder.
            Ok(None) if self.is_bare_repository() => {}
            Ok(None) | Err(_) => return Ok(()),
        }
        for checkout in repository.checkouts()? {
            if !self.checkouts.contains(&checkout.path)
                && !crate::ops::check::is_scratch(&checkout.path)
            {
                self.checkouts.push(checkout.path);
            }
        }
        Ok(())
    }

    fn is_bare_repository(&self) -> bool {
        let may_be = self.project.join("HEAD").is_file() || self.project.join(".git").exists();
        may_be && Repository::at(&self.project).git(&["rev-parse", "--git-dir"]).run().is_ok()
    }

    fn find_other_places(&mut self, wired: &[PathBuf]) {
        let wired = wired.iter().filter(|folder| self.contains(folder));
        let mut folders: Vec<_> = wired.map(|folder| (folder.clone(), PlaceKind::Unseen)).collect();
        let worktrees = self.checkouts.iter().map(|top| resolve(&top.join(&self.prefix)));
        folders.extend(worktrees.map(|folder| (folder, PlaceKind::Worktree)));
        let mut seen = HashSet::from([self.project.clone()]);
        let mut unopened = Vec::new();
        for (folder, kind) in folders {
            if !folder.is_dir() || !seen.insert(folder.clone()) {
                continue;
            }
            match self.place(folder.clone(), kind) {
                Ok(place) => self.places.push(place),
                Err(error) => unopened.push((folder, error)),
            }
        }
        for (folder, error) in unopened {
            self.leave_out(&folder, &error);
        }
    }

    /// Goes on without the worktree around `folder`. One that was removed just now needs no word.
    fn leave_out(&mut self, folder: &Path, error: &Error) {
        let around = self.checkouts.iter().filter(|top| folder.starts_with(top));
        // A worktree may lie within the main checkout.
        let Some(top) = around.max_by_key(|top| top.as_os_str().len()).cloned() else { return };
        if is_whole_checkout(&top) {
            self.notes.push(format!(
                "left {} alone: {error}; if the project was moved, run `git worktree repair`",
                folder.display()
            ));
        }
        if !self.project.starts_with(&top) {
            self.checkouts.retain(|other| *other != top);
        }
    }

    fn place(&self, folder: PathBuf, kind: PlaceKind) -> Result<Place> {
        let is_in_git = self.checkouts.iter().any(|top| folder.starts_with(top));
        Place::new(folder, kind, is_in_git)
    }

    /// Adds `folder` as a place that is wired by itself.
    pub(super) fn add_place(&mut self, folder: &Path, kind: PlaceKind) -> Result<Place> {
        let folder = resolve(folder);
        if folder == self.project {
            return Err(Error::invalid(format!("{} is the project itself", folder.display()))
                .with_hint("run `collab install` without --here"));
        }
        if !self.contains(&folder) {
            let (folder, project) = (folder.display(), self.project.display());
            return Err(Error::invalid(format!("{folder} is not in the project {project}"))
                .with_hint("run this in a subfolder or worktree of it"));
        }
        let place = self.place(folder, kind)?;
        self.places.push(place.clone());
        Ok(place)
    }

    /// Whether a path, with its links resolved, is in the project or one of its checkouts.
    pub(super) fn contains(&self, path: &Path) -> bool {
        let path = resolve(path);
        path.starts_with(&self.project) || self.checkouts.iter().any(|top| path.starts_with(top))
    }

    /// A path as the user is shown it.
    pub(super) fn shown(&self, path: &Path) -> String {
        portable(path.strip_prefix(&self.project).unwrap_or(path))
    }

    /// Whether the project is the home folder, whose settings apply to every project.
    pub(super) fn is_home(&self) -> bool {
        env::home_dir().is_some_and(|home| resolve(&home) == self.project)
    }
}
