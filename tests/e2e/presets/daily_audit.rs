use remit_api::Phase;
use remit_tests::{
    git::{GitServer, READ_TOKEN},
    model::Reply,
};
use serde_json::json;

use super::install;
use crate::support::{Project, RUNTIME, assert_has, eventually, host};

#[test]
#[ignore = "needs the test cluster"]
fn three_checks_make_one_report_and_the_schedule_is_off_until_it_is_turned_on() {
    let project = Project::new();
    let git = RUNTIME.block_on(GitServer::start("0.0.0.0:0")).unwrap();
    git.repository.commit("main", &[("README.md", "# App\n")]).unwrap();
    let commit = git.repository.commit("main", &[("app.py", "query('select ' + id)\n")]).unwrap();
    project.secret("git-read", "password", READ_TOKEN);
    let private = format!("repository: {}\n    credentialsRef: {{name: git-read}}", git.url(&host()));
    let finding =
        json!({"severity": "high", "path": "app.py", "line": 1, "problem": "The id reaches SQL.", "fix": "Bind it."});
    let replies = vec![
        Reply::call("read_file", json!({"path": "app.py"})).only_for("could be attacked"),
        Reply::json(&json!({"verdict": "BLOCK", "summary": "One file.", "findings": [finding]}))
            .only_for("could be attacked"),
        Reply::json(&json!({"verdict": "VERIFIED", "summary": "All is well.", "findings": []})).forever(),
    ];
    let model = install(&project, "daily-audit", &[("repositoryFrom: input.repository".into(), private)], replies);

    let schedule = || project.admin.get("workflows.remit.dev/daily-audit")["status"]["triggers"][0]["schedule"].clone();
    eventually("the schedule's status", || schedule().is_object());
    assert!(schedule()["next"].is_null());

    let status = project.start("audit", "daily-audit", &json!({})).reaches(Phase::Succeeded);
    assert_eq!(status.verdict.as_deref(), Some("BLOCK"));
    assert_has(
        status.outputs()["report"].as_str().unwrap(),
        &[&commit[..7], "**high** app.py:1: The id reaches SQL.", "Tests: VERIFIED", "Documentation: VERIFIED"],
    );
    assert!(model.requests().iter().any(|request| request.tool_results().concat().contains("'select ' + id")));

    let turn_on = r#"[{"op":"remove","path":"/spec/triggers/0/suspend"}]"#;
    project.admin.kubectl(&format!("patch workflows.remit.dev daily-audit --type json -p {turn_on}")).ok();
    eventually("the next time", || schedule()["next"].as_str().is_some_and(|next| next.ends_with("T06:00:00Z")));
}
