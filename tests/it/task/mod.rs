//! The task state machine, and who hears of each step.

mod take;

use crate::tree::TestTree;

fn in_review(tree: &TestTree, assignee: &str, extra: &str) -> String {
    let id = tree.task(&format!("Login --assignee {assignee} {extra}"));
    tree.ok(&format!("task update {id} IN_PROGRESS --as {assignee}"));
    tree.ok(&format!("task update {id} REVIEW --as {assignee}"));
    id
}

fn has_mail(tree: &TestTree, agent: &str, start: &str) -> bool {
    tree.column(&format!("inbox check {agent} --all"), "title")
        .iter()
        .any(|title| title.starts_with(start))
}

#[test]
fn a_task_goes_from_draft_through_rework_to_done_with_mail_at_each_step() {
    let tree = TestTree::team();
    let id = tree.task("'Add login' --as chief");
    assert_eq!(tree.field(&format!("task show {id}"), "status"), "DRAFT");
    for (line, status, reader, word) in [
        ("assign ID eve --as chief", "ASSIGNED", "eve", "Assigned"),
        ("update ID IN_PROGRESS --as eve", "IN_PROGRESS", "eve", "Assigned"),
        ("update ID REVIEW --as eve", "REVIEW", "chief", "Review"),
        ("update ID REWORK --as carl --note 'no tests'", "REWORK", "eve", "Rework"),
        ("update ID IN_PROGRESS --as eve", "IN_PROGRESS", "eve", "Rework"),
        ("update ID REVIEW --as eve", "REVIEW", "chief", "Review"),
        ("update ID DONE --as chief", "REVIEW", "user", "Confirm"),
        ("update ID DONE", "DONE", "eve", "Done"),
    ] {
        assert_eq!(
            tree.field(&format!("task {}", line.replace("ID", &id)), "status"),
            status,
            "{line}"
        );
        assert!(has_mail(&tree, reader, word), "{line}");
    }
    assert!(
        tree.field(&format!("task show {id}"), "body")
            .contains("| carl | REVIEW → REWORK: no tests |")
    );
    tree.refused(&format!("task update {id} REWORK"), "it is closed");
    assert_eq!(tree.ok("doctor"), "Nothing is amiss.\n");
}

#[test]
fn not_even_the_human_skips_review() {
    let tree = TestTree::team();
    let id = tree.task("Login --assignee eve");
    tree.ok(&format!("task update {id} IN_PROGRESS"));
    assert_eq!(
        tree.refused(&format!("task update {id} DONE"), ""),
        format!(
            "error: {id} cannot go from IN_PROGRESS to DONE: every task passes REVIEW\n hint: collab task update {id} REVIEW\n"
        )
    );
}

#[test]
fn nobody_reviews_their_own_task_even_by_handing_it_on() {
    let tree = TestTree::team();
    let id = in_review(&tree, "chief", "");
    tree.refused(&format!("task update {id} DONE --as chief"), "its own task");
    tree.refused(&format!("task update {id} REWORK --as chief"), "its own task");
    tree.refused(&format!("task assign {id} eve --as chief"), "cannot change hands");
    tree.refused(&format!("task edit {id} --reviewer rita --as chief"), "only the human");
    tree.refused(&format!("task update {id} DONE --as carl"), "takes L3");
    tree.refused(&format!("task update {id} REWORK --as eve"), "takes L2");
    tree.ok(&format!("task update {id} REWORK --as carl"));
}

#[test]
fn rework_clears_approvals() {
    let tree = TestTree::team();
    let id = in_review(&tree, "eve", "");
    assert!(
        tree.ok(&format!("task update {id} DONE --as rita")).contains("until the human confirms")
    );
    assert_eq!(tree.json(&format!("task show {id}"))["approvals"], serde_json::json!(["rita"]));
    assert_eq!(tree.json("status")["needs_you"][0]["kind"], "confirm");
    assert_eq!(tree.json(&format!("task update {id} REWORK"))["approvals"], serde_json::json!([]));
}

#[test]
fn an_agent_closes_a_task_when_the_human_is_not_its_reviewer_or_the_gate_is_off() {
    let tree = TestTree::team();
    let named = in_review(&tree, "eve", "--reviewer rita");
    assert!(has_mail(&tree, "rita", "Review"));
    assert_eq!(tree.field(&format!("task update {named} DONE --as rita"), "status"), "DONE");
    let plain = in_review(&tree, "eve", "");
    tree.edit("MANIFEST.md", "human_gate: true", "human_gate: off");
    assert_eq!(tree.field(&format!("task update {plain} DONE --as rita"), "status"), "DONE");
}

#[test]
fn only_the_assignee_moves_work_forward_and_only_an_l3_hands_it_out() {
    let tree = TestTree::team();
    let id = tree.task("Login --assignee eve");
    tree.refused(&format!("task update {id} IN_PROGRESS --as chief"), "only the assignee");
    tree.refused(&format!("task assign {id} carl --as carl"), "takes L3");
    tree.refused(&format!("task cancel {id} --as eve"), "takes L3");
    tree.refused("task create Other --assignee carl --as eve", "takes L3");
    tree.refused("task create Other --assignee otto", "otto is L0");
    tree.task("Mine --assignee eve --as eve");
    tree.ok(&format!("task assign {id} carl --as rita"));
    assert!(has_mail(&tree, "eve", "Reassigned") && has_mail(&tree, "carl", "Assigned"));
    assert_eq!(tree.field(&format!("task cancel {id} --as rita"), "status"), "CANCELLED");
}

#[test]
fn a_blocked_task_is_reported_to_whoever_asked_for_it() {
    let tree = TestTree::team();
    let id = tree.task("Login --assignee eve --as rita");
    tree.ok(&format!("task update {id} blocked --as eve --note 'no key'"));
    assert!(has_mail(&tree, "rita", "Blocked"));
    tree.ok(&format!("task update {id} 'in progress' --as eve"));
}

#[test]
fn dependencies_hold_tasks_back_and_never_form_a_cycle() {
    let tree = TestTree::team();
    let first = tree.task("First --assignee carl");
    let second = tree.task(&format!("Second --assignee eve --depends-on {}", &first[..8]));
    let third = tree.task(&format!("Third --depends-on {first},{second}"));
    tree.refused(&format!("task edit {first} --depends-on {first}"), &format!("{first} → {first}"));
    tree.refused(
        &format!("task edit {second} --depends-on {third}"),
        &format!("{second} → {third} → {second}"),
    );
    tree.refused("task create Fourth --depends-on T-nothing", "unknown task");
    assert_eq!(tree.column("task list --ready", "id"), [first.as_str()]);
    for status in ["IN_PROGRESS", "REVIEW", "DONE"] {
        tree.ok(&format!("task update {first} {status}"));
    }
    assert_eq!(tree.column("task list --ready", "id"), [second]);
    assert!(has_mail(&tree, "eve", "Unblocked"));
}

#[test]
fn details_and_acceptance_criteria_can_be_edited() {
    let tree = TestTree::team();
    let id = tree.task(
        "Login --assignee eve --acceptance 'one|two' --deadline 2001-02-03 --description Old",
    );
    assert!(tree.ok("task list").contains("(overdue)"));
    let edit = "--title 'Sign in' --description New --acceptance three --check 1,3 --deadline none --priority p0";
    let task = tree.json(&format!("task edit {id} {edit} --as eve"));
    let expected = format!(
        "# {id}: Sign in\n\nNew\n\n## Acceptance criteria\n\n- [x] one\n- [ ] two\n- [x] three\n\n## Progress log\n"
    );
    assert!(task["body"].as_str().unwrap().starts_with(&expected), "{task}");
    assert_eq!((&task["priority"], &task["deadline"]), (&"P0".into(), &serde_json::Value::Null));
    tree.refused(&format!("task edit {id} --check 4"), "no number 4");
    tree.refused(&format!("task edit {id} --deadline someday"), "someday");
    tree.refused(&format!("task edit {id} --title Mine --as carl"), "takes L3");
}

#[test]
fn text_full_of_syntax_stays_text() {
    let tree = TestTree::team();
    for title in [
        "a: b #c",
        "- [x] *y* | z",
        "---",
        "'q' \"d\" \\n",
        "{a: [1]} &x !!y",
        "null",
        "1.10",
        "ends in #",
        "修复 ログイン 로그인 🚀",
        "$1 `x` <b>",
    ] {
        let quoted = shlex::try_quote(title).unwrap();
        let id = tree.task(&quoted);
        assert_eq!(tree.field(&format!("task show {id}"), "title"), title);
        let message = tree.field(&format!("inbox send --to eve --title {quoted}"), "id");
        assert_eq!(tree.field(&format!("inbox read eve {message}"), "title"), title);
    }
    let id = tree.task("Fence --description '## Progress log\n```\nopen'");
    let body = tree.field(&format!("task comment {id} 'a | b\nc'"), "body");
    assert!(body.lines().rev().nth(1).unwrap().starts_with("| 20"), "{body}");
    assert_eq!(tree.ok("doctor"), "Nothing is amiss.\n");
}

#[test]
fn a_prefix_must_be_unique_and_a_slip_gets_a_suggestion() {
    let tree = TestTree::new();
    tree.write("tasks/T-001-a.md", "---\nid: T-001\nstatus: DRAFT\n---\n");
    tree.write("tasks/T-002-b.md", "---\nid: T-002\nstatus: DRAFT\n---\n");
    tree.write("tasks/my-own-name.md", "---\nstatus: DRAFT\n---\n# Own\n");
    tree.refused("task show T-00", "T-001, T-002");
    tree.refused("task show T-0O2", "did you mean T-002?");
    assert_eq!(tree.field("task show my-own", "title"), "Own");
}

#[test]
fn ruling_on_a_task_closes_only_the_mail_that_asked_for_it() {
    let tree = TestTree::team();
    let [ruled, waiting] =
        ["Ruled", "Waiting"].map(|title| tree.task(&format!("{title} --assignee eve")));
    for id in [&ruled, &waiting] {
        tree.ok(&format!("task update {id} IN_PROGRESS --as eve"));
        tree.ok(&format!("task update {id} REVIEW --as eve"));
    }
    tree.refused(&format!("task update {ruled} DRAFT --as chief"), "cannot go");
    assert_eq!(tree.column("inbox check chief", "related_task").len(), 2);
    tree.ok(&format!("task update {ruled} DONE --as chief"));
    assert_eq!(tree.column("inbox check chief", "related_task"), [waiting]);

    tree.ok(&format!("inbox send --as eve --to user --title Aside --task {ruled}"));
    tree.ok(&format!("task update {ruled} DONE"));
    assert_eq!(tree.column("inbox check user", "title"), ["Aside"]);
}

#[test]
fn suggested_commands_hold_nothing_from_a_file_that_a_shell_would_run() {
    let tree = TestTree::team();
    tree.write("tasks/odd.md", "---\nid: T-1;$(reboot)\nassignee: eve\nstatus: ASSIGNED\n---\n");
    let id = "T-1；＄（reboot）";
    tree.refused(
        "task update 'T-1;$(reboot)' DONE",
        &format!("collab task update {id} IN_PROGRESS"),
    );
    tree.ok(&format!("task update {id} IN_PROGRESS --as eve"));
    assert!(tree.read("tasks/odd.md").contains("id: T-1;$(reboot)\n"));

    tree.write("tasks/a;reboot.md", "---\nstatus: [\n");
    tree.refused("task show 'a;reboot'", "collab log 'tasks/a;reboot.md'");
}
