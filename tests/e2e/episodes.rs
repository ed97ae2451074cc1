//! A namespace's memory is its own, and only those with the right can make it forget.

use remit_api::Phase;
use serde_json::{Value, json};

use crate::{
    retention::public_key,
    support::{Project, assert_has, eventually},
};

/// It hands back its input.
const ROLE: &str = "
    memory: {episodes: 2}
    outputs: [{name: seen, kind: json}]
    worker: {type: command, command: [sh, -c, 'cp $REMIT_INPUT $REMIT_OUTPUT/seen']}";
const WORKFLOW: &str = "{nodes: [{name: look, agent: {role: echo}}], outputs: {seen: nodes.look.outputs.seen}}";

fn episodes_seen(project: &Project, run: &str) -> Value {
    project.start(run, "looking", &json!({})).reaches(Phase::Succeeded).outputs()["seen"]["remitMemory"].take()
}

#[test]
#[ignore = "needs the test cluster"]
fn episodes_stay_in_their_namespace_and_an_editor_but_no_viewer_can_forget_them() {
    let project = Project::new();
    let neighbour = project.neighbour("test");
    for it in [&project, &neighbour] {
        it.role("echo", ROLE);
        it.workflow("looking", WORKFLOW);
    }
    let (viewer, editor) = (project.member("val", "viewer", &[]), project.member("eve", "editor", &[]));
    let listed = || viewer.remit(&["memory", "list"]).ok();

    assert_eq!(episodes_seen(&project, "first"), Value::Null);
    eventually("its episode", || listed().contains("first@"));
    assert_eq!(neighbour.admin.remit(&["memory", "list", "-o", "json"]).json(), json!({"items": []}));
    assert_eq!(episodes_seen(&neighbour, "other"), Value::Null);
    let seen = episodes_seen(&project, "second");
    assert_eq!((&seen[0]["run"], &seen[0]["outcome"], &seen[1]), (&json!("first"), &json!("Succeeded"), &Value::Null));

    viewer.remit(&["memory", "forget", "first"]).refused(&["val may not delete agentroles/memory"]);
    editor.remit(&["memory", "list", "-n", &neighbour.namespace]).refused(&["eve"]);
    eventually("the second episode", || listed().contains("second@"));
    assert_has(&listed(), &["first@"]);
    assert_has(&editor.remit(&["memory", "forget", "first"]).ok(), &["Forgot 1 run."]);
    assert!(!listed().contains("first@"));
    let key = public_key(&project);
    for run in ["first", "second"] {
        viewer.remit(&["verify", run, "--public-key", &key]).ok();
    }
}
