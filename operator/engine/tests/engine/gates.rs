use remit_api::{
    DecisionAction::{Approve, Choose, Reject, Retry, Revise},
    DecisionSpec, Digest,
    FailureClass::Logic,
    Identity,
};
use remit_engine::Event;
use serde_json::json;

use crate::sim::{Sim, person};

#[test]
fn only_a_named_person_counts_and_only_once() {
    let mut sim = Sim::new(
        "nodes: [{name: g, approval: {approvers: {users: [owner], groups: [leads]}, minApprovals: 2}}, {name: a, TASK}]",
    );
    let lead = sim.decision("g", Approve, person("lead", &["leads"]));
    for (decision, refusal) in [
        (
            sim.decision("g", Approve, person("outsider", &["others"])),
            "outsider may not decide here; owner or members of leads may",
        ),
        (sim.decision("g", Approve, person("system:serviceaccount:team:bot", &["leads"])), "is not a person"),
        (sim.decision("g", Retry, person("owner", &[])), "spec.action: g takes Approve or Reject, not Retry"),
        (sim.decision("a", Approve, person("owner", &[])), "spec.node: a is not waiting for a Decision; it is Queued"),
        (DecisionSpec { evidence: None, ..lead.clone() }, "spec.evidence: Approve must name"),
        (
            DecisionSpec { evidence: Some(Digest::of(b"other")), ..lead.clone() },
            "spec.evidence: is not what g shows now",
        ),
        (DecisionSpec { stamp: None, ..lead.clone() }, "has no author"),
    ] {
        let refused = sim.submit(decision);
        assert!(refused.contains(refusal), "{refusal}: {refused}");
    }
    for _ in 0..2 {
        assert_eq!(sim.send(Event::Decided("same".into(), Box::new(lead.clone()))), Ok(()));
    }
    assert_eq!(sim.submit(lead), "lead has approved already");
    assert_eq!(sim.status().waiting_for.unwrap(), "g: approval by owner or members of leads (1 of 2 given)");
    assert_eq!(sim.submit(sim.decision("g", Approve, Identity { authenticated: false, ..person("laptop", &[]) })), "");
    assert_eq!(sim.live(), "a");
    assert_eq!(sim.node("g").decisions.iter().map(|it| it.authenticated).collect::<Vec<_>>(), [true, false]);
}

#[test]
fn a_gate_changes_hands_at_each_timeout_and_fails_the_run_at_the_last() {
    let approval =
        "{approvers: {groups: [leads]}, timeout: 1d, escalation: [{approvers: {users: [chief]}, timeout: 2d}]}";
    let mut sim = Sim::new(&format!("nodes: [{{name: g, approval: {approval}}}, {{name: a, TASK}}]"));
    sim.pass("1d");
    assert_eq!(sim.status().waiting_for.unwrap(), "g: approval by chief, until 2030-01-04T00:00:00Z");
    assert!(sim.submit(sim.decision("g", Approve, person("lead", &["leads"]))).contains("may not decide"));
    sim.pass("2d");
    assert_eq!(sim.ending(), "ApprovalTimedOut: g: nobody decided in time");
    assert_eq!(sim.phases(), "Failed: g=Failed a=RunEnded");
}

#[test]
fn a_rejection_fails_the_run_through_any_policy() {
    let mut sim = Sim::new(
        "
        nodes:
        - {name: l, onFailure: Continue, loop: {count: 2, parallel: 2}}
        - {name: s, inside: l, subworkflow: {workflow: gated}}
        - {name: a, TASK}",
    );
    sim.decide("l[1].s.gate", Reject);
    assert_eq!(sim.ending(), "Rejected: l[1].s.gate: rejected by lead");
    assert_eq!(sim.node("a").attempts, 0);
}

#[test]
fn a_failure_on_the_way_to_a_gate_never_lets_the_run_past_it() {
    let mut sim = Sim::new(
        "
        nodes:
        - {name: l, onFailure: Continue, loop: {count: 1}}
        - {name: build, inside: l, agent: {role: reader}, with: {text: '1'}}
        - {name: g, inside: l, approval: {}, with: {gist: nodes.build.outputs.gist}}
        - {name: deploy, TASK}",
    );
    sim.fail("l[0].build", Logic, "no");
    assert_eq!(sim.phases(), "Failed: l=Failed l[0].build=Failed l[0].g=Failed deploy=RunEnded");

    let sim =
        Sim::new("nodes: [{name: b, branch: {cases: [{when: input.nothing, to: [g]}]}}, {name: g, approval: {}}]");
    assert_eq!(sim.node("b").waiting.unwrap().actions, [Retry]);
}

#[test]
fn a_revision_runs_the_path_again_and_voids_what_was_seen() {
    let mut sim = Sim::new(
        "
        nodes:
        - {name: before, TASK}
        - {name: draft, TASK, with: {revision: revision}}
        - {name: other, approval: {}}
        - {name: slow, needs: [draft], TASK}
        - {name: g, needs: [draft], approval: {revise: {to: draft, max: 1}}}
        outputs: {by: nodes.g.decision.by}",
    );
    sim.ok("before");
    let first = sim.job("draft");
    assert_eq!(first.input["revision"], json!({"count": 0, "comment": "", "by": ""}));
    sim.ok("draft");
    let stale = ["g", "other"].map(|gate| sim.decision(gate, Approve, person("lead", &[])));

    assert_eq!(
        sim.submit(DecisionSpec {
            comment: Some("Shorter.".into()),
            ..sim.decision("g", Revise, person("editor", &[]))
        }),
        ""
    );
    assert_eq!(sim.phases(), "Running: before=Succeeded draft=Running other=Queued slow=Queued g=Queued");
    assert_eq!(sim.job("draft").input["revision"], json!({"count": 1, "comment": "Shorter.", "by": "editor"}));
    assert_ne!(sim.job("draft").idempotency_key, first.idempotency_key);
    sim.ok("draft slow");
    for decision in stale {
        assert!(sim.submit(decision).starts_with("spec.evidence"));
    }
    assert!(sim.submit(sim.decision("g", Revise, person("editor", &[]))).contains("not Revise"));
    sim.decide("g", Approve);
    sim.decide("other", Approve);
    assert_eq!(sim.outputs(), json!({"by": "lead"}));
}

#[test]
fn each_iterations_gate_has_its_own_evidence() {
    let mut sim = Sim::new(
        "nodes: [{name: l, loop: {count: 2, parallel: 2}}, {name: g, inside: l, approval: {}, with: {x: '1'}}]",
    );
    let first = sim.decision("l[0].g", Approve, person("lead", &[]));
    assert!(sim.submit(DecisionSpec { node: "l[1].g".parse().unwrap(), ..first.clone() }).starts_with("spec.evidence"));
    assert_eq!(sim.submit(first), "");
    assert_eq!(sim.phases(), "AwaitingApproval: l=Running l[0].g=Succeeded l[1].g=AwaitingApproval");
    assert_eq!(*sim.node("l[1].g").waiting.unwrap().subject.unwrap(), json!({"x": 1}));
}

#[test]
fn a_value_that_is_too_large_to_show_hides_no_other() {
    let (long, short) = ("x".repeat(3000), "y".repeat(2000));
    let with = format!("{{message: \"'{long}'\", reply: \"'{short}'\", total: '7'}}");
    let sim = Sim::new(&format!("nodes: [{{name: g, approval: {{}}, with: {with}}}]"));
    assert_eq!(
        *sim.node("g").waiting.unwrap().subject.unwrap(),
        json!({"message": "[too large to show: 3002 bytes]", "reply": short, "total": 7})
    );
}

fn supervised() -> Sim {
    let mut sim = Sim::new(
        "
        nodes:
        - {name: a, TASK, with: {note: revision.comment}}
        - name: s
          supervisor: {role: judge, choose: [x, z], revise: {to: a, max: 1}, ask: {timeout: 1h}, block: true}
        - {name: x, TASK}
        - {name: z, TASK}",
    );
    sim.ok("a");
    sim
}

#[test]
fn a_supervisor_has_only_the_moves_that_it_is_granted() {
    let verdicts = supervised().job("s").contract.verdicts;
    assert_eq!(verdicts.iter().map(|it| it.name.as_str()).collect::<Vec<_>>(), ["REVISE", "CHOOSE", "ASK", "BLOCK"]);
    for (made, phases) in [
        ("CHOOSE", "Running: a=Succeeded s=Succeeded x=NotChosen z=Running"),
        ("REVISE", "Running: a=Running s=Queued x=Queued z=Queued"),
        ("ASK", "AwaitingApproval: a=Succeeded s=AwaitingApproval x=Queued z=Queued"),
        ("BLOCK", "DeadLettered: a=Succeeded s=DeadLettered x=Queued z=Queued"),
    ] {
        let mut sim = supervised();
        sim.say("s", made, "{reason: Because., choice: \"z\\n\"}");
        assert_eq!(sim.phases(), phases);
        let history = sim.status().supervision;
        assert_eq!(
            history.iter().map(|it| (&*it.role, &*it.made, &*it.reason)).collect::<Vec<_>>(),
            [("judge", made, "Because.")]
        );
    }
}

#[test]
fn a_supervisor_with_no_revision_left_hands_over_to_a_person() {
    let mut sim = supervised();
    sim.say("s", "REVISE", "reason: Again.");
    assert_eq!(sim.job("a").input["note"], "Again.");
    sim.ok("a");
    sim.say("s", "REVISE", "reason: Still.");
    assert_eq!(sim.node("s").waiting.unwrap().actions, [Choose, Reject]);
    assert_eq!(sim.offer("s", Choose, "a"), "spec.value: must be one of x, z");
    assert_eq!(sim.offer("s", Choose, "x"), "");
    assert_eq!(sim.live(), "x");
}
