//! The machine's own requests to the gateway. Each is tried once.

use std::time::Duration;

use anyhow::{Context as _, Result, anyhow, bail, ensure};
use jiff::Timestamp;
use remit_api::{
    Digest,
    protocol::{
        Problem,
        machine::{Binding, Hello, LONG_POLL, NewKey, PairingRequest, RunnerClaim, RunnerProof},
    },
    signing::{Signed, SigningKey},
};
use reqwest::{Method, RequestBuilder, StatusCode};
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};
use url::Url;

use super::trust;
use crate::{Endpoint, web};

const MAX_ANSWER_BYTES: usize = 32 << 20;
/// How much longer than [`LONG_POLL`] an answer may take.
const SLACK: Duration = Duration::from_secs(15);

/// The gateway no longer knows this machine.
#[derive(Debug, thiserror::Error)]
#[error("the pairing is revoked: {0}. To pair again, get a new command from `remit runner pair`")]
pub struct Revoked(String);

/// A refusal in the gateway's own words, and so not that of a proxy on the way.
#[derive(Debug, thiserror::Error)]
#[error("the gateway answered {status}: {message}")]
struct Refusal {
    status: StatusCode,
    message: String,
}

#[derive(Clone)]
pub struct Link {
    url: Url,
    fingerprint: Digest,
    pub endpoint: Endpoint,
}

impl Link {
    /// It trusts nobody until it has greeted the gateway.
    pub fn new(url: Url, fingerprint: Digest) -> Result<Self> {
        let is_plain = url.username().is_empty() && url.password().is_none() && url.query().is_none();
        ensure!(url.scheme() == "https" && is_plain, "the gateway's URL must be https, with no login and no query");
        let endpoint = Endpoint::roaming(url.clone(), web::client(&url).tls_certs_only([]).build()?);
        Ok(Self { url, fingerprint, endpoint })
    }

    /// Learns the gateway's certificates and time anew, for the requests of all attempts too.
    pub async fn greet(&self) -> Result<Hello> {
        let hello = trust::hello(&self.url, &self.fingerprint).await?;
        let skew = hello.time.duration_since(Timestamp::now());
        let client = trust::client(&self.url, &hello, skew).context("cannot use the gateway's certificates")?;
        self.endpoint.redial(client, skew);
        Ok(hello)
    }

    pub async fn pair(&self, request: &PairingRequest, key: &SigningKey) -> Result<Binding> {
        let request = self.endpoint.anonymous(Method::POST, "runner/pair").json(&Signed::new(request, key));
        parse(&self.send(request).await?)
    }

    pub async fn replace_key(&self, binding: &Binding, old: &SigningKey, new: &SigningKey) -> Result<()> {
        let message = Signed::new(&NewKey { binding: binding.clone(), key: new.public_key() }, new);
        self.send(self.proven("runner/key", binding, old).json(&message)).await.map(drop)
    }

    /// The assignment as it was sent, if one has come.
    pub async fn claim(&self, binding: &Binding, key: &SigningKey, claim: &RunnerClaim) -> Result<Option<Value>> {
        let request = self.proven("runner/claim", binding, key).timeout(Duration::from(LONG_POLL) + SLACK);
        Ok(parse::<Map<_, _>>(&self.send(request.json(claim)).await?)?.remove("assignment"))
    }

    fn proven(&self, route: &str, binding: &Binding, key: &SigningKey) -> RequestBuilder {
        let proof = RunnerProof { binding: binding.clone(), expires: self.endpoint.proof_expiry() };
        self.endpoint.request(Method::POST, route, &Signed::new(&proof, key).to_token())
    }

    async fn send(&self, request: RequestBuilder) -> Result<Vec<u8>> {
        let origin = web::origin(&self.url);
        let unreachable = |error: reqwest::Error| anyhow!("cannot reach {origin}: {}", web::root_cause(&error));
        let response = request.send().await.map_err(unreachable)?;
        let status = response.status();
        let body = web::read_body(response, MAX_ANSWER_BYTES).await.map_err(unreachable)?;
        if status.is_success() {
            return Ok(body);
        }
        let Ok(Problem { message }) = serde_json::from_slice(&body) else { bail!("{origin} answered {status}") };
        Err(Refusal { status, message }.into())
    }
}

impl Revoked {
    /// What `error` means, if it is that the gateway does not accept the machine's key.
    pub(super) fn by(error: &anyhow::Error) -> Option<Self> {
        let Refusal { status, message } = error.downcast_ref()?;
        (*status == StatusCode::FORBIDDEN).then(|| Self(message.clone()))
    }
}

fn parse<T: DeserializeOwned>(body: &[u8]) -> Result<T> {
    serde_json::from_slice(body).context("this Runner cannot read the gateway's answer; it may need an upgrade")
}
