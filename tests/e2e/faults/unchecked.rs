//! What is stored while the webhooks are off.

use remit_api::{Phase, RunReason};
use serde_json::{Value, json};

use crate::support::{Project, assert_has, eventually};

const CONFIGURATIONS: [&str; 2] = ["validatingwebhookconfiguration/remit", "mutatingwebhookconfiguration/remit"];

/// Until this is dropped, Remit's webhooks pass over objects with the label `unchecked`. Other tests have none.
struct Blindness<'p>(&'p Project);

impl<'p> Blindness<'p> {
    fn start(project: &'p Project) -> Self {
        let blindness = Self(project);
        blindness.select(&json!({"matchExpressions": [{"key": "unchecked", "operator": "DoesNotExist"}]}));
        blindness
    }

    fn select(&self, selector: &Value) {
        for configuration in CONFIGURATIONS {
            let count = self.0.admin.get(configuration)["webhooks"].as_array().unwrap().len();
            let set =
                |index| json!({"op": "add", "path": format!("/webhooks/{index}/objectSelector"), "value": selector});
            let patch: Value = (0..count).map(set).collect();
            self.0.admin.kubectl(&format!("patch {configuration} --type json -p {patch}")).ok();
        }
    }

    /// Tries until the API server has heard that the webhook is off.
    fn store(&self, kind: &str, name: &str, spec: &str) {
        let manifest = self.0.manifest(kind, &format!("{name}, labels: {{unchecked: 'yes'}}"), spec);
        eventually(name, || {
            let outcome = self.0.admin.apply(&manifest);
            let is_early = outcome.stderr.contains("denied the request");
            assert!(is_early || outcome.code == Some(0), "{}", outcome.stderr);
            !is_early
        });
    }
}

impl Drop for Blindness<'_> {
    fn drop(&mut self) {
        self.select(&json!({}));
    }
}

/// The message with which the object comes to be Stalled.
#[track_caller]
fn stall(project: &Project, object: &str) -> String {
    let mut message = None;
    eventually(&format!("a condition on {object}"), || {
        let conditions = project.admin.get(object)["status"]["conditions"].take();
        let stalled = conditions.as_array().into_iter().flatten().find(|it| it["type"] == "Stalled");
        message = stalled.map(|it| it["message"].to_string());
        message.is_some()
    });
    message.unwrap()
}

#[test]
#[ignore = "needs the test cluster"]
fn malformed_objects_and_a_cycle_each_get_a_condition_and_other_runs_finish() {
    let project = Project::new();
    project.witness.hold("sound");
    let earlier = project.run("sound", "{nodes: [{name: work, task: {command: [SHELL, visit sound]}}]}");
    let gated = project.run("gated", "{nodes: [{name: gate, approval: {}}]}");
    gated.reaches(Phase::AwaitingApproval);

    // A duration of this length fits the CRD's pattern, and no type of the operator's.
    let objects = [
        ("Workflow", "slow", "{nodes: [{name: a, timeout: 99999d, task: {command: [ls]}}]}", "spec.nodes[0].timeout"),
        ("Workflow", "ghost", "{nodes: [{name: a, needs: [b], task: {command: [ls]}}]}", "spec.nodes[0].needs[0]"),
        ("Workflow", "hen", "{nodes: [{name: a, subworkflow: {workflow: egg}}]}", "egg"),
        ("Workflow", "egg", "{nodes: [{name: a, subworkflow: {workflow: hen}}]}", "hen"),
        ("AgentRole", "odd", "{outputs: [{name: a, kind: json, schema: {minimum: low}}]}", "spec.outputs[0].schema"),
        ("RunnerBinding", "idle", "{pool: {maxPods: 1, idleTimeout: 99999d}}", "spec.pool.idleTimeout"),
        ("Decision", "unsigned", "{run: gated, node: gate, action: Reject, comment: Not signed.}", "spec.stamp"),
        ("WorkflowRun", "long", "{workflowRef: {name: sound}, envelope: {maxElapsed: 99999d}}", "maxElapsed"),
        ("WorkflowRun", "slow", "{workflowRef: {name: slow}}", "spec.nodes[0].timeout"),
        ("WorkflowRun", "hen", "{workflowRef: {name: hen}}", "egg"),
        ("WorkflowRun", "odd", "{roleRef: {name: odd}}", "spec.outputs[0].schema"),
    ];
    let blindness = Blindness::start(&project);
    // Admission refuses this one until it is off. The one above it would sign.
    blindness.store("Decision", "stray", "{run: absent, node: gate, action: Reject}");
    for (kind, name, spec, _) in objects {
        blindness.store(kind, name, spec);
    }
    drop(blindness);

    for (kind, name, _, cause) in objects {
        assert_has(&stall(&project, &format!("{kind}/{name}")), &[cause]);
        if kind == "WorkflowRun" {
            assert_eq!(project.find(name).reaches(Phase::Failed).reason, Some(RunReason::Invalid));
        }
    }
    let later = project.start("later", "sound", &json!({}));
    project.witness.release("sound");
    project.admin.create(&gated.decision("gate", "Approve")).ok();
    for run in [earlier, later, gated] {
        run.reaches(Phase::Succeeded);
    }
    assert_eq!(project.witness.visits(), ["sound"; 2]);
}
