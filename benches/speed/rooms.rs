//! A room of 100,000 entries, beside a new one.

use std::fs;

use crate::{
    Result,
    race::{Race, time},
    report::{self, figure},
    team::Team,
};

const SIZES: [usize; 2] = [50, 100_000];
const WORK: [(&str, &str); 2] = [("`room post`", "post ROOM Hello"), ("`room read`", "read ROOM")];

pub fn run() -> Result {
    let Team { place, .. } = &Team::new(10)?;
    fs::create_dir_all(place.shared("rooms"))?;
    let mut race = Race::default();
    for size in SIZES {
        let entry = |n| {
            format!(
                "\n### Entry {n} -- codex-01 (2026-01-05T09:30:00Z) [note]\n\nStep {n} works.\n"
            )
        };
        fs::write(
            place.shared(&format!("rooms/r{size}.md")),
            (1..=size).map(entry).collect::<String>(),
        )?;
        for (name, line) in WORK {
            let line = format!("room {} --as codex-01", line.replace("ROOM", &format!("r{size}")));
            place.collab(&line)?;
            race.add(name, size, move || time(|| place.collab(&line)));
        }
    }
    let medians = race.run(100)?;
    report::head(&["Room, ms", "50 entries", "100,000"]);
    for (name, _) in WORK {
        println!("| {name} | {} |", SIZES.map(|size| figure(medians.of(name, size))).join(" | "));
    }
    Ok(())
}
