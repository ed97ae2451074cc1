//! Reads what an answer used and did, from its whole body or from one event after another.

use std::collections::BTreeSet;

use serde_json::Value;

use super::{Api, tokens::Tokens};
use crate::json::items;

#[derive(Default)]
pub struct Tally {
    tokens: Tokens,
    /// Whether the model has begun to answer.
    began: bool,
    /// Whether the provider has said that the answer is over.
    pub finished: bool,
    /// Why, in Gemini's word.
    pub stop_reason: Option<String>,
    /// The provider's count, once it is final.
    pub count: Option<Tokens>,
    /// Whether the provider turned the request down after all, with a status that said otherwise.
    declined: bool,
    pub error: Option<Value>,
    /// The queries of the searches that succeeded.
    pub found: BTreeSet<String>,
    /// The client's tools that the model has called.
    pub calls: Vec<String>,
    /// The ids and the arguments of Anthropic's searches, which come before their results.
    searches: Vec<(Value, String)>,
    /// The one of them whose arguments are still arriving.
    open_search: Option<usize>,
}

impl Tally {
    pub fn read(&mut self, api: Api, data: &Value) {
        match api {
            Api::Messages => self.message(data),
            Api::Chat => self.completion(data),
            Api::Responses => self.response(data),
            Api::Gemini => self.content(data),
        }
        let error = [&data["error"], &data["response"]["error"]].into_iter().find(|error| !error.is_null());
        if let Some(error) = error.or((data["type"] == "error").then_some(data)) {
            (self.error, self.finished, self.declined) = (Some(error.clone()), true, true);
        }
    }

    /// What is known so far, and `worst` for the rest.
    pub fn at_worst(&self, worst: Tokens) -> Tokens {
        if self.declined && !self.began {
            self.tokens
        } else if self.tokens.input > 0 && worst.searches == 0 {
            Tokens { output: worst.output, ..self.tokens }
        } else {
            worst
        }
    }

    fn message(&mut self, data: &Value) {
        match data["type"].as_str() {
            Some("message_start") => self.message_usage(&data["message"]["usage"]),
            Some("content_block_start") => self.block(&data["content_block"]),
            Some("content_block_delta") => {
                if let Some((_, arguments)) = self.open_search.and_then(|index| self.searches.get_mut(index)) {
                    arguments.push_str(data["delta"]["partial_json"].as_str().unwrap_or_default());
                }
            }
            Some("message_delta" | "message") | None => {
                items(&data["content"]).for_each(|block| self.block(block));
                self.finished = true;
                self.message_usage(&data["usage"]);
            }
            Some(_) => {}
        }
    }

    fn block(&mut self, block: &Value) {
        (self.began, self.open_search) = (true, None);
        match block["type"].as_str() {
            Some("tool_use") => self.call("", &block["name"]),
            Some("server_tool_use") => {
                let arguments = block["input"].get("query").map(|_| block["input"].to_string());
                self.open_search = Some(self.searches.len());
                self.searches.push((block["id"].clone(), arguments.unwrap_or_default()));
            }
            // A search that failed has an object here.
            Some("web_search_tool_result") if block["content"].is_array() => {
                let search = self.searches.iter().rfind(|(id, _)| *id == block["tool_use_id"]);
                let arguments = search.and_then(|(_, arguments)| serde_json::from_str::<Value>(arguments).ok());
                self.found.extend(arguments.and_then(|it| Some(it["query"].as_str()?.to_owned())));
            }
            _ => {}
        }
    }

    fn message_usage(&mut self, usage: &Value) {
        let [fresh, cached, written] =
            ["input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens"].map(|it| count(&usage[it]));
        let searches = count(&usage["server_tool_use"]["web_search_requests"]);
        let tokens = Tokens {
            input: fresh + cached + written,
            cached,
            written,
            output: count(&usage["output_tokens"]),
            searches,
        };
        self.note(tokens, usage["output_tokens"].is_u64());
    }

    fn completion(&mut self, data: &Value) {
        for choice in items(&data["choices"]) {
            self.began = true;
            self.finished |= !choice["finish_reason"].is_null() || choice["message"].is_object();
            for call in items(&choice["delta"]["tool_calls"]).chain(items(&choice["message"]["tool_calls"])) {
                self.call("", &call["function"]["name"]);
            }
        }
        self.openai_usage(&data["usage"], ["prompt_tokens", "prompt_tokens_details", "completion_tokens"]);
    }

    fn response(&mut self, data: &Value) {
        let whole = match data["type"].as_str() {
            Some("response.output_item.added" | "response.output_item.done") => {
                return self.item(&data["item"], data["type"] == "response.output_item.done");
            }
            Some("response.completed" | "response.incomplete" | "response.failed") => {
                // Its searches are counted already, but a client may take its calls from here alone.
                items(&data["response"]["output"]).for_each(|item| self.item(item, false));
                &data["response"]
            }
            Some(_) => return,
            None => {
                items(&data["output"]).for_each(|item| self.item(item, true));
                data
            }
        };
        self.finished = true;
        self.openai_usage(&whole["usage"], ["input_tokens", "input_tokens_details", "output_tokens"]);
    }

    fn item(&mut self, item: &Value, is_done: bool) {
        self.began = true;
        self.call(item["namespace"].as_str().unwrap_or_default(), &item["name"]);
        let action = &item["action"];
        // Opening a page that was found has no fee.
        let is_search = !matches!(action["type"].as_str(), Some("open_page" | "find_in_page"));
        if is_done && item["type"] == "web_search_call" && is_search {
            self.tokens.searches += 1;
            let queries = items(&action["queries"]).chain([&action["query"]]).filter_map(Value::as_str);
            self.found.extend(queries.filter(|_| item["status"] == "completed").map(str::to_owned));
        }
    }

    fn openai_usage(&mut self, usage: &Value, [input, details, output]: [&str; 3]) {
        if self.finished {
            let [cached, written] = ["cached_tokens", "cache_write_tokens"].map(|it| count(&usage[details][it]));
            let has_output = usage[output].is_u64() || usage["total_tokens"].is_u64();
            let input = count(&usage[input]);
            // Some servers count reasoning only in the total.
            let output = count(&usage[output]).max(count(&usage["total_tokens"]).saturating_sub(input));
            self.note(Tokens { input, cached, written, output, searches: 0 }, has_output);
        }
    }

    fn content(&mut self, data: &Value) {
        for candidate in items(&data["candidates"]) {
            self.began = true;
            self.finished |= !candidate["finishReason"].is_null();
            items(&candidate["content"]["parts"]).for_each(|part| self.call("", &part["functionCall"]["name"]));
            let grounding = &candidate["groundingMetadata"];
            let queries: Vec<_> = items(&grounding["webSearchQueries"]).filter_map(Value::as_str).collect();
            self.tokens.searches = self.tokens.searches.max(queries.len() as u64);
            if items(&grounding["groundingChunks"]).next().is_some() {
                self.found.extend(queries.into_iter().map(str::to_owned));
            }
        }
        if !data["promptFeedback"]["blockReason"].is_null() {
            (self.finished, self.declined) = (true, true);
        }
        let reasons = [&data["candidates"][0]["finishReason"], &data["promptFeedback"]["blockReason"]];
        self.stop_reason = reasons.into_iter().find_map(Value::as_str).map(str::to_owned);
        if self.finished {
            let of = |field| count(&data["usageMetadata"][field]);
            let input = of("promptTokenCount") + of("toolUsePromptTokenCount");
            let output = of("candidatesTokenCount") + of("thoughtsTokenCount");
            let output = output.max(of("totalTokenCount").saturating_sub(input));
            self.note(Tokens { input, cached: of("cachedContentTokenCount"), output, ..Tokens::default() }, true);
        }
    }

    fn call(&mut self, namespace: &str, name: &Value) {
        self.calls.extend(name.as_str().filter(|name| !name.is_empty()).map(|name| format!("{namespace}{name}")));
    }

    /// Counts only grow, and a later one may leave out what has not changed.
    fn note(&mut self, new: Tokens, has_output: bool) {
        let old = self.tokens;
        self.tokens = Tokens {
            input: old.input.max(new.input),
            cached: old.cached.max(new.cached),
            written: old.written.max(new.written),
            output: old.output.max(new.output),
            searches: old.searches.max(new.searches),
        };
        if self.count.is_some() || (self.finished && has_output && self.tokens.input > 0) {
            self.count = Some(self.tokens);
        }
    }
}

/// Kept small enough that no sum overflows.
fn count(value: &Value) -> u64 {
    value.as_u64().unwrap_or(0).min(u32::MAX.into())
}
