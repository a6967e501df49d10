//! What every operation is given: a tree, a clock, and who is calling.

use std::{
    fmt,
    path::{Path, PathBuf},
    sync::{Arc, OnceLock},
};

use chrono::{DateTime, Utc};

use super::{Caller, claim};
use crate::{
    format::manifest,
    model::{AgentId, Code, Error, Manifest, Result, Time, Warning, limits},
    store::{Store, root},
};

/// A tree, and whoever is acting in it. Clones share the tree and its warnings.
#[derive(Clone)]
pub struct Context {
    store: Arc<Store>,
    pub(crate) caller: Caller,
    /// `None` stands for the folder that holds the tree.
    workplace: Option<Arc<Workplace>>,
}

/// Where the caller works, which matters in a team of several repositories.
struct Workplace {
    folder: PathBuf,
    /// Looked up when it is first needed, which for most commands and hooks is never.
    joined: OnceLock<Option<root::Joined>>,
}

impl Context {
    /// Opens the `.shared/` folder at `root`, as the human.
    pub fn open(root: impl AsRef<Path>) -> Result<Self> {
        Self::unchecked(Store::new(root::resolve(root.as_ref())?)).checked()
    }

    /// Opens the nearest `.shared` at or above `folder`, as the human. In a git worktree that is the
    /// main checkout's.
    pub fn discover(folder: impl AsRef<Path>) -> Result<Self> {
        let folder = std::path::absolute(folder)
            .map_err(|error| Error::io("find the current folder", &error))?;
        let root = root::nearest(&folder)?.ok_or_else(|| {
            Error::new(
                Code::NoTree,
                format!("there is no .shared folder in or above {}", folder.display()),
            )
            .with_hint(
                "run `collab setup` in the project, `collab node join INVITE` for a team on \
                 another machine, or name the folder with --shared",
            )
        })?;
        Self::unchecked(Store::new(root)).seen_from(&folder).checked()
    }

    /// The tree that is `named`, or else the nearest to one of `folders`, if there is one. As with
    /// [`Context::unchecked`], nothing in it is read.
    pub(crate) fn locate(named: Option<&Path>, folders: &[&Path]) -> Option<Self> {
        let root = match named {
            Some(named) => root::resolve(named).ok()?,
            None => folders.iter().find_map(|folder| root::nearest(folder).ok()?)?,
        };
        let context = Self::unchecked(Store::new(root));
        Some(folders.first().map_or_else(|| context.clone(), |folder| context.seen_from(folder)))
    }

    /// Reads nothing, so it does not notice a newer format: call [`Context::checked`] before writing.
    pub(crate) fn unchecked(store: Store) -> Self {
        Self { store: Arc::new(store), caller: Caller::default(), workplace: None }
    }

    /// Refuses a tree in a newer format.
    pub(crate) fn checked(self) -> Result<Self> {
        let format =
            self.store.read_or_warn(Manifest::PATH, |document| manifest::format(&document));
        match format.flatten() {
            Some(format) if format > limits::FORMAT => {
                let message = format!(
                    "this tree has format {format}, and this collab knows format {}",
                    limits::FORMAT
                );
                Err(Error::new(Code::NewerFormat, message)
                    .with_hint("upgrade collab; nothing was changed"))
            }
            _ => {
                if let Err(error) = self.store.outlast_clean() {
                    self.warn(format!("`git clean` could take the tree: {}", error.message));
                }
                Ok(self)
            }
        }
    }

    /// The same tree, with `agent` acting. Its badge is checked by each operation.
    pub fn acting_as(&self, agent: AgentId) -> Self {
        self.with_caller(Caller { named: Some(agent), ..Caller::default() })
    }

    pub(crate) fn with_caller(&self, caller: Caller) -> Self {
        Self { caller, ..self.clone() }
    }

    /// The same caller in the same place, with another `store` of the same tree.
    pub(super) fn with_store(&self, store: Store) -> Self {
        Self { store: Arc::new(store), ..self.clone() }
    }

    /// The same tree, for a caller who works in `folder`.
    pub(crate) fn seen_from(&self, folder: &Path) -> Self {
        let workplace = Workplace { folder: folder.to_owned(), joined: OnceLock::new() };
        Self { workplace: Some(Arc::new(workplace)), ..self.clone() }
    }

    /// The same tree, for work in the repository that holds it.
    pub(crate) fn at_home(&self) -> Self {
        Self { workplace: None, ..self.clone() }
    }

    /// The repository that the caller works in, unless that is the one which holds the tree.
    pub(super) fn joined(&self) -> Option<&root::Joined> {
        let Workplace { folder, joined } = self.workplace.as_deref()?;
        joined.get_or_init(|| root::joined(&claim::in_main_checkout(folder), self.root())).as_ref()
    }

    /// The `.shared/` folder.
    pub fn root(&self) -> &Path {
        self.store.root()
    }

    /// The folder of the project that the caller works in: a joined repository, or else the home.
    pub(crate) fn project_root(&self) -> PathBuf {
        self.joined().map_or_else(|| self.home_root(), |joined| joined.top.clone())
    }

    /// The folder that holds the tree.
    pub(crate) fn home_root(&self) -> PathBuf {
        self.root().parent().unwrap_or(self.root()).to_owned()
    }

    /// What operations have found amiss since the last call, such as broken files left out of a list.
    pub fn take_warnings(&self) -> Vec<Warning> {
        self.store.take_warnings()
    }

    pub(crate) fn warn(&self, message: impl Into<String>) {
        self.store.warn(Warning::new(message));
    }

    pub(crate) fn store(&self) -> &Store {
        &self.store
    }

    pub(crate) fn now(&self) -> DateTime<Utc> {
        self.store.now()
    }

    /// The time as documents hold it.
    pub(crate) fn timestamp(&self) -> String {
        Time::at(self.now()).to_string()
    }

    /// The tree's settings; the defaults if MANIFEST is missing or broken.
    pub(crate) fn manifest(&self) -> Manifest {
        let read = self.store.read_or_warn(Manifest::PATH, |document| manifest::read(&document));
        let (settings, doubts) = read.unwrap_or_default();
        doubts.iter().for_each(|doubt| self.store.warn(doubt.warning(Manifest::PATH)));
        settings
    }
}

impl fmt::Debug for Context {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Context").field("root", &self.root()).field("caller", &self.caller).finish()
    }
}
