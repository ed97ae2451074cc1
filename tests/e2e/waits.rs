//! A `wait` reads an object with a service account's rights, and never with the operator's.

use remit_api::{FailureClass, Phase};
use serde_json::json;

use crate::support::{Project, assert_has, operator};

const WAIT: &str = r#"
    nodes:
      - name: ready
        onFailure: Fail
        wait:
          object:
            apiVersion: v1
            kind: ConfigMap
            name: rollout
            serviceAccountName: watcher
            until: object.data.state == "ready"
            outputs: {version: object.data.version}
    outputs: {version: nodes.ready.outputs.version}"#;

fn with_watcher() -> Project {
    let project = Project::new();
    project.admin.kubectl("create serviceaccount watcher").ok();
    project
}

fn grant(project: &Project, user: &str, verbs: &str, resource: &str) {
    let role = verbs.replace(',', "-");
    project.admin.kubectl(&format!("create role {role} --verb {verbs} --resource {resource}")).ok();
    project.admin.kubectl(&format!("create rolebinding {role} --role {role} --user {user}")).ok();
    project.await_right(user, &format!("{} {resource}", verbs.split(',').next().unwrap()));
}

fn let_it_read(project: &Project) {
    grant(project, &format!("system:serviceaccount:{}:watcher", project.namespace), "list,watch", "configmaps");
}

fn opt_in(project: &Project) {
    grant(project, operator::USER, "impersonate", "serviceaccounts");
}

#[track_caller]
fn assert_not_permitted(project: &Project, said: &[&str]) {
    project.admin.kubectl("create configmap rollout --from-literal state=ready --from-literal version=7").ok();
    let status = project.run("rollout", WAIT).reaches(Phase::Failed);
    assert_eq!(status.failure("ready").class, FailureClass::Permission);
    assert_has(&status.failure("ready").message, said);
}

#[test]
#[ignore = "needs the test cluster"]
fn a_wait_ends_when_its_object_comes_to_meet_the_condition() {
    let project = with_watcher();
    let_it_read(&project);
    opt_in(&project);
    let run = project.run("rollout", WAIT);
    run.waits_for("ConfigMap rollout");

    project.admin.kubectl("create configmap rollout --from-literal state=starting --from-literal version=6").ok();
    let ready = json!({"data": {"state": "ready", "version": "7"}});
    project.admin.kubectl(&format!("patch configmap rollout -p {ready}")).ok();
    assert_eq!(run.reaches(Phase::Succeeded).outputs(), json!({"version": "7"}));
}

#[test]
#[ignore = "needs the test cluster"]
fn a_wait_fails_if_its_service_account_may_not_read_the_object() {
    let project = with_watcher();
    opt_in(&project);
    assert_not_permitted(&project, &["watcher", "cannot list"]);
}

#[test]
#[ignore = "needs the test cluster"]
fn a_wait_fails_if_its_service_account_has_not_opted_in() {
    let project = with_watcher();
    let_it_read(&project);
    assert_not_permitted(&project, &["watcher has not opted in"]);
}

#[test]
#[ignore = "needs the test cluster"]
fn an_author_must_be_allowed_to_use_the_service_account() {
    let project = with_watcher();
    let (eve, manifest) = (project.member("eve", "editor", &[]), project.manifest("Workflow", "rollout", WAIT));
    eve.apply(&manifest).refused(&["spec.nodes[0].wait.object.serviceAccountName", "eve may not use"]);
    grant(&project, "eve", "impersonate", "serviceaccounts");
    eve.apply(&manifest).ok();
}
