//! Who holds an attempt, and for how long.

use std::time::Duration;

use futures::future::join_all;
use remit_api::{
    FailureClass, Phase,
    protocol::{AttemptRef, HEARTBEAT, LEASE},
};
use remit_driver::Refusal;
use tokio::time::{Instant, sleep};

use crate::harness::{Answer, Fault, MAIN, Runner, World, assert_refused};

const ONE_TASK: &str = "nodes: [{name: build, task: {command: [work]}}]";

async fn beat(runner: &Runner, attempt: &AttemptRef, time: Duration) -> Result<(), Refusal> {
    let end = Instant::now() + time;
    while Instant::now() < end {
        sleep(HEARTBEAT.into()).await;
        runner.heartbeat(attempt).await?;
    }
    Ok(())
}

#[tokio::test(start_paused = true)]
async fn one_of_twenty_claims_through_two_replicas_wins_and_can_be_repeated() {
    let world = World::running(ONE_TASK).await;
    let (replicas, offer) = ([world.clone(), world.replica()], world.take_offers().remove(0));
    world.objects().faults = [20, 10].map(|millis| Some(Fault::Slow(Duration::from_millis(millis)))).into();
    let runners: Vec<_> = (0..20).map(|it| Runner::new(&replicas[it % 2], &format!("runner-{it}"))).collect();

    let answers = join_all(runners.iter().map(|runner| runner.claim(&offer.attempt))).await;
    let (won, lost): (Vec<_>, Vec<_>) = runners.iter().zip(answers).partition(|(_, answer)| answer.is_ok());
    let [(winner, Ok(assignment))] = &won[..] else { panic!("{} have won", won.len()) };
    for (_, answer) in lost {
        assert_refused(answer, Refusal::Gone, &format!("is held by {}", winner.executor.name));
    }
    for replica in &replicas {
        let again =
            replica.call(|driver| async move { driver.claim(&assignment.attempt, winner.executor.clone()).await });
        assert_eq!(again.await.unwrap(), *assignment);
    }
    assert_eq!(world.objects().writes, 2);
}

#[tokio::test(start_paused = true)]
async fn heartbeats_keep_a_claim_and_cost_no_write() {
    let world = World::running(ONE_TASK).await;
    let (runner, build) = world.claim("build").await;
    let before = world.run(MAIN);

    beat(&runner, &build.attempt, Duration::from_hours(2)).await.unwrap();
    assert_eq!(world.run(MAIN), before);
    runner.report(&build, &Answer::done()).await.unwrap();
}

#[tokio::test(start_paused = true)]
async fn a_silent_holder_loses_its_claim_and_its_late_result_is_refused() {
    let world = World::running(ONE_TASK).await;
    let (silent, first) = world.claim("build").await;
    let session = world.call(async |driver| driver.session(&first.attempt).await).await.unwrap();
    sleep(Duration::from(LEASE).saturating_sub(Duration::from_secs(1))).await;
    assert_eq!(world.node(MAIN, "build").failure, None);

    sleep(Duration::from_secs(3)).await;
    let failure = world.node(MAIN, "build").failure.unwrap();
    assert_eq!((failure.class, &*failure.message), (FailureClass::Environment, "no heartbeat came for 1m"));
    assert!(world.objects().stopped.contains(&first.attempt));
    let (next, second) = world.claim("build").await;
    assert_eq!((second.attempt.number, &second.idempotency_key), (2, &first.idempotency_key));

    // The session stands for a request that was already on its way.
    let late = silent.sign(silent.receipt(&first, &Answer::done()));
    assert_refused(session.complete(late).await, Refusal::Gone, "attempt 1 of build is over");
    assert_refused(silent.heartbeat(&first.attempt).await, Refusal::Gone, "attempt 1 of build is over");
    assert_refused(silent.claim(&first.attempt).await, Refusal::Gone, "attempt 1 of build is over");
    assert_eq!(world.status(MAIN).phase, Phase::Running);
    next.report(&second, &Answer::done()).await.unwrap();
    assert_eq!(world.status(MAIN).phase, Phase::Succeeded);
}

#[tokio::test(start_paused = true)]
async fn a_new_operator_grants_one_full_lease() {
    let world = World::running(ONE_TASK).await;
    world.claim("build").await;
    sleep(Duration::from_secs(50)).await;
    world.restart().await;

    sleep(Duration::from_secs(50)).await;
    assert_eq!((world.node(MAIN, "build").failure, world.take_offers()), (None, vec![]));
    sleep(Duration::from_secs(15)).await;
    assert_eq!(world.claim("build").await.1.attempt.number, 2);
}

#[tokio::test(start_paused = true)]
async fn an_attempt_that_never_starts_says_why_and_moves_at_its_deadline() {
    let world = World::running(ONE_TASK).await;
    let (runner, attempt) = (Runner::new(&world, "pod"), world.take_offers().remove(0).attempt);
    world.call(async |driver| driver.stall(&attempt, "no such image".to_owned()).await).await.unwrap();
    assert!(world.status(MAIN).waiting_for.unwrap().contains("no such image"));

    for _ in 0..61 {
        assert_refused(runner.heartbeat(&attempt).await, Refusal::Gone, "");
        sleep(Duration::from_secs(10)).await;
    }
    assert_eq!(world.node(MAIN, "build").failure.unwrap().message, "did not start within 10m: no such image");
    assert_refused(runner.claim(&attempt).await, Refusal::Gone, "is over");
    assert_eq!(world.claim("build").await.1.attempt.number, 2);
}

#[tokio::test(start_paused = true)]
async fn heartbeats_do_not_keep_a_claim_long_past_the_timeout() {
    let world = World::running("nodes: [{name: build, timeout: 5m, task: {command: [work]}}]").await;
    let (runner, build) = world.claim("build").await;

    beat(&runner, &build.attempt, Duration::from_mins(15)).await.unwrap();
    assert_refused(beat(&runner, &build.attempt, Duration::from_mins(11)).await, Refusal::Gone, "is over");
    assert_eq!(world.node(MAIN, "build").failure.unwrap().class, FailureClass::Timeout);
}
