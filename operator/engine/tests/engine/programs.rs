use std::collections::BTreeSet;

use remit_api::{
    Artifact, DecisionAction, Digest,
    FailureClass::{Environment, Logic, Tests},
    OutputKind, Phase,
};
use remit_engine::{Action, Event, Report};
use serde_json::{Value, json};

use crate::sim::{Sim, library, yaml};

const REFUND: &str = "
    nodes:
    - {name: p, with: {order: \"'A'\"}, program: {version: '1', command: [code]}}
    - {name: read, inside: p, agent: {role: reader}}
    - {name: work, inside: p, TASK}
    - {name: gate, inside: p, approval: {timeout: 1d}}
    - {name: pay, inside: p, effect: {requires: [gate], POST}}
    outputs: {all: nodes.p.outputs}
    verdict: nodes.p.verdict";

const WORK: &str = "{kind: agent, node: work, input: {}}";
const GATE: &str = "{kind: approval, node: gate, input: {order: A, amount: 5}}";
const PAY: &str = "{kind: effect, node: pay, input: {amount: 5}}";
const SLEEP: &str = "{kind: sleep, input: {duration: 1h}}";

impl Sim {
    #[track_caller]
    fn steps(&mut self, step: &str) {
        self.say("p", "", &format!("step: {step}"));
    }

    #[track_caller]
    fn calls(&mut self, calls: &[&str]) {
        self.steps(&format!("{{calls: [{}]}}", calls.join(", ")));
    }

    /// What the live activation is told, as `1:ok 0:Logic`.
    #[track_caller]
    fn results(&self) -> String {
        let told = |it: &Value| format!("{}:{}", it["call"], it["failure"]["class"].as_str().unwrap_or("ok"));
        self.job("p").input["results"].as_array().unwrap().iter().map(told).collect::<Vec<_>>().join(" ")
    }

    #[track_caller]
    fn why(&self, node: &str) -> String {
        self.node(node).failure.unwrap().to_string()
    }
}

#[test]
fn each_call_is_an_instance_and_a_waiting_program_holds_nothing() {
    let mut sim = Sim::new(REFUND);
    sim.calls(&["{kind: agent, node: read, input: {text: '1 + 1', share: 0.1}}"]);
    assert_eq!(sim.live(), "p[0].read");
    assert_eq!(sim.job("p[0].read").input.0, json!({"text": "1 + 1", "share": 0.1}));
    let gist = "x".repeat(10_000);
    sim.say("p[0].read", "", &format!("gist: {gist}"));
    let at = "2030-01-01T00:00:00Z";
    let request = json!({
        "protocol": 1, "program": "p", "version": "1", "input": {"order": "A"}, "startedAt": at, "files": {}, "memo": null,
        "calls": [{"kind": "agent", "node": "read", "input": {"text": "1 + 1", "share": 0.1}}],
        "results": [{"call": 0, "at": at, "outputs": {"gist": gist}}],
    });
    assert_eq!(sim.job("p").input.0, request);

    sim.calls(&[GATE]);
    assert_eq!(sim.phases(), "AwaitingApproval: p=Running p[0].read=Succeeded p[1].gate=AwaitingApproval");
    assert_eq!(sim.status().usage.unwrap().sessions, 0);
    assert_eq!(sim.node("p[1].gate").waiting.unwrap().subject.unwrap().0, json!({"order": "A", "amount": 5}));
    sim.decide("p[1].gate", DecisionAction::Approve);
    assert_eq!(sim.job("p").input["results"][1]["decision"], json!({"action": "Approve", "by": "lead", "comment": ""}));
    sim.calls(&[SLEEP]);
    sim.pass("59m");
    assert!(sim.status().waiting_for.unwrap().starts_with("p[2]:sleep: its delay"));
    sim.pass("1m");
    sim.calls(&[PAY]);
    assert_eq!(sim.job("p[3].pay").input["body"], json!({"amount": 5}));
    sim.ok("p[3].pay");
    sim.steps("{result: {outputs: {paid: 5}, verdict: PAID}}");
    assert_eq!((sim.outputs(), sim.status().verdict.unwrap()), (json!({"all": {"paid": 5}}), "PAID".into()));
    let usage = sim.status().usage.unwrap();
    assert_eq!((usage.node_executions, usage.agent_assignments), (7, 1));
}

#[test]
fn results_keep_the_order_in_which_they_came_and_an_activation_keeps_its_request() {
    let mut sim = Sim::new(REFUND);
    sim.calls(&[WORK, WORK, WORK, WORK, SLEEP]);
    sim.ok("p[2].work");
    let first = sim.job("p");
    sim.fail("p[0].work", Tests, "red");
    sim.ok("p[1].work");
    sim.send(Event::Restarted).unwrap();
    assert_eq!((sim.results(), sim.job("p")), ("2:ok".into(), first));
    sim.calls(&[]);
    assert_eq!(sim.results(), "2:ok 0:Tests 1:ok");
    sim.steps("{result: {}}");
    assert_eq!([sim.node("p[3].work").phase, sim.node("p[4]:sleep").phase], [Phase::Cancelled; 2]);
    assert_eq!((sim.status().phase, sim.live()), (Phase::Succeeded, String::new()));
}

#[test]
fn calls_outlast_a_failed_activation_and_its_dead_letter() {
    let mut sim = Sim::new(REFUND);
    for number in 0..5 {
        sim.fail("p", Environment, "killed");
        sim.pass("1s");
        sim.calls(&[WORK]);
        sim.ok(&format!("p[{number}].work"));
    }
    sim.calls(&[WORK, WORK]);
    sim.ok("p[5].work");
    sim.fail("p", Logic, "crashed");
    assert_eq!((sim.node("p").phase, sim.live()), (Phase::DeadLettered, "p[6].work".into()));
    sim.ok("p[6].work");
    sim.decide("p", DecisionAction::Retry);
    assert_eq!(sim.results(), "0:ok 1:ok 2:ok 3:ok 4:ok 5:ok 6:ok");
    assert!((0..7).all(|number| sim.node(&format!("p[{number}].work")).attempts == 1));
}

#[test]
fn a_retry_makes_again_only_the_call_that_the_program_died_of() {
    let mut sim = Sim::new(REFUND);
    sim.calls(&[WORK]);
    sim.fail("p[0].work", Logic, "caught");
    sim.calls(&[WORK]);
    let key = sim.job("p[1].work").idempotency_key;
    sim.fail("p[1].work", Tests, "red");
    sim.steps("{failure: {message: uncaught, call: 1}}");
    assert_eq!(sim.why("p"), "Tests: p[1].work: red");
    sim.decide("p", DecisionAction::Retry);
    assert_eq!((sim.results(), sim.job("p[1].work").idempotency_key), ("0:Logic".into(), key));
    sim.calls(&[]);
    sim.ok("p[1].work");
    assert_eq!(sim.results(), "0:Logic 1:ok");
}

#[test]
fn a_call_that_keeps_failing_uses_up_the_programs_recovery() {
    let mut sim = Sim::new(&REFUND.replace("name: p,", "name: p, recovery: [{retry: {max: 1}}],"));
    sim.calls(&[WORK]);
    sim.fail("p[0].work", Logic, "no");
    sim.steps("{failure: {message: uncaught, call: 0}}");
    sim.pass("1s");
    sim.calls(&[]);
    sim.fail("p[0].work", Logic, "no");
    sim.steps("{failure: {message: uncaught, call: 0}}");
    assert_eq!(sim.status().phase, Phase::DeadLettered);
}

#[test]
fn an_effect_needs_its_own_approval_of_the_same_values() {
    let mut sim = Sim::new(REFUND);
    sim.calls(&[PAY, GATE, PAY]);
    assert_eq!((sim.live(), sim.results()), ("p".into(), "0:Permission 2:Permission".into()));
    sim.decide("p[1].gate", DecisionAction::Approve);
    sim.calls(&[&PAY.replace('5', "5000"), &PAY.replace('5', "5, to: eve"), PAY, PAY, GATE]);
    assert_eq!(sim.live(), "p p[5].pay");
    sim.decide("p[7].gate", DecisionAction::Reject);
    sim.calls(&[PAY]);
    assert_eq!(sim.live(), "p p[5].pay");
    assert_eq!(sim.results().matches("Permission").count(), 7);
}

#[test]
fn a_call_that_one_gate_stops_uses_up_no_approval_of_another() {
    let second = "[gate, audit], POST}}\n    - {name: audit, inside: p, approval: {}}";
    let mut sim = Sim::new(&REFUND.replace("[gate], POST}}", second));
    sim.calls(&[GATE]);
    sim.decide("p[0].gate", DecisionAction::Approve);
    sim.calls(&[PAY, &GATE.replace("gate", "audit")]);
    assert_eq!(sim.results(), "0:ok 1:Permission");
    sim.decide("p[2].audit", DecisionAction::Approve);
    sim.calls(&[PAY]);
    assert_eq!(sim.live(), "p p[3].pay");
}

#[test]
fn equal_calls_have_their_own_keys_unless_one_takes_the_place_of_a_failure() {
    let mut sim = Sim::new(&REFUND.replace("requires: [gate], ", ""));
    let key = |sim: &Sim, number: u32| sim.job(&format!("p[{number}].pay")).idempotency_key;
    sim.calls(&[PAY, PAY]);
    let [paid, lost] = [0, 1].map(|number| key(&sim, number));
    sim.ok("p[0].pay");
    sim.fail("p[1].pay", Logic, "no answer");
    // This activation has not been shown the failure.
    sim.calls(&[PAY]);
    sim.calls(&[PAY]);
    assert_eq!(key(&sim, 3), lost);
    assert_eq!(BTreeSet::from([paid, lost, key(&sim, 2)]).len(), 3);
}

#[test]
fn a_no_fails_the_run_unless_the_program_catches_it() {
    let mut sim = Sim::new(REFUND);
    sim.calls(&[GATE, GATE]);
    assert_ne!(sim.node("p[0].gate").evidence_digest, sim.node("p[1].gate").evidence_digest);
    sim.decide("p[0].gate", DecisionAction::Reject);
    assert_eq!(sim.job("p").input["results"][0]["decision"]["action"], "Reject");
    sim.calls(&[]);
    sim.pass("1d");
    assert_eq!(sim.results(), "0:Permission 1:Timeout");
    sim.steps("{failure: {message: uncaught, call: 1}}");
    assert_eq!(sim.ending(), "ApprovalTimedOut: p[1].gate: nobody decided in time");

    let required = REFUND.replace("name: gate,", "name: gate, required: true,");
    let mut sim = Sim::new(&required);
    sim.steps("{result: {}}");
    assert_eq!(sim.why("p"), "Contract: gate is required, and no call of it has succeeded");
    sim.decide("p", DecisionAction::Retry);
    sim.calls(&[GATE, WORK]);
    sim.decide("p[0].gate", DecisionAction::Reject);
    assert_eq!((sim.ending(), sim.live()), ("Rejected: p[0].gate: rejected by lead".into(), String::new()));
}

#[test]
fn a_step_that_cannot_be_followed_says_why_and_starts_nothing() {
    let checked = REFUND.replace("command: [code]", "command: [code], outputSchema: {required: [paid]}");
    let flood = format!("{{calls: [{}]}}", [WORK; 1000].join(", "));
    for (step, cause) in [
        ("{diverged: {call: 0}}", "Logic: the replay took another path at call 0, p[0].work: it no longer makes"),
        ("{diverged: {call: 0, made: {kind: effect, node: pay, input: {}}}}", "p[0].work: it now calls effect pay"),
        ("{diverged: {call: 0, made: {kind: agent, node: work, input: {a: 1}}}}", "now differs in \"a\""),
        ("{diverged: {call: 4294967295}}", "Contract: its step says that call 4294967295 has changed"),
        ("{unknown: {has: [p@2]}}", "Environment: the run began with p@1, and its command now has p@2"),
        ("{failure: {message: oops, class: Scope, call: 0}}", "Scope: oops"),
        ("{calls: []}", "none of its calls is open"),
        ("{calls: [{kind: agent, node: work, input: {}}, {kind: agent, node: wrok, input: {}}]}", "call 2: no node"),
        ("{calls: [{kind: agent, node: p, input: {}}]}", "no node \"p\" is `inside` the program"),
        ("{calls: [{kind: agent, node: pay, input: {}}]}", "pay is no agent; its kind is effect"),
        ("{calls: [{kind: sleep, input: {duration: soon}}]}", "call 1: duration:"),
        ("{calls: [{kind: sleep, node: work, input: {duration: 1s}}]}", "a sleep needs"),
        ("{calls: [{kind: agent, node: work, input: 3}]}", "Contract: its step does not follow"),
        ("{calls: [], result: {}}", "Contract: its step does not follow"),
        ("{result: {outputs: {}}}", "Contract: outputs: \"paid\" is a required property"),
        ("{result: {outputs: {paid: 1}, verdict: no way}}", "its verdict is not a name"),
        (&flood, "at most 1000 calls"),
    ] {
        let mut sim = Sim::new(&checked);
        sim.calls(&[WORK]);
        sim.ok("p[0].work");
        sim.steps(step);
        assert!(sim.why("p").contains(cause), "{step:.100} gave {}", sim.why("p"));
        assert_eq!(sim.live(), "");
    }
}

#[test]
fn the_envelope_and_the_size_of_its_history_bound_a_program() {
    let mut sim = Sim::with(REFUND, "envelope: {maxAgentAssignments: 1, maxSessions: 1}");
    sim.calls(&["{kind: agent, node: read, input: {text: a}}"; 2]);
    assert_eq!(sim.live(), "p[0].read");
    sim.ok("p[0].read");
    assert!(sim.ending().starts_with("EnvelopeExceeded: p[1].read: maxAgentAssignments"));

    let mut sim = Sim::new(REFUND);
    sim.calls(&[WORK]);
    sim.say("p[0].work", "", &format!("large: {}", "x".repeat(4 << 20)));
    assert!(sim.why("p").contains("with call 0, its input, calls and results pass 4 MiB"));
    assert!(sim.fetched.is_empty());
}

#[test]
fn open_calls_end_with_their_program() {
    let ungated = "nodes: [{name: p, POLICY program: {version: '1', command: [code]}}, {name: work, inside: p, TASK}]";
    let begin = |policy: &str| {
        let mut sim = Sim::new(&ungated.replace("POLICY", policy));
        sim.calls(&[WORK, WORK]);
        sim.ok("p[0].work");
        sim.steps("{failure: {message: oops}}");
        sim
    };
    let (mut skipped, mut cancelled) = (begin(""), begin(""));
    skipped.decide("p", DecisionAction::Skip);
    cancelled.spec.cancel = true;
    cancelled.tick();
    for sim in [skipped, cancelled, begin("onFailure: Fail,"), begin("onFailure: Continue,")] {
        assert_eq!((sim.node("p[1].work").phase, sim.live()), (Phase::Cancelled, String::new()));
        assert!(sim.status().phase.is_finished());
    }
}

#[test]
fn a_revision_starts_the_program_afresh() {
    let mut sim = Sim::new(
        "nodes: [{name: p, program: {version: '1', command: [code]}}, {name: work, inside: p, TASK},
                 {name: review, approval: {revise: {to: p, max: 1}}}]",
    );
    sim.calls(&[WORK]);
    sim.ok("p[0].work");
    sim.steps("{result: {}}");
    sim.decide("review", DecisionAction::Revise);
    assert_eq!(sim.job("p").input["calls"], json!([]));
    sim.calls(&[WORK]);
    assert_eq!(sim.job("p[0].work").attempt.number, 2);
}

#[test]
fn the_workflow_has_the_last_word_on_a_calls_input() {
    let mut sim = Sim::new(
        "nodes:
        - {name: p, program: {version: '1', command: [code]}}
        - {name: read, inside: p, agent: {role: reader}, with: {tone: \"'dry'\"}}
        - {name: get, inside: p, effect: {allowedHosts: [example.com], http: {urlFrom: call.url}}}",
    );
    sim.calls(&[
        "{kind: agent, node: read, input: {text: a, tone: wild}}",
        "{kind: effect, node: get, input: {url: 'https://example.com/a'}}",
        "{kind: effect, node: get, input: {url: 'https://elsewhere.example/'}}",
        "{kind: agent, node: read, input: {}}",
    ]);
    assert_eq!(sim.job("p[0].read").input.0, json!({"text": "a", "tone": "dry"}));
    assert_eq!(sim.job("p[1].get").input["url"], "https://example.com/a");
    assert_eq!(sim.results(), "2:Permission 3:Contract");
}

#[test]
fn the_code_stays_on_the_first_commit_while_its_calls_hand_theirs_on() {
    let mut sim = Sim::new(
        "workspace: {mode: Worktree, repository: /repo}
nodes:
- {name: p, program: {version: '1', command: [code]}}
- {name: work, inside: p, agent: {role: mender}}
- {name: gate, inside: p, approval: {}}
- {name: push, inside: p, effect: {requires: [gate], push: {branch: out}}}
- {name: after, TASK}",
    );
    let heads = |sim: &Sim, node: &str| {
        sim.job(node).checkout.unwrap().heads.into_iter().map(|head| head.commit).collect::<Vec<_>>().join(" ")
    };
    let commit = |sim: &mut Sim, node: &str, id: &str| {
        let change = yaml(&format!("{{head: {{commit: {id}, bundle: '{}'}}, fileCount: 1}}", Digest::of(b"")));
        sim.report(node, Report { commit: Some("base".into()), change: Some((change, 1)), ..Report::default() });
    };
    sim.calls(&[WORK]);
    commit(&mut sim, "p[0].work", "reviewed");
    assert_eq!((heads(&sim, "p"), sim.job("p").checkout.unwrap().commit), (String::new(), Some("base".into())));
    sim.calls(&[GATE, WORK]);
    assert_eq!(heads(&sim, "p[2].work"), "reviewed");
    commit(&mut sim, "p[2].work", "later");
    sim.decide("p[1].gate", DecisionAction::Approve);
    sim.calls(&["{kind: effect, node: push, input: {}}"]);
    assert_eq!(heads(&sim, "p[3].push"), "reviewed");
    sim.steps("{result: {}}");
    assert_eq!(heads(&sim, "after"), "later");
}

fn file(name: &str, keeper: Option<&str>) -> Report {
    let artifact = Artifact { name: name.into(), kind: OutputKind::File, digest: Digest::of(name.as_bytes()), size: 1 };
    Report {
        values: [(name.to_owned(), json!(artifact))].into_iter().collect(),
        artifacts: vec![artifact],
        runner: keeper.map(str::to_owned),
        kept: keeper.iter().map(|_| name.to_owned()).collect(),
        ..Report::default()
    }
}

#[test]
fn a_kept_memo_draws_each_activation_to_its_machine() {
    let served = REFUND.replace("command: [code]}", "keep: true}, placement: {runner: {}}");
    let mut sim = Sim::new(&served);
    let mut report = file("memo", Some("desk"));
    report.values.insert("step".into(), yaml(&format!("calls: [{WORK}]")));
    sim.report("p", report);
    sim.report("p[0].work", file("rows", None));
    let job = sim.job("p");
    let places: Vec<_> = job.files.iter().map(|file| (file.pointer.clone(), file.kept_on.as_deref())).collect();
    assert_eq!(places, [(format!("/files/{}", Digest::of(b"rows")), None), ("/memo".into(), Some("desk"))]);
    assert_eq!(job.placement.runner.unwrap().name.unwrap(), "desk");

    let unplaced = Sim::new(&REFUND.replace(", command: [code]", ""));
    assert!(unplaced.why("p").contains("needs a cluster and placement.runner"));
}

#[test]
fn a_retry_of_the_run_finds_each_call_and_keeps_its_key_in_whatever_order_they_come() {
    let workflow = REFUND.replace("requires: [gate], ", "").replace("name: p,", "name: p, onFailure: Fail,");
    let (lost, receipt) = (PAY.replace('5', "6"), Digest::of(b"receipt"));
    let mut first = Sim::new(&workflow);
    first.calls(&[PAY, &lost]);
    let [paid_key, lost_key] = ["p[0].pay", "p[1].pay"].map(|node| first.job(node).idempotency_key);
    first.report("p[0].pay", Report { receipt: Some(receipt), ..Report::default() });
    first.steps("{failure: {message: oops}}");

    let mut retry = first.then(&library(&workflow), "retryOf: {run: run}");
    retry.calls(&[&lost, PAY, PAY]);
    let recalls = retry.actions.iter().filter_map(|it| if let Action::Recall(it) = it { Some(it) } else { None });
    let (found, keys): (Vec<_>, Vec<_>) =
        recalls.map(|it| (it.in_earlier_run(&first.state), it.assignment.idempotency_key.clone())).unzip();
    assert_eq!(found, [Err("it ended Cancelled in run".into()), Ok(receipt), Err("it did not run in run".into())]);
    assert_eq!(keys[..2], [lost_key, paid_key]);
    assert!(!keys[..2].contains(&keys[2]));
}
