//! The settings of each kind of node.

use std::collections::BTreeMap;

use macro_rules_attribute::apply;

use crate::{
    Approvers, Budget, Criterion, Duration, Effort, EnvVar, EventFilter, ExitCode, Json, Output, Permissions, Verdict,
    Worker, protocol::LogKind,
};

/// A command under an output contract.
#[apply(record)]
#[derive(Default)]
pub struct Task {
    /// The program and its arguments. No shell is implied, and nothing is expanded.
    pub command: Vec<String>,
    /// The container image. The default has a shell and git. With no cluster, the command runs on the machine itself.
    pub image: Option<String>,
    /// Environment variables.
    pub env: Vec<EnvVar>,
    /// The failure class of exit codes. Any other but 0 is Logic.
    pub exit_codes: Vec<ExitCode>,
    /// What it may do.
    pub permissions: Option<Permissions>,
    /// What it hands back.
    pub outputs: Vec<Output>,
    /// The words that it may end with. If there are any, it must give one.
    pub verdicts: Vec<Verdict>,
    /// What success means. A criterion with a `check` is enforced.
    pub success_criteria: Vec<Criterion>,
}

/// An agent call that needs no AgentRole.
#[apply(record)]
pub struct Prompt {
    /// What to do. It is never a template: data comes from `with`.
    pub instructions: String,
    /// What does the job.
    pub worker: Worker,
    /// The most that one attempt may use.
    pub budget: Option<Budget>,
    /// What it may do.
    pub permissions: Option<Permissions>,
    /// What it hands back. Default, but for a command: its answer, as the text `answer`.
    pub outputs: Vec<Output>,
    /// The words that it may end with. If there are any, it must give one.
    pub verdicts: Vec<Verdict>,
    /// What success means. A criterion with a `check` is enforced.
    pub success_criteria: Vec<Criterion>,
}

/// An AgentRole at work.
#[apply(record)]
#[derive(Default)]
pub struct Agent {
    /// The AgentRole.
    pub role: String,
    /// A worker in place of the role's.
    pub worker: Option<Worker>,
    /// A model in place of the worker's.
    pub model: Option<String>,
    /// CEL for `model`. Null or empty keeps the worker's.
    pub model_from: Option<String>,
    /// CEL for the worker's `endpoint`. Null or empty keeps the worker's. No key is sent to an endpoint chosen so.
    pub endpoint_from: Option<String>,
    /// An effort in place of the worker's.
    pub effort: Option<Effort>,
}

/// A choice of what runs next. Targets that are not chosen are Skipped.
#[apply(record)]
pub struct Branch {
    /// An AgentRole whose verdict chooses the case. It receives `with`.
    pub judge: Option<String>,
    /// The first that matches is taken.
    pub cases: Vec<Case>,
    /// The nodes to run if none matches.
    pub default: Vec<String>,
}

/// One way out of a branch.
#[apply(record)]
pub struct Case {
    /// CEL, for a branch by rule.
    pub when: Option<String>,
    /// The judge's verdict, for a branch with a judge.
    pub verdict: Option<String>,
    /// The nodes to run.
    pub to: Vec<String>,
}

/// Repetition, by one of `count`, `countFrom`, `over` and `until`; at most 100,000 times.
#[apply(record)]
#[derive(Default)]
pub struct Loop {
    /// So many iterations.
    pub count: Option<u32>,
    /// CEL for `count`.
    pub count_from: Option<String>,
    /// CEL for a list: one iteration for each item.
    pub over: Option<String>,
    /// How many iterations may run at once, with `count` or `over`. Default 1, at most 256.
    pub parallel: Option<u32>,
    /// CEL, read after each iteration: the loop ends when it is true.
    pub until: Option<String>,
    /// With `until`: the iterations after which the loop fails.
    pub max_iterations: Option<u32>,
}

/// A meeting of paths.
#[apply(record)]
pub struct Join {
    /// What it waits for. Default All.
    pub mode: Option<JoinMode>,
    /// With Quorum: how many needs must succeed.
    pub quorum: Option<u32>,
}

/// What a join waits for.
#[apply(keywords)]
pub enum JoinMode {
    /// Each need has succeeded, been skipped or failed under Continue.
    All,
    /// One need has succeeded.
    Any,
    /// `quorum` needs have succeeded.
    Quorum,
}

/// One result from those of the needs that succeeded.
#[apply(record)]
pub struct Fuse {
    /// The rule. Give this or `role`.
    pub rule: Option<FuseRule>,
    /// CEL over `candidate.{name, verdict, outputs}`: the score for Best, the ballot for Vote (default: the verdict).
    pub by: Option<String>,
    /// An AgentRole that makes the result. It receives `with` and `candidates`.
    pub role: Option<String>,
}

/// A rule for making one result.
#[apply(keywords)]
pub enum FuseRule {
    /// The first, in the order of `needs`.
    First,
    /// The one with the highest score; the first of equals.
    Best,
    /// The first with the most common ballot. A tie fails.
    Vote,
    /// All outputs together: lists are joined and objects merged. Other values that differ fail.
    Merge,
}

/// A human gate. Reject, or the last timeout, fails the run.
#[apply(record)]
#[derive(Default)]
pub struct Approval {
    /// Who may decide. Default: any person who may create Decisions. Service accounts never may.
    pub approvers: Option<Approvers>,
    /// How many different people must approve. Default 1.
    pub min_approvals: Option<u32>,
    /// How long to wait for them. Default: as long as the run may last.
    pub timeout: Option<Duration>,
    /// Who takes over after each timeout. Approvals already given still count.
    pub escalation: Vec<Escalation>,
    /// Lets an approver send the work back.
    pub revise: Option<Revise>,
}

/// The people who take over a gate.
#[apply(record)]
pub struct Escalation {
    /// Who may now decide.
    pub approvers: Approvers,
    /// How long to wait for them.
    pub timeout: Option<Duration>,
}

/// Sending work back. The nodes that run again see `revision.{count, comment, by}`.
#[apply(record)]
pub struct Revise {
    /// The node from which the path runs again.
    pub to: String,
    /// How often the work may be sent back.
    pub max: u32,
}

/// A role that steers the run. It receives `with`, and can never pass a human gate.
#[apply(record)]
pub struct Supervisor {
    /// The AgentRole. Its verdicts are replaced by the moves, and it also hands back its `reason`.
    pub role: String,
    /// It may approve: the run goes on.
    pub approve: bool,
    /// It may send the work back.
    pub revise: Option<Revise>,
    /// It may choose one of these nodes; the others are Skipped.
    pub choose: Vec<String>,
    /// It may hand the decision to a person.
    pub ask: Option<Ask>,
    /// It may block, which fails the node.
    pub block: bool,
}

/// The people to whom a supervisor may hand its decision.
#[apply(record)]
pub struct Ask {
    /// Who may decide. Default: any person who may create Decisions.
    pub approvers: Option<Approvers>,
    /// How long to wait before the run fails.
    pub timeout: Option<Duration>,
}

/// Another Workflow, whose outputs and verdict become this node's.
#[apply(record)]
pub struct Subworkflow {
    /// The Workflow.
    pub workflow: String,
}

/// A pause, by one of these fields.
#[apply(record)]
pub struct Delay {
    /// How long.
    pub duration: Option<Duration>,
    /// CEL for `duration`.
    pub duration_from: Option<String>,
    /// CEL for the moment to go on, in RFC 3339.
    pub until_from: Option<String>,
}

/// A wait, for one of these. The node's `timeout` bounds it.
#[apply(record)]
pub struct Wait {
    /// A Decision with the action Signal. Its value becomes the output `value`.
    pub signal: Option<Signal>,
    /// A Kubernetes object's state.
    pub object: Option<ObjectWait>,
    /// An event, which becomes the output `event`.
    pub event: Option<EventWait>,
}

/// An event that has come since the run, or the iteration, began. With no cluster, a Signal whose value is the event stands in for it.
#[apply(record)]
pub struct EventWait {
    /// Which events count.
    #[serde(flatten)]
    pub filter: EventFilter,
    /// CEL that also sees `event`. The wait ends with the first event for which it is true.
    pub when: Option<String>,
}

/// A signal from a person or a program.
#[apply(record)]
pub struct Signal {
    /// Who may send it, service accounts included. Default: anyone who may create Decisions.
    pub senders: Option<Approvers>,
    /// A JSON Schema for its value.
    pub schema: Option<Json>,
}

/// The state of a Kubernetes object. With no cluster, a Signal whose value is the object stands in for it.
#[apply(record)]
pub struct ObjectWait {
    /// Such as `apps/v1`.
    pub api_version: String,
    /// Such as `Deployment`. Never a Secret.
    pub kind: String,
    /// The object's name.
    pub name: Option<String>,
    /// CEL for `name`.
    pub name_from: Option<String>,
    /// Its namespace. Default: the run's.
    pub namespace: Option<String>,
    /// The service account of the run's namespace whose rights read it. The Workflow's author must be allowed to use it.
    pub service_account_name: String,
    /// CEL that also sees `object`. The wait ends when it is true.
    pub until: String,
    /// Name to CEL that also sees `object`: the node's outputs.
    pub outputs: BTreeMap<String, String>,
}

/// Logs and events, as JSON lines in the file output `log`.
#[apply(record)]
pub struct Collect {
    /// The earlier nodes to gather from, with all that ran inside them. Default: its needs.
    pub nodes: Vec<String>,
    /// The kinds of entry to keep. Default: all.
    pub kinds: Vec<LogKind>,
}
