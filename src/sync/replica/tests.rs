//! Devices with their disks in memory, and the cases that sync must get right.

use std::collections::BTreeMap;

use super::*;

#[derive(Clone, Default)]
pub(super) struct Storage {
    pub disk: BTreeMap<String, String>,
    pub journal: Vec<Record>,
}

pub(super) struct Device {
    pub storage: Storage,
    pub replica: Replica,
}

impl Device {
    pub fn start(storage: Storage) -> Self {
        let actor = fastrand::u128(1..).to_le_bytes();
        Self { replica: Replica::load(storage.journal.clone(), actor).unwrap(), storage }
    }

    fn with(files: &[(&str, &str)]) -> Self {
        let disk = files.iter().map(|(path, text)| (path.to_string(), text.to_string())).collect();
        let mut device = Self::start(Storage { disk, journal: Vec::new() });
        device.scan();
        device
    }

    pub fn scan(&mut self) {
        let known = self.replica.files().map(str::to_owned);
        let paths: BTreeSet<_> = known.chain(self.storage.disk.keys().cloned()).collect();
        self.read(paths);
    }

    fn read(&mut self, paths: impl IntoIterator<Item = String>) {
        let edits = paths.into_iter().map(|path| {
            let text = self.storage.disk.get(&path);
            let is_template = text.is_some_and(|text| text.ends_with("(template)\n"));
            Edit { text: text.map(|text| text.clone().into_bytes()), path, is_template }
        });
        self.replica.record(edits).unwrap();
        self.save();
    }

    fn save(&mut self) {
        self.replica.made();
        self.storage.journal.extend(self.replica.unsaved());
    }

    pub fn receive(&mut self, changes: Vec<Change>) {
        assert!(self.replica.receive(changes).unwrap());
        self.save();
    }

    pub fn write_out(&mut self) {
        while self.replica.backlog() > 0 {
            for write in self.replica.plan(100, usize::MAX).unwrap() {
                let found = self.storage.disk.get(&write.path);
                if found.map(|text| Digest::of(text.as_bytes())) != write.expected {
                    self.read([write.path.clone()]);
                    self.replica.retry(write.path);
                    continue;
                }
                match write.text.clone().map(|text| String::from_utf8(text).unwrap()) {
                    Some(text) => self.storage.disk.insert(write.path.clone(), text),
                    None => self.storage.disk.remove(&write.path),
                };
                self.replica.written([write]);
            }
        }
        self.save();
    }

    fn pull(&mut self, other: &Self) {
        self.receive(other.replica.changes_beyond(self.replica.clock()).unwrap());
        self.write_out();
    }

    fn edit(&mut self, path: &str, from: &str, to: &str) {
        let text = self.storage.disk.get_mut(path).unwrap();
        assert!(text.contains(from), "{from} is not in {text}");
        *text = text.replace(from, to);
        self.scan();
    }

    fn delete(&mut self, path: &str) {
        self.storage.disk.remove(path).unwrap();
        self.scan();
    }

    fn text(&self, path: &str) -> &str {
        &self.storage.disk[path]
    }

    pub fn conflicts(&self) -> Vec<&String> {
        let records = self.storage.disk.iter().filter(|(path, _)| path.starts_with("conflicts/"));
        records.map(|(_, text)| text).collect()
    }
}

fn sync(devices: &mut [Device]) {
    for _ in 0..3 {
        for to in 0..devices.len() {
            for from in (0..devices.len()).filter(|from| *from != to) {
                let [to, from] = devices.get_disjoint_mut([to, from]).unwrap();
                to.pull(from);
            }
        }
    }
    assert!(devices.iter().all(|device| device.storage.disk == devices[0].storage.disk));
}

const NOTE: &str = "memory/note.md";
const LINES: &str = "# Note\n\nday: Monday\n\nplace: Oslo\n\nfood: soup\n";

fn team<const N: usize>(path: &str, text: &str) -> [Device; N] {
    let mut devices = std::array::from_fn(|_| Device::with(&[]));
    devices[0] = Device::with(&[(path, text)]);
    sync(&mut devices);
    devices
}

#[test]
fn rework_is_not_undone_by_a_device_that_still_has_review() {
    let task = "tasks/T-1.md";
    let mut team: [_; 2] = team(task, "---\nid: T-1\nstatus: REVIEW\n---\n\n# T-1: Parse\n");
    team[0].edit(task, "REVIEW", "REWORK");
    team[0].edit(task, "REWORK", "IN_PROGRESS");
    team[1].edit(task, "Parse\n", "Parse\n\nA remark.\n");
    sync(&mut team);
    assert!(team[1].text(task).contains("status: IN_PROGRESS"));
    assert!(team[1].text(task).contains("A remark."));
    assert!(team[1].conflicts().is_empty());
}

#[test]
fn one_collision_gives_one_record_however_many_devices_see_it() {
    let mut team: [_; 5] = team(NOTE, LINES);
    team[0].edit(NOTE, "Monday", "Tuesday");
    team[1].edit(NOTE, "Monday", "Friday");
    let [a, b, c, ..] = &mut team;
    c.pull(a);
    c.pull(b);
    a.edit(NOTE, "soup", "bread");
    sync(&mut team);
    let records = team[4].conflicts();
    assert_eq!(records.len(), 1, "{records:?}");
    assert!(records[0].contains("Tuesday") && records[0].contains("Friday"));
}

#[test]
fn a_deleted_record_is_not_made_again_by_a_device_that_meets_the_collision_late() {
    let mut team: [_; 3] = team(NOTE, LINES);
    team[0].edit(NOTE, "Monday", "Tuesday");
    team[1].edit(NOTE, "Monday", "Friday");
    let [a, b, late] = &mut team;
    late.pull(a);
    late.pull(b);
    a.pull(b);
    let record = a.storage.disk.keys().find(|path| path.starts_with("conflicts/")).unwrap().clone();
    a.delete(&record);
    sync(&mut team);
    assert!(team[2].conflicts().is_empty());
}

#[test]
fn an_edit_beats_a_delete_without_reviving_what_the_deleter_overwrote() {
    let mut team: [_; 2] = team(NOTE, LINES);
    team[0].edit(NOTE, "Monday", "Tuesday");
    team[0].delete(NOTE);
    team[1].edit(NOTE, "soup", "bread");
    sync(&mut team);
    assert_eq!(team[0].text(NOTE), LINES.replace("Monday", "Tuesday").replace("soup", "bread"));
}

#[test]
fn an_edit_made_before_an_arrived_change_is_written_keeps_both() {
    let mut team: [_; 2] = team(NOTE, LINES);
    let [a, b] = &mut team;
    a.edit(NOTE, "Monday", "Tuesday");
    b.receive(a.replica.changes_beyond(b.replica.clock()).unwrap());
    b.edit(NOTE, "soup", "bread");
    sync(&mut team);
    assert_eq!(team[0].text(NOTE), LINES.replace("Monday", "Tuesday").replace("soup", "bread"));
}

#[test]
fn a_return_to_an_earlier_text_is_an_edit() {
    let mut team: [_; 2] = team(NOTE, LINES);
    team[0].edit(NOTE, "Monday", "Tuesday");
    sync(&mut team);
    team[0].edit(NOTE, "Tuesday", "Monday");
    team[1].edit(NOTE, "soup", "rice");
    team[1].edit(NOTE, "rice", "bread");
    sync(&mut team);
    assert_eq!(team[0].text(NOTE), LINES.replace("soup", "bread"));
}

#[test]
fn an_untouched_template_yields_silently() {
    for text in ["A plan\n", "Zero plans\n"] {
        let mut team =
            [Device::with(&[(NOTE, "Fill in (template)\n")]), Device::with(&[(NOTE, text)])];
        sync(&mut team);
        assert_eq!(team[0].storage.disk, BTreeMap::from([(NOTE.into(), text.into())]));
    }
}

#[test]
fn a_copy_without_the_replica_finds_its_place_in_the_history() {
    let [mut original] = team(NOTE, LINES);
    original.edit(NOTE, "Monday", "Tuesday");
    original.storage.disk.insert("memory/old.md".into(), "Old\n".into());
    original.scan();
    let mut copy = Device::start(Storage { journal: Vec::new(), ..original.storage.clone() });
    copy.scan();
    copy.edit(NOTE, "soup", "bread");
    original.edit(NOTE, "Tuesday", "Friday");
    original.delete("memory/old.md");
    let mut team = [original, copy];
    sync(&mut team);
    let expected = LINES.replace("Monday", "Friday").replace("soup", "bread");
    assert_eq!(team[0].storage.disk, BTreeMap::from([(NOTE.into(), expected)]));
}

#[test]
fn a_long_chain_of_edits_reads_back_after_a_restart() {
    let mut team: [_; 2] = team(NOTE, "count: 0\n\nand a line that stays the same\n");
    for count in 0..70 {
        team[0].edit(NOTE, &format!("count: {count}\n"), &format!("count: {}\n", count + 1));
    }
    team[0].storage.journal = team[0].replica.snapshot().unwrap();
    team[0] = Device::start(team[0].storage.clone());
    sync(&mut team);
    assert!(team[1].text(NOTE).starts_with("count: 70\n"));
}

#[test]
fn a_restart_loads_the_document_only_if_the_disk_is_behind_or_something_is_new() {
    let [mut a, mut b] = team(NOTE, LINES);
    for is_compacted in [false, true] {
        if is_compacted {
            b.storage.journal = b.replica.snapshot().unwrap();
        }
        b = Device::start(b.storage.clone());
        b.scan();
        b.pull(&a);
        a.pull(&b);
        assert!(!b.replica.document.is_loaded());
    }

    // The process ends after it has planned a write, and before it has made it.
    a.edit(NOTE, "Monday", "Tuesday");
    b.receive(a.replica.changes_beyond(b.replica.clock()).unwrap());
    assert_eq!(b.replica.plan(100, usize::MAX).unwrap().len(), 1);
    b.storage.disk.insert("other.md".to_owned(), "text\n".to_owned());
    b.scan();
    b = Device::start(b.storage.clone());
    b.write_out();
    assert!(b.text(NOTE).contains("Tuesday"));
}

#[test]
fn paths_that_leave_the_tree_or_are_private_are_never_written() {
    let (long_name, long_path) = ("n".repeat(256), "folder/".repeat(150) + "a.md");
    let bad = [
        "../out.md",
        "/etc/x.md",
        "a/../../b.md",
        "C:\\x.md",
        ".local/x",
        "peers.yaml",
        "PEERS.YAML",
        "peers.yaml.",
        "peers.yaml::$DATA",
        "notes/aux.md",
        "COM1/a.md",
        "notes /a.md",
        &long_name,
        &long_path,
    ];
    let sender = Device::with(&bad.map(|path| (path, "text\n")));
    let mut receiver = Device::with(&[]);
    receiver.pull(&sender);
    assert!(receiver.storage.disk.is_empty());
    assert_eq!(receiver.replica.refused().len(), bad.len());
}

#[test]
fn changes_out_of_order_or_garbled_are_not_taken() {
    let [mut sender] = team(NOTE, LINES);
    sender.edit(NOTE, "Monday", "Tuesday");
    let mut changes = sender.replica.changes_beyond(&Clock::default()).unwrap();
    let mut receiver = Device::with(&[]);
    assert!(!receiver.replica.receive(changes.split_off(1)).unwrap());
    changes[0].bytes.0.truncate(40);
    assert!(receiver.replica.receive(changes).is_err());
    assert!(receiver.replica.clock().is_empty());
}

/// The smallest history in which merging the tips over their merged ancestors goes wrong.
#[test]
fn a_value_that_lost_a_collision_and_was_overwritten_does_not_come_back() {
    let mut team: [_; 3] = team(NOTE, LINES);
    let [a, b, c] = &mut team;
    a.edit(NOTE, "Monday", "middle");
    b.edit(NOTE, "Monday", "top");
    let ancestors = [a.text(NOTE).to_owned(), b.text(NOTE).to_owned()];
    c.pull(a);
    a.edit(NOTE, "middle", "low");
    a.pull(b);
    a.edit(NOTE, "Oslo", "Lima");
    b.edit(NOTE, "top", "bottom");
    c.pull(b);
    c.edit(NOTE, "soup", "bread");

    let merge = |base: &[u8], a: &str, b: &str| {
        crate::format::merge::merge(Some(base), a.as_bytes(), b.as_bytes()).bytes
    };
    let base = merge(LINES.as_bytes(), &ancestors[0], &ancestors[1]);
    let over_ancestors = String::from_utf8(merge(&base, a.text(NOTE), c.text(NOTE))).unwrap();
    assert!(over_ancestors.contains("middle"), "{over_ancestors}");

    sync(&mut team);
    let text = team[0].text(NOTE);
    assert!(text.contains("low") && text.contains("Lima") && text.contains("bread"), "{text}");
}
