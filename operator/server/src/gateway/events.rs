//! Where events come in: webhooks, which a connection's secret proves, and `remit emit`, which a pass does.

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
use remit_api::{
    Acknowledgement, Digest, OutsideEvent, TICKET_HEADER,
    signing::{PublicKey, Signable, Signed, SigningKey},
};
use remit_engine::triggers::{Delivery, emitted};
use serde::{Deserialize, Serialize};
use tokio::{
    sync::{Semaphore, SemaphorePermit},
    time::{Instant, timeout_at},
};

use super::{
    Gateway, Refused, signature,
    throttle::{Caller, Throttle},
};
use crate::{config::NAME, connections::Connections, triggers::Triggers};

const EMIT: &str = "/v1/emit";
const MAX_BODY_MIB: usize = 4;
/// A body is read before its sender is known, so all of them together may take only this much.
const MAX_HELD_BYTES: usize = 32 << 20;
/// GitHub and GitLab give up on an answer after ten seconds.
const PATIENCE: Duration = Duration::from_secs(8);
const PASS_LIFE: remit_api::Duration = remit_api::Duration::from_secs(60);

pub struct Intake {
    triggers: Triggers,
    connections: Connections,
    key: PublicKey,
    throttle: Throttle,
    room: Semaphore,
}

/// Leave to send one event in a user's name.
#[derive(Serialize, Deserialize)]
pub struct Pass {
    namespace: String,
    user: String,
    body: Digest,
    expires: Timestamp,
}

impl Signable for Pass {
    const TYPE: &'static str = "application/vnd.remit.event-pass.v1+json";
}

impl Pass {
    pub fn issue(namespace: String, user: String, body: Digest, key: &SigningKey) -> String {
        Signed::new(&Self { namespace, user, body, expires: PASS_LIFE.after(Timestamp::now()) }, key).to_token()
    }

    /// Where the API server takes the event. `namespace` is the operator's.
    pub fn path(namespace: &str) -> String {
        format!("/api/v1/namespaces/{namespace}/services/https:{NAME}:gateway/proxy{EMIT}")
    }
}

pub fn routes(intake: Intake) -> Router<Arc<Gateway>> {
    let routes = Router::new().route("/v1/events/{namespace}/{connection}", post(deliver)).route(EMIT, post(emit));
    routes.with_state(Arc::new(intake))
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
    let refused = || Refused::new(StatusCode::FORBIDDEN, "the request has no current ticket for this event");
    intake.throttle.admit(Caller::Deliverers)?;
    let token = headers.get(TICKET_HEADER).and_then(|value| value.to_str().ok()).unwrap_or_default();
    let pass: Pass = Signed::from_token(token).and_then(|it| it.verify(&intake.key)).map_err(|_| refused())?;
    let (body, _held) = intake.read(body, deadline).await?;
    if pass.expires <= now || pass.body != Digest::of(&body) {
        return Err(refused());
    }
    let emission = serde_json::from_slice(&body).map_err(|error| invalid(format!("it is not an event: {error}")))?;
    intake.receive(pass.namespace, vec![emitted(emission, &pass.user, now).map_err(invalid)?], deadline).await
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
        let events = self.triggers.receive(namespace, events, deadline).await.map_err(|error| {
            tracing::warn!(%error, "cannot store an event");
            Refused::new(StatusCode::SERVICE_UNAVAILABLE, "the event cannot be stored just now: send it again")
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
