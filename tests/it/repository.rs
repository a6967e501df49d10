//! Who is who, and a team over several repositories.

use std::{fs, path::PathBuf};

use serde_json::{Value, json};

use crate::{
    support::session::Session,
    tree::{Ran, TestTree},
};

/// A team whose home is `project`, and a repository `api` beside it that has joined.
struct Two {
    tree: TestTree,
    api: PathBuf,
}

fn repository_at(tree: &TestTree, folder: &str) -> PathBuf {
    tree.git(&format!("init -q {folder}"));
    tree.git(&format!("-C {folder} commit -q --allow-empty -m 'start {folder}'"));
    tree.project.join(folder)
}

impl Two {
    fn new() -> Self {
        let tree = TestTree::team();
        repository_at(&tree, ".");
        let two = Self { api: repository_at(&tree, "../api-clone"), tree };
        two.in_api("repo join ../project --name api --about 'The REST API' --serves project").ok();
        two
    }

    fn in_api(&self, line: &str) -> Ran {
        Ran::of(self.tree.command(line).current_dir(&self.api))
    }

    /// A task whose one commit, which adds `file`, is approved. `folder` is its repository.
    #[cfg(unix)]
    fn approved(&self, folder: &str, file: &str) -> String {
        let run = |folder: &str, line: &str| {
            let folder = self.tree.project.join(folder);
            Ran::of(self.tree.command(&format!("{line} --json")).current_dir(folder)).json()
        };
        let text = |value: Value, key: &str| value[key].as_str().unwrap().to_owned();
        let task = text(run(folder, "task create Work --assignee eve"), "id");
        let worktree = text(run(folder, &format!("worktree add {task}")), "path");
        run(&worktree, &format!("task claim {task} --as eve"));
        fs::write(PathBuf::from(&worktree).join(file), "work\n").unwrap();
        self.tree.git(&format!("-C '{worktree}' add {file}"));
        self.tree.git(&format!("-C '{worktree}' commit -qm work"));
        run(&worktree, &format!("handoff create --task {task} --to carl --as eve"));
        self.tree.ok(&format!("review submit {task} --verdict approved --as carl"));
        task
    }
}

#[test]
fn what_a_badge_says_is_in_each_briefing_and_leaves_a_loan_as_it_is() {
    let tree = TestTree::team();
    tree.ok("badge issue eve --role L3 --ttl 2h");
    let badge = tree.json("badge issue eve --about 'Owns the schema: #1'");
    assert_eq!([&badge["role"], &badge["standing_role"]], ["L3", "L1"]);
    tree.prints("handshake eve", &["Your part: Owns the schema: #1"]);
    tree.prints("handshake carl", &["eve: Owns the schema: #1"]);
    tree.refuses_all(&[
        ("badge issue eve --about x --as carl", "L4"),
        ("badge issue nobody --about x", "nobody"),
        ("badge issue eve --about 'a\nb'", "more than one line"),
        ("badge issue eve --about x --scope src", "--role"),
    ]);
    assert_eq!(tree.json("badge issue eve --about ''")["about"], Value::Null);
}

#[test]
fn a_new_team_has_a_reminder_for_each_role_and_one_that_is_cleared_stays_so() {
    let tree = TestTree::empty();
    tree.ok("setup --agents claude-01");
    assert_eq!(tree.column("remind show", "role"), ["L0", "L1", "L2", "L3", "L4"]);
    tree.ok("remind clear L2");
    tree.ok("setup --agents codex-01");
    assert_eq!(tree.json("remind show L2"), json!([]));
}

#[test]
fn a_joined_repository_shares_the_team_and_the_briefing_has_the_map() {
    let two = Two::new();
    assert_eq!(two.tree.column("repo list", "name"), ["project", "api"]);
    let briefing = two.in_api("handshake eve").ok();
    assert!(briefing.contains("You work in the repository api: The REST API"), "{briefing}");
    two.tree
        .prints("handshake carl", &["repository project", "api: The REST API (serves project)"]);
    assert!(!two.tree.git("-C ../api-clone status --porcelain").contains(".shared"));

    two.in_api("repo join --serves 'the app'").ok();
    assert_eq!(two.tree.column("repo list", "about"), ["", "The REST API"]);
    assert_eq!(two.tree.column("repo list", "serves"), ["", "the app"]);
}

#[test]
fn joining_wires_the_teams_tools_there_and_a_repository_within_a_workspace_may_join() {
    let tree = TestTree::empty();
    tree.ok("setup --agents claude-01");
    let web = repository_at(&tree, "web");
    Ran::of(tree.command("repo join ..").current_dir(&web)).ok();
    assert!(fs::read_to_string(web.join(".claude/settings.json")).unwrap().contains("hook"));
    let claim = Ran::of(tree.command("claim add a.rs --as claude-01 --json").current_dir(&web));
    assert_eq!(claim.json()["paths"][0], "web/a.rs");
}

#[test]
fn git_clean_does_not_take_a_repository_out_of_its_team() {
    let two = Two::new();
    two.tree.git("-C ../api-clone clean -xfdq");
    assert_eq!(two.in_api("task create Still --json").json()["repository"], "api");
    two.in_api("init").ok();
    assert!(!two.api.join(".shared").is_dir());
}

#[cfg(unix)]
#[test]
fn a_run_works_and_lands_the_tasks_of_its_own_repository() {
    let two = Two::new();
    let in_api = two.tree.task("Endpoint --repo api --assignee eve");
    let at_home = two.tree.task("Page");
    two.tree.ok("config agent.eve.command 'echo work > made'");
    let review =
        format!("'{}' review submit $COLLAB_TASK --verdict approved", crate::tree::PROGRAM);
    Ran::of(two.tree.command("config agent.carl.command").arg(review)).ok();
    two.in_api("run --agents eve,carl").ok();
    assert_eq!(two.tree.git("-C ../api-clone show collab/team:made"), "work\n");
    assert_eq!(two.tree.field(&format!("task show {in_api}"), "repository"), "api");
    assert_eq!(two.tree.field(&format!("task show {at_home}"), "status"), "DRAFT");
}

#[test]
fn a_join_that_is_refused_changes_nothing() {
    let two = Two::new();
    let other = repository_at(&two.tree, "../other");
    fs::create_dir(two.tree.project.join("src")).unwrap();
    let before = two.tree.files();
    for (flags, words) in [
        ("--name api", "another repository"),
        ("--name src", "file or folder"),
        ("--name ../x", "name"),
        ("--as carl", "L4"),
        ("--about 'a\nb'", "more than one line"),
    ] {
        let mut join = two.tree.command(&format!("repo join ../project {flags}"));
        Ran::of(join.current_dir(&other)).refused(words);
    }
    Ran::of(two.tree.command("repo join ../api-clone/.git").current_dir(&other)).refused("no team");
    two.in_api("repo join ../project --name new").refused("has joined as api");
    assert!(!other.join(".shared").exists());
    assert_eq!(two.tree.files(), before);
}

#[test]
fn a_claim_holds_in_its_own_repository_only() {
    let two = Two::new();
    assert_eq!(
        two.in_api("claim add src/main.rs --as eve --json").json()["paths"][0],
        "api/src/main.rs"
    );
    two.tree.ok("claim add '**' --as carl");
    two.in_api("claim add README.md --as rita").ok();
    two.in_api("claim add src --as rita").refused("claimed by eve");
    two.tree.refused("claim add ../api-clone/src/main.rs --as rita", "claimed by eve");
}

#[test]
fn a_free_task_is_taken_only_in_its_repository() {
    let two = Two::new();
    two.tree.refused("task create Typo --repo apy", "api");
    let task = two.tree.task("Endpoint --repo API");
    two.tree.refused("task claim --next --as eve", "no task is ready");
    two.tree.ok(&format!("task edit {task} --repo project"));
    two.in_api("task claim --next --as eve").refused("no task is ready");
    two.tree.ok(&format!("task edit {task} --repo api"));
    two.in_api("task claim --next --as eve").ok();
}

#[test]
fn a_ready_task_is_offered_only_to_an_agent_of_its_repository() {
    let two = Two::new();
    let at_home = Session::of(&two.tree, "eve");
    at_home.send("Stop", json!({}));
    let in_api = Session::new(&two.tree, "claude", "carl");
    let start = in_api.event("SessionStart", json!({ "source": "startup", "cwd": two.api }));
    Ran::fed(in_api.command().env("COLLAB_AGENT", "carl"), start.as_bytes()).ok();
    in_api.send("Stop", json!({ "cwd": two.api }));
    two.tree.prints("handshake rita", &["carl in api"]);

    let first = two.tree.task("First --repo api");
    two.tree.task("Second --repo api");
    assert_eq!(two.tree.column("inbox check carl", "related_task"), [first]);
    assert_eq!(two.tree.json("inbox check eve"), json!([]));
}

#[cfg(unix)]
#[test]
fn each_repository_lands_and_accepts_its_own_work() {
    let two = Two::new();
    two.tree.ok(r#"config check 'test -e "in-${COLLAB_REPOSITORY:-home}"'"#);
    let at_home = two.approved(".", "in-home");
    let in_api = two.approved("../api-clone", "in-api");
    two.tree.prints(&format!("diff {in_api}"), &["in-api"]);
    for command in ["land", "verify", "accept", "land --revert"] {
        two.tree.refused(&format!("{command} {in_api}"), "in the repository api");
        two.in_api(&format!("{command} {at_home}")).refused("in the repository project");
    }
    assert_eq!(two.tree.column("land", "task"), [at_home.as_str()]);
    assert_eq!(two.in_api("land --json").json()[0]["task"], in_api.as_str());
    two.in_api("accept").ok();
    assert!(two.api.join("in-api").exists());
    assert_eq!(two.tree.column("task list --status DONE", "id"), [in_api.as_str()]);
    assert!(two.tree.json(&format!("task show {at_home}"))["landed"].is_string());
}

#[test]
fn overlaps_are_found_within_a_repository_and_not_between_two() {
    let two = Two::new();
    let edit = |added: Ran, text: &str| {
        let folder = PathBuf::from(added.json()["path"].as_str().unwrap());
        fs::write(folder.join("same-name"), text).unwrap();
    };
    edit(two.tree.run("worktree add eve --json"), "home\n");
    edit(two.in_api("worktree add carl --json"), "carl\n");
    assert_eq!(two.in_api("overlap --json").json(), json!([]));
    edit(two.in_api("worktree add rita --json"), "rita\n");
    assert_eq!(two.in_api("overlap --json").json()[0]["agents"], json!(["carl", "rita"]));
    assert_eq!(two.tree.json("overlap"), json!([]));
}
