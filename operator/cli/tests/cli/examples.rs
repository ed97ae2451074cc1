//! The manifests in `examples/` give the results that the manual promises.

use remit_api::{
    DecisionAction,
    Phase::{AwaitingApproval, Failed, Skipped, Succeeded},
};
use serde_json::json;

use crate::sandbox::{Outcome, Sandbox, example};

fn run(file: &str, input: &str) -> (Sandbox, Outcome) {
    let sandbox = Sandbox::new();
    sandbox.write(file, example(file));
    let outcome = sandbox.remit_with(&format!("run {file} --name it -o json --input"), &[input]);
    (sandbox, outcome)
}

#[test]
fn triage_skips_the_review_of_sure_labels() {
    let status = run("triage.yaml", r#"{"cases": ["Refund me", "It crashes"]}"#).1.exits(0).status();
    assert_eq!((status.0.phase, status.node("review").phase), (Succeeded, Skipped));
    assert_eq!(status.outputs(), json!({"topics": ["billing", "bug"]}));
}

#[test]
fn triage_of_nothing_succeeds() {
    assert_eq!(run("triage.yaml", r#"{"cases": []}"#).1.exits(0).status().outputs(), json!({"topics": []}));
}

#[test]
fn triage_waits_for_a_person_on_an_unsure_label() {
    let (sandbox, outcome) = run("triage.yaml", r#"{"cases": ["Hello"]}"#);
    let status = outcome.exits(3).says("remit approve it review").says("remit resume it").status();
    assert_eq!((status.0.phase, &status.0.outputs), (AwaitingApproval, &None));
    sandbox.remit("resume it").exits(3);
    sandbox.remit("explain it --local").exits(0).says("review AwaitingApproval").says("members of support-leads");

    sandbox.remit_with("approve it --local --by lead --comment", &["It is only a greeting."]).exits(0);
    let status = sandbox.remit("resume it -o json").exits(0).status();
    assert_eq!(status.outputs(), json!({"topics": ["other"]}));
    let [record] = &status.node("review").decisions[..] else { panic!("{status:#?}") };
    assert_eq!((record.action, record.by.as_str(), record.authenticated), (DecisionAction::Approve, "lead", false));
    assert_eq!(record.comment.as_deref(), Some("It is only a greeting."));
}

#[test]
fn triage_refuses_input_that_breaks_its_schema() {
    let (sandbox, outcome) = run("triage.yaml", r#"{"cases": "Hello"}"#);
    assert_eq!(outcome.exits(2).says("cases").stdout(), "");
    sandbox.remit("get --local").exits(0).says("There are no runs.");
}

#[test]
fn repair_ships_what_passes_at_once() {
    let (sandbox, outcome) = run("repair.yaml", r#"{"passesOnRound": 1}"#);
    let status = outcome.exits(0).status();
    assert_eq!(status.phases(["ship", "audit"]), [Succeeded, Skipped]);
    assert_eq!(status.outputs(), json!({"rounds": 1, "lint": "Logic"}));
    sandbox.remit("explain it audit --local").exits(0).says("went another way").omits("lint");
    sandbox.remit("explain it lint --local").exits(0).says("exited with code 1").says("onFailure: Continue");
}

#[test]
fn repair_audits_what_took_several_rounds() {
    let status = run("repair.yaml", r#"{"passesOnRound": 3}"#).1.exits(0).status();
    assert_eq!(status.phases(["ship", "audit"]), [Skipped, Succeeded]);
    assert_eq!(status.outputs()["rounds"], 3);
}

#[test]
fn repair_fails_when_the_rounds_run_out() {
    let (sandbox, outcome) = run("repair.yaml", r#"{"passesOnRound": 5}"#);
    let status = outcome.exits(1).status();
    assert_eq!((status.0.phase, &status.0.outputs), (Failed, &None));
    assert_eq!(status.phases(["verify", "ship", "audit"]), [Failed, Skipped, Skipped]);
    sandbox.remit("explain it --local").exits(0).says("verify.rounds Failed").says("remit retry it --local");
}

#[test]
fn plain_output_has_results_on_stdout_and_progress_on_stderr() {
    let sandbox = Sandbox::new();
    sandbox.write("triage.yaml", example("triage.yaml"));
    sandbox.write("input.yaml", "cases: [Refund me]\n");
    let outcome = sandbox.remit("run triage.yaml --name it --input-file input.yaml").exits(0);
    assert_eq!(outcome.says("each[0].classify Succeeded").omits("\x1b").stdout(), "topics: [\"billing\"]\n");
    sandbox.remit("get --local").exits(0).says("it     triage     Succeeded");
    sandbox.remit("watch it --local").exits(0).says("topics");
}

#[test]
fn as_a_kubectl_plugin_it_suggests_kubectl_commands() {
    let sandbox = Sandbox::new();
    sandbox.write("triage.yaml", example("triage.yaml"));
    std::os::unix::fs::symlink(env!("CARGO_BIN_EXE_remit"), sandbox.path("bin/kubectl-remit")).unwrap();
    let mut plugin = sandbox.program(sandbox.path("bin/kubectl-remit"));
    plugin.args(["run", "triage.yaml", "--name", "it", "--input", r#"{"cases": ["Hello"]}"#]);
    Outcome(plugin.output().unwrap()).exits(3).says("kubectl remit approve it review");
}
