//! How an operator's, a workflow's and a run's limits make the ones in force.

use remit_api::{Duration, Envelope, Usd};

/// An installation's say in every envelope.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Limits {
    /// For a limit that a workflow leaves unset. One that is unset here too takes Remit's own default.
    pub defaults: Envelope,
    /// The most that a workflow or a top-up may ask for.
    pub ceilings: Envelope,
}

impl Limits {
    /// The most that a run of a workflow with this envelope may have.
    pub fn for_workflow(&self, declared: Option<&Envelope>) -> Envelope {
        Limit::envelope(|limit| {
            let wanted = declared.and_then(|it| limit.of(it)).or(limit.of(&self.defaults));
            wanted.unwrap_or(limit.default()).min(limit.of(&self.ceilings).unwrap_or(u64::MAX))
        })
    }

    /// The limits in force for a run that asks for `wanted`.
    pub(crate) fn for_run(&self, declared: Option<&Envelope>, wanted: Option<&Envelope>) -> Envelope {
        let allowed = self.for_workflow(declared);
        Limit::envelope(|limit| limit.bound(&allowed).min(wanted.map_or(u64::MAX, |it| limit.bound(it))))
    }
}

/// One limit of an envelope, as a number of things, milliseconds or microdollars.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Limit {
    NodeExecutions,
    AgentAssignments,
    Recoveries,
    Elapsed,
    Sessions,
    Depth,
    Tokens,
    Cost,
}

impl Limit {
    pub const ALL: [Self; 8] = [
        Self::NodeExecutions,
        Self::AgentAssignments,
        Self::Recoveries,
        Self::Elapsed,
        Self::Sessions,
        Self::Depth,
        Self::Tokens,
        Self::Cost,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::NodeExecutions => "maxNodeExecutions",
            Self::AgentAssignments => "maxAgentAssignments",
            Self::Recoveries => "maxRecoveries",
            Self::Elapsed => "maxElapsed",
            Self::Sessions => "maxSessions",
            Self::Depth => "maxDepth",
            Self::Tokens => "maxTokens",
            Self::Cost => "maxCostUsd",
        }
    }

    fn default(self) -> u64 {
        match self {
            Self::NodeExecutions => 1000,
            Self::AgentAssignments => 500,
            Self::Recoveries => 100,
            Self::Elapsed => Duration::from_secs(7 * 24 * 3600).as_millis(),
            Self::Sessions => 8,
            Self::Depth => 4,
            Self::Tokens => 100_000_000,
            Self::Cost => Usd::from_dollars(25).as_micros(),
        }
    }

    pub fn of(self, envelope: &Envelope) -> Option<u64> {
        match self {
            Self::NodeExecutions => envelope.max_node_executions,
            Self::AgentAssignments => envelope.max_agent_assignments,
            Self::Recoveries => envelope.max_recoveries,
            Self::Elapsed => envelope.max_elapsed.map(Duration::as_millis),
            Self::Sessions => envelope.max_sessions,
            Self::Depth => envelope.max_depth,
            Self::Tokens => envelope.max_tokens,
            Self::Cost => envelope.max_cost_usd.map(Usd::as_micros),
        }
    }

    /// This limit in `envelope`, where unset means unbounded.
    pub fn bound(self, envelope: &Envelope) -> u64 {
        self.of(envelope).unwrap_or(u64::MAX)
    }

    /// An amount, as a manifest writes it.
    pub fn show(self, amount: u64) -> String {
        match self {
            Self::Elapsed => Duration::from_millis(amount).to_string(),
            Self::Cost => Usd::from_micros(amount).to_string(),
            _ => amount.to_string(),
        }
    }

    /// An envelope with every limit set. Kubernetes keeps no integer past `i64::MAX`.
    pub fn envelope(amount: impl Fn(Self) -> u64) -> Envelope {
        let amount = |limit: Self| Some(amount(limit).min(i64::MAX.unsigned_abs()));
        Envelope {
            max_node_executions: amount(Self::NodeExecutions),
            max_agent_assignments: amount(Self::AgentAssignments),
            max_recoveries: amount(Self::Recoveries),
            max_elapsed: amount(Self::Elapsed).map(Duration::from_millis),
            max_sessions: amount(Self::Sessions),
            max_depth: amount(Self::Depth),
            max_tokens: amount(Self::Tokens),
            max_cost_usd: amount(Self::Cost).map(Usd::from_micros),
        }
    }

    /// The limits at which `wanted` is looser than `allowed`, with the two amounts in words.
    pub fn loosened(wanted: &Envelope, allowed: &Envelope) -> impl Iterator<Item = (Self, String, String)> {
        Self::ALL.into_iter().filter_map(|limit| {
            let (wanted, allowed) = (limit.of(wanted)?, limit.of(allowed)?);
            (wanted > allowed).then(|| (limit, limit.show(wanted), limit.show(allowed)))
        })
    }
}
