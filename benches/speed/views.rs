//! How soon the views have read a tree of 10,000 tasks, what they cost while nothing changes, and
//! what each new message costs them.

use std::{thread, time::Duration};

use crate::{
    Result,
    aged::{Age, Aged, LEAD},
    race::{Race, time},
    report::{self, figure, target},
    team::Team,
};

const VIEWS: [&str; 2] = ["watch --plain", "dashboard"];

/// For how long messages are sent.
const SENDING: Duration = Duration::from_secs(10);
/// Long enough for a view to take in each message on its own.
const BETWEEN_MESSAGES: Duration = Duration::from_millis(150);

/// The processor time that each view spends on one new message, in ms.
fn cost_of_a_message(age: Age) -> Result<[f64; 2]> {
    let team = Aged::new(age)?;
    let views = [team.place.open(VIEWS[0])?, team.place.open(VIEWS[1])?];
    // The dashboard prints its address once it has read the tree, and then sets its server up.
    thread::sleep(Duration::from_secs(1));
    thread::scope(|scope| {
        let [first, second] = views.each_ref().map(|view| scope.spawn(|| view.load(SENDING)));
        let mut sent = 0.0;
        while !first.is_finished() {
            team.send(LEAD)?;
            sent += 1.0;
            thread::sleep(BETWEEN_MESSAGES);
        }
        let cost = |measuring: thread::ScopedJoinHandle<Result<f64>>| -> Result<f64> {
            let percent = measuring.join().map_err(|_| "the measurement died")??;
            Ok(percent / 100.0 * SENDING.as_secs_f64() * 1000.0 / sent)
        };
        Ok([cost(first)?, cost(second)?])
    })
}

fn messages() -> Result {
    let new = cost_of_a_message(Age::New)?;
    let old = cost_of_a_message(Age::YearOld)?;
    report::head(&["CPU for each new message, ms", "New team", "Year-old"]);
    for (view, line) in VIEWS.iter().enumerate() {
        println!("| `{line}` | {} | {} |", figure(new[view]), figure(old[view]));
    }
    report::targets();
    let ratios = [0, 1].map(|view| old[view] / new[view]);
    target("A view's CPU for each new message, year-old ÷ new", report::worst(ratios), 3.0);
    Ok(())
}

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
    messages()
}
