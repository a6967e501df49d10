//! `collab run` with eight stand-in agents on a graph of 100 tasks, against the ideal schedule.

use std::{thread, time::Duration};

use crate::{
    Result,
    place::{COLLAB, Place, until},
    race::time,
    report::{figure, head, target, targets},
    team::shrunk,
};

const TASKS: usize = 100;
const AGENTS: usize = 8;
/// How long a stand-in takes, in seconds.
const WORK: f64 = 6.0;
const REVIEW: f64 = 2.0;

fn team(agent: &str) -> Result<Place> {
    let place = Place::new()?;
    place.collab("init")?;
    place.run("git", "add --all")?;
    place.run(
        "git",
        "-c user.name=bench -c user.email=bench@example.invalid commit --quiet --message start",
    )?;
    place.collab("config check true")?;
    for n in 0..AGENTS {
        place.collab(&format!("badge issue agent-{n} --role L2"))?;
        place.collab(&format!("config agent.agent-{n}.command '{agent}'"))?;
    }
    Ok(place)
}

pub fn run() -> Result {
    let count = shrunk(TASKS);
    eprintln!("running {count} tasks with {AGENTS} agents");
    let place = team(&format!(
        "if [ $COLLAB_JOB = work ]; then sleep {WORK}; echo done > $COLLAB_TASK.txt; \
         else sleep {REVIEW}; collab review submit $COLLAB_TASK --verdict approved; fi"
    ))?;
    // Each task after the first 16 waits for one or two earlier ones.
    let mut random = fastrand::Rng::with_seed(7);
    let mut tasks: Vec<(String, usize)> = Vec::new();
    for n in 0..count {
        let mut line = format!("task create 'Task {n}'");
        let mut chain = 1;
        for _ in 0..if n < 16 { 0 } else { random.usize(1..=2) } {
            let (id, its_chain) = &tasks[random.usize(..n)];
            line += &format!(" --depends-on {id}");
            chain = chain.max(its_chain + 1);
        }
        tasks.push((place.field(&line, "id")?, chain));
    }
    // No schedule beats all agents being busy throughout, nor the longest chain.
    let longest = tasks.iter().map(|(_, chain)| *chain).max().unwrap_or(0);
    let ideal = (WORK + REVIEW) * (count as f64 / AGENTS as f64).max(longest as f64);

    let waiting = team("collab inbox send --to user --type question --title Which")?;
    let task = waiting.field("task create Ask", "id")?;
    let runner = waiting.serve(COLLAB, "run")?;
    let is_parked = || {
        waiting
            .field(&format!("task show {task}"), "status")
            .is_ok_and(|status| status == "BLOCKED")
    };
    until("the task is parked", Duration::from_millis(100), is_parked)?;
    thread::sleep(Duration::from_secs(1));

    // The waiting run's own CPU time does not depend on the other, so both are measured at once.
    let (milliseconds, load) = thread::scope(|scope| {
        let load = scope.spawn(|| runner.load(Duration::from_secs_f64(ideal)));
        (time(|| place.collab("run")), load.join())
    });
    let seconds = milliseconds? / 1000.0;
    let load = load.map_err(|_| "the waiting run could not be measured")??;

    let title =
        format!("{count} tasks, {AGENTS} agents, {WORK} s of work and {REVIEW} s of review each");
    head(&[&title, "s"]);
    println!("| The ideal schedule | {} |\n| `collab run` | {} |", figure(ideal), figure(seconds));
    targets();
    target("A run, as a multiple of its ideal schedule", seconds / ideal, 1.2);
    target("A waiting run, % of a core", load, 0.05);
    Ok(())
}
