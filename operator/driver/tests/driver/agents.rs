//! What the gateway does for agents: questions, commits and evidence.

use remit_api::{
    Capability, CapabilityStatus, DecisionAction, DecisionSpec, Digest, FailureClass, Json, Observation, Phase,
    protocol::{Assignment, Change, Head, Question, Reply},
    receipt::Receipt,
};
use remit_driver::Refusal;

use crate::harness::{Answer, MAIN, Runner, World, assert_refused, yaml};

const BASE: &str = "1111111111111111111111111111111111111111";
const MADE: &str = "2222222222222222222222222222222222222222";

async fn ask(world: &World, job: &Assignment) -> Reply {
    Runner::new(world, "pod").ask(&job.attempt, &Question { number: 1, text: "Which port?".into() }).await.unwrap()
}

#[tokio::test(start_paused = true)]
async fn a_question_and_its_answer_each_outlast_a_restart() {
    let prompt = "prompt: {instructions: Work., worker: {type: codex, model: m}}";
    let world = World::running(&format!("{{questions: {{}}, nodes: [{{name: a, {prompt}}}]}}")).await;
    let (_, job) = world.claim("a").await;
    assert_eq!(ask(&world, &job).await.answer, None);
    world.restart().await;
    assert_eq!(world.status(MAIN).phase, Phase::AwaitingApproval);

    let answer = DecisionSpec { value: Some(Json("80".into())), ..world.decision(MAIN, "a", DecisionAction::Answer) };
    let (held, decided) = tokio::join!(ask(&world, &job), world.decide(&answer, "ann"));
    decided.unwrap();
    assert_eq!(held, yaml("answer: {by: ann, text: '80'}"));
    world.restart().await;
    assert_eq!(ask(&world, &job).await, held);
}

const EDIT_AND_TEST: &str = "
workspace: {mode: Branch, repository: /repo}
nodes:
- {name: edit, task: {command: [x], permissions: {git: {paths: {allow: [src]}}}}}
- {name: test, task: {command: [x]}, onFailure: Fail}
";

async fn commit(runner: &Runner, job: &Assignment, file: &str) -> Result<(), Refusal> {
    let head = Head { commit: MADE.into(), bundle: Digest::of(b"bundle") };
    let change = Some(Change { head, files: vec![file.into()], file_count: 1, diff: None });
    let receipt = Receipt { commit: Some(BASE.into()), change, ..runner.receipt(job, &Answer::done()) };
    runner.complete(&job.attempt, runner.sign(receipt)).await
}

#[tokio::test(start_paused = true)]
async fn a_commit_counts_only_from_a_writer_with_its_bundle_and_within_its_paths() {
    let world = World::running(EDIT_AND_TEST).await;
    let (runner, job) = world.claim("edit").await;
    assert_refused(commit(&runner, &job, "src/a").await, Refusal::Invalid, "is not in the store");
    runner.upload(&job.attempt, "bundle").await.unwrap();
    commit(&runner, &job, "ci/a").await.unwrap();
    assert_eq!(world.node(MAIN, "edit").failure.unwrap().class, FailureClass::Scope);

    world.decide(&world.decision(MAIN, "edit", DecisionAction::Retry), "ann").await.unwrap();
    let (runner, job) = world.claim("edit").await;
    assert_refused(runner.download(&job.attempt, &Digest::of(b"bundle")).await, Refusal::Forbidden, "not among");
    commit(&runner, &job, "src/a").await.unwrap();

    let (reader, job) = world.claim("test").await;
    assert_eq!(reader.download(&job.attempt, &Digest::of(b"bundle")).await.unwrap(), b"bundle");
    assert_refused(reader.upload(&job.attempt, "more").await, Refusal::Forbidden, "as many outputs");
    assert_refused(commit(&reader, &job, "src/a").await, Refusal::Invalid, "may not make");
    let elsewhere = Receipt { heads: Vec::new(), ..reader.receipt(&job, &Answer::done()) };
    assert_refused(reader.complete(&job.attempt, reader.sign(elsewhere)).await, Refusal::Invalid, "other commits");
}

#[tokio::test(start_paused = true)]
async fn a_retry_reuses_a_commit_and_goes_on_from_it() {
    let world = World::running(EDIT_AND_TEST).await;
    let (runner, job) = world.claim("edit").await;
    runner.upload(&job.attempt, "bundle").await.unwrap();
    commit(&runner, &job, "src/a").await.unwrap();
    world.work(|_| Answer::failed(FailureClass::Tests, "red")).await;

    world.submit("again", &format!("retryOf: {{run: {MAIN}}}")).await;
    let edit = world.node("again", "edit");
    assert_eq!((edit.checkpoint.unwrap().reused, edit.commit.as_deref()), (true, Some(MADE)));
    assert_eq!(world.claim("test").await.1.checkout.unwrap().heads[0].commit, MADE);
}

#[tokio::test(start_paused = true)]
async fn evidence_is_kept_for_one_worker_and_only_of_what_was_permitted() {
    let world = World::with(
        "nodes:
        - {name: denied, agent: {role: barred}}
        - {name: first, agent: {role: scout}}
        - {name: other, agent: {role: scout, model: another}}
        - {name: second, agent: {role: scout}}",
    );
    let rest = "requires: {capabilities: [ReadSources, Search]}, worker: {type: model, model: m}";
    world.define_role("barred", &format!("{{{rest}}}"));
    world.define_role("scout", &format!("{{permissions: {{tools: {{allow: [search, read]}}}}, {rest}}}"));
    world.submit(MAIN, "{}").await;

    for (node, was_evidenced) in [("denied", false), ("first", false), ("other", false), ("second", true)] {
        let (runner, job) = world.claim(node).await;
        let evidenced: Vec<_> = job.policy.capabilities.iter().map(|it| it.evidenced_at.is_some()).collect();
        assert_eq!(evidenced, [false, was_evidenced], "{node}");

        runner.upload(&job.attempt, "done").await.unwrap();
        let (name, evidenced_at) = (Capability::Search, Some(world.now()));
        let receipt = Receipt {
            observations: vec![Observation { capability: name, subject: "rust".into() }],
            capabilities: vec![CapabilityStatus { name, available: Some(true), permitted: true, evidenced_at }],
            ..runner.receipt(&job, &Answer::done().with("answer", "done"))
        };
        runner.complete(&job.attempt, runner.sign(receipt)).await.unwrap();
        let shown = world.node(MAIN, node).capabilities.remove(1);
        let is_permitted = node != "denied";
        assert_eq!(
            (shown.available, shown.permitted, shown.evidenced_at.is_some()),
            (Some(true), is_permitted, is_permitted)
        );
    }
}
