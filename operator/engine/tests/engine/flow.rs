use remit_api::{DecisionAction, FailureClass::Logic};
use serde_json::json;

use crate::sim::Sim;

#[test]
fn a_node_needs_the_one_before_unless_it_says_otherwise() {
    let mut sim = Sim::new(
        "nodes: [{name: a, TASK}, {name: b, TASK}, {name: c, independent: true, TASK}, {name: d, needs: [b, c], TASK}]",
    );
    for (done, live) in [("a", "b c"), ("c", "b"), ("b", "d"), ("d", "")] {
        sim.ok(done);
        assert_eq!(sim.live(), live);
    }
    assert_eq!((sim.status().progress.unwrap(), sim.outputs()), ("4/4".to_owned(), json!({})));
}

#[test]
fn what_follows_a_skipped_node_still_runs_and_sees_it_empty() {
    let workflow = "
        nodes:
        - {name: a, when: 'false', agent: {role: judge}}
        - {name: b, agent: {role: retired}}
        - {name: c, TASK}
        - {name: d, TASK, with: {a: nodes.a}}";
    let sim = Sim::with(workflow, "skip: [c]");
    assert_eq!(sim.phases(), "Running: a=ConditionFalse b=RoleDisabled c=SkippedByRun d=Running");
    assert_eq!(sim.job("d").input["a"], json!({"phase": "Skipped", "verdict": null, "failure": null, "outputs": {}}));
}

#[test]
fn an_error_in_an_expression_is_a_failure_and_never_false() {
    for (fields, message) in [
        ("when: input.nothing", "a: when: No such key: nothing"),
        ("when: '1'", "a: when: gave a number, not a boolean"),
        ("with: {x: 1 / 0}", "a: with.x: "),
    ] {
        let sim = Sim::new(&format!("nodes: [{{name: a, TASK, onFailure: Fail, {fields}}}]"));
        assert!(sim.ending().starts_with(&format!("NodeFailed: {message}")), "{}", sim.ending());
    }
    let sim = Sim::new("{nodes: [{name: a, join: {}}], outputs: {x: input.nothing}}");
    assert_eq!((sim.ending().as_str(), sim.status().outputs), ("OutputsFailed: outputs.x: No such key: nothing", None));
}

#[test]
fn a_branch_takes_its_first_matching_case() {
    let workflow = "
        nodes:
        - {name: b, branch: {cases: [{when: input.size > 9, to: [x]}, {when: input.size > 0, to: [x, z]}], default: [z]}}
        - {name: x, TASK}
        - {name: after, TASK}
        - {name: z, TASK}
        - {name: end, needs: [after, z], TASK}";
    for (size, phases) in [
        (10, "x=Running after=Queued z=NotChosen end=Queued"),
        (1, "x=Running after=Queued z=Running end=Queued"),
        (0, "x=NotChosen after=NotChosen z=Running end=Queued"),
    ] {
        let sim = Sim::with(workflow, &format!("input: {{size: {size}}}"));
        assert_eq!(sim.phases(), format!("Running: b=Succeeded {phases}"));
    }
}

#[test]
fn a_judge_chooses_by_its_verdict() {
    for (verdict, phases) in [
        ("LEFT", "Running: b=Succeeded l=Running r=NotChosen"),
        ("RIGHT", "Running: b=Succeeded l=NotChosen r=Running"),
        ("LOST", "DeadLettered: b=DeadLettered l=Queued r=Queued"),
    ] {
        let mut sim = Sim::new(
            "nodes: [{name: b, branch: {judge: judge, cases: [{verdict: LEFT, to: [l]}], default: [r]}}, {name: l, TASK}, {name: r, TASK}]",
        );
        sim.say("b", verdict, "{}");
        assert_eq!(sim.phases(), phases);
    }
}

fn three(last: &str, outputs: &str) -> Sim {
    let node = |name: &str| {
        let task = "task: {command: [x], outputs: [{name: v, kind: json}], verdicts: [{name: A}, {name: B}]}";
        format!("{{name: {name}, independent: true, onFailure: Continue, {task}}}")
    };
    let nodes = ["a", "b", "c"].map(node).join(", ");
    Sim::new(&format!(
        "{{nodes: [{nodes}, {{name: m, needs: [a, b, c], onFailure: Fail, {last}}}], outputs: {outputs}}}"
    ))
}

#[test]
fn a_join_counts_successes_and_lets_the_rest_run_on() {
    let mut sim = three("join: {mode: Quorum, quorum: 2}", "{won: nodes.m.outputs.succeeded}");
    sim.ok("c a");
    assert_eq!(sim.phases(), "Running: a=Succeeded b=Running c=Succeeded m=Succeeded");
    sim.fail("b", Logic, "late");
    assert_eq!(sim.outputs(), json!({"won": ["a", "c"]}));

    for (join, phase) in [("{}", "Succeeded"), ("{mode: Any}", "Failed")] {
        let mut sim = three(&format!("join: {join}"), "{}");
        for node in ["a", "b", "c"] {
            sim.fail(node, Logic, "no");
        }
        assert_eq!(sim.status().phase.to_string(), phase);
    }
}

#[test]
fn a_fuse_makes_one_result_by_its_rule() {
    for (fuse, values, expected) in [
        ("{rule: First}", ["1", "2", "3"], "A 1"),
        ("{rule: Best, by: candidate.outputs.v}", ["1", "3", "3"], "B 3"),
        ("{rule: Vote}", ["1", "2", "3"], "B 2"),
        ("{rule: Vote, by: candidate.outputs.v}", ["1", "2", "1.0"], "A 1"),
        ("{rule: Vote, by: candidate.outputs.v}", ["1", "2", "3"], "NodeFailed: m: the vote is a tie between 1 and 2"),
        ("{rule: Merge}", ["{l: [1]}", "{l: [2], k: 0}", "{k: 0}"], r#" {"k":0,"l":[1,2]}"#),
        (
            "{rule: Merge}",
            ["{k: 0}", "{k: 1}", "{}"],
            r#"NodeFailed: m: cannot merge outputs.v.k: "b" has another value"#,
        ),
    ] {
        let mut sim = three(&format!("fuse: {fuse}"), "{verdict: nodes.m.verdict, v: nodes.m.outputs.v}");
        for ((node, verdict), value) in [("a", "A"), ("b", "B"), ("c", "B")].into_iter().zip(values) {
            sim.say(node, verdict, &format!("v: {value}"));
        }
        let result =
            sim.status().outputs.map(|it| format!("{} {}", it["verdict"].as_str().unwrap_or_default(), it["v"]));
        assert_eq!(result.unwrap_or_else(|| sim.ending()), expected, "{fuse}");
    }
}

#[test]
fn a_fusing_role_is_given_the_successes() {
    let mut sim = three("fuse: {role: helper}, with: {goal: \"'short'\"}", "{}");
    sim.fail("a", Logic, "no");
    sim.say("b", "B", "v: 2");
    sim.fail("c", Logic, "no");
    let candidates = json!([{"name": "b", "verdict": "B", "outputs": {"v": 2}}]);
    assert_eq!(*sim.job("m").input, json!({"goal": "short", "candidates": candidates}));
}

#[test]
fn a_subworkflow_maps_its_input_and_outputs() {
    let workflow = "
        nodes: [{name: s, subworkflow: {workflow: double}, with: {value: input.x}}]
        outputs: {result: nodes.s.outputs.result}
        verdict: nodes.s.verdict";
    let mut sim = Sim::with(workflow, "input: {x: 21}");
    sim.ok("s.work s.tidy");
    assert_eq!((sim.outputs(), sim.status().verdict.unwrap()), (json!({"result": 42}), "DOUBLED".into()));

    let sim = Sim::with(workflow, "input: {x: many}");
    assert_eq!(sim.node("s").failure.unwrap().to_string(), "Contract: with.value: \"many\" is not of type \"integer\"");
}

#[test]
fn a_failed_subworkflow_cleans_up_and_can_be_retried_whole() {
    let mut sim = Sim::new("nodes: [{name: s, subworkflow: {workflow: double}, with: {value: '1'}}]");
    let key = sim.job("s.work").idempotency_key;
    sim.fail("s.work", Logic, "broke");
    assert_eq!(sim.phases(), "Running: s=Running s.work=Failed s.tidy=Running");
    sim.ok("s.tidy");
    assert_eq!(sim.status().waiting_for.unwrap(), "s: a person to retry or skip it, after Logic: s.work: broke");
    sim.decide("s", DecisionAction::Retry);
    assert_eq!((sim.job("s.work").attempt.number, sim.job("s.work").idempotency_key), (2, key));
    sim.ok("s.work s.tidy");
    assert_eq!(sim.phases(), "Succeeded: s=Succeeded s.work=Succeeded s.tidy=Succeeded");
}

const WITH_CLEAN_UP: &str = "
    nodes:
    - {name: a, TASK, onFailure: Fail}
    - {name: next, TASK}
    - {name: beside, independent: true, TASK}
    - {name: tidy, needs: [next, beside], always: true, TASK, with: {why: nodes.a.failure}}";

#[test]
fn a_failure_stops_the_rest_and_then_cleans_up() {
    let mut sim = Sim::new(WITH_CLEAN_UP);
    sim.fail("a", Logic, "broke");
    assert_eq!(sim.phases(), "Running: a=Failed next=RunEnded beside=Cancelled tidy=Running");
    assert_eq!(sim.job("tidy").input["why"], json!({"class": "Logic", "message": "broke"}));
    sim.fail("tidy", Logic, "nobody is waited for now");
    assert_eq!(sim.ending(), "NodeFailed: a: broke");
}

#[test]
fn cancel_ends_everything_at_once() {
    let mut sim = Sim::new(WITH_CLEAN_UP);
    sim.fail("beside", Logic, "broke");
    sim.spec.cancel = true;
    sim.tick();
    assert_eq!(sim.phases(), "Cancelled: a=Cancelled next=RunEnded beside=Cancelled tidy=RunEnded");
    assert_eq!((sim.live().as_str(), sim.status().usage.unwrap().sessions), ("", 0));
}

#[test]
fn a_suspended_run_finishes_what_runs_and_starts_nothing() {
    let mut sim = Sim::new("nodes: [{name: a, TASK}, {name: b, TASK}]");
    sim.spec.suspend = true;
    sim.ok("a");
    assert_eq!((sim.live().as_str(), sim.status().waiting_for.unwrap().as_str()), ("", "b: the run to be resumed"));
    sim.spec.suspend = false;
    sim.tick();
    assert_eq!(sim.live(), "b");
}
