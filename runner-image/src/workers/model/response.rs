//! What genai would miss in a provider's response, or stumble over.

use remit_api::protocol::LogKind;
use serde_json::Value;

use crate::{
    json::{items, items_mut},
    log::Log,
};

/// Why the provider gave no answer.
pub fn withheld(log: &Log, body: &Value) -> Option<String> {
    let parts = items(&body["output"]).flat_map(|item| items(&item["content"])).chain([&body["choices"][0]["message"]]);
    if let Some(text) = parts.filter_map(|part| part["refusal"].as_str()).find(|text| !text.is_empty()) {
        log.write(LogKind::Text, text);
        return Some("refusal".to_owned());
    }
    if body["incomplete_details"]["reason"] == "content_filter" {
        return Some("content_filter".to_owned());
    }
    body["promptFeedback"]["blockReason"].as_str().map(|reason| format!("the prompt is blocked ({reason})"))
}

/// What the provider searched the web for.
pub fn queries(body: &Value) -> impl Iterator<Item = &str> {
    let anthropic = items(&body["content"]).filter(|block| block["type"] == "server_tool_use").map(|it| &it["input"]);
    let openai = items(&body["output"]).filter(|item| item["type"] == "web_search_call").map(|it| &it["action"]);
    let gemini = items(&body["candidates"][0]["groundingMetadata"]["webSearchQueries"]);
    anthropic.chain(openai).map(|search| &search["query"]).chain(gemini).filter_map(Value::as_str)
}

/// OpenAI's models write their arguments as text. If that is not JSON it becomes a string, which the tool refuses.
pub fn mend_arguments(body: &mut Value) {
    for (calls, field) in [("/choices/0/message/tool_calls", "/function/arguments"), ("/output", "/arguments")] {
        let calls = items_mut(body.pointer_mut(calls));
        for arguments in calls.filter_map(|call| call.pointer_mut(field)) {
            match arguments.as_str() {
                Some("") => *arguments = "{}".into(),
                Some(text) if serde_json::from_str::<Value>(text).is_err() => *arguments = arguments.to_string().into(),
                _ => {}
            }
        }
    }
}
