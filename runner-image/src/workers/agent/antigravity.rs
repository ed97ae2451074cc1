//! Google's Antigravity CLI. Unverified: this follows its changelog up to 1.5.4, and is tested on fixtures only.

use std::{collections::BTreeSet, mem::take, path::PathBuf};

use remit_api::{Failure, FailureClass, Tool, protocol::Spend};
use serde_json::{Map, Value, json};

use super::{
    Adapter,
    event::{Event, text_of},
    foreign,
    stage::Stage,
    stream::{self, unfinished},
};
use crate::{job::Job, process::Exit, tools::Served};

const PROGRAM: &str = "agy";
/// The node's `timeout` ends the work, and not the agent's own, which was minutes by default before 1.2.6.
const NO_TIMEOUT: &str = "8760h";
const MAX_WORDS_BYTES: usize = 1 << 20;

pub struct Antigravity {
    schema: Option<PathBuf>,
    has_run: bool,
    conversation: Option<String>,
}

/// What one run has said.
#[derive(Default)]
struct Report {
    conversation: Option<String>,
    words: String,
    /// The step whose tool call is in the log already.
    logged_call: Option<Value>,
    result: Option<Value>,
}

impl Adapter for Antigravity {
    const PROGRAM: Option<&str> = Some(PROGRAM);
    const CONFIG_FOLDERS: &[&str] =
        &[".agent", ".agents", ".antigravity", ".antigravity-plugin", ".gemini", ".gemini-plugin"];

    fn stand_ins(permitted: &BTreeSet<Tool>) -> Result<BTreeSet<Tool>, Failure> {
        foreign::stand_ins("antigravity", permitted)
    }

    async fn open(stage: &Stage<'_>) -> Result<Self, Failure> {
        // Without a provider, it ignores its key and asks for a login.
        let settings = json!({"modelProvider": "gemini", "enableTelemetry": false});
        stage.write_home(".gemini/antigravity-cli/settings.json", settings.to_string()).await?;
        if let Some(Served { url, token, .. }) = &stage.served {
            let server = json!({"serverUrl": url, "headers": {"Authorization": format!("Bearer {token}")}});
            let servers = json!({"mcpServers": {Served::NAME: server}});
            stage.write_home(".gemini/config/mcp_config.json", servers.to_string()).await?;
        }
        let schema = match stage.form.schema() {
            Some(schema) => Some(stage.write_setting("schema.json", schema.to_string()).await?),
            None => None,
        };
        Ok(Self { schema, has_run: false, conversation: None })
    }

    async fn answer(&mut self, stage: &Stage<'_>, prompt: &str) -> Result<String, Failure> {
        let mut command = foreign::command(stage)?;
        command.env("AGY_CLI_DISABLE_AUTO_UPDATE", "true");
        command.args(["--input-format", "stream-json", "--output-format", "stream-json", "--disable-slash-commands"]);
        // Nobody is there to ask. The proxy and the sandbox hold it to its permissions.
        command.args(["--dangerously-skip-permissions", "--print-timeout", NO_TIMEOUT]);
        command.arg("--model").arg(&stage.work.model.model);
        command.args(stage.work.model.effort.iter().flat_map(|effort| ["--effort".to_owned(), effort.to_string()]));
        let mapped = stage.job.premises.folders.values().cloned();
        // Its shell and its edits stay out of the working directory unless that is added too.
        for folder in
            [stage.job.workspace(), stage.job.input_folder(), stage.job.output_folder()].into_iter().chain(mapped)
        {
            command.arg("--add-dir").arg(folder);
        }
        // It may take a structured answer by a tool of its own, which only a role with `shell` keeps.
        if let Some(schema) = self.schema.as_ref().filter(|_| stage.permits(Tool::Shell)) {
            command.arg("--json-schema").arg(schema);
        }
        // A new run would load any hooks that the last one wrote, and so gain a shell.
        if self.has_run && stage.permits(Tool::Edit) && !stage.permits(Tool::Shell) {
            let message = "the answer breaks the contract, as the log says, and agy is asked again only with `shell`";
            return Err(Failure::new(FailureClass::Contract, message));
        }
        command.args(self.conversation.iter().flat_map(|id| ["--conversation", id]));
        let prompt = without_mentions(prompt);
        let content = if self.conversation.is_some() { prompt } else { foreign::with_role(stage, &prompt) };
        let line = format!("{}\n", json!({"event": "user", "message": {"content": content}}));

        let mut report = Report::default();
        let hear = |message: Map<String, Value>| report.hear(stage.job, &Value::Object(message));
        let exit = stream::follow(stage, &command, &line, hear).await;
        report.flush(stage.job);
        (self.has_run, self.conversation) = (true, report.conversation.take());
        report.answer(stage.job, &exit?)
    }

    async fn close(self, _: &Stage<'_>) -> Spend {
        Spend::default()
    }
}

impl Report {
    fn hear(&mut self, job: &Job, message: &Value) {
        match message["event"].as_str() {
            Some("init") => self.conversation = message["conversation_id"].as_str().map(str::to_owned),
            Some("step_update") => self.step(job, &message["step_update"]),
            Some("result") => self.result = Some(message["result"].clone()),
            _ => {}
        }
    }

    fn step(&mut self, job: &Job, step: &Value) {
        let is_over = step["state"] != "ACTIVE";
        if step["step_type"] == "agent_response" {
            self.words += step["text_delta"].as_str().unwrap_or_default();
            if is_over || self.words.len() > MAX_WORDS_BYTES {
                self.flush(job);
            }
        } else if let Some(tool) = step["tool_name"].as_str() {
            let info = &step["tool_info"];
            if self.logged_call.replace(step["step_index"].clone()).is_none_or(|last| last != step["step_index"]) {
                Event::ToolCall { tool, arguments: &info["parameters"] }.record(job);
            }
            if is_over {
                let succeeded = step["state"] == "DONE" && info["error"].is_null();
                let text = if succeeded { text_of(&info["output"]) } else { reason(&info["error"]) };
                Event::ToolResult { tool, succeeded, text: &text }.record(job);
            }
        }
    }

    fn flush(&mut self, job: &Job) {
        Event::Text(&take(&mut self.words)).record(job);
    }

    /// Its exit code tells little: 3 is for any error of the model, and some releases give 0 after an error.
    fn answer(self, job: &Job, exit: &Exit) -> Result<String, Failure> {
        let Some(result) = self.result else { return Err(unfinished(PROGRAM, exit)) };
        // Only a turn that ended early has this, and some releases still call that a success.
        let cut_short = reason(&result["finished_reason"]);
        if cut_short == "print_timeout" {
            return Err(Failure::new(FailureClass::Timeout, "agy ran out of its own time"));
        }
        if result["status"] != "SUCCESS" || !cut_short.is_empty() {
            let why = [reason(&result["error"]), cut_short].into_iter().find(|it| !it.is_empty());
            let (status, why) = (reason(&result["status"]), why.map(|why| format!(": {why}")).unwrap_or_default());
            return Err(Failure::new(FailureClass::Logic, job.scrub(&format!("agy ended with status {status}{why}"))));
        }
        if !exit.status.success() {
            return Err(unfinished(PROGRAM, exit));
        }
        if result["denied_actions"].as_array().is_some_and(|actions| !actions.is_empty()) {
            Event::Notice(&format!("agy was denied {}", result["denied_actions"])).record(job);
        }
        Ok(match &result["structured_output"] {
            Value::Null => text_of(&result["response"]),
            structured => structured.to_string(),
        })
    }
}

/// It may put a file in place of `@/path`. In the quoted input, which is JSON, an escape means the same to the model.
fn without_mentions(prompt: &str) -> String {
    let (ours, input) = prompt.split_at(prompt.rfind("```json\n").unwrap_or(0));
    ours.to_owned() + &input.replace('@', r"\u0040")
}

/// An error is a string, or an object with a message.
fn reason(error: &Value) -> String {
    error.as_str().or(error["message"].as_str()).unwrap_or_default().to_owned()
}
