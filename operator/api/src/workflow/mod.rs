//! The Workflow resource.

mod effect;
mod kinds;
mod node;
mod program;
mod publish;

use std::collections::BTreeMap;

use k8s_openapi::apimachinery::pkg::apis::meta::v1::Condition;
use kube::CustomResource;
use macro_rules_attribute::apply;

pub use self::{effect::*, kinds::*, node::*, program::*, publish::*};
use crate::{
    Approvers, Digest, Duration, Envelope, Json, Notify, Placement, Routing, SecretRef, Trigger, TriggerStatus,
};

/// A graph of work, and its bounds.
#[apply(record)]
#[derive(CustomResource, Default)]
#[kube(group = "remit.dev", version = "v1alpha1", kind = "Workflow", namespaced, category = "remit")]
#[kube(shortname = "rwf", status = "WorkflowStatus", derive = "PartialEq")]
#[kube(doc = "A graph of commands, agents and human decisions, and the envelope that bounds each run of it.")]
#[kube(printcolumn(name = "Ready", type_ = "string", json_path = ".status.conditions[?(@.type==\"Ready\")].status"))]
#[kube(printcolumn(name = "Status", type_ = "string", json_path = ".status.conditions[?(@.type==\"Ready\")].message"))]
#[kube(printcolumn(name = "Revision", type_ = "string", json_path = ".status.revisions[0]", priority = 1))]
#[kube(printcolumn(name = "Age", type_ = "date", json_path = ".metadata.creationTimestamp"))]
pub struct WorkflowSpec {
    /// A JSON Schema that a run's input must meet. A top-level property that is left out takes its `default`.
    pub input_schema: Option<Json>,
    /// The limits of each run. A run may tighten them. In a subworkflow, the root's apply instead.
    pub envelope: Option<Envelope>,
    /// Ask people for more when the envelope runs out, where the run would otherwise fail.
    pub top_up: Option<TopUp>,
    /// Where workers work, and what is kept of it.
    pub workspace: Option<Workspace>,
    /// Where attempts run, unless their node says. A subworkflow without it takes its caller's.
    pub placement: Option<Placement>,
    /// The workers for roles that have none, and how to choose among them. A subworkflow has its own.
    pub routing: Option<Routing>,
    /// The nodes, as a flat list.
    pub nodes: Vec<Node>,
    /// Name to CEL: what a run that succeeds hands back.
    pub outputs: BTreeMap<String, String>,
    /// CEL for the verdict of a run that succeeds.
    pub verdict: Option<String>,
    /// Who handles failed nodes.
    pub dead_letter: Option<DeadLetter>,
    /// Lets agents ask questions, and says who answers. A subworkflow without it takes its caller's.
    pub questions: Option<Questions>,
    /// Whom to tell of a run's gates, dead letters and end. In a subworkflow, the root's apply instead.
    pub notify: Vec<Notify>,
    /// What starts runs of it. They are no part of its plan.
    pub triggers: Vec<Trigger>,
}

/// Who answers what agents ask in mid-attempt.
#[apply(record)]
#[derive(Default)]
pub struct Questions {
    /// Who may. Default: any person who may create Decisions.
    pub approvers: Option<Approvers>,
    /// An AgentRole that is asked first, and answers or passes the question on. Its input is `node`, `question` and `input`.
    pub supervisor: Option<String>,
    /// How long the agent waits before it is told that nobody answered. Default 1h.
    pub timeout: Option<Duration>,
}

/// Who may raise a run's envelope.
#[apply(record)]
pub struct TopUp {
    /// Who may. Default: any person who may create Decisions.
    pub approvers: Option<Approvers>,
    /// How long to wait before the run fails.
    pub timeout: Option<Duration>,
}

/// Who handles failed nodes.
#[apply(record)]
pub struct DeadLetter {
    /// Who may retry or skip a dead letter. Default: any person who may create Decisions.
    pub reviewers: Option<Approvers>,
}

/// A git repository, checked out afresh for each attempt, or only folders. All of a run builds on one commit.
#[apply(record)]
#[derive(Default)]
pub struct Workspace {
    /// What a worker may do with it. Default ReadOnly.
    pub mode: Option<WorkspaceMode>,
    /// The repository's `https`, `http` or `git` URL or, with no cluster, a path.
    pub repository: Option<String>,
    /// CEL over `input` for `repository`.
    pub repository_from: Option<String>,
    /// A branch, tag or full commit id. Default HEAD.
    #[serde(rename = "ref")]
    pub reference: Option<String>,
    /// CEL over `input` for `ref`.
    pub ref_from: Option<String>,
    /// A Secret with `password` and, optionally, `username`. Workers never see it. It needs a fixed `repository`.
    pub credentials_ref: Option<SecretRef>,
    /// The service that hosts the repository, for effects. Default: by its host, for github.com and gitlab.com.
    pub forge: Option<Forge>,
    /// The digests of the repository's hooks, MCP servers and plugins that agents may load, from a node's `agentConfig`. Any other is quarantined.
    pub trusted_config: Vec<Digest>,
}

/// What a worker may do with the workspace.
#[apply(keywords)]
pub enum WorkspaceMode {
    /// Read it. Nothing written there is kept.
    ReadOnly,
    /// No repository: input, output and scratch folders, outside which no worker can write.
    Artifacts,
    /// Each node sees the commits of the nodes that it needs, and of no others. Where paths meet, they are merged.
    Worktree,
    /// One branch for the run, to which one node writes at a time.
    Branch,
}

/// Whether the workflow can run.
#[apply(record)]
#[derive(Default)]
pub struct WorkflowStatus {
    /// The generation that this status describes.
    pub observed_generation: Option<i64>,
    /// The digests of its ten latest plans, newest first. A run may name one.
    pub revisions: Vec<Digest>,
    /// What each trigger has done.
    pub triggers: Vec<TriggerStatus>,
    /// Ready; Reconciling while a role or subworkflow is missing; Stalled while it is invalid.
    pub conditions: Vec<Condition>,
}
