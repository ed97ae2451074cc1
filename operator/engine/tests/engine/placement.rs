use std::collections::BTreeMap;

use remit_api::{Artifact, Digest, Machine, OutputKind, RunnerBindingSpec, protocol::Assignment};
use remit_engine::{
    Action, Event, Report,
    placement::{Candidate, explain, in_fair_order, narrow},
};
use serde_json::{Value, json};

use crate::sim::{Sim, yaml};

const CODEX: &str = "prompt: {instructions: Work., worker: {type: codex, model: m";

fn job(node: &str) -> Assignment {
    let node = node.replace("CODEX", CODEX);
    Sim::new(&format!("{{workspace: {{repository: app}}, placement: {{runner: {{}}}}, nodes: [{{name: a, {node}}}]}}"))
        .job("a")
}

/// A machine whose owner allows the task `work`, Codex and the folder `app`, with `fields` and `grants` over that.
fn machine(fields: &str, grants: &str) -> Machine {
    let mut machine: Value = yaml(
        "{version: '1', platform: p, capacity: 1, isolation: Landlock, agents: [{type: codex, version: '1'}],
          grants: {workflows: [main], workers: [command, codex], commands: [[work]], folders: [app]}}",
    );
    machine.as_object_mut().unwrap().extend(yaml::<BTreeMap<String, Value>>(&format!("{{{fields}}}")));
    machine["grants"].as_object_mut().unwrap().extend(yaml::<BTreeMap<String, Value>>(&format!("{{{grants}}}")));
    serde_json::from_value(machine).unwrap()
}

#[track_caller]
fn check(spec: &str, machine: Option<&Machine>, node: &str, expected: &str) {
    let (labels, spec): (_, RunnerBindingSpec) = (yaml("gpu: 'yes'"), yaml(&format!("{{{spec}}}")));
    let found =
        Candidate { name: "desk", labels: &labels, spec: &spec, machine }.fits(&job(node)).err().unwrap_or_default();
    assert!(found.contains(expected) && found.is_empty() == expected.is_empty(), "{node}\n  gave: {found}");
}

#[test]
fn a_machine_fits_by_selector_spec_worker_and_capability() {
    for (spec, fields, node, expected) in [
        ("", "", "TASK, placement: {runner: {name: desk, matchLabels: {gpu: 'yes'}}}", ""),
        ("", "", "TASK, placement: {}", "not placed on a Runner"),
        ("", "", "TASK, placement: {runner: {name: lap}}", "it is not lap"),
        ("", "", "TASK, placement: {runner: {matchLabels: {gpu: 'no'}}}", "lacks the label gpu=no"),
        ("workflows: [other]", "", "TASK", "does not serve Workflow main"),
        ("workers: [codex]", "", "TASK", "spec.workers has no command"),
        ("drain: true", "", "TASK", "draining"),
        ("", "draining: true", "TASK", "draining"),
        ("", "agents: []", "CODEX}}", "it has no codex"),
        ("", "", "agent: {role: operator}", "cluster permissions"),
    ] {
        check(spec, Some(&machine(fields, "")), node, expected);
    }
    check("", None, "TASK", "no machine has connected");
    let grants = "roles: ['*'], hosts: [index.example, papers.example], secrets: [index/token]";
    check("", Some(&machine("", grants)), "agent: {role: scholar}", "");
    let mut needy = job("TASK");
    needy.policy.capabilities = yaml("[{name: Browser, permitted: true}]");
    let (labels, spec, machine) = (&BTreeMap::new(), &RunnerBindingSpec::default(), Some(&machine("", "")));
    assert_eq!(
        Candidate { name: "desk", labels, spec, machine }.fits(&needy).unwrap_err(),
        "it lacks the capability Browser"
    );
}

#[test]
fn a_program_goes_to_a_machine_that_serves_its_version_or_allows_its_command() {
    for (fields, grants, program, expected) in [
        ("", "programs: [a@1]", "version: '1'", ""),
        ("", "programs: [a@2]", "version: '1'", "does not serve the program a@1"),
        ("", "programs: [a@1]", "version: '1', command: [other]", ""),
        ("", "programs: [a@2]", "version: '1', command: [other]", "in `commands`"),
        ("", "", "version: '1', command: [work]", ""),
        ("", "programs: [a@1]", "version: '1', env: [{name: NODE_OPTIONS, value: x}]", "in `env`"),
        ("isolation: null", "programs: [a@1]", "version: '1'", "`unconfined`"),
    ] {
        check("", Some(&machine(fields, grants)), &format!("program: {{{program}}}"), expected);
    }
    check("pool: {maxPods: 1}", None, "program: {version: '1'}", "only a machine can serve a program");
}

#[test]
fn the_owners_policy_bounds_all_that_an_attempt_names() {
    let leak =
        "task: {command: [work], env: [{name: K, valueFrom: {secretKeyRef: {name: keys, key: K, optional: true}}}]}";
    let egress = |hosts| format!("task: {{command: [work], permissions: {{egress: {{allow: [{hosts}]}}}}}}");
    for (grants, node, expected) in [
        ("workflows: []", "TASK", "has no main in `workflows`"),
        ("", "agent: {role: coder}", "has no coder in `roles`"),
        ("workers: [codex]", "TASK", "has no command in `workers`"),
        ("", "task: {command: [work, --all]}", "in `commands`"),
        ("commands: [[work, '*']]", "task: {command: [work, --all]}", ""),
        ("", "CODEX, command: [sh]}}", "in `commands`"),
        ("", "task: {command: [work], env: [{name: LD_PRELOAD}]}", "has no LD_PRELOAD in `env`"),
        ("folders: []", "TASK", "has no app in `folders`"),
        ("", "TASK, placement: {runner: {folders: [data]}}", "has no data in `folders`"),
        ("", "CODEX, login: true}}", "`login`"),
        ("", "CODEX}, permissions: {unconfined: true, egress: {allow: ['*']}}}", "`unconfined`"),
        ("", "effect: {push: {branch: b}}", "`effects`"),
        ("effects: true", "effect: {POST}", "has no example.com in `hosts`"),
        ("", "CODEX, apiKeyRef: {name: keys, key: K}}}", "has no keys/K in `keys`"),
        ("keys: [keys/K]", "CODEX, apiKeyRef: {name: keys, key: K}}}", ""),
        ("keys: [keys/K]", "CODEX, apiKeyRef: {name: keys, key: K}, endpoint: 'https://a.example'}}", "in `hosts`"),
        ("env: [K], keys: [keys/K]", leak, "has no keys/K in `secrets`"),
        ("env: [K], secrets: [keys/K]", leak, ""),
        ("hosts: ['*.a.example']", &egress("'*.y.a.example:443', '*'"), ""),
        ("hosts: ['a.example:443']", &egress("a.example"), "has no a.example in `hosts`"),
        ("hosts: ['*']", &egress("'localhost:5432'"), "in `hosts`"),
        ("hosts: ['*']", &egress("nas.lan"), "has no nas.lan in `hosts`"),
        (
            "hosts: ['*'], keys: [keys/K]",
            "CODEX, apiKeyRef: {name: keys, key: K}, endpoint: 'https://a.example'}}",
            "in `hosts`",
        ),
        ("hosts: [a.example]", "CODEX, endpoint: 'https://a.example'}}", ""),
        ("hosts: ['*']", &egress("'10.0.0.1'"), "in `hosts`"),
        ("hosts: ['localhost:5432']", &egress("'localhost:5432'"), ""),
    ] {
        check("", Some(&machine("", grants)), node, expected);
    }
    check("", Some(&machine("isolation: null", "")), "TASK", "`unconfined`");
}

#[test]
fn on_a_machine_even_a_plain_task_is_confined_to_the_owners_hosts() {
    let mut task = job("TASK");
    narrow(&machine("", "hosts: [a.example]"), &mut task);
    assert_eq!(json!(task.policy), yaml::<Value>("{tools: [], egress: {allow: [a.example]}, confined: true}"));

    let mut model =
        job("prompt: {instructions: Work., worker: {type: model, model: m}, permissions: {egress: {allow: ['*']}}}");
    narrow(&machine("isolation: null", "hosts: [a.example]"), &mut model);
    assert_eq!(json!(model.policy), yaml::<Value>("{tools: [], egress: {allow: [a.example]}}"));
}

#[test]
fn a_pool_fits_only_with_the_attempts_very_image_and_secrets() {
    let (key, keyed) = ("secrets: [{name: keys, key: K}]", "CODEX, apiKeyRef: {name: keys, key: K}}}");
    for (template, node, expected) in [
        ("", "TASK", ""),
        ("image: python", "TASK", "another image"),
        ("", "task: {command: [work], image: python}", "another image"),
        ("image: python", "task: {command: [work], image: python}", ""),
        ("", "CODEX}}", "another image"),
        ("worker: codex", "TASK", "another image"),
        ("worker: codex", keyed, "lack the secret keys/K"),
        (&format!("worker: codex, {key}"), keyed, ""),
        (key, "TASK", "hold the secret keys/K"),
        ("", "task: {command: [work], outputs: [{name: o, kind: file, keep: true}]}", "need a machine"),
    ] {
        check(&format!("pool: {{maxPods: 1, template: {{{template}}}}}"), None, node, expected);
    }
}

#[test]
fn a_run_that_holds_less_comes_first_and_a_wait_names_few_runners() {
    let order =
        in_fair_order(vec!["a1", "a2", "a3", "b1", "c1", "b2"], |it| it.as_bytes()[0], |run| usize::from(*run == b'c'));
    assert_eq!(order, ["a1", "b1", "a2", "c1", "b2", "a3"]);
    assert_eq!(explain([]), "the namespace has no RunnerBinding");
    assert!(explain((0..10).map(|_| ("desk", "it is full".to_owned()))).ends_with("desk: it is full; and 2 more"));
}

#[test]
fn placement_comes_from_the_nearest_node_loop_or_workflow() {
    let sim = Sim::new(
        "{placement: {runner: {name: wide}}, nodes: [{name: a, TASK}, {name: own, independent: true, TASK, placement: {}},
          {name: l, independent: true, loop: {count: 1}, placement: {runner: {name: near}}},
          {name: s, inside: l, subworkflow: {workflow: double}, with: {value: '1'}}]}",
    );
    let names = ["a", "own", "l[0].s.work"].map(|node| sim.job(node).placement.runner.and_then(|it| it.name));
    assert_eq!(json!(names), json!(["wide", null, "near"]));
}

fn keep(sim: &mut Sim, node: &str, machine: &str, bytes: &str) {
    let file = Artifact { name: "data".into(), kind: OutputKind::File, digest: Digest::of(bytes.as_bytes()), size: 1 };
    let values = [("data".to_owned(), json!(file))].into_iter().collect();
    let (runner, kept) = (Some(machine.to_owned()), vec!["data".to_owned()]);
    sim.report(node, Report { values, artifacts: vec![file], runner, kept, ..Report::default() });
}

#[test]
fn a_kept_output_draws_its_readers_to_its_machine() {
    let maker = "task: {command: [make], outputs: [{name: data, kind: file, keep: true}]}";
    let mut sim = Sim::new(&format!(
        "nodes: [{{name: a, {maker}, placement: {{runner: {{}}}}}}, {{name: b, {maker}, placement: {{runner: {{}}}}}},
          {{name: one, needs: [a], TASK, with: {{x: nodes.a.outputs.data}}}},
          {{name: both, needs: [b], TASK, with: {{x: nodes.a.outputs.data, z: nodes.b.outputs.data}}}},
          {{name: homeless, independent: true, {maker}}}]"
    ));
    keep(&mut sim, "a", "desk", "one");
    keep(&mut sim, "b", "lap", "two");
    let reader = sim.job("one");
    assert_eq!(
        json!([reader.placement.runner.unwrap().name, reader.files[0].kept_on.clone()]),
        json!(["desk", "desk"])
    );
    assert_eq!(sim.node("both").failure.unwrap().message, "an input is kept on lap, and the node must run on desk");
    assert!(sim.node("homeless").failure.unwrap().message.contains("needs placement.runner"));
}

#[test]
fn equal_bytes_on_two_machines_are_read_on_either_and_a_result_is_reused_only_for_its_placement() {
    let maker = "task: {command: [make], outputs: [{name: data, kind: file, keep: true}]}, placement: {runner: {}}";
    let reader = |name| {
        format!(
            "{{name: {name}, needs: [b], TASK, with: {{x: nodes.a.outputs.data}}, placement: {{runner: {{name: {name}}}}}}}"
        )
    };
    let mut sim = Sim::new(&format!(
        "nodes: [{{name: a, {maker}}}, {{name: b, {maker}}}, {}, {}]",
        reader("desk"),
        reader("lap")
    ));
    keep(&mut sim, "a", "desk", "same");
    keep(&mut sim, "b", "lap", "same");
    assert_eq!(["desk", "lap"].map(|node| sim.job(node).files[0].kept_on.clone().unwrap()), ["desk", "lap"]);

    let key = |name: &str| {
        let sim = Sim::new(&format!(
            "nodes: [{{name: a, TASK, reuse: {{maxAge: 1d}}, placement: {{runner: {{name: {name}}}}}}}]"
        ));
        sim.actions
            .iter()
            .find_map(|action| if let Action::Recall(recall) = action { recall.key } else { None })
            .unwrap()
    };
    assert_ne!(key("desk"), key("lap"));
}

#[test]
fn waiting_and_running_have_deadlines_of_their_own() {
    let node = "{name: a, TASK, timeout: 1m, recovery: [{retry: {max: 0}}], placement: {runner: {}, waitTimeout: 2d}}";
    let mut sim = Sim::new(&format!("nodes: [{node}]"));
    sim.pass("47h");
    sim.claim("a");
    sim.pass("20m");
    assert_eq!(sim.live(), "a");
    sim.pass("1m");
    assert_eq!(sim.node("a").failure.unwrap().message, "its runner did not end it after 1m");

    let mut sim = Sim::new(&format!("nodes: [{node}]"));
    sim.send(Event::Queued(sim.job("a").attempt, "its provider is busy".into())).unwrap();
    sim.pass("47h59m");
    sim.send(Event::Stalled(sim.job("a").attempt, "it is full".into())).unwrap();
    sim.pass("1m");
    assert_eq!(sim.node("a").failure.unwrap().message, "did not start within 2d: it is full");
}

#[test]
fn the_wait_for_a_providers_session_does_not_use_up_the_default_deadline() {
    let mut sim = Sim::new("nodes: [{name: a, TASK}]");
    let attempt = sim.job("a").attempt;
    sim.send(Event::Queued(attempt.clone(), "its provider is busy".into())).unwrap();
    sim.pass("3h");
    sim.send(Event::Stalled(attempt, "its pod is starting".into())).unwrap();
    sim.pass("9m");
    assert_eq!(sim.node("a").failure, None);
    sim.pass("1m");
    assert_eq!(sim.node("a").failure.unwrap().message, "did not start within 10m: its pod is starting");
}
