//! Random workflows, run among late, repeated and lost events, failed writes and restarts.
//!
//! `REMIT_TEST_SEED` is the seed of the first case, and `REMIT_TEST_CASES` is how many there are.

mod actors;
mod commits;
mod dice;
mod graph;
mod play;
mod programs;
mod rules;
mod sweeper;
mod witness;

use std::{
    cell::Cell,
    collections::BTreeSet,
    panic::{self, AssertUnwindSafe},
};

use remit_api::{RetryOf, WorkflowRunSpec};
use remit_store::Store;

use self::{
    actors::Actor,
    commits::History,
    dice::Dice,
    graph::{Case, KINDS},
    play::Play,
    witness::Witness,
};
use crate::harness::{MAIN, World, setting};

const CASES: u64 = 300;
/// What the cases must reach between them besides a success of each kind, as `first word: second words`.
const OUTCOMES: [(&str, &str); 11] = [
    ("run", "Succeeded NodeFailed Rejected ApprovalTimedOut EnvelopeExceeded OutputsFailed Cancelled"),
    ("task", "Failed Cancelled DeadLettered"),
    ("loop", "Failed Cancelled DeadLettered"),
    ("skip", "ConditionFalse RoleDisabled NotChosen SkippedByRun SkippedByDecision RunEnded"),
    ("wait", "Capacity Suspended Executor Backoff Delay Signal Object Store Approval DeadLetter TopUp"),
    ("wait", "Branch Question Escalation"),
    ("failure", "Environment Retrieval Tests MergeConflict Timeout Budget Permission Scope Contract Logic"),
    ("decision", "Approve Reject Revise Choose Retry Skip Signal TopUp Answer"),
    ("move", "APPROVE REVISE CHOOSE RETRY ANSWER ASK BLOCK"),
    ("fault", "Slow Conflict Refused ReplyLost DiesBefore DiesAfter"),
    ("reused", "true false"),
];
const SITUATIONS: [&str; 19] = [
    "helper sleep Succeeded",
    "a program's effect follows its gate",
    "helper repair Succeeded",
    "helper supervisor Succeeded",
    "helper envelope Succeeded",
    "helper question Succeeded",
    "a question is answered",
    "the branch moves",
    "lines of work meet",
    "work is handed on",
    "a reviewed commit is published",
    "loops nest",
    "iterations run side by side",
    "a gate escalates",
    "work follows a gate",
    "an effect follows its gate",
    "clean-up runs",
    "a file is passed on",
    "a held attempt outlives the operator",
];

thread_local! {
    /// The runtime swallows a panic in a task, be it an actor's or the driver's.
    static HAS_PANICKED: Cell<bool> = const { Cell::new(false) };
}

#[test]
fn random_runs_keep_every_promise() {
    let report = panic::take_hook();
    panic::set_hook(Box::new(move |info| {
        if !HAS_PANICKED.replace(true) {
            report(info);
        }
    }));
    let (first, cases) = (setting("REMIT_TEST_SEED", 1), setting("REMIT_TEST_CASES", CASES));
    let reached: BTreeSet<String> = (first..first + cases).flat_map(run_case).collect();

    let kinds = KINDS.iter().map(|(_, kind)| format!("{kind} Succeeded"));
    let outcomes = OUTCOMES.iter().flat_map(|(first, rest)| rest.split(' ').map(move |it| format!("{first} {it}")));
    let wanted = kinds.chain(outcomes).chain(SITUATIONS.map(String::from));
    let missed: Vec<_> = wanted.filter(|it| !reached.contains(it)).collect();
    assert!(missed.is_empty() || cases < CASES, "no case reached {missed:?}");
}

/// Gives what the case has reached.
fn run_case(seed: u64) -> BTreeSet<String> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().start_paused(true).build().unwrap();
    let mut dice = Dice::new(seed);
    let (case, world) = (Case::random(&mut dice), runtime.block_on(async { World::new(Store::in_memory()) }));
    let reached =
        panic::catch_unwind(AssertUnwindSafe(|| runtime.block_on(play(&world, &case, dice, seed.is_multiple_of(5)))));
    if HAS_PANICKED.take() {
        eprintln!("workflows: {}", serde_json::json!(case.library.workflows));
        eprintln!("runs: {}", serde_json::json!(world.objects().runs));
        panic!("to run this case alone, set REMIT_TEST_SEED={seed} REMIT_TEST_CASES=1");
    }
    reached.unwrap()
}

/// Plays the run, and now and then a retry of it.
async fn play(world: &World, case: &Case, mut dice: Dice, is_swept: bool) -> BTreeSet<String> {
    let _sweeper = is_swept.then(|| sweeper::start(world));
    world.objects().library = case.library.clone();
    let from = dice.pick(&case.library.workflows[MAIN].nodes).name;
    let retry_of = Some(RetryOf { run: MAIN.to_owned(), from: dice.chance(30).then_some(from) });
    let retry = dice.chance(20).then(|| ("retry", WorkflowRunSpec { retry_of, ..case.spec.clone() }));

    let (mut reached, mut history) = (BTreeSet::new(), History::default());
    for (name, spec) in [(MAIN, case.spec.clone())].into_iter().chain(retry) {
        let witness = Witness::default();
        witness.record().history = history;
        let actor = Actor { world: world.clone(), witness: witness.clone(), dice: dice.fork() };
        Play::to_its_end(actor, case, name, spec).await;
        reached.append(&mut witness.record().reached);
        history = std::mem::take(&mut witness.record().history);
    }
    if is_swept {
        sweeper::check(world).await;
    }
    reached
}
