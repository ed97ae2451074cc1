//! A workflow's `routing`, checked.

use std::collections::BTreeSet;

use jiff::Timestamp;
use remit_api::{Candidate, Digest, Duration, Measurement, Routing, RoutingPolicy, Score, Snapshot, Worker};

use crate::{
    compile::check_worker,
    diagnostic::{Field, Findings, did_you_mean},
    value::{NAME_RULE, is_name, json_size},
};

const MAX_CANDIDATES: usize = 8;
/// Each node has its own copy of the fallback.
const MAX_WORKER_BYTES: usize = 32 << 10;
const MAX_SCORES: usize = 1000;
const MAX_TRIAL_PERCENT: u8 = 50;
const DEFAULT_MAX_AGE: Duration = Duration::from_secs(90 * 24 * 3600);

#[derive(Debug)]
pub struct Pool {
    pub candidates: Vec<Candidate>,
    pub(super) policy: RoutingPolicy,
    pub(super) snapshot: Option<Snapshot>,
    pub(super) max_age: Duration,
    pub(super) trial_percent: u8,
    fallback: usize,
}

impl Pool {
    pub fn compile(findings: &mut Findings, at: &Field, routing: &Routing) -> Option<Self> {
        let Routing { policy, pool: candidates, fallback, snapshot, max_age, trial_percent } = routing.clone();
        if !(1..=MAX_CANDIDATES).contains(&candidates.len()) {
            return findings.refuse(&at.key("pool"), format!("must list from 1 to {MAX_CANDIDATES} candidates"));
        }
        check_candidates(findings, at, &candidates)?;
        let (policy, trial_percent) = (policy.unwrap_or_default(), trial_percent.unwrap_or(0));
        let trials = at.key("trialPercent");
        findings.require(trial_percent <= MAX_TRIAL_PERCENT, &trials, format!("may be at most {MAX_TRIAL_PERCENT}"));
        findings.require(
            trial_percent == 0 || policy != RoutingPolicy::Manual,
            &trials,
            "is not for the policy Manual",
        );
        let max_age = max_age.unwrap_or(DEFAULT_MAX_AGE);
        findings.require(max_age.as_millis() > 0, &at.key("maxAge"), "must be more than 0s");

        let mut pool = Self { candidates, policy, snapshot, max_age, trial_percent, fallback: 0 };
        if let Some(name) = &fallback {
            pool.fallback = findings.accept(&at.key("fallback"), pool.position(name))?;
        }
        pool.check_snapshot(findings, &at.key("snapshot"));
        Some(pool)
    }

    fn check_snapshot(&self, findings: &mut Findings, at: &Field) {
        let Some(Snapshot { version, scores, .. }) = &self.snapshot else { return };
        if *version != Snapshot::VERSION {
            let cause = format!("is {version}, and this release of Remit reads {}", Snapshot::VERSION);
            return findings.error(&at.key("version"), cause);
        }
        findings.require(scores.len() <= MAX_SCORES, &at.key("scores"), format!("may have at most {MAX_SCORES}"));
        let mut seen = BTreeSet::new();
        for (index, score) in scores.iter().enumerate().take(MAX_SCORES) {
            let (at, Score { role, candidate, worker, model, effort, .. }) = (at.item("scores", index), score);
            findings.require(candidate.is_some() || worker.is_some(), &at, "give candidate or worker");
            let is_whole = worker.is_some() || (model.is_none() && effort.is_none());
            findings.require(is_whole, &at, "has a model or an effort, which need `worker`");
            if let Some(Err(cause)) = candidate.as_ref().map(|name| self.position(name)) {
                findings.warn(&at.key("candidate"), cause);
            }
            findings.require(score.accepted <= score.results, &at.key("accepted"), "is more than `results`");
            let is_new = seen.insert((role, candidate, worker, model, effort));
            findings.require(is_new, &at, "an earlier score is for the same role and worker");
            // It may be of a role that has its own worker, and so be of no concern to the pool.
            if self.is_ambiguous(score) {
                findings.warn(&at, "fits several of the pool, and counts for none; give `candidate`");
            }
        }
        if !scores.iter().any(|score| self.candidates.iter().any(|it| is_of(score, it))) {
            findings.warn(&at.key("scores"), "has none for any candidate of the pool");
        }
    }

    fn is_ambiguous(&self, score: &Score) -> bool {
        self.candidates.iter().filter(|it| is_of(score, it)).count() > 1
    }

    fn position(&self, name: &str) -> Result<usize, String> {
        let names = self.candidates.iter().map(|it| it.name.as_str());
        let found = names.clone().position(|it| it == name);
        found.ok_or_else(|| format!("the pool has no candidate {name:?}{}", did_you_mean(name, names)))
    }

    pub fn named(&self, name: &str) -> Result<&Candidate, String> {
        self.position(name).map(|index| &self.candidates[index])
    }

    pub fn fallback(&self) -> &Candidate {
        &self.candidates[self.fallback]
    }

    pub(super) fn with_worker(&self, worker: &Worker) -> Option<&Candidate> {
        let wanted = identity(worker);
        self.candidates.iter().find(|it| identity(&it.worker) == wanted)
    }

    /// Whether what was measured `then` still counts.
    pub(super) fn is_fresh(&self, then: Timestamp, now: Timestamp) -> bool {
        self.max_age.after(then) >= now
    }

    /// What the snapshot says of the candidate in the role, or else in any role.
    pub(super) fn score(&self, role: &str, candidate: &Candidate) -> Option<Measurement> {
        let scores = self.snapshot.iter().flat_map(|it| &it.scores).filter(|it| !self.is_ambiguous(it));
        let scores = scores.filter(|it| is_of(it, candidate) && it.role.as_ref().is_none_or(|it| it == role));
        let &Score { results, accepted, cost_usd, latency, .. } =
            scores.max_by_key(|it| (it.role.is_some(), it.candidate.is_some()))?;
        let candidate = candidate.name.clone();
        Some(Measurement { candidate, from_snapshot: true, results, accepted, cost_usd, latency })
    }
}

fn check_candidates(findings: &mut Findings, at: &Field, candidates: &[Candidate]) -> Option<()> {
    let (mut names, mut workers) = (BTreeSet::new(), BTreeSet::new());
    for (index, Candidate { name, worker }) in candidates.iter().enumerate() {
        let at = at.item("pool", index);
        findings.require(is_name(name), &at.key("name"), format!("{name:?} is not a name: {NAME_RULE}"));
        findings.require(names.insert(name), &at.key("name"), format!("{name:?} is there twice"));
        let at = at.key("worker");
        if json_size(worker) > MAX_WORKER_BYTES {
            return findings.refuse(&at, "is over 32 KiB");
        }
        findings.require(workers.insert(identity(worker)), &at, "is the same as an earlier one");
        check_worker(findings, &at, worker);
    }
    Some(())
}

/// All that may bear on how a worker does. Whose key pays for it does not.
pub(super) fn identity(worker: &Worker) -> Digest {
    Digest::of_json(&Worker { api_key_ref: None, ..worker.clone() })
}

/// A score that gives both a name and a worker is void once the name stands for another worker.
fn is_of(score: &Score, Candidate { name, worker }: &Candidate) -> bool {
    let is_worker = |kind| (kind, &score.model, score.effort) == (worker.kind, &worker.model, worker.effort);
    score.candidate.as_ref().is_none_or(|it| it == name) && score.worker.is_none_or(is_worker)
}
