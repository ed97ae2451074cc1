//! Installations that serve lists of namespaces.

use remit_api::{
    Digest, Phase,
    protocol::machine::PairingRequest,
    signing::{Signed, SigningKey},
};
use serde_json::json;

use super::{
    WORK,
    release::{Release, SHARED, helm, serving},
};
use crate::{
    support::{Project, assert_has, eventually, operator},
    triggers::a_push_starts_one_run,
};

/// Helm refuses to install with these options, and the API server refuses what Helm renders without asking it.
#[track_caller]
fn assert_overlaps(home: &Project, options: &str, served: &str) {
    let cause = format!("Remit in {SHARED} already serves {served}");
    let options = format!("--set gateway.service.type= {options}");
    helm(home, "install", &home.namespace, &options).refused(&[&cause]);
    assert_eq!(home.admin.kubectl("get deployments,roles -o name").ok(), "");
    let rendered = helm(home, "template", &home.namespace, &format!("{options} -s templates/webhooks.yaml")).ok();
    eventually(&cause, || home.admin.kubectl_with("apply --dry-run=server -f -", &rendered).stderr.contains(&cause));
}

#[test]
#[ignore = "needs the test cluster"]
fn no_installation_fits_beside_one_that_serves_every_namespace() {
    let home = Project::new();
    assert_overlaps(&home, "", "every namespace");
    assert_overlaps(&home, "--set namespaces={support}", "every namespace");
    let astray = "--set namespaces={support},networkPolicy.namespaces={sales}";
    helm(&home, "template", &home.namespace, astray).refused(&["networkPolicy.namespaces has sales"]);
}

#[test]
#[ignore = "needs the test cluster"]
fn two_installations_serve_their_own_namespaces_and_no_other() {
    let ours = Project::alone();
    let [missing, theirs, home] = ["missing", "theirs", "home"].map(|name| ours.neighbour(name));
    let delete_missing = || missing.admin.kubectl(&format!("delete namespace {} --wait=false", missing.namespace)).ok();
    delete_missing();
    let first = Release::shared(&ours);
    first.upgrade(&serving(&[&ours])).ok();
    assert_overlaps(&home, &serving(&[&theirs, &ours]), &ours.namespace);
    assert_overlaps(&home, "", &ours.namespace);
    let second = Release::guest(&theirs, &home, &serving(&[&missing, &theirs]));
    assert_has(&second.upgrade("").ok(), &[&format!("the namespace {} does not exist", missing.namespace)]);
    first.await_service(&ours);
    second.await_service(&theirs);
    assert_has(&home.admin.remit(&["submit", "work"]).exits(0).stderr, &["no operator serves the namespace"]);

    theirs.admin.kubectl(&format!("label namespace {} remit.dev/catalog=announce", theirs.namespace)).ok();
    theirs.admin.kubectl("wait --for create workflow/announce --timeout 2m").ok();

    a_push_starts_one_run(&theirs, || drop(theirs.admin.remit(&["emit", "push"]).ok()));

    theirs.witness.hold("work");
    let runs = [&ours, &theirs].map(|project| project.run("work", WORK));
    for (release, own, other) in [(&first, &ours, &theirs), (&second, &theirs, &ours)] {
        assert_rights_end_at(release, own, other);
    }
    assert_refuses_the_runners_of(&theirs, &runs[1].running_pod(1));
    theirs.witness.release("work");
    for (run, project) in runs.iter().zip([&ours, &theirs]) {
        assert_eq!(run.reaches(Phase::Succeeded).recoveries(), 0);
        assert_eq!(project.witness.visits(), ["work"]);
        assert_has(&project.admin.remit(&["logs", "work"]).ok(), &["at work"]);
    }

    // The missing namespace comes, is served by the operator that is running, and goes again with a live run.
    let operator = second.kubectl("get pods -o name").ok();
    eventually("its name", || ours.admin.kubectl(&format!("create namespace {}", missing.namespace)).code == Some(0));
    second.upgrade("").ok();
    missing.await_right(&account(&second), "list workflows");
    missing.witness.hold("work");
    missing.run("work", WORK);
    missing.witness.await_visits("work", 1);
    delete_missing();
    theirs.start("again", "work", &json!({})).reaches(Phase::Succeeded);
    let metrics = format!("get --raw /api/v1/namespaces/{}/services/remit:metrics/proxy/metrics", second.home);
    eventually("its attempt to be let go", || second.kubectl(&metrics).ok().contains("\nremit_attempt_pods 0\n"));
    assert_eq!(second.kubectl("get pods -o name").ok(), operator);
}

fn account(release: &Release) -> String {
    format!("system:serviceaccount:{}:remit-operator", release.home)
}

#[track_caller]
fn assert_rights_end_at(release: &Release, own: &Project, other: &Project) {
    let may =
        |project: &Project, right| project.admin.kubectl(&format!("auth can-i {right} --as {}", account(release)));
    for right in ["list workflowruns", "create pods"] {
        may(own, right).ok();
        assert_has(&may(other, right).stdout, &["no"]);
    }
    assert_has(&may(own, "watch pods --all-namespaces").stdout, &["no"]);
}

/// The shared release's gateway takes neither the pod nor a machine of a project that it does not serve.
#[track_caller]
fn assert_refuses_the_runners_of(project: &Project, pod: &str) {
    let key = SigningKey::generate().unwrap();
    let token = project.admin.kubectl(&format!("exec {pod} -- cat /remit/token/token")).ok();
    for route in ["/v1/claim", "/v1/pool/join"] {
        assert_has(&operator::post(route, &token, &json!({"key": key.public_key()})), &["403", "does not serve"]);
    }

    let spec = json!({"pairing": {"codeDigest": Digest::of(b"right"), "expires": "2100-01-01T00:00:00Z"}});
    project.admin.apply(&project.manifest("RunnerBinding", "laptop", &spec.to_string())).ok();
    let (namespace, name) = (project.namespace.clone(), "laptop".to_owned());
    let request = PairingRequest { namespace, name, code: "right".to_owned(), key: key.public_key() };
    assert_has(
        &operator::post("/v1/runner/pair", "", &json!(Signed::new(&request, &key))),
        &["403", "no such binding"],
    );
}
