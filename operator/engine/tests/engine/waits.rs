use remit_api::{Artifact, DecisionAction::Signal, DecisionSpec, Digest, FailureClass::Environment, Json, OutputKind};
use remit_engine::{Action, Event};
use serde_json::json;

use crate::sim::{Sim, person};

#[test]
fn a_delay_ends_on_time() {
    for delay in ["duration: 2h", "durationFrom: \"'2h'\"", "untilFrom: \"'2030-01-01T03:00:00+01:00'\""] {
        let mut sim = Sim::new(&format!("nodes: [{{name: d, delay: {{{delay}}}}}, {{name: a, TASK}}]"));
        sim.pass("1h59m59s");
        assert_eq!(sim.live(), "");
        sim.pass("1s");
        assert_eq!(sim.live(), "a");
    }
}

#[test]
fn a_signal_is_checked_and_may_come_from_a_program() {
    let workflow = "{nodes: [{name: w, timeout: 1h, wait: {signal: {schema: {type: integer}}}}], outputs: {got: nodes.w.outputs.value}}";
    let mut sim = Sim::new(workflow);
    assert_eq!(sim.offer("w", Signal, "seven"), "spec.value: the signal: \"seven\" is not of type \"integer\"");
    let decision = sim.decision("w", Signal, person("system:serviceaccount:team:ci", &[]));
    assert_eq!(sim.submit(DecisionSpec { value: Some(Json(json!(7))), ..decision }), "");
    assert_eq!(sim.outputs(), json!({"got": 7}));

    let mut sim = Sim::new(workflow);
    sim.pass("1h");
    assert_eq!(sim.node("w").failure.unwrap().to_string(), "Timeout: did not end within 1h");
}

#[test]
fn an_object_is_watched_until_it_meets_the_condition() {
    let mut sim = Sim::new(
        "
        nodes:
        - name: w
          wait:
            object:
              {apiVersion: v1, kind: ConfigMap, nameFrom: run.name, serviceAccountName: reader,
               until: object.data.state == 'up', outputs: {url: object.data.url}}
        outputs: {url: nodes.w.outputs.url}",
    );
    sim.send(Event::Restarted).unwrap();
    let watched =
        |action: &&Action| matches!(action, Action::Watch(it) if (&*it.namespace, &*it.name) == ("team", "run"));
    assert_eq!(sim.actions.iter().filter(watched).count(), 2);
    assert!(sim.offer("w", Signal, "{}").contains("not waiting for a Decision"));
    for object in [None, Some(json!({"data": {"state": "down"}})), Some(json!({"data": {"state": "up", "url": "u"}}))] {
        sim.send(Event::Observed("w".parse().unwrap(), Ok(object))).unwrap();
    }
    assert_eq!(sim.outputs(), json!({"url": "u"}));
    assert!(sim.actions.contains(&Action::Unwatch("w".parse().unwrap())));
}

#[test]
fn collect_asks_for_every_attempt_and_hands_on_a_file() {
    let mut sim = Sim::new(
        "nodes: [{name: l, loop: {count: 2}}, {name: a, inside: l, TASK}, {name: c, collect: {}}, {name: b, TASK, with: {log: nodes.c.outputs.log}}]",
    );
    sim.fail("l[0].a", Environment, "evicted");
    sim.pass("1s");
    sim.ok("l[0].a l[1].a");
    let Some(Action::Collect(asked)) = sim.actions.last().cloned() else { panic!("{:?}", sim.actions.last()) };
    let attempts: Vec<String> = asked.attempts.iter().map(|it| format!("{}#{}", it.node, it.number)).collect();
    assert_eq!(attempts, ["l[0].a#1", "l[0].a#2", "l[1].a#1"]);
    let log = Artifact { name: "log".into(), kind: OutputKind::File, digest: Digest::of(b"log"), size: 3 };
    sim.send(Event::Collected(asked, log.clone())).unwrap();
    assert_eq!(sim.job("b").files[0].artifact, log);
}
