//! A role with no worker takes one from the pool, and the namespace counts what comes of it.

use jiff::Timestamp;
use remit_api::{Phase, RouteBasis};
use serde_json::json;

use crate::support::Project;

const WORKFLOW: &str = r#"
    routing:
      policy: HighestReliability
      pool:
        - {name: old, worker: {type: command, command: [SHELL, visit old]}}
        - {name: new, worker: {type: command, command: [SHELL, visit new]}}
        - {name: rare, worker: {type: command, command: [SHELL, visit rare]}}
      snapshot:
        version: 1
        takenAt: "NOW"
        scores: [{candidate: old, results: 20, accepted: 10}, {candidate: new, results: 20, accepted: 19}]
    nodes: [{name: work, agent: {role: open}}]"#;

#[test]
#[ignore = "needs the test cluster"]
fn a_snapshot_steers_and_a_result_of_the_namespaces_own_is_seen_in_shadow() {
    let project = Project::new();
    project.role("open", "{mission: Work.}");
    project.workflow("routed", &WORKFLOW.replace("NOW", &Timestamp::now().to_string()));
    let route = |run: &str| *project.find(run).reaches(Phase::Succeeded).node("work").routing.clone().unwrap();

    project.try_start("chosen", &json!({"workflowRef": {"name": "routed"}, "overrides": [{"candidate": "rare"}]})).ok();
    assert_eq!(route("chosen").basis, RouteBasis::Explicit);
    assert_eq!(project.witness.visits(), ["rare"]);

    // A run's results are added beside it, just after its end.
    let steered = (1..=5).map(|number| format!("steered-{number}")).find_map(|name| {
        project.start(&name, "routed", &json!({}));
        Some(route(&name)).filter(|it| it.shadow.is_some())
    });
    let steered = steered.expect("no run has seen the first one's result");
    assert_eq!((steered.candidate.as_deref(), steered.shadow.as_deref()), (Some("new"), Some("rare")));
    assert_eq!((steered.basis, &*steered.fallback, steered.snapshot_age_days), (RouteBasis::Evidence, "old", Some(0)));
    let mut visits = project.witness.visits();
    visits.dedup();
    assert_eq!(visits, ["new", "rare"]);
}
