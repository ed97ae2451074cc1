//! `remit eval`, with real workers.

use std::{
    fs,
    io::ErrorKind,
    net::{SocketAddr, TcpListener},
};

use remit_api::{Snapshot, WorkerKind};
use remit_tests::model::{ModelServer, Reply};
use rustix::process::Signal;
use serde_json::{Value, json};
use tokio::runtime::Runtime;

use crate::{
    manual::blocks,
    sandbox::{Outcome, Sandbox, example, resource, until},
    workspaces::{git, with_repository},
};

const SAME: &str = "baseline: {files: [flow.yaml]}\ncandidate: {files: [flow.yaml]}";
const ANY: &str = "checks: [{name: any, expression: 'true'}]";

fn eval(sandbox: &Sandbox, spec: &str, flags: &str) -> Outcome {
    sandbox.write("eval.yaml", resource("WorkflowEval", "it", spec));
    sandbox.remit(format!("eval eval.yaml --jobs 2 {flags}").trim_end())
}

fn report(outcome: &Outcome) -> Value {
    serde_json::from_str(&outcome.stdout()).unwrap()
}

/// A field of each of the candidate's runs.
fn of_runs(report: &Value, field: &str) -> Value {
    let runs = report["runs"].as_array().unwrap().iter().filter(|run| run["side"] == "candidate");
    runs.map(|run| run.pointer(field).cloned().unwrap_or_default()).collect()
}

fn cases(count: usize) -> String {
    let cases: Vec<_> = (0..count).map(|n| format!("{{name: case {n}, input: {{k: {n}}}}}")).collect();
    format!("cases: [{}]", cases.join(", "))
}

fn post_to(server: SocketAddr) -> String {
    format!("effect: {{allowedHosts: ['{server}'], http: {{method: POST, url: 'http://{server}/hook'}}}}")
}

fn echoing() -> Sandbox {
    Sandbox::with_workflow("nodes: [{name: a, task: {command: [tally, a]}}]\noutputs: {k: input.k}")
}

#[test]
fn the_example_catches_its_planted_regression_and_leaves_nothing_behind() {
    let sandbox = Sandbox::new();
    for name in ["triage.yaml", "eval/triage.yaml"] {
        sandbox.write(name, example(name));
    }
    let outcome = sandbox.remit("eval eval/triage.yaml --jobs 2 --snapshot scores.json").exits(1);
    let outcome = outcome.says("Regression: the candidate is worse in acceptance, quality").says("100% (");
    outcome
        .says("55% (")
        .says("candidate: right topic: the expression is false")
        .says("cost of 40 of 40 runs is unknown");
    assert!(!sandbox.path("state").exists());
    assert_eq!(fs::read_dir(sandbox.path("tmp")).unwrap().count(), 0);
    let [score] = &serde_json::from_str::<Snapshot>(&sandbox.read("scores.json")).unwrap().scores[..] else { panic!() };
    assert_eq!((score.results, score.accepted, score.cost_usd), (20, 11, None));
}

#[test]
fn a_configuration_passes_against_itself_once_there_are_enough_cases() {
    let sandbox = echoing();
    // No test may depend on how busy the machine is.
    let spec = format!(
        "{SAME}\ntolerance: {{acceptance: 0.35, quality: 0.35, reliability: 0.35, time: 10000}}\n\
         checks: [{{name: small, expression: outputs.k < 4}}]"
    );
    eval(&sandbox, &format!("{spec}\n{}", cases(6)), "--strict").exits(0).says("No regression");
    eval(&sandbox, &format!("{spec}\nrepeats: 2\n{}", cases(2)), "").exits(0).says("Too few cases to tell");
    assert_eq!(sandbox.executions("a"), 12 + 8);
    eval(&sandbox, &format!("{spec}\n{}", cases(1)), "--strict").exits(1).says("Too few cases to tell");
}

#[test]
fn no_effect_is_performed_and_checks_see_what_was_asked_for() {
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    server.set_nonblocking(true).unwrap();
    let post = post_to(server.local_addr().unwrap());
    let sandbox = Sandbox::new();
    sandbox.write(
        "program.sh",
        r#"if grep -q '"status":200' "$REMIT_INPUT"; then echo '{"result": {"outputs": {}}}'
        else echo '{"calls": [{"kind": "effect", "node": "pay", "input": {}}]}'; fi > "$REMIT_OUTPUT/step""#,
    );
    let program = sandbox.path("program.sh").display().to_string();
    let flow = format!(
        "
nodes:
  - {{name: top, onFailure: Fail, with: {{amount: '5'}}, {post}}}
  - {{name: call, subworkflow: {{workflow: inner}}}}
  - {{name: code, program: {{version: '1', command: [sh, {program}]}}}}
  - {{name: pay, inside: code, {post}}}
  - {{name: last, always: true, {post}}}
outputs: {{answer: nodes.top.outputs.body}}"
    );
    let inner = format!("nodes: [{{name: each, loop: {{over: '[1, 2]'}}}}, {{name: post, inside: each, {post}}}]");
    sandbox.write("flow.yaml", resource("Workflow", "flow", &flow) + &resource("Workflow", "inner", &inner));
    let spec = format!(
        "{SAME}
effects: {{top: {{outputs: {{body: thanks}}}}}}
cases:
  - name: works
    checks:
      - {{name: asked, expression: 'size(effects) == 5 && effects[0].node == \"top\" && effects[0].http.body.amount == 5'}}
      - {{name: answered, expression: 'outputs.answer == \"thanks\"'}}
  - name: is refused
    effects: {{top: {{failure: {{class: Permission}}}}}}
    phase: Failed
    checks: [{{name: cleans up, expression: 'nodes.last.phase == \"Succeeded\"'}}]"
    );
    let misspelt = eval(&sandbox, &spec.replace("{body: thanks}", "{bdoy: thanks}"), "").exits(2).omits("[1/4]");
    misspelt.says("spec.effects.top.outputs.bdoy: unknown output; did you mean `body`?");
    let outcome = eval(&sandbox, &spec, "-o json --keep kept").exits(0);
    assert_eq!(of_runs(&report(&outcome), "/accepted"), json!([true, true]), "{}", outcome.text());

    let kept = |words| Outcome(sandbox.command(words).env("REMIT_HOME", "kept/2-candidate-1").output().unwrap());
    kept("explain eval top --local").exits(0).says("as the case says");
    kept("retry eval --local").exits(2).says("can only be read");
    assert_eq!(server.accept().unwrap_err().kind(), ErrorKind::WouldBlock);

    let _real = sandbox.spawn("run flow.yaml");
    until("a real run reaches the same server", || server.accept().is_ok());
}

#[test]
fn commands_judge_the_commit_and_the_repository_stays_as_it_was() {
    let sandbox = with_repository(
        "Branch",
        "{name: early, WRITE(touch early)}, {name: edit, WRITE(echo second >> notes)}, {name: review, approval: {}},
         {name: push, effect: {requires: [review], push: {branch: fix}}}",
    );
    sandbox.write("wanted", "first\nsecond\n");
    let state = || ["for-each-ref", "count-objects", "status --short", "worktree list"].map(|it| git(&sandbox, it));
    let before = state();
    let spec = format!(
        "{SAME}
decisions: [{{node: review, action: Approve}}]
cases:
  - name: a
    checks:
      - {{name: edited, command: [sh, -c, 'cmp notes \"$REMIT_EVAL_DIR/wanted\" && rm notes']}}
      - {{name: not yet, commitOf: early, command: [sh, -c, 'test -e early && ! grep second notes']}}
      - {{name: pushed, expression: 'effects[0].push.branch == \"fix\"'}}
  - {{name: b, checks: [{{name: third, command: [sh, -c, 'echo no third line >&2; exit 1']}}]}}"
    );
    let report = report(&eval(&sandbox, &spec, "-o json").exits(0).says("no third line"));
    assert_eq!(of_runs(&report, "/accepted"), json!([true, false]), "{report:#}");
    assert_eq!(report["runs"][0]["base"], git(&sandbox, "rev-parse HEAD"));
    assert_eq!((state(), sandbox.read("app/notes")), (before, "unsaved\n".to_owned()));
}

#[test]
fn every_run_starts_from_the_commit_that_the_first_one_found() {
    let commit = "git -C $HOME/app -c user.name=t -c user.email=t@example.com commit --allow-empty -m Later";
    let sandbox = with_repository("ReadOnly", &format!("{{name: move, READ({commit})}}"));
    let first = git(&sandbox, "rev-parse HEAD");
    sandbox.write("eval.yaml", resource("WorkflowEval", "it", &format!("{SAME}\n{ANY}\n{}", cases(1))));
    let report = report(&sandbox.remit("eval eval.yaml -o json").exits(0));
    assert_ne!(git(&sandbox, "rev-parse HEAD"), first);
    assert_eq!([&report["runs"][0]["base"], &report["runs"][1]["base"]], [&json!(first); 2]);
}

#[test]
fn gates_are_answered_as_the_case_says_and_a_command_reads_file_outputs() {
    let sandbox = Sandbox::with_workflow(
        "
nodes:
  - {name: a, task: {command: [sh, -c, 'echo made > $REMIT_OUTPUT/f'], outputs: [{name: f, kind: file}]}}
  - {name: review, approval: {minApprovals: 2, approvers: {groups: [leads]}, revise: {to: a, max: 1}}}
outputs: {f: nodes.a.outputs.f}",
    );
    let spec = format!(
        r#"{SAME}
decisions: [&yes {{node: review, action: Approve}}, *yes]
checks: [{{name: attempts, expression: nodes.a.attempts == expected}}]
cases:
  - name: approved
    expected: 1
    checks: [{{name: file, command: [sh, -c, 'grep made $(grep -o "\"f\":\"[^\"]*" $REMIT_INPUT | cut -c6-)']}}]
  - {{name: revised, expected: 2, decisions: [{{node: review, action: Revise, comment: Again.}}, *yes, *yes]}}
  - {{name: rejected, expected: 1, phase: Failed, decisions: [{{node: review, action: Reject}}]}}
  - {{name: "<script>alert(1)</script>", decisions: [*yes]}}"#
    );
    let outcome = eval(&sandbox, &spec, "-o json --html page.html").exits(0).says("the case does not say");
    let report = report(&outcome);
    assert_eq!(of_runs(&report, "/accepted"), json!([true, true, true, false]), "{report:#}");
    assert_eq!(of_runs(&report, "/phase"), json!(["Succeeded", "Succeeded", "Failed", "AwaitingApproval"]));
    assert_eq!((&report["version"], &report["measures"][2]["candidate"]["value"]), (&json!(1), &json!(0.75)));
    let page = sandbox.read("page.html");
    assert!(page.contains("&lt;script&gt;alert(1)") && !page.contains("<script") && !page.contains("NaN"), "{page}");
}

#[test]
fn metered_costs_and_verified_results_make_a_snapshot_that_routing_reads() {
    let runtime = Runtime::new().unwrap();
    let replies = (0..8).map(|_| Reply::text("Paris"));
    let server = runtime.block_on(ModelServer::start("127.0.0.1:0", replies)).unwrap();
    let candidate = |name: &str| {
        format!(
            "{{name: {name}, worker: {{type: model, model: {name}, endpoint: '{}'}}}}",
            server.endpoint("127.0.0.1")
        )
    };
    let flow = |snapshot: &str| {
        let pool = format!("pool: [{}, {}]{snapshot}", candidate("priced"), candidate("unpriced"));
        let nodes = format!(
            "[{{name: ask, agent: {{role: guide}}}}, {{name: post, onFailure: Fail, {}}}]",
            post_to(server.address())
        );
        resource("Workflow", "flow", &format!("routing: {{{pool}}}\nnodes: {nodes}"))
            + &resource("AgentRole", "guide", "mission: Name the capital.\nmemory: {episodes: 3}")
    };
    let sandbox = Sandbox::new();
    sandbox.write("flow.yaml", flow(""));
    sandbox.write("state/config.yaml", "prices: {priced: {input: '1', output: '2'}}");
    let spec = "
baseline: {files: [flow.yaml]}
candidate: {files: [flow.yaml], overrides: [{candidate: unpriced}]}
checks: [{name: capital, expression: nodes.ask.outputs.answer == expected}]
cases:
  - {name: right, expected: Paris}
  - {name: wrong, expected: Rome}
  - {name: outage, expected: Paris, effects: {post: {failure: {class: Retrieval}}}}";
    let report = report(&eval(&sandbox, spec, "-o json --snapshot scores.json").exits(0));
    assert_eq!(server.requests().len(), 6);
    // Three runs of 1,200 tokens in and 50 out, for one that is accepted.
    let cost = &report["measures"][4];
    assert!((cost["baseline"]["value"].as_f64().unwrap() - 0.0039).abs() < 1e-9, "{report:#}");
    assert_eq!((&cost["candidate"], &cost["standing"]), (&Value::Null, &json!("Unknown")));

    let snapshot: Snapshot = serde_json::from_str(&sandbox.read("scores.json")).unwrap();
    let scores =
        snapshot.scores.iter().map(|it| (it.candidate.as_deref(), it.worker, it.results, it.accepted, it.cost_usd));
    let model = Some(WorkerKind::Model);
    let expected = [(Some("priced"), model, 2, 1, "0.0013".parse().ok()), (Some("unpriced"), model, 2, 1, None)];
    assert_eq!(scores.collect::<Vec<_>>(), expected);
    assert_eq!(fs::read_dir(sandbox.path("state")).unwrap().count(), 1);
    sandbox.write("flow.yaml", flow(&format!(", snapshot: {}", json!(snapshot))));
    sandbox.remit("lint flow.yaml").exits(0);
}

#[test]
fn a_role_is_not_blamed_for_the_breakdown_of_another() {
    let role = |name: &str, script: &str| {
        let worker = json!({"type": "command", "command": ["sh", "-c", script]});
        resource("AgentRole", name, &format!("mission: Work.\ninputs: [{{name: k}}]\nworker: {worker}"))
    };
    let flow = "
nodes:
  - {name: a, agent: {role: builder}, with: {k: input.k}}
  - {name: b, agent: {role: scribe}, with: {k: input.k}, onFailure: Fail}
  - {name: c, task: {command: [sh, -c, '! grep untested $REMIT_INPUT']}, with: {k: input.k}, onFailure: Fail}";
    let sandbox = Sandbox::new();
    let roles = role("builder", "true") + &role("scribe", "! grep broken $REMIT_INPUT");
    sandbox.write("flow.yaml", roles + &resource("Workflow", "flow", flow));
    let cases = ["sound", "broken", "untested"].map(|it| json!({"name": it, "input": {"k": it}}));
    eval(&sandbox, &format!("{SAME}\n{ANY}\ncases: {}", json!(cases)), "--snapshot scores.json").exits(0);
    let snapshot: Snapshot = serde_json::from_str(&sandbox.read("scores.json")).unwrap();
    let scores: Vec<_> = snapshot.scores.iter().map(|it| (it.role.as_deref(), it.results, it.accepted)).collect();
    assert_eq!(scores, [(Some("builder"), 2, 1), (Some("scribe"), 3, 1)]);
}

#[test]
fn a_case_that_remit_cannot_run_is_left_out_of_a_report_on_the_rest() {
    // The first run puts a file where the second case's first home is to be.
    let sandbox =
        Sandbox::with_workflow("nodes: [{name: a, task: {command: [sh, -c, 'tally a; touch ~/kept/2-candidate-1']}}]");
    let spec = format!("{SAME}\n{ANY}\nrepeats: 2\ncases: [{{name: a}}, {{name: <b>}}, {{name: c}}]");
    sandbox.write("eval.yaml", resource("WorkflowEval", "it", &spec));
    let outcome = sandbox.remit("eval eval.yaml --keep kept -o json --html page.html").exits(2).says("<b> is lost");
    let report = report(&outcome);
    assert_eq!((of_runs(&report, "/case"), &report["lost"][0]["case"]), (json!(["a", "a", "c", "c"]), &json!("<b>")));
    assert_eq!(sandbox.executions("a"), 8);
    assert!(sandbox.read("page.html").contains("&lt;b&gt; is lost"));
}

#[test]
fn two_sides_that_both_fail_are_no_tie() {
    let sandbox = echoing();
    let spec = format!("{SAME}\nchecks: [{{name: typo, expression: outputs.m == 1}}]\n{}", cases(1));
    eval(&sandbox, &spec, "--snapshot scores.json").exits(2).says("No such key: m").says("nothing to compare");
    assert!(!sandbox.path("scores.json").exists());
}

#[test]
fn the_file_in_the_manual_is_sound() {
    let sandbox = Sandbox::new();
    sandbox.write("fix.yaml", example("fix.yaml"));
    sandbox.write("eval/it.yaml", &blocks("docs/evaluation.md", "yaml")[0]);
    // The folder is refused once the file has been read, and before any agent is started.
    sandbox.remit("eval eval/it.yaml --keep eval").exits(2).says("--keep: cannot create eval");
}

#[test]
fn an_interrupt_stops_the_workers_and_gives_no_verdict() {
    let sandbox = Sandbox::with_workflow("nodes: [{name: a, task: {command: [hold, a]}}]");
    sandbox.write("eval.yaml", resource("WorkflowEval", "it", &format!("{SAME}\n{ANY}\n{}", cases(3))));
    let running = sandbox.spawn("eval eval.yaml");
    sandbox.await_executions("a", 1);
    running.signal(Signal::INT);
    assert_eq!(running.finish().exits(2).says("interrupted").stdout(), "");
    sandbox.await_end_of("a");
    assert_eq!((sandbox.executions("a"), fs::read_dir(sandbox.path("tmp")).unwrap().count()), (1, 0));
}

#[test]
fn a_bad_file_is_refused_before_anything_runs() {
    let sandbox = echoing();
    let typed = "inputSchema: {properties: {k: {type: string}}}\nnodes: [{name: a, task: {command: [tally, a]}}]";
    sandbox.write("typed.yaml", resource("Workflow", "flow", typed));
    sandbox.write("broken.yaml", resource("Workflow", "flow", "nodes: [{name: a, agent: {role: nobody}}]"));
    let sound = format!("{SAME}\n{ANY}\n{}", cases(1));
    let (candidate, check) = ("candidate: {files: [flow.yaml]", "expression: 'true'");
    for (from, to, message) in [
        ("checks:", "repeat: 2\nchecks:", "spec.repeat: unknown field; did you mean `repeats`?"),
        ("checks:", "repeats: 0\nchecks:", "spec.repeats: must be from 1 to 100"),
        ("checks:", "tolerance: {quality: 10}\nchecks:", "spec.tolerance.quality: must be below 1"),
        ("checks:", "effects: {a: {}}\nchecks:", "spec.effects.a: a is no effect"),
        ("checks:", "decisions: [{node: b, action: Approve}]\nchecks:", "spec.decisions[0].node: "),
        (ANY, "", "spec.cases[0]: has no check"),
        (check, "expression: output.k == 1", "spec.checks[0].expression: there is no variable `output`"),
        (check, "expression: 1 +", "not valid CEL"),
        (check, "command: []", "spec.checks[0].command: names no program"),
        (check, "timeout: 1s", "give one of expression, command"),
        ("cases: [", "cases: [{name: case 0}, ", "spec.cases[1].name: an earlier case has this name"),
        (candidate, "candidate: {files: [gone.yaml]", "spec.candidate.files[0]: there is no gone.yaml"),
        (candidate, "candidate: {files: [flow.yaml], workflow: b", "spec.candidate.workflow: its files have no"),
        (candidate, "candidate: {files: [flow.yaml], overrides: [{node: b, model: c}]", "spec.candidate.overrides[0]"),
        (candidate, "candidate: {files: [flow.yaml, typed.yaml]", "spec.cases[0].input"),
        (candidate, "candidate: {files: [flow.yaml, broken.yaml]", "broken.yaml:"),
    ] {
        eval(&sandbox, &sound.replace(from, to), "").exits(2).says(message);
    }
    eval(&sandbox, &sound, "--html gone/page.html").exits(2).says("cannot write gone/page.html");
    eval(&sandbox, &sound, "--keep bin").exits(2).says("--keep: cannot create bin");
    sandbox.remit("eval flow.yaml").exits(2).says("expected a WorkflowEval");
    assert_eq!(sandbox.executions("a"), 0);

    let saved = format!("\u{feff}# Saved elsewhere.\n{}---\n", resource("WorkflowEval", "it", &sound));
    sandbox.write("eval.yaml", saved.replace('\n', "\r\n"));
    sandbox.remit("eval eval.yaml").exits(0);
}
