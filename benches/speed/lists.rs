//! The commands that look at every task: their time with and without the index, and their memory.

use std::{collections::HashMap, fs};

use crate::{
    Result, floors,
    place::installed,
    race::{Race, time},
    report::{self, figure, target, worst},
    rivals,
    team::{SIZES, Team, shrunk},
};

/// The command, and its names when warm and with no index.
const VIEWS: [(&str, &str, &str); 3] = [
    ("task list", "`task list`", "`task list`, no index"),
    ("status", "`status`", "`status`, no index"),
    ("handshake codex-01", "`handshake`", "`handshake`, no index"),
];
const OTHERS: [(&str, &str); 2] =
    [("task list --json", "`task list --json`"), ("search billing queue", "`search`")];
const STAT: &str = "Floor: list and stat";
const PARSE: &str = "Floor: read and parse";

fn without_index(team: &Team, measure: impl FnOnce() -> Result<f64>) -> Result<f64> {
    let (index, aside) = (team.place.shared(".local/index"), team.place.home().join("index"));
    fs::rename(&index, &aside)?;
    let measured = measure()?;
    fs::remove_dir_all(&index)?;
    fs::rename(aside, index)?;
    Ok(measured)
}

pub fn run(teams: &[Team]) -> Result {
    let backlog = rivals::backlog(1_000)?;
    let warm: Vec<_> =
        VIEWS.map(|(line, name, _)| (line, name)).into_iter().chain(OTHERS).collect();
    let mut race = Race::default();
    // One round on the largest tree takes three times as long as one on all the others.
    let mut largest = Race::default();
    if let Some(backlog) = &backlog {
        race.add("backlog", 0, || backlog.time("task list --plain", "TASK-1000"));
    }
    for team @ Team { place, size, .. } in teams {
        let race = if SIZES.last() == Some(size) { &mut largest } else { &mut race };
        for (line, name) in &warm {
            place.collab(line)?;
            race.add(name, *size, move || time(|| place.collab(line)));
        }
        for (line, _, name) in VIEWS {
            race.add(name, *size, move || without_index(team, || time(|| place.collab(line))));
        }
        race.add(STAT, *size, || time(|| floors::list_and_stat(&place.shared("tasks"))));
        race.add(PARSE, *size, || time(|| floors::read_and_parse(&place.shared("tasks"))));
    }
    let medians = race.run(shrunk(9))?.and(largest.run(shrunk(3))?);

    let mut memory = HashMap::new();
    if installed("time").is_some() {
        for team in teams {
            let mut peaks = Vec::new();
            for (line, _) in &warm {
                let peak = || team.place.peak_memory(line);
                peaks.extend([peak()?, without_index(team, peak)?]);
            }
            memory.insert(team.size, worst(peaks));
        }
    }
    let memory = |size| memory.get(&size).copied().unwrap_or(f64::NAN);

    let cold = VIEWS.map(|(.., name)| name);
    let ours: Vec<_> = warm.iter().map(|(_, name)| *name).chain(cold).collect();
    report::sizes("List, ms");
    for name in ours.iter().chain(&[STAT, PARSE]) {
        report::by_size(name, |size| medians.of(name, size));
    }
    report::by_size("Peak memory of any of these, MB", memory);
    let backlog = medians.of("backlog", 0);
    println!("\nBeside them, Backlog.md lists 1,000 tasks in {} ms.", figure(backlog));

    let slowest = |names: [&'static str; 3]| worst(names.map(|name| medians.of(name, 10_000)));
    let growth = ours.iter().map(|name| medians.of(name, 100_000) / medians.of(name, 10_000));
    report::targets();
    target(
        "`task list --json` ÷ Backlog.md, 1,000 tasks",
        medians.of(OTHERS[0].1, 1_000) / backlog,
        0.02,
    );
    target(
        "Slowest of `task list`, `status`, `handshake` ÷ list and stat, 10,000 tasks",
        slowest(VIEWS.map(|(_, name, _)| name)) / medians.of(STAT, 10_000),
        2.0,
    );
    target(
        "The same with no index ÷ read and parse",
        slowest(cold) / medians.of(PARSE, 10_000),
        1.2,
    );
    target("`search` at 10,000 tasks, ms", medians.of(OTHERS[1].1, 10_000), 100.0);
    target("A list at 100,000 tasks ÷ at 10,000", worst(growth), 12.0);
    target("Memory at 10 tasks, MB", memory(10), 10.0);
    target("Memory at 10,000 tasks, MB", memory(10_000), 40.0);
    target("Memory at 100,000 tasks, MB", memory(100_000), 250.0);
    Ok(())
}
