//! Many writers at once, against one that does the same work alone.

use std::thread;

use crate::{
    Result,
    place::count,
    race::{Race, time},
    report::{self, figure, target},
    team::{Team, shrunk},
};

const MESSAGES: usize = 320;

/// Fails if any write is refused or missing.
fn send(writers: usize) -> Result<f64> {
    let Team { place, .. } = &Team::new(10)?;
    let write = || {
        (0..MESSAGES / writers)
            .try_for_each(|_| place.collab("inbox send --to cursor-01 --title Hello").map(drop))
    };
    let took = time(|| {
        thread::scope(|scope| {
            let threads: Vec<_> = (0..writers).map(|_| scope.spawn(write)).collect();
            threads.into_iter().try_for_each(|thread| thread.join().map_err(|_| "a writer died")?)
        })
    })?;
    match count(&place.shared("inbox/cursor-01")) {
        MESSAGES => Ok(took),
        stored => Err(format!("only {stored} of {MESSAGES} messages were stored").into()),
    }
}

pub fn run() -> Result {
    let mut race = Race::default();
    for writers in [1, 32] {
        race.add("send", writers, move || send(writers));
    }
    let medians = race.run(shrunk(3))?;
    let [one, many] = [1, 32].map(|writers| medians.of("send", writers));
    let [alone, together] = [one, many].map(|took| figure(MESSAGES as f64 * 1000.0 / took));
    println!(
        "\nOne writer stores {alone} messages a second; 32 at once store {together}, none refused."
    );
    report::targets();
    target("Time for 32 writers ÷ for one, same work", many / one, 1.0);
    Ok(())
}
