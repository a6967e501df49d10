//! What takes a terminal but no agent: the setup wizard, and the guards on typing into a pane.

use std::{fs, thread, time::Duration};

use super::scratch::Scratch;

fn tmux(scratch: &Scratch, args: &[&str]) -> String {
    scratch.run("tmux", args)
}

pub fn the_wizard_sets_a_team_up(scratch: &Scratch) {
    tmux(scratch, &["new-session", "-d", "-x", "150", "-y", "50", "collab setup; sleep 600"]);
    let shows = |text: &str| {
        scratch.until(text, || tmux(scratch, &["capture-pane", "-p"]).contains(text));
    };
    for (question, answer) in [
        ("Project name:", "Shed"),
        ("Language of headings:", ""),
        ("How many machines?", ""),
        ("the chief engineer first:", "boss:Codex,gemini-01"),
    ] {
        shows(question);
        tmux(scratch, &["send-keys", answer, "Enter"]);
    }
    shows("Left to do");
    assert_eq!(scratch.json("badge show boss")["role"], "L4");
    assert_eq!(scratch.json("status")["project"], "Shed");
    assert!(scratch.project.join("GEMINI.md").exists());
}

pub fn a_pane_is_left_alone_unless_it_is_safe(scratch: &Scratch) {
    scratch.collab("setup --agents me:Other");
    let typed = |file: &str| fs::read_to_string(scratch.project.join(file)).ok();
    tmux(scratch, &["new-session", "-d", "-s", "agent", "tee", "first.txt"]);
    scratch.until("the program runs", || typed("first.txt").is_some());
    scratch.collab("wake set me --tmux %0 --settle 0 --gap 0");

    // A person who has just attached counts as typing.
    tmux(
        scratch,
        &[
            "new-session",
            "-d",
            "-s",
            "person",
            "env",
            "-u",
            "TMUX",
            "tmux",
            "attach",
            "-t",
            "agent",
        ],
    );
    scratch.until("the person is there", || !tmux(scratch, &["list-clients"]).is_empty());
    scratch.collab("inbox send --to me --title First");
    thread::sleep(Duration::from_secs(3));
    assert_eq!(typed("first.txt").unwrap(), "");
    tmux(scratch, &["detach-client", "-s", "agent"]);
    scratch.until("it is woken", || scratch.json("wake show me")[0]["streak"] == 1);
    scratch.until("the line arrives", || typed("first.txt").unwrap().starts_with("[collab]"));

    tmux(
        scratch,
        &[
            "respawn-pane",
            "-k",
            "-t",
            "%0",
            "-c",
            scratch.project.to_str().unwrap(),
            "tee",
            "second.txt",
        ],
    );
    scratch.until("another program runs", || typed("second.txt").is_some());
    scratch.collab("inbox send --to me --title Second");
    scratch.until("it is reported", || {
        scratch.collab("inbox check user").contains("could not be woken")
    });
    assert!(scratch.collab("wake show me").contains("another process"));
    assert_eq!(typed("second.txt").unwrap(), "");
}
