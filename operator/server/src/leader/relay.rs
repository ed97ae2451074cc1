//! Has the leader answer a request, whichever replica it came to.

use std::{
    io,
    net::{IpAddr, SocketAddr},
    sync::{Arc, Mutex},
    time::Duration,
};

use anyhow::{Result, ensure};
use axum::{
    Json, Router,
    body::{Body, Bytes, HttpBody as _, to_bytes},
    extract::{Request, State},
    http::{HeaderMap, StatusCode, request::Parts},
    middleware::{Next, from_fn_with_state},
    response::{IntoResponse as _, Response},
};
use remit_api::protocol::Problem;
use reqwest::{Certificate, Client, Url, redirect::Policy};
use tokio::{
    sync::watch,
    time::{Instant, timeout},
};
use tokio_util::sync::CancellationToken;

use super::{Role, Tenure};
use crate::lock::lock;

/// On a request, that a replica has passed it on. On an answer, that the replica which gives it does not lead.
const RELAYED: &str = "remit-relayed";
/// A request that is no larger is kept, and offered to the next leader too.
const MAX_KEPT_BYTES: usize = 64 << 10;
/// Longer than an election, and shorter than the API server waits for a webhook.
const PATIENCE: Duration = Duration::from_secs(13);
const RETRY_AFTER: Duration = Duration::from_millis(250);
const CONNECT_TIMEOUT: Duration = Duration::from_secs(2);
const HOP_BY_HOP: [&str; 7] = ["connection", "expect", "host", "keep-alive", "te", "transfer-encoding", "upgrade"];

#[derive(Clone)]
pub struct Relay {
    pub tenure: Tenure,
    /// From then on this replica answers nothing itself, not even what it has begun, such as a long poll.
    pub stopping: CancellationToken,
    /// The name in every replica's certificate.
    pub host: String,
    pub authorities: watch::Receiver<String>,
}

struct Port {
    relay: Relay,
    number: u16,
    prefix: &'static str,
    /// With the leader and the authorities that it was made for.
    client: Mutex<Option<((IpAddr, String), Client)>>,
}

enum Payload {
    Kept(Bytes),
    Streamed(Option<Body>),
}

impl Relay {
    /// `routes`, which are served on `port`. Those that start with `prefix` are for the leader alone.
    pub fn before(&self, routes: Router, port: u16, prefix: &'static str) -> Router {
        let port = Port { relay: self.clone(), number: port, prefix, client: Mutex::default() };
        routes.layer(from_fn_with_state(Arc::new(port), route))
    }

    fn is_in_charge(&self) -> bool {
        self.tenure.is_held() && !self.stopping.is_cancelled()
    }

    /// An answer from what another leader may have outdated could tell a runner that its attempt is over.
    async fn answer(&self, request: Request, next: Next) -> Response {
        let response = self.stopping.run_until_cancelled(next.run(request)).await;
        response.filter(|_| self.is_in_charge()).unwrap_or_else(no_leader)
    }
}

async fn route(State(port): State<Arc<Port>>, request: Request, next: Next) -> Response {
    let relay = &port.relay;
    if !request.uri().path().starts_with(port.prefix) {
        return next.run(request).await;
    }
    if relay.is_in_charge() {
        return relay.answer(request, next).await;
    }
    if request.headers().contains_key(RELAYED) || relay.tenure.role() == Role::Alone {
        return no_leader();
    }

    let (parts, body) = request.into_parts();
    let Ok(mut payload) = Payload::of(body).await else { return StatusCode::BAD_REQUEST.into_response() };
    let (mut roles, deadline) = (relay.tenure.role.subscribe(), Instant::now() + PATIENCE);
    while Instant::now() < deadline && !matches!(payload, Payload::Streamed(None)) {
        let role = *roles.borrow_and_update();
        if relay.is_in_charge() {
            return relay.answer(Request::from_parts(parts, payload.take()), next).await;
        }
        if let Role::Follows(Some(leader)) = role {
            let forwarded = port.forward(leader, &parts, payload.take(), roles.clone());
            tokio::select! {
                answer = forwarded => match answer {
                    Ok(response) => return response,
                    Err(error) => tracing::debug!(%leader, "cannot pass a request on: {error:#}"),
                },
                _ = roles.changed() => continue,
            }
        }
        timeout(RETRY_AFTER, roles.changed()).await.ok();
    }
    no_leader()
}

impl Port {
    async fn forward(&self, to: IpAddr, parts: &Parts, body: Body, roles: watch::Receiver<Role>) -> Result<Response> {
        let mut url = Url::parse(&format!("https://{}:{}", self.relay.host, self.number))?;
        url.set_path(parts.uri.path());
        url.set_query(parts.uri.query());
        let request = self.client(to)?.request(parts.method.clone(), url).headers(end_to_end(&parts.headers));
        let body = match body.size_hint().exact() {
            Some(0) => reqwest::Body::default(),
            _ => reqwest::Body::wrap_stream(body.into_data_stream()),
        };
        // A webhook's URL is a secret.
        let answer = request.header(RELAYED, "true").body(body).send().await.map_err(reqwest::Error::without_url)?;
        ensure!(!answer.headers().contains_key(RELAYED), "it does not lead");

        let (status, headers) = (answer.status(), end_to_end(answer.headers()));
        let pieces = futures::stream::try_unfold((answer, roles), |(mut answer, mut roles)| async move {
            let piece = tokio::select! {
                biased;
                piece = answer.chunk() => piece.map_err(io::Error::other),
                // One that has stalled would never send the rest.
                _ = roles.changed() => Err(io::Error::other("the leader has changed")),
            };
            piece.map(|piece| piece.map(|piece| (piece, (answer, roles))))
        });
        let mut response = Response::new(Body::from_stream(pieces));
        (*response.status_mut(), *response.headers_mut()) = (status, headers);
        Ok(response)
    }

    fn client(&self, leader: IpAddr) -> Result<Client> {
        let wanted = (leader, self.relay.authorities.borrow().clone());
        let mut kept = lock(&self.client);
        if let Some((_, client)) = kept.as_ref().filter(|(made_for, _)| *made_for == wanted) {
            return Ok(client.clone());
        }
        let client = Client::builder()
            .resolve(&self.relay.host, SocketAddr::new(leader, self.number))
            .tls_certs_only(Certificate::from_pem_bundle(wanted.1.as_bytes())?)
            .connect_timeout(CONNECT_TIMEOUT)
            .redirect(Policy::none())
            .http1_only()
            .no_proxy()
            .build()?;
        *kept = Some((wanted, client.clone()));
        Ok(client)
    }
}

impl Payload {
    async fn of(body: Body) -> Result<Self, axum::Error> {
        match body.size_hint().exact() {
            Some(size) if size <= MAX_KEPT_BYTES as u64 => to_bytes(body, MAX_KEPT_BYTES).await.map(Self::Kept),
            _ => Ok(Self::Streamed(Some(body))),
        }
    }

    fn take(&mut self) -> Body {
        match self {
            Self::Kept(bytes) => bytes.clone().into(),
            Self::Streamed(body) => body.take().unwrap_or_default(),
        }
    }
}

fn end_to_end(headers: &HeaderMap) -> HeaderMap {
    let mut headers = headers.clone();
    for name in HOP_BY_HOP {
        headers.remove(name);
    }
    headers
}

fn no_leader() -> Response {
    let problem = Problem { message: "no replica of the operator leads just now".to_owned() };
    (StatusCode::SERVICE_UNAVAILABLE, [(RELAYED, "true")], Json(problem)).into_response()
}
