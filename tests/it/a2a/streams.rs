//! Waiting for a task, following one, and the feed.

use super::*;
use crate::tree::eventually;

fn title((_, data): &(String, Value)) -> String {
    let item = data.as_object().unwrap().values().next().unwrap();
    item["metadata"]["title"].as_str().unwrap().to_owned()
}

#[test]
fn a_stream_gives_every_step_and_the_result_and_then_ends() {
    let (a, client) = served();
    let mut sent = client.open("SendStreamingMessage", message("Compute", json!({})));
    let id = sent.next().unwrap().1["result"]["task"]["id"].as_str().unwrap().to_owned();
    let mut subscribed = client.open("SubscribeToTask", json!({ "id": id }));
    assert_eq!(subscribed.next().unwrap().1["result"]["task"]["id"], id);
    finish(&a, &id);
    for stream in [sent, subscribed] {
        let results: Vec<_> = stream.map(|(_, data)| data["result"].clone()).collect();
        let steps = results.iter().filter_map(|r| r["statusUpdate"]["metadata"]["status"].as_str());
        assert_eq!(steps.collect::<Vec<_>>(), ["ASSIGNED", "IN_PROGRESS", "REVIEW", "DONE"]);
        assert!(
            results.iter().any(|result| result["artifactUpdate"].to_string().contains("It is 42"))
        );
        assert_eq!(
            results.last().unwrap()["statusUpdate"]["status"]["state"],
            "TASK_STATE_COMPLETED"
        );
    }
}

#[test]
fn a_plain_message_waits_until_a_direct_edit_blocks_its_task() {
    let (a, client) = served();
    let params = json!({ "message": message("Compute", json!({}))["message"] });
    let waiting = std::thread::spawn(move || client.call("SendMessage", params));
    eventually("the chief is told", || a.json("inbox check chief") != json!([]));
    a.edit(&a.tree.column("task list", "path")[0], "status: DRAFT", "status: BLOCKED");
    assert_eq!(waiting.join().unwrap()["task"]["status"]["state"], "TASK_STATE_INPUT_REQUIRED");
}

#[test]
fn the_feed_resumes_after_a_kill_with_no_gap_and_no_repeat() {
    let (mut a, mut client) = served();
    let mail = |a: &Machine, title: &str| a.run(&format!("inbox send --to guest --title {title}"));
    mail(&a, "first");
    let mut feed = client.feed(None);
    let first = feed.next().unwrap();
    mail(&a, "dropped");
    assert_eq!([title(&first), title(&feed.next().unwrap())], ["first", "dropped"]);

    a.kill();
    mail(&a, "meanwhile");
    a.run("inbox send --to eve --title foreign");
    a.tree.task("foreign");
    let id = a.tree.task("own --as guest");
    serve(&mut a, &mut client);
    let mut feed = client.feed(Some(&first.0));
    let titles: Vec<_> = feed.by_ref().take(3).map(|event| title(&event)).collect();
    assert_eq!(titles, ["dropped", "meanwhile", "own"]);
    a.run(&format!("task update {id} CANCELLED"));
    assert_eq!(feed.next().unwrap().1["task"]["status"]["state"], "TASK_STATE_CANCELED");
}

#[test]
fn an_id_from_a_lost_ledger_replays_everything() {
    let (mut a, mut client) = served();
    for n in 0..450 {
        a.write(&format!("inbox/guest/{n:03}.md"), &format!("---\nfrom: eve\n---\n# {n}\n"));
    }
    let (last, _) = client.feed(None).nth(449).unwrap();
    a.kill();
    std::fs::remove_dir_all(a.path(".local")).unwrap();
    client.token = a.tree.field("a2a add guest", "token");
    serve(&mut a, &mut client);
    let titles: Vec<_> = client.feed(Some(&last)).take(450).map(|event| title(&event)).collect();
    assert_eq!(titles, (0..450).map(|n| n.to_string()).collect::<Vec<_>>());
}
