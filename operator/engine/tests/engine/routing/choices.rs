use remit_api::FailureClass::{Environment, Logic};
use remit_engine::Event;

use super::{gist, model, pool, route};
use crate::{compile::table, sim::Sim};

const NODE: &str = "{name: work, agent: {role: idle}}";
const B_IS_BETTER: &str = "a 10/20, b 19/20";

/// `scores` reads `a 19/20 0.10 5s, b ...`, with or without the cost and the latency. The pool is `a`, `b` and `c`.
fn workflow(fields: &str, taken: &str, scores: &str, node: &str) -> String {
    let score = |text: &str| {
        let values = text.split([' ', '/']).map(|it| if it.contains('.') { format!("'{it}'") } else { it.into() });
        let keys = ["candidate", "accepted", "results", "costUsd", "latency"];
        let pairs: Vec<_> = keys.iter().zip(values).map(|(key, value)| format!("{key}: {value}")).collect();
        if text.starts_with('{') { text.replace(';', ",") } else { format!("{{{}}}", pairs.join(", ")) }
    };
    let scores = scores.split(", ").map(score).collect::<Vec<_>>().join(", ");
    let snapshot = format!("snapshot: {{version: 1, takenAt: '{taken}T00:00:00Z', scores: [{scores}]}}");
    format!("{{routing: {{{}, {snapshot}, {fields}}}, nodes: [{node}]}}", pool(&["a", "b", "c"]))
}

#[test]
fn each_policy_chooses_by_its_own_measure() {
    table(
        "
        HighestReliability: a 16/20 0.01 1s, b 19/20 9.00 9m, c 18/20 => b by Evidence
        HighestReliability: a 19/20 0.20 1s, b 19/20 0.10 9m => b by Evidence
        HighestReliability: a 20/20, b 20/20 => a by Evidence
        LowestConsumption: a 20/20 0.20 1s, b 10/20 0.09 9m => b by Evidence
        LowestConsumption: a 20/20 0.20 1s, b 5/20 0.09 1s => a by Evidence
        LowestConsumption: a 20/20 0.20 1s, b 0/20 0.00 1s, c 20/20 => a by Evidence
        Balanced: a 20/20 0.50 1s, b 18/20 0.10 9m, c 17/20 0.01 1s => b by Evidence
        Balanced: a 20/20 0.100 9s, b 20/20 0.109 2s, c 20/20 0.111 1s => b by Evidence
        Manual: a 1/20, b 20/20 => a by Fallback
        HighestReliability: a 1/20, b 19/19 => a by Fallback, shadow b
        HighestReliability: a 1/19, b 20/20, c 10/20 => a by Fallback, shadow b
        HighestReliability: a 1/20, b 10/20, c 3/3 => b by Evidence, shadow c
        HighestReliability: a 1/20, {worker: model; model: b; results: 20; accepted: 20} => b by Evidence
        HighestReliability: a 1/20, {worker: model; model: b; effort: high; results: 20; accepted: 20} => a by Fallback, shadow a
        HighestReliability: a 1/20, {role: other; candidate: b; results: 20; accepted: 20} => a by Fallback, shadow a
        HighestReliability: a 9/20, {role: idle; candidate: b; results: 20; accepted: 2}, b 20/20 => a by Evidence
        ",
        |row| {
            let (policy, scores) = row.split_once(": ").unwrap();
            gist(&Sim::new(&workflow(&format!("policy: {policy}"), "2029-12-20", scores, NODE)), "work")
        },
    );
}

#[test]
fn the_snapshots_age_is_shown_and_one_that_is_too_old_does_not_count() {
    table(
        "
        2029-12-20 => b, 12 days, fallback c: Balanced prefers it among 3, with 19 of 20 results accepted in the snapshot
        2029-12-02 => b, 30 days
        2029-12-01 => c, 31 days, fallback c: it is the fallback, and has 0 of the 20 comparable results that steering needs; the snapshot is older than 30d
        1999-01-01 => c, 11323 days
        2031-01-01 => dated in the future
        ",
        |taken| {
            let sim = Sim::new(&workflow("maxAge: 30d, fallback: c", taken, "a 10/20, b 19/20, c 5/20", NODE));
            let it = route(&sim, "work");
            let (candidate, days) = (it.candidate.unwrap(), it.snapshot_age_days.unwrap());
            format!("{candidate}, {days} days, fallback {}: {}", it.fallback, it.message)
        },
    );
}

#[test]
fn an_explicit_choice_wins_over_evidence_and_trials() {
    table(
        "
        model: x | {} => x is none by Explicit, shadow b: the node chose it
        model: c | {} => c is c by Explicit
        effort: low | {} => a is none by Explicit
        worker: {type: model, model: x} | overrides: [{candidate: c}] => x is none by Explicit, shadow b: the node chose it
        modelFrom: input.model | input: {model: x} => x is none by Explicit
        model: x | overrides: [{candidate: c}] => c is c by Explicit, shadow b: the run chose it
        | overrides: [{model: x}] => x is none by Explicit, shadow b: the run chose it
        | overrides: [{node: work, worker: {type: model, model: c}}] => c is c by Explicit
        ",
        |row| {
            let (node, run) = row.split_once('|').unwrap();
            let node = format!("{{name: work, agent: {{role: idle, {node}}}}}");
            let sim = Sim::with(&workflow("trialPercent: 50", "2029-12-20", B_IS_BETTER, &node), run.trim());
            format!("{} is {}: {}", model(&sim, "work"), gist(&sim, "work"), route(&sim, "work").message)
        },
    );
    let plain = |node| workflow("policy: Balanced", "2029-12-20", B_IS_BETTER, node);
    let unset = Sim::with(&plain("{name: work, agent: {role: idle, modelFrom: input.model}}"), "input: {model: null}");
    assert_eq!(gist(&unset, "work"), "b by Evidence");
    let own = Sim::new(&plain("{name: work, agent: {role: writer}}"));
    assert_eq!((&*model(&own, "work"), own.node("work").routing), ("claude-haiku-4-5", None));
}

#[test]
fn the_fallback_stands_in_after_an_environment_failure_only() {
    let node = "{name: work, agent: {role: idle}, recovery: [{retry: {max: 5}}]}";
    let mut sim = Sim::new(&workflow("policy: Balanced", "2029-12-20", B_IS_BETTER, node));
    sim.fail("work", Logic, "wrong");
    sim.pass("10s");
    assert_eq!(gist(&sim, "work"), "b by Evidence");
    sim.send(Event::Lost(sim.job("work").attempt, "its pod is gone".into())).unwrap();
    sim.pass("10s");
    assert_eq!((&*gist(&sim, "work"), route(&sim, "work").attempt), ("a by Fallback, shadow b", 3));
    sim.fail("work", Environment, "the provider is down");
    sim.pass("10s");
    assert_eq!(gist(&sim, "work"), "b by Evidence");
}

#[test]
fn supervisors_and_repair_roles_are_routed_too() {
    let nodes = "{name: lead, supervisor: {role: idle, approve: true}}, \
                 {name: build, independent: true, TASK, recovery: [{repair: {role: idle}}]}";
    let mut sim = Sim::new(&workflow("policy: Balanced", "2029-12-20", B_IS_BETTER, nodes));
    sim.fail("build", Logic, "broken");
    assert_eq!([gist(&sim, "lead"), gist(&sim, "build:repair")], ["b by Evidence"; 2]);
}

#[test]
fn a_score_that_fits_several_candidates_counts_for_none() {
    let pool = "[{name: a, worker: {type: command, command: [a]}}, {name: b, worker: {type: command, command: [b]}}]";
    let snapshot =
        "{version: 1, takenAt: '2030-01-01T00:00:00Z', scores: [{worker: command, results: 20, accepted: 9}]}";
    let sim = Sim::new(&format!("{{routing: {{pool: {pool}, snapshot: {snapshot}}}, nodes: [{NODE}]}}"));
    assert!(sim.node("work").routing.unwrap().evidence.is_empty());
}
