//! A run executes the definitions that it started with.

use std::time::Duration;

use remit_api::{
    Phase, RunReason,
    protocol::{Assignment, Work},
};
use tokio::time::sleep;

use crate::harness::{Answer, MAIN, World};

/// Defines a workflow, its role and its subworkflow, each with a command that names the edition.
fn publish(world: &World, edition: &str) {
    let workflow = format!(
        "
        nodes:
        - {{name: first, task: {{command: [{edition}]}}}}
        - {{name: own, task: {{command: [{edition}]}}}}
        - {{name: review, agent: {{role: reviewer}}}}
        - {{name: call, subworkflow: {{workflow: inner}}}}
        "
    );
    world.define(MAIN, &workflow);
    world.define_role("reviewer", &format!("{{mission: Review., worker: {{type: command, command: [{edition}]}}}}"));
    world.define("inner", &format!("nodes: [{{name: check, task: {{command: [{edition}]}}}}]"));
}

async fn commands(world: &World) -> Vec<String> {
    let mut commands = Vec::new();
    let script = |assignment: &Assignment| {
        let Work::Command(work) = &assignment.work else { panic!("{assignment:?}") };
        commands.extend(work.command.clone());
        Answer::done()
    };
    world.work(script).await;
    commands
}

#[tokio::test(start_paused = true)]
async fn a_run_ends_on_what_it_pinned_and_a_new_run_sees_the_edit() {
    let world = World::with("{}");
    publish(&world, "old");
    world.submit(MAIN, "{}").await;
    let (runner, first) = world.claim("first").await;

    publish(&world, "new");
    world.restart().await;
    world.submit("later", "{}").await;
    assert_eq!(commands(&world).await, ["new"; 4]);

    world.objects().library = remit_engine::Library::default();
    world.restart().await;
    runner.report(&first, &Answer::done()).await.unwrap();
    assert_eq!(commands(&world).await, ["old"; 3]);
    assert_eq!(world.status(MAIN).phase, Phase::Succeeded);

    let revision = world.status(MAIN).plan.unwrap();
    world.submit("again", &format!("workflowRef: {{name: main, revision: '{revision}'}}")).await;
    assert_eq!(commands(&world).await, ["old"; 4]);
}

#[tokio::test(start_paused = true)]
async fn a_run_waits_for_a_missing_definition_until_a_deadline() {
    let world = World::running("nodes: [{name: review, agent: {role: reviewer}}]").await;
    let status = world.status(MAIN);
    assert_eq!((status.phase, status.reason), (Phase::Queued, Some(RunReason::MissingReference)));
    assert!(status.waiting_for.unwrap().contains("reviewer"));

    sleep(Duration::from_mins(5)).await;
    world.submit("later", "{}").await;
    sleep(Duration::from_mins(6)).await;
    publish(&world, "late");
    world.wake("later");
    assert_eq!(commands(&world).await, ["late"; 4]);
    assert_eq!([MAIN, "later"].map(|run| world.status(run).phase), [Phase::Failed, Phase::Succeeded]);
}

#[tokio::test(start_paused = true)]
async fn a_run_that_never_starts_names_whom_to_tell() {
    let world = World::running("{notify: [{connection: leads}], nodes: [{name: a, agent: {role: absent}}]}").await;
    sleep(Duration::from_mins(11)).await;
    let status = world.status(MAIN);
    assert_eq!((status.phase, &*status.notify[0].connection), (Phase::Failed, "leads"));
}

#[tokio::test(start_paused = true)]
async fn a_malformed_definition_fails_only_the_runs_that_name_it() {
    let world = World::with("{}");
    publish(&world, "work");
    world.objects().malformed.insert("reviewer".to_owned());
    world.submit(MAIN, "{}").await;
    world.submit("other", "workflowRef: {name: inner}").await;

    assert_eq!(world.work(|_| Answer::done()).await, ["check"]);
    let status = world.status(MAIN);
    assert_eq!((status.phase, status.reason), (Phase::Failed, Some(RunReason::Invalid)));
    assert!(status.message.unwrap().contains("reviewer does not deserialise"));
}
