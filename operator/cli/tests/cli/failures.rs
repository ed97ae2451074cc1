//! Broken contracts, dead letters, and retries that reuse finished work.

use remit_api::{FailureClass, Phase, SkipReason};

use crate::sandbox::Sandbox;

#[test]
fn exit_0_with_a_broken_contract_fails_and_nothing_after_it_starts() {
    let good = r#"echo '{"topic": "bug"}' > label"#;
    let breaches = [
        ("echo SORTED > verdict".to_owned(), "label"),
        ("echo {} > label; echo SORTED > verdict".to_owned(), "topic"),
        ("echo done > label; echo SORTED > verdict".to_owned(), "label"),
        (format!("{good}; echo MAYBE > verdict"), "MAYBE"),
        (good.to_owned(), "verdict"),
    ];
    for (script, field) in breaches {
        let sandbox = Sandbox::with_workflow(&format!(
            r#"
            nodes:
              - name: sort
                task:
                  verdicts: [{{name: SORTED}}]
                  outputs: [{{name: label, kind: json, schema: {{type: object, required: [topic]}}}}]
                  command:
                    - sh
                    - -c
                    - |
                      tally sort; cd "$REMIT_OUTPUT"; {script}
              - {{name: after, task: {{command: [tally, after]}}}}"#
        ));
        let status = sandbox.remit("run flow.yaml -o json").exits(3).status();
        let failure = status.node("sort").failure.as_ref().unwrap();
        assert_eq!((status.0.phase, failure.class), (Phase::DeadLettered, FailureClass::Contract), "{script}");
        assert!(failure.message.contains(field), "{script}: {failure}");
        assert_eq!([sandbox.executions("sort"), sandbox.executions("after")], [1, 0], "{script}");
    }
}

/// `check` fails until the file `mended` is there.
fn mendable(on_failure: &str) -> Sandbox {
    Sandbox::with_workflow(&format!(
        r#"
        nodes:
          - {{name: fetch, task: {{command: [tally, fetch]}}}}
          - {{name: build, task: {{command: [tally, build]}}}}
          - name: check
            onFailure: {on_failure}
            task: {{command: [sh, -c, 'tally check; echo "try $REMIT_ATTEMPT"; test -e "$HOME/mended"']}}
          - {{name: ship, task: {{command: [tally, ship]}}}}"#
    ))
}

fn executions(sandbox: &Sandbox) -> [usize; 4] {
    ["fetch", "build", "check", "ship"].map(|name| sandbox.executions(name))
}

#[test]
fn a_dead_letter_is_retried() {
    let sandbox = mendable("DeadLetter");
    sandbox.remit("run flow.yaml --name it").exits(3);
    let explained =
        sandbox.remit("explain it ship --local").exits(0).says("has not started").says("check DeadLettered");
    assert_eq!(sandbox.remit(&explained.suggestion("logs")).exits(0).stdout(), "try 1\n");

    sandbox.write("mended", "");
    sandbox.remit(&explained.suggestion("decide it check --action retry")).exits(0);
    assert_eq!(executions(&sandbox), [1, 1, 1, 0], "deciding runs no worker");
    sandbox.remit("resume it").exits(0);
    assert_eq!(executions(&sandbox), [1, 1, 2, 1]);
    assert_eq!(sandbox.remit("logs it --local").exits(0).stdout(), "check | try 2\n");
    assert_eq!(sandbox.remit("logs it check --attempt 1 --local").exits(0).stdout(), "try 1\n");
    sandbox.remit("logs it check --attempt 3 --local").exits(2).says("no attempt 3");
}

#[test]
fn a_dead_letter_is_skipped() {
    let sandbox = mendable("DeadLetter");
    sandbox.remit("run flow.yaml --name it").exits(3);
    sandbox.remit("decide it --local --action skip").exits(0);
    let status = sandbox.remit("resume it -o json").exits(0).status();
    assert_eq!(status.node("check").skip_reason, Some(SkipReason::SkippedByDecision));
    assert_eq!(executions(&sandbox), [1, 1, 1, 1]);
}

#[test]
fn retry_reuses_finished_work_and_says_why() {
    let sandbox = mendable("Fail");
    let failed = sandbox.remit("run flow.yaml --name it").exits(1);
    sandbox.write("mended", "");
    let retry = failed.suggestion("retry");
    let status = sandbox.remit(&format!("{retry} --name again -o json")).exits(0).says("REUSED").status();
    assert_eq!(executions(&sandbox), [1, 1, 2, 1]);
    let reused = ["fetch", "build", "check"].map(|name| status.node(name).checkpoint.as_ref().unwrap().reused);
    assert_eq!(reused, [true, true, false]);

    sandbox.remit("retry again --local --from build").exits(0);
    assert_eq!(executions(&sandbox), [1, 2, 3, 2]);
    sandbox.remit("retry again --local --from bulid").exits(2).says("bulid");
}

#[test]
fn retry_runs_again_what_was_edited() {
    let sandbox = mendable("Fail");
    sandbox.remit("run flow.yaml --name it").exits(1);
    sandbox.write("mended", "");
    sandbox.write("flow.yaml", sandbox.read("flow.yaml").replace("[tally, build]", "[tally, build, --release]"));
    sandbox.remit("retry it --local").exits(0);
    assert_eq!(executions(&sandbox), [1, 2, 2, 1]);
}

#[test]
fn retry_asks_again_at_a_gate_and_needs_a_run_that_has_ended() {
    let sandbox =
        Sandbox::with_workflow("nodes: [{name: work, task: {command: [tally, work]}}, {name: gate, approval: {}}]");
    sandbox.remit("run flow.yaml --name it").exits(3);
    sandbox.remit("retry it --local").exits(2).says("remit cancel it --local");
    sandbox.remit("approve it --local").exits(0);
    sandbox.remit("resume it").exits(0);
    std::fs::remove_file(sandbox.path("flow.yaml")).unwrap();
    sandbox.remit("retry it --local").exits(3).says("using the definitions that it kept");
    assert_eq!(sandbox.executions("work"), 1);
}
