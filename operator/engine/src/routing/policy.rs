//! Which of several measured candidates a policy prefers. Quality, cost and latency are compared in turn, and never
//! blended into one score.

use std::cmp::Reverse;

use remit_api::{Duration, Measurement, RoutingPolicy};

/// All results, as [`reliability`] counts.
const ALL: u64 = 1_000_000;
/// How much reliability `Balanced` gives up for a lower cost.
const NEARLY: u64 = ALL / 10;

/// Of equals, the first. `Manual` prefers none.
pub fn preferred<'m>(
    policy: RoutingPolicy,
    all: impl Iterator<Item = &'m Measurement> + Clone,
) -> Option<&'m Measurement> {
    match policy {
        RoutingPolicy::Manual => None,
        RoutingPolicy::HighestReliability => all.min_by_key(|it| (Reverse(reliability(it)), cost(it), latency(it))),
        RoutingPolicy::LowestConsumption => all.min_by_key(|it| (cost(it), Reverse(reliability(it)), latency(it))),
        RoutingPolicy::Balanced => {
            let best = all.clone().map(reliability).max()?;
            let reliable = all.filter(|it| reliability(it) + NEARLY >= best);
            let least = reliable.clone().map(cost).min()?;
            let cheap = reliable.filter(|it| cost(it) - least <= least / 10);
            cheap.min_by_key(|it| (latency(it), Reverse(reliability(it))))
        }
    }
}

fn reliability(it: &Measurement) -> u64 {
    (u64::from(it.accepted) * ALL).checked_div(it.results.into()).unwrap_or(0)
}

/// For each accepted result, so that cheap failures are no bargain. What is unknown comes last.
fn cost(it: &Measurement) -> u128 {
    let total = it.cost_usd.map(|mean| u128::from(mean.as_micros()) * u128::from(it.results));
    total.and_then(|total| total.checked_div(it.accepted.into())).unwrap_or(u128::MAX)
}

fn latency(it: &Measurement) -> u64 {
    it.latency.map_or(u64::MAX, Duration::as_millis)
}
