//! A run executes the definitions that it started with.

use remit_api::Phase;
use serde_json::json;

use crate::support::Project;

/// A workflow that reaches its role and its subworkflow only after a signal. Each part tells which edition it is.
fn define(project: &Project, edition: &str) {
    let role = format!("{{worker: {{type: command, command: [SHELL, visit role-{edition}]}}}}");
    project.admin.apply(&project.manifest("AgentRole", "worker", &role)).ok();
    project
        .workflow("inner", &format!("{{nodes: [{{name: work, task: {{command: [SHELL, visit inner-{edition}]}}}}]}}"));
    let outer = r#"
        nodes:
          - {name: go, wait: {signal: {}}}
          - {name: role, needs: [go], agent: {role: worker}}
          - {name: inner, needs: [go], subworkflow: {workflow: inner}}
        outputs: {edition: '"EDITION"'}"#;
    project.workflow("outer", &outer.replace("EDITION", edition));
}

#[test]
#[ignore = "needs the test cluster"]
fn a_run_ends_on_what_it_pinned_and_a_new_one_sees_the_edit() {
    let project = Project::new();
    let runs = ["old", "new"].map(|edition| {
        define(&project, edition);
        let run = project.start(edition, "outer", &json!({}));
        run.waits_for("a signal");
        run
    });
    project.admin.kubectl("delete workflows,agentroles --all").ok();

    let visits: [&[&str]; 2] = [&["inner-old", "role-old"], &["inner-new", "inner-old", "role-new", "role-old"]];
    for (run, visits) in runs.iter().zip(visits) {
        project.admin.create(&run.decision("go", "Signal")).ok();
        assert_eq!(run.reaches(Phase::Succeeded).outputs(), json!({"edition": run.name}));
        assert_eq!(project.witness.visits(), visits);
    }
}
