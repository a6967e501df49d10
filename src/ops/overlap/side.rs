//! The checkouts that are compared, and whose each is.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use crate::{
    git::{Checkout, Repository, is_whole_checkout},
    model::{AgentId, Result},
    ops::{Context, presence, session, task, worktree},
};

/// For each checkout, the agent that last edited a file in it.
const EDITORS: &str = "overlap/editors.json";

pub(super) struct Side {
    pub path: PathBuf,
    pub head: String,
    branch: Option<String>,
    editor: Option<AgentId>,
}

fn editors(context: &Context) -> BTreeMap<PathBuf, String> {
    context.store().here().read_json(EDITORS).unwrap_or_default()
}

pub(super) fn note_editor(context: &Context, checkout: &Path, agent: &AgentId) -> Result<()> {
    if editors(context).get(checkout).is_some_and(|known| known == agent.as_str()) {
        return Ok(());
    }
    let _lock = context.store().lock()?;
    let mut editors = editors(context);
    editors.retain(|path, _| path.exists());
    editors.insert(checkout.to_owned(), agent.to_string());
    let written = context.store().here().write_json(EDITORS, &editors);
    written.map_err(|error| crate::Error::io("note who edits here", &error))
}

/// The checkouts in which someone may be working. One with a detached HEAD counts only if it is known
/// to be an agent's, since checks and merges run in such worktrees.
pub(super) fn all(context: &Context, checkouts: Vec<Checkout>) -> Vec<Side> {
    let editors = editors(context);
    let mut sides = Vec::new();
    for Checkout { path, branch, head } in checkouts {
        let Some(head) = head else { continue };
        let editor = editors.get(&path).and_then(|agent| agent.parse().ok());
        if branch.is_some() || editor.is_some() || worktree::name_at(&path).is_some() {
            sides.push(Side { path, head, branch, editor });
        }
    }
    sides
}

impl Side {
    fn is_main(&self) -> bool {
        self.path.join(".git").is_dir()
    }

    /// The agent that works here, by the best evidence that there is.
    pub fn agent(&self, context: &Context) -> Option<AgentId> {
        let assignee = || task::find(context, &worktree::name_at(&self.path)?).ok()?.item.assignee;
        // The main checkout is the human's again when the agent's session is over.
        let editor = || {
            let editor = self.editor.clone()?;
            (!self.is_main() || session::of(context, &editor).is_some()).then_some(editor)
        };
        let on_branch = || {
            let branch = self.branch.as_ref()?;
            let mut all = presence::who(context).ok()?.into_iter();
            let found = all.find(|said| said.local && said.branch.as_ref() == Some(branch));
            found.map(|said| said.agent_id)
        };
        assignee().or_else(editor).or_else(|| worktree::agent_in(&self.path)).or_else(on_branch)
    }

    pub fn name(&self, context: &Context) -> String {
        match self.agent(context) {
            Some(agent) => agent.to_string(),
            None if self.is_main() => AgentId::user().to_string(),
            None => worktree::name_at(&self.path)
                .or_else(|| self.branch.clone())
                .unwrap_or_else(|| self.path.display().to_string()),
        }
    }

    /// Its files as a commit, whose new objects go to the folder `objects`. `None` if the checkout
    /// has been removed since it was listed, or is being made anew.
    pub fn snapshot(&self, objects: &Path) -> Result<Option<String>> {
        if !is_whole_checkout(&self.path) {
            return Ok(None);
        }
        let repository = Repository::at(&self.path).with_objects_in(objects);
        let commit = repository.and_then(|repository| repository.snapshot("Work in progress"));
        is_whole_checkout(&self.path).then_some(commit).transpose()
    }
}
