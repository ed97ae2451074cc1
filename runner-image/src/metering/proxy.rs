//! A provider's API on a loopback port, for an agent that must never hold the key.

use std::{io, net::SocketAddr, sync::Arc};

use axum::{
    Json, Router,
    body::{Body, to_bytes},
    extract::{Request, State},
    http::{HeaderMap, Method, StatusCode, header::CONTENT_TYPE},
    response::{IntoResponse as _, Response},
};
use futures::StreamExt as _;
use remit_api::{
    Digest, Failure, FailureClass,
    protocol::{ModelWork, Spend},
};
use serde_json::Value;
use tokio_util::task::AbortOnDropHandle;
use uuid::Uuid;

use super::{Upstream, api::Route, crowd::Crowd, headers_starting, refusal::Refusal};
use crate::{
    job::{Job, OrEnvironment as _},
    web,
};

const MAX_REQUEST_MIB: usize = 32;
const KEY_HEADERS: [&str; 3] = ["x-api-key", "authorization", "x-goog-api-key"];
/// The starts of the names of the headers that the provider gets to see.
const PASSED_HEADERS: [&str; 11] = [
    "anthropic-beta",
    "openai-beta",
    "originator",
    "session-id",
    "thread-id",
    "user-agent",
    "x-app",
    "x-claude-code-",
    "x-codex-",
    "x-goog-api-client",
    "x-openai-",
];

/// Takes no more requests once it is dropped.
pub struct Proxy {
    upstream: Arc<Upstream>,
    address: SocketAddr,
    token: String,
    _server: AbortOnDropHandle<io::Result<()>>,
}

impl Proxy {
    pub async fn start(job: &Arc<Job>, work: &ModelWork) -> Result<Self, Failure> {
        let upstream = Upstream::open(job, work)?;
        let (listener, address) = web::listen().await.or_environment("start the metering proxy")?;
        let token = format!("remit-{}", Uuid::new_v4().simple());
        let state = (upstream.clone(), Digest::of(token.as_bytes()), Crowd::default());
        let routes = Router::new().fallback(serve).with_state(state);
        let server = tokio::spawn(axum::serve(listener, routes).into_future());
        Ok(Self { upstream, address, token, _server: AbortOnDropHandle::new(server) })
    }

    pub fn port(&self) -> u16 {
        self.address.port()
    }

    /// Without a version: the routes are below `/v1` and `/v1beta`.
    pub fn base_url(&self) -> String {
        format!("http://{}", self.address)
    }

    /// What the agent uses as its key.
    pub fn token(&self) -> &str {
        &self.token
    }

    /// Offers the model only those of the agent's tools whose names pass. A call of any other ends the work, and the
    /// agent never sees it.
    pub fn keep_to_tools(&self, permits: impl Fn(&str) -> bool + Send + Sync + 'static) {
        self.upstream.tool_filter.get_or_init(|| Box::new(permits));
    }

    /// Takes no more requests, and then gives the spend. A request that has no count yet is in it at its worst.
    pub fn close(&self) -> Spend {
        self.upstream.account.end(Failure::new(FailureClass::Environment, "the attempt is over"));
        self.upstream.account.spend()
    }

    /// Why the agent must stop, if it must.
    pub fn ending(&self) -> Option<Failure> {
        self.upstream.account.ending()
    }

    /// Waits for [`Proxy::ending`].
    pub async fn ended(&self) -> Failure {
        self.upstream.account.ended().await
    }

    /// Why the model last gave no answer, unless it has answered since.
    pub fn refusal(&self) -> Option<Failure> {
        self.upstream.refusal().clone()
    }

    /// What is wrong with the answer that Gemini last streamed, if it was cut short or blocked.
    pub fn shortfall(&self) -> Option<Failure> {
        self.upstream.shortfall().clone()
    }
}

impl Drop for Proxy {
    /// Connections that are open outlive the listener.
    fn drop(&mut self) {
        self.close();
    }
}

async fn serve(State((upstream, token, crowd)): State<(Arc<Upstream>, Digest, Crowd)>, request: Request) -> Response {
    forward(&upstream, &token, &crowd, request).await.unwrap_or_else(|refusal| {
        (refusal.status, *refusal.headers, [(CONTENT_TYPE, "application/json")], refusal.body).into_response()
    })
}

async fn forward(
    upstream: &Arc<Upstream>,
    token: &Digest,
    crowd: &Crowd,
    request: Request,
) -> Result<Response, Refusal> {
    let (head, body) = request.into_parts();
    let denial = |status, message| Refusal::new(status, Failure::new(FailureClass::Permission, message));
    if !has_token(&head.headers, token) {
        return Err(denial(StatusCode::UNAUTHORIZED, "that is not this attempt's token"));
    }
    let route = Route::parse(upstream.work.provider, head.uri.path()).filter(|_| head.method == Method::POST);
    let route = route.ok_or_else(|| denial(StatusCode::NOT_FOUND, "only the model's own routes are served"))?;
    let place = crowd.enter().map_err(|refusal| upstream.remember(route, refusal))?;
    let unreadable = |how: String| {
        upstream.remember(route, Refusal::for_good(Failure::new(FailureClass::Logic, format!("a request {how}"))))
    };
    let body = to_bytes(body, MAX_REQUEST_MIB << 20).await;
    let body = body.map_err(|_| unreadable(format!("broke off, or is larger than {MAX_REQUEST_MIB} MiB")))?;
    let body: Value = serde_json::from_slice(&body).map_err(|error| unreadable(format!("is not JSON: {error}")))?;

    let in_path = head.uri.path().split_once("/models/").and_then(|(_, rest)| Some(rest.rsplit_once(':')?.0));
    if let Some(model) = in_path.or(body["model"].as_str()).filter(|model| *model != upstream.work.model) {
        upstream.remark(format!("requests for {model:.64} go to {}", upstream.work.model));
    }
    let exchange = upstream.send(route, headers_starting(&head.headers, &PASSED_HEADERS), body).await?;
    let headers = exchange.headers();
    Ok(if exchange.is_stream() {
        // The stream keeps the place for as long as it lasts.
        let events = exchange.events().inspect(move |_| {
            let _held = &place;
        });
        (headers, [(CONTENT_TYPE, "text/event-stream")], Body::from_stream(events)).into_response()
    } else {
        (headers, Json(exchange.whole().await?)).into_response()
    })
}

/// Digests are compared, so that the time that it takes tells nothing of the token.
fn has_token(headers: &HeaderMap, token: &Digest) -> bool {
    let mut keys = KEY_HEADERS.iter().filter_map(|name| Some(headers.get(*name)?.as_bytes()));
    keys.any(|key| Digest::of(key.strip_prefix(b"Bearer ").unwrap_or(key)) == *token)
}
