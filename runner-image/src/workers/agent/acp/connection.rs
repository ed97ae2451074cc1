//! JSON-RPC with an agent, over its standard input and output.

use std::{sync::Arc, time::Duration};

use agent_client_protocol_schema::v1::{PermissionOptionKind, RequestPermissionRequest, SessionNotification, ToolKind};
use remit_api::{Failure, FailureClass, Tool, protocol::LogKind};
use rustix::process::Signal;
use serde_json::{Map, Value, json};
use tokio::{
    io::AsyncWriteExt as _,
    process::ChildStdin,
    time::{sleep, timeout},
};
use tokio_util::{sync::CancellationToken, task::AbortOnDropHandle};

use super::transcript::Transcript;
use crate::{
    job::{Job, stopped},
    policy::Command,
    process::{Exit, Process},
    workers::agent::{
        stage::Stage,
        stream::{Messages, unfinished},
    },
};

/// How long an agent has to take a cancel, and to exit once its input is closed.
const GRACE: Duration = Duration::from_secs(1);
const AUTHENTICATION_REQUIRED: i64 = -32000;
const METHOD_NOT_FOUND: i64 = -32601;
const INVALID_PARAMS: i64 = -32602;

pub struct Connection {
    pub transcript: Transcript,
    stdin: Option<ChildStdin>,
    messages: Messages,
    calls: u64,
    dismissal: CancellationToken,
    exit: Option<AbortOnDropHandle<Result<Exit, Failure>>>,
}

impl Connection {
    pub async fn open(job: &Arc<Job>, command: &Command) -> Result<Self, Failure> {
        let (process, stdin, stdout) = Process::interactive(job, command).await?;
        let dismissal = CancellationToken::new();
        let (job, dismissed) = (job.clone(), dismissal.clone());
        let exit = tokio::spawn(async move {
            let end = async {
                dismissed.cancelled().await;
                sleep(GRACE).await;
            };
            process.finish(&job, Signal::TERM, end).await
        });
        Ok(Self {
            transcript: Transcript::default(),
            stdin: Some(stdin),
            messages: Messages::new(stdout),
            calls: 0,
            dismissal,
            exit: Some(AbortOnDropHandle::new(exit)),
        })
    }

    /// Gives the method's result, and serves the agent until that comes.
    pub async fn call(&mut self, stage: &Stage<'_>, method: &str, params: Value) -> Result<Value, Failure> {
        let session = params.get("sessionId").cloned();
        tokio::select! {
            biased;
            () = stage.job.halt.cancelled() => {}
            () = stage.ended() => {}
            outcome = self.exchange(stage, method, params) => return outcome,
        }
        if let Some(session) = session {
            timeout(GRACE, self.send(json!({"method": "session/cancel", "params": {"sessionId": session}}))).await.ok();
        }
        Err(stopped())
    }

    pub async fn close(mut self) {
        self.end().await.ok();
    }

    async fn exchange(&mut self, stage: &Stage<'_>, method: &str, params: Value) -> Result<Value, Failure> {
        self.calls += 1;
        self.send(json!({"id": self.calls, "method": method, "params": params})).await;
        while let Some(message) = self.messages.next::<Map<String, Value>>(stage.job).await {
            let mut message = Value::Object(message);
            let (id, params) = (message["id"].take(), message["params"].take());
            match message["method"].as_str() {
                Some("session/update") => {
                    if let Ok(SessionNotification { update, .. }) = serde_json::from_value(params) {
                        self.transcript.hear(stage.job, update);
                    }
                }
                Some(_) if id.is_null() => {}
                Some("session/request_permission") => {
                    let reply = match serde_json::from_value(params) {
                        Ok(request) => json!({"id": id, "result": {"outcome": self.decide(stage, request)}}),
                        Err(error) => {
                            json!({"id": id, "error": {"code": INVALID_PARAMS, "message": error.to_string()}})
                        }
                    };
                    self.send(reply).await;
                }
                Some(_) => {
                    self.send(json!({"id": id, "error": {"code": METHOD_NOT_FOUND, "message": "not offered"}})).await;
                }
                None if id != self.calls => {}
                None if message["error"].is_null() => return Ok(message["result"].take()),
                None => return Err(refusal(stage.job, method, &message["error"])),
            }
        }
        Err(unfinished("the agent", &self.end().await?))
    }

    /// A grant is for one call only, since an agent would not ask again after a wider one.
    fn decide(&mut self, stage: &Stage<'_>, request: RequestPermissionRequest) -> Value {
        let (title, kind) = self.transcript.update(stage.job, request.tool_call);
        let is_permitted = match kind {
            ToolKind::Read => stage.permits(Tool::Read),
            // The protocol has one kind for searching files and the web.
            ToolKind::Search => stage.permits(Tool::Read) || stage.permits(Tool::Search),
            ToolKind::Edit | ToolKind::Delete | ToolKind::Move => stage.permits(Tool::Edit),
            ToolKind::Execute => stage.permits(Tool::Shell),
            ToolKind::Fetch => stage.permits(Tool::Fetch) || stage.permits(Tool::Search),
            // Such as an MCP tool, which the model can call only if the proxy lets it.
            _ => true,
        };
        if !is_permitted {
            stage.job.log.write(LogKind::Runner, &format!("the agent is denied: {title}"));
        }
        let wanted = if is_permitted { PermissionOptionKind::AllowOnce } else { PermissionOptionKind::RejectOnce };
        match request.options.into_iter().find(|option| option.kind == wanted) {
            Some(option) => json!({"outcome": "selected", "optionId": option.option_id}),
            None => json!({"outcome": "cancelled"}),
        }
    }

    /// If the agent no longer listens, the end of its output says so.
    async fn send(&mut self, mut message: Value) {
        message["jsonrpc"] = "2.0".into();
        if let Some(stdin) = &mut self.stdin {
            stdin.write_all(format!("{message}\n").as_bytes()).await.ok();
        }
    }

    async fn end(&mut self) -> Result<Exit, Failure> {
        self.stdin = None;
        self.dismissal.cancel();
        let exit = self.exit.as_mut().ok_or_else(stopped)?.await;
        self.exit = None;
        exit.map_err(|_| stopped())?
    }
}

fn refusal(job: &Job, method: &str, error: &Value) -> Failure {
    job.log.write(LogKind::Runner, &error.to_string());
    let class = if error["code"] == AUTHENTICATION_REQUIRED { FailureClass::Permission } else { FailureClass::Logic };
    // The protocol's own libraries give any exception the message "Internal error", and put its words beside that.
    let words = [&error["message"], &error["data"]["details"]].into_iter().filter_map(Value::as_str);
    let reason = job.scrub(&words.collect::<Vec<_>>().join(": "));
    Failure::new(class, format!("the agent failed at {method}: {reason}"))
}
