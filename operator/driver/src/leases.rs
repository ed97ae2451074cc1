//! The live attempts of all runs. Heartbeats stay here, and never cost a write.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    sync::{Arc, Mutex},
};

use remit_api::{
    Digest, Duration,
    protocol::{Answer, Assignment, AttemptRef, Executor, LEASE, machine::MACHINE_PREFIX},
};
use remit_engine::{audit::upload_limits, longest_wait};
use tokio::{sync::watch, time::Instant};

use crate::{RunKey, lock};

#[derive(Default)]
pub struct Leases(Mutex<HashMap<RunKey, BTreeMap<AttemptRef, Lease>>>);

struct Lease {
    assignment: Arc<Assignment>,
    /// Who holds it, and when they were last heard from.
    held: Option<(Executor, Instant)>,
    /// When this driver first knew it to be held.
    claimed: Option<Instant>,
    has_started: bool,
    uploads: BTreeSet<Digest>,
    /// The latest answer, with the number of its question.
    answer: watch::Sender<Option<(u32, Answer)>>,
}

impl Leases {
    /// Tells whether the attempt is new to this driver. One that is already held gets a full lease.
    pub fn open(&self, assignment: &Assignment, holder: Option<&Executor>) -> bool {
        let mut runs = lock(&self.0);
        let leases = runs.entry(RunKey::from(&assignment.attempt.run)).or_default();
        let is_new = !leases.contains_key(&assignment.attempt);
        let fresh = || Lease {
            assignment: Arc::new(assignment.clone()),
            held: None,
            claimed: None,
            has_started: false,
            uploads: BTreeSet::new(),
            answer: watch::Sender::default(),
        };
        let lease = leases.entry(assignment.attempt.clone()).or_insert_with(fresh);
        lease.hold(holder.cloned());
        is_new
    }

    pub fn is_open(&self, attempt: &AttemptRef) -> bool {
        self.with(attempt, |_| ()).is_some()
    }

    pub fn grant(&self, attempt: &AttemptRef, holder: Executor) {
        self.with(attempt, |lease| lease.hold(Some(holder)));
    }

    pub fn note_start(&self, attempt: &AttemptRef) {
        self.with(attempt, |lease| lease.has_started = true);
    }

    /// Why a lease that has run out did.
    pub fn lapse(&self, attempt: &AttemptRef) -> String {
        let unstarted = self.with(attempt, |lease| {
            let (holder, _) = lease.held.as_ref().filter(|_| lease.end() == lease.start_by())?;
            Some(format!("{} claimed it, and did not start it within {}", holder.name, lease.time_to_start()))
        });
        unstarted.flatten().unwrap_or_else(|| format!("no heartbeat came for {LEASE}"))
    }

    pub fn close(&self, attempt: &AttemptRef) {
        let (mut runs, key) = (lock(&self.0), RunKey::from(&attempt.run));
        if runs.get_mut(&key).is_some_and(|leases| leases.remove(attempt).is_some() && leases.is_empty()) {
            runs.remove(&key);
        }
    }

    /// A claimed attempt's assignment and holder.
    pub fn held(&self, attempt: &AttemptRef) -> Option<(Arc<Assignment>, Executor)> {
        self.with(attempt, |lease| Some((lease.assignment.clone(), lease.held.as_ref()?.0.clone())))?
    }

    pub fn answer(&self, attempt: &AttemptRef, number: u32, answer: Answer) {
        self.with(attempt, |lease| lease.answer.send_replace(Some((number, answer))));
    }

    /// Waits for the answer to a question. `None` means that the attempt is over.
    pub async fn answer_to(&self, attempt: &AttemptRef, number: u32) -> Option<Answer> {
        let mut answers = self.with(attempt, |lease| lease.answer.subscribe())?;
        let latest = answers.wait_for(|latest| latest.as_ref().is_some_and(|(of, _)| *of == number)).await.ok()?;
        latest.clone().map(|(_, answer)| answer)
    }

    /// Counts an upload, and tells whether the attempt has an output or a bundle left for it.
    pub fn admit_upload(&self, attempt: &AttemptRef, digest: Digest) -> bool {
        let admitted = self.with(attempt, |lease| {
            let has_room = lease.uploads.len() < upload_limits(&lease.assignment).count();
            lease.uploads.contains(&digest) || (has_room && lease.uploads.insert(digest))
        });
        admitted.unwrap_or(false)
    }

    /// A run's attempts, each with the end of its lease if it is held.
    pub fn of_run(&self, key: &RunKey) -> Vec<(AttemptRef, Option<Instant>)> {
        lock(&self.0).get(key).into_iter().flatten().map(|(attempt, lease)| (attempt.clone(), lease.end())).collect()
    }

    fn with<T>(&self, attempt: &AttemptRef, act: impl FnOnce(&mut Lease) -> T) -> Option<T> {
        lock(&self.0).get_mut(&RunKey::from(&attempt.run))?.get_mut(attempt).map(act)
    }
}

impl Lease {
    fn hold(&mut self, holder: Option<Executor>) {
        self.held = holder.map(|holder| (holder, Instant::now()));
        self.claimed = self.claimed.or(self.held.as_ref().map(|(_, heard)| *heard));
    }

    fn end(&self) -> Option<Instant> {
        let silence = self.held.as_ref()?.1 + LEASE.into();
        Some(self.start_by().map_or(silence, |start_by| start_by.min(silence)))
    }

    /// A pod has no other work to get stuck behind, so only a machine must say that it has started.
    fn start_by(&self) -> Option<Instant> {
        let is_owed = !self.has_started && self.held.as_ref()?.0.name.starts_with(MACHINE_PREFIX);
        self.claimed.filter(|_| is_owed)?.checked_add(self.time_to_start().into())
    }

    fn time_to_start(&self) -> Duration {
        longest_wait(&self.assignment.placement).max(LEASE)
    }
}
