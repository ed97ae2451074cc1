//! Drafting, as the editor asks for it.

use remit_tests::drafts::{drafted, example};
use serde_json::{Value, json};

use super::{Dashboard, each};
use crate::{
    agents::Model,
    sandbox::{Sandbox, until},
};

fn settle(dashboard: &Dashboard, mut view: Value) -> Value {
    until("the draft has settled", || {
        view = dashboard.send("POST", &format!("/drafts/{}", view["run"].as_str().unwrap()), &json!({})).json(200);
        view["stage"] != "Working"
    });
    view
}

#[test]
fn a_draft_is_runs_of_the_projects_supervisor_and_saves_nothing() {
    let model = Model::saying([drafted("kind: ["), drafted(&example())]);
    let sandbox = Sandbox::new();
    let dashboard = Dashboard::open(&sandbox, "");
    dashboard.send("POST", "/drafts", &json!({"goal": "Post notes"})).refuses(404, "not installed");
    dashboard.send("POST", "/drafts", &json!({"goal": " ", "install": true})).refuses(422, "the goal is empty");
    let first = dashboard.send("POST", "/drafts", &json!({"goal": "Post notes", "install": true})).json(200);
    let stopped = settle(&dashboard, first);
    assert!(stopped["stage"] == "Stopped" && stopped["message"].to_string().contains("ANTHROPIC_API_KEY"), "{stopped}");

    let role = dashboard.get("/roles/drafting-supervisor");
    let (rest, _) = role["yaml"].as_str().unwrap().rsplit_once("\n  worker:").unwrap();
    let yaml =
        format!("{rest}\n  worker: {{type: model, model: any, endpoint: '{}'}}\n", model.server.endpoint("127.0.0.1"));
    dashboard.send("PUT", "/roles/drafting-supervisor", &json!({"yaml": yaml, "version": role["version"]})).json(200);
    let retry = format!("/drafts/{}/retry", stopped["run"].as_str().unwrap());
    // The second time finds the rounds of the first.
    for _ in 0..2 {
        let ready = settle(&dashboard, dashboard.send("POST", &retry, &json!({})).json(200));
        assert_eq!((&ready["stage"], &ready["round"]), (&json!("Ready"), &json!(2)), "{ready}");
        assert_eq!(each(&ready["definitions"], "/name"), "notes-writer notes");
        assert!(ready["terms"].to_string().contains("passed: the revised note is posted"), "{ready}");
    }
    assert_eq!(model.server.requests().len(), 2);
    assert_eq!(each(&dashboard.get("/workflows"), "/name"), "drafting");
}
