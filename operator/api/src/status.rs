//! What a run shows of itself. It is a view: the journal holds the whole.

use jiff::Timestamp;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Condition;
use macro_rules_attribute::apply;

use crate::{
    Approvers, Artifact, CapabilityStatus, CriterionResult, DecisionAction, DecisionRecord, Digest, Envelope, Failure,
    Json, NodePath, Notify, Route, Usage, Usd,
};

/// Where a run or a node stands.
#[apply(keywords)]
#[derive(Default)]
pub enum Phase {
    /// Not started.
    #[default]
    Queued,
    /// At work, or waiting on something other than a person.
    Running,
    /// A person must decide.
    AwaitingApproval,
    /// A person must retry or skip a failure.
    DeadLettered,
    /// Done, and checked.
    Succeeded,
    /// Ended by a failure.
    Failed,
    /// Stopped before its end.
    Cancelled,
    /// Never run.
    Skipped,
}

impl Phase {
    /// Whether nothing more will happen.
    pub fn is_finished(self) -> bool {
        matches!(self, Self::Succeeded | Self::Failed | Self::Cancelled | Self::Skipped)
    }
}

/// Why a run failed or does not move.
#[apply(keywords)]
pub enum RunReason {
    /// A Workflow, role or run that it names is not there.
    MissingReference,
    /// Its definitions, input or envelope are refused.
    Invalid,
    /// `suspend` is set.
    Suspended,
    /// A node failed.
    NodeFailed,
    /// A person said no.
    Rejected,
    /// Nobody decided in time.
    ApprovalTimedOut,
    /// A limit ran out.
    EnvelopeExceeded,
    /// The workflow's `outputs` or `verdict` could not be worked out.
    OutputsFailed,
    /// `cancel` was set.
    Cancelled,
    /// It came from a backup, and had not ended.
    Restored,
}

/// Why a node was skipped.
#[apply(keywords)]
pub enum SkipReason {
    /// Its `when` was false.
    ConditionFalse,
    /// Its role is disabled.
    RoleDisabled,
    /// A branch went another way.
    NotChosen,
    /// The run's `skip` names it.
    SkippedByRun,
    /// A person skipped its dead letter.
    SkippedByDecision,
    /// A gate that the effect requires was not approved.
    GateNotApproved,
    /// The run or its scope ended first.
    RunEnded,
}

/// What a node waits for.
#[apply(keywords)]
pub enum WaitReason {
    /// Room in the envelope, held by running attempts.
    Capacity,
    /// Its turn to write to the run's branch.
    Branch,
    /// The run to be resumed.
    Suspended,
    /// Its pod or machine to start.
    Executor,
    /// The pause before a retry.
    Backoff,
    /// A timer.
    Delay,
    /// A Signal decision.
    Signal,
    /// A Kubernetes object's state.
    Object,
    /// An event from outside.
    Event,
    /// Checkpoints or logs from the store.
    Store,
    /// People at a gate.
    Approval,
    /// A person to retry or skip it.
    DeadLetter,
    /// An answer to its agent's question.
    Question,
    /// A person to take over work that ran past its role's time limit.
    Escalation,
    /// A person to raise the envelope.
    TopUp,
}

/// A wait, with its cause and deadline.
#[apply(record)]
pub struct Waiting {
    /// What it waits for.
    pub reason: WaitReason,
    /// The `reason`, in words.
    pub message: String,
    /// When the wait ends by itself.
    pub deadline: Option<Timestamp>,
    /// What a Decision may do now.
    pub actions: Vec<DecisionAction>,
    /// Who may make it.
    pub approvers: Option<Approvers>,
    /// For a gate, its `with` values, or the size of each that is too large. For a question, its text.
    pub subject: Option<Json>,
}

/// Where a run stands.
#[apply(record)]
#[derive(Default)]
pub struct WorkflowRunStatus {
    /// The generation that this status describes.
    pub observed_generation: Option<i64>,
    /// Where it stands. It reads AwaitingApproval or DeadLettered when only a person can move it.
    #[serde(default)]
    pub phase: Phase,
    /// Why it failed or does not move.
    pub reason: Option<RunReason>,
    /// The `reason`, in words.
    pub message: Option<String>,
    /// Finished top-level nodes, out of all.
    pub progress: Option<String>,
    /// The most pressing wait, with its deadline.
    pub waiting_for: Option<String>,
    /// The workflow's verdict, once it has succeeded.
    pub verdict: Option<String>,
    /// The workflow's outputs, once it has succeeded, if they are at most 64 KiB.
    pub outputs: Option<Json>,
    /// The outputs as a stored artifact, when they are too large to show here.
    pub outputs_artifact: Option<Artifact>,
    /// What it has used.
    pub usage: Option<Usage>,
    /// The limits in force.
    pub envelope: Option<Envelope>,
    /// When it was pinned.
    pub started_at: Option<Timestamp>,
    /// When it ended.
    pub finished_at: Option<Timestamp>,
    /// The digest of the plan that it is pinned to, as in its Workflow's `status.revisions`.
    pub plan: Option<Digest>,
    /// The digest of its latest journal segment.
    pub journal: Option<Digest>,
    /// Once it has been compacted or restored, the UID of the record that holds its nodes and outputs.
    pub record: Option<String>,
    /// Each top-level node, and a window on those inside loops and subworkflows, waits for people first.
    pub nodes: Vec<NodeStatus>,
    /// The latest moves of its supervisors.
    pub supervision: Vec<Supervision>,
    /// The `notify` of the Workflow that it is pinned to.
    pub notify: Vec<Notify>,
    /// Ready and Succeeded, both Unknown until it ends; Reconciling until then; Stalled once it has failed or been cancelled.
    pub conditions: Vec<Condition>,
}

/// Where one instance of a node stands.
#[apply(record)]
#[derive(Default)]
pub struct NodeStatus {
    /// Its path, such as `review` or `each[2].review`.
    pub name: NodePath,
    /// Where it stands.
    pub phase: Phase,
    /// Why it was skipped.
    pub skip_reason: Option<SkipReason>,
    /// The word that it ended with.
    pub verdict: Option<String>,
    /// How many attempts it has had.
    #[serde(default)]
    pub attempts: u32,
    /// Which of the workflow's pool was given its latest attempt, and why.
    pub routing: Option<Box<Route>>,
    /// The RunnerBinding of the paired machine that its latest result came from.
    pub runner: Option<String>,
    /// The outputs that are kept there.
    pub kept: Vec<String>,
    /// Its latest failure.
    pub failure: Option<Failure>,
    /// What it waits for.
    pub waiting: Option<Waiting>,
    /// What a Decision on it must name as `evidence`.
    pub evidence_digest: Option<Digest>,
    /// The latest Decisions on it.
    pub decisions: Vec<DecisionRecord>,
    /// How each checked criterion came out.
    pub criteria: Vec<CriterionResult>,
    /// Its stored outputs, and the bundle of its commit.
    pub artifacts: Vec<Artifact>,
    /// The digest of its latest signed receipt.
    pub receipt: Option<Digest>,
    /// The commit that it made or, for a gate, shows.
    pub commit: Option<String>,
    /// How many files it changed. Its receipt lists them.
    pub changed_files: Option<u64>,
    /// The executable agent configuration that it found in the repository.
    pub agent_config: Option<AgentConfig>,
    /// The signals of the capabilities that its role requires.
    pub capabilities: Vec<CapabilityStatus>,
    /// Why an earlier result was or was not reused.
    pub checkpoint: Option<CheckpointStatus>,
    /// For a loop, how far it is.
    pub iterations: Option<Iterations>,
    /// Tokens charged, over all attempts.
    pub tokens: Option<u64>,
    /// Dollars charged, over all attempts.
    pub cost_usd: Option<Usd>,
    /// What `costUsd` rests on, in the attempt where that is weakest.
    pub cost_basis: Option<CostBasis>,
    /// When it started.
    pub started_at: Option<Timestamp>,
    /// When it ended.
    pub finished_at: Option<Timestamp>,
}

/// What a cost rests on, from the strongest to the weakest.
#[apply(keywords)]
#[derive(strum::VariantArray)]
pub enum CostBasis {
    /// The runner counted each request.
    Metered,
    /// The use is unknown, so the whole budget is charged.
    Reserved,
    /// It is only the agent's own word, and no limit was enforced.
    Reported,
}

/// A repository's hooks, MCP servers and plugins for agents.
#[apply(record)]
#[derive(Copy)]
pub struct AgentConfig {
    /// The digest of their manifest, which the attempt's log lists.
    pub digest: Digest,
    /// Whether the workspace's `trustedConfig` has it. If not, they were quarantined.
    #[serde_with(skip_apply)]
    pub trusted: bool,
}

/// How far a loop is.
#[apply(record)]
pub struct Iterations {
    /// How many have started.
    pub started: u32,
    /// How many have ended.
    pub finished: u32,
    /// How many there are or, with `until`, may be.
    pub total: u32,
}

/// Whether an earlier result was reused.
#[apply(record)]
pub struct CheckpointStatus {
    /// Whether it was.
    #[serde_with(skip_apply)]
    pub reused: bool,
    /// Why, in words.
    pub message: String,
}

/// One move of a supervisor.
#[apply(record)]
pub struct Supervision {
    /// The node that it judged at.
    pub node: NodePath,
    /// Its role.
    pub role: String,
    /// Its verdict, such as APPROVE or REVISE.
    #[serde(rename = "move")]
    pub made: String,
    /// Its output `reason`.
    pub reason: String,
    /// When it made the move.
    pub time: Timestamp,
}
