use axum::http::StatusCode;
use jiff::Timestamp;
use remit_api::Phase;
use remit_tests::model::Reply;
use serde_json::json;

use super::{install, sent, stand_in_for};
use crate::support::Project;

#[test]
#[ignore = "needs the test cluster"]
fn the_policy_decides_and_each_item_is_paid_under_its_own_key() {
    let project = Project::new();
    let items = ["cup", "pot", "tray"].map(|id| json!({"id": id, "quote": "all of it"}));
    let replies = vec![
        Reply::json(&json!({"verdict": "REFUND", "reason": "unwanted", "quote": "Refund all of it"})),
        Reply::json(&json!({"verdict": "FOUND", "items": items})),
    ];
    let _model = install(&project, "refund", &stand_in_for(&project, "payments"), replies);
    project.witness.fail_once("refunds", StatusCode::SERVICE_UNAVAILABLE);
    let items = json!([
        {"id": "cup", "name": "Cup", "amount": 4000},
        {"id": "pot", "name": "Pot, 2 litres", "amount": 6001},
        {"id": "tray", "name": "Tray", "amount": 900, "finalSale": true},
        {"id": "spoon", "name": "Spoon", "amount": 300},
    ]);
    let order = json!({"id": "A1", "currency": "EUR", "deliveredAt": Timestamp::now(), "items": items});
    let run = project.start("back", "refund", &json!({"message": "Refund all of it but the spoon.", "order": order}));

    // Both agents are sure, but the sum is a cent past the limit.
    run.reaches(Phase::AwaitingApproval);
    assert!(sent(&project).is_empty());
    project.member("ann", "approver", &[]).remit(&["approve", "back"]).ok();
    let status = run.reaches(Phase::Succeeded);
    assert_eq!(status.verdict.as_deref(), Some("PARTLY_REFUNDED"));
    assert_eq!(status.outputs()["refunded"], json!(["cup", "pot"]));

    let requests = project.witness.requests();
    let keys = requests.iter().map(|request| request.headers["idempotency-key"].to_str().unwrap());
    let mut paid: Vec<_> =
        sent(&project).iter().map(|it| format!("{} {}", it["item"], it["amount"])).zip(keys).collect();
    paid.sort();
    paid.dedup();
    assert_eq!(requests.len(), 3);
    let [(cup, first), (pot, second)] = &paid[..] else { panic!("the retry changed its key: {paid:?}") };
    assert_eq!([cup, pot], [r#""cup" 4000"#, r#""pot" 6001"#]);
    assert_ne!(first, second);
}
