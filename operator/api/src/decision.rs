//! The Decision resource.

use jiff::Timestamp;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Condition;
use kube::CustomResource;
use macro_rules_attribute::apply;

use crate::{Digest, Json, NodePath};

/// What is decided. It cannot be changed.
#[apply(record)]
#[derive(CustomResource)]
#[kube(group = "remit.dev", version = "v1alpha1", kind = "Decision", namespaced, category = "remit")]
#[kube(shortname = "dec", status = "DecisionStatus", derive = "PartialEq")]
#[kube(doc = "An immutable input to a waiting node, made under the identity that the API server saw.")]
#[kube(printcolumn(name = "Run", type_ = "string", json_path = ".spec.run"))]
#[kube(printcolumn(name = "Node", type_ = "string", json_path = ".spec.node"))]
#[kube(printcolumn(name = "Action", type_ = "string", json_path = ".spec.action"))]
#[kube(printcolumn(name = "By", type_ = "string", json_path = ".spec.stamp.author.username"))]
#[kube(printcolumn(name = "Result", type_ = "string", json_path = ".status.conditions[?(@.type==\"Ready\")].reason"))]
#[kube(printcolumn(name = "Age", type_ = "date", json_path = ".metadata.creationTimestamp"))]
pub struct DecisionSpec {
    /// The WorkflowRun, in this namespace.
    pub run: String,
    /// The path of the waiting node, such as `review` or `each[2].review`.
    pub node: NodePath,
    /// What to do.
    pub action: DecisionAction,
    /// Why; at most 4 KiB. With Revise, the nodes that run again see it.
    pub comment: Option<String>,
    /// With Choose, the node's name; with Signal, the payload; with TopUp, the amounts to add to the envelope; with Answer, the text or, for an escalation, each output by name and `verdict`.
    pub value: Option<Json>,
    /// The node's `evidenceDigest`, which names what was seen. Approve, Choose and Answer need it.
    pub evidence: Option<Digest>,
    /// Who made it. Admission writes and signs this, over whatever was sent.
    pub stamp: Option<Stamp>,
}

/// What a Decision does.
#[apply(keywords)]
pub enum DecisionAction {
    /// Count towards opening a gate.
    Approve,
    /// Fail the run.
    Reject,
    /// Send the work back.
    Revise,
    /// Choose a branch, for a supervisor that asked.
    Choose,
    /// Try a dead letter again.
    Retry,
    /// Go on without a dead letter.
    Skip,
    /// End a wait.
    Signal,
    /// Raise the envelope.
    TopUp,
    /// Answer an agent's question, or hand in the result of work that was escalated.
    Answer,
}

impl DecisionAction {
    /// Whether a Decision of this kind has a `value`.
    pub fn takes_value(self) -> bool {
        matches!(self, Self::Choose | Self::Signal | Self::TopUp | Self::Answer)
    }
}

/// The operator's signed word on who made a Decision, and about what.
#[apply(record)]
pub struct Stamp {
    /// Who the API server said it was.
    pub author: Identity,
    /// The UID of the run at that time.
    pub run_uid: String,
    /// The evidence that the node published at that time.
    pub evidence: Digest,
    /// The installation's signature over the Decision and this stamp. A dry run has none.
    pub signature: Option<String>,
}

/// The author of a Decision.
#[apply(record)]
pub struct Identity {
    /// The user.
    pub username: String,
    /// The user's groups.
    pub groups: Vec<String>,
    /// Whether an API server vouched for this. With no cluster, none did.
    #[serde_with(skip_apply)]
    pub authenticated: bool,
}

/// People, by Kubernetes user or group.
#[apply(record)]
#[derive(Default)]
pub struct Approvers {
    /// User names.
    pub users: Vec<String>,
    /// Group names.
    pub groups: Vec<String>,
}

/// A Decision that counted.
#[apply(record)]
pub struct DecisionRecord {
    /// What it did.
    pub action: DecisionAction,
    /// Who made it.
    pub by: String,
    /// Whether an API server vouched for that name.
    #[serde_with(skip_apply)]
    pub authenticated: bool,
    /// Why, in the words of its author.
    pub comment: Option<String>,
    /// When it counted.
    pub time: Timestamp,
}

/// Whether the Decision counted.
#[apply(record)]
#[derive(Default)]
pub struct DecisionStatus {
    /// The generation that this status describes.
    pub observed_generation: Option<i64>,
    /// Ready with the reason Applied, or Stalled as NotWaiting, Forbidden or Invalid.
    pub conditions: Vec<Condition>,
}
