//! What a pool's pod asks of the gateway, as [`remit_api::protocol`] lays it out.

use std::sync::Arc;

use axum::{
    Json, Router,
    extract::{
        DefaultBodyLimit, Path, State,
        rejection::{JsonRejection, PathRejection},
    },
    http::HeaderMap,
    routing::post,
};
use remit_api::protocol::{
    Claim,
    machine::{Binding, Offer},
};

use super::{
    Gateway, Refused,
    runners::{MAX_CLAIM_BYTES, bearer},
    throttle::Caller,
};

pub fn routes() -> Router<Arc<Gateway>> {
    Router::new()
        .route("/v1/pool/join", post(join))
        .route("/v1/pool/pods/{name}/claim", post(claim))
        .layer(DefaultBodyLimit::max(MAX_CLAIM_BYTES))
}

async fn join(
    State(gateway): State<Arc<Gateway>>,
    headers: HeaderMap,
    claim: Result<Json<Claim>, JsonRejection>,
) -> Result<Json<Binding>, Refused> {
    let (key, pod) = (claim?.key, gateway.bound_pod(&headers).await?);
    Ok(Json(gateway.pools.join(&pod.namespace, &pod.name, &pod.uid, key).await?))
}

async fn claim(
    State(gateway): State<Arc<Gateway>>,
    name: Result<Path<String>, PathRejection>,
    headers: HeaderMap,
    claim: Result<Json<Claim>, JsonRejection>,
) -> Result<Json<Offer>, Refused> {
    let Path(name) = name?;
    let pool = gateway.pools.identify(&name, bearer(&headers)?)?;
    gateway.throttle.admit(Caller::WarmPod(pool.clone(), name.clone()))?;
    Ok(Json(Offer { assignment: gateway.pools.claim(&pool, &name, claim?.key).await? }))
}
