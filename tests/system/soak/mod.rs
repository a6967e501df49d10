//! Three real nodes under a seeded mix of all that people and programs do to a tree.
//!
//! Each write carries a marker. After every round the devices must agree, every acknowledged marker
//! must be in its file or the archive exactly once or else in a conflict record, and a record may
//! only be about a file that was written twice in the round. A marker may be both archived and kept
//! only in the cases that `docs/guarantees.md` names.
//!
//! | Variable | Default | Says |
//! |---|---|---|
//! | `SOAK_SEEDS` | `1..2` | One seed, or a range such as `1..20` |
//! | `SOAK_SECONDS` | `25` | How long each seed runs |
//! | `SOAK_PROGRAM` | this build | The `collab` to run |
//! | `SOAK_RELEASED` | none | An earlier release, which the third device then runs |

mod device;
mod steps;

use std::{
    collections::{BTreeMap, BTreeSet},
    env, fs,
    thread::sleep,
    time::{Duration, Instant},
};

use device::Device;

use crate::tree::{PROGRAM, copy_folder};

type Documents = BTreeMap<String, String>;

const ROOM: &str = "rooms/design.md";
const NOTES: &str = "memory/notes.md";

struct Soak {
    seed: u64,
    random: fastrand::Rng,
    /// The first tracks its tree in git, and the others ignore theirs.
    devices: Vec<Device>,
    /// The files that are edited directly.
    files: Vec<String>,
    markers: Vec<String>,
    /// Those of commands that were killed, which may be missing but not doubled.
    unacknowledged: Vec<String>,
    /// How many copies there may be of each marker that was both archived and kept.
    copies: BTreeMap<String, usize>,
    /// Whether a command that may archive from the notes has been killed in this round.
    was_archiving_cut: bool,
    /// How often each file has been written in this round.
    writes: BTreeMap<String, usize>,
    records: BTreeSet<String>,
    /// What has been done, for the report of a failure.
    story: Vec<String>,
}

impl Soak {
    fn new(seed: u64) -> Self {
        let program = env::var("SOAK_PROGRAM").unwrap_or_else(|_| PROGRAM.to_owned());
        let third = match env::var("SOAK_RELEASED") {
            Ok(released) => Device::new(&released, true),
            Err(_) => Device::new(&program, false),
        };
        let mut devices = vec![Device::new(&program, false), Device::new(&program, false), third];
        let first = &devices[0];
        first.run("init --track").ok();
        first.run("room post design Hello").ok();
        first.tree.write(NOTES, "# Notes\n\n- [ ] start\n\nThe end.\n");
        let mut files = vec![NOTES.to_owned()];
        for title in ["Login", "Search", "Export"] {
            let task = first.run(&format!("task create {title} --acceptance start --json")).json();
            files.push(task["path"].as_str().unwrap().to_owned());
        }
        first.tree.git("add -A");
        first.tree.git("commit -qm start");
        for other in &devices[1..] {
            for (path, text) in first.documents() {
                other.tree.write(&path, text);
            }
            fs::write(other.tree.project.join(".gitignore"), ".shared/\n").unwrap();
            other.tree.git("add -A");
            other.tree.git("commit -qm start");
            // A stale copy can be told only if history has the text that it is a copy of.
            for file in &files {
                other.run(&format!("log {file} --limit 1")).ok();
            }
        }
        let ports: Vec<_> = devices.iter().map(|device| device.port).collect();
        for device in &mut devices {
            device.peers = ports.iter().copied().filter(|port| *port != device.port).collect();
        }
        Self {
            seed,
            random: fastrand::Rng::with_seed(seed),
            devices,
            files,
            markers: Vec::new(),
            unacknowledged: Vec::new(),
            copies: BTreeMap::new(),
            was_archiving_cut: false,
            writes: BTreeMap::new(),
            records: BTreeSet::new(),
            story: Vec::new(),
        }
    }

    /// Ends the test, and keeps the trees for a look.
    fn fail(&self, why: &str) -> ! {
        let kept = tempfile::Builder::new().prefix("soak-").tempdir().unwrap().keep();
        for (number, device) in self.devices.iter().enumerate() {
            fs::write(kept.join(format!("{number}.log")), device.log()).unwrap();
            copy_folder(&device.tree.project, &kept.join(number.to_string()));
        }
        let last_steps = self.story[self.story.len().saturating_sub(25)..].join("\n");
        panic!("seed {}: {why}\nThe trees are in {}.\n{last_steps}", self.seed, kept.display());
    }

    /// Starts every node, and waits until all hold the same documents and nothing is on its way.
    fn converge(&mut self) -> Documents {
        self.devices.iter_mut().for_each(Device::start);
        let started = Instant::now();
        let mut last = Documents::new();
        loop {
            if self.devices.iter_mut().any(Device::has_died) {
                self.fail("a node has stopped");
            }
            let documents = self.devices[0].documents();
            let agree = self.devices[1..].iter().all(|device| device.documents() == documents);
            if agree && documents == last {
                return documents;
            }
            if started.elapsed() > Duration::from_secs(120) {
                self.fail("the devices do not converge");
            }
            last = if agree { documents } else { Documents::new() };
            sleep(Duration::from_millis(250));
        }
    }

    /// An entry is both archived and kept if the command that moved it was killed between its two
    /// writes, if an older copy was saved over the move and stands with a conflict record, or if it
    /// was ticked on one device while another moved it, since an edit beats a delete. The copy that
    /// was kept may be archived in its turn before the round is over.
    fn allow_for_archiving(&mut self, documents: &Documents) {
        let is_new_doubt = |(path, text): (&String, &String)| {
            path.starts_with("conflicts/") && !self.records.contains(path) && text.contains(NOTES)
        };
        let is_move_undone = self.was_archiving_cut || documents.iter().any(is_new_doubt);
        let archives = documents.iter().filter(|(path, _)| path.starts_with("archive/"));
        let archived: String = archives.map(|(_, text)| text.as_str()).collect();
        let kept = documents.get(NOTES).map_or("", String::as_str);
        for marker in self.markers.iter().chain(&self.unacknowledged) {
            let is_in_both = archived.contains(marker) && kept.contains(marker);
            let was_ticked = || {
                archived.contains(&format!("[ ] {marker}"))
                    && kept.contains(&format!("[x] {marker}"))
                    && !self.copies.contains_key(marker)
            };
            let allowed = self.copies.get(marker).copied().unwrap_or(1);
            let is_archived_again = is_move_undone && archived.matches(marker).count() > allowed;
            if is_archived_again || (is_in_both && (is_move_undone || was_ticked())) {
                *self.copies.entry(marker.clone()).or_insert(1) += 1;
            }
        }
    }

    /// Ends a round, and holds its outcome to the promises.
    fn check(&mut self) {
        let documents = self.converge();
        let (records, others): (Vec<_>, Vec<_>) =
            documents.iter().partition(|(path, _)| path.starts_with("conflicts/"));
        self.allow_for_archiving(&documents);
        for marker in self.markers.iter().chain(&self.unacknowledged) {
            let count: usize = others.iter().map(|(_, text)| text.matches(marker).count()).sum();
            if count > self.copies.get(marker).copied().unwrap_or(1) {
                self.fail(&format!("{marker} is there {count} times"));
            }
            let is_kept = count > 0 || records.iter().any(|(_, text)| text.contains(marker));
            if !is_kept && !self.unacknowledged.contains(marker) {
                self.fail(&format!("{marker} is lost"));
            }
        }
        for (path, text) in records {
            let is_contested =
                |(file, writes): (&String, &usize)| *writes > 1 && text.contains(file);
            if self.records.insert(path.clone()) && !self.writes.iter().any(is_contested) {
                self.fail(&format!("{path} records a collision where there was none"));
            }
        }
        self.writes.clear();
        self.was_archiving_cut = false;
        self.story.push("-- all agree".to_owned());
    }
}

fn seeds() -> std::ops::RangeInclusive<u64> {
    let seeds = env::var("SOAK_SEEDS").unwrap_or_else(|_| "1..2".to_owned());
    let (first, last) = seeds.split_once("..").unwrap_or((&seeds, &seeds));
    first.parse().unwrap()..=last.parse().unwrap()
}

#[test]
#[ignore = "runs for a minute, or as long as SOAK_SEEDS and SOAK_SECONDS say"]
fn nothing_acknowledged_is_lost_or_doubled_and_no_record_is_idle() {
    let seconds = env::var("SOAK_SECONDS").map_or(25, |seconds| seconds.parse().unwrap());
    for seed in seeds() {
        let mut soak = Soak::new(seed);
        soak.check();
        let started = Instant::now();
        while started.elapsed() < Duration::from_secs(seconds) || soak.markers.is_empty() {
            soak.round();
            soak.check();
        }
        println!(
            "seed {seed}: {} s, {} steps, {} markers, {} records",
            started.elapsed().as_secs(),
            soak.story.len(),
            soak.markers.len(),
            soak.records.len(),
        );
    }
}
