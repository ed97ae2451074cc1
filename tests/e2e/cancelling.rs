//! A run ends when it is told to, wherever it stands.

use remit_api::Phase;
use serde_json::json;

use crate::support::Project;

#[test]
#[ignore = "needs the test cluster"]
fn cancel_ends_every_kind_of_wait_and_a_late_approval_is_refused() {
    let project = Project::new();
    let waits = [
        ("gate", "approval: {}", "approval"),
        ("signal", "wait: {signal: {}}", "a signal"),
        ("delay", "delay: {duration: 1h}", "until"),
        ("queued", "agent: {role: absent}", "absent"),
        ("dead-letter", "task: {command: [SHELL, visit dead-letter; false]}", "retry or skip"),
        (
            "backoff",
            "task: {command: [SHELL, visit backoff; false]}, recovery: [{retry: {max: 1, backoff: 1h}}]",
            "the pause before another try",
        ),
    ];
    let runs = waits.map(|(name, node, wait)| {
        let after = "{name: after, task: {command: [SHELL, visit after]}}";
        (project.run(name, &format!("{{nodes: [{{name: it, {node}}}, {after}]}}")), wait)
    });
    for (run, wait) in &runs {
        run.waits_for(wait);
    }
    let late = runs[0].0.decision("it", "Approve");

    for (run, _) in &runs {
        run.cancel();
        assert_eq!(run.reaches(Phase::Cancelled).waiting_for, None);
    }
    project.member("ann", "approver", &[]).create(&late).refused(&["Cancelled"]);
    project.await_no_pods();
    assert_eq!(project.witness.visits(), ["backoff", "dead-letter"]);
}

#[test]
#[ignore = "needs the test cluster"]
fn cancelling_or_deleting_a_run_stops_the_worker_in_its_subworkflow() {
    let project = Project::new();
    project.witness.hold("work");
    project.workflow(
        "inner",
        "{nodes: [{name: work, task: {command: [SHELL, 'trap \"visit stopped; exit\" TERM; visit work & wait']}}]}",
    );
    let cancelled = project.run("outer", "{nodes: [{name: inner, subworkflow: {workflow: inner}}]}");
    project.start("deleted", "outer", &json!({}));
    project.witness.await_visits("work", 2);

    cancelled.cancel();
    assert_eq!(cancelled.reaches(Phase::Cancelled).node("inner.work").phase, Phase::Cancelled);
    project.witness.await_visits("stopped", 1);
    project.admin.kubectl("delete wfr deleted").ok();
    project.await_no_pods();
    assert_eq!(project.witness.visits(), ["stopped", "stopped", "work", "work"]);
}
