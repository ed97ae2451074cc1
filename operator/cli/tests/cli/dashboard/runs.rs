use rustix::process::Signal;
use serde_json::json;

use super::{Dashboard, each};
use crate::sandbox::Sandbox;

#[test]
fn a_run_and_its_log_are_followed_live_and_resume_without_gaps() {
    let sandbox = Sandbox::with_workflow(
        "nodes: [{name: each, loop: {count: 2}},
                 {name: work, inside: each, task: {command: [sh, -c, 'echo before; hold work; echo after']}}]",
    );
    let ui = Dashboard::open(&sandbox, "flow.yaml");
    let mut list = ui.ask("/events");
    assert_eq!(list.event().0, "changed");
    ui.start("it");
    assert_eq!(list.event().0, "changed");
    sandbox.await_executions("work", 1);

    let (path, mut run) = ("/runs/it/nodes/each%5B0%5D.work/attempts/1/log", ui.ask("/runs/it/events"));
    let (event, _, snapshot) = run.event();
    assert_eq!((&*event, each(&snapshot["nodes"], "/name")), ("snapshot", "each each[0].work".to_owned()));
    let (_, id, first) = ui.ask(path).event();
    sandbox.release("work");
    let changes = std::iter::from_fn(|| Some(run.event()).filter(|(event, ..)| event == "change"));
    assert_eq!(changes.last().unwrap().2["run"]["status"]["phase"], "Succeeded");

    let mut rest = ui.call("GET", path, &format!("Last-Event-ID: {id}"), "");
    let batches = std::iter::from_fn(|| Some(rest.event()).filter(|(event, ..)| event == "batch").map(|it| it.2));
    let entries = [first].into_iter().chain(batches).flat_map(|batch| batch["entries"].as_array().unwrap().clone());
    assert_eq!(each(&entries.filter(|entry| entry["kind"] == "stdout").collect(), "/text"), "before after");
    assert!(ui.ask(&format!("{path}.txt")).text(200).contains("before\nafter\n"));
    ui.ask("/runs/it/nodes/each%5B0%5D.work/attempts/2/log").refuses(404, "no attempt 2");
    let graph = ui.get("/runs/it/graph");
    assert_eq!([each(&graph["nodes"], "/kind"), each(&graph["nodes"], "/members/0/name")], ["loop", "work"]);
}

#[test]
fn failed_runs_show_their_attempts_and_are_listed_counted_and_retried() {
    let sandbox = Sandbox::with_workflow(
        "nodes: [{name: first, task: {command: [tally, first]}},
                 {name: test, with: {a: '1'}, onFailure: Fail, recovery: [{retry: {max: 1, backoff: 1ms}}],
                  task: {command: [sh, -c, 'test -e $HOME/mended']}}]",
    );
    let ui = Dashboard::open(&sandbox, "flow.yaml");
    for name in ["a", "b"] {
        ui.start(name);
        ui.await_phase(name, "Failed");
    }
    let detail = ui.get("/runs/a/nodes/test");
    assert_eq!((each(&detail["attempts"], "/number"), &detail["input"]), ("1 2".to_owned(), &json!({"a": 1})));
    assert!(detail["attempts"].as_array().unwrap().iter().all(|it| it["failure"].is_object()), "{detail}");
    assert!(ui.get("/runs/a/nodes/first")["attempts"][0]["finishedAt"].is_string());

    sandbox.write("mended", "");
    let retry = ui.send("POST", "/runs/a/retry", &json!({"from": "test"})).json(200);
    ui.await_phase(retry["metadata"]["name"].as_str().unwrap(), "Succeeded");
    assert_eq!(sandbox.executions("first"), 2);

    let page = ui.get("/runs?phase=Failed,Cancelled&limit=1");
    assert_eq!((each(&page["items"], "/name"), &page["total"]), ("b".to_owned(), &json!(2)));
    let page = ui.get(&format!("/runs?phase=Failed&limit=1&after={}", page["next"].as_str().unwrap()));
    assert_eq!((each(&page["items"], "/name"), page.get("next")), ("a".to_owned(), None));
    assert_eq!([&ui.get("/runs?search=FLOW-")["total"], &ui.get("/runs?workflow=other")["total"]], [1, 0]);

    let statistics = &ui.get("/statistics?days=2")["workflows"][0];
    assert_eq!(statistics["verifiedCompletion"], json!({"count": 1, "of": 3}));
    assert_eq!(statistics["costUsd"], "0.00");
    assert_eq!(each(&statistics["repeatedFailures"], "/node"), "test");
}

#[test]
fn a_run_that_the_dashboard_leaves_is_resumed_or_cancelled_in_the_next() {
    let sandbox =
        Sandbox::with_workflow("nodes: [{name: gate, approval: {}}, {name: work, task: {command: [hold, work]}}]");
    let ui = Dashboard::open(&sandbox, "flow.yaml");
    ui.start("it");
    assert_eq!(ui.await_phase("it", "AwaitingApproval")["idle"], false);
    ui.send("POST", "/runs/it/retry", &json!({})).refuses(409, "has not ended");
    ui.process.signal(Signal::INT);
    ui.process.finish().exits(0);

    sandbox.remit("approve it --local").exits(0);
    let ui = Dashboard::open(&sandbox, "");
    assert_eq!(ui.get("/runs/it")["idle"], true);
    ui.send("POST", "/runs/it/resume", &json!({})).text(204);
    sandbox.await_executions("work", 1);
    ui.send("POST", "/runs/it/cancel", &json!({})).text(204);
    ui.await_phase("it", "Cancelled");
    sandbox.await_end_of("work");
    ui.send("POST", "/runs/it/cancel", &json!({})).refuses(409, "already ended");
}
