//! Gives a native agent its tools, as one MCP server on loopback.

use std::{convert::Infallible, future::pending, sync::Arc, time::Duration};

use axum::{
    Router,
    extract::{Request, State},
    http::{StatusCode, header::AUTHORIZATION},
    middleware::{Next, from_fn_with_state},
    response::{IntoResponse as _, Response},
};
use remit_api::{Digest, Failure};
use rmcp::{
    ErrorData, RoleServer, ServerHandler,
    model::{
        CacheScope, CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, ListToolsResult,
        PaginatedRequestParams, ProgressNotificationParam, ServerCapabilities, ServerConfig, Tool,
    },
    service::RequestContext,
    transport::{StreamableHttpServerConfig, StreamableHttpService, streamable_http_server::session::never},
};
use tokio::time::sleep;
use tokio_util::sync::{CancellationToken, DropGuard};
use uuid::Uuid;

use super::{Kit, Output, Spec, mcp::implementation};
use crate::{job::OrEnvironment as _, web};

const PATH: &str = "/mcp";
/// Clients give up on a call that is silent for a minute.
const PULSE: Duration = Duration::from_secs(10);
const MAX_REQUEST_BYTES: usize = 16 << 20;

/// A streamable HTTP server of MCP on 127.0.0.1. It stops when this is dropped.
pub struct Served {
    pub url: String,
    pub port: u16,
    /// The bearer token that every request needs.
    pub token: String,
    /// The names of its tools.
    pub tools: Vec<String>,
    _stop: DropGuard,
}

impl Served {
    /// What an agent is to call this server. The names of the tools leave room for `mcp__remit__` before them.
    pub const NAME: &str = "remit";

    pub(super) async fn start(kit: Kit) -> Result<Self, Failure> {
        let (listener, address) = web::listen().await.or_environment("serve the tools")?;
        let (token, stop) = (Uuid::new_v4().simple().to_string(), CancellationToken::new());
        let tools = kit.specs().map(|spec| spec.name.clone()).collect();
        // With no sessions, there is none to expire while the agent works on something else.
        let config = StreamableHttpServerConfig::default()
            .with_legacy_session_mode(false)
            .with_sse_keep_alive(Some(PULSE))
            .with_max_request_body_bytes(MAX_REQUEST_BYTES)
            .with_cancellation_token(stop.clone());
        let sessions = Arc::new(never::NeverSessionManager::default());
        let routes = Router::new()
            .route_service(PATH, StreamableHttpService::new(move || Ok(kit.clone()), sessions, config))
            .route_layer(from_fn_with_state(Digest::of(format!("Bearer {token}").as_bytes()), authorize));
        tokio::spawn(
            axum::serve(listener, routes).with_graceful_shutdown(stop.clone().cancelled_owned()).into_future(),
        );
        Ok(Self {
            url: format!("http://{address}{PATH}"),
            port: address.port(),
            token,
            tools,
            _stop: stop.drop_guard(),
        })
    }
}

/// Digests are compared, so that the time it takes says nothing of the token.
async fn authorize(State(wanted): State<Digest>, request: Request, next: Next) -> Response {
    if request.headers().get(AUTHORIZATION).is_some_and(|given| Digest::of(given.as_bytes()) == wanted) {
        next.run(request).await
    } else {
        StatusCode::UNAUTHORIZED.into_response()
    }
}

impl ServerHandler for Kit {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build()).with_server_info(implementation())
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let tool = |spec: &Spec| Tool::new(spec.name.clone(), spec.description.clone(), spec.schema.clone());
        let tools = ListToolsResult::with_all_items(self.specs().map(tool).collect());
        Ok(tools.with_ttl_ms(0).with_cache_scope(CacheScope::Private))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let outcome = tokio::select! {
            outcome = Box::pin(self.call(&request.name, request.arguments.unwrap_or_default().into())) => outcome,
            () = context.ct.cancelled() => Err("the call was cancelled".to_owned()),
            never = pulse(&context) => match never {},
        };
        Ok(CallToolResponse::Complete(match outcome {
            Ok(Output { text, images }) => {
                let text = (!text.is_empty()).then(|| ContentBlock::text(text));
                CallToolResult::success(text.into_iter().chain(images).collect())
            }
            Err(error) => CallToolResult::error(vec![ContentBlock::text(error)]),
        }))
    }
}

async fn pulse(context: &RequestContext<RoleServer>) -> Infallible {
    let Some(token) = context.meta.get_progress_token() else { return pending().await };
    let mut beats = 0.0;
    loop {
        sleep(PULSE).await;
        beats += 1.0;
        context.peer.notify_progress(ProgressNotificationParam::new(token.clone(), beats)).await.ok();
    }
}

#[cfg(test)]
mod tests {
    use std::{collections::BTreeMap, path::PathBuf};

    use remit_api::{Tool, signing::SigningKey};
    use serde_json::{Value, json};

    use super::*;
    use crate::{Attempt, job::Job, tools::Toolbox};

    async fn toolbox(tools: &[&str]) -> Arc<Toolbox> {
        let assignment = json!({
            "attempt": {"run": {"namespace": "team", "name": "monday", "uid": "1"}, "node": "work", "number": 1},
            "idempotencyKey": "", "input": {}, "contract": {}, "allowance": {"tokens": 0, "costUsd": "0"},
            "work": {"command": {}}, "policy": {"tools": tools},
        });
        let attempt = Attempt {
            assignment: serde_json::from_value(assignment).unwrap(),
            executor_name: String::new(),
            key: Arc::new(SigningKey::generate().unwrap()),
            secrets: BTreeMap::new(),
            env: Vec::new(),
            folder: PathBuf::new(),
            program: PathBuf::new(),
            cluster: None,
        };
        Toolbox::open(&Job::new(attempt, crate::premises::Premises::default(), CancellationToken::new())).await.unwrap()
    }

    async fn post(served: &Served, token: &str, method: &str, params: Value) -> (StatusCode, String) {
        let client = web::client(&served.url.parse().unwrap()).build().unwrap();
        let request =
            client.post(&served.url).bearer_auth(token).header("accept", "application/json, text/event-stream");
        let body = json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params});
        let response = request.json(&body).send().await.unwrap();
        (response.status(), response.text().await.unwrap())
    }

    #[tokio::test]
    async fn serves_only_what_is_both_permitted_and_wanted_and_only_for_its_token() {
        assert!(toolbox(&["read"]).await.serve([Tool::Fetch].into()).await.unwrap().is_none());
        let served = toolbox(&["read", "ask"]).await.serve([Tool::Fetch].into()).await.unwrap().unwrap();
        assert_eq!(served.tools, ["ask"]);
        assert_eq!(post(&served, "wrong", "tools/list", json!({})).await.0, StatusCode::UNAUTHORIZED);

        let (_, refusal) = post(&served, &served.token, "tools/call", json!({"name": "list_files"})).await;
        assert!(refusal.contains("there is no tool"), "{refusal}");
        for version in ["2025-03-26", "2025-06-18", "2025-11-25"] {
            let hello = json!({"protocolVersion": version, "capabilities": {}, "clientInfo": implementation()});
            let (_, answer) = post(&served, &served.token, "initialize", hello).await;
            assert!(answer.contains(&format!(r#""protocolVersion":"{version}""#)), "{answer}");
        }
    }
}
