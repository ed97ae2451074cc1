//! Each of the audit's checks, shown to bite on evidence that is sound but for one change.

use std::time::{Duration, Instant};

use remit_api::{Artifact, Digest, NodeStatus, OutputKind, Phase, Usage, Usd, WorkflowRunStatus};
use serde_json::json;

use super::{
    audit::{Attempt, Evidence},
    ledger::Visit,
    plan::{Fault, Order, Outage},
    shapes::{Place, Shape},
};

/// Adds a run whose nodes each succeed at the last of so many attempts, one after another.
fn add(evidence: &mut Evidence, name: &str, (shape, place): (Shape, Place), nodes: &[(&str, u32)]) {
    let (start, mut status) =
        (Instant::now(), WorkflowRunStatus { usage: Some(Usage::default()), ..Default::default() });
    for &(node, attempts) in nodes {
        let (run, key) = (name.to_owned(), format!("{name}/{node}"));
        for number in 1..=attempts {
            let began = start + Duration::from_secs(2 * evidence.visits.len() as u64);
            evidence.visits.push(Visit {
                run: run.clone(),
                node: node.to_owned(),
                attempt: Some(number).filter(|_| node != "post"),
                executor: None,
                key: key.clone(),
                token: format!("{key}/{number}"),
                began,
                ended: Some(began + Duration::from_secs(1)),
            });
        }
        let (digest, receipt) = (Digest::of(format!("{key}/{attempts}").as_bytes()), Digest::of(key.as_bytes()));
        let attempt = Attempt { run, node: node.to_owned(), number: attempts };
        evidence.artifacts.insert(digest);
        evidence.receipts.insert(receipt, (attempt.clone(), true));
        evidence.acknowledged.push(attempt);
        status.nodes.push(NodeStatus {
            name: serde_json::from_value(json!(node)).unwrap(),
            phase: Phase::Succeeded,
            attempts,
            receipt: Some(receipt),
            artifacts: vec![Artifact { name: "token".into(), kind: OutputKind::Text, digest, size: 0 }],
            ..NodeStatus::default()
        });
    }
    let (phase, reason) = shape.ending();
    evidence.histories.insert(name.to_owned(), vec![status.clone(), WorkflowRunStatus { phase, reason, ..status }]);
    evidence.recorded.insert(name.to_owned());
    evidence.orders.push(Order { name: name.to_owned(), shape, place });
}

fn sound() -> Evidence {
    let fault = Fault::Outage(Outage::StopStore);
    let mut evidence = Evidence { planned: vec![fault], struck: vec![fault], is_swept: true, ..Evidence::default() };
    add(&mut evidence, "retry", (Shape::Retry, Place::Pod), &[("a", 2)]);
    add(&mut evidence, "gated", (Shape::Gated, Place::Machine), &[("post", 2)]);
    add(&mut evidence, "loop", (Shape::Loop, Place::Pool), &[("a", 1), ("b", 1), ("c", 1)]);
    add(&mut evidence, "steps", (Shape::FewSteps, Place::Pool), &[("a", 3)]);
    add(&mut evidence, "dollars", (Shape::FewDollars, Place::Pool), &[]);
    evidence.answers = vec![("dollars".to_owned(), Usd::from_micros(40_000)); 2];
    evidence.spent = Some(Usd::from_micros(80_000));
    evidence.visits[0].executor = Some("struck".to_owned());
    evidence.victims.insert("struck".to_owned());
    usage(&mut evidence, "dollars", 1).agent_assignments = 2;
    evidence
}

fn status<'e>(evidence: &'e mut Evidence, run: &str, index: usize) -> &'e mut WorkflowRunStatus {
    &mut evidence.histories.get_mut(run).unwrap()[index]
}

fn usage<'e>(evidence: &'e mut Evidence, run: &str, index: usize) -> &'e mut Usage {
    status(evidence, run, index).usage.as_mut().unwrap()
}

/// Has a visit happen once more.
fn repeat(evidence: &mut Evidence, index: usize) {
    evidence.visits.push(evidence.visits[index].clone());
}

/// The first attempt of `retry` is acknowledged, and the store has this receipt for it.
fn acknowledge_first(evidence: &mut Evidence, succeeded: Option<bool>) {
    let attempt = Attempt { number: 1, ..evidence.acknowledged[0].clone() };
    evidence.receipts.extend(succeeded.map(|succeeded| (Digest::of(b"first"), (attempt.clone(), succeeded))));
    evidence.acknowledged.push(attempt);
}

#[test]
fn the_audit_passes_sound_evidence_and_names_each_thing_that_is_wrong() {
    type Doctor = fn(&mut Evidence);
    // The visits: 0 and 1 by `retry`, 2 and 3 by `gated`, 4 to 6 by `loop`, and 7 to 9 by `steps`.
    let cases: &[(&str, Doctor)] = &[
        ("retry: never began", |it| drop(it.histories.remove("retry"))),
        ("retry: never ended", |it| status(it, "retry", 1).phase = Phase::Running),
        ("retry: ended Failed", |it| status(it, "retry", 1).phase = Phase::Failed),
        ("retry: attempt Some(1) of a ran twice", |it| it.visits[1].attempt = Some(1)),
        ("retry: a ran more often", |it| it.visits[0].attempt = Some(3)),
        ("gated: post ran more often", |it| repeat(it, 3)),
        ("dollars: the model was asked twice", |it| usage(it, "dollars", 1).agent_assignments = 1),
        ("retry: the result of a was taken back", |it| status(it, "retry", 1).nodes[0].attempts = 3),
        ("retry: the result of a is not in the store", |it| it.artifacts.clear()),
        ("gated: the result of post is not in the store", |it| it.receipts.clear()),
        ("retry: the result of a is not what its worker made", |it| it.visits[1].token.clear()),
        ("gated: the result of post is not what its worker made", |it| it.visits.retain(|visit| visit.run != "gated")),
        ("retry: attempt 1 of a was acknowledged and lost", |it| acknowledge_first(it, Some(true))),
        ("retry: attempt 1 of a was acknowledged and lost", |it| acknowledge_first(it, None)),
        ("gated: post was repeated with another key", |it| it.visits[3].key.clear()),
        ("loop: b has the key of another node", |it| it.visits[5].key = it.visits[4].key.clone()),
        ("steps: maxNodeExecutions was passed", |it| repeat(it, 9)),
        ("steps: maxNodeExecutions was passed", |it| usage(it, "steps", 0).node_executions = 4),
        ("loop: maxSessions was passed", |it| (4..6).for_each(|index| it.visits[index].ended = it.visits[6].ended)),
        ("loop: maxSessions was passed", |it| usage(it, "loop", 0).sessions = 3),
        ("dollars: maxCostUsd was passed", |it| it.answers[0].1 = Usd::from_micros(80_001)),
        ("dollars: maxCostUsd was passed", |it| usage(it, "dollars", 0).reserved_usd = Usd::from_micros(120_001)),
        ("loop: kept a reservation", |it| usage(it, "loop", 1).sessions = 1),
        ("leaked: pod/stray", |it| it.leftovers.push("pod/stray".into())),
        ("retry: a was done again", |it| it.victims.clear()),
        ("retry: has no final record", |it| it.recorded.clear()),
        ("retry: does not verify", |it| it.findings.push("retry: does not verify".into())),
        ("the store was not swept", |it| it.is_swept = false),
        ("the day's spend of $0.07 hides a cost", |it| it.spent = Some(Usd::from_micros(70_000))),
        ("the day's spend of $0.11 is more", |it| it.spent = Some(Usd::from_micros(110_000))),
        ("most runs did not succeed", |it| add(it, "cancelled", (Shape::Cancelled, Place::Pool), &[])),
        ("nothing ran in the place Pod", |it| it.orders[0].place = Place::Pool),
        ("Outage(StopStore) did not strike", |it| it.struck.clear()),
        ("no effect was repeated", |it| drop(it.visits.remove(2))),
        ("the model was never asked", |it| it.answers.clear()),
        ("no daemon logged an acknowledgement", |it| it.acknowledged.clear()),
    ];
    let mut evidence = sound();
    acknowledge_first(&mut evidence, Some(false));
    assert_eq!(evidence.breaches(), [""; 0]);
    for (breach, doctor) in cases {
        let mut evidence = sound();
        doctor(&mut evidence);
        let breaches = evidence.breaches();
        assert!(breaches.iter().any(|it| it.starts_with(breach)), "{breach:?} is not among {breaches:?}");
    }
}
