//! Sending an event through the API server's proxy, with a ticket for that event alone.

use anyhow::{Context, Result, anyhow};
use kube::api::PostParams;
use remit_api::{
    AccessRequest, AccessRequestSpec, Acknowledgement, Digest, Emission, Grant, TICKET_HEADER, protocol::Problem,
};
use serde::de::DeserializeOwned;

use super::{Cluster, refusal};

impl Cluster {
    /// Sends an event.
    pub async fn emit(&self, emission: &Emission) -> Result<Acknowledgement> {
        let body = serde_json::to_vec(emission)?;
        self.post(AccessRequestSpec { emit: Some(Digest::of(&body)), ..AccessRequestSpec::default() }, body).await
    }

    /// Asks admission for leave, and sends `body` to where that says.
    pub(super) async fn post<T: DeserializeOwned>(&self, spec: AccessRequestSpec, body: Vec<u8>) -> Result<T> {
        let dry_run = PostParams { dry_run: true, ..PostParams::default() };
        let answer = self.api().create(&dry_run, &AccessRequest::new("post", spec)).await.map_err(refusal)?;
        let Grant { ticket, path } =
            answer.spec.grant.context("no operator answered: is Remit running, and does it serve this namespace?")?;

        let request = http::Request::post(path).header(TICKET_HEADER, ticket).body(body)?;
        self.client.request(request).await.map_err(|error| {
            let text = refusal(error).to_string();
            anyhow!(serde_json::from_str(&text).map_or(text, |problem: Problem| problem.message))
        })
    }
}
