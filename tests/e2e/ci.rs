//! `remit submit` in a CI job: the scripts under `deploy/`, run as their services would run them.

use std::{fs, path::Path};

use remit_api::Phase;
use serde_json::{Value, json};

use crate::{
    gitops::shipped,
    notifications::{COMMIT, Inbox},
    support::{Outcome, Project, ROOT, User, assert_has, eventually},
};

/// What a stranger may call a pull request.
const TITLE: &str = "\"; touch run # $(touch run) `touch run` --help\n::error::forged";

/// A Workflow `review` whose verdict is BLOCK, and someone who may run it.
fn reviewer(project: &Project, node: &str) -> User {
    project.workflow("review", &format!("{{verdict: \"'BLOCK'\", outputs: {{title: input.title}}, nodes: [{node}]}}"));
    project.member("job", "editor", &[])
}

fn variables(pairs: &[(&str, &str)]) -> Vec<(String, String)> {
    pairs.iter().map(|&(name, value)| (name.to_owned(), value.to_owned())).collect()
}

/// Runs the action's step, and gives the action's outputs too.
fn action(job: &User, folder: &Path, with: &Value) -> (Outcome, Value) {
    let (action, home) = (shipped("deploy/github/action.yml"), format!("{ROOT}/deploy/github"));
    let step = &action["runs"]["steps"][0];
    let mut all = variables(&[
        ("GITHUB_ACTION_PATH", &home),
        ("GITHUB_ACTION", "review"),
        ("GITHUB_JOB", "review"),
        ("GITHUB_REPOSITORY", "acme/shop"),
        ("GITHUB_RUN_ID", "7"),
        ("GITHUB_OUTPUT", "output"),
        ("GITHUB_STEP_SUMMARY", "summary"),
    ]);
    let inside = |expression: &Value, start: &str| {
        expression.as_str().unwrap().strip_prefix(start).unwrap().strip_suffix(" }}").unwrap().to_owned()
    };
    for (name, expression) in step["env"].as_object().unwrap() {
        let input = inside(expression, "${{ inputs.");
        let value = with.get(&input).unwrap_or(&action["inputs"][&input]["default"]);
        all.push((name.clone(), value.as_str().unwrap().to_owned()));
    }
    for file in ["output", "summary"] {
        fs::write(folder.join(file), "").unwrap();
    }
    let outcome = job.bash(step["run"].as_str().unwrap(), folder, &all);
    let written = fs::read_to_string(folder.join("output")).unwrap();
    let written: Value = written.lines().map(|line| line.split_once('=').unwrap()).collect();
    let outputs = action["outputs"].as_object().unwrap().iter();
    let outputs = outputs.map(|(name, it)| (name, written[inside(&it["value"], "${{ steps.submit.outputs.")].clone()));
    (outcome, outputs.collect())
}

#[test]
#[ignore = "needs the test cluster"]
fn the_action_stops_at_a_gate_and_a_rerun_finds_its_run() {
    let (project, folder) = (Project::new(), tempfile::tempdir().unwrap());
    let (job, folder) = (reviewer(&project, "{name: gate, approval: {}}"), folder.path());
    let inbox = Inbox::connect(&project, &[("github", &[])]);
    let input = json!({"title": TITLE}).to_string();
    let mut with = json!({
        "workflow": "review", "input": input, "fail-on": "OTHER\nBLOCK\n", "commit-status": "github", "commit": COMMIT,
    });
    let summary = || fs::read_to_string(folder.join("summary")).unwrap();

    let (waiting, first) = action(&job, folder, &with);
    let log = waiting.exits(3).stdout;
    let token = log.lines().next().unwrap().strip_prefix("::stop-commands::").unwrap();
    assert_has(log.split_once(&format!("\n::{token}::\n")).unwrap().0, &["? gate AwaitingApproval"]);
    let name = first["run"].as_str().unwrap();
    assert_has(&summary(), &["| `gate` | AwaitingApproval |", &format!("remit approve {name} gate --evidence")]);
    inbox.exactly::<1>("github");

    project.admin.remit(&["approve", name]).ok();
    with["through-gates"] = json!("true");
    let (blocked, second) = action(&job, folder, &with);
    assert_has(&blocked.exits(1).stdout, &["has this key already"]);
    assert_eq!(second, json!({"run": name, "phase": "Succeeded", "verdict": "BLOCK", "outputs": input}));
    assert_has(
        &summary(),
        &[&format!("### ✗ {name} Succeeded, with a failing verdict"), &format!("```text\n{TITLE}\n```")],
    );
    assert_eq!(inbox.exactly::<2>("github")[1].json["state"], "failure");

    let (refused, _) = action(&job, folder, &json!({"workflow": "--help"}));
    assert_has(&refused.exits(2).stdout, &["is not a name"]);
    assert_eq!(project.admin.kubectl("get workflowruns -o name").ok().lines().count(), 1);
    assert!(!folder.join("run").exists());
}

#[test]
#[ignore = "needs the test cluster"]
fn the_gitlab_job_pays_once_however_often_it_is_retried() {
    let (project, folder) = (Project::new(), tempfile::tempdir().unwrap());
    let job = reviewer(&project, "{name: work, task: {command: [SHELL, visit work]}}");
    let example = &shipped("deploy/gitlab/example.yml")["review"];
    let pipeline = |title: &str| {
        let all = variables(&[
            ("CI_COMMIT_SHA", COMMIT),
            ("CI_JOB_NAME", "review"),
            ("CI_MERGE_REQUEST_TITLE", title),
            ("CI_PIPELINE_ID", "7"),
            ("CI_PROJECT_PATH", "acme/shop"),
        ]);
        job.bash(example["script"][0].as_str().unwrap(), folder.path(), &all)
    };
    std::thread::scope(|scope| {
        for _ in 0..2 {
            scope.spawn(|| assert_has(&pipeline(TITLE).exits(1).stderr, &["✓ work Succeeded", "verdict BLOCK"]));
        }
    });
    let kept = folder.path().join(example["artifacts"]["paths"][0].as_str().unwrap());
    assert_has(&fs::read_to_string(kept).unwrap(), &["| `work` | Succeeded |", TITLE]);
    pipeline("another").exits(2).refused(&["has this key, but was submitted with other input"]);

    project.admin.kubectl("delete workflowruns --all").ok();
    eventually("its record", || job.remit(&["get", "--deleted"]).ok().contains("Succeeded"));
    assert_has(&pipeline(TITLE).exits(1).stderr, &["has this key already", "verdict BLOCK"]);
    assert_eq!(project.witness.visits(), ["work"]);
}

#[test]
#[ignore = "needs the test cluster"]
fn a_job_can_wait_through_a_gate() {
    let project = Project::new();
    project.workflow("gated", "{nodes: [{name: gate, approval: {}}]}");
    let name = project.admin.remit(&["submit", "gated", "--key", "7"]).exits(0);
    assert_eq!(name.stderr, "", "a namespace that is served gets no warning");
    project.find(name.stdout.trim()).reaches(Phase::AwaitingApproval);
    let (folder, script) = (
        tempfile::tempdir().unwrap(),
        r#"
        remit submit gated --key 7 --wait --through-gates 2>&1 | while read -r line; do
          [[ $line != *"gate AwaitingApproval"* ]] || remit approve "$RUN"
        done"#,
    );
    project.admin.bash(script, folder.path(), &variables(&[("RUN", name.stdout.trim())])).ok();
}
