//! A run's nodes, logs, artifacts and receipts, for the holder of a ticket.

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
use jiff::Timestamp;
use remit_api::{
    Digest, NodePath, NodeStatus, TICKET_HEADER,
    protocol::{AttemptRef, LogBatch, RunRef},
};
use remit_driver::{Host as _, open_run};
use remit_store::Shelf;
use serde::Deserialize;
use tokio::sync::Mutex;

use super::{Gateway, Refused, Ticket};
use crate::config::NAME;

const PREFIX: &str = "/v1/run";

/// Where the API server offers these routes.
pub fn proxy_path(namespace: &str) -> String {
    format!("/api/v1/namespaces/{namespace}/services/https:{NAME}:gateway/proxy{PREFIX}")
}

pub fn routes() -> Router<Arc<Gateway>> {
    let routes = Router::new()
        .route("/nodes", get(nodes))
        .route("/log", get(log))
        .route("/artifacts/{digest}", get(artifact))
        .route("/receipts/{digest}", get(receipt));
    Router::new().nest(PREFIX, routes)
}

/// A reader asks for one run's files in a row, and its journal is not read again for each.
pub type LastOpened = Mutex<Option<Arc<Contents>>>;

/// What a run holds, as of one journal segment.
pub struct Contents {
    journal: Option<Digest>,
    nodes: Vec<NodeStatus>,
    /// The store is shared by a namespace, and a ticket is for one run.
    digests: HashSet<Digest>,
}

#[derive(Deserialize)]
struct LogQuery {
    node: NodePath,
    attempt: u32,
    #[serde(default)]
    from: u32,
}

async fn nodes(State(gateway): State<Arc<Gateway>>, Reader(run): Reader) -> Result<Response, Refused> {
    Ok(Json(&gateway.contents(&run).await?.nodes).into_response())
}

async fn log(
    State(gateway): State<Arc<Gateway>>,
    Reader(run): Reader,
    query: Result<Query<LogQuery>, QueryRejection>,
) -> Result<Json<Vec<LogBatch>>, Refused> {
    let Query(LogQuery { node, attempt, from }) = query?;
    let project = gateway.store.project(&run.namespace);
    Ok(Json(project.read_log(&AttemptRef { run, node, number: attempt }, from).await?))
}

async fn artifact(
    State(gateway): State<Arc<Gateway>>,
    Reader(run): Reader,
    digest: Result<Path<Digest>, PathRejection>,
) -> Result<impl IntoResponse, Refused> {
    let digest = gateway.held_by(&run, digest?.0).await?;
    let bytes = gateway.store.project(&run.namespace).open_artifact(&digest).await?;
    // With no type, the API server's proxy would guess one, and rewrite the links in what looks like HTML.
    Ok(([(CONTENT_TYPE, "application/octet-stream")], Body::from_stream(bytes)))
}

async fn receipt(
    State(gateway): State<Arc<Gateway>>,
    Reader(run): Reader,
    digest: Result<Path<Digest>, PathRejection>,
) -> Result<Bytes, Refused> {
    let digest = gateway.held_by(&run, digest?.0).await?;
    Ok(gateway.store.project(&run.namespace).get(Shelf::Receipts, &digest).await?)
}

impl Gateway {
    async fn held_by(&self, run: &RunRef, digest: Digest) -> Result<Digest, Refused> {
        let held = self.contents(run).await?.digests.contains(&digest);
        held.then_some(digest).ok_or_else(|| Refused::new(StatusCode::NOT_FOUND, format!("the run has no {digest}")))
    }

    async fn contents(&self, run: &RunRef) -> Result<Arc<Contents>, Refused> {
        let found = self.cluster.read_run(&run.into()).await?.filter(|it| it.metadata.uid.as_ref() == Some(&run.uid));
        let found = found.ok_or_else(|| Refused::new(StatusCode::GONE, "the run has been deleted"))?;
        let status = found.status.as_ref();
        let journal = status.and_then(|status| status.journal);
        if let Some(contents) = self.last_opened.lock().await.clone().filter(|last| last.journal == journal) {
            return Ok(contents);
        }
        let state = open_run(&self.store, &found).await?;
        let nodes: Vec<_> = state.iter().flat_map(|state| state.nodes().cloned()).collect();
        let outputs = status.and_then(|status| status.outputs_artifact.as_ref());
        let artifacts = nodes.iter().flat_map(|node| &node.artifacts).chain(outputs);
        let digests = artifacts.map(|it| it.digest).chain(nodes.iter().filter_map(|node| node.receipt)).collect();
        Ok(self.last_opened.lock().await.insert(Arc::new(Contents { journal, nodes, digests })).clone())
    }
}

/// The run that the request's ticket opens.
struct Reader(RunRef);

impl FromRequestParts<Arc<Gateway>> for Reader {
    type Rejection = Refused;

    async fn from_request_parts(request: &mut Parts, gateway: &Arc<Gateway>) -> Result<Self, Refused> {
        let refused = |cause: String| Refused::new(StatusCode::FORBIDDEN, cause);
        let token = request.headers.get(TICKET_HEADER).and_then(|value| value.to_str().ok());
        let token = token.ok_or_else(|| refused(format!("the request has no {TICKET_HEADER} header")))?;
        Ticket::redeem(token, &gateway.key, Timestamp::now()).map(Self).map_err(|error| refused(error.to_string()))
    }
}
