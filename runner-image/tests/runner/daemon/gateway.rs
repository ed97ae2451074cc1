//! A gateway for one machine, over TLS, with a certificate that is not for the address at which it listens.

use std::{
    collections::VecDeque,
    net::TcpListener,
    sync::{Arc, Mutex, MutexGuard},
};

use axum::{
    Json, Router,
    body::Bytes,
    extract::State,
    http::{HeaderMap, Method, StatusCode, Uri},
    response::{IntoResponse as _, Response},
};
use axum_server::tls_rustls::RustlsConfig;
use jiff::{SignedDuration, Timestamp};
use remit_api::{
    Digest,
    protocol::{
        Proof,
        machine::{Binding, Hello, Introduction, NewKey, Offer, PairingRequest, RunnerClaim, RunnerProof},
    },
    signing::{PublicKey, Signed, SigningKey},
};
use remit_runner::{Gateway as _, daemon::Invitation};
use serde_json::{Value, from_slice, json};

use crate::support::{Outcome, Trial, until};

pub const SERVER_NAME: &str = "remit.inside.test";
const CODE: &str = "the-code";

#[derive(Clone)]
pub struct Gateway {
    pub port: u16,
    tls: RustlsConfig,
    key: Arc<SigningKey>,
    books: Arc<Mutex<Books>>,
}

#[derive(Default)]
pub struct Books {
    pub versions: Vec<u32>,
    pub authorities: String,
    pub terminated: bool,
    /// How far its clock is ahead.
    pub skew: SignedDuration,
    /// What it signs in place of the request's nonce.
    pub old_nonce: Option<String>,
    pub machine_key: Option<PublicKey>,
    pub last_claim: Option<RunnerClaim>,
    /// The path of each request.
    pub requests: Vec<String>,
    /// Requests whose paths start so have no effect, and get this status.
    pub failing: Option<(&'static str, StatusCode)>,
    /// Requests with this path have their effect, and get 503.
    pub losing_replies: Option<&'static str>,
    /// Makes an assignment what a later release would send.
    pub later: Option<fn(&mut Value)>,
    waiting: VecDeque<Trial>,
    claimed: Vec<(PublicKey, Trial)>,
}

type Answer = Result<Response, (StatusCode, &'static str)>;

fn identity() -> (String, String) {
    let identity = rcgen::generate_simple_self_signed([SERVER_NAME.to_owned()]).unwrap();
    (identity.cert.pem(), identity.signing_key.serialize_pem())
}

impl Gateway {
    pub async fn start() -> Self {
        Self::with_key(SigningKey::generate().unwrap()).await
    }

    /// `installation` is the key whose fingerprint a machine is paired with.
    pub async fn with_key(installation: SigningKey) -> Self {
        let (authorities, key) = identity();
        let tls = RustlsConfig::from_pem(authorities.clone().into(), key.into()).await.unwrap();
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        listener.set_nonblocking(true).unwrap();
        let gateway = Self {
            port: listener.local_addr().unwrap().port(),
            tls: tls.clone(),
            key: installation.into(),
            books: Mutex::new(Books { versions: vec![1], authorities, ..Books::default() }).into(),
        };
        let routes = Router::new().fallback(answer).with_state(gateway.clone());
        tokio::spawn(axum_server::from_tcp_rustls(listener, tls).unwrap().serve(routes.into_make_service()));
        gateway
    }

    pub fn books(&self) -> MutexGuard<'_, Books> {
        self.books.lock().unwrap()
    }

    pub fn invitation(&self) -> Invitation {
        Invitation {
            url: format!("https://127.0.0.1:{}", self.port).parse().unwrap(),
            namespace: "team".into(),
            name: "laptop".into(),
            code: CODE.into(),
            fingerprint: Digest::of(self.key.public_key().to_string().as_bytes()),
        }
    }

    /// Serves another certificate from now on, and gives it.
    pub async fn change_certificate(&self) -> String {
        let (certificate, key) = identity();
        self.tls.reload_from_pem(certificate.clone().into(), key.into()).await.unwrap();
        certificate
    }

    /// Offers it, whatever the machine says that it allows.
    pub fn offer(&self, trial: &Trial) {
        self.books().waiting.push_back(trial.clone().set("workflow", "nightly"));
    }

    /// As if it had been claimed with `key` before this gateway started.
    pub fn remember(&self, key: PublicKey, trial: &Trial) {
        self.books().claimed.push((key, trial.clone()));
    }

    pub fn has_waiting(&self) -> bool {
        !self.books().waiting.is_empty()
    }

    pub async fn outcome(&self, trial: &Trial) -> Outcome {
        until(|| trial.gateway.stored().receipt.clone()).await;
        trial.gateway.outcome(&self.key_of(trial))
    }

    /// The key with which it was claimed.
    pub fn key_of(&self, trial: &Trial) -> PublicKey {
        self.books().claimed.iter().find(|(_, it)| it.gateway.is(&trial.gateway)).unwrap().0
    }

    pub async fn run(&self, trial: &Trial) -> Outcome {
        self.offer(trial);
        self.outcome(trial).await
    }

    pub async fn hears(&self, wanted: impl Fn(&RunnerClaim) -> bool) -> RunnerClaim {
        until(|| self.books().last_claim.clone().filter(&wanted)).await
    }

    fn for_machine(&self, uri: &Uri, token: Option<Signed>, body: &[u8]) -> Answer {
        let mut books = self.books();
        let now = Timestamp::now() + books.skew;
        if uri.path() == "/hello" {
            assert!(token.is_none() && body.is_empty());
            let hello = Hello {
                nonce: books.old_nonce.clone().unwrap_or_else(|| uri.query().unwrap().replace("nonce=", "")),
                versions: books.versions.clone(),
                release: "9.0.0".into(),
                time: now,
                authorities: books.authorities.clone(),
                server_name: SERVER_NAME.into(),
                terminated: books.terminated,
            };
            let hello = Signed::new(&hello, &self.key);
            return Ok(Json(Introduction { key: self.key.public_key(), hello }).into_response());
        }
        if uri.path() == "/v1/runner/pair" {
            let signed: Signed = from_slice(body).unwrap();
            let PairingRequest { namespace, name, code, key } =
                signed.verify(&signed.unverified::<PairingRequest>().unwrap().key).unwrap();
            if code != CODE || *books.machine_key.get_or_insert(key) != key {
                return Err((StatusCode::FORBIDDEN, "the code is wrong or used"));
            }
            return Ok(Json(Binding { namespace, name, uid: "1".into() }).into_response());
        }
        let proof = books.machine_key.and_then(|key| token.unwrap().verify::<RunnerProof>(&key).ok());
        in_time(proof.ok_or((StatusCode::FORBIDDEN, "the binding is deleted"))?.expires, now)?;
        if uri.path() == "/v1/runner/key" {
            let signed: Signed = from_slice(body).unwrap();
            let new: NewKey = signed.verify(&signed.unverified::<NewKey>().unwrap().key).unwrap();
            books.machine_key = Some(new.key);
            return Ok(().into_response());
        }
        let claim: RunnerClaim = from_slice(body).unwrap();
        let bound = |books: &Books| books.claimed.iter().find(|it| Some(it.0) == claim.key).map(|it| it.1.assignment());
        if let Some(key) = claim.key.filter(|_| bound(&books).is_none())
            && let Some(trial) = books.waiting.pop_front()
        {
            books.claimed.push((key, trial));
        }
        let mut offer = json!(Offer { assignment: bound(&books) });
        if let Some((later, assignment)) = books.later.zip(offer.get_mut("assignment")) {
            later(assignment);
        }
        offer["aLaterHint"] = json!(1);
        books.last_claim = Some(claim);
        Ok(Json(offer).into_response())
    }

    async fn for_attempt(&self, method: Method, uri: &Uri, token: Signed, body: Bytes) -> Answer {
        let proven = |(key, trial): &(_, Trial)| Some((token.verify::<Proof>(key).ok()?, trial.gateway.clone()));
        let (proof, memory) = self.books().claimed.iter().find_map(proven).unwrap();
        in_time(proof.expires, Timestamp::now() + self.books().skew)?;
        if memory.stored().gone {
            return Err((StatusCode::GONE, "the attempt is over"));
        }
        match (method, uri.path().split('/').skip(2).collect::<Vec<_>>().as_slice()) {
            (Method::POST, ["heartbeat"]) => {}
            (Method::POST, ["events"]) => memory.log(&from_slice(&body).unwrap()).await.unwrap(),
            (Method::POST, ["complete"]) => memory.complete(&from_slice(&body).unwrap()).await.unwrap(),
            (Method::PUT, ["artifacts", digest]) => drop(memory.stored().blobs.insert((*digest).into(), body.into())),
            (Method::GET, ["artifacts", digest]) => return Ok(memory.stored().blobs[*digest].clone().into_response()),
            other => panic!("no route {other:?}"),
        }
        Ok(().into_response())
    }
}

fn in_time(expires: Timestamp, now: Timestamp) -> Result<(), (StatusCode, &'static str)> {
    let counts = (now..now + SignedDuration::from_hours(1)).contains(&expires);
    if counts { Ok(()) } else { Err((StatusCode::UNAUTHORIZED, "check the clock")) }
}

async fn answer(State(gateway): State<Gateway>, method: Method, uri: Uri, headers: HeaderMap, body: Bytes) -> Response {
    let path = uri.path();
    gateway.books().requests.push(path.to_owned());
    let bearer = headers.get("authorization").map(|it| it.to_str().unwrap().strip_prefix("Bearer ").unwrap());
    let token = bearer.map(|bearer| Signed::from_token(bearer).unwrap());
    let failing = gateway.books().failing.filter(|(start, _)| path.starts_with(start));
    let mut answer = match failing {
        // As a proxy says it.
        Some((_, StatusCode::NOT_FOUND)) => Ok(StatusCode::NOT_FOUND.into_response()),
        Some((_, status)) => Err((status, "not now")),
        None if path == "/hello" || path.starts_with("/v1/runner/") => gateway.for_machine(&uri, token, &body),
        None => gateway.for_attempt(method, &uri, token.unwrap(), body).await,
    };
    if gateway.books().losing_replies == Some(path) {
        answer = Err((StatusCode::SERVICE_UNAVAILABLE, "the reply is lost"));
    }
    let answer = answer.unwrap_or_else(|(status, message)| (status, Json(json!({"message": message}))).into_response());
    // So that each request meets the certificate of the moment.
    ([("connection", "close")], answer).into_response()
}
