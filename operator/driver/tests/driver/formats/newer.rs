//! What a later release has stored is refused by name, however its shape has changed.

use std::time::Duration;

use futures::TryStreamExt as _;
use remit_api::{Digest, Phase, WorkflowRunStatus, receipt::Statement, signing::Signed};
use remit_driver::{Refusal, RunKey};
use remit_engine::Plan;
use remit_store::{Item, Section, Shelf};
use serde_json::{Value, json};
use tokio::time::sleep;

use super::older::{AnyStatement, reopened};
use crate::harness::{Answer, MAIN, NAMESPACE, World, assert_refused};

const NEWER: &str = r#"{"version": 2, "shape": "another"}"#;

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

#[test]
fn a_newer_plan_is_named() {
    let error = Plan::from_bytes(NEWER.as_bytes()).unwrap_err();
    assert_eq!(error.to_string(), "the stored plan cannot be read: its version, 2, needs a newer Remit");
}

#[tokio::test(start_paused = true)]
async fn newer_checkpoints_and_evidence_do_not_count_and_stop_a_sweep() {
    let (world, _folder) = reopened().await;
    let project = world.store.project(NAMESPACE);
    for item in [world.items(Section::Checkpoints).await, world.items(Section::Evidence).await].concat() {
        match item {
            Item::Checkpoint(key) => project.put_checkpoint(&key, NEWER.into()).await.unwrap(),
            Item::Evidence(key) => project.put_evidence(&key, NEWER.into()).await.unwrap(),
            other => panic!("{other:?}"),
        }
    }
    let cause = "version 2 needs a newer Remit";
    assert_refused(world.begin_sweep(None, world.now()).finish().await, Refusal::Invalid, cause);

    world.submit_like("first", "fresh").await;
    let checkpoint = world.node("fresh", "index").checkpoint.unwrap();
    assert!(!checkpoint.reused && checkpoint.message.contains(cause), "{checkpoint:?}");
    let (runner, job) = world.claim("index").await;
    runner.report(&job, &super::fitting(&job)).await.unwrap();
    assert_eq!(world.claim("scout").await.1.policy.capabilities[0].evidenced_at, None);
}

#[tokio::test(start_paused = true)]
async fn a_newer_record_is_named() {
    let (world, _folder) = reopened().await;
    let project = world.store.project(NAMESPACE);
    let keys: Vec<_> = project.records(Some("first")).try_collect().await.unwrap();
    let mut record: Value = serde_json::from_slice(&project.record(&keys[0]).await.unwrap()).unwrap();
    record["payloadType"] = "application/vnd.remit.record.v2+json".into();
    project.put_record(&keys[0], record.to_string().into()).await.unwrap();
    let found = world.records().find(&RunKey { namespace: NAMESPACE.to_owned(), name: "first".to_owned() }, "").await;
    assert_refused(found, Refusal::Invalid, "its version, 2, needs a newer Remit");
}

#[tokio::test(start_paused = true)]
async fn a_newer_receipt_is_named() {
    let world = World::running("nodes: [{name: build, task: {command: [work]}}]").await;
    let (runner, job) = world.claim("build").await;
    let mut statement = json!(Statement::from(runner.receipt(&job, &Answer::done())));
    statement["predicateType"] = "https://remit.dev/receipt/v2".into();
    let signed = Signed::new(&AnyStatement(statement), &runner.key);
    assert_refused(runner.complete(&job.attempt, signed).await, Refusal::Forbidden, "https://remit.dev/receipt/v2");
}
