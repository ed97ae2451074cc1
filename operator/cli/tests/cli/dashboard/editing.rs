use serde_json::json;

use super::{Dashboard, each};
use crate::sandbox::{Sandbox, resource};

#[test]
fn the_engine_points_at_the_node_and_the_line() {
    let sandbox = Sandbox::new();
    let ui = Dashboard::open(&sandbox, "");
    let check = |spec: &str| {
        let yaml = format!("# 🙂\n{}", resource("Workflow", "flow", spec));
        let checked = ui.send("POST", "/check", &json!({"yaml": yaml})).json(200);
        (yaml.encode_utf16().collect::<Vec<_>>(), checked)
    };
    let (text, checked) = check("nodes:\n- {name: a, approval: {}}\n- {name: b, needs: [gone], approval: {}}");
    let found = &checked["diagnostics"][0];
    assert_eq!([&found["severity"], &found["node"], &found["field"]], ["error", "b", "spec.nodes[1].needs[0]"]);
    let [from, to] = ["from", "to"].map(|end| usize::try_from(found[end].as_u64().unwrap()).unwrap());
    assert_eq!((String::from_utf16_lossy(&text[from..to]), &found["line"]), ("gone".to_owned(), &json!(9)));

    assert_eq!(each(&check("nodes: [{name: a, aproval: {}}]").1["diagnostics"], "/node"), "a");
    assert_eq!(each(&check("nodes: [{name: a, agent: {role: later}}]").1["diagnostics"], "/severity"), "missing");
    assert_eq!(each(&check("nodes: [").1["diagnostics"], "/severity"), "error");
    assert_eq!(check("nodes: [{name: a, approval: {}}]").1["diagnostics"], json!([]));
}

#[test]
fn a_save_changes_only_its_own_document_and_never_overwrites_another_edit() {
    let sandbox = Sandbox::new();
    let nodes = "# Ask first.\nnodes: [{name: a, approval: {}}]";
    let file = ["before", "flow", "after"].map(|name| resource("Workflow", name, nodes)).concat();
    sandbox.write("team/all.yaml", &file);
    let ui = Dashboard::open(&sandbox, "team");
    let opened = ui.get("/workflows/flow");
    let yaml = opened["yaml"].as_str().unwrap().replace("Ask first", "Ask twice");
    let save = |name: &str, yaml: &str, version| {
        ui.send("PUT", &format!("/workflows/{name}"), &json!({"yaml": yaml, "version": version}))
    };
    save("flow", &yaml.replace("approval: {}", "needs: [a], approval: {}"), Some(&opened["version"]))
        .refuses(422, "line 6");
    assert_eq!(save("flow", &yaml, Some(&opened["version"])).json(200)["yaml"], yaml);
    assert_eq!(sandbox.read("team/all.yaml"), file.replace(opened["yaml"].as_str().unwrap(), &yaml));

    save("flow", &yaml, Some(&opened["version"])).refuses(409, "has been changed since");
    save("flow", &yaml, None).refuses(409, "exists already");
    save("new", &yaml, None).refuses(422, "defines workflow/flow");
    save("new", &yaml.replace("name: flow", "name: new"), None).json(200);
    assert!(sandbox.read("team/workflow-new.yaml").contains("Ask twice"));
    assert_eq!(each(&ui.get("/workflows"), "/name"), "after before flow new");
}

#[test]
fn a_role_shows_what_differs_from_the_catalog_and_is_reset() {
    let sandbox = Sandbox::new();
    sandbox.remit("catalog install change --dir team").exits(0);
    let ui = Dashboard::open(&sandbox, "team");
    let opened = ui.get("/roles/change-builder");
    assert_eq!(opened["catalog"]["edited"], false);
    let opinion = opened["spec"]["opinions"][0]["name"].as_str().unwrap();
    let yaml = opened["yaml"].as_str().unwrap().replace(&format!("name: {opinion}\n"), "name: ours\n");
    let saved = ui.send("PUT", "/roles/change-builder", &json!({"yaml": yaml, "version": opened["version"]})).json(200);
    assert_eq!([&saved["catalog"]["edited"], &saved["catalog"]["original"]], [&json!(true), &opened["spec"]]);
    assert_eq!(saved["spec"]["opinions"][0]["origin"], "org");

    let reset = |body| ui.send("POST", "/roles/change-builder/reset", &body);
    reset(json!({"version": opened["version"]})).refuses(409, "has been changed");
    assert_eq!(reset(json!({"version": saved["version"]})).json(200)["spec"], opened["spec"]);
    sandbox.remit("catalog diff --dir team").exits(0);
}
