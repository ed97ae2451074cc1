//! How a pool's pod asks the gateway for work.

use std::{path::Path, sync::Arc};

use remit_api::{
    protocol::{
        Assignment, Claim,
        machine::{Binding, RunnerProof},
    },
    signing::{Signed, SigningKey},
};
use reqwest::Method;
use serde_json::Value;

use super::{Endpoint, RemoteGateway, fetch};
use crate::{GatewayError, assignment::understand};

/// A pod that has joined its pool.
pub struct WarmPod {
    endpoint: Endpoint,
    pool: Binding,
    name: String,
    key: SigningKey,
}

impl WarmPod {
    /// Binds the pod `name` to `key` for good. From then on, the token in `token_file` is of use to nobody.
    pub async fn join(
        endpoint: Endpoint,
        token_file: &Path,
        name: String,
        key: SigningKey,
    ) -> Result<Self, GatewayError> {
        let pool = endpoint.present("pool/join", token_file, &key).await?;
        Ok(Self { endpoint, pool, name, key })
    }

    /// Waits until the gateway has bound an attempt to `key`.
    pub async fn claim(&self, key: Arc<SigningKey>) -> Result<(Assignment, RemoteGateway), GatewayError> {
        let (route, claim) = (format!("pool/pods/{}/claim", self.name), Claim { key: key.public_key() });
        let ask = || {
            let proof = RunnerProof { binding: self.pool.clone(), expires: self.endpoint.proof_expiry() };
            fetch(self.endpoint.request(Method::POST, &route, &Signed::new(&proof, &self.key).to_token()).json(&claim))
        };
        loop {
            let offer: Value = self.endpoint.persist(ask).await?;
            if let Some(sent) = offer.get("assignment") {
                let assignment = understand(sent).map_err(GatewayError::Failed)?;
                let attempt = assignment.attempt.clone();
                return Ok((assignment, self.endpoint.clone().bound(attempt, key)));
            }
        }
    }
}
