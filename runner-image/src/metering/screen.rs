//! Takes out of a request all that would escape the count or the permissions.
//!
//! Providers keep adding dearer tiers and tools that they run themselves, so only what is known here gets through.

use std::collections::BTreeSet;

use remit_api::{Failure, FailureClass};
use serde_json::Value;

use super::{Api, media};
use crate::json::{items, items_mut, remove};

const COMMON: &str = "model stream temperature top_p top_k tools tool_choice metadata";
const MESSAGES: &str = "messages system max_tokens stop_sequences thinking output_config output_format cache_control \
    context_management";
const CHAT: &str = "messages max_tokens max_completion_tokens stop seed frequency_penalty presence_penalty \
    response_format reasoning_effort verbosity parallel_tool_calls stream_options prompt_cache_key user";
const RESPONSES: &str = "input instructions max_output_tokens max_tool_calls reasoning text include store \
    parallel_tool_calls stream_options prompt_cache_key client_metadata user";
const GEMINI: &str = "contents systemInstruction system_instruction toolConfig safetySettings generationConfig";
const GENERATION_CONFIG: &str = "maxOutputTokens temperature topP topK seed stopSequences frequencyPenalty \
    presencePenalty responseMimeType responseSchema responseJsonSchema thinkingConfig";
/// Each brings in input that the provider has stored. Without it, the request would mean something else.
const STORED: [&str; 5] = ["previous_response_id", "conversation", "prompt", "cachedContent", "cached_content"];

/// Tells by its name whether one of the client's tools may be offered to the model, and called by it.
pub type ToolFilter = dyn Fn(&str) -> bool + Send + Sync;

pub struct Screen<'a> {
    api: Api,
    may_search: bool,
    filter: Option<&'a ToolFilter>,
    /// Whether the provider's search is still in the request.
    pub searches: bool,
    /// What was taken out.
    pub removed: BTreeSet<String>,
}

impl<'a> Screen<'a> {
    pub fn new(api: Api, may_search: bool, filter: Option<&'a ToolFilter>) -> Self {
        Self { api, may_search, filter, searches: false, removed: BTreeSet::new() }
    }

    pub fn pass(&mut self, body: &mut Value) -> Result<(), Failure> {
        let conversation = self.api.conversation();
        let is_reference = |item: &Value| match item["type"].as_str() {
            Some(kind) => kind == "item_reference",
            None => item.get("id").is_some() && item.get("role").is_none(),
        };
        let reference = items(&body[conversation]).any(is_reference).then_some("item_reference");
        if let Some(field) = STORED.into_iter().find(|field| !body[field].is_null()).or(reference) {
            let message = format!("a request has {field}, but input that the provider has stored cannot be metered");
            return Err(Failure::new(FailureClass::Permission, message));
        }
        let own = match self.api {
            Api::Messages => MESSAGES,
            Api::Chat => CHAT,
            Api::Responses => RESPONSES,
            Api::Gemini => GEMINI,
        };
        self.keep_fields(body, &[COMMON, own]);
        if let Some(config) = body.get_mut("generationConfig") {
            self.keep_fields(config, &[GENERATION_CONFIG]);
        }
        if let Some(reasoning) = body.get_mut("reasoning") {
            self.keep_fields(reasoning, &["effort summary context"]);
        }
        // Compaction at the provider is a further request, which its count leaves out.
        if let Some(Value::Array(edits)) = body.pointer_mut("/context_management/edits") {
            edits.retain(|edit| edit["type"].as_str().is_some_and(|kind| kind.starts_with("clear_")));
        }
        if self.api == Api::Messages {
            shorten_cache_lives(body);
        }
        self.keep_tools(body);
        if body["tools"].as_array().is_some_and(Vec::is_empty) {
            for field in ["tools", "tool_choice", "toolConfig", "parallel_tool_calls"] {
                remove(body, field);
            }
        }
        for message in items_mut(body.get_mut(conversation)) {
            self.keep_tools(message);
            if let Some(Value::Array(parts)) = message.get_mut("content") {
                parts.retain_mut(|part| part.pointer_mut("/tool/definition").is_none_or(|it| self.keeps_added(it)));
            }
            if media::leave_out_unbounded(self.api, message) {
                self.removed.insert("an attachment that is neither text nor an inline image".into());
            }
        }
        Ok(())
    }

    fn keep_fields(&mut self, object: &mut Value, lists: &[&str]) {
        let Some(fields) = object.as_object_mut() else { return };
        fields.retain(|name, _| {
            let is_known = lists.iter().flat_map(|list| list.split(' ')).any(|known| known == name);
            self.note(is_known, "the field", name)
        });
    }

    fn keep_tools(&mut self, holder: &mut Value) {
        match holder.get_mut("tools") {
            Some(Value::Array(tools)) if self.api == Api::Gemini => tools.retain_mut(|it| self.keeps_gemini_tool(it)),
            Some(Value::Array(tools)) => tools.retain_mut(|tool| self.keeps_tool(tool, "")),
            _ => remove(holder, "tools"),
        }
    }

    fn keeps_tool(&mut self, tool: &mut Value, namespace: &str) -> bool {
        let name = tool["name"].as_str().or(tool["function"]["name"].as_str()).unwrap_or_default();
        let (name, kind) = (format!("{namespace}{name}"), tool["type"].as_str().unwrap_or("custom").to_owned());
        match kind.as_str() {
            "custom" | "function" => self.filter.is_none_or(|permits| permits(&name)),
            "namespace" => {
                let Some(Value::Array(tools)) = tool.get_mut("tools") else { return false };
                tools.retain_mut(|tool| self.keeps_tool(tool, &name));
                !tools.is_empty()
            }
            "tool_search" if tool["execution"] == "client" => true,
            // Anthropic's later versions run code as well.
            "web_search" | "web_search_preview" | "web_search_20250305" => self.keeps_search(&kind),
            _ => self.note(false, "the provider's tool", &kind),
        }
    }

    /// Anthropic takes a tool's definition in a message too, where no limit on its searches would be set.
    fn keeps_added(&mut self, tool: &mut Value) -> bool {
        match tool["type"].as_str() {
            None | Some("custom") => self.keeps_tool(tool, ""),
            Some(kind) => self.note(false, "the provider's tool", kind),
        }
    }

    fn keeps_gemini_tool(&mut self, tool: &mut Value) -> bool {
        let Some(kinds) = tool.as_object_mut() else { return false };
        kinds.retain(|kind, value| match (kind.as_str(), value) {
            ("functionDeclarations" | "function_declarations", Value::Array(functions)) => {
                functions.retain_mut(|function| self.keeps_tool(function, ""));
                !functions.is_empty()
            }
            ("googleSearch" | "google_search", _) => self.keeps_search(kind),
            _ => self.note(false, "the provider's tool", kind),
        });
        !kinds.is_empty()
    }

    fn keeps_search(&mut self, kind: &str) -> bool {
        self.searches |= self.may_search;
        self.note(self.may_search, "the provider's tool", kind)
    }

    fn note(&mut self, is_kept: bool, what: &str, name: &str) -> bool {
        if !is_kept {
            self.removed.insert(format!("{what} {name:.64}"));
        }
        is_kept
    }
}

/// A cache entry that lives longer than the default costs more than the price table says.
fn shorten_cache_lives(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(shorten_cache_lives),
        Value::Object(fields) => {
            for (name, value) in fields {
                if name == "cache_control" && value["type"] == "ephemeral" {
                    remove(value, "ttl");
                }
                shorten_cache_lives(value);
            }
        }
        _ => {}
    }
}

/// The queries of a request to Codex's search. Its other commands open pages, which would get round the egress rules.
pub fn queries(body: &Value, may_search: bool) -> Result<Vec<String>, Failure> {
    let mut commands = body["commands"].as_object().into_iter().flatten().filter(|(_, value)| !value.is_null());
    let message = if !may_search {
        "the tool `search` is not permitted".to_owned()
    } else if let Some((other, _)) = commands.find(|(name, _)| *name != "search_query" && *name != "response_length") {
        format!("only search_query is permitted, and not {other:.64}")
    } else {
        let queries = items(&body["commands"]["search_query"]);
        return Ok(queries.map(|query| query["q"].as_str().unwrap_or_default().to_owned()).collect());
    };
    Err(Failure::new(FailureClass::Permission, message))
}
