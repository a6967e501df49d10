//! The git carrier.

use std::{path::Path, process::Command, thread};

use tempfile::TempDir;

use crate::node::{NOTE, PLAN, machine::Machine};

fn git(folder: &Path, line: &str) -> String {
    let mut command = Command::new("git");
    command.env_clear().env("PATH", std::env::var_os("PATH").unwrap()).current_dir(folder);
    command.args(["-c", "user.name=Test", "-c", "user.email=test@example.com"]);
    let output = command.args(line.split(' ')).output().unwrap();
    assert!(output.status.success(), "{line}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

pub fn remote() -> TempDir {
    let remote = tempfile::tempdir().unwrap();
    git(remote.path(), "init --bare");
    remote
}

impl Machine {
    pub fn using(self, remote: &TempDir) -> Self {
        self.run(&format!("git init --remote '{}'", remote.path().display()));
        self.run("git sync");
        self
    }
}

#[test]
fn edits_travel_and_merge_through_a_remote_and_then_go_quiet() {
    let remote = remote();
    let (a, b) = (Machine::with_tree().using(&remote), Machine::empty().using(&remote));
    assert_eq!(b.documents(), a.documents());
    a.edit(NOTE, "Monday", "Tuesday");
    b.edit(NOTE, "soup", "bread");
    a.run("git sync");
    let status = b.json("git status");
    assert_eq!((&status["incoming"], &status["outgoing"]), (&1.into(), &1.into()));
    assert!(!b.read(NOTE).contains("Tuesday"));
    b.run("git sync");
    a.run("git sync");
    assert_eq!(a.read(NOTE), PLAN.replace("Monday", "Tuesday").replace("soup", "bread"));
    let tip = git(remote.path(), "rev-parse collab-sync");
    b.run("git sync");
    assert_eq!(git(remote.path(), "rev-parse collab-sync"), tip);
    assert_eq!(b.documents(), a.documents());
}

#[cfg(unix)]
#[test]
fn an_edit_between_two_syncs_is_sent_even_if_its_size_and_time_are_as_before() {
    let remote = remote();
    let (a, b) = (Machine::with_tree().using(&remote), Machine::empty().using(&remote));
    // Enough files for a sync to remember what it has read.
    for number in 0..10 {
        a.write(&format!("memory/{number}.md"), "text\n");
    }
    let sightings = a.path(".local/replica/sightings");
    for (from, to, is_damaged) in [("Monday", "Friday", false), ("Friday", "Sunday", true)] {
        crate::tree::eventually("the files are remembered", || {
            a.run("git sync");
            sightings.exists()
        });
        if is_damaged {
            std::fs::write(&sightings, "not a list of anything").unwrap();
        }
        let modified = a.path(NOTE).metadata().unwrap().modified().unwrap();
        std::fs::write(a.path(NOTE), a.read(NOTE).replace(from, to)).unwrap();
        let file = std::fs::File::open(a.path(NOTE)).unwrap();
        file.set_modified(modified).unwrap();
        a.run("git sync");
        b.run("git sync");
        assert!(b.read(NOTE).contains(to));
    }
}

#[test]
fn the_projects_own_repository_is_not_touched_even_from_one_of_its_hooks() {
    let (remote, a) = (remote(), Machine::with_tree());
    let project = a.project();
    std::fs::write(project.join("code.txt"), "code").unwrap();
    for line in ["init -b main", "commit --allow-empty -m First", "add code.txt"] {
        git(&project, line);
    }
    git(&project, &format!("remote add origin {}", remote.path().display()));
    git(&project, "push origin main");
    let state =
        || ["for-each-ref", "status --porcelain", "count-objects"].map(|c| git(&project, c));
    let before = state();

    assert!(a.fail("git init --branch main").contains("holds other work"));
    a.run("git init");
    let mut sync = a.command("git sync");
    sync.env("GIT_DIR", project.join(".git")).env("GIT_INDEX_FILE", project.join(".git/index"));
    assert!(sync.output().unwrap().status.success());
    assert_eq!(state(), before);
    assert_eq!(git(remote.path(), "branch --format=%(refname:short)"), "collab-sync\nmain\n");
}

#[test]
fn racing_pushes_all_arrive() {
    let remote = remote();
    let first = Machine::with_tree().using(&remote);
    let racers: Vec<_> = (0..4).map(|_| Machine::empty().using(&remote)).collect();
    thread::scope(|scope| {
        for (n, racer) in racers.iter().enumerate() {
            racer.write(&format!("memory/racer-{n}.md"), "here\n");
            scope.spawn(move || racer.run("git sync"));
        }
    });
    first.run("git sync");
    assert_eq!(first.documents().keys().filter(|path| path.contains("racer")).count(), 4);
}

#[test]
fn a_running_node_joins_its_network_to_the_remote() {
    let remote = remote();
    let bridge = Machine::founder().using(&remote);
    let (near, far) = (bridge.admit("near"), Machine::empty().using(&remote));
    near.edit(NOTE, "Monday", "Tuesday");
    bridge.awaits(NOTE, "Tuesday");
    far.edit(NOTE, "soup", "bread");
    for machine in [&far, &bridge, &far] {
        machine.run("git sync");
    }
    near.awaits(NOTE, "bread");
    assert_eq!(far.documents(), near.documents());
}

#[test]
fn a_deleted_branch_is_filled_again() {
    let remote = remote();
    let a = Machine::with_tree().using(&remote);
    git(remote.path(), "branch -D collab-sync");
    a.run("git sync");
    assert_eq!(Machine::empty().using(&remote).documents(), a.documents());
}

#[test]
fn an_unusable_remote_is_named_and_not_kept() {
    let a = Machine::with_tree();
    assert!(a.fail("git init --remote no-such-folder").contains("no-such-folder"));
    assert!(a.fail("git init --remote=--upload-pack=x").contains("not a git URL"));
    assert!(a.fail("git sync").contains("collab git init"));
}

#[test]
fn a_sha256_remote_carries_changes_whether_or_not_it_is_empty() {
    let remote = tempfile::tempdir().unwrap();
    git(remote.path(), "init --bare --object-format=sha256");
    let first = Machine::with_tree().using(&remote);
    assert_eq!(Machine::empty().using(&remote).documents(), first.documents());
}

#[cfg(unix)]
#[test]
fn the_projects_own_ssh_command_is_used_and_one_that_hangs_is_given_up() {
    let remote = remote();
    let tree = crate::tree::TestTree::new();
    tree.git("init -q");
    // This stands for ssh: it runs its last argument here.
    std::fs::write(tree.project.join("ssh.sh"), "for last; do :; done; eval \"$last\"").unwrap();
    tree.git("config core.sshCommand 'sh ssh.sh'");
    tree.git("config ssh.variant simple");
    tree.ok(&format!("git init --remote 'nowhere.invalid:{}'", remote.path().display()));
    tree.ok("git sync");
    assert!(git(remote.path(), "branch").contains("collab-sync"));

    std::fs::write(tree.project.join("ssh.sh"), "sleep 600").unwrap();
    tree.ok("config git.timeout 1");
    tree.refused("git sync", "timed out");
}
