use remit_api::Phase;
use remit_tests::model::Reply;
use serde_json::json;

use super::{install, sent, stand_in_for};
use crate::support::Project;

#[test]
#[ignore = "needs the test cluster"]
fn an_uncertain_case_is_reviewed_and_nothing_is_sent_before_the_gate() {
    let project = Project::new();
    let class = json!({"verdict": "SURE", "category": "account", "priority": "normal", "note": "Sign-in.", "quote": "password"});
    let draft = |verdict: &str, ticket: &str| {
        let citations = json!([{"article": "reset", "quote": "Choose Reset"}]);
        Reply::json(&json!({"verdict": verdict, "note": "A reset.", "reply": "Choose Reset.", "citations": citations}))
            .only_for("drafts the reply")
            .only_for(ticket)
    };
    let replies = vec![
        Reply::json(&class).only_for("its category and priority").forever(),
        draft("ANSWERED", "I forgot"),
        draft("UNSURE", "Someone changed"),
        Reply::json(&json!({"verdict": "BLOCK", "note": "It may be a break-in.", "faults": []}))
            .only_for("second look"),
    ];
    let _model = install(&project, "support-triage", &stand_in_for(&project, "helpdesk"), replies);
    let input = json!({
        "tickets": [{"id": "T1", "message": "I forgot my password."}, {"id": "T2", "message": "Someone changed my password."}],
        "articles": [{"id": "reset", "text": "Choose Reset on the sign-in page."}],
        "send": true,
    });

    let run = project.start("batch", "support-triage", &input);
    run.reaches(Phase::AwaitingApproval);
    assert!(sent(&project).is_empty());

    project.member("ann", "approver", &[]).remit(&["approve", "batch"]).ok();
    let outputs = run.reaches(Phase::Succeeded).outputs();
    assert_eq!(sent(&project), [json!({"ticket": "T1", "text": "Choose Reset."})]);
    assert_eq!([&outputs["sent"], &outputs["forPeople"]], [&json!(["T1"]), &json!(["T2"])]);
    assert_eq!(outputs["cases"][0]["reviewed"], false);
    assert_eq!(outputs["cases"][1]["notes"], json!(["Sign-in.", "A reset.", "It may be a break-in."]));
}
