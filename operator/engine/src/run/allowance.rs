//! What an attempt may use, where its budget does not say.

use remit_api::{
    Usd, WorkerKind,
    protocol::{Allowance, Policy},
};

use super::{Site, attempt::Job};
use crate::{envelope::Limit, placement::worker_of};

/// The defaults of a budget.
pub struct Appetite {
    tokens: u64,
    dollars: u64,
    pub turns: u32,
}

impl Appetite {
    /// Each turn of a conversation counts all earlier ones again, so tokens grow much faster than dollars.
    pub fn of(kind: WorkerKind, policy: &Policy) -> Self {
        let has_tools = !policy.tools.is_empty() || !policy.mcp_servers.is_empty();
        match kind {
            WorkerKind::Command => Self { tokens: 0, dollars: 0, turns: 0 },
            WorkerKind::Model if has_tools => Self { tokens: 2_000_000, dollars: 1, turns: 50 },
            WorkerKind::Model => Self { tokens: 200_000, dollars: 1, turns: 3 },
            _ => Self { tokens: 10_000_000, dollars: 5, turns: 200 },
        }
    }
}

/// What an attempt may use in an envelope with room to spare.
pub fn in_full(Job { work, policy, budget, .. }: &Job) -> Allowance {
    let kind = worker_of(work).unwrap_or(WorkerKind::Command);
    let Appetite { tokens, dollars, .. } = Appetite::of(kind, policy);
    Allowance {
        tokens: budget.max_tokens.unwrap_or(tokens),
        cost_usd: budget.max_cost_usd.unwrap_or(Usd::from_dollars(dollars)),
    }
}

/// A model with no budget makes do with what is left, so that a small envelope still runs it, unless that much has
/// proved too little.
pub fn at(site: &Site, job: &Job) -> Allowance {
    let (ledger, full) = (site.slot.draft.ledger(), in_full(job));
    let starved = site.slot.get().starved_on.unwrap_or_default();
    let trim = |limit: Limit, spent: u64, too_little: u64, full: u64| {
        limit.bound(&ledger.envelope).saturating_sub(spent).max(too_little.saturating_add(1)).min(full)
    };
    let tokens = trim(Limit::Tokens, ledger.usage.tokens, starved.tokens, full.tokens);
    let [spent, too_little, micros] = [ledger.usage.cost_usd, starved.cost_usd, full.cost_usd].map(Usd::as_micros);
    let cost_usd = Usd::from_micros(trim(Limit::Cost, spent, too_little, micros));
    Allowance { tokens: job.budget.max_tokens.unwrap_or(tokens), cost_usd: job.budget.max_cost_usd.unwrap_or(cost_usd) }
}
