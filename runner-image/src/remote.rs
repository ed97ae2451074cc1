//! The gateway, over HTTPS.

mod pool;

use std::{
    io,
    path::Path,
    sync::{
        Arc, PoisonError, RwLock,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use jiff::{SignedDuration, Timestamp};
use remit_api::{
    Digest,
    protocol::{Assignment, AttemptRef, Claim, Heartbeat, LogBatch, Problem, Proof, Question, Reply},
    signing::{Signed, SigningKey},
};
use reqwest::{Certificate, Client, Method, RequestBuilder, Response, StatusCode, header::CONTENT_LENGTH};
use serde::de::DeserializeOwned;
use tokio::{
    fs::File,
    io::AsyncWriteExt as _,
    time::{Instant, sleep},
};
use url::Url;

pub use self::pool::WarmPod;
use crate::{Gateway, GatewayError, assignment::understand, web};

/// How long a request is tried again: ample for the operator to restart or move.
const PATIENCE: Duration = Duration::from_mins(15);
const FIRST_PAUSE: Duration = Duration::from_millis(100);
/// Well below a lease, so that an operator that is back soon hears from the runner.
const LONGEST_PAUSE: Duration = Duration::from_secs(3);
const MESSAGE_TIMEOUT: Duration = Duration::from_secs(20);
/// For requests that move an artifact.
const TRANSFER_TIMEOUT: Duration = Duration::from_mins(10);
/// For the same from a paired machine, whose line may be slow. TCP's keepalive finds one that is dead.
const SLOW_TRANSFER_TIMEOUT: Duration = Duration::from_hours(6);
/// Half of what the gateway allows, which leaves room for a clock that is wrong either way.
const PROOF_LIFE: remit_api::Duration = remit_api::Duration::from_secs(30 * 60);

/// A gateway at which nothing has been claimed yet.
#[derive(Clone)]
pub struct Endpoint {
    url: Url,
    line: Arc<RwLock<Line>>,
    patience: Duration,
    transfer_timeout: Duration,
}

/// What a paired machine learns anew from time to time.
#[derive(Clone)]
struct Line {
    client: Client,
    /// How far the gateway's clock is ahead.
    skew: SignedDuration,
}

/// One claimed attempt's link to a gateway on another machine.
pub struct RemoteGateway {
    endpoint: Endpoint,
    attempt: AttemptRef,
    key: Arc<SigningKey>,
    has_started: AtomicBool,
}

impl Endpoint {
    /// The gateway at `url`, whose certificate must chain to one of `authorities`, in PEM. No other is trusted.
    pub fn new(url: Url, authorities: &str) -> Result<Self, GatewayError> {
        let unusable = |error: reqwest::Error| {
            GatewayError::Failed(format!("cannot use the gateway's certificates: {}", web::root_cause(&error)))
        };
        let roots = Certificate::from_pem_bundle(authorities.as_bytes()).map_err(unusable)?;
        if url.scheme() != "https" || roots.is_empty() {
            return Err(GatewayError::Failed("the gateway needs an https URL and a certificate to trust".into()));
        }
        let client = web::client(&url).no_proxy().tls_certs_only(roots).build().map_err(unusable)?;
        Ok(Self { patience: PATIENCE, transfer_timeout: TRANSFER_TIMEOUT, ..Self::roaming(url, client) })
    }

    /// For a paired machine: its requests wait out any outage, so each of their errors is a refusal.
    pub(crate) fn roaming(url: Url, client: Client) -> Self {
        let line = Arc::new(RwLock::new(Line { client, skew: SignedDuration::ZERO }));
        Self { url, line, patience: Duration::MAX, transfer_timeout: SLOW_TRANSFER_TIMEOUT }
    }

    /// It counts for every clone, and for requests that are being tried again.
    pub(crate) fn redial(&self, client: Client, skew: SignedDuration) {
        *self.line.write().unwrap_or_else(PoisonError::into_inner) = Line { client, skew };
    }

    /// Binds the attempt that the token in `token_file` stands for to `key`.
    pub async fn claim(
        self,
        token_file: &Path,
        key: Arc<SigningKey>,
    ) -> Result<(Assignment, RemoteGateway), GatewayError> {
        let assignment = understand(&self.present("claim", token_file, &key).await?).map_err(GatewayError::Failed)?;
        let attempt = assignment.attempt.clone();
        Ok((assignment, self.bound(attempt, key)))
    }

    /// Brings `key` to the gateway, under the pod's token.
    async fn present<T: DeserializeOwned>(
        &self,
        route: &str,
        token_file: &Path,
        key: &SigningKey,
    ) -> Result<T, GatewayError> {
        let claim = Claim { key: key.public_key() };
        self.persist(|| async {
            // The kubelet rotates the token.
            let token = tokio::fs::read_to_string(token_file).await.map_err(|error| {
                Setback::Final(GatewayError::Failed(format!("cannot read {}: {error}", token_file.display())))
            })?;
            fetch(self.request(Method::POST, route, token.trim()).json(&claim)).await
        })
        .await
    }

    /// The link of an attempt that is bound to `key`.
    pub(crate) fn bound(self, attempt: AttemptRef, key: Arc<SigningKey>) -> RemoteGateway {
        RemoteGateway { endpoint: self, attempt, key, has_started: AtomicBool::default() }
    }

    pub(crate) fn proof_expiry(&self) -> Timestamp {
        let now = Timestamp::now();
        PROOF_LIFE.after(now.checked_add(self.line().skew).unwrap_or(now))
    }

    pub(crate) fn request(&self, method: Method, route: &str, token: &str) -> RequestBuilder {
        self.anonymous(method, route).bearer_auth(token)
    }

    pub(crate) fn anonymous(&self, method: Method, route: &str) -> RequestBuilder {
        let url = format!("{}/v1/{route}", self.url.as_str().trim_end_matches('/'));
        self.line().client.request(method, url).timeout(MESSAGE_TIMEOUT)
    }

    fn line(&self) -> Line {
        self.line.read().unwrap_or_else(PoisonError::into_inner).clone()
    }

    async fn persist<T, F: Future<Output = Result<T, Setback>>>(
        &self,
        request: impl Fn() -> F,
    ) -> Result<T, GatewayError> {
        let (start, mut pause, mut last_cause) = (Instant::now(), FIRST_PAUSE, String::new());
        loop {
            match request().await {
                Ok(answer) => return Ok(answer),
                Err(Setback::Final(error)) => return Err(error),
                Err(Setback::Passing(cause)) if start.elapsed() > self.patience => {
                    return Err(GatewayError::Failed(format!("the gateway stayed out of reach: {cause}")));
                }
                Err(Setback::Passing(cause)) if cause == last_cause => {}
                Err(Setback::Passing(cause)) => {
                    tracing::warn!(cause, "the gateway is out of reach; trying again");
                    last_cause = cause;
                }
            }
            sleep(pause).await;
            pause = LONGEST_PAUSE.min(pause * 2);
        }
    }
}

impl RemoteGateway {
    fn request(&self, method: Method, route: &str) -> RequestBuilder {
        let proof = Proof { attempt: self.attempt.clone(), expires: self.endpoint.proof_expiry() };
        self.endpoint.request(method, route, &Signed::new(&proof, &self.key).to_token())
    }

    fn transfer(&self, method: Method, digest: &Digest) -> RequestBuilder {
        self.request(method, &format!("artifacts/{digest}")).timeout(self.endpoint.transfer_timeout)
    }
}

impl Gateway for RemoteGateway {
    async fn heartbeat(&self) -> Result<(), GatewayError> {
        let heartbeat = || Heartbeat { waiting: false, started: self.has_started.load(Ordering::Relaxed) };
        self.endpoint.persist(|| send(self.request(Method::POST, "heartbeat").json(&heartbeat()))).await.map(drop)
    }

    fn note_start(&self) {
        self.has_started.store(true, Ordering::Relaxed);
    }

    async fn log(&self, batch: &LogBatch) -> Result<(), GatewayError> {
        self.endpoint.persist(|| send(self.request(Method::POST, "events").json(batch))).await.map(drop)
    }

    async fn ask(&self, question: &Question) -> Result<Reply, GatewayError> {
        self.endpoint
            .persist(|| async { Ok(send(self.request(Method::POST, "questions").json(question)).await?.json().await?) })
            .await
    }

    async fn download(&self, digest: &Digest, to: &Path) -> Result<(), GatewayError> {
        self.endpoint
            .persist(|| async {
                let mut response = send(self.transfer(Method::GET, digest)).await?;
                let mut file = File::create(to).await?;
                while let Some(chunk) = response.chunk().await? {
                    file.write_all(&chunk).await?;
                }
                Ok(file.flush().await?)
            })
            .await
    }

    async fn upload(&self, digest: &Digest, from: &Path) -> Result<(), GatewayError> {
        self.endpoint
            .persist(|| async {
                let file = File::open(from).await?;
                let size = file.metadata().await?.len();
                send(self.transfer(Method::PUT, digest).header(CONTENT_LENGTH, size).body(file)).await.map(drop)
            })
            .await
    }

    async fn complete(&self, receipt: &Signed) -> Result<(), GatewayError> {
        self.endpoint.persist(|| send(self.request(Method::POST, "complete").json(receipt))).await.map(drop)
    }
}

enum Setback {
    Passing(String),
    Final(GatewayError),
}

impl From<reqwest::Error> for Setback {
    fn from(error: reqwest::Error) -> Self {
        let cause = web::root_cause(&error);
        if error.is_builder() { Self::Final(GatewayError::Failed(cause)) } else { Self::Passing(cause) }
    }
}

impl From<io::Error> for Setback {
    fn from(error: io::Error) -> Self {
        Self::Final(GatewayError::Failed(error.to_string()))
    }
}

async fn send(request: RequestBuilder) -> Result<Response, Setback> {
    let response = request.send().await?;
    let status = response.status();
    if status.is_success() {
        return Ok(response);
    }
    let cause = match response.json().await {
        Ok(Problem { message }) => format!("{status}: {message}"),
        // A proxy on the way has lost its route, or its patience.
        Err(_) if matches!(status, StatusCode::NOT_FOUND | StatusCode::REQUEST_TIMEOUT) => {
            return Err(Setback::Passing(status.to_string()));
        }
        Err(_) => status.to_string(),
    };
    Err(match status {
        StatusCode::GONE => Setback::Final(GatewayError::Gone),
        _ if status == StatusCode::TOO_MANY_REQUESTS || status.is_server_error() => Setback::Passing(cause),
        _ => Setback::Final(GatewayError::Failed(format!("the gateway answered {cause}"))),
    })
}

async fn fetch<T: DeserializeOwned>(request: RequestBuilder) -> Result<T, Setback> {
    serde_json::from_slice(&send(request).await?.bytes().await?).map_err(|error| {
        Setback::Final(GatewayError::Failed(format!("this runner cannot read the gateway's answer: {error}")))
    })
}
