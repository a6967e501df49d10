//! Questions for the human, and threads.

use crate::tree::TestTree;

#[test]
fn a_question_for_the_human_waits_until_it_is_answered() {
    for flag in ["--needs-reply", "--type question"] {
        let tree = TestTree::team();
        let id =
            tree.field(&format!("inbox send --to user --title 'Which?' {flag} --as eve"), "id");
        tree.ok(&format!("inbox done user {id}"));
        assert_eq!(tree.column("inbox pending", "id"), [id.as_str()]);
        assert_eq!(tree.json("status")["needs_you"][0]["id"], id.as_str());
        tree.ok(&format!("inbox reply {id} Postgres"));
        assert!(tree.column("inbox pending", "id").is_empty());
        assert!(!tree.ok("status").contains("Which?"));
    }
}

#[test]
fn a_question_written_directly_waits_unless_it_says_otherwise() {
    let tree = TestTree::team();
    tree.write("inbox/user/a.md", "---\nfrom: eve\ntype: question\n---\n# Which?\n");
    tree.write("inbox/user/b.md", "---\nfrom: eve\ntype: question\nrequires_response: no\n---\n");
    assert_eq!(tree.column("inbox pending", "id"), ["a"]);
}

#[test]
fn asking_for_a_broken_message_names_the_fault() {
    let tree = TestTree::team();
    for (content, line) in [("", 1), ("---\nfrom: eve\nfrom: carl\n---\n", 3)] {
        tree.write("inbox/eve/5f4634fc-Hello.md", content);
        for id in ["MSG-5f4634fc", "MSG-5f46", "5f4634fc"] {
            let fault = format!("error: inbox/eve/5f4634fc-Hello.md:{line}");
            tree.refused(&format!("inbox thread {id}"), &fault);
            tree.refused(&format!("inbox read eve {id}"), &fault);
        }
    }
}
