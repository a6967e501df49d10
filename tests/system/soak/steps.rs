//! What the soak does to the devices.

use std::{
    fs::{self, File},
    io::Write,
    thread::{self, sleep},
    time::Duration,
};

use super::{NOTES, ROOM, Soak};
use crate::tree::copy_folder;

/// The device whose tree is tracked.
const TRACKED: usize = 0;

/// The command that adds `marker` to `file`.
fn adding(file: &str, marker: &str) -> String {
    match file.strip_prefix("tasks/") {
        Some(name) => format!("task comment {name} {marker}"),
        None => format!("memory add notes {marker}"),
    }
}

impl Soak {
    /// It starts with all devices in agreement.
    pub(super) fn round(&mut self) {
        match self.random.u8(..20) {
            // One write alone can never be a collision.
            0..5 => self.any_write(),
            5..14 => {
                for _ in 0..self.random.u8(2..8) {
                    self.any_step();
                    self.pause(150);
                }
            }
            14 => self.restore_backup(),
            15 => self.clean(),
            _ => self.move_with_git(),
        }
    }

    fn any_write(&mut self) {
        let device = self.any_device();
        let file = self.any_file();
        match self.random.u8(..5) {
            0 => self.command(device, &file),
            1 => self.direct_save(device, &file),
            2 => self.tick(device, &file),
            3 => self.add_field(device, &file),
            _ => self.post(device),
        }
    }

    fn any_step(&mut self) {
        let device = self.any_device();
        match self.random.u8(..13) {
            0 => {
                self.story.push(format!("{device}: kill"));
                self.devices[device].kill();
            }
            1 => {
                self.story.push(format!("{device}: start"));
                self.devices[device].start();
            }
            2 => self.send_or_create(device),
            3..7 if self.devices[device].is_released => self.any_write(),
            3 | 4 => self.stale_save(device),
            5 => self.slow_save(device),
            6 => self.open_append(device),
            7 => self.killed_command(device),
            _ => self.any_write(),
        }
    }

    fn any_device(&mut self) -> usize {
        self.random.usize(..self.devices.len())
    }

    fn any_file(&mut self) -> String {
        self.random.choice(&self.files).unwrap().clone()
    }

    fn pause(&mut self, most_milliseconds: u64) {
        sleep(Duration::from_millis(self.random.u64(..most_milliseconds)));
    }

    /// A new marker, for a write of `file`.
    fn marker(&mut self, device: usize, what: &str, file: &str) -> String {
        let marker: String = (0..12).map(|_| self.random.lowercase()).collect();
        self.story.push(format!("{device}: {what} {file} {marker}"));
        *self.writes.entry(file.to_owned()).or_default() += 1;
        marker
    }

    /// Runs a command, whose marker counts if it succeeds.
    fn acknowledge(&mut self, device: usize, line: &str, marker: String) {
        let ran = self.devices[device].run(line);
        if ran.code == 0 {
            self.markers.push(marker);
        } else {
            self.story.push(format!("   refused: {}", ran.err.trim()));
        }
    }

    fn command(&mut self, device: usize, file: &str) {
        let marker = self.marker(device, "command", file);
        self.acknowledge(device, &adding(file, &marker), marker);
    }

    fn killed_command(&mut self, device: usize) {
        let file = self.any_file();
        let marker = self.marker(device, "killed command", &file);
        let time = Duration::from_micros(self.random.u64(..40_000));
        self.devices[device].run_for(&adding(&file, &marker), time);
        self.unacknowledged.push(marker);
        self.was_archiving_cut |= file == NOTES;
        // The next read completes a write that was cut short, and that must fall in this round.
        self.devices[device].run(&format!("log {file} --limit 1"));
    }

    fn post(&mut self, device: usize) {
        let marker = self.marker(device, "post", ROOM);
        self.acknowledge(device, &format!("room post design {marker}"), marker);
    }

    fn send_or_create(&mut self, device: usize) {
        let marker = self.marker(device, "new file", "(its own)");
        let line = match self.random.bool() {
            true => format!("inbox send --to user --title Note --body {marker}"),
            false => format!("task create Extra --description {marker}"),
        };
        self.acknowledge(device, &line, marker);
    }

    /// A direct save counts once a command has seen it, or it could be overwritten unseen.
    fn acknowledge_save(&mut self, device: usize, file: &str, marker: String) {
        self.acknowledge(device, &format!("log {file} --limit 1"), marker);
    }

    fn save(&mut self, device: usize, file: &str, text: &str) {
        let tree = &self.devices[device].tree;
        if self.random.bool() {
            tree.write(file, text);
        } else {
            let draft = format!("{file}.tmp");
            tree.write(&draft, text);
            fs::rename(tree.path(&draft), tree.path(file)).unwrap();
        }
    }

    /// `text` with a new item after one of those that it has, or after its title if all are archived.
    fn with_item(&mut self, text: &str, marker: &str) -> String {
        let mut lines: Vec<_> = text.lines().map(str::to_owned).collect();
        let items: Vec<_> = (0..lines.len()).filter(|at| lines[*at].starts_with("- [")).collect();
        let title = lines.iter().position(|line| line == "# Notes");
        let before = self.random.choice(items).or(title).unwrap();
        lines.insert(before + 1, format!("- [ ] {marker}"));
        lines.join("\n") + "\n"
    }

    fn direct_save(&mut self, device: usize, file: &str) {
        let Some(text) = self.devices[device].read(file) else { return };
        let marker = self.marker(device, "save", file);
        let edited = self.with_item(&text, &marker);
        self.save(device, file, &edited);
        self.acknowledge_save(device, file, marker);
    }

    fn add_field(&mut self, device: usize, file: &str) {
        let text = self.devices[device].read(file).unwrap_or_default();
        let Some(rest) = text.strip_prefix("---\n") else { return };
        let marker = self.marker(device, "add a field to", file);
        self.save(device, file, &format!("---\nnote{}: {marker}\n{rest}", self.story.len()));
        self.acknowledge_save(device, file, marker);
    }

    /// Ticks an item, which most often another device added.
    fn tick(&mut self, device: usize, file: &str) {
        // The last release doubles such a line.
        if self.devices[device].is_released {
            return;
        }
        let Some(text) = self.devices[device].read(file) else { return };
        let open: Vec<_> = text.lines().filter(|line| line.starts_with("- [ ]")).collect();
        let Some(item) = self.random.choice(open) else { return };
        self.marker(device, &format!("tick '{item}' in"), file);
        self.save(device, file, &text.replace(item, &item.replace("[ ]", "[x]")));
        self.devices[device].run(&format!("log {file} --limit 1"));
    }

    fn stale_save(&mut self, device: usize) {
        let file = self.any_file();
        let Some(copy) = self.devices[device].read(&file) else { return };
        self.story.push(format!("{device}: takes a copy of {file}"));
        for _ in 0..self.random.u8(1..3) {
            let other = self.any_device();
            match self.random.bool() {
                true => self.command(other, &file),
                false => self.direct_save(other, &file),
            }
            self.pause(400);
        }
        let marker = self.marker(device, "stale save", &file);
        let mut edited = self.with_item(&copy, &marker);
        if self.random.u8(..4) == 0 {
            let kept = edited.lines().filter(|line| !line.starts_with("rev:"));
            edited = kept.map(|line| format!("{line}\n")).collect();
            self.story.push("   without rev".to_owned());
        }
        self.save(device, &file, &edited);
        self.acknowledge_save(device, &file, marker);
    }

    /// Writes the rest to an open file after a while, as `meanwhile` runs here or on another device.
    fn finish_later(
        &mut self,
        device: usize,
        mut file: File,
        rest: Vec<u8>,
        meanwhile: impl FnOnce(&mut Self, usize),
    ) {
        let pause = Duration::from_millis(self.random.u64(50..900));
        let writer = thread::spawn(move || {
            sleep(pause);
            file.write_all(&rest).unwrap();
        });
        let other = if self.random.bool() { device } else { self.any_device() };
        meanwhile(self, other);
        writer.join().unwrap();
    }

    fn slow_save(&mut self, device: usize) {
        let path = self.any_file();
        let Some(text) = self.devices[device].read(&path) else { return };
        let marker = self.marker(device, "slow save", &path);
        let mut first = self.with_item(&text, &marker).into_bytes();
        let rest = first.split_off(self.random.usize(..first.len()));
        let mut file = File::create(self.devices[device].tree.path(&path)).unwrap();
        file.write_all(&first).unwrap();
        self.finish_later(device, file, rest, |soak, other| soak.command(other, &path));
        self.acknowledge_save(device, &path, marker);
    }

    fn open_append(&mut self, device: usize) {
        let place = self.devices[device].tree.path(ROOM);
        let Ok(mut file) = File::options().append(true).open(place) else { return };
        let marker = self.marker(device, "open append", ROOM);
        let heading = format!("\n### Entry {} -- bob [note]\n\n", self.story.len());
        file.write_all(heading.as_bytes()).unwrap();
        self.finish_later(device, file, format!("{marker}\n").into_bytes(), Self::post);
        self.acknowledge_save(device, ROOM, marker);
    }

    /// Puts back a copy of a whole tree from before some writes that the others have by then.
    fn restore_backup(&mut self) {
        let device = self.random.usize(1..self.devices.len());
        let root = self.devices[device].tree.project.join(".shared");
        let backup = self.devices[device].tree.home().join("backup");
        self.devices[device].kill();
        copy_folder(&root, &backup);
        self.devices[device].start();
        self.any_write();
        self.check();
        self.story.push(format!("{device}: restores a backup"));
        self.devices[device].kill();
        fs::remove_dir_all(&root).unwrap();
        fs::rename(backup, root).unwrap();
        self.command(device, NOTES);
    }

    fn git(&mut self, device: usize, line: &str) -> bool {
        let is_done = self.devices[device].try_git(line);
        self.story.push(format!("{device}: git {line}{}", if is_done { "" } else { ", refused" }));
        is_done
    }

    fn clean(&mut self) {
        let device = self.any_device();
        if !self.devices[device].is_released {
            self.send_or_create(device);
            self.git(device, "clean -xfdq");
            // A node that never saw the new file finds it missing only when it next lists the tree.
            self.devices[device].run("task list");
        }
    }

    fn commit(&mut self) {
        self.git(TRACKED, "add -A");
        self.git(TRACKED, "commit -q --allow-empty -m work");
    }

    /// Commits code on an older commit, and rebases that onto the newest.
    fn rebase(&mut self) {
        self.commit();
        self.git(TRACKED, "checkout -q -B side HEAD~1");
        self.pause(1500);
        let code = self.devices[TRACKED].tree.project.join("code");
        fs::write(code, self.story.len().to_string()).unwrap();
        self.git(TRACKED, "add code");
        self.git(TRACKED, "commit -q -m code");
        if !self.git(TRACKED, "rebase -q main") {
            self.git(TRACKED, "rebase --abort");
        }
        self.pause(1500);
        self.git(TRACKED, "checkout -q --force main");
        self.devices[TRACKED].pull();
    }

    /// Those of the files that are edited directly which differ from the last commit.
    fn uncommitted(&self) -> Vec<String> {
        let changed = self.devices[TRACKED].tree.git("diff --name-only HEAD");
        self.files.iter().filter(|file| changed.contains(*file)).cloned().collect()
    }

    /// An edit that follows a hard reset unseen looks like a stale save, and gives a record. So
    /// either a command sees git's text first, or the reset counts as a write of the file.
    fn see_or_count_discard(&mut self, file: String) {
        if self.random.bool() {
            self.devices[TRACKED].run(&format!("log {file} --limit 1"));
        } else {
            *self.writes.entry(file).or_default() += 1;
        }
    }

    /// Has git move the tracked tree back, works meanwhile, and returns.
    fn move_with_git(&mut self) {
        let (away, back) = match self.random.u8(..7) {
            0 => return self.commit(),
            1 => ("stash -q", "stash pop -q"),
            2 => ("stash -q --include-untracked", "stash pop -q"),
            3 => ("reset -q --hard", "status"),
            4 => ("clean -fq", "status"),
            5 => return self.rebase(),
            _ => {
                self.commit();
                ("checkout -q --detach HEAD~1", "checkout -q main")
            }
        };
        let discarded = if away.starts_with("reset") { self.uncommitted() } else { Vec::new() };
        self.git(TRACKED, away);
        self.pause(2500);
        if self.random.bool() {
            for file in discarded {
                self.see_or_count_discard(file);
            }
            self.any_write();
            // What only this device has would be thrown away below, at the user's own wish.
            self.devices[TRACKED].pull();
            self.check();
        }
        if !self.git(TRACKED, back) {
            self.git(TRACKED, "checkout -q --force main");
            self.git(TRACKED, "stash clear");
        }
        self.pause(1500);
        self.devices[TRACKED].pull();
    }
}
