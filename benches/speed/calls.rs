//! The calls that an agent makes all day, whose cost must not depend on the size of the tree.

use std::fs;

use crate::{
    Result, floors,
    race::{Race, time},
    report::{self, figure, target, worst},
    rivals::{self, HCOM_CHECK, HCOM_SEND},
    team::{SIZES, Team, shrunk},
};

const HOOK: &str = "Hook with nothing new";
const CHECK: &str = "`inbox check`, 10 unread";
const WRITES: [&str; 3] = ["`inbox send`", "`task create`", "`task update`, with its mail"];

pub fn run(teams: &[Team]) -> Result {
    let small = &teams.first().ok_or("no tree")?.place;
    let (checked, sent_to) = (rivals::hcom(10)?, rivals::hcom(0)?);
    let mut race = Race::default();
    race.add("version", 0, || time(|| small.collab("--version")));
    race.add("flush", 0, || time(|| floors::replace(&small.home().join("floor"), "hello")));
    if let Some((checked, sent_to)) = checked.as_ref().zip(sent_to.as_ref()) {
        race.add("hcom check", 0, || checked.time(HCOM_CHECK, "alpha 10"));
        race.add("hcom send", 0, || sent_to.time(HCOM_SEND, "alpha"));
    }
    for team in teams {
        enter(&mut race, team)?;
    }
    let medians = race.run(shrunk(100))?;

    report::sizes("Call, ms");
    for name in [HOOK, CHECK].into_iter().chain(WRITES) {
        report::by_size(name, |size| medians.of(name, size));
    }
    let [version, flush, check, send] =
        ["version", "flush", "hcom check", "hcom send"].map(|name| medians.of(name, 0));
    let shown = [version, flush, check, send].map(figure);
    println!(
        "\nBeside them, in ms: `collab --version` {}, one flushed write {}, hcom's check {} and send {}.",
        shown[0], shown[1], shown[2], shown[3]
    );

    let slowest = |name| worst(SIZES.map(|size| medians.of(name, size)));
    let growth = |names: &[&'static str], from, to| {
        worst(names.iter().map(|name| medians.of(name, to) / medians.of(name, from)))
    };
    report::targets();
    target("Hook ÷ `collab --version`", slowest(HOOK) / version, 1.5);
    target("Hook ÷ hcom's check", slowest(HOOK) / check, 0.33);
    target("`inbox check` ÷ hcom's check", slowest(CHECK) / check, 0.33);
    target("`inbox send` ÷ hcom's send", slowest(WRITES[0]) / send, 0.33);
    target("Slowest write ÷ hcom's send", worst(WRITES.map(slowest)) / send, 0.5);
    target("A write at 10,000 tasks ÷ at 10", growth(&WRITES, 10, 10_000), 2.0);
    let all = [&[HOOK, CHECK], &WRITES[..]].concat();
    target("A call at 100,000 tasks ÷ at 10,000", growth(&all, 10_000, 100_000), 12.0);
    Ok(())
}

fn enter<'a>(race: &mut Race<'a>, team: &'a Team) -> Result {
    let Team { place, size, tasks } = team;
    place.collab("task list")?;
    race.add(HOOK, *size, || {
        time(|| match team.hook("PostToolUse")? {
            said if said.is_empty() => Ok(()),
            said => Err(format!("the hook had something to say: {said}").into()),
        })
    });
    race.add(CHECK, *size, || time(|| place.collab("inbox check gemini-01")));
    // Each new file is removed again, so that the tree keeps its size.
    let create = move |line| {
        let mut path = String::new();
        let took = time(|| place.field(line, "path").map(|made| path = made))?;
        fs::remove_file(place.shared(&path))?;
        Ok(took)
    };
    race.add(WRITES[0], *size, move || {
        create("inbox send --from codex-01 --to cursor-01 --title Hello --body hello")
    });
    race.add(WRITES[1], *size, move || create("task create New --as codex-01"));
    let mut tasks = tasks.iter().cycle();
    race.add(WRITES[2], *size, move || {
        let task = tasks.next().ok_or("no task")?;
        let update = |status| place.collab(&format!("task update {task} {status} --as codex-01"));
        let took = time(|| update("REVIEW"))?;
        update("IN_PROGRESS")?;
        for agent in ["cursor-01", "user"] {
            for mail in fs::read_dir(place.shared("inbox").join(agent)).into_iter().flatten() {
                fs::remove_file(mail?.path())?;
            }
        }
        Ok(took)
    });
    Ok(())
}
