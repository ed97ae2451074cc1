//! Reads the events of `codex exec --json`.

use remit_api::{Failure, FailureClass};
use serde::Deserialize;
use serde_json::{Value, json};

use super::PROGRAM;
use crate::{
    job::Job,
    process::Exit,
    workers::agent::{
        event::{Event, text_of},
        login::refused,
        stream::unfinished,
    },
};

#[derive(Deserialize)]
#[serde(tag = "type")]
pub enum Message {
    #[serde(rename = "thread.started")]
    ThreadStarted { thread_id: String },
    #[serde(rename = "item.started")]
    ItemStarted { item: Item },
    #[serde(rename = "item.completed")]
    ItemCompleted { item: Item },
    #[serde(rename = "turn.completed")]
    TurnCompleted {},
    #[serde(rename = "turn.failed")]
    TurnFailed { error: Problem },
    /// Word of a retry, as a rule.
    #[serde(rename = "error")]
    Error(Problem),
    #[serde(other)]
    Other,
}

#[derive(Deserialize)]
pub struct Problem {
    message: String,
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Item {
    Reasoning {
        text: String,
    },
    AgentMessage {
        text: String,
    },
    CommandExecution {
        command: String,
        aggregated_output: String,
        exit_code: Option<i32>,
    },
    FileChange {
        changes: Vec<Change>,
        status: String,
    },
    McpToolCall {
        server: String,
        tool: String,
        arguments: Value,
        result: Option<Value>,
        error: Option<Problem>,
        status: String,
    },
    WebSearch {
        query: String,
    },
    Error(Problem),
    #[serde(other)]
    Other,
}

#[derive(Deserialize)]
pub struct Change {
    path: String,
}

#[derive(Default)]
pub struct Report {
    pub thread: Option<String>,
    last_words: String,
    ending: Option<Result<(), Problem>>,
}

impl Report {
    pub fn hear(&mut self, job: &Job, message: Message) {
        match message {
            Message::ThreadStarted { thread_id } => self.thread = Some(thread_id),
            Message::ItemStarted { item } => started(job, &item),
            Message::ItemCompleted { item } => {
                completed(job, &item);
                if let Item::AgentMessage { text } = item {
                    self.last_words = text;
                }
            }
            Message::TurnCompleted {} => self.ending = Some(Ok(())),
            Message::TurnFailed { error } => self.ending = Some(Err(error)),
            Message::Error(Problem { message }) => Event::Notice(&message).record(job),
            Message::Other => {}
        }
    }

    pub fn answer(self, exit: &Exit) -> Result<String, Failure> {
        match self.ending {
            Some(Ok(())) if exit.status.success() => Ok(self.last_words),
            Some(Err(Problem { message })) => Err(failure(&message)),
            _ => Err(unfinished(PROGRAM, exit)),
        }
    }
}

fn started(job: &Job, item: &Item) {
    let call = |tool: &str, arguments: &Value| Event::ToolCall { tool, arguments }.record(job);
    match item {
        Item::CommandExecution { command, .. } => call("shell", &json!({"command": command})),
        Item::FileChange { changes, .. } => call("apply_patch", &json!({"paths": paths(changes)})),
        Item::McpToolCall { server, tool, arguments, .. } => call(&format!("mcp__{server}__{tool}"), arguments),
        _ => {}
    }
}

fn completed(job: &Job, item: &Item) {
    let result = |tool: &str, succeeded, text: &str| Event::ToolResult { tool, succeeded, text }.record(job);
    match item {
        Item::Reasoning { text } => Event::Thinking(text).record(job),
        Item::AgentMessage { text } => Event::Text(text).record(job),
        Item::CommandExecution { aggregated_output, exit_code, .. } => {
            result("shell", *exit_code == Some(0), aggregated_output);
        }
        Item::FileChange { changes, status } => {
            result("apply_patch", status == "completed", &paths(changes).join("\n"));
            for change in changes.iter().filter(|_| status == "completed") {
                Event::Wrote(&change.path).record(job);
            }
        }
        Item::McpToolCall { server, tool, result: given, error, status, .. } => {
            let text = given.as_ref().map(|it| text_of(&it["content"])).or(error.as_ref().map(|it| it.message.clone()));
            result(&format!("mcp__{server}__{tool}"), status == "completed", &text.unwrap_or_default());
        }
        // Its query is known only now. It completes even if the search failed, so the evidence is the proxy's to give.
        Item::WebSearch { query } => {
            Event::ToolCall { tool: "web_search", arguments: &json!({"query": query}) }.record(job);
        }
        Item::Error(Problem { message }) => Event::Notice(message).record(job),
        Item::Other => {}
    }
}

fn paths(changes: &[Change]) -> Vec<&str> {
    changes.iter().map(|change| change.path.as_str()).collect()
}

/// Codex tells of a failure only in words.
fn failure(message: &str) -> Failure {
    // The first that fits counts.
    const SIGNS: [(&str, FailureClass); 18] = [
        ("budget reached", FailureClass::Budget),
        ("budget exhausted", FailureClass::Budget),
        ("ran out of room", FailureClass::Budget),
        ("reason: content_filter", FailureClass::Logic),
        ("usage limit", FailureClass::Environment),
        ("quota exceeded", FailureClass::Permission),
        ("out of credits", FailureClass::Permission),
        ("spend cap", FailureClass::Permission),
        ("upgrade to plus", FailureClass::Permission),
        ("could not be refreshed", FailureClass::Permission),
        ("high demand", FailureClass::Environment),
        ("at capacity", FailureClass::Environment),
        ("capacity is unavailable", FailureClass::Environment),
        ("disconnected", FailureClass::Environment),
        ("connection failed", FailureClass::Environment),
        ("error sending request", FailureClass::Environment),
        ("reading the server response", FailureClass::Environment),
        ("request timed out", FailureClass::Environment),
    ];
    let after = |words: &str| message.split_once(words)?.1.get(..3)?.parse().ok();
    if let Some(status) = after("unexpected status ").or_else(|| after("last status: ")) {
        return refused(PROGRAM, status);
    }
    let lower = message.to_lowercase();
    let class = SIGNS.iter().find(|(sign, _)| lower.contains(sign)).map_or(FailureClass::Logic, |(_, class)| *class);
    Failure::new(class, format!("codex failed: {message}"))
}

#[cfg(test)]
mod tests {
    use remit_api::FailureClass::{Budget, Environment, Logic, Permission};

    #[test]
    fn a_failure_is_classed_by_its_words() {
        for (message, class) in [
            ("Codex ran out of room in the model's context window.", Budget),
            ("Invalid value for 'thinking budget'", Logic),
            ("stream disconnected before completion: Incomplete response returned, reason: content_filter", Logic),
            ("stream disconnected before completion: connection reset", Environment),
            ("You've hit your usage limit. Upgrade to Plus to continue using Codex", Environment),
            ("To use Codex with your ChatGPT plan, upgrade to Plus", Permission),
            ("Your workspace is out of credits.", Permission),
            ("exceeded retry limit, last status: 503 Service Unavailable", Environment),
        ] {
            assert_eq!(super::failure(message).class, class, "{message}");
        }
    }
}
