//! `claim add` among many claims in force.

use std::fs;

use crate::{
    Result,
    race::{Race, time},
    report::{self, figure, target},
    team::{Team, shrunk},
};

const SIZES: [usize; 2] = [1_000, 10_000];

/// A team in which three agents hold `count` claims, each of a file or a glob of its own.
fn team(count: usize) -> Result<Team> {
    let team = Team::new(10)?;
    fs::create_dir_all(team.place.shared("claims"))?;
    for n in 0..shrunk(count) {
        let agent = ["codex-01", "gemini-01", "cursor-01"][n % 3];
        let name = if n % 10 == 0 { format!("glob{n}_*.rs") } else { format!("file{n}.rs") };
        fs::write(
            team.place.shared(&format!("claims/CL-{n:08x}.md")),
            format!("---\nagent: {agent}\npaths: ['src/part{}/{name}']\n---\n", n % 100),
        )?;
    }
    team.place.run("sync", "")?;
    Ok(team)
}

pub fn run() -> Result {
    let teams = SIZES.map(team).into_iter().collect::<Result<Vec<_>>>()?;
    let mut race = Race::default();
    for (Team { place, .. }, size) in teams.iter().zip(SIZES) {
        race.add("add", size, move || {
            let took = time(|| place.collab("claim add src/part1/new.rs --as claude-01"))?;
            place.collab("claim release --as claude-01")?;
            Ok(took)
        });
    }
    let medians = race.run(shrunk(15))?;
    let [few, many] = SIZES.map(|size| medians.of("add", size));
    println!(
        "\n`claim add` takes {} ms among 1,000 claims, and {} among 10,000.",
        figure(few),
        figure(many)
    );
    report::targets();
    target("`claim add` at 10,000 claims ÷ at 1,000", many / few, 12.0);
    Ok(())
}
