//! The HTTP effect.

use std::sync::{Arc, Mutex, atomic::Ordering::Relaxed};

use axum::{
    Router,
    http::{HeaderMap, Method, StatusCode},
};
use remit_api::FailureClass::{Environment, Logic, Permission, Timeout};
use serde_json::json;

use crate::support::{SECRET, Trial, broken_server, scripted, secret_ref, serve};

type Seen = Arc<Mutex<Vec<(Method, HeaderMap, String)>>>;

/// A server that gives one answer to everything.
async fn answering(status: u16, location: &str, body: &str) -> (String, Seen) {
    let seen = Seen::default();
    let (record, status) = (seen.clone(), StatusCode::from_u16(status).unwrap());
    let answer = (status, [("location", location.to_owned())], body.to_owned());
    let handler = move |method: Method, headers: HeaderMap, body: String| async move {
        record.lock().unwrap().push((method, headers, body));
        answer
    };
    (serve(Router::new().fallback(handler)).await, seen)
}

fn effect(url: &str) -> Trial {
    let credential = json!({"header": "Authorization", "prefix": "Bearer ", "secretKeyRef": secret_ref()});
    let work = json!({"method": "PUT", "url": url, "credentials": [credential], "body": {"title": "a \"b\""}});
    let outputs = json!([
        {"name": "status", "kind": "json"},
        {"name": "body", "kind": "text"},
        {"name": "json", "kind": "json", "required": false},
    ]);
    Trial::new("http", work).set("contract/outputs", outputs).with_secret(&format!("{SECRET}\n"))
}

#[tokio::test]
async fn sends_the_request_with_its_key_and_keeps_the_answer() {
    let (url, seen) = answering(201, "/", r#"{"id": 7}"#).await;
    let outcome = effect(&url).set("work/http/headers", json!({"X-Team": "blue"})).run().await.succeeded();
    assert_eq!(["status", "body", "json"].map(|name| outcome.text(name)), ["201", r#"{"id": 7}"#, r#"{"id": 7}"#]);

    let [(method, headers, body)] = &seen.lock().unwrap()[..] else { panic!("not one request") };
    assert_eq!((method, body.as_str()), (&Method::PUT, r#"{"title":"a \"b\""}"#));
    assert_eq!(headers["authorization"], format!("Bearer {SECRET}"));
    assert_eq!(headers["idempotency-key"], "same-each-time");
    assert_eq!(headers["x-team"], "blue");
}

#[tokio::test]
async fn an_action_that_happened_succeeds_whatever_the_answer_holds() {
    let deep = "[".repeat(120) + &"]".repeat(120);
    for (body, start) in [(format!("hi {SECRET}"), "hi [redacted]"), ("é".repeat(2 << 20), "éé"), (deep, "[[")] {
        let outcome = effect(&answering(200, "/", &body).await.0).run().await.succeeded();
        assert!(outcome.text("body").starts_with(start));
        assert_eq!(outcome.receipt.artifacts.len(), 2);
    }
}

#[tokio::test]
async fn the_status_chooses_the_class() {
    for (status, class) in [(503, Environment), (429, Environment), (403, Permission), (422, Logic)] {
        let outcome = effect(&answering(status, "/", "why").await.0).run().await.failed(class, &status.to_string());
        assert_eq!(outcome.text("body"), "why");
    }
}

#[tokio::test]
async fn a_redirect_cannot_lead_to_another_host() {
    let (elsewhere, seen) = answering(200, "/", "").await;
    effect(&answering(307, &elsewhere, "").await.0).run().await.failed(Logic, "redirects are not followed");
    assert!(seen.lock().unwrap().is_empty());
}

#[tokio::test]
async fn no_answer_is_a_failure_that_keeps_the_path_to_itself() {
    let url = broken_server().await;
    let outcome = effect(&format!("{url}/hooks/private")).run().await.failed(Environment, &url);
    assert!(!outcome.receipt.failure.unwrap().message.contains("private"));

    let silent = serve(Router::new().fallback(std::future::pending::<()>)).await;
    effect(&silent).set("timeout", "1s").run().await.failed(Timeout, "1s");
}

#[tokio::test]
async fn a_header_cannot_hold_another() {
    let (url, seen) = answering(200, "/", "").await;
    effect(&url).set("work/http/headers", json!({"X-Team": "a\r\nX-Admin: 1"})).run().await.failed(Logic, "X-Team");
    assert!(seen.lock().unwrap().is_empty());
}

#[tokio::test]
async fn a_busy_server_is_waited_for_within_a_bound() {
    let past = "Wed, 21 Oct 2015 07:28:00 GMT";
    let (url, requests) = scripted(&[(429, "1", json!(0)), (503, past, json!(0)), (200, "1", json!(7))]).await;
    assert_eq!(effect(&url).run().await.succeeded().text("json"), "7");
    assert_eq!(requests.load(Relaxed), 3);

    for (status, wait, sent) in
        [(429, "301", 1), (429, "Fri, 01 Jan 2100 00:00:00 GMT", 1), (500, "1", 1), (529, "0", 11)]
    {
        let (url, requests) = scripted(&[(status, wait, json!(0))]).await;
        effect(&url).run().await.failed(Environment, &status.to_string());
        assert_eq!(requests.load(Relaxed), sent);
    }
}
