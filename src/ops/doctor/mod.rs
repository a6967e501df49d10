//! Everything that is amiss in a tree.
//!
//! `documents.rs` makes the checks that hold for every kind of document, by the table of kinds.
//! Each other file has the rules of its own noun.

mod batch;
mod claim;
mod config;
mod documents;
mod encoding;
mod git;
pub(crate) mod git_merge;
mod inbox;
mod project;
mod review;
mod task;

pub use encoding::{Convert, convert};
use serde::Serialize;

use super::{Context, memory, roster, storage, twins};
use crate::model::{AgentId, Permission, Result, Task, Warning, id_in_name, keywords, nearest};

keywords! {
    /// What kind of thing is amiss.
    pub enum Problem as "problem" {
        /// A file is missing, cannot be read, or has a value that means nothing.
        Broken = "broken",
        /// Two files have one id.
        DuplicateId = "duplicate_id",
        /// A direct edit did what a command would have refused.
        BrokenRule = "broken_rule",
        /// A task is referred to that does not exist, or dependencies go round in a circle.
        DanglingReference = "dangling_reference",
        /// Work or mail is for someone who has no valid badge.
        UnknownAgent = "unknown_agent",
        /// SHARD or a memory topic is over its limit.
        Overlong = "overlong",
        /// `collab` reads the frontmatter, but a strict YAML parser would fail or misread it.
        LooseYaml = "loose_yaml",
        /// A file belongs in another: it is a sync tool's conflict copy, or its name differs only in case.
        Twin = "twin",
        /// Part of the tree cannot be written.
        Unwritable = "unwritable",
    }
}

/// One thing that is amiss.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Finding {
    /// Which sort of problem it is.
    pub kind: Problem,
    /// The file, relative to `.shared/`.
    pub path: String,
    /// The line, if known.
    pub line: Option<usize>,
    /// What is wrong.
    pub message: String,
    /// Whether there is only one sensible repair, which [`fix`] makes.
    pub fixable: bool,
    /// Whether [`fix`] has made it.
    pub fixed: bool,
}

#[derive(Default)]
struct Findings(Vec<Finding>);

impl Findings {
    /// Notes something that a person has to mend.
    fn add(&mut self, kind: Problem, path: &str, message: String) {
        let path = path.to_owned();
        self.0.push(Finding { kind, path, line: None, message, fixable: false, fixed: false });
    }

    /// Notes something that [`fix`] mends.
    fn add_fixable(&mut self, kind: Problem, path: &str, message: String) {
        let path = path.to_owned();
        self.0.push(Finding { kind, path, line: None, message, fixable: true, fixed: false });
    }

    fn add_broken(&mut self, Warning { path, line, message }: Warning) {
        let path = path.unwrap_or_default();
        let kind = Problem::Broken;
        self.0.push(Finding { kind, path, line, message, fixable: false, fixed: false });
    }

    /// Notes the file at `path` if it gives `agent` a job that its badge does not allow.
    fn check_able(&mut self, context: &Context, path: &str, agent: &AgentId, job: Permission) {
        if let Err(refusal) = roster::able(context, agent, job) {
            let is_member = roster::member(context, agent).is_ok();
            let kind = if is_member { Problem::BrokenRule } else { Problem::UnknownAgent };
            self.add(kind, path, refusal.message);
        }
    }
}

/// Names an agent who has no badge, with the member who may have been meant.
fn stranger(agent: &AgentId, members: &[AgentId]) -> String {
    match nearest(agent.as_str(), members) {
        Some(near) => format!("{agent}, who has no valid badge; did you mean {near}?"),
        None => format!("{agent}, who has no valid badge"),
    }
}

/// All that is amiss, the gravest kind first.
pub fn check(context: &Context) -> Result<Vec<Finding>> {
    context.may_read()?;
    let tasks = context.store().scan::<Task>(Task::FOLDER)?.items;
    let badges = roster::all(context)?;
    let valid = badges.iter().filter(|badge| !badge.revoked);
    let mut members: Vec<_> = valid.map(|badge| badge.agent_id.clone()).collect();
    members.push(AgentId::user());

    let mut findings = Findings::default();
    documents::check(context, &tasks, &mut findings)?;
    encoding::check(context, &mut findings);
    task::check(&tasks, &members, &mut findings);
    inbox::check(context, &badges, &members, &mut findings)?;
    claim::check(context, &tasks, &mut findings)?;
    review::check(context, &tasks, &mut findings)?;
    batch::check(context, &tasks, &mut findings)?;
    project::check(context, &tasks, &mut findings)?;
    for note in memory::overlong(context) {
        let limit = note.limit.unwrap_or(0);
        let message = format!("has {} lines, over the limit of {limit}", note.lines);
        findings.add_fixable(Problem::Overlong, &note.path, message);
    }
    for twin in twins::all(context)? {
        // What else is amiss with a twin goes when it is merged.
        findings.0.retain(|finding| finding.path != twin.path);
        findings.add_fixable(
            Problem::Twin,
            &twin.path,
            format!("is another copy of {}, and is not read", twin.of),
        );
    }
    for (path, message) in storage::faults(context) {
        findings.add(Problem::Unwritable, &path, message);
    }
    // What the readers warned of on the way is a finding too, unless it is one already.
    for warning in context.take_warnings() {
        if findings.0.iter().any(|finding| Some(&finding.path) == warning.path.as_ref()) {
            continue;
        }
        if warning.line.is_some() {
            findings.add_broken(warning)
        } else {
            context.store().warn(warning)
        }
    }
    config::check(context, &mut findings);
    git::check_driver(context);
    let mut findings = findings.0;
    findings.sort_by(|a, b| (a.kind, &a.path, a.line).cmp(&(b.kind, &b.path, b.line)));
    findings.dedup_by(|a, b| (&a.path, &a.message) == (&b.path, &b.message));
    Ok(findings)
}

/// As [`check`], and makes the unambiguous repairs. Each can be undone from history. Takes L4.
pub fn fix(context: &Context) -> Result<Vec<Finding>> {
    let actor = context.allowed(Permission::ManageManifest)?;
    git_merge::install_driver(context)?;
    let mut findings = check(context)?;
    let twins = twins::all(context)?;
    for finding in findings.iter_mut().filter(|finding| finding.fixable) {
        let (kind, path) = (finding.kind, finding.path.as_str());
        if finding.message == git::MARKERS {
            finding.fixed = git_merge::resolve_markers(context, &actor.id, path)?;
            continue;
        }
        if let Some(twin) = twins.iter().find(|twin| twin.path == path) {
            twins::join(context, &actor.id, twin)?;
            finding.fixed = true;
            continue;
        }
        if kind == Problem::Overlong {
            memory::shorten(context, &actor.id, path, false)?;
            finding.fixed = !memory::overlong(context).iter().any(|note| note.path == path);
            continue;
        }
        finding.fixed = context.store().write(&actor.id, |tx| {
            let Some(mut document) = tx.read(path)? else { return Ok(false) };
            if kind == Problem::DuplicateId {
                document.set(Task::ID, id_in_name(path))
            } else {
                document.make_strict()
            }
            tx.put(path, &mut document)
                .map(|()| kind == Problem::DuplicateId || document.is_strict())
        })?;
    }
    // A file that could not be read made all that refers to it look amiss too.
    if findings.iter().any(|finding| finding.fixed && finding.message == git::MARKERS) {
        findings.retain(|finding| finding.fixed);
        findings.extend(check(context)?);
    }
    Ok(findings)
}
