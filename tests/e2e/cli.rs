//! `remit` on a cluster, with no more rights than the chart's roles give.

use std::fs;

use remit_api::{Phase, RunReason};
use serde_json::json;

use crate::support::{Project, assert_has};

const GREETING: &str = r#"
    nodes:
      - name: greet
        task:
          command: [SHELL, 'echo started; visit greet; echo careful >&2; printf hello > "$REMIT_OUTPUT/word"']
          outputs: [{name: word, kind: text}]
    outputs: {word: nodes.greet.outputs.word}"#;
const GATE: &str = "{nodes: [{name: gate, approval: {approvers: {groups: [leads]}}}]}";

#[test]
#[ignore = "needs the test cluster"]
fn submit_waits_for_the_result_and_a_viewer_reads_all_of_it() {
    let project = Project::new();
    project.workflow("greeting", GREETING);
    let (editor, viewer) = (project.member("eve", "editor", &[]), project.member("val", "viewer", &[]));
    let run = editor.remit(&["submit", "greeting", "--name", "hi", "--wait", "-o", "json"]).json();
    assert_eq!(run["status"]["outputs"], json!({"word": "hello"}));

    project.await_no_pods();
    assert_has(&viewer.remit(&["get"]).ok(), &["hi", "greeting", "Succeeded", "1/1"]);
    assert_has(&viewer.remit(&["get", "hi", "--all-nodes"]).ok(), &["greet", "Succeeded", "hello"]);
    assert_has(&viewer.remit(&["logs", "hi"]).ok(), &["greet | started\n", "greet | careful\n"]);
    assert_has(&viewer.remit(&["artifacts", "hi"]).ok(), &["greet", "word", "sha256:2cf24dba5fb0a30e"]);
    assert_eq!(viewer.remit(&["artifacts", "hi", "greet", "word"]).ok(), "hello");
    let folder = tempfile::tempdir().unwrap();
    viewer.remit(&["artifacts", "hi", "--to", folder.path().to_str().unwrap()]).ok();
    assert_eq!(fs::read_to_string(folder.path().join("greet/word")).unwrap(), "hello");
    let receipt = viewer.remit(&["artifacts", "hi", "greet", "--receipt"]).json();
    assert_eq!(receipt["signatures"].as_array().unwrap().len(), 2, "the runner's and the gateway's");

    viewer.remit(&["submit", "greeting"]).exits(2).refused(&["val", "cannot create"]);
}

#[test]
#[ignore = "needs the test cluster"]
fn logs_and_artifacts_take_more_than_the_right_to_read_the_run() {
    let project = Project::new();
    project.run("greeting", GREETING).reaches(Phase::Succeeded);
    project
        .admin
        .kubectl("create role status --verb get,list,watch,create --resource workflowruns,accessrequests")
        .ok();
    project.admin.kubectl("create rolebinding status --role status --user sam").ok();
    project.await_right("sam", "get workflowruns");

    let sam = project.admin.person("sam", &[]);
    assert_has(&sam.remit(&["get"]).ok(), &["Succeeded"]);
    sam.remit(&["logs", "greeting"]).exits(2).refused(&["workflowruns/log"]);
    sam.remit(&["artifacts", "greeting", "greet", "word"]).exits(2).refused(&["workflowruns/log"]);
}

#[test]
#[ignore = "needs the test cluster"]
fn logs_and_watch_follow_a_run_that_is_still_at_work() {
    let project = Project::new();
    project.witness.hold("greet");
    project.workflow("greeting", GREETING);
    let name = project.admin.remit(&["submit", "greeting"]).ok();
    let watch = project.admin.start_remit(&["watch", name.trim()]);
    let mut logs = project.admin.start_remit(&["logs", name.trim(), "--follow"]);
    while logs.next_line().expect("the first line never came") != "greet | started\n" {}

    project.witness.release("greet");
    assert_has(&logs.finish().ok(), &["greet | careful\n"]);
    assert_has(&watch.finish().ok(), &["hello"]);
}

#[test]
#[ignore = "needs the test cluster"]
fn a_gate_exits_3_explains_itself_and_is_approved() {
    let project = Project::new();
    project.workflow("gate", GATE);
    let ann = project.member("ann", "approver", &["leads"]);
    let waiting = project.admin.remit(&["submit", "gate", "--name", "monday", "--wait"]).exits(3);
    assert_has(&waiting.stderr, &["remit approve monday gate --evidence sha256:"]);
    assert_has(&ann.remit(&["explain", "monday"]).ok(), &["members of leads", "remit approve monday"]);

    let watch = ann.start_remit(&["watch", "monday"]);
    project.member("sam", "approver", &[]).remit(&["approve", "monday"]).exits(2).refused(&["sam may not"]);
    ann.remit(&["approve", "monday", "--comment", "Fine by me."]).ok();
    watch.finish().ok();
    assert_has(&ann.remit(&["explain", "monday", "gate"]).ok(), &["Approve by ann at", "Fine by me."]);
}

#[test]
#[ignore = "needs the test cluster"]
fn reject_and_cancel_end_a_run() {
    let project = Project::new();
    project.workflow("gate", GATE);
    let [rejected, cancelled] = ["rejected", "cancelled"].map(|name| project.start(name, "gate", &json!({})));

    rejected.reaches(Phase::AwaitingApproval);
    project.member("ann", "approver", &["leads"]).remit(&["reject", "rejected", "--comment", "Too risky."]).ok();
    assert_eq!(rejected.reaches(Phase::Failed).reason, Some(RunReason::Rejected));
    assert_has(&project.admin.remit(&["watch", "rejected"]).exits(1).stderr, &["rejected by ann: Too risky."]);

    project.member("eve", "editor", &[]).remit(&["cancel", "cancelled"]).ok();
    cancelled.reaches(Phase::Cancelled);
    assert_has(&project.admin.remit(&["watch", "cancelled"]).exits(1).stderr, &["Cancelled"]);
}

#[test]
#[ignore = "needs the test cluster"]
fn submit_exits_2_for_bad_input_and_1_for_a_failure() {
    let project = Project::new();
    project.workflow(
        "doomed",
        "
        inputSchema: {properties: {size: {type: integer}}}
        nodes:
          - {name: work, onFailure: Fail, task: {command: [SHELL, echo no luck >&2; exit 7]}}",
    );
    let admin = &project.admin;
    admin
        .remit(&["submit", "doomed", "--wait", "--input", r#"{"size": "big"}"#])
        .exits(2)
        .refused(&["size", "integer"]);
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("input.yaml");
    for (input, code, said) in [("size: big", 2, "integer"), ("sise: 1", 0, "\"size\"")] {
        fs::write(&file, format!("# From the ticket.\n{input}\n")).unwrap();
        let submitted = admin.remit(&["submit", "doomed", "--input-file", file.to_str().unwrap()]).exits(code);
        assert_has(&submitted.stderr, &["input.yaml:2:1", said]);
    }
    admin.remit(&["submit", "doomed", "--wait", "--name", "sad"]).exits(1).refused(&["no luck"]);
    assert_has(&admin.remit(&["explain", "sad"]).ok(), &["Logic", "no luck", "remit retry sad"]);
}

#[test]
#[ignore = "needs the test cluster"]
fn a_suspended_run_starts_nothing_until_it_is_resumed() {
    let project = Project::new();
    project.witness.hold("first");
    let run = project.run(
        "paused",
        "
        nodes:
          - {name: first, task: {command: [SHELL, visit first]}}
          - {name: second, task: {command: [SHELL, visit second]}}",
    );
    project.witness.await_visits("first", 1);
    project.admin.remit(&["suspend", "paused"]).ok();
    run.until("its suspension", |status| status.reason == Some(RunReason::Suspended));
    project.witness.release("first");
    run.until("the end of first", |status| status.node("first").phase == Phase::Succeeded);
    project.await_no_pods();
    assert_eq!(project.witness.visits(), ["first"]);

    project.admin.remit(&["resume", "paused"]).ok();
    run.reaches(Phase::Succeeded);
    assert_eq!(project.witness.visits(), ["first", "second"]);
}

#[test]
#[ignore = "needs the test cluster"]
fn the_doctor_says_what_a_person_may_do_and_what_is_not_ready() {
    let project = Project::new();
    project.workflow("lonely", "{nodes: [{name: work, agent: {role: absent}}]}");
    project.admin.kubectl("wait workflow/lonely --for condition=Ready=False --timeout 2m").ok();
    let found = project.member("ada", "approver", &[]).remit(&["doctor"]).ok();
    assert_has(
        &found,
        &["✓ cluster: Kubernetes v1.", "may read runs, decide\n", "✓ operator", "Workflow lonely", "absent"],
    );

    let found = project.admin.person("nobody", &[]).remit(&["doctor"]).exits(1).stdout;
    assert_has(&found, &["✗ rights", "remit-viewer"]);
}
