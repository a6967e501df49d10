//! What a year of finished work adds to the calls that an agent makes all day.

use std::{fs, sync::Barrier, thread};

use crate::{
    Result,
    aged::{AGENTS, Age, Aged, LEAD, agent},
    race::{Medians, Race, time},
    report::{self, figure, target},
    team::shrunk,
};

const MAIL: &str = "The lead's hook, with mail";
const POST: &str = "The lead's hook, after a room post";
const SEND: &str = "A send beside 20 hooks with mail";
const LISTING: &str = "The lead's hook, when it lists the whole inbox";
const NEXT: &str = "`next`";
const HANDSHAKE: &str = "`handshake`";
const STATUS: &str = "`status`";
const REVIEW: &str = "`review submit`";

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

/// A message that is written as a file makes the next hook list the inbox, as it also does every
/// two minutes.
fn hook_with_a_file(team: &Aged) -> Result<f64> {
    let title = format!("Note {:x}", fastrand::u64(..));
    let file = team.place.shared(&format!("inbox/{LEAD}/note.md"));
    fs::write(&file, format!("---\nfrom: dev-01\n---\n# {title}\n"))?;
    let took = time(|| expect_news(team, LEAD, &title))?;
    fs::remove_file(file)?;
    Ok(took)
}

/// Takes a new task from `next` to DONE, and gives the times of `next` and of the review.
fn one_task(team: &Aged) -> Result<(f64, f64)> {
    let place = &team.place;
    let id = place.field(&format!("task create Measure --priority P0 --reviewer {LEAD}"), "id")?;
    let next = time(|| match place.field("next --as dev-02", "kind")? {
        kind if kind == "task" => Ok(()),
        kind => Err(format!("next gave {kind}").into()),
    })?;
    let handoff =
        place.field(&format!("handoff create --task {id} --to {LEAD} --as dev-02"), "id")?;
    let review = format!("review submit {handoff} --verdict approved --as {LEAD}");
    Ok((next, time(|| place.collab(&review))?))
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

/// The commands that read all tasks, for each of `teams`.
fn race_commands(teams: &[Aged], rounds: usize) -> Result<Medians> {
    let mut race = Race::default();
    for (years, team) in teams.iter().enumerate() {
        race.add(NEXT, years, || Ok(one_task(team)?.0));
        race.add(REVIEW, years, || Ok(one_task(team)?.1));
        race.add(HANDSHAKE, years, || time(|| team.place.collab(&format!("handshake {LEAD}"))));
        race.add(STATUS, years, || time(|| team.place.collab("status")));
    }
    race.run(rounds)
}

/// The hooks of 20 sessions, for each of `teams`.
fn race_hooks(teams: &[Aged]) -> Result<(Medians, Medians)> {
    let mut race = Race::default();
    let mut listing = Race::default();
    for (years, team) in teams.iter().enumerate() {
        team.place.collab("room post general Welcome --as dev-01")?;
        for number in 0..AGENTS {
            team.hook(&agent(number), "SessionStart")?;
        }
        race.add(MAIL, years, || hook_with_mail(team));
        race.add(POST, years, || hook_after_post(team));
        race.add(SEND, years, || send_beside_hooks(team));
        listing.add(LISTING, years, || hook_with_a_file(team));
    }
    let medians = (race.run(shrunk(21))?, listing.run(shrunk(5))?);
    teams.iter().try_for_each(Aged::remove_new_mail)?;
    Ok(medians)
}

pub fn run() -> Result {
    let teams = [Aged::new(Age::New)?, Aged::new(Age::YearOld)?];
    let (hooks, listing) = race_hooks(&teams)?;
    let unpruned = race_commands(&teams, shrunk(3))?;
    let year_old = &teams[1];
    let pruning = time(|| year_old.place.collab("prune --older 30d"))?;
    year_old.warm()?;
    let month_left = race_commands(&teams, shrunk(9))?;
    year_old.place.collab("prune")?;
    year_old.warm()?;
    let week_left = race_commands(&teams, shrunk(9))?;

    report::head(&["20 agents, ms", "New team", "Year-old", "`prune --older 30d`", "`prune`"]);
    let row = |name: &str, times: [f64; 4]| {
        println!("| {name} | {} |", times.map(figure).join(" | "));
    };
    for (name, medians) in [(MAIL, &hooks), (POST, &hooks), (SEND, &hooks), (LISTING, &listing)] {
        row(name, [medians.of(name, 0), medians.of(name, 1), f64::NAN, f64::NAN]);
    }
    let commands = [NEXT, HANDSHAKE, STATUS, REVIEW];
    for name in commands {
        let [unpruned, month, week] =
            [&unpruned, &month_left, &week_left].map(|old| old.of(name, 1));
        row(name, [week_left.of(name, 0), unpruned, month, week]);
    }
    println!("\nThe first prune took {} s.", figure(pruning / 1000.0));

    report::targets();
    for name in [MAIL, POST, SEND] {
        target(&format!("{name}: year-old ÷ new"), hooks.of(name, 1) / hooks.of(name, 0), 2.0);
    }
    for name in commands {
        let ratio = week_left.of(name, 1) / week_left.of(name, 0);
        target(&format!("{name}: pruned ÷ new"), ratio, 2.0);
    }
    Ok(())
}
