//! The Runner protocol, as [`remit_api::protocol`] lays it out.

use std::{io, sync::Arc};

use axum::{
    Json, Router,
    body::{Body, Bytes},
    extract::{
        DefaultBodyLimit, FromRequestParts, Path, State,
        rejection::{BytesRejection, JsonRejection, PathRejection},
    },
    http::{HeaderMap, StatusCode, header::AUTHORIZATION, request::Parts},
    routing::{get, post},
};
use futures::{StreamExt as _, TryStreamExt as _};
use k8s_openapi::api::authentication::v1::{TokenReview, TokenReviewSpec, TokenReviewStatus};
use kube::{Api, api::PostParams};
use remit_api::{
    Digest,
    protocol::{
        Assignment, Claim, Executor, Heartbeat, LogBatch, MAX_LOG_BATCH_BYTES, POD_PREFIX, Question, Reply,
        pod::AUDIENCE,
    },
    signing::Signed,
};
use remit_driver::Session;

use super::{Gateway, MAX_TOKEN_REVIEWS, Refused, throttle::Caller};
use crate::cluster::Cluster;

pub const MAX_CLAIM_BYTES: usize = 4 << 10;
const MAX_QUESTION_BODY_BYTES: usize = 32 << 10;
const MAX_RECEIPT_BYTES: usize = 8 << 20;

pub fn routes() -> Router<Arc<Gateway>> {
    Router::new()
        .route("/v1/claim", post(claim).layer(DefaultBodyLimit::max(MAX_CLAIM_BYTES)))
        .route("/v1/heartbeat", post(heartbeat).layer(DefaultBodyLimit::max(MAX_CLAIM_BYTES)))
        .route("/v1/events", post(log).layer(DefaultBodyLimit::max(MAX_LOG_BATCH_BYTES)))
        .route("/v1/questions", post(ask).layer(DefaultBodyLimit::max(MAX_QUESTION_BODY_BYTES)))
        .route("/v1/artifacts/{digest}", get(download).put(upload))
        .route("/v1/complete", post(complete).layer(DefaultBodyLimit::max(MAX_RECEIPT_BYTES)))
}

async fn claim(
    State(gateway): State<Arc<Gateway>>,
    headers: HeaderMap,
    claim: Result<Json<Claim>, JsonRejection>,
) -> Result<Json<Assignment>, Refused> {
    let Json(Claim { key }) = claim?;
    let BoundPod { namespace, name, uid } = gateway.bound_pod(&headers).await?;
    let attempt = gateway.pods.attempt_in(&namespace, &name, &uid).await?;
    let attempt =
        attempt.ok_or_else(|| Refused::new(StatusCode::FORBIDDEN, format!("the pod {name} has no attempt")))?;
    if gateway.broker.holds_back(&attempt) {
        return Err(Refused::new(StatusCode::TOO_MANY_REQUESTS, "the attempt waits for its turn"));
    }
    gateway.broker.hand_over(&attempt).await?;
    Ok(Json(gateway.driver.claim(&attempt, Executor { name: format!("{POD_PREFIX}{name}"), key }).await?))
}

async fn heartbeat(
    State(gateway): State<Arc<Gateway>>,
    headers: HeaderMap,
    body: Result<Bytes, BytesRejection>,
) -> Result<(), Refused> {
    let (token, body) = (bearer(&headers)?, body?);
    let Heartbeat { waiting, started } =
        if body.is_empty() { Heartbeat::default() } else { Json::from_bytes(&body)?.0 };
    let driver = &gateway.driver;
    let proving = async { if waiting { driver.identify(token).await } else { driver.authenticate(token).await } };
    let session = gateway.throttled(token, proving).await?;
    if started {
        session.note_start();
    }
    Ok(())
}

async fn log(Runner(session): Runner, batch: Result<Json<LogBatch>, JsonRejection>) -> Result<(), Refused> {
    Ok(session.log(&batch?.0).await?)
}

async fn ask(Runner(session): Runner, question: Result<Json<Question>, JsonRejection>) -> Result<Json<Reply>, Refused> {
    Ok(Json(session.ask(&question?.0).await?))
}

async fn download(Runner(session): Runner, digest: Result<Path<Digest>, PathRejection>) -> Result<Body, Refused> {
    Ok(Body::from_stream(session.download(&digest?.0).await?))
}

async fn upload(
    Runner(session): Runner,
    digest: Result<Path<Digest>, PathRejection>,
    body: Body,
) -> Result<(), Refused> {
    Ok(session.upload(&digest?.0, body.into_data_stream().map_err(io::Error::other).boxed()).await?)
}

async fn complete(
    State(gateway): State<Arc<Gateway>>,
    Runner(session): Runner,
    receipt: Result<Json<Signed>, JsonRejection>,
) -> Result<(), Refused> {
    let Json(receipt) = receipt?;
    gateway.broker.reported(session.attempt(), &receipt);
    Ok(session.complete(receipt).await?)
}

/// The holder of an attempt, proven before the request's body is read. The proof also renews its lease.
struct Runner(Session<Cluster>);

impl FromRequestParts<Arc<Gateway>> for Runner {
    type Rejection = Refused;

    async fn from_request_parts(request: &mut Parts, gateway: &Arc<Gateway>) -> Result<Self, Refused> {
        let token = bearer(&request.headers)?;
        gateway.throttled(token, gateway.driver.authenticate(token)).await.map(Self)
    }
}

pub fn bearer(headers: &HeaderMap) -> Result<&str, Refused> {
    let token = headers.get(AUTHORIZATION).and_then(|value| value.to_str().ok()?.strip_prefix("Bearer "));
    token.ok_or_else(|| Refused::new(StatusCode::UNAUTHORIZED, "the request has no bearer token"))
}

/// The pod that a token was issued to.
pub struct BoundPod {
    pub namespace: String,
    pub name: String,
    pub uid: String,
}

impl Gateway {
    pub(super) async fn bound_pod(&self, headers: &HeaderMap) -> Result<BoundPod, Refused> {
        let token = Some(bearer(headers)?.to_owned());
        let _permit = self.token_reviews.try_acquire().map_err(|_| {
            Refused::new(
                StatusCode::TOO_MANY_REQUESTS,
                format!("too many claims at once: the limit is {MAX_TOKEN_REVIEWS}"),
            )
        })?;
        self.throttle.admit(Caller::Pods)?;
        let spec = TokenReviewSpec { audiences: Some(vec![AUDIENCE.to_owned()]), token };
        let reviews = Api::all(self.cluster.clients.calls.clone());
        let review = reviews.create(&PostParams::default(), &TokenReview { spec, ..TokenReview::default() }).await?;
        let status = review.status.unwrap_or_default();
        let pod = BoundPod::of(&status).ok_or_else(|| {
            let cause = status.error.as_deref().unwrap_or("it is not bound to a pod, for the gateway");
            Refused::new(StatusCode::UNAUTHORIZED, format!("the token is refused: {cause}"))
        })?;
        if !self.cluster.clients.serves(&pod.namespace) {
            let cause = format!("this installation does not serve the namespace {}", pod.namespace);
            return Err(Refused::new(StatusCode::FORBIDDEN, cause));
        }
        Ok(pod)
    }
}

impl BoundPod {
    fn of(review: &TokenReviewStatus) -> Option<Self> {
        // An authenticator that knows nothing of audiences says yes, and names none.
        let meant_for_us = review.audiences.iter().flatten().any(|audience| audience == AUDIENCE);
        let user = review.user.as_ref().filter(|_| meant_for_us && review.authenticated == Some(true))?;
        let extra = |key: &str| user.extra.as_ref()?.get(key)?.first().cloned();
        Some(Self {
            namespace: user.username.as_ref()?.strip_prefix("system:serviceaccount:")?.split_once(':')?.0.to_owned(),
            name: extra("authentication.kubernetes.io/pod-name")?,
            uid: extra("authentication.kubernetes.io/pod-uid")?,
        })
    }
}
