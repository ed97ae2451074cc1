//! What a node that a program calls may have, and what it receives.

use remit_api::{Failure, FailureClass, Node, OnFailure};
use serde_json::{Map, Value};

use super::calls::CallKind;
use crate::{
    compile::{Bench, required_inputs},
    diagnostic::Field,
    kinds::Kind,
    run::Site,
};

/// Checks a node that is inside a program.
pub fn check_member(bench: &mut Bench, at: &Field, spec: &Node, kind: &Kind) {
    let cause = "is inside a program, which can call only an agent, a prompt, a task, an effect or an approval";
    bench.require(CallKind::of(kind).is_some(), at, cause);
    let order = [
        ("needs", spec.needs.is_some()),
        ("independent", spec.independent),
        ("when", spec.when.is_some()),
        ("always", spec.always),
        ("approval.revise", spec.approval.as_ref().is_some_and(|gate| gate.revise.is_some())),
    ];
    for (key, _) in order.into_iter().filter(|(_, given)| *given) {
        bench.findings().error(&at.key(key), "is not for a node inside a program, whose code says when it runs");
    }
    let cause = "a call's failure goes to its program; give DeadLetter to ask a person first, or leave it out";
    bench.require(spec.on_failure != Some(OnFailure::Fail), &at.key("onFailure"), cause);
}

impl Site<'_, '_> {
    /// Lays the node's `with` over the input of the program's call, if it is one.
    pub fn with_call(&self, with: Map<String, Value>) -> Result<Map<String, Value>, Failure> {
        let Some(Value::Object(mut input)) = self.frame.call_input(self.slot.draft) else { return Ok(with) };
        input.extend(with);
        let role = self.node.kind.behaviour().staff().and_then(|staff| staff.role.as_ref());
        if let Some(missing) = role.and_then(|role| required_inputs(role).find(|name| !input.contains_key(*name))) {
            let cause = format!("its role needs the input {missing:?}, which the call does not give");
            return Err(Failure::new(FailureClass::Contract, cause));
        }
        Ok(input)
    }
}
