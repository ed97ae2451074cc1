use remit_api::{
    Artifact,
    DecisionAction::{Revise, Signal},
    DecisionSpec, Digest,
    FailureClass::Environment,
    Json, OutputKind,
};
use remit_engine::{Action, Event, triggers::stand_in};
use serde_json::json;

use crate::sim::{Sim, person, yaml};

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

fn hear(sim: &mut Sim, node: &str, event: &str) {
    let event = stand_in(&yaml(event)).unwrap();
    sim.send(Event::Observed(node.parse().unwrap(), Ok(Some(json!(event))))).unwrap();
}

/// The time of day from which the latest wait listens.
fn listens_since(sim: &Sim) -> String {
    let since = |action: &Action| if let Action::Listen(watch) = action { Some(watch.since) } else { None };
    sim.actions.iter().rev().find_map(since).unwrap().strftime("%H:%M").to_string()
}

#[test]
fn only_the_event_that_is_meant_ends_a_wait() {
    let mut sim = Sim::new(
        "
        nodes: [{name: w, wait: {event: {types: [built], connection: ci, when: event.data.run == run.name}}}]
        outputs: {from: nodes.w.outputs.event.sender}",
    );
    for (event, message) in [
        ("{type: other, data: {run: run}}", "an event built"),
        ("{type: built, connection: other, data: {run: run}}", "an event built"),
        ("{type: built, data: {run: another}}", "an event built"),
        ("{type: built, data: {}}", "one was passed over: wait.event.when: No such key: run"),
        ("{type: built, member: false, sender: eve, data: {run: run}}", "eve is not shown to be a member"),
    ] {
        hear(&mut sim, "w", event);
        assert!(sim.node("w").waiting.unwrap().message.ends_with(message), "{event}");
    }
    sim.send(Event::Restarted).unwrap();
    assert_eq!(sim.actions.iter().filter(|action| matches!(action, Action::Listen(_))).count(), 2);
    hear(&mut sim, "w", "{type: built, sender: ci, data: {run: run}}");
    assert_eq!(sim.outputs(), json!({"from": "ci"}));
    assert!(sim.actions.contains(&Action::Unwatch("w".parse().unwrap())));
}

#[test]
fn a_wait_hears_what_has_come_since_its_run_its_iteration_or_its_revision_began() {
    let wait = "name: w, wait: {event: {types: [built]}}";
    let mut sim = Sim::new(&format!(
        "nodes: [{{name: l, loop: {{count: 2}}}}, {{name: a, inside: l, TASK}}, {{inside: l, {wait}}}]"
    ));
    for (iteration, since) in [("l[0]", "00:00"), ("l[1]", "00:01")] {
        sim.pass("1m");
        sim.ok(&format!("{iteration}.a"));
        assert_eq!(listens_since(&sim), since);
        hear(&mut sim, &format!("{iteration}.w"), "type: built");
    }

    let gate = "{name: g, approval: {revise: {to: a, max: 1}}}";
    let mut sim =
        Sim::new(&format!("nodes: [{{name: first, delay: {{duration: 1m}}}}, {{name: a, TASK}}, {{{wait}}}, {gate}]"));
    sim.pass("2m");
    sim.ok("a");
    assert_eq!(listens_since(&sim), "00:00");
    hear(&mut sim, "w", "type: built");
    sim.decide("g", Revise);
    sim.pass("1m");
    sim.ok("a");
    assert_eq!(listens_since(&sim), "00:02");
}
