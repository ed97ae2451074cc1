//! What cannot run is refused when it is written, with the field and the cause.

use remit_api::{Phase, RunReason};
use serde_json::json;

use crate::support::{Project, assert_has};

#[test]
#[ignore = "needs the test cluster"]
fn a_broken_definition_is_refused_and_not_stored() {
    let project = Project::new();
    let workflows: [(&str, &[&str]); 6] = [
        ("{nodes: [{name: a, needs: [ghost], task: {command: [ls]}}]}", &["spec.nodes[0].needs[0]", "ghost"]),
        (
            "{nodes: [{name: a, needs: [b], task: {command: [ls]}}, {name: b, task: {command: [ls]}}]}",
            &["spec.nodes[", "cycle"],
        ),
        ("{nodes: [{name: a, when: '1 +', task: {command: [ls]}}]}", &["spec.nodes[0].when", "yntax"]),
        (
            "{nodes: [{name: a, with: {x: nodes.ghost.verdict}, task: {command: [ls]}}]}",
            &["spec.nodes[0].with.x", "ghost"],
        ),
        ("{inputSchema: {type: thing}, nodes: [{name: a, task: {command: [ls]}}]}", &["spec.inputSchema", "thing"]),
        ("{nodes: [{name: a, subworkflow: {workflow: broken}}]}", &["spec.nodes[0].subworkflow", "broken"]),
    ];
    for (spec, said) in workflows {
        project.admin.apply(&project.manifest("Workflow", "broken", spec)).refused(said);
    }
    let role = "{outputs: [{name: label, kind: json, schema: {minimum: low}}]}";
    project.admin.apply(&project.manifest("AgentRole", "broken", role)).refused(&["spec.outputs[0].schema", "low"]);
    assert_eq!(project.admin.kubectl("get workflows,agentroles -o name").ok(), "");
}

#[test]
#[ignore = "needs the test cluster"]
fn a_change_that_breaks_a_workflow_is_refused() {
    let project = Project::new();
    project.workflow("steps", "{nodes: [{name: a, task: {command: [ls]}}]}");
    let broken = project.manifest("Workflow", "steps", "{nodes: [{name: a, needs: [ghost], task: {command: [ls]}}]}");
    project.admin.apply(&broken).refused(&["spec.nodes[0].needs[0]", "ghost"]);
    assert_eq!(project.admin.get("workflow/steps")["metadata"]["generation"], 1);
}

#[test]
#[ignore = "needs the test cluster"]
fn a_run_with_bad_input_or_a_bad_envelope_is_refused() {
    let project = Project::new();
    project.workflow(
        "steps",
        "
        inputSchema: {properties: {size: {type: integer, maximum: 9}}}
        envelope: {maxNodeExecutions: 5}
        nodes:
          - {name: a, required: true, task: {command: [ls]}}
          - {name: b, task: {command: [ls]}}",
    );
    let runs: [(_, _, &[&str]); 4] = [
        ("input", json!({"size": 10}), &["spec.input", "size", "maximum of 9"]),
        ("envelope", json!({"maxNodeExecutions": 6}), &["spec.envelope.maxNodeExecutions", "5"]),
        ("envelope", json!({"maxNodeExecutions": 1}), &["spec.envelope.maxNodeExecutions", "2"]),
        ("skip", json!(["a"]), &["spec.skip[0]", "required"]),
    ];
    for (field, value, said) in runs {
        project.try_start("bad", &json!({"workflowRef": {"name": "steps"}, field: value})).refused(said);
    }
    assert_eq!(project.admin.kubectl("get workflowruns -o name").ok(), "");
}

#[test]
#[ignore = "needs the test cluster"]
fn a_run_cannot_be_changed_or_uncancelled() {
    let project = Project::new();
    project.workflow("gate", "{nodes: [{name: gate, approval: {}}]}");
    let run = project.start("fixed", "gate", &json!({"size": 1}));
    run.cancel();
    for (spec, said) in [
        (json!({"input": {"size": 2}}), "spec.input"),
        (json!({"workflowRef": {"name": "other"}}), "workflowRef"),
        (json!({"cancel": false}), "cancel"),
    ] {
        project.admin.kubectl(&format!("patch wfr fixed --type merge -p {}", json!({"spec": spec}))).refused(&[said]);
    }
}

#[test]
#[ignore = "needs the test cluster"]
fn objects_may_arrive_in_any_order() {
    let project = Project::new();
    let early = project.try_start("early", &json!({"workflowRef": {"name": "late"}})).exits(0);
    assert_has(&early.stderr, &["Warning", "late"]);
    let run = project.find("early");
    let status = run.waits_for("late");
    assert_eq!((status.phase, status.reason), (Phase::Queued, Some(RunReason::MissingReference)));

    project.workflow("late", "{nodes: [{name: work, agent: {role: later}}]}");
    run.waits_for("later");
    project.admin.kubectl("wait workflow/late --for condition=Reconciling --timeout 2m").ok();

    project
        .admin
        .apply(&project.manifest("AgentRole", "later", "{worker: {type: command, command: [SHELL, visit work]}}"))
        .ok();
    run.reaches(Phase::Succeeded);
    project.admin.kubectl("wait workflow/late --for condition=Ready --timeout 2m").ok();
    assert_eq!(project.witness.visits(), ["work"]);
}
