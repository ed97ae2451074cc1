//! Reads and writes the limits that a request sets on its answer.

use serde_json::{Value, json};

use super::Api;
use crate::json::{items, items_mut, remove};

const LONGEST_ANSWER: u64 = 32_000;
/// For a chat that names no limit. Providers refuse one above the model's own, and current models all allow this.
const USUAL_CHAT_ANSWER: u64 = 16_000;
const MOST_SEARCHES: u64 = 5;
/// The least thinking that Anthropic can be asked for.
const SHORTEST_THINKING: u64 = 1024;

#[derive(Clone, Copy)]
pub struct Limits {
    pub output: u64,
    pub searches: u64,
}

impl Limits {
    pub fn wanted(api: Api, body: &Value, searches: bool) -> Self {
        let fields =
            ["/max_completion_tokens", "/max_tokens", "/max_output_tokens", "/generationConfig/maxOutputTokens"];
        let output = fields.into_iter().find_map(|field| body.pointer(field)?.as_u64());
        let output = output.unwrap_or(if api == Api::Chat { USUAL_CHAT_ANSWER } else { LONGEST_ANSWER });
        let uses = items(&body["tools"]).find_map(|tool| tool["max_uses"].as_u64()).or(body["max_tool_calls"].as_u64());
        let most = if api == Api::Gemini { 1 } else { uses.unwrap_or(MOST_SEARCHES).clamp(1, MOST_SEARCHES) };
        Self { output: output.clamp(1, LONGEST_ANSWER), searches: if searches { most } else { 0 } }
    }

    /// `body` must be an object.
    pub fn impose(self, api: Api, body: &mut Value) {
        let output = json!(self.output);
        match api {
            Api::Messages => {
                body["max_tokens"] = output;
                self.fit_thinking(body);
                for tool in items_mut(body.get_mut("tools")).filter(|tool| tool["type"] == "web_search_20250305") {
                    tool["max_uses"] = json!(self.searches);
                }
            }
            Api::Chat => {
                // OpenAI's own models refuse the older field, and some other servers ignore the newer one.
                let is_openai = body["model"].as_str().is_some_and(|model| model.starts_with("gpt-"));
                let is_newer =
                    body.get("max_completion_tokens").is_some() || (is_openai && body["max_tokens"].is_null());
                remove(body, "max_tokens");
                body[if is_newer { "max_completion_tokens" } else { "max_tokens" }] = output;
                if body["stream"] == true {
                    body["stream_options"] = json!({"include_usage": true});
                }
            }
            Api::Responses => {
                // What is stored could come back as input for the price of its id.
                (body["max_output_tokens"], body["store"]) = (output, json!(false));
                if self.searches > 0 {
                    body["max_tool_calls"] = json!(self.searches);
                }
            }
            Api::Gemini if body["generationConfig"].is_object() => body["generationConfig"]["maxOutputTokens"] = output,
            Api::Gemini => body["generationConfig"] = json!({"maxOutputTokens": output}),
        }
    }

    /// Anthropic refuses a budget for thinking that is not below the answer's limit.
    fn fit_thinking(self, body: &mut Value) {
        if body["thinking"]["budget_tokens"].as_u64().is_none_or(|thinking| thinking < self.output) {
            return;
        }
        if self.output > SHORTEST_THINKING {
            body["thinking"]["budget_tokens"] = json!(SHORTEST_THINKING.max(self.output / 2));
        } else {
            remove(body, "thinking");
            remove(body, "context_management");
        }
    }
}
