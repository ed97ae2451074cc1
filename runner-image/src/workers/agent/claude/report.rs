//! Reads Claude Code's `stream-json`.

use std::collections::{BTreeMap, HashMap};

use remit_api::{Failure, FailureClass, Usd, protocol::Spend};
use serde::Deserialize;
use serde_json::Value;

use super::PROGRAM;
use crate::{
    job::Job,
    process::Exit,
    tools::Served,
    workers::agent::{
        event::{Event, text_of},
        login::refused,
        stream::unfinished,
    },
};

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Message {
    System(Notice),
    Assistant {
        message: Content,
    },
    /// The results of tools, or words that Claude Code puts in the user's mouth.
    User {
        message: Content,
        #[serde(default)]
        tool_use_result: Value,
    },
    Result(Ending),
    #[serde(other)]
    Other,
}

#[derive(Deserialize)]
#[serde(tag = "subtype", rename_all = "snake_case")]
pub enum Notice {
    Init {
        mcp_servers: Vec<Server>,
    },
    ApiRetry {
        error: String,
    },
    #[serde(other)]
    Other,
}

#[derive(Deserialize)]
pub struct Server {
    name: String,
    status: String,
}

#[derive(Deserialize)]
#[serde(untagged)]
pub enum Content {
    Blocks { content: Vec<Block> },
    Text {},
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Block {
    Thinking {
        thinking: String,
    },
    Text {
        text: String,
    },
    ToolUse {
        id: String,
        name: String,
        input: Value,
    },
    ToolResult {
        tool_use_id: String,
        #[serde(default)]
        content: Value,
        #[serde(default)]
        is_error: bool,
    },
    #[serde(other)]
    Other,
}

#[derive(Deserialize)]
pub struct Ending {
    #[serde(default)]
    subtype: String,
    is_error: bool,
    terminal_reason: Option<String>,
    api_error_status: Option<u16>,
    result: Option<String>,
    structured_output: Option<Value>,
    #[serde(default)]
    errors: Vec<String>,
    #[serde(default)]
    num_turns: u32,
    total_cost_usd: Option<f64>,
    /// Unlike `usage`, this leaves no request out.
    #[serde(default, rename = "modelUsage")]
    model_usage: BTreeMap<String, BTreeMap<String, Value>>,
}

#[derive(Default)]
pub struct Report {
    /// The tool of each call that is under way, and the file that it names.
    calls: HashMap<String, (String, Option<String>)>,
    lacks_tools: bool,
    ending: Option<Ending>,
}

impl Report {
    pub fn hear(&mut self, job: &Job, message: Message) {
        match message {
            Message::System(Notice::Init { mcp_servers }) => {
                for Server { name, status } in mcp_servers.iter().filter(|server| server.is_out_of_reach()) {
                    Event::Notice(&format!("cannot reach the MCP server {name}: {status}")).record(job);
                    self.lacks_tools |= name == Served::NAME;
                }
            }
            Message::System(Notice::ApiRetry { error }) => {
                Event::Notice(&format!("a request failed: {error}")).record(job);
            }
            Message::Assistant { message: Content::Blocks { content } } => {
                for block in content {
                    self.hear_block(job, block, &Value::Null);
                }
            }
            Message::User { message: Content::Blocks { content }, tool_use_result } => {
                for block in content.into_iter().filter(|block| matches!(block, Block::ToolResult { .. })) {
                    self.hear_block(job, block, &tool_use_result);
                }
            }
            Message::Result(ending) => self.ending = Some(ending),
            _ => {}
        }
    }

    fn hear_block(&mut self, job: &Job, block: Block, details: &Value) {
        match block {
            Block::Thinking { thinking } => Event::Thinking(&thinking).record(job),
            Block::Text { text } => Event::Text(&text).record(job),
            Block::ToolUse { id, name, input } => {
                Event::ToolCall { tool: &name, arguments: &input }.record(job);
                let path = input["file_path"].as_str().or(input["notebook_path"].as_str());
                self.calls.insert(id, (name, path.map(str::to_owned)));
            }
            Block::ToolResult { tool_use_id, content, is_error } => {
                let (tool, path) = self.calls.remove(&tool_use_id).unwrap_or_default();
                Event::ToolResult { tool: &tool, succeeded: !is_error, text: &text_of(&content) }.record(job);
                if let Some(evidence) = evidence(&tool, path.as_deref(), details).filter(|_| !is_error) {
                    evidence.record(job);
                }
            }
            Block::Other => {}
        }
    }

    pub fn turns(&self) -> u32 {
        self.ending.as_ref().map_or(0, |ending| ending.num_turns)
    }

    /// Of the whole session, earlier runs included.
    #[expect(clippy::cast_possible_truncation, clippy::cast_sign_loss, reason = "the cast saturates")]
    pub fn spend(&self) -> Spend {
        const COUNTS: [&str; 4] = ["inputTokens", "cacheReadInputTokens", "cacheCreationInputTokens", "outputTokens"];
        let Some(ending) = &self.ending else { return Spend::default() };
        let counts = ending.model_usage.values().flat_map(|usage| COUNTS.map(|name| usage.get(name)?.as_u64()));
        let tokens = counts.flatten().fold(0, u64::saturating_add);
        // After a crash, its counts are zero whatever it used.
        if tokens == 0 && ending.subtype == "error_during_execution" {
            return Spend::default();
        }
        let cost_usd = ending.total_cost_usd.map(|dollars| Usd::from_micros((dollars * 1e6).round() as u64));
        Spend { tokens: Some(tokens), cost_usd, reported: true }
    }

    pub fn answer(self, exit: &Exit) -> Result<String, Failure> {
        match self.ending {
            Some(ending) if !ending.is_success() => Err(ending.failure()),
            _ if self.lacks_tools => {
                Err(Failure::new(FailureClass::Environment, "claude could not reach the role's tools"))
            }
            Some(Ending { structured_output, result, .. }) if exit.status.success() => {
                Ok(structured_output.map(|object| object.to_string()).or(result).unwrap_or_default())
            }
            _ => Err(unfinished(PROGRAM, exit)),
        }
    }
}

fn evidence<'a>(tool: &str, path: Option<&'a str>, details: &'a Value) -> Option<Event<'a>> {
    match tool {
        "Read" => path.map(Event::Read),
        "Write" | "Edit" | "NotebookEdit" => path.map(Event::Wrote),
        // Beside lists of links, the results hold the model's own words, which show nothing.
        "WebSearch" if details["results"].as_array()?.iter().any(|result| result["content"].is_array()) => {
            details["query"].as_str().map(Event::Searched)
        }
        _ => None,
    }
}

impl Server {
    fn is_out_of_reach(&self) -> bool {
        !matches!(self.status.as_str(), "connected" | "pending")
    }
}

impl Ending {
    /// It sees no error when a hook or an interrupt stops it halfway. A `Stop` hook runs only once the work is done.
    fn is_success(&self) -> bool {
        !self.is_error && matches!(self.terminal_reason.as_deref(), None | Some("completed" | "stop_hook_prevented"))
    }

    fn failure(self) -> Failure {
        let said = self.result.unwrap_or_else(|| self.errors.join("; "));
        let (class, message) = match (self.terminal_reason.as_deref(), self.api_error_status) {
            (_, Some(status)) => return refused(PROGRAM, status),
            (Some("max_turns"), _) => (FailureClass::Budget, "claude has used all of its turns".to_owned()),
            (Some("budget_exhausted"), _) => (FailureClass::Budget, "claude has used all of its dollars".to_owned()),
            (Some("structured_output_retry_exhausted"), _) => {
                (FailureClass::Contract, format!("no answer of claude fits the contract: {said}"))
            }
            (Some("api_error"), _) => (FailureClass::Environment, format!("claude got no answer: {said}")),
            (Some("blocking_limit" | "prompt_too_long" | "rapid_refill_breaker"), _) => {
                (FailureClass::Budget, "claude has filled the model's context".to_owned())
            }
            (Some("five_hour_line_reached"), _) => {
                (FailureClass::Environment, "claude has reached its plan's limit for now".to_owned())
            }
            (Some(reason), _) if !self.is_error => {
                (FailureClass::Logic, format!("claude stopped before it finished its work: {reason}"))
            }
            _ => (FailureClass::Logic, format!("claude failed: {said}")),
        };
        Failure::new(class, message)
    }
}
