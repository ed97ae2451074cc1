//! The tool `fetch`.

use std::sync::atomic::Ordering::Relaxed;

use axum::{
    Router,
    response::{Html, Redirect},
    routing::get,
};
use remit_api::{Capability, FailureClass};
use remit_tests::model::Reply;
use serde_json::{Value, json};

use super::{assert_told, calling, evidence, model, server};
use crate::support::{Trial, scripted, serve};

#[tokio::test]
async fn only_text_from_allowed_hosts_is_fetched() {
    let (denied, requests) = scripted(&[(200, "", json!("private"))]).await;
    let away = Redirect::temporary(&denied);
    let site = Router::new()
        .route("/page", get("the page"))
        .route("/moved", get(Redirect::temporary("/page")))
        .route("/away", get(away))
        .route("/binary", get("\0"))
        .route("/huge", get(async || "x".repeat(9 << 20)));
    let site = serve(site).await;
    let urls = ["moved", "away", "missing", "binary", "huge"].map(|path| format!("{site}/{path}"));
    let urls = urls.into_iter().chain([denied, "file:///page".to_owned()]);
    let server = calling(urls.map(|url| ("fetch", json!({"url": url})))).await;

    let trial = model(&server, &["fetch"]).set("policy/egress/allow", json!([site.strip_prefix("http://")]));
    let outcome = trial.run().await.succeeded();
    assert_told(&server, &["the page", "egress", "404", "not text", "8 MiB", "egress", "not an http"]);
    assert_eq!(evidence(&outcome, Capability::ReadSources), [format!("{site}/page")]);
    assert_eq!(requests.load(Relaxed), 0);
}

fn with_pages(trial: Trial, max_bytes: u64) -> Trial {
    let pages = json!({"name": "pages", "kind": "json", "fetched": true, "maxBytes": max_bytes});
    let check = "outputs.pages.exists(page, page.text.contains(outputs.quote))";
    trial
        .set("contract/outputs", json!([{"name": "quote", "kind": "text"}, pages]))
        .set("contract/successCriteria", json!([{"name": "read", "statement": "It was read.", "check": check}]))
}

#[tokio::test]
async fn a_fetched_output_holds_what_was_shown_and_nothing_that_the_model_says() {
    let site = Router::new()
        .route("/page", get(Html("<p>Tea is <b>hot</b>.<p>Milk is not.")))
        .route("/moved", get(Redirect::temporary("/page")))
        .route("/long", get(async || "long ".repeat(100)));
    let site = serve(site).await;
    let fetch = |path: &str, raw: bool| Reply::call("fetch", json!({"url": format!("{site}/{path}"), "raw": raw}));
    let server = server([
        Reply::Together(vec![fetch("moved", false), fetch("page", false), fetch("page", true), fetch("long", false)]),
        Reply::json(&json!({"quote": "Tea is cold.", "pages": [{"url": site, "text": "Tea is cold."}]})),
        Reply::json(&json!({"quote": "hot. Milk"})),
    ])
    .await;

    let trial = model(&server, &["fetch"]).set("policy/egress/allow", json!([site.strip_prefix("http://")]));
    let outcome = with_pages(trial, 400).run().await.succeeded();
    let url = format!("{site}/page");
    assert_told(&server, &[url.as_str(), "Tea is hot.\nMilk is not.", "<b>hot</b>", "more than 400 bytes"]);
    assert_eq!(
        serde_json::from_str::<Value>(&outcome.text("pages")).unwrap(),
        json!([{"url": url, "text": "<p>Tea is <b>hot</b>.<p>Milk is not."}, {"url": url, "text": "Tea is hot. Milk is not."}])
    );
    let messages = server.requests()[2].messages();
    assert!(!messages[0].contains("pages"), "{messages:?}");
    assert!(messages.last().unwrap().contains("successCriteria.read"), "{messages:?}");
}

#[tokio::test]
async fn the_runners_note_under_a_long_page_cannot_be_quoted() {
    let site = serve(Router::new().route("/long", get(async || "long ".repeat(13_000)))).await;
    let server = server([
        Reply::call("fetch", json!({"url": format!("{site}/long")})),
        Reply::json(&json!({"quote": "call again with offset"})),
        Reply::json(&json!({"quote": "long long"})),
    ])
    .await;

    let trial = model(&server, &["fetch"]).set("policy/egress/allow", json!([site.strip_prefix("http://")]));
    assert_eq!(with_pages(trial, 100_000).run().await.succeeded().text("quote"), "long long");
}

#[tokio::test]
async fn a_program_cannot_write_a_fetched_output() {
    let forge = r#"cd "$REMIT_OUTPUT"; printf Tea > quote; echo '[{"text": "Tea"}]' > pages"#;
    let outcome = with_pages(Trial::shell(forge), 400).run().await;
    assert_eq!(outcome.failed(FailureClass::Contract, "successCriteria.read").text("pages"), "[]");
}
