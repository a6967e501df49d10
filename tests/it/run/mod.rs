//! `collab run`, with shell scripts for agents.

mod machines;
mod night;
mod team;
mod tools;

use serde_json::{Value, json};
use team::{Team, why_left};

use crate::tree::TestTree;

#[test]
fn a_plan_lands_through_a_failed_check_a_requested_change_and_a_conflict() {
    let team = Team::new(
        r#"
"work base 1") echo BAD > base.txt; exit;;
"review base 1") collab review submit $COLLAB_TASK --verdict changes-requested --blocking 'say more'; exit;;
"review base 2") echo scribble > base.txt;;
"work top 1") test -f base.txt || exit 1;;
"work left 1"|"work right 1") echo $TITLE >> shared.txt; touch ~/$TITLE; until [ -f ~/left -a -f ~/right ]; do sleep 0.1; done;;
"work left 2"|"work right 2") grep -q '<<<<<<<' shared.txt && printf 'start\nleft\nright\n' > shared.txt;;
"#,
    );
    team.ok("config check '! grep -r BAD --include=*.txt .'");
    team.ok("memory add style 'The base is always blue'");
    team.task("left --priority P0");
    team.task("right --priority P0");
    let base = team.task("base");
    team.task(&format!("top --depends-on {base}"));

    let summary = team.summary("", 0);
    assert_eq!(summary["landed"].as_array().unwrap().len(), 4);
    assert_eq!(summary["cost_usd"], Value::Null);
    assert_eq!(team.landed("base.txt"), "3\n", "what a reviewer scribbles does not land");
    assert_eq!(team.landed("shared.txt"), "start\nleft\nright\n");
    assert!(team.note("work-base-1").contains("always blue"));
    assert!(team.note("work-base-2").contains("base.txt:BAD"), "{}", team.note("work-base-2"));
    assert!(team.note("work-base-3").contains("say more"));
    assert!(team.note("work-top-1").contains("Wrote base.txt"));
    assert!(team.note("review-top-1").contains("+++ b/top.txt"));
    assert_ne!(team.turns("work top"), team.turns("review top"));
    assert_eq!(team.json("worktree list"), json!([]));
    assert_eq!(team.git("branch --list collab/work/*"), "");
    assert_eq!(team.summary("", 0)["turns"], 0);
    team.ok("accept");
    assert!(team.project.join("top.txt").exists());
}

#[test]
fn a_larger_task_comes_after_its_parts_and_may_need_no_change() {
    let team = Team::new(r#""work whole 1") test -f part.txt || exit 1; echo 'All there'; exit;;"#);
    let whole = team.task("whole --priority P0");
    team.task(&format!("part --parent {whole}"));
    team.task(&format!("after --depends-on {whole}"));
    assert_eq!(team.summary("", 0)["turns"], 6);
    assert!(team.note("work-whole-1").contains(": part\n"));
    team.ok("accept");
    assert_eq!(team.column("task list", "status"), ["DONE"; 3]);
}

#[test]
fn a_task_that_its_approval_makes_done_still_lands_before_its_dependants_start() {
    for gate in [true, false] {
        let team = Team::new(r#""work top 1") test -f base.txt || exit 1;;"#);
        team.ok(&format!("config human_gate {gate}"));
        let base = team.task("base --reviewer rita");
        team.task(&format!("top --depends-on {base}"));
        let summary = team.summary("", 0);
        assert_eq!(summary["landed"].as_array().unwrap().len(), 2, "{summary}");
        assert_eq!([&summary["turns"], &summary["awaits_accept"]], [&json!(4), &json!(gate)]);
        assert_eq!(team.project.join("top.txt").exists(), !gate);
        assert_eq!(team.git("branch --list collab/work/*"), "");
    }
}

#[test]
fn tasks_that_all_change_one_line_all_land() {
    // Each adds its title to the line, and drops the markers of a conflict by taking the team's side.
    let team = Team::new(
        r#""work "*) git checkout -q --theirs shared.txt; echo "$(cat shared.txt) $TITLE" > ~/$TITLE; cp ~/$TITLE shared.txt; exit;;"#,
    );
    let titles = ["a", "b", "c", "d", "e", "f", "g"];
    for title in titles {
        team.task(title);
        team.ok(&format!("badge issue bot-{title} --role L2"));
        team.ok(&format!("config agent.bot-{title}.command 'sh ~/agent.sh'"));
    }
    let turns = team.summary("", 0)["turns"].as_u64().unwrap();
    let line = team.landed("shared.txt");
    let mut words: Vec<_> = line.split_whitespace().skip(1).collect();
    words.sort_unstable();
    assert_eq!(words, titles);
    // If all went on at once each time, it would be 7 + 6 + … + 1 rounds of two turns.
    assert!(turns < 56, "{turns}");
}

#[test]
fn others_tasks_are_left_alone_and_caps_hold() {
    let team = Team::new(r#""work slow "*) sleep 600;;"#);
    let held = team.field(&format!("task claim {} --as carl", team.task("held")), "id");
    let theirs = team.task("theirs --assignee eve");
    team.task("one");
    team.task("two");
    let before = team.files();
    let plan = team.run("run --dry-run");
    assert!(
        plan.err.contains("--max-cost cannot bind") && plan.out.contains("agent.sh"),
        "{plan:?}"
    );
    assert_eq!(team.files(), before);

    let summary = team.summary("--max-turns 2 --max-agents 1", 1);
    assert_eq!(team.note("turns").lines().count(), 2);
    assert!(summary["stopped"].as_str().unwrap().contains("--max-turns"), "{summary}");
    assert!(why_left(&summary, &held).contains("outside this run"));
    assert_eq!(why_left(&summary, &theirs), "is assigned to eve");

    team.task("slow");
    assert!(team.summary("--max-time 2s", 1)["stopped"].as_str().unwrap().contains("--max-time"));
    team.refused("run --as chief", "only the human");
    team.refused("run --agents eve", "agent.eve.command");
}

#[test]
fn one_turn_prints_its_answer_and_its_prompt_is_never_executed() {
    let tree = TestTree::team();
    tree.ok("config agent.eve.command 'echo $COLLAB_AGENT $COLLAB_MODEL; cat'");
    assert_eq!(tree.ok("run eve '$(touch pwned)' --model small"), "eve small\n$(touch pwned)\n");
    assert!(!tree.project.join("pwned").exists());
    tree.ok("config agent.eve.command 'sleep 600'");
    tree.refused("run eve hello --timeout 1s", "stopped after");
    tree.refused("run", "not in a git repository");
    let agents = tree.json("agent list");
    assert!(agents[0]["problem"].is_string() && agents[2]["command"] == "sleep 600", "{agents}");
}
