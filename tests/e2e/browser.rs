//! The dashboard in Chromium. Each test gives a project to one of the specs in `operator/ui/web/e2e`.

use std::path::Path;

use remit_tests::{
    drafts::{drafted, example},
    git::{GitServer, READ_TOKEN},
    model::Reply,
};
use serde_json::json;

use crate::support::{Project, ROOT, RUNTIME, assert_has, host, model, remit};

/// A spec is many steps, so Playwright's own limits bound it, and not the patience for one.
#[track_caller]
fn play(project: &Project, spec: &str, variables: &[(&str, &str)]) {
    let web = Path::new(ROOT).join("operator/ui/web");
    let mut command = project.admin.command(web.join("node_modules/.bin/playwright"));
    command.current_dir(web).args(["test", &format!("e2e/{spec}.spec.ts")]).envs(variables.iter().copied());
    command.env("REMIT_BIN", remit()).env("REMIT_TEST_HOST", host()).env("REMIT_TEST_PROJECT", &project.namespace);
    command.env("REMIT_TEST_RESULTS", Path::new(env!("CARGO_TARGET_TMPDIR")).join("browser").join(spec));
    let output = command.output().expect("Playwright is missing: run tests/harness/tools browser");
    println!("{}{}", String::from_utf8_lossy(&output.stdout), String::from_utf8_lossy(&output.stderr));
    assert!(output.status.success(), "{spec}.spec.ts has failed");
}

#[test]
#[ignore = "needs the test cluster"]
fn an_author_draws_and_runs_a_workflow_which_only_an_approver_approves() {
    let (_model, endpoint) = model([drafted(&example())]);
    play(&Project::new(), "authoring", &[("REMIT_TEST_MODEL", &endpoint)]);
}

#[test]
#[ignore = "needs the test cluster"]
fn a_reviewer_decides_on_what_an_agent_has_made() {
    let project = Project::new();
    let git = RUNTIME.block_on(GitServer::start("0.0.0.0:0")).unwrap();
    git.repository.commit("main", &[("README", "It should greet.\n")]).unwrap();
    let (server, endpoint) = model([
        Reply::mcp("remit", "ask", json!({"question": "In which language?"})).thinking("Nobody named a language."),
        Reply::write("greet.sh", "echo Shwmae\n"),
        Reply::json(&json!({"summary": "It greets in **Welsh**."})),
    ]);
    project.secret("claude-code", "ANTHROPIC_API_KEY", "key-for-anthropic-1234");
    project.secret("git", "password", READ_TOKEN);
    play(&project, "deciding", &[("REMIT_TEST_MODEL", &endpoint), ("REMIT_TEST_REPOSITORY", &git.url(&host()))]);
    assert_has(&server.tool_results()[0], &["In Welsh."]);
}

#[test]
#[ignore = "needs the test cluster"]
fn runs_are_listed_steered_and_shown_at_any_size() {
    play(&Project::new(), "watching", &[]);
}
