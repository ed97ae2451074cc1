//! What executors and the gateway say to each other, as JSON over HTTPS.
//!
//! | Request | Bearer token | Body | Answer |
//! |---|---|---|---|
//! | `POST /v1/claim` | The pod's own | [`Claim`] | [`Assignment`] |
//! | `POST /v1/pool/join` | The pod's own | [`Claim`], with the pod's key | Its pool's [`machine::Binding`] |
//! | `POST /v1/pool/pods/NAME/claim` | [`machine::RunnerProof`], by that key | [`Claim`] | [`machine::Offer`] |
//! | `POST /v1/heartbeat` | [`Proof`] | Optionally, [`Heartbeat`] | |
//! | `POST /v1/events` | [`Proof`] | [`LogBatch`] | |
//! | `POST /v1/questions` | [`Proof`] | [`Question`] | [`Reply`] |
//! | `GET /v1/artifacts/DIGEST` | [`Proof`] | | Bytes, of an assigned input or bundle only |
//! | `PUT /v1/artifacts/DIGEST` | [`Proof`] | Bytes | |
//! | `POST /v1/complete` | [`Proof`] | A signed receipt | Sent after the result is committed |
//!
//! Every request can be repeated. A refusal has a [`Problem`] as its body. `410 Gone` means that the attempt is
//! over, and its work must stop; 429 and 5xx mean try again; any other is final.
//!
//! A later release only adds, and leaves out what is unset. Each side ignores the fields that it does not know, but in
//! an [`Assignment`], where one may be a restriction: a runner fails an attempt that it does not wholly understand.

mod assignment;
mod call;
mod log;
pub mod machine;
mod policy;
mod price;
mod question;
mod workspace;

use jiff::Timestamp;
use macro_rules_attribute::apply;

pub use self::{assignment::*, call::*, log::*, policy::*, price::*, question::*, workspace::*};
use crate::{
    Digest, Duration, NodePath, Usd,
    signing::{PublicKey, Signable},
};

/// How often an executor sends a heartbeat.
pub const HEARTBEAT: Duration = Duration::from_secs(5);
/// How long a claim lasts without one.
pub const LEASE: Duration = Duration::from_secs(60);
/// An hour, and five minutes for a clock that is ahead.
const LONGEST_PROOF: Duration = Duration::from_secs(65 * 60);
/// What the name of a pod's executor starts with. The name of the pod follows.
pub const POD_PREFIX: &str = "pod/";

/// Whether a proof that `expires` then counts `now`.
pub fn is_current(expires: Timestamp, now: Timestamp) -> bool {
    (now..=LONGEST_PROOF.after(now)).contains(&expires)
}

/// What a pod's runner is told by its pod.
pub mod pod {
    /// The variable with the gateway's base URL.
    pub const GATEWAY_URL: &str = "REMIT_GATEWAY_URL";
    /// The variable with the PEM certificates that the gateway's must chain to.
    pub const GATEWAY_CA: &str = "REMIT_GATEWAY_CA";
    /// The variable with the path of the pod-bound token.
    pub const TOKEN_FILE: &str = "REMIT_TOKEN_FILE";
    /// The variable with the path of a writable folder for the attempt's files.
    pub const WORK_DIR: &str = "REMIT_WORK_DIR";
    /// The variable with the name of the pod, whose executor is called `pod/NAME`.
    pub const POD_NAME: &str = "REMIT_POD_NAME";
    /// The variable with the folder of `token` and `ca.crt` for the API server. Only cluster rules bring it.
    pub const CLUSTER_DIR: &str = "REMIT_CLUSTER_DIR";
    /// The audience of the token, which the API server itself does not accept.
    pub const AUDIENCE: &str = "remit.dev/gateway";
}

/// One run, told apart from any other that had its name.
#[apply(record)]
#[derive(Eq, Hash, PartialOrd, Ord)]
pub struct RunRef {
    /// Its namespace.
    pub namespace: String,
    /// Its name.
    pub name: String,
    /// Its UID.
    pub uid: String,
}

/// One attempt at one instance of a node.
#[apply(record)]
#[derive(Eq, Hash, PartialOrd, Ord)]
pub struct AttemptRef {
    /// The run.
    pub run: RunRef,
    /// The instance.
    pub node: NodePath,
    /// 1, 2, …. A claim that moves is a new attempt, so this is the fence.
    pub number: u32,
}

impl AttemptRef {
    /// Twenty hex digits that name the attempt in pod names and in the store.
    pub fn id(&self) -> String {
        format!("{:.20}", Digest::of_json(&(&self.run.uid, &self.node, self.number)).hex())
    }
}

/// Who holds an attempt.
#[apply(record)]
pub struct Executor {
    /// `pod/NAME`, `runner/BINDING` for a machine, or `local`.
    pub name: String,
    /// The key that signs its requests and its receipt.
    pub key: PublicKey,
}

/// A request for work.
#[apply(record)]
pub struct Claim {
    /// The key to bind the attempt to.
    pub key: PublicKey,
}

/// Signed with the claimed key, it shows that a request comes from the attempt's runner and not from its worker.
#[apply(record)]
pub struct Proof {
    /// The attempt.
    pub attempt: AttemptRef,
    /// When the proof stops counting; at most an hour ahead.
    pub expires: Timestamp,
}

impl Signable for Proof {
    const TYPE: &'static str = "application/vnd.remit.proof.v1+json";
}

/// A sign of life.
#[apply(record)]
#[derive(Default)]
pub struct Heartbeat {
    /// The attempt is claimed, and its work has not begun. Such a heartbeat learns if it is over, and renews no lease.
    pub waiting: bool,
    /// Its worker has been started. A machine that does not say so by the start deadline loses its claim.
    pub started: bool,
}

/// Why a request was refused.
#[apply(record)]
pub struct Problem {
    /// The cause.
    pub message: String,
}

/// What an attempt used. What is left out is unknown, and charged at the full reservation.
#[apply(record)]
#[derive(Copy, Default)]
pub struct Spend {
    /// Tokens, in and out.
    pub tokens: Option<u64>,
    /// Dollars.
    pub cost_usd: Option<Usd>,
    /// Whether these are only the agent's own word, since its requests went past the metering proxy.
    pub reported: bool,
}

impl Spend {
    /// Known to be nothing.
    pub const NOTHING: Self = Self { tokens: Some(0), cost_usd: Some(Usd::from_micros(0)), reported: false };
}
