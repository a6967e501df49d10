//! The official Python client against a node, in a network namespace that has only loopback.

use std::{env, fs, path::PathBuf};

use crate::{
    node::lan::Namespace,
    tree::{PROGRAM, Ran},
};

/// Plays one scenario of `client.py`, which holds the assertions.
fn play(scenario: &str) {
    let cache = || PathBuf::from(env::var_os("HOME").unwrap()).join(".cache/collab-test-tools");
    let python =
        env::var_os("COLLAB_TEST_TOOLS").map_or_else(cache, PathBuf::from).join("a2a/bin/python");
    let host = Namespace::new();
    let machine = host.machine();
    machine.run("init --project demo");
    machine.run("badge issue guest --role L1");
    machine.run("badge issue eve --role L1");
    let own = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
    fs::write(machine.project().join("cert.pem"), own.cert.pem()).unwrap();
    fs::write(machine.project().join("key.pem"), own.signing_key.serialize_pem()).unwrap();
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/system/a2a/client.py");
    Ran::of(machine.program(python.to_str().unwrap()).args([script, scenario, PROGRAM])).ok();
}

#[test]
#[ignore = "needs root and .ci/install/a2a.sh"]
fn the_official_client_uses_every_method() {
    play("methods");
}

#[test]
#[ignore = "needs root and .ci/install/a2a.sh"]
fn the_feed_has_no_gap_and_acknowledged_mail_is_kept_across_kills() {
    play("feed");
}

#[test]
#[ignore = "needs root and .ci/install/a2a.sh"]
fn off_loopback_the_official_client_connects_by_tls_alone() {
    play("tls");
}
