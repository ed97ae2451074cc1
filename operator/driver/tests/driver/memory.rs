//! Episodes on their way from a run's record to a later run's journal.

use futures::TryStreamExt as _;
use remit_api::{Digest, FailureClass, MemoryRequest, Phase, protocol::Assignment};
use remit_driver::{Memory, Refusal};
use remit_store::Page;

use crate::harness::{Answer, MAIN, NAMESPACE, World, assert_refused};

const WORKFLOW: &str = "
nodes:
- {name: fix, onFailure: Fail, agent: {role: fixer}}
- {name: ship, onFailure: Fail, task: {command: [ship]}}
";
const ROLE: &str = "{memory: {episodes: 3}, worker: {type: command, command: [fix]}}";

fn world(role: &str) -> World {
    let world = World::with(WORKFLOW);
    world.define_role("fixer", role);
    world
}

fn runs_shown(assignment: &Assignment) -> Vec<String> {
    let episodes = assignment.input.0["remitMemory"].as_array().into_iter().flatten();
    episodes.map(|it| it["run"].as_str().unwrap().to_owned()).collect()
}

impl World {
    /// Takes a run to its end and records it, and gives the runs that `fix` was shown, if it had to work.
    async fn play(&self, name: &str, spec: &str, ships: bool) -> Option<Vec<String>> {
        self.submit(name, spec).await;
        let mut shown = None;
        let script = |assignment: &Assignment| match assignment.role {
            Some(_) => {
                shown = Some(runs_shown(assignment));
                Answer::done()
            }
            None if ships => Answer::done(),
            None => Answer::failed(FailureClass::Logic, "no room"),
        };
        self.work(script).await;
        self.records().keep(&self.run(name)).await.unwrap();
        shown
    }

    fn memory(&self) -> Memory {
        Memory::of(self.store.project(NAMESPACE))
    }

    async fn remembered(&self) -> Vec<String> {
        self.memory()
            .answer(&MemoryRequest::default(), self.now())
            .await
            .unwrap()
            .episodes
            .into_iter()
            .map(|it| it.run)
            .collect()
    }

    async fn forget(&self, run: &str) {
        let request = MemoryRequest { run: Some(run.to_owned()), forget: true, role: None };
        assert_eq!(self.memory().answer(&request, self.now()).await.unwrap().forgotten, 1);
    }

    async fn roles_remembered(&self) -> usize {
        self.store.project(NAMESPACE).memories().try_collect::<Vec<_>>().await.unwrap().len()
    }
}

#[tokio::test(start_paused = true)]
async fn a_run_keeps_what_it_was_shown_through_forgetting_and_a_restart() {
    let world = world(ROLE);
    world.play("first", "{}", false).await;
    world.submit(MAIN, "{}").await;
    let offered = world.take_offers().remove(0);
    assert_eq!(runs_shown(&offered), ["first"]);

    world.forget("first").await;
    world.restart().await;
    let (runner, claimed) = world.claim("fix").await;
    assert_eq!(claimed, offered);
    let mut blind = runner.receipt(&claimed, &Answer::done());
    blind.input_digest = Digest::of_json(&serde_json::json!({}));
    assert_refused(runner.complete(&claimed.attempt, runner.sign(blind)).await, Refusal::Invalid, "another input");
    runner.report(&claimed, &Answer::done()).await.unwrap();
    world.work(|_| Answer::done()).await;

    let run = world.run(MAIN);
    world.records().keep(&run).await.unwrap();
    assert_eq!((world.status(MAIN).phase, world.replay(&run).await.1), (Phase::Succeeded, world.status(MAIN)));
    world.assert_whole(&run).await;
    world.assert_whole(&world.run("first")).await;
    assert_eq!(world.play("third", "{}", true).await.unwrap(), [MAIN]);
}

#[tokio::test(start_paused = true)]
async fn a_run_that_is_recorded_again_is_not_remembered_again() {
    let world = world(ROLE);
    for name in ["kept", "forgotten"] {
        world.play(name, "{}", true).await;
    }
    world.forget("forgotten").await;
    // As if the operator had died between the episodes and the records.
    let project = world.store.project(NAMESPACE);
    let keys: Vec<_> = project.records(None).try_collect().await.unwrap();
    for key in &keys {
        project.remove_record(key).await.unwrap();
        world.records().keep(&world.run(&key.name)).await.unwrap();
    }
    assert_eq!((keys.len(), world.remembered().await), (2, vec!["kept".to_owned()]));
}

#[tokio::test(start_paused = true)]
async fn a_run_that_is_forgotten_before_it_is_recorded_is_never_remembered() {
    for (role, run, remembered) in [
        (None, Some("ended"), &["live", "later"][..]),
        (None, Some("live"), &["ended", "later"]),
        (None, Some("later"), &["ended", "live", "later"]),
        (None, None, &["live", "later"]),
        (Some("fixer"), None, &["live", "later"]),
        (Some("other"), None, &["ended", "live", "later"]),
    ] {
        let world = world(ROLE);
        world.submit("ended", "{}").await;
        world.work(|_| Answer::done()).await;
        world.submit("live", "{}").await;
        let request = MemoryRequest { role: role.map(str::to_owned), run: run.map(str::to_owned), forget: true };
        world.memory().answer(&request, world.now()).await.unwrap();

        world.work(|_| Answer::done()).await;
        for name in ["ended", "live"] {
            world.records().keep(&world.run(name)).await.unwrap();
        }
        world.play("later", "{}", true).await;
        assert_eq!(world.remembered().await, remembered, "{request:?}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_retry_reuses_finished_work_and_what_it_does_anew_sees_the_memory_of_today() {
    let world = world(ROLE);
    world.play("first", "{}", true).await;
    assert_eq!(world.play(MAIN, "{}", false).await.unwrap(), ["first"]);
    world.forget("first").await;
    assert_eq!(world.play("second", "retryOf: {run: main}", false).await, None);
    assert_eq!(world.play("third", "retryOf: {run: second}", false).await, None);

    world.define_role("fixer", &ROLE.replace("[fix]", "[mend]"));
    assert_eq!(world.play("fourth", "retryOf: {run: third}", true).await.unwrap(), ["third", "second", MAIN]);
}

#[tokio::test(start_paused = true)]
async fn only_a_role_with_memory_leaves_a_file_and_that_expires_with_the_records() {
    let world = world("{worker: {type: command, command: [fix]}}");
    world.play("plain", "{}", true).await;
    assert_eq!(world.roles_remembered().await, 0);

    world.define_role("fixer", ROLE);
    for name in ["deleted", "existing"] {
        world.play(name, "{}", true).await;
    }
    world.objects().runs.remove("deleted");
    world.sweep(None).await;
    assert_eq!(world.remembered().await, ["deleted", "existing"]);
    world.sweep(Some(0)).await;
    assert_eq!(world.remembered().await, ["existing"]);
    world.objects().runs.clear();
    world.sweep(Some(0)).await;
    assert_eq!(world.roles_remembered().await, 0);
}

#[tokio::test(start_paused = true)]
async fn a_memory_that_cannot_be_read_holds_up_no_run_and_a_newer_one_is_left_alone() {
    let (world, page) = (world(ROLE), Page::Role(Digest::of(b"fixer")));
    let project = world.store.project(NAMESPACE);
    let plant = async |bytes: &'static str| project.memory_writer(page).await.unwrap().put(bytes.into()).await;

    plant("{broken").await.unwrap();
    assert_eq!(world.play("first", "{}", true).await, Some(vec![]));
    assert_eq!(world.remembered().await, ["first"]);

    let newer = r#"{"version": 2, "roles": 7}"#;
    plant(newer).await.unwrap();
    assert_eq!(world.play("second", "{}", true).await, Some(vec![]));
    assert_refused(
        world.memory().answer(&MemoryRequest::default(), world.now()).await,
        Refusal::Invalid,
        "needs a newer Remit",
    );
    assert_eq!(project.memory(page).await.unwrap().unwrap(), newer);
}
