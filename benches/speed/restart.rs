//! What a year of finished work adds to `git sync` and to a node.

use std::{fs, path::Path, thread::sleep, time::Duration};

use crate::{
    Result,
    aged::{Age, Aged, LEAD},
    place::{COLLAB, Place, Server, until},
    race::{Race, time},
    report::{self, figure, target},
    sync::LOOPBACK,
    team::shrunk,
};

const FLOOR: &str = "Listing and statting the tree";
const QUIET_SYNC: &str = "`git sync` with nothing new";
const BUSY_SYNC: &str = "`git sync` with one new message";
const RESTART: &str = "A node's restart";

fn list_tree(folder: &Path) -> Result {
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        if entry.metadata()?.is_dir() && !entry.file_name().as_encoded_bytes().starts_with(b".") {
            list_tree(&entry.path())?;
        }
    }
    Ok(())
}

/// The time of a `git sync` that must print `expected`.
fn sync(place: &Place, expected: &str) -> Result<f64> {
    time(|| match place.collab("git sync")? {
        said if said.contains(expected) => Ok(()),
        said => Err(format!("git sync said: {said}").into()),
    })
}

/// Starts a node, and waits until it has checked every file.
fn start(place: &Place) -> Result<Server> {
    let node = place.serve(COLLAB, &format!("node start {LOOPBACK}"))?;
    until("the node is ready", Duration::from_millis(10), || {
        place.json("node status").is_ok_and(|status| status["ready"] == true)
    })?;
    Ok(node)
}

fn restart(place: &Place) -> Result<f64> {
    let mut node = None;
    time(|| start(place).map(|started| node = Some(started)))
}

pub fn run() -> Result {
    let teams = [Aged::new(Age::New)?, Aged::new(Age::YearOld)?];
    let mut race = Race::default();
    for (years, team) in teams.iter().enumerate() {
        let place = &team.place;
        place.run("git", "init --quiet --bare ../remote")?;
        place.collab("git init --remote ../remote")?;
        place.collab("git sync")?;
        race.add(FLOOR, years, || time(|| list_tree(&place.shared(""))));
        race.add(QUIET_SYNC, years, || sync(place, "Already in sync"));
        race.add(BUSY_SYNC, years, || team.send(LEAD).and_then(|_| sync(place, "sent 1")));
        race.add(RESTART, years, || restart(place));
    }
    let medians = race.run(5)?;

    // The node lists a tree of this size once a minute, and this takes in one such listing.
    let node = start(&teams[1].place)?;
    sleep(Duration::from_secs(5));
    let idle = node.load(Duration::from_secs(shrunk(60) as u64))?;

    report::head(&["Unpruned, ms", "New team", "Year-old"]);
    for name in [FLOOR, QUIET_SYNC, BUSY_SYNC, RESTART] {
        println!("| {name} | {} | {} |", figure(medians.of(name, 0)), figure(medians.of(name, 1)));
    }
    report::targets();
    for name in [QUIET_SYNC, RESTART] {
        let ratio = medians.of(name, 1) / medians.of(FLOOR, 1);
        target(&format!("{name}, year-old ÷ listing and statting"), ratio, 5.0);
    }
    target("An idle node, year-old, % of a core", idle, 1.0);
    Ok(())
}
