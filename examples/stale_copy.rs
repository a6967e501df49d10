//! An edit saved from an outdated copy is merged, not lost: `cargo run --example stale_copy`.

use std::fs;

use collab::ops::{shard, tree};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let project = tempfile::tempdir()?;
    let human = tree::init(&project.path().join(".shared"), &tree::Init::default())?.context;
    shard::set(&human, &shard::Set::new("To do", "- Write the parser"))?;

    // An agent reads the file, and is still thinking when a command changes it.
    let file = human.root().join("SHARD.md");
    let copy = fs::read_to_string(&file)?;
    shard::set(&human, &shard::Set::new("Current focus", "Ship the login page"))?;
    fs::write(&file, copy.replace("- Write the parser", "- Write the parser\n- Test it"))?;

    println!("{}", shard::show(&human)?.body);
    for warning in human.take_warnings() {
        println!("warning: {warning}");
    }
    Ok(())
}
