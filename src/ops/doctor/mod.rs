//! Everything that is amiss in a tree, gathered from the checks that the library makes anyway.

mod teamwork;

use std::collections::HashSet;

use serde::Serialize;

use super::{Context, inbox, memory, peers, roster, rules, task::dependencies};
use crate::{
    format::{
        Entity, conflict,
        file::{self, Attachment},
        inbox as inbox_format, manifest, shard, task,
    },
    model::{
        AgentId, Badge, Conflict, Message, Permission, Result, Task, TaskId, Warning, id_in_name,
        is_markdown, keywords, nearest, same_id,
    },
};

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
    }
}

/// One thing that is amiss.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Finding {
    /// Its kind.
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
    fn add(&mut self, kind: Problem, path: &str, message: String, fixable: bool) {
        self.0.push(Finding {
            kind,
            path: path.to_owned(),
            line: None,
            message,
            fixable,
            fixed: false,
        });
    }

    fn add_broken(&mut self, Warning { path, line, message }: Warning) {
        self.0.push(Finding {
            kind: Problem::Broken,
            path: path.unwrap_or_default(),
            line,
            message,
            fixable: false,
            fixed: false,
        });
    }

    /// Lists one folder, noting its broken files and duplicate ids.
    fn scan<E: Entity>(&mut self, context: &Context, folder: &str) -> Result<Vec<E>> {
        let listing = context.store().scan::<E>(folder)?;
        for (later, earlier) in listing.duplicates() {
            // A copy that was renamed but kept the old id has a free id in its name.
            let renamed = |item: &E| {
                folder == task::FOLDER
                    && !listing
                        .items
                        .iter()
                        .any(|other| same_id(other.id(), id_in_name(item.path())))
            };
            let (copy, first) = if renamed(earlier) && !renamed(later) {
                (earlier, later)
            } else {
                (later, earlier)
            };
            self.add(
                Problem::DuplicateId,
                copy.path(),
                format!("has the id {} of {}", copy.id(), first.path()),
                renamed(copy) && !renamed(first),
            );
        }
        listing.broken.iter().for_each(|(path, fault)| self.add_broken(fault.warning(path)));
        listing.warnings.into_iter().for_each(|warning| self.add_broken(warning));
        Ok(listing.items)
    }

    fn documents(&mut self, context: &Context) -> Result<()> {
        let store = context.store();
        let paths: Vec<_> = store
            .walk()?
            .into_iter()
            .map(|(path, _)| path)
            .filter(|path| is_markdown(path))
            .collect();
        for paths in paths.chunks(4096) {
            for (path, found) in
                paths.iter().zip(store.read_many(paths, |_, content| content.document))
            {
                match found.and_then(Option::transpose) {
                    Ok(Some(document)) => {
                        if !document.is_strict() {
                            self.add(
                                Problem::LooseYaml,
                                path,
                                "other YAML parsers would reject or misread its frontmatter"
                                    .to_owned(),
                                true,
                            );
                        }
                        if path == manifest::PATH {
                            let faults = manifest::read(&document)
                                .map_or_else(|fault| vec![fault], |(_, doubts)| doubts);
                            faults.iter().for_each(|fault| self.add_broken(fault.warning(path)));
                        }
                        if let Ok(Some(breach)) = rules::breach(context, path, &document) {
                            self.add(Problem::BrokenRule, path, breach, false);
                        }
                    }
                    Ok(None) => {}
                    Err(fault) => self.add_broken(fault.warning(path)),
                }
            }
        }
        for path in
            [manifest::PATH, shard::PATH].into_iter().filter(|path| store.stat(path).is_none())
        {
            self.add(
                Problem::Broken,
                path,
                format!("is missing; try `collab restore {path}`, or else `collab init`"),
                false,
            );
        }
        if let Ok(Some(Err(fault))) =
            store.read_bytes(peers::PATH).map(|bytes| bytes.map(|bytes| peers::parse(&bytes)))
        {
            self.add_broken(fault.warning(peers::PATH));
        }
        Ok(())
    }

    fn references(&mut self, context: &Context) -> Result<()> {
        self.scan::<Badge>(context, "")?;
        self.scan::<Conflict>(context, conflict::FOLDER)?;
        self.scan::<Attachment>(context, file::FOLDER)?;
        let tasks = self.scan::<Task>(context, task::FOLDER)?;
        let ids: HashSet<_> = tasks.iter().map(|task| &task.id).collect();
        let missing = |id: &&TaskId| !ids.contains(id);
        let everyone = roster::all(context)?;
        let members: Vec<_> = everyone
            .iter()
            .filter(|badge| !badge.revoked)
            .map(|badge| badge.agent_id.clone())
            .chain([AgentId::user()])
            .collect();
        let stranger = |id: &AgentId| match nearest(id.as_str(), &members) {
            Some(near) => format!("{id}, who has no valid badge; did you mean {near}?"),
            None => format!("{id}, who has no valid badge"),
        };
        for task in &tasks {
            for id in task.depends_on.iter().filter(missing) {
                self.add(
                    Problem::DanglingReference,
                    &task.path,
                    format!("depends on {id}, which does not exist"),
                    false,
                );
            }
            for id in task
                .assignee
                .iter()
                .chain([&task.reviewer])
                .filter(|id| !task.status.is_final() && !members.contains(id))
            {
                self.add(
                    Problem::UnknownAgent,
                    &task.path,
                    format!("waits for {}", stranger(id)),
                    false,
                );
            }
            if let Some(deadline) =
                task.deadline.as_ref().filter(|deadline| deadline.end().is_none())
            {
                self.add(
                    Problem::Broken,
                    &task.path,
                    format!("the deadline '{deadline}' is no clear date; write it as YYYY-MM-DD"),
                    false,
                );
            }
        }
        self.teamwork(context, &tasks)?;
        for task in dependencies::stuck(&tasks) {
            self.add(
                Problem::DanglingReference,
                &task.path,
                "can never be ready: its dependencies form a cycle".to_owned(),
                false,
            );
        }
        for owner in inbox::folders(context) {
            let folder = inbox_format::folder_of(&owner);
            let messages = self.scan::<Message>(context, &folder)?;
            let spelled = |id: &AgentId| id.as_str() == owner.as_str();
            if !messages.is_empty()
                && !members.iter().chain(everyone.iter().map(|badge| &badge.agent_id)).any(spelled)
            {
                self.add(
                    Problem::UnknownAgent,
                    &folder,
                    format!("holds mail for {}", stranger(&owner)),
                    false,
                );
            }
            for message in &messages {
                for id in message.related_task.iter().filter(missing) {
                    self.add(
                        Problem::DanglingReference,
                        &message.path,
                        format!("is about {id}, which does not exist"),
                        false,
                    );
                }
            }
        }
        for name in context
            .store()
            .names(inbox_format::FOLDER)
            .iter()
            .filter(|name| is_markdown(name) && Message::is_named(name))
        {
            self.add(
                Problem::UnknownAgent,
                &format!("{}/{name}", inbox_format::FOLDER),
                rules::NO_INBOX.to_owned(),
                false,
            );
        }
        Ok(())
    }
}

/// All that is amiss, the gravest kind first.
pub fn check(context: &Context) -> Result<Vec<Finding>> {
    context.may_read()?;
    let mut findings = Findings::default();
    findings.documents(context)?;
    findings.references(context)?;
    for note in memory::overlong(context) {
        findings.add(
            Problem::Overlong,
            &note.path,
            format!("has {} lines, over the limit of {}", note.lines, note.limit.unwrap_or(0)),
            true,
        );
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
    let mut findings = findings.0;
    findings.sort_by(|a, b| (a.kind, &a.path, a.line).cmp(&(b.kind, &b.path, b.line)));
    findings.dedup_by(|a, b| (&a.path, &a.message) == (&b.path, &b.message));
    Ok(findings)
}

/// As [`check`], and makes the unambiguous repairs. Each can be undone from history. Takes L4.
pub fn fix(context: &Context) -> Result<Vec<Finding>> {
    let actor = context.allowed(Permission::ManageManifest)?;
    let mut findings = check(context)?;
    for finding in findings.iter_mut().filter(|finding| finding.fixable) {
        let (kind, path) = (finding.kind, finding.path.as_str());
        if kind == Problem::Overlong {
            memory::shorten(context, &actor.id, path, false)?;
            finding.fixed = !memory::overlong(context).iter().any(|note| note.path == path);
            continue;
        }
        finding.fixed = context.store().write(&actor.id, |tx| {
            let Some(mut document) = tx.read(path)? else { return Ok(false) };
            if kind == Problem::DuplicateId {
                document.set("id", id_in_name(path))
            } else {
                document.make_strict()
            }
            tx.put(path, &mut document)
                .map(|()| kind == Problem::DuplicateId || document.is_strict())
        })?;
    }
    Ok(findings)
}
