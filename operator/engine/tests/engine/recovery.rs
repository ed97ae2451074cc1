use remit_api::{
    DecisionAction::{Retry, Skip},
    FailureClass::{self, Environment, Logic, Tests},
};
use remit_engine::{Event, Refusal, Report};
use serde_json::json;

use crate::sim::{Sim, person};

const CLASSES: &str =
    "[Environment, Retrieval, Tests, MergeConflict, Timeout, Budget, Permission, Scope, Contract, Logic]";

fn recovering(rules: &str) -> Sim {
    Sim::new(&format!("nodes: [{{name: a, TASK, with: {{x: '1'}}, onFailure: Fail, recovery: {rules}}}]"))
}

/// Fails `a` with new words each time, and counts its attempts.
fn attempts(mut sim: Sim, class: FailureClass) -> u32 {
    while sim.live() == "a" {
        sim.fail("a", class, &format!("failure {}", sim.node("a").attempts));
        sim.pass("9m");
    }
    sim.node("a").attempts
}

#[test]
fn each_class_follows_its_own_rule_and_only_environment_has_one_by_default() {
    for class in crate::sim::yaml::<Vec<FailureClass>>(CLASSES) {
        assert_eq!(attempts(recovering("[]"), class), if class == Environment { 3 } else { 1 }, "{class}");
        assert_eq!(
            attempts(recovering(&format!("[{{retry: {{max: 1}}}}, {{classes: [{class}], retry: {{max: 4}}}}]")), class),
            5
        );
        assert_eq!(attempts(recovering("[{retry: {max: 1}}]"), class), 2);
    }
}

#[test]
fn pauses_double_up_to_their_limit_less_a_jitter() {
    let mut sim = recovering("[{retry: {max: 9, backoff: 10s, maxBackoff: 30s}}]");
    for (index, full) in [10_000, 20_000, 30_000, 30_000].into_iter().enumerate() {
        sim.fail("a", Logic, &index.to_string());
        let pause = sim.node("a").waiting.unwrap().deadline.unwrap().duration_since(sim.now).as_millis();
        assert!((full * 4 / 5..=full).contains(&pause), "{pause}");
        sim.pass("30s");
    }
}

#[test]

fn the_same_failure_three_times_escalates() {
    let mut sim = recovering("[{retry: {max: 9}, repair: {role: helper, max: 9}, person: true}]");
    for message in ["same", "other", "same", "same"] {
        sim.fail("a", Tests, message);
        sim.pass("1m");
    }
    sim.ok("a:repair");
    sim.fail("a", Tests, "same");
    assert_eq!(sim.phases(), "DeadLettered: a=DeadLettered a:repair=Succeeded");
}

#[test]
fn the_ladder_goes_from_retry_to_repair_to_the_supervisor_and_all_of_it_counts() {
    for (made, phases) in
        [("RETRY", "Running: a=Running"), ("ASK", "DeadLettered: a=DeadLettered"), ("BLOCK", "Failed: a=Failed")]
    {
        let mut sim = recovering("[{retry: {max: 1}, repair: {role: helper}, supervisor: {role: judge}}]");
        sim.fail("a", Tests, "one");
        sim.pass("1s");
        sim.fail("a", Tests, "two");
        let failure = json!({"class": "Tests", "message": "two"});
        assert_eq!(
            *sim.job("a:repair").input,
            json!({"node": "a", "failure": failure, "input": {"x": 1}, "outputs": {}})
        );
        sim.ok("a:repair");
        sim.fail("a", Tests, "three");
        sim.say("a:supervisor", made, "reason: So.");
        assert_eq!(sim.phases(), format!("{phases} a:repair=Succeeded a:supervisor=Succeeded"));
        let usage = sim.status().usage.unwrap();
        assert_eq!(
            (usage.recoveries, usage.agent_assignments, usage.node_executions),
            (3, 2, 5 + u64::from(made == "RETRY"))
        );
    }
}

#[test]
fn a_failed_repair_is_not_followed_by_another_attempt() {
    let mut sim = recovering("[{repair: {role: helper}}]");
    sim.fail("a", Tests, "red");
    sim.fail("a:repair", Logic, "cannot");
    assert_eq!((sim.ending().as_str(), sim.node("a").attempts), ("NodeFailed: a: red", 1));
}

#[test]
fn a_dead_letter_pauses_only_what_depends_on_it() {
    let mut sim = Sim::new(
        "
        deadLetter: {reviewers: {groups: [leads]}}
        nodes: [{name: a, required: true, TASK}, {name: b, TASK}, {name: c, independent: true, TASK}]",
    );
    sim.fail("a", Logic, "no");
    assert_eq!(sim.phases(), "Running: a=DeadLettered b=Queued c=Running");
    assert!(sim.submit(sim.decision("a", Retry, person("outsider", &[]))).contains("may not decide"));
    assert!(sim.submit(sim.decision("a", Skip, person("lead", &["leads"]))).contains("takes Retry, not Skip"));
    sim.decide("a", Retry);
    sim.ok("a");
    sim.fail("b", Logic, "no");
    sim.ok("c");
    sim.decide("b", Skip);
    assert_eq!(sim.phases(), "Succeeded: a=Succeeded b=SkippedByDecision c=Succeeded");
}

#[test]
fn an_attempt_that_never_starts_is_given_up_and_its_late_result_refused() {
    let mut sim = recovering("[]");
    let first = sim.job("a").attempt;
    sim.send(Event::Stalled(first.clone(), "no such image".into())).unwrap();
    assert_eq!(sim.status().waiting_for.unwrap(), "a: its worker to start: no such image, until 2030-01-01T00:10:00Z");
    sim.pass("10m1s");
    assert_eq!(sim.node("a").failure.unwrap().to_string(), "Environment: did not start within 10m: no such image");
    sim.claim("a");
    assert!(matches!(sim.send(Event::Reported(first, Box::<Report>::default())), Err(Refusal::Gone(_))));
    assert_eq!(sim.job("a").attempt.number, 2);
}
