//! A role's place in a pool: what compiling asks of it, and what routing does around each of its attempts.

use std::sync::Arc;

use jiff::Timestamp;
use remit_api::{Candidate, Digest, FailureClass, Route, RouteBasis, Worker, WorkerKind};

use super::{
    Pool, Sample,
    choice::{Vacancy, series},
    is_circumstance,
    results::Outcome,
};
use crate::{
    compile::check_charter,
    contract::verdict_failure,
    diagnostic::{Field, Findings},
    kinds::{HOLDS_CLUSTER_RIGHTS, Staff},
    run::{Report, Site},
};

#[derive(Clone, Debug)]
pub struct Seat {
    pub pool: Arc<Pool>,
    /// Whether each candidate may run the role. If not, the node has named a worker.
    pub is_open: bool,
    /// Whether the node has named a worker, a model or an effort.
    pub is_taken: bool,
}

impl Seat {
    /// Any candidate may be chosen, so what the role is permitted and requires must hold for each.
    pub fn check(&self, findings: &mut Findings, at: &Field, staff: &Staff) {
        let name = &staff.name;
        findings.expect_of_other(!staff.charter.uses_cluster(), at, HOLDS_CLUSTER_RIGHTS);
        let is_command = |it: &Candidate| it.worker.kind == WorkerKind::Command;
        let is_mixed = self.pool.candidates.iter().any(|it| is_command(it) != is_command(self.pool.fallback()));
        let declares_nothing = staff.contract.outputs.is_empty() && staff.contract.verdicts.is_empty();
        let cause = format!("AgentRole {name} needs outputs or verdicts, since the pool has both commands and models");
        findings.expect_of_other(!is_mixed || !(staff.answers_freely || declares_nothing), at, cause);
        for candidate in &self.pool.candidates {
            if let Err(cause) = check_charter(&staff.charter, candidate.worker.kind, &staff.contract.outputs) {
                let cause = format!("the pool's candidate {} cannot run AgentRole {name}: {cause}", candidate.name);
                findings.expect_of_other(false, at, cause);
            }
        }
    }

    /// The worker of the candidate that a run names.
    pub fn offer(&self, name: &str) -> Option<&Worker> {
        self.pool.named(name).ok().filter(|_| self.is_open).map(|it| &it.worker)
    }

    /// The worker that routing, and no explicit choice, has given the instance.
    pub fn occupant(&self, site: &Site) -> Option<&Worker> {
        let route = route_at(site).filter(|it| it.basis != RouteBasis::Explicit)?;
        self.offer(route.candidate.as_ref()?)
    }

    /// What stands for the worker and its policy when a result is reused, so that a retry keeps finished work
    /// whichever candidate would get it now.
    pub fn fingerprint(&self, site: &Site, staff: &Staff) -> Option<Digest> {
        self.occupant(site).map(|_| Digest::of_json(&(definition(staff), &self.pool.candidates)))
    }

    /// Whether the instance's next attempt is yet to be routed.
    pub fn is_vacant(site: &Site) -> bool {
        route_at(site).is_none_or(|it| it.attempt <= site.slot.get().status.attempts)
    }

    pub fn fill(&self, site: &mut Site, staff: &Staff, explicit: Option<(Worker, &'static str)>) {
        let results = &site.consult(&staff.name).results;
        let failure = site.slot.get().status.failure.as_ref().filter(|it| it.class == FailureClass::Environment);
        let lot = Digest::of_json(&(&site.slot.draft.header.run.uid, &site.slot.path));
        let vacancy = Vacancy {
            pool: &self.pool,
            role: &staff.name,
            definition: definition(staff),
            results,
            attempt: site.slot.get().status.attempts + 1,
            explicit,
            unavailable: failure.and(route_at(site)).and_then(|it| it.candidate.as_deref()),
            lot: u32::from_be_bytes(std::array::from_fn(|index| lot.as_bytes()[index])),
            now: site.slot.now(),
        };
        site.slot.edit().status.routing = Some(Box::new(vacancy.fill()));
    }

    /// Journals what a checked report says of the candidate, which has had its attempt since `claimed_at`.
    pub fn note(&self, site: &mut Site, staff: &Staff, report: &Report, claimed_at: Timestamp) {
        let candidate = route_at(site).and_then(|it| self.pool.named(it.candidate.as_ref()?).ok());
        let failure = report.failure.clone().or_else(|| verdict_failure(&staff.contract, report.verdict.as_deref()));
        // A wrong key or an empty account stops a worker before its first token.
        let was_shut_out = |class| class == FailureClass::Permission && report.spend.tokens == Some(0);
        let counts = failure.as_ref().is_none_or(|it| !is_circumstance(it) && !was_shut_out(it.class));
        let Some(candidate) = candidate.filter(|_| counts) else { return };
        let at = site.slot.now();
        let outcome = Outcome {
            at,
            accepted: failure.is_none(),
            cost_usd: report.spend.cost_usd.filter(|_| !report.spend.reported),
            millis: u32::try_from(at.duration_since(claimed_at).as_millis().max(0)).unwrap_or(u32::MAX),
        };
        let series = series(definition(staff), &candidate.worker);
        site.slot.draft.changes.samples.push(Sample { role: staff.name.clone(), series, outcome });
    }
}

fn route_at<'s>(site: &'s Site) -> Option<&'s Route> {
    site.slot.get().status.routing.as_deref()
}

fn definition(staff: &Staff) -> Digest {
    Digest::of_json(&(&staff.role, &staff.skills))
}
