//! Where events come in: webhooks, which a connection's secret proves, and `remit emit`, which a ticket does.

use std::{sync::Arc, time::Duration};

use axum::{
    Json, Router,
    body::Body,
    extract::{Path, State, rejection::PathRejection},
    http::{HeaderMap, StatusCode},
    routing::post,
};
use futures::TryStreamExt as _;
use jiff::Timestamp;
use remit_api::{Acknowledgement, Digest, OutsideEvent, signing::PublicKey};
use remit_engine::triggers::{Delivery, emitted};
use tokio::{
    sync::{Semaphore, SemaphorePermit},
    time::{Instant, timeout_at},
};

use super::{
    Gateway, Leave, Refused, Ticket, signature,
    throttle::{Caller, Throttle},
    ticket::for_something_else,
};
use crate::{
    connections::Connections,
    triggers::{Triggers, Unstored},
};

const WEBHOOK: &str = "/v1/webhooks/{namespace}/{connection}";
pub const EMIT: &str = "/v1/emit";
const MAX_BODY_MIB: usize = 4;
/// A body is read before its sender is known, so all of them together may take only this much.
const MAX_HELD_BYTES: usize = 32 << 20;
/// GitHub and GitLab give up on an answer after ten seconds.
const PATIENCE: Duration = Duration::from_secs(8);

pub struct Intake {
    triggers: Triggers,
    connections: Connections,
    key: PublicKey,
    throttle: Throttle,
    room: Semaphore,
}

pub fn routes(intake: Intake) -> Router<Arc<Gateway>> {
    Router::new().route(WEBHOOK, post(deliver)).route(EMIT, post(emit)).with_state(Arc::new(intake))
}

type Answer = Result<Json<Acknowledgement>, Refused>;

async fn deliver(
    State(intake): State<Arc<Intake>>,
    path: Result<Path<(String, String)>, PathRejection>,
    headers: HeaderMap,
    body: Body,
) -> Answer {
    let (Path((namespace, connection)), deadline) = (path?, Instant::now() + PATIENCE);
    intake.throttle.admit(Caller::Deliverers)?;
    let (body, held) = intake.read(body, deadline).await?;
    let found = intake.connections.get(&namespace, &connection).await.map_err(|error| {
        tracing::warn!(namespace, %error, "cannot verify a delivery");
        Refused::new(StatusCode::SERVICE_UNAVAILABLE, "the connection cannot be read just now")
    })?;
    let headers = headers.iter().filter_map(|(name, value)| Some((name.as_str(), value.to_str().ok()?))).collect();
    let delivery = Delivery { connection: &connection, headers, body: &body, time: Timestamp::now() };
    // One answer for all, so that a stranger does not learn which namespaces and connections there are.
    if !found.and_then(|found| found.secret).is_some_and(|secret| signature::holds(&delivery, &secret)) {
        let cause = "the request's signature or token is not that of a connection at this address";
        return Err(Refused::new(StatusCode::UNAUTHORIZED, cause));
    }
    let events = delivery.events().map_err(invalid)?;
    drop((body, held));
    intake.receive(namespace, events, deadline).await
}

async fn emit(State(intake): State<Arc<Intake>>, headers: HeaderMap, body: Body) -> Answer {
    let (now, deadline) = (Timestamp::now(), Instant::now() + PATIENCE);
    intake.throttle.admit(Caller::Deliverers)?;
    let Ticket { namespace, user, leave, .. } = Ticket::redeem(&headers, &intake.key, now)?;
    let (body, _held) = intake.read(body, deadline).await?;
    if leave != Leave::Emit(Digest::of(&body)) {
        return Err(for_something_else());
    }
    let emission = serde_json::from_slice(&body).map_err(|error| invalid(format!("it is not an event: {error}")))?;
    intake.receive(namespace, vec![emitted(emission, &user, now).map_err(invalid)?], deadline).await
}

fn invalid(cause: String) -> Refused {
    Refused::new(StatusCode::BAD_REQUEST, cause)
}

impl Intake {
    /// `connections` must not be shared, since strangers decide what it is asked.
    pub fn new(triggers: Triggers, connections: Connections, key: PublicKey) -> Self {
        Self { triggers, connections, key, throttle: Throttle::default(), room: Semaphore::new(MAX_HELD_BYTES) }
    }

    async fn receive(&self, namespace: String, events: Vec<OutsideEvent>, deadline: Instant) -> Answer {
        events.iter().try_for_each(|_| self.throttle.admit(Caller::Events(namespace.clone())))?;
        let events = self.triggers.receive(namespace, events, deadline).await.map_err(|error| match error {
            Unstored::Full => Refused::new(StatusCode::INSUFFICIENT_STORAGE, error.to_string()),
            Unstored::Trouble(error) => {
                tracing::warn!(%error, "cannot store an event");
                Refused::new(StatusCode::SERVICE_UNAVAILABLE, "the event cannot be stored just now: send it again")
            }
        })?;
        Ok(Json(Acknowledgement { events }))
    }

    /// The body, and the room that it takes.
    async fn read(&self, body: Body, deadline: Instant) -> Result<(Vec<u8>, Vec<SemaphorePermit<'_>>), Refused> {
        let (mut pieces, mut bytes, mut held) = (body.into_data_stream(), Vec::new(), Vec::new());
        loop {
            let piece = timeout_at(deadline, pieces.try_next()).await;
            let piece = piece.map_err(|_| Refused::new(StatusCode::REQUEST_TIMEOUT, "the body came too slowly"))?;
            let Some(piece) = piece.map_err(|error| invalid(error.to_string()))? else { return Ok((bytes, held)) };
            if bytes.len() + piece.len() > MAX_BODY_MIB << 20 {
                let cause = format!("the body is larger than {MAX_BODY_MIB} MiB");
                return Err(Refused::new(StatusCode::PAYLOAD_TOO_LARGE, cause));
            }
            let size = u32::try_from(piece.len() + size_of::<SemaphorePermit>()).unwrap_or(u32::MAX);
            let busy = |_| Refused::new(StatusCode::TOO_MANY_REQUESTS, "too many deliveries are under way");
            held.push(self.room.try_acquire_many(size).map_err(busy)?);
            bytes.extend_from_slice(&piece);
        }
    }
}
