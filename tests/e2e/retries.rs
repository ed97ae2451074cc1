//! `remit retry` does again only what it must.

use remit_api::Phase;
use serde_json::json;

use crate::support::{Project, assert_has};

const BUILD: &str = r#"
    nodes:
      - name: make
        task:
          command: [SHELL, 'visit make; echo made > "$REMIT_OUTPUT/part"']
          outputs: [{name: part, kind: file}]
      - {name: gate, approval: {}}
      - name: check
        with: {part: nodes.make.outputs.part}
        onFailure: Fail
        task:
          command: [SHELL, 'visit check; grep WORD "$(grep -o "/[^\"]*" "$REMIT_INPUT")"']"#;

#[test]
#[ignore = "needs the test cluster"]
fn a_retry_reuses_finished_work_but_never_an_approval() {
    let project = Project::new();
    let (eve, ann) = (project.member("eve", "editor", &[]), project.member("ann", "approver", &[]));
    let first = project.run("build", &BUILD.replace("WORD", "missing"));
    first.reaches(Phase::AwaitingApproval);
    ann.remit(&["approve", "build"]).ok();
    first.reaches(Phase::Failed);

    project.workflow("build", &BUILD.replace("WORD", "made"));
    let retried = eve.remit(&["retry", "build", "--name", "mended", "--wait"]).exits(3);
    assert_has(&retried.stderr, &["REUSED", "its receipt verifies"]);
    ann.remit(&["approve", "mended"]).ok();
    let status = project.find("mended").reaches(Phase::Succeeded);
    let reused = ["make", "check"].map(|node| status.node(node).checkpoint.as_ref().unwrap().reused);
    assert_eq!(reused, [true, false]);
    assert_eq!(project.witness.visits(), ["check", "check", "make"]);

    let redone = eve.remit(&["retry", "mended", "--from", "make", "--wait"]).exits(3);
    assert_has(&redone.stderr, &["the retry starts at or before it"]);
    assert_eq!(project.witness.visits(), ["check", "check", "make", "make"]);
}

#[test]
#[ignore = "needs the test cluster"]
fn a_node_that_opts_in_is_reused_in_its_namespace_alone() {
    // One manifest for both, so that nothing but the namespace differs.
    let (project, neighbour) = (Project::new(), Project::new());
    let spec = "{nodes: [{name: work, reuse: {maxAge: 1h}, task: {command: [SHELL, visit work]}}]}";
    let manifest = project.manifest("Workflow", "cached", spec);
    project.admin.apply(&manifest).ok();
    neighbour.admin.apply(&manifest).ok();

    for (place, name, visits) in [(&project, "first", 1), (&project, "second", 1), (&neighbour, "third", 2)] {
        place.start(name, "cached", &json!({})).reaches(Phase::Succeeded);
        assert_eq!(project.witness.visits().len(), visits, "after the {name} run");
    }
}
