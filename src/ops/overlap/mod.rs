//! Changes in different checkouts that git would not be able to merge.
//!
//! [`list`] has git merge a snapshot of each checkout with each other one, so it is git's own
//! answer. [`after_edit`] must be quick, and looks at one file. Both describe what they find as a
//! [`Clash`]. Other machines' checkouts cannot be merged, so there ranges of lines are compared.

mod clash;
mod edit;
mod remote;
mod side;
mod tell;

use std::collections::BTreeSet;

use clash::Clash;
use clash::Reason;
pub(crate) use edit::after_edit;
use serde::Serialize;
use side::Side;

use super::{Context, branch, presence};
use crate::{
    git::{Repository, scratch_folder},
    model::Result,
    store::root,
};

/// One file in which two sides conflict.
#[derive(Serialize)]
pub(crate) struct Overlap {
    /// From the top of the repository.
    pub file: String,
    /// Each is an agent, `user`, or else a branch.
    pub agents: [String; 2],
    /// The first and last line of each conflict, in the text that both started from. It is empty
    /// if the conflict is about the whole file.
    pub lines: Vec<[usize; 2]>,
    pub reason: Reason,
}

impl Overlap {
    /// Each of `lines` as `7` or `7-9`.
    pub fn stretches(&self) -> Vec<String> {
        let stretch = |[first, last]: &[usize; 2]| {
            if first == last { first.to_string() } else { format!("{first}-{last}") }
        };
        self.lines.iter().map(stretch).collect()
    }

    fn new(clash: &Clash, one: &str, other: &str) -> Self {
        Self {
            file: clash.file.clone(),
            agents: [one.to_owned(), other.to_owned()],
            lines: clash.spots.iter().map(|spot| clash::numbered(&spot.base)).collect(),
            reason: clash.reason,
        }
    }
}

/// A checkout as a commit.
struct Work {
    side: Side,
    commit: String,
    /// The files in which it differs from what had landed when it last caught up.
    changed: BTreeSet<String>,
}

fn is_in_tree(file: &str) -> bool {
    file.split('/').any(|part| part == root::NAME)
}

fn changed_files(repository: &Repository, from: &str, to: &str) -> Result<BTreeSet<String>> {
    let names = repository.git(&["diff-tree", "-r", "-z", "--name-only", from, to]).entries()?;
    Ok(names.into_iter().filter(|name| !is_in_tree(name)).collect())
}

/// Every overlap between this machine's checkouts, with the team branch, and with what agents on
/// other machines have told of their changes. It also tells those of this machine's.
pub(crate) fn list(context: &Context) -> Result<Vec<Overlap>> {
    context.may_read()?;
    let main = branch::repository(context)?;
    let tips = branch::Tips::read(context, &main)?;
    let landed = tips.landed(|team, target| main.is_ancestor(team, target))?;
    let objects = scratch_folder()?;
    let repository = main.with_objects_in(objects.path())?;

    let mut works = Vec::new();
    for side in side::all(context, main.checkouts()?) {
        let commit = match side.snapshot(objects.path()) {
            Ok(Some(commit)) => commit,
            Ok(None) => continue,
            Err(error) => {
                context.warn(format!("{} was not compared: {error}", side.path.display()));
                continue;
            }
        };
        if let Some(fork) = repository.merge_base(&commit, &landed.commit)? {
            let changed = changed_files(&repository, &fork, &commit)?;
            works.push(Work { side, commit, changed });
        }
    }
    let mut found = with_other_machines(context, &repository, &works, tips.shared(&landed))?;

    works.retain(|work| !work.changed.is_empty());
    let mut against_landed = Vec::new();
    for work in &works {
        let clashes = clash::between(&repository, &work.commit, &landed.commit)?;
        let name = work.side.name(context);
        found.extend(clashes.iter().map(|clash| Overlap::new(clash, &name, &landed.name)));
        against_landed.push(clashes);
    }
    // A side that has caught up holds landed changes, and a conflict with those is not with that side.
    let is_about_landed = |file: &String, stale: usize, other: usize| {
        against_landed[stale].iter().any(|clash| clash.file == *file)
            && !works[other].changed.contains(file)
    };
    for (first, one) in works.iter().enumerate() {
        for (second, other) in works.iter().enumerate().skip(first + 1) {
            for clash in clash::between(&repository, &one.commit, &other.commit)? {
                if !is_about_landed(&clash.file, first, second)
                    && !is_about_landed(&clash.file, second, first)
                {
                    let names = [&one.side, &other.side].map(|side| side.name(context));
                    found.push(Overlap::new(&clash, &names[0], &names[1]));
                }
            }
        }
    }
    found.sort_by(|a, b| (&a.file, &a.agents).cmp(&(&b.file, &b.agents)));
    Ok(found)
}

/// `shared` is the commit that other machines most likely start from as well.
fn with_other_machines(
    context: &Context,
    repository: &Repository,
    works: &[Work],
    shared: &str,
) -> Result<Vec<Overlap>> {
    let mut found = Vec::new();
    if !remote::is_in_use(context) {
        return Ok(found);
    }
    let others = presence::changes_elsewhere(context);
    let mut published = std::collections::BTreeMap::new();
    for work in works {
        let Some(base) = repository.merge_base(&work.commit, shared)? else { continue };
        let files = changed_files(repository, &base, &work.commit)?;
        let names = |commit: &str| files.iter().map(|file| format!("{commit}:{file}")).collect();
        let [before, after]: [Vec<_>; 2] = [names(&base), names(&work.commit)];
        let versions = repository.blobs(&before)?.into_iter().zip(repository.blobs(&after)?);
        let mut own = Vec::new();
        for (file, (before, after)) in files.iter().zip(versions) {
            let change = remote::Change::new(file, before, after.map(|blob| blob.bytes));
            for (agent, clash) in change.clashes(repository, &others)? {
                found.push(Overlap::new(&clash, &work.side.name(context), agent.as_str()));
            }
            own.extend(change.summary());
        }
        if let Some(agent) = work.side.agent(context) {
            published.entry(agent).or_insert_with(Vec::new).extend(own);
        }
    }
    for (agent, files) in published {
        presence::publish_changes(context, &agent, |changes| *changes = files);
    }
    Ok(found)
}
