//! A Decision counts only as admission signed it, and only once.

use remit_api::{
    DecisionAction::{Approve, Reject, Revise},
    DecisionSpec, Phase,
};
use remit_driver::Refusal;

use crate::harness::{Answer, Fault, MAIN, NAMESPACE, World, assert_refused, user};

const GATED: &str = "
nodes:
- {name: draft, task: {command: [work]}}
- {name: review, approval: {approvers: {users: [ann, bob]}, minApprovals: 2, revise: {to: draft, max: 1}}}
- {name: publish, task: {command: [work]}}
";

async fn at_the_gate() -> World {
    let world = World::running(GATED).await;
    assert_eq!(world.work(|_| Answer::done()).await, ["draft"]);
    world
}

async fn approval(world: &World, username: &str) -> DecisionSpec {
    world.admit(&world.decision(MAIN, "review", Approve), username).await.unwrap()
}

#[tokio::test(start_paused = true)]
async fn a_decision_that_this_installation_did_not_sign_is_refused() {
    let (world, elsewhere) = (at_the_gate().await, at_the_gate().await);
    let (before, bare) = (world.run(MAIN), world.decision(MAIN, "review", Approve));
    let dry_run = world.call(async |driver| driver.stamp(NAMESPACE, &bare, user("ann"), false).await).await.unwrap();

    for decision in [DecisionSpec { stamp: Some(dry_run), ..bare.clone() }, bare, approval(&elsewhere, "ann").await] {
        assert_refused(world.apply("id", &decision).await, Refusal::Forbidden, "did not sign");
    }
    assert_eq!(world.run(MAIN), before);
}

#[tokio::test(start_paused = true)]
async fn a_decision_that_was_altered_or_moved_after_admission_is_refused() {
    let world = at_the_gate().await;
    let (before, signed) = (world.run(MAIN), approval(&world, "ann").await);
    let changes: [fn(&mut DecisionSpec); 6] = [
        |it| it.action = Reject,
        |it| it.run = "other".to_owned(),
        |it| it.node = "publish".parse().unwrap(),
        |it| it.comment = Some("added".to_owned()),
        |it| it.stamp.as_mut().unwrap().author = user("bob"),
        |it| it.stamp.as_mut().unwrap().author.authenticated = false,
    ];
    for change in changes {
        let mut altered = signed.clone();
        change(&mut altered);
        assert_refused(world.apply("id", &altered).await, Refusal::Forbidden, "did not sign");
    }
    let moved = world.call(async |driver| driver.decide("other", "id", &signed).await).await;
    assert_refused(moved, Refusal::Forbidden, "did not sign");
    assert_eq!(world.run(MAIN), before);
}

#[tokio::test(start_paused = true)]
async fn a_repeated_or_copied_decision_counts_once() {
    let world = at_the_gate().await;
    let first = approval(&world, "ann").await;
    world.objects().faults.push_back(Some(Fault::ReplyLost));
    assert_refused(world.apply("first", &first).await, Refusal::Unavailable, "");
    world.apply("first", &first).await.unwrap();
    world.restart().await;
    world.apply("first", &first).await.unwrap();
    assert_refused(world.apply("copy", &first).await, Refusal::Invalid, "ann has approved already");
    let gate = world.node(MAIN, "review");
    assert_eq!((gate.phase, gate.decisions.len()), (Phase::AwaitingApproval, 1));

    world.apply("second", &approval(&world, "bob").await).await.unwrap();
    assert_eq!(world.work(|_| Answer::done()).await, ["publish"]);
    world.apply("first", &first).await.unwrap();
    assert_refused(world.apply("copy", &first).await, Refusal::Gone, "is not waiting");
}

#[tokio::test(start_paused = true)]
async fn an_approval_does_not_outlast_the_work_or_the_run_that_it_saw() {
    let world = at_the_gate().await;
    let before_revision = approval(&world, "ann").await;
    world.decide(&world.decision(MAIN, "review", Revise), "bob").await.unwrap();
    assert_eq!(world.work(|_| Answer::done()).await, ["draft"]);
    assert_refused(world.apply("early", &before_revision).await, Refusal::Gone, "is not what review shows now");

    let of_old_run = approval(&world, "ann").await;
    world.submit(MAIN, "{}").await;
    world.work(|_| Answer::done()).await;
    assert_refused(world.apply("old", &of_old_run).await, Refusal::Gone, "another run of that name");
    assert_eq!(world.node(MAIN, "review").decisions, []);
}

#[tokio::test(start_paused = true)]
async fn an_approval_is_refused_after_a_cancel_that_the_driver_has_not_heard_of() {
    let world = at_the_gate().await;
    let admitted = approval(&world, "ann").await;
    world.edit(MAIN, |spec| spec.cancel = true);
    assert_refused(world.apply("late", &admitted).await, Refusal::Gone, "it is Cancelled");
}
