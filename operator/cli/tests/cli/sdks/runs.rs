//! Programs under `remit run`.

use axum::http::StatusCode;
use remit_api::FailureClass;
use remit_tests::sdks::Language;
use serde_json::json;

use super::service::Service;
use crate::sandbox::{Sandbox, resource};

in_each_language!(
    a_program_killed_after_each_call_ends_right_and_runs_each_agent_once,
    a_replay_that_takes_another_path_fails_and_names_the_call,
    a_new_version_leaves_a_live_run_alone,
    local_work_is_done_once,
);

/// It counts each time that it runs, under the `name` that it is given, and hands that back.
const WORKER: &str = r#"
mission: Say the name.
outputs: [{name: name, kind: text}]
worker:
  type: command
  command:
    - sh
    - -ec
    - name=$(tr -d '\n' <"$REMIT_INPUT" | cut -d'"' -f4); tally "$name"; printf %s "$name" >"$REMIT_OUTPUT/name"
"#;

/// Writes `flow.yaml`, whose node `main` is one of `tests/programs` and may call `work`, `review` and `more`.
fn write_flow(sandbox: &Sandbox, language: Language, [name, version]: [&str; 2], more: &[String]) {
    let program = json!({"name": name, "version": version, "command": language.command()});
    let with = json!({"file": "input.?file.orValue('')"});
    let recovery = "[{classes: [Environment], retry: {max: 2, backoff: 1ms}}]";
    let nodes = [
        format!("{{name: main, program: {program}, with: {with}, recovery: {recovery}}}"),
        "{name: work, inside: main, agent: {role: worker}}".to_owned(),
        "{name: review, inside: main, approval: {}}".to_owned(),
    ];
    let nodes = [&nodes, more].concat().join(", ");
    let spec = format!("nodes: [{nodes}]\noutputs: {{all: nodes.main.outputs}}\nverdict: nodes.main.verdict");
    sandbox.write("flow.yaml", resource("Workflow", "flow", &spec) + &resource("AgentRole", "worker", WORKER));
}

fn a_program_killed_after_each_call_ends_right_and_runs_each_agent_once(language: Language) {
    let service = Service::answering(|at, _| if at == 0 { StatusCode::SERVICE_UNAVAILABLE } else { StatusCode::OK });
    let http = format!("allowedHosts: ['{0}'], http: {{url: 'http://{0}/'}}", service.address);
    let retry = "recovery: [{retry: {max: 1, backoff: 1ms}}]";
    let more = [
        "{name: broken, inside: main, task: {command: [sh, -c, 'tally broken; exit 1']}}".to_owned(),
        format!("{{name: pay, inside: main, effect: {{requires: [review], {http}}}, {retry}}}"),
        format!("{{name: notify, inside: main, effect: {{{http}}}}}"),
    ];
    let sandbox = Sandbox::new();
    write_flow(&sandbox, language, ["journey", "1"], &more);

    sandbox.remit("run flow.yaml --name it").exits(3).says("main[4].review");
    assert_eq!((sandbox.executions("killed"), service.requests().len()), (4, 0));
    sandbox.remit("approve it --local --by ana").exits(0);
    let status = sandbox.remit("resume it -o json").exits(0).status();

    assert_eq!(status.outputs()["all"], json!({"names": ["left", "right"], "caught": "Logic", "by": "ana"}));
    assert_eq!(status.0.verdict.as_deref(), Some("DONE"));
    assert_eq!(["killed", "left", "right", "broken"].map(|name| sandbox.executions(name)), [7, 1, 1, 1]);
    let [refused, paid, notified] = &service.requests()[..] else { panic!("{:?}", service.requests()) };
    assert_eq!(refused, paid);
    assert_ne!(paid.0, notified.0);
    assert_eq!((&paid.1["amount"], &paid.1["note"]), (&json!(0.1 + 0.2), &json!("é😀\n${x}")));
}

fn a_replay_that_takes_another_path_fails_and_names_the_call(language: Language) {
    let sandbox = Sandbox::new();
    write_flow(&sandbox, language, ["fickle", "1"], &[]);
    sandbox.write("mood", "calm");
    sandbox.remit("run flow.yaml --name it").exits(3);
    sandbox.write("mood", "wild");
    sandbox.remit("approve it --local").exits(0);

    // The program catches every error, and still cannot go on.
    let failure = sandbox.remit("resume it -o json").exits(3).status().node("main").failure.clone().unwrap();
    assert_eq!(failure.class, FailureClass::Logic);
    assert!(failure.message.contains(r#"at call 0, main[0].work: its input now differs in "name""#), "{failure:?}");
    assert_eq!(["calm", "wild"].map(|name| sandbox.executions(name)), [1, 0]);
}

fn a_new_version_leaves_a_live_run_alone(language: Language) {
    let sandbox = Sandbox::new();
    for (run, version) in [("old", "1"), ("new", "2")] {
        write_flow(&sandbox, language, ["greeter", version], &[]);
        sandbox.remit(&format!("run flow.yaml --name {run}")).exits(3);
        sandbox.remit(&format!("approve {run} --local")).exits(0);
    }
    let finish = |run: &str| sandbox.remit(&format!("resume {run} -o json")).exits(0).status().outputs();

    // Rather than go on in other code, the run waits for its own to come back.
    sandbox.write("retired", "greeter@1");
    assert_eq!(finish("new")["all"], json!({"name": "v2", "version": "2"}));
    sandbox.remit("resume old").exits(3).says("the run began with greeter@1");
    sandbox.write("retired", "");
    sandbox.remit("decide old main --local --action retry").exits(0);
    assert_eq!(finish("old")["all"], json!({"name": "v1", "version": "1"}));
    assert_eq!(["v1", "v2"].map(|name| sandbox.executions(name)), [1, 1]);
}

fn local_work_is_done_once(language: Language) {
    let sandbox = Sandbox::new();
    write_flow(&sandbox, language, ["clerk", "1"], &[]);
    sandbox.write("rows", "first\nsecond\n");
    let input = json!({"file": sandbox.path("rows")}).to_string();
    sandbox.remit_with("run flow.yaml --name it --input", &[&input]).exits(3);

    // Both the value and the error are remembered.
    sandbox.write("rows", "changed\n");
    sandbox.write("rows.late", "too late");
    sandbox.remit("approve it --local").exits(0);
    let outputs = sandbox.remit("resume it -o json").exits(0).status().outputs();
    assert_eq!(outputs["all"], json!({"last": "second", "missing": null}));
}
