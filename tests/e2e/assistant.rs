//! `remit draft` and `remit mcp` on a cluster, with no more rights than the chart's roles give.

use remit_tests::{
    drafts::{drafted, example},
    mcp_client::Client,
};
use serde_json::json;

use crate::support::{Project, assert_has, model};

#[test]
#[ignore = "needs the test cluster"]
fn an_editor_drafts_a_workflow_and_their_agent_runs_it_up_to_its_gate() {
    let project = Project::new();
    let (editor, viewer) = (project.member("eve", "editor", &[]), project.member("val", "viewer", &[]));
    let by_model = "{type: model, model: claude-sonnet-5-5, apiKeyRef: {name: model-keys}}";
    let by_command = r#"{type: command, command: [sh, -c, 'echo writing; printf Faster > "$REMIT_OUTPUT/note"']}"#;
    let (_model, endpoint) = model([drafted(&example().replace(by_model, by_command))]);

    let draft = ["draft", "Post notes", "--namespace", &project.namespace, "--endpoint", &endpoint];
    editor.remit(&draft).exits(2).refused(&["catalog install drafting"]);
    editor.remit(&["catalog", "install", "drafting"]).ok();
    assert_has(
        &editor.remit(&draft).exits(3).stdout,
        &["passed: the revised note is posted", "creates workflow/notes"],
    );
    let mut agent = Client::start(editor.remit_command(&["mcp", "--namespace", &project.namespace]));
    let submit = json!({"workflow": "notes", "name": "it", "input": {"change": "Faster start"}});
    assert_has(&agent.call("submit", &submit).unwrap_err(), &["there is no workflow notes"]);

    let runs = editor.get("workflowruns");
    let run = runs["items"][0]["metadata"]["name"].as_str().unwrap();
    editor.remit(&["draft", "--resume", run, "--yes", "--namespace", &project.namespace]).ok();
    agent.call("submit", &submit).unwrap();
    project.find("it").reaches(remit_api::Phase::AwaitingApproval);
    assert_has(&agent.call("get_run", &json!({"run": "it", "wait": 50})).unwrap(), &["AwaitingApproval", "review"]);
    assert_has(&agent.call("logs", &json!({"run": "it"})).unwrap(), &["write | writing"]);
    assert_eq!(agent.call("artifacts", &json!({"run": "it", "node": "write", "output": "note"})).unwrap(), "Faster");
    assert_eq!(project.admin.get("decisions")["items"], json!([]));

    let mut onlooker = Client::start(viewer.remit_command(&["mcp"]));
    assert_has(&onlooker.call("submit", &json!({"workflow": "drafting"})).unwrap_err(), &["val", "cannot create"]);
}
