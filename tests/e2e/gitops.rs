//! What `deploy/` gives Kustomize, Argo CD and Flux, on the API server and on statuses that the operator wrote.

use std::{fs, process::Command};

use remit_api::{Phase, RunReason};
use serde_json::{Value, json};

use crate::support::{Process, Project, ROOT, assert_has};

pub fn shipped(path: &str) -> Value {
    serde_saphyr::from_str(&fs::read_to_string(format!("{ROOT}/{path}")).unwrap()).unwrap()
}

fn in_lua(value: &Value) -> String {
    let table = |fields: Vec<String>| format!("{{{}}}", fields.join(","));
    match value {
        Value::Null => "nil".to_owned(),
        Value::String(text) => format!("[========[{text}]========]"),
        Value::Array(items) => table(items.iter().map(in_lua).collect()),
        Value::Object(fields) => table(fields.iter().map(|(key, it)| format!("[{key:?}]={}", in_lua(it))).collect()),
        other => other.to_string(),
    }
}

/// The health and its message. Argo CD gives a script `obj`, and neither `string` nor `math`.
fn argo_cd(object: &Value) -> String {
    let key = format!("resource.customizations.health.remit.dev_{}", object["kind"].as_str().unwrap());
    let (script, object) = (in_lua(&shipped("deploy/argocd/health.yaml")["data"][key]), in_lua(object));
    let program = format!(
        "assert(_VERSION == 'Lua 5.1')
        getmetatable('').__index = nil
        local health = setfenv(assert(loadstring({script})), {{obj = {object}, ipairs = ipairs}})()
        io.write(health.status, ': ', health.message)"
    );
    let mut lua = Command::new("lua");
    lua.arg("-");
    Process::start(lua, &program).finish().ok()
}

/// In the order in which Flux asks. It goes on waiting after an expression that cannot be evaluated.
fn flux(object: &Value) -> &'static str {
    let patch = shipped("deploy/flux/health.yaml");
    let is_for_it = |check: &&Value| ["apiVersion", "kind"].iter().all(|field| check[field] == object[field]);
    let check = patch["spec"]["healthCheckExprs"].as_array().unwrap().iter().find(is_for_it).unwrap();
    let mut context = cel::Context::default();
    for (name, value) in object.as_object().unwrap() {
        context.add_variable(name, value).unwrap();
    }
    let holds = |field: &&str| {
        let result = cel::Program::compile(check[*field].as_str().unwrap()).unwrap().execute(&context);
        result.is_ok_and(|value| value == cel::Value::Bool(true))
    };
    let is_stale = object["status"].get("observedGeneration").is_some_and(|it| *it != object["metadata"]["generation"]);
    ["failed", "current"].into_iter().filter(|_| !is_stale).find(holds).unwrap_or("in progress")
}

#[test]
#[ignore = "needs the test cluster"]
fn argo_cd_flux_and_kubectl_wait_read_each_standing() {
    let project = Project::new();
    let admin = &project.admin;
    let shows = |what: &str, health: &str, standing: &str| {
        let object = admin.get(what);
        assert!(argo_cd(&object).starts_with(health), "{what}: {}", argo_cd(&object));
        assert_eq!(flux(&object), standing, "{what}");
    };
    let wait = |what: &str, condition: &str| admin.kubectl(&format!("wait {what} --for {condition} --timeout 2m")).ok();
    project.workflow("gated", "{nodes: [{name: gate, approval: {}}]}");
    project.workflow("lacking", "{nodes: [{name: work, agent: {role: absent}}]}");
    project.role("clerk", "{worker: {type: command, command: [ls]}}");
    admin.apply(&project.manifest("RunnerBinding", "laptop", "{}")).ok();
    let [approved, rejected, _] =
        ["approved", "rejected", "cancelled"].map(|it| project.start(it, "gated", &json!({})));
    let slow = project.run("slow", "{nodes: [{name: pause, delay: {duration: 1h}}]}");
    let broken =
        project.run("broken", "{nodes: [{name: work, onFailure: DeadLetter, task: {command: [SHELL, exit 1]}}]}");

    let unseen = json!({"kind": "WorkflowRun", "apiVersion": "remit.dev/v1alpha1", "metadata": {"generation": 1}});
    assert_eq!((&*argo_cd(&unseen), flux(&unseen)), ("Progressing: Waiting for Remit's operator", "in progress"));
    wait("workflow/gated agentrole/clerk", "condition=Ready");
    shows("workflow/gated", "Healthy", "current");
    shows("agentrole/clerk", "Healthy", "current");
    wait("workflow/lacking runnerbinding/laptop", "condition=Reconciling");
    shows("workflow/lacking", "Progressing: ", "in progress");
    shows("runnerbinding/laptop", "Healthy: No machine is paired", "current");

    slow.reaches(Phase::Running);
    shows("wfr/slow", "Progressing: pause: ", "in progress");
    admin.remit(&["suspend", "slow"]).ok();
    slow.until("its suspension", |status| status.reason == Some(RunReason::Suspended));
    shows("wfr/slow", "Suspended", "in progress");
    wait("wfr/approved wfr/rejected", "jsonpath={.status.phase}=AwaitingApproval");
    shows("wfr/approved", "Suspended: gate: approval by anyone", "in progress");
    broken.reaches(Phase::DeadLettered);
    shows("wfr/broken", "Suspended: work: ", "in progress");

    admin.create(&approved.decision("gate", "Approve")).ok();
    let decision = admin.create(&rejected.decision("gate", "Reject")).json();
    let decision = format!("decision/{}", decision["metadata"]["name"].as_str().unwrap());
    project.find("cancelled").cancel();
    wait("wfr/approved", "condition=Succeeded");
    wait(&decision, "condition=Ready");
    wait("wfr/rejected wfr/cancelled", "condition=Succeeded=False");
    wait("wfr/approved wfr/rejected", "jsonpath={.status.finishedAt}");
    shows("wfr/approved", "Healthy", "current");
    shows(&decision, "Healthy", "current");
    shows("wfr/rejected", "Degraded: gate: rejected by", "failed");
    shows("wfr/cancelled", "Degraded", "failed");

    let mut edited = admin.get("workflow/gated");
    edited["metadata"]["generation"] = json!(2);
    assert_has(&argo_cd(&edited), &["Progressing"]);
}

#[test]
#[ignore = "needs the test cluster"]
fn the_api_server_accepts_the_manifest_and_the_manuals_overlay() {
    let (project, folder) = (Project::new(), tempfile::tempdir().unwrap());
    let page = fs::read_to_string(format!("{ROOT}/docs/gitops.md")).unwrap();
    let overlay = page.split("```yaml\n").nth(1).unwrap().split_once("```").unwrap().0;
    fs::write(folder.path().join("kustomization.yaml"), overlay).unwrap();
    let copy = format!(
        "cp -R '{ROOT}/deploy' remit && sed 's|remit-runner:|registry.example/&|' remit/config.json >config.json"
    );
    project.admin.bash(&copy, folder.path(), &[]).ok();

    let dry_run = "apply --server-side --force-conflicts --dry-run=server --namespace remit-system -o json";
    let applied = |source: &str| project.admin.kubectl(&format!("{dry_run} {source}")).json()["items"].take();
    let (plain, overlaid) = (applied("-f deploy/install.yaml"), applied(&format!("-k {}", folder.path().display())));
    let (plain, overlaid) = (plain.as_array().unwrap(), overlaid.as_array().unwrap());
    assert_eq!((&plain[0]["kind"], plain.len()), (&json!("Namespace"), overlaid.len()));

    let find = |kind: &str, start: &str| {
        let is_it = |it: &&Value| it["kind"] == kind && it["metadata"]["name"].as_str().unwrap().starts_with(start);
        overlaid.iter().find(is_it).unwrap()
    };
    let (pod, settings) =
        (&find("Deployment", "remit")["spec"]["template"]["spec"], find("ConfigMap", "remit-config-"));
    assert_has(pod["containers"][0]["image"].as_str().unwrap(), &["registry.example/remit-operator"]);
    assert_has(&pod["volumes"].to_string(), &[settings["metadata"]["name"].as_str().unwrap()]);
    assert_has(settings["data"]["config.json"].as_str().unwrap(), &["registry.example/remit-runner"]);
    for kind in ["Namespace", "PersistentVolumeClaim", "CustomResourceDefinition"] {
        assert_eq!(find(kind, "")["metadata"]["annotations"]["kustomize.toolkit.fluxcd.io/prune"], "disabled");
    }
}
