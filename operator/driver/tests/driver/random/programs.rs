//! Programs that call at random, and what must hold of their calls.

use remit_api::{
    NodePath, Phase, WorkflowRun,
    protocol::{Assignment, Work},
};
use serde_json::{Value, json};

use super::{dice::Dice, graph::kind_of, witness::Witness};
use crate::harness::World;

/// The step of an activation. A program's command lists the nodes that it may call.
pub fn step(assignment: &Assignment, dice: &mut Dice) -> String {
    let Work::Command(work) = &assignment.work else { panic!("a program is a command") };
    let [calls, results] = ["calls", "results"].map(|part| assignment.input[part].as_array().unwrap());
    let failed = results.iter().rfind(|result| result["failure"].is_object());
    let approved = results.last().is_some_and(|result| result["decision"]["action"] == "Approve");
    let call = |name: &String| match kind_of(name) {
        "sleep" => json!({"kind": "sleep", "input": {"duration": "10s"}}),
        kind => json!({"kind": kind.replace("task", "agent"), "node": name, "input": {"amount": 5}}),
    };
    let step = match failed {
        Some(failed) if dice.chance(30) => json!({"failure": {"message": "uncaught", "call": failed["call"]}}),
        _ if approved => json!({"calls": vec![call(work.command.last().unwrap()); 2]}),
        _ if calls.len() > results.len() && dice.chance(70) => json!({"calls": []}),
        _ if calls.len() > 2 => json!({"result": {"outputs": {"score": 1}, "verdict": "YES"}}),
        _ => json!({"calls": (0..dice.between(1, 2)).map(|_| call(&dice.pick(&work.command))).collect::<Value>()}),
    };
    step.to_string()
}

/// Holds when an attempt is asked for: a program has done its effect no more often than people have approved.
pub async fn check_start(world: &World, run: &WorkflowRun, path: &NodePath, witness: &Witness) {
    let kinds: Vec<_> = path.names().map(kind_of).collect();
    if !kinds.ends_with(&["program", "effect"]) || path.split_helper().1.is_some() {
        return;
    }
    let program: NodePath = path.as_str().rsplit_once('[').unwrap().0.parse().unwrap();
    let state = world.replay(run).await.0;
    let calls = |kind: &'static str| {
        let within = state.nodes().filter(|node| node.name.is_within(&program) && node.started_at.is_some());
        within.filter(move |node| node.name.names().last().map(kind_of) == Some(kind))
    };
    let approved = calls("approval").filter(|gate| gate.phase == Phase::Succeeded);
    let approved = approved.filter(|gate| witness.record().approvers(gate) > 0).count();
    let done = calls("effect").filter(|node| node.name.split_helper().1.is_none()).count();
    assert!((1..=approved).contains(&done), "{path} makes {done} effects on {approved} approvals");
    witness.note("a program's effect follows its gate");
}
