//! A namespace's verified outcomes in one role.

use std::collections::BTreeMap;

use jiff::Timestamp;
use macro_rules_attribute::apply;
use remit_api::{Digest, Duration, Measurement, Usd};

/// The results that are kept of one worker, so that its figures follow a change in it.
const WINDOW: usize = 100;
/// The workers and versions of the role that results are kept of.
const MAX_SERIES: usize = 24;

/// What came of one attempt, as its run's journal holds it.
#[apply(stored)]
pub struct Sample {
    pub role: String,
    /// Equal for results that are comparable.
    pub series: Digest,
    pub outcome: Outcome,
}

#[apply(stored)]
#[derive(Copy)]
pub struct Outcome {
    pub at: Timestamp,
    pub accepted: bool,
    /// Only if it was metered.
    pub cost_usd: Option<Usd>,
    /// From the claim to the result.
    pub millis: u32,
}

/// The latest outcomes of each series, oldest first, each with its run's UID.
#[derive(Clone, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Results(BTreeMap<Digest, Vec<(String, Outcome)>>);

impl Results {
    pub fn add<'s>(&mut self, run_uid: &str, samples: impl Iterator<Item = &'s Sample>) {
        for sample in samples {
            self.0.entry(sample.series).or_default().push((run_uid.to_owned(), sample.outcome));
        }
        for series in self.0.values_mut() {
            series.sort_by_key(|(_, outcome)| outcome.at);
            series.drain(..series.len().saturating_sub(WINDOW));
        }
        let mut by_age: Vec<_> = self.0.keys().map(|&series| (self.latest(series), series)).collect();
        by_age.sort_unstable();
        for (_, series) in by_age.iter().rev().skip(MAX_SERIES) {
            self.0.remove(series);
        }
    }

    /// Keeps the results for whose run's UID and time `keep` holds.
    pub fn retain(&mut self, keep: impl Fn(&str, Timestamp) -> bool) {
        self.0.retain(|_, series| {
            series.retain(|(run_uid, outcome)| keep(run_uid, outcome.at));
            !series.is_empty()
        });
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    fn latest(&self, series: Digest) -> Option<Timestamp> {
        self.0.get(&series)?.last().map(|(_, outcome)| outcome.at)
    }

    /// The sum of the series' results from the times at which `counts` holds.
    pub(super) fn measure(&self, series: Digest, candidate: &str, counts: impl Fn(Timestamp) -> bool) -> Measurement {
        let outcomes = self.0.get(&series).into_iter().flatten().map(|(_, it)| it).filter(|it| counts(it.at));
        let outcomes: Vec<&Outcome> = outcomes.collect();
        // Even a worker with no price is known to have spent nothing when it fails at once, which does not make it free.
        let is_priced = outcomes.iter().any(|it| it.accepted && it.cost_usd.is_some());
        let costs = outcomes.iter().filter_map(|it| it.cost_usd).filter(|_| is_priced);
        Measurement {
            candidate: candidate.to_owned(),
            from_snapshot: false,
            results: outcomes.iter().map(|_| 1).sum(),
            accepted: outcomes.iter().map(|it| u32::from(it.accepted)).sum(),
            cost_usd: mean(costs.map(Usd::as_micros)).map(Usd::from_micros),
            latency: mean(outcomes.iter().map(|it| it.millis.into())).map(Duration::from_millis),
        }
    }
}

fn mean(values: impl Iterator<Item = u64>) -> Option<u64> {
    let (sum, count) = values.fold((0_u64, 0), |(sum, count), value| (sum.saturating_add(value), count + 1));
    sum.checked_div(count)
}
