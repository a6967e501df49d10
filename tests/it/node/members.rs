//! Who gets in, and what an onlooker sees.

use std::{
    io::{Read, Write},
    net::{Shutdown, TcpListener, TcpStream},
    sync::{Arc, Mutex},
    thread,
};

use super::*;

#[test]
fn a_wrong_token_is_said_plainly_and_leaves_no_tree() {
    let (a, b) = (Machine::founder(), Machine::empty());
    let said = b.fail(&format!("node join guess@{} {PRIVATE}", a.address()));
    assert!(said.contains("wrong token"), "{said}");
    assert!(!b.project().join(".shared").exists());
    assert!(a.status()["peers"][0].is_null());
}

#[test]
fn repeated_wrong_tokens_are_slowed_down() {
    let a = Machine::founder();
    let attempt = format!("node join guess@{} {PRIVATE}", a.address());
    let is_slowed = || Machine::empty().fail(&attempt).contains("too many wrong tokens");
    // On a busy machine, guesses that come one at a time stay within the rate.
    eventually("a guess is turned away", || {
        thread::scope(|scope| {
            let guesses: Vec<_> = (0..24).map(|_| scope.spawn(is_slowed)).collect();
            guesses.into_iter().any(|guess| guess.join().unwrap())
        })
    });
}

#[test]
fn a_rotated_token_admits_nobody_anywhere_and_members_stay() {
    let a = Machine::founder();
    let mut b = a.admit("b");
    let (old, c) = (a.token(), Machine::empty());
    a.run("node invite --rotate");
    a.flush_to(&b);
    for member in [&a, &b] {
        c.fail(&format!("node join {old}@{} {PRIVATE}", member.address()));
    }
    b.kill();
    b.start("");
    b.flush_to(&a);
    c.run(&format!("node join {} {PRIVATE}", b.invite()));
    assert_eq!(c.read(NOTE), PLAN);
}

#[test]
fn a_removed_device_is_shut_out_by_every_member_until_it_is_invited_again() {
    let a = Machine::founder();
    let (b, mut gone) = (a.admit("b"), a.admit("gone"));
    let old = a.token();
    a.run("node remove gone");
    a.edit(NOTE, "Oslo", "Lima");
    b.awaits(NOTE, "Lima");
    eventually("it is told", || gone.log().contains("this device was removed"));
    gone.kill();
    gone.fail(&format!("node join {old}@{} {PRIVATE}", b.address()));
    assert_eq!(gone.read(NOTE), PLAN);
    assert_eq!(b.status()["peers"].as_array().unwrap().len(), 1);

    gone.run(&format!("node join {} {PRIVATE}", a.invite()));
    assert!(gone.read(NOTE).contains("Lima"));
}

#[test]
fn a_member_needs_no_token_to_meet_a_device_that_another_admitted() {
    let a = Machine::founder();
    let b = a.admit("b");
    a.run("node invite --rotate");
    let mut c = a.admit("c");
    a.flush_to(&b);
    c.kill();
    drop(a);
    c.start(&format!("--peer {}", b.address()));
    c.flush_to(&b);
}

/// Forwards connections to `target`, keeping a copy of all that passes.
fn tunnel(target: String) -> (String, Arc<Mutex<Vec<u8>>>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let (address, traffic) = (listener.local_addr().unwrap(), Arc::<Mutex<Vec<u8>>>::default());
    let kept = Arc::clone(&traffic);
    thread::spawn(move || {
        for near in listener.incoming().flatten() {
            let Ok(far) = TcpStream::connect(&target) else { return };
            let back = (far.try_clone().unwrap(), near.try_clone().unwrap());
            for (mut from, mut to) in [(near, far), back] {
                let kept = Arc::clone(&kept);
                thread::spawn(move || {
                    let mut buffer = [0; 8192];
                    while let Ok(len @ 1..) = from.read(&mut buffer) {
                        kept.lock().unwrap().extend(&buffer[..len]);
                        let _ = to.write_all(&buffer[..len]);
                    }
                    let _ = to.shutdown(Shutdown::Write);
                });
            }
        }
    });
    (address.to_string(), traffic)
}

#[test]
fn the_wire_shows_neither_token_nor_text_and_a_small_edit_is_small() {
    let (a, mut b) = (Machine::founder(), Machine::empty());
    let long: String = (0..5000).map(|n| format!("Remark number {n}\n")).collect();
    a.write("notes/long.md", &long);
    let (address, traffic) = tunnel(a.address());
    b.run(&format!("node join {}@{address} {PRIVATE}", a.token()));
    b.start("");
    a.flush_to(&b);
    b.awaits("notes/long.md", "number 4999");

    let before = traffic.lock().unwrap().len();
    a.edit("notes/long.md", "number 77\n", "number seventy-seven\n");
    b.awaits("notes/long.md", "seventy-seven");
    let traffic = traffic.lock().unwrap().clone();
    assert!((1..4000).contains(&(traffic.len() - before)), "{}", traffic.len() - before);
    let traffic = String::from_utf8_lossy(&traffic);
    assert!(!traffic.contains(&a.token()) && !traffic.contains("Remark number"));
}

#[test]
fn a_client_that_does_not_speak_the_protocol_gets_nothing_and_harms_nothing() {
    let a = Machine::founder();
    let mut client = TcpStream::connect(a.address()).unwrap();
    client.write_all(b"GET /api/shard HTTP/1.1\r\nHost: collab\r\n\r\n").unwrap();
    let mut answer = Vec::new();
    let _ = client.read_to_end(&mut answer);
    assert!(answer.len() < 10, "{answer:?}");
    let _silent = TcpStream::connect(a.address()).unwrap();
    assert_eq!(a.admit("b").read(NOTE), PLAN);
}
