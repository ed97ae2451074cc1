//! Reaching the gateway through the API server's proxy, with a short-lived ticket.

use std::{
    collections::HashMap,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, anyhow, bail};
use futures::{StreamExt, TryStreamExt, stream::BoxStream};
use http_body_util::BodyExt as _;
use kube::{ResourceExt, api::PostParams, client::Body, core::Status};
use remit_api::{AccessRequest, AccessRequestSpec, Grant, TICKET_HEADER, WorkflowRun, protocol::Problem};
use serde::de::DeserializeOwned;
use tokio::sync::Mutex;

use super::{Cluster, Refused, refusal};

/// Half of a ticket's life.
const RENEW_AFTER: Duration = Duration::from_secs(30);
const UNANSWERED: &str = "no operator answered: is Remit running, and does it serve this namespace?";

type ByteStream = BoxStream<'static, std::io::Result<bytes::Bytes>>;

/// The latest grant for each run, and when it was asked for.
pub type Tickets = Mutex<HashMap<String, (Instant, Grant)>>;

impl Cluster {
    /// What one of the gateway's routes gives for this run.
    pub async fn read(&self, run: &WorkflowRun, route: &str) -> Result<ByteStream> {
        let name = run.name_any();
        let read = self.request(&name, &run.uid().unwrap_or_default(), route).await;
        read.with_context(|| format!("cannot read the data of {name}"))
    }

    /// As [`Self::read`], all at once.
    pub async fn read_all(&self, run: &WorkflowRun, route: &str) -> Result<Vec<u8>> {
        Ok(self.read(run, route).await?.map_ok(Vec::from).try_concat().await?)
    }

    /// As [`Self::read`], for JSON.
    pub async fn read_json<T: DeserializeOwned>(&self, run: &WorkflowRun, route: &str) -> Result<T> {
        json(self.read(run, route).await?).await
    }

    /// The latest run of this name whose UID starts so, as its record has it.
    pub(super) async fn record(&self, name: &str, uid: &str) -> Result<WorkflowRun> {
        json(self.request(name, uid, "record").await?).await
    }

    /// The latest runs that have been deleted and still have a record.
    pub async fn deleted(&self, name: Option<&str>) -> Result<Vec<WorkflowRun>> {
        name.map(crate::manifest::check_name).transpose().map_err(|cause| anyhow!(cause))?;
        json(self.request(name.unwrap_or_default(), "", "deleted").await?).await
    }

    /// Whether it is known that no operator sees this namespace's objects. Someone who may not ask cannot know.
    pub async fn is_unserved(&self) -> bool {
        self.ask(AccessRequestSpec::default()).await.is_ok_and(|grant| grant.is_none())
    }

    /// Asks admission for leave, and sends `body` to where that says.
    pub(super) async fn post<T: DeserializeOwned>(&self, spec: AccessRequestSpec, body: Vec<u8>) -> Result<T> {
        let Grant { ticket, path } = self.ask(spec).await?.context(UNANSWERED)?;
        let request = http::Request::post(path).header(TICKET_HEADER, ticket).body(body)?;
        self.client.request(request).await.map_err(|error| {
            let text = refusal(error).to_string();
            anyhow!(serde_json::from_str(&text).map_or(text, |problem: Problem| problem.message))
        })
    }

    async fn request(&self, name: &str, uid: &str, route: &str) -> Result<ByteStream> {
        let Grant { ticket, path } = self.grant(name).await?;
        let uid: String = url::form_urlencoded::byte_serialize(uid.as_bytes()).collect();
        let route = format!("{route}{}uid={uid}", if route.contains('?') { '&' } else { '?' });
        let request = http::Request::get(format!("{path}/{route}")).header(TICKET_HEADER, ticket).body(Body::empty())?;
        // kube's other calls would read the gateway's refusal as a Status, and lose its code.
        let (head, body) = self.client.send(request).await.map_err(refusal)?.into_parts();
        if !head.status.is_success() {
            let bytes = body.collect_bytes().await.map_err(refusal)?;
            let plain = |_| String::from_utf8_lossy(&bytes).trim().to_owned();
            let message = serde_json::from_slice(&bytes).map_or_else(plain, |it: Status| it.message);
            bail!(Refused::new(head.status.as_u16(), message));
        }
        Ok(body.into_data_stream().map_err(std::io::Error::other).boxed())
    }

    async fn grant(&self, run: &str) -> Result<Grant> {
        let mut tickets = self.tickets.lock().await;
        if let Some((_, grant)) = tickets.get(run).filter(|(asked, _)| asked.elapsed() < RENEW_AFTER) {
            return Ok(grant.clone());
        }
        let asked = Instant::now();
        let spec = AccessRequestSpec { run: run.to_owned(), ..AccessRequestSpec::default() };
        let grant = self.ask(spec).await?.context(UNANSWERED)?;
        tickets.insert(run.to_owned(), (asked, grant.clone()));
        Ok(grant)
    }

    /// Admission answers a dry run, so nothing is stored. `None` if no operator saw it.
    async fn ask(&self, spec: AccessRequestSpec) -> Result<Option<Grant>> {
        let dry_run = PostParams { dry_run: true, ..PostParams::default() };
        Ok(self.api().create(&dry_run, &AccessRequest::new("access", spec)).await.map_err(refusal)?.spec.grant)
    }
}

async fn json<T: DeserializeOwned>(answer: ByteStream) -> Result<T> {
    serde_json::from_slice(&answer.map_ok(Vec::from).try_concat().await?)
        .context("cannot understand the operator's answer")
}
