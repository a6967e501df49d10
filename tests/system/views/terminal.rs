//! The terminal view, driven in a tmux server of the test's own.

use std::{
    fs,
    time::{Duration, Instant},
};

use rustix::process::{Pid, Signal, kill_process, test_kill_process};

use super::running::{
    approved, approved_commit, be_away, collide, get_stuck, go_quiet, hand_off, overlap,
    start_turn, team_that_lands,
};
use crate::tree::{PROGRAM, Ran, TestTree, eventually};

struct Tmux<'a>(&'a TestTree);

impl<'a> Tmux<'a> {
    /// Runs `collab` with `arguments` at 80x24, nine hours east of UTC, and keeps the terminal's
    /// settings from before and after.
    fn start(tree: &'a TestTree, arguments: &str) -> Self {
        let tmux = Self::open(tree, arguments);
        tmux.shows("1 Needs you");
        tmux
    }

    fn open(tree: &'a TestTree, arguments: &str) -> Self {
        let script = format!(
            "stty -g >before; TZ=JST-9 TMPDIR=\"$HOME\" sh -c 'echo $$ >pid; exec \"$0\" {arguments}' \"$0\"; \
             code=$?; stty -g >after; echo \"exit $code\"; exec cat"
        );
        let tmux = Self(tree);
        tmux.run(&["new-session", "-d", "-x", "80", "-y", "24", "sh", "-c", &script, PROGRAM]);
        tmux
    }

    fn command(&self) -> std::process::Command {
        let mut tmux = self.0.program("tmux");
        tmux.env("LANG", "C.UTF-8").args(["-u", "-f", "/dev/null", "-S"]);
        tmux.arg(self.0.project.join("tmux"));
        tmux
    }

    fn run(&self, arguments: &[&str]) -> String {
        Ran::of(self.command().args(arguments)).ok()
    }

    fn press(&self, keys: &[&str]) {
        self.run(&[&["send-keys"], keys].concat());
    }

    fn value(&self, format: &str) -> String {
        self.run(&["display-message", "-p", format]).trim().to_owned()
    }

    #[track_caller]
    fn until(&self, check: impl Fn(&str) -> bool) -> String {
        let started = Instant::now();
        loop {
            let screen = self.run(&["capture-pane", "-p"]);
            if check(&screen) {
                return screen;
            }
            assert!(started.elapsed() < Duration::from_secs(60), "the screen stays\n{screen}");
            std::thread::sleep(Duration::from_millis(50));
        }
    }

    #[track_caller]
    fn shows(&self, words: &str) -> String {
        self.until(|screen| screen.contains(words))
    }

    fn file(&self, name: &str) -> String {
        fs::read_to_string(self.0.project.join(name)).unwrap()
    }

    fn pid(&self) -> Pid {
        Pid::from_raw(self.file("pid").trim().parse().unwrap()).unwrap()
    }
}

impl Drop for Tmux<'_> {
    fn drop(&mut self) {
        let _ = self.command().arg("kill-server").output();
    }
}

#[test]
#[ignore = "needs tmux"]
fn the_human_settles_everything_that_waits() {
    let tree = TestTree::team();
    let status = |id: &str| tree.field(&format!("task show {id}"), "status");
    let tmux = Tmux::start(&tree, "watch");

    let id = approved(&tree, "Login");
    tmux.shows("confirm  Login");
    tmux.press(&["Enter"]);
    tmux.shows("approved by rita");
    tmux.press(&["c", "Enter"]);
    tmux.shows("Nothing waits");
    assert_eq!(status(&id), "DONE");

    let id = approved(&tree, "Logout");
    tmux.shows("confirm  Logout");
    tmux.press(&["r", "太慢了", "Enter"]);
    tmux.shows("Nothing waits");
    assert!(tree.ok(&format!("task show {id}")).contains("REVIEW → REWORK: 太慢了"));

    tree.ok("--as eve inbox send --to user --title Which --needs-reply");
    tmux.shows("question eve: Which");
    tmux.press(&["a", "That one", "Enter"]);
    tmux.shows("Nothing waits");
    assert!(tree.ok("inbox check eve").contains("Re: Which"));

    tree.ok("--as carl claim add src/a.rs");
    go_quiet(&tree, "carl", 2400);
    tmux.shows("x clear");
    tmux.press(&["x", "Enter"]);
    tmux.shows("Nothing waits");

    collide(&tree, "use tabs", "use spaces");
    tmux.shows("conflict SHARD.md");
    tmux.press(&["Enter"]);
    tmux.until(|screen| {
        screen.lines().any(|row| row.contains("use tabs") && row.contains("use spaces"))
    });
    tmux.press(&["e", "C-w", "both", "Enter"]);
    tmux.shows("Nothing waits");
    assert!(tree.read("SHARD.md").contains("use both"));
}

#[test]
#[ignore = "needs tmux"]
fn a_post_completes_names_and_a_mention_rings() {
    let tree = TestTree::team();
    let tmux = Tmux::start(&tree, "watch");
    tmux.press(&["p", "#plan 你好@c"]);
    tmux.shows("@carl  @chief");
    tmux.press(&["Down", "Tab", "go", "Enter"]);
    tmux.shows("user #plan");
    assert_eq!(tree.column("room read plan", "text"), ["你好@chief go"]);

    tree.ok("--as eve room post plan 'for @carl only'");
    tmux.shows("for @carl only");
    assert_eq!(tmux.value("#{window_bell_flag}"), "0");
    tree.ok("--as eve room post plan 'over to @user'");
    eventually("the bell rings", || tmux.value("#{window_bell_flag}") == "1");

    tmux.press(&["4", "z"]);
    tmux.until(|screen| !screen.contains("Board") && screen.contains("over to"));
    tree.ok("--as carl room post plan here");
    tmux.shows("carl #plan");
    let screen = tmux.run(&["capture-pane", "-p", "-e"]);
    let colour =
        |name| screen.split_once(name).unwrap().0.rsplit('\x1b').next().unwrap().to_owned();
    assert_ne!(colour("eve\x1b"), colour("carl\x1b"));
}

#[test]
#[ignore = "needs tmux"]
fn scrolled_back_it_holds_still_and_counts() {
    let tree = TestTree::team();
    for n in 10..40 {
        let mail = format!("---\nfrom: eve\ncreated_at: 2020-01-01T01:{n}:00Z\n---\n# note {n}\n");
        tree.write(&format!("inbox/carl/{n}.md"), mail);
    }
    let tmux = Tmux::start(&tree, "watch");
    tmux.shows("10:39  eve → carl note 39");
    tmux.press(&["4", "z", "Home"]);
    let notes = |screen: &str| screen.lines().skip(2).take(15).collect::<String>();
    let held =
        notes(&tmux.until(|screen| screen.contains("note 10") && screen.contains("note 28")));
    tree.ok("--as eve room post plan first");
    tree.ok("--as eve room post plan second");
    assert_eq!(notes(&tmux.shows("↓ 2 new")), held);
    tmux.press(&["End"]);
    tmux.until(|screen| screen.contains("second") && !screen.contains('↓'));
}

#[test]
#[ignore = "needs tmux"]
fn wide_and_hostile_text_stays_inside_its_frame_at_any_size() {
    let tree = TestTree::team();
    approved(&tree, &"登录页面と한국어".repeat(8));
    tree.write("inbox/user/a.md", "---\nfrom: eve\n---\n# Hi\n\n\x1b]2;owned\x07\x1b[2J end\n");
    tree.write("tasks/T-002.md", "---\nstatus: NONSENSE\n---\n");
    let tmux = Tmux::start(&tree, "watch");
    for (width, height) in [(80, 24), (141, 40), (33, 9), (80, 24)] {
        tmux.run(&["resize-window", "-x", &width.to_string(), "-y", &height.to_string()]);
        let framed = |row: &str| {
            row.ends_with(['│', '╮', '╯']) && unicode_width::UnicodeWidthStr::width(row) == width
        };
        tmux.until(|screen| {
            screen.contains("登录")
                && screen.lines().filter(|row| framed(row)).count() == height - 3
        });
    }
    assert!(tmux.shows("␛]2;owned␇␛[2J end").contains("warning: tasks/T-002.md"));
    assert_ne!(tmux.value("#{pane_title}"), "owned");
}

#[test]
#[ignore = "needs tmux"]
fn every_way_out_gives_the_terminal_back() {
    let signal = |signal| move |tmux: &Tmux| kill_process(tmux.pid(), signal).unwrap();
    let ways: [&dyn Fn(&Tmux); 5] = [
        &|tmux| tmux.press(&["q"]),
        &|tmux| tmux.press(&["p", "unsent", "C-c"]),
        &signal(Signal::TERM),
        &signal(Signal::INT),
        &signal(Signal::HUP),
    ];
    for leave in ways {
        let tree = TestTree::new();
        let tmux = Tmux::start(&tree, "watch");
        assert_eq!(tmux.value("#{alternate_on}"), "1");
        leave(&tmux);
        assert_eq!(tmux.shows("exit").trim(), "exit 0");
        assert_eq!(tmux.value("#{alternate_on} #{cursor_flag}"), "0 1");
        assert_eq!(tmux.file("before"), tmux.file("after"));
    }
}

#[test]
#[ignore = "needs tmux"]
fn closing_the_window_ends_the_demo_and_removes_its_tree() {
    let tree = TestTree::empty();
    let tmux = Tmux::start(&tree, "demo --watch");
    tmux.shows("DEMO");
    let trees = || fs::read_dir(tree.home()).unwrap().count();
    assert!(trees() == 1 && test_kill_process(tmux.pid()).is_ok());
    drop(tmux);
    eventually("the tree is gone", || trees() == 0);
}

#[test]
#[ignore = "needs tmux"]
fn the_human_directs_an_empty_team() {
    let tree = TestTree::team();
    let tmux = Tmux::start(&tree, "watch");
    let does = |keys: &[&str], outcome: &str| {
        tmux.press(keys);
        tmux.shows(outcome);
    };
    tmux.shows("Press n to write the first task");
    does(&["n", "Login", "Tab", "Tab", "works", "Tab", "e", "Enter"], "told eve");
    does(&["n", "Logout", "Enter"], "2 open of 2");
    does(&["3", "v", "v"], "2 marked");
    does(&["!", "0", "Enter"], "Changed 2 tasks");
    does(&["g", "e", "!", "Enter"], "Login!");
    does(&["x", "Enter"], "1 open of 2");
    does(&["o", "Enter"], "2 open of 2");
    assert_eq!(tree.column("task list", "priority"), ["P0", "P0"]);

    let id = tree.task("Key --assignee eve");
    tree.ok(&format!("--as eve task update {id} BLOCKED --note 'which key?'"));
    tmux.shows("blocked  Key: which key?");
    does(&["1", "u", "the test key", "Enter"], "Nothing waits");
    does(&["i", "Hello", "Enter"], "Sent to carl");
    does(&["R", "o", "design", "Tab", "About the API", "Enter"], "0 entries");
    does(&["Enter"], "About the API");
    does(&["M", "+", "ports", "Tab", "Use 8080", "Enter"], "2 lines");
    does(&["Down", "Enter", "e", "C-j", "or 8081", "Enter"], "Saved memory/ports.md");
    assert!(tree.read("memory/ports.md").contains("Use 8080\nor 8081"));
    does(&["f", "hello", "Enter"], "from user to carl");
    does(&["N"], "node stopped");
}

#[test]
#[ignore = "needs tmux"]
fn a_review_is_of_the_code_in_sight() {
    let tree = TestTree::team();
    let id = tree.task("Login --assignee eve");
    hand_off(&tree, &id, "let first = 1;\n");
    let tmux = Tmux::start(&tree, "watch");
    tmux.press(&["Enter"]);
    tmux.shows("1 + let first = 1;");
    hand_off(&tree, &id, "let first = 1;\nlet second = 2;\n");
    tmux.shows("A newer commit has been handed off");
    tmux.press(&["c", "Enter"]);
    tmux.shows("is not the commit");
    tmux.press(&["C-x", "q", "Enter"]);
    tmux.shows("2 + let second = 2;");
    tmux.press(&["l", "too short", "Escape"]);
    tmux.shows("l note");
    tmux.press(&["]", "l", "name it better", "Enter"]);
    tmux.shows("returned with your notes");
    let review = tree.ok(&format!("review show {id}"));
    for note in ["src/login.rs:1 too short", "src/login.rs:2 name it better"] {
        assert!(review.replace('`', "").contains(note), "{review}");
    }
}

#[test]
#[ignore = "needs tmux"]
fn work_is_landed_and_accepted_with_its_changes_in_sight() {
    let tree = team_that_lands();
    let id = approved_commit(&tree, "Login", "login");
    let pause = tree.home().join("pause");
    fs::write(&pause, "").unwrap();
    let tmux = Tmux::start(&tree, "watch");
    tmux.press(&["L", "Enter", "T"]);
    tmux.shows("checking  ");
    tmux.press(&["X"]);
    tmux.shows("interrupted");
    fs::remove_file(pause).unwrap();
    tmux.press(&["q", "L", "Enter"]);
    tmux.shows("accept   Landed: Login");
    tmux.press(&["Enter"]);
    tmux.shows("1 + the text of login");

    let later = approved_commit(&tree, "Logout", "logout");
    tree.ok(&format!("land {later}"));
    tmux.press(&["A"]);
    tmux.shows("has changed since it was shown");
    tmux.press(&["q", "A"]);
    tmux.shows("1 + the text of logout");
    tmux.press(&["A", "Enter"]);
    tmux.shows("Tasks DONE: 2");
    assert_eq!(tree.field(&format!("task show {id}"), "status"), "DONE");
    assert!(tree.project.join("logout").exists());
}

#[test]
#[ignore = "needs tmux"]
fn the_run_shows_who_is_stuck_what_overlaps_and_a_turn_as_it_goes() {
    let tree = team_that_lands();
    overlap(&tree);
    let tmux = Tmux::start(&tree, "watch");
    get_stuck(&tree);
    let _turn = start_turn(&tree);
    let shows_states = |screen: &str| {
        [("chief", "waiting"), ("rita", "limited"), ("eve", "offline")].iter().all(
            |(agent, state)| screen.lines().any(|row| row.contains(agent) && row.contains(state)),
        )
    };
    tmux.press(&["2"]);
    tmux.until(shows_states);
    tmux.press(&["T"]);
    assert!(shows_states(&tmux.shows("notes:1  carl and eve")));
    tmux.press(&["Enter"]);
    assert!(!tmux.shows("first step").contains("second step"));
    fs::write(tree.home().join("go"), "").unwrap();
    assert!(tmux.shows("The turn has finished").contains("second step"));
}

#[test]
#[ignore = "needs tmux"]
fn after_an_absence_it_opens_with_the_digest() {
    let tree = TestTree::team();
    be_away(&tree);
    tree.ok("--as eve inbox send --to user --title 'Which port' --needs-reply");
    let tmux = Tmux::open(&tree, "watch");
    assert!(tmux.shows("waits for your answer").contains("While you were away"));
    tmux.press(&["Enter", "a", "8080", "Enter"]);
    tmux.shows("Sent to eve");
    tmux.run(&["respawn-pane", "-k", PROGRAM, "watch"]);
    tmux.shows("1 Needs you");
}

#[test]
#[ignore = "needs tmux"]
fn what_was_typed_outlives_the_view() {
    let tree = TestTree::team();
    let tmux = Tmux::start(&tree, "watch");
    tmux.press(&["n", "half a task"]);
    tmux.shows("half a task");
    kill_process(tmux.pid(), Signal::KILL).unwrap();
    tmux.run(&["respawn-pane", "-k", PROGRAM, "watch"]);
    tmux.until(|screen| screen.contains("1 Needs you") && !screen.contains("half a task"));
    tmux.press(&["n"]);
    tmux.shows("half a task");
}
