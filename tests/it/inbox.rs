//! Inboxes.

use std::{
    io::{BufRead, BufReader},
    process::Stdio,
};

use crate::tree::{Ran, TestTree};

#[test]
fn mail_is_listed_by_urgency_and_only_reading_marks_it() {
    let tree = TestTree::team();
    for (title, priority) in [("late", "P3"), ("first", "P1"), ("second", "P1"), ("now", "P0")] {
        tree.ok(&format!("inbox send --from carl --to otto --title {title} --priority {priority}"));
    }
    tree.ok("handshake otto");
    assert_eq!(tree.run("heartbeat otto --once").code, 2);
    assert_eq!(tree.column("inbox check otto", "title"), ["now", "first", "second", "late"]);
    let ids = tree.column("inbox check --as otto", "id");
    assert_eq!(tree.field(&format!("inbox read otto {}", ids[0]), "status"), "read");
    for id in &ids[1..3] {
        tree.ok(&format!("inbox done {id} --as otto"));
    }
    assert_eq!(tree.field(&format!("inbox read otto {}", ids[1]), "status"), "done");
    assert_eq!(tree.column("inbox check otto --all", "status"), ["read", "done", "done", "unread"]);
    assert_eq!(tree.run("heartbeat otto --once").code, 0);
    tree.refused(&format!("inbox read otto {} --as carl", ids[3]), "nobody acts for another");
}

#[test]
fn a_question_is_pending_until_a_reply_joins_its_thread() {
    let tree = TestTree::team();
    let question = tree.field(
        "inbox send --as eve --to user --title 'Which one?' --type question --needs-reply",
        "id",
    );
    tree.ok(&format!("inbox read user {question}"));
    assert_eq!(tree.column("inbox pending", "id"), [question.as_str()]);
    assert!(tree.ok("status").contains("Which one?"));
    let answer = tree.field(&format!("inbox reply {question} 'The first'"), "id");
    let thanks = tree.json(&format!("inbox reply {answer} Thanks --as eve"));
    assert_eq!(
        (&thanks["thread"], &thanks["reply_to"]),
        (&question.as_str().into(), &answer.as_str().into())
    );
    assert_eq!(tree.column(&format!("inbox thread {answer}"), "from"), ["eve", "user", "eve"]);
    assert!(tree.column("inbox pending", "id").is_empty());
}

#[test]
fn a_misspelled_name_is_an_error_and_not_an_empty_inbox() {
    let tree = TestTree::team();
    tree.refused("inbox send --to cheif --title Hi", "did you mean chief?");
    tree.refused("inbox check rit", "did you mean rita?");
    assert!(!tree.path("inbox/cheif").exists());
}

#[test]
fn a_body_from_stdin_may_be_in_any_usual_encoding_and_start_like_frontmatter() {
    let tree = TestTree::team();
    let text = "---\r\nstatus: done\r\n---\r\ncafé\r\n";
    let utf16: Vec<u8> =
        format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for input in [text.as_bytes(), format!("\u{feff}{text}").as_bytes(), &utf16] {
        let sent =
            Ran::fed(&mut tree.command("inbox send --to eve --title T --body - --json"), input)
                .json();
        assert_eq!(
            (&sent["body"], &sent["status"]),
            (&"# T\n\n---\nstatus: done\n---\ncafé\n".into(), &"unread".into())
        );
    }
}

#[test]
fn heartbeat_streams_waiting_mail_and_then_mail_written_as_a_file() {
    let tree = TestTree::team();
    tree.ok("inbox send --to eve --title Waiting");
    let mut heartbeat =
        tree.command("heartbeat eve --interval 20").stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(heartbeat.stdout.take().unwrap()).lines();
    let first = lines.next().unwrap().unwrap();
    tree.write("inbox/eve/.new", "---\nfrom: carl\n---\n# Direct\n");
    std::fs::rename(tree.path("inbox/eve/.new"), tree.path("inbox/eve/new.md")).unwrap();
    let second = lines.next().unwrap().unwrap();
    heartbeat.kill().unwrap();
    heartbeat.wait().unwrap();
    assert!(
        first.starts_with(r#"[COLLAB_HEARTBEAT] {"type":"new_message","agentId":"eve""#),
        "{first}"
    );
    assert!(first.contains("Waiting") && second.contains(r#""title":"Direct""#), "{second}");
}

#[test]
fn a_reply_to_collab_itself_says_how_to_close_the_message() {
    let tree = TestTree::team();
    tree.write("inbox/eve/notice.md", "---\nfrom: system\n---\n\n# Look\n");
    tree.refused("inbox reply notice Thanks --as eve", "collab inbox done notice");
}
