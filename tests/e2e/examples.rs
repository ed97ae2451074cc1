//! The files in `examples/`, applied as they are.

use remit_api::Phase;
use serde_json::json;

use crate::support::Project;

fn with(example: &str) -> Project {
    let project = Project::new();
    project.admin.kubectl(&format!("apply -f examples/{example}.yaml")).ok();
    project
}

#[test]
#[ignore = "needs the test cluster"]
fn triage_labels_sure_cases_with_no_review() {
    let project = with("triage");
    let status =
        project.start("sure", "triage", &json!({"cases": ["Refund me", "It crashes"]})).reaches(Phase::Succeeded);
    assert_eq!(status.outputs(), json!({"topics": ["billing", "bug"]}));
    assert_eq!(status.node("review").phase, Phase::Skipped);
    project.await_no_pods();
}

#[test]
#[ignore = "needs the test cluster"]
fn triage_takes_an_empty_list_and_refuses_a_string() {
    let project = with("triage");
    let status = project.start("empty", "triage", &json!({"cases": []})).reaches(Phase::Succeeded);
    assert_eq!(status.outputs(), json!({"topics": []}));

    let spec = json!({"workflowRef": {"name": "triage"}, "input": {"cases": "Hello"}});
    project.try_start("string", &spec).refused(&["spec.input", "cases", "array"]);
}

#[test]
#[ignore = "needs the test cluster"]
fn triage_waits_for_a_support_lead_and_leaves_nothing_to_diff() {
    let project = with("triage");
    let spec = "{workflowRef: {name: triage}, input: {cases: [Hello]}, envelope: {maxNodeExecutions: 10}}";
    let manifest = project.manifest("WorkflowRun", "monday", spec);
    project.admin.apply(&manifest).ok();
    let run = project.find("monday");
    run.reaches(Phase::AwaitingApproval);

    let approval = run.decision("review", "Approve");
    project.member("sam", "approver", &["sales"]).create(&approval).refused(&["sam may not", "support-leads"]);
    project.admin.create(&approval).refused(&["may not", "support-leads"]);
    project.member("eve", "editor", &["support-leads"]).create(&approval).refused(&["cannot create", "decisions"]);
    project.member("ann", "approver", &["support-leads"]).create(&approval).ok();

    let status = run.reaches(Phase::Succeeded);
    assert_eq!(status.outputs(), json!({"topics": ["other"]}));
    assert_eq!(status.deciders("review"), ["ann"]);
    assert_eq!(project.admin.kubectl_with("diff -f examples/triage.yaml -f -", &manifest).ok(), "");
}

#[test]
#[ignore = "needs the test cluster"]
fn repair_ships_what_passes_at_once() {
    let project = with("repair");
    let status = project.start("once", "repair", &json!({"passesOnRound": 1})).reaches(Phase::Succeeded);
    assert_eq!([status.node("ship").phase, status.node("audit").phase], [Phase::Succeeded, Phase::Skipped]);
    assert_eq!(status.outputs(), json!({"rounds": 1, "lint": "Logic"}));
}

#[test]
#[ignore = "needs the test cluster"]
fn repair_audits_what_took_three_rounds() {
    let project = with("repair");
    let status = project.start("thrice", "repair", &json!({"passesOnRound": 3})).reaches(Phase::Succeeded);
    assert_eq!([status.node("ship").phase, status.node("audit").phase], [Phase::Skipped, Phase::Succeeded]);
    assert_eq!(status.outputs(), json!({"rounds": 3, "lint": "Logic"}));
}

#[test]
#[ignore = "needs the test cluster"]
fn repair_fails_when_its_rounds_run_out() {
    let project = with("repair");
    let status = project.start("never", "repair", &json!({"passesOnRound": 5})).reaches(Phase::Failed);
    assert_eq!(status.node("verify").phase, Phase::Failed);
    assert_eq!([status.node("ship").attempts, status.node("audit").attempts], [0, 0]);
    assert_eq!(status.outputs, None);
}
