//! Random histories of many devices, checked against what sync promises.
//!
//! Each value written is unique, so it can be traced. `COLLAB_SIMULATION_SEEDS` runs more histories.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;

use super::tests::{Device, Storage};

const FILES: usize = 4;
const SLOTS: [&str; 4] = ["owner: ", "Goal is ", "Risk is ", "Next is "];

/// Something a person did, known by its number.
enum Deed {
    Wrote {
        path: String,
        replacing: Option<usize>,
    },
    /// `seen` holds the deeds that had reached the deleter's disk.
    Deleted {
        path: String,
        values: Vec<usize>,
        seen: BTreeSet<usize>,
    },
}

/// The deeds that a device has heard of, kept apart from the replica so as to judge it.
#[derive(Clone, Default)]
struct Knowledge {
    replicated: BTreeSet<usize>,
    on_disk: BTreeSet<usize>,
    unscanned: BTreeSet<usize>,
}

struct Machine {
    device: Device,
    knows: Knowledge,
    backup: Option<(Storage, Knowledge)>,
    side: usize,
    /// Its clock's error, in years.
    skew: i32,
}

struct World {
    rng: Rng,
    machines: Vec<Machine>,
    deeds: Vec<Deed>,
}

fn values(text: &str) -> Vec<usize> {
    text.split('~').skip(1).filter_map(|rest| rest.get(..5)?.parse().ok()).collect()
}

impl Machine {
    fn scan(&mut self) {
        self.device.scan();
        self.knows.replicated.append(&mut self.knows.unscanned);
    }

    fn write_out(&mut self) {
        self.scan();
        self.device.write_out();
        self.knows.on_disk.extend(&self.knows.replicated);
    }
}

impl World {
    fn new(seed: u64, size: usize) -> Self {
        fastrand::seed(seed);
        let mut rng = Rng::with_seed(seed);
        let machines = (0..size).map(|_| Machine {
            device: Device::start(Storage::default()),
            knows: Knowledge::default(),
            backup: None,
            side: 0,
            skew: rng.i32(-20..20),
        });
        Self { machines: machines.collect(), rng, deeds: Vec::new() }
    }

    /// The leading letter makes the order of values, which picks a collision's winner, random.
    fn value(&mut self, at: usize, path: &str, replacing: Option<usize>) -> String {
        let deed = self.deeds.len();
        self.deeds.push(Deed::Wrote { path: path.to_owned(), replacing });
        self.machines[at].knows.on_disk.insert(deed);
        self.machines[at].knows.unscanned.insert(deed);
        format!("{}~{deed:05}", self.rng.lowercase())
    }

    fn create(&mut self, at: usize, path: &str) {
        let [a, b, c, d] = SLOTS.map(|slot| format!("{slot}{}", self.value(at, path, None)));
        let text = format!(
            "---\n{a}\nlast_updated_at: 2026-01-01T00:00:00Z\n---\n\n## Goal\n{b}\n\n## Risk\n{c}\n\n## Next\n{d}\n\n## Notes\n"
        );
        self.machines[at].device.storage.disk.insert(path.to_owned(), text);
    }

    fn edit(&mut self, at: usize, path: &str) {
        let Some(text) = self.machines[at].device.storage.disk.get(path) else { return };
        let mut lines: Vec<String> = text.lines().map(str::to_owned).collect();
        let slot = SLOTS.get(self.rng.usize(..=SLOTS.len()));
        match slot.and_then(|slot| Some((slot, lines.iter().position(|l| l.starts_with(slot))?))) {
            Some((slot, line)) => {
                let old = values(&lines[line]).pop();
                lines[line] = format!("{slot}{}", self.value(at, path, old));
            }
            None => lines.push(format!("- {}", self.value(at, path, None))),
        }
        for line in lines.iter_mut().filter(|line| line.starts_with("last_updated_at")) {
            *line = format!("last_updated_at: {}-01-01T00:00:00Z", 2026 + self.machines[at].skew);
        }
        self.machines[at].device.storage.disk.insert(path.to_owned(), lines.join("\n") + "\n");
    }

    fn delete(&mut self, at: usize, path: &str) {
        let machine = &mut self.machines[at];
        let Some(text) = machine.device.storage.disk.remove(path) else { return };
        machine.knows.on_disk.insert(self.deeds.len());
        machine.knows.unscanned.insert(self.deeds.len());
        let seen = machine.knows.on_disk.clone();
        self.deeds.push(Deed::Deleted { path: path.to_owned(), values: values(&text), seen });
    }

    /// Says whether anything was sent.
    fn send(&mut self, from: usize, to: usize) -> bool {
        let Ok([from, to]) = self.machines.get_disjoint_mut([from, to]) else { return false };
        let changes = from.device.replica.changes_beyond(to.device.replica.clock()).unwrap();
        let is_news = !changes.is_empty();
        to.device.receive(changes);
        to.knows.replicated.extend(&from.knows.replicated);
        is_news
    }

    fn step(&mut self) {
        let at = self.rng.usize(..self.machines.len());
        let path = format!("memory/{}.md", self.rng.usize(..FILES));
        let extra = format!("tasks/{}.md", self.rng.usize(..FILES));
        match self.rng.u32(..100) {
            0..22 => self.edit(at, &path),
            22..24 => self.edit(at, &extra),
            24..26 if !self.machines[at].device.storage.disk.contains_key(&extra) => {
                self.create(at, &extra);
            }
            24..28 => self.delete(at, &extra),
            28..40 => self.machines[at].scan(),
            40..90 => {
                let from = self.rng.usize(..self.machines.len());
                if self.machines[from].side == self.machines[at].side {
                    self.machines[from].scan();
                    self.send(from, at);
                    if self.rng.u8(..4) > 0 {
                        self.machines[at].write_out();
                    }
                }
            }
            90..94 => self.machines[at].side = self.rng.usize(..3).saturating_sub(1),
            94..97 => {
                let device = &mut self.machines[at].device;
                if self.rng.bool() {
                    device.storage.journal = device.replica.snapshot().unwrap();
                }
                *device = Device::start(device.storage.clone());
            }
            _ => {
                let machine = &mut self.machines[at];
                match machine.backup.take() {
                    Some((storage, knows)) => {
                        (machine.device, machine.knows) = (Device::start(storage), knows);
                    }
                    None => {
                        machine.backup =
                            Some((machine.device.storage.clone(), machine.knows.clone()));
                    }
                }
            }
        }
    }

    /// Passes changes round a ring until a whole lap carries none.
    fn converge(&mut self) {
        let size = self.machines.len();
        self.machines.iter_mut().for_each(Machine::write_out);
        for _ in 0..6 {
            let mut is_quiet = true;
            for at in 0..size {
                is_quiet &= !self.send(at, (at + 1) % size);
                self.machines[(at + 1) % size].write_out();
            }
            if is_quiet {
                return;
            }
        }
        panic!("the devices never went quiet");
    }

    /// No device may show a value whose replacement has reached its disk.
    fn check_nothing_returned(&self, machine: &Machine, context: &str) {
        let files = machine.device.storage.disk.iter();
        let live: BTreeMap<usize, &String> = files
            .filter(|(path, _)| path.starts_with("memory/") || path.starts_with("tasks/"))
            .flat_map(|(_, text)| values(text).into_iter().map(move |value| (value, text)))
            .collect();
        for deed in &machine.knows.on_disk {
            if let Deed::Wrote { replacing: Some(old), .. } = &self.deeds[*deed] {
                assert_eq!(live.get(old), None, "{context}: {old} came back after {deed}");
            }
        }
    }

    fn check_outcome(&self, context: &str) {
        let Machine { device, knows, .. } = &self.machines[0];
        for other in &self.machines {
            assert_eq!(other.device.storage.disk, device.storage.disk, "{context}");
        }
        // A restored backup discards the deeds that had not left its machine; the rest must count.
        let deeds = || knows.replicated.iter().map(|deed| (*deed, &self.deeds[*deed]));
        let mut accounted: BTreeSet<usize> =
            device.storage.disk.values().flat_map(|text| values(text)).collect();
        let mut seen_by_deleters: BTreeMap<&String, BTreeSet<usize>> = BTreeMap::new();
        for (_, deed) in deeds() {
            match deed {
                Deed::Wrote { replacing, .. } => accounted.extend(replacing),
                Deed::Deleted { path, values, seen } => {
                    accounted.extend(values);
                    seen_by_deleters.entry(path).or_default().extend(seen);
                }
            }
        }
        let mut edited_since = BTreeSet::new();
        for (number, deed) in deeds() {
            let Deed::Wrote { path, .. } = deed else { continue };
            assert!(accounted.contains(&number), "{context}: {number} was lost from {path}");
            if seen_by_deleters.get(path).is_none_or(|seen| !seen.contains(&number)) {
                edited_since.insert(path);
            }
        }
        for path in seen_by_deleters.into_keys().filter(|path| !edited_since.contains(path)) {
            assert!(!device.storage.disk.contains_key(path), "{context}: {path} came back");
        }
        self.check_nothing_returned(&self.machines[0], context);
    }
}

fn simulate(size: usize, steps: usize, seeds: u64) {
    let more = std::env::var("COLLAB_SIMULATION_SEEDS").ok().and_then(|seeds| seeds.parse().ok());
    for seed in 0..more.unwrap_or(seeds) {
        let context = format!("{size} devices, seed {seed}");
        let mut world = World::new(seed, size);
        (0..FILES).for_each(|file| world.create(0, &format!("memory/{file}.md")));
        world.converge();
        for step in 0..steps {
            world.step();
            world.check_nothing_returned(&world.machines[step % size], &context);
        }
        world.converge();
        world.check_outcome(&context);
    }
}

#[test]
fn two_devices_converge_and_lose_nothing() {
    simulate(2, 200, 6);
}

#[test]
fn seven_devices_converge_and_lose_nothing() {
    simulate(7, 400, 3);
}

#[test]
fn fifty_devices_converge_and_lose_nothing() {
    simulate(50, 600, 1);
}
