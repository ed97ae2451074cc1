//! All that an evaluation has found. As JSON, it is a stored format.

use jiff::Timestamp;
use remit_api::{Digest, Usd};
use serde::Serialize;

use super::{
    measures::{self, Comparison, Totals, Verdict},
    suite::{Side, Suite},
    trial::Trial,
};

const VERSION: u32 = 1;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Report {
    version: u32,
    pub name: String,
    pub started_at: Timestamp,
    pub verdict: Verdict,
    pub baseline: Pinned,
    pub candidate: Pinned,
    pub cases: usize,
    pub repeats: usize,
    pub measures: [Comparison; 5],
    /// By case, then side, then repeat.
    pub runs: Vec<Trial>,
    pub lost: Vec<Lost>,
}

/// A case that is in no figure, since Remit itself could not make or judge one of its runs.
#[derive(Serialize)]
pub struct Lost {
    pub case: String,
    pub error: String,
}

/// What a side ran.
#[derive(Serialize)]
pub struct Pinned {
    pub subject: String,
    pub digest: Digest,
}

impl Report {
    pub fn new(suite: &Suite, started_at: Timestamp, mut runs: Vec<Trial>, lost: Vec<Lost>) -> Self {
        runs.sort_by_key(|trial| trial.slot);
        let cases: Vec<_> = by_case(&runs, suite.repeats).map(|sides| sides.map(totals)).collect();
        let (verdict, measures) = measures::compare(&cases, suite.tolerance);
        let [baseline, candidate] = suite
            .configurations
            .each_ref()
            .map(|it| Pinned { subject: it.plan.subject().to_string(), digest: it.digest() });
        let (name, cases, repeats) = (suite.name.clone(), cases.len(), suite.repeats);
        Self { version: VERSION, name, started_at, verdict, baseline, candidate, cases, repeats, measures, runs, lost }
    }

    /// Each case's runs, by [`Side`].
    pub fn by_case(&self) -> impl Iterator<Item = [&[Trial]; 2]> {
        by_case(&self.runs, self.repeats)
    }

    pub fn sides(&self) -> [(Side, &Pinned); 2] {
        [(Side::Baseline, &self.baseline), (Side::Candidate, &self.candidate)]
    }
}

fn by_case(runs: &[Trial], repeats: usize) -> impl Iterator<Item = [&[Trial]; 2]> {
    runs.chunks_exact(2 * repeats).map(move |runs| runs.split_at(repeats).into())
}

pub fn totals(runs: &[Trial]) -> Totals {
    let cost = runs.iter().try_fold(Usd::default(), |sum, run| Some(sum.saturating_add(run.cost_usd?)));
    Totals {
        runs: runs.len(),
        completed: runs.iter().filter(|run| run.incomplete.is_none()).count(),
        accepted: runs.iter().filter(|run| run.accepted).count(),
        milliseconds: runs.iter().map(|run| run.milliseconds).sum(),
        micros: cost.map(Usd::as_micros),
    }
}
