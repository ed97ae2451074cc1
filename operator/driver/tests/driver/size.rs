//! Status stays small however large the run, and a run that does nothing costs nothing.

use std::time::Duration;

use futures::future::join_all;
use remit_api::{FailureClass, Phase, protocol::Assignment};
use serde_json::json;
use tokio::time::sleep;

use crate::harness::{Answer, MAIN, Runner, World, setting};

const MAX_STATUS_BYTES: usize = 512 << 10;

/// Control characters are the longest in JSON.
fn unprintable() -> String {
    "\u{1b}".repeat(2000)
}

fn long_error(assignment: &Assignment) -> Answer {
    Answer::failed(FailureClass::Logic, &format!("{}{}", assignment.attempt.number, unprintable()))
}

/// Does all that is on offer side by side, until the run ends or waits for a person. Gives the number of attempts.
async fn work_at_once(world: &World, script: impl Fn(&Assignment) -> Answer) -> u64 {
    let (runner, mut attempts) = (Runner::new(world, "pod"), 0);
    while world.status(MAIN).phase == Phase::Running {
        let offers = world.take_offers();
        let work = async |offer: &Assignment| {
            runner.claim(&offer.attempt).await.unwrap();
            runner.report(offer, &script(offer)).await.unwrap();
        };
        attempts += join_all(offers.iter().map(work)).await.len() as u64;
        sleep(Duration::from_secs(1)).await;
    }
    attempts
}

fn assert_small(world: &World) {
    let largest = world.objects().largest_status;
    println!("the largest status was {} KiB", largest >> 10);
    assert!(largest < MAX_STATUS_BYTES, "a status had {largest} bytes");
}

/// `REMIT_TEST_ITERATIONS=100000` gives the longest loop that is admitted.
#[tokio::test(start_paused = true)]
async fn a_long_loop_with_long_errors_and_retries_keeps_status_small() {
    let count = setting("REMIT_TEST_ITERATIONS", 400);
    let world = World::running(&format!(
        "
        envelope: {{maxNodeExecutions: 200000, maxRecoveries: 100000, maxSessions: 64}}
        nodes:
        - {{name: each, onFailure: Continue, loop: {{count: {count}, parallel: 64}}}}
        - {{name: {name}, inside: each, recovery: [{{retry: {{max: 1}}}}], task: {{command: [work]}}}}
        ",
        name = "n".repeat(63)
    ))
    .await;

    assert_eq!(work_at_once(&world, long_error).await, 2 * count);
    assert_eq!(world.status(MAIN).phase, Phase::Succeeded);
    assert_eq!(world.replay(&world.run(MAIN)).await.0.nodes().count() as u64, count + 1);
    assert_small(&world);
}

/// Each part of status is at its largest: names, verdicts, errors, a supervisor's reasons and the run's outputs.
#[tokio::test(start_paused = true)]
async fn a_thousand_nodes_with_the_longest_of_everything_keep_status_small() {
    let verdict = "V".repeat(63);
    let node = |index| {
        let (kind, settings) = match index {
            ..20 => ("supervisor", json!({"role": "lead", "approve": true})),
            20..60 => ("task", json!({"command": ["fail"]})),
            _ => ("task", json!({"command": ["work"], "verdicts": [{"name": verdict}]})),
        };
        json!({"name": format!("n{index:062}"), "needs": [], "onFailure": "Continue", kind: settings})
    };
    let nodes: Vec<_> = (0..1000).map(node).collect();
    let workflow = json!({"envelope": {"maxSessions": 1000}, "nodes": nodes, "outputs": {"text": "input.text"}});
    let world = World::with("{}");
    world.objects().library.workflows.insert(MAIN.to_owned(), serde_json::from_value(workflow).unwrap());
    world.define_role("lead", "{mission: Steer., worker: {type: command, command: [steer]}}");
    world.submit(MAIN, &format!("input: {{text: {}}}", "x".repeat(63 << 10))).await;

    let script = |it: &Assignment| match it.contract.verdicts.first() {
        None => long_error(it),
        Some(first) if it.prompt.is_none() => Answer { verdict: Some(first.name.clone()), ..Answer::done() },
        Some(first) => Answer { verdict: Some(first.name.clone()), ..Answer::done() }.with("reason", &unprintable()),
    };
    assert_eq!(work_at_once(&world, script).await, 1000);
    let status = world.status(MAIN);
    assert_eq!((status.phase, status.nodes.len()), (Phase::Succeeded, 1000));
    assert!(status.outputs.is_some() && !status.supervision.is_empty());
    assert_small(&world);
}

#[tokio::test(start_paused = true)]
async fn an_idle_run_writes_nothing() {
    let world = World::running(
        "
        nodes:
        - {name: review, approval: {timeout: 5d}}
        - {name: pause, independent: true, delay: {duration: 5d}}
        - {name: signal, independent: true, wait: {signal: {}}}
        - {name: broken, independent: true, task: {command: [work]}}
        ",
    )
    .await;
    world.work(long_error).await;
    let writes = world.objects().writes;

    for _ in 0..3 {
        sleep(Duration::from_hours(24)).await;
        world.wake(MAIN);
        sleep(Duration::from_hours(1)).await;
        world.restart().await;
    }
    assert_eq!(world.objects().writes, writes);
}

/// Prints figures, and asserts none of them.
#[tokio::test(start_paused = true)]
#[ignore = "a measurement, for a release build"]
async fn measure_the_time_of_a_step_as_a_loop_grows() {
    for count in [1_000, 10_000, 100_000] {
        let world = World::running(&format!(
            "
            envelope: {{maxNodeExecutions: {count}}}
            nodes:
            - {{name: each, loop: {{count: {count}}}}}
            - name: step
              inside: each
              with: {{index: iteration.index}}
              task: {{command: [work], outputs: [{{name: index, kind: json}}]}}
            "
        ))
        .await;
        let began = std::time::Instant::now();
        let worked = world.work(|it| Answer::done().with("index", &it.input["index"].to_string())).await;
        let (working, writes) = (began.elapsed(), u32::try_from(world.objects().writes).unwrap());
        assert_eq!((worked.len(), world.status(MAIN).phase), (count, Phase::Succeeded));

        world.replay(&world.run(MAIN)).await;
        let (step, replay) = (working / writes, began.elapsed().saturating_sub(working));
        println!("{count} iterations: {writes} writes, {step:.2?} a step, {replay:.2?} to replay");
        assert_small(&world);
    }
}
