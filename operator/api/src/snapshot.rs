//! Measurements of workers, which routing starts from.

use jiff::Timestamp;
use macro_rules_attribute::apply;

use crate::{Duration, Effort, Usd, WorkerKind};

/// How workers did, as `remit eval` or you measured it.
#[apply(record)]
pub struct Snapshot {
    /// The version of this format: 1.
    pub version: u32,
    /// When it was measured.
    pub taken_at: Timestamp,
    /// Where its figures come from.
    pub source: Option<String>,
    /// One for each role and worker that was measured.
    pub scores: Vec<Score>,
}

impl Snapshot {
    /// The newest version of the format.
    pub const VERSION: u32 = 1;
}

/// How one worker did in one role. Give `candidate`, or `worker` with its `model` and `effort`.
#[apply(record)]
#[derive(Default)]
pub struct Score {
    /// The AgentRole. Default: any role that has no score of its own.
    pub role: Option<String>,
    /// The name of the worker in the pool.
    pub candidate: Option<String>,
    /// The worker's type.
    pub worker: Option<WorkerKind>,
    /// The worker's model.
    pub model: Option<String>,
    /// The worker's effort.
    pub effort: Option<Effort>,
    /// How many checked results there were.
    pub results: u32,
    /// How many of them were accepted.
    pub accepted: u32,
    /// The mean cost of a result, accepted or not.
    pub cost_usd: Option<Usd>,
    /// The mean time to a result.
    pub latency: Option<Duration>,
}
