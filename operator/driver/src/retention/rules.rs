//! What to keep. Nothing here does I/O.

use std::{cmp::Reverse, collections::BinaryHeap};

use jiff::Timestamp;
use remit_api::{Duration, Phase, RunReason, WorkflowRun, WorkflowRunStatus};
use remit_engine::ended_status;
use remit_store::Item;
use serde::Deserialize;

use super::marks::{Mark, Marks};

/// Labels and annotations, or their beginnings, of whatever would create a deleted run again.
const TRACKERS: [&str; 8] = [
    "argocd.argoproj.io/",
    "app.kubernetes.io/instance",
    "app.kubernetes.io/managed-by",
    "kustomize.toolkit.fluxcd.io/",
    "helm.toolkit.fluxcd.io/",
    "meta.helm.sh/",
    "helm.sh/",
    "remit.dev/tracked",
];

/// An installation's settings for retention. By default nothing that can be read is lost.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Policy {
    /// For the resources of ended runs.
    pub runs: Keep,
    /// For the records of runs whose resource has been deleted or compacted.
    pub records: Keep,
    /// For what nothing needs.
    pub sweep: SweepPolicy,
}

/// Limits for each namespace. One that is unset is no limit.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub struct Keep {
    /// From a run's end.
    pub max_age: Option<Duration>,
    /// The latest are kept.
    pub max_count: Option<usize>,
}

/// When the store is swept.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct SweepPolicy {
    /// The pause before each sweep, which is also how long the trash is kept.
    pub every: Duration,
    /// What was written more lately than this is left alone.
    pub grace: Duration,
}

impl Default for Policy {
    fn default() -> Self {
        let runs = Keep { max_age: None, max_count: Some(10_000) };
        Self { runs, records: Keep::default(), sweep: SweepPolicy::default() }
    }
}

impl Default for SweepPolicy {
    fn default() -> Self {
        Self { every: Duration::from_secs(6 * 3600), grace: Duration::from_secs(24 * 3600) }
    }
}

impl Keep {
    fn is_too_old(self, time: Timestamp, now: Timestamp) -> bool {
        self.max_age.is_some_and(|age| age.after(time) < now)
    }
}

/// Tells which of a set of things are past their limits, once it has been given the time of each.
pub struct Cutoff {
    keep: Keep,
    now: Timestamp,
    latest: BinaryHeap<Reverse<Timestamp>>,
    /// The latest time of all that are past the count.
    surplus: Option<Timestamp>,
}

impl Cutoff {
    /// With nothing counted yet.
    pub fn new(keep: Keep, now: Timestamp) -> Self {
        Self { keep, now, latest: BinaryHeap::new(), surplus: None }
    }

    /// Counts one more.
    pub fn count(&mut self, time: Timestamp) {
        if let Some(most) = self.keep.max_count {
            self.latest.push(Reverse(time));
            if self.latest.len() > most {
                self.surplus = self.surplus.max(self.latest.pop().map(|it| it.0));
            }
        }
    }

    /// Of several with the same time, all stay if one does.
    pub fn is_past(&self, time: Timestamp) -> bool {
        let is_surplus = Some(time) <= self.surplus && self.latest.peek().is_none_or(|oldest| time < oldest.0);
        is_surplus || self.keep.is_too_old(time, self.now)
    }
}

/// Whether something would create the object again if it were deleted. `keys` are its labels' and annotations'.
pub fn is_tracked<'k>(keys: impl IntoIterator<Item = &'k String>, has_controller: bool) -> bool {
    has_controller || keys.into_iter().any(|key| TRACKERS.iter().any(|tracker| key.starts_with(tracker)))
}

/// The status of an ended run, less all that its record can give.
pub fn compacted(run: &WorkflowRun) -> WorkflowRunStatus {
    WorkflowRunStatus {
        record: run.metadata.uid.clone(),
        outputs: None,
        outputs_artifact: None,
        envelope: None,
        plan: None,
        journal: None,
        nodes: Vec::new(),
        supervision: Vec::new(),
        notify: Vec::new(),
        ..run.status.clone().unwrap_or_default()
    }
}

/// The run, ended in this way unless it has ended by itself.
pub fn cut_short(mut run: WorkflowRun, phase: Phase, cause: &str, now: Timestamp) -> WorkflowRun {
    if run.status.as_ref().is_none_or(|status| !status.phase.is_finished()) {
        let reason = if phase == Phase::Cancelled { RunReason::Cancelled } else { RunReason::Restored };
        run.status = Some(ended_status(&run, phase, reason, cause.to_owned(), now));
    }
    run
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fate {
    Stays,
    Goes,
    /// It is in the trash, and has been needed since.
    Returns,
}

impl Policy {
    /// What becomes of an item, once all that is needed has been marked.
    pub(super) fn fate(&self, item: &Item, written: Timestamp, marks: &Marks, now: Timestamp) -> Fate {
        let is_needed = match item {
            Item::Trashed(kind, digest) if marks.contains(Mark::Object(*kind, *digest)) => return Fate::Returns,
            Item::Trashed(..) => return Fate::Goes,
            Item::Shelved(kind, digest) => marks.contains(Mark::Object(*kind, *digest)),
            Item::Log { run, .. } => marks.contains(Mark::Logs(run)),
            Item::Deliveries { run, .. } => marks.contains(Mark::Resource(run)),
            Item::Checkpoint(_) | Item::Evidence(_) => !self.records.is_too_old(written, now),
        };
        if is_needed || now <= self.sweep.grace.after(written) { Fate::Stays } else { Fate::Goes }
    }
}

#[cfg(test)]
mod tests {
    use remit_api::Digest;
    use remit_store::Shelf;

    use super::*;

    fn hour(hour: i64) -> Timestamp {
        Timestamp::from_second(hour * 3600).unwrap()
    }

    fn keep(hours: Option<u64>, max_count: Option<usize>) -> Keep {
        Keep { max_age: hours.map(|hours| Duration::from_secs(hours * 3600)), max_count }
    }

    #[test]
    fn the_oldest_go_first_and_either_limit_is_enough() {
        let times = [5, 1, 9, 5, 7];
        for (keep, past) in [
            (keep(None, None), &[][..]),
            (keep(None, Some(5)), &[]),
            (keep(None, Some(4)), &[1]),
            (keep(None, Some(3)), &[1]),
            (keep(None, Some(2)), &[5, 1, 5]),
            (keep(None, Some(0)), &times),
            (keep(Some(5), None), &[1]),
            (keep(Some(2), Some(4)), &[5, 1, 5, 7]),
            (keep(Some(9), Some(1)), &[5, 1, 5, 7]),
        ] {
            let mut cutoff = Cutoff::new(keep, hour(10));
            for time in times {
                cutoff.count(hour(time));
            }
            assert_eq!(times.into_iter().filter(|it| cutoff.is_past(hour(*it))).collect::<Vec<_>>(), past, "{keep:?}");
            assert!(!cutoff.is_past(hour(10)), "what has come since the count stays");
        }
    }

    #[test]
    fn only_what_is_old_and_unmarked_goes() {
        let (needed, other) = (Digest::of(b"needed"), Digest::of(b"other"));
        let mut marks = Marks::new();
        marks.insert(Mark::Object(Shelf::Artifacts, needed));
        marks.insert(Mark::Logs("kept"));
        marks.insert(Mark::Resource("live"));
        let log = |run: &str| Item::Log { run: run.to_owned(), attempt: "a".to_owned(), sequence: "0".to_owned() };
        let policy = Policy { records: keep(Some(48), None), ..Policy::default() };
        for (item, age, fate) in [
            (Item::Shelved(Shelf::Artifacts, needed), 99, Fate::Stays),
            (Item::Shelved(Shelf::Receipts, needed), 99, Fate::Goes),
            (Item::Shelved(Shelf::Artifacts, other), 25, Fate::Goes),
            (Item::Shelved(Shelf::Artifacts, other), 24, Fate::Stays),
            (Item::Shelved(Shelf::Artifacts, other), -1, Fate::Stays),
            (Item::Trashed(Shelf::Artifacts, needed), 99, Fate::Returns),
            (Item::Trashed(Shelf::Artifacts, other), 0, Fate::Goes),
            (log("kept"), 99, Fate::Stays),
            (log("other"), 24, Fate::Stays),
            (log("other"), 25, Fate::Goes),
            (Item::Deliveries { run: "live".to_owned(), target: other }, 99, Fate::Stays),
            (Item::Deliveries { run: "kept".to_owned(), target: other }, 25, Fate::Goes),
            (Item::Checkpoint(other), 48, Fate::Stays),
            (Item::Checkpoint(other), 49, Fate::Goes),
            (Item::Evidence(other), 49, Fate::Goes),
        ] {
            assert_eq!(policy.fate(&item, hour(100 - age), &marks, hour(100)), fate, "{item:?} of {age} hours");
        }
        assert_eq!(Policy::default().fate(&Item::Checkpoint(other), hour(0), &marks, hour(99_999)), Fate::Stays);
    }

    #[test]
    fn knows_the_marks_of_argo_cd_flux_and_helm() {
        for (key, tracks) in [
            ("argocd.argoproj.io/tracking-id", true),
            ("app.kubernetes.io/instance", true),
            ("kustomize.toolkit.fluxcd.io/name", true),
            ("helm.toolkit.fluxcd.io/name", true),
            ("meta.helm.sh/release-name", true),
            ("helm.sh/hook", true),
            ("remit.dev/tracked", true),
            ("app.kubernetes.io/name", false),
            ("kubectl.kubernetes.io/last-applied-configuration", false),
        ] {
            assert_eq!(is_tracked([&key.to_owned()], false), tracks, "{key}");
        }
        assert!(is_tracked([], true));
    }
}
