//! Finished work is reused only while its receipt and outputs still verify.

use std::{fs, time::Duration};

use remit_api::{DecisionAction, Digest, FailureClass, Phase, protocol::Assignment};
use remit_store::Store;
use tokio::time::sleep;

use crate::harness::{Answer, MAIN, NAMESPACE, World};

const PIPELINE: &str = "
nodes:
- {name: fetch, with: {ref: input.ref}, task: {command: [fetch], outputs: [{name: out, kind: text}]}}
- {name: build, with: {source: nodes.fetch.outputs.out}, task: {command: [build], outputs: [{name: out, kind: text}]}}
- {name: ship, onFailure: Fail, task: {command: [ship], outputs: [{name: out, kind: text}]}}
outputs: {built: nodes.build.outputs.out}
";
const CACHED: &str = "
nodes:
- {name: fetch, with: {ref: input.ref}, reuse: {maxAge: 1h}, task: {command: [fetch], outputs: [{name: out, kind: text}]}}
";
const FIRST: &str = "input: {ref: v1}";
const RETRY: &str = "{input: {ref: v1}, retryOf: {run: main}}";

fn succeed(assignment: &Assignment) -> Answer {
    Answer::done().with("out", &format!("{} of {}", assignment.attempt.node, assignment.attempt.run.name))
}

/// Gives the nodes that had to be worked for.
async fn run(world: &World, name: &str, spec: &str) -> Vec<String> {
    world.submit(name, spec).await;
    world.work(succeed).await
}

/// A world in which [`PIPELINE`] has failed at its last node.
async fn failed(store: Store) -> World {
    let world = World::new(store);
    world.define(MAIN, PIPELINE);
    world.submit(MAIN, FIRST).await;
    let fail = || Answer::failed(FailureClass::Logic, "no room");
    world.work(|it| if it.attempt.node.as_str() == "ship" { fail() } else { succeed(it) }).await;
    assert_eq!(world.status(MAIN).phase, Phase::Failed);
    world
}

fn reason(world: &World, run: &str, node: &str) -> String {
    world.node(run, node).checkpoint.unwrap().message
}

#[tokio::test(start_paused = true)]
async fn a_retry_does_only_what_is_left_and_so_does_its_own_retry() {
    let world = failed(Store::in_memory()).await;
    world.restart().await;

    assert_eq!(run(&world, "retry", RETRY).await, ["ship"]);
    assert_eq!(world.status("retry").outputs.unwrap()["built"], "build of main");
    assert_eq!(world.node("retry", "build").receipt, world.node(MAIN, "build").receipt);
    assert_eq!(reason(&world, "retry", "ship"), "it ended Failed in main");

    assert_eq!(run(&world, "third", "{input: {ref: v1}, retryOf: {run: retry}}").await, [""; 0]);
    assert_eq!(world.status("third").phase, Phase::Succeeded);
}

#[tokio::test(start_paused = true)]
async fn a_retry_from_a_node_does_it_and_all_after_it_again() {
    let world = failed(Store::in_memory()).await;
    assert_eq!(run(&world, "retry", "{input: {ref: v1}, retryOf: {run: main, from: build}}").await, ["build", "ship"]);
    assert_eq!(reason(&world, "retry", "build"), "the retry starts at or before it");
}

#[tokio::test(start_paused = true)]
async fn a_retry_does_again_what_has_changed() {
    let world = failed(Store::in_memory()).await;
    assert_eq!(run(&world, "other", "{input: {ref: v2}, retryOf: {run: main}}").await, ["fetch", "build", "ship"]);
    assert_eq!(reason(&world, "other", "build"), "its input has changed");

    world.define(MAIN, &PIPELINE.replace("[build]", "[build, --fast]"));
    assert_eq!(run(&world, "retry", RETRY).await, ["build", "ship"]);
    assert_eq!(reason(&world, "retry", "build"), "its worker has changed");
}

#[tokio::test(start_paused = true)]
async fn work_whose_receipt_or_output_is_damaged_is_done_again() {
    for (shelf, replacement, cause) in [
        ("receipts", Some("{}"), "its receipt is missing or damaged"),
        ("receipts", None, "its receipt is missing or damaged"),
        ("artifacts", Some("build of evil"), "the output out is damaged"),
        ("artifacts", Some("build"), "the output out is not of the size"),
        ("artifacts", None, "the output out is not in the store"),
    ] {
        let folder = tempfile::tempdir().unwrap();
        let world = failed(Store::folder(folder.path()).unwrap()).await;
        let digest = if shelf == "receipts" { world.node(MAIN, "build").receipt } else { None };
        let name = digest.unwrap_or(Digest::of(b"build of main")).hex();
        let path = folder.path().join("v1").join(NAMESPACE).join(shelf).join(name);
        replacement.map_or_else(|| fs::remove_file(&path), |bytes| fs::write(&path, bytes)).unwrap();

        assert_eq!(run(&world, "retry", RETRY).await, ["build", "ship"], "{cause}");
        assert!(reason(&world, "retry", "build").contains(cause), "{}", reason(&world, "retry", "build"));
    }
}

#[tokio::test(start_paused = true)]
async fn a_retry_of_a_run_whose_journal_is_lost_says_so() {
    let folder = tempfile::tempdir().unwrap();
    let world = failed(Store::folder(folder.path()).unwrap()).await;
    let head = world.status(MAIN).journal.unwrap().hex();
    fs::remove_file(folder.path().join("v1").join(NAMESPACE).join("journal").join(head)).unwrap();

    world.submit("retry", RETRY).await;
    assert!(world.status("retry").waiting_for.unwrap().contains("is not in the store"));
}

#[tokio::test(start_paused = true)]
async fn work_that_another_key_vouched_for_is_not_reused() {
    let world = World::with(CACHED);
    run(&world, MAIN, FIRST).await;
    let reinstalled = World::new(world.store.clone());
    reinstalled.define(MAIN, CACHED);
    run(&reinstalled, "unrelated", "input: {ref: v2}").await;

    assert_eq!(run(&reinstalled, "next", FIRST).await, ["fetch"]);
    assert!(reason(&reinstalled, "next", "fetch").starts_with("the receipt"));
}

#[tokio::test(start_paused = true)]
async fn other_runs_reuse_a_result_until_it_is_too_old_and_reuse_does_not_renew_it() {
    let world = World::with(CACHED);
    assert_eq!(run(&world, MAIN, FIRST).await, ["fetch"]);
    assert_eq!(run(&world, "other", "input: {ref: v2}").await, ["fetch"]);

    sleep(Duration::from_mins(59)).await;
    assert_eq!(run(&world, "soon", FIRST).await, [""; 0]);
    assert_eq!((world.status("soon").phase, world.node("soon", "fetch").attempts), (Phase::Succeeded, 0));
    sleep(Duration::from_mins(2)).await;
    assert_eq!(run(&world, "late", FIRST).await, ["fetch"]);
    assert_eq!(reason(&world, "late", "fetch"), "the latest result is older than 1h");
}

#[tokio::test(start_paused = true)]
async fn an_approval_is_never_reused() {
    let world = World::running("nodes: [{name: review, approval: {}}]").await;
    world.decide(&world.decision(MAIN, "review", DecisionAction::Approve), "ann").await.unwrap();
    world.submit("retry", "retryOf: {run: main}").await;
    assert_eq!([MAIN, "retry"].map(|run| world.status(run).phase), [Phase::Succeeded, Phase::AwaitingApproval]);
}

/// Does the work on offer, with every request of an effect failing, and gives each node with its key and its input.
async fn offered(world: &World) -> Vec<(String, String, serde_json::Value)> {
    let mut seen = Vec::new();
    let answer = |it: &Assignment| {
        seen.push((it.attempt.node.to_string(), it.idempotency_key.clone(), it.input.0.clone()));
        if it.attempt.node.as_str() == "post" { Answer::failed(FailureClass::Logic, "500") } else { Answer::done() }
    };
    world.work(answer).await;
    seen
}

#[tokio::test(start_paused = true)]
async fn a_retry_goes_on_from_revised_work_and_sends_an_effect_with_the_same_key() {
    let world = World::running(
        "
        nodes:
        - {name: write, with: {count: revision.count}, task: {command: [write]}}
        - {name: review, approval: {revise: {to: write, max: 1}}}
        - name: post
          onFailure: Fail
          with: {count: revision.count}
          effect: {allowedHosts: [example.com], http: {url: 'https://example.com/'}}",
    )
    .await;
    for action in [DecisionAction::Revise, DecisionAction::Approve] {
        offered(&world).await;
        world.decide(&world.decision(MAIN, "review", action), "ann").await.unwrap();
    }
    let first = offered(&world).await;
    assert_eq!(first[0].2["body"]["count"], 1);

    assert_eq!(run(&world, "retry", "retryOf: {run: main}").await, [""; 0]);
    world.decide(&world.decision("retry", "review", DecisionAction::Approve), "ann").await.unwrap();
    assert_eq!(offered(&world).await, first);
}

#[tokio::test(start_paused = true)]
async fn a_retry_from_one_iteration_gives_that_alone_a_new_key_which_later_retries_keep() {
    let nodes = "[{name: each, loop: {count: 2}}, {name: pay, inside: each, task: {command: [pay]}}]";
    let world = World::running(&format!("nodes: {nodes}")).await;
    let first = offered(&world).await;
    world.submit("again", "retryOf: {run: main, from: 'each[1].pay'}").await;
    let again = offered(&world).await;
    assert_eq!(
        again.iter().map(|(node, key, _)| (&**node, *key == first[1].1)).collect::<Vec<_>>(),
        [("each[1].pay", false)]
    );

    world.define(MAIN, &format!("nodes: {}", nodes.replace("[pay]", "[pay, gently]")));
    world.submit("third", "retryOf: {run: again}").await;
    assert_eq!(offered(&world).await, [first[0].clone(), again[0].clone()]);
}
