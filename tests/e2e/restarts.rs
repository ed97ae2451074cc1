//! The operator goes away, and no work is lost or done twice. Each of these tests has the cluster to itself.

use remit_api::{FailureClass, Phase};
use serde_json::json;

use crate::support::{Project, assert_has, eventually, operator};

/// Two steps, which visit as `NAME-1` and `NAME-2`.
fn steps(name: &str) -> String {
    let spec = "
        nodes:
          - {name: first, task: {command: [SHELL, visit NAME-1]}}
          - {name: second, task: {command: [SHELL, visit NAME-2]}}";
    spec.replace("NAME", name)
}

#[test]
#[ignore = "needs the test cluster"]
fn a_crash_before_or_after_an_action_runs_each_attempt_once() {
    let project = Project::alone();
    let witness = &project.witness;
    witness.hold("working-1");
    let (working, ended) = (project.run("working", &steps("working")), project.run("ended", &steps("ended")));
    let gated = project.run("gated", "{nodes: [{name: gate, approval: {minApprovals: 2}}]}");
    let [ann, bob] = ["ann", "bob"].map(|name| project.member(name, "approver", &[]));
    gated.reaches(Phase::AwaitingApproval);
    ann.remit(&["approve", "gated"]).ok();
    witness.await_visits("working-1", 1);
    let ended_status = ended.reaches(Phase::Succeeded);
    // The quota keeps this attempt between the write that assigns it and the creation of its pod.
    project.fill_quota();
    let assigned = project.run("assigned", &steps("assigned"));
    assigned.waits_for("exceeded quota");

    operator::crash(&project);
    // The new operator has listed every run and Decision again. Now it hears of each once more.
    project.admin.kubectl("annotate workflowruns,decisions --all touched=again").ok();
    project.admin.kubectl("delete quota full").ok();
    witness.release("working-1");
    for run in [working, assigned] {
        assert_eq!(run.reaches(Phase::Succeeded).recoveries(), 0);
    }
    bob.remit(&["approve", "gated"]).ok();
    assert_eq!(gated.reaches(Phase::Succeeded).deciders("gate"), ["ann", "bob"]);
    project.await_no_pods();
    assert_eq!(ended.status(), ended_status);
    assert_eq!(witness.visits(), ["assigned-1", "assigned-2", "ended-1", "ended-2", "working-1", "working-2"]);
}

#[test]
#[ignore = "needs the test cluster"]
fn a_result_and_a_cancel_outlast_an_outage_and_new_runs_are_refused() {
    let project = Project::alone();
    let witness = &project.witness;
    let [patient, cancelled] = ["patient", "cancelled"].map(|name| {
        witness.hold(&format!("{name}-1"));
        project.run(name, &steps(name))
    });
    witness.await_visits("patient-1", 1);
    witness.await_visits("cancelled-1", 1);

    let outage = operator::stop(&project);
    witness.release("patient-1");
    let list_processes = format!("exec {} -- grep -hs ^Name: -r /proc --include status", patient.pod_name(1));
    eventually("the worker to exit", || {
        let names = project.admin.kubectl(&list_processes).stdout;
        names.contains("remit-runner") && !names.contains("bash")
    });
    cancelled.cancel();
    project.try_start("new", &json!({"workflowRef": {"name": "patient"}})).refused(&["failed calling webhook"]);
    assert_eq!(patient.status().node("first").phase, Phase::Running);
    drop(outage);

    assert_eq!(patient.reaches(Phase::Succeeded).recoveries(), 0);
    cancelled.reaches(Phase::Cancelled);
    project.await_no_pods();
    assert_eq!(witness.visits(), ["cancelled-1", "patient-1", "patient-2"]);
}

/// Status records no pod until its runner claims the attempt. So to a new operator, a pod that has not started is
/// one whose creation got no reply.
#[test]
#[ignore = "needs the test cluster"]
fn a_pod_that_the_operator_does_not_know_of_is_adopted_only_if_the_run_owns_it() {
    let project = Project::alone();
    let admin = &project.admin;
    let spec = "
        nodes:
          - name: work
            task:
              command: [SHELL, visit RUN-$REMIT_ATTEMPT]
              env: [{name: KEY, valueFrom: {secretKeyRef: {name: late, key: key}}}]";
    let [owned, clashing] = ["owned", "clashing"].map(|name| project.run(name, &spec.replace("RUN", name)));
    owned.waits_for("not found");
    let (pod, name) = (owned.pod(1), clashing.pod_name(1));
    project.witness.hold("owned-1");

    let outage = operator::stop(&project);
    let mut namesake = clashing.pod(1);
    namesake["metadata"] = json!({"name": name, "annotations": namesake["metadata"]["annotations"]});
    admin.kubectl(&format!("delete pod {name}")).ok();
    let namesake = admin.create(&namesake).json();
    drop(outage);

    let status = clashing.until("a second attempt", |status| status.node("work").attempts == 2);
    assert_eq!(status.failure("work").class, FailureClass::Environment);
    assert_has(&status.failure("work").message, &["not this run's"]);
    project.secret("late", "key", "any value");
    project.witness.await_visits("owned-1", 1);
    assert_eq!(owned.pod(1)["metadata"]["uid"], pod["metadata"]["uid"]);
    project.witness.release("owned-1");
    assert_eq!(owned.reaches(Phase::Succeeded).recoveries(), 0);
    clashing.reaches(Phase::Succeeded);

    assert_eq!(admin.get(&format!("pod/{name}"))["metadata"]["uid"], namesake["metadata"]["uid"]);
    assert_eq!(project.witness.visits(), ["clashing-2", "owned-1"]);
}
