//! A shim serves one attempt after another.

use std::process::Command;

use rustix::process::{Pid, Signal, getpgid, kill_process, setpriority_pgrp};
use serde_json::json;

use super::{DATA, Machine, gated};
use crate::support::{Trial, until_ended};

#[tokio::test]
async fn nothing_of_one_program_reaches_the_next() {
    let machine = Machine::paired(&format!("{DATA}env: [LEFT]")).await;
    let (gateway, _daemon) = (&machine.gateway, machine.start());
    let data = machine.path("data");
    let look =
        format!(r#"echo $PPID; echo "[$LEFT]"; ls {} && echo open || echo shut; ls /proc/self/fd"#, data.display());
    let confined = |script: &str| Trial::shell(script).set("policy/confined", true);

    // It leaves a process behind, and signals its own group.
    let script = format!("{look}; sleep 600 & trap '' INT; kill -INT 0");
    let work = json!({"command": ["sh", "-c", script], "env": [{"name": "LEFT", "value": "over"}]});
    let first = Trial::new("command", work).set("policy/confined", true).set("placement/runner/folders", ["my-data"]);
    let first = gateway.run(&first).await.succeeded().stdout();
    assert_eq!(first[1..3], ["[over]", "open"]);

    let second = gateway.run(&confined(&look)).await.succeeded().stdout();
    assert_eq!(second[0], first[0]);
    assert_eq!(second[1..3], ["[]", "shut"]);
    let unshimmed = Command::new("ls").arg("/proc/self/fd").env("LC_ALL", "C").output().unwrap().stdout;
    assert_eq!(second[3..], String::from_utf8(unshimmed).unwrap().lines().collect::<Vec<_>>());
}

#[tokio::test]
async fn a_shim_whose_priority_has_changed_is_not_used_again() {
    let machine = Machine::paired(DATA).await;
    let (gateway, _daemon, trial) = (&machine.gateway, machine.start(), gated("echo $PPID"));
    gateway.offer(&trial);
    let group = getpgid(Pid::from_raw(trial.gateway.first_line().await.parse().unwrap())).unwrap();
    setpriority_pgrp(Some(group), 19).unwrap();
    machine.open_gate();
    let first = gateway.outcome(&trial).await.succeeded().stdout();
    assert_ne!(gateway.run(&Trial::shell("echo $PPID")).await.succeeded().stdout()[0], first[1]);
}

#[tokio::test]
async fn a_shim_that_has_died_is_replaced_and_none_outlives_the_daemon() {
    let machine = Machine::paired("").await;
    let mut daemon = machine.start();
    let shim = async || machine.gateway.run(&Trial::shell("echo $PPID")).await.succeeded().stdout().remove(0);
    let first = shim().await;
    kill_process(Pid::from_raw(first.parse().unwrap()).unwrap(), Signal::KILL).unwrap();
    until_ended(&first).await;

    let second = shim().await;
    assert_ne!(first, second);
    daemon.kill().await.unwrap();
    until_ended(&second).await;
}
