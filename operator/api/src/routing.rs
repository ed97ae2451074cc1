//! Choosing a worker for a role that has none.

use macro_rules_attribute::apply;

use crate::{Duration, Snapshot, Usd, Worker};

/// The workers for roles that have none, and how to choose among them.
#[apply(record)]
pub struct Routing {
    /// What to choose by. Default Balanced.
    pub policy: Option<RoutingPolicy>,
    /// The workers. Each must be able to run each role that has none.
    pub pool: Vec<Candidate>,
    /// The candidate that runs until it and another have 20 comparable results each. Default: the first.
    pub fallback: Option<String>,
    /// Measurements to go by until the namespace has its own.
    pub snapshot: Option<Snapshot>,
    /// How long the snapshot, and each of the namespace's results, counts. Default 90d.
    pub max_age: Option<Duration>,
    /// The share of first attempts that goes to the least tried candidate, so that it gathers results. Default 0.
    #[schemars(range(max = 50))]
    pub trial_percent: Option<u8>,
}

/// What to choose a worker by.
#[apply(keywords)]
#[derive(Default)]
pub enum RoutingPolicy {
    /// Always the fallback, unless a node or a run names another.
    Manual,
    /// The cheapest of those that are nearly the most reliable. Between like costs, the fastest.
    #[default]
    Balanced,
    /// The greatest share of accepted results.
    HighestReliability,
    /// The lowest cost for each accepted result.
    LowestConsumption,
}

/// One worker of a pool.
#[apply(record)]
pub struct Candidate {
    /// Its name, unique in the pool.
    pub name: String,
    /// The worker, with its model and effort.
    pub worker: Worker,
}

/// Who was given an attempt, and why.
#[apply(record)]
pub struct Route {
    /// The number of the attempt.
    pub attempt: u32,
    /// The candidate. There is none if an explicit choice made a worker that the pool does not have.
    pub candidate: Option<String>,
    /// What decided.
    pub basis: RouteBasis,
    /// The `basis`, in words.
    pub message: String,
    /// The pool's fallback.
    pub fallback: String,
    /// The candidate that the policy would have chosen, if too few results counted too.
    pub shadow: Option<String>,
    /// How old the snapshot was, in whole days.
    pub snapshot_age_days: Option<u32>,
    /// What was known of each candidate that has any results.
    pub evidence: Vec<Measurement>,
}

/// What decided who was given an attempt.
#[apply(keywords)]
pub enum RouteBasis {
    /// The node or the run named a worker, a model or an effort.
    Explicit,
    /// Nothing did, so the fallback runs.
    Fallback,
    /// It is one of the share of attempts that gather results.
    Trial,
    /// The policy, from measurements.
    Evidence,
}

/// How one candidate has done in one role.
#[apply(record)]
pub struct Measurement {
    /// The candidate.
    pub candidate: String,
    /// Whether the figures are the snapshot's. If not, they are the namespace's own.
    pub from_snapshot: bool,
    /// How many comparable results there are.
    pub results: u32,
    /// How many of them were accepted.
    pub accepted: u32,
    /// The mean cost of a result, where that is known.
    pub cost_usd: Option<Usd>,
    /// The mean time to a result, where that is known.
    pub latency: Option<Duration>,
}
