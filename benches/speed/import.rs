//! Importing 10,000 tasks, from a plan and from Beads.

use std::fs;

use crate::{
    Result,
    place::{Place, count},
    race::time,
    report::{self, figure},
    team::shrunk,
};

/// Each task waits for the one before it and for one half as far along.
fn plan(n: usize) -> String {
    let order = if n > 1 { format!(" (depends on {}, {})", n - 1, n / 2) } else { String::new() };
    format!(
        "{n}. Rework module {n}{order}\n   Keep its settings in memory.\n   - Acceptance: it has a test\n"
    )
}

fn beads(n: usize) -> String {
    let link = |other: usize| serde_json::json!({ "depends_on_id": format!("bd-{other}"), "type": "blocks" });
    let issue = serde_json::json!({
        "id": format!("bd-{n}"),
        "title": format!("Rework module {n}"),
        "description": "Keep its settings in memory.",
        "acceptance_criteria": "It has a test",
        "status": "open",
        "priority": n % 4,
        "dependencies": if n > 1 { vec![link(n - 1), link(n / 2)] } else { Vec::new() },
    });
    format!("{issue}\n")
}

pub fn run() -> Result {
    let tasks = shrunk(10_000);
    let mut firsts = Vec::new();
    report::head(&["`import` of 10,000 tasks, s", "Dry run", "First", "Again"]);
    for (name, entry) in [("plan.md", plan as fn(usize) -> String), ("issues.jsonl", beads)] {
        let place = Place::new()?;
        place.collab("init")?;
        fs::write(place.project().join(name), (1..=tasks).map(entry).collect::<String>())?;
        let seconds = |flag: &str| -> Result<f64> {
            Ok(time(|| place.collab(&format!("import {name} {flag}")))? / 1000.0)
        };
        let times = [seconds("--dry-run")?, seconds("")?, seconds("")?];
        if count(&place.shared("tasks")) != tasks {
            return Err(format!("{name} did not give {tasks} tasks").into());
        }
        println!("| `{name}` | {} |", times.map(figure).join(" | "));
        firsts.push(times[1]);
    }
    report::targets();
    report::target("`import` of 10,000 tasks, s", report::worst(firsts), 30.0);
    Ok(())
}
