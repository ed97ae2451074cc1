//! A WorkflowTest, as it is written. A comment on a field is what an editor and the manual show for it.

use std::collections::BTreeMap;

use remit_api::{DecisionAction, Duration, Envelope, FailureClass, Json, Phase, RunReason, SkipReason, Usd};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Cases for `remit test`: scripted results and decisions, and what must come of them.
#[derive(Deserialize, JsonSchema)]
pub struct TestSpec {
    /// The Workflow to test.
    pub workflow: String,
    /// Roles that are tested as if they were enabled.
    #[serde(default)]
    pub enable: Vec<String>,
    /// The cases. Each is one run.
    pub cases: Vec<CaseSpec>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct CaseSpec {
    /// What the case shows. It is unique in the test.
    pub name: String,
    /// The run's input.
    pub input: Option<Json>,
    /// Nodes to skip, as in a WorkflowRun.
    #[serde(default)]
    pub skip: Vec<String>,
    /// Limits for the run, tighter than the Workflow's.
    pub envelope: Option<Envelope>,
    /// By node: an [`AttemptSpec`], or a list of them.
    #[serde(default)]
    pub results: BTreeMap<String, Json>,
    /// What people decide, and signals. A node takes those that name it in order, once each.
    #[serde(default)]
    pub decisions: Vec<DecisionCue>,
    /// What a `wait` sees of its Kubernetes object.
    #[serde(default)]
    pub objects: Vec<ObjectCue>,
    /// The events that a `wait` is offered.
    #[serde(default)]
    pub events: Vec<EventCue>,
    /// How long the clock runs. Default: until the run ends, or waits for something that the case does not give.
    pub run_for: Option<Duration>,
    /// An [`ExpectSpec`]. It is kept as it was written, since a null in it expects that there is no value.
    #[serde(default)]
    pub expect: Json,
}

/// What comes of one attempt.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct AttemptSpec {
    /// What the worker leaves, by name. The node's contract checks it.
    #[serde(default)]
    pub outputs: BTreeMap<String, Json>,
    /// The worker's verdict.
    pub verdict: Option<String>,
    /// For a program: the calls that this activation makes. Without it, the program ends with `outputs`.
    pub calls: Option<Vec<Json>>,
    /// Any word, as the id of the commit that the worker's changes make.
    pub commit: Option<String>,
    /// Makes the attempt fail. Its outputs are kept.
    pub failure: Option<FailureSpec>,
    /// How long it takes. Past the node's `timeout`, it fails as Timeout.
    #[serde(default)]
    pub takes: Duration,
    /// The tokens that it uses. Default: none for a model or an agent, and the whole budget for a command.
    pub tokens: Option<u64>,
    /// The dollars that it uses, with the same default.
    pub cost_usd: Option<Usd>,
}

#[derive(Clone, Deserialize, JsonSchema)]
pub struct FailureSpec {
    /// The class, which chooses the rule of `recovery`.
    pub class: FailureClass,
    /// The cause, in words.
    pub message: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
pub struct DecisionCue {
    /// The node that waits, as `review` for any of its instances or `each[2].review` for one.
    pub node: String,
    /// What to do.
    pub action: DecisionAction,
    /// Who decides. Default `someone`.
    pub by: Option<String>,
    /// That person's groups. `approvers` are checked as on a cluster.
    #[serde(default)]
    pub groups: Vec<String>,
    /// The time from the start of the wait.
    #[serde(default)]
    pub after: Duration,
    /// Why.
    pub comment: Option<String>,
    /// As in a Decision.
    pub value: Option<Json>,
    /// Part of the message with which the engine must refuse it.
    pub refused: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
pub struct ObjectCue {
    /// The node that waits.
    pub node: String,
    /// The time from the start of the wait.
    #[serde(default)]
    pub after: Duration,
    /// The object, as it is from then on.
    pub object: Json,
}

#[derive(Deserialize, JsonSchema)]
pub struct EventCue {
    /// The node that waits.
    pub node: String,
    /// The time from the start of the wait.
    #[serde(default)]
    pub after: Duration,
    /// The event: its `type`, its `data` and any other field. It is a member's unless it says otherwise.
    pub event: Json,
}

/// What must be true at the end. Only what is written is compared, and `null` expects no value.
// Decoding checks a case's words, and encoding gives the facts to hold them against.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct ExpectSpec {
    /// Admission must refuse the run, with this text in the field or the message. Nothing else can then be expected.
    pub refused: Option<String>,
    /// The run's phase.
    pub phase: Option<Phase>,
    /// Why the run ended.
    pub reason: Option<RunReason>,
    /// Part of the run's message.
    pub message: Option<String>,
    /// The run's verdict.
    pub verdict: Option<String>,
    /// The run's outputs. Each that is named must be equal as a whole, and `{}` expects none.
    pub outputs: Option<Json>,
    /// The time since the run began.
    pub elapsed: Option<Duration>,
    /// What the run has used of its envelope.
    pub usage: Option<UsageFacts>,
    /// By node: what must hold of each of its instances. There must be at least one.
    #[serde(default)]
    pub nodes: BTreeMap<String, NodeFacts>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct UsageFacts {
    /// Attempts of any worker.
    pub node_executions: Option<u64>,
    /// Attempts by a role or a prompt.
    pub agent_assignments: Option<u64>,
    /// Retries, repairs and calls on a supervisor after a failure.
    pub recoveries: Option<u64>,
    /// Tokens, in and out.
    pub tokens: Option<u64>,
    /// Dollars.
    pub cost_usd: Option<Usd>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct NodeFacts {
    /// Its phase.
    pub phase: Option<Phase>,
    /// Why it was skipped.
    pub skip_reason: Option<SkipReason>,
    /// Its verdict.
    pub verdict: Option<String>,
    /// How many attempts it has had.
    pub attempts: Option<u32>,
    /// The commit that it made or showed.
    pub commit: Option<String>,
    /// How it failed.
    pub failure: Option<FailureFacts>,
    /// What it received. Each entry that is named must be equal as a whole.
    pub input: Option<Json>,
    /// Its outputs, compared likewise.
    pub outputs: Option<Json>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct FailureFacts {
    /// The class.
    pub class: Option<FailureClass>,
    /// Part of the message.
    pub message: Option<String>,
}
