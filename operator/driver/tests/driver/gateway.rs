//! The second check: nothing that an executor says is taken on its word.

use std::time::Duration;

use remit_api::{
    Digest, FailureClass, Phase,
    protocol::{Assignment, Proof},
    receipt::{Receipt, Statement},
    signing::{Signed, SigningKey},
};
use remit_driver::Refusal;
use remit_store::Shelf;

use crate::harness::{Answer, MAIN, NAMESPACE, Runner, World, assert_refused, stream};

const BUILD: &str = "
nodes:
- name: build
  with: {target: \"'linux'\"}
  task:
    command: [work]
    outputs:
    - {name: score, kind: json, maxBytes: 8, schema: {type: integer}}
    - {name: binary, kind: file, maxBytes: 100}
    verdicts: [{name: GOOD}]
    successCriteria: [{name: enough, statement: It scores five., check: outputs.score >= 5}]
- {name: ship, with: {binary: nodes.build.outputs.binary}, task: {command: [work]}}
";

fn honest() -> Answer {
    Answer { verdict: Some("GOOD".to_owned()), ..Answer::done().with("score", "7").with("binary", "ELF") }
}

async fn claimed() -> (World, Runner, Assignment) {
    let world = World::running(BUILD).await;
    let (runner, assignment) = world.claim("build").await;
    (world, runner, assignment)
}

async fn is_countersigned(world: &World) -> bool {
    let digest = world.node(MAIN, "build").receipt.unwrap();
    let bytes = world.store.project(NAMESPACE).get(Shelf::Receipts, &digest).await.unwrap();
    serde_json::from_slice::<Signed>(&bytes).unwrap().verify::<Statement>(&world.key.public_key()).is_ok()
}

#[tokio::test(start_paused = true)]
async fn a_claim_of_success_that_breaks_the_contract_fails_and_is_not_countersigned() {
    for (answer, cause) in [
        (Answer { outputs: [("score".into(), "7".into())].into(), ..honest() }, "outputs.binary is missing"),
        (honest().with("score", "seven"), "outputs.score is not JSON"),
        (honest().with("score", "[7]"), "outputs.score"),
        (honest().with("score", "777777777"), "past its maxBytes of 8"),
        (honest().with("score", "4"), "It scores five."),
        (Answer { verdict: Some("GREAT".to_owned()), ..honest() }, "is not one of GOOD"),
    ] {
        let (world, runner, build) = claimed().await;
        runner.report(&build, &answer).await.unwrap();

        let node = world.node(MAIN, "build");
        assert_eq!((node.phase, node.verdict, world.take_offers()), (Phase::DeadLettered, None, vec![]), "{cause}");
        let failure = node.failure.unwrap();
        assert!(failure.class == FailureClass::Contract && failure.message.contains(cause), "{failure}");
        assert!(!is_countersigned(&world).await, "{cause}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_receipt_that_lies_is_refused_and_an_honest_one_still_counts() {
    type Lie = (fn(&mut Receipt), fn(String) -> Refusal, &'static str);
    let lies: [Lie; 8] = [
        (|it| it.input_digest = Digest::of(b"other"), Refusal::Invalid, "is for another input"),
        (|it| it.contract_digest = Digest::of(b"other"), Refusal::Invalid, "is for another contract"),
        (|it| it.attempt.number = 2, Refusal::Forbidden, "is for another attempt"),
        (|it| it.executor.name = "other".to_owned(), Refusal::Forbidden, "another attempt or executor"),
        (|it| it.artifacts[0].digest = Digest::of(b"other"), Refusal::Invalid, "binary is not in the store"),
        (|it| it.artifacts[0].size = 1, Refusal::Invalid, "binary is not of the size"),
        (|it| it.artifacts.push(it.artifacts[0].clone()), Refusal::Invalid, "more outputs than the contract"),
        (|it| it.commit = Some("--help".to_owned()), Refusal::Invalid, "names no commit id"),
    ];
    let (world, runner, build) = claimed().await;
    let (before, truth) = (world.run(MAIN), runner.receipt(&build, &honest()));
    for bytes in honest().outputs.values() {
        runner.upload(&build.attempt, bytes).await.unwrap();
    }

    for (alter, kind, cause) in lies {
        let mut receipt = truth.clone();
        alter(&mut receipt);
        assert_refused(runner.complete(&build.attempt, runner.sign(receipt)).await, kind, cause);
    }
    let by_another = Runner::new(&world, "pod").sign(truth.clone());
    assert_refused(runner.complete(&build.attempt, by_another).await, Refusal::Forbidden, "the receipt");
    assert_eq!(world.run(MAIN), before);

    runner.complete(&build.attempt, runner.sign(truth)).await.unwrap();
    assert_eq!(world.node(MAIN, "build").phase, Phase::Succeeded);
    assert!(is_countersigned(&world).await);
}

#[tokio::test(start_paused = true)]
async fn uploads_are_bounded_in_size_and_number_and_must_match_their_digest() {
    let (world, runner, build) = claimed().await;
    let (long, session) =
        ("x".repeat(101), world.call(async |driver| driver.session(&build.attempt).await).await.unwrap());

    assert_refused(runner.upload(&build.attempt, &long).await, Refusal::Invalid, "larger than 100 bytes");
    assert_refused(session.upload(&Digest::of(b"ELF"), stream("other")).await, Refusal::Invalid, "expected the bytes");
    for bytes in [long.as_bytes(), b"ELF", b"other"] {
        assert!(world.store.project(NAMESPACE).artifact_size(&Digest::of(bytes)).await.is_err());
    }
    runner.upload(&build.attempt, "ELF").await.unwrap();
    assert_refused(runner.upload(&build.attempt, "third").await, Refusal::Forbidden, "as many outputs as it declares");
}

#[tokio::test(start_paused = true)]
async fn an_attempt_downloads_only_the_files_that_it_was_assigned() {
    let (world, builder, build) = claimed().await;
    builder.report(&build, &honest()).await.unwrap();
    let (runner, ship) = world.claim("ship").await;

    assert_eq!(runner.download(&ship.attempt, &Digest::of(b"ELF")).await.unwrap(), b"ELF");
    assert_refused(runner.download(&ship.attempt, &Digest::of(b"7")).await, Refusal::Forbidden, "not among");
    assert_refused(builder.download(&build.attempt, &Digest::of(b"ELF")).await, Refusal::Gone, "is over");
}

#[tokio::test(start_paused = true)]
async fn input_that_names_a_file_of_another_run_gives_no_right_to_it() {
    let (world, builder, build) = claimed().await;
    builder.report(&build, &honest()).await.unwrap();
    let (_, ship) = world.claim("ship").await;

    world.define("reader", "nodes: [{name: read, with: {binary: input.binary}, task: {command: [work]}}]");
    world.submit("other", &format!("{{workflowRef: {{name: reader}}, input: {}}}", *ship.input)).await;
    let (runner, read) = world.claim("read").await;
    assert_eq!(read.input, ship.input);
    assert_refused(runner.download(&read.attempt, &Digest::of(b"ELF")).await, Refusal::Forbidden, "not among");
}

#[tokio::test(start_paused = true)]
async fn only_the_holders_own_fresh_token_opens_a_session() {
    let (world, runner, build) = claimed().await;
    let open = async |key: &SigningKey, expires| {
        let token = Signed::new(&Proof { attempt: build.attempt.clone(), expires }, key).to_token();
        world.call(async |driver| driver.authenticate(&token).await.map(drop)).await
    };
    let (now, minute) = (world.now(), Duration::from_mins(1));

    open(&runner.key, now + minute).await.unwrap();
    assert_refused(open(&Runner::new(&world, "pod").key, now + minute).await, Refusal::Forbidden, "the token");
    assert_refused(open(&runner.key, now - minute).await, Refusal::Forbidden, "has expired");
    assert_refused(open(&runner.key, now + minute * 120).await, Refusal::Forbidden, "more than an hour");
}

#[tokio::test(start_paused = true)]
async fn a_damaged_log_does_not_hold_up_the_node_that_collects_it() {
    let folder = tempfile::tempdir().unwrap();
    let world = World::new(remit_store::Store::folder(folder.path()).unwrap());
    world.define(MAIN, "nodes: [{name: build, task: {command: [work]}}, {name: logs, collect: {}}]");
    world.submit(MAIN, "{}").await;
    let (runner, job) = world.claim("build").await;
    let log = folder.path().join(format!("v1/{NAMESPACE}/logs/{}/{}", job.attempt.run.uid, job.attempt.id()));
    std::fs::create_dir_all(&log).unwrap();
    std::fs::write(log.join("000000"), "{broken").unwrap();
    runner.report(&job, &Answer::done()).await.unwrap();
    crate::harness::settle().await;

    let collected = world.node(MAIN, "logs").artifacts[0].digest;
    let bytes = world.store.project(NAMESPACE).get(Shelf::Artifacts, &collected).await.unwrap();
    assert!(String::from_utf8_lossy(&bytes).contains("the rest of this log is left out"));
}
