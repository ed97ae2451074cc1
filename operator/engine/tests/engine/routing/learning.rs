use std::collections::{BTreeMap, BTreeSet};

use remit_api::{Digest, Failure, FailureClass, RouteBasis, Usd, protocol::Spend};
use remit_engine::{Library, Limits, Report};

use super::{gist, pool, route};
use crate::sim::{Sim, library, run_spec, yaml};

/// Each worker's true successes in 1,000, and its microdollars for an attempt. The first is the fallback.
const WORKERS: [(&str, u16, u64); 4] =
    [("usual", 650, 10_000), ("careful", 998, 50_000), ("sound", 955, 8_000), ("cheap", 500, 1_000)];
const ATTEMPTS_IN_A_RUN: u32 = 10;

/// Runs in turn, and gives the candidates of the last run's attempts that were no trials.
fn simulate(fields: &str, runs: u32) -> Vec<String> {
    let body = "{name: work, inside: each, onFailure: Continue, agent: {role: idle}}";
    let nodes = format!("[{{name: each, loop: {{count: {ATTEMPTS_IN_A_RUN}}}}}, {body}]");
    let library = library(&format!("{{routing: {{{}, {fields}}}, nodes: {nodes}}}", pool(&WORKERS.map(|it| it.0))));
    let (mut sim, mut results, mut chosen) = (first(&library), BTreeMap::<String, u32>::new(), Vec::new());
    for run in 0..runs {
        let is_proven = |name| results.get(name).is_some_and(|&count| count >= 20);
        let may_steer = is_proven("usual") && WORKERS[1..].iter().any(|it| is_proven(it.0));
        chosen.clear();
        for attempt in 0..ATTEMPTS_IN_A_RUN {
            let node = sim.live();
            let route = route(&sim, &node);
            let name = route.candidate.unwrap();
            if route.basis != RouteBasis::Trial {
                assert_eq!(route.basis == RouteBasis::Evidence, may_steer, "{results:?}");
                assert!(may_steer || name == "usual");
                chosen.push(name.clone());
            }
            let &(_, successes, micros) = WORKERS.iter().find(|it| it.0 == name).unwrap();
            let dice = *Digest::of_json(&("seed 1", run, attempt)).as_bytes();
            let fails = u16::from_le_bytes([dice[0], dice[1]]) % 1000 >= successes;
            let spend = Spend { cost_usd: Some(Usd::from_micros(micros)), ..Spend::NOTHING };
            let failure = fails.then(|| Failure::new(FailureClass::Contract, "a check failed"));
            sim.report(&node, Report { failure, spend, ..Report::default() });
            *results.entry(name).or_default() += 1;
        }
        sim = sim.then(&library, "{}");
    }
    chosen.dedup();
    chosen
}

#[test]
fn highest_reliability_finds_the_worker_that_fails_least() {
    assert_eq!(simulate("policy: HighestReliability, trialPercent: 50", 40), ["careful"]);
}

#[test]
fn lowest_consumption_finds_the_cheapest_for_each_success() {
    assert_eq!(simulate("policy: LowestConsumption, trialPercent: 50", 20), ["cheap"]);
}

#[test]
fn balanced_finds_the_cheaper_of_the_reliable() {
    assert_eq!(simulate("policy: Balanced, trialPercent: 50", 40), ["sound"]);
}

#[test]
fn with_no_trials_only_the_fallback_ever_runs() {
    assert_eq!(simulate("policy: HighestReliability", 6), ["usual"]);
}

fn first(library: &Library) -> Sim {
    Sim::start(library, run_spec("{}"), &Limits::default(), None)
}

fn one_node(policy: &str) -> Library {
    let node = "{name: work, onFailure: Fail, agent: {role: idle}, recovery: [{retry: {max: 0}}]}";
    library(&format!("{{routing: {{{}, policy: {policy}}}, nodes: [{node}]}}", pool(&["a", "b"])))
}

/// The last of 20 runs in which `a` fails, and so many in which `b` succeeds.
fn taught(library: &Library, results_of_b: u32) -> Sim {
    let mut sim = first(library);
    sim.fail("work", FailureClass::Contract, "wrong");
    for _ in 1..20 {
        sim = sim.then(library, "{}");
        sim.fail("work", FailureClass::Contract, "wrong");
    }
    for _ in 0..results_of_b {
        sim = sim.then(library, "overrides: [{candidate: b}]");
        sim.ok("work");
    }
    sim
}

#[test]
fn nothing_changes_before_the_twentieth_result() {
    for policy in ["Balanced", "HighestReliability", "LowestConsumption"] {
        let library = one_node(policy);
        let nineteenth = taught(&library, 19);
        assert_eq!(gist(&nineteenth.then(&library, "{}"), "work"), "a by Fallback, shadow b");

        let mut twentieth = nineteenth.then(&library, "overrides: [{candidate: b}]");
        twentieth.ok("work");
        assert_eq!(gist(&twentieth.then(&library, "{}"), "work"), "b by Evidence");
        assert_eq!(gist(&twentieth.then(&one_node("Manual"), "{}"), "work"), "a by Fallback");
    }
}

#[test]
fn only_fresh_checked_results_of_the_same_role_and_worker_count() {
    let library = one_node("Balanced");
    let counts = |sim: &Sim, library: &Library| -> Vec<u32> {
        route(&sim.then(library, "{}"), "work").evidence.iter().map(|it| it.results).collect()
    };
    let mut sim = taught(&library, 20).then(&library, "{}");
    sim.fail("work", FailureClass::Environment, "the provider is down");
    sim = sim.then(&library, "{}");
    sim.claim("work");
    sim.spec.cancel = true;
    sim.tick();
    assert_eq!(counts(&sim, &library), [20, 20]);

    let mut edited = one_node("Balanced");
    edited.workflows.get_mut("main").unwrap().routing.as_mut().unwrap().pool[1].worker.effort = Some(yaml("high"));
    assert_eq!(counts(&sim, &edited), [20]);
    edited.roles.insert("idle".into(), yaml("mission: Something else."));
    assert_eq!(counts(&sim, &edited), [0; 0]);
    sim.pass("91d");
    assert_eq!(counts(&sim, &library), [0; 0]);
}

#[test]
fn neither_a_refused_key_nor_a_free_failure_is_taken_for_a_measurement() {
    let library = one_node("Balanced");
    let failed =
        |class| Report { failure: Some(Failure::new(class, "no")), spend: Spend::NOTHING, ..Report::default() };
    let unpriced = Report { spend: Spend { tokens: Some(900), ..Spend::default() }, ..Report::default() };
    let mut sim = first(&library);
    for report in [failed(FailureClass::Permission), failed(FailureClass::Logic), unpriced] {
        sim.report("work", report);
        sim = sim.then(&library, "{}");
    }
    let measured = route(&sim, "work").evidence.remove(0);
    assert_eq!((measured.results, measured.accepted, measured.cost_usd), (2, 1, None));
}

#[test]
fn a_candidate_that_is_out_of_reach_does_not_take_every_trial() {
    let body = "{name: work, inside: each, onFailure: Continue, agent: {role: idle}, recovery: [{retry: {max: 0}}]}";
    let nodes = format!("[{{name: each, loop: {{count: 40}}}}, {body}]");
    let routing = format!("{{{}, trialPercent: 50}}", pool(&["usual", "down", "up"]));
    let (mut sim, mut tried) = (Sim::new(&format!("{{routing: {routing}, nodes: {nodes}}}")), BTreeSet::new());
    for _ in 0..40 {
        let node = sim.live();
        let name = route(&sim, &node).candidate.unwrap();
        match name.as_str() {
            "down" => sim.fail(&node, FailureClass::Environment, "the provider is down"),
            _ => sim.ok(&node),
        }
        tried.insert(name);
    }
    assert_eq!(Vec::from_iter(tried), ["down", "up", "usual"]);
}
