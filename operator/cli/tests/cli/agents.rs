//! Roles that ask, escalate and must prove what they can do. Only the model's answers are scripted.

use remit_api::{CostBasis, FailureClass};
use remit_tests::{
    agents,
    model::{ModelServer, Reply},
};
use serde_json::json;
use tokio::runtime::Runtime;

use crate::sandbox::{Sandbox, resource, until};

pub struct Model {
    pub server: ModelServer,
    _runtime: Runtime,
}

impl Model {
    pub fn saying(replies: impl IntoIterator<Item = Reply>) -> Self {
        let runtime = Runtime::new().unwrap();
        Self { server: runtime.block_on(ModelServer::start("127.0.0.1:0", replies)).unwrap(), _runtime: runtime }
    }

    /// The fields of a worker that uses it.
    fn fields(&self) -> String {
        format!("model: claude-haiku-4-5, endpoint: '{}'", self.server.endpoint("127.0.0.1"))
    }
}

#[test]
fn a_run_stays_for_an_agents_question_and_another_terminal_answers_it() {
    let model = Model::saying([Reply::mcp("remit", "ask", json!({"question": "Which port?"})), Reply::text("Done.")]);
    let worker = format!("{{type: claude-code, command: ['{}'], {}}}", agents::claude().display(), model.fields());
    let sandbox = Sandbox::with_workflow(&format!(
        "questions: {{}}\nnodes: [{{name: work, onFailure: Fail, prompt: {{instructions: Serve., worker: {worker}}}}}]"
    ));
    let running = sandbox.spawn("run flow.yaml --name it");
    until("it asks", || running.has_printed("remit decide it work --local --action answer"));
    sandbox.remit("explain it --local").exits(0).says("question: Which port?");
    sandbox.remit("decide it --local --action answer --value 8080").exits(0);
    running.finish().exits(0);
    assert!(model.server.tool_results()[0].contains("tester answers:\n8080"));
    assert_eq!(sandbox.status("it").node("work").cost_basis, Some(CostBasis::Metered));
    sandbox.remit("logs it --local").exits(0).says("(call)").says("(result)");
}

#[test]
fn a_person_hands_in_what_a_role_did_not_finish_in_time() {
    let sandbox =
        Sandbox::with_workflow("nodes: [{name: a, agent: {role: slow}}]\noutputs: {note: nodes.a.outputs.note}");
    let role =
        "outputs: [{name: note, kind: text}]\nescalation: {after: 1s}\nworker: {type: command, command: [hold, a]}";
    sandbox.write("role.yaml", resource("AgentRole", "slow", role));
    sandbox.remit("run flow.yaml role.yaml --name it").exits(3).says("to take over");
    sandbox.remit("decide it --local --action answer --value Finished").exits(0);
    assert_eq!(sandbox.status("it").outputs(), json!({"note": "Finished"}));
}

#[test]
fn a_strict_role_starts_only_once_an_enrolled_job_has_really_searched() {
    let [boast, found, known] = ["I searched, trust me.", "Found.", "Known."].map(Reply::text);
    let model = Model::saying([boast, Reply::search("rust"), found, known]);
    let sandbox = Sandbox::new();
    for (name, enrol) in [("strict", false), ("enrolling", true)] {
        let role = format!(
            "permissions: {{tools: {{allow: [search]}}}}\nrequires: {{capabilities: [Search], strict: true, enrol: {enrol}}}\n\
             worker: {{type: model, {}}}",
            model.fields()
        );
        sandbox.write(&format!("roles/{name}.yaml"), resource("AgentRole", name, &role));
    }
    let run = |role: &str, code| sandbox.remit(&format!("run roles --role {role} -o json")).exits(code).status();
    let failure = |role| run(role, 1).node(role).failure.clone().unwrap();

    assert_eq!((failure("strict").class, model.server.requests().len()), (FailureClass::Permission, 0));
    assert!(failure("enrolling").message.contains("no search succeeded"));
    run("enrolling", 0);
    let signals = run("strict", 0).node("strict").capabilities[0].clone();
    assert_eq!((signals.available, signals.permitted, signals.evidenced_at.is_some()), (Some(true), true, true));
}
