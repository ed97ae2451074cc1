//! Gates, signals, supervisors and top-ups, decided from the command line.

use remit_api::{Phase, RunReason};
use serde_json::json;

use crate::sandbox::{Sandbox, resource, until};

#[test]
fn a_decision_binds_to_its_run_iteration_and_evidence() {
    let sandbox = Sandbox::with_workflow(
        r#"
        nodes:
          - {name: each, loop: {count: 2, parallel: 2}}
          - name: draft
            inside: each
            with: {index: iteration.index}
            task:
              outputs: [{name: text, kind: text}]
              command: [sh, -c, 'tally "draft$(tr -dc 0-9 < "$REMIT_INPUT")"; echo $$ > "$REMIT_OUTPUT/text"']
          - name: review
            inside: each
            with: {text: nodes.draft.outputs.text}
            approval: {revise: {to: draft, max: 1}}"#,
    );
    let evidence = |run, node| sandbox.status(run).node(node).evidence_digest.unwrap();
    let approve = |node: &str, seen| sandbox.remit(&format!("approve it {node} --local --evidence {seen}"));
    sandbox.remit("run flow.yaml --name other").exits(3);
    sandbox.remit("run flow.yaml --name it").exits(3);
    let [first, second] = ["each[0].review", "each[1].review"];
    let stale = evidence("it", second);

    sandbox.remit("approve it --local").exits(2).says("name the node").says(first).says(second);
    approve(first, evidence("other", first)).exits(2).says("evidence");
    approve(first, stale).exits(2).says("evidence");
    approve(first, evidence("it", first)).exits(0);
    assert_eq!(sandbox.status("it").phases([first, second]), [Phase::Succeeded, Phase::AwaitingApproval]);

    sandbox.remit(&format!("decide it {second} --local --action revise --comment Shorter.")).exits(0);
    let asked_again = sandbox.remit("resume it").exits(3);
    assert_eq!([sandbox.executions("draft0"), sandbox.executions("draft1")], [2, 3]);
    approve(second, stale).exits(2).says("evidence");
    sandbox.remit(&asked_again.suggestion("approve")).exits(0);
    sandbox.remit("resume it").exits(0);
}

#[test]
fn a_quorum_counts_each_name_once() {
    let sandbox = Sandbox::with_workflow("nodes: [{name: gate, approval: {minApprovals: 2}}]");
    sandbox.remit("run flow.yaml --name it").exits(3);
    sandbox.remit("approve it --local").exits(0);
    sandbox.remit("approve it --local").exits(2).says("tester has approved already");
    sandbox.remit("resume it").exits(3);
    sandbox.remit("explain it gate --local").exits(0).says("Approve by tester (unauthenticated)");
    sandbox.remit("approve it --local --by second").exits(0);
    sandbox.remit("resume it").exits(0);
}

#[test]
fn reject_fails_the_run() {
    let sandbox =
        Sandbox::with_workflow("nodes: [{name: gate, approval: {}}, {name: ship, task: {command: [tally, ship]}}]");
    sandbox.remit("run flow.yaml --name it").exits(3);
    sandbox.remit("reject it --local --comment Unsafe.").exits(0);
    assert_eq!(sandbox.remit("resume it -o json").exits(1).status().0.reason, Some(RunReason::Rejected));
    sandbox.remit("explain it --local").exits(0).says("A person rejected it.").says("Unsafe.");
    assert_eq!(sandbox.executions("ship"), 0);
}

#[test]
fn a_refused_decision_changes_nothing() {
    let sandbox = Sandbox::with_workflow("nodes: [{name: gate, approval: {}}]");
    sandbox.remit("run flow.yaml --name it").exits(3);
    let before = sandbox.remit("get it --local -o json").stdout();
    sandbox.remit("decide it gate --local --action skip").exits(2);
    sandbox.remit("decide it --local --action retry").exits(2).says("gate waits for approve or reject");
    sandbox.remit("approve it gaet --local").exits(2).says("no node gaet");
    assert_eq!(sandbox.remit("get it --local -o json").stdout(), before);
}

#[test]
fn a_decision_reaches_the_process_that_drives_the_run() {
    let sandbox = Sandbox::with_workflow(
        "
        nodes:
          - {name: busy, task: {command: [hold, busy]}}
          - {name: gate, independent: true, approval: {}}
          - {name: ship, task: {command: [tally, ship]}}",
    );
    let running = sandbox.spawn("run flow.yaml --name it");
    until("the gate is open", || running.has_printed("gate AwaitingApproval"));
    sandbox.remit("decide it gate --local --action skip").exits(2);
    sandbox.remit("approve it --local").exits(0).omits("resume");
    sandbox.await_executions("ship", 1);
    sandbox.release("busy");
    running.finish().exits(0);
}

#[test]
fn a_gate_times_out_while_no_process_drives_it() {
    let sandbox = Sandbox::with_workflow("nodes: [{name: gate, approval: {timeout: 3s}}]");
    let status = sandbox.remit("run flow.yaml --name it -o json").exits(3).status();
    let deadline = status.node("gate").waiting.as_ref().unwrap().deadline.unwrap();
    until("the deadline has passed", || jiff::Timestamp::now() > deadline);
    sandbox.remit("approve it --local").exits(2);
    assert_eq!(sandbox.remit("resume it -o json").exits(1).status().0.reason, Some(RunReason::ApprovalTimedOut));
}

#[test]
fn a_signal_carries_a_value_that_meets_its_schema() {
    let sandbox = Sandbox::with_workflow(
        "
        nodes: [{name: ready, wait: {signal: {schema: {type: object, required: [build]}}}}]
        outputs: {build: nodes.ready.outputs.value.build}",
    );
    sandbox.remit("run flow.yaml --name it").exits(3).says("--action signal --value JSON");
    sandbox.remit("decide it --local --action signal --value {build").exits(2).says("--value: the value is not JSON");
    sandbox.remit("decide it --local --action signal --value {}").exits(2).says("build");
    sandbox.remit(r#"decide it --local --action signal --value {"build":7}"#).exits(0);
    assert_eq!(sandbox.remit("resume it -o json").exits(0).status().outputs(), json!({"build": 7}));
}

#[test]
fn a_person_chooses_when_the_supervisor_asks() {
    let sandbox = Sandbox::with_workflow(
        "
        nodes:
          - {name: lead, supervisor: {role: lead, choose: [left, right], ask: {}}}
          - {name: left, task: {command: [tally, left]}}
          - {name: right, task: {command: [tally, right]}}",
    );
    let role = r#"
        mission: Steer.
        worker:
          type: command
          command: [sh, -c, 'echo ASK > "$REMIT_OUTPUT/verdict"; echo "Both look fine." > "$REMIT_OUTPUT/reason"']"#;
    sandbox.write("lead.yaml", resource("AgentRole", "lead", role));
    sandbox.remit("run flow.yaml lead.yaml --name it").exits(3).says("--action choose --value NODE");
    sandbox.remit("explain it lead --local").exits(0).says("Both look fine.");
    sandbox.remit("decide it --local --action choose --value middle").exits(2).says("left");
    sandbox.remit("decide it --local --action choose --value right").exits(0);
    sandbox.remit("resume it").exits(0);
    assert_eq!([sandbox.executions("left"), sandbox.executions("right")], [0, 1]);
}

#[test]
fn a_top_up_lets_a_run_go_past_its_envelope() {
    let sandbox = Sandbox::with_workflow(
        "
        envelope: {maxNodeExecutions: 2}
        topUp: {}
        nodes:
          - {name: each, loop: {countFrom: 'size([1, 2, 3])'}}
          - {name: step, inside: each, task: {command: [tally, step]}}",
    );
    sandbox.remit("run flow.yaml --name it").exits(3).says("--action top-up");
    assert_eq!(sandbox.executions("step"), 2);
    sandbox.remit("explain it --local").exits(0).says("maxNodeExecutions: 2 of 2");
    sandbox.remit(r#"decide it --local --action top-up --value {"maxNodeExecutions":1}"#).exits(0);
    sandbox.remit("resume it").exits(0);
    assert_eq!(sandbox.executions("step"), 3);
}

/// util-linux's `script` gives the command a terminal.
#[cfg(target_os = "linux")]
#[test]
fn on_a_terminal_the_run_asks_and_goes_on() {
    use std::io::Write;

    let sandbox = Sandbox::with_workflow(
        r#"nodes: [{name: gate, with: {plan: '"Ship it"'}, approval: {}}, {name: ship, task: {command: [tally, ship]}}]"#,
    );
    let (keys, mut keyboard) = std::io::pipe().unwrap();
    let mut terminal = sandbox.program("script");
    terminal.args(["-qec", r#""$REMIT" run flow.yaml --name it"#, "/dev/null"]).stdin(keys);
    let running =
        crate::sandbox::Running::spawn(terminal.env("REMIT", env!("CARGO_BIN_EXE_remit")).env("TERM", "xterm"));
    for (question, answer) in [("reject [COMMENT] or leave:", "yes"), ("type one of the choices", "a Looks right.")] {
        until(question, || running.has_printed(question));
        assert_eq!(sandbox.executions("ship"), 0);
        writeln!(keyboard, "{answer}").unwrap();
    }
    running.finish().exits(0).says("plan: Ship it");
    assert_eq!(sandbox.status("it").node("gate").decisions[0].comment.as_deref(), Some("Looks right."));
    assert_eq!(sandbox.executions("ship"), 1);
}
