//! Any agent that speaks version 1 of the Agent Client Protocol.

mod connection;
mod transcript;

use std::collections::BTreeSet;

use agent_client_protocol_schema::v1::{PromptResponse, StopReason};
use remit_api::{
    Failure, FailureClass, Provider, Tool,
    protocol::{LogKind, Spend},
};
use serde_json::{Value, json};

use self::connection::Connection;
use super::{Adapter, foreign, stage::Stage};
use crate::{json::items, policy::Command, tools::Served};

const VERSION: u64 = 1;

pub struct Acp {
    connection: Connection,
    /// Unset until the first prompt.
    session: Option<Value>,
}

impl Adapter for Acp {
    const PROGRAM: Option<&str> = None;
    /// Those of Gemini CLI.
    const CONFIG_FOLDERS: &[&str] = &[".agents", ".gemini"];

    fn stand_ins(permitted: &BTreeSet<Tool>) -> Result<BTreeSet<Tool>, Failure> {
        foreign::stand_ins("an acp agent", permitted)
    }

    async fn open(stage: &Stage<'_>) -> Result<Self, Failure> {
        let mut command = foreign::command(stage)?;
        if stage.work.model.provider == Provider::Gemini {
            prepare_gemini_cli(stage, &mut command).await?;
        }
        Ok(Self { connection: Connection::open(stage.job, &command).await?, session: None })
    }

    async fn answer(&mut self, stage: &Stage<'_>, prompt: &str) -> Result<String, Failure> {
        let (session, text) = match &self.session {
            Some(session) => (session.clone(), prompt.to_owned()),
            None => (self.begin(stage).await?, foreign::with_role(stage, prompt)),
        };
        self.session = Some(session.clone());
        // Only a block of another type makes an agent read a file, so an `@` in here stays text.
        let prompt = json!({"sessionId": session, "prompt": [{"type": "text", "text": text}]});
        let outcome = self.connection.call(stage, "session/prompt", prompt).await;
        let words = self.connection.transcript.last_words(stage.job);
        let response = serde_json::from_value::<PromptResponse>(outcome?).ok();
        let (class, why) = match response.map(|response| response.stop_reason) {
            // Gemini CLI says this too of an answer that was cut short or blocked.
            Some(StopReason::EndTurn) => return stage.shortfall().map_or(Ok(words), Err),
            Some(StopReason::MaxTokens) => (FailureClass::Budget, "at its limit of tokens"),
            Some(StopReason::MaxTurnRequests) => (FailureClass::Budget, "at its own limit of turns, or in a loop"),
            Some(StopReason::Refusal) => (FailureClass::Logic, "since the model refused"),
            Some(StopReason::Cancelled) => (FailureClass::Logic, "as if it had been cancelled"),
            _ => (FailureClass::Logic, "for no known reason"),
        };
        Err(Failure::new(class, format!("the agent stopped {why}")))
    }

    async fn close(self, _: &Stage<'_>) -> Spend {
        self.connection.close().await;
        Spend::default()
    }
}

impl Acp {
    /// Gives the id of a new session.
    async fn begin(&mut self, stage: &Stage<'_>) -> Result<Value, Failure> {
        let client = json!({"name": "remit", "version": env!("CARGO_PKG_VERSION")});
        let hello = json!({"protocolVersion": VERSION, "clientCapabilities": {}, "clientInfo": client});
        let agent = self.connection.call(stage, "initialize", hello).await?;
        if agent["protocolVersion"] != VERSION {
            let message = format!("the agent speaks version {} of ACP, and not {VERSION}", agent["protocolVersion"]);
            return Err(Failure::new(FailureClass::Logic, message));
        }
        if stage.served.is_some() && agent["agentCapabilities"]["mcpCapabilities"]["http"] != true {
            if !stage.permits(Tool::Shell) || needs_served_tools(stage) {
                let message = "the agent cannot reach an MCP server over HTTP, which is how it gets this role's tools";
                return Err(Failure::new(FailureClass::Permission, message));
            }
            return self.new_session(stage, None).await;
        }
        self.new_session(stage, stage.served.as_ref()).await
    }

    async fn new_session(&mut self, stage: &Stage<'_>, served: Option<&Served>) -> Result<Value, Failure> {
        let toolbox = served.map(|Served { url, token, .. }| {
            let headers = json!([{"name": "Authorization", "value": format!("Bearer {token}")}]);
            json!({"type": "http", "name": Served::NAME, "url": url, "headers": headers})
        });
        let wish = json!({"cwd": stage.job.workspace().to_string_lossy(), "mcpServers": toolbox.as_slice()});
        let session = self.connection.call(stage, "session/new", wish).await?;

        let model = &stage.work.model;
        // The proxy sends every request to the right model, but the agent should know which that is.
        self.choose(stage, &session, "model", &model.model).await?;
        if let Some(effort) = model.effort
            && !self.choose(stage, &session, "thought_level", &effort.to_string()).await?
        {
            stage.job.log.write(LogKind::Runner, &format!("the agent offers no effort {effort}, and keeps its own"));
        }
        Ok(session["sessionId"].clone())
    }

    /// Sets the session's option of this category, and tells whether it has one with that value.
    async fn choose(&mut self, stage: &Stage<'_>, session: &Value, kind: &str, value: &str) -> Result<bool, Failure> {
        let has_value = |option: &Value| {
            let mut choices = items(&option["options"]).flat_map(|group| items(&group["options"]).chain([group]));
            choices.any(|choice| choice["value"] == value)
        };
        let option = items(&session["configOptions"]).find(|option| option["category"] == kind && has_value(option));
        let Some(option) = option else { return Ok(false) };
        let choice = json!({"sessionId": session["sessionId"], "configId": option["id"], "value": value});
        self.connection.call(stage, "session/set_config_option", choice).await.map(|_| true)
    }
}

/// The protocol has no words for these, and other agents ignore them.
async fn prepare_gemini_cli(stage: &Stage<'_>, command: &mut Command) -> Result<(), Failure> {
    let settings = json!({
        "security": {"auth": {"selectedType": "gemini-api-key"}},
        // A repository's `.env` could set variables such as `NODE_OPTIONS` for it.
        "advanced": {"ignoreLocalEnv": true},
        "privacy": {"usageStatisticsEnabled": false},
        "general": {"enableAutoUpdate": false, "maxAttempts": 3},
        // By default it kills a command that is silent for five minutes.
        "tools": {"shell": {"inactivityTimeout": 3600}},
    });
    stage.write_home(".gemini/settings.json", settings.to_string()).await?;
    // It reaches no MCP server from a folder that it does not trust. What is not trusted is in quarantine by now.
    command.env("GEMINI_CLI_TRUST_WORKSPACE", "true").env("GEMINI_CLI_NO_RELAUNCH", "true");
    Ok(())
}

/// Whether the role has a tool for which the agent has none of its own.
fn needs_served_tools(stage: &Stage<'_>) -> bool {
    stage.permits(Tool::Ask) || !stage.job.assignment.policy.mcp_servers.is_empty()
}
