//! The HTTPS endpoint through which runners report, and users read what they reported.

mod reading;
mod runners;
mod ticket;

use std::sync::Arc;

use axum::{
    Json, Router,
    extract::rejection::{JsonRejection, PathRejection, QueryRejection},
    http::StatusCode,
    middleware::map_response,
    response::{IntoResponse, Response},
};
use remit_api::{protocol::Problem, signing::PublicKey};
use remit_driver::{HostError, Refusal};
use remit_store::{Store, StoreError};
use tokio::sync::Semaphore;

pub use self::{reading::proxy_path, ticket::Ticket};
use crate::{
    Driver,
    cluster::{Cluster, cause},
    metrics::Metrics,
    pods::Pods,
};

/// A claim costs a TokenReview before its sender is known, so only so many reach the API server at once.
const MAX_TOKEN_REVIEWS: usize = 32;

pub struct Gateway {
    cluster: Arc<Cluster>,
    driver: Driver,
    pods: Pods,
    store: Store,
    key: PublicKey,
    token_reviews: Semaphore,
    last_opened: reading::LastOpened,
}

impl Gateway {
    pub fn new(cluster: Arc<Cluster>, driver: Driver, pods: Pods, store: Store, key: PublicKey) -> Self {
        let token_reviews = Semaphore::new(MAX_TOKEN_REVIEWS);
        Self { cluster, driver, pods, store, key, token_reviews, last_opened: reading::LastOpened::default() }
    }

    pub fn routes(self, metrics: &Metrics) -> Router {
        let requests = metrics.gateway_requests.clone();
        let count = move |response: Response| {
            requests.with_label_values(&[response.status().as_str()]).inc();
            std::future::ready(response)
        };
        runners::routes()
            .merge(reading::routes())
            .fallback(async || Refused::new(StatusCode::NOT_FOUND, "the gateway has no such route"))
            .layer(map_response(count))
            .with_state(Arc::new(self))
    }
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

refuse_rejections!(JsonRejection, PathRejection, QueryRejection);
