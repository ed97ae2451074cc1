//! What a run's journal tells beyond its status.

use jiff::Timestamp;
use macro_rules_attribute::apply;

use crate::{Digest, Failure, Json, NodeStatus, Route, Supervision, Usd};

/// All of which a run's status shows only a window.
#[apply(record)]
#[derive(Default)]
pub struct Instances {
    /// Every instance of every node.
    pub nodes: Vec<NodeStatus>,
    /// Every move of its supervisors.
    pub supervision: Vec<Supervision>,
}

/// One instance of a node, in full.
#[apply(record)]
pub struct NodeDetail {
    /// Where it stands.
    pub status: NodeStatus,
    /// What it has received, once it has started.
    pub input: Option<Json>,
    /// Its attempts, first to last.
    #[serde_with(skip_apply)]
    pub attempts: Vec<Attempt>,
}

/// One attempt of an instance.
#[apply(record)]
#[derive(Default)]
pub struct Attempt {
    /// From 1.
    pub number: u32,
    /// When it began to wait for an executor.
    pub started_at: Timestamp,
    /// Which of the workflow's pool was given it, and why.
    pub routing: Option<Box<Route>>,
    /// When it ended.
    pub finished_at: Option<Timestamp>,
    /// Why it failed.
    pub failure: Option<Failure>,
    /// The word that it ended with.
    pub verdict: Option<String>,
    /// The digest of its signed receipt.
    pub receipt: Option<Digest>,
    /// Tokens charged for it.
    pub tokens: Option<u64>,
    /// Dollars charged for it.
    pub cost_usd: Option<Usd>,
}
