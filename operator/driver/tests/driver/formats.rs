//! What one release has stored, later ones must run on. What a later one has stored, this one must leave alone.
//!
//! `fixtures/v1` holds the plan and journal of a live run in the first format. Never change those files.

use std::{fs, path::Path, time::Duration};

use remit_api::{DecisionAction, Digest, FailureClass, Phase, WorkflowRunStatus};
use remit_driver::Refusal;
use remit_engine::{Changes, Plan};
use remit_store::{Shelf, Store};
use serde_json::{Value, json};
use tokio::time::sleep;

use crate::harness::{Answer, MAIN, NAMESPACE, World, assert_refused, settle};

const PLAN: &str = include_str!("fixtures/v1/plan.json");
const JOURNAL: &str = include_str!("fixtures/v1/journal.jsonl");

async fn put(world: &World, shelf: Shelf, text: &str) -> Digest {
    world.store.project(NAMESPACE).put(shelf, text.trim_end().to_owned().into()).await.unwrap()
}

/// Has a new operator find this segment named in status.
async fn restart_at(world: &World, journal: Digest) {
    let mut run = world.run(MAIN);
    run.status = Some(WorkflowRunStatus { phase: Phase::Running, journal: Some(journal), ..Default::default() });
    world.objects().put(run);
    world.restart().await;
}

#[tokio::test(start_paused = true)]
async fn a_run_stored_in_the_first_format_goes_on_to_its_end() {
    use Phase::{AwaitingApproval, DeadLettered, Failed, Queued, Running, Succeeded};
    let world = World::new(Store::in_memory());
    world.stop().await;
    world.submit(MAIN, "{}").await;
    let mut last = put(&world, Shelf::Plans, PLAN).await;
    for segment in JOURNAL.lines() {
        last = put(&world, Shelf::Journal, segment).await;
    }
    sleep(Duration::from_secs(1)).await;
    restart_at(&world, last).await;

    for (node, phase) in [
        ("steer", Succeeded),
        ("review", AwaitingApproval),
        ("publish", Queued),
        ("mended:repair", Running),
        ("each[0].item", DeadLettered),
        ("call.check", Failed),
    ] {
        assert_eq!(world.node(MAIN, node).phase, phase, "{node}");
    }
    assert_eq!(world.status(MAIN).supervision.len(), 2);
    let approve = world.decision(MAIN, "review", DecisionAction::Approve);
    assert_refused(world.decide(&approve, "ann").await, Refusal::Invalid, "ann has approved already");
    world.decide(&approve, "bob").await.unwrap();
    assert_eq!(world.objects().offers.values().flat_map(|it| &it.files).count(), 1);
    world.decide(&world.decision(MAIN, "each[0].item", DecisionAction::Retry), "ann").await.unwrap();
    let watch = world.objects().watches.pop_first().unwrap().1;
    let ready = Ok(Some(json!({"ready": true})));
    world.call(async |driver| driver.observe(&watch.run, &watch.node, ready).await).await.unwrap();

    let worked = world.work(|_| Answer::done()).await;
    assert_eq!(worked, ["call.tidy", "each[0].item", "each[1].item", "mended:repair", "publish", "mended"]);
    sleep(Duration::from_mins(6)).await;
    assert_eq!(world.work(|_| Answer::done()).await, ["flaky", "held"]);
    let status = world.status(MAIN);
    assert_eq!(status.phase, Succeeded);
    assert_eq!(*status.outputs.unwrap(), json!({"title": "second", "call": "call.check: it broke"}));
}

/// A field that has been renamed would be passed over in silence.
#[test]
fn every_field_of_the_first_format_is_still_read() {
    fn assert_kept(stored: &Value, read: &Value, place: &str) {
        match stored {
            Value::Object(fields) => fields.iter().for_each(|(key, it)| assert_kept(it, &read[key], key)),
            Value::Array(items) => items.iter().enumerate().for_each(|(at, it)| assert_kept(it, &read[at], place)),
            _ => assert_eq!(stored, read, "{place}"),
        }
    }
    let plan = Plan::from_bytes(PLAN.as_bytes()).unwrap().to_bytes();
    assert_kept(&serde_json::from_str(PLAN).unwrap(), &serde_json::from_slice(&plan).unwrap(), "plan");
    for segment in JOURNAL.lines() {
        let stored = serde_json::from_str::<Value>(segment).unwrap()["changes"].take();
        assert_kept(&stored, &json!(serde_json::from_str::<Changes>(&stored.to_string()).unwrap()), "changes");
    }
}

#[tokio::test(start_paused = true)]
async fn a_journal_of_a_newer_version_is_named_and_left_alone_until_the_run_is_cancelled() {
    let world = World::running("nodes: [{name: build, task: {command: [work]}}]").await;
    let (runner, build) = world.claim("build").await;
    let known = world.status(MAIN).journal.unwrap();
    let newer = put(&world, Shelf::Journal, &json!({"version": 1000, "parents": [known]}).to_string()).await;
    restart_at(&world, newer).await;

    let (cause, writes) = ("version 1000 needs a newer Remit", world.objects().writes);
    sleep(Duration::from_hours(1)).await;
    assert_refused(runner.report(&build, &Answer::done()).await, Refusal::Unavailable, cause);
    let status = world.status(MAIN);
    assert!(status.waiting_for.unwrap().contains(cause));
    assert_eq!((status.phase, status.journal, world.objects().writes), (Phase::Running, Some(newer), writes));

    world.edit(MAIN, |spec| spec.cancel = true);
    sleep(Duration::from_mins(1)).await;
    assert_eq!(world.status(MAIN).phase, Phase::Cancelled);
}

#[tokio::test(start_paused = true)]
#[ignore = "writes the fixture of a new format into the target folder"]
async fn record_a_run_in_the_current_format() {
    let world = World::with(include_str!("fixtures/stages.yaml"));
    world.define_role("lead", "{mission: Steer., budget: {maxCostUsd: '0.10'}, worker: {type: command, command: [x]}}");
    world.define(
        "inner",
        "nodes: [{name: check, onFailure: Fail, task: {command: [x]}}, {name: tidy, always: true, task: {command: [x]}}]",
    );
    world.submit(MAIN, "{}").await;
    let answer = async |node: &str, answer: Answer| {
        let (runner, assignment) = world.claim(node).await;
        runner.report(&assignment, &answer).await.unwrap();
    };
    for (title, action) in [("first", DecisionAction::Revise), ("second", DecisionAction::Approve)] {
        answer("draft", Answer::done().with("title", title).with("patch", "diff")).await;
        answer("steer", Answer { verdict: Some("APPROVE".to_owned()), ..Answer::done().with("reason", "fine") }).await;
        world.decide(&world.decision(MAIN, "review", action), "ann").await.unwrap();
    }
    for node in ["flaky", "mended", "each[0].item", "call.check"] {
        answer(node, Answer::failed(FailureClass::Logic, "it broke")).await;
    }
    world.claim("held").await;
    settle().await;

    let (project, status, mut journal) = (world.store.project(NAMESPACE), world.status(MAIN), Vec::new());
    let mut next = status.journal;
    while let Some(digest) = next {
        let segment = project.get(Shelf::Journal, &digest).await.unwrap();
        next = serde_json::from_slice::<Value>(&segment).unwrap()["previous"].as_str().map(|it| it.parse().unwrap());
        journal = [&segment, &b"\n"[..], &journal].concat();
    }
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR"));
    fs::write(folder.join("plan.json"), project.get(Shelf::Plans, &status.plan.unwrap()).await.unwrap()).unwrap();
    fs::write(folder.join("journal.jsonl"), journal).unwrap();
}
