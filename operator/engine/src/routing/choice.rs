//! From the evidence to one attempt's candidate, and the reason for it.

use jiff::Timestamp;
use remit_api::{Candidate, Digest, Duration, Measurement, Route, RouteBasis, RoutingPolicy, Worker};

use super::{ENOUGH, Pool, Results, policy::preferred, pool::identity};

const DAY: Duration = Duration::from_secs(24 * 3600);

/// An attempt that needs a worker.
pub struct Vacancy<'a> {
    pub pool: &'a Pool,
    pub role: &'a str,
    /// The digest of the role's definition and its skills'.
    pub definition: Digest,
    pub results: &'a Results,
    pub attempt: u32,
    /// The worker that the node or the run has chosen, and which of them has.
    pub explicit: Option<(Worker, &'static str)>,
    /// The candidate whose environment has just failed the instance.
    pub unavailable: Option<&'a str>,
    /// Spread evenly over instances.
    pub lot: u32,
    pub now: Timestamp,
}

/// Results are comparable if the same worker gave them, under the same definition of the role.
pub fn series(definition: Digest, worker: &Worker) -> Digest {
    Digest::of_json(&(definition, identity(worker)))
}

impl Vacancy<'_> {
    pub fn fill(&self) -> Route {
        let pool = self.pool;
        let evidence: Vec<Measurement> = pool.candidates.iter().filter_map(|it| self.measure(it)).collect();
        let (usual, basis, reason) = self.by_policy(&evidence);
        let (candidate, basis, reason) = if let Some((worker, chooser)) = &self.explicit {
            (pool.with_worker(worker).map(|it| &*it.name), RouteBasis::Explicit, format!("{chooser} chose it"))
        } else if let Some(other) = self.on_trial(usual) {
            (
                Some(other),
                RouteBasis::Trial,
                format!("it is on trial, in the {}% that gather results", pool.trial_percent),
            )
        } else {
            (Some(usual), basis, reason + &self.snapshot_flaw().unwrap_or_default())
        };
        let shadow = preferred(pool.policy, evidence.iter()).map(|it| it.candidate.clone());
        let age = |taken: Timestamp| u32::try_from(self.now.duration_since(taken).as_hours() / 24).unwrap_or(0);
        Route {
            attempt: self.attempt,
            shadow: shadow.filter(|it| basis != RouteBasis::Evidence || candidate != Some(it)),
            candidate: candidate.map(str::to_owned),
            basis,
            message: reason,
            fallback: pool.fallback().name.clone(),
            snapshot_age_days: pool.snapshot.as_ref().map(|it| age(it.taken_at)),
            evidence,
        }
    }

    fn by_policy<'e>(&'e self, evidence: &'e [Measurement]) -> (&'e str, RouteBasis, String) {
        let (policy, fallback) = (self.pool.policy, self.pool.fallback().name.as_str());
        let because = |cause: String| (fallback, RouteBasis::Fallback, format!("it is the fallback, and {cause}"));
        if policy == RoutingPolicy::Manual {
            return because("the policy is Manual".to_owned());
        }
        // Without figures of the fallback, there is no telling whether another is better.
        let count = evidence.iter().find(|it| it.candidate == fallback).map_or(0, |it| it.results);
        if count < ENOUGH {
            return because(format!("has {count} of the {ENOUGH} comparable results that steering needs"));
        }
        let proven = evidence.iter().filter(|it| it.results >= ENOUGH);
        let rivals = proven.clone().count();
        match preferred(policy, proven).filter(|_| rivals > 1) {
            None => because(format!("no other candidate has {ENOUGH} comparable results")),
            Some(best) if best.candidate != fallback && self.unavailable == Some(&best.candidate) => {
                because(format!("the attempt on {} ended in an Environment failure", best.candidate))
            }
            Some(Measurement { candidate, from_snapshot, results, accepted, .. }) => {
                let source = if *from_snapshot { "the snapshot" } else { "this namespace" };
                let figures = format!("{accepted} of {results} results accepted in {source}");
                (candidate, RouteBasis::Evidence, format!("{policy} prefers it among {rivals}, with {figures}"))
            }
        }
    }

    /// Drawn by lot. If the least tried went first, one that is out of reach and gains no results would get every trial.
    fn on_trial(&self, usual: &str) -> Option<&str> {
        if self.attempt > 1 || self.lot % 100 >= u32::from(self.pool.trial_percent) {
            return None;
        }
        let mut others = self.pool.candidates.iter().map(|it| it.name.as_str()).filter(|&name| name != usual);
        let place = (self.lot as usize / 100).checked_rem(self.pool.candidates.len() - 1)?;
        others.nth(place)
    }

    /// The namespace's figures once they are enough, and until then those with more results behind them. The two are
    /// of different work, so they are never added up.
    fn measure(&self, candidate: &Candidate) -> Option<Measurement> {
        let own = self.own(candidate);
        let score = self.pool.score(self.role, candidate).filter(|_| self.snapshot_flaw().is_none());
        let score = score.filter(|it| own.results < ENOUGH && it.results > own.results);
        Some(score.unwrap_or(own)).filter(|it| it.results > 0)
    }

    fn own(&self, Candidate { name, worker }: &Candidate) -> Measurement {
        self.results.measure(series(self.definition, worker), name, |then| self.pool.is_fresh(then, self.now))
    }

    /// Why the snapshot does not count, as a clause to end a reason with.
    fn snapshot_flaw(&self) -> Option<String> {
        let taken = self.pool.snapshot.as_ref()?.taken_at;
        // A day allows for a clock or a time zone that is off.
        if taken > DAY.after(self.now) {
            return Some("; the snapshot is dated in the future, and does not count".to_owned());
        }
        let is_stale = !self.pool.is_fresh(taken, self.now);
        is_stale.then(|| format!("; the snapshot is older than {}, and does not count", self.pool.max_age))
    }
}
