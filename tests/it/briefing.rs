//! The handshake's briefing.

use crate::tree::TestTree;

#[test]
fn a_briefing_names_the_agent_state_mail_tasks_reviews_and_tree() {
    let tree = TestTree::team();
    tree.ok("shard set focus 'Ship login'");
    tree.task("Mine --assignee rita");
    tree.write("tasks/T-9.md", "---\ntitle: Theirs\nstatus: REVIEW\nassignee: eve\n---\n");
    tree.ok("inbox send --as eve --to rita --title Fire --priority P0");
    let briefing = tree.ok("handshake rita");
    let root = tree.project.join(".shared");
    let places = [
        "You are rita, L3",
        root.to_str().unwrap(),
        "Fire",
        "ASSIGNED: Mine",
        "Theirs",
        "Ship login",
    ]
    .map(|words| briefing.find(words));
    assert!(places.is_sorted() && places[0].is_some(), "{briefing}");
}

#[test]
fn a_briefing_of_a_crowded_tree_fits_and_says_how_to_see_the_rest() {
    let tree = TestTree::team();
    let long = "很长的标题\u{1b}".repeat(60);
    for n in 0..300 {
        let status = if n % 2 == 0 { "ASSIGNED\nassignee: rita" } else { "REVIEW\nassignee: eve" };
        tree.write(&format!("tasks/T-{n}.md"), format!("---\nstatus: {status}\n---\n# {long}\n"));
        tree.write(
            &format!("inbox/rita/{n}.md"),
            format!("---\nfrom: eve\npriority: P{}\n---\n# {long}\n", 1 + n % 3),
        );
    }
    tree.write("inbox/rita/z.md", "---\nfrom: eve\npriority: P0\n---\n# Fire\n");
    tree.ok("shard set focus 'Ship login'");
    let briefing = tree.ok("handshake rita");
    assert!(briefing.len() <= 2250, "{}", briefing.len());
    for words in [
        "Fire",
        "Ship login",
        "more: collab inbox check rita",
        "more: collab task list --assignee rita",
    ] {
        assert!(briefing.contains(words), "{words} in {briefing}");
    }
}

#[test]
fn a_project_with_no_name_is_called_after_its_folder() {
    let tree = TestTree::team();
    tree.edit("MANIFEST.md", "project: project", "project: ''");
    assert!(tree.ok("handshake eve").contains("Executor, on project."));
}

#[test]
fn a_mention_is_in_the_briefing_or_the_humans_status_until_it_is_read() {
    let tree = TestTree::team();
    tree.ok("room post design '@eve @user which port?' --as carl");
    for (line, words, reader) in
        [("handshake eve", "which port?", "eve"), ("status", "Mentions of you: 1", "user")]
    {
        assert!(tree.ok(line).contains(words) && tree.ok(line).contains(words), "{line}");
        tree.ok(&format!("room mentions --as {reader}"));
        assert!(!tree.ok(line).contains(words), "{line}");
    }
}
