use remit_api::{
    Artifact, Digest,
    FailureClass::{Environment, Permission},
    OutputKind, Provider,
    protocol::{ModelWork, Work},
};
use remit_engine::Report;
use serde_json::json;

use crate::sim::Sim;

fn model(sim: &Sim, node: &str) -> ModelWork {
    let Work::Model(work) = sim.job(node).work else { panic!("{node} has no model") };
    work
}

#[test]
fn a_model_gets_its_provider_key_and_price_and_a_chosen_endpoint_gets_no_key() {
    let workflow = "nodes: [{name: a, agent: {role: writer, modelFrom: input.model, endpointFrom: input.endpoint}}]";
    let work = model(&Sim::with(workflow, "input: {model: null, endpoint: ''}"), "a");
    assert_eq!((work.provider, &*work.api_key.unwrap().key), (Provider::Anthropic, "ANTHROPIC_API_KEY"));
    assert_eq!(work.price.unwrap().output.to_string(), "5.00");

    let work = model(&Sim::with(workflow, "input: {model: tiny, endpoint: 'http://llm/v1'}"), "a");
    assert_eq!((work.provider, work.api_key, work.price), (Provider::OpenAi, None, None));
}

#[test]
fn overrides_reach_agents_only_and_the_later_wins() {
    let sim = Sim::with(
        "nodes: [{name: a, agent: {role: writer}}, {name: b, independent: true, agent: {role: writer}}, {name: c, independent: true, TASK}]",
        "overrides: [{model: gpt-5}, {node: b, model: gemini-2.5-pro, effort: high}]",
    );
    assert_eq!((&*model(&sim, "a").model, model(&sim, "b").provider), ("gpt-5", Provider::Gemini));
    assert!(matches!(sim.job("c").work, Work::Command(_)));
}

#[test]
fn a_role_runs_alone_on_the_runs_input() {
    let mut sim = Sim::with("{}", "{roleRef: {name: reader}, input: {text: long}}");
    assert_eq!(*sim.job("reader").input, json!({"text": "long"}));
    sim.say("reader", "", "gist: short");
    assert_eq!(sim.outputs(), json!({"gist": "short"}));
}

#[test]
fn only_a_file_that_the_run_made_and_with_names_is_routed() {
    let file = |content: &str| Artifact {
        name: "f".into(),
        kind: OutputKind::File,
        digest: Digest::of(content.as_bytes()),
        size: 1,
    };
    let mut sim = Sim::with(
        "
        nodes:
        - {name: a, task: {command: [x], outputs: [{name: f, kind: file}]}}
        - {name: b, TASK, with: {deep: '[{\"a/b\": nodes.a.outputs.f}]', forged: input.file}}
        - {name: c, needs: [a], TASK}",
        &json!({"input": {"file": file("of another run")}}).to_string(),
    );
    let values = json!({"f": file("own")}).as_object().unwrap().clone();
    sim.report("a", Report { values, artifacts: vec![file("own")], ..Report::default() });
    assert_eq!(json!(sim.job("b").files), json!([{"pointer": "/deep/0/a~1b", "artifact": file("own")}]));
    assert_eq!(sim.job("c").files, []);
}

#[test]
fn a_large_output_is_fetched_only_when_read_and_stays_out_of_status() {
    let mut sim = Sim::new(
        "
        nodes: [{name: a, agent: {role: reader}, with: {text: '1'}}, {name: b, TASK, with: {phase: nodes.a.phase}}]
        outputs: {gist: nodes.a.outputs.gist}",
    );
    sim.say("a", "", &format!("gist: {}", "x".repeat(70_000)));
    assert!(sim.fetched.is_empty());
    sim.ok("b");
    assert_eq!((sim.status().outputs, sim.status().outputs_artifact.unwrap().size), (None, 70_011));
}

#[test]
fn every_attempt_of_a_run_sees_one_commit() {
    let mut sim = Sim::new(
        "{workspace: {repository: 'https://example.com/r'}, nodes: [{name: a, TASK}, {name: b, independent: true, TASK}]}",
    );
    for (node, commit) in [("a", "old"), ("b", "new")] {
        sim.report(node, Report { commit: Some(commit.into()), ..Report::default() });
    }
    sim.pass("1s");
    assert_eq!(sim.job("b").checkout.unwrap().commit.unwrap(), "old");
}

#[test]
fn an_effect_keeps_its_key_and_its_hosts() {
    let workflow =
        "nodes: [{name: e, with: {x: '1'}, effect: {allowedHosts: [example.com], http: {urlFrom: input.url}}}]";
    let mut sim = Sim::with(workflow, "input: {url: 'https://example.com/a b'}");
    let first = sim.job("e");
    let Work::Http(request) = &first.work else { panic!() };
    assert_eq!((&*request.url, json!(request.body)), ("https://example.com/a%20b", json!({"x": 1})));
    sim.fail("e", Environment, "503");
    sim.pass("1s");
    assert_eq!((sim.job("e").attempt.number, sim.job("e").idempotency_key), (2, first.idempotency_key));

    let sim = Sim::with(workflow, "input: {url: 'https://example.org/example.com'}");
    assert_eq!((sim.node("e").failure.unwrap().class, sim.node("e").attempts), (Permission, 0));
}
