//! The catalog in a namespace: copied by label, edited, upgraded and reset.

use base64::prelude::{BASE64_STANDARD, Engine as _};
use serde_json::{Value, json};

use crate::support::{Project, assert_has, eventually, operator};

const ROLE: &str = "agentrole/audit-security";

fn ask_for(project: &Project, presets: &str) {
    project
        .admin
        .kubectl(&format!("label namespace {} --overwrite remit.dev/catalog={presets}", project.namespace))
        .ok();
}

/// Once it has this key.
fn ledger(project: &Project, key: &str) -> Value {
    project.admin.kubectl("wait --for create configmap/remit-catalog --timeout 2m").ok();
    let read = || project.admin.get("configmap remit-catalog")["data"].take();
    eventually(key, || read().get(key).is_some());
    read()
}

fn patch(project: &Project, patch: &Value) {
    project.admin.kubectl_with(&format!("patch {ROLE} --type merge --patch-file /dev/stdin"), &patch.to_string()).ok();
}

fn await_differing(project: &Project, differs: bool) {
    eventually("differsFromCatalog", || project.admin.get(ROLE)["status"]["differsFromCatalog"] == differs);
}

#[test]
#[ignore = "needs the test cluster"]
fn a_label_brings_each_preset_once_and_touches_nothing_else() {
    let project = Project::new();
    let admin = &project.admin;
    project.workflow("refund", "{nodes: [{name: ours, approval: {}}]}");
    ask_for(&project, "daily-audit.nonsense");
    assert_has(ledger(&project, "daily-audit")["nonsense.problem"].as_str().unwrap(), &["there is no preset"]);
    admin.kubectl(&format!("delete {ROLE} workflow/daily-audit")).ok();

    ask_for(&project, "enabled");
    let ledger = ledger(&project, "change");
    let problems: Vec<_> = ledger.as_object().unwrap().keys().filter(|key| key.ends_with(".problem")).collect();
    assert_eq!(problems, ["refund.problem"], "{ledger}");
    assert_eq!(admin.get("workflow refund")["metadata"]["generation"], 1);
    assert_eq!(admin.kubectl(&format!("get {ROLE} workflow/daily-audit --ignore-not-found -o name")).ok(), "");

    admin.remit(&["catalog", "install", "daily-audit"]).ok();
    admin.kubectl("wait workflows --all --for condition=Ready --timeout 2m").ok();
    assert_eq!(admin.get("workflow change")["metadata"]["labels"]["remit.dev/catalog-version"], ledger["change"]);
    // So the API server has given each back as it was sent.
    assert_has(&admin.remit(&["catalog", "diff"]).exits(0).stderr, &[ledger["change"].as_str().unwrap()]);
    assert_eq!(admin.kubectl("get workflowruns -o name").ok(), "");
}

#[test]
#[ignore = "needs the test cluster"]
fn an_editor_edits_upgrades_and_resets_a_copy() {
    let project = Project::new();
    let editor = project.member("editor", "editor", &[]);
    editor.apply(&editor.remit(&["catalog", "install", "daily-audit", "--print"]).ok()).ok();
    await_differing(&project, false);
    let installed = project.admin.get(ROLE);

    // What an earlier release would have installed.
    let annotation = installed["metadata"]["annotations"]["remit.dev/catalog-original"].as_str().unwrap();
    let json = BASE64_STANDARD.decode(annotation.strip_prefix("v1.").unwrap()).unwrap();
    let mut original: Value = serde_json::from_slice(&json).unwrap();
    (original["version"], original["spec"]["mission"]) = (json!("0.0.9-0badcafe"), json!("Older."));
    let annotations =
        json!({"remit.dev/catalog-original": format!("v1.{}", BASE64_STANDARD.encode(original.to_string()))});
    patch(&project, &json!({"metadata": {"annotations": annotations}, "spec": {"mission": "Older."}}));

    let mut opinions = installed["spec"]["opinions"].clone();
    opinions[0]["guidance"] = json!("Read the fixtures too.");
    patch(&project, &json!({"metadata": {"labels": {"team": "web"}}, "spec": {"opinions": opinions}}));
    await_differing(&project, true);
    let diff = editor.remit(&["catalog", "diff"]).exits(1).stdout;
    assert_has(&diff, &["+    guidance: Read the fixtures too.", "+    origin: org", "-mission: Older."]);
    assert!(!diff.contains("type:"), "the order of a schema's keys is no difference:\n{diff}");

    editor.remit(&["catalog", "upgrade"]).ok();
    let upgraded = project.admin.get(ROLE);
    assert_eq!(upgraded["spec"]["mission"], installed["spec"]["mission"]);
    assert_eq!(upgraded["spec"]["opinions"][0]["guidance"], "Read the fixtures too.");
    assert_eq!(upgraded["spec"]["opinions"][0]["origin"], "org");
    assert_eq!(upgraded["metadata"]["labels"]["team"], "web");
    eventually("the operator to have seen it", || {
        project.admin.get(ROLE)["status"]["observedGeneration"] == upgraded["metadata"]["generation"]
    });

    editor.remit(&["catalog", "reset", ROLE]).refused(&["Read the fixtures too.", "--yes"]);
    editor.remit(&["catalog", "reset", ROLE, "--yes"]).ok();
    await_differing(&project, false);
    assert_eq!(project.admin.get(ROLE)["spec"], installed["spec"]);
}

#[test]
#[ignore = "needs the test cluster"]
fn the_operator_may_create_only_idle_copies_without_rights_where_they_are_asked_for() {
    let project = Project::new();
    let operator = project.admin.person(operator::USER, &["system:authenticated"]);
    let create = |kind: &str, spec: &str| {
        let copy = project.manifest(kind, "copy, labels: {remit.dev/catalog-version: '1'}", spec);
        operator.kubectl_with("create --dry-run=server -f -", &copy)
    };
    create("AgentRole", "{}").refused(&["in a namespace that asks for them"]);
    ask_for(&project, "nothing");
    eventually("the label to count", || create("AgentRole", "{}").code == Some(0));
    operator.kubectl_with("create -f -", &project.manifest("AgentRole", "own", "{}")).refused(&["only copies"]);

    let rights = "permissions: {cluster: [{resources: [pods], verbs: [get]}]}";
    create("AgentRole", &format!("{{{rights}}}")).refused(&["gives no rights"]);
    create("Workflow", &format!("{{nodes: [{{name: a, task: {{command: [a], {rights}}}}}]}}"))
        .refused(&["gives no rights"]);
    let daily = "{nodes: [{name: a, approval: {}}], triggers: [{name: daily, schedule: {cron: '@daily'}}]}";
    create("Workflow", daily).refused(&["starts nothing"]);
    for right in ["update agentroles", "patch workflows", "delete workflows", "create configmap/other"] {
        assert_eq!(operator.kubectl(&format!("auth can-i {right}")).stdout, "no\n", "{right}");
    }
}
