//! Lists or forgets a namespace's episodes, for the bearer of a warrant.

use std::sync::Arc;

use axum::{
    Json, Router,
    extract::State,
    http::{HeaderMap, StatusCode},
    routing::post,
};
use jiff::Timestamp;
use remit_api::{
    Duration, Grant, MemoryAnswer, MemoryRequest, TICKET_HEADER,
    signing::{Signable, Signed, SigningKey},
};
use remit_driver::Memory;
use serde::{Deserialize, Serialize};

use super::{Gateway, Refused, throttle::Caller};
use crate::config::NAME;

const ROUTE: &str = "/v1/memory";
const LIFE: Duration = Duration::from_secs(60);

/// It holds the whole request that admission has allowed, so its bearer can ask nothing else.
#[derive(Serialize, Deserialize)]
pub struct Warrant {
    namespace: String,
    user: String,
    request: MemoryRequest,
    expires: Timestamp,
}

impl Signable for Warrant {
    const TYPE: &'static str = "application/vnd.remit.memory-warrant.v1+json";
}

impl Warrant {
    pub fn new(namespace: String, user: String, request: MemoryRequest) -> Self {
        Self { namespace, user, request, expires: LIFE.after(Timestamp::now()) }
    }

    /// `namespace` is the operator's.
    pub fn grant(&self, key: &SigningKey, namespace: &str) -> Grant {
        let path = format!("/api/v1/namespaces/{namespace}/services/https:{NAME}:gateway/proxy{ROUTE}");
        Grant { ticket: Signed::new(self, key).to_token(), path }
    }
}

pub fn routes() -> Router<Arc<Gateway>> {
    Router::new().route(ROUTE, post(answer))
}

async fn answer(State(gateway): State<Arc<Gateway>>, headers: HeaderMap) -> Result<Json<MemoryAnswer>, Refused> {
    let token = headers.get(TICKET_HEADER).and_then(|value| value.to_str().ok()).unwrap_or_default();
    let warrant = Signed::from_token(token).and_then(|it| it.verify::<Warrant>(&gateway.key)).ok();
    let Some(Warrant { namespace, user, request, .. }) = warrant.filter(|it| Timestamp::now() < it.expires) else {
        return Err(Refused::new(StatusCode::FORBIDDEN, "the request has no current ticket for a namespace's memory"));
    };
    gateway.throttle.admit(Caller::Readers(namespace.clone()))?;
    // In a task of its own, so that a caller who hangs up does not end its turn in the middle of a write.
    let answering = tokio::spawn(async move {
        let answer = Memory::of(gateway.store.project(&namespace)).answer(&request).await;
        if let Some(answer) = answer.as_ref().ok().filter(|_| request.forget) {
            let (role, run, runs) = (request.role, request.run, answer.forgotten);
            tracing::info!(namespace, user, role, run, runs, "episodes have been forgotten");
        }
        answer
    });
    let answer = answering.await.map_err(|error| Refused::new(StatusCode::SERVICE_UNAVAILABLE, error.to_string()))?;
    Ok(Json(answer?))
}
