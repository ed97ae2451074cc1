//! Outward requests, from a pod to a server of the test's.

use axum::http::StatusCode;
use remit_api::{FailureClass, Phase};
use serde_json::{Value, json};

use crate::support::{Project, Witness, assert_has};

const TOKEN: &str = "token-for-the-tracker";
const PUBLISH: &str = "
    nodes:
      - {name: gate, approval: {}}
      - name: publish
        with: {title: input.title}
        onFailure: Fail
        effect:
          requires: [gate]
          allowedHosts: ['WITNESS']
          http:
            urlFrom: input.url
            credentials: [{header: Authorization, prefix: 'Bearer ', secretKeyRef: {name: tracker, key: token}}]
    outputs: {answer: nodes.publish.outputs.json}";

fn publisher() -> Project {
    let project = Project::new();
    project.secret("tracker", "token", TOKEN);
    project.workflow("publish", PUBLISH);
    project
}

fn input(to: &Witness) -> Value {
    json!({"url": format!("http://{}/tickets", to.address()), "title": "It \"works\""})
}

#[test]
#[ignore = "needs the test cluster"]
fn an_effect_waits_for_its_gate_and_keeps_its_key_across_a_retry() {
    let project = publisher();
    let ann = project.member("ann", "approver", &[]);
    project.witness.fail_once("tickets", StatusCode::SERVICE_UNAVAILABLE);
    let runs = ["first", "second", "rejected"].map(|name| project.start(name, "publish", &input(&project.witness)));
    for run in &runs {
        run.reaches(Phase::AwaitingApproval);
    }
    ann.remit(&["reject", "rejected"]).ok();
    runs[2].reaches(Phase::Failed);
    assert!(project.witness.visits().is_empty());

    for run in &runs[..2] {
        ann.remit(&["approve", &run.name]).ok();
        assert_eq!(run.reaches(Phase::Succeeded).outputs(), json!({"answer": {"seen": "tickets"}}));
    }
    let requests = project.witness.requests();
    for request in &requests {
        assert_eq!(request.headers["authorization"], format!("Bearer {TOKEN}"));
        assert_eq!(serde_json::from_str::<Value>(&request.body).unwrap(), json!({"title": "It \"works\""}));
    }
    let keys: Vec<_> = requests.iter().map(|request| &request.headers["idempotency-key"]).collect();
    assert!(matches!(keys[..], [tried, retried, other] if tried == retried && tried != other), "{keys:?}");
    assert!(!project.admin.get("workflowruns").to_string().contains(TOKEN));
}

#[test]
#[ignore = "needs the test cluster"]
fn an_effect_reaches_no_host_but_its_own() {
    let (project, elsewhere) = (publisher(), Witness::start());
    let run = project.start("astray", "publish", &input(&elsewhere));
    run.reaches(Phase::AwaitingApproval);
    project.member("ann", "approver", &[]).remit(&["approve", "astray"]).ok();
    let status = run.reaches(Phase::Failed);
    assert_eq!(status.failure("publish").class, FailureClass::Permission);
    assert_has(&status.failure("publish").message, &["allowedHosts"]);
    assert!(elsewhere.visits().is_empty());
}

#[test]
#[ignore = "needs the test cluster"]
fn a_path_around_the_gate_is_refused() {
    let project = Project::new();
    let around = PUBLISH.replace("onFailure: Fail", "independent: true");
    project
        .admin
        .apply(&project.manifest("Workflow", "around", &around))
        .refused(&["spec.nodes[1].effect.requires", "gate"]);
}
