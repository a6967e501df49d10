//! The A2A endpoint of a real node, on loopback.

mod access;
mod calls;
mod client;
mod streams;

use client::Client;
use serde_json::{Value, json};

use crate::node::machine::Machine;

/// A node that serves the L1 agent `guest`, beside `chief` and `eve`.
fn served() -> (Machine, Client) {
    let mut machine = Machine::with_tree();
    machine.run("badge issue eve --role L1");
    machine.run("badge issue guest --role L1");
    let mut client =
        Client { address: String::new(), token: machine.tree.field("a2a add guest", "token") };
    serve(&mut machine, &mut client);
    (machine, client)
}

fn serve(machine: &mut Machine, client: &mut Client) {
    machine.start("--a2a 0");
    client.address = machine.tree.field("node status", "a2a").replace("http://", "");
}

/// The parameters of a message that does not wait. `more` adds to the message.
fn message(text: &str, mut more: Value) -> Value {
    more["messageId"] = json!(fastrand::u64(..).to_string());
    more["role"] = json!("ROLE_USER");
    more["parts"] = json!([{ "text": text }]);
    json!({ "message": more, "configuration": { "returnImmediately": true } })
}

impl Client {
    #[track_caller]
    fn send(&self, text: &str, more: Value) -> Value {
        self.call("SendMessage", message(text, more))
    }

    #[track_caller]
    fn create(&self, text: &str) -> String {
        self.send(text, json!({}))["task"]["id"].as_str().unwrap().to_owned()
    }
}

/// Has `eve` take a task as far as REVIEW, and the human confirm it.
fn finish(machine: &Machine, id: &str) {
    machine.run(&format!("task assign {id} eve"));
    machine.run(&format!("task update {id} IN_PROGRESS --as eve"));
    machine.run(&format!("task update {id} REVIEW --note 'It is 42' --as eve"));
    machine.run(&format!("task update {id} DONE"));
}
