//! What a year of finished work adds to the calls that an agent makes all day.

use std::{sync::Barrier, thread};

use crate::{
    Result,
    aged::{AGENTS, Age, Aged, LEAD, agent},
    race::{Race, time},
    report::{self, figure, target},
    team::shrunk,
};

const MAIL: &str = "The lead's hook, with mail";
const POST: &str = "The lead's hook, after a room post";
const SEND: &str = "A send beside 20 hooks with mail";

/// The time of a hook that must tell of a new message.
fn hook_with_mail(team: &Aged) -> Result<f64> {
    let id = team.send(LEAD)?;
    let took = time(|| expect_news(team, LEAD, &id))?;
    team.place.collab(&format!("inbox done {id} --as {LEAD}"))?;
    Ok(took)
}

fn expect_news(team: &Aged, agent: &str, news: &str) -> Result {
    match team.hook(agent, "PostToolUse")? {
        said if said.contains(news) => Ok(()),
        said => Err(format!("the hook of {agent} did not tell of {news}: {said}").into()),
    }
}

fn hook_after_post(team: &Aged) -> Result<f64> {
    team.place.collab("room post general Hello --as dev-01")?;
    time(|| team.hook(LEAD, "PostToolUse"))
}

/// The time of a send that starts together with a hook of every agent, each of which has mail.
fn send_beside_hooks(team: &Aged) -> Result<f64> {
    let title = format!("Notice {:x}", fastrand::u64(..));
    team.place.collab(&format!("inbox send --to all --title '{title}'"))?;
    let start = Barrier::new(AGENTS + 1);
    let took = thread::scope(|scope| -> Result<f64> {
        let hook = |number| {
            start.wait();
            expect_news(team, &agent(number), &title)
        };
        let hooks: Vec<_> = (0..AGENTS).map(|number| scope.spawn(move || hook(number))).collect();
        start.wait();
        let took = time(|| team.send("user"))?;
        hooks
            .into_iter()
            .try_for_each(|hook| hook.join().map_err(|_| "a hook's thread died")?)?;
        Ok(took)
    })?;
    Ok(took)
}

pub fn run() -> Result {
    let teams = [Aged::new(Age::New)?, Aged::new(Age::YearOld)?];
    let mut race = Race::default();
    for (years, team) in teams.iter().enumerate() {
        team.place.collab("room post general Welcome")?;
        for number in 0..AGENTS {
            team.hook(&agent(number), "SessionStart")?;
        }
        race.add(MAIL, years, || hook_with_mail(team));
        race.add(POST, years, || hook_after_post(team));
        race.add(SEND, years, || send_beside_hooks(team));
    }
    let medians = race.run(shrunk(31))?;

    let names = [MAIL, POST, SEND];
    report::head(&["Unpruned, ms", "New team", "Year-old"]);
    for name in names {
        println!("| {name} | {} | {} |", figure(medians.of(name, 0)), figure(medians.of(name, 1)));
    }
    report::targets();
    for name in names {
        target(&format!("{name}: year-old ÷ new"), medians.of(name, 1) / medians.of(name, 0), 2.0);
    }
    Ok(())
}
