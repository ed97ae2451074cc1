use serde_json::json;

use super::Dashboard;
use crate::sandbox::Sandbox;

#[test]
fn only_the_link_lets_a_browser_in_and_only_from_the_page_itself() {
    let sandbox = Sandbox::new();
    let ui = Dashboard::open(&sandbox, "");
    let host = format!("Host: {}", ui.host);
    assert!(ui.host.starts_with("127.0.0.1:"));
    ui.raw("GET /api/session", &[&host], "").refuses(401, "open the link");
    ui.raw("GET /api/session", &[&host, "Authorization: Bearer guess"], "").refuses(401, "open the link");
    assert!(!ui.raw("GET /auth/link?token=guess", &[&host], "").head.contains("set-cookie"));

    let head = ui.raw(&format!("GET /auth/link?token={}", ui.token), &[&host], "").head;
    let cookie = head.lines().find_map(|line| line.strip_prefix("set-cookie: ")).unwrap();
    assert!(cookie.contains("httponly") && cookie.contains("samesite=strict"), "{cookie}");
    let cookie = format!("Cookie: other=é; {}", cookie.split(';').next().unwrap());
    let session = ui.raw("GET /api/session", &[&host, &cookie, &format!("Origin: http://{}", ui.host)], "").json(200);
    assert_eq!([&session["user"]["username"], &session["project"]], ["tester", "local"]);

    ui.raw("GET /api/session", &["Host: rebound.test", &cookie], "").refuses(403, "only as 127.0.0.1");
    for foreign in ["Origin: http://127.0.0.1:1", "Origin: null", "Sec-Fetch-Site: same-site"] {
        ui.raw("POST /api/projects/local/runs/a/cancel", &[&host, &cookie, foreign], "").refuses(403, "another site");
    }
    ui.raw("POST /api/projects/local/check", &[&host, &cookie, "Content-Type: text/plain"], "{}").refuses(422, "json");

    let page = ui.raw("GET /runs/any", &[&host, "Sec-Fetch-Site: cross-site"], "");
    assert!(page.head.contains("default-src 'none'; script-src 'self';"), "{}", page.head);
    assert!(!page.text(200).contains("__CSP_NONCE__"));
}

#[test]
fn every_described_route_is_served_and_needs_the_token() {
    let sandbox = Sandbox::new();
    let ui = Dashboard::open(&sandbox, "");
    let description = ui.get("/api/openapi.json");
    let stored = std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../ui/openapi.json")).unwrap();
    assert!(description == serde_json::from_str::<serde_json::Value>(&stored).unwrap(), "run tests/generate");
    for (path, operations) in description["paths"].as_object().unwrap() {
        for (method, operation) in operations.as_object().unwrap() {
            let request = format!("{} {}", method.to_uppercase(), path.replace(['{', '}'], ""));
            ui.raw(&request, &[&format!("Host: {}", ui.host)], "").refuses(401, "Unauthenticated");
            assert_eq!(operation["responses"].as_object().unwrap().len(), 2, "{request}");
        }
    }
    let clashes: Vec<_> =
        description["components"]["schemas"].as_object().unwrap().keys().filter(|it| it.ends_with('2')).collect();
    assert!(clashes.is_empty(), "{clashes:?}");
    for (name, schema) in description["components"]["schemas"].as_object().unwrap() {
        for (field, schema) in schema["properties"].as_object().into_iter().flatten() {
            let is_described =
                schema.get("description").is_some() || ["metadata", "spec", "status"].contains(&&**field);
            assert!(is_described, "{name}.{field} has no description");
        }
    }
    ui.ask("/api/nothing").refuses(404, "no such route");
}

#[test]
fn bad_requests_are_told_what_is_wrong() {
    let sandbox =
        Sandbox::with_workflow("{inputSchema: {type: object, required: [topic]}, nodes: [{name: a, approval: {}}]}");
    let ui = Dashboard::open(&sandbox, "flow.yaml");
    ui.ask("/runs/..%2Fstore").refuses(422, "run: ");
    ui.ask("/runs/gone").refuses(404, "no run named gone");
    ui.ask("/api/projects/other/runs").refuses(404, "the only project is local");
    ui.ask("/runs?limit=0").refuses(422, "limit: ");
    ui.ask("/runs?phase=Done").refuses(422, "phase: ");
    ui.ask("/statistics?days=400").refuses(422, "days: ");
    ui.send("POST", "/runs", &json!({"spec": {"workflowRef": {"name": "flow"}}})).refuses(422, "topic");
    ui.send("POST", "/runs", &json!({"spec": {"workflowRef": {}}})).refuses(422, "spec.workflowRef");
}
