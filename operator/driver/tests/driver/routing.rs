//! A route is journalled, so what the namespace learns afterwards changes nothing about it.

use remit_api::{
    FailureClass, Phase,
    protocol::{Assignment, Work},
};
use remit_driver::open_node;

use crate::harness::{Answer, MAIN, World};

const ROUTING: &str = "
routing:
  pool: [{name: old, worker: {type: command, command: [old]}}, {name: new, worker: {type: command, command: [new]}}]
";
const PAIR: &str = "
nodes:
- {name: first, agent: {role: open}}
- {name: second, onFailure: Fail, agent: {role: open}}
";
const LESSONS: &str = "
nodes:
- {name: each, loop: {count: 20}}
- {name: work, inside: each, onFailure: Continue, agent: {role: open}}
";

fn world() -> World {
    let world = World::with(&format!("{ROUTING}{PAIR}"));
    world.define("lessons", &format!("{ROUTING}{LESSONS}"));
    world.define_role("open", "mission: Work.");
    world
}

fn program(assignment: &Assignment) -> &str {
    let Work::Command(work) = &assignment.work else { panic!("{assignment:?}") };
    &work.command[0]
}

/// Has another workflow show that `old` always fails, and `new` never does.
async fn teach(world: &World) {
    for name in ["old", "new"] {
        world.submit(name, &format!("{{workflowRef: {{name: lessons}}, overrides: [{{candidate: {name}}}]}}")).await;
        world
            .work(|it| if program(it) == "old" { Answer::failed(FailureClass::Logic, "no") } else { Answer::done() })
            .await;
        world.records().keep(&world.run(name)).await.unwrap();
    }
}

#[tokio::test(start_paused = true)]
async fn a_replay_gives_the_same_assignment_after_the_evidence_has_changed() {
    let world = world();
    world.submit(MAIN, "{}").await;
    let before = world.take_offers();
    assert_eq!(program(&before[0]), "old");

    teach(&world).await;
    world.restart().await;
    assert_eq!(world.objects().offers.values().cloned().collect::<Vec<_>>(), before);
    assert_eq!(world.replay(&world.run(MAIN)).await.1, world.status(MAIN));

    let mut programs = Vec::new();
    let script = |it: &Assignment| {
        programs.push(program(it).to_owned());
        Answer::done()
    };
    world.work(script).await;
    assert_eq!(programs, ["old", "new"]);
    let detail = open_node(&world.store, &world.run(MAIN), &"second".parse().unwrap()).await.unwrap().unwrap();
    let reason = &detail.attempts[0].routing.as_ref().unwrap().message;
    assert_eq!(reason, "Balanced prefers it among 2, with 20 of 20 results accepted in this namespace");
}

#[tokio::test(start_paused = true)]
async fn a_retry_keeps_what_another_candidate_finished() {
    let world = world();
    world.submit(MAIN, "{}").await;
    let fails = |it: &Assignment| it.attempt.node.as_str() == "second";
    world.work(|it| if fails(it) { Answer::failed(FailureClass::Logic, "no") } else { Answer::done() }).await;
    teach(&world).await;

    world.submit("again", "retryOf: {run: main}").await;
    assert_eq!(world.work(|_| Answer::done()).await, ["second"]);
    let candidates = ["first", "second"].map(|node| world.node("again", node).routing.and_then(|it| it.candidate));
    assert_eq!((world.status("again").phase, candidates), (Phase::Succeeded, [None, Some("new".to_owned())]));
}
