//! How soon the views have read a tree of 10,000 tasks, and what they cost while nothing changes.

use std::time::Duration;

use crate::{
    Result,
    race::{Race, time},
    report::{self, target},
    team::Team,
};

const VIEWS: [&str; 2] = ["watch --plain", "dashboard"];

pub fn run() -> Result {
    let Team { place, .. } = &Team::new(10_000)?;
    let mut race = Race::default();
    for line in VIEWS {
        race.add(line, 0, move || {
            let mut view = None;
            time(|| place.open(line).map(|opened| view = Some(opened)))
        });
    }
    let medians = race.run(5)?;
    report::targets();
    for line in VIEWS {
        target(&format!("`{line}` opens at 10,000 tasks, ms"), medians.of(line, 0), 1000.0);
        let load = place.open(line)?.load(Duration::from_secs(20))?;
        target(&format!("`{line}` idle, % of a core"), load, 1.0);
    }
    Ok(())
}
