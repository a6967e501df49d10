//! Opens a tree that exists, and prints its changes as they come:
//! `cargo run --example follow -- path/to/project`.
//!
//! With no argument it follows a scratch team for as long as that takes to do one task.

use std::{env, error::Error, path::Path, thread, time::Duration};

use collab::{
    Context,
    model::{Role, Status},
    ops::{badge, task, tree, wait::Changes},
};

fn main() -> Result<(), Box<dyn Error>> {
    match env::args_os().nth(1) {
        Some(project) => follow(Path::new(&project), || false),
        None => follow_a_scratch_team(),
    }
}

/// Prints each change to the tree of `project`, until there is a pause in which `is_over` holds.
fn follow(project: &Path, is_over: impl Fn() -> bool) -> Result<(), Box<dyn Error>> {
    let tree = Context::discover(project)?;
    let mut changes = Changes::start(&tree)?;
    let tasks = task::list(&tree, &task::Filter::default())?;
    println!("{} has {} tasks", tree.root().display(), tasks.len());
    loop {
        let paths = changes.next(Duration::from_millis(500))?;
        if paths.is_empty() && is_over() {
            return Ok(());
        }
        for path in paths {
            println!("{}", describe(&tree, &path));
        }
        // The library prints nothing itself. A broken file or a merged save is said here.
        for warning in tree.take_warnings() {
            eprintln!("warning: {warning}");
        }
    }
}

fn describe(tree: &Context, path: &str) -> String {
    if !tree.root().join(path).exists() {
        return format!("{path} was removed");
    }
    if !path.starts_with("tasks/") {
        return format!("{path} was written");
    }
    match task::show(tree, path) {
        Ok(task) => format!("{} is {}: {}", task.id, task.status, task.title),
        Err(error) => format!("{path} cannot be read: {error}"),
    }
}

fn follow_a_scratch_team() -> Result<(), Box<dyn Error>> {
    let project = tempfile::tempdir()?;
    let human = tree::init(&project.path().join(".shared"), &tree::Init::default())?.context;
    badge::issue(&human, &badge::Issue::new("codex-01".parse()?, Role::L1))?;
    let mut new = task::Create::new("Add login");
    new.assignee = Some("codex-01".parse()?);
    let id = task::create(&human, &new)?.item.id;

    // The team works in another thread here. It could as well be another process or machine.
    let codex = human.acting_as("codex-01".parse()?);
    let team = thread::spawn(move || -> collab::Result<()> {
        let steps =
            [(&codex, Status::InProgress), (&codex, Status::Review), (&human, Status::Done)];
        for (actor, status) in steps {
            thread::sleep(Duration::from_millis(200));
            task::update(actor, id.as_str(), status, None)?;
        }
        Ok(())
    });
    follow(project.path(), || team.is_finished())?;
    Ok(team.join().map_err(|_| "the team's thread died")??)
}
