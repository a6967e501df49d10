//! Writes the linker script that `build.rs` uses, from the functions that common work runs.

use std::{collections::HashSet, fs, thread::sleep, time::Duration};

use crate::{
    Result,
    place::{COLLAB, Place},
    sync::{self, LOOPBACK},
    team::Team,
};

const SCRIPT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/src/platform/layout.ld");
const HEAD: &str = "\
/* The functions that common work runs, most frequent work first. A name that no longer exists is
   harmless. To write it again:
   CARGO_PROFILE_RELEASE_STRIP=false cargo bench --bench speed -- layout */
SECTIONS { .text.common : {
";

/// Valgrind's arguments for a `collab` command.
fn traced(place: &Place, line: &str) -> String {
    let trace = place.home().join("trace");
    let flags = "--quiet --tool=callgrind --demangle=no --compress-strings=no";
    format!("{flags} --callgrind-out-file='{}' '{COLLAB}' {line}", trace.display())
}

/// The functions in the last trace, each without the hash that changes from build to build.
fn functions(place: &Place) -> Result<Vec<String>> {
    let trace = fs::read_to_string(place.home().join("trace"))?;
    let names = trace.lines().filter_map(|line| line.strip_prefix("fn=_ZN")?.rsplit_once("17h"));
    let mut names: Vec<_> = names.map(|(name, _)| name.to_owned()).collect();
    if names.is_empty() {
        return Err("the program has no symbols; set CARGO_PROFILE_RELEASE_STRIP=false".into());
    }
    names.sort_unstable();
    Ok(names)
}

fn commands(team: &Team) -> Result<Vec<String>> {
    let (place, task) = (&team.place, team.tasks.first().ok_or("no task")?);
    let mut names = Vec::new();
    for event in ["PostToolUse", "PostToolUse", "PreToolUse"] {
        place.fed("valgrind", &traced(place, "hook claude"), &team.event(event))?;
        names.extend(functions(place)?);
    }
    for line in [
        "inbox check gemini-01",
        "inbox check gemini-01",
        "inbox send --from codex-01 --to cursor-01 --title Hello --body hello",
        "task create New --as codex-01",
        &format!("task update {task} REVIEW --as codex-01"),
        &format!("task update {task} IN_PROGRESS --as codex-01"),
        &format!("task comment {task} Hello"),
        "--version",
        "task list",
        "task list --json",
        "handshake codex-01",
        "status",
        "search billing queue",
        "room post design hello --as codex-01",
        "room read design --as gemini-01",
        "claim add src/main.rs --as codex-01",
    ] {
        place.run("valgrind", &traced(place, line))?;
        names.extend(functions(place)?);
    }
    Ok(names)
}

fn nodes(team: &Team) -> Result<Vec<String>> {
    let (from, to) = (&team.place, Place::new()?);
    let start = format!("node start {LOOPBACK}");
    let first = from.serve("valgrind", &traced(from, &start))?;
    sync::await_peers(from, 0)?;
    to.run("valgrind", &traced(&to, &sync::join_line(from)?))?;
    let joining = functions(&to)?;
    let second = to.serve("valgrind", &traced(&to, &start))?;
    sync::await_peers(&to, 1)?;
    from.collab(&format!("task comment {} Again", team.tasks.first().ok_or("no task")?))?;
    // Long enough for a round.
    sleep(Duration::from_secs(15));
    drop((first, second));
    Ok([functions(from)?, functions(&to)?, joining].concat())
}

pub fn run() -> Result {
    let team = Team::new(2_000)?;
    let mut names = [commands(&Team::new(10)?)?, commands(&team)?, nodes(&team)?].concat();
    let mut seen = HashSet::new();
    names.retain(|name| seen.insert(name.clone()));
    let lines: String = names.iter().map(|name| format!("*(.text._ZN{name}17h*)\n")).collect();
    Ok(fs::write(SCRIPT, format!("{HEAD}{lines}}} }} INSERT BEFORE .text;\n"))?)
}
