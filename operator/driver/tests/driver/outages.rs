//! The store, the API server or a watch fails for a while.

use std::{fs, time::Duration};

use remit_api::Phase;
use remit_driver::Refusal;
use remit_store::Store;
use tokio::time::sleep;

use crate::harness::{Answer, MAIN, NAMESPACE, World, assert_refused};

const CHAIN: &str = "
nodes:
- {name: build, task: {command: [work], outputs: [{name: log, kind: text}]}}
- {name: ship, task: {command: [work]}}
outputs: {log: nodes.build.outputs.log}
";

/// Sends the result again and again, for longer than a lease, and then once more after `mend`.
async fn outlast(world: &World, spoil: impl FnOnce(), mend: impl FnOnce()) {
    let ((runner, build), answer) = (world.claim("build").await, Answer::done().with("log", "built"));
    spoil();
    for _ in 0..20 {
        assert_refused(runner.report(&build, &answer).await, Refusal::Unavailable, "");
        sleep(Duration::from_secs(10)).await;
    }
    assert_eq!((world.node(MAIN, "build").phase, world.take_offers()), (Phase::Running, vec![]));

    mend();
    runner.report(&build, &answer).await.unwrap();
    assert_eq!(world.work(|_| Answer::done()).await, ["ship"]);
    let status = world.status(MAIN);
    assert_eq!((status.phase, status.waiting_for), (Phase::Succeeded, None));
    assert_eq!((&status.outputs.unwrap()["log"], world.node(MAIN, "build").attempts), (&"built".into(), 1));
}

#[tokio::test(start_paused = true)]
async fn no_result_is_acknowledged_or_lost_while_the_store_is_down() {
    for shelf in ["artifacts", "receipts", "journal"] {
        let folder = tempfile::tempdir().unwrap();
        let world = World::new(Store::folder(folder.path()).unwrap());
        world.define(MAIN, CHAIN);
        world.submit(MAIN, "{}").await;

        // A file in a folder's place stops even root.
        let (path, aside) = (folder.path().join("v1").join(NAMESPACE).join(shelf), folder.path().join("aside"));
        let spoil = || {
            fs::create_dir_all(&path).unwrap();
            fs::rename(&path, &aside).unwrap();
            fs::write(&path, "").unwrap();
        };
        let mend = || {
            let waiting_for = world.status(MAIN).waiting_for.unwrap_or_default();
            assert_eq!(waiting_for.contains("get past a fault"), shelf == "journal", "{waiting_for}");
            fs::remove_file(&path).unwrap();
            fs::rename(&aside, &path).unwrap();
        };
        outlast(&world, spoil, mend).await;
    }
}

#[tokio::test(start_paused = true)]
async fn no_result_is_acknowledged_or_lost_while_the_api_server_is_down() {
    let world = World::running(CHAIN).await;
    outlast(&world, || world.objects().is_down = true, || world.objects().is_down = false).await;
}

#[tokio::test(start_paused = true)]
async fn an_operator_that_was_cut_off_from_everything_gives_each_attempt_one_more_lease() {
    for is_alive in [true, false] {
        let world = World::running(CHAIN).await;
        let (runner, build) = world.claim("build").await;
        world.objects().is_down = true;
        sleep(Duration::from_mins(5)).await;
        world.objects().is_down = false;
        sleep(Duration::from_secs(if is_alive { 50 } else { 80 })).await;

        let answer = runner.report(&build, &Answer::done().with("log", "built")).await;
        assert_eq!((answer.is_ok(), world.node(MAIN, "build").attempts), (is_alive, if is_alive { 1 } else { 2 }));
    }
}

#[tokio::test(start_paused = true)]
async fn a_timer_that_ends_during_an_outage_fires_after_it_unprompted() {
    let world = World::running("nodes: [{name: pause, delay: {duration: 1m}}]").await;
    world.objects().is_down = true;
    sleep(Duration::from_mins(10)).await;
    world.objects().is_down = false;
    sleep(Duration::from_secs(15)).await;
    assert_eq!(world.status(MAIN).phase, Phase::Succeeded);
}

#[tokio::test(start_paused = true)]
async fn a_cancel_that_the_watch_has_missed_still_stops_the_next_node() {
    let world = World::running(CHAIN).await;
    let (runner, build) = world.claim("build").await;
    world.edit(MAIN, |spec| spec.cancel = true);

    assert_refused(runner.report(&build, &Answer::done().with("log", "built")).await, Refusal::Gone, "is over");
    assert_eq!((world.status(MAIN).phase, world.take_offers()), (Phase::Cancelled, vec![]));
}
