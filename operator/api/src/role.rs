//! The AgentRole resource.

use k8s_openapi::apimachinery::pkg::apis::meta::v1::Condition;
use kube::CustomResource;
use macro_rules_attribute::apply;

use crate::{
    Approvers, Budget, Criterion, Digest, Duration, McpServer, Memory, Output, Permissions, Requirements, Trigger,
    TriggerStatus, Verdict, Worker,
};

/// One job, described so that an agent could do it cold.
#[apply(record)]
#[derive(CustomResource, Default)]
#[kube(group = "remit.dev", version = "v1alpha1", kind = "AgentRole", namespaced, category = "remit")]
#[kube(shortname = "arole", status = "AgentRoleStatus", derive = "PartialEq")]
#[kube(doc = "One job, described so that an agent could do it cold, with the contract that its work must meet.")]
#[kube(printcolumn(name = "Worker", type_ = "string", json_path = ".spec.worker.type"))]
#[kube(printcolumn(name = "Ready", type_ = "string", json_path = ".status.conditions[?(@.type==\"Ready\")].status"))]
#[kube(printcolumn(name = "Summary", type_ = "string", json_path = ".spec.summary"))]
#[kube(printcolumn(name = "Age", type_ = "date", json_path = ".metadata.creationTimestamp"))]
pub struct AgentRoleSpec {
    /// The job in one line.
    pub summary: Option<String>,
    /// What the job is for.
    pub mission: Option<String>,
    /// What the agent must do.
    pub responsibilities: Vec<String>,
    /// What it is given, by the names in a node's `with`.
    pub inputs: Vec<RoleInput>,
    /// What it hands back.
    pub outputs: Vec<Output>,
    /// What it must show for its claims.
    pub evidence: Vec<String>,
    /// What success means. A criterion with a `check` is enforced.
    pub success_criteria: Vec<Criterion>,
    /// What it must never do.
    pub guardrails: Vec<String>,
    /// What it may do.
    pub permissions: Option<Permissions>,
    /// When people take the work over.
    pub escalation: Option<Handover>,
    /// Preferences that a team can switch off one by one.
    pub opinions: Vec<Opinion>,
    /// The words that it may end with. If there are any, it must give one.
    pub verdicts: Vec<Verdict>,
    /// Further instructions, last in the prompt.
    pub instructions: Option<String>,
    /// Other AgentRoles, with no worker, whose instructions, tools, hosts and MCP servers it adds to its own.
    pub skills: Vec<String>,
    /// Servers of further tools.
    pub mcp_servers: Vec<McpServer>,
    /// Shows it episodes of its earlier runs in this namespace. Only a role that has this leaves any.
    pub memory: Option<Memory>,
    /// What its worker must be capable of.
    pub requires: Option<Requirements>,
    /// The most that one attempt may use.
    pub budget: Option<Budget>,
    /// What does the job, unless the node names another. Default: one from the workflow's `routing`.
    pub worker: Option<Worker>,
    /// What starts runs of the role alone.
    pub triggers: Vec<Trigger>,
    /// If false, nodes that use the role are skipped. Default true.
    pub enabled: Option<bool>,
}

/// One thing that a role is given.
#[apply(record)]
pub struct RoleInput {
    /// Its name in a node's `with`.
    pub name: String,
    /// What it holds, for the prompt.
    pub description: Option<String>,
    /// Whether a node must give it. Default true.
    pub required: Option<bool>,
}

/// Hands a role's work to people. They may have it tried again with advice, hand in the result, skip it or reject it.
#[apply(record)]
pub struct Handover {
    /// How long an attempt may take before it is stopped and handed over.
    pub after: Duration,
    /// Who takes over. Default: the workflow's `deadLetter.reviewers`, or else any person who may create Decisions.
    pub approvers: Option<Approvers>,
    /// How long to wait for them before the node fails. Default: as long as the run may last.
    pub timeout: Option<Duration>,
}

/// A preference about how the job is done.
#[apply(record)]
pub struct Opinion {
    /// Its name, unique in the role.
    pub name: String,
    /// Its heading in the prompt. Default: its name.
    pub title: Option<String>,
    /// The preference.
    pub guidance: String,
    /// Whose it is, such as `catalog` or `org`; the prompt says so.
    pub origin: Option<String>,
    /// The digest of the title and guidance as `origin` wrote them. Once they are edited, the origin counts as `org`.
    pub origin_digest: Option<Digest>,
    /// If false, it is left out of the prompt. Default true.
    pub enabled: Option<bool>,
}

impl Opinion {
    /// What `origin_digest` is for its present words.
    pub fn digest(&self) -> Digest {
        Digest::of_json(&(&self.title, &self.guidance))
    }

    /// Whose its present words are.
    pub fn author(&self) -> Option<&str> {
        if self.origin_digest.is_some_and(|it| it != self.digest()) { Some("org") } else { self.origin.as_deref() }
    }
}

/// Whether the role can be used.
#[apply(record)]
#[derive(Default)]
pub struct AgentRoleStatus {
    /// The generation that this status describes.
    pub observed_generation: Option<i64>,
    /// For a copy of one of the catalog's roles: whether it has been edited.
    pub differs_from_catalog: Option<bool>,
    /// What each trigger has done.
    pub triggers: Vec<TriggerStatus>,
    /// Ready; Reconciling while a skill is missing; Stalled while it is invalid.
    pub conditions: Vec<Condition>,
}
