//! The HTTPS endpoint through which runners report, users read what they reported, and events come in.

mod events;
#[cfg(test)]
mod exchange;
mod machines;
mod memory;
mod pairing;
mod pools;
mod reading;
mod runners;
mod signature;
mod throttle;
mod ticket;

use std::sync::Arc;

use axum::{
    Json, Router,
    extract::rejection::{BytesRejection, JsonRejection, PathRejection, QueryRejection},
    http::{StatusCode, Uri},
    middleware::map_response,
    response::{IntoResponse, Response},
};
use remit_api::{
    protocol::{Problem, machine::VERSIONS},
    signing::{PublicKey, SigningKey},
};
use remit_driver::{HostError, Refusal};
use remit_store::{Store, StoreError};
use tokio::sync::{Semaphore, watch};

pub use self::{
    events::Intake,
    ticket::{Leave, Ticket},
};
use crate::{
    Driver,
    broker::Broker,
    cluster::{Cluster, cause},
    config::Config,
    metrics::Metrics,
    pods::Pods,
    pools::Pools,
};

/// A claim costs a TokenReview before its sender is known, so only so many reach the API server at once.
const MAX_TOKEN_REVIEWS: usize = 32;

pub struct Gateway {
    cluster: Arc<Cluster>,
    driver: Driver,
    pods: Pods,
    pools: Pools,
    broker: Broker,
    store: Store,
    key: PublicKey,
    face: Face,
    token_reviews: Semaphore,
    throttle: throttle::Throttle,
    last_opened: reading::LastOpened,
}

/// What it shows a machine that cannot yet trust its certificate.
pub struct Face {
    pub key: Arc<SigningKey>,
    pub authorities: watch::Receiver<String>,
    pub server_name: String,
    pub terminated: bool,
}

impl Face {
    pub fn new(config: &Config, key: Arc<SigningKey>, authorities: watch::Receiver<String>) -> Self {
        Self { key, authorities, server_name: config.host(), terminated: config.gateway.terminated }
    }
}

impl Gateway {
    pub fn new(
        cluster: Arc<Cluster>,
        driver: Driver,
        pods: Pods,
        pools: Pools,
        broker: Broker,
        store: Store,
        face: Face,
    ) -> Self {
        let (key, token_reviews) = (face.key.public_key(), Semaphore::new(MAX_TOKEN_REVIEWS));
        let (throttle, last_opened) = Default::default();
        Self { cluster, driver, pods, pools, broker, store, key, face, token_reviews, throttle, last_opened }
    }

    pub fn routes(self, intake: Intake, metrics: &Metrics) -> Router {
        let requests = metrics.gateway_requests.clone();
        let count = move |response: Response| {
            requests.with_label_values(&[response.status().as_str()]).inc();
            std::future::ready(response)
        };
        runners::routes()
            .merge(machines::routes())
            .merge(pools::routes())
            .merge(reading::routes())
            .merge(memory::routes())
            .merge(events::routes(intake))
            .fallback(no_route)
            .layer(map_response(count))
            .with_state(Arc::new(self))
    }
}

async fn no_route(uri: Uri) -> Refused {
    let version = uri.path().strip_prefix("/v").and_then(|rest| rest.split('/').next()?.parse::<u32>().ok());
    let cause = version.filter(|version| !VERSIONS.contains(version)).map(|version| {
        let (release, known) = (env!("CARGO_PKG_VERSION"), VERSIONS.map(|it| format!("v{it}")).join(", "));
        format!("the gateway does not speak v{version} of the protocol: Remit {release} speaks {known}")
    });
    Refused::new(StatusCode::NOT_FOUND, cause.as_deref().unwrap_or("the gateway has no such route"))
}

/// An answer with a [`Problem`] as its body.
struct Refused(StatusCode, Problem);

impl Refused {
    fn new(status: StatusCode, message: impl Into<String>) -> Self {
        Self(status, Problem { message: message.into() })
    }
}

impl IntoResponse for Refused {
    fn into_response(self) -> Response {
        let Self(status, problem) = self;
        if status.is_server_error() {
            tracing::warn!(cause = problem.message, "cannot answer a request");
        }
        (status, Json(problem)).into_response()
    }
}

impl From<Refusal> for Refused {
    fn from(refusal: Refusal) -> Self {
        let status = match refusal {
            Refusal::Gone(_) => StatusCode::GONE,
            Refusal::Forbidden(_) => StatusCode::FORBIDDEN,
            Refusal::Invalid(_) => StatusCode::UNPROCESSABLE_ENTITY,
            Refusal::Unavailable(_) => StatusCode::SERVICE_UNAVAILABLE,
        };
        Self::new(status, refusal.to_string())
    }
}

impl From<StoreError> for Refused {
    fn from(error: StoreError) -> Self {
        let missing = matches!(error, StoreError::NotFound(_));
        Self::new(if missing { StatusCode::NOT_FOUND } else { StatusCode::INTERNAL_SERVER_ERROR }, error.to_string())
    }
}

impl From<HostError> for Refused {
    fn from(error: HostError) -> Self {
        Self::new(StatusCode::INTERNAL_SERVER_ERROR, error.to_string())
    }
}

impl From<kube::Error> for Refused {
    fn from(error: kube::Error) -> Self {
        Self::new(StatusCode::SERVICE_UNAVAILABLE, cause(&error))
    }
}

macro_rules! refuse_rejections {
    ($($rejection:ty),*) => {$(
        impl From<$rejection> for Refused {
            fn from(rejection: $rejection) -> Self {
                Self::new(rejection.status(), rejection.body_text())
            }
        }
    )*};
}

refuse_rejections!(BytesRejection, PathRejection, QueryRejection);

impl From<JsonRejection> for Refused {
    fn from(rejection: JsonRejection) -> Self {
        let mut message = rejection.body_text();
        // A Runner may be upgraded before the operator is.
        if message.contains("unknown variant") {
            message.push_str(concat!(
                "; the operator is Remit ",
                env!("CARGO_PKG_VERSION"),
                ", and may need an upgrade"
            ));
        }
        Self::new(rejection.status(), message)
    }
}

#[cfg(test)]
mod tests {
    use remit_api::protocol::machine::RunnerClaim;
    use serde_json::json;

    use super::*;

    #[tokio::test]
    async fn a_later_runners_fields_are_ignored_and_its_words_and_versions_refused_by_name() {
        let read = |agent: &str| {
            let agents = json!([{"type": agent, "version": "1"}]);
            let machine =
                json!({"version": "9", "platform": "", "capacity": 1, "agents": agents, "grants": {"gpu": 1}});
            Json::<RunnerClaim>::from_bytes(json!({"machine": machine, "later": 1}).to_string().as_bytes())
        };
        assert_eq!(read("codex").unwrap().machine.agents.len(), 1);
        let Refused(status, Problem { message }) = read("oracle").unwrap_err().into();
        assert_eq!(status, 422);
        assert!(message.contains("machine.agents[0].type: unknown variant `oracle`"), "{message}");
        assert!(message.ends_with("may need an upgrade"), "{message}");

        let Refused(status, Problem { message }) = no_route(Uri::from_static("/v2/runner/claim")).await;
        assert!(status == 404 && message.contains("does not speak v2") && message.ends_with("speaks v1"), "{message}");
    }
}
