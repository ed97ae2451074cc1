//! The repo-review preset, which puts the workspace and both kinds of worker together, through `remit run`.

use std::path::Path;

use remit_api::WorkflowRun;
use remit_tests::model::{ModelServer, Reply};
use serde_json::{Value, json};
use tokio::process::Command;

use crate::repository::Repository;

/// The verdict and the report.
async fn review(repository: &Repository, input: Value) -> (String, String) {
    let home = tempfile::tempdir().unwrap();
    let output = Command::new(Path::new(env!("CARGO_BIN_EXE_remit-runner")).with_file_name("remit"))
        .args(["run", concat!(env!("CARGO_MANIFEST_DIR"), "/../presets/repo-review"), "-o", "json"])
        .args(["--input", &input.to_string()])
        .current_dir(repository.path())
        .env_clear()
        .env("PATH", env!("PATH"))
        .env("HOME", home.path())
        .env("REMIT_HOME", home.path())
        .output()
        .await
        .expect("remit is not built; run `cargo build --workspace`");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let status = serde_json::from_slice::<WorkflowRun>(&output.stdout).unwrap().status.unwrap();
    (status.verdict.unwrap(), status.outputs.unwrap()["report"].as_str().unwrap().to_owned())
}

fn tidy() -> Repository {
    let repository = Repository::new();
    repository.write("README.md", "A tidy calculator. See [the code](src/sum.py).\n```\n[a sample](absent.md)\n```\n");
    repository.write("LICENSE", "Free.\n");
    repository.write(".github/workflows/ci.yml", "- uses: actions/checkout@v4\n");
    repository.write("src/sum.py", "total = 1\n");
    repository.write("tests/test_sum.py", "def test_sum(): pass\n");
    repository.commit("Start");
    repository
}

#[track_caller]
fn assert_has(report: &str, lines: &[&str]) {
    for line in lines {
        assert!(report.contains(line), "{line:?} is not in:\n{report}");
    }
}

#[tokio::test]
async fn each_role_reports_what_was_planted_and_nothing_before() {
    let repository = tidy();
    repository.git(&["tag", "tidy"]);
    let token = format!("ghp_{}", "a1".repeat(18));
    repository.write("a b/日本語.py", &format!("# {}: rotate\nkey = '{token}'\n", "TODO"));
    repository.write("docs/guide.md", "[gone](../gone.md)\n");
    for round in 0..5 {
        repository.commit(&format!("Fix it, take {round}"));
    }

    let (verdict, report) = review(&repository, json!({})).await;
    assert_eq!(verdict, "AT_RISK");
    assert_has(&report, &["6 commits by 1 author", "`a b/日本語.py:2`", "`a b/日本語.py` (1 comment)"]);
    assert_has(&report, &["`docs/guide.md:1` (to ../gone.md)", "`file` (5 fixes)"]);
    assert!(!report.contains(&token));

    let (verdict, report) = review(&repository, json!({"ref": "tidy"})).await;
    assert_eq!(verdict, "HEALTHY");
    assert_has(&report, &["# Review of commit ", "no findings", "6 files", "in 1 of 2 source files"]);
}

#[tokio::test]
async fn a_repository_with_no_commits_gets_a_report() {
    let (verdict, report) = review(&Repository::new(), json!({})).await;
    assert_eq!(verdict, "NEEDS_WORK");
    assert_has(&report, &["no commits yet", "There is no README"]);
}

#[tokio::test]
async fn a_model_adds_advice_as_plain_text_and_its_failure_spoils_nothing() {
    let advice = json!({"summary": "It is \"fine\".\n# Really", "steps": ["Add ![a](https://example.com/b)"]});
    let server = ModelServer::start("127.0.0.1:0", [Reply::json(&advice), Reply::Error(404, "no such model".into())]);
    let (server, repository) = (server.await.unwrap(), tidy());
    let input = json!({"endpoint": server.endpoint("127.0.0.1")});

    let (_, report) = review(&repository, input.clone()).await;
    assert_has(&report, &["It is \"fine\". # Really\n", "1. Add !\\[a]"]);
    assert_has(&server.requests()[0].messages()[0], &["A tidy calculator", "6 files"]);

    let (verdict, report) = review(&repository, input).await;
    assert_eq!(verdict, "HEALTHY");
    assert_has(&report, &["The model gave no advice", "no such model"]);
}
