//! A role that remembers, from one `remit run` to the next. Only the model's answers are scripted.

use remit_tests::model::Reply;
use serde_json::{Value, json};

use crate::{
    agents::Model,
    sandbox::{Sandbox, resource},
};

const WORKFLOW: &str = "
nodes:
- {name: reply, with: {subject: input.subject}, agent: {role: writer}}
- {name: gate, approval: {approvers: {users: [tester]}}}";

#[test]
fn a_model_is_shown_why_a_like_run_was_rejected_until_that_is_forgotten() {
    let model = Model::saying(std::iter::repeat_n(Reply::text("Dear customer."), 3));
    let sandbox = Sandbox::with_workflow(WORKFLOW);
    let role = format!(
        "inputs: [{{name: subject}}]\nmemory: {{episodes: 2, about: [subject]}}\n\
         worker: {{type: model, model: claude-haiku-4-5, endpoint: '{}'}}",
        model.server.endpoint("127.0.0.1")
    );
    sandbox.write("role.yaml", resource("AgentRole", "writer", &role));
    let run = |name: &str, subject: &str| {
        let input = json!({"subject": subject}).to_string();
        sandbox.remit_with(&format!("run flow.yaml role.yaml --name {name} --input"), &[&input]).exits(3);
        let request = model.server.requests().pop().unwrap();
        (request.system(), request.messages().concat())
    };
    sandbox.remit("memory list --local").exits(0).says("There are no episodes.");
    assert!(!sandbox.path("state").exists());

    run("monday", "Late parcel");
    sandbox.remit_with("reject monday --local --comment", &["Never promise a date."]);
    sandbox.remit("memory list --local").exits(0).says("monday@").says("Failed").says("Never promise a date.");

    let (system, question) = run("tuesday", "Parcel is late again");
    assert!(system.contains("# Memory") && !system.contains("Never promise"), "{system}");
    let quoted = question.split_once("```json\n").and_then(|(_, rest)| rest.split_once("\n```")).unwrap().0;
    let episode = &serde_json::from_str::<Value>(quoted).unwrap()["remitMemory"][0];
    assert_eq!((&episode["outcome"], &episode["reason"]), (&json!("Failed"), &json!("Rejected")));
    assert_eq!(episode["decisions"][0]["why"], "Never promise a date.");
    sandbox.remit("approve tuesday --local").exits(0);

    sandbox.remit("memory forget --local").exits(2).says("RUN");
    sandbox.remit("memory forget monday --local --role other").exits(2).says("nothing is remembered of monday");
    sandbox.remit("memory forget monday --local").exits(0).says("Forgot 1 run.");
    sandbox.remit("memory list --local -o json").exits(0).says("tuesday").omits("monday");
    let (_, question) = run("wednesday", "Late parcel");
    assert!(question.contains("tuesday") && !question.contains("Never promise"), "{question}");
    for name in ["monday", "tuesday"] {
        sandbox.remit(&format!("verify {name} --local")).exits(0);
    }
    sandbox.remit("memory forget --all --local").exits(0).says("Forgot 1 run.");
    sandbox.remit("memory list --local").exits(0).says("There are no episodes.");
}
