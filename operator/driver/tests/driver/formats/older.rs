//! Each thing in `fixtures/v1` opens, and means what it meant.

use std::{
    fs,
    path::{Path, PathBuf},
    time::Duration,
};

use remit_api::{
    DecisionAction, DecisionSpec, Json, MemoryRequest, Phase, WorkflowRun,
    protocol::Question,
    receipt::Statement,
    signing::{Signed, SigningKey},
};
use remit_driver::{Memory, Refusal, RunKey, open_node};
use remit_engine::{
    Changes, Checkpoint, Experience, Forgotten, Plan,
    notices::{Ledger, Target},
};
use remit_store::Store;
use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::time::sleep;

use super::{Activation, fitting};
use crate::harness::{Answer, MAIN, NAMESPACE, Runner, World, assert_refused, settle};

fn fixture(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/driver/fixtures/v1").join(path)
}

fn read<T: DeserializeOwned>(path: &Path) -> T {
    serde_json::from_slice(&fs::read(path).unwrap()).unwrap()
}

/// The files in one folder of the namespace.
fn stored(folder: &str) -> impl Iterator<Item = PathBuf> {
    let entries = walkdir::WalkDir::new(fixture("store/v1/team").join(folder)).into_iter().map(Result::unwrap);
    entries.filter(|entry| entry.file_type().is_file()).map(walkdir::DirEntry::into_path)
}

/// A copy of the installation, whose operator has not looked at any run yet. Its clock is at the fixture's start.
fn installation() -> (World, TempDir) {
    let (folder, key) = (tempfile::tempdir().unwrap(), fs::read(fixture("key.der")).unwrap());
    for file in stored("") {
        let copy = folder.path().join(file.strip_prefix(fixture("store")).unwrap());
        fs::create_dir_all(copy.parent().unwrap()).unwrap();
        fs::copy(file, copy).unwrap();
    }
    let world = World::with_key(Store::folder(folder.path()).unwrap(), SigningKey::from_pkcs8(&key).unwrap());
    for run in read::<Vec<WorkflowRun>>(&fixture("runs.json")) {
        world.objects().put(run);
    }
    (world, folder)
}

/// As [`installation`], at a time just after all that it holds.
pub async fn reopened() -> (World, TempDir) {
    let installation = installation();
    sleep(Duration::from_secs(30)).await;
    installation
}

impl World {
    /// Starts a run of the plan that an earlier one is pinned to.
    pub(super) async fn submit_like(&self, earlier: &str, name: &str) {
        let (mut spec, plan) = (self.run(earlier).spec, self.status(earlier).plan);
        spec.workflow_ref.as_mut().unwrap().revision = plan;
        self.create(name, spec);
        settle().await;
    }
}

/// A later release may add fields. One that it has renamed would be passed over in silence.
#[track_caller]
fn assert_kept(stored: &Value, read: &Value, place: &str) {
    match stored {
        Value::Object(fields) => fields.iter().for_each(|(key, it)| assert_kept(it, &read[key], key)),
        Value::Array(items) => items.iter().enumerate().for_each(|(at, it)| assert_kept(it, &read[at], place)),
        _ => assert_eq!(stored, read, "{place}"),
    }
}

#[track_caller]
fn assert_read_as<T: Serialize + DeserializeOwned>(stored: &Value) {
    assert_kept(stored, &json!(serde_json::from_value::<T>(stored.clone()).unwrap()), std::any::type_name::<T>());
}

#[test]
fn every_stored_field_is_still_read() {
    for file in stored("plans") {
        let plan = Plan::from_bytes(&fs::read(&file).unwrap()).unwrap();
        assert_kept(&read::<Value>(&file)["library"], &json!(plan.library()), "library");
    }
    for file in stored("journal") {
        assert_read_as::<Changes>(&read::<Value>(&file)["changes"]);
    }
    for file in stored("receipts") {
        let statement = read::<Signed>(&file).unverified::<AnyStatement>().unwrap();
        assert_read_as::<Statement>(&statement.0);
    }
    for file in stored("checkpoints") {
        let mut checkpoint: Value = read(&file);
        checkpoint.as_object_mut().unwrap().remove("version");
        assert_read_as::<Checkpoint>(&checkpoint);
    }
    for file in stored("memory") {
        let check =
            if file.ends_with("forgotten") { assert_read_as::<Forgotten> } else { assert_read_as::<Experience> };
        check(&read::<Value>(&file)["content"]);
    }
    for file in stored("deliveries") {
        assert_read_as::<Ledger>(&read(&file));
    }
}

#[derive(Serialize, serde::Deserialize)]
pub struct AnyStatement(pub Value);

impl remit_api::signing::Signable for AnyStatement {
    const TYPE: &'static str = Statement::TYPE;
}

/// The test above says nothing of a field that the fixture lacks.
#[test]
fn the_journals_have_each_stage_activity_and_optional_field() {
    let journals: String = stored("journal").map(|file| fs::read_to_string(file).unwrap()).collect();
    let words = "dormant pending active unwinding recovering backoff helped deadLetter finished \
        attempt recalling loop subworkflow calls timer asking handedOver watching collecting \
        retry repair supervisor person withSupervisor withPeople answered inline stored \
        summary through superseded skip overrides redone writers suspended ending cleansUp outcome \
        files kept commits made diff parents tips decisions samples supervision shown inherited episodes after \
        chosen deadline openedAt haltsScope fingerprint heads permissions runner revision tries starvedOn start tip \
        advice history memo blamesCall isRedoing turn passes likeness reset fromBody \
        queued isUrgent holder stall mayAsk inquiry running parked approved";
    let missing: Vec<_> = words.split(' ').filter(|word| !journals.contains(&format!("\"{word}\""))).collect();
    assert_eq!(missing, [""; 0]);
}

#[tokio::test(start_paused = true)]
async fn each_journal_replays_to_its_runs_phases_and_each_record_verifies() {
    let (world, _folder) = reopened().await;
    let runs: Vec<_> = world.objects().runs.values().cloned().collect();
    for run in &runs {
        let ((state, replayed), shown) = (world.replay(run).await, run.status.as_ref().unwrap());
        assert_eq!((replayed.phase, &replayed.usage, &replayed.outputs), (shown.phase, &shown.usage, &shown.outputs));
        for node in shown.nodes.iter().filter(|node| node.started_at.is_some()) {
            assert_kept(&json!(node), &json!(state.node(&node.name)), node.name.as_str());
        }
    }
    world.sweep(None).await;
    world.sweep(None).await;
    for run in &runs {
        world.assert_whole(run).await;
    }
    let scout = open_node(&world.store, &world.run("first"), &"scout".parse().unwrap()).await.unwrap().unwrap();
    assert_eq!(scout.attempts.iter().map(|it| it.failure.is_some()).collect::<Vec<_>>(), [true, false]);

    let bundle = fs::read(fixture("third.tar")).unwrap();
    assert_eq!(world.findings(&bundle).await, [""; 0]);
    assert!(world.bundle(&world.run("third")).await == bundle);
    for (name, phase) in [("first", Phase::Failed), ("third", Phase::Succeeded), (MAIN, Phase::Cancelled)] {
        let key = RunKey { namespace: NAMESPACE.to_owned(), name: name.to_owned() };
        assert_eq!(world.records().find(&key, "").await.unwrap().unwrap().status.unwrap().phase, phase);
    }
}

#[tokio::test(start_paused = true)]
async fn the_live_runs_go_on_to_their_ends() {
    let (world, _folder) = reopened().await;
    world.restart().await;
    let approve = world.decision(MAIN, "review", DecisionAction::Approve);
    assert_refused(world.decide(&approve, "ann").await, Refusal::Invalid, "ann has approved already");
    world.decide(&approve, "bob").await.unwrap();
    let offer = |node: &str| world.objects().offers.values().find(|it| it.attempt.node.as_str() == node).cloned();
    assert_eq!(offer("publish").unwrap().files.len(), 1);
    assert_eq!(offer("reader").unwrap().files[0].kept_on.as_deref(), Some("desk"));
    assert_eq!(offer("branch.test").unwrap().checkout.unwrap().heads[0].commit, "4".repeat(40));
    assert_eq!(offer("scout").unwrap().input["remitMemory"][0]["run"], "first");

    let mut asker = offer("scout").unwrap().attempt;
    asker.node = "asker".parse().unwrap();
    let question = Question { number: 1, text: "Which port?".to_owned() };
    assert_eq!(Runner::new(&world, "pod").ask(&asker, &question).await.unwrap().answer.unwrap().text, "80");

    for node in ["each[0].item", "slow"] {
        world.rule(MAIN, node, DecisionAction::Retry).await;
    }
    let top_up = world.decision("frugal", "run:envelope", DecisionAction::TopUp);
    world.decide(&DecisionSpec { value: Some(Json(json!({"maxTokens": 1000}))), ..top_up }, "ann").await.unwrap();
    let watch = world.objects().watches.pop_first().unwrap().1;
    world.driver().observe(&watch.run, &watch.node, Ok(Some(json!({"ready": true})))).await.unwrap();

    let mut worked = world.work(fitting).await;
    worked.sort();
    let at_once = "branch.test call.tidy each[0].item each[1].item mended mended:repair publish reader scout slow think \
        twice:supervisor twice[0].once";
    assert_eq!(worked.join(" "), at_once);
    sleep(Duration::from_mins(6)).await;
    let result = Answer::done().with("step", r#"{"result": {}}"#);
    let worked = world.work(|it| if it.attempt.node.as_str() == "code" { result.clone() } else { fitting(it) }).await;
    assert_eq!(worked, ["asker", "code", "flaky"]);
    assert_eq!([MAIN, "frugal"].map(|run| world.status(run).phase), [Phase::Succeeded; 2]);
    assert_eq!(*world.status(MAIN).outputs.unwrap(), json!({"title": "second", "call": "call.check: it broke"}));
}

/// If what a fingerprint or a key is made from changed, all this would be lost with no error.
#[tokio::test(start_paused = true)]
async fn later_runs_find_the_results_the_evidence_and_the_memory() {
    let (world, _folder) = reopened().await;
    world.submit_like("second", "retry").await;
    assert_eq!(world.work(fitting).await, ["ship"]);
    assert_eq!(*world.status("retry").outputs.unwrap(), json!({"size": 8500}));

    world.records().keep(&world.run("second")).await.unwrap();
    let listed = Memory::of(world.store.project(NAMESPACE)).answer(&MemoryRequest::default(), world.now()).await;
    assert_eq!(listed.unwrap().episodes.iter().map(|it| it.run.as_str()).collect::<Vec<_>>(), ["first", "third"]);

    world.submit_like("first", "fresh").await;
    assert!(world.node("fresh", "index").checkpoint.unwrap().reused);
    let (_, scout) = world.claim("scout").await;
    assert!(scout.policy.capabilities[0].evidenced_at.is_some());
    assert_eq!(scout.input["remitMemory"].as_array().unwrap().len(), 2);
    assert_eq!(world.node("fresh", "scout").routing.unwrap().evidence[0].accepted, 1);
}

#[tokio::test(start_paused = true)]
async fn a_program_is_asked_the_same_and_its_steps_do_the_same() {
    let (world, _folder) = installation();
    let recorded: Vec<Activation> = read(&fixture("program.json"));
    world.submit_like("refund", "again").await;
    let replayed = world.converse("again", recorded.iter().map(|it| it.step.clone())).await;
    assert_kept(&json!(recorded), &json!(replayed), "activations");
    let status = world.status("again");
    assert_eq!((status.verdict.unwrap(), status.outputs.unwrap().0), ("PAID".to_owned(), json!({"paid": 5})));
}

#[tokio::test(start_paused = true)]
async fn a_letter_that_was_delivered_is_not_sent_again_and_one_that_failed_is() {
    let (world, _folder) = reopened().await;
    for (name, is_sent_again) in [("first", false), ("third", true)] {
        let (run, target) = (world.run(name), Target::Messages(world.status(name).notify.remove(0)));
        let stored =
            world.store.project(NAMESPACE).deliveries(run.metadata.uid.as_ref().unwrap(), &target.digest()).await;
        let (ledger, due) =
            (Ledger::from_bytes(&stored.unwrap().unwrap()).unwrap(), target.due(&run, None, world.now()));
        let next = ledger.next(&due).map(|(_, time)| time > jiff::Timestamp::MIN);
        assert_eq!((due.len(), next), (1, is_sent_again.then_some(true)), "{name}");
    }
}
