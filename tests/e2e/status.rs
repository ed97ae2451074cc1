//! What Kubernetes' own tools show, and who may write it.

use remit_api::Phase;
use serde_json::json;

use crate::support::{Project, Status, assert_has, eventually, operator};

const GATE: &str = "{nodes: [{name: gate, approval: {approvers: {users: [ann]}, timeout: 1d}}]}";

fn conditions(status: &Status) -> Vec<String> {
    status.conditions.iter().map(|it| format!("{}={} {}", it.type_, it.status, it.reason)).collect()
}

/// What `kubectl get` prints, with one space between cells.
fn table(project: &Project, what: &str) -> String {
    project.admin.kubectl(&format!("get {what}")).ok().split_whitespace().collect::<Vec<_>>().join(" ")
}

#[test]
#[ignore = "needs the test cluster"]
fn columns_and_conditions_follow_a_run() {
    let project = Project::new();
    let ann = project.member("ann", "approver", &[]);
    let run = project.run("release", GATE);
    let waiting = conditions(&run.reaches(Phase::AwaitingApproval));
    assert_eq!(
        waiting,
        ["Ready=Unknown AwaitingApproval", "Succeeded=Unknown AwaitingApproval", "Reconciling=True AwaitingApproval"]
    );
    let columns = ["NAME WORKFLOW PHASE PROGRESS COST WAITING FOR AGE", "release release AwaitingApproval 0/1 0"];
    assert_has(&table(&project, "wfr"), &columns);
    assert_has(&table(&project, "wfr"), &["gate: approval by ann, until 20"]);
    eventually("an Event", || project.admin.kubectl("events --for wfr/release").ok().contains("approval by ann"));

    ann.create(&run.decision("gate", "Approve")).ok();
    project.admin.kubectl("wait workflowruns,workflows,decisions --all --for condition=Ready --timeout 2m").ok();
    assert_eq!(conditions(&run.status()), ["Ready=True Succeeded", "Succeeded=True Succeeded"]);
    assert_has(&table(&project, "remit"), &["Succeeded 1/1", "release gate Approve ann Applied", "release True Valid"]);

    let run = project.start("rejected", "release", &json!({}));
    run.reaches(Phase::AwaitingApproval);
    ann.create(&run.decision("gate", "Reject")).ok();
    let failed = conditions(&run.reaches(Phase::Failed));
    assert_eq!(failed, ["Ready=False Rejected", "Succeeded=False Rejected", "Stalled=True Rejected"]);
}

#[test]
#[ignore = "needs the test cluster"]
fn kubectl_explains_a_field() {
    let explained = Project::new().admin.kubectl("explain workflow.spec.nodes.approval.minApprovals").ok();
    assert_has(&explained, &["How many different people must approve"]);
}

#[test]
#[ignore = "needs the test cluster"]
fn not_even_an_administrator_writes_status() {
    let project = Project::new();
    let run = project.run("release", GATE);
    let before = run.reaches(Phase::AwaitingApproval);
    let write = |what: &str, status| {
        project
            .admin
            .kubectl(&format!("patch {what} --subresource status --type merge -p {}", json!({"status": status})))
    };
    write("wfr/release", json!({"phase": "Succeeded"})).refused(&["only Remit's operator writes status"]);
    write("workflow/release", json!({"revisions": []})).refused(&["only Remit's operator writes status"]);
    assert_eq!(run.status(), before);

    let mut born_done = project.admin.get("wfr/release");
    born_done["metadata"] = json!({"name": "born-done"});
    born_done["status"]["phase"] = json!("Succeeded");
    assert_eq!(project.admin.create(&born_done).json()["status"], json!(null));
}

/// Other tests add to the same series, so each is held to a lower bound.
#[test]
#[ignore = "needs the test cluster"]
fn metrics_count_runs_attempts_writes_and_reviews() {
    let project = Project::new();
    let counters = [
        r#"remit_status_writes_total{result="written"}"#,
        "remit_status_write_seconds_count",
        r#"remit_admission_reviews_total{result="admitted",webhook="workflowruns"}"#,
        r#"remit_gateway_requests_total{code="200"}"#,
    ];
    let before = counters.map(operator::metric);
    project.witness.hold("work");
    let run = project.run("work", "{nodes: [{name: work, task: {command: [SHELL, visit work]}}]}");
    project.witness.await_visits("work", 1);
    assert!(operator::metric("remit_attempt_pods") >= 1.0);

    project.witness.release("work");
    run.reaches(Phase::Succeeded);
    eventually("the run to be counted", || operator::metric(r#"remit_runs{phase="Succeeded"}"#) >= 1.0);
    for (series, before) in counters.into_iter().zip(before) {
        assert!(operator::metric(series) > before, "{series}");
    }
    assert!(operator::metric("remit_certificate_expiry_timestamp_seconds") > 0.0);
}
