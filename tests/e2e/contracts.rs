//! Exiting 0 is not success.

use remit_api::{FailureClass, Phase};
use serde_json::json;

use crate::support::{Project, assert_has};

const CLAIM: &str = r#"
    nodes:
      - name: work
        onFailure: Fail
        task:
          command: [SHELL, 'visit work; cd "$REMIT_OUTPUT"; SCRIPT']
          verdicts: [{name: DONE}]
          outputs: [{name: label, kind: json, schema: {required: [topic]}}]
          successCriteria: [{name: honest, statement: It has a topic., check: outputs.label.topic != ""}]
      - {name: after, task: {command: [SHELL, visit after]}}"#;

#[test]
#[ignore = "needs the test cluster"]
fn a_broken_contract_names_its_field_and_nothing_after_it_starts() {
    let project = Project::new();
    let label = |value: serde_json::Value| format!("echo {:?} > label", value.to_string());
    let breaches: [(_, _, &[&str]); 4] = [
        ("no-output", "echo DONE > verdict".to_owned(), &["label"]),
        ("missing-key", label(json!({})) + "; echo DONE > verdict", &["label", "topic"]),
        ("odd-verdict", label(json!({"topic": "bug"})) + "; echo MAYBE > verdict", &["verdict", "MAYBE"]),
        ("failed-check", label(json!({"topic": ""})) + "; echo DONE > verdict", &["honest"]),
    ];
    let runs = breaches.map(|(name, script, said)| (project.run(name, &CLAIM.replace("SCRIPT", &script)), said));
    for (run, said) in runs {
        let status = run.reaches(Phase::Failed);
        assert_eq!(status.failure("work").class, FailureClass::Contract);
        assert_has(&status.failure("work").message, said);
        assert_eq!(status.node("after").phase, Phase::Skipped);
    }
    project.await_no_pods();
    assert_eq!(project.witness.visits(), ["work"; 4]);
}
