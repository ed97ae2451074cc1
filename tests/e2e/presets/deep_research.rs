use axum::{Router, response::Html, routing::get};
use remit_api::{FailureClass, Phase};
use remit_tests::model::Reply;
use serde_json::json;
use tokio::net::TcpListener;
use tokio_util::task::AbortOnDropHandle;

use super::install;
use crate::support::{Project, RUNTIME, assert_has, host};

const PAGE: &str = "<h1>Survey</h1><p>The bridge has a length of\n<b>912&nbsp;metres</b>.</p>";
const QUOTE: &str = "has a length of 912 metres";

#[test]
#[ignore = "needs the test cluster"]
fn only_a_quotation_from_a_page_that_was_read_reaches_the_report() {
    let project = Project::new();
    let listener = RUNTIME.block_on(TcpListener::bind("0.0.0.0:0")).unwrap();
    let site = format!("{}:{}", host(), listener.local_addr().unwrap().port());
    let pages = Router::new().route("/survey", get(Html(PAGE)));
    let _site = AbortOnDropHandle::new(RUNTIME.spawn(axum::serve(listener, pages).into_future()));

    let url = format!("http://{site}/survey");
    // The model also says what it has read, which must count for nothing.
    let claim = |claim: &str, quote: &str| {
        let claims = json!([{"claim": claim, "quote": quote, "url": url, "primary": true}]);
        Reply::json(&json!({"claims": claims, "gaps": [], "pages": [{"url": url, "text": quote}]}))
    };
    let (scout, specialist) = ("Searches widely", "Settles one part");
    let findings = json!([{"text": "The city measured it.", "claims": ["C1"]}]);
    let replies = vec![
        claim("The scout opened no page.", QUOTE).only_for(scout).forever(),
        Reply::json(&json!({"briefs": [{"ask": "What does the survey say?", "sources": url}]})),
        Reply::call("fetch", json!({"url": url})).only_for(specialist),
        claim("It is a mile long.", "has a length of one mile").only_for(specialist),
        claim("It is 912 m long.", QUOTE).only_for(specialist),
        Reply::json(&json!({"verdict": "VERIFIED", "contradictions": []})),
        Reply::json(&json!({"answer": "912 m.", "confidence": "medium", "findings": findings})),
        Reply::json(&json!({"verdict": "VERIFIED", "supported": [true], "objections": []})),
    ];
    let _model = install(&project, "deep-research", &[(r#"["*"]"#.into(), format!("['{site}']"))], replies);

    let run = project.start("bridge", "deep-research", &json!({"question": "How long is the bridge?"}));
    let status = run.reaches(Phase::Succeeded);
    assert_eq!(status.failure("discover").class, FailureClass::Contract);
    assert_has(&status.failure("discover").message, &["successCriteria.quoted"]);
    let outputs = status.outputs();
    let row = json!({"id": "C1", "claim": "It is 912 m long.", "quote": QUOTE, "url": url, "primary": true});
    assert_eq!([&outputs["matrix"], &outputs["sources"]], [&json!([row]), &json!([{"url": url, "claims": ["C1"]}])]);
    assert_has(outputs["report"].as_str().unwrap(), &["The city measured it. (C1)", QUOTE, "The broad search failed."]);
    assert_eq!(status.verdict.as_deref(), Some("VERIFIED"));
}
