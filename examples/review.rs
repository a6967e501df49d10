//! Two agents and a human take a task through REWORK to DONE: `cargo run --example review`.

use collab::{
    model::{Role, Status},
    ops::{badge, inbox, task, tree},
};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let project = tempfile::tempdir()?;
    let human = tree::init(&project.path().join(".shared"), &tree::Init::default())?.context;
    badge::issue(&human, &badge::Issue::new("claude-01".parse()?, Role::L4))?;
    badge::issue(&human, &badge::Issue::new("codex-01".parse()?, Role::L2))?;
    let chief = human.acting_as("claude-01".parse()?);
    let worker = human.acting_as("codex-01".parse()?);

    let mut new = task::Create::new("Add login");
    new.assignee = Some("codex-01".parse()?);
    let id = task::create(&chief, &new)?.item.id;

    let steps = [
        (&worker, Status::InProgress, None),
        (&worker, Status::Done, None),
        (&worker, Status::Review, None),
        (&chief, Status::Rework, Some("Hash the password")),
        (&worker, Status::InProgress, None),
        (&worker, Status::Review, Some("Hashed")),
        (&chief, Status::Done, None),
        (&human, Status::Done, None),
    ];
    for (actor, wanted, note) in steps {
        match task::update(actor, id.as_str(), wanted, note) {
            Ok(task) => println!("asked for {wanted}, now {}", task.status),
            Err(refusal) => println!("refused: {refusal}"),
        }
    }

    println!("\nThe worker's mail:");
    for message in inbox::check(&worker, &inbox::Check::default())? {
        println!("  from {}: {}", message.from, message.title);
    }
    Ok(())
}
