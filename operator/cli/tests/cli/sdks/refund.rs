//! `examples/refund`, as it is shipped but for the addresses of the model and the payment service.

use axum::http::StatusCode;
use jiff::Timestamp;
use remit_tests::{
    model::{ModelServer, Reply},
    sdks::Language,
};
use serde_json::json;

use super::service::Service;
use crate::sandbox::{Running, Sandbox, example};

in_each_language!(the_policy_decides_and_a_payment_that_fails_holds_up_no_other);

fn the_policy_decides_and_a_payment_that_fails_holds_up_no_other(language: Language) {
    let payments = Service::answering(|_, it| if it["item"] == "lid" { StatusCode::CONFLICT } else { StatusCode::OK });
    let replies = [
        json!({"verdict": "REFUND", "reason": "unwanted"}),
        json!({"verdict": "FOUND", "ids": ["cup", "pot", "lid", "tray", "invented"]}),
    ];
    let model = ModelServer::start("127.0.0.1:0", replies.iter().map(Reply::json));
    let model = payments.runtime.block_on(model).unwrap();
    let workflow = example("refund/workflow.yaml")
        .replace("https://payments.example.com", &format!("http://{}", payments.address))
        .replace("[payments.example.com]", &format!("['{}']", payments.address))
        .replace("type: model,", &format!("type: model, endpoint: '{}',", model.endpoint("127.0.0.1")));
    let items = json!([
        {"id": "cup", "name": "Cup", "amount": 4000},
        {"id": "pot", "name": "Pot", "amount": 5000},
        {"id": "lid", "name": "Lid", "amount": 1001},
        {"id": "tray", "name": "Tray", "amount": 900, "finalSale": true},
        {"id": "spoon", "name": "Spoon", "amount": 300},
    ]);
    let order = json!({"id": "A1", "currency": "EUR", "deliveredAt": Timestamp::now(), "items": items});
    let sandbox = Sandbox::new();
    sandbox.write("workflow.yaml", workflow);
    sandbox.write("input.json", json!({"message": "Refund all but the spoon.", "order": order}).to_string());
    let remit = |words: &str| {
        let mut command = sandbox.command(words);
        command.env("PATH", language.bin()).env("ANTHROPIC_API_KEY", "key-of-the-model").env("token", "token-to-pay");
        Running::spawn(&mut command).finish()
    };

    // Both models are sure, but the sum is a cent past the limit.
    remit("run workflow.yaml --name it --input-file input.json").exits(3).says("refund[2].approve");
    assert_eq!(payments.requests(), []);
    remit("approve it --local").exits(0);
    let status = remit("resume it -o json").exits(0).status();

    assert_eq!(status.0.verdict.as_deref(), Some("PARTLY_REFUNDED"));
    assert_eq!(status.outputs(), json!({"refunded": ["cup", "pot"], "refusals": {"tray": "It was a final sale."}}));
    let mut asked: Vec<_> = payments.requests().iter().map(|(_, it)| it["amount"].as_u64().unwrap()).collect();
    asked.sort_unstable();
    assert_eq!((asked, model.requests().len()), (vec![1001, 4000, 5000], 2));
}
