//! The WorkflowRun resource.

use kube::CustomResource;
use macro_rules_attribute::apply;

use crate::{Cause, CommitStatus, Digest, Effort, Envelope, Json, Worker, WorkflowRunStatus};

/// What to run. Only `suspend` and `cancel` can change afterwards.
#[apply(record)]
#[derive(CustomResource, Default)]
#[kube(group = "remit.dev", version = "v1alpha1", kind = "WorkflowRun", namespaced, category = "remit")]
#[kube(shortname = "wfr", status = "WorkflowRunStatus", derive = "PartialEq")]
#[kube(doc = "One execution of a Workflow, pinned to the definitions and input that it started with.")]
#[kube(printcolumn(name = "Workflow", type_ = "string", json_path = ".spec.workflowRef.name"))]
#[kube(printcolumn(name = "Phase", type_ = "string", json_path = ".status.phase"))]
#[kube(printcolumn(name = "Progress", type_ = "string", json_path = ".status.progress"))]
#[kube(printcolumn(name = "Cost", type_ = "string", json_path = ".status.usage.costUsd"))]
#[kube(printcolumn(name = "Waiting for", type_ = "string", json_path = ".status.waitingFor"))]
#[kube(printcolumn(name = "Age", type_ = "date", json_path = ".metadata.creationTimestamp"))]
#[kube(printcolumn(name = "Role", type_ = "string", json_path = ".spec.roleRef.name", priority = 1))]
#[kube(printcolumn(name = "Verdict", type_ = "string", json_path = ".status.verdict", priority = 1))]
#[kube(printcolumn(name = "Reason", type_ = "string", json_path = ".status.reason", priority = 1))]
#[kube(printcolumn(name = "Message", type_ = "string", json_path = ".status.message", priority = 1))]
pub struct WorkflowRunSpec {
    /// The Workflow. Give this or `roleRef`.
    pub workflow_ref: Option<WorkflowRef>,
    /// An AgentRole to run alone, with `input` as its `with`.
    pub role_ref: Option<RoleRef>,
    /// An object that meets the Workflow's `inputSchema`.
    pub input: Option<Json>,
    /// Limits tighter than the Workflow's.
    pub envelope: Option<Envelope>,
    /// Nodes to skip. Required nodes and approval gates cannot be.
    pub skip: Vec<String>,
    /// Other workers, models or efforts for this run's agents. A later entry wins.
    pub overrides: Vec<Override>,
    /// An earlier run whose finished work this one reuses.
    pub retry_of: Option<RetryOf>,
    /// A commit on which to show how the run stands.
    pub commit_status: Option<CommitStatus>,
    /// The trigger that started it, and on what occasion.
    pub cause: Option<Cause>,
    /// While true, nothing new starts. Running attempts finish, and deadlines still pass.
    pub suspend: bool,
    /// Ends the run and its attempts. It cannot be undone.
    pub cancel: bool,
}

/// A Workflow in the run's namespace.
#[apply(record)]
pub struct WorkflowRef {
    /// Its name.
    pub name: String,
    /// One of its `status.revisions`. Default: what it is when the run starts.
    pub revision: Option<Digest>,
}

/// An AgentRole in the run's namespace.
#[apply(record)]
pub struct RoleRef {
    /// Its name.
    pub name: String,
}

/// A change to who does a run's agent work.
#[apply(record)]
#[derive(Default)]
pub struct Override {
    /// The node, as `review` or `subworkflow.review`. Default: every node that runs a role or a prompt.
    pub node: Option<String>,
    /// Another worker. It needs `node`, which must not be required.
    pub worker: Option<Worker>,
    /// For roles that take their worker from a `routing` pool: the name of the one to take.
    pub candidate: Option<String>,
    /// Another model, for workers that have one.
    pub model: Option<String>,
    /// Another effort, for workers that have one.
    pub effort: Option<Effort>,
}

/// The run that this one tries again.
#[apply(record)]
pub struct RetryOf {
    /// Its name, in this namespace.
    pub run: String,
    /// A node to run again whatever its checkpoint says, with all that follows it.
    pub from: Option<String>,
}
