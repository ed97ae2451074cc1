//! Writes the fixture of a new format.

use std::{fs, path::Path};

use futures::TryStreamExt as _;
use remit_api::{
    Artifact, Capability, DecisionAction, DecisionSpec, Digest, FailureClass, MemoryRequest, Observation, OutputKind,
    Phase,
    protocol::{LogBatch, LogEntry, LogKind, Question, machine::MACHINE_PREFIX},
    receipt::Receipt,
    signing::SigningKey,
};
use remit_driver::Memory;
use remit_engine::notices::{Ledger, Outcome, Target};
use remit_store::{Item, Section, Shelf, Store};
use serde_json::{Value, json};

use super::{Activation, fitting};
use crate::harness::{Answer, MAIN, NAMESPACE, Runner, World, settle, yaml};

#[tokio::test(start_paused = true)]
#[ignore = "writes the fixture of a new format into the target folder"]
async fn record_an_installation_in_the_current_formats() {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("fixture");
    // Whether a journal gets a summary depends on its digests, and so on the keys.
    while !has_summary(&record(&folder).await).await {}
}

async fn record(folder: &Path) -> World {
    fs::remove_dir_all(folder).ok();
    let key = SigningKey::generate_pkcs8().unwrap();
    let world = World::with_key(Store::folder(&folder.join("store")).unwrap(), SigningKey::from_pkcs8(&key).unwrap());
    world.objects().library = yaml(include_str!("../fixtures/library.yaml"));

    let program = refund(&world).await;
    change_and_its_retries(&world).await;
    world.submit("frugal", "workflowRef: {name: frugal}").await;
    world.answer("think", Answer::failed(FailureClass::Budget, "out of tokens")).await;
    every_stage(&world).await;
    world.stop().await;

    let runs: Vec<_> = world.objects().runs.values().cloned().collect();
    // `second` is yet to be recorded, and so to be added to memory.
    for run in runs.iter().filter(|run| run.metadata.name.as_deref() != Some("second")) {
        world.records().keep(run).await.unwrap();
    }
    let request = MemoryRequest { role: Some("scout".to_owned()), run: Some("second".to_owned()), forget: true };
    Memory::of(world.store.project(NAMESPACE)).answer(&request, world.now()).await.unwrap();
    tell_of_the_end(&world, "first", Outcome::Delivered).await;
    tell_of_the_end(&world, "third", Outcome::Failed).await;

    fs::remove_dir_all(folder.join("store/locks")).unwrap();
    fs::write(folder.join("key.der"), key).unwrap();
    fs::write(folder.join("runs.json"), format!("{}\n", json!(runs))).unwrap();
    fs::write(folder.join("program.json"), format!("{}\n", json!(program))).unwrap();
    fs::write(folder.join("third.tar"), world.bundle(&world.run("third")).await).unwrap();
    world
}

async fn has_summary(world: &World) -> bool {
    let project = world.store.project(NAMESPACE);
    for (item, _) in project.items(Section::Shelf(Shelf::Journal)).try_collect::<Vec<_>>().await.unwrap() {
        let Item::Shelved(shelf, digest) = item else { continue };
        let segment: Value = serde_json::from_slice(&project.get(shelf, &digest).await.unwrap()).unwrap();
        if segment["summary"].is_string() {
            return true;
        }
    }
    false
}

async fn refund(world: &World) -> Vec<Activation> {
    world.submit("refund", "workflowRef: {name: refund}").await;
    let steps: Vec<Value> = yaml(
        "
        - calls: [{kind: agent, node: look, input: {}}]
        - unknown: {has: [code@2]}
        - calls: [{kind: approval, node: gate, input: {amount: 5}}]
        - diverged: {call: 0, made: {kind: agent, node: look, input: {again: true}}}
        - calls: [{kind: effect, node: pay, input: {amount: 5}}, {kind: sleep, input: {duration: 1h}}]
        - failure: {message: declined, class: Logic, call: 2}
        - calls: []
        - result: {outputs: {paid: 5}, verdict: PAID}",
    );
    world.converse("refund", steps).await
}

async fn change_and_its_retries(world: &World) {
    world.submit("first", "workflowRef: {name: change}").await;
    let (runner, job) = world.claim("index").await;
    runner.report(&job, &fitting(&job).with("words", &"word ".repeat(1700))).await.unwrap();
    settle().await;
    world.answer("scout", Answer::failed(FailureClass::Retrieval, "no such page")).await;
    let (runner, job) = world.claim("scout").await;
    runner.upload(&job.attempt, "text").await.unwrap();
    let observations = vec![Observation { capability: Capability::Search, subject: "ports".to_owned() }];
    let receipt = Receipt { observations, ..runner.receipt(&job, &fitting(&job)) };
    runner.complete(&job.attempt, runner.sign(receipt)).await.unwrap();
    world.commit("edit", '2').await;
    world.commit("polish", '3').await;
    world.work(|_| Answer::failed(FailureClass::Tests, "red")).await;

    world.submit("second", "{workflowRef: {name: change}, retryOf: {run: first, from: ship}}").await;
    world.work(|_| Answer::failed(FailureClass::Tests, "red")).await;
    world.submit("third", "{workflowRef: {name: change}, retryOf: {run: second}}").await;
    world.work(fitting).await;
    assert_eq!(world.status("third").phase, Phase::Succeeded);
    world.records().keep(&world.run("first")).await.unwrap();
}

/// Leaves `main` with an instance in each stage and activity that can last.
async fn every_stage(world: &World) {
    use DecisionAction::{Approve, Retry, Revise};
    let moved = |verdict: &str| Answer { verdict: Some(verdict.to_owned()), ..Answer::done().with("reason", "fine") };
    world.submit(MAIN, "{skip: [left], overrides: [{node: scout, model: other}]}").await;

    let (asker, job) = world.claim("asker").await;
    asker.ask(&job.attempt, &Question { number: 1, text: "Which port?".to_owned() }).await.unwrap();
    world.answer("asker:question", moved("ASK")).await;
    world.comment("asker", DecisionAction::Answer, "80").await;

    // The revision then leaves the repair dormant.
    world.answer("draft", Answer::failed(FailureClass::Logic, "it broke")).await;
    world.answer("draft:repair", Answer::done()).await;
    for (title, action) in [("first", Revise), ("second", Approve)] {
        world.answer("draft", Answer::done().with("title", title).with("patch", "diff")).await;
        world.answer("steer", moved("APPROVE")).await;
        world.comment("review", action, "Shorter.").await;
    }
    for node in ["flaky", "mended", "each[0].item", "twice[0].once", "call.check"] {
        world.answer(node, Answer::failed(FailureClass::Logic, "it broke")).await;
    }
    world.answer("slow", Answer::failed(FailureClass::Timeout, "too slow")).await;
    world.comment("slow", Retry, "Hurry.").await;
    world.answer("slow", Answer::failed(FailureClass::Timeout, "too slow")).await;
    world.commit("branch.write", '4').await;
    let nap = json!({"calls": [{"kind": "sleep", "input": {"duration": "5m"}}]});
    world.answer("code", Answer::done().with("step", &nap.to_string())).await;

    let attempt_of = |node: &str| world.objects().offers.keys().find(|it| it.node.as_str() == node).unwrap().clone();
    let machine = Runner::new(world, &format!("{MACHINE_PREFIX}desk"));
    let job = machine.claim(&attempt_of("local")).await.unwrap();
    machine.complete(&job.attempt, machine.sign(machine.receipt(&job, &fitting(&job)))).await.unwrap();
    world.driver().queue(&attempt_of("reader"), "desk: it is busy".to_owned()).await.unwrap();
    settle().await;
}

async fn tell_of_the_end(world: &World, name: &str, outcome: Outcome) {
    let (run, mut ledger) = (world.run(name), Ledger::default());
    let target = Target::Messages(world.status(name).notify.remove(0));
    let due = target.due(&run, None, world.now());
    ledger.note(&due, &due[0], outcome, world.now());
    let (project, bytes) = (world.store.project(NAMESPACE), json!(ledger).to_string());
    project.put_deliveries(&run.metadata.uid.unwrap(), &target.digest(), bytes.into()).await.unwrap();
}

impl World {
    async fn answer(&self, node: &str, answer: Answer) {
        let (runner, job) = self.claim(node).await;
        runner.report(&job, &answer).await.unwrap();
    }

    async fn comment(&self, node: &str, action: DecisionAction, comment: &str) {
        let decision = DecisionSpec { comment: Some(comment.to_owned()), ..self.decision(MAIN, node, action) };
        self.decide(&decision, "ann").await.unwrap();
    }

    /// Has the node log a line, and make a commit whose id is all this digit.
    async fn commit(&self, node: &str, digit: char) {
        let ((runner, job), id) = (self.claim(node).await, digit.to_string().repeat(40));
        let entries = vec![LogEntry { time: self.now(), kind: LogKind::Stdout, text: "editing".to_owned() }];
        self.driver().session(&job.attempt).await.unwrap().log(&LogBatch { sequence: 0, entries }).await.unwrap();
        for bytes in [id.as_str(), "diff"] {
            runner.upload(&job.attempt, bytes).await.unwrap();
        }
        let mut receipt = runner.receipt(&job, &Answer { made: Some(id), ..fitting(&job) });
        let diff = Artifact { name: "diff".to_owned(), kind: OutputKind::File, digest: Digest::of(b"diff"), size: 4 };
        receipt.change.as_mut().unwrap().diff = Some(diff);
        runner.complete(&job.attempt, runner.sign(receipt)).await.unwrap();
    }
}
