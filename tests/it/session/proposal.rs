//! The whole team starts afresh by agreement.

use super::refresh::{begin_turn, end_turn, opencode};
use crate::node::machine::{Machine, converge};
use crate::support::{session::Session, team::minutes_from_now};
use crate::tree::{TestTree, eventually};

fn times_told(tree: &TestTree, agent: &str) -> usize {
    let titles = tree.column(&format!("inbox check {agent} --all"), "title");
    titles.iter().filter(|title| title.contains("was carried")).count()
}

fn vote(tree: &TestTree, side: &str, id: &str, agent: &str) -> String {
    tree.field(&format!("new --{side} {id} --as {agent}"), "status")
}

#[test]
fn when_all_agree_an_agent_with_a_route_is_restarted_and_the_others_are_told() {
    let tree = TestTree::team();
    let session = opencode(&tree);
    Session::of(&tree, "rita").end("other");
    let id = tree.field("new --all --reason 'New design' --as eve", "id");
    tree.prints("next --as carl", &["New design", &format!("--agree {id}")]);
    begin_turn(&session);
    tree.refuses_all(&[
        ("new --all", "still open"),
        (&format!("new --agree {id}"), "only agents vote"),
        (&format!("new --agree {id} --as rita"), "was not asked"),
        (&format!("new --decline {id} --as eve"), "voted the other way"),
        ("new --agree N-0000 --as eve", "N-0000"),
    ]);
    for agent in ["chief", "carl", "carl"] {
        assert_eq!(vote(&tree, "agree", &id, agent), "open");
    }
    assert_eq!(vote(&tree, "agree", &id, "opencode-01"), "carried");
    assert_eq!(end_turn(&session).json()["refresh"], "new");
    let told = ["eve", "carl", "opencode-01", "rita"].map(|agent| times_told(&tree, agent));
    assert_eq!(told, [1, 1, 0, 0]);
    tree.ok("doctor");
}

#[test]
fn one_refusal_ends_it_unless_most_are_enough() {
    let tree = TestTree::team();
    let id = tree.field("new --all --as eve", "id");
    assert_eq!(vote(&tree, "decline", &id, "carl"), "declined");
    tree.refused(&format!("new --agree {id} --as rita"), "takes no more votes");
    tree.prints("inbox check eve", &["was declined"]);
    assert_eq!(times_told(&tree, "eve"), 0);

    tree.refused("config new_quorum some", "all or most");
    tree.ok("config new_quorum most");
    let id = tree.field("new --all --as eve", "id");
    assert_eq!(vote(&tree, "decline", &id, "carl"), "open");
    assert_eq!(vote(&tree, "agree", &id, "rita"), "open");
    assert_eq!(vote(&tree, "agree", &id, "chief"), "carried");
    assert_eq!(times_told(&tree, "carl"), 1);
}

#[test]
fn a_proposal_that_has_expired_or_was_withdrawn_makes_way_for_another() {
    let tree = TestTree::team();
    tree.refused("new --all --expires 9d", "at most 24 hours");
    let first = tree.json("new --all --expires 1h");
    let [id, path, end] = ["id", "path", "expires_at"].map(|key| first[key].as_str().unwrap());
    tree.write(path, tree.read(path).replace(end, &minutes_from_now(-1)));
    tree.refused(&format!("new --agree {id} --as eve"), "expired");

    let second = tree.field("new --all", "id");
    assert_eq!(tree.field(&format!("new --decline {second}"), "status"), "declined");
    tree.ok("new --all");
    assert_eq!(tree.column("new --list", "status"), ["open", "declined", "expired"]);
}

#[test]
fn votes_cast_on_machines_that_are_apart_carry_it_when_they_meet() {
    let mut founder = Machine::founder();
    founder.run("badge issue ann --role L1");
    let joiner = founder.admit("laptop");
    founder.flush_to(&joiner);
    let session = opencode(&joiner.tree);
    joiner.flush_to(&founder);
    let id = founder.tree.field("new --all --as chief", "id");
    founder.flush_to(&joiner);
    begin_turn(&session);

    let port = founder.status()["port"].clone();
    founder.kill();
    assert_eq!(vote(&founder.tree, "agree", &id, "ann"), "open");
    assert_eq!(vote(&joiner.tree, "agree", &id, "opencode-01"), "open");
    founder.start_with(&format!("{} --port {port}", crate::node::PRIVATE));
    eventually("the others are told", || times_told(&joiner.tree, "ann") > 0);
    converge(&[&founder, &joiner]);
    assert_eq!(end_turn(&session).json()["refresh"], "new");
    assert_eq!(["ann", "opencode-01"].map(|agent| times_told(&founder.tree, agent)), [1, 0]);
    assert!(founder.conflicts().iter().all(|record| !record.contains(&id)));
}
