//! Plans in Markdown.

use super::{assert_body, board, imported, notes, put, shown};

const PLAN: &str = "\
# Accounts

Keep the old tokens working.

## Tasks

1. **Add the schema** (P1)
   Use one table.
   - Acceptance: it migrates both ways
   - Labels: db, core
2. Lock an account after 3 failed attempts (depends on 1)
  - [x] Count failures
  - [ ] Send mail
3. Write the guide, after 2 and 9
   ```
   - [ ] no task
   ```

## Risks

1. Users may object
";

#[test]
fn a_plan_gives_titles_text_criteria_parts_and_order() {
    let (tree, report) = imported("plan.md", PLAN);
    let lock = "Lock an account after 3 failed attempts";
    assert_eq!(
        board(&tree),
        [
            "Add the schema P1".to_owned(),
            format!("Count failures DONE < Add the schema ^{lock}"),
            format!("{lock} < Add the schema, Count failures, Send mail"),
            format!("Send mail < Add the schema ^{lock}"),
            format!("Write the guide < {lock}"),
        ]
    );
    let parts = ["Use one table.", "- [ ] it migrates both ways", "> Keep the old tokens working."];
    assert_body(&tree, "Add the schema", &parts);
    assert_eq!(shown(&tree, "Add the schema")["labels"], serde_json::json!(["db", "core"]));
    assert_eq!(
        notes(&report),
        "'Write the guide' lacks a dependency, since '9' is no task of the plan\n\
         1 list item is not taken as work under 'Risks'\n"
    );
}

#[test]
fn a_plan_reads_alike_however_it_was_saved() {
    let (tree, _) = imported("plan.md", PLAN);
    let utf16 = format!("\u{feff}{PLAN}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for saved in [
        utf16,
        PLAN.replace('\n', "\r\n").into_bytes(),
        PLAN.replace(' ', "\u{a0}").into_bytes(),
        PLAN.replace("\n2. ", "\n1. ").replace("\n3. ", "\n1. ").into_bytes(),
        PLAN.replace("  - [x]", "\t* [X]").replace("  - [ ] S", "\t* [] S").into_bytes(),
        PLAN.replace("depends on 1", "Depends\u{a0}On: step #1").into_bytes(),
    ] {
        assert_eq!(board(&imported("plan.md", saved).0), board(&tree));
    }
}

#[test]
fn headings_that_call_themselves_tasks_have_their_checkboxes_as_criteria() {
    let (tree, _) = imported(
        "plan.md",
        "## Task 1: Parser\n\n- [x] Reads CSV\n- [ ] Reads TSV\n\n\
         ## Task 2: Printer\n\n**Depends on:** Task 1\n**Priority:** low\n\n\
         ## Task 3: Release\n\nDepends on:\n- Printer\n\n## Task 4: Old\n- [x] All\n",
    );
    assert_eq!(board(&tree), ["Old DONE", "Parser", "Printer P3 < Parser", "Release < Printer"]);
    assert_body(&tree, "Parser", &["- [x] Reads CSV\n- [ ] Reads TSV"]);
}

#[test]
fn a_number_means_the_nearest_task_and_a_doubt_is_named() {
    let plan =
        "## Web\n1. A\n2. B (after 1)\n## App\n1. C\n2. D (after 1)\n## End\n3. E (after 2)\n";
    let (tree, report) = imported("plan.md", plan);
    assert_eq!(board(&tree), ["A", "B < A", "C", "D < C", "E"]);
    assert_eq!(notes(&report), "'E' lacks a dependency, since '2' may be any of 2 tasks\n");
}

const SPEC_KIT: &str = "\
# Tasks: Photos

## Phase 1: Setup
- [X] T001 Init
- [ ] T002 [P] Lint
- [ ] T003 [P] Format

## Phase 2: User Story 1 - Upload (Priority: P1)
- [ ] T004 [P] [US1] Upload test
- [ ] T005 [P] [US1] Model src/a.py
- [ ] T006 [P] [US1] Checks src/a.py

## Phase 3: User Story 2 - Share (Priority: P3)
- [ ] T007 [US2] Links

## Final Phase: Polish
- [ ] T008 Docs (depends on T001)

## Implementation Strategy
1. Complete Phase 1
";

#[test]
fn spec_kit_order_follows_from_phases_and_marks() {
    let (tree, _) = imported("specs/001/tasks.md", SPEC_KIT);
    let expected = [
        "Checks src/a.py P1 < Model src/a.py",
        "Docs < Checks src/a.py, Init, Links",
        "Format < Init",
        "Init DONE",
        "Links P3 < Format, Lint",
        "Lint < Init",
        "Model src/a.py P1 < Upload test",
        "Upload test P1 < Format, Lint",
    ];
    assert_eq!(board(&tree), expected);
    assert_eq!(shown(&tree, "Links")["labels"][0], "US2");

    // One task is reworded under its id, and one is renumbered under its title.
    put(&tree, "specs/001/tasks.md", SPEC_KIT.replace("Lint", "Linter").replace("T008", "T009"));
    assert_eq!(tree.json("import specs/001")["created"], 0);
}

#[test]
fn what_a_plan_says_wins_over_where_a_task_stands() {
    let plan = "## Phase 0\n- [ ] T0 Setup\n## Phase 1\n- [ ] T1 A\n## Phase 2\n- [ ] T2 B\n## Dependencies\n- T2 blocks T1\n- T0 blocks T1\n";
    let (tree, report) = imported("plan.md", plan);
    assert_eq!(board(&tree), ["A < B, Setup", "B < Setup", "Setup"]);
    assert!(notes(&report).contains("T2 does not wait for T1"), "{report}");
}
