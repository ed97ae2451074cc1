//! The bounds of a run, and what it has used.

use macro_rules_attribute::apply;

use crate::{Duration, Usd};

/// The limits of a run, subworkflows included. An unset limit takes the operator's default.
#[apply(record)]
#[derive(Default)]
pub struct Envelope {
    /// Attempts of nodes that run a worker.
    pub max_node_executions: Option<u64>,
    /// Attempts by a role or a prompt.
    pub max_agent_assignments: Option<u64>,
    /// Retries, repairs and calls on a supervisor after a failure.
    pub max_recoveries: Option<u64>,
    /// Time from the start, waits for people included.
    pub max_elapsed: Option<Duration>,
    /// Workers running at once.
    pub max_sessions: Option<u64>,
    /// Levels of subworkflows; the root is 1.
    pub max_depth: Option<u64>,
    /// Model tokens, in and out.
    pub max_tokens: Option<u64>,
    /// Dollars.
    pub max_cost_usd: Option<Usd>,
}

/// What a run has used of its envelope.
#[apply(record)]
#[derive(Default)]
#[serde(default)]
pub struct Usage {
    /// Attempts of nodes that run a worker.
    pub node_executions: u64,
    /// Attempts by a role or a prompt.
    pub agent_assignments: u64,
    /// Retries, repairs and calls on a supervisor.
    pub recoveries: u64,
    /// Workers running now.
    pub sessions: u64,
    /// Tokens charged.
    pub tokens: u64,
    /// Dollars charged.
    pub cost_usd: Usd,
    /// Tokens held for running attempts.
    pub reserved_tokens: u64,
    /// Dollars held for running attempts.
    pub reserved_usd: Usd,
}
