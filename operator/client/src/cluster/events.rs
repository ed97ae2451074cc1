//! Sending an event through the API server's proxy, with a ticket for that event alone.

use anyhow::Result;
use remit_api::{AccessRequestSpec, Acknowledgement, Digest, Emission};

use super::Cluster;

impl Cluster {
    /// Sends an event.
    pub async fn emit(&self, emission: &Emission) -> Result<Acknowledgement> {
        let body = serde_json::to_vec(emission)?;
        self.post(AccessRequestSpec { emit: Some(Digest::of(&body)), ..AccessRequestSpec::default() }, body).await
    }
}
