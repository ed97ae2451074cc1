//! Restarts, a lost network, and draining.

use std::{collections::BTreeSet, fs, io};

use axum::http::StatusCode;
use remit_api::{FailureClass::Environment, protocol::Spend};
use rustix::process::Signal;

use super::{DATA, Machine, gated, signal};
use crate::support::{Trial, until, until_ended};

const OUTAGE: Option<(&str, StatusCode)> = Some(("/", StatusCode::BAD_GATEWAY));

#[tokio::test]
async fn a_result_outlasts_an_outage_and_a_restart() {
    let machine = Machine::paired(DATA).await;
    let trial = gated(r#"echo last words; echo 42 > "$REMIT_OUTPUT/answer""#).output("answer", "text");
    let (gateway, mut daemon) = (&machine.gateway, machine.start());
    gateway.offer(&trial);
    let worker = trial.gateway.first_line().await;

    gateway.books().failing = OUTAGE;
    machine.open_gate();
    // The work folder goes once the result is on disk.
    until(|| super::is_empty(&machine.path("tmp")).then_some(())).await;
    daemon.kill().await.unwrap();
    assert_eq!((machine.runner.held().unwrap(), trial.gateway.stored().receipt.clone()), (1, None));

    gateway.books().requests.clear();
    let _daemon = machine.start();
    until(|| gateway.books().requests.pop()).await;
    gateway.books().failing = None;
    let outcome = gateway.outcome(&trial).await.succeeded();
    assert_eq!((outcome.text("answer"), outcome.stdout()), ("42\n".into(), vec![worker, "last words".into()]));
    assert_eq!(outcome.receipt.executor.name, "runner/laptop");
    machine.until_idle().await;
}

#[tokio::test]
async fn work_that_a_crash_cut_short_is_reported_and_not_run_again() {
    let machine = Machine::paired(DATA).await;
    let (trial, mut daemon) = (gated("echo again"), machine.start());
    machine.gateway.offer(&trial);
    let worker = trial.gateway.first_line().await;
    daemon.kill().await.unwrap();
    until_ended(&worker).await;
    // As a loss of power may leave a result that was not yet synced.
    let outboxes = fs::read_dir(machine.path("state/runner/attempts")).unwrap();
    for outbox in outboxes {
        fs::write(outbox.unwrap().path().join("receipt.json"), "{").unwrap();
    }

    machine.open_gate();
    let _daemon = machine.start();
    let outcome = machine.gateway.outcome(&trial).await.failed(Environment, "the Runner ended before the work did");
    assert_eq!((outcome.stdout(), outcome.receipt.spend), (vec![worker], Spend::default()));
    machine.until_idle().await;
}

#[tokio::test]
async fn a_claim_whose_reply_is_lost_is_made_again_after_a_restart() {
    let machine = Machine::paired("").await;
    let (gateway, trial) = (&machine.gateway, Trial::shell("true"));
    gateway.books().losing_replies = Some("/v1/runner/claim");
    gateway.offer(&trial);
    let mut daemon = machine.start();
    until(|| (!gateway.has_waiting()).then_some(())).await;
    daemon.kill().await.unwrap();

    gateway.books().losing_replies = None;
    let _daemon = machine.start();
    gateway.outcome(&trial).await.succeeded();
}

#[tokio::test]
async fn a_large_machine_asks_with_several_keys_and_keeps_each_over_a_restart() {
    let machine = Machine::paired("capacity: 12").await;
    let keys = || -> BTreeSet<_> {
        let outboxes = fs::read_dir(machine.path("state/runner/attempts")).unwrap().flatten();
        outboxes.filter_map(|outbox| fs::read(outbox.path().join("key")).ok()).collect()
    };
    let (gateway, mut daemon) = (&machine.gateway, machine.start());
    let before = until(|| Some(keys()).filter(|keys| keys.len() == 3)).await;
    daemon.kill().await.unwrap();

    let _daemon = machine.start();
    let trials = [(); 7].map(|()| Trial::shell("true"));
    gateway.run(&trials[0]).await.succeeded();
    machine.until_idle().await;
    assert_eq!(keys().intersection(&before).count(), 2);
    for trial in &trials[1..] {
        gateway.offer(trial);
    }
    for trial in &trials {
        gateway.outcome(trial).await.succeeded();
    }
    machine.until_idle().await;
}

#[tokio::test]
async fn an_attempt_that_is_over_is_stopped_and_forgotten() {
    let machine = Machine::paired(DATA).await;
    let (trial, _daemon) = (gated(""), machine.start());
    machine.gateway.offer(&trial);
    let worker = trial.gateway.first_line().await;
    trial.gateway.stored().gone = true;
    until_ended(&worker).await;
    machine.until_idle().await;
    machine.gateway.run(&Trial::shell("true")).await.succeeded();
}

#[tokio::test]
async fn a_result_that_the_gateway_will_not_store_becomes_a_failure() {
    let machine = Machine::paired("").await;
    machine.gateway.books().failing = Some(("/v1/artifacts", StatusCode::PAYLOAD_TOO_LARGE));
    let (trial, _daemon) = (Trial::shell(r#"echo > "$REMIT_OUTPUT/big""#).output("big", "file"), machine.start());
    let outcome = machine.gateway.run(&trial).await.failed(Environment, "cannot hand in the result: the gateway");
    assert!(outcome.receipt.artifacts.is_empty());
}

#[tokio::test]
async fn a_proxy_that_has_lost_its_route_is_waited_out() {
    let machine = Machine::paired("").await;
    let (gateway, trial, _daemon) = (&machine.gateway, Trial::shell("true"), machine.start());
    gateway.books().failing = Some(("/v1/complete", StatusCode::NOT_FOUND));
    gateway.offer(&trial);
    until(|| gateway.books().requests.iter().filter(|path| *path == "/v1/complete").nth(3).cloned()).await;
    gateway.books().failing = None;
    gateway.outcome(&trial).await.succeeded();
}

#[tokio::test]
async fn it_works_within_its_capacity_whatever_it_is_given_and_takes_nothing_while_draining() {
    let machine = Machine::paired(&format!("{DATA}capacity: 2")).await;
    let trials = [(); 4].map(|()| gated(""));
    let (gateway, _daemon) = (&machine.gateway, machine.start());
    for trial in &trials {
        gateway.offer(trial);
    }
    gateway.hears(|claim| claim.key.is_none() && claim.machine.capacity == 2).await;
    assert_eq!(machine.runner.held().unwrap(), 3);
    for trial in &trials[..2] {
        trial.gateway.first_line().await;
    }
    let has_begun = |folder: io::Result<fs::DirEntry>| folder.unwrap().path().join("input.json").exists();
    assert_eq!(fs::read_dir(machine.path("tmp")).unwrap().map(has_begun).filter(|it| *it).count(), 2);

    machine.runner.set_draining(true).unwrap();
    gateway.hears(|claim| claim.machine.draining).await;
    machine.open_gate();
    machine.until_idle().await;
    gateway.books().last_claim = None;
    assert!(gateway.hears(|_| true).await.key.is_none() && gateway.has_waiting());

    machine.runner.set_draining(false).unwrap();
    for trial in &trials {
        gateway.outcome(trial).await.succeeded();
    }
}

#[tokio::test]
async fn one_signal_lets_the_work_end_and_a_second_does_not() {
    let machine = Machine::paired(DATA).await;
    for twice in [true, false] {
        let (trial, mut daemon) = (gated(""), machine.start());
        machine.gateway.offer(&trial);
        trial.gateway.first_line().await;
        signal(&daemon, Signal::TERM);
        machine.gateway.hears(|claim| claim.machine.draining).await;
        if twice {
            signal(&daemon, Signal::TERM);
        } else {
            machine.open_gate();
        }
        assert!(daemon.wait().await.unwrap().success());
        let outcome = machine.gateway.outcome(&trial).await;
        if twice {
            outcome.failed(Environment, "told to stop")
        } else {
            outcome.succeeded()
        };
    }
}
