//! What a driver tells the engine, and what it is told to do.

use jiff::Timestamp;
use remit_api::{
    AgentConfig, Artifact, CapabilityStatus, CriterionResult, DecisionSpec, Digest, Failure, NodePath,
    protocol::{Answer, Assignment, AttemptRef, Change, Executor, LogKind, ModelCall, Question, RunRef, Spend},
};
use serde_json::{Map, Value};

use super::{Checkpoint, Recall};

/// Something that has happened to a run. Each may come late, or more than once.
#[derive(Clone, Debug)]
pub enum Event {
    /// The driver is new to this run, and needs again each action that is still outstanding.
    Restarted,
    /// An executor asks for an attempt.
    Claimed(AttemptRef, Executor),
    /// Why an attempt's executor has not started.
    Stalled(AttemptRef, String),
    /// An attempt waits its turn, for this reason. Only a `waitTimeout` that the workflow gives ends such a wait.
    Queued(AttemptRef, String),
    /// What becomes of an attempt that this same step starts. It is taken after all other events, and never refused.
    Foreseen(AttemptRef, Prospect),
    /// An attempt's executor has ended with no result, for this reason.
    Lost(AttemptRef, String),
    /// An attempt can be given no executor, for this reason.
    Barred(AttemptRef, Failure),
    /// An attempt's agent asks something.
    Asked(AttemptRef, Question),
    /// An attempt's result, which the driver has verified.
    Reported(AttemptRef, Box<Report>),
    /// A Decision whose stamp the driver has verified, with an id that no other has.
    Decided(String, Box<DecisionSpec>),
    /// The object that a node watches, if it is there; or an event that it listens for.
    Observed(NodePath, Result<Option<Value>, Failure>),
    /// The answer to [`Action::Recall`]: an earlier result, or why there is none.
    Recalled(NodePath, Result<Box<Report>, String>),
    /// The answer to [`Action::Collect`].
    Collected(Collection, Artifact),
}

/// How an attempt stands as it starts.
#[derive(Clone, Debug, PartialEq)]
pub enum Prospect {
    /// As after [`Event::Claimed`].
    Taken(Executor),
    /// As after [`Event::Stalled`].
    Stalled(String),
    /// As after [`Event::Queued`].
    Queued(String),
}

/// What came of one attempt.
#[derive(Clone, Debug, Default)]
pub struct Report {
    /// The word that it ended with.
    pub verdict: Option<String>,
    /// Why it did not succeed, apart from a verdict that fails.
    pub failure: Option<Failure>,
    /// Its sound outputs, as [`crate::contract::Checked`] gives them.
    pub values: Map<String, Value>,
    /// How each checked criterion came out.
    pub criteria: Vec<CriterionResult>,
    /// Its stored outputs.
    pub artifacts: Vec<Artifact>,
    /// The digest of its countersigned receipt.
    pub receipt: Option<Digest>,
    /// The RunnerBinding of the paired machine that ran it.
    pub runner: Option<String>,
    /// The outputs that its machine keeps.
    pub kept: Vec<String>,
    /// The commit that it saw.
    pub commit: Option<String>,
    /// The commit that it made, with the size of its bundle.
    pub change: Option<(Change, u64)>,
    /// The agent configuration that it found in the repository.
    pub agent_config: Option<AgentConfig>,
    /// The signals of the capabilities that it required.
    pub capabilities: Vec<CapabilityStatus>,
    /// What it used.
    pub spend: Spend,
    /// Its requests to its model.
    pub calls: Vec<ModelCall>,
}

/// Something to do once the step is committed. Doing it twice does no harm.
#[derive(Clone, Debug, PartialEq)]
pub enum Action {
    /// Find an executor for this attempt, unless one holds it already.
    Start(Box<Assignment>, Option<Executor>),
    /// The attempt is now this executor's.
    Grant(AttemptRef, Executor),
    /// The attempt's question of this number is answered.
    Answer(AttemptRef, u32, Answer),
    /// The attempt has ended, in whatever way.
    Stop(AttemptRef),
    /// Report this object, now and on each change.
    Watch(ObjectWatch),
    /// Report each such event, in the order in which they came, and those still to come.
    Listen(EventWatch),
    /// Stop reporting this node's object or events.
    Unwatch(NodePath),
    /// Look for an earlier result.
    Recall(Box<Recall>),
    /// Keep this result for other runs of the namespace, under this key.
    Remember(Digest, Box<Checkpoint>),
    /// Gather logs into an artifact.
    Collect(Collection),
    /// Tell people.
    Announce(Notice),
}

/// A Kubernetes object that a node waits on.
#[derive(Clone, Debug, PartialEq)]
pub struct ObjectWatch {
    /// The run.
    pub run: RunRef,
    /// The node that waits.
    pub node: NodePath,
    /// Such as `apps/v1`.
    pub api_version: String,
    /// Such as `Deployment`.
    pub kind: String,
    /// The object's namespace.
    pub namespace: String,
    /// The object's name.
    pub name: String,
    /// The service account of the run's namespace whose rights read it.
    pub service_account: String,
}

/// The events that a node waits on.
#[derive(Clone, Debug, PartialEq)]
pub struct EventWatch {
    /// The run.
    pub run: RunRef,
    /// The node that waits.
    pub node: NodePath,
    /// Their types.
    pub types: Vec<String>,
    /// The earliest time at which one may have come.
    pub since: Timestamp,
}

/// Logs to gather.
#[derive(Clone, Debug, PartialEq)]
pub struct Collection {
    /// The node that wants them.
    pub node: NodePath,
    /// Whose logs, in order.
    pub attempts: Vec<AttemptRef>,
    /// The kinds of entry to keep; empty for all.
    pub kinds: Vec<LogKind>,
}

/// A wait for people, or a run's end.
#[derive(Clone, Debug, PartialEq)]
pub struct Notice {
    /// Whether something went wrong.
    pub warning: bool,
    /// One word in CamelCase.
    pub reason: String,
    /// The same, in words.
    pub message: String,
}

/// Why a request had no effect.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Refusal {
    /// The attempt or wait is over, or the run is not there.
    #[error("{0}")]
    Gone(String),
    /// Its author may not make it.
    #[error("{0}")]
    Forbidden(String),
    /// It is wrong in itself.
    #[error("{0}")]
    Invalid(String),
    /// It may work if it is made again.
    #[error("{0}")]
    Unavailable(String),
}

impl Collection {
    /// The name of the file output that holds the logs.
    pub const OUTPUT: &str = "log";
}
