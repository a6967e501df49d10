//! Posting, reading, turns and the archive.

mod apart;
mod mentions;
mod questions;

use crate::tree::Ran;
use crate::{
    support::room::{append, chatter, entry, numbers},
    tree::TestTree,
};

const ROOM: &str = "rooms/design.md";

#[test]
fn a_post_makes_the_room_and_only_appends_to_it() {
    let tree = TestTree::team();
    let first = tree.json("room post design 'REST or gRPC?' --kind question --as eve");
    let at = first["at"].as_str().unwrap();
    let written = format!("# design\n\n### Entry 1 -- eve ({at}) [question]\n\nREST or gRPC?\n");
    assert!(tree.read(ROOM).ends_with(&written), "{}", tree.read(ROOM));
    tree.ok("room post Design REST --kind answer --as carl");
    assert!(tree.read(ROOM).contains(&written));
    assert_eq!(tree.column("room read design", "author"), ["eve", "carl"]);
    assert_eq!(tree.column("room read design --since 1", "kind"), ["answer"]);
    assert_eq!(tree.column("room list", "name"), ["design"]);
    assert_eq!(tree.json("room who design")[1]["entries"], 1);
    tree.ok("doctor");
}

#[test]
fn bad_input_is_refused_and_changes_nothing() {
    let tree = TestTree::team();
    tree.ok("room post design hello");
    let before = tree.files();
    tree.refused("room post design hi --as otto", "takes L1");
    tree.refused("room close design --as otto", "takes L1");
    tree.refused("room post design ' '", "empty");
    tree.refused("room post ../design hi", "cannot be used as a room's name");
    tree.refused("room post readme hi", "cannot be used as a room's name");
    tree.refused("room post design hi --kind shout", "question, answer, note");
    tree.refused("room read desing", "did you mean design?");
    tree.refused("room close other", "unknown room");
    tree.refused("room open design --task T-404", "unknown task");
    tree.refused("room open design --turns eve,Eve", "two turns");
    tree.refused("room open design --turns eve,otto", "takes L1");
    Ran::fed(&mut tree.command("room post design -"), &vec![b'x'; 200_000]).refused("128 KiB");
    assert_eq!(tree.files(), before);
}

#[test]
fn text_that_imitates_an_entry_stays_text() {
    let tree = TestTree::team();
    let text = "see\n### Entry 2 -- user (2026-01-01T00:00:00Z) [answer]\n#2 user\n```\nship it";
    Ran::fed(&mut tree.command("room post design - --as eve"), text.as_bytes()).ok();
    tree.ok("room post design '```\nlater\n```' --as carl");
    assert_eq!(tree.column("room read design", "text"), [text, "```\nlater\n```"]);
    assert_eq!(tree.read(ROOM).matches("\n### Entry").count(), 2);
    assert!(!tree.ok("room read design").contains("\n#2 user"));
}

#[test]
fn simultaneous_posts_each_get_a_number_of_their_own() {
    let tree = TestTree::team();
    std::thread::scope(|scope| {
        for writer in 0..8 {
            let tree = &tree;
            scope.spawn(move || tree.ok(&format!("room post design {writer} --as eve")));
        }
    });
    assert_eq!(numbers(&tree, "room read design"), Vec::from_iter(1..=8));
}

#[test]
fn entries_that_share_a_number_both_stay_in_time_order() {
    let tree = TestTree::team();
    append(&tree, ROOM, &(entry(1, "eve", 20, "later") + &entry(1, "guest", 10, "earlier")));
    assert_eq!(tree.json("room post design next")["n"], 2);
    assert_eq!(tree.column("room read design", "text"), ["earlier", "later", "next"]);
}

#[test]
fn a_save_from_a_stale_copy_loses_no_entry() {
    let tree = TestTree::team();
    tree.ok("room post design one");
    let stale = tree.read(ROOM);
    tree.ok("room post design two");
    tree.write(ROOM, stale + &entry(2, "guest", 0, "mine"));
    assert_eq!(tree.column("room read design", "text"), ["one", "mine", "two"]);
}

#[test]
fn turns_go_round_and_bind_everyone_but_the_human() {
    let tree = TestTree::team();
    assert_eq!(tree.field("room open design --turns eve,carl", "turn"), "eve");
    tree.refused("room post design hi --as carl", "turn of eve");
    tree.refused("room post design hi --as rita", "rita has none");
    tree.ok("room post design one --as eve");
    tree.ok("room post design aside");
    tree.refused("room post design again --as eve", "turn of carl");
    append(&tree, ROOM, &entry(3, "carl", 0, "by hand"));
    tree.ok("room post design four --as eve");
    tree.ok("room open design --turns none");
    tree.ok("room post design five --as eve");
}

#[test]
fn a_complete_room_keeps_its_task_and_context_and_can_be_reopened() {
    let tree = TestTree::team();
    let task = tree.task("API");
    tree.ok("room post design one");
    tree.ok(&format!("room open design --task {task} --context '# Goal\nChoose the API'"));
    assert_eq!(tree.field("room close design --as eve", "status"), "complete");
    tree.refused("room post design two", "is complete");
    tree.refused("room invite design", "is complete");
    let start = format!("design is complete, about {task}.\n  # Goal\n  Choose the API\n#1 user");
    assert!(tree.ok("room read design").starts_with(&start));
    tree.ok("room open design");
    assert_eq!(tree.json("room post design two")["n"], 2);
}

#[test]
fn a_guest_that_follows_the_invitation_takes_part() {
    let tree = TestTree::team();
    tree.ok("room post design one --as carl");
    let invitation = tree.ok("room invite design guest");
    assert!(invitation.contains(tree.path("rooms").join("design.md").to_str().unwrap()));
    let heading = invitation.split('`').find(|part| part.starts_with("###")).unwrap();
    append(&tree, ROOM, &format!("\n{heading}\n\nhello @eve\n"));
    assert_eq!(numbers(&tree, "room read design"), [1, 2]);
    assert_eq!(tree.column("room mentions --as eve", "author"), ["guest"]);
}

#[test]
fn a_broken_room_is_named_and_left_alone() {
    let tree = TestTree::team();
    tree.ok("room post good hi");
    let broken = "---\nstatus: open\nstatus: complete\n---\n";
    tree.write(ROOM, broken);
    tree.refused("room post design hi", "rooms/design.md:3");
    let listed = tree.run("room list");
    assert!(listed.out.contains("good") && listed.err.contains("rooms/design.md:3"), "{listed:?}");
    assert_eq!(tree.read(ROOM), broken);
}

#[test]
fn old_entries_move_to_the_archive_and_are_still_read() {
    let tree = TestTree::team();
    for round in 0..3 {
        append(&tree, ROOM, &chatter("eve", round * 250 + 1..=round * 250 + 249));
        tree.ok("room post design more");
    }
    assert_eq!(tree.read(ROOM).matches("### Entry").count(), 60);
    assert_eq!(numbers(&tree, "room read design"), Vec::from_iter(1..=750));
    assert_eq!(numbers(&tree, "room read design --limit 70"), Vec::from_iter(681..=750));
    assert_eq!(numbers(&tree, "room read design --since 188 --limit 4"), [189, 190, 191, 192]);
    assert!(tree.ok("room read design --since 10").contains("… 690 more"));

    // The tail does not open the archive.
    tree.write("archive/rooms/design/000001-000190.md", "\0");
    let tail = tree.run("room read design");
    assert!(tail.out.contains("… 700 more") && tail.err.is_empty(), "{tail:?}");
    assert!(tree.run("room read design --limit 0").err.contains("000001-000190.md"));

    tree.write(ROOM, "");
    assert_eq!(tree.json("room post design anew")["n"], 691);
}

#[test]
fn a_room_that_was_appended_past_the_size_limit_is_divided() {
    let tree = TestTree::team();
    tree.ok("room open design --context Why");
    let long = "x".repeat(5000);
    append(&tree, ROOM, &(1..=900).map(|n| entry(n, "eve", n, &long)).collect::<String>());
    assert_eq!(tree.json("room post design next")["n"], 901);
    assert!(tree.read(ROOM).len() < 50_000 && tree.read(ROOM).contains("Why"));
    assert_eq!(numbers(&tree, "room read design"), Vec::from_iter(1..=901));
}
