//! Two nodes on loopback, beside two Syncthing devices with the same files.

use std::{
    fs,
    thread::{self, sleep},
    time::Duration,
};

use crate::{
    Result, floors,
    place::{COLLAB, Place, Server, count, until},
    race::{Race, median, time},
    report::{self, figure, target, worst},
    syncthing,
    team::{Team, shrunk},
};

pub const FILES: usize = 10_000;
pub const LOOPBACK: &str = "--bind 127.0.0.1 --port 0 --no-discovery";

/// Two running devices that hold the same files.
pub struct Pair {
    pub servers: Vec<Server>,
    pub from: Place,
    pub to: Place,
    /// Milliseconds from starting the second until it had every file.
    pub first_pull: f64,
}

impl Pair {
    /// The time from the start of `write` until the peer's copy of `path` holds the text it is given.
    fn latency(&self, path: &str, write: impl FnOnce(&str) -> Result) -> Result<f64> {
        // Each edit finds both devices at rest.
        sleep(Duration::from_millis(300));
        let (mark, copy) = (format!("edit {:x}", fastrand::u64(..)), self.to.shared(path));
        time(|| {
            write(&mark)?;
            until("the edit has arrived", Duration::from_micros(250), || {
                fs::read_to_string(&copy).is_ok_and(|text| text.contains(&mark))
            })
        })
    }

    /// The most that either has held, once a thousand files have been edited at a stroke.
    fn peak_memory(&self) -> Result<f64> {
        let mut edited = Vec::new();
        for file in fs::read_dir(self.from.shared("tasks"))?.take(1_000) {
            let file = file?;
            let text = fs::read_to_string(file.path())? + "\nOne more line.\n";
            fs::write(file.path(), &text)?;
            edited.push((self.to.shared("tasks").join(file.file_name()), text));
        }
        until("the edits have arrived", Duration::from_millis(200), || {
            edited.iter().all(|(copy, text)| fs::read_to_string(copy).is_ok_and(|t| t == *text))
        })?;
        Ok(worst(self.servers.iter().map(Server::peak_memory).collect::<Result<Vec<_>>>()?))
    }

    /// The greater share of a core that the two use over the same `span`, in percent.
    fn idle_load(&self, span: Duration) -> Result<f64> {
        thread::scope(|scope| {
            let measure = |server| scope.spawn(move || Server::load(server, span));
            let threads: Vec<_> = self.servers.iter().map(measure).collect();
            let loads = threads.into_iter().map(|thread| thread.join().map_err(|_| "it died")?);
            Ok(worst(loads.collect::<Result<Vec<_>>>()?))
        })
    }

    fn save(&self) -> Result<f64> {
        let path = "tasks/T-saved.md";
        self.latency(path, |mark| {
            floors::replace(
                &self.from.shared(path),
                &format!("---\nstatus: DRAFT\n---\n\n{mark}\n"),
            )
        })
    }
}

fn start(place: &Place, peers: usize) -> Result<Server> {
    let server = place.serve(COLLAB, &format!("node start {LOOPBACK}"))?;
    await_peers(place, peers).map(|()| server)
}

pub fn await_peers(place: &Place, peers: usize) -> Result {
    until("the node is ready", Duration::from_millis(100), || {
        place.json("node status").is_ok_and(|status| {
            let known = status["peers"].as_array().into_iter().flatten();
            status["ready"] == true && known.filter(|peer| peer["online"] == true).count() == peers
        })
    })
}

/// The command that joins the node of `place`.
pub fn join_line(place: &Place) -> Result<String> {
    let invite = place.field("node invite", "invite")?;
    Ok(format!("node join {invite} --bind 127.0.0.1 --no-discovery"))
}

/// Two linked nodes, the id of a task, and the peak memory of the first pull.
fn nodes(files: usize) -> Result<(Pair, String, f64)> {
    let (Team { place: from, mut tasks, .. }, to) = (Team::new(files)?, Place::new()?);
    let mut servers = vec![start(&from, 0)?];
    let (join, mut memory) = (join_line(&from)?, f64::NAN);
    let first_pull = time(|| to.peak_memory(&join).map(|peak| memory = peak))?;
    if count(&to.shared("tasks")) != count(&from.shared("tasks")) {
        return Err("the first pull ended early".into());
    }
    servers.push(start(&to, 1)?);
    Ok((Pair { servers, from, to, first_pull }, tasks.pop().ok_or("no task")?, memory))
}

/// The bytes that have crossed loopback, headers included.
fn wire() -> Result<f64> {
    let devices = fs::read_to_string("/proc/net/dev")?;
    let counts =
        devices.lines().find_map(|line| line.trim().strip_prefix("lo:")).ok_or("no loopback")?;
    Ok(counts.split_whitespace().next().ok_or("no count")?.parse()?)
}

pub fn run() -> Result {
    let (ours, task, pull_memory) = nodes(FILES)?;
    let path = ours.from.field(&format!("task show {task}"), "path")?;
    let comment = || {
        ours.latency(&path, |mark| {
            ours.from.collab(&format!("task comment {task} '{mark}'")).map(drop)
        })
    };
    let mut bytes = Vec::new();
    for _ in 0..11 {
        let before = wire()?;
        comment()?;
        sleep(Duration::from_millis(100));
        bytes.push(wire()? - before);
    }
    // The first round after a pull compacts the replica, which is not yet idling.
    sleep(Duration::from_secs(15));
    let idle = ours.idle_load(Duration::from_secs(30))?;

    let resident = worst(ours.servers.iter().map(Server::memory).collect::<Result<Vec<_>>>()?);

    let theirs = syncthing::pair()?;
    let mut race = Race::default();
    race.add("save", 0, || ours.save());
    race.add("command", 0, comment);
    if let Some(theirs) = &theirs {
        race.add("syncthing", 0, || theirs.save());
    }
    let medians = race.run(shrunk(21))?;
    let [save, command, rival] = ["save", "command", "syncthing"].map(|name| medians.of(name, 0));
    let rival_pull = theirs.as_ref().map_or(f64::NAN, |theirs| theirs.first_pull);
    let memory = ours.peak_memory()?.max(pull_memory);
    let pull = ours.first_pull;
    drop((ours, theirs));

    let (large, _, large_pull_memory) = nodes(10 * FILES)?;
    let large_save = median((0..shrunk(11)).map(|_| large.save()).collect::<Result<_>>()?);
    let large_memory = large.peak_memory()?.max(large_pull_memory);

    report::head(&["Sync", "10,000 files", "Syncthing", "100,000 files"]);
    for (name, figures) in [
        ("A saved file until it is readable on the peer, ms", [save, rival, large_save]),
        ("The start of `task comment` until then, ms", [command, f64::NAN, f64::NAN]),
        ("First pull, s", [pull, rival_pull, large.first_pull].map(|ms| ms / 1000.0)),
        ("Peak memory of a node, MB", [memory, f64::NAN, large_memory]),
    ] {
        println!("| {name} | {} |", figures.map(figure).join(" | "));
    }
    report::targets();
    target("A saved file ÷ Syncthing", save / rival, 1.0);
    target("First pull ÷ Syncthing", pull / rival_pull, 1.0);
    target("First pull of 10,000 files, s", pull / 1000.0, 5.0);
    target("A small edit on the wire, kB", median(bytes) / 1000.0, 4.0);
    target("An idle node at 10,000 files, % of a core", idle, 1.0);
    target("An idle node at 10,000 files, MB", resident, 60.0);
    target("A node at its peak, 10,000 files, MB", memory, 60.0);
    let growth = [large_save / save, large.first_pull / pull, large_memory / memory];
    target("Sync at 100,000 files ÷ at 10,000", worst(growth), 12.0);
    Ok(())
}
