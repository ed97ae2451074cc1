//! Reading a run's stored data through the API server's proxy, with a short-lived ticket.

use std::{
    collections::HashMap,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, bail};
use futures::{AsyncBufReadExt, StreamExt, TryStreamExt, stream};
use kube::api::PostParams;
use remit_api::{AccessRequest, AccessRequestSpec, Grant, TICKET_HEADER, protocol::Problem};
use remit_store::ByteStream;
use serde::de::DeserializeOwned;
use tokio::sync::Mutex;

use super::{Cluster, refusal};

/// Half of a ticket's life.
const RENEW_AFTER: Duration = Duration::from_secs(30);

/// The latest grant for each run, and when it was asked for.
pub type Tickets = Mutex<HashMap<String, (Instant, Grant)>>;

impl Cluster {
    pub async fn read(&self, run: &str, route: &str) -> Result<ByteStream> {
        let Grant { ticket, path } = self.grant(run).await?;
        let request = http::Request::get(format!("{path}/{route}")).header(TICKET_HEADER, ticket).body(Vec::new())?;
        let body = match self.client.request_stream(request).await {
            Ok(body) => Box::pin(body),
            Err(error) => {
                let text = refusal(error).to_string();
                let cause = serde_json::from_str(&text).map_or(text, |problem: Problem| problem.message);
                bail!("cannot read the data of {run}: {cause}")
            }
        };
        let chunks = stream::try_unfold(body, |mut body| async move {
            let chunk = bytes::Bytes::copy_from_slice(body.fill_buf().await?);
            body.consume_unpin(chunk.len());
            Ok((!chunk.is_empty()).then_some((chunk, body)))
        });
        Ok(chunks.boxed())
    }

    pub async fn read_all(&self, run: &str, route: &str) -> Result<Vec<u8>> {
        Ok(self.read(run, route).await?.map_ok(Vec::from).try_concat().await?)
    }

    pub async fn read_json<T: DeserializeOwned>(&self, run: &str, route: &str) -> Result<T> {
        serde_json::from_slice(&self.read_all(run, route).await?).context("cannot understand the operator's answer")
    }

    async fn grant(&self, run: &str) -> Result<Grant> {
        let mut tickets = self.tickets.lock().await;
        if let Some((_, grant)) = tickets.get(run).filter(|(asked, _)| asked.elapsed() < RENEW_AFTER) {
            return Ok(grant.clone());
        }
        let asked = Instant::now();
        let request = AccessRequest::new(run, AccessRequestSpec { run: run.to_owned(), grant: None });
        let dry_run = PostParams { dry_run: true, ..PostParams::default() };
        let answer = self.api().create(&dry_run, &request).await.map_err(refusal)?;
        let grant = answer.spec.grant.context("the operator gave no ticket: is it running?")?;
        tickets.insert(run.to_owned(), (asked, grant.clone()));
        Ok(grant)
    }
}
