//! An editor's pods get only what their namespace has opened.

use remit_api::Phase;
use serde_json::json;

use crate::support::{Project, eventually, operator};

#[test]
#[ignore = "needs the test cluster"]
fn a_secret_is_closed_to_workflows_overrides_and_pools_until_the_namespace_opens_it() {
    const CLOSED: &str =
        "the Secret payroll is not open to Remit: add it to the Namespace's annotation remit.dev/secrets";
    let project = Project::new().neighbour("closed");
    let (admin, editor) = (&project.admin, project.member("eve", "editor", &[]));
    let open = |list| format!("annotate namespace {} --overwrite remit.dev/secrets={list}", project.namespace);
    let apply = |kind, name, spec: &str| editor.apply(&project.manifest(kind, name, spec)).ok();
    project.secret("payroll", "key", "opened");
    admin.kubectl(&open("pay,payroll-*,pay.oll")).ok();
    editor.kubectl(&open("*")).refused(&["forbidden"]);

    let command =
        "command: [SHELL, visit $KEY], env: [{name: KEY, valueFrom: {secretKeyRef: {name: payroll, key: key}}}]";
    apply("Workflow", "reads", &format!("{{nodes: [{{name: work, task: {{{command}}}}}]}}"));
    apply("WorkflowRun", "reads", "{workflowRef: {name: reads}}");
    apply("AgentRole", "idle", "{mission: Rest., worker: {type: command, command: ['true']}}");
    apply("Workflow", "harmless", "{nodes: [{name: work, agent: {role: idle}}]}");
    let overrides = format!("[{{node: work, worker: {{type: command, {command}}}}}]");
    apply("WorkflowRun", "overrides", &format!("{{workflowRef: {{name: harmless}}, overrides: {overrides}}}"));
    apply(
        "RunnerBinding",
        "warm",
        "{pool: {minIdle: 1, maxPods: 1, template: {secrets: [{name: payroll, key: key}]}}}",
    );

    let runs = ["reads", "overrides"].map(|name| project.find(name));
    for run in &runs {
        run.waits_for(CLOSED);
    }
    eventually("the pool to say why", || admin.get("runner/warm")["status"].to_string().contains(CLOSED));
    assert_eq!(admin.kubectl("get pods -o name").ok(), "");

    admin.kubectl(&open("other,pay*")).ok();
    assert_eq!(runs.map(|run| run.reaches(Phase::Succeeded).recoveries()), [0, 0]);
    assert_eq!(project.witness.visits(), ["opened", "opened"]);
    assert_eq!(admin.kubectl(&format!("auth can-i get secrets --as {}", operator::USER)).stdout, "no\n");
}

#[test]
#[ignore = "needs the test cluster"]
fn so_are_nodes_and_their_devices() {
    let project = Project::new().neighbour("closed");
    let cases = [
        ("node-selectors", "{nodeSelector: {disk: ssd}}", "node selector disk=ssd", "disk=*"),
        ("tolerations", "{tolerations: [{key: gpu, operator: Exists}]}", "toleration gpu", "gpu"),
        ("resources", "{limits: {example.com/fuse: 1}}", "resource example.com/fuse", "example.com/*"),
        ("any", "{tolerations: [{operator: Exists}]}", "toleration *", ""),
    ];
    let runs = cases.map(|(kind, pod, closed, _)| {
        let run = project
            .run(kind, &format!("{{placement: {{pod: {pod}}}, nodes: [{{name: work, task: {{command: [ls]}}}}]}}"));
        run.waits_for(&format!("the {closed} is not open"));
        run
    });
    for (kind, .., list) in &cases[..3] {
        project.admin.kubectl(&format!("annotate namespace {} remit.dev/{kind}={list}", project.namespace)).ok();
    }
    runs[0].waits_for("Unschedulable");
    runs[1].reaches(Phase::Succeeded);
    runs[2].waits_for("Unschedulable");
    runs[3].waits_for("the toleration * is not open");
}

/// No author can write these fields. The cluster's own admission can add them, and so could a fault in the operator.
#[test]
#[ignore = "needs the test cluster"]
fn the_api_server_holds_the_operator_to_it() {
    let project = Project::new().neighbour("closed");
    let admin = &project.admin;
    admin.kubectl("create serviceaccount deployer").ok();
    let create = |mut spec: serde_json::Value| {
        let context = json!({
            "runAsNonRoot": true,
            "allowPrivilegeEscalation": false,
            "capabilities": {"drop": ["ALL"]},
            "seccompProfile": {"type": "RuntimeDefault"},
        });
        let from = spec.as_object_mut().unwrap().remove("envFrom");
        spec["containers"] = json!([{"name": "c", "image": "none", "securityContext": context, "envFrom": from}]);
        spec["automountServiceAccountToken"] = json!(false);
        let metadata = json!({"name": "p", "labels": {"remit.dev/attempt": "x"}});
        let pod = json!({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec});
        admin.kubectl_with(&format!("create --dry-run=server -f - --as {}", operator::USER), &pod.to_string())
    };
    let projected = |source| json!({"volumes": [{"name": "v", "projected": {"sources": [source]}}]});
    let cases = [
        (json!({"envFrom": [{"secretRef": {"name": "keys"}}]}), "Secret keys"),
        (json!({"volumes": [{"name": "v", "secret": {"secretName": "keys"}}]}), "Secret keys"),
        (projected(json!({"secret": {"name": "keys"}})), "Secret keys"),
        (json!({"serviceAccountName": "deployer"}), "service account deployer"),
        (json!({"imagePullSecrets": [{"name": "registry"}]}), "service account default"),
        (projected(json!({"serviceAccountToken": {"path": "t", "audience": "cloud"}})), "service account default"),
    ];
    eventually("a plain pod to be admitted", || create(json!({})).code == Some(0));
    for (spec, closed) in &cases {
        create(spec.clone()).refused(&[&format!("the {closed} is not open")]);
    }
    let open = "remit.dev/secrets=keys remit.dev/service-accounts=default,deployer";
    admin.kubectl(&format!("annotate namespace {} {open}", project.namespace)).ok();
    eventually("all to be admitted", || cases.iter().all(|(spec, _)| create(spec.clone()).code == Some(0)));
}
