//! A WorkflowTest, as it is written.

use std::collections::BTreeMap;

use remit_api::{DecisionAction, Duration, Envelope, FailureClass, Json, Phase, RunReason, SkipReason, Usd};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Deserialize, JsonSchema)]
pub struct TestSpec {
    pub workflow: String,
    /// Roles that are tested as if they were enabled.
    #[serde(default)]
    pub enable: Vec<String>,
    pub cases: Vec<CaseSpec>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct CaseSpec {
    pub name: String,
    pub input: Option<Json>,
    #[serde(default)]
    pub skip: Vec<String>,
    pub envelope: Option<Envelope>,
    /// By node: an [`AttemptSpec`], or a list of them.
    #[serde(default)]
    pub results: BTreeMap<String, Json>,
    #[serde(default)]
    pub decisions: Vec<DecisionCue>,
    #[serde(default)]
    pub objects: Vec<ObjectCue>,
    #[serde(default)]
    pub events: Vec<EventCue>,
    pub run_for: Option<Duration>,
    /// An [`ExpectSpec`]. It is kept as it was written, since a null in it expects that there is no value.
    #[serde(default)]
    pub expect: Json,
}

/// What comes of one attempt.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct AttemptSpec {
    #[serde(default)]
    pub outputs: BTreeMap<String, Json>,
    pub verdict: Option<String>,
    /// For a program: the calls that this activation makes. Without it, the program ends with `outputs`.
    pub calls: Option<Vec<Json>>,
    /// Any word, as the id of the commit that the worker's changes make.
    pub commit: Option<String>,
    pub failure: Option<FailureSpec>,
    #[serde(default)]
    pub takes: Duration,
    pub tokens: Option<u64>,
    pub cost_usd: Option<Usd>,
}

#[derive(Clone, Deserialize, JsonSchema)]
pub struct FailureSpec {
    pub class: FailureClass,
    pub message: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
pub struct DecisionCue {
    pub node: String,
    pub action: DecisionAction,
    pub by: Option<String>,
    #[serde(default)]
    pub groups: Vec<String>,
    #[serde(default)]
    pub after: Duration,
    pub comment: Option<String>,
    pub value: Option<Json>,
    /// Part of the message with which the engine must refuse it.
    pub refused: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
pub struct ObjectCue {
    pub node: String,
    #[serde(default)]
    pub after: Duration,
    pub object: Json,
}

#[derive(Deserialize, JsonSchema)]
pub struct EventCue {
    pub node: String,
    #[serde(default)]
    pub after: Duration,
    pub event: Json,
}

/// What may be expected of a run. Decoding checks a case's words, and encoding gives the facts to hold them against.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct ExpectSpec {
    pub refused: Option<String>,
    pub phase: Option<Phase>,
    pub reason: Option<RunReason>,
    pub message: Option<String>,
    pub verdict: Option<String>,
    pub outputs: Option<Json>,
    pub elapsed: Option<Duration>,
    pub usage: Option<UsageFacts>,
    #[serde(default)]
    pub nodes: BTreeMap<String, NodeFacts>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct UsageFacts {
    pub node_executions: Option<u64>,
    pub agent_assignments: Option<u64>,
    pub recoveries: Option<u64>,
    pub tokens: Option<u64>,
    pub cost_usd: Option<Usd>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct NodeFacts {
    pub phase: Option<Phase>,
    pub skip_reason: Option<SkipReason>,
    pub verdict: Option<String>,
    pub attempts: Option<u32>,
    pub commit: Option<String>,
    pub failure: Option<FailureFacts>,
    pub input: Option<Json>,
    pub outputs: Option<Json>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct FailureFacts {
    pub class: Option<FailureClass>,
    pub message: Option<String>,
}
