//! `remit test`. The manual's examples and the shipped tests show cases that pass; most of these must fail.

use crate::sandbox::{Outcome, Sandbox, resource};

const FLOW: &str = "
nodes:
  - name: each
    loop: {count: 2, parallel: 2}
  - name: build
    inside: each
    with: {index: iteration.index}
    timeout: 1h
    task: {command: [tally, build], outputs: [{name: size, kind: json, required: false, schema: {minimum: 1}}]}
  - name: gate
    approval: {approvers: {groups: [leads]}, timeout: 2d, revise: {to: each, max: 1}}
  - name: route
    branch: {cases: [{when: has(input.loud), to: [shout]}], default: [post]}
  - name: shout
    prompt: {instructions: Shout., worker: {type: model, model: m}, budget: {maxTokens: 100}}
  - name: post
    effect: {requires: [gate], allowedHosts: [example.com], http: {url: 'https://example.com'}}
outputs:
  sizes: nodes.each.results.map(r, r.build.outputs.?size.orValue(0))
";
const APPROVED: &str = "decisions: [{node: gate, action: Approve, groups: [leads]}]";

/// With `cases.yaml`, in which the first case is on line 8 and each takes one line.
fn with_cases(flow: &str, cases: &[&str]) -> Sandbox {
    let sandbox = Sandbox::with_workflow(flow);
    let cases: Vec<_> = cases.iter().enumerate().map(|(at, case)| format!("- {{name: case{at}, {case}}}")).collect();
    sandbox.write(
        "cases.yaml",
        resource("WorkflowTest", "suite", &format!("workflow: flow\ncases:\n{}", cases.join("\n"))),
    );
    sandbox
}

fn test(cases: &[&str]) -> Outcome {
    with_cases(FLOW, cases).remit("test .")
}

#[test]
fn a_case_runs_no_command_and_leaves_no_state() {
    let sandbox =
        with_cases(FLOW, &["results: {build: {}}, runFor: 3d, expect: {reason: ApprovalTimedOut, elapsed: 48h}"]);
    sandbox.remit("test .").exits(0).says("1 passed, 0 failed");
    assert_eq!(sandbox.executions("build"), 0);
    assert!(!sandbox.path("state").exists());
}

#[test]
fn each_expectation_can_fail_and_shows_both_sides() {
    let script = format!("results: {{build: {{outputs: {{size: 3}}, takes: 1m}}, post: {{}}}}, {APPROVED}");
    for (expect, field, expected, actual) in [
        ("phase: Failed", "phase", r#""Failed""#, r#""Succeeded""#),
        ("reason: Rejected", "reason", r#""Rejected""#, "null"),
        ("message: late", "message", r#"text with "late""#, "null"),
        ("verdict: GOOD", "verdict", r#""GOOD""#, "null"),
        ("elapsed: 120s", "elapsed", r#""2m""#, r#""1m""#),
        ("outputs: {sizes: [3, 4]}", "outputs.sizes[1]", "4", "3"),
        ("outputs: {size: null}", "outputs.size", "null", "nothing of this name"),
        ("outputs: {}", "outputs", "{}", r#"{"sizes":[3,3]}"#),
        ("usage: {costUsd: '1'}", "usage.costUsd", r#""1.00""#, r#""0.00""#),
        ("nodes: {post: {phase: Skipped}}", "nodes.post.phase", r#""Skipped""#, r#""Succeeded""#),
        ("nodes: {shout: {skipReason: null}}", "nodes.shout.skipReason", "null", r#""NotChosen""#),
        ("nodes: {build: {attempts: 2}}", "nodes.build.attempts", "2", "1"),
        ("nodes: {build: {input: {index: 0}}}", "nodes.build.input.index", "0", "1"),
        ("nodes: {post: {outputs: {status: 201}}}", "nodes.post.outputs.status", "201", "200"),
        ("nodes: {post: {failure: {class: Logic}}}", "nodes.post.failure", r#"{"class":"Logic"}"#, "null"),
    ] {
        test(&[&format!("{script}, expect: {{{expect}}}")])
            .exits(1)
            .says(&format!("spec.cases[0].expect.{field}: is not as expected"))
            .says(&format!("expected: {expected}\n"))
            .says(&format!("actual: {actual}\n"))
            .says("cases.yaml:8:");
    }
}

#[test]
fn results_are_judged_as_a_workers_are() {
    let failure = |script: &str, class: &str| {
        format!("results: {{build: {script}}}, expect: {{nodes: {{build: {{failure: {class}}}}}}}")
    };
    test(&[
        &failure("{outputs: {size: 0}}", "{class: Contract, message: outputs.size}"),
        &failure("{verdict: FINE}", "{class: Contract, message: not declared}"),
        &failure("{takes: 1h1ms}", "{class: Timeout, message: within 1h}"),
        &failure("{takes: 1h}", "null"),
        "results: {build: {failure: {class: Tests}, outputs: {size: 2}}}, expect: {nodes: {build: {outputs: {size: 2}}}}",
        &format!(
            "input: {{loud: 1}}, results: {{build: {{}}, shout: {{outputs: {{answer: HI}}, tokens: 101}}}}, {APPROVED}, \
             expect: {{usage: {{tokens: 101}}, nodes: {{shout: {{failure: {{class: Budget}}}}}}}}"
        ),
    ])
    .exits(0);
}

#[test]
fn an_instances_own_result_wins_and_run_for_stops_halfway() {
    test(&["results: {build: {takes: 1m}, 'each[1].build': {takes: 9m}}, runFor: 5m, \
            expect: {elapsed: 5m, nodes: {'each[0].build': {phase: Succeeded}, 'each[1].build': {phase: Running}}}"])
    .exits(0);
}

#[test]
fn outputs_too_large_for_status_are_compared_too() {
    let flow = "
nodes: [{name: a, task: {command: [x], outputs: [{name: text, kind: text}]}, reuse: {maxAge: 1d}}]
outputs: {text: nodes.a.outputs.text}";
    let case = |end: &str| {
        let text = "x".repeat(70_000);
        let expected = format!("outputs: {{text: {text}{end}}}");
        format!("results: {{a: {{outputs: {{text: {text}}}}}}}, expect: {{{expected}, nodes: {{a: {{{expected}}}}}}}")
    };
    with_cases(flow, &[&case(""), &case("z")]).remit("test .").exits(1).says("ok   case0").says("2 errors");
}

#[test]
fn a_script_that_does_not_fit_the_run_fails_its_case() {
    let gate = |cue: &str| format!("results: {{build: {{}}}}, decisions: [{{node: gate, {cue}}}]");
    for (script, cause) in [
        ("results: {}", "results: each[0].build ran, but has no result here"),
        ("results: {build: [{}]}", "results.build: each[1].build began attempt 1, but this list is used up"),
        ("results: {build: [{}, {}, {}]}", "results.build[2]: was never used"),
        ("results: {build: {}, post: {}}", "results.post: was never used"),
        ("results: {build: {outputs: {sise: 1}}}", "results.build.outputs.sise: the node has no such output"),
        (
            &format!("results: {{build: {{}}, post: {{outputs: {{status: 503}}}}}}, {APPROVED}"),
            "give its `failure` too",
        ),
        (&gate("action: Approve, groups: [leads], after: 2d"), "decisions[0]: was never used"),
        (&gate("action: Approve"), "decisions[0]: was refused: someone may not decide here"),
        (&gate("action: Reject, groups: [leads], refused: may not"), "was expected to be refused, but it counted"),
        (&gate("action: Retry, refused: may not"), "was refused, but not with \"may not\""),
        ("skip: [gate]", "spec.cases[0].skip[0]: \"gate\" is or holds"),
    ] {
        test(&[&format!("{script}, expect: {{verdict: null}}")]).exits(1).says(cause).says("cases.yaml:8:");
    }
    test(&["results: {build: {}}, expect: {refused: input}"]).exits(1).says("the run was admitted");
    test(&["skip: [gate], expect: {refused: input}"]).exits(1).says("expected: text with \"input\"");
    test(&["skip: [each], expect: {nodes: {build: {attempts: 0}}}"]).exits(1).says("never came to this node");
}

#[test]
fn an_invalid_case_stops_all_from_running() {
    for (case, cause) in [
        ("input: {}", "the case expects nothing"),
        ("expect: {nodes: {gate: {}}}", "expects nothing of this node"),
        ("expect: {refused: input, phase: Failed}", "nothing else can be expected"),
        ("expect: {phsae: Failed}", "did you mean `phase`?"),
        ("expect: {nodes: {gait: {phase: Failed}}}", "there is no node \"gait\"; did you mean \"gate\"?"),
        ("results: {biuld: {}}", "did you mean \"build\"?"),
        ("results: {gate: {}}", "gate runs no worker"),
        ("results: {build: []}", "lists no result"),
        ("results: {build: [{}, {take: 1m}]}", "results.build[1].take: unknown field"),
        ("results: {build: {}, each.build: {}}", "names the same node as"),
        ("results: {'post[1]': {}}", "is not an iteration of a loop"),
        ("results: {'build:repair': {}}", "has no \"repair\" role"),
        ("decisions: [{node: 'run:envelope', action: TopUp}]", "has no `topUp`"),
        ("objects: [{node: gate, object: {}}]", "does not wait for an object"),
    ] {
        let valid = "skip: [gate], expect: {refused: skip}";
        test(&[valid, case]).exits(2).says(cause).says("cases.yaml:9:").omits("passed");
    }
    let sandbox = with_cases(FLOW, &["expect: {phase: Failed}"]);
    sandbox.remit("test flow.yaml").exits(2).says("no WorkflowTest");
    sandbox.remit("test cases.yaml").exits(2).says("no Workflow \"flow\"");
    with_cases("nodes: [{name: a}]", &["expect: {refused: give}"]).remit("test .").exits(2).says("flow.yaml:6");
}

#[test]
fn coverage_lists_what_no_case_reached() {
    let posted = format!("results: {{build: {{}}, post: {{}}}}, {APPROVED}, expect: {{phase: Succeeded}}");
    let missed = "  flow: 5/6 nodes, 4/6 edges
    not reached: shout
    not reached: gate → each (revise)
    not reached: route → shout
";
    test(&[&posted]).exits(0).says(missed);
    let revised = "input: {loud: 1}, results: {build: {}, shout: {outputs: {answer: HI}}}, expect: {phase: Succeeded}, \
        decisions: [{node: gate, action: Revise, groups: [leads]}, {node: gate, action: Approve, groups: [leads]}]";
    test(&[&posted, revised]).exits(0).says("flow: 6/6 nodes, 6/6 edges").omits("not reached");
}

#[test]
fn junit_has_each_case_and_the_text_of_each_failure() {
    let cases = ["skip: [gate], expect: {refused: skip}", "results: {build: {}}, expect: {verdict: \"<&\\e[31m\"}"];
    let sandbox = with_cases(FLOW, &cases);
    sandbox.remit("test . --junit out.xml").exits(1).says("1 passed, 1 failed").omits("\u{1b}");
    let xml = sandbox.read("out.xml");
    for part in [r#"<testsuite name="suite" tests="2""#, r#"failures="1""#, "cases.yaml:9 failed", "&quot;&lt;&amp;"] {
        assert!(xml.contains(part), "{part} is not in:\n{xml}");
    }
    sandbox.remit("test . --junit new/out.xml").exits(1);
    sandbox.remit("test . --junit out.xml/out.xml").exits(2).says("cannot write out.xml/out.xml");
}

#[test]
fn scripted_commits_are_merged_shown_and_published_as_real_ones_are() {
    const WORK: &str = "
workspace: {mode: Worktree, repository: .}
nodes:
  - {name: a, task: &write {command: [write], permissions: {git: {scope: Write}}}}
  - {name: b, independent: true, onFailure: Continue, task: *write}
  - {name: test, needs: [a, b], task: {command: [test]}}
  - {name: push, effect: {push: {branch: fix}}}
";
    let test = |b: &str, test: &str, pushed: &str| {
        let results = format!("results: {{a: {{commit: left}}, b: {b}, test: {test}, push: {{}}}}");
        let nodes = format!("{{a: {{commit: left}}, push: {{outputs: {{commit: {pushed}, branch: fix}}}}}}");
        with_cases(WORK, &[&format!("{results}, expect: {{nodes: {nodes}}}")]).remit("test .")
    };
    test("{commit: right}", "{}", "left+right").exits(0);
    test("{commit: right, failure: {class: Scope}}", "{}", "left").exits(0);
    test("{commit: right}", "{}", "left").exits(1).says("left+right");
    test("{}", "{commit: mine}", "mine").exits(1).says("changes are not kept");
}
