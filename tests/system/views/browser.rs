//! The dashboard in headless Chromium. `browser.cjs` does the clicking, and asserts what is shown.

use std::{
    env,
    path::{Path, PathBuf},
    process::Command,
};

use super::running::{
    Running, approved, approved_commit, be_away, collide, get_stuck, hand_off, overlap, start_turn,
    team_that_lands,
};
use crate::tree::{PROGRAM, Ran, TestTree};

/// No title or text may become any of this.
const TITLE: &str = "<img src=x onerror=alert(1)><script>alert(2)</script> 登录";
const BODY: &str = "<script>alert(3)</script>\n\n<iframe src=//a.invalid></iframe>\n\n\
    **bold** <svg onload=alert(4)> [link](javascript:alert(5)) <javascript:alert(6)> \
    ![image](http://a.invalid/i.png) <style>body{display:none}</style>";

fn drive(tree: &TestTree, scene: &str) {
    let default = || env::home_dir().unwrap().join(".cache/collab-test-tools");
    let tools = env::var_os("COLLAB_TEST_TOOLS").map_or_else(default, PathBuf::from);
    play(scene, &tools, |program| tree.program(program));
}

/// Starts a dashboard and plays `scene` on it. `command` gives a program that runs in the project.
pub fn play(scene: &str, tools: &Path, command: impl Fn(&str) -> Command) {
    let dashboard = Running::start(command(PROGRAM).arg("dashboard"));
    let mut node = command("node");
    node.env("NODE_PATH", tools.join("views/node_modules"));
    node.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/system/views/browser.cjs"));
    let ran = Ran::of(node.args([
        scene,
        &dashboard.line("http://"),
        PROGRAM,
        &dashboard.child.id().to_string(),
    ]));
    assert!(ran.code == 0, "{}", ran.err);
}

#[test]
#[ignore = "needs Chromium"]
fn hostile_text_is_inert_on_every_page() {
    let tree = TestTree::team();
    let [title, body] = [TITLE, BODY].map(|text| shlex::try_quote(text).unwrap());
    tree.ok(&format!("batch start {title}"));
    let first = approved(&tree, TITLE);
    let id = tree.task(&format!("{title} --description {body} --depends-on {first}"));
    for line in [
        format!("task comment {id} {body}"),
        format!("--as eve working {title}"),
        format!("--as eve room post plan {body}"),
        format!("--as eve inbox send --to user --title {title} --body {body} --needs-reply"),
        format!("memory add notes {body}"),
    ] {
        tree.ok(&line);
    }
    collide(&tree, TITLE, &format!("{TITLE} too"));
    tree.write("tasks/T-001.md", "---\nstatus: <img src=x onerror=alert(7)>\n---\n");
    drive(&tree, "hostile");
}

#[test]
#[ignore = "needs Chromium"]
fn the_human_settles_everything_by_keyboard() {
    let tree = TestTree::team();
    let [good, bad] = ["Good", "Bad"].map(|title| approved(&tree, title));
    tree.ok("--as eve inbox send --to user --title Which --needs-reply");
    collide(&tree, "use tabs", "use spaces");
    drive(&tree, "keyboard");
    assert_eq!(tree.field(&format!("task show {good}"), "status"), "DONE");
    assert!(tree.ok(&format!("task show {bad}")).contains("REVIEW → REWORK: too slow"));
    assert!(tree.ok("inbox check eve").contains("Re: Which"));
    assert!(tree.read("SHARD.md").contains("use both"));
    assert_eq!(tree.column("room read general", "text"), ["@chief 你好"]);
}

#[test]
#[ignore = "needs Chromium"]
fn the_page_follows_the_files_and_holds_still_when_scrolled() {
    let tree = TestTree::team();
    (0..40).for_each(|n| tree.write(&format!("inbox/carl/{n}.md"), "---\nfrom: eve\n---\n# Hi\n"));
    drive(&tree, "live");
}

#[test]
#[ignore = "needs Chromium"]
fn the_page_suits_a_narrow_window_and_both_themes() {
    let tree = TestTree::team();
    let first = approved(&tree, &"W".repeat(150));
    tree.task(&format!("Next --depends-on {first}"));
    collide(&tree, "use tabs", "use spaces");
    drive(&tree, "looks");
}

#[test]
#[ignore = "needs Chromium"]
fn the_human_directs_an_empty_team_from_a_phone() {
    let tree = TestTree::team();
    drive(&tree, "direct");
    assert_eq!(tree.column("task list --assignee carl", "priority"), ["P0", "P0"]);
    assert!(tree.ok("task list").contains("Sign out"));
    assert!(tree.ok("inbox check carl").contains("Hello"));
    assert!(tree.ok("--as rita room mentions").contains("Stop at five"));
    assert!(tree.read("SHARD.md").contains("Ship it"));
    assert!(tree.read("memory/ports.md").contains("Use 8080"));
}

#[test]
#[ignore = "needs Chromium"]
fn a_review_is_of_the_code_in_sight() {
    let tree = TestTree::team();
    let id = tree.task("Login --assignee eve");
    hand_off(&tree, &id, "let first = 1;\n");
    drive(&tree, "review");
    assert_eq!(tree.field(&format!("task show {id}"), "status"), "REWORK");
    let finding = &tree.json(&format!("review show {id}"))["blocking"][0];
    assert!(finding.to_string().contains("name it better") && finding["line"] == 2, "{finding}");
}

#[test]
#[ignore = "needs Chromium"]
fn typed_text_outlives_a_restart_and_the_page_says_when_it_is_cut_off() {
    drive(&TestTree::team(), "drafts");
}

#[test]
#[ignore = "needs Chromium"]
fn the_reader_keeps_their_place_and_reaches_the_start_of_a_room() {
    let tree = TestTree::team();
    for n in 0..40 {
        let before = if n == 0 { String::new() } else { format!("T-{:03}", n - 1) };
        tree.write(
            &format!("tasks/T-{n:03}.md"),
            format!("---\ndepends_on: [{before}]\n---\n# Step {n}\n"),
        );
    }
    let entry = |n| format!("### Entry {n} -- eve (2026-01-01T00:00:00Z) [note]\n\nentry {n}.\n\n");
    tree.write("rooms/plan.md", (1..=400).map(entry).collect::<String>());
    drive(&tree, "places");
}

#[test]
#[ignore = "needs Chromium"]
fn work_is_landed_and_accepted_by_keyboard_on_a_phone() {
    let tree = team_that_lands();
    let ids = [("Bad", "broken"), ("Login", "login"), ("Logout", "logout")]
        .map(|(title, file)| approved_commit(&tree, title, file));
    drive(&tree, "accept");
    let statuses = ids.map(|id| tree.field(&format!("task show {id}"), "status"));
    assert_eq!(statuses, ["REWORK", "DONE", "DONE"]);
    assert!(tree.project.join("logout").exists());
}

#[test]
#[ignore = "needs Chromium"]
fn the_run_shows_who_is_stuck_what_overlaps_and_a_turn_as_it_goes() {
    let tree = team_that_lands();
    overlap(&tree);
    get_stuck(&tree);
    let _turn = start_turn(&tree);
    drive(&tree, "run");
}

#[test]
#[ignore = "needs Chromium"]
fn after_an_absence_the_page_opens_with_the_digest() {
    let tree = TestTree::team();
    be_away(&tree);
    tree.ok("--as eve inbox send --to user --title 'Which port' --needs-reply");
    tree.ok("--as carl memory add decisions 'Prices are in cents'");
    drive(&tree, "digest");
}
