//! A run's record, nodes, logs, artifacts and receipts, for the holder of a ticket.
//!
//! Kubernetes grants rights by name, so a ticket opens each run that has had its name. `uid` says which is meant.

use std::{collections::HashSet, sync::Arc};

use axum::{
    Json, Router,
    body::{Body, Bytes},
    extract::{
        FromRequestParts, Path, Query, State,
        rejection::{PathRejection, QueryRejection},
    },
    http::{StatusCode, header::CONTENT_TYPE, request::Parts},
    response::{IntoResponse, Response},
    routing::get,
};
use futures::TryStreamExt as _;
use jiff::Timestamp;
use kube::{ResourceExt as _, core::PartialObjectMeta};
use remit_api::{
    Digest, Instances, NodeDetail, NodePath, WorkflowRun,
    protocol::{AttemptRef, LogBatch, RunRef},
    signing::PublicKey,
};
use remit_driver::{Host as _, RunKey, open_node, open_run};
use remit_store::{ByteStream, Shelf};
use serde::Deserialize;
use tokio::sync::Mutex;

use super::{Gateway, Leave, Refused, Ticket, throttle::Caller, ticket::for_something_else};

pub const PREFIX: &str = "/v1/run";
const MAX_LISTED: usize = 200;
const PAGE: u32 = 500;

pub fn routes() -> Router<Arc<Gateway>> {
    let routes = Router::new()
        .route("/record", get(record))
        .route("/deleted", get(deleted))
        .route("/bundle", get(bundle))
        .route("/nodes", get(nodes))
        .route("/instances", get(instances))
        .route("/node", get(node))
        .route("/plan", get(plan))
        .route("/key", get(key))
        .route("/log", get(log))
        .route("/artifacts/{digest}", get(artifact))
        .route("/receipts/{digest}", get(receipt));
    Router::new().nest(PREFIX, routes)
}

/// A reader asks for one run's files in a row, and its journal is not read again for each.
pub type LastOpened = Mutex<Option<Arc<Contents>>>;

/// What a run holds, as of one journal segment.
pub struct Contents {
    run: RunRef,
    journal: Option<Digest>,
    is_finished: bool,
    instances: Instances,
    /// The store is shared by a namespace, and a ticket is for one name.
    digests: HashSet<Digest>,
}

#[derive(Deserialize)]
struct LogQuery {
    node: NodePath,
    attempt: u32,
    #[serde(default)]
    from: u32,
}

#[derive(Deserialize)]
struct NodeQuery {
    node: NodePath,
}

async fn record(State(gateway): State<Arc<Gateway>>, reader: Reader) -> Result<Json<WorkflowRun>, Refused> {
    gateway.whole_run(&reader.run).await.map(Json)
}

/// The latest runs that only a record tells of. A ticket with no name lists those of every name.
async fn deleted(State(gateway): State<Arc<Gateway>>, reader: Reader) -> Result<Json<Vec<WorkflowRun>>, Refused> {
    let RunRef { namespace, name, .. } = &reader.run;
    let listed = gateway.cluster.clients.list::<PartialObjectMeta<WorkflowRun>>(namespace, PAGE);
    let existing: HashSet<_> = listed.map_ok(|run| run.uid().unwrap_or_default()).try_collect().await?;
    let name = Some(name.as_str()).filter(|name| !name.is_empty());
    Ok(Json(gateway.driver.records().deleted(namespace, name, &existing, MAX_LISTED).await?))
}

async fn bundle(State(gateway): State<Arc<Gateway>>, reader: Reader) -> Result<Response, Refused> {
    let run = gateway.whole_run(&reader.run).await?;
    Ok(download(gateway.driver.records().export(&run).await?))
}

async fn nodes(State(gateway): State<Arc<Gateway>>, reader: Reader) -> Result<Response, Refused> {
    Ok(Json(&gateway.contents(&reader.run).await?.instances.nodes).into_response())
}

async fn instances(State(gateway): State<Arc<Gateway>>, reader: Reader) -> Result<Response, Refused> {
    Ok(Json(&gateway.contents(&reader.run).await?.instances).into_response())
}

async fn node(
    State(gateway): State<Arc<Gateway>>,
    reader: Reader,
    query: Result<Query<NodeQuery>, QueryRejection>,
) -> Result<Json<Option<NodeDetail>>, Refused> {
    Ok(Json(open_node(&gateway.store, &gateway.whole_run(&reader.run).await?, &query?.node).await?))
}

async fn plan(State(gateway): State<Arc<Gateway>>, Reader { run, .. }: Reader) -> Result<Bytes, Refused> {
    let digest = gateway.whole_run(&run).await?.status.and_then(|status| status.plan);
    let digest = digest.ok_or_else(|| Refused::new(StatusCode::NOT_FOUND, "the run has not been pinned"))?;
    Ok(gateway.store.project(&run.namespace).get(Shelf::Plans, &digest).await?)
}

async fn key(State(gateway): State<Arc<Gateway>>, _: Reader) -> Json<PublicKey> {
    Json(gateway.key)
}

async fn log(
    State(gateway): State<Arc<Gateway>>,
    Reader { run, is_current }: Reader,
    query: Result<Query<LogQuery>, QueryRejection>,
) -> Result<Json<Vec<LogBatch>>, Refused> {
    let Query(LogQuery { node, attempt, from }) = query?;
    // Logs lie under the UID alone, so it must be known to be that of a run with this name.
    let run = if is_current { run } else { gateway.contents(&run).await?.run.clone() };
    let project = gateway.store.project(&run.namespace);
    Ok(Json(project.read_log(&AttemptRef { run, node, number: attempt }, from).await?))
}

async fn artifact(
    State(gateway): State<Arc<Gateway>>,
    Reader { run, .. }: Reader,
    digest: Result<Path<Digest>, PathRejection>,
) -> Result<Response, Refused> {
    let digest = gateway.held_by(&run, digest?.0).await?;
    Ok(download(gateway.store.project(&run.namespace).open_artifact(&digest).await?))
}

async fn receipt(
    State(gateway): State<Arc<Gateway>>,
    Reader { run, .. }: Reader,
    digest: Result<Path<Digest>, PathRejection>,
) -> Result<Bytes, Refused> {
    let digest = gateway.held_by(&run, digest?.0).await?;
    Ok(gateway.store.project(&run.namespace).get(Shelf::Receipts, &digest).await?)
}

/// With no type, the API server's proxy would guess one, and rewrite the links in what looks like HTML.
fn download(bytes: ByteStream) -> Response {
    ([(CONTENT_TYPE, "application/octet-stream")], Body::from_stream(bytes)).into_response()
}

impl Gateway {
    async fn held_by(&self, run: &RunRef, digest: Digest) -> Result<Digest, Refused> {
        let held = self.contents(run).await?.digests.contains(&digest);
        held.then_some(digest).ok_or_else(|| Refused::new(StatusCode::NOT_FOUND, format!("the run has no {digest}")))
    }

    /// The latest run of this name whose UID starts so, from its resource or else from its record.
    async fn whole_run(&self, run: &RunRef) -> Result<WorkflowRun, Refused> {
        let (key, records) = (RunKey::from(run), self.driver.records());
        if run.name.is_empty() {
            return Err(Refused::new(StatusCode::FORBIDDEN, "the ticket is only for listing"));
        }
        let is_meant = |found: &WorkflowRun| {
            let recorded = found.status.as_ref().and_then(|status| status.record.as_ref());
            found.metadata.uid.iter().chain(recorded).any(|uid| uid.starts_with(&run.uid))
        };
        let found = match self.cluster.read_run(&key).await?.filter(is_meant) {
            Some(found) => Some(records.whole(found).await?),
            None => records.find(&key, &run.uid).await?,
        };
        found.ok_or_else(|| Refused::new(StatusCode::NOT_FOUND, "the store has no record of it"))
    }

    async fn contents(&self, run: &RunRef) -> Result<Arc<Contents>, Refused> {
        let last = self.last_opened.lock().await.clone().filter(|last| last.run == *run);
        if let Some(contents) = last.clone().filter(|last| last.is_finished) {
            return Ok(contents);
        }
        let found = self.whole_run(run).await?;
        let status = found.status.as_ref();
        let journal = status.and_then(|status| status.journal);
        if let Some(contents) = last.filter(|last| last.journal == journal) {
            return Ok(contents);
        }
        let state = open_run(&self.store, &found).await?;
        let instances = state.map(|state| state.without_window()).unwrap_or_default();
        let nodes = &instances.nodes;
        let outputs = status.and_then(|status| status.outputs_artifact.as_ref());
        let artifacts = nodes.iter().flat_map(|node| &node.artifacts).chain(outputs);
        let digests = artifacts.map(|it| it.digest).chain(nodes.iter().filter_map(|node| node.receipt)).collect();
        let is_finished = status.is_some_and(|status| status.phase.is_finished());
        let run = RunRef { uid: found.uid().unwrap_or_default(), ..run.clone() };
        Ok(self
            .last_opened
            .lock()
            .await
            .insert(Arc::new(Contents { run, journal, is_finished, instances, digests }))
            .clone())
    }
}

/// The run that the request asks for, among those that its ticket opens.
struct Reader {
    run: RunRef,
    /// Whether it is the one that had the name when the ticket was issued.
    is_current: bool,
}

#[derive(Deserialize)]
struct Choice {
    uid: Option<String>,
}

impl FromRequestParts<Arc<Gateway>> for Reader {
    type Rejection = Refused;

    async fn from_request_parts(request: &mut Parts, gateway: &Arc<Gateway>) -> Result<Self, Refused> {
        let Ticket { namespace, leave, .. } = Ticket::redeem(&request.headers, &gateway.key, Timestamp::now())?;
        let Leave::Read { name, uid: current } = leave else { return Err(for_something_else()) };
        gateway.throttle.admit(Caller::Readers(namespace.clone()))?;
        let uid = Query::<Choice>::try_from_uri(&request.uri)?.0.uid.unwrap_or_else(|| current.clone());
        Ok(Self { is_current: !uid.is_empty() && uid == current, run: RunRef { namespace, name, uid } })
    }
}
