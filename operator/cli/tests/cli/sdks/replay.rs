//! One activation at a time, given a history that a run could not be made to have at will.

use remit_tests::sdks::Language;
use serde_json::{Value, json};

use crate::sandbox::{Outcome, Running, Sandbox};

in_each_language!(
    results_are_handed_over_in_the_order_in_which_they_came,
    no_catch_or_finally_sees_a_wait,
    a_branch_may_fail_before_it_is_awaited,
    a_call_that_differs_or_is_missing_is_a_divergence,
    mistakes_are_named,
    a_file_is_read_by_its_path_and_handed_on_by_its_reference,
    listen_ends_as_the_daemon_does,
    a_memo_of_the_first_release_is_read_whichever_sdk_wrote_it,
);

fn work(input: Value) -> Value {
    Value::from_iter([("kind", "agent".into()), ("node", "work".into()), ("input", input)])
}

/// The call has ended at ten o'clock and as many hours as its number.
fn result(call: u8, outputs: Value) -> Value {
    Value::from_iter([
        ("call", call.into()),
        ("at", format!("2030-01-01T1{call}:00:00.123456789Z").into()),
        ("outputs", outputs),
    ])
}

fn activate(sandbox: &Sandbox, language: Language, program: &str, fields: &Value) -> Outcome {
    let mut request = json!({
        "protocol": 1, "program": program, "version": "1", "input": {}, "startedAt": "2030-01-01T09:00:00Z",
        "calls": [], "results": [], "files": {}, "memo": null,
    });
    request.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    sandbox.write("request", request.to_string());
    sandbox.write("out/step", "");
    let [runtime, script] = language.command();
    let mut command = sandbox.program(runtime);
    Running::spawn(command.arg(script).env("REMIT_INPUT", "request").env("REMIT_OUTPUT", "out")).finish()
}

#[track_caller]
fn step(sandbox: &Sandbox, language: Language, program: &str, fields: &Value) -> Value {
    activate(sandbox, language, program, fields).exits(0);
    serde_json::from_str(&sandbox.read("out/step")).unwrap()
}

fn results_are_handed_over_in_the_order_in_which_they_came(language: Language) {
    let sandbox = Sandbox::new();
    let named = |names: [&str; 2]| names.map(|name| work(json!({"name": name})));
    let sleep = json!({"kind": "sleep", "input": {"duration": "90000ms"}});
    for (order, next, winner) in [([0, 1], ["a at 10", "b at 11"], "work"), ([1, 0], ["b at 11", "a at 10"], "sleep")] {
        let results = order.map(|call| result(call, json!({})));
        let chains = json!({"calls": named(["a", "b"]), "results": results});
        assert_eq!(step(&sandbox, language, "chains", &chains), json!({"calls": named(next)}));
        let race = json!({"calls": [work(json!({})), sleep], "results": results});
        assert_eq!(step(&sandbox, language, "race", &race), json!({"result": {"outputs": {"winner": winner}}}));
    }
}

fn no_catch_or_finally_sees_a_wait(language: Language) {
    let (sandbox, calls) = (Sandbox::new(), [work(json!({"flag": true}))]);
    let blocks = || ["catch", "finally"].map(|name| sandbox.executions(name));
    assert_eq!(step(&sandbox, language, "guarded", &json!({})), json!({"calls": calls}));
    assert_eq!(blocks(), [0, 0]);

    let mut failed = result(0, json!({}));
    failed["failure"] = json!({"class": "Tests", "message": "red"});
    let ending = step(&sandbox, language, "guarded", &json!({"calls": calls, "results": [failed]}));
    assert_eq!(ending, json!({"failure": {"class": "Tests", "message": "red", "call": 0}}));
    assert_eq!(blocks(), [1, 1]);
}

fn a_branch_may_fail_before_it_is_awaited(language: Language) {
    let calls = [work(json!({})), json!({"kind": "approval", "node": "review", "input": {}})];
    let mut results = [0, 1].map(|call| result(call, json!({})));
    results[0]["failure"] = json!({"class": "Tests", "message": "red"});
    results[1]["decision"] = json!({"action": "Approve", "by": "ana"});
    let ending = step(&Sandbox::new(), language, "late", &json!({"calls": calls, "results": results}));
    assert_eq!(ending, json!({"failure": {"class": "Tests", "message": "red", "call": 0}}));
}

#[test]
fn a_set_of_pythons_tasks_has_an_order_that_their_addresses_do_not_decide() {
    let ending = step(&Sandbox::new(), Language::Python, "crowd", &json!({}));
    assert_eq!(ending["result"]["outputs"]["order"], json!([0, 1, 2, 3, 4, 5, 6, 7]));
}

fn a_call_that_differs_or_is_missing_is_a_divergence(language: Language) {
    let (sandbox, made) = (Sandbox::new(), work(json!({"flag": true})));
    let replay = |calls: &[Value]| step(&sandbox, language, "guarded", &json!({"calls": calls}));
    assert_eq!(replay(&[work(json!({"flag": 1}))]), json!({"diverged": {"call": 0, "made": made}}));
    assert_eq!(replay(&[made.clone(), made]), json!({"diverged": {"call": 1}}));
    assert_eq!(sandbox.executions("catch"), 0);
}

fn mistakes_are_named(language: Language) {
    let sandbox = Sandbox::new();
    let misfit = json!({"calls": [work(json!({"flag": true}))], "results": [result(0, json!({"name": 7}))]});
    for (program, fields, class, start) in [
        ("typed", json!({"input": {"count": "many"}}), "Contract", "the program's input: count: "),
        ("typed", json!({"input": {"count": -1}}), "Scope", "too few"),
        ("guarded", misfit, "Contract", "the result of call 0 (work): name: "),
        ("impatient", json!({}), "Logic", "the program waits for something that is not a call"),
    ] {
        let failure = step(&sandbox, language, program, &fields)["failure"].take();
        assert!(failure["class"] == class && failure["message"].as_str().unwrap().starts_with(start), "{failure}");
    }
    let lossy = step(&sandbox, language, "lossy", &json!({}));
    assert!(lossy["failure"]["message"].as_str().unwrap().contains("JSON cannot hold"), "{lossy}");
    activate(&sandbox, language, "typed", &json!({"protocol": 2})).exits(1).says("has protocol 2");
}

fn a_file_is_read_by_its_path_and_handed_on_by_its_reference(language: Language) {
    let sandbox = Sandbox::new();
    sandbox.write("rows", "one");
    let rows = json!({"name": "rows", "kind": "file", "digest": "sha256:1", "size": 3});
    let results = [result(0, json!({"rows": rows}))];
    let history = json!({"calls": [work(json!({}))], "results": results, "files": {"sha256:1": "rows"}});
    let next = work(json!({"rows": rows, "text": "one"}));
    assert_eq!(step(&sandbox, language, "reader", &history), json!({"calls": [next]}));
}

fn listen_ends_as_the_daemon_does(language: Language) {
    let (sandbox, [runtime, script]) = (Sandbox::new(), language.command());
    let listen = || Running::spawn(sandbox.program(&runtime).arg(&script).env("PATH", sandbox.path("bin"))).finish();
    listen().exits(1).says("listen cannot start `remit`, which must be on PATH");
    std::os::unix::fs::symlink(env!("CARGO_BIN_EXE_remit"), sandbox.path("bin/remit")).unwrap();
    let alone = sandbox.remit("runner run");
    listen().exits(alone.0.status.code().unwrap()).says(&alone.says("pair").text());
}

/// Each was written as `clerk` first waited: it had read three rows, and had failed to read a second file.
fn a_memo_of_the_first_release_is_read_whichever_sdk_wrote_it(language: Language) {
    let sandbox = Sandbox::new();
    // Work that ran again would find no rows, and would find this.
    sandbox.write("rows.late", "too late");
    let review = json!({"kind": "approval", "node": "review", "input": {"count": 3}});
    let mut approved = result(0, json!({}));
    approved["decision"] = json!({"action": "Approve", "by": "reviewer", "comment": ""});
    for memo in [include_str!("fixtures/v1/typescript-memo.json"), include_str!("fixtures/v1/python-memo.json")] {
        sandbox.write("memo", memo);
        let fields = json!({"input": {"file": "rows"}, "calls": [review], "results": [approved], "memo": "memo"});
        let outputs = json!({"last": "crème 🍮", "missing": null});
        assert_eq!(step(&sandbox, language, "clerk", &fields), json!({"result": {"outputs": outputs}}));
    }
}
