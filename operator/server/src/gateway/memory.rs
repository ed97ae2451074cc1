//! Lists or forgets a namespace's episodes, for the bearer of a ticket.

use std::sync::Arc;

use axum::{
    Json, Router,
    extract::State,
    http::{HeaderMap, StatusCode},
    routing::post,
};
use jiff::Timestamp;
use remit_api::MemoryAnswer;
use remit_driver::Memory;

use super::{Gateway, Leave, Refused, Ticket, throttle::Caller, ticket::for_something_else};

pub const ROUTE: &str = "/v1/memory";

pub fn routes() -> Router<Arc<Gateway>> {
    Router::new().route(ROUTE, post(answer))
}

async fn answer(State(gateway): State<Arc<Gateway>>, headers: HeaderMap) -> Result<Json<MemoryAnswer>, Refused> {
    let Ticket { namespace, user, leave, .. } = Ticket::redeem(&headers, &gateway.key, Timestamp::now())?;
    let Leave::Memory(request) = leave else { return Err(for_something_else()) };
    gateway.throttle.admit(Caller::Readers(namespace.clone()))?;
    // In a task of its own, so that a caller who hangs up does not end its turn in the middle of a write.
    let answering = tokio::spawn(async move {
        let answer = Memory::of(gateway.store.project(&namespace)).answer(&request, Timestamp::now()).await;
        if let Some(answer) = answer.as_ref().ok().filter(|_| request.forget) {
            let (role, run, runs) = (request.role, request.run, answer.forgotten);
            tracing::info!(namespace, user, role, run, runs, "episodes have been forgotten");
        }
        answer
    });
    let answer = answering.await.map_err(|error| Refused::new(StatusCode::SERVICE_UNAVAILABLE, error.to_string()))?;
    Ok(Json(answer?))
}
