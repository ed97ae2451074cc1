//! Programs that a machine serves with `listen`, and one in a pod.

use std::{env, fs, path::Path, process::Command};

use remit_api::Phase;
use remit_tests::sdks::Language;
use serde_json::json;

use super::machine::{Machine, invite};
use crate::support::{Process, Project};

/// Whether anything that the operator has stored holds `text`.
fn is_in_store(text: &str) -> bool {
    let mut grep = Command::new("grep");
    grep.args(["--recursive", "--files-with-matches", "--no-messages", "--fixed-strings", text]);
    grep.arg(Path::new(&env::var("REMIT_CLUSTER_STATE").unwrap()).join("volumes"));
    !Process::start(grep, "").finish().stdout.is_empty()
}

#[test]
#[ignore = "needs the test cluster"]
fn listen_serves_a_program_whose_interim_data_stays_on_the_machine() {
    let project = Project::new();
    let ann = project.member("ann", "approver", &[]);
    for language in Language::ALL {
        let name = format!("{language:?}").to_lowercase();
        let mut machine = Machine::new();
        machine.shell(&invite(&project, &name).stdout).ok();
        machine.allow(&json!({"version": 1, "workflows": ["*"], "workers": ["command"]}));
        let [runtime, script] = language.command();
        let listen = format!("exec '{}' '{}' desk", runtime.display(), script.display());
        machine.start_by(&listen, &project, &name);

        // The run that does not keep its data shows that the search would find it.
        for keep in [true, false] {
            let (run, file) = (format!("{name}-{keep}"), machine.path("desk/rows"));
            let private = format!("row of {run} in {}", project.namespace);
            machine.leave_on_desk("rows", &format!("{private}\npublic\n"));
            let main = json!({
                "name": "main",
                "placement": {"runner": {"name": name}},
                "with": {"file": json!(file).to_string()},
                "program": {"name": "clerk", "version": "1", "keep": keep},
            });
            let review = json!({"name": "review", "inside": "main", "approval": {}});
            let spec = json!({"nodes": [main, review], "outputs": {"last": "nodes.main.outputs.last"}});
            let started = project.run(&run, &spec.to_string());
            started.reaches(Phase::AwaitingApproval);
            fs::remove_file(file).unwrap();
            ann.remit(&["approve", &run]).ok();

            let status = started.reaches(Phase::Succeeded);
            assert_eq!(status.outputs(), json!({"last": "public"}));
            assert_eq!(status.node("main").runner.as_ref(), Some(&name));
            assert_eq!(is_in_store(&private), !keep);
        }
        machine.terminate();
        assert_eq!(machine.await_exit(), Some(0));
    }
}

#[test]
#[ignore = "needs the test cluster"]
fn a_program_in_a_pod_has_no_pod_while_it_waits() {
    let project = Project::new();
    let spec = r#"
        nodes:
          - name: main
            program:
              version: "1"
              command:
                - sh
                - -ec
                - |
                  if grep -q '"Approve"' "$REMIT_INPUT"; then echo '{"result": {"outputs": {"is": "approved"}}}'
                  else echo '{"calls": [{"kind": "approval", "node": "review", "input": {}}]}'
                  fi >"$REMIT_OUTPUT/step"
          - {name: review, inside: main, approval: {}}
        outputs: {is: nodes.main.outputs.is}"#;
    let run = project.run("coded", spec);
    run.reaches(Phase::AwaitingApproval);
    project.await_no_pods();
    project.member("ann", "approver", &[]).remit(&["approve", "coded"]).ok();
    assert_eq!(run.reaches(Phase::Succeeded).outputs(), json!({"is": "approved"}));
}
