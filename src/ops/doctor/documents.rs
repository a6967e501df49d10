//! The checks that hold for every kind of document: it can be read, its id is its own, and the
//! tasks that it names exist.

use std::collections::{HashMap, HashSet};

use super::{Findings, Problem, git};
use crate::{
    format::document::Document,
    model::{
        Fields, HasFields, Kind, Manifest, PeersFile, Result, Shape, Shard, Task, TaskId,
        id_in_name, is_markdown,
    },
    ops::{Context, peers, rules},
    store::pruned::{entries_of, is_holder},
};

/// How many files are held in memory at once.
const FILES_AT_ONCE: usize = 4096;

pub(super) fn check(context: &Context, tasks: &[Task], findings: &mut Findings) -> Result<()> {
    let store = context.store();
    let mut paths: Vec<_> = store.walk()?.into_iter().map(|(path, _)| path).collect();
    paths.retain(|path| is_markdown(path));
    paths.sort();
    let pruned = store.pruned::<Task>(Task::FOLDER, |_, _| true);
    let mut survey = Survey {
        context,
        findings,
        tasks: tasks
            .iter()
            .chain(pruned.iter().map(|pruned| &pruned.item))
            .map(|task| &task.id)
            .collect(),
        first_with_id: HashMap::new(),
    };
    for paths in paths.chunks(FILES_AT_ONCE) {
        let contents = store.read_many(paths, |_, content| content);
        for (path, content) in paths.iter().zip(contents) {
            if let Ok(Some(content)) = &content
                && git::check_markers(context, path, &content.bytes, survey.findings)
            {
                continue;
            }
            match content.and_then(|content| content.map(|content| content.document).transpose()) {
                Ok(Some(document)) => survey.check_document(path, &document),
                Ok(None) => {}
                Err(fault) => survey.findings.add_broken(fault.warning(path)),
            }
        }
    }

    for path in [Manifest::PATH, Shard::PATH] {
        if store.stat(path).is_none() {
            let message = format!("is missing; try `collab restore {path}`, or else `collab init`");
            findings.add(Problem::Broken, path, message);
        }
    }
    if let Ok(Some(bytes)) = store.read_bytes(PeersFile::PATH)
        && let Err(fault) = peers::parse(&bytes)
    {
        findings.add_broken(fault.warning(PeersFile::PATH));
    }
    Ok(())
}

struct Survey<'a> {
    context: &'a Context,
    findings: &'a mut Findings,
    tasks: HashSet<&'a TaskId>,
    /// For each folder and id in lower case, the first file that had it.
    first_with_id: HashMap<(&'a str, String), &'a str>,
}

impl<'a> Survey<'a> {
    fn check_document(&mut self, path: &'a str, document: &Document) {
        if !document.is_strict() {
            let message = "other YAML parsers would reject or misread its frontmatter";
            self.findings.add_fixable(Problem::LooseYaml, path, message.to_owned());
        }
        if is_holder(path)
            && let Err(fault) = entries_of(path, document)
        {
            self.findings.add_broken(fault.warning(path));
        }
        let Some(kind) = Kind::of(path) else { return };
        let fields = document.fields_at(path);
        match (kind.read)(&fields) {
            Ok(Some(id)) => self.check_id(path, &id),
            Ok(None) => {}
            Err(fault) => return self.findings.add_broken(fault.warning(path)),
        }
        self.check_references(kind, &fields);
        for warning in fields.into_warnings() {
            self.findings.add_broken(warning.warning(path));
        }
        if let Ok(Some(breach)) = rules::breach(self.context, path, document) {
            self.findings.add(Problem::BrokenRule, path, breach);
        }
    }

    fn check_id(&mut self, path: &'a str, id: &str) {
        let folder = path.rsplit_once('/').map_or("", |(folder, _)| folder);
        let first = *self.first_with_id.entry((folder, id.to_lowercase())).or_insert(path);
        if first == path {
            return;
        }
        // A task that was copied and renamed, but kept the old id, has a free id in its name.
        // If only one of the two files is like that, it is the copy, and can take that id.
        let has_free_id = |path: &str| {
            folder == Task::FOLDER && !self.tasks.contains(&TaskId::written(id_in_name(path)))
        };
        let message = |original: &str| format!("has the id {id} of {original}");
        match (has_free_id(first), has_free_id(path)) {
            (true, false) => self.findings.add_fixable(Problem::DuplicateId, first, message(path)),
            (false, true) => self.findings.add_fixable(Problem::DuplicateId, path, message(first)),
            _ => self.findings.add(Problem::DuplicateId, path, message(first)),
        }
    }

    fn check_references(&mut self, kind: &Kind, fields: &Fields) {
        for &key in kind.keys {
            let named = match key.shape {
                Shape::Task => Vec::from_iter(fields.token(key)),
                Shape::Tasks => fields.items(key),
                _ => continue,
            };
            let relation = if key == Task::DEPENDS_ON { "depends on" } else { "is about" };
            for id in named.into_iter().map(TaskId::written) {
                if !self.tasks.contains(&id) {
                    let message = format!("{relation} {id}, which does not exist");
                    self.findings.add(Problem::DanglingReference, fields.path, message);
                }
            }
        }
    }
}
