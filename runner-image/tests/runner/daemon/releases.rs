//! A Runner that is older than its gateway.

use remit_api::{Digest, FailureClass::Environment, protocol::Spend};
use serde_json::{Value, json};

use super::Machine;
use crate::support::Trial;

#[tokio::test]
async fn what_it_does_not_know_fails_that_attempt_by_name_and_no_other() {
    let cases: [(fn(&mut Value), _); 4] = [
        (|it| it["policy"]["devices"] = json!([]), "assignment's policy.devices"),
        (|it| it["work"] = json!({"browser": {}}), "assignment's work: unknown variant `browser`"),
        (|it| it["policy"]["tools"] = json!(["dance"]), "policy.tools[0]: unknown variant `dance`"),
        (|it| it["contract"] = later_contract(), "assignment's contract.outputs[0].sealed"),
    ];
    let machine = Machine::paired("").await;
    let (_daemon, mut last) = (machine.start(), None);
    for (later, named) in cases {
        machine.gateway.books().later = Some(later);
        let outcome = machine.gateway.run(&Trial::shell("echo ran")).await.failed(Environment, named);
        assert_eq!((outcome.stdout().len(), outcome.receipt.spend), (0, Spend::NOTHING));
        last = Some(outcome.receipt.contract_digest);
    }
    assert_eq!(last, Some(Digest::of_json(&later_contract())), "the gateway must know its own contract again");

    machine.gateway.books().later = None;
    assert_eq!(machine.gateway.run(&Trial::shell("echo ran")).await.succeeded().stdout(), ["ran"]);
    machine.until_idle().await;
}

fn later_contract() -> Value {
    json!({"outputs": [{"name": "report", "kind": "text", "sealed": true}]})
}
