//! SKELETON: signatures are final, bodies come from the lead.
//!
//! The driver keeps one task per live run. It reads the run from the Host, pins it, advances the engine, stores a
//! journal segment, writes status, then calls `Host::act`. It keeps its own timers, leases and retries.
#![allow(unused, missing_docs, clippy::all, clippy::pedantic)]
use std::{collections::BTreeMap, sync::Arc};
use remit_api::{*, protocol::*, signing::*};
use remit_engine::{Diagnostic, Library, Limits, Plan, Reference, State};
use remit_store::{ByteStream, Store};

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct RunKey { pub namespace: String, pub name: String }
impl From<&RunRef> for RunKey { fn from(run: &RunRef) -> Self { todo!() } }

#[derive(Debug, thiserror::Error)]
pub enum HostError {
    /// The resourceVersion was stale, or the run is gone.
    #[error("the run has changed")] Conflict,
    /// An object that does not deserialise. Not retried.
    #[error("{0}")] Malformed(String),
    /// Worth trying again; a write may or may not have happened.
    #[error("{0}")] Unavailable(String),
}

/// Where runs live and attempts execute: a cluster, or one machine.
pub trait Host: Send + Sync + 'static {
    /// A fresh (not cached) read. It needs metadata.{namespace,name,uid,resourceVersion,generation,creationTimestamp}.
    fn read_run(&self, key: &RunKey) -> impl Future<Output = Result<Option<WorkflowRun>, HostError>> + Send;
    /// Replaces the status under `run.metadata.resource_version`, and returns the run as now stored.
    fn write_status(&self, run: &WorkflowRun) -> impl Future<Output = Result<WorkflowRun, HostError>> + Send;
    fn workflow(&self, namespace: &str, name: &str) -> impl Future<Output = Result<Option<WorkflowSpec>, HostError>> + Send;
    fn role(&self, namespace: &str, name: &str) -> impl Future<Output = Result<Option<AgentRoleSpec>, HostError>> + Send;
    /// Called after the write, in order. It must not block (spawn the work, and retry inside it), and the same
    /// action may come again after a restart.
    fn act(&self, action: Action);
}

#[derive(Clone, Debug, PartialEq)]
pub enum Action {
    /// Get an executor to claim this attempt. After a restart it comes again for each live attempt; `holder` is set if
    /// it was already claimed, and then the host must not start another executor: if that one is gone, call `lose`.
    Start { assignment: Box<Assignment>, holder: Option<Executor> },
    /// The attempt has ended, in whatever way: stop and remove its executor.
    Stop(AttemptRef),
    /// Report this object through `Driver::observe`, now and on each change, until Unwatch.
    Watch(ObjectWatch),
    Unwatch { run: RunRef, node: NodePath },
    /// A failure, a wait for people or the run's end: worth a Kubernetes Event.
    Announce { run: RunRef, notice: Notice },
}
#[derive(Clone, Debug, PartialEq)]
pub struct ObjectWatch { pub run: RunRef, pub node: NodePath, pub api_version: String, pub kind: String, pub namespace: String, pub name: String, pub service_account: String }
#[derive(Clone, Debug, PartialEq)]
pub struct Notice { pub warning: bool, pub reason: String, pub message: String }

#[derive(Clone, Debug, Default)]
pub struct Settings {
    pub limits: Limits,
    /// Added to the built-in price table, by model name.
    pub prices: BTreeMap<String, Price>,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Refusal {
    /// The attempt or wait is over, or the run is not there. HTTP 410.
    #[error("{0}")] Gone(String),
    /// 403.
    #[error("{0}")] Forbidden(String),
    /// 422.
    #[error("{0}")] Invalid(String),
    /// 503: try again.
    #[error("{0}")] Unavailable(String),
}

pub struct Driver<H>(Arc<H>);
impl<H> Clone for Driver<H> { fn clone(&self) -> Self { todo!() } }
impl<H: Host> Driver<H> {
    pub fn new(host: Arc<H>, store: Store, key: Arc<SigningKey>, settings: Settings) -> Self { todo!() }
    /// Look at this run again: it was created, its spec changed, it was deleted, or a definition that a Queued run
    /// waits for arrived. Cheap, idempotent, and harmless for a finished run. Each call costs a `read_run`.
    pub fn wake(&self, key: RunKey) { todo!() }
    /// Stops every run's task, between commits. Runs go on under the next driver.
    pub async fn shutdown(&self) { todo!() }
    pub fn limits(&self) -> &Limits { todo!() }
    /// Adds to `known` what `root` reaches, read from the Host. Entries already in `known` win.
    pub async fn library(&self, namespace: &str, root: &Reference, known: Library) -> Result<Library, HostError> { todo!() }
    /// Admission's check of a run, pinned revision included.
    pub async fn check_run(&self, namespace: &str, spec: &WorkflowRunSpec) -> Result<Vec<Diagnostic>, Refusal> { todo!() }
    pub async fn store_plan(&self, namespace: &str, plan: &Plan) -> Result<Digest, Refusal> { todo!() }
    /// Commits the attempt to this executor's key, then returns. The same key gets the same answer again; any other is Gone.
    pub async fn claim(&self, attempt: &AttemptRef, executor: Executor) -> Result<Assignment, Refusal> { todo!() }
    /// For an executor in this process. Renews the lease, so it is also the heartbeat.
    pub async fn session(&self, attempt: &AttemptRef) -> Result<Session<H>, Refusal> { todo!() }
    /// For a remote executor: checks a bearer token (`Signed::to_token` of a `Proof`) against the claimed key, then as `session`.
    /// An attempt whose result is already committed is Gone, so a runner takes Gone on a repeated `complete` as the end.
    pub async fn authenticate(&self, token: &str) -> Result<Session<H>, Refusal> { todo!() }
    /// The executor ended with no result: an Environment failure with this message. Harmless if the attempt is over.
    pub async fn lose(&self, attempt: &AttemptRef, message: String) -> Result<(), Refusal> { todo!() }
    /// Why the executor has not started (image pull, quota, missing Secret). Shown in status until the start deadline.
    pub async fn stall(&self, attempt: &AttemptRef, message: String) -> Result<(), Refusal> { todo!() }
    /// `Ok(None)`: the object is not there. `Err`: it cannot be read, which fails the node (use class Permission or Environment).
    pub async fn observe(&self, run: &RunRef, node: &NodePath, object: Result<Option<serde_json::Value>, Failure>) -> Result<(), Refusal> { todo!() }
    /// Admission: checks that `author` may make this Decision now, and gives the stamp to write into it (unsigned if `!sign`).
    pub async fn stamp(&self, namespace: &str, decision: &DecisionSpec, author: Identity, sign: bool) -> Result<Stamp, Refusal> { todo!() }
    /// Verifies the stamp, checks again, and returns once committed. Repeating an `id` (the Decision's UID) is Ok and does nothing.
    pub async fn decide(&self, namespace: &str, id: &str, decision: &DecisionSpec) -> Result<(), Refusal> { todo!() }
}

/// One claimed attempt's rights.
pub struct Session<H>(Arc<H>);
impl<H: Host> Session<H> {
    pub fn attempt(&self) -> &AttemptRef { todo!() }
    pub async fn log(&self, batch: &LogBatch) -> Result<(), Refusal> { todo!() }
    /// Only an artifact in the assignment's `files`.
    pub async fn download(&self, digest: &Digest) -> Result<ByteStream, Refusal> { todo!() }
    /// Bounded by the contract's sizes, and checked against the digest.
    pub async fn upload(&self, digest: &Digest, bytes: ByteStream) -> Result<(), Refusal> { todo!() }
    /// Verifies the receipt, checks the contract again, countersigns, and returns once the result is committed.
    pub async fn complete(&self, receipt: Signed) -> Result<(), Refusal> { todo!() }
}

/// A run's whole state, read from its journal. `None` if it is not pinned yet.
pub async fn open_run(store: &Store, run: &WorkflowRun) -> Result<Option<State>, Refusal> { todo!() }
