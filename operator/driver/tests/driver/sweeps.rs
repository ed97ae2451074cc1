//! Records outlive their runs, and a sweep takes only what nothing needs.

use std::time::Duration;

use futures::TryStreamExt as _;
use jiff::Timestamp;
use remit_api::{Digest, FailureClass, Phase, RunReason, WorkflowRun, protocol::Assignment};
use remit_driver::{
    Records, Refusal, RunKey,
    bundle::{Trust, verify},
    open_run,
    retention::{Keep, Policy, Sweep, Swept, compacted},
};
use remit_store::{Item, Section, Shelf, StoreError};
use tokio::time::sleep;

use crate::harness::{Answer, MAIN, NAMESPACE, World, assert_refused, settle};

const PIPELINE: &str = "
nodes:
- {name: build, task: {command: [build], outputs: [{name: out, kind: file}]}}
- {name: ship, onFailure: Fail, with: {built: nodes.build.outputs.out}, task: {command: [ship], outputs: [{name: out, kind: file}]}}
";
const CACHED: &str =
    "nodes: [{name: build, reuse: {maxAge: 1h}, task: {command: [x], outputs: [{name: out, kind: file}]}}]";
const RETRY: &str = "retryOf: {run: main}";
/// The store's clock is the real one, and by now all that it holds is old.
const LATER: Timestamp = Timestamp::constant(9_000_000_000, 0);

impl World {
    pub fn records(&self) -> Records {
        Records::new(self.store.clone(), self.key.clone())
    }

    /// A sweep that has listed the runs as they are now.
    pub fn begin_sweep(&self, most_records: Option<usize>, now: Timestamp) -> Sweep {
        let policy = Policy { records: Keep { max_age: None, max_count: most_records }, ..Policy::default() };
        let mut sweep = Sweep::new(&self.records(), NAMESPACE, policy, now);
        self.objects().runs.values().for_each(|run| sweep.keep_run(run));
        sweep
    }

    pub async fn sweep(&self, most_records: Option<usize>) -> Swept {
        self.begin_sweep(most_records, LATER).finish().await.unwrap()
    }

    /// The second sweep removes what the first has put in the trash.
    async fn purge(&self, most_records: Option<usize>) {
        self.sweep(most_records).await;
        self.sweep(most_records).await;
    }

    pub async fn bundle(&self, run: &WorkflowRun) -> Vec<u8> {
        self.records().export(run).await.unwrap().map_ok(Vec::from).try_concat().await.unwrap()
    }

    pub async fn findings(&self, bundle: &[u8]) -> Vec<String> {
        verify(bundle, Trust::Keys(&[self.key.public_key()])).await.unwrap().findings
    }

    pub async fn assert_whole(&self, run: &WorkflowRun) {
        assert_eq!(self.findings(&self.bundle(run).await).await, [""; 0]);
    }

    pub async fn items(&self, section: Section<'_>) -> Vec<Item> {
        self.store.project(NAMESPACE).items(section).map_ok(|(item, _)| item).try_collect().await.unwrap()
    }

    pub async fn destroy(&self, kind: Shelf, digest: Digest) {
        for item in [Item::Shelved(kind, digest), Item::Trashed(kind, digest)] {
            self.store.project(NAMESPACE).discard(&item).await.unwrap();
        }
    }

    async fn delete(&self, name: &str) -> WorkflowRun {
        let run = self.objects().runs.remove(name).unwrap();
        self.wake(name);
        self.records().keep_deleted(run.clone(), self.now()).await.unwrap();
        sleep(Duration::from_secs(1)).await;
        run
    }

    async fn recorded(&self, name: &str, uid: &str) -> Option<WorkflowRun> {
        self.records().find(&RunKey { namespace: NAMESPACE.to_owned(), name: name.to_owned() }, uid).await.unwrap()
    }
}

fn succeed(assignment: &Assignment) -> Answer {
    Answer::done().with("out", &format!("{} of {}", assignment.attempt.node, assignment.attempt.run.uid))
}

async fn failed_at_ship() -> World {
    let world = World::running(PIPELINE).await;
    let fail = || Answer::failed(FailureClass::Logic, "no room");
    world.work(|it| if it.attempt.node.as_str() == "ship" { fail() } else { succeed(it) }).await;
    world
}

#[tokio::test(start_paused = true)]
async fn a_record_keeps_its_run_whole_until_it_expires_and_then_nothing_is_left() {
    let world = World::running(PIPELINE).await;
    world.work(succeed).await;
    let ended = world.delete(MAIN).await;
    world.submit(MAIN, "{}").await;
    let (runner, build) = world.claim("build").await;
    runner.report(&build, &succeed(&build)).await.unwrap();
    world.records().keep(&world.run(MAIN)).await.unwrap();
    world.delete(MAIN).await;
    world.purge(None).await;

    let (uid, live) = (ended.metadata.uid.as_ref().unwrap(), world.recorded(MAIN, "").await.unwrap());
    assert_eq!(world.recorded(MAIN, uid).await.unwrap().status, ended.status);
    assert_eq!(live.status.as_ref().unwrap().phase, Phase::Cancelled);
    world.assert_whole(&ended).await;
    world.assert_whole(&live).await;

    world.purge(Some(1)).await;
    assert_eq!(world.recorded(MAIN, uid).await, None);
    assert!(open_run(&world.store, &ended).await.is_err());
    world.assert_whole(&live).await;

    world.purge(Some(0)).await;
    for section in Shelf::ALL.map(Section::Shelf).into_iter().chain([Section::Trash]) {
        assert_eq!(world.items(section).await, []);
    }
}

#[tokio::test(start_paused = true)]
async fn a_failed_attempt_keeps_its_receipt_and_outputs_though_the_next_starts_in_the_same_write() {
    let task = "task: {command: [build], outputs: [{name: out, kind: file}]}";
    let world =
        World::running(&format!("nodes: [{{name: build, recovery: [{{retry: {{max: 1, backoff: 0s}}}}], {task}}}]"))
            .await;
    let failure = Answer::failed(FailureClass::Environment, "no room").with("out", "half");
    world.work(|it| if it.attempt.number == 1 { failure.clone() } else { succeed(it) }).await;
    let run = world.delete(MAIN).await;
    world.purge(None).await;

    for shelf in [Shelf::Receipts, Shelf::Artifacts] {
        assert_eq!(world.items(Section::Shelf(shelf)).await.len(), 2, "{shelf:?}");
    }
    world.assert_whole(&run).await;
}

#[tokio::test(start_paused = true)]
async fn a_retry_reuses_a_run_that_is_deleted_or_compacted_even_if_its_record_expires_meanwhile() {
    for is_deleted in [true, false] {
        let world = failed_at_ship().await;
        if is_deleted {
            world.delete(MAIN).await;
        } else {
            let run = world.run(MAIN);
            world.records().keep(&run).await.unwrap();
            world.objects().put(WorkflowRun { status: Some(compacted(&run)), ..run });
        }
        world.submit("retry", &format!("{{suspend: true, {RETRY}}}")).await;
        world.purge(Some(0)).await;
        assert_eq!(world.recorded(MAIN, "").await, None);

        world.edit("retry", |spec| spec.suspend = false);
        world.restart().await;
        assert_eq!(world.work(succeed).await, ["ship"]);
        world.purge(Some(0)).await;
        world.assert_whole(&world.run("retry")).await;
    }
}

#[tokio::test(start_paused = true)]
async fn a_checkpoint_and_a_listed_revision_outlive_the_run_that_made_them() {
    let world = World::running(CACHED).await;
    world.work(succeed).await;
    let plan = world.delete(MAIN).await.status.unwrap().plan.unwrap();
    for _ in 0..2 {
        let mut sweep = world.begin_sweep(Some(0), LATER);
        sweep.keep_plan(plan);
        sweep.finish().await.unwrap();
    }
    assert_eq!(world.items(Section::Shelf(Shelf::Journal)).await, []);

    world.submit("next", &format!("workflowRef: {{name: main, revision: '{plan}'}}")).await;
    assert_eq!(world.work(succeed).await, [""; 0]);
    assert_eq!(world.status("next").phase, Phase::Succeeded);
}

/// This is also what a leader does that was paused after it had listed the runs.
#[tokio::test(start_paused = true)]
async fn a_run_that_the_sweep_has_not_seen_loses_nothing() {
    let world = World::with(PIPELINE);
    let stale = world.begin_sweep(None, LATER);
    world.submit(MAIN, "{}").await;
    let (runner, build) = world.claim("build").await;
    runner.report(&build, &succeed(&build)).await.unwrap();
    let swept = stale.finish().await.unwrap();
    assert!(swept.trashed >= 5 && swept.removed == 0, "{swept:?}");

    // Reads bring back the plan and the journal, and the next sweep the rest.
    world.restart().await;
    assert_eq!(world.work(succeed).await, ["ship"]);
    assert_eq!(world.sweep(None).await, Swept::default());
    assert_eq!(world.items(Section::Trash).await, []);
    world.assert_whole(&world.run(MAIN)).await;
}

#[tokio::test(start_paused = true)]
async fn what_is_new_or_is_put_again_stays() {
    let world = World::with(PIPELINE);
    let project = world.store.project(NAMESPACE);
    let digest = project.put(Shelf::Artifacts, "stray".into()).await.unwrap();
    assert_eq!(world.begin_sweep(None, Timestamp::now()).finish().await.unwrap(), Swept::default());

    assert_eq!(world.sweep(None).await, Swept { trashed: 1, ..Swept::default() });
    project.put(Shelf::Artifacts, "stray".into()).await.unwrap();
    world.begin_sweep(None, Timestamp::now()).finish().await.unwrap();
    assert_eq!(project.get(Shelf::Artifacts, &digest).await.unwrap(), "stray");

    world.purge(None).await;
    assert!(matches!(project.get(Shelf::Artifacts, &digest).await, Err(StoreError::NotFound(_))));
}

#[tokio::test(start_paused = true)]
async fn a_damaged_run_stops_the_sweep_until_it_is_deleted() {
    let world = failed_at_ship().await;
    world.store.project(NAMESPACE).put(Shelf::Artifacts, "stray".into()).await.unwrap();
    world.destroy(Shelf::Journal, world.status(MAIN).journal.unwrap()).await;

    assert_refused(world.records().keep(&world.run(MAIN)).await, Refusal::Invalid, "is not in the store");
    assert_refused(
        world.begin_sweep(None, LATER).finish().await,
        Refusal::Invalid,
        "main: the run is damaged: journal/",
    );
    assert_eq!(world.items(Section::Trash).await, []);

    let deleted = world.delete(MAIN).await;
    assert!(world.sweep(None).await.trashed > 0);
    assert!(world.findings(&world.bundle(&deleted).await).await[0].ends_with("it is not in the store"));
}

#[tokio::test(start_paused = true)]
async fn a_restored_run_takes_its_end_from_its_record_and_never_runs() {
    let world = World::running(PIPELINE).await;
    world.work(succeed).await;
    world.submit("live", "{}").await;
    let (runner, build) = world.claim("build").await;
    runner.report(&build, &succeed(&build)).await.unwrap();
    for name in [MAIN, "live"] {
        world.records().keep(&world.run(name)).await.unwrap();
    }
    world.submit("unrecorded", "{}").await;

    world.stop().await;
    let backup = std::mem::take(&mut world.objects().runs);
    world.purge(None).await;
    for (name, mut run) in backup.clone() {
        let uid = run.metadata.uid.take().unwrap();
        if name == "live" {
            run.metadata.labels = Some([("velero.io/restore-name".to_owned(), "monday".to_owned())].into());
        } else {
            run.metadata.annotations = Some([("remit.dev/restored".to_owned(), uid)].into());
        }
        world.objects().put(WorkflowRun { status: None, ..run });
    }
    world.restart().await;
    settle().await;

    assert_eq!(world.take_offers(), []);
    assert_eq!(world.status(MAIN), compacted(&backup[MAIN]));
    assert_eq!(world.records().whole(world.run(MAIN)).await.unwrap(), backup[MAIN]);
    for (name, cause) in [("live", "had not ended when it was backed up"), ("unrecorded", "has no record of it")] {
        let status = world.status(name);
        assert_eq!((status.phase, status.reason), (Phase::Failed, Some(RunReason::Restored)));
        assert!(status.message.unwrap().contains(cause));
    }
    world.submit("retry", "retryOf: {run: live}").await;
    assert_eq!(world.work(succeed).await, ["ship"]);
}
