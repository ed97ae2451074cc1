//! Events with no cluster: in a WorkflowTest, as a Signal, and what `remit emit` refuses before it connects.

use remit_api::Phase;
use serde_json::json;

use crate::sandbox::{Outcome, Sandbox, resource};

const FLOW: &str = "
nodes:
  - {name: ci, timeout: 1h, onFailure: Fail, wait: {event: {types: [ci.passed, ci.failed], when: event.data.commit == 'abc'}}}
  - {name: pause, delay: {duration: 1ms}}
outputs: {result: nodes.ci.outputs.event.type}
";

fn test(case: &str) -> Outcome {
    let sandbox = Sandbox::with_workflow(FLOW);
    sandbox.write(
        "cases.yaml",
        resource("WorkflowTest", "suite", &format!("workflow: flow\ncases: [{{name: one, {case}}}]")),
    );
    sandbox.remit("test .")
}

#[test]
fn a_case_sends_events_and_the_wait_chooses_among_them() {
    let other = "{node: ci, event: {type: ci.passed, data: {commit: other}}}";
    let meant = "{node: ci, after: 5m, event: {type: ci.failed, data: {commit: abc}}}";
    test(&format!("events: [{other}, {meant}], expect: {{outputs: {{result: ci.failed}}}}")).exits(0);
    test(&format!("events: [{other}], runFor: 2h, expect: {{phase: Failed, elapsed: 1h}}")).exits(0);
    test("events: [{node: pause, event: {type: a}}]").exits(2).says("pause does not wait for an event");
    test("events: [{node: ci, event: {kind: a}}]").exits(2).says("events[0].event").says("unknown field");
}

#[test]
fn with_no_cluster_a_signal_stands_in_for_the_event() {
    let sandbox = Sandbox::with_workflow(FLOW);
    sandbox.remit("run flow.yaml --name r").exits(3).says("an event ci.passed or ci.failed");
    let signal = |value: &str| sandbox.remit_with("decide r --local --action signal --value", &[value]);
    signal("7").exits(2).says("not an event");
    signal(r#"{"type": "ci.passed", "data": {"commit": "other"}}"#).exits(0);
    sandbox.remit("resume r --local").exits(3);
    signal(r#"{"type": "ci.passed", "data": {"commit": "abc"}}"#).exits(0);
    sandbox.remit("resume r --local").exits(0);
    let status = sandbox.status("r");
    assert_eq!((status.0.phase, status.outputs()), (Phase::Succeeded, json!({"result": "ci.passed"})));
}

#[test]
fn emit_names_what_is_wrong_with_an_event() {
    let sandbox = Sandbox::new();
    sandbox.remit("emit 7up").exits(2).says("is not an event's type");
    sandbox.remit("emit built --data {").exits(2).says("--data is not JSON");
    sandbox.remit("emit ci.passed --data [1]").exits(2).says("is a list, not a map");
    sandbox.remit("emit built").exits(2).says("no cluster is configured");
}
