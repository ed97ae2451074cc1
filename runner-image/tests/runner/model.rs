//! The model worker.

use std::sync::atomic::Ordering::Relaxed;

use axum::{Router, body::Body};
use remit_api::{
    FailureClass::{Budget, Contract, Environment, Logic, Permission, Timeout},
    Usd,
    protocol::{LogKind, Spend},
};
use remit_tests::model::{Api, ModelServer, Reply, TOKENS};
use serde_json::{Value, json};
use tokio_util::io::ReaderStream;

use crate::support::{SECRET, Trial, broken_server, scripted, secret_ref, serve, until};

const PROVIDERS: [(&str, &str, Api); 3] = [
    ("anthropic", "claude-sonnet-4-5", Api::Anthropic),
    ("openai", "gpt-5", Api::OpenAi),
    ("gemini", "gemini-2.5-flash", Api::Gemini),
];
/// 1,000 tokens of input at $3 a million, 200 cached at $0.30 and 50 of output at $15.
const MICROS_AN_ANSWER: u64 = 3810;

async fn server(replies: impl IntoIterator<Item = Reply>) -> ModelServer {
    ModelServer::start("127.0.0.1:0", replies).await.unwrap()
}

fn classifier(server: &ModelServer) -> Trial {
    let price = json!({"input": "3", "cachedInput": "0.30", "output": "15"});
    let endpoint = server.endpoint("127.0.0.1");
    let work = json!({"provider": "openai", "model": "small", "endpoint": endpoint, "maxTurns": 3, "price": price});
    let schema = json!({"required": ["score"], "properties": {"score": {"type": "number", "maximum": 1}}});
    Trial::new("model", work)
        .set("prompt", "Sort the case.")
        .set("input/case", "Refund me")
        .set("contract/outputs", json!([{"name": "label", "kind": "json", "schema": schema}]))
        .set("contract/verdicts", json!([{"name": "SORTED"}]))
}

fn scoring(score: u32) -> Reply {
    Reply::json(&json!({"label": {"score": score}, "verdict": "SORTED"}))
}

fn spend_of(answers: u64) -> Spend {
    Spend {
        tokens: Some(answers * TOKENS),
        cost_usd: Some(Usd::from_micros(answers * MICROS_AN_ANSWER)),
        reported: false,
    }
}

#[tokio::test]
async fn each_provider_is_asked_in_its_own_api_and_again_after_a_breach() {
    for (provider, model, api) in PROVIDERS {
        let server = server([scoring(2), scoring(1)]).await;
        let trial = classifier(&server).set("work/model/provider", provider).set("work/model/model", model);
        let outcome = trial.set("work/model/apiKey", secret_ref()).with_secret(SECRET).run().await.succeeded();
        assert_eq!(outcome.text("label"), r#"{"score":1}"#);
        assert_eq!(outcome.receipt.verdict.as_deref(), Some("SORTED"));
        assert_eq!(outcome.receipt.spend, spend_of(2), "{provider}");
        assert_eq!(outcome.gateway.lines(LogKind::Text).len(), 2);

        let [first, second] = &server.requests()[..] else { panic!("not two requests") };
        assert_eq!((first.api, first.system().as_str()), (api, "Sort the case."));
        assert_eq!(first.key().map(|key| key.trim_start_matches("Bearer ")), Some(SECRET));
        assert!(first.body["model"] == model || first.path.contains(model));
        assert!(first.messages()[0].contains("Refund me"));
        assert_eq!(first.schema()["required"], json!(["label", "verdict"]), "{}", first.body);
        assert_eq!(first.max_tokens(), Some(16_000));
        assert!(second.messages()[2].contains("outputs.label"), "{}", second.body);
    }
}

#[tokio::test]
async fn effort_reaches_each_provider() {
    let fields = ["/thinking", "/reasoning_effort", "/generationConfig/thinkingConfig"];
    for ((provider, model, _), field) in PROVIDERS.into_iter().zip(fields) {
        let server = server([scoring(1), scoring(1)]).await;
        let trial = classifier(&server).set("work/model/provider", provider).set("work/model/model", model);
        trial.run().await.succeeded();
        trial.set("work/model/effort", "high").run().await.succeeded();
        let asked: Vec<_> = server.requests().iter().map(|it| it.body.pointer(field).is_some()).collect();
        assert_eq!(asked, [false, true], "{provider}");
    }
}

#[tokio::test]
async fn anthropic_is_never_asked_to_think_past_the_limit_of_its_answer() {
    for tokens in [100_000, 10_000, 3_500, 2_500] {
        let server = server([scoring(1)]).await;
        let trial = classifier(&server).set("work/model/provider", "anthropic").set("work/model/effort", "high");
        trial.set("work/model/model", "claude-haiku-4-5").set("allowance/tokens", tokens).run().await;
        let request = &server.requests()[0];
        let thinking = request.body["thinking"]["budget_tokens"].as_u64();
        assert!(thinking < request.max_tokens() && thinking.is_some() == (tokens > 3_000), "{}", request.body);
    }
}

#[tokio::test]
async fn a_compatible_endpoint_needs_no_key_and_gets_the_name_as_written() {
    let server = server([Reply::Text("Billing.".into())]).await;
    let trial = classifier(&server).set("contract", json!({})).output("answer", "text");
    let outcome = trial.set("work/model/model", "acme/coder-high").set("work/model/price", ()).run().await.succeeded();
    assert_eq!(outcome.text("answer"), "Billing.");
    assert_eq!(outcome.receipt.spend, Spend { tokens: Some(TOKENS), cost_usd: None, reported: false });
    assert!(outcome.gateway.lines(LogKind::Runner)[0].contains("acme/coder-high has no price"));

    let request = &server.requests()[0];
    assert_eq!((request.key(), request.schema().is_null()), (None, true));
    assert_eq!(request.body["model"], "acme/coder-high");
}

#[tokio::test]
async fn a_model_is_shown_the_text_of_files() {
    let server = server([scoring(1), scoring(1)]).await;
    for bytes in [&b"the whole story"[..], b"\xff"] {
        classifier(&server).with_file("file", bytes).run().await.succeeded();
    }
    assert!(server.requests()[0].messages()[0].contains("the whole story"));
    assert!(server.requests()[1].messages()[0].contains("it is not text"));
}

#[tokio::test]
async fn asking_again_is_bounded() {
    let server = server([Reply::Text(String::new()), Reply::Text("Sure!".into()), scoring(2), scoring(1)]).await;
    let outcome = classifier(&server).run().await.failed(Contract, "outputs.label");
    assert_eq!((server.requests().len(), outcome.receipt.spend), (3, spend_of(3)));
}

#[tokio::test]
async fn json_in_a_code_block_is_an_answer() {
    let fenced = "```json\n{\"label\": {\"score\": 0}, \"verdict\": \"SORTED\"}\n```";
    let server = server([Reply::Text(fenced.into())]).await;
    assert_eq!(classifier(&server).run().await.succeeded().text("label"), r#"{"score":0}"#);
}

#[tokio::test]
async fn the_allowance_bounds_each_request_and_their_number() {
    for (field, nothing, one_answer) in [("tokens", json!(50), json!(2400)), ("costUsd", json!("0"), json!("0.0085"))] {
        let server = server([scoring(2), scoring(1)]).await;
        let allowing = |amount| classifier(&server).set(&format!("allowance/{field}"), amount);
        assert_eq!(allowing(nothing).run().await.failed(Budget, "no room").receipt.spend, Spend::NOTHING);
        assert_eq!(allowing(one_answer).run().await.failed(Budget, "no room").receipt.spend, spend_of(1));

        let [request] = &server.requests()[..] else { panic!("not one request") };
        assert!(request.max_tokens().unwrap() < 400);
    }
}

#[tokio::test]
async fn an_answer_that_was_cut_short_is_paid_for_and_not_used() {
    for (provider, ..) in PROVIDERS {
        let server = server([Reply::CutShort("{".into())]).await;
        let outcome = classifier(&server).set("work/model/provider", provider).run().await;
        assert_eq!(outcome.failed(Budget, "cut short").receipt.spend, spend_of(1));
    }
}

#[tokio::test]
async fn a_refusal_has_a_class_and_costs_nothing() {
    for (status, class, ending) in [
        (429, Environment, "answered 429"),
        (529, Environment, "answered 529"),
        (401, Permission, "answered 401: not [redacted]"),
        (404, Logic, "answered 404: not [redacted]"),
    ] {
        let server = server([Reply::Error(status, format!("not {SECRET}"))]).await;
        let trial = classifier(&server).set("work/model/apiKey", secret_ref()).with_secret(SECRET);
        let receipt = trial.run().await.failed(class, ending).receipt;
        assert!(receipt.failure.unwrap().message.ends_with(ending));
        assert_eq!((server.requests().len(), receipt.spend), (1, Spend::NOTHING));
    }
}

#[tokio::test]
async fn a_request_with_no_answer_is_charged_at_its_worst() {
    let server = server([Reply::Hang, Reply::Hang]).await;
    let trial = classifier(&server);
    let stop = async {
        until(|| server.requests().pop()).await;
        trial.stop.cancel();
    };
    let (stopped, ()) = tokio::join!(trial.run(), stop);
    let late = classifier(&server).set("timeout", "3s").run().await;
    let dropped = classifier(&server).set("work/model/endpoint", broken_server().await).run().await;
    for outcome in [stopped.failed(Environment, "stop"), late.failed(Timeout, "3s"), dropped.failed(Environment, "")] {
        let Spend { tokens, cost_usd, .. } = outcome.receipt.spend;
        assert!(tokens > Some(16_000) && cost_usd > Some(Usd::from_micros(16_000 * 15)));
    }
}

async fn asking(provider: &str, endpoint: String) -> Trial {
    classifier(&server([]).await).set("work/model/provider", provider).set("work/model/endpoint", endpoint)
}

fn completion(message: &Value) -> Value {
    let usage = json!({"prompt_tokens": 10, "completion_tokens": 5, "total_tokens": 15});
    json!({"choices": [{"message": message, "finish_reason": "stop"}], "usage": usage})
}

#[tokio::test]
async fn a_busy_provider_is_waited_for_at_no_cost() {
    let answer = completion(&json!({"content": r#"{"label": {"score": 1}, "verdict": "SORTED"}"#, "refusal": null}));
    let delay = json!({"error": {"details": [{"retryDelay": "0.5s"}]}});
    let (url, requests) = scripted(&[(429, "1", json!({})), (429, "", delay), (200, "", answer)]).await;
    let outcome = asking("openai", url).await.run().await.succeeded();
    assert_eq!((requests.load(Relaxed), outcome.receipt.spend.tokens), (3, Some(15)));

    let trial = asking("openai", scripted(&[(529, "200", json!({}))]).await.0).await;
    let stop = async {
        until(|| trial.gateway.lines(LogKind::Runner).into_iter().find(|line| line.ends_with("200 s; waiting"))).await;
        trial.stop.cancel();
    };
    assert_eq!(tokio::join!(trial.run(), stop).0.failed(Environment, "stop").receipt.spend, Spend::NOTHING);
}

#[tokio::test]
async fn what_asking_again_cannot_mend_is_asked_once_and_charged_as_counted() {
    let refusal = completion(&json!({"content": null, "refusal": "I will not."}));
    let block = json!({"promptFeedback": {"blockReason": "SAFETY"}});
    let error = |error: Value| json!({"error": error});
    let capped = json!({"type": "rate_limit_error", "details": {"error_code": "enforced_spend_limit_reached"}});
    let wrong_key = json!({"message": "API key not valid.", "details": [{"reason": "API_KEY_INVALID"}]});
    let mut counted_block = block.clone();
    counted_block["usageMetadata"] = json!({"promptTokenCount": 10, "totalTokenCount": 10});
    for (provider, status, body, class, words, tokens) in [
        ("openai", 429, json!({"error": {"code": "insufficient_quota"}}), Permission, "out of quota", 0),
        ("openai", 429, error(json!({"code": "project_spend_limit_exceeded"})), Permission, "out of quota", 0),
        ("anthropic", 429, error(capped), Permission, "out of quota (enforced_spend_limit_reached)", 0),
        ("anthropic", 400, error(json!({"message": "Your credit balance is too low."})), Permission, "out of quota", 0),
        ("anthropic", 400, error(json!({"message": "messages: empty"})), Logic, "messages: empty", 0),
        ("openai", 402, json!({}), Permission, "out of quota", 0),
        ("gemini", 400, error(wrong_key), Permission, "API key not valid", 0),
        ("openai", 200, refusal, Logic, "withheld the answer: refusal", 15),
        ("gemini", 200, block, Logic, "blocked (SAFETY)", 0),
        ("gemini", 200, counted_block, Logic, "blocked (SAFETY)", 10),
    ] {
        let (url, requests) = scripted(&[(status, "1", body)]).await;
        let outcome = asking(provider, url).await.run().await.failed(class, words);
        assert_eq!((requests.load(Relaxed), outcome.receipt.spend.tokens), (1, Some(tokens)));
        assert_eq!(outcome.gateway.lines(LogKind::Text) == ["I will not."], words.ends_with("refusal"));
    }
}

#[tokio::test]
async fn a_response_with_no_end_is_given_up() {
    let endless = || async { Body::from_stream(ReaderStream::new(tokio::io::repeat(b' '))) };
    let url = serve(Router::new().fallback(endless)).await;
    asking("openai", url).await.run().await.failed(Logic, "more than 4 MiB");
}

#[tokio::test]
async fn a_hosted_model_with_no_key_or_no_price_is_never_asked() {
    // With no tokens, no request could leave even if these checks let it.
    let trial = classifier(&server([]).await).set("allowance/tokens", 0).set("work/model/endpoint", ());
    trial.run().await.failed(Permission, "small needs a key");
    let trial = trial.set("work/model/apiKey", secret_ref()).with_secret(SECRET).set("work/model/price", ());
    let outcome = trial.run().await.failed(Permission, "maxCostUsd cannot be enforced; add the model under `prices`");
    assert_eq!(outcome.receipt.spend, Spend::NOTHING);
}
