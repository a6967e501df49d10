//! A node on a disk that ignores letter case, as those of macOS and Windows do, beside one that does not.

use std::{fs, path::PathBuf, process::Command};

use super::*;
use crate::tree::Ran;

/// An exFAT volume over a machine's project folder.
struct Volume(PathBuf);

impl Volume {
    fn mount(machine: &Machine) -> Self {
        let image = machine.tree.home().join("disk");
        fs::File::create(&image).unwrap().set_len(256 << 20).unwrap();
        Ran::of(Command::new("mkfs.exfat").arg(&image)).ok();
        let mut mount = Command::new("mount");
        Ran::of(mount.args(["-t", "exfat-fuse", "-o", "loop"]).arg(image).arg(machine.project()))
            .ok();
        Self(machine.project())
    }
}

impl Drop for Volume {
    fn drop(&mut self) {
        let _ = Command::new("umount").arg("--lazy").arg(&self.0).status();
    }
}

#[test]
#[ignore = "needs root, FUSE and exFAT"]
fn names_that_differ_in_case_lose_nothing_on_a_disk_that_ignores_it() {
    let host = Namespace::new();
    let (strict, mut loose) = (founder(&host), host.machine());
    let _volume = Volume::mount(&loose);
    let names = ["Plan.md", "own.md", "X.md", "x.md", "Sub/a.md", "sub/b.md"];
    for name in names {
        strict.write(&format!("notes/{name}"), &format!("{name}\n"));
    }
    eventually("they are taken in", || strict.status()["files"] == strict.documents().len());
    loose.run(strict.json("node invite")["command"].as_str().unwrap());
    loose.start_with("--port 0");
    let held = || loose.status()["held"].as_array().unwrap().len();
    eventually("one of each pair is held", || held() == 2);

    let rename = |machine: &Machine, from: &str, to: &str| {
        let place = |name| machine.path(&format!("notes/{name}"));
        fs::rename(place(from), place(to)).unwrap();
    };
    rename(&strict, "Plan.md", "plan.md");
    rename(&loose, "own.md", "OWN.md");
    rename(&strict, "x.md", "y.md");
    rename(&strict, "sub", "other");
    eventually("the rename on the loose disk arrives", || !strict.path("notes/own.md").exists());
    converge(&[&strict, &loose]);
    let notes = strict.documents().into_iter().filter(|(path, _)| path.starts_with("notes/"));
    let mut texts: Vec<_> = notes.map(|(_, text)| text.trim().to_owned()).collect();
    texts.sort_by_key(|text| names.iter().position(|name| name == text));
    assert_eq!(texts, names);
    assert_eq!(strict.conflicts(), [""; 0]);
}
