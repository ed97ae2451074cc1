//! What a paired machine asks of the gateway, as [`remit_api::protocol::machine`] lays it out.

use std::sync::Arc;

use axum::{
    Json, Router,
    extract::{
        DefaultBodyLimit, FromRequestParts, Query, State,
        rejection::{JsonRejection, QueryRejection},
    },
    http::{HeaderMap, StatusCode, request::Parts},
    routing::{get, post},
};
use jiff::Timestamp;
use kube::ResourceExt as _;
use remit_api::{
    RunnerBinding, RunnerBindingSpec, RunnerBindingStatus,
    protocol::{
        is_current,
        machine::{Binding, Hello, Introduction, NewKey, Offer, PairingRequest, RunnerClaim, RunnerProof, VERSIONS},
    },
    signing::{PublicKey, Signable, Signed},
};
use serde::Deserialize;

use super::{
    Gateway, Refused,
    pairing::{self, BadCode},
    runners::bearer,
    throttle::Caller,
};
use crate::{
    broker::{revoked, unknown},
    cluster::{Stored, is_name},
    controllers::binding_of,
};

const MAX_NONCE_BYTES: usize = 128;
const MAX_SIGNED_BYTES: usize = 4 << 10;
/// What a machine says of itself goes into its binding's status.
const MAX_CLAIM_BYTES: usize = 64 << 10;
/// Writes that may lose to other writers in a row, before the machine is told to try again.
const MAX_CONFLICTS: usize = 5;

pub fn routes() -> Router<Arc<Gateway>> {
    Router::new()
        .route("/hello", get(hello))
        .route("/v1/runner/pair", post(pair).layer(DefaultBodyLimit::max(MAX_SIGNED_BYTES)))
        .route("/v1/runner/key", post(rotate).layer(DefaultBodyLimit::max(MAX_SIGNED_BYTES)))
        .route("/v1/runner/claim", post(claim).layer(DefaultBodyLimit::max(MAX_CLAIM_BYTES)))
}

#[derive(Deserialize)]
struct Greeting {
    nonce: String,
}

async fn hello(
    State(gateway): State<Arc<Gateway>>,
    greeting: Result<Query<Greeting>, QueryRejection>,
) -> Result<Json<Introduction>, Refused> {
    let Query(Greeting { nonce }) = greeting?;
    if nonce.len() > MAX_NONCE_BYTES {
        return Err(Refused::new(StatusCode::BAD_REQUEST, format!("a nonce may have {MAX_NONCE_BYTES} bytes")));
    }
    gateway.throttle.admit(Caller::Greeters)?;
    let hello = Hello {
        nonce,
        versions: VERSIONS.into(),
        release: env!("CARGO_PKG_VERSION").to_owned(),
        time: Timestamp::now(),
        authorities: gateway.face.authorities.borrow().clone(),
        server_name: gateway.face.server_name.clone(),
        terminated: gateway.face.terminated,
    };
    Ok(Json(Introduction { key: gateway.key, hello: Signed::new(&hello, &gateway.face.key) }))
}

async fn pair(
    State(gateway): State<Arc<Gateway>>,
    signed: Result<Json<Signed>, JsonRejection>,
) -> Result<Json<Binding>, Refused> {
    let request = self_signed(&signed?.0, |request: &PairingRequest| request.key)?;
    gateway.throttle.admit(Caller::Pairers)?;
    let PairingRequest { namespace, name, key, .. } = &request;
    let refuse = |cause: BadCode| Refused::new(StatusCode::FORBIDDEN, format!("RunnerBinding {name}: {cause}"));
    let binding = gateway.amend(namespace, name, |found| {
        let (stored, status) = found.ok_or_else(|| refuse(BadCode::Wrong))?;
        let spec: RunnerBindingSpec = stored.spec().map_err(|_| refuse(BadCode::Wrong))?;
        pairing::redeem(&request, &spec, status, Timestamp::now()).map_err(refuse)
    });
    let binding = binding.await?;
    gateway.broker.await_key(&binding, *key).await?;
    Ok(Json(binding))
}

async fn rotate(
    State(gateway): State<Arc<Gateway>>,
    headers: HeaderMap,
    signed: Result<Json<Signed>, JsonRejection>,
) -> Result<(), Refused> {
    let NewKey { binding, key } = self_signed(&signed?.0, |request: &NewKey| request.key)?;
    // If the answer was lost, the request comes again with a proof by a key that is now revoked.
    if gateway.broker.key_of(&binding).await? == key {
        return Ok(());
    }
    let machine = gateway.recognise(&headers).await?;
    if machine.binding != binding {
        return Err(Refused::new(StatusCode::FORBIDDEN, "the new key is for another RunnerBinding than the proof"));
    }
    let replaced = gateway.amend(&binding.namespace, &binding.name, |found| {
        let (_, status) = found.filter(|(it, _)| binding_of(it) == binding).ok_or_else(|| unknown(&binding))?;
        match status.key {
            Some(current) if current == key => Ok(status),
            Some(current) if current == machine.key => {
                Ok(RunnerBindingStatus { key: Some(key), key_since: Some(Timestamp::now()), ..status })
            }
            _ => Err(revoked(&binding).into()),
        }
    });
    replaced.await?;
    Ok(gateway.broker.await_key(&binding, key).await?)
}

async fn claim(
    State(gateway): State<Arc<Gateway>>,
    Paired { binding, key }: Paired,
    claim: Result<Json<RunnerClaim>, JsonRejection>,
) -> Result<Json<Offer>, Refused> {
    Ok(Json(Offer { assignment: gateway.broker.claim_for_machine(&binding, key, claim?.0).await? }))
}

/// A message that is signed with the key that it brings.
fn self_signed<T: Signable>(signed: &Signed, key: impl Fn(&T) -> PublicKey) -> Result<T, Refused> {
    let verified = signed.unverified().and_then(|message| signed.verify(&key(&message)));
    verified.map_err(|error| Refused::new(StatusCode::UNPROCESSABLE_ENTITY, format!("the request: {error}")))
}

/// A machine, proven before the request's body is read.
struct Paired {
    binding: Binding,
    key: PublicKey,
}

impl FromRequestParts<Arc<Gateway>> for Paired {
    type Rejection = Refused;

    async fn from_request_parts(request: &mut Parts, gateway: &Arc<Gateway>) -> Result<Self, Refused> {
        gateway.recognise(&request.headers).await
    }
}

impl Gateway {
    async fn recognise(&self, headers: &HeaderMap) -> Result<Paired, Refused> {
        let malformed = |error| Refused::new(StatusCode::UNAUTHORIZED, format!("the token: {error}"));
        let signed = Signed::from_token(bearer(headers)?).map_err(malformed)?;
        let RunnerProof { binding, expires } = signed.unverified().map_err(malformed)?;
        let (key, now) = (self.broker.key_of(&binding).await?, Timestamp::now());
        signed.verify::<RunnerProof>(&key).map_err(|_| revoked(&binding))?;
        if !is_current(expires, now) {
            let cause = "the token has expired, or lasts more than an hour: check the machine's clock";
            return Err(Refused::new(StatusCode::UNAUTHORIZED, cause));
        }
        self.throttle.admit(Caller::Machine(binding.clone()))?;
        Ok(Paired { binding, key })
    }

    /// Changes a binding's status, on the condition that it is still what `change` saw.
    async fn amend(
        &self,
        namespace: &str,
        name: &str,
        change: impl Fn(Option<(&Stored<RunnerBinding>, RunnerBindingStatus)>) -> Result<RunnerBindingStatus, Refused>,
    ) -> Result<Binding, Refused> {
        for _ in 0..MAX_CONFLICTS {
            let found = if is_name(namespace) { self.cluster.read(namespace, name).await? } else { None };
            let before = found.as_ref().and_then(|it| it.status().ok().flatten()).unwrap_or_default();
            let after = change(found.as_ref().map(|stored| (stored, RunnerBindingStatus::clone(&before))))?;
            let Some(stored) = found else { break };
            if after == before {
                return Ok(binding_of(&stored));
            }
            if self.cluster.clients.replace_status(&stored, &after).await? {
                tracing::info!(
                    namespace,
                    binding = stored.name_any(),
                    key = after.key.map(tracing::field::display),
                    "took a new key"
                );
                return Ok(binding_of(&stored));
            }
        }
        Err(Refused::new(StatusCode::SERVICE_UNAVAILABLE, "the RunnerBinding keeps changing"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_proof_in_the_manual_verifies() {
        let page = include_str!("../../../../docs/protocol.md");
        let signed: Signed =
            serde_json::from_str(page.split("```json").nth(1).unwrap().split("```").next().unwrap()).unwrap();
        let key = "ed25519:3b6a27bcceb6a42d62a3a8d02a6f0d73653215771de243a63ac048a18b59da29".parse().unwrap();
        assert_eq!(signed.verify::<RunnerProof>(&key).unwrap().binding.name, "laptop");
    }
}
