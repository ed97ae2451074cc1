//! Killing, interrupting, cancelling, suspending and resuming runs.

use std::{fs, time::Duration};

use remit_api::{FailureClass, Phase, WaitReason, protocol::LEASE};
use rustix::process::Signal;
use serde_json::json;

use crate::sandbox::{Sandbox, resource, until};

const THREE_STEPS: &str = "
    nodes:
      - {name: first, task: {command: [tally, first]}}
      - {name: second, task: {command: [hold, second]}}
      - {name: third, task: {command: [tally, third]}}";

fn executions(sandbox: &Sandbox) -> [usize; 3] {
    ["first", "second", "third"].map(|name| sandbox.executions(name))
}

#[test]
fn a_killed_run_resumes_and_repeats_only_the_attempt_that_was_lost() {
    let sandbox = Sandbox::with_workflow(THREE_STEPS);
    let running = sandbox.spawn("run flow.yaml --name it");
    sandbox.await_executions("second", 1);
    running.signal(Signal::KILL);
    running.finish();
    sandbox.remit("watch it --local").exits(2).says("remit resume it");
    sandbox.remit("explain it --local").exits(0).says("No process").says("remit resume it");

    sandbox.release("second");
    let status = sandbox.remit("resume it -o json").exits(0).status();
    assert_eq!(executions(&sandbox), [1, 2, 1]);
    assert_eq!(status.node("second").attempts, 2);

    sandbox.remit("resume it").exits(0);
    assert_eq!(executions(&sandbox), [1, 2, 1], "a finished run starts nothing");
}

#[test]
fn no_attempt_runs_twice_wherever_the_kill_lands() {
    const STEPS: usize = 24;
    let sandbox = Sandbox::with_workflow(&format!(
        r#"
        nodes:
          - {{name: each, loop: {{count: {STEPS}, parallel: 2}}}}
          - name: step
            inside: each
            recovery: [{{classes: [Environment], retry: {{max: 9, backoff: 0s}}}}]
            task: {{command: [sh, -c, 'tally "$REMIT_IDEMPOTENCY_KEY/$REMIT_ATTEMPT"; tally step']}}"#
    ));
    let mut running = sandbox.spawn("run flow.yaml --name it");
    for progress in [1, 8, 16] {
        sandbox.await_executions("step", progress);
        drop(running);
        running = sandbox.spawn("resume it");
    }
    running.finish().exits(0);

    let tally = sandbox.read("tally");
    let mut attempts: Vec<_> = tally.lines().filter_map(|line| line.rsplit_once('/')).collect();
    attempts.sort_unstable();
    assert!(attempts.windows(2).all(|pair| pair[0] != pair[1]), "{attempts:?}");
    attempts.dedup_by_key(|(instance, _)| *instance);
    assert_eq!(attempts.len(), STEPS);
}

#[test]
fn only_one_process_drives_a_run() {
    let sandbox = Sandbox::with_workflow(THREE_STEPS);
    let running = sandbox.spawn("run flow.yaml --name it");
    sandbox.await_executions("second", 1);
    sandbox.remit("resume it").exits(2).says("another process is driving it");
    sandbox.remit("run flow.yaml --name it").exits(2).says("there is already a run named it");
    let watching = sandbox.spawn("watch it --local");
    until("the watch has begun", || watching.has_printed("first Succeeded"));
    sandbox.release("second");
    running.finish().exits(0);
    watching.finish().exits(0).says("third Succeeded");
    assert_eq!(executions(&sandbox), [1, 1, 1]);
}

#[test]
fn an_interrupt_cancels_the_run_and_ends_its_processes() {
    let sandbox = Sandbox::with_workflow(THREE_STEPS);
    let running = sandbox.spawn("run flow.yaml -o json");
    sandbox.await_executions("second", 1);
    running.signal(Signal::INT);
    assert_eq!(running.finish().exits(1).status().0.phase, Phase::Cancelled);
    sandbox.await_end_of("second");
    assert_eq!(executions(&sandbox), [1, 1, 0]);
    assert_eq!(fs::read_dir(sandbox.path("tmp")).unwrap().count(), 0, "the attempts' folders are removed");
}

#[test]
fn cancel_reaches_the_grandchildren_of_a_subworkflow() {
    let sandbox = Sandbox::with_workflow("nodes: [{name: call, subworkflow: {workflow: inner}}]");
    let inner = "nodes: [{name: work, task: {command: [sh, -c, 'hold work & wait']}}]";
    sandbox.write("inner.yaml", resource("Workflow", "inner", inner));
    let running = sandbox.spawn("run flow.yaml inner.yaml --name it");
    sandbox.await_executions("work", 1);
    sandbox.remit("cancel it --local").exits(0);
    running.finish().exits(1);
    sandbox.await_end_of("work");
    assert_eq!(sandbox.status("it").phases(["call", "call.work"]), [Phase::Cancelled; 2]);
}

#[test]
fn cancel_ends_a_backoff_and_a_delay() {
    let sandbox = Sandbox::with_workflow(
        "
        nodes:
          - name: flaky
            recovery: [{retry: {max: 3, backoff: 1h, maxBackoff: 1h}}]
            task: {command: [sh, -c, 'tally flaky; exit 1']}
          - {name: pause, independent: true, delay: {duration: 1h}}",
    );
    let running = sandbox.spawn("run flow.yaml --name it");
    sandbox.await_executions("flaky", 1);
    let wait = || sandbox.status("it").node("flaky").waiting.as_ref().map(|waiting| waiting.reason);
    until("it backs off", || wait() == Some(WaitReason::Backoff));
    sandbox.remit("explain it flaky --local").exits(0).says("Deadline").says("exited with code 1");
    sandbox.remit("cancel it --local").exits(0);
    running.finish().exits(1);
    assert_eq!(sandbox.status("it").phases(["flaky", "pause"]), [Phase::Cancelled; 2]);
    assert_eq!(sandbox.executions("flaky"), 1);
}

#[test]
fn cancel_ends_each_wait_for_a_person_and_a_late_decision_is_refused() {
    let waits = [
        ("approval: {}", "approve"),
        ("task: {command: ['false']}", "retry"),
        ("wait: {signal: {}}", "signal --value 1"),
    ];
    for (kind, action) in waits {
        let sandbox = Sandbox::with_workflow(&format!(
            "nodes: [{{name: stuck, {kind}}}, {{name: after, task: {{command: [tally, after]}}}}]"
        ));
        sandbox.remit("run flow.yaml --name it").exits(3);
        sandbox.remit("cancel it --local").exits(0);
        sandbox.remit(&format!("decide it stuck --local --action {action}")).exits(2).says("already ended: Cancelled");
        assert_eq!(sandbox.remit("resume it -o json").exits(1).status().0.phase, Phase::Cancelled);
        assert_eq!(sandbox.executions("after"), 0);
    }
}

#[test]
fn cancel_ends_a_run_whose_process_was_killed() {
    let sandbox = Sandbox::with_workflow(THREE_STEPS);
    let running = sandbox.spawn("run flow.yaml --name it");
    sandbox.await_executions("second", 1);
    drop(running);
    sandbox.remit("cancel it --local").exits(0);
    assert_eq!(sandbox.status("it").0.phase, Phase::Cancelled);
    assert_eq!(executions(&sandbox), [1, 1, 0]);
}

#[test]
fn suspend_lets_the_running_attempt_finish_and_starts_no_other() {
    let sandbox = Sandbox::with_workflow(THREE_STEPS);
    let running = sandbox.spawn("run flow.yaml --name it");
    sandbox.await_executions("second", 1);
    sandbox.remit("suspend it --local").exits(0);
    sandbox.release("second");
    running.finish().exits(3).says("remit resume it");
    assert_eq!(executions(&sandbox), [1, 1, 0]);
    sandbox.remit("resume it").exits(0);
    assert_eq!(executions(&sandbox), [1, 1, 1]);
}

#[test]
fn a_run_that_is_created_suspended_starts_nothing_and_can_be_cancelled() {
    let sandbox = Sandbox::with_workflow(THREE_STEPS);
    sandbox.write("run.yaml", resource("WorkflowRun", "it", "{workflowRef: {name: flow}, suspend: true}"));
    sandbox.remit("run flow.yaml run.yaml").exits(3);
    sandbox.remit("cancel it --local").exits(0);
    assert_eq!(sandbox.status("it").0.phase, Phase::Cancelled);
    assert_eq!(executions(&sandbox), [0, 0, 0]);
}

#[test]
fn a_lost_journal_is_an_error() {
    let sandbox = Sandbox::with_workflow("nodes: [{name: gate, approval: {}}]");
    sandbox.remit("run flow.yaml --name it").exits(3);
    fs::remove_dir_all(sandbox.path("state/store")).unwrap();
    for command in ["resume it", "approve it --local", "cancel it --local"] {
        sandbox.remit(command).exits(2).says("cannot read the journal of it");
    }
}

#[test]
fn a_timeout_ends_the_worker() {
    let sandbox =
        Sandbox::with_workflow("nodes: [{name: slow, timeout: 1s, onFailure: Fail, task: {command: [hold, slow]}}]");
    let status = sandbox.remit("run flow.yaml -o json").exits(1).status();
    assert_eq!(status.node("slow").failure.as_ref().unwrap().class, FailureClass::Timeout);
}

#[test]
fn a_run_ends_on_what_it_pinned_and_a_new_run_sees_the_edit() {
    let sandbox = Sandbox::new();
    let define = |version: &str| {
        let say = format!(r#"command: [sh, -c, 'printf {version} > "$REMIT_OUTPUT/said"']"#);
        let outputs = "outputs: [{name: said, kind: text}]";
        let flow = format!(
            "
            nodes:
              - {{name: gate, approval: {{}}}}
              - {{name: role, agent: {{role: speaker}}}}
              - {{name: call, subworkflow: {{workflow: inner}}}}
            outputs: {{flow: '\"{version}\"', role: nodes.role.outputs.said, inner: nodes.call.outputs.said}}"
        );
        let inner = format!(
            "{{nodes: [{{name: say, task: {{{say}, {outputs}}}}}], outputs: {{said: nodes.say.outputs.said}}}}"
        );
        let role = format!("{{mission: Speak., {outputs}, worker: {{type: command, {say}}}}}");
        sandbox.write("defs/flow.yaml", resource("Workflow", "flow", &flow));
        sandbox.write("defs/inner.yaml", resource("Workflow", "inner", &inner));
        sandbox.write("defs/role.yaml", resource("AgentRole", "speaker", &role));
    };
    define("old");
    sandbox.remit("run defs --name old").exits(3);
    define("new");
    sandbox.remit("run defs --name new").exits(3);
    fs::remove_dir_all(sandbox.path("defs")).unwrap();

    for name in ["old", "new"] {
        sandbox.remit(&format!("approve {name} --local")).exits(0);
        let outputs = sandbox.remit(&format!("resume {name} -o json")).exits(0).status().outputs();
        assert_eq!(outputs, json!({"flow": name, "role": name, "inner": name}));
    }
}

#[test]
fn a_pause_longer_than_a_lease_repeats_nothing() {
    let sandbox = Sandbox::with_workflow("nodes: [{name: work, task: {command: [hold, work]}}]");
    let running = sandbox.spawn("run flow.yaml");
    sandbox.await_executions("work", 1);
    running.signal(Signal::STOP);
    sandbox.release("work");
    std::thread::sleep(Duration::from(LEASE) + Duration::from_secs(1));
    running.signal(Signal::CONT);
    running.finish().exits(0).omits("heartbeat");
    assert_eq!(sandbox.executions("work"), 1);
}
