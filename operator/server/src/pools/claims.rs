//! What a pool's pods ask of the gateway.
//!
//! A worker can read its pod's token, so the token serves only once: to bind the pod to a key that is in the runner's
//! memory, before any worker has started. Each claim is then proven with that key.

use std::time::Instant;

use jiff::Timestamp;
use k8s_openapi::api::core::v1::Pod;
use kube::api::{Patch, PatchParams};
use remit_api::{
    protocol::{
        Assignment, is_current,
        machine::{Binding, RunnerProof},
    },
    signing::{PublicKey, Signed},
};
use remit_driver::Refusal;
use serde_json::json;
use tokio_util::sync::CancellationToken;

use super::{
    Pools,
    blueprint::{KEY, key_of, pool_of},
    member::Stage,
};
use crate::cluster::cause;

/// No binding has this generation, so a claim for it can only get again what its key was given before.
const NOTHING_NEW: i64 = 0;

impl Pools {
    /// Binds this very pod to `key`, unless it has another.
    pub async fn join(&self, namespace: &str, name: &str, uid: &str, key: PublicKey) -> Result<Binding, Refusal> {
        let unavailable = |error| Refusal::Unavailable(cause(&error));
        let pods = self.0.clients.api::<Pod>(namespace);
        let pod = pods.get_opt(name).await.map_err(unavailable)?.filter(|it| it.metadata.uid.as_deref() == Some(uid));
        let Some((pool, bound)) = pod.and_then(|pod| Some((pool_of(&pod)?, key_of(&pod)))) else {
            return Err(Refusal::Forbidden(format!("the pod {name} is not a pool's")));
        };
        match bound {
            Some(bound) if bound == key => {}
            Some(_) => return Err(Refusal::Forbidden(format!("the pod {name} is bound to another key"))),
            None => {
                // Not under the resourceVersion, which the kubelet changes just now.
                let pointer = format!("/metadata/annotations/{}", KEY.replace('/', "~1"));
                let steps = serde_json::from_value(json!([
                    {"op": "test", "path": "/metadata/uid", "value": uid},
                    {"op": "test", "path": pointer, "value": ""},
                    {"op": "replace", "path": pointer, "value": key},
                ]));
                let patch = Patch::<()>::Json(steps.map_err(|error| Refusal::Invalid(error.to_string()))?);
                pods.patch(name, &PatchParams::default(), &patch).await.map_err(unavailable)?;
            }
        }
        if let Some(member) = self.state().member(&pool, name) {
            (member.key, member.heard) = (Some(key), Instant::now());
        }
        Ok(pool)
    }

    /// Waits a while for an attempt to bind to `key`, for a pod that [`Self::identify`] has passed.
    pub async fn claim(&self, pool: &Binding, pod: &str, key: PublicKey) -> Result<Option<Assignment>, Refusal> {
        let ask = |generation| self.0.broker.claim_for_pod(pool, generation, pod, key);
        let given = match self.open_claim(pool, pod) {
            Some(open) => open.dismissal.run_until_cancelled(ask(open.generation)).await.unwrap_or(Ok(None)),
            None => ask(NOTHING_NEW).await,
        }?;
        if let Some(member) = self.state().member(pool, pod).filter(|_| given.is_some()) {
            member.stage = Stage::Served;
            self.0.changed.notify_one();
        }
        Ok(given)
    }

    /// The pool of the pod, if its own key has signed `proof`.
    pub fn identify(&self, pod: &str, proof: &str) -> Result<Binding, Refusal> {
        let forbidden = |error| Refusal::Forbidden(format!("the token: {error}"));
        let signed = Signed::from_token(proof).map_err(forbidden)?;
        let pool = signed.unverified::<RunnerProof>().map_err(forbidden)?.binding;
        self.0.work.get().ok_or_else(|| Refusal::Unavailable("the operator is starting".to_owned()))?;
        let key = self.state().member(&pool, pod).and_then(|member| member.key);
        let key = key.ok_or_else(|| Refusal::Gone(format!("the pool has no pod {pod}")))?;
        let (expires, now) = (signed.verify::<RunnerProof>(&key).map_err(forbidden)?.expires, Timestamp::now());
        if !is_current(expires, now) {
            return Err(Refusal::Forbidden("the token has expired, or lasts more than an hour".to_owned()));
        }
        Ok(pool)
    }

    /// Notes that the pod asks for work. `None` if it may have nothing new.
    fn open_claim<'a>(&'a self, pool: &'a Binding, pod: &'a str) -> Option<OpenClaim<'a>> {
        let work = self.0.work.get()?.borrow().get(pool)?.clone();
        let revision = self.blueprint(pool, &work).revision().ok();
        let mut state = self.state();
        let roster = state.rosters.get_mut(pool)?;
        let member = roster.members.get_mut(pod)?;
        member.heard = Instant::now();
        if !member.is_usable(revision.as_deref()) || (member.stage == Stage::Served && !work.pool.reuse) {
            return None;
        }
        if member.stage == Stage::New {
            (member.free_since, roster.setback) = (member.heard, None);
        }
        member.stage = Stage::Asking;
        member.claims += 1;
        self.0.changed.notify_one();
        Some(OpenClaim { pools: self, pool, pod, generation: work.generation, dismissal: member.dismissal.clone() })
    }
}

/// While it lasts, the pod may be given an attempt at any moment, and so is not removed.
struct OpenClaim<'a> {
    pools: &'a Pools,
    pool: &'a Binding,
    pod: &'a str,
    /// The binding's, at which the pod was found to match its template.
    generation: i64,
    dismissal: CancellationToken,
}

impl Drop for OpenClaim<'_> {
    fn drop(&mut self) {
        if let Some(member) = self.pools.state().member(self.pool, self.pod) {
            member.claims = member.claims.saturating_sub(1);
        }
        self.pools.0.changed.notify_one();
    }
}
